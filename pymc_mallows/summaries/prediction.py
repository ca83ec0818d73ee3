"""What a fit says about the ranks that an assessor did not state."""

from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import Seed
from pymc_mallows.summaries.completions import Completions


def predict_ranks(
    idata: xr.DataTree,
    assessors: Any = None,
    *,
    data: Any = None,
    model: pm.Model | None = None,
    var_name: str | None = None,
    draws: int = 1000,
    random_seed: Seed = None,
) -> xr.DataArray:
    """The probability of each rank of each item in an assessor's own complete ranking.

    Parameters
    ----------
    idata : xarray.DataTree
    assessors : label or list of labels, optional
        By default all. A single label leaves out the ``assessor`` dimension.
    data : Rankings, optional
        The answers of new assessors, in place of those that were fitted. For a result of ``fit``.
    model : pymc.Model, optional
        Needed, or taken from the context, unless ``idata`` came from ``fit``.
    var_name : str, optional
        The model's ``Mallows`` or ``MallowsMixture`` variable, if there are several.
    draws : int, default 1000
        Rankings drawn for each assessor. The standard error is about 0.5 / sqrt(draws) at most.
    random_seed : int or numpy.random.Generator, optional

    Returns
    -------
    DataArray
        With dims (assessor, item, rank).

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> lists = [["tea", "milk", "juice"]] * 20 + [["milk", "tea", "juice"], ["juice"]]
    >>> data = pmm.Rankings.from_orderings(lists, unranked="below")
    >>> idata = pmm.fit(data, random_seed=1, quiet=True)
    >>> ranks = pmm.predict_ranks(idata, 21, random_seed=1)
    >>> ranks.sel(item="juice").values
    array([1., 0., 0.])
    """
    rankings = Completions(idata, assessors, data, model, var_name, draws, random_seed)
    n = len(rankings.items)
    rankings.check_size(n * n)
    counts = np.zeros((len(rankings.answer), n, n))
    for cases, ranks in rankings:
        cells = np.arange(ranks[0].size).reshape(-1, n) * n + ranks - 1
        counts[cases] += np.bincount(cells.ravel(), minlength=ranks[0].size * n).reshape(-1, n, n)
    return rankings.label(counts, rank=np.arange(1, n + 1))


def next_favourites(
    idata: xr.DataTree,
    assessors: Any = None,
    *,
    k: int = 1,
    data: Any = None,
    model: pm.Model | None = None,
    var_name: str | None = None,
    draws: int = 1000,
    random_seed: Seed = None,
) -> xr.DataArray:
    """The probability that each item is among the best ``k`` of those an assessor left out.

    Those are the items below a top-k list, or in no ranked subset or comparison. If an answer
    leaves out none, they are the items whose rank it leaves open. Other items have probability 0.

    Parameters
    ----------
    k : int, default 1
    idata, assessors, data, model, var_name, draws, random_seed
        As in `predict_ranks`.

    Returns
    -------
    DataArray
        With dims (assessor, item).

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> lists = [["tea", "milk", "juice"]] * 20 + [["milk", "tea", "juice"], ["juice"]]
    >>> data = pmm.Rankings.from_orderings(lists, unranked="below")
    >>> idata = pmm.fit(data, random_seed=1, quiet=True)
    >>> pmm.next_favourites(idata, 21, random_seed=1).idxmax().item()
    'tea'
    """
    rankings = Completions(idata, assessors, data, model, var_name, draws, random_seed)
    n = len(rankings.items)
    if not isinstance(k, int | np.integer) or not 1 <= k <= n:
        raise RankingError(f"k is a whole number from 1 to {n}, not {k!r}.")
    rankings.check_size(n)
    answers = rankings.marginal.answers.select(rankings.answer)
    open_ = answers.low < answers.high
    left_out = open_ & (answers.high == n)
    left_out[
        np.repeat(np.arange(len(open_)), np.diff(answers.pair_start))[:, None], answers.pairs
    ] = False
    candidates = np.where(left_out.any(axis=1, keepdims=True), left_out, open_)
    counts = np.zeros(candidates.shape)
    for cases, ranks in rankings:
        contest = np.where(candidates[cases], ranks, n + 1)
        last = np.partition(contest, k - 1)[..., k - 1, None]
        counts[cases] += (candidates[cases] & (contest <= last)).sum(axis=0)
    return rankings.label(counts)
