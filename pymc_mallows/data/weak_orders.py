"""Answers as weak orders of the items that they list. Score models see the data in this form."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.limits import check_fillings
from pymc_mallows.data.ragged import owners, run_starts, starts_of, take_lists
from pymc_mallows.numerics.distinct import distinct_lists

_KINDS_WITH_GAPS = (Kind.BLANK_CELLS, Kind.BLANK_CELLS_WITH_TIES)


class WeakOrders(NamedTuple):
    """Distinct weak orders. A *tier* holds the items that share a place, in an unknown order.

    A pair is two tiers of one item, a best-worst block is three tiers, and a draw is one tier of
    two items. A top-k list leaves its last tier out, and has ``is_above_rest``.
    """

    item: np.ndarray  # (entry,) int32: from the best tier of an order to its worst
    tier_start: np.ndarray  # (tier + 1,) int64: where the entries of each tier start
    order_start: np.ndarray  # (order + 1,) int64: where the tiers of each order start
    is_above_rest: np.ndarray  # (order,) bool: whether all unlisted items are lower, or unseen
    n_items: int

    @property
    def n_orders(self) -> int:
        return len(self.is_above_rest)

    @property
    def entry_start(self) -> np.ndarray:
        """(order + 1,): where the entries of each order start."""
        return self.tier_start[self.order_start]

    @property
    def is_duel(self) -> np.ndarray:
        """Whether each order is about two items and no others."""
        return (np.diff(self.entry_start) == 2) & ~self.is_above_rest

    @property
    def is_draw(self) -> np.ndarray:
        return self.is_duel & (np.diff(self.order_start) == 1)


class StatedOrders(NamedTuple):
    """The weak orders of each answer.

    Mostly an answer states all of its orders, and a score model takes them to be independent. An
    answer with blank cells between its ranks has an order for each way to fill them, and says
    only that one of these holds.
    """

    orders: WeakOrders
    answer_start: np.ndarray  # (answer + 1,) int64: where each answer starts in ``answer_orders``
    answer_orders: np.ndarray  # int64: an order is listed as often as the answer states it
    is_one_of: np.ndarray  # (answer,) bool: whether its orders are alternatives

    def order_weights(self, answer_weights: np.ndarray) -> np.ndarray:
        """The total weight of the answers that list each order."""
        listed = np.repeat(answer_weights, np.diff(self.answer_start))
        return np.bincount(self.answer_orders, listed, self.orders.n_orders)

    def drawn_duels(self, answer_weights: np.ndarray) -> np.ndarray:
        """The (draw, 2) items of the distinct draws that have any weight."""
        is_kept = self.orders.is_draw & (self.order_weights(answer_weights) > 0)
        return self.orders.item[self.orders.entry_start[:-1][is_kept, None] + np.arange(2)]


class _Listed(NamedTuple):
    """Weak orders, before equal ones are merged."""

    item: np.ndarray  # (entry,)
    place: np.ndarray  # (entry,): from 1, and rising within an order
    size: np.ndarray  # (order,): its number of entries
    answer: np.ndarray  # (order,)
    is_above_rest: np.ndarray  # (order,)


def stated_orders(answers: Answers, kinds: np.ndarray) -> StatedOrders:
    has_gaps = np.isin(kinds, _KINDS_WITH_GAPS)
    parts = [
        *_of_bounds(answers, np.flatnonzero(answers.is_bounds_only & ~has_gaps)),
        _of_pairs(answers),
        _of_blocks(answers.blocks),
        *(_of_fillings(answers, answer) for answer in np.flatnonzero(has_gaps).tolist()),
    ]
    listed = _Listed(*map(np.concatenate, zip(*parts, strict=True)))
    return _merge_equal(listed, answers.n_items, is_one_of=has_gaps)


def _of_bounds(answers: Answers, rows: np.ndarray) -> Iterator[_Listed]:
    """The entries of a top list are its order as they stand. Other answers list every item."""
    if answers.is_listed:
        rest_low = answers.listed.rest_low[rows]
        is_top_list = (rest_low > 1) & (rest_low < answers.n_items)
        tops = answers.listed.select(rows[is_top_list])
        is_above_rest = np.ones(len(tops.rest_low), bool)
        yield _Listed(tops.item, tops.low, tops.sizes, rows[is_top_list], is_above_rest)
        rows = rows[~is_top_list]
    yield _of_places(answers.select(rows).low, rows)


def _of_places(places: np.ndarray, answers: np.ndarray) -> _Listed:
    """From a row of places for each order, in which tied items share the best of theirs."""
    last_place = places.max(axis=1, initial=1)
    is_above_rest = (last_place < places.shape[1]) & (last_place > 1)
    is_rest = (places == last_place[:, None]) & is_above_rest[:, None]
    blocks = Blocks.from_places(np.where(is_rest, 0, places), np.ones(len(places), bool))
    return _Listed(blocks.item, blocks.place, blocks.sizes, answers, is_above_rest)


def _of_pairs(answers: Answers) -> _Listed:
    n_pairs = len(answers.stated_pairs)
    return _Listed(
        item=answers.stated_pairs.ravel(),
        place=np.tile(np.array([1, 2], np.int16), n_pairs),
        size=np.full(n_pairs, 2),
        answer=owners(answers.stated_start),
        is_above_rest=np.zeros(n_pairs, bool),
    )


def _of_blocks(blocks: Blocks) -> _Listed:
    answers = owners(blocks.block_start)
    return _Listed(blocks.item, blocks.place, blocks.sizes, answers, np.zeros(len(answers), bool))


def _of_fillings(answers: Answers, answer: int) -> _Listed:
    """An order for each way to share the blank items among the runs of unused ranks."""
    one = answers.select(np.array([answer]))
    low = one.low[0]
    width = one.high[0] - low + 1
    is_blank = np.bincount(low)[low] < width  # tied items fill their interval
    is_used = np.zeros(len(low), bool)
    for first, size in zip(low[~is_blank], width[~is_blank], strict=True):
        is_used[first - 1 : first - 1 + size] = True
    unused = np.flatnonzero(~is_used) + 1
    run_start = run_starts(unused - np.arange(len(unused)))
    sizes = np.diff(run_start).tolist() if unused.size else []
    check_fillings(math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes)))

    fillings = np.array(list(_partitions(np.flatnonzero(is_blank).tolist(), sizes)), int)
    places = np.tile(low, (len(fillings), 1))
    if sizes:
        np.put_along_axis(places, fillings, np.repeat(unused[run_start[:-1]], sizes), axis=1)
    return _of_places(places, np.full(len(places), answer))


def _partitions(items: Sequence[int], sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Each way to deal the items into groups of these sizes, with the groups end to end."""
    if not sizes:
        yield ()
        return
    for group in combinations(items, sizes[0]):
        others = [item for item in items if item not in group]
        for rest in _partitions(others, sizes[1:]):
            yield group + rest


def _merge_equal(listed: _Listed, n_items: int, is_one_of: np.ndarray) -> StatedOrders:
    entry_start = starts_of(listed.size)
    codes = (listed.place.astype(np.int64) * n_items + listed.item) * 2
    codes += np.repeat(listed.is_above_rest, listed.size)
    distinct = distinct_lists(codes, entry_start)
    kept = take_lists(entry_start, distinct.first)
    tier_start = run_starts(owners(kept.start), listed.place[kept.positions])
    orders = WeakOrders(
        item=listed.item[kept.positions].astype(np.int32),
        tier_start=tier_start,
        order_start=np.searchsorted(tier_start, kept.start),
        is_above_rest=listed.is_above_rest[distinct.first],
        n_items=n_items,
    )
    return StatedOrders(
        orders=orders,
        answer_start=starts_of(np.bincount(listed.answer, minlength=len(is_one_of))),
        answer_orders=distinct.inverse[np.argsort(listed.answer, kind="stable")].astype(np.int64),
        is_one_of=is_one_of,
    )
