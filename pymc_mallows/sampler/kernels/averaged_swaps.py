"""The compiled half of ``terms.averaged_swaps``."""

import math

import numpy as np

from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import uniform
from pymc_mallows.sampler.kernels.latent import Latent
from pymc_mallows.sampler.kernels.linear import LinearTables
from pymc_mallows.sampler.kernels.state import Move, State

_LARGEST_LOG_RATIO = 30.0  # of one ranking


@kernel
def add_swap_ratios(latent: Latent, state: State, tops: np.ndarray, totals: np.ndarray) -> None:
    """Add each ranking's likelihood ratio less 1, for a joint swap at each of some positions.

    ``totals`` has the axes (answer, row, position in ``tops``).
    """
    assessors = latent.assessors
    for j in range(len(assessors.answer)):
        answer = assessors.answer[j]
        row = assessors.assignment.row[j]
        ranks = assessors.ranks[j]
        order = state.order[row]
        for index in range(len(tops)):
            top = tops[index]
            first = order[top]
            second = order[top + 1]
            if (
                latent.constraints.allows_swap(answer, ranks, first, second)
                and latent.constraints.swap_contradictions(answer, ranks, first, second) == 0
            ):
                continue  # it follows the swap, so its ratio is 1
            change = latent.distance.swap_change(ranks, state.ranks[row], order, top, top + 1)
            log_ratio = -assessors.assignment.precision(state, j) * change
            log_ratio = min(max(log_ratio, -_LARGEST_LOG_RATIO), _LARGEST_LOG_RATIO)
            totals[answer, row, index] += math.expm1(log_ratio)


@kernel
def make_swaps(
    latent: Latent, linear: LinearTables, state: State, tops: np.ndarray, log_ratios: np.ndarray
) -> None:
    """Make each swap with its odds, given the latent rankings' (row, position) log ratios."""
    linear.update_slopes(state)
    for row in range(len(log_ratios)):
        order = state.order[row]
        for index in range(len(tops)):
            move = Move(row, tops[index], tops[index] + 1, False)
            slope = linear.slopes[row, order[move.source]] - linear.slopes[row, order[move.target]]
            log_odds = log_ratios[row, index] + slope + latent.complete.log_ratio(state, move)
            level = uniform(state.stream)
            if log_odds > math.log(level / (1 - level)):
                latent.joint_swap_log_ratio(state, move)  # it marks the rankings that follow
                latent.flags[0].is_joint = True
                latent.accept(state, move)
                state.apply(move)
