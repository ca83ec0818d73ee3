"""Cayley's distance: the fewest swaps of two items that turn one ranking into the other.

Send each position of one ranking to the position that its item has in the other. The distance is
n less the number of cycles of that map. A swap within a cycle splits it, and any other joins two.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances import lanes
from pymc_mallows.families.mallows.distances.listed import (
    ListedDistance,
    listed_change,
    listed_total,
    ranks_of,
    write_shifted,
    write_swapped,
)
from pymc_mallows.families.mallows.distances.rows import CERTAIN_THETA, draw_rows
from pymc_mallows.numerics.jit import jit_methods, jitable, kernel
from pymc_mallows.numerics.stream import uniform

_MOST_IN_LANES = 100  # a block costs n^2 / 2 vector steps, and a single ranking n plain ones


@jit_methods
class CayleyKernels(NamedTuple):
    n_items: int
    moved: np.ndarray  # an ordering after a move
    links: np.ndarray  # (position, 2): the map for one ranking, and its inverse
    block: np.ndarray  # short cuts through the maps of a block of rankings

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        for item in range(self.n_items):
            self.links[ranks[item] - 1, 0] = other[item] - 1
        return _count_swaps(self.links)

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        # Walk from both positions: the shorter cycle, or the shorter arc, settles it.
        first, second = source, target
        for _ in range(self.n_items):
            first, second = other[order[first]] - 1, other[order[second]] - 1
            if (first == source) | (first == target) | (second == source) | (second == target):
                break
        return -1 if first == target or second == source else 1

    def block_distances(self, table: np.ndarray, row: int, order: np.ndarray) -> np.ndarray:
        distances = lanes.spread(self.n_items)
        if self.n_items > _MOST_IN_LANES:
            for lane in range(lanes.LANES):
                if table[row, lane] != 0.0:
                    for position in range(self.n_items):
                        ranks = ranks_of(table, row, order[position])
                        self.links[position, 0] = lanes.pick(ranks, lane)
                    distances = lanes.put(distances, lane, _count_swaps(self.links))
            return distances
        for position in range(self.n_items):
            reached = _follow(self.block, ranks_of(table, row, order[position]), position)
            lanes.store(self.block, position, 0, reached)
            fewer = lanes.subtract(distances, lanes.spread(1))  # a cycle counts where it ends
            distances = lanes.if_equal(reached, lanes.spread(position), fewer, distances)
        return distances

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        return listed_total(self, table, order)

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        if self.n_items > _MOST_IN_LANES:
            write_swapped(self.moved, order, source, target)
            return listed_change(self, table, order, self.moved)
        change, splits, joins = 0.0, lanes.spread(-1), lanes.spread(1)
        for row in range(len(table)):
            for position in range(self.n_items):
                reached = lanes.spread(position)  # a walk stops at either end of the swap
                if position != source and position != target:
                    reached = _follow(self.block, ranks_of(table, row, order[position]), position)
                lanes.store(self.block, position, 0, reached)
            reached = _follow(self.block, ranks_of(table, row, order[source]), self.n_items)
            changes = lanes.if_equal(reached, lanes.spread(target), splits, joins)
            change += lanes.dot(table, row, 0, changes)
        return change

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        write_shifted(self.moved, order, source, target)
        return listed_change(self, table, order, self.moved)


@jitable
def _count_swaps(links: np.ndarray) -> int:
    """n less the number of cycles. Each position in turn is cut out of its cycle."""
    for position in range(len(links)):
        links[links[position, 0], 1] = position
    swaps = 0
    for position in range(len(links)):
        after, before = links[position, 0], links[position, 1]
        links[before, 0], links[after, 1] = after, before
        swaps += after != position
    return swaps


@jitable
def _follow(block: np.ndarray, reached: np.ndarray, stop: int) -> np.ndarray:
    """Walk each lane's map until it leaves the positions before ``stop``.

    ``block[p]`` is where the walk from p first reaches p or beyond, so one pass is enough.
    """
    here, one = lanes.spread(0), lanes.spread(1)
    for position in range(stop):
        reached = lanes.if_equal(reached, here, lanes.load(block, position, 0), reached)
        here = lanes.add(here, one)
    return reached


class Cayley(ListedDistance):
    """Independently, item j joins the cycle of an earlier item with odds j exp(-theta)."""

    name = "cayley"
    cycle_cost = 1

    def kernels(self, n_items: int) -> CayleyKernels:
        moved, links = np.zeros(n_items, np.int64), np.zeros((n_items, 2), np.int64)
        return CayleyKernels(n_items, moved, links, lanes.aligned_zeros(n_items, lanes.WORDS))

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        odds = np.outer(np.exp(np.negative(theta)), np.arange(1, n_items))
        parts = np.log1p(odds), odds / (1 + odds), odds / (1 + odds) ** 2
        return np.column_stack([part.sum(axis=1) for part in parts])

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        return draw_rows(_draw, rng, n_items, size, math.exp(min(theta, CERTAIN_THETA)))


@kernel
def _draw(stream: np.ndarray, out: np.ndarray, alone: float) -> None:
    """The Chinese restaurant process: each earlier item weighs 1, and a new cycle ``alone``."""
    for row in range(len(out)):
        for item in range(out.shape[1]):
            partner = int(min(uniform(stream) * (item + alone), item))
            out[row, item] = out[row, partner]
            out[row, partner] = item + 1
