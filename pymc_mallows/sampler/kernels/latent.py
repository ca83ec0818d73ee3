"""Incomplete answers in the chain, each with a complete ranking that agrees with it."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import (
    Constraints,
    pair_penalty,
)
from pymc_mallows.families.mallows.incomplete.sums import Setting
from pymc_mallows.families.mallows.incomplete.sweeps import sweep, useful_reach
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.mistake import Mistake
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.summed import moved
from pymc_mallows.sampler.kernels.tables import Tables


@jit_methods
class Assessors(NamedTuple):
    """Assessor j has the consensus ``row[j]`` and the precision ``scale[j] * theta[slot[j]]``.

    A likelihood may change ``row`` and ``slot`` between rounds, and then calls ``regroup``.
    """

    answer: np.ndarray
    row: np.ndarray
    slot: np.ndarray
    scale: np.ndarray
    ranks: np.ndarray  # (assessor, item) int64
    order: np.ndarray  # (assessor, position) int64
    members: np.ndarray  # the assessors, by row
    first_member: np.ndarray  # (row + 1,)
    follows: np.ndarray  # whether each one's ranking follows the last proposal

    def regroup(self) -> None:
        for row in range(len(self.first_member)):
            self.first_member[row] = 0
        for row in self.row:
            self.first_member[row] += 1
        for row in range(1, len(self.first_member)):
            self.first_member[row] += self.first_member[row - 1]
        for assessor in range(len(self.row) - 1, -1, -1):
            self.first_member[self.row[assessor]] -= 1
            self.members[self.first_member[self.row[assessor]]] = assessor


def new_assessors(
    answer: np.ndarray,
    row: np.ndarray,
    slot: np.ndarray,
    scale: np.ndarray,
    ranks: np.ndarray,
    n_rows: int,
) -> Assessors:
    size = len(answer)
    return Assessors(
        np.array(answer, np.int64),
        np.array(row, np.int64),
        np.array(slot, np.int64),
        np.array(scale, float),
        np.array(ranks, np.int64),
        np.argsort(ranks),
        np.zeros(size, np.int64),
        np.zeros(n_rows + 1, np.int64),
        np.zeros(size, bool),
    )


@likelihood
class Latent(NamedTuple):
    """When two items swap in a consensus, they also swap in every ranking whose answer allows it.

    That move is its own inverse and leaves those distances as they were, so assessors who said
    nothing about the two items do not hold them in place.

    With mistakes, half of these swaps also take along the rankings that then contradict more or
    fewer stated pairs. Otherwise rankings that a high theta ties to the consensus could never move.
    """

    distance: DistanceKernels
    constraints: Constraints
    assessors: Assessors
    complete: Tables  # the assessors who need no latent ranking
    swap_costs: np.ndarray
    sweeps: int  # of each latent ranking, in a round
    following_share: float  # of the swaps. Below 1 only under Spearman's distance
    pull: np.ndarray  # (row, item): the sum of theta times the latent rank
    following: np.ndarray  # (1,): whether any ranking may follow the last proposal
    mistake: Mistake
    spare: np.ndarray  # (item,)

    def prepare(self, state: State) -> None:
        self.assessors.regroup()
        self.pull[0, 0] = math.nan

    def refresh(self, state: State) -> None:
        people, constraints = self.assessors, self.constraints
        penalty = pair_penalty(self.mistake.rate[0])
        reach = 1
        last = math.nan
        for j in range(len(people.answer)):
            answer, ranks, order = people.answer[j], people.ranks[j], people.order[j]
            theta = people.scale[j] * state.theta[people.slot[j]]
            if theta != last:
                reach, last = useful_reach(self.swap_costs, theta), theta
            at = Setting(state.ranks[people.row[j]], theta, penalty)
            for _ in range(self.sweeps):
                sweep(constraints, answer, self.distance, at, reach, ranks, order, state.stream)
        self.pull[0, 0] = math.nan

    def move_mistake(self, state: State) -> None:
        if not self.mistake.is_sampled:
            return
        people = self.assessors
        broken = 0
        for j in range(len(people.answer)):
            broken += self.constraints.contradictions(people.answer[j], people.ranks[j])
        self.mistake.resample(state, _Contradictions(broken))

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        people, rho, order = self.assessors, state.ranks[row], state.order[row]
        gain = self.complete.gain(state, row, source, target, shift)
        self.following[0] = shift or uniform(state.stream) < self.following_share
        if not self.following[0]:
            if math.isnan(self.pull[0, 0]):
                self.gather_ranks(state)
            pull = self.pull[row]
            return gain + 2 * (target - source) * (pull[order[source]] - pull[order[target]])
        if shift:
            for item in range(len(rho)):
                self.spare[item] = moved(rho[item] - 1, source, target, shift) + 1
        at_any_price = self.mistake.rate[0] > 0.0 and uniform(state.stream) < 0.5
        penalty = pair_penalty(self.mistake.rate[0])
        a = order[source]
        b = order[target]
        for member in range(people.first_member[row], people.first_member[row + 1]):
            j = people.members[member]
            ranks = people.ranks[j]
            people.follows[j] = False
            if not shift and self.constraints.allows_swap(people.answer[j], ranks, a, b):
                broken = self.constraints.swap_contradictions(people.answer[j], ranks, a, b)
                if broken == 0 or at_any_price:
                    people.follows[j] = True
                    gain -= penalty * broken
                    continue
            if shift:
                change = self.distance.between(self.spare, ranks) - self.distance.between(
                    rho, ranks
                )
            else:
                change = self.distance.swap_change(ranks, rho, order, source, target)
            gain -= people.scale[j] * state.theta[people.slot[j]] * change
        return gain

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        people, a, b = self.assessors, state.order[row, source], state.order[row, target]
        if not self.following[0]:
            return
        for member in range(people.first_member[row], people.first_member[row + 1]):
            j = people.members[member]
            if people.follows[j]:
                rise = (
                    people.scale[j]
                    * state.theta[people.slot[j]]
                    * (people.ranks[j, b] - people.ranks[j, a])
                )
                self.pull[row, a] += rise
                self.pull[row, b] -= rise
                people.ranks[j, a], people.ranks[j, b] = people.ranks[j, b], people.ranks[j, a]
                people.order[j, people.ranks[j, a] - 1] = a
                people.order[j, people.ranks[j, b] - 1] = b

    def gather_ranks(self, state: State) -> None:
        people = self.assessors
        for row in range(len(self.pull)):
            for item in range(self.pull.shape[1]):
                self.pull[row, item] = 0.0
        for j in range(len(people.answer)):
            pull, ranks = self.pull[people.row[j]], people.ranks[j]
            theta = people.scale[j] * state.theta[people.slot[j]]
            for item in range(len(ranks)):
                pull[item] += theta * ranks[item]

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        people = self.assessors
        self.complete.add_energy(state, energy)
        for j in range(len(people.answer)):
            far = self.distance.between(state.ranks[people.row[j]], people.ranks[j])
            energy[people.slot[j]] += people.scale[j] * far


@jit_methods
class _Contradictions(NamedTuple):
    """All that the latent rankings say about the mistake rate."""

    total: int

    def log_weight(self, state: State, penalty: float) -> float:
        return -penalty * self.total
