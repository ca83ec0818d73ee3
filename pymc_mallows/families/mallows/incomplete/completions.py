"""Answers that leave so few rankings open that they can be listed. Any distance can sum these."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.families.mallows.incomplete.sums import Setting
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform


@jit_methods
class ListedSums(NamedTuple):
    """``Sums`` over ``rankings[member[start[answer]:start[answer + 1]]]``."""

    distance: DistanceKernels
    rankings: np.ndarray  # (distinct, n) int64
    start: np.ndarray  # (m + 1,)
    member: np.ndarray
    broken: np.ndarray  # the stated pairs that each member contradicts
    far: np.ndarray  # (distinct,): the distance to the consensus
    decay: np.ndarray  # (distinct,): exp(-theta * far)
    measured_for: np.ndarray  # (distinct,): the setting that those two belong to
    odds: np.ndarray  # exp(-penalty * contradictions)
    settings: np.ndarray  # (1,): how many have begun
    weights: np.ndarray  # of the last answer's members, up to a common factor

    def begin_setting(self, at: Setting) -> None:
        self.settings[0] += 1
        for broken in range(len(self.odds)):
            self.odds[broken] = math.exp(-at.penalty * broken)

    def sum_answer(self, answer: int, at: Setting, seed: int) -> tuple[float, float, float, float]:
        first = self.start[answer]
        total = distance = contradictions = 0.0
        for entry in range(first, self.start[answer + 1]):
            member = np.uint64(self.member[entry])
            if self.measured_for[member] != self.settings[0]:
                self.measured_for[member] = self.settings[0]
                self.far[member] = self.distance.between(at.rho, self.rankings[member])
                self.decay[member] = math.exp(-at.theta * self.far[member])
            weight = self.decay[member] * self.odds[np.uint64(self.broken[entry])]
            self.weights[np.uint64(entry - first)] = weight
            total += weight
            distance += weight * self.far[member]
            contradictions += weight * self.broken[entry]
        if total < 1e-150:
            return self.sum_in_logs(answer, at)
        return math.log(total), distance / total, contradictions / total, 0.0

    def sum_in_logs(self, answer: int, at: Setting) -> tuple[float, float, float, float]:
        """The same sums, for members that have been measured and whose weights underflow."""
        first = self.start[answer]
        last = self.start[answer + 1]
        scale = -math.inf
        for entry in range(first, last):
            log_weight = -at.theta * self.far[self.member[entry]] - at.penalty * self.broken[entry]
            self.weights[entry - first] = log_weight
            scale = max(scale, log_weight)
        total = distance = contradictions = 0.0
        for entry in range(first, last):
            weight = self.weights[entry - first] = math.exp(self.weights[entry - first] - scale)
            total += weight
            distance += weight * self.far[self.member[entry]]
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
        distance=distance.kernels(ranks.shape[1]),
        rankings=ranks[first].astype(np.int64),
        start=start,
        member=member,
        broken=broken,
        far=np.zeros(len(first)),
        decay=np.zeros(len(first)),
        measured_for=np.zeros(len(first), np.int64),
        odds=np.zeros(broken.max(initial=0) + 1),
        settings=np.zeros(1, np.int64),
        weights=np.zeros(np.diff(start).max()),
    )
