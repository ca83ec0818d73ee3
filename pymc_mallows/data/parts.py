"""What the readers of tables and files hand to ``Rankings``."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, distinct_answers
from pymc_mallows.data.codes import count_codes
from pymc_mallows.data.items import Label, match_items
from pymc_mallows.data.kinds import BEST_WORST_KINDS, KINDS_WITH_BLANKS, Kind
from pymc_mallows.data.placeholders import AllItems
from pymc_mallows.data.repeats import count_assessors, expand, expand_frame

type Notes = dict[str, int]
"""How often each thing was left out or repaired in reading, by its description."""


class Parts(NamedTuple):
    """The arguments of ``Rankings``, already checked.

    A row is one assessor, or as many as its ``repeats``.
    """

    items: tuple[Label, ...]
    answers: Answers  # the distinct ones
    kinds: np.ndarray  # (answer,): a ``Kind``
    answer_index: np.ndarray  # (row,): which answer each gave
    assessors: pd.Index | None  # None to number them from 0, as they are with repeats
    covariates: pd.DataFrame | None  # with the same rows
    notes: Notes
    weights: np.ndarray | None = None  # (row,): each assessor's survey weight, on the user's scale
    description: object | None = None  # of the table that was read; its ``str`` is one line
    repeats: np.ndarray | None = None  # (row,) int64, from 1
    placeholders: frozenset[Label] = frozenset()  # as in ``AllItems``
    assumes_items: bool = False

    @property
    def n_assessors(self) -> int:
        return count_assessors(len(self.answer_index), self.repeats)

    @property
    def all_items(self) -> AllItems:
        return AllItems(self.items, self.placeholders, self.assumes_items)

    def with_items(self, items: tuple[Label, ...]) -> "Parts":
        """With other items. A placeholder stays one as long as it keeps its name."""
        names = set(map(str, self.placeholders))
        placeholders = frozenset(item for item in items if str(item) in names)
        return self._replace(items=items, placeholders=placeholders)

    def reordered(self, items: tuple[Label, ...]) -> "Parts":
        """The same answers with the items in another order, matched by name."""
        if items == self.items:
            return self
        answers = self.answers.reorder(match_items(self.items, items))
        return self.with_items(items)._replace(answers=answers)

    def answer_counts(self) -> np.ndarray:
        """How many assessors gave each distinct answer."""
        if self.repeats is None:
            return count_codes(self.answer_index, len(self.kinds))
        return np.bincount(self.answer_index, self.repeats, len(self.kinds)).astype(np.int64)

    def expanded(self) -> "Parts":
        """The same data with a row for each assessor."""
        covariates = self.covariates
        return self._replace(
            answer_index=expand(self.answer_index, self.repeats),
            covariates=None if covariates is None else expand_frame(covariates, self.repeats),
            weights=None if self.weights is None else expand(self.weights, self.repeats),
            repeats=None,
        )

    def take_rows(self, rows: np.ndarray) -> "Parts":
        """Some of the rows, with all the distinct answers."""
        labels = pd.RangeIndex(len(self.answer_index)) if self.assessors is None else self.assessors
        return self._replace(
            answer_index=self.answer_index[rows],
            assessors=labels[rows] if self.repeats is None else None,
            covariates=None if self.covariates is None else self.covariates.iloc[rows],
            weights=None if self.weights is None else self.weights[rows],
            repeats=None if self.repeats is None else self.repeats[rows],
        )

    def with_notes(self, *, before: Notes | None = None, after: Notes | None = None) -> "Parts":
        """The same parts with more notes, which are shown before or after the present ones."""
        return self._replace(notes=(before or {}) | self.notes | (after or {}))


class CodedAnswers(NamedTuple):
    """Distinct answers, and which of them each row of the source gave."""

    answers: Answers
    kinds: np.ndarray  # (answer,): a ``Kind``
    answer_index: np.ndarray  # (row,)


def merge_equal_answers(answers: Answers, kinds: np.ndarray) -> CodedAnswers:
    """Keep the first of any answers that say the same thing."""
    # Blanks allow the same rankings as a tie does, but the winner tests count them differently.
    is_apart = np.isin(kinds, [*KINDS_WITH_BLANKS, *BEST_WORST_KINDS, Kind.RANKED_SUBSET])
    groups = np.where(is_apart, kinds, Kind.COMPLETE)
    distinct = distinct_answers(answers, groups)
    return CodedAnswers(
        answers=answers.select(distinct.first),
        kinds=kinds[distinct.first],
        answer_index=distinct.inverse,
    )
