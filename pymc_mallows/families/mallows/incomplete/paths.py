"""Exact sums over the paths of a lattice, by dynamic programming.

If the distance adds up along a path, then a ranking's weight is a product over its edges. So the
total weight of the paths from a node to the end is::

    total[node] = sum over its edges of weight(edge) * total[target of the edge]

One pass from the last node back to the root gives the answer's sum, as in the backward algorithm
for a hidden Markov model. A walk forwards through those totals then draws a ranking exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.incomplete.lattice import DownSetLattice
from pymc_mallows.families.mallows.incomplete.sums import (
    LARGEST_TOTAL,
    SMALLEST_TOTAL,
    AnswerSum,
    Setting,
    StepCosts,
    empty_sum,
    fill_decay,
)
from pymc_mallows.numerics.bits import count_bits
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform

_WORD_SHIFT = 6  # bit k of a set is in word k >> 6 ...
_BIT_MASK = 63  # ... at the place k & 63
_SMALLEST_DIVISOR = 1e-300


@jit_methods
class PathSums(NamedTuple):
    """``Sums`` for a distance with step costs.

    It works with plain weights for as long as they stay in range, since logs are several times
    slower. The shared nodes are summed once for each setting.
    """

    lattice: DownSetLattice
    costs: StepCosts

    # For each node, over the paths from there to the end.
    total: np.ndarray  # their weight, or its log if in_logs
    mean_distance: np.ndarray
    mean_contradictions: np.ndarray
    # (nodes, words): a set of bits, the consensus positions of the node's unplaced items. It is
    # kept only for a distance that counts inversions.
    unplaced: np.ndarray

    # For the present setting.
    cost_decay: np.ndarray  # [k]: exp(-theta * k)
    contradiction_decay: np.ndarray  # [k]: exp(-penalty * k)
    in_logs: np.ndarray  # (1,) bool
    shared_is_summed: np.ndarray  # (1,) bool

    def begin_setting(self, at: Setting) -> None:
        self.in_logs[0] = False
        self.shared_is_summed[0] = False
        fill_decay(self.cost_decay, at.theta)
        fill_decay(self.contradiction_decay, at.penalty)

    def sum_answer(self, answer: int, at: Setting, seed: int) -> AnswerSum:
        root = self.lattice.node_start[answer]
        # This makes up to four passes: over the shared nodes, unless this setting has done so; over
        # the answer's own; and if the total is out of range, over both again in logs. Every call is
        # inlined, so one loop compiles the recursion once where plain code would four times.
        while True:
            owner = answer if self.shared_is_summed[0] else self.lattice.shared_owner()
            self.sum_backwards(owner, at)
            if not self.shared_is_summed[0]:
                self.shared_is_summed[0] = True
            elif self.in_logs[0] or SMALLEST_TOTAL < self.total[root] < LARGEST_TOTAL:
                break
            else:
                self.in_logs[0] = True
                self.shared_is_summed[0] = False
        return AnswerSum(
            log_total=self.total[root] if self.in_logs[0] else math.log(self.total[root]),
            mean_distance=self.mean_distance[root],
            mean_contradictions=self.mean_contradictions[root],
            error=0.0,
        )

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        lattice = self.lattice
        node = lattice.node_start[answer]
        for position in range(len(ranks)):
            rest = uniform(stream)
            chosen = lattice.edge_start[node]
            for edge in lattice.edges_of(node):
                probability = self.edge_probability(node, edge, at)
                if probability > 0.0 and rest > 0.0:  # even if rounding leaves some rest over
                    chosen = edge
                rest -= probability
            ranks[lattice.item[chosen]] = position + 1
            node = lattice.target[chosen]

    def sum_backwards(self, owner: int, at: Setting) -> None:
        """Sum each node of one owner, after all the nodes that it leads to."""
        lattice = self.lattice
        in_logs = self.in_logs[0]
        for node in range(lattice.node_start[owner + 1] - 1, lattice.node_start[owner] - 1, -1):
            if lattice.depth[node] == len(at.rho):  # the end, with one empty path of weight 1
                self.total[node] = 0.0 if in_logs else 1.0
            elif in_logs:
                self.sum_node_in_logs(node, at)
            else:
                self.sum_node(node, at)

    def sum_node(self, node: int, at: Setting) -> None:
        lattice = self.lattice
        position = lattice.depth[node]
        total = 0.0
        distance = 0.0
        contradictions = 0.0
        live_edge = 0  # any edge with some weight, if the total has some
        for edge in lattice.edges_of(node):
            child = lattice.target[edge]
            cost = self.edge_cost(at.rho, position, edge)
            contradicted = lattice.contradictions[edge]
            weight = self.total[child] * self.cost_decay[np.uint64(cost)]
            weight *= self.contradiction_decay[contradicted]
            total += weight
            distance += weight * (cost + self.mean_distance[child])
            contradictions += weight * (contradicted + self.mean_contradictions[child])
            if weight > 0.0:
                live_edge = edge
        self.total[node] = total
        self.store_means(node, total, distance, contradictions)
        if self.costs.inversion and total > 0.0:
            self.store_unplaced(node, live_edge, at.rho)

    def sum_node_in_logs(self, node: int, at: Setting) -> None:
        lattice = self.lattice
        position = lattice.depth[node]
        running = empty_sum()
        live_edge = 0
        for edge in lattice.edges_of(node):
            child = lattice.target[edge]
            cost = self.edge_cost(at.rho, position, edge)
            contradicted = lattice.contradictions[edge]
            log_weight = self.total[child] - at.theta * cost - at.penalty * contradicted
            running = running.with_room_for(log_weight)
            weight = running.scaled(log_weight)
            running = running.plus(
                weight,
                cost + self.mean_distance[child],
                contradicted + self.mean_contradictions[child],
            )
            if weight > 0.0:
                live_edge = edge
        self.total[node] = running.log_scale + math.log(running.total)
        self.store_means(node, running.total, running.distance, running.contradictions)
        if self.costs.inversion and running.total > 0.0:
            self.store_unplaced(node, live_edge, at.rho)

    def store_means(self, node: int, total: float, distance: float, contradictions: float) -> None:
        """Divide weighted sums by their total. A node without weight gets 0, since NaN spreads."""
        reciprocal = 1.0 / total if total > _SMALLEST_DIVISOR else 0.0
        self.mean_distance[node] = distance * reciprocal
        self.mean_contradictions[node] = contradictions * reciprocal

    def store_unplaced(self, node: int, edge: int, rho: np.ndarray) -> None:
        """A node's unplaced items are an edge's item and those of its target.

        The edge must have some weight, since this is never done for a dead end.
        """
        child = self.lattice.target[edge]
        centre = rho[self.lattice.item[edge]] - 1
        for word in range(self.unplaced.shape[1]):
            self.unplaced[node, word] = self.unplaced[child, word]
        self.unplaced[node, centre >> _WORD_SHIFT] |= 1 << (centre & _BIT_MASK)

    def edge_cost(self, rho: np.ndarray, position: int, edge: int) -> int:
        """What an edge adds to the distance, by putting its item at ``position``."""
        centre = rho[self.lattice.item[edge]] - 1  # the item's position in the consensus
        if not self.costs.inversion:
            return self.costs.placement[np.uint64(centre), np.uint64(position)]
        child = self.lattice.target[edge]
        own_word = centre >> _WORD_SHIFT
        lower_bits = (1 << (centre & _BIT_MASK)) - 1
        passed_over = count_bits(self.unplaced[child, own_word] & lower_bits)
        for word in range(own_word):
            passed_over += count_bits(self.unplaced[child, word])
        return self.costs.inversion * passed_over

    def edge_probability(self, node: int, edge: int, at: Setting) -> float:
        """The share of a summed node's total that goes through one of its edges."""
        here = self.total[node]
        onward = self.total[self.lattice.target[edge]]
        log_share = onward - here if self.in_logs[0] else math.log(onward / here)
        log_share -= at.theta * self.edge_cost(at.rho, self.lattice.depth[node], edge)
        return math.exp(log_share - at.penalty * self.lattice.contradictions[edge])


def path_sums(lattice: DownSetLattice, costs: StepCosts) -> PathSums:
    n_nodes = len(lattice.depth)
    n_items = len(costs.placement)
    n_words = (n_items + _BIT_MASK) >> _WORD_SHIFT if costs.inversion else 0
    largest_cost = costs.placement.max() + costs.inversion * n_items
    return PathSums(
        lattice=lattice,
        costs=costs,
        total=np.zeros(n_nodes),
        mean_distance=np.zeros(n_nodes),
        mean_contradictions=np.zeros(n_nodes),
        unplaced=np.zeros((n_nodes, n_words), np.int64),
        cost_decay=np.zeros(largest_cost + 1),
        contradiction_decay=np.zeros(int(lattice.contradictions.max(initial=0)) + 1),
        in_logs=np.zeros(1, bool),
        shared_is_summed=np.zeros(1, bool),
    )
