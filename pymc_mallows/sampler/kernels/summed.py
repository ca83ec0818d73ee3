"""Incomplete answers in the chain, with the unstated ranks summed out at every proposal."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.incomplete.constraints import pair_penalty
from pymc_mallows.families.mallows.incomplete.sums import Setting, Sums
from pymc_mallows.numerics.jit import jitable_out_of_line
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.mistake import Mistake
from pymc_mallows.sampler.kernels.state import Groups, Move, State
from pymc_mallows.sampler.kernels.tables import Tables

# A group's log likelihood at the chain's state, and after the last proposal.
MEMO = np.dtype(
    [("is_known", np.bool_), ("current", np.float64), ("proposed", np.float64)], align=True
)


@likelihood
class Summed(NamedTuple):
    """Any answers whose exact sums are cheap."""

    sums: Sums
    groups: Groups  # whose answers are numbered as in ``sums``
    complete: Tables  # the assessors who leave nothing to sum
    mistake: Mistake
    memo: np.ndarray  # (group,) of MEMO
    moved: np.ndarray  # (item,): room for the proposed consensus

    def prepare(self, state: State) -> None:
        for group in range(len(self.memo)):
            self.memo[group].is_known = False

    def log_ratio(self, state: State, move: Move) -> float:
        assignment = self.groups.assignment
        rho = state.ranks[move.row]
        penalty = pair_penalty(self.mistake.rate[0])
        move.write_moved(rho, self.moved)
        log_ratio = self.complete.log_ratio(state, move)
        for group in range(len(self.memo)):
            if assignment.row[group] != move.row:
                continue
            memo = self.memo[group]
            theta = assignment.precision(state, group)
            if not memo.is_known:
                memo.current = _log_sum(self.sums, self.groups, group, Setting(rho, theta, penalty))
                memo.is_known = True
            proposal = Setting(self.moved, theta, penalty)
            memo.proposed = _log_sum(self.sums, self.groups, group, proposal)
            log_ratio += memo.proposed - memo.current
        return log_ratio

    def accept(self, state: State, move: Move) -> None:
        for group in range(len(self.memo)):
            if self.groups.assignment.row[group] == move.row:
                self.memo[group].current = self.memo[group].proposed

    def resample_mistake(self, state: State) -> None:
        if self.mistake.is_sampled:
            self.mistake.resample(state, self)
            self.prepare(state)

    def log_at_penalty(self, state: State, penalty: float) -> float:
        assignment = self.groups.assignment
        total = 0.0
        for group in range(len(self.memo)):
            rho = state.ranks[assignment.row[group]]
            setting = Setting(rho, assignment.precision(state, group), penalty)
            total += _log_sum(self.sums, self.groups, group, setting)
        return total

    def add_distances(self, state: State, distances: np.ndarray) -> None:
        self.complete.add_distances(state, distances)

    def nonlinear_part(self, state: State, slot: int, theta: float) -> float:
        assignment = self.groups.assignment
        penalty = pair_penalty(self.mistake.rate[0])
        total = 0.0
        for group in range(len(self.memo)):
            if assignment.slot[group] == slot:
                rho = state.ranks[assignment.row[group]]
                setting = Setting(rho, assignment.scale[group] * theta, penalty)
                total += _log_sum(self.sums, self.groups, group, setting)
                self.memo[group].is_known = False
        return total


@jitable_out_of_line
def _log_sum(sums: Sums, groups: Groups, group: int, at: Setting) -> float:
    """The log likelihood of one group's answers, without the normalisers."""
    sums.begin_setting(at)
    total = 0.0
    for entry in range(groups.start[group], groups.start[group + 1]):
        found = sums.sum_answer(groups.answer[entry], at, 0)
        total += groups.multiplicity[entry] * found.log_total
    return total
