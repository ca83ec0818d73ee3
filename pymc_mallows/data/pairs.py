"""Pairwise comparisons as answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, distinct_pair_lists, starts_of
from pymc_mallows.data.cycles import has_cycle, shortest_cycle
from pymc_mallows.data.items import Label
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import CodedAnswers
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks

# The closure needs no memory in proportion to a block. It is cut only since Ctrl-C waits for it.
_CLOSURE_STEPS_PER_CALL = 2**28


class TransitiveClosure(NamedTuple):
    """What follows from the pairs of some answers."""

    wins: np.ndarray  # (item, item): the total weight of the answers that put one above the other
    ranks: np.ndarray  # (answer, item): the rank where the pairs fix it, and 0 elsewhere


def answers_from_pairs(
    owner: np.ndarray,
    pairs: np.ndarray,
    items: Sequence[Label],
    assessors: pd.Index,
    allow_cycles: bool,
) -> CodedAnswers:
    """Gather each assessor's pairs into one answer.

    ``pairs`` holds the indices of each winner and loser in ``items``, and ``owner`` the position
    in ``assessors`` of whoever stated the pair.
    """
    n_items = len(items)
    pairs = pairs.astype(np.int16)[np.argsort(owner, kind="stable")]
    pair_start = starts_of(np.bincount(owner))
    distinct = distinct_pair_lists(pairs, pair_start)
    check_size(len(distinct.first), n_items)
    shape = (len(assessors), n_items)
    answers = Answers(
        low=np.broadcast_to(np.int16(1), shape),
        high=np.broadcast_to(np.int16(n_items), shape),
        pairs=pairs,
        pair_start=pair_start,
    ).select(distinct.first)

    is_cyclic = has_cycle(answers)
    if is_cyclic.any() and not allow_cycles:
        answer = is_cyclic.argmax()
        cycle = shortest_cycle(answers.select(np.array([answer])).pairs, n_items)
        raise RankingError(
            f"The pairs of {name_row(assessors, distinct.first[answer])} form a cycle: "
            f"{' > '.join(repr(items[item]) for item in cycle)}. No ranking agrees with them "
            f"({distinct.counts[is_cyclic].sum():,} of {len(assessors):,} assessors have a cycle). "
            "Correct the pairs, or keep them with allow_cycles=True and use "
            "fit(data, mistakes=True)."
        )
    kinds = np.where(is_cyclic, Kind.PAIRWISE_WITH_A_CYCLE, Kind.PAIRWISE).astype(np.int8)
    # Their bounds stay 1 to n even so, because under the model with mistakes any pair can be wrong.
    kinds[ranks_fixed_by_pairs(answers, kinds).all(axis=1)] = Kind.COMPLETE
    return CodedAnswers(answers=answers, kinds=kinds, answer_index=distinct.inverse)


def ranks_fixed_by_pairs(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item) ranks, 0 unless the item is known to be above or below every other."""
    is_compared = np.zeros(answers.low.shape, bool)
    is_compared[answers.pair_owners()[:, None], answers.pairs] = True
    rows = np.flatnonzero(is_compared.all(axis=1) & (kinds != Kind.PAIRWISE_WITH_A_CYCLE))
    ranks = np.zeros(answers.low.shape, np.int16)
    if rows.size:
        no_weights = np.zeros(len(rows), np.int64)
        ranks[rows] = transitive_closure(answers.select(rows), no_weights).ranks
    return ranks


def transitive_closure(answers: Answers, weights: np.ndarray) -> TransitiveClosure:
    """The weighted wins and the fixed ranks that follow from pairs without cycles."""
    from pymc_mallows.data.closure import close_pairs  # Numba is slow to import

    n_answers, n_items = answers.low.shape
    wins = np.zeros((n_items, n_items), np.result_type(weights, np.int64))
    ranks = np.zeros((n_answers, n_items), np.int16)
    for block in blocks(n_answers, n_items**2, cells=_CLOSURE_STEPS_PER_CALL):
        pair_start = answers.pair_start[block.start : block.stop + 1]
        close_pairs(answers.pairs, pair_start, weights[block], wins, ranks[block])
    return TransitiveClosure(wins=wins, ranks=ranks)
