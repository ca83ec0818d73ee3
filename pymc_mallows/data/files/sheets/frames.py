"""From a data frame to a sheet."""

import pandas as pd

from pymc_mallows.data.files.sheets.headings import HEAD_ROWS, find_headings
from pymc_mallows.data.files.sheets.sheet import Sheet, make_sheet
from pymc_mallows.data.files.words import text_of
from pymc_mallows.data.ranks import is_labelled


def frame_sheet(frame: pd.DataFrame, header: int | None) -> Sheet:
    """A frame may still hold the title and the further heading rows of the file it came from."""
    name_rows = _name_rows(frame)
    if header is None and name_rows:
        header = True
    elif header is None and all(dtype.kind in "iuf" for dtype in frame.dtypes):
        header = False
    first_rows = frame.head(HEAD_ROWS).to_numpy(object).tolist()
    headings = find_headings([*name_rows, *first_rows], header)
    body = frame.iloc[max(headings.n_rows - len(name_rows), 0) :]
    return make_sheet(headings.columns, body, headings.notes)


def _name_rows(frame: pd.DataFrame) -> list[list[str]]:
    """Each level of the columns' names, as a row of the table."""
    if not is_labelled(frame):
        return []
    return [
        [_given_name(name) for name in frame.columns.get_level_values(level)]
        for level in range(frame.columns.nlevels)
    ]


def _given_name(name: object) -> str:
    """Undo the names that pandas and Polars give to columns without one."""
    text = text_of(name)
    return "" if text.startswith(("Unnamed: ", "_duplicated_", "__UNNAMED__")) else text
