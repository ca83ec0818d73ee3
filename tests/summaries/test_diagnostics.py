import arviz as az
import numpy as np
import pytest
import xarray as xr
from pymc.stats.convergence import warn_divergences, warn_treedepth
from scipy import signal

from pymc_mallows.summaries.diagnostics import convergence_problems, diagnose
from tests.summaries.fits import made_up_fit, noisy_ranks

CONSTANT = np.tile([1, 2, 3], (4, 1000, 1))


def sticky_ranks(rng, shape, n_items, noise, memory):
    scores = signal.lfilter([1], [1, -memory], rng.normal(size=(*shape, n_items)), axis=1)
    scores = np.arange(n_items) + noise * np.sqrt(1 - memory**2) * scores
    return scores.argsort(axis=-1).argsort(axis=-1) + 1


@pytest.mark.parametrize(
    ("shape", "noise", "memory"),
    [((4, 1000), 5, 0.7), ((4, 1000), 0.25, 0.9), ((2, 200), 5, 0), ((1, 1000), 5, 0.3)],
)
def test_no_false_alarm_over_a_thousand_ranks(shape, noise, memory):
    rho = sticky_ranks(np.random.default_rng(0), shape, 1000, noise, memory)
    assert convergence_problems(made_up_fit(rho)) == []


def test_a_rare_excursion_is_no_alarm_but_a_long_one_is():
    rho = CONSTANT.copy()
    rho[0, 100:130] = [2, 1, 3]
    assert float(az.rhat(rho[..., 0])) > 1.01
    assert convergence_problems(made_up_fit(rho)) == []
    rho[0, 100:400] = [2, 1, 3]
    assert len(convergence_problems(made_up_fit(rho))) == 1


@pytest.mark.parametrize("n_items", [3, 1000])
@pytest.mark.parametrize("n_chains", [2, 4, 16])
def test_chains_stuck_at_different_constants(n_items, n_chains):
    rho = np.tile(np.arange(1, n_items + 1, dtype=np.int16), (n_chains, 100, 1))
    rho[0, :, :2] = [2, 1]
    (problem,) = convergence_problems(made_up_fit(rho, [f"i{i}" for i in range(n_items)]))
    assert "disagree on rho (i0, i1)" in problem


def test_one_shifted_item_among_a_thousand():
    rng = np.random.default_rng(1)
    scores = np.arange(1000) + 5 * rng.normal(size=(4, 500, 1000))
    scores[2, :, 400] += 6
    (problem,) = convergence_problems(made_up_fit(scores.argsort(-1).argsort(-1) + 1))
    assert "rho (400)" in problem


def test_slow_ranks_are_reported():
    rho = sticky_ranks(np.random.default_rng(2), (4, 1000), 20, 3, 0.97)
    assert len(convergence_problems(made_up_fit(rho))) == 1


def test_a_constant_consensus_hides_nothing_about_theta():
    theta = np.random.default_rng(3).gamma(50, size=(4, 1000))
    assert convergence_problems(made_up_fit(CONSTANT, theta=theta)) == []
    for bad, message in [
        (theta + 5 * np.arange(4)[:, None], "disagree on theta"),
        (np.ones((4, 1000)) * np.arange(4)[:, None], "stuck at its own value"),
        (np.where(theta > 70, np.nan, theta), "theta are not finite"),
    ]:
        (problem,) = convergence_problems(made_up_fit(CONSTANT, theta=bad))
        assert message in problem


def test_the_samplers_own_complaints_are_kept():
    fit = made_up_fit(CONSTANT, theta=np.ones((4, 1000)))
    assert convergence_problems(fit) == []  # independent draws with a known theta
    fit["sample_stats"] = xr.Dataset(
        {"diverging": (("chain", "draw"), np.eye(4, 1000, dtype=bool))}
    )
    divergences, stuck = convergence_problems(fit)
    assert "4 divergences" in divergences
    assert "theta never moved" in stuck


@pytest.mark.parametrize("n_draws", [1, 7, 8, 50])
def test_short_chains(n_draws):
    rho = noisy_ranks(np.random.default_rng(4), (2, n_draws), 5, 2)
    assert "too few" in convergence_problems(made_up_fit(rho))[0]


@pytest.mark.parametrize("n_draws", [400, 5000])
def test_bulk_figures_agree_with_arviz(n_draws):
    fit = made_up_fit(sticky_ranks(np.random.default_rng(5), (4, n_draws), 30, 6, 0.8))
    check = diagnose(fit.posterior.to_dataset())["rho"]
    np.testing.assert_allclose(check.r_hat, az.rhat(fit, method="split")["rho"], atol=1e-3)
    ratio = check.ess / az.ess(fit, method="mean")["rho"]
    assert float(ratio.mean()) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_divergences", [0, 1, 3])
def test_the_samplers_complaints_are_those_of_pymc(n_divergences):
    dims = ("chain", "draw")
    diverging = np.arange(4000).reshape(4, 1000) < n_divergences
    too_deep = np.arange(1000) < np.array([[0], [50], [51], [900]])
    fit = made_up_fit(CONSTANT)
    fit["sample_stats"] = xr.Dataset(
        {"diverging": (dims, diverging), "reached_max_treedepth": (dims, too_deep)}
    )
    expected = [warning.message for warning in warn_divergences(fit) + warn_treedepth(fit)]
    assert convergence_problems(fit) == expected


@pytest.mark.parametrize("shape", [(4, 1000), (2, 301), (3, 9)])
@pytest.mark.parametrize("memory", [-0.6, 0, 0.8, 0.99])
def test_continuous_figures_are_those_of_arviz(shape, memory):
    rng = np.random.default_rng(6)
    values = signal.lfilter([1], [1, -memory], rng.standard_t(2, size=(*shape, 20)), axis=1)
    values[0, :, :5] *= 3  # which only the folded R-hat shows
    values[..., 15:] = values[..., 15:].round()
    draws = xr.Dataset({"score": (("chain", "draw", "item"), values)})
    check = diagnose(draws)["score"]
    np.testing.assert_allclose(check.r_hat, az.rhat(draws)["score"], rtol=1e-8)
    np.testing.assert_allclose(check.ess, az.ess(draws)["score"], rtol=1e-8)


def test_no_false_alarm_over_thousands_of_scores():
    rng = np.random.default_rng(7)
    score = signal.lfilter([1], [1, -0.5], rng.standard_t(3, size=(4, 500, 3000)), axis=1)
    draws = xr.Dataset({"score": (("chain", "draw", "item"), score.astype(np.float32))})
    assert diagnose(draws)["score"].r_hat.max() > 1.01
    assert convergence_problems(draws) == []
    draws["score"][1, :, 77] += 2
    (problem,) = convergence_problems(draws)
    assert "score (77)" in problem
