"""Fitting one case."""

from typing import NamedTuple

import numpy as np

import pymc_mallows as pmm
from pymc_mallows.summaries.diagnostics import convergence_problems
from tests.camps.cases import make_case

TOLERANCE = 0.1  # four standard errors of a probability, at the least ESS that `fit` accepts


class Outcome(NamedTuple):
    description: str
    error: float  # the largest, over the probabilities of each rank for each item
    warned: bool


def fit_batches(batches, **options):
    options |= {"bagged": False, "cores": 1, "quiet": True, "compute_convergence_checks": False}
    # Only the last fit is judged, so an earlier one can be short.
    first = options if len(batches) == 1 else options | {"draws": 10, "tune": 100}
    idata = pmm.fit(batches[0], **first)
    return idata if len(batches) == 1 else pmm.refit(idata, batches[1], **options)


def try_case(seed, **options):
    case = make_case(seed)
    idata = fit_batches(case.batches, random_seed=seed, **case.options, **options)
    error = np.abs(pmm.rank_probabilities(idata).values - case.expected.rank_probabilities).max()
    return Outcome(case.description, error, bool(convergence_problems(idata)))
