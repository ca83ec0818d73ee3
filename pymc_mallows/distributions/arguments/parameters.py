"""The parameters of the laws over rankings, each turned into a tensor.

Plain numbers are checked here. The values of variables are checked in the graph of the logp.
"""

from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data import check_rankings
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.item_names import own_items, tagged_constant
from pymc_mallows.distributions.arguments.numbers import RanksLike, as_numbers, holds_variables
from pymc_mallows.distributions.ops.incomplete import MAX_MISTAKE
from pymc_mallows.distributions.ops.tensors import with_static_items
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN, Distance
from pymc_mallows.families.mallows.extended import check_centre
from pymc_mallows.families.mixture import check_weights

METHODS = ("auto", "exact", "latent")


def check_method(method: object) -> None:
    if not (isinstance(method, str) and method in METHODS):
        raise RankingError(f"Unknown method {method!r}. Choose one of: {', '.join(METHODS)}.")


def as_consensus(rho: RanksLike, distance: Distance) -> TensorVariable:
    """Rankings along the last axis, whose length is static."""
    if not holds_variables(rho):
        ranks = check_rankings(as_numbers(rho, "rho"), "rho")
        rho = tagged_constant(ranks, own_items(rho))
    consensus = with_static_items(rho, "rho")
    distance.check_size(consensus.type.shape[-1])
    return consensus


def as_centre(rho0: RanksLike) -> TensorVariable:
    """Averages of rankings along the last axis, whose length is static."""
    if not holds_variables(rho0):
        items = own_items(rho0)
        numbers = np.atleast_1d(as_numbers(rho0, "rho0"))
        if numbers.size:  # an empty centre is refused below, for its number of items
            for row in numbers.reshape(-1, numbers.shape[-1]):
                check_centre(row, items)
        rho0 = tagged_constant(numbers, items)
    centre = with_static_items(rho0, "rho0")
    SPEARMAN.check_size(centre.type.shape[-1])
    return centre


def as_mistake(mistake: TensorLike | None, observations: Observations) -> TensorVariable:
    """The probability of a mistake in some answers, which is 0 if none is given."""
    if mistake is None:
        if observations.has_cycles:
            raise RankingError(
                "Some assessors' pairs form a cycle, so no ranking agrees with them. Allow for "
                "mistakes, with fit(data, mistakes=True) or Mallows(..., mistake=...). A score "
                'model, such as family="plackett-luce", allows cycles as it is.'
            )
        return pt.constant(0.0, dtype="float64")

    if (observations.kinds == Kind.RANKED_SUBSET).any() or not len(observations.answers.pairs):
        raise RankingError(
            "Mistakes apply to pairwise comparisons, and these answers are ranks. Leave them out, "
            "or give the comparisons to Rankings.from_pairs."
        )
    if not holds_variables(mistake):
        mistake = as_numbers(mistake, "mistake")
        if not ((mistake > 0) & (mistake <= MAX_MISTAKE)).all():
            raise RankingError(
                f"mistake is a probability above 0 and at most {MAX_MISTAKE}, not {mistake}."
            )
    probability = pt.as_tensor(mistake).astype("float64")
    if probability.ndim > 0:
        raise RankingError("mistake is one probability for all assessors. Give a scalar.")
    return probability


def as_weights(w: TensorLike) -> TensorVariable:
    """The weights of a mixture, with the clusters along the last axis."""
    if not holds_variables(w):
        w = check_weights(np.atleast_1d(as_numbers(w, "w")))
    return pt.atleast_1d(w).astype("float64")


class ClusterParameters(NamedTuple):
    rho: TensorVariable  # (cluster, item), both static
    theta: TensorVariable  # (cluster,)


def by_cluster(
    rho: TensorVariable, theta: TensorVariable, weights: TensorVariable
) -> ClusterParameters:
    """A consensus and a precision for each of the clusters that the weights have."""
    if rho.ndim != 2 or theta.ndim > 1:
        raise RankingError(
            "rho needs the shape (clusters, items), and theta one value for each cluster or one "
            "for all. Only w can differ between assessors. For more, use pm.Mixture."
        )
    n_clusters = _length(rho, axis=0)
    if theta.ndim == 0:
        theta = pt.broadcast_to(theta, (n_clusters,))
    for name, value in {"w": weights, "theta": theta}.items():
        length = _length(value, axis=-1)
        if length != n_clusters:
            raise RankingError(
                f"rho has {n_clusters} clusters, but {name} has {length}. Give one for each."
            )
    # Both lengths, since PyTensor's rewrite of rho[k] fails when the one that remains is None.
    rho = pt.specify_shape(rho, (n_clusters, rho.type.shape[-1]))
    return ClusterParameters(rho=rho, theta=theta)


def _length(value: TensorVariable, axis: int) -> int:
    return value.type.shape[axis] or int(value.shape[axis].eval(mode="FAST_COMPILE"))
