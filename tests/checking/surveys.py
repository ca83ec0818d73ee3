"""Simulated surveys, and fits to them that need no MCMC."""

import functools

import numpy as np
import xarray as xr
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.data import as_rankings
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.family import MallowsFamily
from pymc_mallows.summaries.fit import Fit
from tests.answers import agreement
from tests.calibration.answers import HIDE
from tests.enumeration import all_rankings, distance_matrix

N_ITEMS = 5
RANKINGS = all_rankings(N_ITEMS)
SIZES = {"complete": 0, "top": 2, "blanks": 2, "ties": 2, "subset": 3, "pairs": 4, "mistakes": 6}
MISTAKE = 0.1
# Precisions, in units of 1 over the sd of the distance between random rankings.
STRENGTHS = np.geomspace(0.02, 6, 240)


@functools.cache
def laws(distance):
    """The precisions, and the (precision, consensus, ranking) probabilities."""
    distances = distance_matrix(RANKINGS, RANKINGS, distance)
    thetas = STRENGTHS / distances.std()
    return thetas, special.softmax(-thetas[:, None, None] * distances, axis=-1)


def draw_rankings(rng, distance, strength, size, consensus=0):
    law = laws(distance)[1][np.searchsorted(STRENGTHS, strength), consensus]
    return RANKINGS[rng.choice(len(law), size, p=law)]


def two_camps(rng, size):
    """Equal camps, about a ranking and its reverse."""
    halves = [draw_rankings(rng, "spearman", 3, size // 2, consensus) for consensus in (40, 79)]
    return np.vstack(halves)


def ask(rng, ranks, kind):
    return as_rankings(HIDE[kind](rng, ranks, SIZES[kind], MISTAKE * (kind == "mistakes")))


def with_weights(data, weights):
    return pmm.Rankings(**data._parts._replace(weights=np.asarray(weights, float))._asdict())


def enumerated_fit(rng, data, distance="spearman", mistakes=False, n_draws=200):
    """Draws from the posterior on a grid of precisions, with the chance of a mistake known."""
    thetas, law = laws(distance)
    agrees = agreement(data.answers, MISTAKE * mistakes)
    multiplicities = data.observations.multiplicities
    log_posterior = np.array([np.log(each @ agrees.T) @ multiplicities for each in law])
    cells = rng.choice(log_posterior.size, n_draws, p=special.softmax(log_posterior).ravel())
    level, consensus = np.unravel_index(cells, log_posterior.shape)
    variables = {
        "rho": (("chain", "draw", "item"), RANKINGS[consensus][None]),
        "theta": (("chain", "draw"), thetas[level][None]),
        "mistake": (("chain", "draw"), np.full((1, n_draws), MISTAKE)),
    }
    return Fit(
        xr.Dataset(variables, {"item": list(data.items)}),
        family=MallowsFamily(get_distance(distance), mistakes),
        observations=data.observations,
    )
