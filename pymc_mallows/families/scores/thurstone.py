"""Thurstone's family, with a spread for each item.

References
----------
Thurstone (1927), A law of comparative judgment. This is his Case III.
"""

from dataclasses import dataclass

import numpy as np

from pymc_mallows import costs
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.ranks import ordinal_ranks
from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.base import Parameter, Values
from pymc_mallows.families.scores.base import SCORE, ScoreFamily
from pymc_mallows.families.scores.normal.likelihood import (
    NormalOrders,
    PooledOrders,
    normal_orders,
    pooled_orders,
)

SPREAD = Parameter("spread", core_ndim=1)


@dataclass(frozen=True)
class ThurstoneFamily(ScoreFamily):
    """An assessor ranks independent normal utilities, with the means score and the sds spread."""

    name = "thurstone"
    item_parameters = (SCORE, SPREAD)

    def order_likelihood(self, orders: WeakOrders) -> NormalOrders:
        return normal_orders(orders)

    def pooled_likelihood(self, orders: WeakOrders, weights: np.ndarray) -> PooledOrders:
        return pooled_orders(orders, weights)

    def draw(self, rng: np.random.Generator, values: Values, size: tuple[int, ...]) -> np.ndarray:
        score = values["score"]
        noise = values["spread"] * rng.standard_normal((*size, score.shape[-1]))
        return ordinal_ranks(-score - noise)

    def complete_answers(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        answers: np.ndarray,
    ) -> np.ndarray:
        raise NotImplementedError

    def cost(self, observations: Observations) -> float:
        orders = observations.stated_orders.orders
        n_duels = orders.is_duel.sum()
        n_members = np.where(orders.is_above_rest, orders.n_items, np.diff(orders.entry_start))
        n_integrated = n_members[~orders.is_duel].sum()
        return costs.THURSTONE_DUEL * n_duels + costs.THURSTONE_ITEM * n_integrated
