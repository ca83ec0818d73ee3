"""Top-k lists in the chain, summed exactly at a cost that does not grow with their number.

The stated ranks reduce to two tables. The rest of a list's probability depends only on the set of
consensus ranks that it leaves out, and one recursion over subsets gives that for every set.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.families.mallows.incomplete.sums import StepCosts
from pymc_mallows.numerics.jit import jit_methods, jitable
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.summed import Groups, moved

MOST_ITEMS = 20


@jit_methods
class Subsets(NamedTuple):
    """The ways to give the last ranks to a set of consensus ranks, written as bits."""

    sets: np.ndarray  # from the smallest size to the largest
    edge_start: np.ndarray
    rest: np.ndarray  # the set without the member that goes first
    excess: np.ndarray  # what that choice costs beyond the best one, so that nothing underflows
    least: np.ndarray  # by set: the cost of its best order
    decay: np.ndarray
    total: np.ndarray  # by set: the weight of all its orders, relative to the best

    def sum_orders(self, theta: float) -> None:
        for cost in range(len(self.decay)):
            self.decay[cost] = math.exp(-theta * cost)
        for index in range(len(self.sets)):
            total = 0.0
            for edge in range(self.edge_start[index], self.edge_start[index + 1]):
                total += (
                    self.decay[self.excess[np.uint64(edge)]]
                    * self.total[self.rest[np.uint64(edge)]]
                )
            self.total[self.sets[index]] = total

    def log_orders(self, bits: int, theta: float) -> float:
        return math.log(self.total[bits]) - theta * self.least[bits]


def new_subsets(costs: StepCosts, largest: int) -> Subsets:
    n = len(costs.placement)
    sizes, least = np.bitwise_count(np.arange(2**n)), np.zeros(2**n, np.int64)
    layers = []
    for size in range(1, largest + 1):
        sets = np.flatnonzero(sizes == size)
        member = np.nonzero(sets[:, None] >> np.arange(n) & 1)[1].reshape(-1, size)
        rest = sets[:, None] ^ 1 << member
        cost = costs.placement[member, n - size] + costs.inversion * np.arange(size) + least[rest]
        least[sets] = cost.min(axis=1)
        excess = (cost - least[sets, None]).astype(np.uint16)
        layers.append(
            (sets, np.full(len(sets), size), rest.astype(np.uint32).ravel(), excess.ravel())
        )
    sets, degree, rest, excess = map(np.concatenate, zip(*layers, strict=True))
    edge_start = np.concatenate([[0], np.cumsum(degree)])
    return Subsets(sets, edge_start, rest, excess, least, np.zeros(excess.max() + 1), np.ones(2**n))


@likelihood
class TopLists(NamedTuple):
    """A group's entries are the sets of items that its lists leave out."""

    costs: StepCosts
    subsets: Subsets
    groups: Groups
    placed: np.ndarray  # (group, item, position): the lists that put an item there
    wins: np.ndarray  # (group, item, item): the lists that put one item above another
    left_out: np.ndarray  # each entry's set of consensus ranks
    log_totals: np.ndarray  # (group, set)
    known_theta: np.ndarray  # (group,): what that was computed for

    def prepare(self, state: State) -> None:
        groups = self.groups
        for group in range(len(groups.row)):
            rho = state.ranks[groups.row[group]]
            for entry in range(groups.start[group], groups.start[group + 1]):
                bits = 0
                for item in range(len(rho)):
                    bits |= (groups.entry[entry] >> item & 1) << (rho[item] - 1)
                self.left_out[entry] = bits

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        groups, order, gain = self.groups, state.order[row], 0.0
        first, last = min(source, target), max(source, target)
        for group in range(len(groups.row)):
            if groups.row[group] != row:
                continue
            theta, table = (
                groups.scale[group] * state.theta[groups.slot[group]],
                self.log_totals[group],
            )
            if theta != self.known_theta[group]:
                self.known_theta[group] = theta
                self.subsets.sum_orders(theta)
                for bits in self.subsets.sets:
                    table[bits] = self.subsets.log_orders(bits, theta)
            for entry in range(groups.start[group], groups.start[group + 1]):
                bits = self.left_out[entry]
                gain += groups.weight[entry] * (
                    table[_moved_bits(bits, source, target, shift)] - table[bits]
                )
            change, placement = 0.0, self.costs.placement
            for old in range(first, last + 1):
                item, new = order[old], moved(old, source, target, shift)
                for position in range(len(order)):
                    rise = placement[new, position] - placement[old, position]
                    change += self.placed[group, item, position] * rise
                for other in range(first, last + 1):
                    rise = int(moved(other, source, target, shift) < new) - int(other < old)
                    change += self.costs.inversion * self.wins[group, item, order[other]] * rise
            gain -= theta * change
        return gain

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        groups = self.groups
        for group in range(len(groups.row)):
            if groups.row[group] == row:
                for entry in range(groups.start[group], groups.start[group + 1]):
                    self.left_out[entry] = _moved_bits(self.left_out[entry], source, target, shift)

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        groups = self.groups
        for group in range(len(groups.row)):
            rho, total = state.ranks[groups.row[group]], 0.0
            for item in range(len(rho)):
                for k in range(len(rho)):
                    total += self.placed[group, item, k] * self.costs.placement[rho[item] - 1, k]
                    total += self.costs.inversion * self.wins[group, item, k] * (rho[k] < rho[item])
            energy[groups.slot[group]] += groups.scale[group] * total

    def log_density(self, state: State, slot: int, theta: float) -> float:
        groups, total = self.groups, 0.0
        for group in range(len(groups.row)):
            if groups.slot[group] == slot:
                own = groups.scale[group] * theta
                self.subsets.sum_orders(own)
                for entry in range(groups.start[group], groups.start[group + 1]):
                    total += groups.weight[entry] * self.subsets.log_orders(
                        self.left_out[entry], own
                    )
        return total


@jitable
def _moved_bits(bits: int, source: int, target: int, shift: bool) -> int:
    if not shift:
        return bits ^ ((bits >> source ^ bits >> target) & 1) * (1 << source | 1 << target)
    span = (2 << max(source, target)) - (1 << min(source, target))
    others = bits & span & ~(1 << source)
    others = others >> 1 if source < target else others << 1
    return bits & ~span | others | (bits >> source & 1) << target


def top_lists(answers: Answers, groups: Groups, costs: StepCosts) -> TopLists:
    """Reduce groups whose entries index ``answers``, which are all top-k lists or complete."""
    n, n_groups = answers.low.shape[1], len(groups.row)
    low, stated = answers.low[groups.entry], (answers.low == answers.high)[groups.entry]
    group = np.repeat(np.arange(n_groups), np.diff(groups.start))
    placed, wins = np.zeros((2, n_groups, n, n))
    for item in range(n):
        np.add.at(placed[:, item], (group, low[:, item] - 1), groups.weight * stated[:, item])
        above = (low[:, [item]] < low) * groups.weight[:, None]
        wins[:, item] = np.add.reduceat(above, groups.start[:-1])
    keys, entry = np.unique(group << n | ~stated @ 2 ** np.arange(n), return_inverse=True)
    sets = groups._replace(
        start=np.searchsorted(keys >> n, np.arange(n_groups + 1)),
        entry=keys % 2**n,
        weight=np.bincount(entry, groups.weight),
    )
    subsets = new_subsets(costs, max(n - int(stated.sum(axis=1).min()), 1))
    caches = np.zeros(len(keys), np.int64), np.zeros((n_groups, 2**n)), np.full(n_groups, np.nan)
    return TopLists(costs, subsets, sets, placed, wins, *caches)
