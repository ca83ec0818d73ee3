"""A duel has a closed form, since the difference of two normal utilities is normal."""

import math

import numpy as np

from pymc_mallows.families.scores.normal.gaussian import log_cdf
from pymc_mallows.numerics.jit import jitable

_LARGEST_Z = 1e100  # so that its square is finite


@jitable
def duel_log_prob(
    parameters: np.ndarray,
    n_items: int,
    winner: int,
    loser: int,
    weight: float,
    gradient: np.ndarray,
) -> float:
    """Unless ``weight`` is 0, it also adds that multiple of the gradient."""
    winner_spread = parameters[n_items + winner]
    loser_spread = parameters[n_items + loser]
    spread = math.hypot(winner_spread, loser_spread)
    half_gap = 0.5 * parameters[winner] - 0.5 * parameters[loser]  # which cannot overflow
    z = min(max(half_gap / spread * 2, -_LARGEST_Z), _LARGEST_Z)
    found = log_cdf(z)
    if weight:
        slope = weight * found.slope / spread
        gradient[winner] += slope
        gradient[loser] -= slope
        gradient[n_items + winner] -= slope * z * (winner_spread / spread)
        gradient[n_items + loser] -= slope * z * (loser_spread / spread)
    return found.value
