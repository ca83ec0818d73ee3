"""Updating Plackett-Luce scores one by one, given latent waiting times (Caron and Doucet 2012).

Given the time spent choosing from each set, the items are independent, with the log likelihood
wins * score - exposure * exp(score). That suits sparse data, where most scores are far from normal
and a Hamiltonian step would have to be tiny.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.families.scores.choice_sets import ChoiceSets
from pymc_mallows.families.scores.worths import WIDEST_GAP
from pymc_mallows.numerics.jit import jit_methods, jitable
from pymc_mallows.sampler.scores.posterior import Posterior, passes

# Proposals from the prior are tried unless the likelihood is this many times as precise.
_WEAK_PRIOR = 6.0


class Sweeper(Protocol):
    def sweep(self, posterior: Posterior, point: np.ndarray, rng: np.random.Generator) -> None: ...


@jit_methods
class NoSweeper(NamedTuple):
    """For a likelihood without such latent times."""

    def sweep(self, posterior: Posterior, point: np.ndarray, rng: np.random.Generator) -> None:
        pass


@jit_methods
class WaitingTimes(NamedTuple):
    sets: ChoiceSets
    most_chosen: int  # an item

    def sweep(self, posterior: Posterior, point: np.ndarray, rng: np.random.Generator) -> None:
        sets = self.sets
        whole = sets.add_up(point)
        for k in range(1, len(sets.choices)):
            sets.pull[k] = _gamma(rng, sets.choices[k]) / sets.set_worth[k]
        sets.expose(whole)
        best = point[0] - sets.log_worth[0]
        scale = posterior.prior.scale(point)
        for item in range(len(sets.wins)):
            _update(self, posterior, point, item, best, scale, rng)


@jitable
def _update(
    self: WaitingTimes,
    posterior: Posterior,
    point: np.ndarray,
    item: int,
    best: float,
    scale: float,
    rng: np.random.Generator,
) -> None:
    """Propose from the prior and test by the likelihood, and then the other way round."""
    prior = posterior.prior
    sets = self.sets
    wins = sets.wins[item]
    exposure = max(sets.exposure[item], 0.0)  # it can be rounded to just below
    location = prior.location[item]
    width = prior.width[item] * scale
    if wins * width**2 < _WEAK_PRIOR:
        proposal = location + width * _student(rng, prior.nu)
        gain = wins * (proposal - point[item])
        gain -= exposure * (math.exp(proposal - best) - sets.worth[item])
        # An item that nobody saw must not rise so far that the others' worths underflow.
        if wins or proposal - point[self.most_chosen] < WIDEST_GAP / 2:
            _try(posterior, point, item, proposal, gain, rng)
    if wins:
        proposal = best + math.log(_gamma(rng, wins) / exposure)
        gain = prior.log_kernel((proposal - location) / width)
        gain -= prior.log_kernel((point[item] - location) / width)
        _try(posterior, point, item, proposal, gain, rng)


@jitable
def _try(
    posterior: Posterior,
    point: np.ndarray,
    item: int,
    proposal: float,
    gain: float,
    rng: np.random.Generator,
) -> None:
    order_prior = posterior.order_prior
    gain += order_prior.term(point, item, proposal) - order_prior.term(point, item, point[item])
    if math.isfinite(proposal) and passes(rng, gain):
        point[item] = proposal


@jitable
def _gamma(rng: np.random.Generator, shape: float) -> float:
    if shape == 1:
        return rng.standard_exponential()
    return rng.standard_gamma(shape) if shape else 0.0


@jitable
def _student(rng: np.random.Generator, nu: float) -> float:
    if math.isinf(nu):
        return rng.standard_normal()
    if nu == 3:  # the default, whose chi-squared is quicker as a sum
        chi_squared = 2 * rng.standard_exponential() + rng.standard_normal() ** 2
    else:
        chi_squared = 2 * _gamma(rng, nu / 2)
    return rng.standard_normal() * math.sqrt(nu / chi_squared)
