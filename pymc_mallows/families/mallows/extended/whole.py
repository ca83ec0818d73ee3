"""The lattice of all subsets, which depends only on the pattern of ties.

A subset's *code* is a mixed-radix number with a digit for each group: how many items it has taken
from that group. The first group has the lowest digit.
"""

import functools

import numpy as np

from pymc_mallows.families.mallows.extended.subset_lattice import SubsetLattice
from pymc_mallows.numerics.jit import kernel


def whole_lattice(sizes: tuple[int, ...]) -> SubsetLattice:
    """The lattice for groups of these sizes."""
    digits = [np.arange(size + 1, dtype=np.int16) for size in sizes]
    level = _sum_over_digits(digits)
    out_degree = _sum_over_digits([(digit < digit[-1]).astype(np.int16) for digit in digits])

    n_states = len(level)
    code_of_state = level.argsort(kind="stable")
    state_of_code = np.empty(n_states, np.int32)
    state_of_code[code_of_state] = np.arange(n_states)
    first_edge = np.append(np.int32(0), out_degree[code_of_state].cumsum(dtype=np.int32))
    lattice = SubsetLattice(
        first_state=np.append(0, np.bincount(level).cumsum()),
        first_edge=first_edge,
        target=np.empty(first_edge[-1], np.int32),
        group=np.empty(first_edge[-1], np.int16),
        parent=np.zeros(n_states, np.int32),
        added_group=np.zeros(n_states, np.int16),
    )
    place_values = np.cumprod([1, *np.add(sizes, 1)])
    unranked = np.array(sizes)
    _link_states(np.array(sizes), place_values, state_of_code, unranked, lattice)
    return lattice


def _sum_over_digits(terms: list[np.ndarray]) -> np.ndarray:
    """For every code, the sum over the groups g of ``terms[g][its digit for g]``."""
    return functools.reduce(lambda low, high: np.add.outer(high, low).ravel(), terms)


@kernel
def _link_states(
    sizes: np.ndarray,
    place_values: np.ndarray,
    state_of_code: np.ndarray,
    unranked: np.ndarray,
    lattice: SubsetLattice,
) -> None:
    """Fill in the edges and the parents, counting through the codes like an odometer.

    ``unranked`` starts as a copy of ``sizes``, and follows what the current code has left.
    """
    for code in range(len(state_of_code) - 1):
        edge = lattice.first_edge[state_of_code[code]]
        for group in range(len(sizes)):
            if unranked[group] > 0:
                lattice.target[edge] = state_of_code[code + place_values[group]]
                lattice.group[edge] = group
                edge += 1

        # In the next code, the full digits at the low end roll over and the one above them rises.
        risen = 0
        while unranked[risen] == 0:
            unranked[risen] = sizes[risen]
            risen += 1
        unranked[risen] -= 1
        next_state = state_of_code[code + 1]
        lattice.parent[next_state] = state_of_code[code + 1 - place_values[risen]]
        lattice.added_group[next_state] = risen
