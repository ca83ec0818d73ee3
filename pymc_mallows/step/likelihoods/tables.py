"""Complete rankings under a distance that is not linear in the consensus."""

from typing import Any

import numpy as np
from scipy import special

from pymc_mallows.sampler.kernels.evaluation import log_likelihoods
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.tables import Tables, empty_list
from pymc_mallows.step.edges import Edges
from pymc_mallows.step.inputs import Point
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin

_MOST_LISTED = 128


class TablesPlugin(Plugin):
    rugged = True
    jumps_in_rounds = True
    compiled: Any

    def __init__(self, terms: list[Edges]) -> None:
        super().__init__()
        self._terms = terms
        self._varies = any(term.varies for term in terms)

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        n_rows, n_items = state.ranks.shape
        distance = self._terms[0].term.op.distance
        self._listed = empty_list(n_rows, n_items, _MOST_LISTED)
        self.private = self._listed._asdict()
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

    def list_rankings(self, ranks: np.ndarray, heights: np.ndarray) -> None:
        listed = self._listed
        for row in range(ranks.shape[1]):
            _, first = np.unique(ranks[:, row], axis=0, return_index=True)
            kept = np.sort(first)[:_MOST_LISTED]
            listed.n_listed[row] = len(kept)
            listed.ranks[row, : len(kept)] = ranks[kept, row]
            listed.order[row, : len(kept)] = np.argsort(ranks[kept, row])
            listed.chances[row, : len(kept)] = special.softmax(heights[kept] / 2)

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        return Evaluation(log_likelihoods(self.compiled, ranks, theta))

    def evaluation_cost(self) -> float:
        return 2 * self.round_cost

    def _stack(self) -> None:
        tables = [table for tables in self._tables for table in tables]
        bounds = np.cumsum([0, *map(len, tables)])
        edges = np.column_stack([self._edges[:, 1], bounds[:-1], bounds[1:]])[self._by_row]
        stack = np.concatenate(tables)
        self.compiled = Tables(self._kernels, self._first_edge, edges, stack, self._listed)
