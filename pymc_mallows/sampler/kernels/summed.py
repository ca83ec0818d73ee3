"""Incomplete answers in the chain, with the unstated ranks summed out at every proposal."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.incomplete.constraints import pair_penalty
from pymc_mallows.families.mallows.incomplete.sums import Setting, Sums
from pymc_mallows.numerics.jit import jitable
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.mistake import Mistake
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.tables import Tables


class Groups(NamedTuple):
    """Assessors who share the consensus ``row`` and the precision ``scale * theta[slot]``."""

    row: np.ndarray
    slot: np.ndarray
    scale: np.ndarray
    start: np.ndarray  # (group + 1,): where each group's entries start
    entry: np.ndarray  # an answer that the group gave
    weight: np.ndarray  # and how often


def group_answers(
    answer: np.ndarray, row: np.ndarray, slot: np.ndarray, scale: np.ndarray
) -> Groups:
    """Count the assessors' answers in each group. The groups are sorted by row."""
    order = np.lexsort((answer, scale, slot, row))
    answer, row, slot, scale = answer[order], row[order], slot[order], scale[order]
    opens = np.any([np.diff(x, prepend=-1) != 0 for x in (row, slot, scale)], axis=0)
    first = np.flatnonzero(opens | (np.diff(answer, prepend=-1) != 0))
    return Groups(
        row[opens].astype(np.int64),
        slot[opens].astype(np.int64),
        scale[opens].astype(float),
        np.append(np.flatnonzero(opens[first]), len(first)),
        answer[first].astype(np.int64),
        np.diff(first, append=len(answer)).astype(float),
    )


@jitable
def moved(position: int, source: int, target: int, shift: bool) -> int:
    """Where ``State.move`` takes the item at a position."""
    if position == source:
        return target
    if shift:
        return position - (source < position <= target) + (target <= position < source)
    return source if position == target else position


@likelihood
class Summed(NamedTuple):
    """Any answers whose exact sums are cheap."""

    sums: Sums
    groups: Groups
    complete: Tables  # the assessors who leave nothing to sum
    mistake: Mistake
    current: np.ndarray  # each group's log sum, or NaN once it is out of date
    proposed: np.ndarray
    spare: np.ndarray  # (item,)

    def prepare(self, state: State) -> None:
        for group in range(len(self.current)):
            self.current[group] = math.nan

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        groups, gain = self.groups, self.complete.gain(state, row, source, target, shift)
        penalty = pair_penalty(self.mistake.rate[0])
        for item in range(len(self.spare)):
            self.spare[item] = moved(state.ranks[row, item] - 1, source, target, shift) + 1
        for group in range(len(groups.row)):
            if groups.row[group] != row:
                continue
            for known in range(0 if math.isnan(self.current[group]) else 1, 2):
                rho = self.spare if known else state.ranks[row]
                results = self.proposed if known else self.current
                theta = state.theta[groups.slot[group]]
                results[group] = _log_sum(self, group, rho, theta, penalty)
            gain += self.proposed[group] - self.current[group]
        return gain

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        for group in range(len(self.current)):
            if self.groups.row[group] == row:
                self.current[group] = self.proposed[group]

    def move_mistake(self, state: State) -> None:
        if self.mistake.is_sampled:
            self.mistake.resample(state, self)
            self.prepare(state)

    def log_weight(self, state: State, penalty: float) -> float:
        groups = self.groups
        total = 0.0
        for group in range(len(groups.row)):
            rho = state.ranks[groups.row[group]]
            total += _log_sum(self, group, rho, state.theta[groups.slot[group]], penalty)
        return total

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        self.complete.add_energy(state, energy)

    def log_density(self, state: State, slot: int, theta: float) -> float:
        penalty = pair_penalty(self.mistake.rate[0])
        total = 0.0
        for group in range(len(self.current)):
            if self.groups.slot[group] == slot:
                total += _log_sum(self, group, state.ranks[self.groups.row[group]], theta, penalty)
                self.current[group] = math.nan
        return total


@jitable
def _log_sum(summed: Summed, group: int, rho: np.ndarray, theta: float, penalty: float) -> float:
    groups, total = summed.groups, 0.0
    at = Setting(rho, groups.scale[group] * theta, penalty)
    summed.sums.begin_setting(at)
    for entry in range(groups.start[group], groups.start[group + 1]):
        total += groups.weight[entry] * summed.sums.sum_answer(groups.entry[entry], at, 0)[0]
    return total
