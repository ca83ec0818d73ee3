"""Incomplete answers whose unstated ranks are summed out at every proposal."""

from typing import Any

import numpy as np

from pymc_mallows.data.answers import is_complete
from pymc_mallows.families.mallows.incomplete.sums import step_costs
from pymc_mallows.sampler.kernels.evaluation import log_likelihoods
from pymc_mallows.sampler.kernels.routes import (
    SLICE_EVALUATIONS,
    Route,
    route_costs,
)
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.summed import Summed
from pymc_mallows.sampler.kernels.top_lists import top_lists
from pymc_mallows.step.inputs import Point
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.likelihoods.mistake import MistakeRate
from pymc_mallows.step.likelihoods.seats import Seats


class ExactPlugin(Plugin):
    rugged = True
    mistake: MistakeRate

    def __init__(self, seats: Seats, route: Route) -> None:
        super().__init__()
        self._seats = seats
        self._route = route
        self.mistake = seats.mistake
        self.variables += seats.mistake.variables

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        self._n_rows = len(state.ranks)
        self._n_pairs = self._seats.n_pairs()
        self._build()
        self._seats.check()
        self.mistake.read(point)

    def read(self, point: Point) -> None:
        seats = self._seats
        if seats.vary or self.mistake.is_sampled:
            seats.check()
            self.mistake.read(point)
        if seats.rows.varies and (self._rows != seats.rows.value).any():
            self._build()

    def write(self, point: Point) -> None:
        self.mistake.write(point)

    def watched(self) -> np.ndarray:
        return self.mistake.rate

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        shares = np.zeros(theta.shape)
        current = self.mistake.rate[0]
        for rate in set(mistake.tolist()):
            self.mistake.rate[0] = rate
            same = mistake == rate
            shares[same] = log_likelihoods(self.compiled, ranks[same], theta[same])
        self.mistake.rate[0] = current
        shares[:, -1] += self._n_pairs * np.log1p(-mistake)
        return Evaluation(shares)

    def evaluation_cost(self) -> float:
        return self._evaluation_cost

    def _build(self) -> None:
        seats, marginal = self._seats, self._seats.marginal
        self._rows, table_cost = seats.rows.value.copy(), 0.0
        compiled: Any
        if self._route is Route.TOP_LISTS:
            groups, costs = seats.answer_groups(), step_costs(marginal.distance, marginal.n_items)
            assert costs is not None
            compiled = top_lists(marginal.answers, groups, costs)
        else:
            complete = is_complete(marginal.answers)
            tables, table_cost = seats.tables(seats.answer_groups(complete), self._n_rows)
            groups, (sums, index) = seats.answer_groups(~complete), marginal.in_one_part
            groups = groups._replace(entry=index[groups.entry])
            caches = *np.zeros((2, len(groups.row))), np.zeros(marginal.n_items, np.int64)
            compiled = Summed(sums, groups, tables, self.mistake.compiled(self._n_pairs), *caches)
        self.compiled, counts = compiled, seats.observed.answer_counts
        proposal, self.round_cost = route_costs(self._route, marginal, counts, len(groups.row))
        self.proposal_cost = (proposal + table_cost) / self._n_rows
        self._evaluation_cost = self.round_cost / SLICE_EVALUATIONS + table_cost
        if self.mistake.is_sampled:
            self.round_cost *= 2
