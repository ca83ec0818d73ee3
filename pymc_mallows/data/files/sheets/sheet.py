"""A table, from any kind of file."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pymc_mallows.data.files.words import fold, text_of
from pymc_mallows.data.items import suggest
from pymc_mallows.data.parts import Notes
from pymc_mallows.errors import RankingError


class Column(NamedTuple):
    """What the headings say about a column. An empty cell is empty text."""

    name: str  # the whole heading
    question: str | None = None  # the part that it shares with the other columns of a grid
    label: str = ""  # the rest: an item or a place
    code: str | None = None  # its name in Qualtrics, SPSS or Stata, such as "Q1_2"
    question_code: str | None = None  # the part of that which its grid shares, such as "Q1"
    has_own_row: bool = False  # whether the label stood alone, in a row under the question
    is_display_order: bool = False  # whether it holds the order in which items were shown


class Sheet(NamedTuple):
    """Headings and cells. Both go by keys: the headings, made distinct and never empty."""

    columns: dict[str, Column]
    body: pd.DataFrame
    notes: Notes
    remark: str = ""  # on how the file was split into cells, for a refusal to start with
    negative_labels: frozenset[str] = frozenset()  # of codes below 0, which mostly mean no answer

    @property
    def has_headings(self) -> bool:
        return any(column.name for column in self.columns.values())

    def find(self, name: object, what: str) -> str:
        """The key of the column that has this key or code. ``what`` is its use, for a message."""
        text = text_of(name)
        if text in self.columns:
            return text
        matches = [key for key, column in self.columns.items() if column.code == text]
        matches = matches or [key for key in self.columns if fold(key) == fold(text)]
        if len(matches) == 1:
            return matches[0]
        use = f"of {what}" if what in ("counts", "weights") else f"for {what}="
        raise RankingError(
            f"There is no column {name!r} {use}. {suggest(text, list(self.columns))}"
        )

    def item_names(self, keys: Sequence[str]) -> list[str]:
        """The items that these columns stand for: their headings, less a question they share."""
        columns = [self.columns[key] for key in keys]
        questions = {column.question for column in columns}
        is_one_grid = len(questions) == 1 and None not in questions
        return [each.label if is_one_grid or each.has_own_row else each.name for each in columns]


def make_sheet(columns: Sequence[Column], body: pd.DataFrame, notes: Notes) -> Sheet:
    """Give each column a key, such as "Age", "Age (2)" or "column 3"."""
    by_key: dict[str, Column] = {}
    times_seen: Counter[str] = Counter()
    for number, column in enumerate(columns, 1):
        name = column.name or f"column {number}"
        times_seen[name] += 1
        key = name if times_seen[name] == 1 else f"{name} ({times_seen[name]})"
        while key in by_key:
            key += "'"
        by_key[key] = column
    return Sheet(columns=by_key, body=body.set_axis(list(by_key), axis=1), notes=notes)
