"""The data stored in a fit, after some of the fit has been selected."""

import numpy as np
import pytest
import xarray as xr

import pymc_mallows as pmm
from pymc_mallows.frequentist import add_test_statistics


def test_the_conflict_check_takes_the_assessors_that_were_selected():
    data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3], [3, 2, 1], [1, 3, 2]])
    prior = pmm.ConsensusPrior([1, 2, 3], eta=0.3)
    idata = pmm.exact_posterior(data, prior=prior).sample(20, random_seed=1)
    expected = pmm.prior_conflict(prior, data.select(slice(2)))
    assert pmm.prior_conflict(idata.isel(assessor=[0, 1])) == expected


def test_predictive_checks_refuse_a_fit_that_did_not_keep_its_mistake_rate():
    pairs = pmm.Rankings.from_pairs([(1, "a", "b"), (1, "b", "c"), (2, "b", "a")])
    options = {"chains": 1, "tune": 5, "draws": 5, "compute_convergence_checks": False}
    idata = pmm.fit(pairs, mistakes=True, var_names=["rho"], random_seed=1, quiet=True, **options)
    dims = ("chain", "draw", "assessor", "item")
    predicted = xr.Dataset({"R": (dims, np.tile([1, 2, 3], (1, 5, 2, 1)))}, {"item": list("abc")})
    idata["posterior_predictive"] = predicted
    with pytest.raises(pmm.RankingError, match="no 'mistake'"):
        add_test_statistics(idata)
