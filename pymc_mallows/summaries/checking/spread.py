"""The spread of the distances between two assessors.

Camps show as many pairs of assessors who are close, and many who are far apart. Distances from
the consensus would not show them: between two opposed camps the consensus is a random ranking,
and from a random ranking all answers have the same law of distances.
"""

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers
from pymc_mallows.summaries.checking.gaps import (
    Comparison,
    Gap,
    excess,
    predicted_ranges,
    residuals,
)
from pymc_mallows.summaries.checking.replicates import Replicates, random_positions

LARGE = 0.20  # of the predicted standard deviation, if the answers are complete
LARGE_AT_LEAST = 0.03  # however little they reveal
_FEWEST_ANSWERS = 3  # two have only one distance
_LEAST_SD = 1e-4  # less is rounding
_FEWEST_PAIRS = 500  # in the histogram
_BINS = 11


def compare_spread(replicates: Replicates, rng: np.random.Generator) -> Comparison | None:
    """The distance is (1 - r) / 2, where r is the correlation of two answers' scores.

    For complete rankings, that is Spearman's distance as a share of the largest.
    """
    weights = replicates.weights
    if len(weights) < _FEWEST_ANSWERS:
        return None
    first, second = _some_pairs(len(weights), rng)
    sds = np.empty(len(replicates.surveys))
    distances = np.empty((len(replicates.surveys), len(first)))
    for number, survey in enumerate(replicates.surveys):
        scores = _unit_scores(survey, replicates.is_ranked)
        sds[number] = _sd_of_distances(scores, weights)
        distances[number] = (1 - np.einsum("pi,pi->p", scores[first], scores[second])) / 2

    predicted = sds[1:].mean()
    if predicted < _LEAST_SD:
        return None
    gap = Gap(
        *excess(np.abs(residuals(sds)) / predicted),
        least_large=max(LARGE * _share_that_shows(replicates), LARGE_AT_LEAST),
        where="sd of the distance between two assessors",
        observed=sds[0],
        predicted=predicted,
    )
    return Comparison(gap, _histograms(distances, weights[first] * weights[second]))


def _share_that_shows(replicates: Replicates) -> float:
    """About how much of a misfit in the rankings' spread is left in that of the answers.

    If an answer correlates c with the ranking behind it, the correlation between two answers
    shrinks by c squared, and its variance by the square of that.
    """
    answered = _unit_scores(replicates.surveys[-1], replicates.is_ranked)
    rankings = Answers.complete(replicates.last_rankings)
    whole = _unit_scores(rankings, np.ones_like(replicates.is_ranked))
    return float(np.einsum("ai,ai->a", answered, whole).mean() ** 4)


def _some_pairs(n_answers: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of different answers, for the histogram."""
    n_others = n_answers - 1
    chosen = random_positions(n_answers * n_others, max(n_answers, _FEWEST_PAIRS), rng)
    first, offset = np.divmod(chosen, n_others)
    return first, (first + 1 + offset) % n_answers


def _histograms(distances: np.ndarray, weights: np.ndarray) -> pd.DataFrame:
    """From (survey, pair) distances."""
    ends = (distances.min(), distances.max())
    edges = np.histogram_bin_edges(distances[0], _BINS, ends)
    totals = np.array([np.histogram(row, _BINS, ends, weights=weights)[0] for row in distances])
    middles = pd.Index((edges[:-1] + edges[1:]) / 2, name="distance")
    return predicted_ranges(totals / weights.sum(), middles)


def _unit_scores(answers: Answers, is_ranked: np.ndarray) -> np.ndarray:
    """(answer, item): wins less losses, scaled to length 1 unless they are all 0."""
    n_answers, n_items = is_ranked.shape
    twice_place = np.add(answers.low, answers.high, dtype=np.int32) * is_ranked
    mean = twice_place.sum(axis=1) / np.maximum(is_ranked.sum(axis=1), 1)
    scores = (mean[:, None] - twice_place) * is_ranked
    if len(answers.pairs):
        winner, loser = (answers.pairs + n_items * answers.pair_owners()[:, None]).T
        net = np.bincount(winner, minlength=scores.size) - np.bincount(loser, minlength=scores.size)
        scores += net.reshape(n_answers, n_items)
    length = np.sqrt(np.einsum("ai,ai->a", scores, scores))
    return scores / np.where(length > 0, length, 1)[:, None]


def _sd_of_distances(scores: np.ndarray, weights: np.ndarray) -> float:
    """Over all the pairs of different answers, from sums that never list those pairs."""
    scaled = scores * np.sqrt(weights)[:, None]
    own = weights * np.einsum("ai,ai->a", scaled, scaled)  # each answer's term with itself
    # The two products have the same sum of squares, so take the smaller.
    products = scaled.T @ scaled if len(scaled) > scaled.shape[1] else scaled @ scaled.T
    total = weights.sum() ** 2 - weights @ weights
    mean = (np.square(weights @ scores).sum() - own.sum()) / total
    mean_square = (np.square(products).sum() - own.sum()) / total
    return float(np.sqrt(max(mean_square - mean**2, 0))) / 2
