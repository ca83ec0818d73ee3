import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from pymc_mallows.frequentist.nulls import GeometricSumNull
from pymc_mallows.frequentist.ratio import BracketedRatioNull, ExactRatioNull, exact_sum
from pymc_mallows.frequentist.tails import SumLaw, log_binomial_tail, log_geometric


def exact_log_tails(copies, top, phi):
    """From the integer coefficients of (1 + x + ... + x^top)^copies."""
    ways = np.ones(1, object)
    for _ in range(copies):
        running = np.cumsum(np.concatenate([ways, np.zeros(top, object)]))
        ways = running - np.concatenate([np.zeros(top + 1, object), running[: -top - 1]])
    logs = np.array([math.log(w) for w in ways]) + np.arange(len(ways)) * np.log(phi)
    tails = np.logaddexp.accumulate(logs[::-1])[::-1]
    return tails - tails[0]


@pytest.mark.parametrize(
    ("copies", "top", "phi"), [(600, 9, 0.3), (300, 5, 1.0), (40, 99, 0.95), (200, 3, 1e-6)]
)
def test_tails_match_integer_coefficients_far_past_underflow(copies, top, phi):
    exact = exact_log_tails(copies, top, phi)
    null = GeometricSumNull(copies, top, phi)
    counts = np.linspace(0, copies * top, 150).astype(int)
    found = [null.log_tail(count) for count in counts]
    np.testing.assert_allclose(found, exact[counts], atol=1e-9, rtol=1e-12)
    for alpha in (0.999, 0.05, 1e-30):
        count, gamma = null.critical_count(alpha)
        at_least, beyond = np.exp(exact[count : count + 2])
        assert beyond <= alpha < at_least
        assert beyond + gamma * (at_least - beyond) == pytest.approx(alpha, rel=1e-8, abs=0)


@given(st.integers(1, 30), st.integers(1, 6), st.floats(1e-9, 1))
def test_small_sums_match_integer_coefficients(copies, top, phi):
    law = SumLaw(log_geometric(phi, top), copies)
    found = [law.log_tail(total) for total in range(copies * top + 1)]
    np.testing.assert_allclose(found, exact_log_tails(copies, top, phi), atol=1e-9)


@pytest.mark.parametrize(("trials", "rate"), [(10**6, 0.5), (5000, 0.5), (900, 0.01), (50, 1e-9)])
def test_binomial_tails_never_underflow(trials, rate):
    logs = stats.binom.logpmf(np.arange(trials + 1), trials, rate)
    counts = np.linspace(0, trials, 201).astype(int)
    exact = np.logaddexp.accumulate(logs[::-1])[::-1][counts]
    assert exact.min() < -1000
    found = log_binomial_tail(counts, trials, np.log(rate))
    np.testing.assert_allclose(found, exact, atol=1e-7, rtol=1e-11)


def test_unequal_margins_that_tie_exactly_get_one_pvalue():
    first = np.array([1, 3, 3, 3, 3, 3])
    second = np.array([2, 2, 2, 2, 2, 3])
    null = ExactRatioNull(3, 6, 0.5)
    assert null.log_tails(first) == null.log_tails(second)


def test_a_swamped_term_still_counts():
    null = ExactRatioNull(100, 2, 0.3)
    assert null.log_tails(np.array([30, 71])).lower < null.log_tails(np.array([30, 70])).lower
    assert Fraction(exact_sum([1], 2, 0.3), exact_sum([0], 2, 0.3)) == Fraction(9, 100)


@pytest.mark.parametrize("phi", [0.01, 0.5, 0.9, 0.99])
@pytest.mark.parametrize(("trials", "rivals"), [(150, 2), (25, 3), (8, 6), (2, 25), (300, 1)])
def test_the_bracket_holds_the_exact_pvalue(trials, rivals, phi):
    exact = ExactRatioNull(trials, rivals, phi)
    bracket = BracketedRatioNull(trials, rivals, phi)
    rng = np.random.default_rng(1)
    for rate in (0.0, 0.2, 0.5, 1 / (1 + phi), 0.9, 1.0):
        counts = rng.binomial(trials, rate, rivals)
        lower, upper, _ = bracket.log_tails(counts)
        truth = exact.log_tails(counts).lower
        assert lower <= truth + 1e-12
        assert truth <= upper + 1e-12
        assert upper - lower < 0.1 or phi > 0.9  # near 1, distinct sums crowd into one cell
    if rivals <= 3:
        lower, upper = bracket.power(0, phi, 0.05, False)
        assert lower - 1e-9 <= exact.power(0, phi, 0.05, False).lower <= upper + 1e-9
        assert bracket.critical(0.05).value >= exact.critical(0.05).value - 1e-9


@pytest.mark.parametrize(("rivals", "phi"), [(9, 0.5), (9, 0.98), (99, 0.9)])
def test_a_large_bracket_is_narrow_and_agrees_with_simulation(rivals, phi):
    null = BracketedRatioNull(5000, rivals, phi)
    rng = np.random.default_rng(2)
    rates = np.append(phi, np.ones(rivals - 1)) / (1 + phi)
    counts = rng.binomial(5000, rates, (20_000, rivals))
    sums = special.logsumexp(2 * counts * np.log(phi), axis=1)
    observed = np.argsort(sums)[2000]
    lower, upper, _ = null.log_tails(counts[observed])
    assert upper - lower < 0.01
    # The simulation cannot order the outcomes that share the smallest count, about 0.005 of all.
    assert np.exp(upper) == pytest.approx(0.1, abs=4 * 0.0022 + 0.005)
