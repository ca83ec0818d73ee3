"""How much work a draw may take, in rough nanoseconds. A clock would make seeds useless."""

import math

from pymc_mallows.step.likelihoods.base import Plugin

_PROPOSAL, _SLICE, _OUTER_TEST = 15, 300, 15_000
_FREE, _CHEAP = 3_000, 25_000  # beside PyMC's own cost of a draw
_MOST = 3_000_000
PYTHON_CALL = 50_000  # a small piece of work in NumPy
DRAW = 20_000  # PyMC's own cost
MOST_UPSTREAM_COST = 5e6  # of a model's logp, for the search to use it

# A chain's search for modes after a warm-up of the usual length, in rounds and in nanoseconds.
USUAL_TUNE = 1000
_SEARCH_ROUNDS = 800
_SHORTEST_SEARCH = 4e7
_LONGEST_SEARCH = 3e9


def round_cost(plugin: Plugin, shape: tuple[int, ...], n_sampled: int, remainder: bool) -> float:
    """One round of the chain, for consensuses of this (row, item) shape."""
    n_rows, n_items = shape
    per_item = 2 * (_PROPOSAL + plugin.proposal_cost) + remainder * _OUTER_TEST
    return n_rows * n_items * per_item + n_sampled * _SLICE + plugin.round_cost


def round_limits(cost: float, n_items: int, patience: float, coupled: bool) -> tuple[int, int]:
    """The fewest and the most rounds that tuning may choose."""
    most = patience * _MOST / cost
    if coupled:
        # More rounds cannot remove the autocorrelation that comes from other steps.
        most = min(most, max(_CHEAP / cost, 1.5 * math.log2(n_items)))
        return math.ceil(_FREE / 3 / cost), math.ceil(most)
    # Warm-up can miss ranks that move rarely, so a few rounds are made wherever they are cheap.
    return math.ceil(max(_FREE / cost, min(_CHEAP / cost, 4))), math.ceil(most)


def search_budget(cost: float, patience: float) -> float:
    """For the search for modes, where a round has this cost."""
    usual = max(patience * _SEARCH_ROUNDS * cost, _SHORTEST_SEARCH)
    limit = max(_SEARCH_ROUNDS / 2 * cost, _LONGEST_SEARCH)
    return min(usual, limit)


def uncompiled_logp_cost(n_ranks: int) -> float:
    """For a model whose terms hold so many ranks in all."""
    return 10 * PYTHON_CALL + 20.0 * n_ranks
