"""Rows that list items by place, with the marks that ballots carry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings, code_items
from pymc_mallows.data.reading import words


class Ballots(NamedTuple):
    ranks: np.ndarray
    items: tuple[Label, ...]
    events: dict[str, np.ndarray]
    skipped_last: np.ndarray | None = None


def _key(label: Label) -> str:
    return words.fold(label).removesuffix(".")


def spell_alike(
    cells: np.ndarray, items: Sequence[Label] | None, blank: set[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Codes for a table of cells, the label of each code, and which codes were respelled.

    Names that differ only in case or spacing get the commonest spelling, unless a row has both.
    """
    flat, values = pd.factorize(cells.ravel())
    check_size(0, len(values) // 4)
    merged, labels = pd.factorize(np.array([*map(words.label_of, values), ""], object))
    codes = merged[flat].reshape(cells.shape)
    spelling = {_key(item): item for item in items or ()}
    known = set(map(str, items or ()))
    commonest = np.argsort(-np.bincount(codes.ravel(), minlength=len(labels)), kind="stable")
    result = labels.copy()
    for code in commonest:
        key = _key(labels[code])
        if str(labels[code]) in known:
            continue
        usual = spelling.setdefault(key, "" if key in blank else labels[code])
        if usual != labels[code]:
            twin = np.flatnonzero(labels == usual)[:1]
            both = usual != "" and ((codes == code).any(1) & np.isin(codes, twin).any(1)).any()
            result[code] = labels[code] if both else usual
    return codes, result, (result != labels) & (result != "")


def read_ballots(cells: np.ndarray, rows: pd.Index, items: Sequence[Label] | None) -> Ballots:
    """Ranks from (row, place) cells.

    A skipped place or a repeated item is passed over, and later choices move up. An overvote
    ends the ballot. An empty cell leaves its place open.
    """
    codes, labels, respelled = spell_alike(cells, items, words.MISSING)
    keys = ["" if label in (items or ()) else _key(label) for label in labels]
    is_skip, is_over = (np.array([k in w for k in keys]) for w in (words.SKIPPED, words.OVERVOTE))
    named = np.where(is_skip | is_over, "", labels)
    item, items = code_items(
        named[codes.ravel()], items, rows, np.arange(codes.size) // cells.shape[1]
    )
    item = item.reshape(codes.shape)

    ended = np.logical_or.accumulate(is_over[codes], axis=1)
    skipped = is_skip[codes] & ~ended
    row, place = np.nonzero((item >= 0) & ~ended)
    again = pd.Index(row * len(items) + item[row, place]).duplicated()
    repeated = np.zeros(codes.shape, bool)
    repeated[row[again], place[again]] = True
    row, place = row[~again], place[~again]
    rank = place + 1 - np.cumsum(skipped | repeated, axis=1)[row, place]
    ranks = Placings(row, item[row, place], rank).to_ranks(rows, items)
    events = {
        "ballots with a skipped place": skipped.any(axis=1),
        "ballots with a repeated item": repeated.any(axis=1),
        "ballots ended by an overvote": ended.any(axis=1),
        "answers with an item in another case or spacing": respelled[codes].any(axis=1),
    }
    return Ballots(ranks, items, events, skipped[:, len(items) - 1 : len(items)].any(axis=1))
