"""How ``Mallows`` puts incomplete answers into a model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Constant
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable
from pytensor.tensor.subtensor import AdvancedSubtensor

from pymc_mallows.data import Rankings
from pymc_mallows.data.kinds import Kind
from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.incomplete import (
    AnswersDistribution,
    IncompleteMallowsRV,
    Observed,
)
from pymc_mallows.distributions.latent import LatentRankingsRV
from pymc_mallows.distributions.mallows import check_mallows, fit_to_dims
from pymc_mallows.distributions.precision import PrecisionRV
from pymc_mallows.distributions.ranking import RankingRV
from pymc_mallows.errors import RankingError
from pymc_mallows.sampler.routes import Route, choose_route

METHODS = ("auto", "exact", "latent")


def check_method(method: Any) -> None:
    if not (isinstance(method, str) and method in METHODS):
        raise RankingError(f"Unknown method {method!r}. Choose one of: {', '.join(METHODS)}.")


def observe_answers(
    name: str,
    data: Rankings,
    rho: Any,
    theta: Any,
    distance: str,
    *,
    mistake: Any,
    method: str,
    keep_latent: bool | None,
    dims: Any,
    **kwargs: Any,
) -> TensorVariable:
    """The observed variable, and the latent one if it is asked for or another step needs it."""
    fit_to_dims(np.broadcast_to(0, (data.n_assessors, data.n_items)), dims, rho, theta)
    n_groups = int(min(max(_n_values(rho, 1), _n_values(theta, 0)), data.n_assessors))
    rho, theta, measure = check_mallows(rho, theta, distance, {"shape": (data.n_items,)})
    parameters.check_keywords(kwargs, "rho, theta, distance, mistake, method and keep_latent")
    observed = Observed(data.observations, measure, mistake is not None, method)
    params = rho, theta, check_mistake(mistake, data)
    op = IncompleteMallowsRV(observed)
    rv = AnswersDistribution(name, op, *params, observed=observed.stated, dims=dims, **kwargs)

    if method == "exact" or (keep_latent is None and _has_other_steps(params)):
        route = choose_route(observed.marginal, data.answer_counts, n_groups, method)
        keep_latent = route is Route.LATENT if keep_latent is None else keep_latent
    if keep_latent:
        op_params = op.dist_params(rv.owner)
        AnswersDistribution(f"{name}_latent", LatentRankingsRV(observed), *op_params, dims=dims)
    return rv


def check_mistake(mistake: Any, data: Rankings) -> TensorVariable:
    if mistake is None:
        if data.has_cycles:
            raise RankingError(
                "Some assessors' pairs form a cycle, so no ranking agrees with them. Allow for "
                "mistakes, with fit(data, mistakes=True) or Mallows(..., mistake=...)."
            )
        return pt.constant(0.0, dtype="float64")
    if (data.answer_kinds == Kind.RANKED_SUBSET).any() or not len(data.answers.pairs):
        raise RankingError(
            "Mistakes apply to pairwise comparisons, and these answers are ranks. Leave them out, "
            "or give the comparisons to Rankings.from_pairs."
        )
    if not parameters.holds_variables(mistake):
        mistake = parameters.as_numbers(mistake, "mistake")
        if not ((mistake > 0) & (mistake <= 0.5)).all():
            raise RankingError(f"mistake is a probability above 0 and at most 0.5, not {mistake}.")
    mistake = pt.as_tensor(mistake).astype("float64")
    if mistake.ndim:
        raise RankingError("mistake is one probability for all assessors. Give a scalar.")
    return mistake


def _has_other_steps(params: tuple[TensorVariable, ...]) -> bool:
    model = pm.modelcontext(None)
    parents = set(model.free_RVs).intersection(ancestors(params, blockers=model.basic_RVs))
    return not all(isinstance(rv.owner.op, RankingRV | PrecisionRV) for rv in parents)


def _n_values(param: Any, core: int) -> float:
    """About how many different values the assessors have of a parameter."""
    if not parameters.holds_variables(param):
        numbers = parameters.as_numbers(param, "A parameter")
        return len(np.unique(numbers, axis=0)) if numbers.ndim > core else 1
    param = pt.as_tensor(param)
    if param.ndim <= core:
        return 1
    if isinstance(param.owner_op, AdvancedSubtensor):
        index = param.owner.inputs[1]
        if isinstance(index, Constant):
            return len(np.unique(index.data))
    return np.inf
