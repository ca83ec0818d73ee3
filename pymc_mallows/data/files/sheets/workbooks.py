"""Reading and writing the cells of .xlsx workbooks."""

import io
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pymc_mallows.data.files.sheets.headings import HEAD_ROWS, find_headings
from pymc_mallows.data.files.sheets.sheet import Sheet, make_sheet
from pymc_mallows.data.files.sheets.sources import check_file_size
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_WORKBOOK_CELLS
from pymc_mallows.errors import RankingError

if TYPE_CHECKING:
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

ZIP_SIGNATURE = b"PK\3\4"  # a workbook is a zip archive
_ROWS_OF_A_WORKSHEET = 2**20


def workbook_cells(content: bytes, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The cells of the named sheet, or else of all the visible ones, by title."""
    import openpyxl

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_file_size(sum(member.file_size for member in archive.filelist))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        if sheet is None:
            worksheets = [each for each in book.worksheets if each.sheet_state == "visible"]
        elif sheet in book.sheetnames:
            worksheets = [book[sheet]]
        else:
            raise RankingError(f"There is no sheet {sheet!r}. Choose {listed(book.sheetnames)}.")
        return {worksheet.title: _cells(worksheet) for worksheet in worksheets}
    except RankingError:
        raise
    except Exception as error:  # a damaged workbook can fail anywhere in openpyxl
        raise RankingError(
            f"Cannot read the file as an .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from None


def _cells(worksheet: "ReadOnlyWorksheet") -> pd.DataFrame:
    worksheet.reset_dimensions()  # the size that a sheet claims is often wrong
    rows: list[tuple[object, ...]] = []
    width = 1
    for row in worksheet.iter_rows(values_only=True):
        rows.append(row)
        width = max(width, len(row))
        if len(rows) * width > MAX_WORKBOOK_CELLS:
            raise RankingError(
                f"The sheet is past the limit of {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV."
            )
    rows = [(*row, *[None] * (width - len(row))) for row in rows]
    frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return frame.loc[: frame.last_valid_index()]


def workbook_sheet(cells: pd.DataFrame, header: int | None) -> Sheet:
    headings = find_headings(cells.head(HEAD_ROWS).to_numpy().tolist(), header)
    return make_sheet(headings.columns, cells.iloc[headings.n_rows :], headings.notes)


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    """Write a table under a row of headings. No text in it becomes a formula."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) >= _ROWS_OF_A_WORKSHEET:
        raise RankingError(f"A workbook cannot hold {len(table):,} rows. Write a .csv file.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Rankings")

    def as_cell(value: object) -> object:
        if value is None or isinstance(value, int | float | np.number):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        cell.data_type = "s"  # a string, whatever it starts with
        return cell

    sheet.append([as_cell(name) for name in table.columns])
    for row in table.astype(object).where(table.notna(), None).itertuples(index=False):
        sheet.append([as_cell(value) for value in row])
    book.save(path)
