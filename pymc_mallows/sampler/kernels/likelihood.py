"""How a likelihood that is not linear in the consensus plugs into the chain."""

from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.sampler.kernels.state import State


class Likelihood(Protocol):
    """A ``@jit_methods`` tuple, whose methods the chain calls in this order.

    As a function of one slot, its log is ``log_density(theta) - theta * energy``, apart from any
    normaliser that is already in the slot's curve.
    """

    def prepare(self, state: State) -> None:
        """On entering the chain: rebuild caches, as anything may have changed since."""

    def refresh(self, state: State) -> None:
        """At the start of a round: resample its own variables, such as latent rankings."""

    def jump(self, state: State, pull: np.ndarray) -> None:
        """Move whole consensuses in its own way. The other terms add ``pull * ranks`` to logp.

        Unlike ``refresh``, this is not called when a model has terms that the chain cannot see.
        """

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        """The change in its log that ``state.move`` would make."""

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        """The last proposal is accepted, and the state is about to move."""

    def move_mistake(self, state: State) -> None:
        """Resample the mistake rate. It is held whenever the precisions are."""

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        """Before the precisions move: add to each slot's total distance."""

    def log_density(self, state: State, slot: int, theta: float) -> float:
        """The part of its log that is not linear in this slot."""

    def adopt(self, state: State, slot: int) -> None:
        """The slot has a new value."""


def _prepare(self: Likelihood, state: State) -> None:
    pass


def _jump(self: Likelihood, state: State, pull: np.ndarray) -> None:
    pass


def _commit(
    self: Likelihood, state: State, row: int, source: int, target: int, shift: bool
) -> None:
    pass


def _gain(self: Likelihood, state: State, row: int, source: int, target: int, shift: bool) -> float:
    return 0.0


def _add_energy(self: Likelihood, state: State, energy: np.ndarray) -> None:
    pass


def _log_density(self: Likelihood, state: State, slot: int, theta: float) -> float:
    return 0.0


def _adopt(self: Likelihood, state: State, slot: int) -> None:
    pass


_IDLE = {
    "prepare": _prepare,
    "refresh": _prepare,
    "jump": _jump,
    "gain": _gain,
    "commit": _commit,
    "move_mistake": _prepare,
    "add_energy": _add_energy,
    "log_density": _log_density,
    "adopt": _adopt,
}


def likelihood[T](cls: type[T]) -> type[T]:
    """Make a ``NamedTuple`` a ``Likelihood``. The methods that it leaves out do nothing."""
    for name, idle in _IDLE.items():
        if name not in vars(cls):
            setattr(cls, name, idle)
    return jit_methods(cls)


@likelihood
class NoLikelihood(NamedTuple):
    """Every term is in the field."""

    unused: int = 0
