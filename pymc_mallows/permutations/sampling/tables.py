"""Complete rankings under a distance that is not linear in the consensus."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.permutations.distances.base import DistanceKernels
from pymc_mallows.permutations.sampling.likelihood import likelihood
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.permutations.stream import accept, below


@likelihood
class Tables(NamedTuple):
    """One table for each pair of a row and a slot, and the modes that warm-up found."""

    distance: DistanceKernels
    first_edge: np.ndarray  # (row + 1,): edges are sorted by row
    edges: np.ndarray  # (edge, 3): the slot, and where its table starts and stops in the stack
    stack: np.ndarray
    modes: np.ndarray  # (row, mode, 2, item): distinct rankings, as ranks and as an order
    n_modes: np.ndarray  # (row,)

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
        """From one listed mode, propose any other. The list is fixed, so this is symmetric."""
        n_items = state.ranks.shape[1]
        for row in range(len(state.ranks)):
            here = self.find_mode(state, row)
            if here < 0 or self.n_modes[row] < 2:
                continue
            there = below(state.stream, self.n_modes[row] - 1)
            there += there >= here
            gain = 0.0
            for side in range(2):
                mode, sign = (there, 1.0) if side else (here, -1.0)
                ranks, order = self.modes[row, mode, 0], self.modes[row, mode, 1]
                for item in range(n_items):
                    gain += sign * pull[row, item] * ranks[item]
                for edge in range(self.first_edge[row], self.first_edge[row + 1]):
                    total = self.edge_total(edge, ranks, order)
                    gain -= sign * state.theta[self.edges[edge, 0]] * total
            if accept(state.stream, gain):
                for item in range(n_items):
                    state.ranks[row, item] = self.modes[row, there, 0, item]
                    state.order[row, item] = self.modes[row, there, 1, item]

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        for row in range(len(state.ranks)):
            for edge in range(self.first_edge[row], self.first_edge[row + 1]):
                total = self.edge_total(edge, state.ranks[row], state.order[row])
                energy[self.edges[edge, 0]] += total

    def edge_total(self, edge: int, ranks: np.ndarray, order: np.ndarray) -> float:
        table = self.stack[self.edges[edge, 1] : self.edges[edge, 2]]
        return self.distance.table_total(table, ranks, order)

    def find_mode(self, state: State, row: int) -> int:
        """Which listed mode the row is at, or -1."""
        for mode in range(self.n_modes[row]):
            for item in range(state.ranks.shape[1]):
                if self.modes[row, mode, 0, item] != state.ranks[row, item]:
                    break
            else:
                return mode
        return -1
