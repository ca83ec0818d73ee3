"""Exact sums over a list of all the rankings that agree with an answer. Any distance will do."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.families.mallows.incomplete.lattice import AgreeingRankings
from pymc_mallows.families.mallows.incomplete.sums import (
    SMALLEST_TOTAL,
    AnswerSum,
    Setting,
    fill_decay,
)
from pymc_mallows.numerics.distinct import distinct_rows
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform


@jit_methods
class ListedSums(NamedTuple):
    """``Sums`` over lists, which have an *entry* for each ranking that agrees with an answer.

    Answers have many rankings in common, so each distinct ranking is stored once, and its distance
    is measured when a setting first needs it.
    """

    distance: DistanceKernels
    rankings: np.ndarray  # (distinct, n) int64

    entry_start: np.ndarray  # (m + 1,): where each answer's entries start
    entry_ranking: np.ndarray  # (entries,): a row of the rankings
    entry_contradictions: np.ndarray  # (entries,)

    # For the present setting.
    setting_number: np.ndarray  # (1,): how many settings have begun
    measured_in: np.ndarray  # (distinct,): the number of the setting that the next two belong to
    ranking_distance: np.ndarray  # (distinct,): to the consensus
    ranking_decay: np.ndarray  # (distinct,): exp(-theta * that distance)
    contradiction_decay: np.ndarray  # [k]: exp(-penalty * k)

    weights: np.ndarray  # of the entries of the answer summed last, up to a common factor

    def begin_setting(self, at: Setting) -> None:
        self.setting_number[0] += 1
        fill_decay(self.contradiction_decay, at.penalty)

    def sum_answer(self, answer: int, at: Setting, seed: int) -> AnswerSum:
        first = self.entry_start[answer]
        total = 0.0
        distance = 0.0
        contradictions = 0.0
        for entry in range(first, self.entry_start[answer + 1]):
            ranking = np.uint64(self.entry_ranking[entry])
            if self.measured_in[ranking] != self.setting_number[0]:
                self.measure(ranking, at)
            contradicted = self.entry_contradictions[entry]
            weight = self.ranking_decay[ranking] * self.contradiction_decay[np.uint64(contradicted)]
            self.weights[np.uint64(entry - first)] = weight
            total += weight
            distance += weight * self.ranking_distance[ranking]
            contradictions += weight * contradicted
        if total < SMALLEST_TOTAL:
            return self.sum_in_logs(answer, at)
        return AnswerSum(
            log_total=math.log(total),
            mean_distance=distance / total,
            mean_contradictions=contradictions / total,
            error=0.0,
        )

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        """Each entry replaces the choice with its share of the weight so far."""
        first = self.entry_start[answer]
        total = 0.0
        chosen = 0
        for entry in range(first, self.entry_start[answer + 1]):
            weight = self.weights[entry - first]
            total += weight
            if uniform(stream) * total < weight:
                chosen = self.entry_ranking[entry]
        for item in range(len(ranks)):
            ranks[item] = self.rankings[chosen, item]

    def measure(self, ranking: np.uint64, at: Setting) -> None:
        self.measured_in[ranking] = self.setting_number[0]
        self.ranking_distance[ranking] = self.distance.between(at.rho, self.rankings[ranking])
        self.ranking_decay[ranking] = math.exp(-at.theta * self.ranking_distance[ranking])

    def sum_in_logs(self, answer: int, at: Setting) -> AnswerSum:
        """The sum of an answer whose rankings have been measured, and whose weights underflow."""
        first = self.entry_start[answer]
        entries = range(first, self.entry_start[answer + 1])
        log_scale = -math.inf
        for entry in entries:
            log_scale = max(log_scale, self.log_weight(entry, at))
        total = 0.0
        distance = 0.0
        contradictions = 0.0
        for entry in entries:
            weight = math.exp(self.log_weight(entry, at) - log_scale)
            self.weights[entry - first] = weight
            total += weight
            distance += weight * self.ranking_distance[self.entry_ranking[entry]]
            contradictions += weight * self.entry_contradictions[entry]
        return AnswerSum(
            log_total=log_scale + math.log(total),
            mean_distance=distance / total,
            mean_contradictions=contradictions / total,
            error=0.0,
        )

    def log_weight(self, entry: int, at: Setting) -> float:
        distance = self.ranking_distance[self.entry_ranking[entry]]
        return -at.theta * distance - at.penalty * self.entry_contradictions[entry]


def listed_sums(distance: Distance, n_answers: int, listed: AgreeingRankings) -> ListedSums:
    distinct = distinct_rows(listed.ranks)
    n_distinct = len(distinct.first)
    entry_start = np.searchsorted(listed.answer, np.arange(n_answers + 1))
    return ListedSums(
        distance=distance.kernels(listed.ranks.shape[1]),
        rankings=listed.ranks[distinct.first].astype(np.int64),
        entry_start=entry_start,
        entry_ranking=distinct.inverse,
        entry_contradictions=listed.contradictions,
        setting_number=np.zeros(1, np.int64),
        measured_in=np.zeros(n_distinct, np.int64),
        ranking_distance=np.zeros(n_distinct),
        ranking_decay=np.zeros(n_distinct),
        contradiction_decay=np.zeros(listed.contradictions.max(initial=0) + 1),
        weights=np.zeros(np.diff(entry_start).max()),
    )
