"""The Mallows distribution."""

from typing import Any

import pymc as pm
from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.distributions.arguments.observed import ObservedLike
from pymc_mallows.distributions.binding import BoundDistribution, MallowsArguments
from pymc_mallows.distributions.observing import add_variable
from pymc_mallows.distributions.rvs.base import random_ranking
from pymc_mallows.distributions.rvs.mallows import MallowsRV


class Mallows(pm.Discrete):
    r"""Rankings scattered about a consensus.

    .. math:: P(R \mid \rho, \theta) = \exp(-\theta\, d(R, \rho)) / Z(\theta)

    The support is the rankings of n items, along the last axis, with 1 for the best.

    Parameters
    ----------
    rho : tensor_like of int, dict or pandas.Series
        The consensus ranking. Leading axes are batch axes.
    theta : tensor_like of float
        The precision, at least 0. BayesMallows' ``alpha`` is n times this.
    distance : str, default "spearman"
        One of "spearman", "kendall", "footrule", "hamming", "cayley" and "ulam".
    mistake : scalar tensor_like, optional
        For pairwise comparisons: the probability, at most 1/2, that a stated pair contradicts
        the assessor's ranking. See ``MistakeProbability``.
    method : {"auto", "exact", "latent"}, default "auto"
        For incomplete answers: whether the step sums out the unstated ranks or samples them.
    keep_latent : bool, optional
        For incomplete answers: whether the complete rankings are a model variable,
        ``<name>_latent``. By default only if they are sampled and another step needs them.
    observed : Rankings, MeanRanks, data frame or array, optional
        Labelled items are matched by name to the last of ``dims``, or else to ``rho``.
        Arrays go by position, and ``pm.Data`` must have the model's order of the items.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], items=["tea", "coffee", "milk"])
    >>> with pm.Model(coords=data.coords):
    ...     theta = pmm.JeffreysPrecision("theta", n_items=3)
    ...     rho = pmm.UniformRanking("rho", n_items=3, dims="item")
    ...     R = pmm.Mallows("R", rho, theta, observed=data, dims=("assessor", "item"))
    >>> pm.draw(pmm.Mallows.dist([2, 1, 3], theta=50.0), random_seed=1)
    array([2, 1, 3])
    """

    rv_type = MallowsRV

    def __new__(
        cls,
        name: str,
        rho: RanksLike,
        theta: TensorLike,
        distance: str = "spearman",
        *,
        mistake: TensorLike | None = None,
        method: str = "auto",
        keep_latent: bool | None = None,
        observed: ObservedLike = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = MallowsArguments(
            rho=rho, theta=theta, distance=distance, mistake=mistake, method=method
        )
        return add_variable(
            name,
            arguments,
            observed=observed,
            dims=dims,
            keep_latent=keep_latent,
            pymc_kwargs=kwargs,
        )

    @classmethod
    def dist(
        cls, rho: RanksLike, theta: TensorLike, distance: str = "spearman", **kwargs: Any
    ) -> TensorVariable:
        arguments = MallowsArguments(rho=rho, theta=theta, distance=distance)
        return BoundDistribution.dist(arguments.bind(), **kwargs)

    support_point = random_ranking
