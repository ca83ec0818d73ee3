"""Draws by Metropolis swaps, with a chain of its own for each draw.

Each item and each rank has its own range of swaps, as wide as the law lets it move. The law has
no long-range order, so a chain forgets its start in a number of rounds that grows as log n.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import below, uniform


def swap_rounds(n_items: int) -> int:
    """The length of each chain. A round proposes 2 n swaps."""
    return math.ceil(20 + 3 * math.log(n_items))


def draw_by_swaps(
    stream: np.ndarray, centre: Centre, eta: float, rounds: int, ranks: np.ndarray
) -> None:
    """Fill each row of ``ranks``."""
    scores = 2.0 * eta * (centre.ascending - centre.ascending[0])
    block = max(1, 2**22 // (rounds * centre.n_items))  # so that Ctrl-C is seen
    for start in range(0, len(ranks), block):
        _run(stream, scores, centre.order, rounds, ranks[start : start + block])


@kernel
def _run(
    stream: np.ndarray, scores: np.ndarray, items: np.ndarray, rounds: int, ranks: np.ndarray
) -> None:
    n = len(scores)
    space = np.empty((4, n), np.int64)
    order, place, item_range, rank_range = space[0], space[1], space[2], space[3]
    for i in range(n):
        item_range[i] = max(_item_range(scores, i, 1), _item_range(scores, i, -1))
        reach = 1
        while i + reach + 1 < n and (reach + 1) * (scores[i + reach + 1] - scores[i]) < 4.0:
            reach += 1
        rank_range[i] = reach
    for draw in range(len(ranks)):
        for i in range(n):
            order[i] = place[i] = i
        for _ in range(rounds):
            for i in range(n):
                other = place[i] + below(stream, 2 * item_range[i] + 1) - item_range[i]
                if 0 <= other < n:
                    _try_swap(stream, scores, order, place, place[i], other)
            for i in range(n - 1):
                # Sometimes staying put lets the parity change where every swap is accepted.
                step = below(stream, 4 * rank_range[i] + 1)
                _try_swap(stream, scores, order, place, i, i + (step + 3) // 4)
        for i in range(n):
            ranks[draw, items[i]] = place[i] + 1


@jitable
def _item_range(scores: np.ndarray, item: int, direction: int) -> int:
    """How far an item moves alone before the log probability has fallen by 2."""
    reach, cost = 0, 0.0
    while cost < 2.0 and 0 <= item + direction * (reach + 1) < len(scores):
        reach += 1
        cost += abs(scores[item + direction * reach] - scores[item])
    return reach


@jitable
def _try_swap(
    stream: np.ndarray, scores: np.ndarray, order: np.ndarray, place: np.ndarray, a: int, b: int
) -> None:
    first, second = order[a], order[b]
    gain = (b - a) * (scores[first] - scores[second])
    swap = np.int64(math.log(uniform(stream)) < gain)  # arithmetic is quicker than a wrong guess
    items, places = swap * (second - first), swap * (b - a)
    order[a], order[b] = first + items, second - items
    place[first], place[second] = a + places, b - places
