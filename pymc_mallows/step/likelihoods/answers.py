"""Incomplete answers, summed out where that is cheap and otherwise completed in the chain."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.graph import Variable
from scipy import special

from pymc_mallows.distributions.latent import latent_of
from pymc_mallows.distributions.mistakes import HALF_INTERVAL, MistakeProbabilityRV
from pymc_mallows.errors import RankingError
from pymc_mallows.permutations.incomplete import Marginal, valid_rankings
from pymc_mallows.permutations.incomplete.marginal import is_complete
from pymc_mallows.permutations.incomplete.sums import step_costs
from pymc_mallows.permutations.incomplete.sweeps import swap_costs
from pymc_mallows.permutations.sampling.latent import Latent, new_assessors
from pymc_mallows.permutations.sampling.routes import Route, choose_route, plan_latent, route_costs
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.permutations.sampling.summed import Groups, Summed, group_answers
from pymc_mallows.permutations.sampling.tables import Tables
from pymc_mallows.permutations.sampling.top_lists import top_lists
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term


def answers_plugin(inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]) -> Plugin:
    """The plug-in that suits the answers."""
    seats, observed = Seats(inputs, term, slots), term.op.observed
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

    def __init__(self, inputs: Inputs, term: Term, slots: Slots) -> None:
        self.name = term.variable.name
        self.observed = term.op.observed
        self.marginal: Marginal = term.op.observed.marginal
        self.rows, self.mistake = inputs.add(term.rows), inputs.add(term.extra[0])
        self._use = slots.uses.get(term)
        self._precision = self._use.scale if self._use else inputs.add(term.precision)
        self._held = np.zeros(0) if self._use else slots.hold(self._precision)

    @functools.cached_property
    def answer(self) -> np.ndarray:
        return self.observed.answer_index

    @property
    def vary(self) -> bool:
        """Whether another step can change any of it."""
        return self.rows.varies or self._precision.varies or self.mistake.varies

    def check(self) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        if not (self._precision.value >= 0).all():
            raise RankingError(f"The precision of {self.name!r} must be at least 0.")
        if not 0 <= self.mistake.value.item() <= 0.5:
            raise RankingError(f"The mistake probability of {self.name!r} must be from 0 to 0.5.")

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
            np.zeros((n_rows, 0, 2, marginal.n_items), np.int64),
            np.zeros(n_rows, np.int64),
        ), sum(map(distance.move_cost, tables))


class ExactPlugin(Plugin):
    annealed = True

    def __init__(self, seats: Seats, route: Route) -> None:
        super().__init__()
        self._seats, self._route, self._mistake = seats, route, np.zeros(1)

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        self._n_rows = len(state.ranks)
        self._build()
        self._read_parameters()

    def read(self, point: Point) -> None:
        if self._seats.vary:
            self._read_parameters()

    def _read_parameters(self) -> None:
        self._seats.check()
        self._mistake[:] = self._seats.mistake.value
        if self._seats.rows.varies and (self._rows != self._seats.rows.value).any():
            self._build()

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
            compiled = Summed(sums, groups, tables, self._mistake, *caches)
        self.compiled, counts = compiled, seats.observed.answer_counts
        proposal, self.round_cost = route_costs(self._route, marginal, counts, len(groups.row))
        self.proposal_cost = (proposal + table_cost) / self._n_rows


class LatentPlugin(Plugin):
    """The rankings are its own, unless the model has a variable for them.

    Other steps then see the marginal likelihood. If one of them moves a parameter, the rankings
    are drawn afresh, which makes its move a collapsed Gibbs step.
    """

    annealed = True
    patience = 4.0

    def __init__(
        self, seats: Seats, inputs: Inputs, term: Term, offered: Sequence[Variable]
    ) -> None:
        super().__init__()
        graph, self._seats = inputs.graph, seats
        self._latent_name = self._mistake_name = ""
        if (latent := latent_of(graph.model, term.variable)) in offered:
            self.variables.append(latent)
            self._latent_name = graph.name(latent)
        for rate in graph.parents(term.extra[0]).intersection(offered):
            if (
                isinstance(rate.owner.op, MistakeProbabilityRV)
                and graph.model.rvs_to_transforms[rate] is HALF_INTERVAL
                and graph.shape(rate) == ()
                and graph.children(rate) == [term.variable]
                and graph.replay(term.extra[0], rate, np.zeros(1)) is not None
                and not graph.parents(*rate.owner.inputs)
                and rate not in graph.parents(term.centre, term.precision)
            ):
                self.variables.append(rate)
                self._mistake_name = graph.name(rate)
                self._prior = [inputs.add(x) for x in rate.owner.op.dist_params(rate.owner)]
                inputs.drop(seats.mistake)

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
            near = rng.permuted(np.tile(np.arange(n_items), (len(answer), 1)), axis=1)
            ranks = valid_rankings(marginal, answer, near)
        row, slot, scale = (x[self._who] for x in seats.places())
        self._people = people = new_assessors(answer, row, slot, scale, ranks, n_rows)
        tables, table_cost = seats.tables(seats.groups(tabled), n_rows)
        self._mistake, plan = np.zeros(1), plan_latent(marginal, np.bincount(seats.answer))
        prior = [float(x.value) for x in self._prior] if self._mistake_name else [0.0, 0.0]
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
            self._mistake,
            np.array(prior),
            np.zeros(n_items, np.int64),
        )
        self._slots = np.unique(slot)
        self._read_parameters(point)
        self._seen = self._parameters()
        self.private = {"ranks": people.ranks, "order": people.order, "seen": self._seen}
        self.shifts = tabled.any() or not step_costs(distance, n_items)
        self.proposal_cost = (plan.proposal_cost + table_cost) / n_rows
        self.round_cost = plan.round_cost

    def read(self, point: Point) -> None:
        people = self._people
        if not (self._seats.vary or self._latent_name):
            self._read_mistake(point)
            return
        self._read_parameters(point)
        if self._latent_name:
            ranks = point[self._latent_name][self._who]
        elif np.allclose(self._seen, self._parameters(), rtol=1e-9, atol=0):
            return
        else:
            rho, theta = self._state.ranks[people.row], self._state.theta[people.slot]
            at = rho, people.scale * theta, self._mistake, people.answer
            ranks = self._seats.marginal.draw(self._rng, *at)
        if (ranks != people.ranks).any():
            people.ranks[...], people.order[...] = ranks, np.argsort(ranks)

    def write(self, point: Point) -> None:
        if self._seats.vary:
            self._seen[:] = self._parameters()
        if self._latent_name:
            point[self._latent_name] = ranks = point[self._latent_name].copy()
            ranks[self._who] = self._people.ranks
        if self._mistake_name:
            log_odds = special.logit(2 * self._mistake[0])
            point[self._mistake_name] = np.array(log_odds, point[self._mistake_name].dtype)

    def watched(self) -> np.ndarray:
        return self._mistake

    def _read_parameters(self, point: Point) -> None:
        seats = self._seats
        seats.check()
        if seats.rows.varies:
            self._people.row[:] = seats.places()[0][self._who]
        self._mistake[:] = seats.mistake.value
        self._read_mistake(point)

    def _read_mistake(self, point: Point) -> None:
        if self._mistake_name:
            self._mistake[0] = special.expit(point[self._mistake_name]) / 2

    def _parameters(self) -> np.ndarray:
        rows = self._people.row if self._seats.rows.varies else np.zeros(0)
        return np.concatenate([self._state.theta[self._slots], self._mistake, rows])
