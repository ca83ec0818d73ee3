"""Rows that list items by place, with the marks that ballots carry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.files import words
from pymc_mallows.data.files.spelling import RESPELLED, code_labels, spell_alike, spelling_key
from pymc_mallows.data.items import Label
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

SKIPPED_PLACE = "ballots with a skipped place"


class Ballots(NamedTuple):
    """The ranks in a table, and what was repaired on the way to them."""

    ranks: np.ndarray  # (row, item), with 0 for a blank
    items: tuple[Label, ...]
    noted_rows: dict[str, np.ndarray]  # for each note, a mask of the rows that it counts
    skipped_last: np.ndarray | None = None  # a mask of the rows that skipped the last place


def read_ballots(cells: np.ndarray, rows: pd.Index, items: Sequence[Label] | None) -> Ballots:
    """Ranks from (row, place) cells.

    A skipped place or a repeated item is passed over, and later choices move up. An overvote
    ends the ballot. An empty cell leaves its place open.
    """
    spelled = spell_alike(cells, items, blank_words=words.MISSING)
    if items is None:
        _check_blank_words(cells, (spelled.labels == "")[spelled.codes], rows)
    is_skip = _is_mark(spelled.labels, words.SKIPPED, items)
    is_overvote = _is_mark(spelled.labels, words.OVERVOTE, items)
    names = np.where(is_skip | is_overvote, "", spelled.labels)
    item_of_code, items = code_labels(spelled.codes, names, items, rows)

    n_rows = len(rows)
    n_items = len(items)
    check_size(n_rows, max(n_items, cells.shape[1]))
    is_listed = np.zeros((n_rows, n_items), bool)
    has_ended = np.zeros(n_rows, bool)
    has_skip = np.zeros(n_rows, bool)
    has_repeat = np.zeros(n_rows, bool)
    skipped_last = np.zeros(n_rows, bool)
    next_rank = np.ones(n_rows, np.int16)
    by_place = []
    for place, code in enumerate(spelled.codes.T):
        has_ended |= is_overvote[code]
        skips = is_skip[code] & ~has_ended
        has_skip |= skips
        if place == n_items - 1:
            skipped_last = skips

        item = item_of_code[code]
        choosing = np.flatnonzero((item != BLANK_CODE) & ~has_ended)
        is_repeat = is_listed[choosing, item[choosing]]
        repeating = choosing[is_repeat]
        placing = choosing[~is_repeat]
        by_place.append(Placings(row=placing, item=item[placing], rank=next_rank[placing]))
        is_listed[placing, item[placing]] = True
        has_repeat[repeating] = True

        uses_a_rank = ~skips
        uses_a_rank[repeating] = False
        np.add(next_rank, 1, out=next_rank, where=uses_a_rank)

    placings = Placings(
        row=np.concatenate([each.row for each in by_place]),
        item=np.concatenate([each.item for each in by_place]),
        rank=np.concatenate([each.rank for each in by_place]),
    )
    ranks = placings.to_ranks(rows, items)
    noted_rows = {
        SKIPPED_PLACE: has_skip,
        "ballots with a repeated item": has_repeat,
        "ballots ended by an overvote": has_ended,
        RESPELLED: spelled.respelled_rows(),
    }
    return Ballots(ranks=ranks, items=items, noted_rows=noted_rows, skipped_last=skipped_last)


def _is_mark(labels: np.ndarray, marks: set[str], items: Sequence[Label] | None) -> np.ndarray:
    """Which labels are one of these words, and not an item that the user named."""
    named = items or ()
    return np.array([spelling_key(label) in marks and label not in named for label in labels])


def _check_blank_words(cells: np.ndarray, is_blank: np.ndarray, rows: pd.Index) -> None:
    """The word NA pads a short list, but above a later choice it may as well be North America."""
    has_later_choice = np.logical_or.accumulate(~is_blank[:, ::-1], axis=1)[:, ::-1]
    is_gap = is_blank & has_later_choice
    for word in pd.unique(cells[is_gap]):
        if isinstance(word, str) and words.fold(word).isalpha():
            gap_rows, _ = np.nonzero(is_gap)
            row = gap_rows[pd.Series(cells[is_gap]).isin([word]).argmax()]
            raise RankingError(
                f"In {name_row(rows, row)}, {word!r} "
                f"stands above another choice, so it could be an item or a blank. Pass "
                f"na_values={word!r} if it is a blank, or list it in items= if it is an item."
            )
