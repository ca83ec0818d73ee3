"""Priors for a precision that need no scale from the user."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.continuous import PositiveContinuous
from pymc.distributions.dist_math import check_parameters
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.array_op import ArrayOp, over_batch
from pymc_mallows.distributions.extended import as_centre
from pymc_mallows.distributions.extended_ops import InPermutohedron, log_partition_extended
from pymc_mallows.distributions.ops import LogVariance, is_ranking
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.ranking import NumPyRV, resize_terms, shape_of
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance, get_distance
from pymc_mallows.families.mallows.extended import check_centre, in_permutohedron, is_vertex
from pymc_mallows.families.mallows.precision_laws import (
    jeffreys_law,
    zstar_guess,
    zstar_law,
    zstar_log_mass_gradient,
)


class PrecisionRV(NumPyRV):
    dtype = "float64"


@print_name("JeffreysPrecision")
class JeffreysPrecisionRV(PrecisionRV):
    __props__ = (*PrecisionRV.__props__, "distance", "n_items")
    name = "jeffreys_precision"
    signature = "()->()"

    def __init__(self, distance: Distance, n_items: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.distance, self.n_items = distance, n_items

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        return jeffreys_law(self.distance, self.n_items).quantile(rng.random(size))


class JeffreysPrecision(PositiveContinuous):
    r"""The Jeffreys prior for the precision of a Mallows law. It is proper.

    .. math:: \pi(\theta) \propto \sqrt{d^2 \log Z(\theta) / d\theta^2}, \quad \theta \ge 0

    Parameters
    ----------
    n_items : int
    distance : str, default "spearman"

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> pm.draw(pmm.JeffreysPrecision.dist(n_items=10), draws=3, random_seed=1).shape
    (3,)
    """

    rv_type = JeffreysPrecisionRV

    @classmethod
    def dist(cls, n_items: int, distance: str = "spearman", **kwargs: Any) -> TensorVariable:
        parameters.check_keywords(kwargs, "n_items and distance")
        measure = get_distance(distance)
        measure.check_size(n_items)
        return super().dist([np.int64(n_items)], law=(measure, int(n_items)), **kwargs)

    @classmethod
    def rv_op(cls, *params: Any, law: tuple[Distance, int], **kwargs: Any) -> Any:
        return JeffreysPrecisionRV(*law).variable(*params, **kwargs)

    def support_point(rv: TensorVariable, *_: Any) -> TensorVariable:
        op = rv.owner.op
        return pt.full(shape_of(rv), jeffreys_law(op.distance, op.n_items).quantile(0.5))


@register_logp(JeffreysPrecisionRV)
def _logp(op: JeffreysPrecisionRV, values: Any, rng: Any, size: Any, *_: Any, **kwargs: Any) -> Any:
    [theta], law = values, (op.distance, op.n_items)
    logp = LogVariance(*law)(theta) / 2 - jeffreys_law(*law).log_mass
    return resize_terms(pt.switch(theta >= 0, logp, -np.inf), size)


@print_name("ZStarPrecision")
class ZStarPrecisionRV(PrecisionRV):
    name = "zstar_precision"
    signature = "(n),()->()"

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        rho0, n0 = params
        if is_improper_zstar(rho0, n0).any():
            raise RankingError(
                "ZStarPrecision is improper when rho0 is a full ranking or n0 is 0, so it has no "
                "prior draws. Use JeffreysPrecision, which is proper, or sample the posterior."
            )
        probability = rng.random(size)
        if rho0.size == rho0.shape[-1]:
            return _zstar_quantile(rho0.ravel(), probability) / n0
        return over_batch(_zstar_quantile, "(n),()->()", rho0, probability) / n0


def _zstar_quantile(rho0: np.ndarray, probability: np.ndarray) -> np.ndarray:
    return zstar_law(check_centre(rho0)).quantile(probability)


def is_improper_zstar(rho0: np.ndarray, n0: np.ndarray) -> np.ndarray:
    return (n0 <= 0) | (over_batch(is_vertex, "(n)->()", rho0) > 0)


def _has_mass(rho0: np.ndarray) -> bool:
    return bool(in_permutohedron(rho0)) and not is_vertex(rho0)


class _OfCentre(ArrayOp):
    gufunc_signature = "(n)->()"

    def one(self, rho0: np.ndarray) -> Any:
        raise NotImplementedError

    def compute(self, rho0: np.ndarray) -> np.ndarray:  # type: ignore[override]
        return over_batch(self.one, self.gufunc_signature, rho0.astype(float))


class ZStarLogMass(_OfCentre):
    """The log of the integral of Z* over eta, or 0 where there is none."""

    def one(self, rho0: np.ndarray) -> float:
        return zstar_law(rho0).log_mass if _has_mass(rho0) else 0.0

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        return [cotangents[0][..., None] * ZStarLogMassGradient()(*inputs)]


class ZStarLogMassGradient(_OfCentre):
    gufunc_signature = "(n)->(n)"

    def one(self, rho0: np.ndarray) -> np.ndarray:
        return zstar_log_mass_gradient(rho0) if _has_mass(rho0) else 0 * rho0


class ZStarGuess(_OfCentre):
    def one(self, rho0: np.ndarray) -> float:
        return zstar_guess(rho0)


class ZStarPrecision(PositiveContinuous):
    r"""The prior for theta that cancels the normaliser of ``ExtendedMallows(rho0, n0 * theta)``.

    .. math:: \pi(\theta) \propto Z^*(\theta N_0, \rho_0), \quad \theta \ge 0

    It is improper, and has no draws, when rho0 is a full ranking or n0 is 0. For a vague rho0 it
    pulls theta down hard; ``JeffreysPrecision`` does not.

    Parameters
    ----------
    rho0 : tensor_like of float, dict or pandas.Series
        The centre of the prior on the consensus.
    n0 : tensor_like of float
        How many assessors that prior is worth, at least 0.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> with pm.Model():
    ...     theta = pmm.ZStarPrecision("theta", rho0=[1, 2, 3], n0=16)
    ...     rho = pmm.ExtendedMallows("rho", rho0=[1, 2, 3], eta=16 * theta)
    ...     R = pmm.Mallows("R", rho, theta, observed=[[1, 3, 2], [2, 1, 3]])
    """

    rv_op = ZStarPrecisionRV()

    @classmethod
    def dist(cls, rho0: Any, n0: Any, **kwargs: Any) -> TensorVariable:
        parameters.check_keywords(kwargs, "rho0 and n0")
        return super().dist([as_centre(rho0), parameters.non_negative(n0, "n0")], **kwargs)

    def support_point(rv: TensorVariable, *size_and_params: Any) -> TensorVariable:
        rho0, n0 = size_and_params[-2:]
        return pt.full(shape_of(rv), ZStarGuess()(rho0) / pt.maximum(n0, 1))

    def logp(value: TensorVariable, rho0: TensorVariable, n0: TensorVariable) -> TensorVariable:
        proper = (n0 > 0) & ~is_ranking(rho0)
        log_mass = pt.switch(proper, ZStarLogMass()(rho0) - pt.log(pt.switch(proper, n0, 1)), 0)
        return check_parameters(
            pt.switch(value >= 0, log_partition_extended(value * n0, rho0) - log_mass, -np.inf),
            n0 >= 0,
            InPermutohedron()(rho0),
            msg="n0 >= 0, rho0 is in the permutohedron",
        )
