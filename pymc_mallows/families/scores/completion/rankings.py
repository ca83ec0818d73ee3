"""Draw the ranking behind an answer, by the first of these ways that works.

1. The answer leaves only one ranking.
2. The family has a direct way for its order.
3. Free draws of the utilities agree with it within some tries.
4. A short Markov chain. This way alone is not exact.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.ranks import ordinal_ranks
from pymc_mallows.data.weak_orders import StatedOrders, WeakOrders
from pymc_mallows.errors import RankingError
from pymc_mallows.families.scores.completion.graph import (
    Graph,
    ceiling,
    count_pairs,
    enforce,
    link,
    new_graph,
)
from pymc_mallows.families.scores.completion.moves import run_chain
from pymc_mallows.families.scores.completion.noise import Noise
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import new_stream

TRIES = 100


class Conditions(NamedTuple):
    """For each (draw, answer), the part of ``answer_orders`` that its ranking must agree with."""

    first: np.ndarray
    stop: np.ndarray


def draw_rankings(
    rng: np.random.Generator,
    noise: Noise,
    parameters: np.ndarray,
    stated: StatedOrders,
    conditions: Conditions,
) -> np.ndarray:
    """``parameters`` has the axes (draw, answer or 1, parameter)."""
    orders = stated.orders
    pairs_before = np.append(0, np.cumsum(count_pairs(orders)[stated.answer_orders]))
    n_pairs = pairs_before[conditions.stop] - pairs_before[conditions.first]
    graph = new_graph(orders.n_items, n_pairs.max(initial=0))
    utilities = np.empty((*conditions.first.shape, orders.n_items))
    has_cycle = _draw_utilities(
        new_stream(rng),
        noise,
        parameters,
        orders,
        stated.answer_orders,
        conditions,
        graph,
        TRIES,
        utilities,
        np.empty(orders.n_items),
    )
    if has_cycle:
        raise RankingError(
            "The pairs or blocks of an answer form a cycle, so no one ranking agrees with them "
            "all. Under a score model each of them has noise of its own. Ask only about "
            "assessors whose answers have no cycle."
        )
    return ordinal_ranks(-utilities)


@kernel
def _draw_utilities(
    stream: np.ndarray,
    noise: Noise,
    parameters: np.ndarray,
    orders: WeakOrders,
    answer_orders: np.ndarray,
    conditions: Conditions,
    graph: Graph,
    n_tries: int,
    utilities: np.ndarray,
    spare: np.ndarray,
) -> bool:
    """It stops and returns True at an answer with a cycle."""
    for answer in range(utilities.shape[1]):
        for draw in range(len(utilities)):
            first = conditions.first[draw, answer]
            stated = answer_orders[first : conditions.stop[draw, answer]]
            if draw == 0 or first != conditions.first[draw - 1, answer]:
                linked = link(graph, orders, stated)
            if linked.has_cycle:
                return True
            own = parameters[draw, min(answer, parameters.shape[1] - 1)]
            utility = utilities[draw, answer]
            if linked.is_one_line and linked.n_items == orders.n_items:
                for place in range(orders.n_items):
                    utility[graph.best_first[place]] = -place
                continue
            if len(stated) != 1 or not noise.draw_in_order(stream, own, orders, stated[0], utility):
                for item in range(orders.n_items):
                    utility[item] = noise.draw(stream, own, item)
                if not _try_freely(stream, noise, own, graph, linked.n_items, n_tries, utility):
                    run_chain(stream, noise, own, graph, linked.n_items, utility, spare)
            enforce(graph, linked.n_items, utility)
    return False


@jitable
def _try_freely(
    stream: np.ndarray,
    noise: Noise,
    parameters: np.ndarray,
    graph: Graph,
    n_linked: int,
    n_tries: int,
    utility: np.ndarray,
) -> bool:
    for _ in range(n_tries):
        agrees = True
        for item in graph.best_first[:n_linked]:
            utility[item] = noise.draw(stream, parameters, item)
            agrees = utility[item] < ceiling(graph, utility, item)
            if not agrees:
                break
        if agrees:
            return True
    return False
