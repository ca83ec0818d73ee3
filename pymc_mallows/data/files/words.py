"""The words that survey tools and ballots use in headings and cells."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, as_label
from pymc_mallows.data.weight_columns import WEIGHT_HEADINGS

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", "."}
UNRANKED = {"none", "unranked", "not ranked", "no answer"}  # in place of a rank
SKIPPED = {"undervote", "under vote", "skipped", "skip"}
OVERVOTE = {"overvote", "over vote"}
RANK_OF = "Rank of"  # a question that says its columns are items, whatever their names

type Role = Literal[
    "assessor",
    "item",
    "rank",
    "question",
    "winner",
    "loser",
    "count",
    "weight",
    "survey weight",
    "background",
]

_PEOPLE = "assessor|respondent|response|voter|ballot|judge|rater|participant|subject|person|user"
ROLES: dict[Role, str] = {
    "assessor": rf"({_PEOPLE})( ?(id|no|number|name))?|id",
    "item": r"(item|option|candidate|alternative|object)( ?(id|name))?",
    "rank": r"rank|ranking|position|place",
    "question": r"question|contest",
    "winner": r"winner|preferred|top item",
    "loser": r"loser|bottom item",
    "count": r"counts?|freq|frequency|voters|votes",
    "weight": r"(survey |sample |sampling )?(weights?|wt)|n",
    "survey weight": WEIGHT_HEADINGS,
    "background": r"name|age|sex|gender|group|wave|year|date|time|timestamp|e ?mail|precinct|ward"
    r"|comments?|notes?|index|row|no|#|.* id",
}

_ORDINALS = (  # noqa: SIM905
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
_PLACE = r"(?:rank(?:ing|ed)?|choice|place|pos(?:ition)?|pref(?:erence)?|priority|pick|rang|platz)"
_NUMBER = rf"(?:(\d{{1,9}})(?:[.,]0*)?(?:st|nd|rd|th)?|({'|'.join(_ORDINALS)}))"
_A_PLACE = re.compile(rf"(?:{_PLACE}[ .:]*)?#?{_NUMBER}(?:[ -]?{_PLACE})?(?: ?[(:=-] ?[^\d\s].*)?")
_PLACE_IN_A_HEADING = re.compile(
    rf"(?<![a-z]){_PLACE}[ .:#]*\d{{1,4}}(?!\d)"
    rf"|\b(?:\d{{1,4}}(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})[ -]?{_PLACE}\b"
)
_BARE_NUMBERING = re.compile(r"(?:[vxr]|col(?:umn)? ?|var|q\w*?[ .])(\d{1,4})")


class PlaceHeading(NamedTuple):
    """A heading such as "Mayor 2nd choice"."""

    question: str  # "mayor", which may be empty
    place: int  # 2


class RankCells(NamedTuple):
    """A column's cells, read as ranks."""

    values: np.ndarray  # NaN for a blank, and for text that is no number
    is_text: np.ndarray  # which cells hold such text


def text_of(cell: object) -> str:
    """A cell as text, without stray spaces or the apostrophe that keeps it from being a formula."""
    text = unicodedata.normalize("NFC", str(as_label(cell))).replace("\xa0", " ")
    return unguard(text.strip())


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text, were it not for any apostrophes before it."""
    return text.lstrip().lstrip("'").startswith(("=", "+", "-", "@"))


def unguard(text: str) -> str:
    """The text without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text.startswith("'") and is_formula(text) else text


def label_of(cell: object) -> Label:
    """A cell as an item's label. "7" and "7.0" are the number 7, but "007" is text."""
    text = text_of(cell)
    match = re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0)?", text)
    return int(match[1]) if match else text


def fold(cell: object) -> str:
    """What is left of a name when case and spacing are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def role_of(heading: object) -> Role | None:
    """What a column with this heading usually holds."""
    words = fold(heading).replace("_", " ").replace("-", " ").replace(".", " ").strip()
    return next((role for role, names in ROLES.items() if re.fullmatch(names, words)), None)


def place_of(cell: object) -> int | None:
    """The number in "3", "3rd choice", "Third", "Rank 3" or "3 (worst)"."""
    match = _A_PLACE.fullmatch(fold(cell).replace("_", " "))
    if match is None:
        return None
    digits, ordinal = match.groups()
    return int(digits) if digits else _ORDINALS.index(ordinal) + 1


def split_place(heading: str) -> PlaceHeading | None:
    """The question and the place in a heading such as "Mayor 2nd choice" or "rank2"."""
    words = fold(heading).replace("_", " ")
    place = place_of(words)
    if place is not None:
        return PlaceHeading(question="", place=place)
    match = _PLACE_IN_A_HEADING.search(words)
    if match:
        rest = f"{words[: match.start()].strip()} {words[match.end() :].strip()}"
        return PlaceHeading(question=rest.strip(" :-()"), place=place_of(match[0]) or 0)
    match = _BARE_NUMBERING.fullmatch(words)
    if match:
        return PlaceHeading(question=words[: match.start(1)].strip(), place=int(match[1]))
    return None


def name_places(headings: Sequence[str]) -> bool:
    """Whether every heading names some place."""
    return all(split_place(heading) is not None for heading in headings)


def places_of(headings: Sequence[str]) -> list[int] | None:
    """The places, from 1, if the headings could name each of the first places once."""
    if fold(headings[0]) in ("best", "first") and fold(headings[-1]) in ("worst", "last"):
        return list(range(1, len(headings) + 1))
    parts = [split_place(heading) for heading in headings]
    places = [part.place for part in parts if part is not None]
    for start in (1, 0):
        if sorted(places) == list(range(start, len(headings) + start)):
            return [place + 1 - start for place in places]
    return None


def rank_values(cells: pd.Series) -> RankCells:
    """Read cells such as 2, "2nd" or "Rank 2" as numbers, and words such as "none" as blanks."""
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.astype(float)
        return RankCells(values=np.asarray(values), is_text=np.zeros(len(cells), bool))
    codes, distinct = pd.factorize(cells.astype("string"))
    texts = [*map(fold, distinct), ""]  # the last is for the blank cells
    numbers = np.array([_number(text) for text in texts], float)
    blank_words = MISSING | UNRANKED | SKIPPED
    is_text = np.isnan(numbers) & np.array([text not in blank_words for text in texts])
    return RankCells(values=numbers[codes], is_text=is_text[codes])


def _number(text: str) -> float:
    if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", text):
        return float(text.replace(",", "."))
    place = place_of(text)
    return np.nan if place is None else place
