"""From CSV or TSV text to a sheet."""

import csv
import io
import itertools
import re
from collections import Counter

import pandas as pd

from pymc_mallows.data.files.headings import HEAD_ROWS, Column, Sheet, find_headings
from pymc_mallows.data.files.words import role_of
from pymc_mallows.data.limits import MAX_CELLS
from pymc_mallows.errors import RankingError

SEPARATORS = ",;\t|"
_HEAD_LINES = 20 * HEAD_ROWS  # a quoted cell can span several lines
_TRAILING = "\r\n\x1a"  # old DOS programs end a file with Ctrl-Z


def text_sheet(text: str, sep: str | None, header: bool | None) -> Sheet:
    """Find the headings with ``csv``, and read the rest with pandas. Rows count from 1."""
    _check_text(text, sep)
    content = text.rstrip(_TRAILING).encode(errors="replace")
    stream = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    lines = list(itertools.islice(stream, _HEAD_LINES))
    try:
        sep = sep or max(SEPARATORS, key=lambda each: _alignment(lines[:HEAD_ROWS], each))
        head, lines_before = _split_head(lines, sep)
        headings = find_headings(head, header)
    except RankingError:
        raise
    except (csv.Error, ValueError) as error:
        raise _not_a_table(error, rows_skipped=0) from None

    n_lines = max(content.count(b"\n"), content.count(b"\r"))
    if len(headings.columns) * n_lines > MAX_CELLS:
        raise RankingError(f"The table is past the limit of {MAX_CELLS:,} cells. Use a part.")
    body_offset = len("".join(lines[: lines_before[headings.n_rows]]).encode())
    try:
        body = _read_body(content, body_offset, sep, headings.columns)
    except (ValueError, OverflowError) as error:
        raise _not_a_table(error, rows_skipped=headings.n_rows) from None

    first_row = headings.n_rows + 1
    if not isinstance(body.index, pd.RangeIndex):  # pandas takes surplus cells for an index
        raise RankingError(f"Row {first_row} has more cells than there are headings. Correct it.")
    body.index = pd.RangeIndex(first_row, first_row + len(body), name="row")
    return Sheet(columns=headings.columns, body=body, notes=headings.notes)


def _check_text(text: str, sep: object) -> None:
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise RankingError(f"sep must be one character, such as ';', not {sep!r}.")
    if "\0" in text:
        raise RankingError(
            "The file holds NUL bytes, so it is damaged or is not text. Save it as CSV or .xlsx, "
            "or name its encoding with encoding=."
        )


def _alignment(lines: list[str], sep: str) -> tuple[int, int]:
    """How many rows have the commonest width, and that width.

    Answers hold separators of their own ("B;A;C;"), which mislead ``csv.Sniffer``.
    """
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=sep) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _split_head(lines: list[str], sep: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines come before each of them and before the next."""
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows = []
    lines_before = [0]
    for row in itertools.islice(reader, HEAD_ROWS):
        rows.append(row)
        lines_before.append(reader.line_num)
    return rows, lines_before


def _read_body(content: bytes, offset: int, sep: str, columns: list[Column]) -> pd.DataFrame:
    stream = io.BytesIO(content)
    stream.seek(offset)
    identifiers = [i for i, column in enumerate(columns) if role_of(column.name) == "assessor"]
    return pd.read_csv(
        stream,
        sep=sep,
        names=range(len(columns)),
        dtype=dict.fromkeys(identifiers, str),  # "007" is not "7"
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=f"{sep} ".encode() in content,  # it slows the parser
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
        "an unclosed quote, or name the separator with sep=."
    )
