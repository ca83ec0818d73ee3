"""What a move that is made in Python can see of the compiled chain, and do with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pymc_mallows.numerics.curve import Curve
from pymc_mallows.sampler.kernels.state import Field, State


@dataclass(frozen=True)
class Chain:
    state: State
    x: np.ndarray  # the sampled slots, unconstrained
    field: Field
    curve: Curve
    prior_draws: np.ndarray  # of x, where the user chose the prior
    run: Callable[[int], None]  # so many rounds, with the plug-in's ``compiled``
    run_consensus: Callable[[int, float], None]  # with the precisions held, at a power
    remainder: Callable[[np.ndarray], float] | None  # the logp that the rounds cannot see

    def place(self, ranks: np.ndarray, x: np.ndarray) -> None:
        """Move the consensuses and the sampled precisions."""
        self.state.ranks[...] = ranks
        if (x != self.x).any():
            self.x[:] = x
            self.state.theta[: len(x)] = thetas_at(self.curve, x[None])[0]

    def other_terms(self, ranks: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Theta, and each slot's terms of logp outside the plug-in, both with axes (m, slot).

        ``ranks`` has the axes (m, row, item), and ``x`` the axes (m, sampled slot).
        """
        n_sampled = len(self.x)
        theta = np.repeat(self.state.theta[None], len(x), axis=0)
        logp = np.zeros(theta.shape)
        if n_sampled:
            theta[:, :n_sampled] = thetas_at(self.curve, x)
            logp[:, :n_sampled] = self.curve.at(x, np.arange(1, 2 * n_sampled, 2))
        rows, slots = self.field.edges.T
        tables = self.field.tables
        energy = (tables[:, :-1] * ranks[:, rows]).sum(axis=2) + tables[:, -1]
        np.subtract.at(logp.T, slots, (theta[:, slots] * energy).T)
        return theta, logp


def thetas_at(curve: Curve, x: np.ndarray) -> np.ndarray:
    """The sampled precisions for (m, slot) values of x."""
    return np.maximum(curve.at(x, np.arange(0, 2 * x.shape[1], 2)), 0.0)
