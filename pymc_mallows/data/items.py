"""Item labels: checking them, looking one up, and matching two lists."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pymc_mallows.data.limits import check_size
from pymc_mallows.data.types import ItemNames
from pymc_mallows.errors import RankingError

type Label = int | str

_LONGEST_NAME_TO_MATCH = 200  # characters: the time of difflib grows with the square


def check_items(labels: ItemNames | None, n: int | None = None) -> tuple[Label, ...]:
    """Distinct labels for ``n`` items: all whole numbers, or else all text. None gives 1..n."""
    if labels is None:
        labels = range(1, (n or 0) + 1)
    if isinstance(labels, str | bytes | set | frozenset) or not np.iterable(labels):
        raise RankingError(f"items must be a list of names in a fixed order, not {labels!r}.")
    items = [as_label(label) for label in labels]
    check_size(n_items=len(items))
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
    repeated = duplicates(items)
    if repeated:
        raise RankingError(
            f"Duplicate item names: {listed(repeated)}. Give each item a name of its own."
        )
    return tuple(items)


def duplicates(labels: Iterable[Label]) -> list[Label]:
    """The labels that occur more than once."""
    return [label for label, count in Counter(labels).items() if count > 1]


def as_label(value: object) -> Label:
    """A whole number as an int, a missing value as "", and anything else as text."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is int or type(value) is float:  # not a subclass, such as bool
        is_whole = abs(value) < 2**63 and value == int(value)
        if is_whole:
            return int(value)
    is_missing = pd.isna(value) is True  # for a list, pd.isna gives an array
    return "" if is_missing else str(value)


def item_index(items: Sequence[Label], label: object) -> int:
    """Where ``label`` is in ``items``. The number 3 and the text "3" are the same label."""
    return int(item_indices(items, [label])[0])


def item_indices(items: Sequence[Label], labels: Iterable[object]) -> np.ndarray:
    """Where each of ``labels`` is in ``items``."""
    index_of = {str(item): index for index, item in enumerate(items)}
    indices = []
    for label in map(as_label, labels):
        if str(label) not in index_of:
            raise RankingError(f"There is no item {label!r}. {suggest(label, items)}")
        indices.append(index_of[str(label)])
    return np.array(indices, dtype=np.intp)


def match_items(own: Sequence[Label], wanted: ItemNames) -> np.ndarray:
    """The indices that put ``own`` in the order of ``wanted``, which has the same items."""
    wanted = check_items(wanted)
    missing = absent_from(own, wanted)
    unexpected = absent_from(wanted, own)
    if missing or unexpected:
        sides = {"Missing": missing, "Not expected": unexpected}
        differences = " ".join(f"{side}: {listed(rest)}." for side, rest in sides.items() if rest)
        raise RankingError(
            f"The items differ. {differences} Use the same names on both sides, in any order."
        )
    return item_indices(own, wanted)


def absent_from(items: Iterable[Label], labels: Iterable[Label]) -> list[Label]:
    """Those of ``labels`` that are not among ``items``."""
    names = set(map(str, items))
    return [label for label in labels if str(label) not in names]


def suggest(label: object, known: Sequence[object]) -> str:
    """A sentence that offers the nearest of the known names, or else lists them."""
    folded = {str(name).casefold(): name for name in known}
    near = difflib.get_close_matches(str(label).casefold()[:_LONGEST_NAME_TO_MATCH], folded)
    if near:
        return f"Did you mean {' or '.join(repr(folded[name]) for name in near)}?"
    return f"Choose from {listed(known)}."


def listed(values: Iterable[object], most: int = 12) -> str:
    """The first few values, for a message."""
    values = list(values)
    shown = ", ".join(shorten(repr(value)) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def shorten(text: str, width: int = 80) -> str:
    """The text cut to a width. Its last character stays, since it may close a quote."""
    return text if len(text) <= width else f"{text[: width - 4]}...{text[-1]}"


def check_storable(items: Iterable[Label]) -> None:
    """Rankings are stored with a fit, and netCDF cuts a name at a NUL character."""
    damaged = [number for number, item in enumerate(items, 1) if "\0" in str(item)]
    if damaged:
        raise RankingError(
            f"Item number {damaged[0]} has a NUL character in its name, which a saved fit cannot "
            "hold. Remove it. If the names come from a file, check its encoding."
        )
