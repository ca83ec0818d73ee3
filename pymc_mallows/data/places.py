"""The places that answers give each item, among the items that they cover.

A subset, a best-worst block, a pair and a draw each cover only their own items.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.kinds import KINDS_WITH_BLANKS, TOP_K_KINDS, Kind
from pymc_mallows.data.listed_bounds import ListedBounds
from pymc_mallows.data.ragged import owners
from pymc_mallows.data.rank_table import blank_cells
from pymc_mallows.data.tallies import fixed_ranks
from pymc_mallows.numerics.blocks import blocks

_ROUNDING = 1e-12


class Places(NamedTuple):
    """Entries that each give an item an interval of places. The fields broadcast together."""

    answer: np.ndarray
    item: np.ndarray
    low: np.ndarray
    high: np.ndarray
    middle: np.ndarray  # the mean of the places that the item may have
    out_of: np.ndarray
    is_stated: np.ndarray  # whether it is placed, and not left blank

    def total(self, weights: np.ndarray, values: np.ndarray, n_items: int) -> np.ndarray:
        """For each item, the sum of its entries' values times their answers' weights."""
        values = np.broadcast_to(values, self.low.shape)
        if values.ndim == 2:  # an (answer, item) table
            return weights[self.answer[:, 0]].astype(float) @ values
        return np.bincount(self.item, weights[self.answer] * values.astype(float), n_items)


class PlacesOfTheRest(NamedTuple):
    """Like `Places`, for the items that top lists leave out. The fields are for each answer."""

    answer: np.ndarray
    low: np.ndarray
    high: np.ndarray
    middle: np.ndarray
    out_of: np.ndarray
    is_stated: np.ndarray
    lists: ListedBounds

    def total(self, weights: np.ndarray, values: np.ndarray, n_items: int) -> np.ndarray:
        """The sum over all the answers, less that over those which list the item."""
        weighted = weights[self.answer] * values.astype(float)
        listed = np.bincount(self.lists.item, np.repeat(weighted, self.lists.sizes), n_items)
        return (weighted.sum() - listed).clip(min=0)


def describe(
    answers: Answers, kinds: np.ndarray, weights: np.ndarray, squares: np.ndarray
) -> pd.DataFrame:
    """The columns of ``Rankings.describe`` that are about places.

    ``squares`` holds the sum of the squared weights of each answer's assessors.
    """
    n_items = answers.n_items
    sums: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(n_items))
    for places in _all_places(answers, kinds):
        once = np.ones(1)
        values = {
            "covered": once,
            "places": places.middle,
            "squared places": np.square(places.middle),
            "out_of": places.out_of,
            "n_ranked": places.is_stated,
            "first": places.high == 1,
            "last": places.low == places.out_of,
        }
        for name, value in values.items():
            sums[name] += places.total(weights, value, n_items)
        sums["squared weights"] += places.total(squares, once, n_items)

    totals = pd.DataFrame(sums)
    covered = totals["covered"]
    mean = totals["places"] / covered
    sum_of_squares = (totals["squared places"] - covered * mean**2).clip(lower=0)
    degrees = covered - totals["squared weights"] / covered  # n - 1 without weights
    table = pd.DataFrame({"mean_rank": mean})
    table["sd_rank"] = (sum_of_squares / degrees.where(degrees > _ROUNDING * covered)) ** 0.5
    if not _covers_all(answers, kinds).all():
        table["out_of"] = totals["out_of"] / covered
    return table.join(totals[["n_ranked", "first", "last"]].astype(weights.dtype))


def place_shares(
    answers: Answers, kinds: np.ndarray, weights: np.ndarray, items: np.ndarray
) -> np.ndarray:
    """(item, place): the share of the times that an item was covered in which it had the place.

    It has a row for each of some indices. A tie is spread evenly over its places, and a blank
    counts nowhere. The table ends at the last place that any answer states.
    """
    n_items = answers.n_items
    width = n_items + 1
    row = np.full(n_items, len(items))  # the other items share one more row
    row[items] = np.arange(len(items))
    steps = np.zeros((len(items) + 1) * width)  # from one place to the next
    covered = np.zeros(n_items)
    n_places = 1
    for places in _all_places(answers, kinds):
        covered += places.total(weights, np.ones(1), n_items)
        if isinstance(places, PlacesOfTheRest):
            continue
        share = weights[places.answer] * places.is_stated / (places.high - places.low + 1)
        row_start = row[places.item] * width
        np.add.at(steps, (row_start + places.low - 1).ravel(), share.ravel())
        np.subtract.at(steps, (row_start + places.high).ravel(), share.ravel())
        n_places = max(n_places, (places.high * places.is_stated).max(initial=1))
    totals = steps.reshape(-1, width)[:-1, :n_places].cumsum(axis=1).clip(min=0)
    return totals / np.where(covered > 0, covered, 1)[items, None]


def covered_sizes(answers: Answers, kinds: np.ndarray) -> list[int]:
    """The different numbers of items that the answers, blocks and pairs cover, from 2 up."""
    covers_all = _covers_all(answers, kinds)
    sizes = set(np.unique(answers.blocks.select(np.flatnonzero(~covers_all)).sizes).tolist())
    if answers.stated_counts[~covers_all].any():
        sizes.add(2)
    if covers_all.any():
        sizes.add(answers.n_items)
    return sorted(sizes - {1})


def _covers_all(answers: Answers, kinds: np.ndarray) -> np.ndarray:
    """Pairs that fix a ranking count as one only if all do, or their scale would stand out."""
    are_rankings = (kinds == Kind.COMPLETE).all() and not answers.blocks.is_ordered.any()
    return answers.is_bounds_only | are_rankings


def _all_places(answers: Answers, kinds: np.ndarray) -> Iterator[Places | PlacesOfTheRest]:
    covers_all = _covers_all(answers, kinds)
    is_listed_top = np.isin(kinds, TOP_K_KINDS) & answers.is_listed
    rows = np.flatnonzero(is_listed_top)
    if rows.size:
        yield from _places_in_top_lists(answers.listed.select(rows), rows)
    rows = np.flatnonzero(covers_all & ~is_listed_top)
    for block in blocks(len(rows), answers.n_items):
        yield _places_among_all(answers.select(rows[block]), kinds[rows[block]], rows[block])
    rows = np.flatnonzero(~covers_all)
    if rows.size:
        partial = answers.select(rows)
        yield _places_in_pairs(partial, rows)
        yield _places_in_blocks(partial.blocks, rows)


def _places_among_all(answers: Answers, kinds: np.ndarray, rows: np.ndarray) -> Places:
    n_items = answers.n_items
    low = answers.low
    high = answers.high
    if not answers.is_bounds_only.all():
        fixed = fixed_ranks(answers, kinds)
        low = np.where(fixed > 0, fixed, low)
        high = np.where(fixed > 0, fixed, high)
    middle = low / 2 + high / 2  # their sum could overflow
    is_blank = np.zeros(1, bool)
    if np.isin(kinds, KINDS_WITH_BLANKS).any():
        is_blank = blank_cells(low, high, kinds)
        free_total = n_items * (n_items + 1) / 2 - (middle * ~is_blank).sum(axis=1)
        middle_of_blanks = free_total / np.maximum(is_blank.sum(axis=1), 1)
        middle = np.where(is_blank, middle_of_blanks[:, None], middle)
    return Places(
        answer=rows[:, None],
        item=np.arange(n_items),
        low=low,
        high=high,
        middle=middle,
        out_of=np.full(1, n_items),
        is_stated=~is_blank,
    )


def _places_in_top_lists(
    lists: ListedBounds, rows: np.ndarray
) -> Iterator[Places | PlacesOfTheRest]:
    out_of = np.full(1, lists.n_items)
    yield Places(
        answer=rows[lists.entry_answers()],
        item=lists.item,
        low=lists.low,
        high=lists.high,
        middle=lists.low / 2 + lists.high / 2,
        out_of=out_of,
        is_stated=np.ones(1, bool),
    )
    yield PlacesOfTheRest(
        answer=rows,
        low=lists.rest_low,
        high=out_of,
        middle=(lists.rest_low + out_of) / 2,
        out_of=out_of,
        is_stated=np.zeros(1, bool),
        lists=lists,
    )


def _places_in_pairs(answers: Answers, rows: np.ndarray) -> Places:
    place = np.tile([1, 2], len(answers.stated_pairs))
    return Places(
        answer=np.repeat(rows, 2 * answers.stated_counts),
        item=answers.stated_pairs.ravel(),
        low=place,
        high=place,
        middle=place,
        out_of=np.full(1, 2),
        is_stated=np.ones(1, bool),
    )


def _places_in_blocks(shown: Blocks, rows: np.ndarray) -> Places:
    shown = shown.keep(shown.sizes > 1)  # an item by itself is neither first nor last
    tie_start = shown.tie_starts()
    high = shown.place + np.diff(tie_start)[owners(tie_start)] - 1
    return Places(
        answer=rows[shown.entry_answers()],
        item=shown.item,
        low=shown.place,
        high=high,
        middle=(shown.place + high) / 2,
        out_of=np.repeat(shown.sizes, shown.sizes),
        is_stated=np.ones(1, bool),
    )
