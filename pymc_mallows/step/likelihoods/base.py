"""The graph's side of a likelihood that plugs into the chain."""

from collections.abc import Callable

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.permutations.sampling.likelihood import Likelihood, NoLikelihood
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.inputs import Point


class Plugin:
    """Builds ``compiled`` from a model's inputs. This base class adds nothing to the chain.

    A plug-in for one kind of random variable is listed in ``PLUGINS``, and is constructed as
    ``cls(inputs, term, slots, offered)``. It follows expressions with ``inputs.add``. If its term
    is in ``slots.uses`` the chain samples the precision, and otherwise it calls ``slots.hold``.
    It may take further ``variables`` to sample from those ``offered``.
    """

    compiled: Likelihood = NoLikelihood()  # type: ignore[assignment]
    shifts = True  # whether it can judge shifts as well as swaps
    annealed = False  # whether warm-up should cool the consensus slowly, past local optima
    autocorrelation = 0.1  # between draws, that tuning aims at for the slowest quantity
    steers = False  # whether ``steer`` makes the draws, unless the model has a remainder
    # Rough nanoseconds. Tuning may not look at a clock, or a seed would not fix the draws.
    proposal_cost = 0.0
    round_cost = 0.0
    patience = 1.0  # how many times the usual work a draw may take, if tuning asks for it

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.private: dict[str, np.ndarray] = {}  # arrays that the chain changes in place

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        """Build ``compiled`` and ``private`` afresh for a chain."""

    def read(self, point: Point) -> None:
        """Before a draw, take in the inputs that vary and its own variables."""

    def write(self, point: Point) -> None:
        """After a draw, put new arrays for its own variables in the point."""

    def explore(self, state: State, pull: np.ndarray, run: Callable[[], None], runs: int) -> None:
        """Once in warm-up, look for other modes. Up to ``runs`` times, ``run`` climbs to one."""

    def steer(self, chain: Chain, rounds: int, after_settling: int) -> None:
        """Make a draw. ``after_settling`` counts draws of warm-up, and is otherwise negative."""

    def watched(self) -> np.ndarray:
        """Further numbers whose autocorrelation tuning should keep low."""
        return np.empty(0)
