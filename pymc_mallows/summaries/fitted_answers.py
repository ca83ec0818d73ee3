"""Assessors' answers, with the draws of the parameters that each answer has under a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pytensor.tensor import TensorVariable

from pymc_mallows.data import Rankings
from pymc_mallows.distributions.incomplete import AnswersRV
from pymc_mallows.distributions.mallows import MallowsRV
from pymc_mallows.distributions.mixture import MixtureRV
from pymc_mallows.distributions.ops import uncast
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.summaries.fits import SAMPLE_DIMS, SampledLaw, draws_of
from pymc_mallows.summaries.subsets import flat_draws, free_parents, in_model_order

type Names = tuple[str, str, str]  # of the weights, the consensus and the precision

DEFAULT_NAMES = ("weights", "rho", "theta")


class Parameters[T](NamedTuple):
    """Each has the axes (draw, assessor, cluster), and ``rho`` has the items after them.

    An axis has length 1 where all share one value. A symbolic parameter has no axis of draws.
    """

    rho: T
    theta: T
    mistake: T
    weights: T


@dataclass(frozen=True)
class FittedAnswers:
    """Some assessors' answers, and the parameters behind them at any draw."""

    items: pd.Index
    assessors: pd.Index
    clusters: pd.Index
    marginal: Marginal
    answer_index: np.ndarray
    n_draws: int
    shared: bool  # whether all assessors have the same parameters
    parameters: Callable[[np.ndarray, np.ndarray], Parameters[np.ndarray]]  # of draws, assessors


def from_draws(
    law: SampledLaw, data: Rankings, distance: str, names: Names = DEFAULT_NAMES
) -> FittedAnswers:
    """Read the parameters from the variables that a fit stores."""
    weights_name, _, theta_name = names
    draws = law.variables
    items = law.rho.indexes["item"]
    data = data.reorder(items)
    n_draws = draws.sizes["chain"] * draws.sizes["draw"]
    clusters = pd.Index([0])
    weights = np.ones((n_draws, 1, 1))
    if law.rho.ndim == 4:
        dim = law.rho.dims[2]
        clusters = pd.Index(law.rho[dim].values)
        weights = _stored_weights(draws[weights_name], str(dim), len(clusters))
    mistakes = "mistake" in draws
    if data.has_cycles and not mistakes:
        raise RankingError("Some answers have cycles. Use a fit with mistakes=True.")
    mistake = draws["mistake"].values if mistakes else np.zeros(n_draws)
    stored = Parameters(
        rho=law.rho.values.reshape(n_draws, 1, len(clusters), len(items)),
        theta=draws[theta_name].values.reshape(n_draws, 1, -1),
        mistake=mistake.reshape(n_draws, 1, 1),
        weights=weights,
    )

    def parameters(chosen: np.ndarray, rows: np.ndarray) -> Parameters[np.ndarray]:
        return Parameters._make(
            x[chosen] if x.shape[1] == 1 else x[chosen[:, None], rows] for x in stored
        )

    return FittedAnswers(
        items=items,
        assessors=data.assessors,
        clusters=clusters,
        marginal=Marginal(data.answers, get_distance(distance), mistakes),
        answer_index=data.answer_index,
        n_draws=n_draws,
        shared=weights.shape[1] == 1,
        parameters=parameters,
    )


def _stored_weights(variable: xr.DataArray, dim: str, n_clusters: int) -> np.ndarray:
    if dim in variable.dims:
        variable = variable.transpose(..., dim)
    weights = flat_draws(variable)
    if weights.shape[-1] != n_clusters or not np.allclose(weights.sum(axis=-1), 1):
        raise RankingError(
            f"{variable.name!r} does not hold {n_clusters} weights that add up to 1. Keep all the "
            "clusters in the fit, or pass model=."
        )
    return weights.reshape(len(weights), -1, n_clusters)


def observed_answers(model: pm.Model) -> list[TensorVariable]:
    """The observed ``Mallows`` and ``MallowsMixture`` variables with a row for each assessor."""
    return [
        rv
        for rv in model.observed_RVs
        if isinstance(rv.owner.op, AnswersRV | MallowsRV | MixtureRV) and rv.ndim == 2
    ]


def observed_mixtures(model: pm.Model) -> list[TensorVariable]:
    return [rv for rv in observed_answers(model) if isinstance(rv.owner.op, MixtureRV)]


def from_model(
    idata: xr.DataTree | xr.Dataset, model: pm.Model, rv: TensorVariable
) -> FittedAnswers:
    """Compute the parameters of one of `observed_answers` from the draws of its parents."""
    op = rv.owner.op
    if isinstance(op, AnswersRV):
        marginal = op.observed.marginal
        answer_index = op.observed.answer_index
    else:
        data = Rankings.from_ranks(uncast(model.rvs_to_values[rv]).eval(mode="FAST_COMPILE"))
        marginal = Marginal(data.answers, op.distance)
        answer_index = data.answer_index

    symbolic = _symbolic_parameters(rv)
    parents = free_parents(model, symbolic)
    draws = in_model_order(draws_of(idata), model, parents)
    values = [flat_draws(draws[x.name]).astype(x.dtype, copy=False) for x in parents]
    evaluate = pytensor.function(parents, list(symbolic), mode="FAST_COMPILE")

    def at_draw(draw: int, rows: np.ndarray) -> list[np.ndarray]:
        return [x if len(x) == 1 else x[rows] for x in evaluate(*(x[draw] for x in values))]

    def parameters(chosen: np.ndarray, rows: np.ndarray) -> Parameters[np.ndarray]:
        by_draw = [at_draw(draw, rows) for draw in chosen]
        return Parameters._make(map(np.array, zip(*by_draw, strict=True)))

    first: Parameters[np.ndarray] = Parameters(*evaluate(*(x[0] for x in values)))
    if any(len(x) not in (1, len(answer_index)) for x in first):
        raise RankingError(
            f"The parameters of {rv.name!r} do not have a row for each of its answers. Set the "
            "model's data back to those that were fitted."
        )
    assessor_dim, item_dim = model.named_vars_to_dims.get(rv.name) or (None, None)
    items = model.coords.get(item_dim) or getattr(rv.tag, "item_names", None)
    centres = [draws[name] for name in consensus_names(model, rv)]
    return FittedAnswers(
        items=pd.Index(items or range(1, marginal.n_items + 1)),
        assessors=pd.Index(model.coords.get(assessor_dim) or range(len(answer_index))),
        clusters=_cluster_labels(centres, first.rho.shape[1:]),
        marginal=marginal,
        answer_index=answer_index,
        n_draws=int(np.prod([draws.sizes[dim] for dim in SAMPLE_DIMS])),
        shared=all(len(x) == 1 for x in first),
        parameters=parameters,
    )


def consensus_names(model: pm.Model, rv: TensorVariable) -> list[str]:
    """The free variables from which one of `observed_answers` takes its consensus."""
    return [parent.name for parent in free_parents(model, [_symbolic_parameters(rv).rho])]


def _symbolic_parameters(rv: TensorVariable) -> Parameters[TensorVariable]:
    op = rv.owner.op
    rho, theta, *rest = op.dist_params(rv.owner)
    mistake = rest[0][:, None] if isinstance(op, AnswersRV) else pt.zeros((1, 1))
    if isinstance(op, MixtureRV):
        return Parameters(rho=rho, theta=theta, mistake=mistake, weights=rest[-1])
    return Parameters(
        rho=rho[:, None], theta=theta[:, None], mistake=mistake, weights=pt.ones((1, 1))
    )


def _cluster_labels(centres: list[xr.DataArray], shape: tuple[int, ...]) -> pd.Index:
    """The labels on the variable that holds the consensuses, or else their positions."""
    for variable in centres:
        if variable.shape[2:] == shape:
            return pd.Index(variable[variable.dims[2]].values)
    return pd.RangeIndex(shape[0])
