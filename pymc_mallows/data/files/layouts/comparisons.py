"""A row for each comparison: a winner and a loser, or two sides and an outcome."""

import itertools
import re

import numpy as np
import pandas as pd

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import others as other
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.layouts.numbers import column_numbers
from pymc_mallows.data.files.layouts.places import marked_cells
from pymc_mallows.data.files.layouts.spelling import RESPELLED, spell_alike
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_COUNTED
from pymc_mallows.data.pair_tables import from_pairs
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.rows import NO_ROWS, check_counts, name_row, take_column
from pymc_mallows.errors import RankingError

NAMES_THE_WINNER = ("side", "side", "winner")
NAMES_THE_LOSER = ("side", "side", "loser")

_MOST_ODD_OUTCOMES = 3
_ROLES = ("assessor", "winner", "loser", "draw")
_RESULT = re.compile(r"\s*(\d+(?:\.\d+)?) ?[-:\N{EN DASH}] ?(\d+(?:\.\d+)?)\s*")


def read_pairs(sheet: Sheet, description: Description) -> Parts:
    keys = description.columns or ()
    if len(keys) not in (2, 3):
        raise RankingError(
            "Pairs have a column for the winner, one for the loser, and perhaps one that marks "
            f"draws, not {listed(keys)}."
        )
    filled = other.without_empty_rows(sheet, [*keys, *(description.assessor or ())])
    outcome = np.zeros(len(filled.body), int)
    if len(keys) == 3:
        outcome[marked_cells(filled.body[keys[2]])] = picks.DRAW
    parts = _comparisons(filled, description, outcome)
    return parts.with_notes(before=filled.notes)


def read_duels(sheet: Sheet, description: Description) -> Parts:
    keys = description.columns or ()
    if len(keys) not in (3, 4):
        raise RankingError(
            "Duels have three columns (two sides and the outcome) or four (two sides and their "
            f"scores), not {listed(keys)}."
        )
    filled = other.without_empty_rows(sheet, [*keys, *(description.assessor or ())])
    body = filled.body[list(keys)]
    if len(keys) == 3 and holds_results(body[keys[2]]):
        body = pd.concat([body.iloc[:, :2], _split_results(body[keys[2]])], axis=1)
    has_scores = body.shape[1] == 4
    outcome = _by_scores(body, description) if has_scores else _by_outcome(body, description)
    if _names_the_loser(description, has_scores):
        outcome = np.where(outcome >= 0, 1 - outcome, outcome)
    is_decided = outcome != picks.NOTHING
    if not is_decided.any():
        raise RankingError(NO_ROWS)
    decided = filled._replace(body=filled.body[is_decided])
    notes = filled.notes | {"duels without an outcome left out": int((~is_decided).sum())}
    return _comparisons(decided, description, outcome[is_decided]).with_notes(before=notes)


def _names_the_loser(description: Description, has_scores: bool) -> bool:
    if description.labels is None:
        return False
    if has_scores or description.labels not in (NAMES_THE_WINNER, NAMES_THE_LOSER):
        raise RankingError(
            'For duels, a mapping as columns gives "side", "side", and then "winner" or "loser".'
        )
    return description.labels == NAMES_THE_LOSER


def holds_results(cells: pd.Series) -> bool:
    """Whether every cell is two scores, such as "3-1"."""
    distinct = cells.dropna().unique()
    return len(distinct) > 0 and all(_RESULT.fullmatch(str(cell)) for cell in distinct)


def _split_results(cells: pd.Series) -> pd.DataFrame:
    return cells.astype("string").str.extract(_RESULT)


def _by_outcome(body: pd.DataFrame, description: Description) -> np.ndarray:
    cells = body.iloc[:, 2]
    outcome = picks.picked(body.iloc[:, :2], cells, description.marks)
    is_unknown = outcome == picks.UNKNOWN
    if is_unknown.any():
        row = is_unknown.argmax()
        raise ChoiceNeeded(
            f"In {name_row(body.index, row)}, the outcome {listed(cells.iloc[[row]].tolist())} "
            f"does not say which of {listed(body.iloc[row, :2].tolist())} won.",
            _meanings_of_odd_outcomes(cells[is_unknown], len(cells), description)
            or _meanings_of_outcomes(cells),
        )
    return outcome


def _meanings_of_odd_outcomes(
    odd: pd.Series, n_duels: int, description: Description
) -> list[Choice]:
    """For a few cells such as "No result", where most do name a side."""
    values = odd.unique().tolist()
    if len(values) > _MOST_ODD_OUTCOMES or 3 * len(odd) > n_duels:
        return []
    meanings = {"skipped": "no result", "draw": "a draw"}
    return [
        Choice(
            {"marks": {**(description.marks or {}), **dict.fromkeys(values, mark)}},
            f"if {listed(values)} means {meaning}",
        )
        for mark, meaning in meanings.items()
    ]


def _meanings_of_outcomes(cells: pd.Series) -> list[Choice]:
    """Each way to take two values for the sides, and a third for a draw."""
    values = sorted(cells.dropna().unique().tolist(), key=str)
    if len(values) not in (2, 3):
        return []
    sides = list(itertools.permutations(values, 2))
    if values in ([0, 0.5, 1], [-1, 0, 1]):  # the first side's points
        sides = [(values[2], values[0]), (values[0], values[2])]
    return [
        Choice(
            {"marks": dict.fromkeys(values, "draw") | {first: "first", second: "second"}},
            f"if {first!r} is a win for the first side and {second!r} for the second",
        )
        for first, second in sides
    ]


def _by_scores(body: pd.DataFrame, description: Description) -> np.ndarray:
    if not isinstance(description.higher_is_better, bool):
        raise ChoiceNeeded(
            "The scores of duels need one direction.",
            [
                Choice({"higher_is_better": True}, "if the higher score wins"),
                Choice({"higher_is_better": False}, "if the lower score wins"),
            ],
        )
    first = column_numbers(body.iloc[:, 2], "the first side", description).astype(float)
    second = column_numbers(body.iloc[:, 3], "the second side", description).astype(float)
    lead = first - second if description.higher_is_better else second - first
    return np.select([lead > 0, lead < 0, lead == 0], [0, 1, picks.DRAW], picks.NOTHING)


def _comparisons(sheet: Sheet, description: Description, outcome: np.ndarray) -> Parts:
    """``outcome`` is the side that won each row, or ``picks.DRAW``."""
    sides = sheet.body[list(description.columns or ())[:2]]
    spelled = spell_alike(sides, description.items, blank_words={""})
    first, second = spelled.codes.T
    others = other.other_columns(sheet, description)
    others, counts = take_column(others, description.counts or None, "counts")
    others, weights = take_column(others, description.weights, "weights")
    table = other.without_names(others, _ROLES).assign(
        winner=pd.Series(
            spelled.labels[np.where(outcome == 1, second, first)], sides.index, object
        ),
        loser=pd.Series(spelled.labels[np.where(outcome == 1, first, second)], sides.index, object),
        draw=outcome == picks.DRAW,
    )
    notes = {RESPELLED: int(spelled.respelled_rows().sum())}
    repeats = np.ones(len(table), int)
    if counts is not None:
        repeats = check_counts(counts, sides.index, MAX_COUNTED)
        notes |= other.added_by_counts(counts, "comparisons")
        notes["rows left out for a count of 0"] = int((repeats == 0).sum())
    allow_cycles = bool(description.allow_cycles)
    if description.assessor:
        table["assessor"] = other.joined(sheet, description.assessor).array
        parts = from_pairs(
            table, description.items, description.n_items, counts, weights, allow_cycles
        )
        return parts.with_notes(after=notes)
    # Each comparison is made by an assessor of its own, so a count is that many assessors.
    table["assessor"] = np.arange(len(table))
    is_kept = np.minimum(repeats, 1) if repeats.min() == 0 else None
    parts = from_pairs(
        table, description.items, description.n_items, is_kept, weights, allow_cycles
    )
    parts = parts._replace(
        assessors=None, repeats=repeats[repeats > 0] if repeats.max() > 1 else None
    )
    return parts.with_notes(after=notes)
