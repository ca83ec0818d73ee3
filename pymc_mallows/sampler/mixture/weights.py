"""A mixture's weights, which the chain either samples or is given."""

import numpy as np

from pymc_mallows.families.mixture import check_weights
from pymc_mallows.sampler.inputs import Input


class Weights:
    """The arrays that the kernels read.

    The ``source`` is the concentration of a Dirichlet prior if the weights ``are_sampled``.
    Otherwise it is the weights themselves: one set for all the assessors, or one for each.
    """

    def __init__(self, source: Input, n_clusters: int, are_sampled: bool) -> None:
        self._source = source
        self.are_sampled = are_sampled
        self.are_shared = source.value.size <= n_clusters
        self.varies = source.varies
        self.log = np.zeros(n_clusters)  # stays 0 if each assessor has their own
        self.concentration = np.zeros(n_clusters)
        self.is_free = np.array([are_sampled])  # whether the chain moves them at present

    def start(self, batch: tuple[int, ...], n_entries: int) -> None:
        """For a variable whose assessors have the shape ``batch``."""
        self._batch = batch
        self.offsets = np.zeros((len(self.log), n_entries))  # each assessor's own log weights
        if self.are_sampled:
            self.concentration[:] = self._source.value
        else:
            check_weights(self._source.value)
            self.follow_input()

    def follow_input(self) -> None:
        if self.are_sampled:
            return
        with np.errstate(divide="ignore"):
            logs = np.log(self._source.value)
        if self.are_shared:
            self.log[:] = logs.ravel()
        else:
            logs = np.broadcast_to(logs, (*self._batch, len(self.log)))
            self.offsets[...] = logs.reshape(-1, len(self.log)).T

    def set_unnormalised(self, logs: np.ndarray) -> None:
        self.log[:] = logs - np.logaddexp.reduce(logs)

    def draw(self, sizes: np.ndarray, rng: np.random.Generator) -> None:
        """From their Dirichlet law given the sizes of the clusters, if they are free."""
        if not self.is_free[0]:
            return
        # A Gamma(a) draw with a small a can round to 0. It is Gamma(a + 1) * Uniform^(1 / a).
        shape = self.concentration + sizes
        logs = np.log(rng.gamma(shape + 1))
        logs -= rng.standard_exponential(len(shape)) / shape
        self.set_unnormalised(logs)

    def free(self) -> None:
        """Let the chain move given weights, under a uniform prior, until ``hold``."""
        self.concentration[:] = 1.0
        self.is_free[0] = True

    def hold(self) -> None:
        self.is_free[0] = False
