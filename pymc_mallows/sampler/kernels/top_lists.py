"""Top-k lists in the chain, summed exactly at a cost that does not grow with their number.

The stated ranks reduce to two tables. The rest of a list's probability depends only on the set of
consensus ranks that it leaves out, and ``Subsets`` gives that for every set at once.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.families.mallows.incomplete.sums import StepCosts
from pymc_mallows.numerics.jit import jitable
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import Assignment, Groups, Move, State
from pymc_mallows.sampler.kernels.subsets import Subsets, new_subsets

MOST_ITEMS = 20

# The theta at which a group's ``log_totals`` were computed.
MEMO = np.dtype([("is_known", np.bool_), ("theta", np.float64)], align=True)


@likelihood
class TopLists(NamedTuple):
    costs: StepCosts
    subsets: Subsets
    assignment: Assignment  # of the groups
    start: np.ndarray  # (group + 1,): where each group starts in the next three arrays
    unlisted_items: np.ndarray  # a set that some lists leave out, with a bit for each item
    multiplicity: np.ndarray  # of those lists
    unlisted_ranks: np.ndarray  # the same set, with a bit for each consensus rank
    placed: np.ndarray  # (group, item, position): how many lists put an item there
    wins: np.ndarray  # (group, item, item): how many lists put one item above another
    log_totals: np.ndarray  # (group, set of consensus ranks)
    memo: np.ndarray  # (group,) of MEMO

    def prepare(self, state: State) -> None:
        for group in range(len(self.memo)):
            rho = state.ranks[self.assignment.row[group]]
            for entry in self.entries_of(group):
                bits = 0
                for item in range(len(rho)):
                    is_unlisted = self.unlisted_items[entry] >> item & 1
                    bits |= is_unlisted << (rho[item] - 1)
                self.unlisted_ranks[entry] = bits

    def log_ratio(self, state: State, move: Move) -> float:
        assignment = self.assignment
        log_ratio = 0.0
        for group in range(len(self.memo)):
            if assignment.row[group] != move.row:
                continue
            theta = assignment.precision(state, group)
            self.update_log_totals(group, theta)
            log_totals = self.log_totals[group]
            for entry in self.entries_of(group):
                bits = self.unlisted_ranks[entry]
                change = log_totals[_moved_bits(bits, move)] - log_totals[bits]
                log_ratio += self.multiplicity[entry] * change
            log_ratio -= theta * self.stated_change(group, state.order[move.row], move)
        return log_ratio

    def update_log_totals(self, group: int, theta: float) -> None:
        memo = self.memo[group]
        if memo.is_known and memo.theta == theta:
            return
        memo.is_known = True
        memo.theta = theta
        self.subsets.sum_orders(theta)
        for bits in self.subsets.sets:
            self.log_totals[group, bits] = self.subsets.log_total(bits, theta)

    def stated_change(self, group: int, order: np.ndarray, move: Move) -> float:
        """What the move adds to the part of the distances that the stated ranks fix."""
        placement = self.costs.placement
        span = range(min(move.source, move.target), max(move.source, move.target) + 1)
        change = 0.0
        for old in span:
            item = order[old]
            new = move.destination(old)
            for position in range(len(order)):
                rise = placement[new, position] - placement[old, position]
                change += self.placed[group, item, position] * rise
            for other in span:
                rise = int(move.destination(other) < new) - int(other < old)
                change += self.costs.inversion * self.wins[group, item, order[other]] * rise
        return change

    def accept(self, state: State, move: Move) -> None:
        for group in range(len(self.memo)):
            if self.assignment.row[group] == move.row:
                for entry in self.entries_of(group):
                    self.unlisted_ranks[entry] = _moved_bits(self.unlisted_ranks[entry], move)

    def add_distances(self, state: State, distances: np.ndarray) -> None:
        assignment = self.assignment
        for group in range(len(self.memo)):
            rho = state.ranks[assignment.row[group]]
            total = 0.0
            for item in range(len(rho)):
                for position in range(len(rho)):
                    cost = self.costs.placement[rho[item] - 1, position]
                    total += self.placed[group, item, position] * cost
                for other in range(len(rho)):
                    if rho[other] < rho[item]:
                        total += self.costs.inversion * self.wins[group, item, other]
            distances[assignment.slot[group]] += assignment.scale[group] * total

    def nonlinear_part(self, state: State, slot: int, theta: float) -> float:
        assignment = self.assignment
        total = 0.0
        for group in range(len(self.memo)):
            if assignment.slot[group] != slot:
                continue
            precision = assignment.scale[group] * theta
            self.subsets.sum_orders(precision)
            for entry in self.entries_of(group):
                log_total = self.subsets.log_total(self.unlisted_ranks[entry], precision)
                total += self.multiplicity[entry] * log_total
        return total

    def entries_of(self, group: int) -> range:
        return range(self.start[group], self.start[group + 1])


@jitable
def _moved_bits(bits: int, move: Move) -> int:
    """The positions of a set of items after the move, given those before."""
    source = move.source
    target = move.target
    if not move.is_shift:
        differ = ((bits >> source) ^ (bits >> target)) & 1
        return bits ^ (differ << source) ^ (differ << target)
    span = (2 << max(source, target)) - (1 << min(source, target))
    passed = bits & span & ~(1 << source)
    passed = passed >> 1 if source < target else passed << 1
    mover = ((bits >> source) & 1) << target
    return (bits & ~span) | passed | mover


def unlisted_subsets(answers: Answers, costs: StepCosts) -> Subsets:
    """All the sets of ranks that these lists can leave out."""
    most_unlisted = int((answers.low < answers.high).sum(axis=1).max())
    return new_subsets(costs, max(most_unlisted, 1))


def new_top_lists(answers: Answers, groups: Groups, costs: StepCosts, subsets: Subsets) -> TopLists:
    """For groups of ``answers`` that are all top-k lists or complete."""
    n_items = answers.low.shape[1]
    n_groups = len(groups.assignment.row)
    best_rank = answers.low[groups.answer]
    is_listed = (answers.low == answers.high)[groups.answer]
    group = np.repeat(np.arange(n_groups), np.diff(groups.start))

    placed = np.zeros((n_groups, n_items, n_items))
    wins = np.zeros((n_groups, n_items, n_items))
    for item in range(n_items):
        position = best_rank[:, item] - 1
        np.add.at(placed[:, item], (group, position), groups.multiplicity * is_listed[:, item])
        above = (best_rank[:, [item]] < best_rank) * groups.multiplicity[:, None]
        wins[:, item] = np.add.reduceat(above, groups.start[:-1])

    n_sets = 2**n_items
    unlisted_items = ~is_listed @ 2 ** np.arange(n_items)
    keys, entry = np.unique(group * n_sets + unlisted_items, return_inverse=True)
    return TopLists(
        costs=costs,
        subsets=subsets,
        assignment=groups.assignment,
        start=np.searchsorted(keys // n_sets, np.arange(n_groups + 1)),
        unlisted_items=keys % n_sets,
        multiplicity=np.bincount(entry, groups.multiplicity),
        placed=placed,
        wins=wins,
        unlisted_ranks=np.zeros(len(keys), np.int64),
        log_totals=np.zeros((n_groups, n_sets)),
        memo=np.zeros(n_groups, MEMO),
    )
