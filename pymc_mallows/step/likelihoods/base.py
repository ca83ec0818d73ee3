"""The graph's side of a likelihood that plugs into the chain."""

from typing import NamedTuple

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.sampler.kernels.likelihood import Likelihood, NoLikelihood
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.step.inputs import Point
from pymc_mallows.step.likelihoods.mistake import MistakeRate


class Evaluation(NamedTuple):
    """A log density at m positions."""

    shares: np.ndarray  # (m, slot): it is their sum, and each depends on one precision at most
    error: float = 0.0  # the largest standard error of such a sum, if it is estimated


class Plugin:
    """Builds ``compiled`` from a model's inputs. This base class adds nothing to the chain.

    A plug-in for one kind of random variable is listed in ``PLUGINS``, and is constructed as
    ``cls(inputs, term, slots, offered)``. It follows expressions with ``inputs.add``. If its term
    is in ``slots.uses`` the chain samples the precision, and otherwise it calls ``slots.hold``.
    It may take further ``variables`` to sample from those ``offered``.
    """

    compiled: Likelihood = NoLikelihood()  # type: ignore[assignment]
    mistake: MistakeRate | None = None
    shifts = True  # whether it can judge shifts as well as swaps
    rugged = False  # whether a consensus can have local optima, given the precisions
    jumps_in_rounds = False  # whether its rounds jump between listed rankings, at one precision
    has_latent = False  # whether the chain keeps latent rankings
    autocorrelation = 0.1  # between draws, that tuning aims at for the slowest quantity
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

    def watched(self) -> np.ndarray:
        """Further numbers whose autocorrelation tuning should keep low."""
        return np.empty(0)

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        """Its log likelihood with any latent rankings summed out, and without the normalisers.

        The arguments have the axes (m, row, item), (m, slot) and (m,).
        """
        return Evaluation(np.zeros(theta.shape))

    def evaluation_cost(self) -> float:
        """Rough nanoseconds to evaluate one position."""
        return 0.0

    def is_exact(self) -> bool:
        """Whether ``evaluate`` needs no estimate."""
        return True

    def list_rankings(self, ranks: np.ndarray, heights: np.ndarray) -> None:
        """For ``jumps_in_rounds``: take in (m, row, item) consensuses, the highest first."""

    def follow_consensus(self) -> None:
        """Put any latent rankings as near to their consensus as their answers allow."""

    def redraw(self) -> None:
        """Draw any latent rankings from their law given the answers and the parameters."""
