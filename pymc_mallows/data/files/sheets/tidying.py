"""Leaving out the rows of a sheet that are no answers, and counting them."""

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

# What Qualtrics writes for the author's own trials, by the column's code or heading.
_PREVIEW_STATUS = ("Survey Preview", "Survey Test")
_PREVIEW_CHANNEL = ("preview", "test")
_PREVIEW_STATUS_NUMBERS = (1, 2, "1", "2")


def tidy(sheet: Sheet) -> Sheet:
    """The sheet with hashable cells, and without repeats of its headings or preview rows."""
    if sheet.body.empty:
        raise RankingError("The table has no rows under its headings. Give at least one answer.")
    body = sheet.body.copy(deep=False)
    for key, cells in sheet.body.items():
        if cells.dtype == object and not all(map(pd.api.types.is_hashable, cells)):
            body[key] = cells.map(_as_list_text)
    sheet = sheet._replace(body=body)
    _check_surplus_cells(sheet)
    sheet = _without(sheet, _repeated_headings(sheet), "repeated headings left out")
    sheet = _without(sheet, _closing_fence(sheet), "closing code fences left out")
    is_preview = _previews(sheet)
    if is_preview.all():
        raise RankingError(
            "Every row is a preview or a test of the survey, and not an answer. To read those, "
            "remove the columns Status and DistributionChannel."
        )
    return _without(sheet, is_preview, "preview rows left out")


def blanked(sheet: Sheet, na_values: object) -> Sheet:
    """The sheet with ``na_values`` blank."""
    if na_values is None:
        return sheet
    texts = [words.text_of(value) for value in np.ravel(np.array(na_values, object))]
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce")
    return sheet._replace(body=sheet.body.mask(sheet.body.isin([*texts, *numbers])))


def _as_list_text(cell: object) -> object:
    if np.iterable(cell) and pd.api.types.is_list_like(cell):
        return ";".join(map(str, cell))
    return cell


def _check_surplus_cells(sheet: Sheet) -> None:
    """Nothing may stand to the right of the last heading."""
    named = [index for index, column in enumerate(sheet.columns.values()) if column.name]
    if not named:
        return
    surplus = sheet.body.iloc[:, named[-1] + 1 :].dropna(how="all")
    if surplus.empty or _go_on_from(sheet.body.iloc[:, named[-1]], surplus):
        return
    is_filled = surplus.map(words.text_of).ne("").any(axis=1).to_numpy()
    if is_filled.any():
        raise RankingError(
            f"{name_row(surplus.index, is_filled.argmax()).capitalize()} has more cells than "
            "there are headings. Give every column a heading, and put quotes round names that "
            "hold the separator."
        )


def _go_on_from(last: pd.Series, surplus: pd.DataFrame) -> bool:
    """Whether every row has more of the last column's names, as when one heading spans places."""
    cells = surplus.dropna(how="all", axis=1)
    is_full = len(cells) == last.count() > 1 and cells.notna().all(axis=None)
    is_text = last.dtype.kind == "O" and all(each.kind == "O" for each in cells.dtypes)
    return bool(is_full and is_text and cells.iloc[:, 0].isin(last.unique()).mean() > 1 / 2)


def _without(sheet: Sheet, is_left_out: np.ndarray, note: str) -> Sheet:
    if not 0 < is_left_out.sum() < len(is_left_out):
        return sheet
    notes = sheet.notes | {note: int(is_left_out.sum())}
    return sheet._replace(body=sheet.body[~is_left_out], notes=notes)


def _repeated_headings(sheet: Sheet) -> np.ndarray:
    """Files that were joined end to end have their headings more than once."""
    is_repeat = np.zeros(len(sheet.body), bool)
    headings = {key: column.name for key, column in sheet.columns.items() if column.name}
    if len(headings) < 2 or any(sheet.body[key].dtype.kind != "O" for key in headings):
        return is_repeat
    repeats = sheet.body.set_axis(range(len(sheet.body)))
    for key, name in headings.items():
        repeats = repeats[repeats[key].isin([name])]
    is_repeat[repeats.index] = True
    return is_repeat


def _closing_fence(sheet: Sheet) -> np.ndarray:
    """A table that was copied from Markdown ends with one. The opening one passes for a title."""
    is_fence = np.zeros(len(sheet.body), bool)
    is_fence[-1] = sheet.body.iloc[-1].dropna().tolist() == ["```"]
    return is_fence


def _previews(sheet: Sheet) -> np.ndarray:
    is_preview = np.zeros(len(sheet.body), bool)
    for key, column in sheet.columns.items():
        names = (column.code, column.name)
        if names == ("Status", "Response Type"):
            is_preview |= sheet.body[key].isin(_PREVIEW_STATUS_NUMBERS).to_numpy()
        if "Status" in names or "Response Type" in names:
            is_preview |= sheet.body[key].isin(_PREVIEW_STATUS).to_numpy()
        if "DistributionChannel" in names or "Distribution Channel" in names:
            is_preview |= sheet.body[key].isin(_PREVIEW_CHANNEL).to_numpy()
    return is_preview
