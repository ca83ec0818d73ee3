"""Independent draws: by rejection, else from the lattice, else by Metropolis swaps.

The first two are exact, and one of them is used unless both cost several times as much as the
swaps. Work is counted in steps of about 20 nanoseconds, never timed, so a seed fixes the draws.
"""

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.families.mallows.extended.centre import Centre, sorted_centre
from pymc_mallows.families.mallows.extended.lattice import Solution, solve
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS, MOST_EDGES, pruned_lattice
from pymc_mallows.families.mallows.extended.rejection import Rejection
from pymc_mallows.families.mallows.extended.swaps import draw_by_swaps, swap_rounds
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import below, new_stream, uniform

_STEPS_FOR_A_LEVEL = 3000  # of a lattice, however few its edges
_STEPS_AT_ONCE = 2**20  # so that Ctrl-C is seen


def draw_extended(
    rng: np.random.Generator, eta: float, rho0: ArrayLike, size: int, *, thorough: bool = False
) -> np.ndarray:
    """Independent (size, n) int64 rankings. If ``thorough``, any lattice is worth its cost."""
    centre, eta = sorted_centre(rho0), min(float(eta), 1e290)
    n, ranks = centre.n_items, np.empty((size, centre.n_items), np.int64)
    if eta == 0 or len(centre.values) == 1:
        return rng.permuted(np.broadcast_to(np.arange(1, n + 1), ranks.shape), axis=1, out=ranks)
    stream, allowance = new_stream(rng), 1.5 * swap_rounds(n) * n  # steps for each draw
    rest = ranks[_by_rejection(stream, centre, eta, allowance, ranks) :]
    if len(rest):
        edges = min(allowance * len(rest) - _STEPS_FOR_A_LEVEL * n, MOST_EDGES)
        edges = MOST_EDGES if thorough or n <= EXACT_ITEMS else edges
        if edges > n and (lattice := pruned_lattice(centre, eta, int(edges))) is not None:
            draw_paths(stream, solve(lattice, centre, eta), centre, rest)
        else:
            draw_by_swaps(stream, centre, eta, swap_rounds(n), rest)
    return ranks


def _by_rejection(
    stream: np.ndarray, centre: Centre, eta: float, allowance: float, ranks: np.ndarray
) -> int:
    """Fill the first rows, for as long as the pace holds. When it stops does not bias them."""
    n = centre.n_items
    if n <= EXACT_ITEMS:
        allowance = 10_000.0
    elif 3 * n * n > allowance * len(ranks) + 10_000:  # the set-up alone costs more than swaps
        return 0
    sampler, done, spent = Rejection(centre, eta), 0, 0
    allowance /= 1 + sampler.scanned / 20
    while done < len(ranks) and (credit := allowance * (done + min(len(ranks), 8)) - spent) >= 1:
        steps = int(min(credit, _STEPS_AT_ONCE))
        done, spent = done + sampler.draw(stream, steps, ranks[done:]), spent + steps
    return done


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
