"""Pairwise comparisons as answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_array

from pymc_mallows.data.answers import Answers, distinct_pair_lists
from pymc_mallows.data.closure import close_pairs
from pymc_mallows.data.items import Label
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks


def answers_from_pairs(
    owner: np.ndarray,
    pairs: np.ndarray,
    items: Sequence[Label],
    assessors: pd.Index,
    allow_cycles: bool,
) -> tuple[Answers, np.ndarray, np.ndarray]:
    """The distinct answers, their kinds, and which each assessor gave.

    ``owner`` holds the position in ``assessors`` of whoever stated each pair.
    """
    n = len(items)
    pairs = pairs.astype(np.int16)[np.argsort(owner, kind="stable")]
    start = np.append(0, np.cumsum(np.bincount(owner)))
    first, index = distinct_pair_lists(pairs, start)
    check_size(len(first), n)
    low, high = (np.broadcast_to(np.int16(rank), (len(assessors), n)) for rank in (1, n))
    answers = Answers(low, high, pairs, start).select(first)

    cyclic = _has_cycle(answers)
    if cyclic.any() and not allow_cycles:
        answer = cyclic.argmax()
        cycle = _shortest_cycle(answers.select(np.array([answer])).pairs, n)
        raise RankingError(
            f"The pairs of {name_row(assessors, first[answer])} form a cycle: "
            f"{' > '.join(repr(items[item]) for item in cycle)}. No ranking agrees with them "
            f"({cyclic[index].sum():,} of {len(index):,} assessors have a cycle). Correct the "
            "pairs, or keep them with allow_cycles=True and use fit(data, mistakes=True)."
        )
    kinds = np.where(cyclic, Kind.PAIRWISE_WITH_A_CYCLE, Kind.PAIRWISE).astype(np.int8)
    # Their bounds stay 1 to n even so, because under the model with mistakes any pair can be wrong.
    kinds[ranks_fixed_by_pairs(answers, kinds).all(axis=1)] = Kind.COMPLETE
    return answers, kinds, index


def owners(answers: Answers) -> np.ndarray:
    """The answer that each pair belongs to."""
    return np.repeat(np.arange(len(answers.low)), np.diff(answers.pair_start))


def ranks_fixed_by_pairs(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item) ranks, 0 unless the item is known to be above or below every other."""
    ranks = np.zeros(answers.low.shape, np.int16)
    compared = np.zeros(answers.low.shape, bool)
    compared[owners(answers)[:, None], answers.pairs] = True
    rows = np.flatnonzero(compared.all(axis=1) & (kinds != Kind.PAIRWISE_WITH_A_CYCLE))
    ranks[rows] = follow_pairs(answers.select(rows), np.zeros(len(rows), np.int64))[1]
    return ranks


def follow_pairs(answers: Answers, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted wins and the fixed ranks that follow from pairs without cycles."""
    m, n = answers.low.shape
    wins, ranks = np.zeros((n, n), np.int64), np.zeros((m, n), np.int16)
    for block in blocks(m, n * n, cells=1 << 28):
        start = answers.pair_start[block.start : block.stop + 1]
        close_pairs(answers.pairs, start, weights[block], wins, ranks[block])
    return wins, ranks


def _graph(edges: np.ndarray, n_nodes: int) -> csr_array:
    return csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(n_nodes, n_nodes))


def _on_a_cycle(edges: np.ndarray, n_nodes: int) -> np.ndarray:
    component = csgraph.connected_components(_graph(edges, n_nodes), connection="strong")[1]
    return component[edges[:, 0]] == component[edges[:, 1]]


def _has_cycle(answers: Answers) -> np.ndarray:
    m, n = answers.low.shape
    cyclic = np.zeros(m, bool)
    for block in blocks(m, n):  # one graph, in which each answer has its own copy of the items
        part = answers.select(np.arange(block.start, min(block.stop, m)))
        owner = owners(part)
        on_a_cycle = _on_a_cycle(part.pairs + n * owner[:, None], part.low.size)
        cyclic[block.start + owner[on_a_cycle]] = True
    return cyclic


def _shortest_cycle(pairs: np.ndarray, n: int) -> list[int]:
    """The items of a shortest cycle through the first pair that is on one."""
    winner, loser = pairs[_on_a_cycle(pairs, n).argmax()].tolist()
    previous = csgraph.breadth_first_order(_graph(pairs, n), loser)[1]
    path = [winner]
    while path[-1] != loser:
        path.append(previous[path[-1]])
    return [winner, *reversed(path)]
