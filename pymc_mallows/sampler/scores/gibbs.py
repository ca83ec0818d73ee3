"""Updating Plackett-Luce scores one by one, given latent waiting times (Caron and Doucet 2012).

Given the time spent choosing from each set, the items are independent, with the log likelihood
wins * score - exposure * exp(score). That suits sparse data, where most scores are far from normal
and a Hamiltonian step would have to be tiny.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from pymc_mallows.families.scores.choice_sets import ChoiceSets
from pymc_mallows.families.scores.worths import WIDEST_GAP
from pymc_mallows.numerics.jit import jit_methods, jitable
from pymc_mallows.sampler.scores.posterior import Posterior, passes
from pymc_mallows.sampler.scores.prior import DEFAULT_NU

_WEAK_PRIOR = 4.0  # the prior proposes less once the likelihood is this many times as precise
_LEAST_SHARE = 0.1  # of the proposals, for either part
_SHARE_IN_THE_TAIL = 0.4
_FEW_WITHOUT_WINS = 0.1  # of the items
_MORE_TRIES = 5
_LEAST_SHAPE = 0.5  # of the gamma law, since the likelihood of an item that never won is improper


@jit_methods
class WaitingTimes(NamedTuple):
    sets: ChoiceSets
    most_chosen: int  # an item
    tries_without_wins: int  # since such an item's proposals fit it worst
    log_constants: np.ndarray  # (item,): of the gamma law's density, over that of the prior's

    def sweep(self, posterior: Posterior, point: np.ndarray, rng: np.random.Generator) -> None:
        sets = self.sets
        prior = posterior.prior
        whole = sets.add_up(point)
        for k in range(1, len(sets.choices)):
            sets.pull[k] = _gamma(rng, sets.choices[k]) / sets.set_worth[k]
        sets.expose(whole)
        best = point[0] - sets.log_worth[0]
        scale = prior.scale(point)
        for item in range(len(sets.wins)):
            law = _Conditional(
                wins=sets.wins[item],
                exposure=max(sets.exposure[item], 0.0),  # it can be rounded to just below
                nu=prior.nu,
                location=prior.location[item] - best,
                width=prior.width[item] * scale,
                log_constant=self.log_constants[item],
            )
            worth = sets.worth[item]
            for _ in range(1 if law.wins else self.tries_without_wins):
                move = _propose(law, point[item] - best, worth, rng)
                score = move.log_worth + best
                gain = move.gain + posterior.order_prior.term(point, item, score)
                gain -= posterior.order_prior.term(point, item, point[item])
                # An item that nobody saw must not rise so far that the others' worths underflow.
                is_allowed = law.wins > 0 or score - point[self.most_chosen] < WIDEST_GAP / 2
                if is_allowed and math.isfinite(score) and passes(rng, gain):
                    point[item] = score
                    worth = math.exp(move.log_worth)


def waiting_times(sets: ChoiceSets, nu: float) -> WaitingTimes:
    log_constants = -special.gammaln(sets.wins.clip(min=_LEAST_SHAPE)) - stats.t.logpdf(0, nu)
    are_few = np.mean(sets.wins == 0) < _FEW_WITHOUT_WINS
    return WaitingTimes(sets, int(sets.wins.argmax()), _MORE_TRIES if are_few else 1, log_constants)


class _Conditional(NamedTuple):
    """The law of one item's log worth."""

    wins: float
    exposure: float
    nu: float
    location: float
    width: float
    log_constant: float


class _Move(NamedTuple):
    log_worth: float
    gain: float


@jitable
def _propose(law: _Conditional, log_worth: float, worth: float, rng: np.random.Generator) -> _Move:
    """From a mixture of the prior and a gamma law, since a heavy tail can leave a mode at each."""
    exposure_at_location = law.exposure * math.exp(law.location)
    if not law.wins and exposure_at_location < 1:  # the data say next to nothing
        proposal = law.location + law.width * _student(rng, law.nu)
        return _Move(proposal, law.exposure * (worth - math.exp(proposal)))

    if law.wins < _LEAST_SHAPE and rng.random() < _SHARE_IN_THE_TAIL:
        return _multiply(law, log_worth, worth, rng)

    shape = max(law.wins, _LEAST_SHAPE)
    log_exposure = math.log(law.exposure)
    offset = law.log_constant + shape * log_exposure
    # Each part's share follows the other's density at its peak, which is roughly its mode's mass.
    odds = math.exp(offset + shape * law.location - exposure_at_location)
    odds *= _inverse_prior(law, math.log(shape) - log_exposure)
    prior_share = min(max(1 - 1 / (1 + odds), _LEAST_SHARE), 1 - _LEAST_SHARE)
    prior_share *= min(_WEAK_PRIOR / (shape * law.width**2), 1.0)
    if rng.random() < prior_share:
        proposal = law.location + law.width * _student(rng, law.nu)
        new_worth = math.exp(proposal)
    else:
        new_worth = _gamma(rng, shape) / law.exposure
        proposal = math.log(new_worth)
    old = _inverse_weight(law, prior_share, offset, log_worth, worth)
    new = _inverse_weight(law, prior_share, offset, proposal, new_worth)
    return _Move(proposal, math.log(old / new))


@jitable
def _multiply(law: _Conditional, log_worth: float, worth: float, rng: np.random.Generator) -> _Move:
    """An item that never won can be far down the prior's tail, where no gamma law reaches."""
    log_factor = rng.standard_normal()
    proposal = law.location + (log_worth - law.location) * math.exp(log_factor)
    gain = log_factor + math.log(_inverse_prior(law, log_worth) / _inverse_prior(law, proposal))
    gain += law.wins * (proposal - log_worth) + law.exposure * (worth - math.exp(proposal))
    return _Move(proposal, gain)


@jitable
def _inverse_weight(
    law: _Conditional, prior_share: float, offset: float, log_worth: float, worth: float
) -> float:
    """The proposal's density over the product of the prior and the likelihood."""
    of_prior = math.exp(law.exposure * worth - law.wins * log_worth - offset)
    of_gamma = _inverse_prior(law, log_worth)
    if law.wins < _LEAST_SHAPE:
        of_gamma *= math.exp((_LEAST_SHAPE - law.wins) * log_worth)
    return prior_share * of_prior + (1 - prior_share) * of_gamma


@jitable
def _inverse_prior(law: _Conditional, log_worth: float) -> float:
    square = ((log_worth - law.location) / law.width) ** 2
    if law.nu == DEFAULT_NU:  # a whole power is much quicker
        return law.width * (1 + square / DEFAULT_NU) ** 2
    if math.isinf(law.nu):
        return law.width * math.exp(square / 2)
    return law.width * (1 + square / law.nu) ** ((law.nu + 1) / 2)


@jitable
def _gamma(rng: np.random.Generator, shape: float) -> float:
    if shape == 1:
        return rng.standard_exponential()
    return rng.standard_gamma(shape) if shape else 0.0


@jitable
def _student(rng: np.random.Generator, nu: float) -> float:
    if math.isinf(nu):
        return rng.standard_normal()
    if nu == DEFAULT_NU:  # its chi-squared is quicker as a sum
        chi_squared = 2 * rng.standard_exponential() + rng.standard_normal() ** 2
    else:
        chi_squared = 2 * _gamma(rng, nu / 2)
    return rng.standard_normal() * math.sqrt(nu / chi_squared)
