"""Posteriors with several modes, on which chains once agreed and were wrong."""

import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm
from tests.camps.study import fit_batches
from tests.enumeration import assert_chain_mean
from tests.reference import reference

HARD = {case["name"]: case for case in reference("hard_posteriors")["cases"]}


def assert_rank_probabilities(idata, expected):
    rho = idata.posterior["rho"].values
    assert_chain_mean(rho[..., None] == np.arange(1, rho.shape[-1] + 1), np.asarray(expected))


def hard_case(name):
    """The batches of answers, and the arguments of `fit`."""
    case = HARD[name]
    first = np.array(case.get("first_batch", case["counts"]))
    orderings = [list(ordering) for ordering in case["orderings"]]
    batches = [
        pmm.Rankings.from_orderings(
            orderings, items=case["items"], counts=counts, unranked=case["unranked"]
        )
        for counts in (first, case["counts"] - first)
        if counts.any()
    ]
    options = {"distance": case["distance"]}
    if "eta" in case:
        options["prior"] = pmm.ConsensusPrior(case["rho0"], eta=case["eta"], items=case["items"])
    if "theta_prior" in case:
        peaks = pm.LogNormal.dist(np.log([0.03, 0.3]), 0.05)
        options["theta_prior"] = pm.Mixture.dist([0.5, 0.5], peaks)
    return batches, options


@pytest.mark.parametrize("name", HARD)
def test_the_hard_reference_posteriors(name):
    batches, options = hard_case(name)
    idata = fit_batches(batches, random_seed=1, **options)
    assert_rank_probabilities(idata, HARD[name]["rank_probabilities"])
    assert_chain_mean(idata.posterior["theta"], HARD[name]["theta_mean"])
