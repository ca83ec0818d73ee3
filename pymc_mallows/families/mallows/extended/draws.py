"""Independent draws: by rejection, else by a walk through the lattice, else by Metropolis swaps.

The first two are exact, and one of them is used unless both cost several times as much as the
swaps. Work is counted and never timed, so a seed fixes the draws.
"""

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.costs import (
    LATTICE_LEVEL_STEPS,
    REJECTION_SETUP_STEPS,
    SCANNED_ITEM_STEPS,
    SWAP_ROUND_STEPS,
)
from pymc_mallows.families.mallows.extended.centre import LARGEST_ETA, Centre, sorted_centre
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS, MOST_EDGES, pruned_lattice
from pymc_mallows.families.mallows.extended.rejection import RejectionSampler
from pymc_mallows.families.mallows.extended.subset_lattice import Solution, SubsetLattice, solve
from pymc_mallows.families.mallows.extended.swaps import draw_by_swaps, swap_rounds
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import below, new_stream, uniform

_SMALL_BUDGET = 10_000.0  # steps that are always worth spending on an exact draw
_DRAWS_ON_CREDIT = 8  # rejection may spend the budget of so many draws before it has made any
_STEPS_AT_ONCE = 2**20  # so that Ctrl-C is seen


def draw_extended(
    rng: np.random.Generator, eta: float, rho0: ArrayLike, size: int, *, thorough: bool = False
) -> np.ndarray:
    """Independent (size, n) int64 rankings. If ``thorough``, any lattice is worth its cost."""
    centre = sorted_centre(rho0)
    eta = min(float(eta), LARGEST_ETA)
    n = centre.n_items
    ranks = np.empty((size, n), np.int64)
    if eta == 0 or len(centre.values) == 1:
        return rng.permuted(np.broadcast_to(np.arange(1, n + 1), ranks.shape), axis=1, out=ranks)

    stream = new_stream(rng)
    n_done = _draw_by_rejection(stream, centre, eta, ranks)
    if n_done == size:
        return ranks
    rest = ranks[n_done:]
    lattice = _affordable_lattice(centre, eta, len(rest), thorough)
    if lattice is None:
        draw_by_swaps(stream, centre, eta, swap_rounds(n), rest)
    else:
        draw_paths(stream, solve(lattice, centre, eta), centre, rest)
    return ranks


def _cost_of_swaps(n_items: int) -> float:
    """The steps for one draw by swaps, which is the budget of the exact methods."""
    return SWAP_ROUND_STEPS * swap_rounds(n_items) * n_items


def _draw_by_rejection(stream: np.ndarray, centre: Centre, eta: float, ranks: np.ndarray) -> int:
    """Fill the first rows, for as long as that keeps within the budget. Returns how many.

    A draw is independent of the time that it took, so stopping does not bias those made.
    """
    n = centre.n_items
    size = len(ranks)
    if n <= EXACT_ITEMS:
        budget = _SMALL_BUDGET
    else:
        budget = _cost_of_swaps(n)
        if REJECTION_SETUP_STEPS * n * n > budget * size + _SMALL_BUDGET:
            return 0

    sampler = RejectionSampler(centre, eta)
    steps_per_draw = budget / (1 + SCANNED_ITEM_STEPS * sampler.items_per_step)
    n_done = 0
    spent = 0
    while n_done < size:
        credit = steps_per_draw * (n_done + min(size, _DRAWS_ON_CREDIT)) - spent
        if credit < 1:
            break
        steps = int(min(credit, _STEPS_AT_ONCE))
        n_done += sampler.draw(stream, steps, ranks[n_done:])
        spent += steps
    return n_done


def _affordable_lattice(
    centre: Centre, eta: float, size: int, thorough: bool
) -> SubsetLattice | None:
    """An exact lattice, unless it costs more than this many draws by swaps."""
    n = centre.n_items
    if thorough or n <= EXACT_ITEMS:
        return pruned_lattice(centre, eta, MOST_EDGES)
    most_edges = min(_cost_of_swaps(n) * size - LATTICE_LEVEL_STEPS * n, MOST_EDGES)
    return pruned_lattice(centre, eta, int(most_edges)) if most_edges > n else None


def draw_paths(stream: np.ndarray, solved: Solution, centre: Centre, ranks: np.ndarray) -> None:
    """Fill each row of ``ranks`` by a walk through an exact lattice."""
    # In blocks, so that Ctrl-C is seen. A walk passes twice over the edges of each rank.
    for block in blocks(len(ranks), 2 * centre.n_items, IN_MEMORY):
        _walk(
            stream,
            solved.lattice,
            solved.backward,
            centre.sizes,
            centre.first_of_group,
            centre.order.copy(),
            ranks[block],
        )


@kernel
def _walk(
    stream: np.ndarray,
    lattice: SubsetLattice,
    backward: np.ndarray,
    sizes: np.ndarray,
    first_of_group: np.ndarray,
    items: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """A path gives each rank to a group, and the rank then goes to any of its unranked items.

    ``items`` lists the groups in turn. It is shuffled so that each has its unranked items first.
    """
    unranked = np.empty(len(sizes), np.int64)
    for draw in range(len(ranks)):
        for group in range(len(sizes)):
            unranked[group] = sizes[group]
        state = 0
        for rank in range(1, len(items) + 1):
            edge = _choose_edge(stream, lattice, backward, state)
            state = lattice.target[edge]
            group = lattice.group[edge]
            chosen = first_of_group[group]
            if unranked[group] > 1:
                chosen += below(stream, unranked[group])
            ranks[draw, items[chosen]] = rank
            unranked[group] -= 1
            last = first_of_group[group] + unranked[group]
            items[chosen], items[last] = items[last], items[chosen]


@jitable
def _choose_edge(
    stream: np.ndarray, lattice: SubsetLattice, backward: np.ndarray, state: int
) -> int:
    """An edge out of a state, in proportion to the weight of the paths from its target."""
    first = lattice.first_edge[state]
    end = lattice.first_edge[state + 1]
    total = 0.0
    for edge in range(first, end):
        total += backward[lattice.target[edge]]
    remaining = total * uniform(stream)
    chosen = first
    while chosen + 1 < end and remaining >= backward[lattice.target[chosen]]:
        remaining -= backward[lattice.target[chosen]]
        chosen += 1
    return chosen
