"""The one protocol that priors, exact posteriors and fits meet."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.ranks import ordinal_ranks
from pymc_mallows.errors import RankingError

if TYPE_CHECKING:
    import xarray as xr  # slow to import, so it is put off until a table is made

type Seed = int | np.random.Generator | None

# What a law cannot give exactly is estimated from draws with this many ranks in all.
_REFERENCE_RANKS = 400_000
_LEAST_REFERENCE_DRAWS = 2_000

_TIE_DECIMALS = 9  # scores that agree this far are tied


class Estimate(NamedTuple):
    """A scalar's mean, standard deviation and equal-tailed interval."""

    mean: float
    sd: float
    low: float
    high: float


class RankingLaw(ABC):
    """A probability distribution over the rankings of named items.

    A subclass gives `rank_probabilities` and `draw`. The other answers are then estimated from
    seeded draws, unless it overrides them with exact ones. Arrays may have leading batch
    dimensions, such as ``cluster``. `labelled_table` builds them.

    Attributes
    ----------
    prior, data, theta_mean
        For a posterior: its ``ConsensusPrior``, its ``Rankings`` or ``MeanRanks``, and the mean
        of theta, where known. The conflict check and the plots use them.
    """

    # Each subclass narrows these in its own way, and a prior belongs to a higher layer.
    prior: Any = None
    data: Any = None

    @property
    def theta_mean(self) -> float | None:
        return None

    @property
    @abstractmethod
    def rank_probabilities(self) -> "xr.DataArray":
        """P(the item has the rank), with dims (..., item, rank)."""

    @abstractmethod
    def draw(self, size: int, random_seed: Seed = None) -> np.ndarray:
        """Integer rankings of shape (size, ..., n_items)."""

    @property
    def pairwise_probabilities(self) -> "xr.DataArray":
        """P(the item is ranked above the other), with dims (..., item, other)."""
        draws = self._reference_draws
        by_item = np.moveaxis(draws, 0, -1).astype(np.int16, order="C")
        wins = [
            np.count_nonzero(by_item[..., item, None, :] < by_item, axis=-1)
            for item in range(draws.shape[-1])
        ]
        # The table of ranks has the same shape, and lends its batch dimensions and labels.
        by_rank = self.rank_probabilities
        table = by_rank.copy(data=np.stack(wins, axis=-2) / len(draws)).rename(rank="other")
        return table.assign_coords(other=by_rank.indexes["item"].rename("other"))

    @property
    def mean_ranks(self) -> "xr.DataArray":
        """The expected rank of each item, with dims (..., item)."""
        table = self.rank_probabilities
        return (table * table["rank"]).sum("rank")

    @property
    def mode(self) -> np.ndarray:
        """The most probable ranking, of shape (..., n_items).

        It is the order of the mean ranks in every mixture of extended Mallows laws whose centres
        share an order. Other laws override it.
        """
        return rank_of(self.mean_ranks.values)

    def probability(self, rankings: np.ndarray) -> np.ndarray:
        """The probabilities of m whole rankings, of shape (..., m)."""
        draws = self._reference_draws
        shares = [(draws == ranking).all(axis=-1).mean(axis=0) for ranking in rankings]
        return np.stack(shares, axis=-1)

    def estimates(self, ci_prob: float) -> dict[str, Estimate]:
        """The scalars that are known without sampling, such as theta."""
        return {}

    def at(self, theta: float) -> "RankingLaw":
        """The law at a given theta, for a prior whose strength is a number of assessors."""
        raise RankingError("theta= applies only to a ConsensusPrior. Leave it out here.")

    @functools.cached_property
    def _reference_draws(self) -> np.ndarray:
        n_items = self.rank_probabilities.sizes["item"]
        size = max(_LEAST_REFERENCE_DRAWS, _REFERENCE_RANKS // n_items)
        return self.draw(size, random_seed=0)


def labelled_table(
    table: np.ndarray, items: Sequence[Hashable] | None, columns: str = "rank"
) -> "xr.DataArray":
    """Name the axes of an n x n table, whose columns are ``"rank"`` or the ``"other"`` item."""
    import xarray as xr

    ranks = np.arange(1, len(table) + 1)
    names = ranks if items is None else list(items)
    coords = {
        "item": pd.Index(names, name="item"),
        columns: pd.Index(ranks if columns == "rank" else names, name=columns),
    }
    return xr.DataArray(table, dims=("item", columns), coords=coords, name="probability")


def rank_of(scores: np.ndarray) -> np.ndarray:
    """Rank 1 for the lowest score along the last axis. Ties go to the item listed first."""
    return ordinal_ranks(np.round(scores, _TIE_DECIMALS))
