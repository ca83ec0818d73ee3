"""The data, reduced to what every test needs: who beat whom, and how often."""

import functools
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data import MeanRanks, Rankings, as_rankings
from pymc_mallows.data.items import Label
from pymc_mallows.distributions.condorcet import as_wins
from pymc_mallows.errors import RankingError

MAX_COMPARISONS = 20_000_000

# A Rankings cannot change, so a second test of it need not count again.
_COUNTED: "weakref.WeakKeyDictionary[Rankings, np.ndarray]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Tally:
    """``wins[a, b]`` comparisons put a above b. ``rankings`` is None for a table of wins."""

    items: tuple[Label, ...]
    wins: np.ndarray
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
        trials = self.trials if self.rankings is None else len(self.rankings)
        return bool((self.played == trials).sum() >= len(self.items) * (len(self.items) - 1))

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
        counted = Tally(tuple(table.columns.tolist()), table.to_numpy(), None)
        if not 0 < counted.trials <= MAX_COMPARISONS:
            raise RankingError(
                f"The most compared pair met {counted.trials:,} times. The tests take from 1 to "
                f"{MAX_COMPARISONS:,} comparisons of a pair."
            )
        return counted
    rankings = as_rankings(data)
    if rankings not in _COUNTED:
        _COUNTED[rankings] = rankings.pairwise_wins().to_numpy()
    return Tally(rankings.items, _COUNTED[rankings], rankings)


def majority_graph(data: Any) -> pd.DataFrame:
    """The weighted majority graph: by how many assessors the row's item beats the column's.

    Parameters
    ----------
    data : Rankings, table of ranks, or labelled table of pairwise wins

    Returns
    -------
    pandas.DataFrame
        Wins less losses. A row with no negative entry is beaten by no majority.

    Examples
    --------
    >>> from pymc_mallows.frequentist import majority_graph
    >>> majority_graph([[1, 2, 3], [1, 3, 2], [2, 1, 3]]).loc[1].tolist()
    [0, 1, 3]
    """
    counted = tally(data)
    labels = pd.Index(counted.items)
    margins = counted.wins - counted.wins.T
    return pd.DataFrame(margins, labels.rename("winner"), labels.rename("loser"))
