"""Counting over answers."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.kinds import KINDS_WITH_CYCLES
from pymc_mallows.data.pairs import ranks_fixed_by_pairs, wins_by_closure
from pymc_mallows.data.ragged import ranges
from pymc_mallows.numerics.blocks import IN_CACHE, blocks

_WORD_BITS = 64
_PAIR_COST = 30  # about how many cells of bounds are compared in the time of one listed pair
_LEAST_ANSWERS_PER_BLOCK = 8 * _WORD_BITS  # or the rows of packed words are too short to pay


class Methods(NamedTuple):
    """The indices of the answers whose wins are counted in each way."""

    bounded: np.ndarray
    one_block: np.ndarray
    acyclic: np.ndarray
    cyclic: np.ndarray


class MajorityPairs(NamedTuple):
    """The pairs that an answer states more often than their reverse."""

    answer: np.ndarray
    winner: np.ndarray
    loser: np.ndarray


def fixed_ranks(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """(answer, item): the rank where the answer fixes it, else 0. It may be ``answers.low``."""
    if answers.is_from_complete_ranks:
        ranks = answers.low
    else:
        ranks = answers.low * (answers.low == answers.high)  # several times quicker than np.where
    if answers.is_bounds_only.all():
        return ranks
    by_pairs = ranks_fixed_by_pairs(answers, kinds)
    ranks = ranks.copy()
    ranks[by_pairs.row, by_pairs.item] = by_pairs.rank
    return ranks


def count_ranks(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(item, rank) totals of the weights. A rank of 0 counts nowhere."""
    n_items = ranks.shape[1]
    width = n_items + 1
    totals = np.zeros(n_items * width)
    # Each block makes a table of totals, so it is at least as large as one.
    for block in blocks(len(ranks), n_items, cells=max(IN_CACHE, len(totals))):
        cells = ranks[block] + width * np.arange(n_items)
        totals += np.bincount(cells.ravel(), np.repeat(weights[block], n_items), len(totals))
    return totals.reshape(n_items, width)[:, 1:].astype(weights.dtype)


def count_wins(answers: Answers, kinds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(a, b): the total weight of the answers that put a above b, in the weights' type."""
    rows = sort_by_method(answers, kinds)
    wins = _count_wins_by_bounds(answers, rows.bounded, weights)
    if rows.one_block.size:
        subsets = answers.blocks.select(rows.one_block)
        wins += _wins_in_one_block(subsets, len(wins), weights[rows.one_block])
    if rows.acyclic.size:
        wins += wins_by_closure(answers.select(rows.acyclic), weights[rows.acyclic])
    if rows.cyclic.size:
        pairs = majority_pairs(answers.select(rows.cyclic))
        np.add.at(wins, (pairs.winner, pairs.loser), weights[rows.cyclic][pairs.answer])
    return wins


def sort_by_method(answers: Answers, kinds: np.ndarray) -> Methods:
    is_cyclic = np.isin(kinds, KINDS_WITH_CYCLES) & ~answers.is_bounds_only
    is_one_block = answers.is_one_block & ~is_cyclic
    return Methods(
        bounded=np.flatnonzero(answers.is_bounds_only),
        one_block=np.flatnonzero(is_one_block),
        acyclic=np.flatnonzero(~answers.is_bounds_only & ~is_one_block & ~is_cyclic),
        cyclic=np.flatnonzero(is_cyclic),
    )


def _count_wins_by_bounds(answers: Answers, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    by_bounds = _weighted_wins_by_bounds if weights.dtype.kind == "f" else _wins_by_bounds
    return by_bounds(answers, rows, weights)


def _wins_in_one_block(subsets: Blocks, n_items: int, weights: np.ndarray) -> np.ndarray:
    """For answers of one block each. Large blocks are compared as bounds, which lists no pairs."""
    if np.square(subsets.sizes).mean() * _PAIR_COST < n_items**2:
        entry_weights = weights[subsets.entry_answers()]
        wins = np.zeros(n_items**2, weights.dtype)
        below = subsets.below()
        for some in blocks(len(entry_weights), subsets.sizes.max()):
            counts = below.size[some]
            losers = subsets.item[ranges(below.first[some], counts).positions]
            cells = np.repeat(subsets.item[some].astype(np.int64) * n_items, counts) + losers
            np.add.at(wins, cells, np.repeat(entry_weights[some], counts))
        return wins.reshape(n_items, n_items)
    places = subsets.place_table(n_items)
    bounds = Answers.bounded(low=places, high=np.where(places > 0, places, n_items))
    return _count_wins_by_bounds(bounds, np.arange(len(places)), weights)


def _wins_by_bounds(answers: Answers, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An item is above another when its worst rank is better than the other's best.

    The outcomes of 64 answers are packed into a word and counted at once. For that the weights
    are taken one binary digit at a time.
    """
    n_items = answers.n_items
    wins = np.zeros((n_items, n_items), np.int64)
    rows = rows[np.argsort(weights[rows], kind="stable")]  # most blocks then need one digit
    rank_type = np.min_scalar_type(n_items)
    # The cells are mostly single bytes, and blocks of twice the usual size are a sixth quicker.
    cells = max(2 * IN_CACHE, _LEAST_ANSWERS_PER_BLOCK * n_items)
    for block in blocks(len(rows), n_items, cells):
        padding = (0, -len(rows[block]) % _WORD_BITS)  # fill the last word with a weight of 0
        padded_rows = np.pad(rows[block], padding)
        padded_weights = np.pad(weights[rows[block]], padding)
        low = np.array(answers.low[padded_rows].T, rank_type, order="C")
        high = np.array(answers.high[padded_rows].T, rank_type, order="C")
        n_digits = int(padded_weights.max()).bit_length()
        digits = [_pack((padded_weights >> digit) & 1) for digit in range(n_digits)]
        for item in range(n_items):
            is_above = _pack(high[item] < low)
            for digit, has_digit in enumerate(digits):
                n_answers = np.bitwise_count(is_above & has_digit).sum(axis=1, dtype=np.int64)
                wins[item] += n_answers << digit
    return wins


def _weighted_wins_by_bounds(answers: Answers, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``_wins_by_bounds`` for fractional weights, which have too many binary digits for it."""
    n_items = answers.n_items
    wins = np.zeros((n_items, n_items))
    for block in blocks(len(rows), n_items):
        low = answers.low[rows[block]]
        high = answers.high[rows[block]]
        own_weights = weights[rows[block]]
        for item in range(n_items):
            wins[item] += own_weights @ (high[:, item, None] < low)
    return wins


def _pack(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=-1).view(np.uint64)


def majority_pairs(answers: Answers) -> MajorityPairs:
    """Nothing follows from a cycle, so a pair counts where it was stated more often than not."""
    n_items = answers.n_items
    winner, loser = answers.pairs.T.astype(np.int64)
    # One key for each answer and unordered pair, whose first item has the smaller index.
    shape = (max(answers.n_answers, 1), n_items, n_items)
    unordered = (answers.pair_owners(), np.minimum(winner, loser), np.maximum(winner, loser))
    keys, key_of_pair = np.unique(np.ravel_multi_index(unordered, shape), return_inverse=True)
    lead_of_first = np.bincount(key_of_pair, np.sign(loser - winner))
    is_decided = lead_of_first != 0
    answer, first, second = np.unravel_index(keys[is_decided], shape)
    first_leads = lead_of_first[is_decided] > 0
    return MajorityPairs(
        answer=answer,
        winner=np.where(first_leads, first, second),
        loser=np.where(first_leads, second, first),
    )
