"""The statistics of the study, on draws whose law is known."""

import numpy as np
import pytest
from scipy import signal, stats

from tests.calibration.ranks import autocorrelation, randomised_ranks, uniformity_pvalue


@pytest.mark.parametrize("chance", [0.0, 0.1, 0.5])
def test_ties_leave_the_ranks_uniform(chance):
    rng = np.random.default_rng(0)
    values = rng.random((8, 20_000)) < chance
    assert stats.kstest(randomised_ranks(rng, values[0], values[1:]), "uniform").pvalue > 1e-3


def test_the_test_keeps_its_level():
    pvalues = np.array([uniformity_pvalue(x) for x in np.random.default_rng(0).random((5000, 500))])
    for level in (0.001, 0.05):
        assert stats.binomtest((pvalues < level).sum(), len(pvalues), level).pvalue > 1e-3


@pytest.mark.parametrize(("shift", "scale"), [(0.35, 1), (0, 0.75), (0, 1.33)])
def test_a_wrong_centre_or_spread_is_found(shift, scale):
    rng = np.random.default_rng(0)
    ranks = randomised_ranks(rng, rng.normal(size=500), rng.normal(shift, scale, (19, 500)))
    assert uniformity_pvalue(ranks) < 1e-4


@pytest.mark.parametrize(("slope", "length"), [(0.0, 7), (0.6, 500)])
def test_autocorrelation(slope, length):
    noise = np.random.default_rng(0).normal(size=(length, 2000))
    draws = signal.lfilter([1], [1, -slope], noise, axis=0)
    draws[:, :100] = 0  # a rank that is certain
    assert autocorrelation(draws) == pytest.approx(6 / np.pi * np.arcsin(slope / 2), abs=0.03)
