"""Whole answers that far more people gave than the model predicts."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from pymc_mallows.data.answers import Answers, distinct_answers
from pymc_mallows.data.items import Label, shorten
from pymc_mallows.summaries.checking.gaps import LEVEL, Comparison, Gap
from pymc_mallows.summaries.checking.replicates import Replicates

LARGE = 0.05  # of the assessors
COLUMN_ORDER = "the order of the columns"
REVERSED_COLUMN_ORDER = "the reverse order of the columns"
_LONGEST_QUOTE = 60  # characters of an answer, in a sentence
_LEAST_RATIO = 3  # of the observed to the predicted count
_PVALUE_BEYOND_DOUBT = 1e-3
_FEWEST_STEPS = 2  # with fewer, many answers follow the columns by chance


def compare_common_answers(replicates: Replicates) -> Comparison:
    """If the model holds, each who gave an answer is as likely to be in any one of the surveys.

    So the real survey's share of them has a binomial law. Its p-value is multiplied by the number
    of different answers, since any of them might have stood out.
    """
    weights = replicates.weights
    n_surveys = len(replicates.surveys)
    pooled = Answers.concat(replicates.surveys)
    distinct = distinct_answers(pooled, np.zeros(len(pooled.low), int))
    # Answers are numbered as they first occur, so those of the real survey come first.
    real = distinct.inverse[: len(weights)]
    observed = np.bincount(real, weights)
    repeated = np.bincount(
        distinct.inverse[len(weights) :], np.tile(weights, n_surveys - 1), len(observed)
    )[: len(observed)]
    predicted = repeated / (n_surveys - 1)

    # A few heavy assessors are no more evidence than as many light ones.
    unit = np.maximum(np.bincount(real, weights**2) / observed, 1)
    tail = special.betainc(observed / unit, repeated / unit + 1, 1 / n_surveys)
    is_far_off = observed >= _LEAST_RATIO * predicted
    pvalues = np.where(is_far_off, np.minimum(tail * len(distinct.first), 1), 1)
    surplus = observed - predicted
    found = np.flatnonzero(pvalues <= LEVEL)
    found = found[np.argsort(-surplus[found], kind="stable")]

    table = _name_answers(replicates, distinct.first[found])
    table.insert(0, "observed", observed[found])
    table.insert(1, "predicted", predicted[found])
    where = ""
    shares = (np.nan, np.nan)
    if found.size:
        answer = table.index[0]
        named = (
            f"the answer {answer}" if len(answer) <= _LONGEST_QUOTE else "one and the same answer"
        )
        where = table["note"].iloc[0] or named
        shares = (observed[found[0]] / len(weights), predicted[found[0]] / len(weights))
    gap = Gap(
        size=surplus[found].sum() / len(weights),
        pvalue=pvalues.min(),
        is_extreme=bool(found.size),
        is_beyond_doubt=bool(pvalues.min() <= _PVALUE_BEYOND_DOUBT),
        least_large=LARGE,
        where=where,
        observed=shares[0],
        predicted=shares[1],
    )
    return Comparison(gap, table)


def brief_answer(row: pd.Series, width: int) -> str:
    """A row's answer by the items' names if they fit the width, or else by their columns."""
    named = str(row.name)
    return named if len(named) <= width else shorten(f"columns {row['by_column']}", width)


def _name_answers(replicates: Replicates, rows: np.ndarray) -> pd.DataFrame:
    """Some of the real answers, in words."""
    numbers = range(1, len(replicates.items) + 1)
    records = []
    for row in rows:
        answer = replicates.surveys[0].select(row[None])
        is_ranked = replicates.is_ranked[row]
        named = _spell(answer, is_ranked, replicates.items)
        records.append((named, _note(answer, is_ranked), _spell(answer, is_ranked, numbers)))
    return pd.DataFrame(records, columns=["answer", "note", "by_column"]).set_index("answer")


def _spell(answer: Answers, is_ranked: np.ndarray, items: Sequence[Label]) -> str:
    """One answer in words. Items that it leaves unordered share a place."""
    if not is_ranked.any():
        return ", ".join(f"{items[winner]} > {items[loser]}" for winner, loser in answer.pairs)
    low = answer.low[0]
    best_first = sorted(np.flatnonzero(is_ranked).tolist(), key=low.__getitem__)
    tiers = [list(tier) for _, tier in itertools.groupby(best_first, low.__getitem__)]
    names = [" = ".join(str(items[item]) for item in tier) for tier in tiers]
    if is_ranked.all() and len(tiers) > 1 and len(tiers[-1]) > 1:
        names[-1] = "the rest"
    return " > ".join(names)


def _note(answer: Answers, is_ranked: np.ndarray) -> str:
    """Whether one answer runs along the columns, as when a form is left as it was shown."""
    # An answer has either places or pairs, so one of these is empty.
    steps = np.append(np.diff(answer.low[0, is_ranked]), np.diff(answer.pairs))
    if np.count_nonzero(steps) < _FEWEST_STEPS:
        return ""
    if (steps >= 0).all():
        return COLUMN_ORDER
    return REVERSED_COLUMN_ORDER if (steps <= 0).all() else ""
