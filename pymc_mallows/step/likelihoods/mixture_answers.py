"""The three forms that a mixture's answers take in the chain."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from pytensor.graph import Variable
from scipy import special

from pymc_mallows.data import Rankings, check_rankings
from pymc_mallows.permutations.incomplete import Marginal, valid_rankings
from pymc_mallows.permutations.incomplete.marginal import is_complete
from pymc_mallows.permutations.sampling.mixture import (
    Clusters,
    CompleteComponents,
    SummedComponents,
)
from pymc_mallows.permutations.sampling.routes import Route, choose_route
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.permutations.sampling.tables import Tables
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.answers import LatentPlugin, Seats
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term

_SUMS_PREFERRED = 250  # nanoseconds for each assessor, up to which exact sums beat latent rankings
_ESTIMATE = 1e5  # rough nanoseconds for an item of an answer whose sum is estimated


class Answers(Plugin):
    """After ``start``: the ``components``, their ``counts``, and a ranking for each of them."""

    components: Any
    counts: np.ndarray
    rankings: np.ndarray
    batch: tuple[int, ...]  # the shape of the assessors
    can_label = True  # whether ``members`` exists
    fixed = True  # whether the components never change
    weigh_cost = 0.0  # rough nanoseconds for one cluster with a new consensus

    def __init__(self, term: Term, clusters: Clusters, merge: bool) -> None:
        super().__init__()
        self._distance, self._clusters, self._merge = term.op.distance, clusters, merge
        if hasattr(term.op, "observed"):
            self.batch = term.op.observed.shape[:1]

    def members(self, shares: np.ndarray, n_rows: int) -> Any:
        """The likelihood when ``shares[cluster, answer]`` assessors are in each cluster."""
        raise NotImplementedError

    def _count(self, answer_index: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Set the counts, in rising order, and return the answers that they count."""
        answers = np.argsort(counts, kind="stable") if self._merge else answer_index
        self.counts = counts[answers].astype(float) if self._merge else np.ones(len(answers))
        return answers


def mixture_answers(
    inputs: Inputs,
    term: Term,
    slots: Slots,
    offered: Sequence[Variable],
    clusters: Clusters,
    merge: bool,
) -> Answers:
    """With ``merge``, assessors who gave the same answer need not be told apart."""
    if (observed := getattr(term.op, "observed", None)) is None:
        return Complete(inputs, term, clusters, merge)
    marginal, counts = observed.marginal, observed.answer_counts
    if choose_route(marginal, counts, 1, observed.method) is not Route.LATENT and (
        observed.method == "exact" or marginal.work < _SUMS_PREFERRED * max(observed.shape[0], 40)
    ):
        return Summed(inputs, term, clusters, merge)
    return Completed(inputs, term, slots, offered, clusters)


class Complete(Answers):
    def __init__(self, inputs: Inputs, term: Term, clusters: Clusters, merge: bool) -> None:
        super().__init__(term, clusters, merge)
        self._name, self._value = term.variable.name, inputs.add(term.other)
        self._row_counts = term.counts

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        n_items = state.ranks.shape[1]
        ranks = check_rankings(self._value.value, f"the value of {self._name!r}")
        data, self.batch = Rankings.from_ranks(ranks.reshape(-1, n_items)), ranks.shape[:-1]
        counts = np.bincount(data.answer_index, np.broadcast_to(self._row_counts, len(data)))
        self.rankings = data.answers.low[self._count(data.answer_index, counts)].astype(np.int64)
        self.components = CompleteComponents(self._distance.kernels(n_items), self.rankings)
        self.weigh_cost = float(self.rankings.size)
        self.proposal_cost = self._distance.move_cost(
            self._distance.tabulate(self.rankings, self.counts)
        ) / len(self._clusters.row)

    def members(self, shares: np.ndarray, n_rows: int) -> Tables:
        clusters, tables = self._clusters, []
        by_row = np.argsort(clusters.row)
        for k in by_row:
            who = np.flatnonzero(shares[k])
            weights = clusters.scale[k] * shares[k].take(who)
            tables.append(self._distance.tabulate(self.rankings.take(who, axis=0), weights))
        bounds = np.cumsum([0, *map(len, tables)])
        return Tables(
            self.components.distance,
            np.searchsorted(clusters.row[by_row], np.arange(n_rows + 1)),
            np.column_stack([clusters.slot[by_row], bounds[:-1], bounds[1:]]),
            np.concatenate(tables),
            np.zeros((n_rows, 0, 2, 0), np.int64),
            np.zeros(n_rows, np.int64),
        )


class Summed(Answers):
    can_label = False

    def __init__(self, inputs: Inputs, term: Term, clusters: Clusters, merge: bool) -> None:
        super().__init__(term, clusters, merge)
        self._observed, self._mistake = term.op.observed, inputs.add(term.extra[0])
        self.fixed = not self._mistake.varies

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        marginal: Marginal = self._observed.marginal
        answers = self._count(self._observed.row_answers, self._observed.answer_counts)
        sums, index = marginal.in_one_part
        index = np.where(is_complete(marginal.answers), -1, index)[answers]
        self.rankings = _scattered(marginal, answers, rng)
        kernels = self._distance.kernels(marginal.n_items)
        self.components = SummedComponents(kernels, self.rankings, sums, index, np.zeros(1))
        self.weigh_cost = marginal.work + 15.0 * len(answers)
        self.read(point)

    def read(self, point: Point) -> None:
        self.components.mistake[:] = self._mistake.value


class _LabelledSeats(Seats):
    """Each assessor sits in the cluster of their label."""

    def __init__(self, inputs: Inputs, term: Term, slots: Slots, clusters: Clusters) -> None:
        super().__init__(inputs, term, slots)
        self.rows, self._clusters = copy.copy(self.rows), clusters
        self.rows.varies = True
        self.labels = np.zeros(len(self.answer), np.int64)

    def places(self) -> list[np.ndarray]:
        clusters = self._clusters
        return [x[self.labels] for x in (clusters.row, clusters.slot, clusters.scale)]


class Completed(Answers):
    """Each assessor has a latent ranking, which the mixture takes for their answer."""

    fixed = False

    def __init__(
        self,
        inputs: Inputs,
        term: Term,
        slots: Slots,
        offered: Sequence[Variable],
        clusters: Clusters,
    ) -> None:
        super().__init__(term, clusters, merge=False)
        self._seats = _LabelledSeats(inputs, term, slots, clusters)
        self._latent = LatentPlugin(self._seats, inputs, term, offered)
        self.variables = self._latent.variables
        self.holds_mistake = self._seats.mistake.varies and not self.variables

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        seats, latent = self._seats, self._latent
        seats.labels[:] = np.arange(len(seats.labels)) % len(self._clusters.row)
        latent.start(point, state, rng)
        self._compiled = cast(Any, latent.compiled)
        self.rankings, self.counts = self._compiled.assessors.ranks, np.ones(len(seats.labels))
        self.components = CompleteComponents(self._compiled.distance, self.rankings)
        self.private = latent.private | {"labels": seats.labels}
        self.mistake = self._compiled.mistake
        self.sums_cost = min(seats.marginal.work, _ESTIMATE * seats.marginal.answers.low.size)
        self.shifts, self.weigh_cost = latent.shifts, float(self.rankings.size)
        self.proposal_cost, self.round_cost = latent.proposal_cost, latent.round_cost

    def read(self, point: Point) -> None:
        self._seat(self._seats.labels)
        self._latent.read(point)

    def write(self, point: Point) -> None:
        self._latent.write(point)

    def watched(self) -> np.ndarray:
        return self._latent.watched()

    def members(self, shares: np.ndarray, n_rows: int) -> Any:
        self._seat(shares.argmax(axis=0))
        return self._compiled

    def scatter(self, rng: np.random.Generator) -> None:
        """Forget what the rankings have learnt from the clusters."""
        self.complete_as(_scattered(self._seats.marginal, self._seats.answer, rng))

    def complete_as(self, rankings: np.ndarray) -> None:
        self.rankings[...], self._compiled.assessors.order[...] = rankings, np.argsort(rankings)

    def log_terms(self, state: State, offsets: np.ndarray) -> np.ndarray:
        """The (cluster, assessor) log probabilities, with the rankings summed out."""
        clusters, seats = self._clusters, self._seats
        rho, theta = state.ranks[clusters.row], clusters.scale * state.theta[clusters.slot]
        found = seats.marginal.probabilities(rho[:, None], theta[:, None], self.mistake[0])
        return found.log[:, seats.answer] + clusters.log_weights[:, None] + offsets

    def redraw(self, state: State, offsets: np.ndarray, rng: np.random.Generator) -> None:
        """Other steps see neither labels nor rankings, so both follow their moves afresh."""
        if self.holds_mistake:
            self.mistake[:] = self._seats.mistake.value
        shares = special.softmax(self.log_terms(state, offsets), axis=0)
        self._seats.labels[:] = rng.multinomial(1, shares.T).argmax(axis=1)

    def _seat(self, labels: np.ndarray) -> None:
        people = self._compiled.assessors
        self._seats.labels[:] = labels
        people.row[:], people.slot[:], people.scale[:] = self._seats.places()


def _scattered(marginal: Marginal, answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    near = rng.permuted(np.tile(np.arange(marginal.n_items), (len(answers), 1)), axis=1)
    return valid_rankings(marginal, answers, near)
