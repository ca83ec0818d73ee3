"""The compiled loop. A round moves the likelihood's own variables, each consensus, each slot."""

import math

import numpy as np

from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.sampler.kernels.consensus import gather_pull, move_consensus
from pymc_mallows.sampler.kernels.likelihood import Likelihood
from pymc_mallows.sampler.kernels.precision import gather_energy, move_precision
from pymc_mallows.sampler.kernels.state import Field, Precisions, State

# Which moves a call makes, when it does not make those of one row alone.
EVERYTHING, ALL_BUT_CONSENSUS, ALL_BUT_PRECISIONS = -1, -2, -3


@kernel
def run_chain(
    state: State,
    field: Field,
    precisions: Precisions,
    likelihood: Likelihood,
    menu: np.ndarray,
    scope: int,
    rounds: int,
    proposals: int,
    power: float,
    resume: int,
) -> tuple[int, int, float]:
    """Run the rounds, with the consensus' density raised to ``power``.

    Returns the rounds left, a slot and an x. If rounds are left, the curve lacks that x: cover
    it, and call again with them and ``resume=slot`` in place of -1.
    """
    return _run(state, field, precisions, likelihood, menu, scope, rounds, proposals, power, resume)


@jitable
def _run(
    state: State,
    field: Field,
    precisions: Precisions,
    likelihood: Likelihood,
    menu: np.ndarray,
    scope: int,
    rounds: int,
    proposals: int,
    power: float,
    resume: int,
) -> tuple[int, int, float]:
    for row in range(len(state.ranks)):
        for item in range(state.ranks.shape[1]):
            state.order[row, state.ranks[row, item] - 1] = item
    likelihood.prepare(state)

    first, last = (scope, scope + 1) if scope >= 0 else (0, len(state.ranks))
    for done in range(rounds):
        if resume < 0 and scope < 0:
            likelihood.refresh(state)
        if resume < 0 and scope != ALL_BUT_CONSENSUS:
            gather_pull(state, field)
            if scope == EVERYTHING:
                likelihood.jump(state, field.pull)
            for row in range(first, last):
                move_consensus(state, field.pull[row], likelihood, row, menu, proposals, power)
        moves_parameters = (scope == EVERYTHING) | (scope == ALL_BUT_CONSENSUS)
        if moves_parameters and resume < 0:
            likelihood.move_mistake(state)
        if moves_parameters and len(precisions.x):
            gather_energy(state, field, precisions, likelihood)
            for slot in range(max(resume, 0), len(precisions.x)):
                missing = move_precision(state, precisions, likelihood, slot)
                if not math.isnan(missing):
                    return rounds - done, slot, missing
        resume = -1
    return 0, 0, 0.0
