"""What a plug-in that steers the chain itself can see and do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pymc_mallows.permutations.curve import Curve
from pymc_mallows.permutations.sampling.state import Field, State


@dataclass(frozen=True)
class Chain:
    state: State
    x: np.ndarray  # the sampled slots, unconstrained
    field: Field
    curve: Curve
    run: Callable[[int], None]  # so many rounds, with the plug-in's ``compiled``

    def place(self, ranks: np.ndarray, x: np.ndarray) -> None:
        """Move the consensuses and the sampled precisions."""
        self.state.ranks[...] = ranks
        if (x != self.x).any():
            self.x[:], self.state.theta[: len(x)] = x, self._columns(x[None])[0, :, 0].clip(min=0)

    def other_terms(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of x and each slot: theta, and its terms of logp outside the plug-in."""
        theta = np.tile(self.state.theta, (len(x), 1))
        logp = np.zeros(theta.shape)
        if len(self.x):
            theta[:, : len(self.x)], logp[:, : len(self.x)] = self._columns(x).transpose(2, 0, 1)
        (rows, slots), tables = self.field.edges.T, self.field.tables
        energy = (tables[:, :-1] * self.state.ranks[rows]).sum(axis=1) + tables[:, -1]
        return theta, logp - theta * np.bincount(slots, energy, theta.shape[1])

    def _columns(self, x: np.ndarray) -> np.ndarray:
        slots = np.arange(len(self.x))
        return self.curve(x.ravel()).reshape(*x.shape, len(slots), 2)[:, slots, slots]
