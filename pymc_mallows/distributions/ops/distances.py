"""Whether vectors are rankings, and the distances between those that are."""

from collections.abc import Callable

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply
from pytensor.tensor import TensorVariable

from pymc_mallows.data.validity import rows_are_rankings
from pymc_mallows.distributions.ops.array import ArrayOp, Predicate, Tensors
from pymc_mallows.families.mallows.distances import SPEARMAN, Distance


class IsRanking(Predicate):
    """Whether each vector holds each of the ranks 1 to n once."""

    def compute(self, ranks: np.ndarray) -> np.ndarray:
        return self.compiled()(ranks)

    def compiled(self) -> Callable[..., np.ndarray]:
        def is_ranking(ranks: np.ndarray) -> np.ndarray:
            rows = np.ascontiguousarray(ranks).reshape(-1, ranks.shape[-1])
            return rows_are_rankings(rows).reshape(ranks.shape[:-1])

        return is_ranking


is_ranking = IsRanking()


class Between(ArrayOp):
    """The distance between two rankings. It is arbitrary if one of them is no ranking."""

    __props__ = ("distance",)
    gufunc_signature = "(n),(n)->()"
    distance: Distance

    def compute(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.distance.between(_ranking_or_identity(first), _ranking_or_identity(second))

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False], [False]]

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        return [disconnected_type(), disconnected_type()]


def _ranking_or_identity(ranks: np.ndarray) -> np.ndarray:
    """logp discards the distance of a row that is no ranking, but the kernels must not see it."""
    identity = np.arange(1, ranks.shape[-1] + 1)
    return np.where(is_ranking.compute(ranks)[..., None], ranks, identity)


def between(first: TensorVariable, second: TensorVariable, distance: Distance) -> TensorVariable:
    """The distances between rankings. Spearman's also takes points between the rankings."""
    if distance == SPEARMAN:
        return pt.sqr(first.astype("float64") - second).sum(axis=-1)
    return Between(distance)(first, second)
