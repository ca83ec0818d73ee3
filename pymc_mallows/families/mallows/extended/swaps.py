"""Draws by Metropolis swaps, with a chain of its own for each draw.

Each item and each rank has its own range of swaps, as wide as the law lets it move. The law has
no long-range order, so a chain forgets its start in a number of rounds that grows as log n.

Items are numbered here in ascending order of rho0, and places from 0. An item's *score* is
2 eta rho0, so the log probability of a ranking is the sum of score times place, plus a constant.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import below, uniform

# A range ends where the move would lower the log probability of the nearest ranking this much.
_ITEM_RANGE_DEPTH = 2.0
_PLACE_RANGE_DEPTH = 4.0

# A place is left as it is this many times less often than it is swapped with any given other.
# Without that, the parity could not change in a round whose every swap is accepted.
_SWAPS_PER_STAY = 4


def swap_rounds(n_items: int) -> int:
    """The length of each chain. A round proposes 2 n swaps."""
    return math.ceil(20 + 3 * math.log(n_items))


def draw_by_swaps(
    stream: np.ndarray, centre: Centre, eta: float, rounds: int, ranks: np.ndarray
) -> None:
    """Fill each row of ``ranks`` with the end of a chain that starts at the nearest ranking."""
    scores = 2.0 * eta * (centre.ascending - centre.ascending[0])
    for block in blocks(len(ranks), rounds * centre.n_items, IN_MEMORY):  # so that Ctrl-C is seen
        _run_chains(stream, scores, centre.order, rounds, ranks[block])


@kernel
def _run_chains(
    stream: np.ndarray, scores: np.ndarray, order: np.ndarray, rounds: int, ranks: np.ndarray
) -> None:
    n = len(scores)
    item_range = np.empty(n, np.int64)
    place_range = np.empty(n, np.int64)
    for i in range(n):
        item_range[i] = max(_item_range(scores, i, 1), _item_range(scores, i, -1))
        place_range[i] = _place_range(scores, i)

    item_at = np.empty(n, np.int64)
    place_of = np.empty(n, np.int64)
    for draw in range(len(ranks)):
        for item in range(n):
            item_at[item] = item
            place_of[item] = item
        for _ in range(rounds):
            for item in range(n):
                step = below(stream, 2 * item_range[item] + 1) - item_range[item]
                place = place_of[item]
                if 0 <= place + step < n:
                    _try_swap(stream, scores, item_at, place_of, place, place + step)
            for place in range(n - 1):
                choice = below(stream, _SWAPS_PER_STAY * place_range[place] + 1)
                step = (choice + _SWAPS_PER_STAY - 1) // _SWAPS_PER_STAY
                _try_swap(stream, scores, item_at, place_of, place, place + step)
        for item in range(n):
            ranks[draw, order[item]] = place_of[item] + 1


@jitable
def _item_range(scores: np.ndarray, item: int, direction: int) -> int:
    """How far an item can move in one direction, while the others keep their order."""
    reach = 0
    loss = 0.0
    while loss < _ITEM_RANGE_DEPTH and 0 <= item + direction * (reach + 1) < len(scores):
        reach += 1
        loss += abs(scores[item + direction * reach] - scores[item])
    return reach


@jitable
def _place_range(scores: np.ndarray, place: int) -> int:
    """How far down the list the item at a place can be swapped. It is at least 1."""
    reach = 1
    while place + reach + 1 < len(scores):
        loss = (reach + 1) * (scores[place + reach + 1] - scores[place])
        if loss >= _PLACE_RANGE_DEPTH:
            break
        reach += 1
    return reach


@jitable
def _try_swap(
    stream: np.ndarray,
    scores: np.ndarray,
    item_at: np.ndarray,
    place_of: np.ndarray,
    place: int,
    other_place: int,
) -> None:
    """Exchange the items at two places, if the Metropolis test accepts it."""
    item = item_at[place]
    other_item = item_at[other_place]
    gain = (other_place - place) * (scores[item] - scores[other_item])
    # The outcome multiplies the changes, because a branch on it would often be mispredicted.
    accepted = np.int64(math.log(uniform(stream)) < gain)
    item_change = accepted * (other_item - item)
    place_change = accepted * (other_place - place)
    item_at[place] = item + item_change
    item_at[other_place] = other_item - item_change
    place_of[item] = place + place_change
    place_of[other_item] = other_place - place_change
