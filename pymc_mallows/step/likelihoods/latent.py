"""Incomplete answers that the chain completes with latent rankings."""

from collections.abc import Sequence

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.data.answers import is_complete
from pymc_mallows.distributions.latent import latent_of
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.incomplete import Marginal, valid_rankings
from pymc_mallows.families.mallows.incomplete.sums import step_costs
from pymc_mallows.families.mallows.incomplete.sweeps import swap_costs
from pymc_mallows.sampler.kernels.latent import Latent, new_assessors
from pymc_mallows.sampler.kernels.routes import (
    plan_latent,
)
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.likelihoods.latent_sums import LatentSums
from pymc_mallows.step.likelihoods.mistake import MistakeRate
from pymc_mallows.step.likelihoods.seats import Seats
from pymc_mallows.step.terms import Term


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
