"""log Z* and its gradients, as PyTensor expressions."""

import functools
from typing import ClassVar

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph import Constant
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.array_op import ArrayOp, over_batch
from pymc_mallows.distributions.ops import LogPartition, is_ranking
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.extended import (
    extended_curve,
    extended_moments,
    in_permutohedron,
)

_DIRECT_ITEMS = 12  # up to here one evaluation costs less than looking up a curve


def log_partition_extended(eta: TensorVariable, rho0: TensorVariable) -> TensorVariable:
    """log Z*(eta, rho0), or 0 where they are invalid."""
    if isinstance(rho0, Constant) and is_ranking.compute(rho0.data).all():
        return LogPartition(SPEARMAN, rho0.type.shape[-1])(eta)
    fixed = all(isinstance(x, Constant | SharedVariable) for x in graph_inputs([rho0]))
    return LogZStar(fixed)(eta, rho0)


class InPermutohedron(ArrayOp):
    gufunc_signature = "(n)->()"
    dtype = "bool"

    def compute(self, points: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return in_permutohedron(points)

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [pt.zeros_like(inputs[0], dtype="float64")]


@functools.lru_cache(maxsize=1024)
def _moments(eta: float, centre: bytes) -> tuple[float, float, np.ndarray]:
    """A value and its gradients are separate ops, which share this work."""
    rho0 = np.frombuffer(centre)
    valid = 0 <= eta < np.inf and in_permutohedron(rho0)
    return extended_moments(eta, rho0) if valid else (0.0, 0.0, rho0)


class _Moment(ArrayOp):
    __props__ = ("fixed_centre",)
    gufunc_signature = "(),(n)->()"
    fixed_centre: bool
    position: ClassVar[int]  # in what `extended_moments` returns
    curve_method: ClassVar[str | None]

    def compute(self, eta: np.ndarray, rho0: np.ndarray) -> np.ndarray:  # type: ignore[override]
        n_items = rho0.shape[-1]
        if self.curve_method and is_ranking.compute(rho0).all():
            values = getattr(SPEARMAN.normaliser(n_items), self.curve_method)(eta)
            return np.broadcast_to(values, np.broadcast_shapes(eta.shape, rho0.shape[:-1]))
        if eta.size == 1 and rho0.size == n_items:
            value = self._one(eta.item(), rho0.ravel())
            return np.reshape(value, eta.shape + np.shape(value))
        return over_batch(self._one, self.gufunc_signature, eta, rho0)

    def _one(self, eta: float, rho0: np.ndarray) -> np.ndarray | float:
        rho0 = rho0.astype(float)
        tabulated = self.fixed_centre and len(rho0) > _DIRECT_ITEMS
        if self.curve_method and tabulated and 0 <= eta < np.inf and in_permutohedron(rho0):
            return getattr(extended_curve(rho0), self.curve_method)(np.array([eta]))[0]
        return _moments(float(eta), rho0.tobytes())[self.position]


class LogZStar(_Moment):
    position, curve_method = 0, "log_z"

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        (eta, rho0), [weight] = inputs, cotangents
        in_eta = -weight * MeanDistanceStar(self.fixed_centre)(eta, rho0)
        offset = MeanRanksStar(self.fixed_centre)(eta, rho0) - rho0
        in_rho0 = (2 * weight * eta)[..., None] * offset
        return [sum_to_shape(in_eta, eta), sum_to_shape(in_rho0, rho0)]


class MeanDistanceStar(_Moment):
    position, curve_method = 1, "mean"


class MeanRanksStar(_Moment):
    gufunc_signature = "(),(n)->(n)"
    position, curve_method = 2, None


def sum_to_shape(gradient: TensorVariable, like: TensorVariable) -> TensorVariable:
    """Sum a gradient over the axes along which its variable was broadcast."""
    axes = [axis for axis, stretched in enumerate(like.type.broadcastable) if stretched]
    return gradient.sum(axis=axes, keepdims=True) if axes else gradient
