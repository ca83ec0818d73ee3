"""One way in which a sheet could be read."""

from enum import IntEnum
from typing import NamedTuple

from pymc_mallows.data.choices import Choice, Keywords
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.sheets.sheet import Sheet

_MOST_COLUMNS_LISTED = 6  # more, if adjacent, are offered as a slice


class Fit(IntEnum):
    """How well the cells suit a description. Only the proposals that fit best are rivals."""

    REMOTE = 0  # they could be read so, but look like something else, such as ratings
    POSSIBLE = 1  # nothing speaks against it
    EVIDENT = 2  # they could hardly be anything but rankings


class Proposal(NamedTuple):
    description: Description
    fit: Fit
    name: str = ""  # what ``question=`` is matched with
    code: str | None = None  # Qualtrics' name for the question
    doubt: str | None = None  # why it is not used unasked, as a sentence
    settled_by: tuple[str, ...] = ()  # keywords, any of which removes the doubt
    meaning: str = ""  # when it is the right one, such as "if each column is an item"
    keywords: Keywords | None = None  # a short way to ask for it
    is_offered: bool = True  # false if the doubt is certain
    is_spelt_out: bool = False  # whether an offer must show its columns, for the user to check
    instead: tuple[Choice, ...] = ()  # other ways out of the doubt

    @property
    def columns(self) -> set[str]:
        return {*(self.description.columns or ()), *(self.description.shown or ())}


def in_full(sheet: Sheet, description: Description) -> Keywords:
    """The keywords for a description, with many adjacent columns as a slice."""
    keywords = description.keywords()
    columns = keywords["columns"]
    keys = list(sheet.columns)
    if isinstance(columns, list) and len(columns) > _MOST_COLUMNS_LISTED:
        start = keys.index(columns[0])
        if keys[start : start + len(columns)] == columns:
            keywords["columns"] = slice(columns[0], columns[-1])
    return keywords
