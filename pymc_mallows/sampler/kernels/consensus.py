"""Metropolis moves of a consensus: swaps, and leaps that shift the items between."""

import numpy as np

from pymc_mallows.numerics.jit import jitable
from pymc_mallows.numerics.stream import accept, below, random_bits
from pymc_mallows.sampler.kernels.likelihood import Likelihood
from pymc_mallows.sampler.kernels.state import (
    GAP,
    MENU_ROWS,
    SHIFT,
    SPREAD,
    TAKEN,
    TRIED,
    Field,
    State,
)


@jitable
def gather_pull(state: State, field: Field) -> None:
    """Add up the field at the current precisions."""
    for row in range(field.pull.shape[0]):
        for item in range(field.pull.shape[1]):
            field.pull[row, item] = 0.0
    for edge in range(len(field.edges)):
        row, theta = field.edges[edge, 0], state.theta[field.edges[edge, 1]]
        for item in range(field.pull.shape[1]):
            field.pull[row, item] -= theta * field.tables[edge, item]


@jitable
def move_consensus(
    state: State,
    pull: np.ndarray,
    likelihood: Likelihood,
    row: int,
    menu: np.ndarray,
    proposals: int,
    power: float,
) -> None:
    """Make independent, symmetric proposals, which keeps the whole run reversible."""
    order = state.order[row]
    # A fixed number of swaps that are all accepted would never change the ranking's parity.
    proposals += below(state.stream, 2)
    state.tally[0] += proposals
    for _ in range(proposals):
        bits = np.int64(random_bits(state.stream) >> np.uint64(1))
        kind = bits & (MENU_ROWS - 1)
        gap = menu[kind, GAP] + ((bits >> 9 & 0xFFFFFF) * menu[kind, SPREAD] >> 24)
        # Choosing the span first, then its direction, keeps leaps symmetric at the list's ends.
        top = (bits >> 33) * (len(order) - gap) >> 30
        upward = (bits >> 8 & 1) * gap
        source, target, shift = top + upward, top + gap - upward, menu[kind, SHIFT] != 0

        if shift:
            step = 1 if target > source else -1
            gain = (target - source) * pull[order[source]]
            for passed in range(1, gap + 1):
                gain -= step * pull[order[source + step * passed]]
        else:
            gain = (target - source) * (pull[order[source]] - pull[order[target]])
        gain += likelihood.gain(state, row, source, target, shift)

        menu[kind, TRIED] += 1
        if accept(state.stream, power * gain):
            menu[kind, TAKEN] += 1
            state.tally[1] += 1
            likelihood.commit(state, row, source, target, shift)
            state.move(row, source, target, shift)
