"""How often each item is put above each other one."""

from typing import NamedTuple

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
from pymc_mallows.summaries.checking.replicates import (
    MOST_ITEMS_IN_FULL,
    Replicates,
    random_positions,
)

LARGE = 0.08  # of the assessors who were asked about a typical pair


class _Compared(NamedTuple):
    """The items whose pairs count. A table of them has one more row and column, for the others."""

    items: np.ndarray
    row: np.ndarray  # (item,): where each of all the items is in such a table

    @classmethod
    def among(cls, replicates: Replicates) -> "_Compared":
        """Of many items, those asked about most often, and among those the model's leaders.

        To choose them by the real answers would set those apart from the repeats.
        """
        n_items = len(replicates.items)
        items = np.flatnonzero(~replicates.is_placeholder)
        if n_items > MOST_ITEMS_IN_FULL:
            is_asked = replicates.is_ranked | replicates.surveys[-1].is_compared()
            keys = (replicates.last_rankings.mean(axis=0)[items], -is_asked.sum(axis=0)[items])
            items = np.sort(items[np.lexsort(keys)[:MOST_ITEMS_IN_FULL]])
        row = np.full(n_items, len(items))
        row[items] = np.arange(len(items))
        return cls(items, row)

    def cells(self, pairs: np.ndarray) -> np.ndarray:
        """Where some pairs are in the flattened table."""
        return self.row[pairs] @ np.array([len(self.items) + 1, 1])


def compare_pairwise_wins(
    replicates: Replicates, most_pairs: int, rng: np.random.Generator
) -> Comparison | None:
    """Of those who were asked about two items, the share who put the first above the second.

    The two shares of a pair add up to less than 1 if some leave it unordered, as top-k lists do.
    """
    compared = _Compared.among(replicates)
    times_asked = _times_asked(replicates, compared)
    first, second = np.nonzero(np.triu(times_asked, 1))
    kept = random_positions(len(first), most_pairs, rng)
    winner = np.append(first[kept], second[kept])
    loser = np.append(second[kept], first[kept])
    asked = times_asked[winner, loser]
    wins = _count_wins(replicates, compared, winner, loser)
    if not wins.any():
        return None

    winner = compared.items[winner]
    loser = compared.items[loser]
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


def _times_asked(replicates: Replicates, compared: _Compared) -> np.ndarray:
    """(item, item): the total weight of the questions about both.

    The pairs that best-worst blocks give differ between the surveys, so this is their mean.
    """
    is_ranked = replicates.is_ranked[:, compared.items]
    width = len(compared.items) + 1
    pair_weights = replicates.weights[replicates.surveys[0].pair_owners()]
    stated = np.zeros(width**2)
    for survey in replicates.surveys:
        np.add.at(stated, compared.cells(survey.pairs), pair_weights)
    stated = stated.reshape(width, width)[:-1, :-1] / len(replicates.surveys)
    return (is_ranked.T * replicates.weights) @ is_ranked + stated + stated.T


def _count_wins(
    replicates: Replicates, compared: _Compared, winner: np.ndarray, loser: np.ndarray
) -> np.ndarray:
    """(survey, pair): the total weight of the answers that put the winner above the loser."""
    n_pairs = len(winner)
    pairs = compared.items[np.column_stack([winner, loser])]
    # The other pairs go to one bin past the end.
    pair_number = np.full((len(compared.items) + 1) ** 2, n_pairs)
    pair_number[compared.cells(pairs)] = np.arange(n_pairs)
    pair_weights = replicates.weights[replicates.surveys[0].pair_owners()]
    ranking = np.flatnonzero(replicates.is_ranked.any(axis=1))
    ranking_weights = replicates.weights[ranking]

    def count(survey: Answers) -> np.ndarray:
        stated = np.bincount(pair_number[compared.cells(survey.pairs)], pair_weights, n_pairs + 1)
        is_above = survey.high[ranking].T[pairs[:, 0]] < survey.low[ranking].T[pairs[:, 1]]
        return stated[:n_pairs] + np.einsum("pa,a->p", is_above, ranking_weights)

    return np.array([count(survey) for survey in replicates.surveys])
