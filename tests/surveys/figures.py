"""The figures of one method over many surveys, their Monte Carlo errors, and the targets."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

MOST_WRONG = 0.06
LEAST_COVERED = 0.85
MOST_RATIO = {"mallows": 1.5, "plackett-luce": 1.25, "thurstone": 1.25}


class Estimate(NamedTuple):
    value: float
    error: float  # one Monte Carlo standard error


class Check(NamedTuple):
    """One figure of one cell, beside its target."""

    estimate: Estimate
    is_met: bool
    pvalue: float  # the chance of so bad a figure, for a method that just meets the target


def wrong(records, method):
    return _mean([record.scores[method].wrong for record in records])


def mean_coverage(records, method):
    """Over the items. Unlike the least of many noisy shares, it has no bias."""
    covered = [record.scores[method].covered for record in records]
    return _mean([np.mean([np.mean(item) for item in items]) for items in covered])


def worst_coverage(records, method):
    """Of any true rank of any item. The surveys must be of one cell."""
    covered = _covered(records, method)
    return _mean(covered[:, covered.sum(axis=0).argmin()])


def width(records, method):
    return _mean([record.scores[method].width for record in records])


def span(records, method):
    return _mean([record.scores[method].span for record in records])


def width_ratio(records, method):
    """To the plain bootstrap's in the same surveys. The error is by the delta method."""
    own = np.array([record.scores[method].width for record in records])
    plain = np.array([record.scores["bootstrap"].width for record in records])
    ratio = own.mean() / plain.mean()
    return Estimate(ratio, _mean(own - ratio * plain).error / plain.mean())


def score_coverage(records, method):
    return _mean([record.score_intervals[method].covered for record in records])


def score_width_ratio(records, method):
    """The geometric mean, since the widths differ tenfold between sizes."""
    intervals = [record.score_intervals for record in records]
    log_ratio = _mean([math.log(own[method].width / own["bootstrap"].width) for own in intervals])
    ratio = math.exp(log_ratio.value)
    return Estimate(ratio, ratio * log_ratio.error)


def checks(records, method):
    """By the name of the figure. The surveys must be of one cell."""
    n_surveys, n_ranks = _covered(records, method).shape
    erring = wrong(records, method)
    covered = worst_coverage(records, method)
    ratio = width_ratio(records, method)
    most_ratio = MOST_RATIO[records[0].cell.family]

    p_wrong = stats.binom.sf(round(erring.value * n_surveys) - 1, n_surveys, MOST_WRONG)
    # With Bonferroni's correction, since the worst of several ranks was picked.
    p_covered = n_ranks * stats.binom.cdf(
        round(covered.value * n_surveys), n_surveys, LEAST_COVERED
    )
    p_ratio = stats.norm.sf(ratio.value, most_ratio, max(ratio.error, 1e-9))
    return {
        "wrong": Check(erring, erring.value <= MOST_WRONG, p_wrong),
        "covered": Check(covered, covered.value >= LEAST_COVERED, min(p_covered, 1.0)),
        "ratio": Check(ratio, ratio.value <= most_ratio, p_ratio),
    }


def _covered(records, method):
    """(survey, true rank of an item)."""
    return np.array([np.concatenate(record.scores[method].covered) for record in records])


def _mean(values):
    return Estimate(float(np.mean(values)), float(np.std(values)) / math.sqrt(len(values)))
