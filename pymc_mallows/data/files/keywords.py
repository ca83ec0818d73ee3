"""From the keywords of ``read_rankings`` to the part of a description that the user states."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pymc_mallows.data.choices import Keywords
from pymc_mallows.data.files.description import LAYOUTS, Description
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.items import check_items, duplicates, listed
from pymc_mallows.data.placeholders import check_n_items
from pymc_mallows.data.rank_answers import check_unranked
from pymc_mallows.errors import RankingError

_EXPECTED: dict[str, tuple[type | tuple[type, ...], str]] = {
    "question": (str, "text"),
    "weights": (str, "the name of a column (Rankings.from_ranks takes an array)"),
    "counts": ((str, bool), "the name of a column, or False for none"),
    "block": (str, "the name of a column"),
    "header": (int, "True, False, or the number of the row of headings"),
    "transpose": (bool, "True or False"),
    "value_labels": (bool, "True or False"),
    "item_sep": (str, "text, such as ';'"),
    "sheet": (str, "the name of a sheet"),
    "sep": (str, "one character, such as ';'"),
    "encoding": (str, "text, such as 'cp1252'"),
    "where": (Mapping, "a mapping from a column to its value"),
    "marks": (Mapping, "a mapping from a cell to its meaning"),
    "merge": (Mapping, "a mapping from names to new names"),
}


def check_keywords(keywords: Keywords) -> None:
    """The checks that need no table."""
    check_unranked(keywords.get("unranked"))
    if "n_items" in keywords:
        check_n_items(keywords["n_items"])
    layout = keywords.get("layout", LAYOUTS[0])
    if not (isinstance(layout, str) and layout in LAYOUTS):
        raise RankingError(f"layout must be one of {listed(LAYOUTS)}, not {layout!r}.")
    for name, (kinds, expected) in _EXPECTED.items():
        if name in keywords and not isinstance(keywords[name], kinds):
            raise RankingError(f"{name} must be {expected}, not {listed([keywords[name]])}.")
    if keywords.get("counts") is True:
        raise RankingError("counts must be the name of a column, or False for none.")
    if keywords.get("item_sep") == "":
        raise RankingError("item_sep must be text, such as ';', and not empty.")
    if "weights" in keywords and keywords["weights"] == keywords.get("counts"):
        raise RankingError(
            f"The column {keywords['weights']!r} cannot be both counts and weights. Pass one."
        )


def stated_description(keywords: Keywords, sheet: Sheet) -> Description:
    """The keywords as a description, with each column called by the sheet's name for it."""
    as_given = ("layout", "transpose", "item_sep", "unranked", "marks", "na_values", "merge")
    stated: dict[str, Any] = {name: keywords.get(name) for name in as_given}
    stated["n_items"] = keywords.get("n_items")
    stated["allow_cycles"] = keywords.get("allow_cycles") or None
    for name in ("columns", "item", "assessor", "shown"):
        if name in keywords:
            stated[name] = _columns(sheet, keywords[name], name)
    for name in ("block", "counts", "weights"):
        if name in keywords:
            stated[name] = keywords[name] is not False and sheet.find(keywords[name], name)
    if isinstance(keywords.get("columns"), Mapping):
        stated["labels"] = tuple(keywords["columns"].values())
    if "where" in keywords:
        conditions = keywords["where"].items()
        stated["where"] = {sheet.find(column, "where"): value for column, value in conditions}
    if "items" in keywords:
        stated["items"] = check_items(keywords["items"])
    if "higher_is_better" in keywords:
        stated["higher_is_better"] = _directions(sheet, keywords["higher_is_better"])
    description = Description(**stated)
    repeated = duplicates([*(description.columns or ()), *description.columns_with_a_role()])
    if repeated:
        raise RankingError(f"The column {listed(repeated)} is named twice. Give it one role.")
    return description


def _columns(sheet: Sheet, given: Any, what: str) -> tuple[str, ...]:
    """The columns in a name, a list or a slice from one name to another."""
    is_all = what == "shown" and isinstance(given, str) and given == "all"
    if is_all or (what == "assessor" and given is False):
        return ()
    if isinstance(given, slice):
        keys = list(sheet.columns)
        first = 0 if given.start is None else keys.index(sheet.find(given.start, what))
        last = len(keys) if given.stop is None else keys.index(sheet.find(given.stop, what))
        if first > last:
            raise RankingError(f"In {what}, {given.start!r} comes after {given.stop!r}. Swap them.")
        names = keys[first : last + 1]
    elif isinstance(given, set | frozenset):
        raise RankingError(f"{what} must be a list of columns in a fixed order, not a set.")
    else:
        names = [given] if isinstance(given, str) or not np.iterable(given) else list(given)
    if not names:
        raise RankingError(f"{what} names no column. The columns are {listed(sheet.columns)}.")
    return tuple(sheet.find(name, what) for name in names)


def _directions(sheet: Sheet, given: Any) -> bool | tuple[bool, ...] | str:
    if isinstance(given, str):
        return sheet.find(given, "higher_is_better")
    values = np.array(given if np.ndim(given) else [given])
    if values.dtype != bool or values.ndim != 1:
        raise RankingError(
            "higher_is_better must be True or False, a list with one for each assessor, or a "
            f"column, not {listed([given])}."
        )
    return tuple(values.tolist()) if np.ndim(given) else bool(given)
