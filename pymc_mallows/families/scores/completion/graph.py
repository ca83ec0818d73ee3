"""What some weak orders say together: which items are directly above which."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line

ABOVE = 0
BELOW = 1

_ROUNDING = 2.0**-51


class Graph(NamedTuple):
    """Scratch space for one answer."""

    start: np.ndarray  # (2, item + 2): where each item's neighbours ABOVE and BELOW it start
    neighbour: np.ndarray  # (2, pair)
    best_first: np.ndarray  # the items that have a neighbour, each after all above it
    tally: np.ndarray  # (item,)
    rest: np.ndarray  # (item,)


class Linked(NamedTuple):
    n_items: int  # in ``best_first``
    has_cycle: bool
    is_one_line: bool  # whether those items have only one possible order


def new_graph(n_items: int, most_pairs: int) -> Graph:
    start = np.empty((2, n_items + 2), np.int64)
    by_item = (np.empty(n_items, np.int32) for _ in range(3))
    return Graph(start, np.empty((2, most_pairs), np.int32), *by_item)


def count_pairs(orders: WeakOrders) -> np.ndarray:
    """How many pairs of neighbours each order makes."""
    sizes = np.diff(orders.tier_start)
    sizes_below = np.roll(sizes, -1)
    n_unlisted = orders.n_items - np.diff(orders.entry_start)
    sizes_below[orders.order_start[1:] - 1] = n_unlisted * orders.is_above_rest
    return np.diff(np.append(0, np.cumsum(sizes * sizes_below))[orders.order_start])


@jitable_out_of_line
def link(graph: Graph, orders: WeakOrders, stated: np.ndarray) -> Linked:
    """Make the graph of the ``stated`` orders."""
    start = graph.start
    for item in range(orders.n_items + 2):
        start[ABOVE, item] = 0
        start[BELOW, item] = 0
    # A counting sort. The first pass counts two places on, and the second moves each start into
    # its own place as it fills the list.
    for offset in (2, 1):
        for order in stated:
            stop = orders.order_start[order + 1]
            for tier in range(orders.order_start[order], stop - 1 + orders.is_above_rest[order]):
                if tier + 1 < stop:
                    losers = orders.item[orders.tier_start[tier + 1] : orders.tier_start[tier + 2]]
                else:
                    losers = graph.rest[: _list_rest(graph, orders, order)]
                for winner in orders.item[orders.tier_start[tier] : orders.tier_start[tier + 1]]:
                    for loser in losers:
                        if offset == 1:
                            graph.neighbour[ABOVE, start[ABOVE, loser + 1]] = winner
                            graph.neighbour[BELOW, start[BELOW, winner + 1]] = loser
                        start[ABOVE, loser + offset] += 1
                        start[BELOW, winner + offset] += 1
        for item in range(orders.n_items + 1 if offset == 2 else 0):
            start[ABOVE, item + 1] += start[ABOVE, item]
            start[BELOW, item + 1] += start[BELOW, item]
    return _sort_best_first(graph)


@jitable
def n_neighbours(graph: Graph, side: int, item: int) -> int:
    return graph.start[side, item + 1] - graph.start[side, item]


@jitable
def ceiling(graph: Graph, utility: np.ndarray, item: int) -> float:
    """The lowest utility of the neighbours above."""
    lowest = np.inf
    for k in range(graph.start[ABOVE, item], graph.start[ABOVE, item + 1]):
        lowest = min(lowest, utility[graph.neighbour[ABOVE, k]])
    return lowest


@jitable
def floor(graph: Graph, utility: np.ndarray, item: int) -> float:
    """The highest utility of the neighbours below."""
    highest = -np.inf
    for k in range(graph.start[BELOW, item], graph.start[BELOW, item + 1]):
        highest = max(highest, utility[graph.neighbour[BELOW, k]])
    return highest


@jitable_out_of_line
def enforce(graph: Graph, n_linked: int, utility: np.ndarray) -> None:
    """Lower the utilities that are not strictly in order, as rounding can leave them."""
    for item in graph.best_first[:n_linked]:
        limit = ceiling(graph, utility, item)
        if not utility[item] < limit:
            utility[item] = limit - max(abs(limit) * _ROUNDING, 1e-300)


@jitable
def _list_rest(graph: Graph, orders: WeakOrders, order: int) -> int:
    first = orders.tier_start[orders.order_start[order]]
    for item in range(orders.n_items):
        graph.tally[item] = 0
    for entry in range(first, orders.tier_start[orders.order_start[order + 1]]):
        graph.tally[orders.item[entry]] = 1
    n_unlisted = 0
    for item in range(orders.n_items):
        if not graph.tally[item]:
            graph.rest[n_unlisted] = item
            n_unlisted += 1
    return n_unlisted


@jitable
def _sort_best_first(graph: Graph) -> Linked:
    """Kahn's algorithm. ``tally`` holds how many neighbours above are still to be placed."""
    n_linked = 0
    n_placed = 0
    for item in range(len(graph.tally)):
        graph.tally[item] = n_neighbours(graph, ABOVE, item)
        if graph.tally[item] or n_neighbours(graph, BELOW, item):
            n_linked += 1
            if not graph.tally[item]:
                graph.best_first[n_placed] = item
                n_placed += 1
    is_one_line = True
    n_done = 0
    while n_done < n_placed:
        is_one_line &= n_placed - n_done == 1
        item = graph.best_first[n_done]
        n_done += 1
        for k in range(graph.start[BELOW, item], graph.start[BELOW, item + 1]):
            loser = graph.neighbour[BELOW, k]
            graph.tally[loser] -= 1
            if not graph.tally[loser]:
                graph.best_first[n_placed] = loser
                n_placed += 1
    return Linked(n_placed, n_placed < n_linked, is_one_line)
