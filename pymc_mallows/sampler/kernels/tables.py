"""Complete rankings under any distance, reduced to that distance's sufficient tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import DistanceKernels
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import accept, uniform
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import Move, State


@jit_methods
class KnownModes(NamedTuple):
    """For each row, distinct rankings that the search for modes found."""

    ranks: np.ndarray  # (row, mode, item)
    order: np.ndarray  # (row, mode, position)
    chances: np.ndarray  # (row, mode): of being proposed. They sum to 1
    n_listed: np.ndarray  # (row,)

    def is_at(self, state: State, row: int, mode: int) -> bool:
        for item in range(state.ranks.shape[1]):
            if self.ranks[row, mode, item] != state.ranks[row, item]:
                return False
        return True

    def draw(self, stream: np.ndarray, row: int) -> int:
        mode = 0
        rest = uniform(stream) - self.chances[row, 0]
        while rest > 0.0 and mode < self.n_listed[row] - 1:
            mode += 1
            rest -= self.chances[row, mode]
        return mode


def no_known_modes(n_rows: int, n_items: int = 0, room: int = 0) -> KnownModes:
    return KnownModes(
        ranks=np.zeros((n_rows, room, n_items), np.int64),
        order=np.zeros((n_rows, room, n_items), np.int64),
        chances=np.zeros((n_rows, room)),
        n_listed=np.zeros(n_rows, np.int64),
    )


@likelihood
class Tables(NamedTuple):
    """Table t adds ``-theta[slot[t]]`` times its total distance from the consensus in its row."""

    distance: DistanceKernels
    first_table: np.ndarray  # (row + 1,): the tables are sorted by row
    slot: np.ndarray  # (table,)
    start: np.ndarray  # (table + 1,): where each table starts in the stack
    stack: np.ndarray
    listed: KnownModes

    def log_ratio(self, state: State, move: Move) -> float:
        ranks = state.ranks[move.row]
        order = state.order[move.row]
        distance = self.distance
        log_ratio = 0.0
        for index in self.tables_of(move.row):
            table = self.stack[self.start[index] : self.start[index + 1]]
            if move.is_shift:
                change = distance.table_shift_change(table, ranks, order, move.source, move.target)
            else:
                change = distance.table_swap_change(table, ranks, order, move.source, move.target)
            log_ratio -= state.theta[self.slot[index]] * change
        return log_ratio

    def jump(self, state: State, slopes: np.ndarray) -> None:
        """From one listed ranking, propose another at the same precisions.

        This is the cheap part of a jump between modes, and so can be made in every round.
        """
        for row in range(len(state.ranks)):
            for mode in range(self.listed.n_listed[row]):
                if self.listed.is_at(state, row, mode):
                    self.jump_from(state, slopes, row, mode)
                    break

    def jump_from(self, state: State, slopes: np.ndarray, row: int, here: int) -> None:
        there = self.listed.draw(state.stream, row)
        if there == here:
            return
        log_ratio = self.log_importance(state, slopes, row, there)
        log_ratio -= self.log_importance(state, slopes, row, here)
        if accept(state.stream, log_ratio):
            for item in range(state.ranks.shape[1]):
                state.ranks[row, item] = self.listed.ranks[row, there, item]
                state.order[row, item] = self.listed.order[row, there, item]

    def log_importance(self, state: State, slopes: np.ndarray, row: int, mode: int) -> float:
        """The log of a listed ranking's density over its chance of being proposed."""
        ranks = self.listed.ranks[row, mode]
        order = self.listed.order[row, mode]
        total = -math.log(self.listed.chances[row, mode])
        for item in range(len(ranks)):
            total += slopes[row, item] * ranks[item]
        for index in self.tables_of(row):
            total -= state.theta[self.slot[index]] * self.total_distance(index, ranks, order)
        return total

    def add_distances(self, state: State, distances: np.ndarray) -> None:
        for row in range(len(state.ranks)):
            for index in self.tables_of(row):
                total = self.total_distance(index, state.ranks[row], state.order[row])
                distances[self.slot[index]] += total

    def tables_of(self, row: int) -> range:
        return range(self.first_table[row], self.first_table[row + 1])

    def total_distance(self, index: int, ranks: np.ndarray, order: np.ndarray) -> float:
        table = self.stack[self.start[index] : self.start[index + 1]]
        return self.distance.table_total(table, ranks, order)


def no_tables(distance: DistanceKernels, n_rows: int) -> Tables:
    nothing = np.zeros(0, np.int64)
    return pack_tables(distance, [], row=nothing, slot=nothing, listed=no_known_modes(n_rows))


def pack_tables(
    distance: DistanceKernels,
    tables: Sequence[np.ndarray],
    *,
    row: np.ndarray,
    slot: np.ndarray,
    listed: KnownModes,
) -> Tables:
    """Stack results of ``Distance.tabulate``, each of which has a row and a slot."""
    by_row = np.argsort(row, kind="stable")
    in_order = [tables[index] for index in by_row]
    n_rows = len(listed.n_listed)
    return Tables(
        distance=distance,
        first_table=np.searchsorted(row[by_row], np.arange(n_rows + 1)),
        slot=slot[by_row],
        start=np.cumsum([0, *map(len, in_order)]),
        stack=np.concatenate(in_order) if in_order else np.zeros((0, 1)),
        listed=listed,
    )
