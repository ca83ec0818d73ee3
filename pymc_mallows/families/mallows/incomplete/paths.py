"""Exact sums over the paths of a lattice, by a backward recursion."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.incomplete.lattice import Lattice
from pymc_mallows.families.mallows.incomplete.sums import Setting, StepCosts
from pymc_mallows.numerics.bits import count_bits
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform

_IN_LOGS, _SHARED_IS_STALE = range(2)


@jit_methods
class PathSums(NamedTuple):
    """``Sums`` for a distance with step costs."""

    lattice: Lattice
    costs: StepCosts
    nodes: np.ndarray  # (nodes, 3): the weight of the paths below, and their two means
    left: np.ndarray  # (nodes, words): the consensus ranks of the items left, as bits
    decay: np.ndarray  # exp(-theta * cost)
    odds: np.ndarray  # exp(-penalty * contradictions)
    flags: np.ndarray

    def begin_setting(self, at: Setting) -> None:
        self.flags[_IN_LOGS], self.flags[_SHARED_IS_STALE] = False, True
        for cost in range(len(self.decay)):
            self.decay[cost] = math.exp(-at.theta * cost)
        for broken in range(len(self.odds)):
            self.odds[broken] = math.exp(-at.penalty * broken)

    def sum_answer(self, answer: int, at: Setting, seed: int) -> tuple[float, float, float, float]:
        root, shared = self.lattice.node_start[answer], len(self.lattice.node_start) - 2
        while True:
            self.sum_backwards(shared if self.flags[_SHARED_IS_STALE] else answer, at)
            total = self.nodes[root, 0]
            if self.flags[_SHARED_IS_STALE]:
                self.flags[_SHARED_IS_STALE] = False
            elif self.flags[_IN_LOGS] or 1e-150 < total < 1e150:
                log_total = total if self.flags[_IN_LOGS] else math.log(total)
                return log_total, self.nodes[root, 1], self.nodes[root, 2], 0.0
            else:  # rare, and several times slower
                self.flags[_IN_LOGS] = self.flags[_SHARED_IS_STALE] = True

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        lattice = self.lattice
        node = lattice.node_start[answer]
        for position in range(len(ranks)):
            rest, chosen = uniform(stream), lattice.edge_start[node]
            for edge in range(lattice.edge_start[node], lattice.edge_start[node + 1]):
                below, here = self.nodes[lattice.target[edge], 0], self.nodes[node, 0]
                gain = below - here if self.flags[_IN_LOGS] else math.log(below / here)
                gain -= at.theta * self.edge_cost(at.rho, position, edge)
                chance = math.exp(gain - at.penalty * lattice.broken[edge])
                if chance > 0.0 and rest > 0.0:
                    chosen = edge
                rest -= chance
            ranks[lattice.item[chosen]], node = position + 1, lattice.target[chosen]

    def edge_cost(self, rho: np.ndarray, position: int, edge: int) -> int:
        centre, child = rho[self.lattice.item[edge]] - 1, self.lattice.target[edge]
        if not self.costs.inversion:
            return self.costs.placement[np.uint64(centre), np.uint64(position)]
        passed = count_bits(self.left[child, centre >> 6] & ((1 << (centre & 63)) - 1))
        for word in range(centre >> 6):
            passed += count_bits(self.left[child, word])
        return self.costs.inversion * passed

    def sum_backwards(self, owner: int, at: Setting) -> None:
        lattice, nodes, in_logs = self.lattice, self.nodes, self.flags[_IN_LOGS]
        for node in range(lattice.node_start[owner + 1] - 1, lattice.node_start[owner] - 1, -1):
            position = lattice.depth[node]
            total, scale = (1.0, 0.0) if position == len(at.rho) else (0.0, -1e305)
            distance = contradictions = 0.0
            live = -1
            for edge in range(lattice.edge_start[node], lattice.edge_start[node + 1]):
                child, broken = lattice.target[edge], lattice.broken[edge]
                cost = self.edge_cost(at.rho, position, edge)
                if in_logs:
                    log_weight = nodes[child, 0] - at.theta * cost - at.penalty * broken
                    if log_weight > scale:
                        shrink, scale = math.exp(scale - log_weight), log_weight
                        total, distance = total * shrink, distance * shrink
                        contradictions *= shrink
                    weight = math.exp(log_weight - scale)
                else:
                    weight = nodes[child, 0] * self.decay[np.uint64(cost)] * self.odds[broken]
                total += weight
                distance += weight * (cost + nodes[child, 1])
                contradictions += weight * (broken + nodes[child, 2])
                live = edge if weight > 0.0 else live
            share = 1.0 / total if total > 1e-300 else 0.0
            nodes[node, 0] = scale + math.log(total) if in_logs else total
            nodes[node, 1], nodes[node, 2] = distance * share, contradictions * share
            if self.costs.inversion and live >= 0:  # a dead end does not know what is left
                centre = at.rho[lattice.item[live]] - 1
                for word in range(self.left.shape[1]):
                    self.left[node, word] = self.left[lattice.target[live], word]
                self.left[node, centre >> 6] |= 1 << (centre & 63)


def path_sums(lattice: Lattice, costs: StepCosts) -> PathSums:
    size, n = len(lattice.depth), len(costs.placement)
    return PathSums(
        lattice,
        costs,
        np.zeros((size, 3)),
        np.zeros((size, (n + 63) // 64 if costs.inversion else 0), np.int64),
        np.zeros(costs.placement.max() + costs.inversion * n + 1),
        np.zeros(int(lattice.broken.max(initial=0)) + 1),
        np.zeros(2, bool),
    )
