"""``az.compare`` of LOO results whose terms are too small for ``exp``."""

import copy
import dataclasses
import pickle

import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from arviz_stats.utils import ELPDDataLOO
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.models.stacking import StackableLOO

pytestmark = pytest.mark.filterwarnings("ignore:Pareto k", "ignore:With clusters")


def stacking_weights(results):
    """The maximum of the stacked log score, by EM in logarithms."""
    terms = np.array([result.elpd_i for result in results.values()])
    weights = np.full(len(terms), 1 / len(terms))
    for _ in range(5000):
        weights = special.softmax(terms + np.log(weights[:, None] + 1e-300), axis=0).mean(axis=1)
    return weights


def assert_right_comparison(results):
    table = az.compare(results, round_to="none").loc[list(results)]
    terms = np.array([result.elpd_i for result in results.values()])
    gaps = terms - terms[terms.sum(axis=1).argmax()]
    root = np.sqrt(terms.shape[1])
    np.testing.assert_allclose(table["weight"], stacking_weights(results), atol=0.005)
    np.testing.assert_allclose(table["elpd"], terms.sum(axis=1))
    np.testing.assert_allclose(table["se"], root * terms.std(axis=1, ddof=1))
    np.testing.assert_allclose(table["elpd_diff"], gaps.sum(axis=1), atol=1e-6)
    np.testing.assert_allclose(table["dse"], root * gaps.std(axis=1), atol=1e-6)
    return table


def made_up(level, kind=StackableLOO):
    """Three models of 120 answers about ``level``, each best for some of them."""
    noise = np.random.default_rng(0).normal([[0], [-0.5], [-1]], 1.5, (3, 120))
    return {
        name: kind(
            elpd=terms.sum(),
            se=np.sqrt(120) * terms.std(ddof=1),
            p=1.0,
            n_samples=1000,
            n_data_points=120,
            scale="log",
            warning=False,
            good_k=0.7,
            elpd_i=xr.DataArray(terms),
        )
        for name, terms in zip("abc", level + noise, strict=True)
    }


def test_rankings_of_two_hundred_items():
    rows = pm.draw(pmm.Mallows.dist(np.arange(1, 201), 0.02, "kendall", size=30), random_seed=1)
    options = {"chains": 1, "tune": 100, "draws": 200, "compute_convergence_checks": False}
    comparison = pmm.compare_clusters(
        rows, [1, 2], distance="kendall", cores=1, random_seed=1, quiet=True, **options
    )
    results = {clusters: pmm.loo(idata) for clusters, idata in comparison.fits.items()}
    assert np.median(np.maximum(results[1].elpd_i, results[2].elpd_i)) < -745
    table = assert_right_comparison(results)
    assert abs(table["weight"][1] - 0.5) > 0.05
    columns = ["elpd", "elpd_diff", "dse"]
    np.testing.assert_allclose(comparison.table[columns], table[columns], atol=1e-6)


@pytest.mark.parametrize(
    "level",
    [-20, -740, -6000, np.append(np.full(119, -5), -3000), np.linspace(-6000, -10, 120)],
    ids=["ordinary", "subnormal", "1000 items", "an outlier", "lists of all lengths"],
)
def test_terms_of_any_size(level):
    results = made_up(level)
    assert_right_comparison(results)
    assert_right_comparison(pickle.loads(pickle.dumps(results)))
    assert_right_comparison(results)  # comparing left them as they were


@pytest.mark.parametrize("method", ["BB-pseudo-BMA", "pseudo-BMA"])
def test_the_other_methods_are_unchanged(method):
    level = np.linspace(-900, -700, 120)
    ours = az.compare(made_up(level), method, round_to="none")
    theirs = az.compare(made_up(level, ELPDDataLOO), method, round_to="none")
    np.testing.assert_allclose(ours[["weight", "se", "dse"]], theirs[["weight", "se", "dse"]])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_result_of_arviz_among_ours_keeps_its_difference():
    results = made_up(-900) | {"b": made_up(-900, ELPDDataLOO)["b"]}
    with pytest.warns(UserWarning, match="every model with pmm.loo"):
        table = az.compare(results, round_to="none")
    assert table["elpd_diff"]["b"] == pytest.approx(results["b"].elpd - results["a"].elpd)


def test_copies_of_a_result_keep_its_terms():
    results = made_up(-900)
    for copied in (
        copy.deepcopy(results["a"]),
        copy.deepcopy(list(results.values()))[0],
        copy.deepcopy(results)["a"],
        dataclasses.replace(results["a"], warning=True),
    ):
        xr.testing.assert_identical(copied.elpd_i, results["a"].elpd_i)
