"""Incomplete answers, summed out where that is cheap and otherwise completed in the chain."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.distributions.latent import latent_of
from pymc_mallows.errors import RankingError
from pymc_mallows.permutations.incomplete import Marginal, valid_rankings
from pymc_mallows.permutations.incomplete.marginal import is_complete
from pymc_mallows.permutations.incomplete.sums import step_costs
from pymc_mallows.permutations.incomplete.sweeps import swap_costs
from pymc_mallows.permutations.sampling.evaluation import log_likelihoods
from pymc_mallows.permutations.sampling.latent import Latent, new_assessors
from pymc_mallows.permutations.sampling.routes import (
    SLICE_EVALUATIONS,
    Route,
    choose_route,
    plan_latent,
    route_costs,
)
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.permutations.sampling.summed import Groups, Summed, group_answers
from pymc_mallows.permutations.sampling.tables import Tables, empty_list
from pymc_mallows.permutations.sampling.top_lists import top_lists
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.likelihoods.latent_sums import LatentSums
from pymc_mallows.step.likelihoods.mistake import MistakeRate
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term


def answers_plugin(inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]) -> Plugin:
    """The plug-in that suits the answers."""
    seats, observed = Seats(inputs, term, slots, offered), term.op.observed
    route = Route.LATENT
    if observed.method == "exact" or not seats.rows.varies:
        counts = observed.answer_counts
        route = choose_route(
            observed.marginal, counts, len(seats.answer_groups().row), observed.method
        )
    if route is Route.LATENT:
        return LatentPlugin(seats, inputs, term, offered)
    return ExactPlugin(seats, route)


class Seats:
    """Each assessor's answer, consensus row and precision, as the model has them now."""

    def __init__(
        self, inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]
    ) -> None:
        self.name = term.variable.name
        self.observed = term.op.observed
        self.marginal: Marginal = term.op.observed.marginal
        self.rows = inputs.add(term.rows)
        self.mistake = MistakeRate(inputs, term, offered)
        self._use = slots.uses.get(term)
        self._precision = self._use.scale if self._use else inputs.add(term.precision)
        self._held = np.zeros(0) if self._use else slots.hold(self._precision)

    @functools.cached_property
    def answer(self) -> np.ndarray:
        return self.observed.answer_index

    @property
    def vary(self) -> bool:
        """Whether another step can change any of it."""
        is_shared = self._use is not None and self._use.is_shared
        return self.rows.varies or self._precision.varies or self.mistake.varies or is_shared

    def check(self) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        if not (self._precision.value >= 0).all():
            raise RankingError(f"The precision of {self.name!r} must be at least 0.")

    def n_pairs(self) -> float:
        """How many pairs all the assessors stated."""
        sizes = np.diff(self.marginal.answers.pair_start)
        return float(sizes @ self.observed.answer_counts)

    def places(self) -> list[np.ndarray]:
        """The row, slot and scale of each assessor."""
        return self._places(self.answer.shape)

    def _places(self, shape: tuple[int, ...]) -> list[np.ndarray]:
        slot, scale = (self._use.slots, self._use.scale.value) if self._use else (self._held, 1.0)
        return [np.broadcast_to(x, shape) for x in (self.rows.value, slot, scale)]

    def groups(self, who: Any = slice(None)) -> Groups:
        return group_answers(self.answer[who], *(x[who] for x in self.places()))

    def answer_groups(self, wanted: np.ndarray | None = None) -> Groups:
        """The groups of those who gave the wanted answers, by default all."""
        wanted = np.ones(self.marginal.n_answers, bool) if wanted is None else wanted
        if self.observed.counts is None:
            return self.groups(wanted[self.answer])
        # Counted answers share their parameters, so no array need follow the assessors.
        answers = np.flatnonzero(wanted)
        groups = group_answers(answers, *self._places(answers.shape))
        return groups._replace(weight=self.observed.answer_counts[groups.entry].astype(float))

    def tables(self, groups: Groups, n_rows: int) -> tuple[Tables, float]:
        """Tabulate some complete answers, and say what a proposal in every row costs."""
        marginal = self.marginal
        distance, ranks = marginal.distance, marginal.answers.low[groups.entry].astype(np.int64)
        spans = map(slice, groups.start[:-1], groups.start[1:])
        tables = [
            distance.tabulate(ranks[span], scale * groups.weight[span])
            for span, scale in zip(spans, groups.scale, strict=True)
        ]
        bounds = np.cumsum([0, *map(len, tables)])
        return Tables(
            distance.kernels(marginal.n_items),
            np.searchsorted(groups.row, np.arange(n_rows + 1)),
            np.column_stack([groups.slot, bounds[:-1], bounds[1:]]),
            np.concatenate(tables or [np.zeros((0, 1))]),
            empty_list(n_rows, marginal.n_items),
        ), sum(map(distance.move_cost, tables))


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


class LatentPlugin(Plugin):
    """The rankings are its own, unless the model has a variable for them.

    Other steps then see the marginal likelihood. If one of them moves a parameter, the rankings
    are drawn afresh, which makes its move a collapsed Gibbs step.
    """

    rugged = True
    has_latent = True
    patience = 4.0
    mistake: MistakeRate

    def __init__(
        self, seats: Seats, inputs: Inputs, term: Term, offered: Sequence[Variable]
    ) -> None:
        super().__init__()
        graph, self._seats = inputs.graph, seats
        self.mistake = seats.mistake
        self._latent_name = ""
        if (latent := latent_of(graph.model, term.variable)) in offered:
            self.variables.append(latent)
            self._latent_name = graph.name(latent)
        self.variables += seats.mistake.variables
        self.sums = LatentSums(seats.marginal)

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        seats, marginal = self._seats, self._seats.marginal
        self._state, self._rng = state, rng
        (n_rows, n_items), distance = state.ranks.shape, marginal.distance
        tabled = is_complete(marginal.answers)[seats.answer] & (not seats.rows.varies)
        if len(seats.groups(tabled).row) > tabled.sum() / 4:  # such tables would save nothing
            tabled[:] = False
        self._who = np.flatnonzero(~tabled)
        answer = seats.answer[self._who]
        if self._latent_name:
            ranks = point[self._latent_name][self._who]
            if np.isnan(marginal.contradictions(answer, ranks)).any():
                raise RankingError(f"{self._latent_name!r} must start in agreement with the data.")
        else:
            # At random, or they would hold the consensus where it starts.
            ranks = scattered(marginal, answer, rng)
        row, slot, scale = (x[self._who] for x in seats.places())
        self._people = people = new_assessors(answer, row, slot, scale, ranks, n_rows)
        tables, table_cost = seats.tables(seats.groups(tabled), n_rows)
        plan = plan_latent(marginal, np.bincount(seats.answer))
        self.compiled = Latent(  # type: ignore[assignment]
            distance.kernels(n_items),
            marginal.constraints,
            people,
            tables,
            swap_costs(distance, n_items),
            plan.sweeps,
            plan.following_share,
            np.zeros((n_rows, n_items)),
            np.zeros(1, bool),
            self.mistake.compiled(seats.n_pairs()),
            np.zeros(n_items, np.int64),
        )
        self._slots = np.unique(slot)
        self._read_parameters(point)
        self._groups = seats.groups() if seats.rows.varies else seats.answer_groups()
        self._seen = self._parameters()
        self.private = {"ranks": people.ranks, "order": people.order, "seen": self._seen}
        self.shifts = tabled.any() or not step_costs(distance, n_items)
        self.proposal_cost = (plan.proposal_cost + table_cost) / n_rows
        self.round_cost = plan.round_cost

    def read(self, point: Point) -> None:
        if not (self._seats.vary or self._latent_name):
            if self.mistake.is_sampled:
                self.mistake.read(point)
            return
        self._read_parameters(point)
        if self._latent_name:
            self.complete_as(point[self._latent_name][self._who])
        elif not np.allclose(self._seen, self._parameters(), rtol=1e-9, atol=0):
            self._draw_from(self._seats.marginal)

    def write(self, point: Point) -> None:
        if self._seats.vary:
            self._seen[:] = self._parameters()
        if self._latent_name:
            point[self._latent_name] = ranks = point[self._latent_name].copy()
            ranks[self._who] = self._people.ranks
        self.mistake.write(point)

    def watched(self) -> np.ndarray:
        return self.mistake.rate

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        groups = self._seats.groups() if self._seats.rows.varies else self._groups
        return self.sums.evaluate(groups, ranks, theta, mistake)

    def evaluation_cost(self) -> float:
        return self.sums.cost * len(self._groups.entry) / self._seats.marginal.n_answers

    def is_exact(self) -> bool:
        return self.sums.is_exact

    def scatter(self) -> None:
        """Make the rankings as random as their answers allow."""
        self.complete_as(scattered(self._seats.marginal, self._people.answer, self._rng))

    def follow_consensus(self) -> None:
        people = self._people
        near = self._state.ranks[people.row]
        self.complete_as(valid_rankings(self._seats.marginal, people.answer, near))

    def redraw(self) -> None:
        self._draw_from(self.sums.marginal)

    def complete_as(self, ranks: np.ndarray) -> None:
        people = self._people
        if (ranks != people.ranks).any():
            people.ranks[...] = ranks
            people.order[...] = np.argsort(ranks)

    def _draw_from(self, marginal: Marginal) -> None:
        people = self._people
        rho = self._state.ranks[people.row]
        theta = people.scale * self._state.theta[people.slot]
        self.complete_as(marginal.draw(self._rng, rho, theta, self.mistake.rate, people.answer))

    def _read_parameters(self, point: Point) -> None:
        seats = self._seats
        seats.check()
        if seats.rows.varies:
            self._people.row[:] = seats.places()[0][self._who]
        self.mistake.read(point)

    def _parameters(self) -> np.ndarray:
        rows = self._people.row if self._seats.rows.varies else np.zeros(0)
        return np.concatenate([self._state.theta[self._slots], self.mistake.rate, rows])


def scattered(marginal: Marginal, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A ranking that agrees with each of some answers, and is otherwise random."""
    near = rng.permuted(np.tile(np.arange(marginal.n_items), (len(answers), 1)), axis=1)
    return valid_rankings(marginal, answers, near)
