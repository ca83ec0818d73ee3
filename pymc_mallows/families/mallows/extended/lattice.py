"""Rankings as paths through a lattice of subsets.

A state at level k is the set of the items in the first k ranks; tied items count as one group,
so only the number taken from it matters. An edge gives the next rank to a group. The excess of a
ranking is a sum over its states, of twice the amount by which a state's total rho0 exceeds the
least at its level. So one backward pass gives Z*, and a forward pass the probability of each edge.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.numerics.jit import kernel


class Lattice(NamedTuple):
    """States are numbered level by level, and edges state by state."""

    levels: np.ndarray  # (n + 2,) int64: the first state of each level
    edges: np.ndarray  # (states + 1,) int32: the first edge out of each state
    target: np.ndarray  # (edges,) int32
    group: np.ndarray  # (edges,) int16
    parent: np.ndarray  # (states,) int32: one state that leads to this one,
    last: np.ndarray  # (states,) int16: and the group that it adds
    weight: np.ndarray  # (edges,) of a sampled lattice; empty where the states carry the weights


class Solution(NamedTuple):
    """The law of the paths through a lattice."""

    lattice: Lattice
    log_total: float  # the log of the sum over all rankings of exp(-eta * excess)
    onward: np.ndarray  # (states,): the weight of the paths from a state, up to a level's factor

    def placements(self, centre: Centre, flow: np.ndarray | None = None) -> np.ndarray:
        """The (rank, group) probabilities. ``flow`` receives the probability of each edge."""
        table = np.zeros((centre.n_items, len(centre.sizes)))
        _forward(*self.lattice, self.onward, table, _NOTHING if flow is None else flow)
        return table

    def precedences(self, centre: Centre) -> np.ndarray:
        """The expected number of pairs that have an item of one group above one of another."""
        from scipy import sparse

        levels, edges, _, group, parent, last, _ = self.lattice
        flow, groups = np.empty(len(group)), len(centre.sizes)
        self.placements(centre, flow)
        below, taken = np.zeros((groups, groups)), np.zeros((1, groups))
        for first, end, after in zip(levels, levels[1:], levels[2:], strict=False):
            span, rows = slice(edges[first], edges[end]), edges[first : end + 1] - edges[first]
            below += sparse.csr_array((flow[span], group[span], rows), taken.shape).T @ taken
            taken = taken[parent[end:after] - first]
            taken[np.arange(after - end), last[end:after]] += 1
        return below.T


_NOTHING = np.empty(0)


def solve(lattice: Lattice, centre: Centre, eta: float) -> Solution:
    """Sum over the paths of a lattice whose states carry the weights."""
    onward = np.empty(len(lattice.parent))
    _surpluses(
        lattice.levels, lattice.parent, lattice.last, centre.values, centre.ascending, onward
    )
    np.exp(np.multiply(onward, -2.0 * min(eta, 1e290), out=onward), out=onward)
    log_ties = sum(math.lgamma(size + 1) for size in centre.sizes.tolist() if size > 1)
    return sum_paths(lattice, onward, log_ties)


def sum_paths(lattice: Lattice, state_weights: np.ndarray, log_factor: float) -> Solution:
    """The backward pass, which overwrites the weights of the states."""
    log_total = _backward(
        lattice.levels, lattice.edges, lattice.target, lattice.weight, state_weights
    )
    return Solution(lattice, log_factor + log_total, state_weights)


class Growth:
    """A lattice under construction. ``left[state, group]`` counts the items still unranked."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.left = sizes.astype(np.int16)[None]
        self.n_edges = 0
        self._keys, self._codes = _keys(len(sizes)), np.zeros(1, np.uint64)
        self._levels = [0, 1]
        self._parts: list[tuple[np.ndarray, ...]] = []

    def extend(self, source: np.ndarray, group: np.ndarray) -> np.ndarray:
        """Add a level, given its edges in order of source. Returns their targets within it."""
        slots = np.full(2 << len(source).bit_length(), -1, np.int32)
        target, first = np.empty_like(source), np.empty_like(source)
        codes, degree = np.empty(len(source), np.uint64), np.zeros(len(self.left), np.int32)
        count = _merge(self._codes, self._keys, source, group, slots, target, first, codes, degree)
        parent, last = source[first[:count]], group[first[:count]]
        self.left, self._codes = self.left.take(parent, axis=0), codes[:count]
        self.left[np.arange(count), last] -= 1
        start, end = self._levels[-2:]
        self._parts.append((degree, target + end, group.copy(), parent + start, last))
        self._levels.append(end + count)
        self.n_edges += len(source)
        return target

    def finish(self, weight: np.ndarray = _NOTHING) -> Lattice:
        degree, target, group, parent, last = map(np.concatenate, zip(*self._parts, strict=True))
        edges = np.concatenate([[0], degree, [0]]).cumsum().astype(np.int32)
        parent, last = np.append(np.int32(0), parent), np.append(np.int16(0), last)
        return Lattice(np.array(self._levels), edges, target, group, parent, last, weight)


@functools.lru_cache(maxsize=32)
def _keys(groups: int) -> np.ndarray:
    """A state's code is the sum of its items' keys. Two of a level clash with chance 2^-64."""
    return np.random.default_rng(0).integers(2**64, size=groups, dtype=np.uint64)


@kernel
def _merge(
    codes: np.ndarray,
    keys: np.ndarray,
    source: np.ndarray,
    group: np.ndarray,
    slots: np.ndarray,
    target: np.ndarray,
    first: np.ndarray,
    new_codes: np.ndarray,
    degree: np.ndarray,
) -> int:
    """Number the distinct ends of the edges, with an open hash table."""
    count, mask = 0, len(slots) - 1
    for edge in range(len(source)):
        degree[source[edge]] += 1
        code = codes[source[edge]] + keys[group[edge]]
        slot = np.int64(code >> np.uint64(32)) & mask
        while slots[slot] >= 0 and new_codes[slots[slot]] != code:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], new_codes[count], first[count] = count, code, edge
            count += 1
        target[edge] = slots[slot]
    return count


@kernel
def _surpluses(
    levels: np.ndarray,
    parent: np.ndarray,
    last: np.ndarray,
    values: np.ndarray,
    ascending: np.ndarray,
    surplus: np.ndarray,
) -> None:
    surplus[0] = 0.0
    for rank in range(len(ascending)):
        for state in range(levels[rank + 1], levels[rank + 2]):
            total = surplus[parent[state]] + (values[last[state]] - ascending[rank])
            surplus[state] = total if total > 0.0 else 0.0


@kernel
def _backward(
    levels: np.ndarray,
    edges: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    onward: np.ndarray,
) -> float:
    log_total, level_total, weighted = 0.0, 1.0, len(weight) > 0
    for rank in range(len(levels) - 3, -1, -1):
        scale, level_total = 1.0 / level_total, 0.0
        for state in range(levels[rank], levels[rank + 1]):
            total = 0.0
            for edge in range(np.uint32(edges[state]), np.uint32(edges[state + 1])):
                total += onward[np.uint32(target[edge])] * (weight[edge] if weighted else 1.0)
            total *= onward[state] * scale
            onward[state] = total if total > 1e-150 else 0.0  # subnormal numbers are slow
            level_total += total
        log_total -= math.log(scale)
    return log_total + math.log(level_total)


@kernel
def _forward(
    levels: np.ndarray,
    edges: np.ndarray,
    target: np.ndarray,
    group: np.ndarray,
    parent: np.ndarray,
    last: np.ndarray,
    weight: np.ndarray,
    onward: np.ndarray,
    table: np.ndarray,
    flow: np.ndarray,
) -> None:
    visits, weighted, recorded = np.zeros(len(onward)), len(weight) > 0, len(flow) > 0
    visits[0] = 1.0
    for rank in range(len(table)):
        for state in range(levels[rank], levels[rank + 1]):
            first, end, total = np.uint32(edges[state]), np.uint32(edges[state + 1]), 0.0
            for edge in range(first, end):
                total += onward[np.uint32(target[edge])] * (weight[edge] if weighted else 1.0)
            scale = visits[state] / total if visits[state] > 1e-150 and total > 0.0 else 0.0
            for edge in range(first, end):
                following = np.uint32(target[edge])
                share = scale * onward[following] * (weight[edge] if weighted else 1.0)
                visits[following] += share
                table[rank, np.uint16(group[edge])] += share
                if recorded:
                    flow[edge] = share
