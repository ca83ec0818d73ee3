"""What rows of names look like. Each row is a sequence of names, with "" for a blank."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pymc_mallows.data.files import words

_TICKS = {"yes", "no", "y", "n", "true", "false", "x", "checked", "unchecked", "not selected"}
_NAMES_COMPARED = 12  # at the start of each row
_FEW_ROWS = 3  # in which a voter or two may repeat a name
_UNLIKELY = 0.01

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


def repeat_share(rows: Rows) -> float:
    """The share of the rows of two or more names that hold a name twice."""
    has_repeat = [len(set(names)) < len(names) for names in filled(rows) if len(names) > 1]
    return float(np.mean(has_repeat or [False]))


def repeats_by_chance(names: np.ndarray) -> float:
    """How often two cells that have nothing to do with each other hold the same name."""
    _, counts = np.unique(names[names != ""].astype(str), return_counts=True)
    shares = counts / counts.sum()
    return float(shares @ shares)


def often_repeat(rows: Rows) -> bool:
    """Voters do repeat a name, but ratings do so in most rows."""
    return repeat_share(rows) > 1 / 2


def padding(names: np.ndarray) -> set[str]:
    """The names that seem to fill up short lists: no other name ever follows them."""
    lists = filled(names)
    rows_with = Counter(name for row in lists for name in set(row))
    rows_followed = Counter(name for row in lists for name in set(row) - {row[-1]})
    rows_repeating = _rows_repeating(lists)
    chance_of_last = len(lists) / max(rows_with.total(), 1)
    has_short_lists = any(len(row) < names.shape[1] for row in lists)
    found = set()
    for name in rows_with.keys() - rows_followed.keys():
        is_unlikely = len(rows_with) * chance_of_last ** rows_with[name] < _UNLIKELY
        # An item that everyone puts last is no filling.
        fills_up = is_unlikely and not has_short_lists and rows_with[name] < len(lists)
        if fills_up or rows_repeating[name] >= _FEW_ROWS or name in words.UNRANKED:
            found.add(name)
    return found


def mostly_repeated(names: np.ndarray) -> set[str]:
    """The names that most of their rows hold more than once."""
    return {
        name
        for name, n_rows in _rows_repeating(filled(names)).items()
        if n_rows >= _FEW_ROWS and 2 * n_rows > (names == name).any(axis=1).sum()
    }


def _rows_repeating(lists: list[tuple[str, ...]]) -> Counter[str]:
    return Counter(name for row in lists for name, times in Counter(row).items() if times > 1)


def are_ticks(names: np.ndarray) -> bool:
    """Whether the (row, column) cells say yes or no, or each column has a label of its own."""
    distinct = set(names.ravel()) - {""}
    if distinct <= _TICKS and not distinct <= {"x", "y", "n"}:
        return True
    if len(distinct) <= 2 and names.shape[1] > 2 and often_repeat(names):
        return True
    is_filled = names != ""
    has_gap = (~is_filled[:, :-1] & is_filled[:, 1:]).any()
    return bool(has_gap) and all(len(set(column) - {""}) <= 1 for column in names.T)


def are_two_marks(names: np.ndarray) -> bool:
    """Whether each row has the same two words, once each, scattered over more columns."""
    lists = filled(names)
    distinct = set(names.ravel()) - {""}
    are_scattered = len(lists) > 2 and (names[:, 2:] != "").any()
    return (
        len(distinct) == 2
        and are_scattered
        and all(set(row) == distinct and len(row) == 2 for row in lists)
    )
