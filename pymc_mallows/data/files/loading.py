"""From a path, an open file or a frame to what it holds: sheets, or PrefLib's text."""

import functools

import pandas as pd

from pymc_mallows.data.choices import Keywords
from pymc_mallows.data.files import preflib
from pymc_mallows.data.files.sheets import sources, statistical, workbooks
from pymc_mallows.data.files.sheets.delimited import text_sheet
from pymc_mallows.data.files.sheets.frames import frame_sheet
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.files.sheets.tidying import tidy
from pymc_mallows.data.rows import as_pandas


class Source:
    """What the user passed. It is read once, however many keywords are then tried on it."""

    def __init__(self, path: object) -> None:
        self._frame = as_pandas(path)
        self._content = sources.read_content(path) if self._frame is None else ""
        self._name = str(getattr(path, "name", path)) if self._frame is None else ""
        is_binary = isinstance(self._content, bytes)
        self._bytes = self._content if isinstance(self._content, bytes) else b""
        self.is_workbook = is_binary and self._bytes.startswith(workbooks.ZIP_SIGNATURE)
        self.is_statistical = is_binary and statistical.is_statistical(self._name, self._bytes)
        self.is_text = self._frame is None and not (self.is_workbook or self.is_statistical)
        self.decoded = functools.lru_cache(1)(functools.partial(sources.decode, self._content))
        self._cells: dict[str, pd.DataFrame] = {}  # of a workbook, by title
        self._sheets: dict[tuple[object, ...], Sheet] = {}

    def is_preflib(self, keywords: Keywords) -> bool:
        return self.is_text and preflib.is_preflib(
            self._name, self.decoded(keywords.get("encoding")).text
        )

    def titles(self, keywords: Keywords) -> list[str]:
        """The workbook's sheets that could hold answers."""
        title = keywords.get("sheet")
        if title in self._cells:
            return [title]
        sheets = workbooks.workbook_cells(self._bytes, title)
        self._cells |= sheets
        filled = [title for title, cells in sheets.items() if cells.notna().any(axis=1).sum() > 1]
        return filled or list(sheets)[:1]

    def sheet(self, keywords: Keywords) -> Sheet:
        names = ("sheet", "sep", "header", "encoding", "value_labels")
        key = tuple(repr(keywords.get(name)) for name in names)  # header=1 is not header=True
        if key not in self._sheets:
            self._sheets[key] = tidy(self._load(keywords))
        return self._sheets[key]

    def _load(self, keywords: Keywords) -> Sheet:
        header = keywords.get("header")
        if self._frame is not None:
            return frame_sheet(self._frame, header)
        if self.is_statistical:
            return statistical.statistical_sheet(self._bytes, keywords.get("value_labels", True))
        if self.is_workbook:
            return workbooks.workbook_sheet(self._cells[keywords["sheet"]], header)
        return text_sheet(self.decoded(keywords.get("encoding")).text, keywords.get("sep"), header)
