"""log Z(theta) of the Mallows law, and its derivatives.

The first derivative is minus the mean of the distance, and the second is its variance.
"""

from collections.abc import Callable

import numpy as np
import pytensor.tensor as pt

from pymc_mallows.distributions.ops.array import ArrayOp, Tensors
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mallows.normaliser import log_z_or_mean

_RELATIVE_STEP = 1e-4  # of a finite difference in theta


class _NormaliserOp(ArrayOp):
    __props__ = ("distance", "n_items")
    gufunc_signature = "()->()"
    distance: Distance
    n_items: int

    def _compiled_lookup(self, mean: bool) -> Callable[..., np.ndarray]:
        table = self.distance.normaliser(self.n_items).table

        def lookup(theta: np.ndarray) -> np.ndarray:
            return log_z_or_mean(table, theta.ravel(), mean).reshape(theta.shape)

        return lookup


class LogPartition(_NormaliserOp):
    """log Z(theta)."""

    def compute(self, theta: np.ndarray) -> np.ndarray:
        return self.distance.normaliser(self.n_items).log_z(theta)

    def compiled(self) -> Callable[..., np.ndarray]:
        return self._compiled_lookup(mean=False)

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        [theta] = inputs
        [cotangent] = cotangents
        return [-cotangent * MeanDistance(self.distance, self.n_items)(theta)]


class MeanDistance(_NormaliserOp):
    """The mean distance from the consensus, given theta."""

    def compute(self, theta: np.ndarray) -> np.ndarray:
        return self.distance.normaliser(self.n_items).mean(theta)

    def compiled(self) -> Callable[..., np.ndarray]:
        return self._compiled_lookup(mean=True)

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        [theta] = inputs
        [cotangent] = cotangents
        return [-cotangent * pt.exp(LogVariance(self.distance, self.n_items)(theta))]


class LogVariance(_NormaliserOp):
    """The log of the variance of the distance from the consensus, given theta."""

    def compute(self, theta: np.ndarray) -> np.ndarray:
        return self.distance.normaliser(self.n_items).log_variance(theta)

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        [theta] = inputs
        [at_theta] = outputs
        [cotangent] = cotangents
        small_theta = 1 / self.distance.normaliser(self.n_items).mean(0.0)
        step = _RELATIVE_STEP * (theta + small_theta)
        # A second-order difference, taken forwards so that it holds at theta = 0.
        slope = (4 * self(theta + step) - self(theta + 2 * step) - 3 * at_theta) / (2 * step)
        return [cotangent * slope]
