"""Precision on a scale that an expert knows: the rank correlation."""

import math

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.numerics.checks import check_amount

_NO_AGREEMENT = 1e-6  # less than this is taken for random answers
_LOG_THETA_RANGE = (-40, 3.9)  # from random answers to certainty, for any number of items


def theta_for_agreement(agreement: float, n_items: int) -> float:
    """The theta at which an assessor's expected rank correlation with the consensus is given."""
    from scipy.optimize import brentq

    if check_amount(agreement, "agreement") >= 1:
        raise RankingError(f"agreement is a rank correlation from 0 to under 1, not {agreement}.")
    if agreement < _NO_AGREEMENT:
        return 0.0
    mean_distance = get_distance("spearman").normaliser(n_items).mean
    # Spearman's correlation is 1 - 6 d / (n (n^2 - 1)) at the distance d.
    target = (1 - agreement) * n_items * (n_items**2 - 1) / 6

    def excess(log_theta: float) -> float:
        return float(mean_distance(math.exp(log_theta))) - target

    return math.exp(brentq(excess, *_LOG_THETA_RANGE))
