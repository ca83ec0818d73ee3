"""One chain's compiled loop."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.jit import kernel
from pymc_mallows.sampler.scores.gibbs import Sweeper
from pymc_mallows.sampler.scores.hamiltonian import (
    LARGEST_STEP,
    Position,
    hamiltonian_move,
    set_from_white,
)
from pymc_mallows.sampler.scores.metropolis import move_prior, move_singly, stretch
from pymc_mallows.sampler.scores.posterior import Posterior
from pymc_mallows.sampler.scores.whitening import Whitening

_HAMILTONIAN_ACCEPTANCE = 0.8
_STRETCH_ACCEPTANCE = 0.45


class Moves(NamedTuple):
    """What one draw is made of."""

    is_hamiltonian: bool
    n_sweeps: int
    n_single: int  # for a prior on the order
    sd: np.ndarray  # a guess at each coordinate's, for those


class Steps(NamedTuple):
    """Each is one number, which warm-up changes in place."""

    hamiltonian: np.ndarray
    stretch: np.ndarray


class Trace(NamedTuple):
    """With a first axis for the draws."""

    points: np.ndarray
    acceptance: np.ndarray  # of the Hamiltonian proposal
    n_steps: np.ndarray


@kernel
def advance(
    posterior: Posterior,
    sweeper: Sweeper,
    whitening: Whitening,
    moves: Moves,
    steps: Steps,
    here: Position,
    trial: Position,
    is_tuning: bool,
    rng: np.random.Generator,
    trace: Trace,
) -> None:
    """Fill the trace, starting from ``here.point``."""
    momentum = np.empty_like(here.point)
    n_rounds = max(moves.n_sweeps, min(moves.n_single, 1))
    for draw in range(len(trace.points)):
        rate = 2 / math.sqrt(draw + 4) if is_tuning else 0.0
        if moves.n_single:
            move_singly(posterior, here.point, moves.sd, moves.n_single, rng)
        for _ in range(n_rounds):
            if moves.n_sweeps:
                sweeper.sweep(posterior, here.point, rng)
            move_prior(posterior, here.point, trial.point, rng)
            if posterior.prior.learns_scale or moves.n_single:
                acceptance = stretch(posterior, here.point, trial.point, steps.stretch[0], rng)
                steps.stretch[0] *= math.exp(rate * (acceptance - _STRETCH_ACCEPTANCE))
        if moves.is_hamiltonian:
            if n_rounds or draw == 0:
                whitening.from_point(here.point, here.white)
                set_from_white(posterior, whitening, here)
            step = steps.hamiltonian[0]
            outcome = hamiltonian_move(posterior, whitening, here, trial, momentum, step, rng)
            step *= math.exp(rate * (outcome.acceptance - _HAMILTONIAN_ACCEPTANCE))
            steps.hamiltonian[0] = min(step, LARGEST_STEP)
            trace.acceptance[draw] = outcome.acceptance
            trace.n_steps[draw] = outcome.n_steps
        for k in range(len(here.point)):
            trace.points[draw, k] = here.point[k]
