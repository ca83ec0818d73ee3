"""Checking that numbers are ranks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, check_items, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.rows import as_pandas, name_row
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks


def check_rankings(array: Any, what: str = "the rankings") -> np.ndarray:
    """Complete rankings along the last axis, as int64. ``what`` names them in an error."""
    try:
        values = np.asarray(array)
        values = values if values.dtype.kind in "iuf" else values.astype(float)
    except RankingError:
        raise
    except (TypeError, ValueError) as error:
        raise RankingError(
            f"Cannot use {what}: ranks must be numbers, in rows of equal length ({error})."
        ) from None
    if values.ndim == 0 or values.size == 0:
        raise RankingError(
            f"Cannot use {what}: there is no ranking in an array of shape {values.shape}. "
            "Give a rank for each item along the last axis."
        )
    n = values.shape[-1]
    flat = values.reshape(-1, n)
    for block in blocks(*flat.shape):
        wrong = np.sort(flat[block]) != np.arange(1, n + 1)
        if wrong.any():
            row = block.start + wrong.any(axis=1).argmax()
            place = ", ".join(map(str, np.unravel_index(row, values.shape[:-1] or 1)))
            where = f"row {place} (counting from 0)" if values.ndim > 1 else "it"
            raise RankingError(f"Cannot use {what}: {where} {_fault(flat[row])}")
    return values.astype(np.int64, copy=False)


def _fault(row: np.ndarray) -> str:
    """Why a row is not a complete ranking."""
    incomplete = "Pass answers with ties or blanks as Rankings.from_ranks(...)."
    if np.isnan(row).any():
        return f"has no rank for item {np.isnan(row).argmax() + 1}. {incomplete}"
    if (bad := _not_ranks(row)).any():
        value = row[bad.argmax()]
        return f"gives item {bad.argmax() + 1} the rank {value:g}. {_advice(value, len(row))}"
    repeated = np.bincount(row.astype(int)).argmax()
    return f"repeats the rank {repeated}. Use each of 1 to {len(row)} once. {incomplete}"


def _not_ranks(values: np.ndarray) -> np.ndarray:
    """The cells that are neither blank nor a whole number from 1 to n."""
    bad = (values < 1) | (values > values.shape[-1])
    return bad | (values > np.floor(values)) if values.dtype.kind == "f" else bad


def _advice(value: float, n: int) -> str:
    if value == 0:
        return (
            "Ranks start at 1: add 1 if yours start at 0, and leave the cell blank (NaN) "
            "if 0 means unranked, as read_rankings(na_values=0) does."
        )
    if value != np.floor(value):
        return "Ranks are whole numbers: write a tie as 1, 1, 3, as rank(method='min') does."
    return (
        f"With {n} items, ranks run from 1 to {n}: correct it, add the items that are missing, "
        "or leave the cell blank (NaN) if it means unranked."
    )


def as_table(table: Any) -> pd.DataFrame:
    """A frame, array, list of rows, single row or mapping from item to rank(s), as a frame."""
    if (frame := as_pandas(table)) is not None:
        return frame
    if hasattr(table, "to_pandas") and getattr(table, "ndim", 0) in (1, 2):
        return as_table(table.to_pandas())
    if isinstance(table, pd.Series):
        return table.to_frame().T.reset_index(drop=True)
    if isinstance(table, str | bytes) or not np.iterable(table):
        raise RankingError(
            f"Expected a table of ranks, not {listed([table])}. For a file, use read_rankings."
        )
    try:
        if isinstance(table, dict):
            return pd.DataFrame({item: np.atleast_1d(ranks) for item, ranks in table.items()})
        if not isinstance(table, np.ndarray):
            table = list(table)
            if table and all(isinstance(row, dict | pd.Series) for row in table):
                return pd.DataFrame([dict(row) for row in table])
        if np.ma.isMaskedArray(table):
            table = np.ma.filled(table.astype(float), np.nan)
        return pd.DataFrame(np.atleast_2d(table), copy=False)
    except (TypeError, ValueError):
        raise RankingError(_shape_fault(table)) from None


def _shape_fault(table: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in table]
    row = next((row for row, length in enumerate(lengths) if length != lengths[0]), None)
    if row is None or isinstance(table, dict):
        return "Ranks must form a table, with a row for each assessor and a column for each item."
    return (
        f"Row {row} (counting from 0) has length {lengths[row]}, but row 0 has length "
        f"{lengths[0]}. Give every item a cell, with None where it has no rank, or use "
        "Rankings.from_orderings for lists of items."
    )


def is_labelled(frame: pd.DataFrame) -> bool:
    """Whether the columns have names, and not the 0, 1, 2, ... that pandas makes up."""
    return frame.columns.name is not None or not frame.columns.equals(pd.RangeIndex(frame.shape[1]))


def rank_matrix(frame: pd.DataFrame, items: Sequence[Label] | None) -> np.ndarray:
    """The cells as int16, with 0 for a blank."""
    check_size(*frame.shape)
    items = check_items(items, frame.shape[1])

    def refuse(row: int, item: int, shown: str, advice: str) -> RankingError:
        where = name_row(frame.index, row)
        return RankingError(f"For {where}, item {items[item]!r} has the rank {shown}. {advice}")

    ranks = np.empty(frame.shape, np.int16)
    for block in blocks(len(frame), len(items), cells=min(len(items) << 15, 1 << 22)):
        values = _numbers(frame.iloc[block], block.start, refuse)
        if (bad := _not_ranks(values)).any():
            row, item = np.argwhere(bad)[0]
            value = values[row, item]
            raise refuse(block.start + row, item, f"{value:g}", _advice(value, len(items)))
        ranks[block] = np.fmax(values, 0)
    return ranks


def _numbers(frame: pd.DataFrame, start: int, refuse: Callable[..., RankingError]) -> np.ndarray:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy()
    values = np.empty(frame.shape)
    for item, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind not in "iuf":
            cells = cells.astype("string").str.strip().replace("", None)
        numbers = pd.to_numeric(cells, errors="coerce")
        values[:, item] = numbers.to_numpy(float, na_value=np.nan)
        if (text := np.flatnonzero(numbers.isna() & cells.notna())).size:
            advice = (
                "Ranks are numbers. Use Rankings.from_orderings for lists of items, items= to "
                "pick the columns, or read_rankings for a survey export."
            )
            raise refuse(start + text[0], item, listed([cells.iloc[text[0]]]), advice)
    return values
