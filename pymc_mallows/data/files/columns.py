"""Tidying a sheet, and its columns that are not the ranking: covariates and counts."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.files.questions import Question
from pymc_mallows.data.items import listed
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_BLANK = {"", "NA", "N/A", "n/a", "NaN", "nan"}


def tidy(sheet: Sheet, na_values: Any) -> Sheet:
    body = sheet.body
    if body.empty:
        raise RankingError("The table has no rows under its headings. Give at least one answer.")
    nested = {
        index: cells.map(_as_list_text)
        for index, cells in body.items()
        if cells.dtype == object and not all(map(pd.api.types.is_hashable, cells))
    }
    body = body.copy(deep=False)
    for index, cells in nested.items():
        body[index] = cells
    if na_values is not None:
        texts = [words.text_of(value) for value in np.ravel(np.array(na_values, object))]
        body = body.mask(body.isin([*texts, *pd.to_numeric(pd.Series(texts), errors="coerce")]))
    last = max((i for i, column in enumerate(sheet.columns) if column.name), default=None)
    if last is not None and (surplus := body.iloc[:, last + 1 :].dropna(how="all")).size:
        filled = surplus.map(words.text_of).ne("").any(axis=1).to_numpy()
        if filled.any():
            raise RankingError(
                f"{name_row(surplus.index, filled.argmax()).capitalize()} has more cells than "
                "there are headings. Give every column a heading, put quotes round names that "
                "hold the separator, or name the separator with sep=."
            )
    return _without_repeated_headings(sheet._replace(body=body))


def _without_repeated_headings(sheet: Sheet) -> Sheet:
    """Files that were joined end to end have their headings more than once."""
    named = [(index, column.name) for index, column in enumerate(sheet.columns) if column.name]
    repeats = sheet.body.set_axis(range(len(sheet.body)))
    if len(named) < 2 or any(repeats[index].dtype.kind != "O" for index, _ in named):
        return sheet
    for index, name in named:
        repeats = repeats[repeats[index].isin([name])]
    if not 0 < len(repeats) < len(sheet.body):
        return sheet
    body = sheet.body.iloc[np.delete(np.arange(len(sheet.body)), repeats.index)]
    return Sheet(sheet.columns, body, sheet.notes | {"repeated headings left out": len(repeats)})


def _as_list_text(cell: Any) -> Any:
    return ";".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell


def other_columns(sheet: Sheet, question: Question) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    seen: Counter[str] = Counter()
    used = set(question.columns)
    for index, column in enumerate(sheet.columns):
        if index not in used and (column.name or sheet.body[index].notna().any()):
            name = column.name or f"column {index + 1}"
            seen[name] += 1
            columns[name if seen[name] == 1 else f"{name} ({seen[name]})"] = typed(
                sheet.body[index]
            )
    return pd.DataFrame({name: cells.array for name, cells in columns.items()}, sheet.body.index)


def typed(cells: pd.Series) -> pd.Series:
    """Numbers that heading rows or "NA" turned into text, as numbers again; "007" stays text."""
    if not (cells.dtype == object or isinstance(cells.dtype, pd.StringDtype)):
        return cells
    cells = cells.infer_objects()
    if cells.dtype.kind != "O":
        return cells
    codes, distinct = pd.factorize(cells)
    texts = [words.unguard(str(cell).strip()) for cell in distinct.to_numpy(object)]
    if all(_NUMBER.fullmatch(text) or text in _BLANK for text in texts):
        values = pd.to_numeric(pd.Series([None if t in _BLANK else t for t in texts], dtype=object))
    else:
        values = pd.Series([text or np.nan for text in texts])
    return pd.Series(values.array.take(codes, allow_fill=True), cells.index)


def counts_column(others: pd.DataFrame, counts: str | bool | None) -> str | None:
    if counts is False or isinstance(counts, str):
        return counts or None
    roles = {name: words.role_of(name) for name in others.columns}
    names = [name for name, role in roles.items() if role in ("count", "weight")]
    names = [name for name in names if not others[name].dropna().eq(1).all()] or [
        name for name in names[:1] if roles[name] == "count"
    ]
    if len(names) > 1 or (names and roles[names[0]] == "weight"):
        raise RankingError(
            f"The column {listed(names)} could say how many assessors gave each row. Pass "
            f"counts={names[0]!r} to repeat the rows, or counts=False to keep it as a covariate. "
            "Counts must be whole numbers: fractional survey weights are not supported."
        )
    return names[0] if names else None
