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
from typing import Any, NamedTuple, Protocol

import pymc as pm
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.groups import check_batch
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
from pymc_mallows.distributions.rvs.mixture import IncompleteMixtureRV, MallowsMixtureRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN, get_distance
from pymc_mallows.families.mallows.family import MallowsFamily

MALLOWS_PARAMETERS = "rho, theta and distance"  # as an error message lists them
MIXTURE_PARAMETERS = "w, rho, theta and distance"
_INCOMPLETE_PARAMETERS = "rho, theta, distance, mistake, method and keep_latent"


class BoundOp(NamedTuple):
    """A random op with its checked parameters, of which the first has the items."""

    op: NumPyRV
    params: list[TensorVariable]
    keywords: str = MALLOWS_PARAMETERS  # the distribution's own, for an error message
    first_name: str = "rho"


class Arguments(Protocol):
    """The arguments of a distribution over assessors' answers."""

    def bind(
        self, observations: Observations | None = None, *, is_counted: bool = False
    ) -> BoundOp:
        """The op for some observations, or without them for complete rankings.

        Its value has a row for each assessor, or if it ``is_counted`` for each distinct answer.
        """

    def check_rows(self, batch: tuple[int, ...]) -> None:
        """Check the parameters that may differ between the rows of data of this batch shape."""


class RowMultipliers(NamedTuple):
    """As a ``NumPyRV`` has them."""

    counted: Observations | None
    weighted: Observations | None


def row_multipliers(observations: Observations | None, is_counted: bool) -> RowMultipliers:
    if is_counted:
        return RowMultipliers(counted=observations, weighted=None)
    has_survey_weights = observations is not None and observations.row_weights is not None
    return RowMultipliers(counted=None, weighted=observations if has_survey_weights else None)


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

    def bind(
        self, observations: Observations | None = None, *, is_counted: bool = False
    ) -> BoundOp:
        return _bind(self, observations, is_counted)

    def check_rows(self, batch: tuple[int, ...]) -> None:
        if self.is_mixture:
            check_batch(self.weights, "w", core_ndim=1, batch=batch)
        else:
            check_batch(self.rho, "rho", core_ndim=1, batch=batch)
            check_batch(self.theta, "theta", core_ndim=0, batch=batch)


def _bind(
    arguments: MallowsArguments, observations: Observations | None, is_counted: bool
) -> BoundOp:
    distance = get_distance(arguments.distance)
    rho = as_consensus(arguments.rho, distance)
    theta = non_negative(arguments.theta, "theta")
    if arguments.is_mixture:
        rho, theta = by_cluster(rho, theta, arguments.weights)
    if observations is not None:
        check_length(rho.type.shape[-1], observations.n_items, "rho")

    component = MallowsFamily(distance, mistakes=arguments.mistake is not None)
    counted, weighted = row_multipliers(observations, is_counted)
    params = {"rho": rho, "theta": theta, "weights": arguments.weights}
    op: FamilyRV
    if observations is None or (observations.is_complete and not component.mistakes):
        complete_type = MallowsMixtureRV if arguments.is_mixture else MallowsRV
        op = complete_type(component, counted, weighted)
        keywords = MALLOWS_PARAMETERS
    else:
        incomplete_type = IncompleteMixtureRV if arguments.is_mixture else IncompleteMallowsRV
        op = incomplete_type(component, observations, arguments.method, counted, weighted=weighted)
        params["mistake"] = as_mistake(arguments.mistake, observations)
        keywords = _INCOMPLETE_PARAMETERS
    if arguments.is_mixture:
        keywords = MIXTURE_PARAMETERS
    return BoundOp(op, [params[name] for name in op.parameter_names], keywords)


def bind_mean_ranks(arguments: MallowsArguments, n_assessors: float) -> BoundOp:
    """The op for the mean of some assessors' complete rankings."""
    if arguments.is_mixture:
        raise RankingError("Mean ranks cannot show clusters. Pass the assessors' own answers.")
    for_rankings = arguments.bind()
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
        check_keywords(kwargs, bound.keywords)
        by_item, *_ = bound.params
        check_length(by_item.type.shape[-1], kwargs.get("shape"), bound.first_name)
        return super().dist(bound.params, op=bound.op, **kwargs)
