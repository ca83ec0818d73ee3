"""Distances and their normalisers, as PyTensor expressions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.gradient import disconnected_type
from pytensor.scalar import Cast
from pytensor.tensor import TensorVariable
from pytensor.tensor.shape import SpecifyShape

from pymc_mallows.data.validity import rows_are_rankings
from pymc_mallows.distributions.array_op import ArrayOp
from pymc_mallows.families.mallows.distances import SPEARMAN, Distance
from pymc_mallows.families.mallows.normaliser import log_z_or_mean


def uncast(value: TensorVariable) -> TensorVariable:
    """Data as the user gave them: PyMC casts a rank of 1.5 in ``pm.Data`` to 1."""
    data = value
    while isinstance(getattr(data.owner_op, "scalar_op", data.owner_op), Cast | SpecifyShape):
        data = data.owner.inputs[0]
    return data if isinstance(data, SharedVariable) else value


class IsRanking(ArrayOp):
    gufunc_signature = "(n)->()"
    dtype = "bool"

    def compute(self, ranks: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.compiled()(ranks)

    def compiled(self) -> Callable[..., np.ndarray]:
        def is_ranking(ranks: np.ndarray) -> np.ndarray:
            rows = np.ascontiguousarray(ranks).reshape(-1, ranks.shape[-1])
            return rows_are_rankings(rows).reshape(ranks.shape[:-1])

        return is_ranking

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [pt.zeros_like(inputs[0], dtype="float64")]


is_ranking = IsRanking()


class Between(ArrayOp):
    __props__ = ("distance",)
    gufunc_signature = "(n),(n)->()"
    distance: Distance

    def compute(self, *pair: np.ndarray) -> np.ndarray:
        # logp discards the distance of a row that is no ranking, but the kernels must not see it.
        identity = np.arange(1, pair[0].shape[-1] + 1)
        safe = [np.where(is_ranking.compute(x)[..., None], x, identity) for x in pair]
        return self.distance.between(*safe)

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[False], [False]]

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [disconnected_type(), disconnected_type()]


def between(first: TensorVariable, second: TensorVariable, distance: Distance) -> TensorVariable:
    """The distances between rankings. Spearman's also takes points between the rankings."""
    if distance == SPEARMAN:
        return pt.sqr(first.astype("float64") - second).sum(axis=-1)
    return Between(distance)(first, second)


class _NormaliserOp(ArrayOp):
    __props__ = ("distance", "n_items")
    gufunc_signature = "()->()"
    distance: Distance
    n_items: int

    def _lookup(self, mean: bool) -> Callable[..., np.ndarray]:
        table = self.distance.normaliser(self.n_items).table

        def lookup(theta: np.ndarray) -> np.ndarray:
            return log_z_or_mean(table, theta.ravel(), mean).reshape(theta.shape)

        return lookup


class LogPartition(_NormaliserOp):
    """log Z(theta)."""

    def compute(self, theta: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.distance.normaliser(self.n_items).log_z(theta)

    def compiled(self) -> Callable[..., np.ndarray]:
        return self._lookup(mean=False)

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [-cotangents[0] * MeanDistance(*self._props())(*inputs)]


class MeanDistance(_NormaliserOp):
    def compute(self, theta: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.distance.normaliser(self.n_items).mean(theta)

    def compiled(self) -> Callable[..., np.ndarray]:
        return self._lookup(mean=True)

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [-cotangents[0] * pt.exp(LogVariance(*self._props())(*inputs))]


class LogVariance(_NormaliserOp):
    def compute(self, theta: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return self.distance.normaliser(self.n_items).log_variance(theta)

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        # A second-order difference, taken forwards so that it holds at theta = 0.
        [theta], [here] = inputs, outputs
        step = 1e-4 * (theta + 1 / self.distance.normaliser(self.n_items).mean(0.0))
        slope = (4 * self(theta + step) - self(theta + 2 * step) - 3 * here) / (2 * step)
        return [cotangents[0] * slope]
