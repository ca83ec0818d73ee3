"""The words and numbers in headings and cells."""

import functools
import re
import string
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, as_label
from pymc_mallows.data.weight_columns import WEIGHT_HEADINGS

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "--", "."}
UNRANKED = {"none", "unranked", "not ranked", "no answer"}  # in place of a rank
SKIPPED = {
    "undervote",
    "undervotes",
    "under vote",
    "under",
    "undervoted",
    "skipped",
    "skip",
    "blank",
}
OVERVOTE = {"overvote", "overvotes", "over vote", "over", "overvoted"}
TOTALS = {"total", "sum", "mean", "average", "avg", "overall", "median"}
DRAW = {"draw", "tie", "tied", "equal", "both", "neither"}
RANK_OF = "Rank of"  # a question that says its columns are items, whatever their names

type Role = Literal[
    "assessor",
    "item",
    "rank",
    "score",
    "question",
    "block",
    "winner",
    "loser",
    "best",
    "worst",
    "count",
    "weight",
    "survey weight",
    "background",
]

_PEOPLE = (
    "assessor|respondent|resp|response|voter|ballot|judge|rater|participant|subject|person|user"
    "|worker|annotator"
)
ROLES: dict[Role, str] = {
    "assessor": rf"({_PEOPLE})( ?(id|no|number|name))?|id",
    "item": r"(item|option|candidate|alternative|object)( ?(id|name))?",
    "rank": r"rank|ranking|position|place",
    "score": r"score|value|rating|points",
    "question": r"question|contest",
    "block": r"(block|set|task)( ?(id|no|number))?",
    "winner": r"winner( ?(id|name))?|preferred|top item",
    "loser": r"loser( ?(id|name))?|bottom item",
    "best": r"best|most",
    "worst": r"worst|least",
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
_AN_ORDINAL = re.compile(rf"(?<![a-z])({'|'.join(_ORDINALS)})(?![a-z])")
_A_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?")
_WORDS_AND_ONE_NUMBER = re.compile(r"(\D{0,20}?)(-?\d{1,9}(?:\.\d+)?)\D*")
_CARDINAL = re.compile(r"(\d+)(?:[\s(=:*\N{BLACK STAR}]|pts?\b)")
_BEST = re.compile(r"\b(best|most|top|first|highest)\b")
WORST = re.compile(r"(?<![a-z])(worst|least|bottom|last|lowest)(?![a-z])")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class NumberCells(NamedTuple):
    """A column's cells, read as numbers."""

    values: np.ndarray  # NaN for a blank, and for text that holds no number
    is_text: np.ndarray  # which cells hold such text
    has_words: bool = False  # whether some of the numbers stood among words


def text_of(cell: object) -> str:
    """A cell as text, without stray spaces."""
    text = unicodedata.normalize("NFC", str(as_label(cell))).replace("\xa0", " ")
    return text.strip()


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text, were it not for any apostrophes before it."""
    return re.match(r"[\s']*[=+@-]", text) is not None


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


def unwrapped(text: str) -> str:
    """A mark such as "(blank)" or "$undervote" without the punctuation round it."""
    return text.strip(string.punctuation + " ") or text


def is_mark(text: str) -> bool:
    """Whether folded text is one of the usual marks on a ballot."""
    word = unwrapped(text)
    return word in SKIPPED or word in OVERVOTE


@functools.lru_cache(maxsize=4096)
def role_of(heading: str) -> Role | None:
    """What a column with this heading usually holds."""
    words = fold(heading).replace("_", " ").replace("-", " ").replace(".", " ").strip()
    return next((role for role, names in ROLES.items() if re.fullmatch(names, words)), None)


def with_digits(text: str) -> str:
    """Folded text in which "second" is "2"."""
    return _AN_ORDINAL.sub(lambda match: str(_ORDINALS.index(match[0]) + 1), text)


def may_be_points(texts: Iterable[str]) -> bool:
    """Whether folded texts count something, as "4 stars" does and "4th" and "4. Wahl" do not.

    A gloss such as "1 (best)" or "4 (worst)" shows that they are ranks after all.
    """
    cardinals = [match for text in texts if (match := _CARDINAL.match(text))]
    return bool(cardinals) and not any(
        (_BEST if match[1] == "1" else WORST).search(match.string) for match in cardinals
    )


def numbers_in(cells: pd.Series, marks: Mapping[Any, Any] | None = None) -> NumberCells:
    """Read cells such as 2, "2nd", "2. Wahl" or "Choix 2", and words such as "none" as blanks.

    ``marks`` may give the number, or the mark such as "skipped", that any other cell stands for.
    """
    if cells.dtype.kind in "iuf" and not marks:
        values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.astype(float)
        return NumberCells(values=np.asarray(values), is_text=np.zeros(len(cells), bool))
    codes, distinct = pd.factorize(cells)
    meanings = {fold(cell): fold(meaning) for cell, meaning in (marks or {}).items()}
    texts = [meanings.get(text, text) for text in map(fold, distinct)]
    texts.append("")  # for the blank cells
    bare = _bare_numbers(texts)
    # Among bare numbers, "see Q3" is a remark, though "1 (best)" is still a rank.
    may_follow_words = bool(np.isnan(bare).all())
    worded = np.array([_number_among_words(text, may_follow_words) for text in texts])
    has_words = np.isnan(bare) & ~np.isnan(worded)
    numbers = np.where(has_words, worded, bare)
    blank_words = MISSING | UNRANKED | SKIPPED
    is_text = np.isnan(numbers) & np.array([text not in blank_words for text in texts])
    return NumberCells(
        values=numbers[codes], is_text=is_text[codes], has_words=bool(has_words.any())
    )


def has_decimal_commas(texts: list[str]) -> bool:
    """Whether commas stand for points. They do not if all could mark thousands, as in "1,250"."""
    numbers = [text for text in texts if _A_NUMBER.fullmatch(text)]
    has_points = any("." in text for text in numbers)
    return not has_points and any(
        "," in text and not _THOUSANDS.fullmatch(text) for text in numbers
    )


def _bare_numbers(texts: list[str]) -> np.ndarray:
    texts = [text.removesuffix("%").rstrip() for text in texts]
    if has_decimal_commas(texts):
        texts = [text.replace(",", ".") for text in texts]
    is_number = [_A_NUMBER.fullmatch(text) and "," not in text for text in texts]
    return np.array(
        [float(text) if ok else np.nan for text, ok in zip(texts, is_number, strict=True)]
    )


def _number_among_words(text: str, may_follow_words: bool) -> float:
    match = _WORDS_AND_ONE_NUMBER.fullmatch(with_digits(text))
    if match is None or (match[1] and not may_follow_words):
        return np.nan
    return abs(float(match[2])) if match[1] else float(match[2])
