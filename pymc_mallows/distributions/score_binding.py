"""The arguments of a score model, and adding its variable to a model."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorVariable

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.data.labelled import Items, first_names, named_items
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.groups import check_batch
from pymc_mallows.distributions.arguments.item_names import (
    in_item_order,
    model_items,
    own_items,
    remember_items,
)
from pymc_mallows.distributions.arguments.numbers import RanksLike, check_length
from pymc_mallows.distributions.arguments.observed import ObservedLike, read_observed
from pymc_mallows.distributions.arguments.parameters import as_weights
from pymc_mallows.distributions.arguments.score_names import inherited_items, remember_score_items
from pymc_mallows.distributions.arguments.scores import (
    as_draw_rate,
    as_score,
    as_spread,
    check_draws,
    with_clusters,
)
from pymc_mallows.distributions.binding import BoundDistribution, BoundOp, row_multipliers
from pymc_mallows.distributions.observing import add_ranks, observe
from pymc_mallows.distributions.rvs.scores import ScoreRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import Family
from pymc_mallows.families.mixture import WEIGHTS, Mixture
from pymc_mallows.families.scores.base import DRAW_RATE, SCORE, ScoreFamily
from pymc_mallows.families.scores.thurstone import SPREAD


@dataclasses.dataclass(frozen=True, eq=False)
class ScoreArguments:
    """A score family or a mixture of one, with each of its parameters as it was given."""

    family: Family
    values: Mapping[str, RanksLike]
    keywords: str = "those of the family"  # the parameters, as an error message lists them

    @property
    def is_mixture(self) -> bool:
        return isinstance(self.family, Mixture)

    @property
    def component(self) -> ScoreFamily:
        component = self.family.component if isinstance(self.family, Mixture) else self.family
        assert isinstance(component, ScoreFamily)
        return component

    def bind(
        self, observations: Observations | None = None, *, is_counted: bool = False
    ) -> BoundOp:
        params = self._tensors()
        carried = None
        if observations is not None:
            check_length(params[SCORE.name].type.shape[-1], observations.n_items, SCORE.name)
            if not (is_counted or self.is_mixture):
                check_draws(observations, self.component.draws)
            # Pairs that spell out a ranking are still separate answers.
            if not (observations.is_complete and observations.answers.is_bounds_only.all()):
                carried = observations
        multipliers = row_multipliers(observations, is_counted)
        op = ScoreRV(self.component, self.is_mixture, carried, **multipliers._asdict())
        return BoundOp(op, [params[name] for name in op.parameter_names], self.keywords, SCORE.name)

    def dist(self, pymc_kwargs: Mapping[str, Any]) -> TensorVariable:
        items = own_items(self.values[SCORE.name])
        return BoundDistribution.dist(self.in_item_order(items).bind(), **pymc_kwargs)

    def check_rows(self, batch: tuple[int, ...]) -> None:
        params = self._tensors()
        for parameter in self.family.parameters:
            name = "w" if parameter == WEIGHTS else parameter.name
            check_batch(params[parameter.name], name, parameter.core_ndim, batch)

    def in_item_order(self, items: Items | None) -> "ScoreArguments":
        values = dict(self.values)
        for name in (parameter.name for parameter in self.component.item_parameters):
            own = inherited_items(values[name], items)
            values[name] = in_item_order(values[name], items, name, own)
        return dataclasses.replace(self, values=values)

    def _tensors(self) -> dict[str, TensorVariable]:
        score = as_score(self.values[SCORE.name])
        tensors = {SCORE.name: score}
        if SPREAD in self.component.parameters:
            tensors[SPREAD.name] = as_spread(self.values[SPREAD.name], score.type.shape[-1])
        if self.component.draws:
            tensors[DRAW_RATE.name] = as_draw_rate(self.values[DRAW_RATE.name])
        if self.is_mixture:
            tensors[WEIGHTS.name] = as_weights(self.values[WEIGHTS.name])
            tensors[SCORE.name] = with_clusters(score, tensors[WEIGHTS.name])
        return tensors


def refuse_mean_ranks(data: object) -> None:
    if isinstance(data, MeanRanks):
        raise RankingError(
            "Mean ranks do not give a score model's likelihood. Pass the assessors' own answers, "
            "or use Mallows."
        )


def add_score_variable(
    name: str,
    arguments: ScoreArguments,
    *,
    observed: ObservedLike,
    dims: Dims | None,
    pymc_kwargs: Mapping[str, Any],
) -> TensorVariable:
    """Match the items of the arguments by name, and add the variable that suits the data."""
    score = arguments.values[SCORE.name]
    of_data = named_items(observed) or own_items(observed)
    items = first_names(model_items(dims, score, observed), inherited_items(score, of_data))
    data, items = read_observed(observed, items)
    refuse_mean_ranks(data)
    ordered = arguments.in_item_order(items)
    if isinstance(data, Rankings):
        rv = observe(name, ordered, data.observations, dims=dims, pymc_kwargs=pymc_kwargs)
    else:
        rv = add_ranks(name, ordered, data, dims=dims, pymc_kwargs=pymc_kwargs)
    for parameter in arguments.component.item_parameters:
        remember_score_items(arguments.values[parameter.name], items)
    remember_items(rv, items)
    return rv
