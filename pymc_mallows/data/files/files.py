"""From a file or a frame to sheets of cells."""

import csv
import io
import itertools
import os
import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from pymc_mallows.data.files.headings import Sheet, find_headings
from pymc_mallows.data.files.words import role_of, text_of
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_WORKBOOK_CELLS
from pymc_mallows.data.ranks import is_labelled
from pymc_mallows.errors import RankingError

HEAD_ROWS = 60
SEPARATORS = ",;\t|"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def read_bytes(source: Any) -> bytes | str:
    """The content of a path or an open file."""
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        raise RankingError(
            f"read_rankings takes a path or a data frame, not a {type(source).__name__}. "
            "For arrays and lists, use Rankings.from_ranks or Rankings.from_orderings."
        )
    try:
        if hasattr(source, "read"):
            content = source.read(MAX_FILE_BYTES + 1)
        else:
            _check_bytes((path := Path(source).expanduser()).stat().st_size)
            content = path.read_bytes()
    except RankingError:
        raise
    except (OSError, ValueError) as error:
        raise RankingError(f"Cannot read the file: {error}.") from None
    _check_bytes(len(content))
    return content


def _check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise RankingError(
            f"The file holds more than the limit of {MAX_FILE_BYTES:,} bytes. Remove the columns "
            "that are not needed, or merge equal rows with a column of counts."
        )


def decode(content: bytes | str, encoding: str | None) -> tuple[str, bool]:
    """The text, and whether it is certain. Only Unicode can be told from a few names."""
    import chardet

    if isinstance(content, str):
        return content.removeprefix("\ufeff"), True
    is_certain = encoding is not None
    if encoding is None:
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
        encoding = found["encoding"] or "utf-8"
    try:
        return content.decode(encoding).removeprefix("\ufeff"), is_certain or "1252" not in encoding
    except (LookupError, UnicodeError) as error:
        raise RankingError(
            f"Cannot read the file as text ({error}). Name its encoding with encoding=, or save "
            "it as CSV in UTF-8 or as .xlsx."
        ) from None


def text_sheet(text: str, sep: str | None, header: bool | None) -> Sheet:
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise RankingError(f"sep must be one character, such as ';', not {sep!r}.")
    if "\0" in text:
        raise RankingError(
            "The file holds NUL bytes, so it is damaged or is not text. Save it as CSV or .xlsx, "
            "or name its encoding with encoding=."
        )
    content = text.rstrip("\r\n\x1a").encode(errors="replace")
    stream = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    lines = list(itertools.islice(stream, 20 * HEAD_ROWS))
    start = 0
    try:
        sep = sep or max(SEPARATORS, key=lambda each: _alignment(lines[:HEAD_ROWS], each))
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
        head = [(row, reader.line_num) for row in itertools.islice(reader, HEAD_ROWS)]
        columns, start, notes = find_headings([row for row, _ in head], header)
        if len(columns) * max(content.count(b"\n"), content.count(b"\r")) > MAX_CELLS:
            raise RankingError(f"The table is past the limit of {MAX_CELLS:,} cells. Use a part.")
        stream.buffer.seek(len("".join(lines[: head[start - 1][1]]).encode()) if start else 0)
        body = pd.read_csv(
            stream.buffer,
            sep=sep,
            names=range(len(columns)),
            dtype={i: str for i, each in enumerate(columns) if role_of(each.name) == "assessor"},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=f"{sep} ".encode() in content,  # it slows the parser
            low_memory=False,
            engine="c",
        )
    except RankingError:
        raise
    except (csv.Error, ValueError, OverflowError) as error:
        cause = re.sub(r"line (\d+)", lambda m: f"row {int(m[1]) + start}", str(error).strip())
        raise RankingError(
            f"Cannot read the file as a table ({cause}). Look for a row with too many cells or "
            "an unclosed quote, or name the separator with sep=."
        ) from None
    if not isinstance(body.index, pd.RangeIndex):  # pandas takes surplus cells for an index
        raise RankingError(f"Row {start + 1} has more cells than there are headings. Correct it.")
    body.index = pd.RangeIndex(start + 1, start + 1 + len(body), name="row")
    return Sheet(columns, body, notes)


def _alignment(lines: list[str], sep: str) -> tuple[int, int]:
    """How many rows have the commonest width, and that width.

    Answers hold separators of their own ("B;A;C;"), which mislead ``csv.Sniffer``.
    """
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=sep) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def frame_sheet(frame: pd.DataFrame, header: bool | None) -> Sheet:
    """A frame may still hold the title and the further heading rows of the file it came from."""
    levels = range(frame.columns.nlevels if is_labelled(frame) else 0)
    if not levels and header is None and all(dtype.kind in "iuf" for dtype in frame.dtypes):
        header = False
    names = [[_given_name(name) for name in frame.columns.get_level_values(i)] for i in levels]
    head = [*names, *frame.head(HEAD_ROWS).to_numpy(object).tolist()]
    columns, start, notes = find_headings(head, True if names and header is None else header)
    return Sheet(columns, _numbered(frame.iloc[max(start - len(names), 0) :]), notes)


def _given_name(name: Any) -> str:
    """Undo the names that pandas and Polars give to columns without one."""
    text = text_of(name)
    return "" if text.startswith(("Unnamed: ", "_duplicated_", "__UNNAMED__")) else text


def _numbered(body: pd.DataFrame) -> pd.DataFrame:
    return body.set_axis(range(body.shape[1]), axis=1)


def workbook_cells(content: bytes, sheet: str | None) -> dict[str, pd.DataFrame]:
    """The named sheet, or else all the visible ones."""
    import openpyxl

    try:
        _check_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).filelist))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        if sheet is not None and sheet not in book.sheetnames:
            raise RankingError(f"There is no sheet {sheet!r}. Choose {listed(book.sheetnames)}.")
        visible = [each for each in book.worksheets if each.sheet_state == "visible"]
        return {each.title: _cells(each) for each in (visible if sheet is None else [book[sheet]])}
    except RankingError:
        raise
    except Exception as error:  # a damaged workbook can fail anywhere in openpyxl
        raise RankingError(
            f"Cannot read the file as an .xlsx workbook ({error}). Save it again as .xlsx or CSV."
        ) from None


def _cells(worksheet: Any) -> pd.DataFrame:
    worksheet.reset_dimensions()  # the size that a sheet claims is often wrong
    rows: list[tuple[Any, ...]] = []
    width = 1
    for row in worksheet.iter_rows(values_only=True):
        rows.append(row)
        if len(rows) * (width := max(width, len(row))) > MAX_WORKBOOK_CELLS:
            raise RankingError(
                f"The sheet is past the limit of {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV."
            )
    rows = [(*row, *[None] * (width - len(row))) for row in rows]
    frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="row"), dtype=object)
    return frame.loc[: frame.last_valid_index()]


def workbook_sheet(cells: pd.DataFrame, header: bool | None) -> Sheet:
    columns, start, notes = find_headings(cells.head(HEAD_ROWS).to_numpy().tolist(), header)
    return Sheet(columns, cells.iloc[start:], notes)
