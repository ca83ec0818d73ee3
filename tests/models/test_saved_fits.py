"""Fits of made-up data that every release must open. Never regenerate the files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pymc_mallows as pmm


def load(name):
    return xr.load_datatree(Path(__file__).with_name(f"saved_{name}_v1.nc"))


def test_a_fit_to_incomplete_answers_with_a_prior():
    idata = load("fit")
    assert idata.posterior["rho"].shape == (2, 200, 4)
    assert pmm.consensus(idata).idxmin() == "thé"
    data = pmm.Rankings.from_dataset(idata["rankings"].to_dataset())
    assert data.items == ("thé", "coffee", "juice", "milk")
    assert data.pairwise_wins().loc["thé"].tolist() == [0, 21, 28, 31]
    prior = pmm.ConsensusPrior.from_json(idata.attrs["consensus_prior"])
    assert (prior.rho0.tolist(), prior.eta) == ([1, 3, 3, 3], 0.1)
    assert pmm.loo(idata).n_data_points == 31
    again = pmm.refit(idata, data, cores=1, random_seed=1, quiet=True)
    assert again.attrs["distance"] == "kendall"
    assert again.attrs["consensus_prior"] == prior.to_json()


def test_a_fit_to_mean_ranks():
    idata = load("mean_ranks")
    assert pmm.summary(idata).consensus.index.tolist() == [2, 1, 3]
    again = pmm.refit(idata, [[3, 2, 1]] * 10, random_seed=1, quiet=True)
    np.testing.assert_allclose(again.observed_data["R"], [2.2, 1.44, 2.36])


def test_a_newer_format_is_refused():
    idata = load("fit")
    idata.attrs["fit_format"] = 2
    with pytest.raises(pmm.RankingError, match="newer release"):
        pmm.summary(idata)
