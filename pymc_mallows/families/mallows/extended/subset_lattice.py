"""Sums over rankings, as sums over the paths through a lattice of subsets.

A *state* at *level* k is the set of the items in the first k ranks; tied items count as one group,
so only the number taken from it matters. An *edge* gives the next rank to a group. A state's
*surplus* is the amount by which its total rho0 exceeds the least at its level, and the excess of a
ranking is twice the sum of the surpluses of its states. So the forward-backward algorithm applies:
a backward pass gives Z*, and a forward pass gives the probability of each edge.

The hot loops cast their indices to unsigned integers, which Numba need not check for a sign.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.extended.centre import LARGEST_ETA, Centre
from pymc_mallows.numerics.jit import jitable, kernel

_NEGLIGIBLE = 1e-150  # smaller weights become 0, since their products would be subnormal and slow


class SubsetLattice(NamedTuple):
    """States are numbered level by level from the empty set, and edges state by state."""

    first_state: np.ndarray  # (n + 2,) int64: of each level, and then the number of states
    first_edge: np.ndarray  # (states + 1,) int32: out of each state, and then the number of edges
    target: np.ndarray  # (edges,) int32: the state that each edge leads to
    group: np.ndarray  # (edges,) int16: the group that it takes an item from
    parent: np.ndarray  # (states,) int32: one of the states that lead to each state
    added_group: np.ndarray  # (states,) int16: the group of the item that the parent lacks

    @property
    def n_states(self) -> int:
        return len(self.parent)


class Solution(NamedTuple):
    """The law of the paths through a lattice, after the backward pass."""

    lattice: SubsetLattice
    log_total: float  # the log of the sum over all rankings of exp(-eta * excess)
    backward: np.ndarray  # (states,): the weight of the paths from a state, up to a level's factor
    edge_weight: np.ndarray | None  # (edges,), if the lattice is a sample

    def placements(self, centre: Centre) -> np.ndarray:
        """The (rank, group) probabilities that a rank goes to an item of a group."""
        return self._run_forward(centre, edge_probability=None)

    def precedences(self, centre: Centre) -> np.ndarray:
        """``[a, b]`` is the expected number of pairs with an item of group a above one of b."""
        edge_probability = np.empty(len(self.lattice.target))
        self._run_forward(centre, edge_probability)
        n_groups = len(centre.sizes)
        widest = np.diff(self.lattice.first_state).max()
        below = np.zeros((n_groups, n_groups))
        taken = np.zeros((widest, n_groups), np.int16)
        _count_pairs(self.lattice, edge_probability, taken, np.empty_like(taken), below)
        return below.T

    def _run_forward(self, centre: Centre, edge_probability: np.ndarray | None) -> np.ndarray:
        placements = np.zeros((centre.n_items, len(centre.sizes)))
        _forward_pass(self.lattice, self.edge_weight, self.backward, placements, edge_probability)
        return placements


def solve(lattice: SubsetLattice, centre: Centre, eta: float) -> Solution:
    """Sum over the paths of a whole or a pruned lattice, whose states carry the weights."""
    eta = min(float(eta), LARGEST_ETA)
    weight = np.empty(lattice.n_states)  # updated in place, since it may be large
    _fill_log_weights(lattice, centre.values, centre.ascending, eta, weight)
    np.exp(weight, out=weight)
    # A path stands for every order of the items within each group.
    log_total = centre.log_tie_orders + _backward_pass(lattice, None, weight)
    return Solution(lattice=lattice, log_total=log_total, backward=weight, edge_weight=None)


def solve_weighted(lattice: SubsetLattice, edge_weight: np.ndarray, log_factor: float) -> Solution:
    """Sum over the paths of a lattice whose edges carry the weights, up to a common factor."""
    backward = np.ones(lattice.n_states)
    log_paths = _backward_pass(lattice, edge_weight, backward)
    return Solution(
        lattice=lattice,
        log_total=log_factor + log_paths,
        backward=backward,
        edge_weight=edge_weight,
    )


@kernel
def _fill_log_weights(
    lattice: SubsetLattice, values: np.ndarray, ascending: np.ndarray, eta: float, out: np.ndarray
) -> None:
    """Give each state -2 eta times its surplus."""
    surplus = out
    surplus[0] = 0.0
    for level in range(1, len(ascending) + 1):
        for state in range(lattice.first_state[level], lattice.first_state[level + 1]):
            added = values[lattice.added_group[state]] - ascending[level - 1]
            total = surplus[lattice.parent[state]] + added
            surplus[state] = total if total > 0.0 else 0.0  # it can round to less
    for state in range(len(out)):
        out[state] = surplus[state] * (-2.0 * eta)


@jitable
def _weight_ahead(
    lattice: SubsetLattice, edge_weight: np.ndarray | None, backward: np.ndarray, state: int
) -> float:
    """The total weight of the paths from a state, without the state's own weight."""
    total = 0.0
    first = np.uint32(lattice.first_edge[state])
    end = np.uint32(lattice.first_edge[state + 1])
    for edge in range(first, end):
        weight = backward[np.uint32(lattice.target[edge])]
        if edge_weight is not None:
            weight *= edge_weight[edge]
        total += weight
    return total


@kernel
def _backward_pass(
    lattice: SubsetLattice, edge_weight: np.ndarray | None, backward: np.ndarray
) -> float:
    """Turn each state's own weight into that of the paths from it. Returns the log of the total.

    Each level is divided by the sum of the next one, so that nothing overflows.
    """
    n_items = len(lattice.first_state) - 2
    log_total = 0.0
    level_total = 1.0
    for level in range(n_items - 1, -1, -1):
        scale = 1.0 / level_total
        level_total = 0.0
        for state in range(lattice.first_state[level], lattice.first_state[level + 1]):
            total = _weight_ahead(lattice, edge_weight, backward, state)
            total *= backward[state] * scale
            backward[state] = total if total > _NEGLIGIBLE else 0.0
            level_total += total
        log_total -= math.log(scale)
    return log_total + math.log(level_total)


@kernel
def _forward_pass(
    lattice: SubsetLattice,
    edge_weight: np.ndarray | None,
    backward: np.ndarray,
    placements: np.ndarray,
    edge_probability: np.ndarray | None,
) -> None:
    """Share each state's probability among its edges, and add them up by rank and group."""
    state_probability = np.zeros(len(backward))
    state_probability[0] = 1.0
    for level in range(len(placements)):
        for state in range(lattice.first_state[level], lattice.first_state[level + 1]):
            total = _weight_ahead(lattice, edge_weight, backward, state)
            scale = 0.0
            if state_probability[state] > _NEGLIGIBLE and total > 0.0:
                scale = state_probability[state] / total
            first = np.uint32(lattice.first_edge[state])
            end = np.uint32(lattice.first_edge[state + 1])
            for edge in range(first, end):
                target = np.uint32(lattice.target[edge])
                probability = scale * backward[target]
                if edge_weight is not None:
                    probability *= edge_weight[edge]
                state_probability[target] += probability
                placements[level, np.uint16(lattice.group[edge])] += probability
                if edge_probability is not None:
                    edge_probability[edge] = probability


@kernel
def _count_pairs(
    lattice: SubsetLattice,
    edge_probability: np.ndarray,
    taken: np.ndarray,
    taken_next: np.ndarray,
    below: np.ndarray,
) -> None:
    """Add to ``below[a, b]`` the expected number of pairs with an item of a below one of b.

    ``taken[i, g]`` counts the items of group g in the i-th state of the current level, and starts
    as zeros. ``taken_next`` is room for the next level.
    """
    n_groups = len(below)
    for level in range(len(lattice.first_state) - 2):
        first = lattice.first_state[level]
        end = lattice.first_state[level + 1]
        for state in range(first, end):
            row = np.uint32(state - first)
            for edge in range(lattice.first_edge[state], lattice.first_edge[state + 1]):
                group = np.uint16(lattice.group[edge])
                probability = edge_probability[edge]
                for other in range(n_groups):
                    below[group, other] += probability * taken[row, other]
        for state in range(end, lattice.first_state[level + 2]):
            row = np.uint32(state - end)
            parent_row = np.uint32(lattice.parent[state] - first)
            for other in range(n_groups):
                taken_next[row, other] = taken[parent_row, other]
            taken_next[row, lattice.added_group[state]] += 1
        taken, taken_next = taken_next, taken
