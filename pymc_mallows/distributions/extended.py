"""Priors for a consensus ranking."""

import math
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pytensor.tensor import TensorVariable

from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.extended_ops import InPermutohedron, log_partition_extended
from pymc_mallows.distributions.mallows import read_observed
from pymc_mallows.distributions.ops import between, is_ranking, uncast
from pymc_mallows.distributions.pymc_internals import print_name
from pymc_mallows.distributions.ranking import RankingRV, random_ranking
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.extended import check_centre, draw_extended
from pymc_mallows.families.mallows.family import draw_by_group


@print_name("ExtendedMallows")
class ExtendedMallowsRV(RankingRV):
    name = "extended_mallows"
    distance = SPEARMAN
    centre_is_ranking = False

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        rho0, eta = params
        if not (eta >= 0).all():
            raise RankingError(f"eta must be at least 0, not {eta.min():g}. Check its prior.")
        centres, precisions = np.broadcast_arrays(rho0, eta[..., None])
        rows = np.concatenate([precisions[..., :1], centres], axis=-1)

        def draw_group(row: np.ndarray, count: int) -> np.ndarray:
            return draw_extended(rng, row[0], check_centre(row[1:]), count)

        return draw_by_group(draw_group, size, rho0.shape[-1], rows)


@print_name("UniformRanking")
class UniformRankingRV(ExtendedMallowsRV):
    """The extended Mallows law with no precision."""

    name = "uniform_ranking"

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        return rng.permuted(np.tile(np.arange(1, params[0].shape[-1] + 1), (*size, 1)), axis=-1)


class _ConsensusDistribution(pm.Discrete):
    """Matches the items of its first parameter, and of any data, to the model's."""

    def __new__(
        cls, name: str, *args: Any, observed: Any = None, dims: Any = None, **kwargs: Any
    ) -> TensorVariable:
        rho0 = args[0] if args else kwargs.get("rho0")
        observed, items = read_observed(observed, parameters.model_items(dims, rho0, observed))
        rho0 = parameters.in_item_order(rho0, items, "rho0")
        if args:
            args = (rho0, *args[1:])
        elif "rho0" in kwargs:
            kwargs["rho0"] = rho0
        if hasattr(observed, "stated_ranks"):
            observed = observed.to_numpy()
        rv = super().__new__(cls, name, *args, observed=observed, dims=dims, **kwargs)
        parameters.name_items(rv, items)
        return rv


class ExtendedMallows(_ConsensusDistribution):
    r"""The conjugate prior for a consensus (Crispino and Antoniano-Villalobos).

    .. math:: P(\rho \mid \rho_0, \eta) = \exp(-\eta \|\rho - \rho_0\|^2) / Z^*(\eta, \rho_0)

    The support is the rankings of n items, along the last axis, with 1 for the best.

    Parameters
    ----------
    rho0 : tensor_like of float, dict or pandas.Series
        The centre: a ranking, or any average of rankings. Tied items share their mean rank.
        Labelled items are matched by name to the last of ``dims``.
    eta : tensor_like of float
        The precision, at least 0. With ``eta = n0 * theta`` the prior is worth n0 assessors.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> third_is_best = pmm.ExtendedMallows.dist(rho0=[2.5, 2.5, 1], eta=20.0)
    >>> pm.draw(third_is_best, draws=4, random_seed=1)[:, 2]
    array([1, 1, 1, 1])
    """

    rv_op = ExtendedMallowsRV()

    @classmethod
    def dist(cls, rho0: Any, eta: Any, **kwargs: Any) -> TensorVariable:
        parameters.check_keywords(kwargs, "rho0 and eta")
        rho0 = as_centre(rho0)
        parameters.check_length(rho0.type.shape[-1], kwargs.get("shape"), "rho0")
        return super().dist([rho0, parameters.non_negative(eta, "eta")], **kwargs)

    support_point = random_ranking

    def logp(value: TensorVariable, rho0: TensorVariable, eta: TensorVariable) -> TensorVariable:
        logp = -eta * between(value, rho0, SPEARMAN) - log_partition_extended(eta, rho0)
        return check_parameters(
            pt.switch(is_ranking(uncast(value)), logp, -np.inf),
            eta >= 0,
            InPermutohedron()(rho0),
            msg="eta >= 0, rho0 is in the permutohedron",
        )


class UniformRanking(_ConsensusDistribution):
    """Every ranking of n items is equally likely.

    Parameters
    ----------
    n_items : int

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> float(pm.logp(pmm.UniformRanking.dist(3), [2, 3, 1]).exp().eval().round(4))
    0.1667
    """

    rv_op = UniformRankingRV()

    @classmethod
    def dist(cls, n_items: int, **kwargs: Any) -> TensorVariable:
        parameters.check_keywords(kwargs, "n_items")
        SPEARMAN.check_size(n_items)
        parameters.check_length(n_items, kwargs.get("shape"), "UniformRanking")
        return super().dist([np.full(n_items, (n_items + 1) / 2), np.float64(0)], **kwargs)

    def logp(value: TensorVariable, rho0: TensorVariable, eta: TensorVariable) -> TensorVariable:
        n_items = rho0.type.shape[-1]
        valid = is_ranking(uncast(value)) & pt.eq(value.shape[-1], n_items)
        return pt.switch(valid, np.float64(-math.lgamma(n_items + 1)), -np.inf)


def as_centre(rho0: Any) -> TensorVariable:
    """A checked rho0."""
    if not parameters.holds_variables(rho0):
        items = parameters.own_items(rho0)
        rho0 = np.atleast_1d(parameters.as_numbers(rho0, "rho0"))
        for row in rho0.reshape(-1, rho0.shape[-1] or 1):
            check_centre(row, items)
        rho0 = parameters.named_constant(rho0, items)
    rho0 = parameters.with_static_items(rho0, "rho0")
    SPEARMAN.check_size(rho0.type.shape[-1])
    return rho0
