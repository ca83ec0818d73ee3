"""What answers say about fewer items, each of which stands for one or more of the present ones.

A new item takes the best place of its ``members``, and the gaps close up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.kinds import TOP_K_KINDS, Kind
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.pairs import code_comparisons
from pymc_mallows.data.parts import CodedAnswers, merge_equal_answers
from pymc_mallows.data.ragged import owners, starts_of
from pymc_mallows.data.rank_answers import read_rows, tie_sizes
from pymc_mallows.data.rank_lists import read_list_rows
from pymc_mallows.data.rank_table import blank_cells
from pymc_mallows.data.ranks import ranks_of_keys
from pymc_mallows.numerics.distinct import distinct_values

type Members = Sequence[Sequence[int]]


class Projected(NamedTuple):
    """``coded.answer_index`` holds the new number of each present answer that is kept."""

    coded: CodedAnswers
    is_kept: np.ndarray  # (answer,): whether it still says something
    noted: dict[str, np.ndarray]  # for each note, what each answer adds to it


class _Piece(NamedTuple):
    """The new answers for some of the present ones."""

    rows: np.ndarray
    answers: Answers
    kinds: np.ndarray


class _Comparisons(NamedTuple):
    """What is left of some pairs and blocks."""

    answers: Answers
    n_lost: np.ndarray  # (answer,)


class _NewItems(NamedTuple):
    """What becomes of each present item."""

    is_kept: np.ndarray
    item: np.ndarray  # its new index, if it is kept

    @classmethod
    def of(cls, members: Members, n_items: int) -> "_NewItems":
        new = cls(np.zeros(n_items, bool), np.zeros(n_items, np.int16))
        for item, group in enumerate(members):
            new.is_kept[group] = True
            new.item[group] = item
        return new


def project(answers: Answers, kinds: np.ndarray, members: Members) -> Projected:
    n_answers = answers.n_answers
    n_items = answers.n_items
    is_subset = kinds == Kind.RANKED_SUBSET
    is_listed_top = np.isin(kinds, TOP_K_KINDS) & answers.is_listed
    tops = np.flatnonzero(is_listed_top)
    bounded = np.flatnonzero(answers.is_bounds_only & ~is_subset & ~is_listed_top)
    compared = np.flatnonzero(~answers.is_bounds_only & ~is_subset)
    subsets = np.flatnonzero(is_subset)

    bounds = answers.select(bounded)
    low = bounds.low
    is_blank = blank_cells(low, bounds.high, kinds[bounded])
    is_loose = _loses_its_ranks(low, bounds.high, is_blank, members)
    loose_places = (low * ~is_blank)[is_loose]
    comparisons = _comparisons(answers.select(compared), members)
    pieces = [
        _from_ranks(bounded[~is_loose], _close_up(low, is_blank, members)[~is_loose], "missing"),
        _from_ranks(bounded[is_loose], _subset_ranks(loose_places, members), "unseen"),
        _from_blocks(subsets, answers.blocks.select(subsets), members, n_items, "unseen"),
        _from_blocks(tops, _as_blocks(answers, tops), members, n_items, "below"),
        _from_comparisons(compared, comparisons.answers),
    ]

    rows = np.concatenate([piece.rows for piece in pieces])
    order = np.argsort(rows)  # so that the answers stay in order of first appearance
    new_kinds = np.concatenate([piece.kinds for piece in pieces])
    new_answers = Answers.concat([piece.answers for piece in pieces])
    merged = merge_equal_answers(new_answers.select(order), new_kinds[order])
    new_number = np.zeros(n_answers, np.int64)
    new_number[rows[order]] = merged.answer_index
    is_kept = np.zeros(n_answers, bool)
    is_kept[rows] = True

    n_lost = np.zeros(n_answers, np.int64)
    n_lost[compared] = comparisons.n_lost
    became_subset = np.zeros(n_answers, bool)
    became_subset[rows] = (new_kinds == Kind.RANKED_SUBSET) & ~is_subset[rows]
    noted = {
        "comparisons and blocks left out with their items": n_lost,
        "answers with blank cells that kept only their order": became_subset,
    }
    return Projected(merged._replace(answer_index=new_number), is_kept, noted)


def _best_of_members(keys: np.ndarray, members: Members) -> np.ndarray:
    """(answer, new item): the lowest key. NaN counts only if there is no other."""
    best = keys[:, [group[0] for group in members]]
    for item, group in enumerate(members):
        if len(group) > 1:
            best[:, item] = np.fmin.reduce(keys[:, group], axis=1)
    return best


def _subset_ranks(places: np.ndarray, members: Members) -> np.ndarray:
    return ranks_of_keys(_best_of_members(np.where(places > 0, places, np.float32("nan")), members))


def _loses_its_ranks(
    low: np.ndarray, high: np.ndarray, is_blank: np.ndarray, members: Members
) -> np.ndarray:
    """Whether a blank item goes, which could have been on either side of some stated rank."""
    is_untouched = np.zeros(low.shape[1], bool)
    is_untouched[[group[0] for group in members if len(group) == 1]] = True
    surrounds_a_rank = high - low + 1 > is_blank.sum(axis=1, keepdims=True)
    return (is_blank & surrounds_a_rank & ~is_untouched).any(axis=1)


def _close_up(low: np.ndarray, is_blank: np.ndarray, members: Members) -> np.ndarray:
    """The new ranks, with 0 for a blank. Each moves up by the number of items that go above it."""
    new_low = _best_of_members(low, members)
    n_gone = tie_sizes(low) - tie_sizes(np.pad(new_low, [(0, 0), (0, low.shape[1] - len(members))]))
    ranks = new_low - np.take_along_axis(np.cumsum(n_gone, axis=1), new_low - 1, axis=1)
    low_of_blanks = (low * is_blank).max(axis=1, keepdims=True)
    return np.where(new_low == low_of_blanks, 0, ranks).astype(np.int16)


def _from_ranks(rows: np.ndarray, ranks: np.ndarray, unranked: str) -> _Piece:
    is_kept = ranks.any(axis=1)
    read = read_rows(ranks[is_kept], unranked, name_answer=str)
    return _Piece(rows[is_kept], read.answers, read.kinds)


def _as_blocks(answers: Answers, tops: np.ndarray) -> Blocks:
    """A block for each of some top lists."""
    lists = answers.select(tops).listed
    return Blocks(lists.item, lists.low, lists.start, block_start=np.arange(len(tops) + 1))


def _from_blocks(
    rows: np.ndarray, old: Blocks, members: Members, n_items: int, unranked: str
) -> _Piece:
    """For answers that each list some items in one block, and leave the others ``unranked``."""
    blocks = _project_blocks(old, _NewItems.of(members, n_items))
    kept = np.flatnonzero(blocks.counts)
    blocks = blocks.select(kept)
    placings = Placings(row=blocks.entry_answers(), item=blocks.item, rank=blocks.place)
    ranks = placings.to_ranks(pd.RangeIndex(len(kept)), range(len(members)))
    if isinstance(ranks, np.ndarray):
        return _from_ranks(rows[kept], ranks, unranked)
    read = read_list_rows(ranks, unranked, name_answer=str)
    return _Piece(rows[kept], read.answers, read.kinds)


def _project_blocks(old: Blocks, new: _NewItems) -> Blocks:
    """Without the blocks that keep no item."""
    block = owners(old.entry_start)
    entries = np.flatnonzero(new.is_kept[old.item])
    # Entries are sorted by place, so the first of a merged item's is its best.
    cells = block[entries] * len(new.item) + new.item[old.item[entries]]
    entries = entries[distinct_values(cells).first]
    return Blocks.from_entries(
        answer=old.entry_answers()[entries],
        block=block[entries],
        item=new.item[old.item[entries]],
        key=old.place[entries],
        n_answers=len(old.counts),
    )


def _from_comparisons(rows: np.ndarray, answers: Answers) -> _Piece:
    kept = np.flatnonzero(~answers.is_bounds_only)
    coded = code_comparisons(answers.select(kept))
    index = coded.answer_index
    return _Piece(rows[kept], coded.answers.select(index), coded.kinds[index])


def _comparisons(answers: Answers, members: Members) -> _Comparisons:
    """A pair or draw needs two different items. A best-worst block needs a choice."""
    new = _NewItems.of(members, answers.n_items)
    pairs = new.item[answers.stated_pairs]
    is_pair = new.is_kept[answers.stated_pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])

    old = answers.blocks
    blocks = _project_blocks(old, new)
    was_draw = ~old.is_ordered[np.unique(owners(old.entry_start)[new.is_kept[old.item]])]
    blocks = blocks.keep(blocks.is_ordered | (was_draw & (blocks.sizes > 1)))

    pair_start = starts_of(is_pair)[answers.stated_start]
    left = Answers.unbounded(len(members), pairs[is_pair], pair_start, blocks)
    n_lost = answers.stated_counts - left.stated_counts + old.counts - blocks.counts
    return _Comparisons(left, n_lost)
