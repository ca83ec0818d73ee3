"""Rankings and parameters that may name their items, and lining them up by those names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, check_items, match_items
from pymc_mallows.data.mean_ranks import MeanRanks
from pymc_mallows.data.rankings import Rankings, as_rankings
from pymc_mallows.data.ranks import as_table, check_rankings
from pymc_mallows.data.types import TableLike
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.checks import is_data_array

type Items = tuple[Label, ...]


def align_rows[T](value: T) -> T | pd.DataFrame:
    """A list of labelled rankings as a frame, since each may have its own order of the items."""
    rows = value if isinstance(value, list | tuple) else []
    if rows and all(isinstance(row, dict | pd.Series) and named_items(row) for row in rows):
        return as_table(rows)
    return value


def named_items(value: object) -> Items | None:
    """The item names that a value carries. A default index is not a name."""
    value = align_rows(value)
    if isinstance(value, dict):
        return check_items(value)
    if isinstance(value, Rankings):
        return value.items
    if is_data_array(value) and value.ndim and value.dims[-1] in value.coords:
        return check_items(value.indexes[value.dims[-1]])
    if isinstance(value, pd.Series | pd.DataFrame):
        index = value.axes[-1]
        return None if index.equals(pd.RangeIndex(len(index))) else check_items(index)
    return None


def as_floats(value: object, name: str) -> np.ndarray:
    """The numbers in a value, without its labels."""
    value = align_rows(value)
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, Rankings):
        value = value.to_numpy()
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise RankingError(f"{name} must be numbers or a PyMC variable ({error}).") from None


def floats_in_item_order(value: object, wanted: Items | None, name: str) -> np.ndarray:
    """``as_floats``, with the last axis in the order ``wanted`` where both have names."""
    numbers = as_floats(value, name)
    own = named_items(value)
    if own is None or wanted is None or not by_name(own, wanted):
        return numbers
    return numbers[..., match_items(own, wanted)]


def checked_answers(
    observed: Rankings | MeanRanks | TableLike, items: Items | None
) -> tuple[np.ndarray | Rankings | MeanRanks, Items | None]:
    """Checked data, in the order of ``items`` where both have names, and the resulting items."""
    observed = align_rows(observed)
    if isinstance(observed, np.ndarray | list | tuple):
        return _read_unlabelled(observed), items
    if not isinstance(observed, MeanRanks):
        observed = as_rankings(observed)
    if items is not None and by_name(observed.items, items):
        observed = observed.reorder(items)
    return observed, first_names(items, observed.items)


def _read_unlabelled(ranks: np.ndarray | Sequence[object]) -> np.ndarray | Rankings:
    """Complete rankings as an array of any shape, and others as ``Rankings``."""
    if np.ma.is_masked(ranks):
        ranks = np.ma.array(ranks, dtype=float).filled(np.nan)
    else:
        # As objects, rows of unequal length still make an array, and so reach the checks.
        array = np.array(ranks, dtype=object) if type(ranks) is list else np.asarray(ranks)
        if array.ndim != 2:
            return check_rankings(ranks, "observed")
    data = as_rankings(ranks)
    return data.to_numpy() if data.is_complete else data


def first_names(*orders: Items | None) -> Items | None:
    """The first of the orders, except that plain numbering gives way to other names."""
    chosen = None
    for order in orders:
        if order is None:
            continue
        if chosen is None or not (by_name(order, chosen) or _is_numbering(order)):
            chosen = order
    return chosen


def _is_numbering(items: Items) -> bool:
    return items in (tuple(range(1, len(items) + 1)), tuple(range(len(items))))


def by_name(own: Items | None, wanted: Items | None) -> bool:
    """Whether to match by name. Against other names, 1..n are only positions."""
    if own is None or wanted is None:
        return False
    numbered = _is_numbering(own) or _is_numbering(wanted)
    return not numbered or set(map(str, own)) == set(map(str, wanted))
