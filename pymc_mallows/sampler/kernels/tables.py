"""Complete rankings under a distance that is not linear in the consensus."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import DistanceKernels
from pymc_mallows.numerics.stream import accept, uniform
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import State


class ListedRankings(NamedTuple):
    """For each row, distinct rankings that the search for modes found."""

    ranks: np.ndarray  # (row, mode, item)
    order: np.ndarray  # (row, mode, position)
    chances: np.ndarray  # (row, mode): of being proposed. They sum to 1
    n_listed: np.ndarray  # (row,)


def empty_list(n_rows: int, n_items: int, room: int = 0) -> ListedRankings:
    return ListedRankings(
        ranks=np.zeros((n_rows, room, n_items), np.int64),
        order=np.zeros((n_rows, room, n_items), np.int64),
        chances=np.zeros((n_rows, room)),
        n_listed=np.zeros(n_rows, np.int64),
    )


@likelihood
class Tables(NamedTuple):
    """One table for each pair of a row and a slot."""

    distance: DistanceKernels
    first_edge: np.ndarray  # (row + 1,): edges are sorted by row
    edges: np.ndarray  # (edge, 3): the slot, and where its table starts and stops in the stack
    stack: np.ndarray
    listed: ListedRankings

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        ranks, order, gain = state.ranks[row], state.order[row], 0.0
        for edge in range(self.first_edge[row], self.first_edge[row + 1]):
            table = self.stack[self.edges[edge, 1] : self.edges[edge, 2]]
            if shift:
                change = self.distance.table_shift_change(table, ranks, order, source, target)
            else:
                change = self.distance.table_swap_change(table, ranks, order, source, target)
            gain -= state.theta[self.edges[edge, 0]] * change
        return gain

    def jump(self, state: State, pull: np.ndarray) -> None:
        """From one listed ranking, propose another at the same precisions.

        This is the cheap part of a jump between modes, and so can be made in every round.
        """
        listed = self.listed
        for row in range(len(state.ranks)):
            here = self.find_listed(state, row)
            if here < 0:
                continue
            there = 0
            rest = uniform(state.stream) - listed.chances[row, 0]
            while rest > 0.0 and there < listed.n_listed[row] - 1:
                there += 1
                rest -= listed.chances[row, there]
            if there == here:
                continue
            gain = self.log_weight(state, pull, row, there) - self.log_weight(
                state, pull, row, here
            )
            if accept(state.stream, gain):
                for item in range(state.ranks.shape[1]):
                    state.ranks[row, item] = listed.ranks[row, there, item]
                    state.order[row, item] = listed.order[row, there, item]

    def find_listed(self, state: State, row: int) -> int:
        """Which listed ranking the row is at, or -1."""
        for mode in range(self.listed.n_listed[row]):
            for item in range(state.ranks.shape[1]):
                if self.listed.ranks[row, mode, item] != state.ranks[row, item]:
                    break
            else:
                return mode
        return -1

    def log_weight(self, state: State, pull: np.ndarray, row: int, mode: int) -> float:
        """The log of a listed ranking's density over its chance of being proposed."""
        ranks = self.listed.ranks[row, mode]
        order = self.listed.order[row, mode]
        total = -math.log(self.listed.chances[row, mode])
        for item in range(len(ranks)):
            total += pull[row, item] * ranks[item]
        for edge in range(self.first_edge[row], self.first_edge[row + 1]):
            total -= state.theta[self.edges[edge, 0]] * self.edge_total(edge, ranks, order)
        return total

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        for row in range(len(state.ranks)):
            for edge in range(self.first_edge[row], self.first_edge[row + 1]):
                total = self.edge_total(edge, state.ranks[row], state.order[row])
                energy[self.edges[edge, 0]] += total

    def edge_total(self, edge: int, ranks: np.ndarray, order: np.ndarray) -> float:
        table = self.stack[self.edges[edge, 1] : self.edges[edge, 2]]
        return self.distance.table_total(table, ranks, order)
