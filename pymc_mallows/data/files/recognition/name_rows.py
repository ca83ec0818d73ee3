"""What rows of names look like. Each row is a sequence of names, with "" for a blank."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

_TICKS = {"yes", "no", "y", "n", "true", "false", "x", "checked", "unchecked", "not selected"}
_NAMES_COMPARED = 12  # at the start of each row
_MOST_ROWS_WITH_A_REPEAT = 1 / 3  # voters do repeat a name, but far less than ratings do

type Rows = Iterable[Sequence[str]] | np.ndarray


def filled(rows: Rows) -> list[tuple[str, ...]]:
    """The rows without their blanks, and without those that are all blank."""
    lists = (tuple(name for name in row if name) for row in rows)
    return [names for names in lists if names]


def is_reordered(rows: Rows) -> bool:
    """Whether some two names are found in both orders, as ticked boxes never are."""
    seen: set[tuple[str, str]] = set()
    for names in filled(rows):
        pairs = set(itertools.combinations(dict.fromkeys(names[:_NAMES_COMPARED]), 2))
        if any((second, first) in seen for first, second in pairs):
            return True
        seen |= pairs
    return False


def often_repeat(rows: Rows) -> bool:
    has_repeat = [len(set(names)) < len(names) for names in filled(rows) if len(names) > 1]
    return sum(has_repeat) > _MOST_ROWS_WITH_A_REPEAT * len(has_repeat) + 1 or all(
        has_repeat or [0]
    )


def are_ticks(rows: Rows) -> bool:
    """Whether the cells say yes or no: in English, or as two words that fill longer rows."""
    lists = filled(rows)
    names = set(itertools.chain.from_iterable(lists))
    if names <= _TICKS and not names <= {"x", "y", "n"}:
        return True
    return 0 < len(names) <= 2 and all(len(row) > 2 for row in lists)
