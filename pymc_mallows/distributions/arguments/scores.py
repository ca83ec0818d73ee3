"""The parameters of the score models, each turned into a tensor.

Plain numbers are checked here. The values of variables are checked in the graph of the logp.
"""

from collections.abc import Callable

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.item_names import own_items, tagged_constant
from pymc_mallows.distributions.arguments.numbers import RanksLike, as_numbers, holds_variables
from pymc_mallows.distributions.ops.tensors import current_shape, with_static_items
from pymc_mallows.errors import RankingError


def as_score(score: RanksLike) -> TensorVariable:
    """Scores along the last axis, whose length is static."""
    tensor = _as_tensor(score, "score", np.isfinite, "finite")
    if tensor.ndim == 0 or current_shape(tensor)[-1] < 2:
        raise RankingError("score needs a number for each of 2 or more items, along its last axis.")
    return with_static_items(tensor, "score")


def as_spread(spread: RanksLike, n_items: int) -> TensorVariable:
    """A spread for each item, from those or from one for all of them."""
    tensor = _as_tensor(spread, "spread", lambda x: np.isfinite(x) & (x > 0), "finite and above 0")
    tensor = with_static_items(pt.atleast_1d(tensor), "spread")
    length = tensor.type.shape[-1]
    if length not in (1, n_items):
        raise RankingError(
            f"score has {n_items} items, but spread has {length}. Give one spread for each item, "
            "or one for all. One for each assessor needs an axis for the items: spread[:, None]."
        )
    return tensor if length == n_items else tensor * np.ones(n_items)


def as_draw_rate(draw_rate: TensorLike) -> TensorVariable:
    return _as_tensor(draw_rate, "draw_rate", lambda x: (x > 0) & (x < 1), "between 0 and 1")


def check_draws(observations: Observations, has_draw_rate: bool) -> None:
    """Refuse to drop drawn duels silently, and refuse a draw rate that no answer bears on."""
    orders = observations.stated_orders.orders
    if has_draw_rate and not orders.is_duel.any():
        raise RankingError(
            "draw_rate applies to comparisons of two items, and these answers have none. Leave it "
            "out: ties among more items need no parameter."
        )
    if not has_draw_rate and orders.is_draw.any():
        raise RankingError(
            "Some comparisons of two items ended in a draw. Pass the probability of a draw between "
            'equals, as in draw_rate=pm.Beta("draw_rate", 1, 1), or leave those comparisons out.'
        )


def with_clusters(score: TensorVariable, weights: TensorVariable) -> TensorVariable:
    """Scores for each of the clusters that the weights have, whose number is static."""
    if score.ndim < 2:
        raise RankingError(
            "score needs the shape (clusters, items), or (assessors, clusters, items)."
        )
    n_clusters = current_shape(score)[-2]
    n_weights = current_shape(weights)[-1]
    if n_weights != n_clusters:
        raise RankingError(
            f"score has {n_clusters} clusters, but w has {n_weights}. Give one for each."
        )
    return pt.specify_shape(score, (*[None] * (score.ndim - 2), n_clusters, None))


def _as_tensor(
    value: RanksLike, name: str, is_valid: Callable[[np.ndarray], np.ndarray], rule: str
) -> TensorVariable:
    if holds_variables(value):
        return pt.as_tensor(value).astype("float64")
    numbers = as_numbers(value, name)
    wrong = numbers[~is_valid(numbers)]
    if wrong.size:
        raise RankingError(f"{name} must be {rule}, not {wrong[0]:g}.")
    return tagged_constant(numbers, own_items(value))
