"""Complete rankings under a distance that is not linear in the consensus."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymc_mallows.permutations.distances.total import table_total
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.permutations.sampling.tables import Tables
from pymc_mallows.step.edges import Edges
from pymc_mallows.step.inputs import Point
from pymc_mallows.step.likelihoods.base import Plugin

_MOST_MODES = 32
_NEGLIGIBLE = 9.0  # how far below the best, in log density, a mode is not worth listing


class TablesPlugin(Plugin):
    annealed = True
    compiled: Any

    def __init__(self, terms: list[Edges]) -> None:
        super().__init__()
        self._terms = terms
        self._varies = any(term.varies for term in terms)

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        n_rows, n_items = state.ranks.shape
        distance = self._distance = self._terms[0].term.op.distance
        modes = np.zeros((n_rows, _MOST_MODES, 2, n_items), np.int64)
        self.private, self._rng = {"modes": modes, "n_modes": np.zeros(n_rows, np.int64)}, rng
        self._kernels = distance.kernels(n_items)
        self._edges = np.concatenate([term.edges for term in self._terms])
        self._by_row = np.argsort(self._edges[:, 0], kind="stable")
        self._first_edge = np.searchsorted(self._edges[self._by_row, 0], np.arange(n_rows + 1))
        self._tables = [term.tabulate() for term in self._terms]
        self._stack()
        tables = [table for tables in self._tables for table in tables]
        self.proposal_cost = sum(map(distance.move_cost, tables)) / n_rows
        self.round_cost = float(sum(table.size for table in tables)) / 2

    def read(self, point: Point) -> None:
        if self._varies:
            pairs = zip(self._terms, self._tables, strict=True)
            self._tables = [term.tabulate() if term.varies else old for term, old in pairs]
            self._stack()

    def explore(self, state: State, pull: np.ndarray, run: Callable[[], None], runs: int) -> None:
        """Scramble part of the best ranking yet, climb again, and list the best that turn up.

        With many assessors, the valleys between the modes of Hamming's, Cayley's and Ulam's
        posteriors are far too deep for swaps to cross.
        """
        n_rows, n_items = state.ranks.shape
        run()
        theta, slopes, best = state.theta.copy(), pull.copy(), state.ranks.copy()
        found: list[dict[tuple[int, ...], float]] = [{} for _ in range(n_rows)]
        heights = np.full(n_rows, -np.inf)
        for _ in range(runs // n_rows):
            for row, ranks in enumerate(state.ranks):
                height = slopes[row] @ ranks - self._energy(row, ranks, theta)
                found[row][tuple(ranks)] = height
                if height >= heights[row]:
                    heights[row], best[row] = height, ranks
                chosen = self._rng.permutation(n_items)[
                    : self._rng.integers(2, min(n_items, 12) + 1)
                ]
                ranks[:] = best[row]
                ranks[chosen] = ranks[self._rng.permutation(chosen)]
            run()

        state.ranks[:] = best
        for row, seen in enumerate(found):
            ranked = sorted(seen, key=seen.__getitem__, reverse=True)[:_MOST_MODES]
            kept = [ranks for ranks in ranked if seen[ranks] > heights[row] - _NEGLIGIBLE]
            self.private["n_modes"][row] = len(kept)
            for mode, ranks in enumerate(kept):
                self.private["modes"][row, mode] = ranks, np.argsort(ranks)

    def _energy(self, row: int, ranks: np.ndarray, theta: np.ndarray) -> float:
        edges = self.compiled.edges[self._first_edge[row] : self._first_edge[row + 1]]
        return sum(
            theta[slot] * table_total(self._distance, self.compiled.stack[start:stop], ranks)
            for slot, start, stop in edges
        )

    def _stack(self) -> None:
        tables = [table for tables in self._tables for table in tables]
        bounds = np.cumsum([0, *map(len, tables)])
        edges = np.column_stack([self._edges[:, 1], bounds[:-1], bounds[1:]])[self._by_row]
        stack = np.concatenate(tables)
        self.compiled = Tables(self._kernels, self._first_edge, edges, stack, **self.private)
