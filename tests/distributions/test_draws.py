"""Random draws, through PyMC."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import pymc_mallows as pmm
from pymc_mallows.families.mallows.distances import DISTANCES
from tests.enumeration import assert_independent_draws_follow, distance_matrix
from tests.step.exact import DATA, RANKINGS, THETA, log_extended, log_jeffreys, log_mallows

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as Numba's object mode


def draw(law):
    return pm.draw(law, random_seed=1, mode="FAST_COMPILE")


@pytest.mark.parametrize("distance", DISTANCES)
def test_mallows_with_a_batch_of_each_parameter(distance):
    rhos, thetas = np.array([[2, 4, 1, 3], [3, 1, 2, 4]]), np.array([0, 0.4])
    draws = draw(pmm.Mallows.dist(rhos, thetas[:, None], distance, shape=(4000, 2, 2, 4)))
    for t, r in np.ndindex(2, 2):
        expected = np.exp(log_mallows(rhos[r], thetas[t], distance))
        assert_independent_draws_follow(draws[:, t, r], expected)


def test_extended_mallows_and_uniform():
    centres = np.array([[3, 1, 3, 3], [2, 4, 1, 3.0]])
    draws = draw(pmm.ExtendedMallows.dist(centres, 0.3, shape=(4000, 2, 4)))
    for row, centre in enumerate(centres):
        assert_independent_draws_follow(draws[:, row], np.exp(log_extended(centre, 0.3)))
    assert_independent_draws_follow(draw(pmm.UniformRanking.dist(4, size=4000)), np.ones(24) / 24)


def test_jeffreys():
    mass = np.cumsum(np.exp(log_jeffreys(THETA)) * THETA)
    cdf = (mass - np.diff(mass, prepend=0) / 2) / mass[-1]
    draws = draw(pmm.JeffreysPrecision.dist(4, size=20_000))
    assert stats.kstest(draws, lambda x: np.interp(x, THETA, cdf)).pvalue > 1e-3


def test_zstar_is_a_mixture_of_exponentials():
    centre = np.array([1, 3, 3, 3.0])
    rates = 5 * distance_matrix(RANKINGS, centre)[:, 0]
    draws = draw(pmm.ZStarPrecision.dist(centre, 5, size=20_000))
    survival = np.exp(-np.outer(draws, rates)) @ (1 / rates) / (1 / rates).sum()
    assert stats.kstest(survival, "uniform").pvalue > 1e-3


@pytest.mark.parametrize(("rho0", "n0"), [([1, 2, 3], 2), ([1, 2.5, 2.5], 0)])
def test_an_improper_zstar_has_no_prior_draws(rho0, n0):
    with pm.Model(), pytest.raises(ValueError, match=r"improper.*JeffreysPrecision"):
        pmm.ZStarPrecision("theta", rho0, n0)
        pm.sample_prior_predictive(2)


@pytest.mark.parametrize("size", [None, 0, 3, (2, 3)])
def test_shapes(size):
    batch = () if size is None else tuple(np.atleast_1d(size))
    assert draw(pmm.Mallows.dist([2, 1], 1.0, size=size)).shape == (*batch, 2)
    assert draw(pmm.ExtendedMallows.dist([2, 1], 1.0, size=size)).shape == (*batch, 2)
    assert draw(pmm.UniformRanking.dist(2, size=size)).shape == (*batch, 2)
    assert np.shape(draw(pmm.JeffreysPrecision.dist(2, size=size))) == batch
    assert np.shape(draw(pmm.ZStarPrecision.dist([1.5, 1.5], 1, size=size))) == batch


def test_predictive_sampling_in_the_default_backend():
    with pm.Model(coords={"item": list("abcd"), "assessor": range(5)}):
        theta = pmm.JeffreysPrecision("theta", 4)
        rho = pmm.ExtendedMallows("rho", [1, 3, 3, 3], 2 * theta, dims="item")
        ranks = pm.Data("ranks", DATA, dims=("assessor", "item"))
        pmm.Mallows("R", rho, theta, observed=ranks, dims=("assessor", "item"))
        prior = pm.sample_prior_predictive(2000, random_seed=1)
        assert prior.prior.equals(pm.sample_prior_predictive(2000, random_seed=1).prior)

        pm.set_data({"ranks": DATA[:2]}, coords={"assessor": range(2)})
        given = prior.prior.to_dataset().assign(theta=lambda x: 0 * x["theta"] + 0.2)
        predicted = pm.sample_posterior_predictive(given, random_seed=1, progressbar=False)
    assert prior.prior_predictive["R"].shape == (1, 2000, 5, 4)
    order = np.argsort(given["rho"].values)[:, :, None]
    about_identity = np.take_along_axis(predicted.posterior_predictive["R"].values, order, axis=-1)
    assert_independent_draws_follow(about_identity, np.exp(log_mallows(RANKINGS[0], 0.2)))
