"""From CSV or TSV text to a sheet."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pymc_mallows.data.files.sheets.headings import HEAD_ROWS, find_headings
from pymc_mallows.data.files.sheets.sheet import Column, Sheet, make_sheet
from pymc_mallows.data.files.words import role_of, unguard
from pymc_mallows.data.limits import MAX_CELLS, MAX_FILE_BYTES
from pymc_mallows.errors import RankingError

SEPARATORS = ",;\t|"
_TRAILING = "\r\n\x1a"  # old DOS programs end a file with Ctrl-Z
_GUARD = re.compile(rb"'\s*+[=+@-]")  # an apostrophe that may keep a cell from being a formula


class _Head(NamedTuple):
    """The first rows of a file, as one separator splits them."""

    sep: str
    rows: list[list[str]]
    offsets: list[int]  # in bytes, of each row and of the next


def text_sheet(text: str, sep: str | None, header: int | None) -> Sheet:
    """Find the headings with ``csv``, and read the rest with pandas. Rows count from 1."""
    _check_text(text, sep)
    content = text.rstrip(_TRAILING).encode(errors="replace")
    try:
        head = _split_head(content, sep) if sep else _best_head(content)
    except (csv.Error, ValueError) as error:
        raise _not_a_table(error, rows_skipped=0) from None
    headings = find_headings([list(map(unguard, row)) for row in head.rows], header)

    offset = head.offsets[headings.n_rows]
    _check_cells(content, offset, len(headings.columns))
    try:
        body = _read_body(content, offset, head.sep, headings.columns)
    except (ValueError, OverflowError) as error:
        raise _not_a_table(error, rows_skipped=headings.n_rows) from None

    first_row = headings.n_rows + 1
    if not isinstance(body.index, pd.RangeIndex):  # pandas takes surplus cells for an index
        raise RankingError(f"Row {first_row} has more cells than there are headings. Correct it.")
    body.index = pd.RangeIndex(first_row, first_row + len(body), name="row")
    if b"'" in content and _GUARD.search(content):
        body = body.apply(_unguarded)
    sheet = make_sheet(headings.columns, body, headings.notes)
    is_spaced = head.sep == " " and sep is None and len(headings.columns) > 1
    return (
        sheet._replace(remark="The cells seem to be separated by spaces.") if is_spaced else sheet
    )


def _unguarded(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind != "O":
        return cells
    return cells.map(lambda cell: unguard(cell) if isinstance(cell, str) else cell)


def _check_text(text: str, sep: str | None) -> None:
    if sep is not None and (len(sep) != 1 or sep in '"\r\n'):
        raise RankingError(f"sep must be one character, such as ';', not {sep!r}.")
    if "\0" in text:
        raise RankingError(
            "The file holds NUL bytes, so it is damaged or is not text. Save it as CSV or .xlsx, "
            "or check its encoding."
        )


def _check_cells(content: bytes, offset: int, n_columns: int) -> None:
    if n_columns * len(content) <= MAX_CELLS:  # then there is no need to count the lines
        return
    n_lines = content.count(b"\n", offset) or content.count(b"\r", offset)
    if n_columns * n_lines > MAX_CELLS:
        raise RankingError(f"The table is past the limit of {MAX_CELLS:,} cells. Use a part.")


def _best_head(content: bytes) -> _Head:
    """Split by the separator under which most rows have one width, or else by spaces.

    Answers hold separators of their own ("B;A;C;"), which mislead ``csv.Sniffer``.
    """
    best = max((_split_head(content, sep) for sep in SEPARATORS), key=_alignment)
    if any(len(row) > 1 for row in best.rows):
        return best
    spaced = _split_head(content, " ")
    widths = {len(row) for row in spaced.rows if row}
    are_lists = any(">" in row for row in spaced.rows)
    return spaced if len(widths) == 1 and not are_lists else best


def _alignment(head: _Head) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    widths = Counter(len(row) for row in head.rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _split_head(content: bytes, sep: str) -> _Head:
    n_bytes = 0

    def lines() -> Iterator[str]:
        nonlocal n_bytes
        for line in io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""):
            n_bytes += len(line.encode())
            yield line.strip() if sep == " " else line

    head = _Head(sep=sep, rows=[], offsets=[0])
    with _cells_of_any_length():
        reader = csv.reader(lines(), delimiter=sep, skipinitialspace=True)
        for row in itertools.islice(reader, HEAD_ROWS):
            head.rows.append(row)
            head.offsets.append(n_bytes)
    if sep == " " and _lacks_first_heading(head.rows):
        head.rows[0].insert(0, "")
    return head


def _lacks_first_heading(rows: list[list[str]]) -> bool:
    """R writes no heading above the names of a table's rows."""
    widths = {len(row) for row in rows[1:] if row}
    has_numbers = any(cell.isdigit() for row in rows[1:] for cell in row)
    return has_numbers and len(rows[0]) > 1 and widths == {len(rows[0]) + 1}


@contextlib.contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """A heading can hold a whole consent form. The limit of ``csv`` is set for the process."""
    usual = csv.field_size_limit(MAX_FILE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _read_body(content: bytes, offset: int, sep: str, columns: list[Column]) -> pd.DataFrame:
    stream = io.BytesIO(content)
    stream.seek(offset)
    identifiers = [i for i, column in enumerate(columns) if role_of(column.name) == "assessor"]
    return pd.read_csv(
        stream,
        sep=r"\s+" if sep == " " else sep,
        names=range(len(columns)),
        dtype=dict.fromkeys(identifiers, str),  # "007" is not "7"
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=content.find(b" ", offset) >= 0,  # it slows the parser
        low_memory=False,
        engine="c",
    )


def _not_a_table(error: Exception, rows_skipped: int) -> RankingError:
    """The parser's complaint, with its line numbers counted from the top of the file."""
    cause = re.sub(
        r"line (\d+)", lambda match: f"row {int(match[1]) + rows_skipped}", str(error).strip()
    )
    return RankingError(
        f"Cannot read the file as a table ({cause}). Look for a row with too many cells or "
        "an unclosed quote."
    )
