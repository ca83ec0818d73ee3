"""Complete rankings that were reduced to their mean ranks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pymc_mallows.data.items import Label, check_items, listed, match_items
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.data.types import ItemNames
from pymc_mallows.errors import RankingError

_MOST_DECIMALS = 6  # figures with more are taken to be rounded to this many
_FLOAT_ERROR = 1e-9  # of one mean rank


class MeanRanks:
    """Complete rankings known only by their mean ranks, as in a published table.

    Under Spearman's distance they carry all that the rankings say about the model.

    Parameters
    ----------
    mean_ranks : array_like, dict or pandas.Series
        Each item's mean rank, 1 = best. Rounded figures are moved, by no more than their
        rounding, to means that rankings can have.
    n_assessors : int or float
        How many rankings were averaged. For means with survey weights, their effective sample
        size, ``sum(w)**2 / sum(w**2)``.
    items : sequence of str or int, optional
        Item names. By default the keys of ``mean_ranks``, or 1..n.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pmm.MeanRanks({"tea": 1.25, "coffee": 2.0, "juice": 2.75}, n_assessors=4).items
    ('tea', 'coffee', 'juice')
    """

    def __init__(
        self,
        mean_ranks: ArrayLike | Mapping[Any, float] | pd.Series,
        n_assessors: float,
        items: ItemNames | None = None,
    ) -> None:
        self._n_assessors = _check_n_assessors(n_assessors)
        own_items = None
        if isinstance(mean_ranks, dict | pd.Series):
            series = pd.Series(mean_ranks)
            has_default_index = isinstance(series.index, pd.RangeIndex) and series.index.start == 0
            if not has_default_index:
                own_items = check_items(series.index)
            mean_ranks = series
        means = _finite_vector(mean_ranks)
        self._items = check_items(own_items if items is None else items, len(means))
        if own_items is not None:
            means = means[match_items(own_items, self._items)]
        self._means = _attainable(means, self._items)

    @property
    def items(self) -> tuple[Label, ...]:
        """The item labels."""
        return self._items

    @property
    def n_items(self) -> int:
        """The number of items."""
        return len(self._items)

    @property
    def n_assessors(self) -> float:
        """The number of rankings that were averaged: an int, unless it is an effective size."""
        return self._n_assessors

    @property
    def effective_size(self) -> float:
        """The same as ``n_assessors``, under the name that ``Rankings`` has for it."""
        return self._n_assessors

    @property
    def mean_ranks(self) -> pd.Series:
        """Each item's mean rank."""
        return pd.Series(self._means, pd.Index(self._items, name="item"), name="mean_rank")

    @property
    def coords(self) -> dict[str, list[Label]]:
        """The ``item`` coordinate, for ``pm.Model(coords=...)``."""
        return {"item": list(self._items)}

    def reorder(self, items: ItemNames) -> "MeanRanks":
        """The same data with the items in another order, matched by name."""
        return MeanRanks(self.mean_ranks, self._n_assessors, items)

    def __len__(self) -> int:
        return round(self._n_assessors)

    def __repr__(self) -> str:
        table = self.mean_ranks.rename_axis(None).to_string(max_rows=20)
        return f"MeanRanks: {self.n_items} items, {count_assessors(self)}\n{table}"


def count_assessors(data: Rankings | MeanRanks) -> str:
    """Such as "1,200 assessors" or "1,200 assessors (effectively 804.5)"."""
    if data.effective_size == len(data):
        return f"{len(data):,} assessors"
    if isinstance(data, MeanRanks):
        return f"{data.effective_size:,.1f} effective assessors"
    return f"{len(data):,} assessors (effectively {data.effective_size:,.1f})"


def pool_batches(batches: Sequence[Rankings | MeanRanks]) -> tuple[np.ndarray, float]:
    """The mean ranks and effective size of complete data sets with one order of items."""
    sizes = [batch.effective_size for batch in batches]
    return np.average([batch.mean_ranks for batch in batches], axis=0, weights=sizes), sum(sizes)


def _check_n_assessors(n_assessors: object) -> float:
    if isinstance(n_assessors, int | float | np.integer | np.floating) and 1 <= n_assessors < 2**63:
        return int(n_assessors) if n_assessors == int(n_assessors) else float(n_assessors)
    raise RankingError(f"n_assessors must be a number from 1, not {n_assessors!r}.")


def _finite_vector(mean_ranks: object) -> np.ndarray:
    fault = "mean_ranks must hold one finite number for each item."
    try:
        means = np.array(mean_ranks, dtype=float)
    except (TypeError, ValueError):
        raise RankingError(fault) from None
    if means.ndim != 1 or not np.isfinite(means).all():
        raise RankingError(fault)
    return means


def nearest_mean_ranks(means: np.ndarray) -> np.ndarray:
    """The nearest means that rankings can have.

    Those are the points of the permutohedron: for each k the k smallest add up to at least
    1 + ... + k, and all of them to exactly 1 + ... + n. The projection on to it is an isotonic
    regression.

    References
    ----------
    Blondel, Teboul, Berthet and Djolonga (2020), Fast differentiable sorting and ranking.
    """
    n = len(means)
    order = np.argsort(means, kind="stable")
    excess = means[order] - np.arange(1, n + 1)
    excess_sums = np.cumsum(excess)
    tolerance = 1e-12 * n * n
    if abs(excess_sums[-1]) <= tolerance and excess_sums.min() >= -tolerance:
        return means

    from scipy.optimize import isotonic_regression

    return means - isotonic_regression(excess).x[np.argsort(order)]


def _attainable(means: np.ndarray, items: tuple[Label, ...]) -> np.ndarray:
    """The nearest means that rankings can have, if rounding explains the gap."""
    nearest = nearest_mean_ranks(means)
    rounding = _rounding_error(means)
    if np.abs(nearest - means).max() <= rounding:
        return nearest
    n = len(means)
    order = np.argsort(means, kind="stable")
    excess_sums = np.cumsum(means[order] - np.arange(1, n + 1))
    if abs(excess_sums[-1]) > n * rounding:
        fault = f"they add up to {means.sum():g}, not {n * (n + 1) // 2}"
    else:
        k = excess_sums.argmin() + 1
        best = listed(items[item] for item in order[:k])
        fault = f"those of {best} add up to {means[order[:k]].sum():g}, below {k * (k + 1) // 2}"
    raise RankingError(
        f"No complete rankings of {n} items have these mean ranks: {fault}. Check that ranks "
        "run from 1 and that every assessor ranked every item."
    )


def _rounding_error(means: np.ndarray) -> float:
    """The most that rounding can have moved figures with as many decimals as these have."""
    decimals = 1
    while decimals < _MOST_DECIMALS and np.abs(means.round(decimals) - means).max() >= _FLOAT_ERROR:
        decimals += 1
    return 0.5 * 10.0**-decimals + _FLOAT_ERROR
