"""A mixture of Mallows laws, with each assessor's cluster summed out."""

from typing import Any

import pymc as pm
from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.distributions.arguments.observed import ObservedLike
from pymc_mallows.distributions.arguments.parameters import as_weights
from pymc_mallows.distributions.binding import BoundDistribution, MallowsArguments
from pymc_mallows.distributions.observing import add_variable
from pymc_mallows.distributions.ranking import mark_weights
from pymc_mallows.distributions.rvs.base import random_ranking
from pymc_mallows.distributions.rvs.mixture import MallowsMixtureRV


class MallowsMixture(pm.Discrete):
    r"""Rankings from K clusters of assessors, each with its own consensus and precision.

    .. math:: P(R) = \sum_k w_k \exp(-\theta_k\, d(R, \rho_k)) / Z(\theta_k)

    The clusters' labels are arbitrary, so pass the draws through ``align_clusters``.

    Parameters
    ----------
    w : tensor_like of float
        The K weights, which sum to 1, or a row of them for each assessor.
    rho : tensor_like of int
        The consensuses, of shape (K, n).
    theta : tensor_like of float
        The K precisions, or one that the clusters share.
    distance : str, default "spearman"
    mistake, method, observed
        As in ``Mallows``. Answers may be incomplete.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> with pm.Model():
    ...     w = pm.Dirichlet("weights", [1, 1])
    ...     theta = pmm.JeffreysPrecision("theta", n_items=3, shape=2)
    ...     rho = pmm.UniformRanking("rho", n_items=3, shape=(2, 3))
    ...     R = pmm.MallowsMixture("R", w, rho, theta, observed=[[1, 2, 3], [3, 2, 1]])
    >>> law = pmm.MallowsMixture.dist([0.9, 0.1], [[1, 2, 3], [3, 2, 1]], theta=50.0)
    >>> float(pm.logp(law, [3, 2, 1]).exp().eval().round(3))
    0.1
    """

    rv_type = MallowsMixtureRV

    def __new__(
        cls,
        name: str,
        w: TensorLike,
        rho: RanksLike,
        theta: TensorLike,
        distance: str = "spearman",
        *,
        mistake: TensorLike | None = None,
        method: str = "auto",
        observed: ObservedLike = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = MallowsArguments(
            rho=rho,
            theta=theta,
            distance=distance,
            weights=as_weights(w),
            mistake=mistake,
            method=method,
        )
        rv = add_variable(name, arguments, observed=observed, dims=dims, pymc_kwargs=kwargs)
        if observed is not None:
            mark_weights(w)
        return rv

    @classmethod
    def dist(
        cls,
        w: TensorLike,
        rho: RanksLike,
        theta: TensorLike,
        distance: str = "spearman",
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = MallowsArguments(rho=rho, theta=theta, distance=distance, weights=as_weights(w))
        return BoundDistribution.dist(arguments.bind(), **kwargs)

    support_point = random_ranking
