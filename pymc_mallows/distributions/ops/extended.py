"""log Z*(eta, rho0) of the extended Mallows law, and its gradients."""

import functools
from typing import NamedTuple, Protocol

import numpy as np
from pytensor.compile import SharedVariable
from pytensor.graph import Constant
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions.ops.array import ArrayOp, Predicate, Tensors, over_batch
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.normaliser import LogPartition
from pymc_mallows.distributions.ops.tensors import sum_to_shape
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.extended import (
    extended_curve,
    extended_moments,
    in_permutohedron,
)

_MOST_ITEMS_WITHOUT_A_CURVE = 12  # up to here one evaluation costs less than looking up a curve


def log_z_star(eta: TensorVariable, rho0: TensorVariable) -> TensorVariable:
    """log Z*(eta, rho0), or 0 where they are invalid."""
    if isinstance(rho0, Constant) and is_ranking.compute(rho0.data).all():
        return LogPartition(SPEARMAN, rho0.type.shape[-1])(eta)
    fixed_centre = all(isinstance(x, Constant | SharedVariable) for x in graph_inputs([rho0]))
    return LogZStar(fixed_centre)(eta, rho0)


class InPermutohedron(Predicate):
    """Whether each vector is an average of rankings."""

    def compute(self, points: np.ndarray) -> np.ndarray:
        return in_permutohedron(points)


class _Moments(NamedTuple):
    log_z: float
    mean_distance: float
    mean_ranks: np.ndarray


class _Curve(Protocol):
    """log Z* and the mean distance for one centre, interpolated over eta."""

    def log_z(self, eta: np.ndarray, /) -> np.ndarray: ...

    def mean(self, eta: np.ndarray, /) -> np.ndarray: ...


def _is_valid(eta: float, rho0: np.ndarray) -> bool:
    return bool(0 <= eta < np.inf and in_permutohedron(rho0))


def _moments(eta: float, rho0: np.ndarray) -> _Moments:
    """A value and its gradients are separate ops, which share this work through a cache."""
    return _cached_moments(float(eta), rho0.astype(float).tobytes())


@functools.lru_cache(maxsize=1024)
def _cached_moments(eta: float, rho0_bytes: bytes) -> _Moments:
    rho0 = np.frombuffer(rho0_bytes)
    if not _is_valid(eta, rho0):
        return _Moments(log_z=0.0, mean_distance=0.0, mean_ranks=rho0)
    log_z, mean_distance, mean_ranks = extended_moments(eta, rho0)
    return _Moments(log_z=log_z, mean_distance=mean_distance, mean_ranks=mean_ranks)


class _MomentOp(ArrayOp):
    """A function of eta and rho0, which a subclass gives for one pair of them."""

    def unbatched(self, eta: float, rho0: np.ndarray) -> np.ndarray | float:
        raise NotImplementedError

    def compute(self, eta: np.ndarray, rho0: np.ndarray) -> np.ndarray:
        if eta.size == 1 and rho0.size == rho0.shape[-1]:  # spares the cost of np.vectorize
            value = self.unbatched(eta.item(), rho0.ravel())
            return np.reshape(value, eta.shape + np.shape(value))
        return over_batch(self.unbatched, self.gufunc_signature, eta, rho0)


class _ScalarMomentOp(_MomentOp):
    """A moment that can be read off a curve, which pays if the centre is not random."""

    __props__ = ("fixed_centre",)
    gufunc_signature = "(),(n)->()"
    fixed_centre: bool

    def from_curve(self, curve: _Curve, eta: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def from_moments(self, moments: _Moments) -> float:
        raise NotImplementedError

    def compute(self, eta: np.ndarray, rho0: np.ndarray) -> np.ndarray:
        if not is_ranking.compute(rho0).all():
            return super().compute(eta, rho0)
        # About a ranking, it is the ordinary Mallows law.
        values = self.from_curve(SPEARMAN.normaliser(rho0.shape[-1]), eta)
        return np.broadcast_to(values, np.broadcast_shapes(eta.shape, rho0.shape[:-1]))

    def unbatched(self, eta: float, rho0: np.ndarray) -> float:
        rho0 = rho0.astype(float)
        if self.fixed_centre and len(rho0) > _MOST_ITEMS_WITHOUT_A_CURVE and _is_valid(eta, rho0):
            return self.from_curve(extended_curve(rho0), np.array([eta]))[0]
        return self.from_moments(_moments(eta, rho0))


class LogZStar(_ScalarMomentOp):
    """log Z*(eta, rho0)."""

    def from_curve(self, curve: _Curve, eta: np.ndarray) -> np.ndarray:
        return curve.log_z(eta)

    def from_moments(self, moments: _Moments) -> float:
        return moments.log_z

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        eta, rho0 = inputs
        [cotangent] = cotangents
        in_eta = -cotangent * ExtendedMeanDistance(self.fixed_centre)(eta, rho0)
        mean_offset = ExtendedMeanRanks()(eta, rho0) - rho0
        in_rho0 = (2 * cotangent * eta)[..., None] * mean_offset
        return [sum_to_shape(in_eta, eta), sum_to_shape(in_rho0, rho0)]


class ExtendedMeanDistance(_ScalarMomentOp):
    """The mean of |rho - rho0|^2."""

    def from_curve(self, curve: _Curve, eta: np.ndarray) -> np.ndarray:
        return curve.mean(eta)

    def from_moments(self, moments: _Moments) -> float:
        return moments.mean_distance


class ExtendedMeanRanks(_MomentOp):
    """The mean of rho."""

    gufunc_signature = "(),(n)->(n)"

    def unbatched(self, eta: float, rho0: np.ndarray) -> np.ndarray:
        return _moments(eta, rho0).mean_ranks
