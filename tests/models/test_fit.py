import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm
from tests.enumeration import assert_chain_mean
from tests.reference import reference
from tests.reference.mean_ranks import published_mean_ranks
from tests.step.exact import (
    DATA,
    THETA,
    assert_joint_law,
    log_extended,
    log_jeffreys,
    log_mallows,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def fit(data, **options):
    return pmm.fit(data, **{"random_seed": 1, "quiet": True} | options)


@pytest.mark.parametrize("case", range(7))
def test_reference_posteriors(case):
    case = reference("posteriors")["cases"][case]
    data = published_mean_ranks(case["data"])
    prior = pmm.ConsensusPrior(case["rho0"], n0=case["n0"]) if case["rho0"] else None
    theta_prior = case["theta_prior"]
    if theta_prior.startswith("exponential"):
        theta_prior = pm.Exponential.dist(1)
    posterior = fit(data, prior=prior, theta_prior=theta_prior, draws=2500).posterior
    assert_chain_mean(posterior["theta"], case["theta_mean"])
    assert_chain_mean((posterior["theta"] - case["theta_mean"]) ** 2, case["theta_sd"] ** 2)
    hits = posterior["rho"].values[..., None] == np.arange(1, data.n_items + 1)
    assert_chain_mean(hits, np.array(case["rank_probabilities"]))


@pytest.mark.parametrize(("n0", "exact"), [(0, 0.3727), (5, 0.5862), (16, 0.3941), (20, 0.3040)])
def test_the_published_example(n0, exact):
    data = pmm.MeanRanks(np.array([70, 65, 90, 75]) / 30, 30)
    rho = fit(data, prior=pmm.ConsensusPrior([2, 1, 3, 4], n0=n0)).posterior["rho"].values
    assert_chain_mean((rho == [2, 1, 4, 3]).all(axis=-1), exact)


@pytest.mark.parametrize(
    "rows", [[[2, 1, 3]], [2, 1, 3], [[1, 2], [2, 1], [1, 2]], [[1, 2, 3], [2, 1, 3]]]
)
def test_small_cases(rows):
    expected = log_mallows(rows, THETA) + log_jeffreys(THETA, np.shape(rows)[-1])[:, None]
    assert_joint_law(fit(rows).posterior, expected)


def test_a_certain_consensus_is_healthy_and_keeps_its_items():
    items = list(range(12, 0, -1))
    rows = [np.arange(1, 13), np.r_[2, 1, 3:13]]
    idata = fit(pmm.Rankings.from_ranks(rows, items=items, counts=[900, 100]))
    assert idata.posterior["item"].values.tolist() == items
    assert "nan" not in str(pmm.summary(idata)).lower()
    assert "log_likelihood" not in idata.children


def test_short_chains_are_reported():
    with pytest.warns(UserWarning, match="too few"):
        fit(DATA, draws=20)


def test_a_prior_is_matched_by_name():
    data = pmm.Rankings.from_ranks(DATA, items=list("abcd"))
    prior = pmm.ConsensusPrior([3, 3, 1, 3], eta=0.4, items=list("dcab"))
    expected = log_mallows(DATA, THETA) + log_extended([1, 3, 3, 3], 0.4)
    assert_joint_law(fit(data, prior=prior).posterior, expected + log_jeffreys(THETA)[:, None])


def test_a_theta_prior_can_be_used_twice():
    theta_prior = pm.Gamma.dist(2, 5)
    first, second = (fit(DATA, theta_prior=theta_prior).posterior for _ in range(2))
    assert first.equals(second)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distance": "kendall", "prior": pmm.ConsensusPrior([1, 2, 3], n0=2)}, "eta="),
        ({"distance": "kendall", "theta_prior": "zstar"}, "spearman"),
        ({"theta_prior": "zstar"}, "improper"),
        ({"prior": pmm.ConsensusPrior([1, 2], n0=2)}, "does not match"),
        ({"theta_prior": pm.math.exp(pm.Normal.dist())}, "CustomDist"),
        ({"return_inferencedata": False}, "DataTree"),
        ({"distanse": "kendall"}, "'distanse'.*'distance'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pmm.RankingError, match=message):
        fit([[1, 2, 3]], **options)


@pytest.mark.parametrize("distance", ["spearman", "kendall"])
def test_loo_equals_arviz_on_the_expanded_rows(distance, tmp_path):
    data = pmm.Rankings.from_ranks(DATA, counts=[30, 12, 7, 1, 20])
    fit(data, distance=distance).to_netcdf(tmp_path / "fit.nc")
    idata = xr.load_datatree(tmp_path / "fit.nc")
    ours = pmm.loo(idata)
    model = pmm.build_model(data, distance=distance)
    pm.compute_log_likelihood(idata, model=model, progressbar=False)
    assert idata.log_likelihood["R"].dims == ("chain", "draw", "assessor")
    theirs = az.loo(idata, pointwise=True)
    assert (ours.elpd, ours.se, ours.p) == pytest.approx((theirs.elpd, theirs.se, theirs.p))
    xr.testing.assert_allclose(ours.elpd_i, theirs.elpd_i)
    np.testing.assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-6)


def test_loo_of_hand_written_models():
    rows, group = np.tile(DATA, (20, 1)), np.arange(100) % 2
    for batched in (False, True):
        with pm.Model():
            rho = pmm.UniformRanking("consensus", 4)
            theta = pmm.JeffreysPrecision("precision", 4, shape=2)
            pmm.Mallows("answers", rho, theta[group] if batched else theta[0] / 2, observed=rows)
            idata = pm.sample(cores=1, random_seed=1, quiet=True, compute_convergence_checks=False)
            ours = pmm.loo(idata, progressbar=False)
            pm.compute_log_likelihood(idata, progressbar=False)
        assert ours.elpd == pytest.approx(az.loo(idata).elpd)
    with pytest.raises(pmm.RankingError, match="model="):
        pmm.loo(idata)


@pytest.mark.parametrize("theta", [0.05, 9.0])
def test_loo_with_a_fixed_theta(theta):
    rows = np.array([[1, 2], [1, 2], [2, 1], [1, 2], [1, 2], [1, 2]])
    with pm.Model():
        pmm.Mallows("R", pmm.UniformRanking("rho", 2), theta, observed=rows)
        idata = pm.sample(cores=1, random_seed=1, quiet=True, compute_convergence_checks=False)
        ours = pmm.loo(idata)
    agrees = 1 / (1 + np.exp(-2 * theta))
    terms = np.where(rows == 1, agrees, 1 - agrees)  # (assessor, consensus)
    exact = np.log(terms.prod(axis=0).sum() / (terms.prod(axis=0) / terms).sum(axis=1))
    np.testing.assert_allclose(ours.elpd_i, exact, atol=0.005)


def test_compare_finds_the_distance_that_made_the_data():
    rows = pm.draw(pmm.Mallows.dist([3, 1, 4, 2, 5], 1.0, "hamming", size=300), random_seed=1)
    fits = {name: fit(rows, distance=name) for name in ("spearman", "hamming", "footrule")}
    assert az.compare({name: pmm.loo(idata) for name, idata in fits.items()}).index[0] == "hamming"
