"""The maximum-likelihood consensus and precision under Spearman's distance."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.models.exact import complete_data


class MaximumLikelihood(NamedTuple):
    """The result of `maximum_likelihood`.

    Attributes
    ----------
    rho : Series
        The rank of each item. Tied mean ranks go to the item listed first.
    theta : float
        Infinite if all assessors agree, and 0 if all mean ranks are equal.
    log_likelihood : float
    is_unique : bool
        False if mean ranks tie, so that other rankings are as likely as ``rho``.
    """

    rho: pd.Series
    theta: float
    log_likelihood: float
    is_unique: bool


def maximum_likelihood(data: Any) -> MaximumLikelihood:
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
    from scipy.optimize import brentq

    data = complete_data(data, "maximum_likelihood")
    means, normaliser = data.mean_ranks, get_distance("spearman").normaliser(data.n_items)
    rho = means.rank(method="first").astype(np.int64).rename("rank")
    distance, is_unique = float(2 * rho @ (rho - means)), means.is_unique
    if distance <= 0:
        return MaximumLikelihood(rho, math.inf, 0.0, is_unique)
    theta = 0.0
    if distance < normaliser.mean(0.0) * (1 - 1e-10):
        theta = math.exp(brentq(lambda x: normaliser.mean(math.exp(x)) / distance - 1, -45, 4))
    log_likelihood = -data.n_assessors * (theta * distance + float(normaliser.log_z(theta)))
    return MaximumLikelihood(rho, theta, log_likelihood, is_unique)
