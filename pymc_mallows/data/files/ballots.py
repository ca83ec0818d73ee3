"""Rows that list items by place, with the marks that ballots carry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.items import Label
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings, code_items
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

RESPELLED = "answers with an item in another case or spacing"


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
    check_size(0, len(values) // 4)  # each item may be spelled in a few ways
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
    if items is None:
        _check_blank_words(cells, (labels == "")[codes], rows)
    keys = ["" if label in (items or ()) else _key(label) for label in labels]
    is_skip, is_over = (np.array([k in w for k in keys]) for w in (words.SKIPPED, words.OVERVOTE))
    item_of, items = code_labels(codes, np.where(is_skip | is_over, "", labels), items, rows)

    m, n = len(rows), len(items)
    check_size(m, max(n, cells.shape[1]))
    seen = np.zeros((m, n), bool)
    ended, skipped, repeated, skipped_last = np.zeros((4, m), bool)
    rank, entries = np.ones(m, np.int16), []
    for place, code in enumerate(codes.T):
        ended |= is_over[code]
        skip, item = is_skip[code] & ~ended, item_of[code]
        row = np.flatnonzero((item >= 0) & ~ended)
        again = seen[row, item[row]]
        repeats, row = row[again], row[~again]
        entries.append((row, item[row], rank[row]))
        seen[row, item[row]] = repeated[repeats] = True
        skipped |= skip
        skipped_last |= skip & (place == n - 1)
        rank += ~skip
        rank[repeats] -= 1
    ranks = Placings(*map(np.concatenate, zip(*entries, strict=True))).to_ranks(rows, items)
    events = {
        "ballots with a skipped place": skipped,
        "ballots with a repeated item": repeated,
        "ballots ended by an overvote": ended,
        RESPELLED: respelled[codes].any(axis=1),
    }
    return Ballots(ranks, items, events, skipped_last)


def _check_blank_words(cells: np.ndarray, blank: np.ndarray, rows: pd.Index) -> None:
    """The word NA pads a short list, but above a later choice it may as well be North America."""
    inner = blank & np.logical_or.accumulate(~blank[:, ::-1], axis=1)[:, ::-1]
    for word in pd.unique(cells[inner]):
        if isinstance(word, str) and words.fold(word).isalpha():
            row = np.nonzero(inner)[0][pd.Series(cells[inner]).isin([word]).argmax()]
            raise RankingError(
                f"In {name_row(rows, row)}, {word!r} "
                f"stands above another choice, so it could be an item or a blank. Pass "
                f"na_values={word!r} if it is a blank, or list it in items= if it is an item."
            )


def code_labels(
    codes: np.ndarray, labels: np.ndarray, items: Sequence[Label] | None, rows: pd.Index
) -> tuple[np.ndarray, tuple[Label, ...]]:
    """``code_items`` for the labels of a table's codes."""
    a_row = np.zeros(len(labels), int)
    a_row[codes[::-1]] = np.arange(len(codes))[::-1, None]
    return code_items(labels, items, rows, a_row)
