"""The data, reduced to what every test needs: who beat whom, and how often."""

import functools
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data import MeanRanks, Rankings, as_rankings
from pymc_mallows.data.items import Label
from pymc_mallows.data.wins import as_wins
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.unlisted import Unlisted, check_unlisted, count_unlisted

MAX_COMPARISONS = 20_000_000


class _Counts(NamedTuple):
    wins: np.ndarray
    unlisted: np.ndarray


# A Rankings cannot change, so a second test of it need not count again.
_COUNTED: "weakref.WeakKeyDictionary[Rankings, _Counts]" = weakref.WeakKeyDictionary()


class Unordered(NamedTuple):
    """Which kinds of answer leave some pair unordered."""

    by_lists: bool
    by_others: bool  # ties, subsets and paired comparisons


@dataclass(frozen=True, eq=False)
class Tally:
    """``wins[a, b]`` comparisons put a above b, and ``unlisted[a, b]`` lists do not order them.

    ``rankings`` is None for a table of wins.
    """

    items: tuple[Label, ...]
    wins: np.ndarray
    unlisted: np.ndarray
    rankings: Rankings | None

    @functools.cached_property
    def played(self) -> np.ndarray:
        """How often each pair was compared."""
        return self.wins + self.wins.T

    @functools.cached_property
    def trials(self) -> int:
        """The most that any pair was compared."""
        return int(self.played.max())

    @functools.cached_property
    def is_full(self) -> bool:
        """Whether every assessor orders every pair."""
        return self._covers_everyone(self.played)

    @functools.cached_property
    def unordered(self) -> Unordered:
        """Why the tally is not full."""
        return Unordered(
            by_lists=bool(self.unlisted.any()),
            by_others=not self._covers_everyone(self.played + self.unlisted),
        )

    def _covers_everyone(self, counts: np.ndarray) -> bool:
        assessors = self.trials if self.rankings is None else len(self.rankings)
        return bool((counts == assessors).sum() >= len(self.items) * (len(self.items) - 1))

    def complete_rankings(self, needer: str) -> Rankings:
        """The rankings, for something that assumes the Kendall model."""
        if self.rankings is None:
            raise RankingError(
                f"{needer} needs the rankings themselves, not a table of wins. For independent "
                "paired comparisons pass model='condorcet'."
            )
        if not self.is_full:
            raise RankingError(
                f"{needer} needs complete rankings without ties, but some answers are incomplete. "
                "winner_test and nonwinner_test without phi take any answers."
            )
        return self.rankings

    def require_balance(self, needer: str) -> None:
        """Refuse pairs that were compared unequally often."""
        if not self.is_full:
            a, b = np.argwhere((self.played < self.trials) & ~np.eye(len(self.items), dtype=bool))[
                0
            ]
            raise RankingError(
                f"{needer} needs every pair to be compared equally often, but {self.items[a]!r} "
                f"and {self.items[b]!r} met {self.played[a, b]:,} times and another pair "
                f"{self.trials:,}. winner_test and nonwinner_test take unequal counts with "
                "method='pairwise', or without phi."
            )


def _is_table_of_wins(data: Any) -> bool:
    """A square frame with the same labels both ways, and no rank on its diagonal."""
    if not isinstance(data, pd.DataFrame) or len(data) != len(data.columns):
        return False
    rows, columns = list(map(str, data.index)), list(map(str, data.columns))
    if set(rows) != set(columns):
        return False
    diagonal = data.to_numpy()[range(len(rows)), [columns.index(row) for row in rows]]
    return all(pd.isna(cell) or cell == 0 for cell in diagonal)


def tally(data: Any, model: str = "kendall") -> Tally:
    """Count the wins in rankings, or check a table of them."""
    if isinstance(data, MeanRanks):
        raise RankingError("Mean ranks do not say who beat whom. Pass the rankings themselves.")
    if model == "condorcet" or _is_table_of_wins(data):
        table = as_wins(data)
        wins = table.to_numpy()
        counted = Tally(tuple(table.columns.tolist()), wins, np.zeros_like(wins), rankings=None)
        if not 0 < counted.trials <= MAX_COMPARISONS:
            raise RankingError(
                f"The most compared pair met {counted.trials:,} times. The tests take from 1 to "
                f"{MAX_COMPARISONS:,} comparisons of a pair."
            )
        return counted
    rankings = as_rankings(data)
    if rankings not in _COUNTED:
        _COUNTED[rankings] = _Counts(rankings.pairwise_wins().to_numpy(), count_unlisted(rankings))
    counts = _COUNTED[rankings]
    return Tally(rankings.items, counts.wins, counts.unlisted, rankings)


def majority_graph(data: Any, *, unlisted: Unlisted = "against") -> pd.DataFrame:
    """The weighted majority graph: by how many assessors the row's item beats the column's.

    Parameters
    ----------
    data : Rankings, table of ranks, or labelled table of pairwise wins
    unlisted : {"against", "abstain"}
        What a top-k list does for a pair that it leaves unordered. By default it counts against
        the item that leads, so each margin is the least that holds however the lists would go
        on, and is 0 if either item could lead. With ``"abstain"`` it is left out.

    Returns
    -------
    pandas.DataFrame
        Wins less losses. A positive entry shows a majority for the row's item.

    Examples
    --------
    >>> from pymc_mallows.frequentist import majority_graph
    >>> majority_graph([[1, 2, 3], [1, 3, 2], [2, 1, 3]]).loc[1].tolist()
    [0, 1, 3]
    """
    check_unlisted(unlisted)
    counted = tally(data)
    labels = pd.Index(counted.items)
    margins = counted.wins - counted.wins.T
    if unlisted == "against":
        margins = np.sign(margins) * np.maximum(np.abs(margins) - counted.unlisted, 0)
    return pd.DataFrame(margins, labels.rename("winner"), labels.rename("loser"))
