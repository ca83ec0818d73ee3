import math

import numpy as np
import pytest
from scipy import special

import pymc_mallows as pmm
from tests.enumeration import all_rankings

CENTRES = np.array([[1.5, 1.5, 3], [2, 2, 2], [3, 1, 2]])


def by_enumeration(eta, rho0):
    distance = ((all_rankings(3) - np.asarray(rho0)[..., None, :]) ** 2).sum(axis=-1)
    return special.logsumexp(-np.asarray(eta)[..., None] * distance, axis=-1)


def test_log_partition_keeps_the_shape():
    theta = np.array([[0, 0.1], [1, 1e300]])
    np.testing.assert_allclose(
        pmm.log_partition(theta, 3), by_enumeration(theta, [1, 2, 3]), atol=1e-12
    )
    assert isinstance(pmm.log_partition(0, 3), float)
    assert pmm.log_partition(math.inf, 1000) == pytest.approx(0, abs=1e-15)
    assert pmm.log_partition([], 3).shape == (0,)
    assert pmm.log_partition(1, 2, "kendall") == pytest.approx(math.log1p(math.exp(-1)))


@pytest.mark.parametrize(
    ("eta", "rho0"),
    [
        (0.3, CENTRES[0]),
        ([0, 0.3, 0.3, 1e9], CENTRES[0]),
        ([], CENTRES[0]),
        (0.3, CENTRES),
        ([0.1, 0.2, 0.3], CENTRES),
        ([[0.1], [0.2]], CENTRES),
        ([0.1, 0.2], CENTRES[:, None]),
        (np.geomspace(1e-9, 1e3, 300)[:, None], CENTRES),
    ],
)
def test_log_partition_extended_broadcasts(eta, rho0):
    found, expected = pmm.log_partition_extended(eta, rho0), by_enumeration(eta, rho0)
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, atol=1e-8, rtol=1e-14)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((-0.1, 3), "theta must be 0 or more, not -0.1"),
        (([1, math.nan], 3), "not nan"),
        (("much", 3), "must be a number"),
        ((1, 1), "from 2 to 1,000"),
        ((1, 1001), "from 2 to 1,000"),
        ((1, 3.5), "whole number"),
    ],
)
def test_log_partition_refuses(arguments, message):
    with pytest.raises(pmm.RankingError, match=message):
        pmm.log_partition(*arguments)


@pytest.mark.parametrize(
    ("eta", "rho0", "message"),
    [
        (-1, [1, 2], "eta must be 0 or more"),
        (math.inf, [1, 2], "finite"),
        (1, [0, 1, 2], "sums to 3, not 6"),
        (1, [1, 4, 1, 4], r"best 2 \(1, 3\) have a total rank of 2"),
        (1, [1, math.nan], "nan for item 2"),
        (1, [[1, 2], [1, 1]], "In row 2"),
        (1, 2, "one row"),
        (1, [[1, 2], [1]], "array of numbers"),
        (1, np.arange(1, 1002), "2 to 1,000"),
        ([1, 2], CENTRES, "does not broadcast"),
    ],
)
def test_log_partition_extended_refuses(eta, rho0, message):
    with pytest.raises(pmm.RankingError, match=message):
        pmm.log_partition_extended(eta, rho0)
