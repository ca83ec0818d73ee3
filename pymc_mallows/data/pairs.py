"""Pairwise comparisons as answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, distinct_comparisons
from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.cycles import has_cycle, shortest_cycle
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.items import Label
from pymc_mallows.data.kinds import KINDS_WITH_CYCLES, Kind
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import CodedAnswers
from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.rows import name_row
from pymc_mallows.numerics.blocks import blocks

# The closure needs no memory in proportion to a block. It is cut only since Ctrl-C waits for it.
_CLOSURE_STEPS_PER_CALL = 2**28


class TransitiveClosure(NamedTuple):
    """What follows from the pairs of some answers."""

    wins: np.ndarray  # (item, item): the total weight of the answers that put one above the other
    ranks: np.ndarray  # (answer, item): the rank where the pairs fix it, and 0 elsewhere


def gather_pairs(
    owner: np.ndarray, pairs: np.ndarray, is_draw: np.ndarray, n_assessors: int, n_items: int
) -> Answers:
    """An answer for each assessor, from the pairs of item indices that ``owner`` gives to them."""
    wins = np.flatnonzero(~is_draw)
    wins = wins[np.argsort(owner[wins], kind="stable")]
    draws = np.flatnonzero(is_draw)
    drawn = Blocks.from_entries(
        answer=np.repeat(owner[draws], 2),
        block=np.repeat(draws, 2),
        item=pairs[draws].ravel(),
        key=np.zeros(2 * len(draws)),
        n_answers=n_assessors,
    )
    pair_start = starts_of(np.bincount(owner[wins], minlength=n_assessors))
    return Answers.unbounded(n_items, pairs.astype(np.int16)[wins], pair_start, drawn)


def code_comparisons(given: Answers) -> CodedAnswers:
    """The distinct ones among answers that are made of pairs and draws, or of best-worst blocks."""
    distinct = distinct_comparisons(given)
    check_size(len(distinct.first), given.low.shape[1])
    answers = given.select(distinct.first)
    is_cyclic = has_cycle(answers)
    pairwise = np.where(is_cyclic, Kind.PAIRWISE_WITH_A_CYCLE, Kind.PAIRWISE)
    best_worst = np.where(is_cyclic, Kind.BEST_WORST_WITH_A_CYCLE, Kind.BEST_WORST)
    kinds = np.where(is_best_worst(answers, pairwise), best_worst, pairwise).astype(np.int8)
    # Their bounds stay 1 to n even so, because under the model with mistakes any pair can be wrong.
    kinds[ranks_fixed_by_pairs(answers, kinds).all(axis=1)] = Kind.COMPLETE
    return CodedAnswers(answers=answers, kinds=kinds, answer_index=distinct.inverse)


def is_best_worst(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """Whether each answer is made of best-worst blocks, even if they make it complete."""
    n_ordered = np.diff(starts_of(answers.blocks.is_ordered)[answers.blocks.block_start])
    return (n_ordered > 0) & (kinds != Kind.RANKED_SUBSET)


def refuse_cycles(
    coded: CodedAnswers, items: Sequence[Label], assessors: pd.Index, what: str
) -> None:
    """Name the first assessor with a cycle. ``what`` is the message's word for what they gave."""
    is_cyclic = np.isin(coded.kinds, KINDS_WITH_CYCLES)[coded.answer_index]
    if is_cyclic.any():
        row = is_cyclic.argmax()
        cycle = shortest_cycle(coded.answers.select(coded.answer_index[[row]]).pairs, len(items))
        raise ChoiceNeeded(
            f"The {what} of {name_row(assessors, row)} form a cycle: "
            f"{' > '.join(repr(items[item]) for item in cycle)}. No ranking agrees with them "
            f"({is_cyclic.sum():,} of {len(assessors):,} assessors have a cycle).",
            [Choice({"allow_cycles": True}, "for fit(data, mistakes=True)")],
            advice=f"Correct the {what}, or keep them with allow_cycles=True and use "
            "fit(data, mistakes=True).",
        )


def ranks_fixed_by_pairs(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item) ranks, 0 unless the item is known to be above or below every other."""
    compares_all = answers.is_compared().all(axis=1)
    rows = np.flatnonzero(compares_all & ~np.isin(kinds, KINDS_WITH_CYCLES))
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
