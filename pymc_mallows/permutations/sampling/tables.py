"""Complete rankings under a distance that is not linear in the consensus."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.permutations.distances.base import DistanceKernels
from pymc_mallows.permutations.sampling.likelihood import likelihood
from pymc_mallows.permutations.sampling.state import State


@likelihood
class Tables(NamedTuple):
    """One table for each pair of a row and a slot."""

    distance: DistanceKernels
    first_edge: np.ndarray  # (row + 1,): edges are sorted by row
    edges: np.ndarray  # (edge, 3): the slot, and where its table starts and stops in the stack
    stack: np.ndarray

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

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        for row in range(len(state.ranks)):
            for edge in range(self.first_edge[row], self.first_edge[row + 1]):
                total = self.edge_total(edge, state.ranks[row], state.order[row])
                energy[self.edges[edge, 0]] += total

    def edge_total(self, edge: int, ranks: np.ndarray, order: np.ndarray) -> float:
        table = self.stack[self.edges[edge, 1] : self.edges[edge, 2]]
        return self.distance.table_total(table, ranks, order)
