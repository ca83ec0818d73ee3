"""Which data and which variable a question about a fit refers to."""

import json

import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm

RANKS = np.array([[1, 2, 3, 4, 5], [2, 1, 3, 4, 5], [1, 2, 3, 5, 4]] * 10)
SHORT = {"draws": 100, "tune": 100, "chains": 2, "cores": 1, "random_seed": 1, "quiet": True}
SHORT |= {"compute_convergence_checks": False}


@pytest.fixture(scope="module")
def mixture():
    return pmm.fit(np.vstack([RANKS, 6 - RANKS]), clusters=2, **SHORT)


def test_a_summary_checks_the_prior_against_the_data_that_were_fitted():
    reversed_prior = pmm.ConsensusPrior([5, 4, 3, 2, 1], n0=20)
    with pm.Model():
        rho = pmm.UniformRanking("rho", 5)
        pmm.Mallows("R", rho, pmm.JeffreysPrecision("theta", 5), observed=pm.Data("rows", RANKS))
        idata = pm.sample(**SHORT)
        pm.set_data({"rows": 6 - RANKS})
        assert pmm.summary(idata, prior=reversed_prior).conflict.statistic == pytest.approx(-1)


@pytest.mark.parametrize("function", [pmm.summary, pmm.loo, pmm.membership, pmm.predict_ranks])
def test_var_name_means_the_same_to_all_for_a_result_of_fit(mixture, function):
    for name in ("R", "rho"):
        assert function(mixture, var_name=name) is not None
    with pytest.raises(pmm.RankingError, match="Choose"):
        function(mixture, var_name="nothing")


def test_arguments_that_are_no_text_are_damage(mixture):
    damaged = mixture.copy()
    damaged.attrs["fit_arguments"] = np.arange(3)
    with pytest.raises(pmm.RankingError, match="damaged"):
        pmm.loo(damaged)


def test_a_stored_distribution_without_a_parameter_is_damage():
    idata = pmm.fit(RANKS, theta_prior=pm.HalfNormal.dist(2.0), **SHORT)
    arguments = json.loads(idata.attrs["fit_arguments"])
    arguments["theta_prior"][0]["parameters"]["sigma"] = None
    idata.attrs["fit_arguments"] = json.dumps(arguments)
    with pytest.raises(pmm.RankingError, match="finite numbers"):
        pmm.refit(idata, RANKS, **SHORT)
