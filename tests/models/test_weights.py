"""Survey weights in all that reads the assessors, against sums over every consensus."""

from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy.optimize import brentq
from scipy.special import log_softmax, logsumexp, softmax

import pymc_mallows as pmm
from pymc_mallows import frequentist
from pymc_mallows.models.model_fit import ModelFit
from pymc_mallows.models.psis import summarise
from pymc_mallows.models.weighted_loo import WeightedLOO
from tests.data.helpers import refuses
from tests.enumeration import all_rankings

ITEMS = ["a", "b", "c"]
ALL = all_rankings(3)
RANKS = np.array([[1, 2, 3]] * 5 + [[2, 1, 3]] * 3 + [[1, 3, 2], [3, 1, 2], [3, 2, 1]])
WEIGHTS = np.array([1, 1, 2, 1, 1, 6, 4, 4, 1, 3, 0])
EFFECTIVE = WEIGHTS * WEIGHTS.sum() / (WEIGHTS**2).sum()
DATA = pmm.Rankings.from_ranks(RANKS, items=ITEMS, weights=WEIGHTS)
PRIOR = pmm.ConsensusPrior([1, 2.5, 2.5], n0=2, items=ITEMS)
QUICK = {"random_seed": 1, "quiet": True, "chains": 2, "cores": 1}


def log_probabilities(ranks, rho, theta):
    """With the axes (consensus, assessor)."""
    theta = np.reshape(theta, (-1, 1))
    log_z = logsumexp(-theta * ((ALL - ALL[0]) ** 2).sum(axis=1), axis=1, keepdims=True)
    return -theta * ((rho[:, None] - ranks) ** 2).sum(axis=-1) - log_z


def test_the_exact_posterior_and_the_maximum_weigh_each_log_probability():
    log_likelihood = log_probabilities(RANKS, ALL, 0.3) @ EFFECTIVE
    posterior = pmm.exact_posterior(DATA, theta=0.3)
    np.testing.assert_allclose(posterior.probability(ALL), softmax(log_likelihood))
    assert posterior.log_evidence == pytest.approx(logsumexp(log_likelihood, b=1 / 6))
    assert "11 assessors (effectively 6.7)" in repr(posterior)

    best = pmm.maximum_likelihood(DATA)
    assert best.theta == pytest.approx(pmm.maximum_likelihood(RANKS.repeat(WEIGHTS, 0)).theta)
    at_best = log_probabilities(RANKS, ALL, best.theta) @ EFFECTIVE
    assert best.log_likelihood == pytest.approx(at_best.max())


@pytest.mark.parametrize("scale", [1, 0.1, 7e5])
def test_ties_and_unanimity_survive_rounding_and_ignore_weights_of_zero(scale):
    weights = scale * np.array([0.1, 0.2, 0.3])
    tied = pmm.Rankings.from_ranks([[1, 2, 3], [1, 2, 3], [2, 1, 3]], weights=weights)
    assert not pmm.maximum_likelihood(tied).is_unique
    assert frequentist.majority_graph(tied).loc[1, 2] == 0
    agreed = pmm.Rankings.from_ranks([[1, 2, 3], [1, 2, 3], [3, 2, 1]], weights=weights * [1, 7, 0])
    assert pmm.maximum_likelihood(agreed).theta == np.inf
    with refuses("improper"):
        pmm.exact_posterior(agreed, theta_prior="zstar")


def test_updates_in_batches_give_the_posterior_of_the_joined_data():
    second = pmm.Rankings.from_ranks(RANKS[7:], items=ITEMS, weights=[100, 250, 40, 10])
    updated = pmm.ConsensusPrior.from_json(PRIOR.update(DATA).to_json())
    assert updated.n0 == pytest.approx(2 + EFFECTIVE.sum())
    assert pmm.elicit.pool([PRIOR, DATA]).n0 == pytest.approx(updated.n0)
    in_turn = pmm.exact_posterior(second, prior=updated)
    at_once = pmm.exact_posterior(pmm.Rankings.concat([DATA, second]), prior=PRIOR)
    np.testing.assert_allclose(in_turn.probability(ALL), at_once.probability(ALL), rtol=1e-6)
    with pm.Model() as model:
        updated.to_pymc(theta=0.3)
    seen = model.compile_logp([model["rho_seen"]])({"rho": ALL[0]})
    assert seen == pytest.approx(log_probabilities(RANKS, ALL[:1], 0.3)[0] @ EFFECTIVE)


def test_only_a_fraction_of_an_assessor_needs_the_second_format():
    """The file is never regenerated."""
    saved = Path(__file__).parents[1] / "elicit/saved_prior_v2.json"
    prior = pmm.ConsensusPrior.load(saved)
    assert prior.n0 == 6.6
    assert prior.to_json() == saved.read_text("utf-8")
    equal = pmm.Rankings.from_ranks(RANKS, items=ITEMS, weights=[0.3] * len(RANKS))
    assert '"version": 1' in PRIOR.update(equal).to_json()


def test_the_checks_of_a_prior_take_the_effective_size():
    means = pmm.MeanRanks(np.average(RANKS, axis=0, weights=WEIGHTS), EFFECTIVE.sum(), ITEMS)
    assert pmm.prior_conflict(PRIOR, DATA) == pmm.prior_conflict(PRIOR, means)
    table = pmm.prior_sensitivity(DATA, pmm.ConsensusPrior([1, 2, 3], n0=0))
    assert table.index[-1] == pytest.approx(EFFECTIVE.sum())


def test_the_conflict_of_short_lists_follows_the_weights():
    lists = [list("abcd"), list("fedc")] * 100
    prior = pmm.ConsensusPrior(dict(zip("abcdef", range(1, 7), strict=True)), eta=0.5)

    def conflict(weights):
        data = pmm.Rankings.from_orderings(lists, weights=weights, unranked="below")
        return pmm.prior_conflict(prior, data)

    assert conflict([1, 20] * 100).conflict
    assert not conflict([20, 1] * 100).conflict
    assert conflict([3, 3] * 100) == conflict(None)


@pytest.fixture(scope="module")
def drawn():
    return pmm.exact_posterior(DATA, theta=0.3).sample(10_000, random_seed=1)


def test_loo_removes_an_assessors_whole_weight(drawn):
    log_p = log_probabilities(RANKS, ALL, 0.3)
    without = log_softmax((log_p @ EFFECTIVE)[:, None] - log_p * EFFECTIVE, axis=0)
    densities = logsumexp(without + log_p, axis=0)
    result = pmm.loo(drawn)
    np.testing.assert_allclose(result.densities, densities, atol=0.03)
    assert result.elpd == pytest.approx(densities @ EFFECTIVE, abs=0.1)
    assert result.elpd == pytest.approx(float(result.elpd_i.sum()))
    assert pmm.loo(drawn, pointwise=False).se == result.se


def scored(densities, weights):
    plain = summarise(xr.DataArray(densities), xr.DataArray(0 * densities), 0 * densities, 1000)
    return WeightedLOO.from_terms(
        plain, 0 * densities, weights * weights.sum() / (weights**2).sum()
    )


def two_camps(rng, size):
    """Two models' densities. The first suits a small camp that has large weights."""
    is_rare = rng.random(size) < 0.2
    weights = np.where(is_rare, 6, 1) * rng.uniform(0.5, 1.5, size)
    first = np.where(is_rare, -2, -5) + rng.normal(size=size)
    second = np.where(is_rare, -5, -2) + rng.normal(size=size)
    return first, second, weights


def test_the_standard_error_is_the_spread_of_repeated_surveys():
    rng = np.random.default_rng(1)
    results = [scored(*two_camps(rng, 400)[::2]) for _ in range(400)]
    means = [result.elpd / result.weights.sum() for result in results]
    errors = [result.se / result.weights.sum() for result in results]
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.12)


@pytest.mark.parametrize(("size", "shift"), [(30, 0), (400, -2000), (50_000, 0)])
def test_arviz_compares_and_stacks_by_weight(size, shift):
    first, second, weights = two_camps(np.random.default_rng(2), size)
    results = {"first": scored(first + shift, weights), "second": scored(second + shift, weights)}
    table = az.compare(results, round_to="none", reference="second")

    def slope(share):
        gap = np.exp(first) - np.exp(second)
        return weights @ (gap / (np.exp(second) + share * gap))

    assert table.loc["first", "weight"] == pytest.approx(brentq(slope, 0, 1), abs=0.002)
    difference = scored(first - second, weights)
    assert table.loc["first", "elpd_diff"] == pytest.approx(difference.elpd)
    assert table.loc["first", "dse"] == pytest.approx(difference.se)
    if size == 400:
        table = az.compare(results, method="BB-pseudo-BMA", round_to="none")
        assert table.loc["first", "se"] == pytest.approx(results["first"].se, rel=0.1)


def test_results_with_other_weights_are_not_compared(drawn):
    plain = pmm.exact_posterior(RANKS, theta=0.3).sample(random_seed=1)
    with refuses("different survey weights"):
        az.compare({"plain": pmm.loo(plain), "weighted": pmm.loo(drawn)})


def test_power_scaling_takes_the_weighted_likelihood():
    idata = pmm.exact_posterior(DATA, prior=PRIOR).sample(20, chains=1, random_seed=1)
    draws = idata.posterior.isel(chain=0)
    expected = log_probabilities(RANKS, draws["rho"].values, draws["theta"].values) @ EFFECTIVE
    np.testing.assert_allclose(
        pmm.prepare_psense(idata).log_likelihood["R"][0], expected, atol=1e-4
    )


def test_a_hand_written_model_keeps_its_weights(drawn):
    with pm.Model(coords=DATA.coords) as model:
        rho = pmm.UniformRanking("rho", 3, dims="item")
        observed = pmm.Mallows("R", rho, 0.3, observed=DATA, dims=("assessor", "item"))
    bare = xr.DataTree.from_dict({"posterior": drawn.posterior.to_dataset()})
    np.testing.assert_allclose(ModelFit(bare, model, observed).data.weights, EFFECTIVE)
    assert pmm.loo(bare, model=model).elpd == pytest.approx(pmm.loo(drawn).elpd)


def test_clusters_are_those_of_the_weighted_population():
    ranks = [[1, 2, 3, 4], [2, 1, 3, 4], [4, 3, 2, 1], [4, 3, 1, 2]]
    data = pmm.Rankings.from_ranks(ranks, counts=[120, 40, 30, 10], weights=[1, 1, 12, 12])
    comparison = pmm.compare_clusters(data, [1, 2], **QUICK)
    table = az.compare({k: pmm.loo(fit) for k, fit in comparison.fits.items()}, round_to="none")
    columns = ["elpd", "elpd_diff", "dse"]
    np.testing.assert_allclose(comparison.table[columns], table.sort_index()[columns])
    assert comparison.table.loc[2, "smallest"] == pytest.approx(0.25, abs=0.03)

    (axis,) = pmm.plot_membership(pmm.membership(comparison.fits[2])).viz["figure"].item().axes
    heights, edges, _ = axis.patches[0].get_data()
    assert edges[-1] == pytest.approx(data.effective_size)
    assert np.average(heights, weights=np.diff(edges)) == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    "run",
    [
        lambda data: frequentist.winner_test(data, "a").pvalue,
        lambda data: frequentist.nonwinner_test(data, "c").pvalue,
        lambda data: frequentist.not_last_test(data, "a", phi=0.5).pvalue,
        frequentist.winner_confidence_set,
        frequentist.select_winner,
    ],
)
def test_the_winner_tests_take_only_equal_weights(run):
    with refuses("cannot take survey weights"):
        run(DATA)
    equal = pmm.Rankings.from_ranks(RANKS, items=ITEMS, weights=[0.3] * len(RANKS))
    assert run(equal) == run(pmm.Rankings.from_ranks(RANKS, items=ITEMS))


@pytest.mark.parametrize("unlisted", ["against", "abstain"])
def test_margins_are_those_of_repeated_rows(unlisted):
    table = [[1, 2, 3, 4], [None, 1, None, None], [1, 1, None, None], [None, 2, None, 1]]
    weights = np.array([5, 1, 2, 3])
    data = pmm.Rankings.from_ranks(table, weights=weights, unranked="below")
    repeated = pmm.Rankings.from_ranks(table, counts=weights, unranked="below")
    pd.testing.assert_frame_equal(
        frequentist.majority_graph(data, unlisted=unlisted),
        frequentist.majority_graph(repeated, unlisted=unlisted) * 11 / 39,
    )


def test_observed_and_predicted_statistics_have_the_same_weights():
    def statistics(ranks, data=None):
        groups = {"observed_data": {"R": ranks}, "posterior_predictive": {"R": ranks[None, None]}}
        return frequentist.add_test_statistics(az.from_dict(groups), data=data)

    weighted = statistics(RANKS, DATA)
    repeated = statistics(RANKS.repeat(WEIGHTS, 0)).observed_data
    scale = EFFECTIVE.sum() / WEIGHTS.sum()
    for group in (weighted.observed_data, weighted.posterior_predictive):
        assert group["mean_distance"].item() == pytest.approx(repeated["mean_distance"].item())
        np.testing.assert_allclose(
            group["total_margin"].squeeze(), scale * repeated["total_margin"]
        )
