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
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.pair_graph import pair_graph
from pymc_mallows.data.parts import CodedAnswers
from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.rows import name_row
from pymc_mallows.numerics.blocks import blocks

# The closure needs no memory in proportion to a block. It is cut only since Ctrl-C waits for it.
_CLOSURE_STEPS_PER_CALL = 2**28


class Sides(NamedTuple):
    """For each item in an answer's pairs, how many others the pairs put above it and below it."""

    answer: np.ndarray
    item: np.ndarray
    n_above: np.ndarray
    n_below: np.ndarray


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
    answers = given.select(distinct.first)
    is_cyclic = has_cycle(answers)
    pairwise = np.where(is_cyclic, Kind.PAIRWISE_WITH_A_CYCLE, Kind.PAIRWISE)
    best_worst = np.where(is_cyclic, Kind.BEST_WORST_WITH_A_CYCLE, Kind.BEST_WORST)
    kinds = np.where(is_best_worst(answers, pairwise), best_worst, pairwise).astype(np.int8)
    # Their bounds stay 1 to n even so, because under the model with mistakes any pair can be wrong.
    n_fixed = np.bincount(ranks_fixed_by_pairs(answers, kinds).row, minlength=answers.n_answers)
    kinds[n_fixed == answers.n_items] = Kind.COMPLETE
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
            [Choice({"allow_cycles": True}, "for a score family, or fit(data, mistakes=True)")],
            advice=f"Correct the {what}, or keep them with allow_cycles=True and use "
            'fit(data, family="plackett-luce") or fit(data, mistakes=True).',
        )


def ranks_fixed_by_pairs(answers: Answers, kinds: np.ndarray) -> Placings:
    """The ranks of the items that are known to be above or below every other."""
    n_others = answers.n_items - 1
    rows = np.flatnonzero((answers.pair_counts >= n_others) & ~np.isin(kinds, KINDS_WITH_CYCLES))
    sides = count_sides(answers.select(rows))
    is_fixed = sides.n_above + sides.n_below == n_others
    return Placings(
        row=rows[sides.answer[is_fixed]],
        item=sides.item[is_fixed],
        rank=sides.n_above[is_fixed] + 1,
    )


def count_sides(answers: Answers) -> Sides:
    """For answers without cycles."""
    graph = pair_graph(answers)
    n_above = np.zeros(len(graph.item), np.int64)
    n_below = np.zeros(len(graph.item), np.int64)
    if graph.item.size:
        from pymc_mallows.data import closure  # Numba is slow to import

        n_nodes = np.bincount(graph.answer, minlength=answers.n_answers)
        node_start = starts_of(n_nodes)
        scratch = closure.new_scratch(int(n_nodes.max()), answers.pair_counts.max())
        steps = int(np.square(n_nodes).mean())
        for block in blocks(answers.n_answers, steps, cells=_CLOSURE_STEPS_PER_CALL):
            own = slice(block.start, block.stop + 1)
            closure.count_nodes_around(
                graph.edges, answers.pair_start[own], node_start[own], n_above, n_below, scratch
            )
    return Sides(answer=graph.answer, item=graph.item, n_above=n_above, n_below=n_below)


def wins_by_closure(answers: Answers, weights: np.ndarray) -> np.ndarray:
    """(item, item): the total weight of the answers, without cycles, that put one above another."""
    from pymc_mallows.data import closure  # Numba is slow to import

    n_items = answers.n_items
    wins = np.zeros((n_items, n_items), np.result_type(weights, np.int64))
    scratch = closure.new_scratch(n_items, answers.pair_counts.max())
    for block in blocks(answers.n_answers, n_items**2, cells=_CLOSURE_STEPS_PER_CALL):
        pair_start = answers.pair_start[block.start : block.stop + 1]
        closure.close_pairs(answers.pairs, pair_start, weights[block], wins, scratch)
    return wins
