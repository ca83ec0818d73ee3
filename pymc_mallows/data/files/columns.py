"""Tidying a sheet, and its columns that are not the ranking: covariates, counts and weights."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.items import listed
from pymc_mallows.data.parts import Notes
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_DECIMAL_COMMA = r"\d+,\d+"
_THOUSANDS_COMMA = r"[1-9]\d{0,2},\d{3}"
_BLANK = {"", "NA", "N/A", "n/a", "NaN", "nan"}


def tidy(sheet: Sheet, na_values: object) -> Sheet:
    """The sheet with hashable cells, ``na_values`` blank, and no repeats of its headings."""
    if sheet.body.empty:
        raise RankingError("The table has no rows under its headings. Give at least one answer.")
    body = sheet.body.copy(deep=False)
    for index, cells in sheet.body.items():
        if cells.dtype == object and not all(map(pd.api.types.is_hashable, cells)):
            body[index] = cells.map(_as_list_text)
    if na_values is not None:
        texts = [words.text_of(value) for value in np.ravel(np.array(na_values, object))]
        numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
        body = body.mask(body.isin([*texts, *numbers]))
    sheet = sheet._replace(body=body)
    _check_surplus_cells(sheet)
    return _without_repeated_headings(sheet)


def _as_list_text(cell: object) -> object:
    if np.iterable(cell) and pd.api.types.is_list_like(cell):
        return ";".join(map(str, cell))
    return cell


def _check_surplus_cells(sheet: Sheet) -> None:
    """Nothing may stand to the right of the last heading."""
    named = [index for index, name in enumerate(sheet.names) if name]
    if not named:
        return
    surplus = sheet.body.iloc[:, named[-1] + 1 :].dropna(how="all")
    if surplus.empty:
        return
    is_filled = surplus.map(words.text_of).ne("").any(axis=1).to_numpy()
    if is_filled.any():
        raise RankingError(
            f"{name_row(surplus.index, is_filled.argmax()).capitalize()} has more cells than "
            "there are headings. Give every column a heading, put quotes round names that "
            "hold the separator, or name the separator with sep=."
        )


def _without_repeated_headings(sheet: Sheet) -> Sheet:
    """Files that were joined end to end have their headings more than once."""
    headings = {index: name for index, name in enumerate(sheet.names) if name}
    if len(headings) < 2 or any(sheet.body[index].dtype.kind != "O" for index in headings):
        return sheet
    repeats = sheet.body.set_axis(range(len(sheet.body)))
    for index, name in headings.items():
        repeats = repeats[repeats[index].isin([name])]
    if not 0 < len(repeats) < len(sheet.body):
        return sheet
    return sheet._replace(
        body=sheet.body.iloc[np.delete(np.arange(len(sheet.body)), repeats.index)],
        notes=sheet.notes | {"repeated headings left out": len(repeats)},
    )


def other_columns(sheet: Sheet, question_columns: list[int]) -> pd.DataFrame:
    """The columns outside the question that have a heading or a cell, under distinct names."""
    used = set(question_columns)
    columns = {}
    times_seen: Counter[str] = Counter()
    for index, heading in enumerate(sheet.names):
        if index in used or not (heading or sheet.body[index].notna().any()):
            continue
        name = heading or f"column {index + 1}"
        times_seen[name] += 1
        if times_seen[name] > 1:
            name = f"{name} ({times_seen[name]})"
        columns[name] = typed(sheet.body[index]).array
    return pd.DataFrame(columns, sheet.body.index)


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
        numbers = [None if text in _BLANK else text for text in texts]
        values = pd.to_numeric(pd.Series(numbers, dtype=object))
    else:
        values = pd.Series([text or np.nan for text in texts])
    return pd.Series(values.array.take(codes, allow_fill=True), cells.index)


def counts_column(
    others: pd.DataFrame, counts: str | bool | None, weights: str | None
) -> str | None:
    """The column that says how many assessors gave each row: as named, or by its heading."""
    if counts is False or isinstance(counts, str):
        return counts or None
    roles = {name: words.role_of(name) for name in others.columns if name != weights}
    candidates = [name for name, role in roles.items() if role in ("count", "weight")]
    if not candidates:
        return None
    names = [name for name in candidates if not others[name].dropna().eq(1).all()]
    if not names:  # they hold only ones, so the choice changes no count
        return candidates[0] if roles[candidates[0]] == "count" else None
    if len(names) > 1 or roles[names[0]] == "weight":
        raise RankingError(
            f"The column {listed(names)} could hold survey weights, or say how many assessors "
            f"gave each row. Pass weights={names[0]!r} to weight the rows, counts={names[0]!r} to "
            "repeat them, or counts=False to keep it as a covariate."
        )
    return names[0]


def with_decimal_points(cells: pd.Series) -> pd.Series:
    """Weights such as "0,84" as "0.84". They stay as they are if the commas may mark thousands."""
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("string")
    is_decimal = text.str.fullmatch(_DECIMAL_COMMA) & ~text.str.fullmatch(_THOUSANDS_COMMA)
    if not is_decimal.any() or text.str.contains(".", regex=False).any():
        return cells
    return text.str.replace(",", ".")


def unused_weights(covariates: pd.DataFrame) -> Notes:
    """A note on the columns that are named like survey weights."""
    names = [name for name in covariates.columns if words.role_of(name) == "survey weight"]
    if not names:
        return {}
    return {f"weight columns not used (to use one, pass weights={names[0]!r})": len(names)}
