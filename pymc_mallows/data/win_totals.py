"""The sums of the rows and columns of the table of pairwise wins, without that table."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.listed_bounds import ListedBounds
from pymc_mallows.data.pairs import count_sides
from pymc_mallows.data.tallies import count_wins, majority_pairs, sort_by_method

_MOST_ITEMS_FOR_A_TABLE = 200  # up to here its packed counts are quicker on full tables of bounds


class WinTotals(NamedTuple):
    """For each item, the total weight of its wins and of its losses over all other items."""

    wins: np.ndarray
    losses: np.ndarray


def win_totals(answers: Answers, kinds: np.ndarray, weights: np.ndarray) -> WinTotals:
    n_items = answers.n_items
    if not answers.is_listed and n_items <= _MOST_ITEMS_FOR_A_TABLE:
        table = count_wins(answers, kinds, weights)
        return WinTotals(wins=table.sum(axis=1), losses=table.sum(axis=0))
    rows = sort_by_method(answers, kinds)
    parts = [
        _by_bounds(answers.select(rows.bounded).listed, weights[rows.bounded]),
        _in_one_block(answers.blocks.select(rows.one_block), n_items, weights[rows.one_block]),
        _by_closure(answers.select(rows.acyclic), weights[rows.acyclic]),
        _by_majority(answers.select(rows.cyclic), weights[rows.cyclic]),
    ]
    return WinTotals(*np.sum(parts, axis=0))


def _by_bounds(listed: ListedBounds, weights: np.ndarray) -> WinTotals:
    """An item is above another when its worst rank is better than the other's best."""
    n_items = listed.n_items
    answer = listed.entry_answers()
    # With these added, the bounds of all the answers can be searched at once.
    offset = np.arange(len(weights)) * (n_items + 1)
    lows = offset[answer] + listed.low
    highs = offset[answer] + listed.high
    sorted_highs = np.sort(highs)
    n_rest = n_items - listed.sizes
    n_below = listed.start[answer + 1] - np.searchsorted(lows, highs, "right")
    n_below += n_rest[answer] * (listed.high < listed.rest_low[answer])
    n_above = np.searchsorted(sorted_highs, lows) - listed.start[answer]
    n_above_rest = np.searchsorted(sorted_highs, offset + listed.rest_low) - listed.start[:-1]
    fewer_above = n_above_rest[answer] - n_above
    return WinTotals(
        wins=np.bincount(listed.item, weights[answer] * n_below, n_items),
        losses=weights @ n_above_rest.astype(float)
        - np.bincount(listed.item, weights[answer] * fewer_above, n_items),
    )


def _in_one_block(subsets: Blocks, n_items: int, weights: np.ndarray) -> WinTotals:
    entry_weights = weights[subsets.entry_answers()]
    return WinTotals(
        wins=np.bincount(subsets.item, entry_weights * subsets.below().size, n_items),
        losses=np.bincount(subsets.item, entry_weights * (subsets.place - 1), n_items),
    )


def _by_closure(answers: Answers, weights: np.ndarray) -> WinTotals:
    sides = count_sides(answers)
    return WinTotals(
        wins=np.bincount(sides.item, weights[sides.answer] * sides.n_below, answers.n_items),
        losses=np.bincount(sides.item, weights[sides.answer] * sides.n_above, answers.n_items),
    )


def _by_majority(answers: Answers, weights: np.ndarray) -> WinTotals:
    pairs = majority_pairs(answers)
    return WinTotals(
        wins=np.bincount(pairs.winner, weights[pairs.answer], answers.n_items),
        losses=np.bincount(pairs.loser, weights[pairs.answer], answers.n_items),
    )
