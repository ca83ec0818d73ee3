"""The normaliser and the draws of every distance."""

import functools
import math

import numpy as np
import pytest

from pymc_mallows.families.mallows.distances import DISTANCES, get_distance
from pymc_mallows.families.mallows.normaliser import Normaliser
from tests.enumeration import all_rankings, assert_independent_draws_follow, distance_matrix

pytestmark = pytest.mark.parametrize("name", DISTANCES)

THETAS = np.array([0, 1e-20, 1e-12, 1e-7, 1e-3, 0.1, 0.7, 2, 9, 35, 60])

# The mean and the variance between uniform rankings.
UNIFORM = {
    "spearman": lambda n: ((n**3 - n) / 6, n**2 * (n + 1) ** 2 * (n - 1) / 36),
    "kendall": lambda n: (n * (n - 1) / 4, n * (n - 1) * (2 * n + 5) / 72),
    "footrule": lambda n: ((n**2 - 1) / 3, (n + 1) * (2 * n**2 + 7) / 45),
    "hamming": lambda n: (n - 1, 1),
    "cayley": lambda n: (
        sum(1 - 1 / j for j in range(1, n + 1)),
        sum(1 / j - 1 / j**2 for j in range(1, n + 1)),
    ),
}
# The least distance between different rankings, and how many lie at it.
NEAREST = {
    "spearman": lambda n: (2, n - 1),
    "kendall": lambda n: (1, n - 1),
    "footrule": lambda n: (2, n - 1),
    "hamming": lambda n: (2, math.comb(n, 2)),
    "cayley": lambda n: (1, math.comb(n, 2)),
    "ulam": lambda n: (1, (n - 1) ** 2),
}


@functools.cache
def enumerated(name, n):
    return distance_matrix(np.arange(1, n + 1), all_rankings(n), name)[0]


def sized(name, n):
    distance = get_distance(name)
    return distance, min(n, distance.max_items)


@pytest.mark.parametrize("n", [2, 3, 4, 7])
def test_cumulants_match_enumeration(name, n):
    distances = enumerated(name, n)
    weights = np.exp(-np.outer(THETAS, distances))
    z = weights.sum(axis=1)
    mean = weights @ distances / z
    variance = (weights * (distances - mean[:, None]) ** 2).sum(axis=1) / z
    found = get_distance(name).cumulants(THETAS, n)
    np.testing.assert_allclose(found[:, 0], np.log(z), atol=1e-12)
    np.testing.assert_allclose(found[:, 1:], np.column_stack([mean, variance]), rtol=1e-10)


@pytest.mark.parametrize("n", [20, 201, 1000])
def test_both_ends_match_closed_forms(name, n):
    distance, n = sized(name, n)
    flat, sharp = distance.cumulants(np.array([1e-20, 60.0]), n)
    assert flat[0] == pytest.approx(math.lgamma(n + 1), rel=1e-11)
    if name in UNIFORM:
        rtol = 1e-3 if name == "spearman" else 1e-11  # Spearman's is a series for many items
        np.testing.assert_allclose(flat[1:], UNIFORM[name](n), rtol=rtol)
    least, count = NEAREST[name](n)
    assert abs(sharp[0]) < 1e-12
    expected = count * math.exp(-60 * least) * np.array([least, least**2])
    np.testing.assert_allclose(sharp[1:], expected, rtol=1e-9)


@pytest.mark.parametrize("n", [2, 3, 20, 200, 1000])
def test_normaliser_follows_the_cumulants(name, n):
    distance, n = sized(name, n)
    normaliser = Normaliser(functools.partial(distance.cumulants, n_items=n))
    # Hamming's law turns from uniform to sharp within a few per cent of theta = log n.
    theta = np.r_[THETAS, np.geomspace(1e-19, 59, 61), math.log(n) * np.linspace(0.9, 1.1, 21)]
    log_z, mean, variance = distance.cumulants(theta[1:], n).T
    assert normaliser.table.log_z(0.0) == pytest.approx(math.lgamma(n + 1), rel=1e-10)
    assert normaliser.curve.converged
    assert (np.abs(normaliser.log_z(theta[1:]) - log_z) <= 1e-8 * np.maximum(1, log_z)).all()
    np.testing.assert_allclose(normaliser.mean(theta[1:]), mean, rtol=1e-7)
    np.testing.assert_allclose(normaliser.log_variance(theta[1:]), np.log(variance), atol=1e-6)


@pytest.mark.parametrize(("n", "theta"), [(2, 0.4), (3, 1.5), (5, 0), (5, 1e-18), (6, 0.3), (6, 2)])
def test_draws_match_enumeration(name, n, theta):
    weights = np.exp(-theta * enumerated(name, n))
    draws = get_distance(name).draw(np.random.default_rng(n), theta, n, 100_000)
    assert draws.dtype == np.int64
    assert_independent_draws_follow(draws, weights / weights.sum())


@pytest.mark.parametrize("n", [20, 1000])
@pytest.mark.parametrize("theta", [0, 0.003, 1.0, 4.0, 6.9])
def test_long_draws_have_the_right_moments(name, n, theta):
    distance, n = sized(name, n)
    size, identity = 4000 if n < 100 else 200, np.arange(1, n + 1)
    draws = distance.draw(np.random.default_rng(n), theta, n, size)
    assert (np.sort(draws, axis=1) == identity).all()
    _, mean, variance = distance.cumulants(np.array([max(theta, 1e-20)]), n)[0]
    errors = distance.between(draws, identity) - mean
    unseen = 10 / size  # distances too rare for the normal law
    assert abs(errors.mean()) < 4.5 * math.sqrt(variance / size) + unseen
    squares = errors**2
    assert abs(squares.mean() - variance) < 5 * squares.std() / math.sqrt(size) + unseen
    # Every one of these laws is unchanged when both rankings are read from the other end.
    halves = np.abs(draws - identity).reshape(size, 2, -1).sum(axis=2) @ [1, -1]
    assert abs(halves.mean()) <= 4.5 * halves.std() / math.sqrt(size)


@pytest.mark.parametrize("theta", [100, 1e4, 1e308, np.inf])
def test_a_huge_theta_draws_the_consensus(name, theta):
    draws = get_distance(name).draw(np.random.default_rng(0), theta, 9, 50)
    assert (draws == np.arange(1, 10)).all()


def test_draws_follow_the_generator(name):
    draw, rng = get_distance(name).draw, np.random.default_rng(0)
    first, second = draw(rng, 0.01, 8, 5), draw(rng, 0.01, 8, 5)
    assert (first != second).any()
    np.testing.assert_array_equal(first, draw(np.random.default_rng(0), 0.01, 8, 5))
    assert draw(rng, 0.01, 8, 0).shape == (0, 8)
