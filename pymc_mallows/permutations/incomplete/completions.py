"""Answers that leave so few rankings open that they can be listed. Any distance can sum these."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.permutations.distances.base import Distance, DistanceKernels
from pymc_mallows.permutations.incomplete.sums import Setting
from pymc_mallows.permutations.jit import jit_methods
from pymc_mallows.permutations.stream import uniform


@jit_methods
class ListedSums(NamedTuple):
    """``Sums`` over ``rankings[member[start[answer]:start[answer + 1]]]``."""

    distance: DistanceKernels
    rankings: np.ndarray  # (distinct, n) int64
    start: np.ndarray  # (m + 1,)
    member: np.ndarray
    broken: np.ndarray  # the stated pairs that each member contradicts
    measured: np.ndarray  # (distinct, 2): the distance, and the setting that it was measured for
    settings: np.ndarray  # (1,): how many have begun
    weights: np.ndarray  # of the last answer's members, relative to the largest

    def begin_setting(self, at: Setting) -> None:
        self.settings[0] += 1

    def sum_answer(self, answer: int, at: Setting, seed: int) -> tuple[float, float, float, float]:
        first, last, scale = self.start[answer], self.start[answer + 1], -math.inf
        for entry in range(first, last):
            member = self.member[entry]
            if self.measured[member, 1] != self.settings[0]:
                self.measured[member, 0] = self.distance.between(at.rho, self.rankings[member])
                self.measured[member, 1] = self.settings[0]
            log_weight = -at.theta * self.measured[member, 0] - at.penalty * self.broken[entry]
            self.weights[entry - first], scale = log_weight, max(scale, log_weight)
        total = distance = contradictions = 0.0
        for entry in range(first, last):
            weight = self.weights[entry - first] = math.exp(self.weights[entry - first] - scale)
            total += weight
            distance += weight * self.measured[self.member[entry], 0]
            contradictions += weight * self.broken[entry]
        return scale + math.log(total), distance / total, contradictions / total, 0.0

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        first, total, chosen = self.start[answer], 0.0, 0
        for entry in range(first, self.start[answer + 1]):
            total += self.weights[entry - first]
            if uniform(stream) * total < self.weights[entry - first]:
                chosen = self.member[entry]
        for item in range(len(ranks)):
            ranks[item] = self.rankings[chosen, item]


def listed_sums(
    distance: Distance, m: int, owner: np.ndarray, ranks: np.ndarray, broken: np.ndarray
) -> ListedSums:
    """Store each int16 ranking once. ``owner`` is sorted, and says which of m answers has each."""
    words = np.random.default_rng(0).integers(2**64, size=ranks.shape[1], dtype=np.uint64)
    codes = np.einsum("ri,i->r", ranks.view(np.uint16), words)
    _, first, member = np.unique(codes, return_index=True, return_inverse=True)
    start = np.searchsorted(owner, np.arange(m + 1))
    return ListedSums(
        distance.kernels(ranks.shape[1]),
        ranks[first].astype(np.int64),
        start,
        member,
        broken,
        np.zeros((len(first), 2), np.int64),
        np.zeros(1, np.int64),
        np.zeros(np.diff(start).max()),
    )
