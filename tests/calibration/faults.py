"""Faults that the study must catch. Each is a context in which the package samples wrongly."""

import functools
import math
from unittest import mock

import numba
import numpy as np

from pymc_mallows.families.mallows.extended.tabulated import ExtendedCurve
from pymc_mallows.families.mallows.normaliser import Normaliser
from pymc_mallows.models.scores import chains
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.kernels.rounds import Round
from tests.calibration.families import FAMILIES
from tests.calibration.score_models import SCORE_MODELS

_LEAP = 2


def dropped_zstar():
    """Right only under the Z* prior."""
    return mock.patch.object(ExtendedCurve, "log_z", lambda self, eta: np.zeros(np.shape(eta)))


def log_z_too_large():
    log_z = Normaliser.log_z
    return mock.patch.object(Normaliser, "log_z", lambda self, theta: 1.01 * log_z(self, theta))


def light_tails():
    """The default prior on the scores becomes normal."""
    return mock.patch.object(chains, "_DEFAULT", chains._DEFAULT._replace(nu=math.inf))


def leap_and_shift(lean, hastings):
    """Move a Spearman consensus by an asymmetric proposal, with or without its correction.

    A leap towards the rank that the data favour is `lean` times as likely as one away from it.
    At 1 this is the classic leap-and-shift, which is asymmetric only near the ends of the list.
    """

    call_kernel = Chain._call_kernel

    def faulty_call(chain, likelihood, moves, n_rounds):
        slopes = -chain.state.theta[chain.linear.slot] @ chain.linear.coefficients
        favoured = slopes.argsort().argsort() + 1
        noise = rng.random((n_rounds * moves.n_proposals, 3))
        _leap_and_shift(chain.state.ranks[0], slopes, favoured, float(lean), hastings, noise)
        precisions = Round(first_slot=moves.first_slot, end_slot=len(chain.x))
        return n_rounds - 1 + call_kernel(chain, likelihood, precisions, 1)

    rng = np.random.default_rng(0)
    return mock.patch.object(Chain, "_call_kernel", faulty_call)


@numba.njit
def _leap_and_shift(ranks, slopes, favoured, lean, hastings, noise):
    n = len(ranks)
    for draw in range(len(noise)):
        mover = int(noise[draw, 0] * n)
        old, best = ranks[mover], favoured[mover]
        new, left = 0, noise[draw, 1] * _total_weight(old, best, lean, n)
        while left >= 0 and new < n:
            new += 1
            left -= _weight(old, new, best, lean)

        low, high, step = min(old, new), max(old, new), 1 if new < old else -1
        gain = (new - old) * slopes[mover]
        for item in range(n):
            if item != mover and low <= ranks[item] <= high:
                gain += step * slopes[item]
        if hastings:
            gain += math.log(_weight(new, old, best, lean) / _total_weight(new, best, lean, n))
            gain -= math.log(_weight(old, new, best, lean) / _total_weight(old, best, lean, n))
        if math.log(noise[draw, 2]) < gain:
            for item in range(n):
                if low <= ranks[item] <= high:
                    ranks[item] += step
            ranks[mover] = new


@numba.njit
def _weight(old, new, best, lean):
    if not 0 < abs(new - old) <= _LEAP:
        return 0.0
    return lean if (new - old) * (best - old) > 0 else 1.0


@numba.njit
def _total_weight(old, best, lean, n):
    total = 0.0
    for new in range(1, n + 1):
        total += _weight(old, new, best, lean)
    return total


# Each fault, and the family in which it is sought.
FAULTS = {
    "dropped-zstar": (dropped_zstar, FAMILIES["jeffreys-n0-5"]),
    "wrong-log-z": (log_z_too_large, FAMILIES["gamma-eta-50"]),
    "no-hastings": (functools.partial(leap_and_shift, 2, hastings=False), FAMILIES["spearman-50"]),
    "light-tails": (light_tails, SCORE_MODELS["plackett-luce-top-50"]),
}
