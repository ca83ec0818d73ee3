"""What the readers of tables and files hand to ``Rankings``."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, distinct_answers
from pymc_mallows.data.codes import count_codes
from pymc_mallows.data.items import Label
from pymc_mallows.data.kinds import BEST_WORST_KINDS, KINDS_WITH_BLANKS, Kind

type Notes = dict[str, int]
"""How often each thing was left out or repaired in reading, by its description."""


class Parts(NamedTuple):
    """The arguments of ``Rankings``, already checked."""

    items: tuple[Label, ...]
    answers: Answers  # the distinct ones
    kinds: np.ndarray  # (answer,): a ``Kind``
    answer_index: np.ndarray  # (assessor,): which answer each gave
    assessors: pd.Index | None  # None to number them from 0
    covariates: pd.DataFrame | None  # a row for each assessor
    notes: Notes
    weights: np.ndarray | None = None  # (assessor,): survey weights, on the user's scale
    description: object | None = None  # of the table that was read; its ``str`` is one line

    def answer_counts(self) -> np.ndarray:
        """How many assessors gave each distinct answer."""
        return count_codes(self.answer_index, len(self.kinds))

    def take_rows(self, rows: np.ndarray) -> "Parts":
        """Some of the assessors, with all the distinct answers."""
        return self._replace(
            answer_index=self.answer_index[rows],
            assessors=pd.Index(rows) if self.assessors is None else self.assessors[rows],
            covariates=None if self.covariates is None else self.covariates.iloc[rows],
            weights=None if self.weights is None else self.weights[rows],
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
