"""Joining data sets, one set of assessors after another."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, starts_of
from pymc_mallows.data.codes import narrow
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import Parts, merge_equal_answers
from pymc_mallows.data.rows import is_numbered


def concatenate(sets: Sequence[Parts]) -> Parts:
    """Join the parts of some ``Rankings`` that have the same items in the same order."""
    check_size(n_rows=sum(len(each.answer_index) for each in sets))
    merged = merge_equal_answers(
        _concatenate_answers([each.answers for each in sets]),
        np.concatenate([each.kinds for each in sets]),
    )
    # For each set, the new number of each of its answers.
    boundaries = np.cumsum([len(each.kinds) for each in sets[:-1]])
    renumberings = np.split(narrow(merged.answer_index, len(merged.kinds)), boundaries)
    answer_index = np.concatenate(
        [new[each.answer_index] for new, each in zip(renumberings, sets, strict=True)]
    )

    # Labels that repeat give way to positions, and here that is known without listing them.
    n_numbered = sum(is_numbered(each.assessors) for each in sets)
    covariates = pd.concat([each.covariates for each in sets], ignore_index=n_numbered > 1)
    has_mixed_labels = covariates.index.dtype == object

    notes: Counter[str] = Counter()
    for each in sets:
        notes.update(each.notes)
    return Parts(
        items=sets[0].items,
        answers=merged.answers,
        kinds=merged.kinds,
        answer_index=answer_index,
        assessors=None if has_mixed_labels else covariates.index,
        covariates=covariates,
        notes=dict(notes),
    )


def _concatenate_answers(sets: Sequence[Answers]) -> Answers:
    return Answers(
        low=np.concatenate([each.low for each in sets]),
        high=np.concatenate([each.high for each in sets]),
        pairs=np.concatenate([each.pairs for each in sets]),
        pair_start=starts_of(np.concatenate([each.pair_counts for each in sets])),
    )
