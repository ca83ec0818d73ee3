import math

import numpy as np
import pytest
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.families.mallows import spearman_series
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.summation import exact_solution
from tests.benchmarks import spearman_tables
from tests.enumeration import all_rankings
from tests.reference import reference

SPEARMAN = get_distance("spearman")


@pytest.mark.parametrize("n", range(2, 9))
def test_cumulants_match_enumeration(n):
    distance = ((all_rankings(n) - np.arange(1, n + 1)) ** 2).sum(axis=1)
    theta = np.array([0, 1e-20, 1e-3, 0.1, 2, 60])
    law = special.softmax(-np.outer(theta, distance), axis=1)
    mean = law @ distance
    variance = (law * (distance - mean[:, None]) ** 2).sum(axis=1)
    log_z = np.log1p(np.exp(-np.outer(theta, distance[1:])).sum(axis=1))
    np.testing.assert_allclose(SPEARMAN.cumulants(theta, n).T, [log_z, mean, variance], rtol=1e-12)


@pytest.mark.parametrize("n", [9, 20, 21, 37, 200, 1000])
def test_both_limits(n):
    (uniform, sharp), spread = SPEARMAN.cumulants(np.array([1e-20, 60.0]), n), n**3 - n
    np.testing.assert_allclose(uniform[0], math.lgamma(n + 1), rtol=1e-13)
    np.testing.assert_allclose(uniform[1:], [spread / 6, spread**2 / (36 * (n - 1))], rtol=1e-5)
    np.testing.assert_allclose(sharp, (n - 1) * math.exp(-120) * np.array([1, 2, 4]), rtol=1e-10)


@pytest.mark.parametrize("n", [20, 21, 24, 60, 1000])
def test_the_moments_are_the_slopes_of_log_z_across_the_regimes(n):
    theta, step = np.geomspace(1 / n**2, 3, 300), 1e-5
    slopes = SPEARMAN.cumulants(theta * (1 - step), n) - SPEARMAN.cumulants(theta * (1 + step), n)
    moments = SPEARMAN.cumulants(theta, n)[:, 1:]
    np.testing.assert_allclose(slopes[:, :2] / (2 * step * theta[:, None]), moments, rtol=2e-5)
    normaliser = SPEARMAN.normaliser(n)
    np.testing.assert_allclose(normaliser.mean(theta), moments[:, 0], rtol=1e-9)
    assert normaliser.curve.converged


@pytest.mark.parametrize(("n", "theta"), [(21, 0.18), (25, 0.14), (60, 0.19), (1000, 0.4)])
def test_many_items_match_the_lattice(n, theta):
    exact = exact_solution(Centre(np.arange(1.0, n + 1)), theta).log_total
    assert pmm.log_partition(theta, n) == pytest.approx(exact, abs=5e-7 * n)


def test_the_reference_values():
    cases = reference("normalisers")
    for case in cases["log_z"]:
        found = pmm.log_partition(case["theta"], case["n"])
        assert found == pytest.approx(case["log_z"], abs=case["tolerance"] / 10)
    for case in cases["log_zstar"]:
        found = pmm.log_partition_extended(case["eta"], case["rho0"])
        assert found == pytest.approx(case["log_zstar"], abs=case["tolerance"] / 10)


def test_the_shipped_counts():
    with np.load(spearman_series.TABLES) as tables:
        assert (tables["counts_12"] == spearman_tables.count_distances(12)).all()
        for n in range(2, 21):
            counts = tables[f"counts_{n}"].tolist()
            assert sum(counts) == math.factorial(n) and counts == counts[::-1]


@pytest.mark.slow
def test_the_shipped_series_can_be_regenerated():
    with np.load(spearman_series.TABLES) as tables:
        series = spearman_tables.fit_series({n: tables[f"counts_{n}"] for n in range(2, 21)})
        np.testing.assert_allclose(tables["series"], series, atol=1e-8)
        np.testing.assert_allclose(tables["line"], spearman_tables.fit_line(series), atol=1e-6)
