"""A number for each item, as an expert gives it."""

from collections.abc import Iterable, Mapping
from typing import TypeGuard

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, check_items, listed, match_items
from pymc_mallows.errors import RankingError


def is_list(value: object) -> TypeGuard[Iterable[object]]:
    return np.iterable(value) and not isinstance(value, str | bytes)


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Rank 1 for the lowest value. Equal values share the mean of their ranks."""
    return pd.Series(values).rank().to_numpy()


def values_by_item(
    column: object, items: tuple[Label, ...] | None, what: str
) -> tuple[tuple[Label, ...], np.ndarray]:
    """The items, and a finite number for each: by name where ``column`` has names."""
    series = pd.Series(dict(column) if isinstance(column, Mapping) else column)
    if isinstance(column, Mapping) or not series.index.equals(pd.RangeIndex(len(series))):
        own = check_items(series.index)
        items = items or own
        series = series.iloc[match_items(own, items)]
    items = check_items(items, len(series))
    values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    missing = [items[item] for item in np.flatnonzero(~np.isfinite(values))]
    if missing:
        raise RankingError(
            f"The {what} of {listed(missing)} is missing or not a finite number. Give every item "
            "one; a middling value says that little is known."
        )
    return items, values
