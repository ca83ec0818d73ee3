"""``read_rankings``."""

import re
from collections.abc import Iterable
from typing import Any

from pymc_mallows.data.building import Parts
from pymc_mallows.data.files import files, preflib
from pymc_mallows.data.files.questions import NoQuestionError
from pymc_mallows.data.files.tables import Options, read_sheet
from pymc_mallows.data.items import check_items, listed
from pymc_mallows.data.kinds import check_unranked
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.rows import as_pandas
from pymc_mallows.errors import RankingError


def read_rankings(
    path: Any,
    *,
    question: str | None = None,
    unranked: str | None = None,
    items: Iterable[Any] | None = None,
    counts: str | bool | None = None,
    layout: str | None = None,
    header: bool | None = None,
    na_values: Any = None,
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
    if not isinstance(header, bool | None):
        raise RankingError(f"header must be True or False, not {header!r}.")
    items = None if items is None else check_items(items)
    options = Options(question, unranked, items, counts, layout, na_values, allow_cycles)

    if (frame := as_pandas(path)) is not None:
        return Rankings(**read_sheet(files.frame_sheet(frame, header), options))
    content = files.read_bytes(path)
    name = str(path.name if hasattr(path, "name") else path).lower()
    if isinstance(content, bytes) and content.startswith(b"PK\3\4"):
        return Rankings(**_read_workbook(content, sheet, header, options))
    text, is_certain = files.decode(content, encoding)
    if name.endswith(preflib.SUFFIXES) or re.search("(?m)^# NUMBER ALTERNATIVES:", text[:5000]):
        parts = preflib.read_preflib(text, items, unranked)
    else:
        parts = read_sheet(files.text_sheet(text, sep, header), options)
    names = [item for item in parts["items"] if not str(item).isascii()]
    if names and items is None and not is_certain:
        raise RankingError(
            f"The file is not in UTF-8 or UTF-16, and does not say which encoding it has. If the "
            f"names {listed(names, 4)} are right, pass encoding='cp1252'. Otherwise pass its "
            "encoding, such as 'cp1250', 'cp1251' or 'cp932', or save it as UTF-8."
        )
    if not is_certain and parts["covariates"] is not None:
        parts["notes"]["covariates read as Windows-1252 (if garbled, pass encoding=)"] = sum(
            not "".join(map(str, cells.unique())).isascii()
            for _, cells in parts["covariates"].items()
        )
    return Rankings(**parts)


def _read_workbook(
    content: bytes, sheet: str | None, header: bool | None, options: Options
) -> Parts:
    """The one sheet that holds rankings."""
    sheets = files.workbook_cells(content, sheet)
    results: dict[str, Parts | RankingError] = {}
    for title, cells in sheets.items():
        try:
            results[title] = read_sheet(files.workbook_sheet(cells, header), options)
        except RankingError as error:
            if len(sheets) == 1:
                raise
            if not isinstance(error, NoQuestionError) and cells.notna().any(axis=1).sum() > 1:
                results[title] = error
    if len(results) != 1:
        raise RankingError(
            f"{len(results)} of the workbook's sheets may hold rankings. Pick one with sheet=: "
            f"{listed(results or sheets)}."
        )
    if isinstance(result := next(iter(results.values())), RankingError):
        raise result
    return result
