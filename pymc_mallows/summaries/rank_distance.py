"""Distances between rankings, observed and expected."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.data import Rankings, check_rankings
from pymc_mallows.data.items import Label
from pymc_mallows.data.labelled import as_floats, checked_answers, named_items
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.partition import check_precisions


def rank_distance(
    rankings: Rankings | ArrayLike, rho: Mapping[Label, int] | ArrayLike, distance: str = "spearman"
) -> np.ndarray:
    """The distance of each complete ranking from ``rho``.

    Parameters
    ----------
    rankings : Rankings, data frame or array
    rho : array_like, dict or pandas.Series
        Items are matched by name where both have names. Leading axes broadcast.
    distance : str, default "spearman"

    Returns
    -------
    int or ndarray

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pmm.rank_distance([[2, 1, 3], [3, 2, 1]], [1, 2, 3], "kendall")
    array([1, 3])
    """
    items = named_items(rho)
    ranks, _ = checked_answers(rankings, items)
    ranks = ranks.to_numpy() if isinstance(ranks, Rankings) else check_rankings(ranks)
    consensus = check_rankings(as_floats(rho, "rho"), "rho")
    return get_distance(distance).between(ranks, consensus)[()]


def expected_distance(theta: ArrayLike, n_items: int, distance: str = "spearman") -> np.ndarray:
    """The mean distance of a Mallows ranking from its consensus.

    Parameters
    ----------
    theta : float or array_like
    n_items : int
    distance : str, default "spearman"

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pmm.expected_distance([0, 1], n_items=4, distance="kendall").round(2)
    array([3. , 1.2])
    """
    return get_distance(distance).normaliser(n_items).mean(check_precisions(theta, "theta"))[()]
