import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

import pymc_mallows as pmm
from tests.step.exact import DATA, THETA, assert_joint_law, log_extended, log_jeffreys, log_mallows

QUIET = {"random_seed": 1, "quiet": True}


def test_a_saved_fit_takes_a_batch_with_its_items_in_another_order(tmp_path):
    data = pmm.Rankings.from_ranks(DATA, items=list("abcd"))
    prior = pmm.ConsensusPrior([1, 3, 3, 3], eta=0.2)
    first = pmm.fit(data.select([0, 1]), prior=prior, distance="footrule", **QUIET)
    first.to_netcdf(tmp_path / "fit.nc")
    new = data.select([2, 3, 4]).reorder(list("dcba"))
    idata = pmm.refit(xr.load_datatree(tmp_path / "fit.nc"), new, **QUIET)
    expected = log_mallows(DATA, THETA, "footrule") + log_extended([1, 3, 3, 3], 0.2)
    assert_joint_law(idata.posterior, expected + log_jeffreys(THETA, 4, "footrule")[:, None])


def test_mean_ranks_and_a_pymc_prior_from_a_file(tmp_path):
    data = pmm.MeanRanks(DATA[:3].mean(axis=0), 3)
    pmm.fit(data, theta_prior=pm.Gamma.dist(2, 5), **QUIET).to_netcdf(tmp_path / "fit.nc")
    idata = pmm.refit(xr.load_datatree(tmp_path / "fit.nc"), DATA[3:], **QUIET)
    log_prior = stats.gamma(2, scale=0.2).logpdf(THETA)
    assert_joint_law(idata.posterior, log_mallows(DATA, THETA) + log_prior[:, None])


def test_a_custom_prior_is_kept_as_a_table():
    root_of_exponential = pm.CustomDist.dist(
        dist=lambda size: pm.Exponential.dist(9, size=size) ** 0.5
    )
    first = pmm.exact_posterior(DATA[:3], theta_prior=root_of_exponential).sample(10)
    idata = pmm.refit(first, DATA[3:], **QUIET)
    log_prior = stats.weibull_min(2, scale=1 / 3).logpdf(THETA)
    assert_joint_law(idata.posterior, log_mallows(DATA, THETA) + log_prior[:, None])
    assert idata.attrs["fit_arguments"] == first.attrs["fit_arguments"]


def test_a_prior_that_must_be_given_again():
    unnormalised = pm.CustomDist.dist(logp=lambda x: pm.logp(pm.Gamma.dist(2, 5), x) + 3)
    first = pmm.exact_posterior(DATA[:3], theta_prior=unnormalised).sample(10)
    with pytest.raises(pmm.RankingError, match="theta_prior= again"):
        pmm.refit(first, DATA[3:])
    idata = pmm.refit(first, DATA[3:], theta_prior="jeffreys", **QUIET)
    assert_joint_law(idata.posterior, log_mallows(DATA, THETA) + log_jeffreys(THETA)[:, None])


def test_new_data_can_overturn_a_certain_consensus():
    old, new = np.tile([[1, 2, 3, 4, 5]], (300, 1)), np.tile([[2, 3, 4, 5, 1]], (400, 1))
    idata = pmm.refit(pmm.fit(old, distance="hamming", **QUIET), new, **QUIET)
    assert (idata.posterior["rho"].values == [2, 3, 4, 5, 1]).all()


def test_top_lists_in_clusters():
    def lists(count):
        orderings = [[1, 2], [4, 3], [1, 3], [4, 2]]
        counts = [count, count, 3, 3]
        return pmm.Rankings.from_orderings(
            orderings, items=[1, 2, 3, 4], counts=counts, unranked="below"
        )

    options = {"draws": 300, "cores": 1, "compute_convergence_checks": False} | QUIET
    idata = pmm.refit(pmm.fit(lists(20), clusters=2, tune=200, **options), lists(30), **options)
    assert idata.observed_data.sizes["assessor"] == 112
    winners = idata.posterior["rho"].mean(("chain", "draw")).idxmin("item")
    assert sorted(winners.values) == [1, 4]


def test_a_table_serves_a_mixture_of_another_size():
    custom = pm.CustomDist.dist(dist=lambda size: pm.Exponential.dist(9, size=size) ** 0.5)
    first = pmm.exact_posterior(DATA[:3], theta_prior=custom).sample(10, chains=1)
    options = {"draws": 20, "tune": 20, "compute_convergence_checks": False} | QUIET
    theta = pmm.refit(first, DATA[3:], clusters=2, **options).posterior["theta"]
    assert theta.shape == (1, 20, 2)
    assert (theta > 0).all() and (theta.std("draw") > 0).all()
