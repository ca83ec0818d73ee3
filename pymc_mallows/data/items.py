"""Item labels: checking them, looking one up, and matching two lists."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.limits import check_size
from pymc_mallows.errors import RankingError

type Label = int | str


def check_items(labels: Iterable[Any] | None, n: int | None = None) -> tuple[Label, ...]:
    """Distinct labels for ``n`` items: all whole numbers, or else all text. None gives 1..n."""
    if labels is None:
        labels = range(1, (n or 0) + 1)
    if isinstance(labels, str | bytes | set | frozenset) or not np.iterable(labels):
        raise RankingError(f"items must be a list of names in a fixed order, not {labels!r}.")
    items = [as_label(label) for label in labels]
    check_size(0, len(items))
    if n is not None and len(items) != n:
        raise RankingError(
            f"There are {len(items)} item names for {n} items. Give one name for each item."
        )
    if len(items) < 2:
        raise RankingError(
            f"A ranking needs at least two items, but there are {len(items)}. "
            "Give a row for each assessor and a column for each item."
        )
    if "" in items:
        raise RankingError(f"Item number {items.index('') + 1} has no name. Give it one.")
    if not all(isinstance(item, int) for item in items):
        items = [str(item) for item in items]
    if repeated := [item for item, count in Counter(items).items() if count > 1]:
        raise RankingError(
            f"Duplicate item names: {listed(repeated)}. Give each item a name of its own."
        )
    return tuple(items)


def as_label(value: Any) -> Label:
    """A whole number as an int, a missing value as "", and anything else as text."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in (int, float) and abs(value) < 2**63 and value == int(value):
        return int(value)
    return "" if pd.isna(value) is True else str(value)


def item_index(items: Sequence[Label], label: Any) -> int:
    """Where ``label`` is in ``items``. The number 3 and the text "3" are the same label."""
    return int(item_indices(items, [label])[0])


def item_indices(items: Sequence[Label], labels: Iterable[Any]) -> np.ndarray:
    """Where each of ``labels`` is in ``items``."""
    place = {str(item): index for index, item in enumerate(items)}
    indices = []
    for label in map(as_label, labels):
        if str(label) not in place:
            raise RankingError(f"There is no item {label!r}. {suggest(label, items)}")
        indices.append(place[str(label)])
    return np.array(indices, dtype=np.intp)


def match_items(own: Sequence[Label], wanted: Iterable[Any]) -> np.ndarray:
    """The indices that put ``own`` in the order of ``wanted``, which has the same items."""
    wanted = check_items(wanted)
    own_names, wanted_names = set(map(str, own)), set(map(str, wanted))
    if own_names != wanted_names:
        sides = {
            "Missing": [item for item in wanted if str(item) not in own_names],
            "Not expected": [item for item in own if str(item) not in wanted_names],
        }
        differences = " ".join(f"{side}: {listed(rest)}." for side, rest in sides.items() if rest)
        raise RankingError(
            f"The items differ. {differences} Use the same names on both sides, in any order."
        )
    return item_indices(own, wanted)


def suggest(label: Any, known: Sequence[Any]) -> str:
    """A sentence that offers the nearest of the known names, or else lists them."""
    folded = {str(name).casefold(): name for name in known}
    near = difflib.get_close_matches(str(label).casefold()[:200], folded)
    if near:
        return f"Did you mean {' or '.join(repr(folded[name]) for name in near)}?"
    return f"Choose from {listed(known)}."


def listed(values: Iterable[Any], most: int = 12) -> str:
    """The first few values, for a message."""
    values = list(values)
    shown = ", ".join(shorten(repr(value)) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def shorten(text: str, width: int = 80) -> str:
    return text if len(text) <= width else f"{text[: width - 4]}...{text[-1]}"


def check_storable(items: Iterable[Label]) -> None:
    """Rankings are stored with a fit, and netCDF cuts a name at a NUL character."""
    if damaged := [number for number, item in enumerate(items, 1) if "\0" in str(item)]:
        raise RankingError(
            f"Item number {damaged[0]} has a NUL character in its name, which a saved fit cannot "
            "hold. Remove it. If the names come from a file, check its encoding."
        )
