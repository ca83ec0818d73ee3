"""Adding a variable over assessors' answers to a model, with any kind of data or none."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import Dims
from pytensor.compile import SharedVariable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.groups import count_groups
from pymc_mallows.distributions.arguments.item_names import (
    in_item_order,
    model_items,
    remember_items,
)
from pymc_mallows.distributions.arguments.numbers import check_keywords
from pymc_mallows.distributions.arguments.observed import (
    ObservedLike,
    check_coords,
    read_observed,
    with_axes_of_dims,
)
from pymc_mallows.distributions.arguments.parameters import check_method
from pymc_mallows.distributions.binding import (
    Arguments,
    BoundDistribution,
    BoundOp,
    MallowsArguments,
    bind_mean_ranks,
)
from pymc_mallows.distributions.ops.tensors import current_shape
from pymc_mallows.distributions.ranking import latent_name, remember_observations
from pymc_mallows.distributions.rvs.base import RankingRV, ScalarPriorRV
from pymc_mallows.distributions.rvs.incomplete import IncompleteMallowsRV
from pymc_mallows.distributions.rvs.latent import LatentRankingsRV
from pymc_mallows.errors import RankingError
from pymc_mallows.sampler.routes import Route, choose_route


def add_variable(
    name: str,
    arguments: MallowsArguments,
    *,
    observed: ObservedLike,
    dims: Dims | None,
    keep_latent: bool | None = None,
    pymc_kwargs: Mapping[str, Any],
) -> TensorVariable:
    """Match the items of the arguments by name, and add the Mallows variable for the data."""
    check_method(arguments.method)
    data, items = read_observed(observed, model_items(dims, arguments.rho, observed))
    if arguments.mistake is not None and not isinstance(data, Rankings):
        raise RankingError("mistake needs observed= pairs, from Rankings.from_pairs.")
    remember_items(arguments.rho, items)
    arguments = dataclasses.replace(arguments, rho=in_item_order(arguments.rho, items, "rho"))

    if isinstance(data, MeanRanks):
        bound = bind_mean_ranks(arguments, data.n_assessors)
        means = data.mean_ranks.values
        return BoundDistribution(name, bound, observed=means, dims=dims, **pymc_kwargs)

    if isinstance(data, Rankings):
        rv = observe(name, arguments, data.observations, dims=dims, pymc_kwargs=pymc_kwargs)
        if _needs_latent_variable(rv, arguments, keep_latent):
            _add_latent_variable(name, rv, dims)
    else:
        rv = add_ranks(name, arguments, data, dims=dims, pymc_kwargs=pymc_kwargs)
    remember_items(rv, items)
    return rv


def add_ranks(
    name: str,
    arguments: Arguments,
    ranks: np.ndarray | TensorVariable | None,
    *,
    dims: Dims | None,
    pymc_kwargs: Mapping[str, Any],
) -> TensorVariable:
    """Add a variable for complete rankings, which is observed if they are given."""
    if isinstance(ranks, np.ndarray):
        ranks = with_axes_of_dims(ranks, dims)
        check_coords(ranks.shape, dims)
        arguments.check_rows(ranks.shape[:-1])
    elif isinstance(ranks, SharedVariable):
        arguments.check_rows(current_shape(ranks)[:-1])
    return BoundDistribution(name, arguments.bind(), observed=ranks, dims=dims, **pymc_kwargs)


def observe(
    name: str,
    arguments: Arguments,
    observations: Observations,
    *,
    dims: Dims | None,
    is_counted: bool = False,
    pymc_kwargs: Mapping[str, Any],
) -> TensorVariable:
    """Add an observed variable for answers that are checked and in the model's order.

    Its value is the stated ranks, with a row for each assessor, or if it ``is_counted`` for each
    distinct answer.
    """
    n_rows = observations.n_answers if is_counted else observations.n_assessors
    check_size(n_rows, observations.n_items)
    bound = arguments.bind(observations, is_counted=is_counted)
    ranks = observations.stated_ranks()
    if not is_counted:
        ranks = ranks[observations.assessor_patterns]

    if bound.op.observations is not None:
        # Before PyMC takes its own keywords, since these answers allow no `total_size`.
        check_keywords(pymc_kwargs, bound.keywords)
    else:
        ranks = with_axes_of_dims(ranks, dims)
    check_coords(ranks.shape, dims)
    arguments.check_rows(ranks.shape[:-1])

    rv = BoundDistribution(name, bound, observed=ranks, dims=dims, **pymc_kwargs)
    remember_observations(pm.modelcontext(None), rv, observations)
    return rv


def _needs_latent_variable(
    rv: TensorVariable, arguments: MallowsArguments, keep_latent: bool | None
) -> bool:
    """As ``keep_latent`` says, or else if the rankings are sampled and another step needs them."""
    op = rv.owner.op
    if not isinstance(op, IncompleteMallowsRV):
        return False
    other_step_needs_them = keep_latent is None and _has_other_steps(rv)
    # method="exact" always asks, so that answers that cannot be summed are refused at once.
    if other_step_needs_them or op.method == "exact":
        are_sampled = _samples_latent_rankings(op, arguments)
        if keep_latent is None:
            return are_sampled
    return bool(keep_latent)


def _samples_latent_rankings(op: IncompleteMallowsRV, arguments: MallowsArguments) -> bool:
    """Ask the sampler for its route. It raises if method="exact" cannot be met."""
    n_assessors = op.observations.n_assessors
    n_groups = max(
        count_groups(arguments.rho, core_ndim=1, n_assessors=n_assessors),
        count_groups(arguments.theta, core_ndim=0, n_assessors=n_assessors),
    )
    route = choose_route(op.marginal, op.observations.multiplicities, n_groups, op.method)
    return route is Route.LATENT


def _has_other_steps(rv: TensorVariable) -> bool:
    """Whether a free parent has a prior that PyMC will not give to our step method."""
    model = pm.modelcontext(None)
    params = rv.owner.op.dist_params(rv.owner)
    parents = set(model.free_RVs).intersection(ancestors(params, blockers=model.basic_RVs))
    return not all(isinstance(parent.owner.op, RankingRV | ScalarPriorRV) for parent in parents)


def _add_latent_variable(name: str, rv: TensorVariable, dims: Dims | None) -> None:
    op = rv.owner.op
    latent_op = LatentRankingsRV(op.component, op.observations, op.method)
    bound = BoundOp(op=latent_op, params=list(op.dist_params(rv.owner)))
    BoundDistribution(latent_name(name), bound, dims=dims)
