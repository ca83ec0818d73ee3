"""One way in which a sheet could be read."""

from enum import IntEnum
from typing import NamedTuple

from pymc_mallows.data.choices import Keywords
from pymc_mallows.data.files.description import Description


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

    @property
    def columns(self) -> set[str]:
        return {*(self.description.columns or ()), *(self.description.shown or ())}
