"""The rules that the names and the dims of a fit's variables show, without its model."""

from collections.abc import Hashable, Sequence

import numpy as np
import xarray as xr

from pymc_mallows.data.items import listed
from pymc_mallows.errors import RankingError
from pymc_mallows.models.alignment.rules import Permute, Rule, SimplexCoordinates
from pymc_mallows.summaries.draws import SAMPLE_DIMS

_USUAL_SCALARS = ("theta", "weights", "w")  # taken to go by cluster even without the dim


def rules_by_dims(draws: xr.Dataset, dim: Hashable, others: Sequence[str]) -> dict[str, Rule]:
    """Permute the variables that have the clusters' dim, and the last axis of the ``others``."""
    rules: dict[str, Rule] = {
        str(name): Permute(variable.get_axis_num(dim) - 1)
        for name, variable in draws.items()
        if dim in variable.dims and variable.dims[:2] == SAMPLE_DIMS
    }
    n_clusters = draws.sizes[dim]
    for other in others:
        if other not in draws:
            raise RankingError(f"The fit has no variable {other!r}. Choose from {list(draws)}.")
        if other in rules:
            continue
        if draws[other].ndim < 3 or draws[other].shape[-1] != n_clusters:
            raise RankingError(
                f"{other!r} does not have a value for each of {n_clusters} clusters."
            )
        rules[other] = Permute(draws[other].ndim - 2)
    return rules


def plain_mixture_rules(
    draws: xr.Dataset,
    consensus: str,
    known: dict[str, Rule],
    others: Sequence[str],
    *,
    is_ready_made: bool,
) -> dict[str, Rule]:
    """The rules for a fit that has the usual parameters and the ``others``.

    Any other variable may feed the weights in a way that its dims do not show, and weights that
    are not stored may be fixed and unequal. Neither can be so in the model of ``fit``.
    """
    rules = known | _rules_by_name(draws, n_clusters=draws[consensus].shape[2])
    scalars = [str(name) for name in draws if name in rules and draws[name].ndim == 3]
    weights = next((name for name in scalars if are_weights(draws[name].values)), None)
    if "theta" in scalars or ("theta" in draws and draws["theta"].ndim == 2):
        precision: str | None = "theta"
    else:
        precision = next((name for name in scalars if name != weights), None)
    usual = {consensus, weights, precision, "mistake", *others}

    unexplained = []
    for name in map(str, draws):
        # PyMC calls a transformed value <variable>_<transform>__.
        base, _, transform = name.removesuffix("__").rpartition("_")
        if not (name.endswith("__") and base in usual):
            if name not in usual:
                unexplained.append(name)
        elif transform == "simplex":
            rules[name] = SimplexCoordinates()
        elif base in rules and draws[name].shape == draws[base].shape:
            rules[name] = rules[base]
        elif base in rules:
            unexplained.append(name)
    if is_ready_made:
        return rules
    if unexplained:
        raise RankingError(
            f"Only the model shows how {listed(unexplained)} must change when the clusters change "
            "labels. Pass model=, or call inside `with model:`. If each just has a value for each "
            "cluster, you can list them in others= instead."
        )
    if weights is None or not np.ptp(draws[weights].values, axis=1).any():
        raise RankingError(
            "The fit has no sampled weights, so only the model shows whether its clusters can "
            "exchange labels. Pass model=, or call inside `with model:`."
        )
    return rules


def are_weights(values: np.ndarray) -> bool:
    return bool(values.min() >= 0) and np.allclose(values.sum(axis=-1), 1)


def _rules_by_name(draws: xr.Dataset, n_clusters: int) -> dict[str, Rule]:
    """For the usual parameters of a model that gives them no dims."""
    return {
        name: Permute(1)
        for name in _USUAL_SCALARS
        if name in draws
        and draws[name].dims[2:] == (f"{name}_dim_0",)
        and draws[name].shape[-1] == n_clusters
    }
