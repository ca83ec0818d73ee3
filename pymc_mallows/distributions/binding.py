"""Choosing the random op for the arguments of ``Mallows`` or ``MallowsMixture``.

==============  =======================  =======================
Data            One population           With weights
==============  =======================  =======================
none, complete  ``MallowsRV``            ``MallowsMixtureRV``
incomplete      ``IncompleteMallowsRV``  ``IncompleteMixtureRV``
mean ranks      ``MallowsMeanRV``        refused
==============  =======================  =======================

Answers that may hold mistakes count as incomplete, since they do not fix a ranking.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pymc as pm
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.numbers import (
    RanksLike,
    check_keywords,
    check_length,
    non_negative,
)
from pymc_mallows.distributions.arguments.parameters import as_consensus, as_mistake, by_cluster
from pymc_mallows.distributions.rvs.base import NumPyRV, call_op
from pymc_mallows.distributions.rvs.family import FamilyRV
from pymc_mallows.distributions.rvs.incomplete import IncompleteMallowsRV
from pymc_mallows.distributions.rvs.mallows import MallowsRV
from pymc_mallows.distributions.rvs.mean_ranks import MallowsMeanRV
from pymc_mallows.distributions.rvs.mixture import IncompleteMixtureRV, MallowsMixtureRV, MixtureRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN, get_distance
from pymc_mallows.families.mallows.family import MallowsFamily

MALLOWS_PARAMETERS = "rho, theta and distance"  # as an error message lists them
MIXTURE_PARAMETERS = "w, rho, theta and distance"


@dataclass(frozen=True, kw_only=True, eq=False)
class MallowsArguments:
    """The arguments of ``Mallows`` as they were given, or with weights of ``MallowsMixture``."""

    rho: RanksLike
    theta: TensorLike
    distance: str
    weights: TensorVariable | None = None  # from ``as_weights``
    mistake: TensorLike | None = None
    method: str = "auto"

    @property
    def is_mixture(self) -> bool:
        return self.weights is not None


class BoundOp(NamedTuple):
    """A random op with its checked parameters, of which the first is rho."""

    op: NumPyRV
    params: list[TensorVariable]


def bind(
    arguments: MallowsArguments,
    observations: Observations | None = None,
    *,
    is_counted: bool = False,
) -> BoundOp:
    """The op for some observations, or without them for complete rankings.

    Its value has a row for each assessor, or if it ``is_counted`` for each distinct answer.
    """
    distance = get_distance(arguments.distance)
    rho = as_consensus(arguments.rho, distance)
    theta = non_negative(arguments.theta, "theta")
    if arguments.is_mixture:
        rho, theta = by_cluster(rho, theta, arguments.weights)
    if observations is not None:
        check_length(rho.type.shape[-1], observations.n_items, "rho")

    component = MallowsFamily(distance, mistakes=arguments.mistake is not None)
    counted = observations if is_counted else None
    has_survey_weights = observations is not None and observations.row_weights is not None
    weighted = observations if has_survey_weights and not is_counted else None
    params = {"rho": rho, "theta": theta, "weights": arguments.weights}
    op: FamilyRV
    if observations is None or (observations.is_complete and not component.mistakes):
        complete_type = MallowsMixtureRV if arguments.is_mixture else MallowsRV
        op = complete_type(component, counted, weighted)
    else:
        incomplete_type = IncompleteMixtureRV if arguments.is_mixture else IncompleteMallowsRV
        op = incomplete_type(component, observations, arguments.method, counted, weighted=weighted)
        params["mistake"] = as_mistake(arguments.mistake, observations)
    return BoundOp(op=op, params=[params[name] for name in op.parameter_names])


def bind_mean_ranks(arguments: MallowsArguments, n_assessors: float) -> BoundOp:
    """The op for the mean of some assessors' complete rankings."""
    if arguments.is_mixture:
        raise RankingError("Mean ranks cannot show clusters. Pass the assessors' own answers.")
    for_rankings = bind(arguments)
    distance = for_rankings.op.distance
    if distance != SPEARMAN:
        raise RankingError(
            f"Mean ranks are sufficient only under the spearman distance, not {distance}. "
            "Pass the rankings themselves."
        )
    return BoundOp(op=MallowsMeanRV(n_assessors), params=for_rankings.params)


class BoundDistribution(pm.Discrete):
    """Makes a variable of a ``BoundOp``, with PyMC's handling of shapes, dims and data."""

    rv_op = staticmethod(call_op)

    @classmethod
    def dist(cls, bound: BoundOp, /, **kwargs: Any) -> TensorVariable:
        is_mixture = isinstance(bound.op, MixtureRV)
        check_keywords(kwargs, MIXTURE_PARAMETERS if is_mixture else MALLOWS_PARAMETERS)
        rho, *_ = bound.params
        check_length(rho.type.shape[-1], kwargs.get("shape"), "rho")
        return super().dist(bound.params, op=bound.op, **kwargs)
