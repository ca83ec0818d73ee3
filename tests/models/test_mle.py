import math

import numpy as np
import pandas as pd
import pytest
from scipy import special

import pymc_mallows as pmm
from tests.enumeration import all_rankings


def test_no_ranking_or_theta_does_better():
    data = np.array([[3, 1, 2, 4], [2, 1, 3, 4], [4, 1, 3, 2], [3, 2, 1, 4]])
    best = pmm.maximum_likelihood(pd.DataFrame(data, columns=list("dcba")))
    rankings, theta = all_rankings(4), np.linspace(0, 2, 20_001)
    log_z = special.logsumexp(-np.outer(theta, ((rankings - rankings[0]) ** 2).sum(axis=1)), axis=1)
    table = -np.outer(((rankings[:, None] - data) ** 2).sum(axis=(1, 2)), theta) - 4 * log_z
    row, column = np.unravel_index(table.argmax(), table.shape)
    assert best.rho.to_dict() == dict(zip("dcba", rankings[row], strict=True))
    assert best.theta == pytest.approx(theta[column], abs=1e-4)
    assert best.log_likelihood == pytest.approx(table.max(), abs=1e-6)
    assert best.is_unique


def test_full_agreement_and_none():
    assert pmm.maximum_likelihood([[2, 1, 3]] * 3)[1:] == (math.inf, 0.0, True)
    tied = pmm.maximum_likelihood([[1, 2, 3], [3, 2, 1]])
    assert tied[1:] == (0.0, pytest.approx(-2 * math.log(6)), False)
    assert tied.rho.tolist() == [1, 2, 3]


def test_two_items_have_a_closed_form():
    best = pmm.maximum_likelihood(pmm.MeanRanks([1.25, 1.75], 8))
    assert best.theta == pytest.approx(math.log(3) / 2)
