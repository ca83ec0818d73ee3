"""Priors for a precision that need no scale from the user."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.continuous import PositiveContinuous
from pymc.distributions.dist_math import check_parameters
from pytensor.graph import Variable
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike, check_keywords, non_negative
from pymc_mallows.distributions.arguments.parameters import as_centre
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.extended import InPermutohedron, log_z_star
from pymc_mallows.distributions.ops.zstar import ZStarGuess, ZStarLogMass
from pymc_mallows.distributions.rvs.base import call_op, shape_of
from pymc_mallows.distributions.rvs.precision import JeffreysPrecisionRV, ZStarPrecisionRV
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.precision_laws import jeffreys_law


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
    rv_op = staticmethod(call_op)

    @classmethod
    def dist(cls, n_items: int, distance: str = "spearman", **kwargs: Any) -> TensorVariable:
        check_keywords(kwargs, "n_items and distance")
        measure = get_distance(distance)
        measure.check_size(n_items)
        op = JeffreysPrecisionRV(measure, int(n_items))
        return super().dist([np.int64(n_items)], op=op, **kwargs)

    def support_point(
        rv: TensorVariable, size: Variable, n_items: TensorVariable
    ) -> TensorVariable:
        op = rv.owner.op
        median = jeffreys_law(op.distance, op.n_items).quantile(0.5)
        return pt.full(shape_of(rv), median)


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
    def dist(cls, rho0: RanksLike, n0: TensorLike, **kwargs: Any) -> TensorVariable:
        check_keywords(kwargs, "rho0 and n0")
        return super().dist([as_centre(rho0), non_negative(n0, "n0")], **kwargs)

    def support_point(
        rv: TensorVariable, size: Variable, rho0: TensorVariable, n0: TensorVariable
    ) -> TensorVariable:
        return pt.full(shape_of(rv), ZStarGuess()(rho0) / pt.maximum(n0, 1))

    def logp(value: TensorVariable, rho0: TensorVariable, n0: TensorVariable) -> TensorVariable:
        is_proper = (n0 > 0) & ~is_ranking(rho0)
        log_n0 = pt.log(pt.switch(is_proper, n0, 1))  # finite in the branch that is not taken
        log_mass = pt.switch(is_proper, ZStarLogMass()(rho0) - log_n0, 0)
        return check_parameters(
            pt.switch(value >= 0, log_z_star(value * n0, rho0) - log_mass, -np.inf),
            n0 >= 0,
            InPermutohedron()(rho0),
            msg="n0 >= 0, rho0 is in the permutohedron",
        )
