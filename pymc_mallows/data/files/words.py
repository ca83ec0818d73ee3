"""The words that survey tools and ballots use in headings and cells."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, as_label

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", "."}
UNRANKED = {"none", "unranked", "not ranked", "no answer"}  # in place of a rank
SKIPPED = {"undervote", "under vote", "skipped", "skip"}
OVERVOTE = {"overvote", "over vote"}
RANK_OF = "Rank of"  # a question that says its columns are items, whatever their names

_PEOPLE = "assessor|respondent|response|voter|ballot|judge|rater|participant|subject|person|user"
ROLES = {
    "assessor": rf"({_PEOPLE})( ?(id|no|number|name))?|id",
    "item": r"(item|option|candidate|alternative|object)( ?(id|name))?",
    "rank": r"rank|ranking|position|place",
    "question": r"question|contest",
    "winner": r"winner|preferred|top item",
    "loser": r"loser|bottom item",
    "count": r"counts?|freq|frequency|voters|votes",
    "weight": r"(survey |sample |sampling )?(weights?|wt)|n",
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


def text_of(cell: Any) -> str:
    """A cell as text, without stray spaces or the apostrophe that keeps it from being a formula."""
    text = unicodedata.normalize("NFC", str(as_label(cell))).replace("\xa0", " ")
    return unguard(text.strip())


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text, were it not for any apostrophes before it."""
    return text.lstrip().lstrip("'").startswith(("=", "+", "-", "@"))


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and is_formula(text) else text


def label_of(cell: Any) -> Label:
    text = text_of(cell)
    return (
        int(text.partition(".")[0]) if re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0)?", text) else text
    )


def fold(cell: Any) -> str:
    """What is left of a name when case and spacing are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def role_of(heading: Any) -> str | None:
    """What a column with this heading usually holds."""
    words = fold(heading).replace("_", " ").replace("-", " ").replace(".", " ").strip()
    return next((role for role, names in ROLES.items() if re.fullmatch(names, words)), None)


def place_of(cell: Any) -> int | None:
    """The number in "3", "3rd choice", "Third", "Rank 3" or "3 (worst)"."""
    if match := _A_PLACE.fullmatch(fold(cell).replace("_", " ")):
        return int(match[1]) if match[1] else _ORDINALS.index(match[2]) + 1
    return None


def split_place(heading: str) -> tuple[str, int] | None:
    """The question and the place in a heading such as "Mayor 2nd choice" or "rank2"."""
    words = fold(heading).replace("_", " ")
    if (place := place_of(words)) is not None:
        return "", place
    if match := _PLACE_IN_A_HEADING.search(words):
        rest = f"{words[: match.start()].strip()} {words[match.end() :].strip()}"
        return rest.strip(" :-()"), place_of(match[0]) or 0
    if match := _BARE_NUMBERING.fullmatch(words):
        return words[: match.start(1)].strip(), int(match[1])
    return None


def places_of(headings: list[str]) -> list[int] | None:
    """The places, from 1, if the headings could name each of the first places once."""
    if fold(headings[0]) in ("best", "first") and fold(headings[-1]) in ("worst", "last"):
        return list(range(1, len(headings) + 1))
    parts = [split_place(heading) for heading in headings]
    places = [part[1] for part in parts if part]
    for start in (1, 0):
        if sorted(places) == list(range(start, len(headings) + start)):
            return [place + 1 - start for place in places]
    return None


def rank_values(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column's cells as numbers (NaN for a blank), and which of them are other text."""
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.astype(float)
        return np.asarray(values), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells.astype("string"))
    texts = [fold(cell) for cell in distinct]
    numbers = np.array([*map(_number, texts), np.nan])
    blank = MISSING | UNRANKED | SKIPPED
    other = np.isnan(numbers) & np.array([*(text not in blank for text in texts), False])
    return numbers[codes], other[codes]


def _number(text: str) -> float:
    if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", text):
        return float(text.replace(",", "."))
    place = place_of(text)
    return np.nan if place is None else place
