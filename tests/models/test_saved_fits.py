"""Fits of made-up data that every release must open. Never regenerate the files."""

import json
from pathlib import Path

import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm
from pymc_mallows.summaries.arguments import FitArguments
from pymc_mallows.summaries.fit import FIT_FORMAT, Fit

SHORT = {"draws": 20, "tune": 20, "cores": 1, "random_seed": 1, "quiet": True}
SHORT["compute_convergence_checks"] = False


def load(name, version=1):
    return xr.load_datatree(Path(__file__).with_name(f"saved_{name}_v{version}.nc"))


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
    idata.attrs["fit_format"] = FIT_FORMAT + 1
    with pytest.raises(pmm.RankingError, match="newer release"):
        pmm.summary(idata)


def camps():
    """The data and the arguments of both files of a mixture."""
    lists = [list("abcd"), list("bacd"), list("dcba"), ["d", "b"]]
    data = pmm.Rankings.from_orderings(lists, counts=[14, 6, 7, 3], unranked="below")
    return data, {
        "prior": [pmm.ConsensusPrior({"a": 1, "b": 3, "c": 3, "d": 3}, n0=2), None],
        "theta_prior": [pm.Truncated.dist(pm.Gamma.dist(2, 3), upper=4), "jeffreys"],
        "clusters": 2,
        "weights_prior": [2.0, 1.0],
    }


def test_format_1_gives_all_its_arguments():
    prior = pmm.ConsensusPrior({"thé": 1, "coffee": 3, "juice": 3, "milk": 3}, eta=0.1)
    assert Fit(load("fit")).arguments == FitArguments("kendall", (prior,), ("jeffreys",))
    assert Fit(load("mean_ranks")).arguments == FitArguments("spearman", (None,), ("jeffreys",))


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_format_1_asks_again_for_what_it_did_not_store():
    idata = load("mixture")
    data, arguments = camps()
    assert Fit(idata).arguments.not_stored == ["prior", "theta_prior"]
    assert pmm.loo(idata).elpd == pytest.approx(pmm.loo(load("mixture", 2)).elpd)
    with pytest.raises(pmm.RankingError, match="Pass prior= again"):
        pmm.refit(idata, data)
    with pytest.raises(pmm.RankingError, match="Pass theta_prior= again"):
        pmm.refit(idata, data, prior=arguments["prior"])
    priors = {name: arguments[name] for name in ("prior", "theta_prior")}
    again = pmm.refit(idata, data, **priors, **SHORT)
    assert Fit(again).arguments == Fit(load("mixture", 2)).arguments


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_format_1_of_an_exact_posterior_had_no_arguments():
    idata = load("fit")
    del idata.attrs["fit_arguments"]
    assert Fit(idata).prior == Fit(load("fit")).prior
    assert pmm.loo(idata).elpd == pmm.loo(load("fit")).elpd


def test_format_2_needs_nothing_else_to_fit_again():
    idata = load("mixture", 2)
    data, arguments = camps()
    assert Fit(idata).sample_arguments["tune"] == 100
    again = pmm.refit(idata, data, **SHORT)
    afresh = pmm.fit(pmm.Rankings.concat([data, data]), chains=2, **arguments, **SHORT)
    xr.testing.assert_equal(again.posterior.to_dataset(), afresh.posterior.to_dataset())
    assert Fit(again).arguments == Fit(idata).arguments


def distribution(name, parts=(), **parameters):
    return {"theta_prior": [{"name": name, "parameters": parameters, "parts": list(parts)}] * 2}


@pytest.mark.parametrize(
    "change",
    [
        {"clusters": 10**9},
        {"clusters": "2"},
        {"weights_prior": [1.0]},
        {"weights_prior": [None, 1.0]},
        {"mistakes": "yes"},
        {"prior": [{"format": "other"}, None]},
        {"theta_prior": [3, 4]},
        distribution("sample"),
        distribution("CustomDist", logp="print('run')"),
        distribution("Gamma", alpha="print('run')", beta=1),
        distribution("Gamma", alpha=2),
        distribution("Truncated", lower=0, upper=1),
        distribution("Mixture", w=[1.0]),
        distribution("table of the log density", log_theta=[1, 0], log_density=[0, 0]),
    ],
    ids=str,
)
def test_damaged_arguments_are_refused(change):
    idata = load("mixture", 2)
    idata.attrs["fit_arguments"] = json.dumps(json.loads(idata.attrs["fit_arguments"]) | change)
    with pytest.raises(pmm.RankingError, match="damaged"):
        pmm.refit(idata, camps()[0])


@pytest.mark.parametrize("text", ["", "[]", "null", "[" * 10**5, 7], ids=lambda x: str(x)[:5])
@pytest.mark.parametrize("version", [1, 2])
def test_arguments_that_are_no_record_are_refused(text, version):
    idata = load("mixture", version)
    idata.attrs["fit_arguments"] = text
    with pytest.raises(pmm.RankingError, match="damaged"):
        pmm.loo(idata)
