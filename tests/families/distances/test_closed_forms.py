"""Normalisers for many items, against formulas that the package does not use."""

import math

import numpy as np
import pytest
from scipy import special

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.distances.tableaux import shapes


def kendall(theta, n):
    return np.log(np.expm1(-theta * np.arange(1, n + 1)) / np.expm1(-theta)).sum()


def cayley(theta, n):
    return math.lgamma(math.exp(theta) + n) - math.lgamma(math.exp(theta)) - n * theta


def hamming(theta, n):
    k = np.arange(n + 1)
    terms = k * math.log(math.expm1(theta)) - special.gammaln(k + 1)
    return math.lgamma(n + 1) - n * theta + special.logsumexp(terms)


def footrule(theta, n):
    """Paths of open ranks in logs, with none dropped and no rescaling."""
    k = np.arange(n + 1)
    logs = np.where(k == 0, 0.0, -np.inf)
    for _ in range(n):
        rise, fall = np.r_[-np.inf, logs[:-1]], np.r_[logs[1:] + 2 * np.log(k[1:]), -np.inf]
        logs = np.logaddexp(logs + np.log(2 * k + 1), np.logaddexp(rise, fall)) - 2 * k * theta
    return logs[0]


@pytest.mark.parametrize("log_z", [kendall, cayley, hamming, footrule])
@pytest.mark.parametrize("theta", [1e-3, 4e-3, 0.05, 1.0, 6.9])
def test_a_thousand_items(log_z, theta):
    step = 1e-5 * theta
    below, at, above = (log_z(theta + shift, 1000) for shift in (-step, 0, step))
    nearby = get_distance(log_z.__name__).cumulants(theta + np.array([-step, 0, step]), 1000)
    assert nearby[1, 0] == pytest.approx(at, rel=1e-11, abs=1e-10)
    assert nearby[1, 1] == pytest.approx((below - above) / (2 * step), rel=1e-5)
    assert nearby[1, 2] == pytest.approx((nearby[0, 1] - nearby[2, 1]) / (2 * step), rel=1e-4)


def short_sequences(n, longest):
    """The rankings with no longer increasing subsequence, from Gessel's determinant.

    Their number is the coefficient of x^2n in n!^2 det I_|i - j|(2x). Series are held as
    coefficients times k!, which keeps them whole.
    """

    def times(a, b):
        return [sum(math.comb(k, j) * a[j] * b[k - j] for j in range(k + 1)) for k in degrees]

    def over(a, b):
        ratio = []
        for k in degrees:
            ratio.append(a[k] - sum(math.comb(k, j) * ratio[j] * b[k - j] for j in range(k)))
        return ratio

    def bessel(order):
        return [math.comb(k, (k + order) // 2) * ((k + order) % 2 == 0) for k in degrees]

    degrees = range(2 * n + 1)
    matrix = [[bessel(abs(i - j)) for j in range(longest)] for i in range(longest)]
    determinant = [int(k == 0) for k in degrees]
    for i, pivot in enumerate(matrix):
        determinant = times(determinant, pivot[i])
        for row in matrix[i + 1 :]:
            factor = over(row[i], pivot[i])
            for j in range(i + 1, longest):
                row[j] = [a - b for a, b in zip(row[j], times(factor, pivot[j]), strict=True)]
    return determinant[-1] // math.comb(2 * n, n)


@pytest.mark.parametrize(("n", "longest"), [(25, 8), (64, 2), (64, 5)])
def test_ulam_counts_match_gessel(n, longest):
    found = np.exp(shapes(n).log_counts[n - longest :]).sum()
    assert found == pytest.approx(short_sequences(n, longest), rel=1e-12)


def test_ulam_matches_shuffled_rankings():
    ulam, identity = get_distance("ulam"), np.arange(1, 65)
    shuffled = np.random.default_rng(0).permuted(np.tile(identity, (40_000, 1)), axis=1)
    counts = np.bincount(ulam.between(shuffled, identity), minlength=64)
    expected = 40_000 * np.exp(shapes(64).log_counts - math.lgamma(65))
    assert (np.abs(counts - expected) < 4.5 * np.sqrt(expected) + 2).all()
    assert len(shapes(64).words) == 1_741_630  # the partitions of 64


def test_ulam_refuses_more_items_than_it_can_count():
    ulam = get_distance("ulam")
    with pytest.raises(RankingError, match="2 to 64, not 65"):
        ulam.draw(np.random.default_rng(0), 1.0, 65, 1)
    with pytest.raises(RankingError, match="2 to 64, not 65"):
        ulam.cumulants(np.ones(1), 65)
    with pytest.raises(RankingError, match="2 to 64, not 65"):
        ulam.tabulate(np.arange(1, 66)[None], np.ones(1))
