"""The parts of a description that any layout can have: its assessors and its counts."""

import math
from dataclasses import replace

import numpy as np

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.others import typed
from pymc_mallows.data.files.recognition import long
from pymc_mallows.data.files.recognition.headless import could_count
from pymc_mallows.data.files.recognition.sample import Sample
from pymc_mallows.data.items import listed

_LIKELY_REPEATS = 1  # expected pairs of equal answers, even if all answers were equally likely
_FEW_ROWS = 3  # so few answers all differ by chance
_AS_COVARIATE = Choice({"counts": False}, "if it is a covariate")


def completed(sample: Sample, description: Description) -> Description:
    """Fill in what neither the user nor the proposal said, or refuse where that is not clear."""
    if description.assessor is None:
        description = replace(description, assessor=_assessor(sample, description))
    if description.counts is None:
        description = replace(description, counts=_counts(sample, description) or False)
    return description


def _unused(sample: Sample, description: Description) -> list[str]:
    used = {*(description.columns or ()), *description.columns_with_a_role()}
    return [key for key in sample.free if key not in used and sample.sheet.columns[key].name]


def _assessor(sample: Sample, description: Description) -> tuple[str, ...]:
    unused = _unused(sample, description)
    if description.transpose:
        return ()
    are_parts = description.item or description.layout in ("pairs", "duels", "best-worst")
    if not are_parts:  # each row is an answer, and write_rankings puts its label in this column
        labels = sample.sheet.body.get("assessor") if "assessor" in unused else None
        return ("assessor",) if labels is not None and labels.dropna().is_unique else ()
    named = long.named_assessor(sample)
    if named and named[0] in unused:
        return named
    amounts = ("count", "weight", "survey weight", "question")
    others = [key for key in unused if sample.role(key) not in amounts]
    if not others or (description.layout == "best-worst" and not description.item):
        return ()
    candidates = long.groupings(sample, [key for key in sample.free if key not in others])
    choices = [Choice({"assessor": key}, f"if {key!r} says who gave the row") for key in candidates]
    if description.layout in ("pairs", "duels") and description.counts is None:
        choices += [
            Choice({"assessor": False, "counts": key}, f"if {key!r} says how often it happened")
            for key in others
            if sample.holds_bare_numbers(key)
        ]
    raise ChoiceNeeded(
        f"Nothing says what the column {listed(others)} means, and no heading says 'assessor'.",
        [Choice({"assessor": False}, "if each row is an assessor of its own"), *choices],
    )


def _counts(sample: Sample, description: Description) -> str | None:
    """The column that says how many assessors gave each row, by its heading."""
    if description.transpose or description.layout == "best-worst":
        return None
    candidates = [
        key for key in _unused(sample, description) if sample.role(key) in ("count", "weight")
    ]
    names = [key for key in candidates if not typed(sample.sheet.body[key]).dropna().eq(1).all()]
    if not candidates:
        _refuse_unnamed_counts(sample, description)
    if not names:  # they hold only ones, so the choice changes no count
        return next((key for key in candidates if sample.role(key) == "count"), None)
    as_counts = [_as_counts(key) for key in names]
    if len(names) > 1 or sample.role(names[0]) == "weight":
        unweighted = names if description.weights is None else []
        as_weights = [Choice({"weights": key}, "if it holds survey weights") for key in unweighted]
        raise ChoiceNeeded(
            f"The column {listed(names)} could hold survey weights, or say how many assessors "
            "gave each row.",
            [*as_weights, *as_counts, _AS_COVARIATE],
        )
    if _is_number_ranked(sample, description, names[0]):
        raise ChoiceNeeded(
            f"The column {names[0]!r} is the number of ranked items in every row, so it may not "
            "count assessors.",
            [_AS_COVARIATE, *as_counts],
        )
    person = _naming_each_row(sample, description)
    # write_rankings puts "count" beside "assessor".
    if person and (person, names[0]) != ("assessor", "count"):
        raise ChoiceNeeded(
            f"Each row has its own {person!r}, so the column {names[0]!r} may not count assessors.",
            [_AS_COVARIATE, *as_counts],
        )
    return names[0]


def _as_counts(key: str) -> Choice:
    return Choice({"counts": key}, "if it says how many gave each row")


def _is_row_an_answer(description: Description) -> bool:
    return description.layout in ("ranks", "scores", "orderings", "marks") and not description.item


def _naming_each_row(sample: Sample, description: Description) -> str | None:
    """The column that says that each row is one person."""
    if not _is_row_an_answer(description):
        return None
    keys = [
        key
        for key in _unused(sample, description)
        if sample.role(key) == "assessor" or words.fold(key) in ("name", "email")
    ]
    keys = [key for key in keys if len(sample.cells) > 1 and sample.cells[key].is_unique]
    return next(iter([*(description.assessor or ()), *keys]), None)


def _refuse_unnamed_counts(sample: Sample, description: Description) -> None:
    """A tally has a column of whole numbers, beside answers that all differ or nothing else."""
    stated = sample.stated
    is_stated = stated.items or stated.weights
    if is_stated or not _is_row_an_answer(description) or _naming_each_row(sample, description):
        return
    unused = _unused(sample, description)
    keys = [key for key in unused if not sample.role(key) and _could_be_counts(sample, key)]
    if len(keys) != 1 or _is_number_ranked(sample, description, keys[0]):
        return
    is_alone = unused == keys and description.layout == "orderings"
    if is_alone or (_is_like_a_tally(sample, description, keys[0]) and not stated.columns):
        raise ChoiceNeeded(
            f"Nothing says whether the numbers in {keys[0]!r} count assessors.",
            [_AS_COVARIATE, _as_counts(keys[0])],
        )


def _is_like_a_tally(sample: Sample, description: Description, key: str) -> bool:
    """Whether the answers all differ, and either chance would repeat some or the numbers fall."""
    answers = sample.cells[list(description.columns or ())]
    if len(answers) <= _FEW_ROWS or answers.duplicated().any():
        return False
    n_places = answers.shape[1]
    n_values = max(len(set().union(*map(sample.distinct, answers))), n_places)
    would_repeat = math.comb(len(answers), 2) >= _LIKELY_REPEATS * math.perm(n_values, n_places)
    return would_repeat or bool((np.diff(sample.numbers([key]).ravel()) <= 0).all())


def _could_be_counts(sample: Sample, key: str) -> bool:
    """Whole numbers from 1 that do not simply number the rows or their batches."""
    values = sample.numbers([key]).ravel()
    return could_count(sample, key) and values.min() >= 1 and not set(np.diff(values)) <= {0, 1}


def _is_number_ranked(sample: Sample, description: Description, key: str) -> bool:
    keys = description.columns or ()
    if not _is_row_an_answer(description):
        return False
    names = sample.names(keys)
    n_ranked = ((names != "") & (names != "0")).sum(axis=1)
    if description.item_sep:
        n_ranked = [
            len(list(filter(None, cell.split(description.item_sep)))) for cell in names[:, 0]
        ]
    return len(names) > 1 and bool((np.nan_to_num(sample.numbers([key]).ravel()) == n_ranked).all())
