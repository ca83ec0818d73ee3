"""The rows above the answers: titles, and one to three rows of headings."""

import os
import re
from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from pymc_mallows.data.files.words import MISSING, RANK_OF, fold, role_of, text_of
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_COLUMNS
from pymc_mallows.errors import RankingError

_OURS = re.compile(rf"({RANK_OF}) \[(.+)\]", re.DOTALL)
_BRACKETED = re.compile(r"(.*?)\[((?:[^][]|\[[^][]*\])++)\]", re.DOTALL)


class Column(NamedTuple):
    name: str  # the whole heading, or "" if there is none
    question: str = ""  # the part that it shares with the other columns of a grid
    label: str = ""  # the rest: an item or a place
    code: str = ""  # Qualtrics' name for the question
    own_row: bool = False  # whether the label stood alone, in a row under the question


class Sheet(NamedTuple):
    columns: list[Column]
    body: pd.DataFrame  # its columns are numbered from 0
    notes: dict[str, int]


def find_headings(
    head: list[list[Any]], header: bool | None
) -> tuple[list[Column], int, dict[str, int]]:
    """The columns, the first row of answers, and notes, from the first rows of a table."""
    width = max(map(len, head), default=0)
    if width > MAX_COLUMNS:
        raise RankingError(f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    padded = [[*map(text_of, row), *[""] * (width - len(row))] for row in head]
    numbers = [number for number, row in enumerate(padded) if any(row)]
    rows = [padded[number] for number in numbers]
    if not rows:
        raise RankingError("The table has no rows. Give headings and at least one answer.")

    titles = 0
    while header is not False and _is_title(rows[titles], rows[titles + 1 :]):
        titles += 1
    first, *rest = rows[titles:]
    notes = {"title rows left out": titles}
    if header is False or (header is None and _is_an_answer(first, rest)):
        return [Column("")] * width, numbers[titles], notes

    import_ids = [any(cell.startswith('{"ImportId"') for cell in row) for row in rest[:2]]
    if rest and (import_ids == [False, True] or _are_qualtrics_texts(first, rest[0])):
        columns, used = _qualtrics(first, rest[0]), 2 + any(import_ids)
    elif rest and _spans(first, rest[0]):
        columns, used = _surveymonkey(first, rest[0]), 2
    else:
        columns, used = _one_row(first), 1 + any(import_ids[:1])
    return columns, numbers[titles + used - 1] + 1, notes


def _filled(row: list[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell]


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"\d+([.,]\d*)?", cell) is not None


def _is_title(row: list[str], below: list[list[str]]) -> bool:
    """A row of text that is much shorter than the headings under it."""
    if not below or _is_an_answer(row, below, ask=False):
        return False
    filled = _filled(row)
    if _spans(row, below[0]):  # names for groups of columns whose own headings say enough
        known = sum(bool(role_of(each.name) or each.question) for each in _one_row(below[0]))
        return all(below[0][filled[0] :]) and known > 1
    texts = [each for each in below if not any(map(_is_number, each))] or below[:1]
    widest = max(map(_filled, texts), key=len)
    is_short = len(filled) <= max(2, len(widest) / 2) or row[filled[0]].startswith("#")
    return is_short and len(filled) < len(widest) and (filled[-1] < widest[-1] or not filled[1:])


def _is_an_answer(row: list[str], below: list[list[str]], ask: bool = True) -> bool:
    """Whether a row holds the same sort of cells as those below it."""
    filled = [index for index in _filled(row) if fold(row[index]) not in MISSING]
    numbers = [float(row[i].replace(",", ".")) for i in filled if _is_number(row[i])]
    if numbers and len(numbers) == len(filled) and min(numbers) <= 1 and max(numbers) <= len(row):
        if ask:
            raise RankingError(
                f"The first row ({listed(row)}) could be headings or an answer, and the numbers "
                "could be ranks or items. Pass header=True or header=False, with layout='ranks' "
                "if each column is an item or layout='orderings' if each column is a place."
            )
        return True
    names = {row[index] for index in filled}
    columns = [i for i in range(len(row)) if any(each[i] in names for each in below)]
    others = [each for each in below if each != row] or below  # headings can be repeated
    cells = {each[i] for each in others for i in columns}
    recurring = [index for index in filled if row[index] in cells and index in columns]
    return len(recurring) > len(filled) / 2


def _spans(questions: list[str], labels: list[str]) -> bool:
    """Whether each question heads only the first of its columns, with their labels beneath."""
    asked = _filled(questions)
    under_gaps = [labels[i] for i in _filled(labels) if i > asked[0] and not questions[i]]
    has_gap = asked[-1] - asked[0] >= len(asked)
    return (
        len(asked) > 1
        and (has_gap or not labels[asked[0]])
        and bool(under_gaps)
        and not (labels[asked[0]] and any(map(_is_number, labels)))
        and not any(_is_number(labels[i]) for i in asked if i + 1 in asked)
    )


def _surveymonkey(questions: list[str], labels: list[str]) -> list[Column]:
    columns, question = [], ""
    for asked, label in zip(questions, labels, strict=True):
        question = asked or question
        if label in ("", "Response", "Open-Ended Response"):
            columns.append(Column(asked))
        elif label.startswith("Other (please specify)"):
            columns.append(Column(f"{question} - {label}"))
        else:
            columns.append(Column(f"{question} - {label}", question, label, own_row=True))
    return columns


def _are_qualtrics_texts(codes: list[str], texts: list[str]) -> bool:
    pairs = zip(codes, texts, strict=True)
    return sum(bool(re.fullmatch(r"Q[\d.]+_\d+", code)) and " - " in t for code, t in pairs) > 1


def _qualtrics(codes: list[str], texts: list[str]) -> list[Column]:
    # Columns such as Q1_DO_2 hold the order in which the items were shown.
    stems = [re.fullmatch(r"(.+(?<!_DO))_\d+", code) for code in codes]
    names = [text or code for code, text in zip(codes, texts, strict=True)]
    coded = _share_questions(names, [stem[1] if stem else "" for stem in stems], coded=True)
    return coded if any(stems) else _one_row(names)


def _one_row(names: list[str]) -> list[Column]:
    prefixes = [name.partition(" - ")[0] if " - " in name else "" for name in map(_hyphens, names)]
    columns = _share_questions(names, prefixes, coded=False)
    for index, name in enumerate(names):
        # Either part may hold brackets of its own.
        if match := _OURS.fullmatch(name) or _BRACKETED.fullmatch(name[-2000:]):
            columns[index] = Column(name, match[1].strip() or "[]", match[2].strip())
    return columns


def _hyphens(name: str) -> str:
    return name.replace("\N{EN DASH}", "-").replace("\N{EM DASH}", "-")


def _share_questions(names: list[str], keys: list[str], coded: bool) -> list[Column]:
    """Split the "Question - Item" headings that have the same key."""
    columns, groups = [Column(name) for name in names], defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    for key, indices in groups.items():
        if key and len(indices) > 1:
            shared = os.path.commonprefix([_hyphens(names[i]) for i in indices])  # noqa: RUF071
            question, dash, _ = shared.rpartition(" - ")
            for i in indices:
                label = names[i][len(question + dash) :].strip()
                columns[i] = Column(names[i], question.strip() or key, label, key * coded)
    return columns
