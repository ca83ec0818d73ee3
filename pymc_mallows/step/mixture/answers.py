"""The three forms that a mixture's answers take in the chain."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from pytensor.graph import Variable
from scipy import special

from pymc_mallows.data import Rankings, check_rankings
from pymc_mallows.data.answers import is_complete
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.families.mallows.incomplete.marginal import Probabilities
from pymc_mallows.sampler.kernels.mixture import (
    Clusters,
    CompleteComponents,
    SummedComponents,
)
from pymc_mallows.sampler.kernels.routes import Route, choose_route
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.tables import Tables, empty_list
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.likelihoods.latent import LatentPlugin, scattered
from pymc_mallows.step.likelihoods.latent_sums import total_variance
from pymc_mallows.step.likelihoods.seats import Seats
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term

_SUMS_PREFERRED = 250  # nanoseconds for each assessor, up to which exact sums beat latent rankings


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
            empty_list(n_rows, 0),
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
        self.rankings = scattered(marginal, answers, rng)
        self.components = _summed_components(marginal, answers, self.rankings, np.zeros(1))
        self.weigh_cost = marginal.work + 15.0 * len(answers)
        self.read(point)

    def read(self, point: Point) -> None:
        self.components.mistake[:] = self._mistake.value


def _summed_components(
    marginal: Marginal, answers: np.ndarray, rankings: np.ndarray, mistake: np.ndarray
) -> SummedComponents:
    sums, index = marginal.in_one_part
    place = np.where(is_complete(marginal.answers), -1, index)[answers]
    kernels = marginal.distance.kernels(marginal.n_items)
    return SummedComponents(kernels, rankings, sums, place, mistake)


class _LabelledSeats(Seats):
    """Each assessor sits in the cluster of their label."""

    def __init__(
        self,
        inputs: Inputs,
        term: Term,
        slots: Slots,
        offered: Sequence[Variable],
        clusters: Clusters,
    ) -> None:
        super().__init__(inputs, term, slots, offered)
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
        self._seats = _LabelledSeats(inputs, term, slots, offered, clusters)
        self._latent = LatentPlugin(self._seats, inputs, term, offered)
        self.variables = self._latent.variables
        self.holds_mistake = self._seats.mistake.varies
        self.labels = self._seats.labels
        self.rate = self._seats.mistake.rate
        self.sums = self._latent.sums

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        seats, latent = self._seats, self._latent
        seats.labels[:] = np.arange(len(seats.labels)) % len(self._clusters.row)
        latent.start(point, state, rng)
        self._compiled = cast(Any, latent.compiled)
        self.rankings, self.counts = self._compiled.assessors.ranks, np.ones(len(seats.labels))
        self.components = CompleteComponents(self._compiled.distance, self.rankings)
        self.private = latent.private | {"labels": seats.labels}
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

    def scatter(self) -> None:
        """Forget what the rankings have learnt from the clusters."""
        self._latent.scatter()

    def summed_components(self) -> SummedComponents:
        """With a row for each assessor, as ``components`` has. The sums must be exact."""
        return _summed_components(self.sums.marginal, self._seats.answer, self.rankings, self.rate)

    def summing_cost(self) -> float:
        """Rough nanoseconds to sum out every assessor's ranking under one cluster."""
        return self.sums.cost * len(self.labels) / self._seats.marginal.n_answers

    def log_likelihood(self, state: State, offsets: np.ndarray) -> Evaluation:
        """With the labels and the rankings summed out."""
        found = self._probabilities(self.sums.marginal, state)
        terms = self._log_terms(found, offsets)
        variance = total_variance(found, self._seats.observed.answer_counts).max()
        return Evaluation(np.logaddexp.reduce(terms)[None], float(np.sqrt(variance)))

    def draw_labels(self, state: State, offsets: np.ndarray, rng: np.random.Generator) -> None:
        """With the rankings summed out, so they must be drawn afresh next."""
        found = self._probabilities(self._seats.marginal, state)
        terms = self._log_terms(found, offsets)
        self._seat(rng.multinomial(1, special.softmax(terms, axis=0).T).argmax(axis=1))

    def redraw(self) -> None:
        self._latent.redraw()

    def read_mistake(self, point: Point) -> None:
        self._seats.mistake.read(point)

    def _log_terms(self, found: Probabilities, offsets: np.ndarray) -> np.ndarray:
        """The log probability of each (cluster, assessor)."""
        return found.log[:, self._seats.answer] + self._clusters.log_weights[:, None] + offsets

    def _probabilities(self, marginal: Marginal, state: State) -> Probabilities:
        """With the axes (cluster, distinct answer)."""
        clusters = self._clusters
        theta = clusters.scale * state.theta[clusters.slot]
        return marginal.probabilities(state.ranks[clusters.row, None], theta[:, None], self.rate[0])

    def _seat(self, labels: np.ndarray) -> None:
        people = self._compiled.assessors
        self._seats.labels[:] = labels
        people.row[:], people.slot[:], people.scale[:] = self._seats.places()
