"""Independent draws, by whichever method is cheapest for the number asked for."""

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.permutations.extended.centre import Centre, sorted_centre
from pymc_mallows.permutations.extended.lattice import Solution, solve
from pymc_mallows.permutations.extended.pruned import EXACT_ITEMS, pruned_lattice
from pymc_mallows.permutations.extended.swaps import draw_by_swaps, swap_rounds
from pymc_mallows.permutations.jit import kernel
from pymc_mallows.permutations.stream import below, new_stream, uniform


def draw_extended(rng: np.random.Generator, eta: float, rho0: ArrayLike, size: int) -> np.ndarray:
    """Independent (size, n) int64 rankings."""
    centre, eta = sorted_centre(rho0), min(float(eta), 1e290)
    n, stream = centre.n_items, new_stream(rng)
    ranks = np.empty((size, n), np.int64)
    lattice = pruned_lattice(centre, eta) if n <= EXACT_ITEMS else None
    if lattice is None:
        draw_by_swaps(stream, centre, eta, swap_rounds(n), ranks)
    else:
        draw_paths(stream, solve(lattice, centre, eta), centre, ranks)
    return ranks


def draw_paths(stream: np.ndarray, solved: Solution, centre: Centre, ranks: np.ndarray) -> None:
    """Fill each row of ``ranks`` by a walk through an exact lattice."""
    lattice, block = solved.lattice, max(1, 2**21 // centre.n_items)  # so that Ctrl-C is seen
    for start in range(0, len(ranks), block):
        _walk(
            stream,
            lattice.edges,
            lattice.target,
            lattice.group,
            solved.onward,
            centre.sizes,
            centre.order,
            ranks[start : start + block],
        )


@kernel
def _walk(
    stream: np.ndarray,
    edges: np.ndarray,
    target: np.ndarray,
    group: np.ndarray,
    onward: np.ndarray,
    sizes: np.ndarray,
    order: np.ndarray,
    ranks: np.ndarray,
) -> None:
    space = np.empty((3, len(order)), np.int64)
    items, first, left = space[0], space[1], space[2]
    for i in range(len(order)):
        items[i] = order[i]
    for g in range(len(sizes)):
        first[g] = first[g - 1] + sizes[g - 1] if g else 0
    for draw in range(len(ranks)):
        for g in range(len(sizes)):
            left[g] = sizes[g]
        state = 0
        for rank in range(1, len(order) + 1):
            total = 0.0
            for edge in range(edges[state], edges[state + 1]):
                total += onward[target[edge]]
            edge, total = edges[state], total * uniform(stream)
            while edge + 1 < edges[state + 1] and total >= onward[target[edge]]:
                total -= onward[target[edge]]
                edge += 1
            g, state = group[edge], target[edge]
            chosen = first[g] + (below(stream, left[g]) if left[g] > 1 else 0)
            left[g] -= 1
            ranks[draw, items[chosen]] = rank
            items[chosen], items[first[g] + left[g]] = items[first[g] + left[g]], items[chosen]
