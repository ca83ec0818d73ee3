"""How often each item is put above each other one."""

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

LARGE = 0.08  # of the assessors who were asked about a typical pair


def compare_pairwise_wins(
    replicates: Replicates, most_pairs: int, rng: np.random.Generator
) -> Comparison | None:
    """Of those who were asked about two items, the share who put the first above the second.

    The two shares of a pair add up to less than 1 if some leave it unordered, as top-k lists do.
    """
    times_asked = _times_asked(replicates)
    first, second = np.nonzero(np.triu(times_asked, 1))
    kept = random_positions(len(first), most_pairs, rng)
    winner = np.append(first[kept], second[kept])
    loser = np.append(second[kept], first[kept])
    asked = times_asked[winner, loser]
    wins = _count_wins(replicates, winner, loser)
    if not wins.any():
        return None

    shares = wins / asked
    squares = asked * residuals(shares) ** 2
    # Pairs that are left unordered cannot be off, and must not dilute the others.
    n_ordered = 2 * wins.sum(axis=1).mean()
    items = pd.Index(replicates.items)
    index = pd.MultiIndex.from_arrays([items[winner], items[loser]], names=["winner", "loser"])
    table = predicted_ranges(shares, index).assign(asked=asked)
    worst = squares[0].argmax()
    gap = Gap(
        *excess(np.sqrt(squares.sum(axis=1) / n_ordered)),
        least_large=LARGE,
        where=f"{replicates.name(winner[worst])} above {replicates.name(loser[worst])}",
        observed=table["observed"].iloc[worst],
        predicted=table["predicted"].iloc[worst],
    )
    return Comparison(gap, table)


def _times_asked(replicates: Replicates) -> np.ndarray:
    """(item, item): the total weight of the questions about both.

    The pairs that best-worst blocks give differ between the surveys, so this is their mean.
    """
    is_ranked = replicates.is_ranked
    n_items = is_ranked.shape[1]
    pair_weights = replicates.weights[replicates.surveys[0].pair_owners()]
    stated = np.zeros(n_items**2)
    for survey in replicates.surveys:
        np.add.at(stated, survey.pairs @ np.array([n_items, 1]), pair_weights)
    stated = stated.reshape(n_items, n_items) / len(replicates.surveys)
    return (is_ranked.T * replicates.weights) @ is_ranked + stated + stated.T


def _count_wins(replicates: Replicates, winner: np.ndarray, loser: np.ndarray) -> np.ndarray:
    """(survey, pair): the total weight of the answers that put the winner above the loser."""
    n_items = len(replicates.items)
    n_pairs = len(winner)
    pair_number = np.full((n_items, n_items), n_pairs)  # the others go to one bin past the end
    pair_number[winner, loser] = np.arange(n_pairs)
    pair_weights = replicates.weights[replicates.surveys[0].pair_owners()]
    ranking = np.flatnonzero(replicates.is_ranked.any(axis=1))
    ranking_weights = replicates.weights[ranking]

    def count(survey: Answers) -> np.ndarray:
        stated = np.bincount(pair_number[*survey.pairs.T], pair_weights, n_pairs + 1)
        is_above = survey.high[ranking].T[winner] < survey.low[ranking].T[loser]
        return stated[:n_pairs] + np.einsum("pa,a->p", is_above, ranking_weights)

    return np.array([count(survey) for survey in replicates.surveys])
