"""Ulam's distance: the fewest moves of one item to another place between two rankings.

It is n less the length of the longest increasing subsequence of one ranking, read in the order of
the other. Patience sorting finds that length, with its piles in the bits of one word.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances import lanes
from pymc_mallows.families.mallows.distances.counts import cumulants_from_counts, cumulative_shares
from pymc_mallows.families.mallows.distances.lanes import count_bits, count_lane_bits, spread, widen
from pymc_mallows.families.mallows.distances.listed import (
    ListedDistance,
    listed_change,
    listed_total,
    ranks_of,
    write_shifted,
    write_swapped,
)
from pymc_mallows.families.mallows.distances.rows import CERTAIN_THETA, draw_rows
from pymc_mallows.families.mallows.distances.tableaux import draw_by_shape, shapes
from pymc_mallows.numerics.jit import jit_methods, jitable

_ALL = np.uint64(2**64 - 1)


@jitable
def _deal(free: np.uint64, card: np.uint64) -> np.uint64:
    """Deal the card whose bit is set. The zeros of ``free`` are the tops of the piles.

    The carry of the sum runs up to the next top, which the card then covers.
    """
    return (free + card) | (free ^ card)


@jitable
def _deal_lanes(free: np.ndarray, card: np.ndarray) -> np.ndarray:
    """``_deal`` in every lane."""
    return lanes.bitwise_or(lanes.add(free, card), lanes.bitwise_xor(free, card))


@jit_methods
class UlamKernels(NamedTuple):
    """All but ``between`` take at most 64 items."""

    n_items: int
    scratch: np.ndarray

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        n, cards = self.n_items, self.scratch
        for item in range(n):
            cards[ranks[item] - 1] = other[item] - 1
        if n <= 64:
            free = _ALL
            for position in range(n):
                free = _deal(free, np.uint64(1) << np.uint64(cards[position]))
            return n - 64 + count_bits(free)
        piles = 0  # their tops overwrite the cards already dealt
        for position in range(n):
            card, low, high = cards[position], 0, piles
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if cards[middle] < card else (low, middle)
            cards[low], piles = card, max(piles, low + 1)
        return n - piles

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        before = after = _ALL
        for position in range(self.n_items):
            swapped = target if position == source else source if position == target else position
            before = _deal(before, np.uint64(1) << np.uint64(other[order[position]] - 1))
            after = _deal(after, np.uint64(1) << np.uint64(other[order[swapped]] - 1))
        return count_bits(after) - count_bits(before)

    def block_distances(self, table: np.ndarray, row: int, order: np.ndarray) -> np.ndarray:
        n, one = self.n_items, spread(1)
        if n <= 16:
            free = spread(-1)
            for position in range(n):
                ranks = ranks_of(table, row, order[position])
                free = _deal_lanes(free, lanes.left_shift(one, ranks))
            return lanes.add(count_lane_bits(free), spread(n - 16))
        wide = lanes.subtract(widen(spread(0)), widen(one))
        for position in range(n):
            ranks = ranks_of(table, row, order[position])
            wide = _deal_lanes(wide, lanes.left_shift(widen(one), widen(ranks)))
        return lanes.add(count_lane_bits(wide), spread(n - 64))

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        return listed_total(self, table, order)

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        write_swapped(self.scratch, order, source, target)
        return listed_change(self, table, order, self.scratch)

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        write_shifted(self.scratch, order, source, target)
        return listed_change(self, table, order, self.scratch)


class Ulam(ListedDistance):
    name = "ulam"
    max_items = 64  # the bits of a word, and 1.7 million shapes

    def kernels(self, n_items: int) -> UlamKernels:
        return UlamKernels(n_items, np.zeros(n_items, np.int64))

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        self.check_size(n_items)
        return cumulants_from_counts(np.asarray(theta, float), shapes(n_items).log_counts)

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        self.check_size(n_items)
        words, cumulative, log_counts = shapes(n_items)
        shares = cumulative_shares(log_counts - min(theta, CERTAIN_THETA) * np.arange(n_items))
        return draw_rows(draw_by_shape, rng, n_items, size, shares, words, cumulative)
