"""Rows that list items by place, with the marks that ballots carry."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.spelling import (
    RESPELLED,
    SpelledCells,
    code_labels,
    spell_alike,
    spelling_key,
)
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings, RankCells
from pymc_mallows.data.placeholders import AllItems
from pymc_mallows.data.rank_answers import closes_gaps
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

SKIPPED_PLACE = "ballots with a skipped place"
MEANINGS = ("skipped", "overvote")

_BETWEEN_NAMES = re.compile(r"[|/;,&+=]| and ")
_WRITE_IN = re.compile(r"write[ -]?in")


class Ballots(NamedTuple):
    """The ranks in a table, and what was repaired on the way to them."""

    ranks: RankCells
    all_items: AllItems
    noted_rows: dict[str, np.ndarray]  # for each note, a mask of the rows that it counts
    skipped_last: np.ndarray | None = None  # a mask of the rows that skipped the last place


class Marks(NamedTuple):
    """Which of some labels are no items."""

    is_skip: np.ndarray
    is_overvote: np.ndarray
    is_several: np.ndarray  # two or more names, which are an overvote too

    @property
    def are_words(self) -> np.ndarray:
        return self.is_skip | self.is_overvote


def marks_among(
    labels: np.ndarray, description: Description, items: Sequence[Label] | None
) -> Marks:
    """A label in ``items`` is never a mark."""
    usual = dict.fromkeys(words.SKIPPED, "skipped") | dict.fromkeys(words.OVERVOTE, "overvote")
    stated = {spelling_key(cell): meaning for cell, meaning in (description.marks or {}).items()}
    unknown = [meaning for meaning in stated.values() if meaning not in MEANINGS]
    if unknown:
        raise RankingError(f"A ballot's mark means {listed(MEANINGS)}, not {listed(unknown)}.")
    named = set(items or ())
    keys = ["" if label in named else spelling_key(label) for label in labels]
    meanings = np.array([stated.get(key, usual.get(words.unwrapped(key))) for key in keys], object)
    several = _several_names(labels) - stated.keys()
    return Marks(
        is_skip=meanings == "skipped",
        is_overvote=meanings == "overvote",
        is_several=np.array([key in several for key in keys]),
    )


def read_ballots(
    cells: pd.DataFrame, description: Description, items: Sequence[Label] | None = None
) -> Ballots:
    """Ranks from (row, place) cells. ``items`` takes the place of the description's.

    A skipped place or a repeated item is passed over, and later choices move up. An overvote
    ends the ballot. An empty cell leaves a gap, which ``unranked`` may close.
    """
    rows = cells.index
    items = items or description.items
    spelled = spell_alike(cells, items, blank_words=words.MISSING)
    marks = marks_among(spelled.labels, description, items)
    is_skip = marks.is_skip
    is_overvote = marks.is_overvote | marks.is_several
    names = np.where(is_skip | is_overvote, "", spelled.labels)
    if items is None:
        _check_blank_words(cells, spelled, names)
    item_of_code, all_items = code_labels(spelled.codes, names, items, description.n_items, rows)
    items = all_items.items

    n_rows = len(rows)
    n_items = len(items)
    check_size(*cells.shape)
    is_listed_before = _is_listed_before(item_of_code.astype(np.int16)[spelled.codes], n_items)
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
        is_repeat = is_listed_before[choosing, place]
        repeating = choosing[is_repeat]
        placing = choosing[~is_repeat]
        by_place.append(Placings(row=placing, item=item[placing], rank=next_rank[placing]))
        has_repeat[repeating] = True

        uses_a_rank = ~skips
        uses_a_rank[repeating] = False
        np.add(next_rank, 1, out=next_rank, where=uses_a_rank)

    placings = Placings(
        row=np.concatenate([each.row for each in by_place]),
        item=np.concatenate([each.item for each in by_place]),
        rank=np.concatenate([each.rank for each in by_place]),
    )
    ranks = placings.to_ranks(rows, items, has_gaps=closes_gaps(description.unranked))
    noted_rows = {
        SKIPPED_PLACE: has_skip,
        "ballots with a repeated item": has_repeat,
        "ballots ended by an overvote": has_ended,
        RESPELLED: spelled.respelled_rows(),
    }
    return Ballots(ranks, all_items, noted_rows, skipped_last)


def _is_listed_before(item: np.ndarray, n_items: int) -> np.ndarray:
    """(row, place): whether an earlier place of the row has the same item."""
    ordered = np.sort(item, axis=1)
    is_repeat = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != BLANK_CODE)
    rows = np.flatnonzero(is_repeat.any(axis=1))  # mostly few
    cells = item[rows] + (n_items + 1) * rows[:, None]
    is_listed_before = np.zeros(item.shape, bool)
    is_listed_before[rows] = pd.Index(cells.ravel()).duplicated().reshape(cells.shape)
    return is_listed_before


def _several_names(labels: np.ndarray) -> set[str]:
    """The cells that are two or more names: joined by "|", or each found alone elsewhere."""
    keys = set(map(spelling_key, labels)) - {""}
    several = set()
    for key in keys:
        parts = {spelling_key(part) for part in _BETWEEN_NAMES.split(key)} - {""}
        are_known = bool(parts & keys) and all(map(_WRITE_IN.fullmatch, parts - keys))
        # "Oak, write-in" says what kind of candidate Oak is.
        are_known = are_known and (parts <= keys or "," not in key)
        if len(parts) > 1 and (are_known or re.search(r"\S\|\S", key)):
            several.add(key)
    return several


def _check_blank_words(cells: pd.DataFrame, spelled: SpelledCells, names: np.ndarray) -> None:
    """The word NA pads a short list, but above a later choice it may as well be North America."""
    is_word = (spelled.labels == "") & np.array([str(each).isalpha() for each in spelled.written])
    if not is_word.any():
        return
    is_choice = (spelled.labels != "")[spelled.codes]
    has_later_choice = np.logical_or.accumulate(is_choice[:, ::-1], axis=1)[:, ::-1]
    gaps = np.argwhere(is_word[spelled.codes] & has_later_choice)
    if gaps.size:
        row, place = gaps[0]
        word = spelled.written[spelled.codes[row, place]]
        items = [name for name in dict.fromkeys(names) if name != ""]
        raise ChoiceNeeded(
            f"In {name_row(cells.index, row)}, {word!r} stands above another choice, so it could "
            "be an item or a blank.",
            [
                Choice({"na_values": word}, "if it is a blank"),
                Choice({"items": [*items, word]}, "if it is an item"),
            ],
        )
