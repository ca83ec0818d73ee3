"""Slice sampling of a precision (Neal 2003, figures 3 and 5)."""

import math

from pymc_mallows.numerics.curve import REACH
from pymc_mallows.numerics.jit import jitable
from pymc_mallows.numerics.stream import below, uniform
from pymc_mallows.sampler.kernels.likelihood import Likelihood
from pymc_mallows.sampler.kernels.state import Field, Precisions, State

_MOST_STEPS = 16


@jitable
def gather_energy(
    state: State, field: Field, precisions: Precisions, likelihood: Likelihood
) -> None:
    """Add up the distances that each precision multiplies."""
    n_items = state.ranks.shape[1]
    for slot in range(len(precisions.energy)):
        precisions.energy[slot] = 0.0
    for edge in range(len(field.edges)):
        row, total = field.edges[edge, 0], field.tables[edge, n_items]
        for item in range(n_items):
            total += field.tables[edge, item] * state.ranks[row, item]
        precisions.energy[field.edges[edge, 1]] += max(total, 0.0)
    likelihood.add_energy(state, precisions.energy)


@jitable
def move_precision(
    state: State, precisions: Precisions, likelihood: Likelihood, slot: int
) -> float:
    """Resample one slot and return NaN, or change nothing and return an x that the curve lacks."""
    curve, start, width = precisions.curve, precisions.x[slot], precisions.width[slot]
    seed = state.stream[0]
    left = start - width * uniform(state.stream)
    right = left + width
    left_steps = below(state.stream, _MOST_STEPS)
    right_steps = _MOST_STEPS - 1 - left_steps

    # One loop serves every phase, so that the density is compiled only once.
    level = theta = math.nan
    x, phase = start, 0
    while True:
        density = -math.inf
        if -REACH <= x < REACH:
            if not curve.covers(x):
                state.stream[0] = seed
                return x
            theta = max(curve.at(x, 2 * slot), 0.0)
            density = curve.at(x, 2 * slot + 1) - theta * precisions.energy[slot]
            density += likelihood.log_density(state, slot, theta)

        if phase == 0:
            level, phase = density + math.log(uniform(state.stream)), 1
        elif phase == 1 and density > level:
            left, left_steps = left - width, left_steps - 1
        elif phase == 2 and density > level:
            right, right_steps = right + width, right_steps - 1
        elif phase < 3:
            phase += 1
        elif density > level or x == start:
            break
        elif x < start:
            left = x
        else:
            right = x

        if phase == 1 and left_steps == 0:
            phase = 2
        if phase == 2 and right_steps == 0:
            phase = 3
        x = left if phase == 1 else right
        if phase == 3:
            x = left + (right - left) * uniform(state.stream)

    precisions.x[slot], state.theta[slot] = x, theta
    likelihood.adopt(state, slot)
    return math.nan
