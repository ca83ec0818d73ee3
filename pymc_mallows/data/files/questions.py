"""Choosing one ranking question among those that a sheet holds."""

from pymc_mallows.data.files import layouts, words
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.files.layouts import SheetQuestion
from pymc_mallows.data.files.sample import SheetSample
from pymc_mallows.data.items import Label, listed, suggest
from pymc_mallows.errors import RankingError

_MOST_QUESTIONS_SHOWN = 50


class NoQuestionError(RankingError):
    """A sheet with nothing in it that could be a ranking."""


def find_question(
    sheet: Sheet,
    sample: SheetSample,
    wanted: str | None,
    items: tuple[Label, ...] | None,
    layout: str | None,
) -> SheetQuestion:
    """The question that the user asked for, or else the only one."""
    by_roles = layouts.long_or_pair_questions(sheet, sample)
    found = by_roles or [
        *layouts.grid_questions(sheet, sample),
        *layouts.list_questions(sheet, sample),
    ]
    if wanted is not None:
        return _named(sheet, found, wanted)
    if items is not None and layout != "orderings":
        by_items = _columns_of_items(sheet, items)
        if by_items is not None:
            return by_items
    if not by_roles:
        found = layouts.with_plain_table(sheet, sample, found, layout)
    if not found:
        raise NoQuestionError(
            f"Found no ranking among the columns {listed(sheet.names)}. Name "
            "the question with question=, the columns of ranks with items=, or the separator "
            "with sep=; or pass layout='orderings' if each row lists items from best to worst."
        )
    return _only(found)


def _only(questions: list[SheetQuestion]) -> SheetQuestion:
    """The one question that looks like a ranking, or else the one that there is."""
    questions = [each for each in questions if each.is_evident] or questions
    if len(questions) > 1:
        names = "".join(f"\n  {_title(each)}" for each in questions[:_MOST_QUESTIONS_SHOWN])
        raise RankingError(
            f"There are {len(questions)} possible ranking questions. Pick one with question=, "
            f"by its first words or its code:{names}"
        )
    return questions[0]


def _title(question: SheetQuestion) -> str:
    return f"{question.code}: {question.name!r}" if question.code else repr(question.name)


def _named(sheet: Sheet, found: list[SheetQuestion], wanted: str) -> SheetQuestion:
    """Match the whole name or code, its start, any part of it, and then the start of headings."""
    key = words.fold(wanted)
    matches = (
        [each for each in found if key in (words.fold(each.name), words.fold(each.code))]
        or [each for each in found if words.fold(each.name).startswith(key)]
        or [each for each in found if key in words.fold(each.name)]
    )
    if matches:
        return _only(matches)
    headings = sheet.names
    columns = [i for i, name in enumerate(headings) if name.lower().startswith(wanted.lower())]
    if len(columns) > 1:
        labels = tuple(headings[i][len(wanted) :].lstrip(" _.:-") for i in columns)
        return SheetQuestion(name=wanted, layout="grid", columns=columns, labels=labels)
    known = [each.name for each in found] or headings
    raise NoQuestionError(f"There is no ranking question {wanted!r}. {suggest(wanted, known)}")


def _columns_of_items(sheet: Sheet, items: tuple[Label, ...]) -> SheetQuestion | None:
    """The columns that the items head, if each heads exactly one."""
    headings = sheet.names
    labels = tuple(map(str, items))
    if any(headings.count(label) != 1 for label in labels):
        return None
    columns = [headings.index(label) for label in labels]
    return SheetQuestion(name="", layout="grid", columns=columns, labels=labels)
