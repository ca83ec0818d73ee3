"""Importance sampling for answers that are too open to sum exactly.

Draws come straight from the guide where it knows the distance. Where it does not, or where its
weights vary too much, they start uniform and are annealed (Neal, 2001).
"""

import math
import zlib
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import (
    FORBIDDEN,
    Constraints,
    index_answers,
)
from pymc_mallows.families.mallows.incomplete.guide import Guide, new_guide
from pymc_mallows.families.mallows.incomplete.sums import Setting
from pymc_mallows.families.mallows.incomplete.sweeps import swap_costs, sweep, useful_reach
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform

TARGET_ERROR = 0.1  # the standard error of a log probability
_FEWEST_DRAWS, _MOST_DRAWS = 48, 4096
MOST_SWEEPS = 4096


@jit_methods
class EstimatedSums(NamedTuple):
    """``Sums`` whose random numbers depend only on the answer and on the seed given."""

    distance: DistanceKernels
    constraints: Constraints
    guide: Guide
    guided: bool  # whether the guide knows the distance
    most_sweeps: int  # for one annealed draw
    swap_costs: np.ndarray
    seeds: np.ndarray  # (m,)
    stream: np.ndarray
    ranks: np.ndarray
    order: np.ndarray
    chosen: np.ndarray  # one draw, resampled in proportion to its weight

    def begin_setting(self, at: Setting) -> None:
        pass

    def sum_answer(self, answer: int, at: Setting, seed: int) -> tuple[float, float, float, float]:
        self.stream[0] = self.seeds[answer] + seed
        strict = at.penalty >= FORBIDDEN or not len(self.constraints.all_links(answer))
        sweeps, count, enough = 0 if self.guided and strict else 8, _FEWEST_DRAWS, TARGET_ERROR / 4
        while True:
            results = self.estimate(answer, at, strict, sweeps, count)
            if results[3] <= enough or sweeps >= self.most_sweeps:
                return results
            # Start afresh: to draw on until the error looks small would bias the estimate down.
            growth, enough = (
                min(max(4.0, (2.0 * results[3] / TARGET_ERROR) ** 2), 16.0),
                TARGET_ERROR,
            )
            if sweeps == 0 and count < _MOST_DRAWS:
                count = int(count * growth)
            else:
                sweeps = min(int(max(sweeps, 8) * growth * 0.75), self.most_sweeps)
                count = 2 * _FEWEST_DRAWS

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        for item in range(len(ranks)):
            ranks[item] = self.chosen[item]

    def estimate(
        self, answer: int, at: Setting, strict: bool, sweeps: int, count: int
    ) -> tuple[float, float, float, float]:
        constraints, ranks, order = self.constraints, self.ranks, self.order
        start = Setting(at.rho, 0.0 if sweeps else at.theta, FORBIDDEN if strict else 0.0)
        self.guide.fit_hazards(constraints, answer, start, ranks, order)
        scale = -1e305
        total = squares = distance = contradictions = 0.0
        for _ in range(count):
            log_chance = self.guide.fill_ranks(
                constraints, answer, start, ranks, order, self.stream
            )
            if log_chance == math.inf:
                continue
            log_weight, far, broken = self.anneal(answer, start, at, sweeps)
            log_weight -= log_chance
            if log_weight > scale:
                shrink, scale = math.exp(scale - log_weight), log_weight
                total, squares = total * shrink, squares * shrink**2
                distance, contradictions = distance * shrink, contradictions * shrink
            weight = math.exp(log_weight - scale)
            total, squares = total + weight, squares + weight**2
            distance, contradictions = distance + weight * far, contradictions + weight * broken
            if uniform(self.stream) * total < weight:
                for item in range(len(ranks)):
                    self.chosen[item] = ranks[item]
        error = math.sqrt(max(squares / total**2 - 1 / count, 0.0)) if total else math.inf
        # The log of a mean is too small by about half its squared error.
        log_total = scale + math.log(total / count) + error**2 / 2 if total else -math.inf
        return log_total, distance / total, contradictions / total, error

    def anneal(
        self, answer: int, start: Setting, end: Setting, sweeps: int
    ) -> tuple[float, int, int]:
        """Move the ranking between settings, and return its log weight and its two costs."""
        constraints, ranks, order = self.constraints, self.ranks, self.order
        far = self.distance.between(end.rho, ranks)
        broken = 0 if start.penalty else constraints.contradictions(answer, ranks)
        log_weight, heat = -start.theta * far, 0.0
        for step in range(1, sweeps + 1):
            rise = (step / sweeps) ** 2 - heat  # the distance varies less as theta grows
            heat += rise
            log_weight -= rise * (end.theta * far + end.penalty * broken)
            now = Setting(end.rho, heat * end.theta, start.penalty or heat * end.penalty)
            reach = useful_reach(self.swap_costs, now.theta)
            changes = sweep(
                constraints, answer, self.distance, now, reach, ranks, order, self.stream
            )
            far, broken = far + changes[0], broken + changes[1]
        return log_weight, far, broken


def estimated_sums(answers: Answers, distance: Distance, most_sweeps: int) -> EstimatedSums:
    n = answers.low.shape[1]
    pairs = np.split(answers.pairs, answers.pair_start[1:-1])
    seeds = [
        zlib.crc32(b"".join(array.tobytes() for array in arrays))
        for arrays in zip(answers.low, answers.high, pairs, strict=True)
    ]
    guide, guided = new_guide(distance, n, max(map(len, pairs)))
    ranks, order, chosen = np.zeros((3, n), np.int64)
    return EstimatedSums(
        distance.kernels(n),
        index_answers(answers),
        guide,
        guided,
        most_sweeps,
        swap_costs(distance, n),
        np.array(seeds),
        np.zeros(1, np.uint64),
        ranks,
        order,
        chosen,
    )
