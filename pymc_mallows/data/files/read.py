"""``read_rankings``."""

import os
from typing import IO

import pandas as pd

from pymc_mallows.data.files import preflib, sources, workbooks
from pymc_mallows.data.files.delimited import text_sheet
from pymc_mallows.data.files.frames import frame_sheet
from pymc_mallows.data.files.questions import NoQuestionError
from pymc_mallows.data.files.tables import ReadOptions, read_sheet
from pymc_mallows.data.items import check_items, listed
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.rank_answers import check_unranked
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.rows import as_pandas
from pymc_mallows.data.types import ItemNames, TableLike
from pymc_mallows.errors import RankingError


def read_rankings(
    path: str | os.PathLike[str] | IO[str] | IO[bytes] | TableLike,
    *,
    question: str | None = None,
    unranked: str | None = None,
    items: ItemNames | None = None,
    counts: str | bool | None = None,
    weights: str | None = None,
    layout: str | None = None,
    header: bool | None = None,
    na_values: object = None,
    allow_cycles: bool = False,
    sheet: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> Rankings:
    """Read a rank table, survey export, ballot file, table of pairs or PrefLib file.

    The layout is recognised from the headings and cells. Where a table can be read in two ways,
    the error names the option that decides.

    Parameters
    ----------
    path : path, open file, or pandas or Polars DataFrame
        CSV, TSV, .xlsx, or PrefLib's .soc, .soi, .toc or .toi.
    question : str, optional
        Some words of the question, its code, or the start of its columns' headings.
    unranked : {"below", "unseen"}, optional
        What an answer means that ranks only k items, as 1..k: a top-k list, or that only those
        items were compared.
    items : sequence of str or int, optional
        All the items, in the order wanted. It picks the columns of a plain rank table, and adds
        items that nobody ranked.
    counts : str or False, optional
        The column that says how many assessors gave each row. By default one named ``count``.
    weights : str, optional
        The column of survey weights, on any scale. All of an assessor's rows must agree.
    layout : {"ranks", "orderings"}, optional
        Whether each column is an item and holds ranks, or is a place and holds items.
    header : bool, optional
        Whether the table has headings.
    na_values : scalar or list, optional
        Cells to read as blank, such as 0 or -99.
    allow_cycles : bool, default False
        Keep pairs that contradict each other, for ``fit(data, mistakes=True)``.
    sheet : str, optional
        The sheet of a workbook.
    sep : str, optional
        The character between cells.
    encoding : str, optional
        Needed for names beyond ASCII in a file that is not in UTF-8 or UTF-16.

    Returns
    -------
    Rankings
        The other columns are its ``covariates``, and its ``notes`` count what was left out.

    Examples
    --------
    >>> import io
    >>> import pymc_mallows as pmm
    >>> export = io.StringIO("Age,Drinks [Tea],Drinks [Milk]\\n31,1st,2nd\\n45,2nd,1st\\n27,,")
    >>> pmm.read_rankings(export)
    Rankings: 2 items, 2 assessors
      items: 'Tea', 'Milk'
      answers: 2 complete
      covariates: 'Age'
      blank answers left out: 1
    """
    check_unranked(unranked)
    if layout not in (None, "ranks", "orderings"):
        raise RankingError(f"layout must be 'ranks' or 'orderings', not {layout!r}.")
    if not isinstance(question, str | None):
        raise RankingError(f"question must be text, not {question!r}. Pick columns with items=.")
    if not (isinstance(counts, str | None) or counts is False):
        raise RankingError("counts must be the name of a column, or False for none.")
    if not isinstance(weights, str | None):
        raise RankingError(
            "weights must be the name of a column. Rankings.from_ranks takes an array of them."
        )
    if weights is not None and weights == counts:
        raise RankingError(f"The column {weights!r} cannot be both counts and weights. Pass one.")
    if not isinstance(header, bool | None):
        raise RankingError(f"header must be True or False, not {header!r}.")
    options = ReadOptions(
        question=question,
        unranked=unranked,
        items=None if items is None else check_items(items),
        counts=counts,
        weights=weights,
        layout=layout,
        na_values=na_values,
        allow_cycles=allow_cycles,
    )

    frame = as_pandas(path)
    if frame is not None:
        parts = read_sheet(frame_sheet(frame, header), options)
    else:
        content = sources.read_content(path)
        if isinstance(content, bytes) and content.startswith(workbooks.ZIP_SIGNATURE):
            parts = _read_workbook(content, sheet, header, options)
        else:
            file_name = str(getattr(path, "name", path))
            parts = _read_text(sources.decode(content, encoding), file_name, sep, header, options)
    return Rankings(**parts._asdict())


def _read_text(
    decoded: sources.DecodedText,
    file_name: str,
    sep: str | None,
    header: bool | None,
    options: ReadOptions,
) -> Parts:
    """Read text. A guessed encoding is refused where it matters to the items, and else noted."""
    if preflib.is_preflib(file_name, decoded.text):
        if options.weights is not None:
            raise RankingError(
                "A PrefLib file holds counts, and no survey weights. Leave out weights=, or read "
                "a table that has a column of them."
            )
        parts = preflib.read_preflib(decoded.text, options.items, options.unranked)
    else:
        parts = read_sheet(text_sheet(decoded.text, sep, header), options)
    if decoded.is_certain:
        return parts
    doubtful = [item for item in parts.items if not str(item).isascii()]
    if doubtful and options.items is None:
        raise RankingError(
            f"The file is not in UTF-8 or UTF-16, and does not say which encoding it has. If the "
            f"names {listed(doubtful, most=4)} are right, pass encoding='cp1252'. Otherwise pass "
            "its encoding, such as 'cp1250', 'cp1251' or 'cp932', or save it as UTF-8."
        )
    if parts.covariates is None:
        return parts
    n_doubtful = sum(not _is_ascii(cells) for _, cells in parts.covariates.items())
    note = "covariates read as Windows-1252 (if garbled, pass encoding=)"
    return parts.with_notes(after={note: n_doubtful})


def _is_ascii(cells: pd.Series) -> bool:
    return "".join(map(str, cells.unique())).isascii()


def _read_workbook(
    content: bytes, sheet: str | None, header: bool | None, options: ReadOptions
) -> Parts:
    """The one sheet that holds rankings."""
    sheets = workbooks.workbook_cells(content, sheet)
    results: dict[str, Parts | RankingError] = {}
    for title, cells in sheets.items():
        try:
            results[title] = read_sheet(workbooks.workbook_sheet(cells, header), options)
        except RankingError as error:
            if len(sheets) == 1:
                raise
            has_rows = cells.notna().any(axis=1).sum() > 1
            if has_rows and not isinstance(error, NoQuestionError):  # perhaps faulty rankings
                results[title] = error
    if len(results) != 1:
        raise RankingError(
            f"{len(results)} of the workbook's sheets may hold rankings. Pick one with sheet=: "
            f"{listed(results or sheets)}."
        )
    (result,) = results.values()
    if isinstance(result, RankingError):
        raise result
    return result
