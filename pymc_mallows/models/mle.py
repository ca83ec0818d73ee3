"""The maximum-likelihood consensus and precision under Spearman's distance."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.models.exact import complete_data
from pymc_mallows.models.inputs import DataLike

_LOG_THETA_RANGE = (-45, 4)  # holds the estimate for any number of items and of assessors


class MaximumLikelihood(NamedTuple):
    """The result of `maximum_likelihood`.

    Attributes
    ----------
    rho : Series
        The rank of each item. Tied mean ranks go to the item listed first.
    theta : float
        Infinite if all assessors agree, and 0 if all mean ranks are equal.
    log_likelihood : float
        With survey weights, each assessor's term is multiplied by their effective weight.
    is_unique : bool
        False if mean ranks tie, so that other rankings are as likely as ``rho``.
    """

    rho: pd.Series
    theta: float
    log_likelihood: float
    is_unique: bool


def maximum_likelihood(data: DataLike) -> MaximumLikelihood:
    """The Mallows model with Spearman's distance that makes complete rankings most probable.

    The consensus is the order of the mean ranks, and theta makes the expected distance from it
    equal to the observed mean. Any number of items up to 1,000 works.

    Parameters
    ----------
    data : Rankings, MeanRanks, DataFrame or array

    Returns
    -------
    MaximumLikelihood
        With ``rho``, ``theta``, ``log_likelihood`` and ``is_unique``.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> best = pmm.maximum_likelihood([[1, 3, 2], [1, 2, 3], [2, 1, 3]])
    >>> best.rho.tolist(), round(best.theta, 2)
    ([1, 2, 3], 0.45)
    """
    from scipy.optimize import brentq  # slow to load

    data = complete_data(data, "maximum_likelihood")
    mean_ranks = data.mean_ranks
    is_unique = mean_ranks.is_unique
    rho = mean_ranks.rank(method="first").astype(np.int64).rename("rank")
    mean_distance = float(2 * rho @ (rho - mean_ranks))
    if mean_distance <= 0:
        return MaximumLikelihood(rho=rho, theta=math.inf, log_likelihood=0.0, is_unique=is_unique)
    normaliser = SPEARMAN.normaliser(data.n_items)

    def relative_excess(log_theta: float) -> float:
        return float(normaliser.mean(math.exp(log_theta))) / mean_distance - 1

    is_uniform = mean_distance >= normaliser.mean(0.0) * (1 - 1e-10)
    theta = 0.0 if is_uniform else math.exp(brentq(relative_excess, *_LOG_THETA_RANGE))
    log_likelihood = -data.effective_size * (theta * mean_distance + float(normaliser.log_z(theta)))
    return MaximumLikelihood(
        rho=rho, theta=theta, log_likelihood=log_likelihood, is_unique=is_unique
    )
