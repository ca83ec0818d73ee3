"""The rows above the answers: titles, and one to three rows of headings."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.files.sheets.sheet import Column
from pymc_mallows.data.files.words import MISSING, RANK_OF, fold, role_of, text_of
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_COLUMNS
from pymc_mallows.data.parts import Notes
from pymc_mallows.errors import RankingError

HEAD_ROWS = 60  # the rows of a table that its headings are told from

_LONGEST_HEADING = 2000  # characters, at its end, that are searched for brackets
_RANK_OF_ITEM = re.compile(rf"({RANK_OF}) \[(.+)\]", re.DOTALL)
_BRACKETED = re.compile(r"(.*?)\[((?:[^][]|\[[^][]*\])++)\]", re.DOTALL)
_DISPLAY_ORDER = re.compile(r"\d_DO(?![^\W_])|_DO_|(?<!\S)DO-[A-Z]+-|(?i:display[ _]order)")
_NAME_AND_PLACE = re.compile(r"(.+?) ?\((\d+)\)")
_FIRST_QUALTRICS_HEADINGS = [("StartDate", "Start Date"), ("V1", "ResponseID")]


class Headings(NamedTuple):
    columns: list[Column]
    n_rows: int  # above the first answer, with titles and empty rows
    notes: Notes


def find_headings(head: Sequence[Sequence[object]], header: int | None) -> Headings:
    """Read the first rows of a table. ``header`` is as in ``read_rankings``."""
    width = max(map(len, head), default=0)
    check_width(width)
    padded = [[*map(text_of, row), *[""] * (width - len(row))] for row in head]
    row_numbers = [number for number, row in enumerate(padded) if any(row)]
    rows = [padded[number] for number in row_numbers]
    if not rows:
        raise RankingError("The table has no rows. Give headings and at least one answer.")

    n_titles = 0
    if type(header) is int:
        if header - 1 not in row_numbers:
            raise RankingError(
                f"header={header} is not one of the first {HEAD_ROWS} rows that hold anything. "
                "Rows count from 1. For a table without headings, pass header=False."
            )
        n_titles = row_numbers.index(header - 1)
    elif header is not False:
        while _is_title(rows[n_titles], rows[n_titles + 1 :]):
            n_titles += 1
    first, *below = rows[n_titles:]
    notes = {"title rows left out": n_titles}
    if header is None:
        header = _has_headings(first, below)
    if not header:
        columns = [Column(name="")] * width
        return Headings(columns=columns, n_rows=row_numbers[n_titles], notes=notes)
    columns, n_heading_rows = _read_headings(first, below)
    last_row = row_numbers[n_titles + n_heading_rows - 1]
    return Headings(columns=columns, n_rows=last_row + 1, notes=notes)


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise RankingError(f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")


def _has_headings(first: list[str], below: list[list[str]]) -> bool:
    if _could_be_ranks(first):
        raise ChoiceNeeded(
            f"The first row ({listed(first)}) could be headings or an answer.",
            [
                Choice({"header": False}, "if the first row is an answer"),
                Choice({"header": True}, "if the first row holds headings"),
            ],
        )
    return not _recurs_below(first, below)


def _read_headings(first: list[str], below: list[list[str]]) -> tuple[list[Column], int]:
    """The columns, and how many rows their headings take."""
    if not below:
        return _one_row(first), 1
    second = below[0]
    # Qualtrics writes a row of codes, a row of texts and a row of import IDs.
    second_is_ids = _are_import_ids(second)
    third_is_ids = len(below) > 1 and _are_import_ids(below[1])
    if third_is_ids and not second_is_ids:
        return coded_columns(first, second, import_ids=below[1]), 3
    if _are_qualtrics_texts(first, second):
        return coded_columns(first, second), 2
    if len(below) > 1 and _are_stacked(first, second, below[1]):
        return _stacked(first, second, below[1]), 3
    if _spans(first, second):
        return _surveymonkey(first, second), 2
    return _one_row(first), 2 if second_is_ids else 1


def _are_stacked(contests: list[str], choices: list[str], rest: list[str]) -> bool:
    """Dominion writes contests, then "Name(place)", and then the other columns' headings."""
    is_alike = _filled(contests) == _filled(choices) and not contests[0] and bool(rest[0])
    return is_alike and any(map(_NAME_AND_PLACE.fullmatch, choices))


def _stacked(contests: list[str], choices: list[str], rest: list[str]) -> list[Column]:
    columns = []
    for contest, choice, other in zip(contests, choices, rest, strict=True):
        match = _NAME_AND_PLACE.fullmatch(choice)
        parts = [contest, match[2], match[1]] if match else [contest, choice]
        columns.append(Column(name=":".join(parts) if contest else other))
    return columns


def _are_import_ids(row: list[str]) -> bool:
    return any(cell.startswith('{"ImportId"') for cell in row)


def _filled(row: list[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell]


def _stated(row: list[str]) -> list[int]:
    """The cells that hold more than a word for a blank."""
    return [index for index in _filled(row) if fold(row[index]) not in MISSING]


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"\d+([.,]\d*)?", cell) is not None


def _is_title(row: list[str], below: list[list[str]]) -> bool:
    """A row of text that is much shorter than the headings under it."""
    if below and not any(map(str.isalnum, "".join(row))) and len(set(row) - {""}) == 1:
        return True  # a rule, such as "---"
    if not below or _could_be_ranks(row) or _recurs_below(row, below):
        return False
    if len(below) > 1 and _are_stacked(row, *below[:2]):
        return False
    if len(below) > 2 and _are_stacked(*below[:3]):
        return True
    filled = _filled(row)
    if _spans(row, below[0]):  # names for groups of columns whose own headings say enough
        telling = [each for each in _one_row(below[0]) if role_of(each.name) or each.question]
        return all(below[0][filled[0] :]) and len(telling) > 1
    text_rows = [each for each in below if not any(map(_is_number, each))] or below[:1]
    widest = max(map(_filled, text_rows), key=len)
    is_short = len(filled) <= max(2, len(widest) / 2) or row[filled[0]].startswith("#")
    ends_sooner = filled[-1] < widest[-1] or len(filled) == 1
    return is_short and len(filled) < len(widest) and ends_sooner


def _could_be_ranks(row: list[str]) -> bool:
    """Whether a row holds only numbers, from 0 or 1 up to at most its length."""
    cells = [row[index] for index in _stated(row)]
    if not cells or not all(map(_is_number, cells)):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    return min(numbers) <= 1 and max(numbers) <= len(row)


def _recurs_below(row: list[str], below: list[list[str]]) -> bool:
    """Whether most of a row's cells are found again below it, as the items of orderings are."""
    stated = _stated(row)
    names = {row[index] for index in stated}
    columns = [i for i in range(len(row)) if any(each[i] in names for each in below)]
    others = [each for each in below if each != row] or below  # headings can be repeated
    cells = {each[i] for each in others for i in columns}
    recurring = [index for index in stated if row[index] in cells and index in columns]
    return len(recurring) > len(stated) / 2


def _spans(questions: list[str], labels: list[str]) -> bool:
    """Whether each question heads only the first of its columns, with their labels beneath."""
    asked = _filled(questions)
    first = asked[0]
    has_gap = asked[-1] - first >= len(asked)
    has_label_under_a_gap = any(i > first and not questions[i] for i in _filled(labels))
    if len(asked) < 2 or not has_label_under_a_gap:
        return False
    if labels[first] and (not has_gap or any(map(_is_number, labels))):
        return False
    # A number under a question of one column is an answer to it.
    return not any(_is_number(labels[i]) for i in asked if i + 1 in asked)


def _surveymonkey(questions: list[str], labels: list[str]) -> list[Column]:
    columns = []
    question = ""
    for asked, label in zip(questions, labels, strict=True):
        question = asked or question
        name = f"{question} - {label}"
        if label in ("", "Response", "Open-Ended Response"):
            columns.append(Column(name=asked))
        elif label.startswith("Other (please specify)"):
            columns.append(Column(name=name))
        else:
            columns.append(
                Column(name=name, question=question or None, label=label, has_own_row=True)
            )
    return columns


def _are_qualtrics_texts(codes: list[str], texts: list[str]) -> bool:
    """Whether several codes such as "Q1_2" stand above texts such as "Question - Item"."""
    if (codes[0], texts[0]) in _FIRST_QUALTRICS_HEADINGS:
        return True
    grid_codes = [
        code
        for code, text in zip(codes, texts, strict=True)
        if re.fullmatch(r"Q[\d.]+_\d+", code) and " - " in text
    ]
    return len(grid_codes) > 1


def coded_columns(
    codes: list[str], texts: list[str], import_ids: list[str] | None = None
) -> list[Column]:
    """Columns that have a code and a text. Codes such as "Q1_1" and "Q1_2" form a grid."""
    names = [text or code for code, text in zip(codes, texts, strict=True)]
    ids = import_ids or codes
    is_display_order = [
        _DISPLAY_ORDER.search(" ".join(parts)) is not None
        for parts in zip(codes, names, ids, strict=True)
    ]
    stems = []
    for code, text, import_id, is_apart in zip(codes, texts, ids, is_display_order, strict=True):
        # An author can rename the codes, but not the import IDs.
        match = re.fullmatch(r"(.+)_\d+(?:_RANK)?", code) or re.search(r'"(QID\d+)_\d+"', import_id)
        stems.append(match[1] if match and text and not is_apart else None)
    in_grids = _share_questions(names, stems)
    # Qualtrics' "pick, group and rank" adds a word after each item.
    in_grids = [
        each._replace(label=each.label.removesuffix(" - Rank")) if code.endswith("_RANK") else each
        for each, code in zip(in_grids, codes, strict=True)
    ]
    uncoded = _one_row(["" if each.question else each.name for each in in_grids])
    return [
        (in_grid._replace(question_code=stem) if in_grid.question else other)._replace(
            code=code, is_display_order=is_apart
        )
        for in_grid, other, stem, code, is_apart in zip(
            in_grids, uncoded, stems, codes, is_display_order, strict=True
        )
    ]


def _one_row(names: list[str]) -> list[Column]:
    """Headings such as "Question - Item" and "Question [Item]" form grids."""
    columns = _share_questions(names, [_before_dash(name) for name in names])
    for index, name in enumerate(names):
        if _DISPLAY_ORDER.search(name):
            columns[index] = Column(name=name, is_display_order=True)
            continue
        # Either part may hold brackets of its own.
        match = _RANK_OF_ITEM.fullmatch(name) or _BRACKETED.fullmatch(name[-_LONGEST_HEADING:])
        if match:
            question, label = match.groups()
            columns[index] = Column(
                name=name, question=question.strip() or "[]", label=label.strip()
            )
    return columns


def _before_dash(name: str) -> str | None:
    before, dash, _ = _hyphens(name).partition(" - ")
    return before if dash and not _DISPLAY_ORDER.search(name) else None


def _hyphens(name: str) -> str:
    return name.replace("\N{EN DASH}", "-").replace("\N{EM DASH}", "-")


def _share_questions(names: list[str], keys: list[str | None]) -> list[Column]:
    """Split the "Question - Item" headings that have the same key."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        if key:
            groups[key].append(index)
    columns = [Column(name=name) for name in names]
    for key, indices in groups.items():
        if len(indices) < 2:
            continue
        shared = os.path.commonprefix([_hyphens(names[i]) for i in indices])  # noqa: RUF071
        question, dash, _ = shared.rpartition(" - ")
        for i in indices:
            columns[i] = Column(
                name=names[i],
                question=question.strip() or key,
                label=names[i][len(question + dash) :].strip(),
            )
    return columns
