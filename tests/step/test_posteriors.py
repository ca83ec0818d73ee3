"""The step against enumeration, for one consensus."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import pymc_mallows as pmm
from pymc_mallows.families.mallows.distances import DISTANCES
from tests.enumeration import all_rankings, assert_chain_mean
from tests.step.exact import (
    DATA,
    RANKINGS,
    THETA,
    assert_joint_law,
    assert_ranking_law,
    log_extended,
    log_jeffreys,
    log_mallows,
    log_z,
    sample,
)

CENTRE = np.array([1, 3, 3, 3.0])


@pytest.mark.parametrize(
    ("centre", "eta"),
    [
        ([1, 2], 0),
        ([1, 2], 0.4),
        ([1, 2, 3], 0),
        ([2.5] * 4, 3),
        ([1, 3, 3, 3], 50),
        ([5, 1, 2, 4, 3], 0),
        ([4.5, 1.5, 2, 4, 3], 0.15),
    ],
)
@pytest.mark.parametrize("tune", [0, 300])
def test_a_prior_alone(centre, eta, tune):
    with pm.Model() as model:
        pmm.ExtendedMallows("rho", centre, eta)
    assert_ranking_law(sample(model, tune=tune)["rho"], log_extended(centre, eta))


@pytest.mark.parametrize("distance", DISTANCES)
def test_each_distance_with_an_expert(distance):
    with pm.Model() as model:
        theta = pmm.JeffreysPrecision("theta", 4, distance)
        rho = pmm.ExtendedMallows("rho", CENTRE, 0.2)
        pmm.Mallows("R", rho, theta, distance, observed=DATA)
    expected = log_mallows(DATA, THETA, distance) + log_extended(CENTRE, 0.2)
    assert_joint_law(sample(model, 4000), expected + log_jeffreys(THETA, 4, distance)[:, None])


PRIORS = {
    "jeffreys": (lambda: pmm.JeffreysPrecision("theta", 4), log_jeffreys(THETA)),
    "zstar": (lambda: pmm.ZStarPrecision("theta", CENTRE, 3), log_z(3 * THETA, CENTRE)),
    "zstar that does not cancel": (
        lambda: pmm.ZStarPrecision("theta", [2, 2, 2, 4], 5),
        log_z(5 * THETA, np.array([2, 2, 2, 4])),
    ),
    "improper zstar": (lambda: pmm.ZStarPrecision("theta", [1, 2, 3, 4], 2), log_z(2 * THETA)),
    "gamma": (lambda: pm.Gamma("theta", 2, 5), stats.gamma(2, scale=0.2).logpdf(THETA)),
    "flat": (lambda: pm.HalfFlat("theta"), 0 * THETA),
    "beta": (lambda: pm.Beta("theta", 2, 9), stats.beta(2, 9).logpdf(THETA)),
    "bounded only above": (
        lambda: pm.TruncatedNormal("theta", 0.1, 0.3, upper=2, initval=0.1),
        stats.norm(0.1, 0.3).logpdf(THETA),
    ),
    "kinked": (
        lambda: pm.Triangular("theta", 0, 0.6, 0.1),
        stats.triang(1 / 6, scale=0.6).logpdf(THETA),
    ),
}


def conjugate_model(make_theta):
    with pm.Model() as model:
        theta = make_theta()
        rho = pmm.ExtendedMallows("rho", CENTRE, 3 * theta)
        pmm.Mallows("R", rho, theta, observed=DATA)
    return model, log_mallows(DATA, THETA) + log_extended(CENTRE, 3 * THETA)


@pytest.mark.parametrize("prior", PRIORS)
def test_any_fixed_prior_in_the_step(prior):
    make_theta, log_prior = PRIORS[prior]
    model, expected = conjugate_model(make_theta)
    step = pmm.PermutationMetropolis(model.free_RVs, model=model)
    assert_joint_law(sample(model, 4000, step=step), expected + log_prior[:, None])


def test_nuts_takes_another_prior_and_keeps_zstar():
    make_theta, log_prior = PRIORS["gamma"]
    model, expected = conjugate_model(make_theta)
    idata = pm.sample(1500, tune=300, chains=2, cores=1, model=model, random_seed=1, quiet=True)
    assert "diverging" in idata.sample_stats
    assert_joint_law(idata.posterior, expected + log_prior[:, None])


def test_several_likelihoods_of_several_distances():
    with pm.Model() as model:
        theta = pmm.JeffreysPrecision("theta", 4)
        rho = pmm.UniformRanking("rho", 4)
        pmm.Mallows("a", rho, theta / 2, observed=DATA[:2])
        pmm.Mallows("b", rho, theta * np.array([1, 3]), observed=DATA[2:4])
        pmm.Mallows("c", rho, 0.7, "hamming", observed=DATA[4])
        pmm.Mallows("d", rho, theta, "kendall", observed=DATA[1:])
    expected = log_mallows(DATA[:2], THETA / 2) + log_mallows(DATA[2], THETA)
    expected += log_mallows(DATA[3], 3 * THETA) + log_mallows(DATA[4], 0.7, "hamming")
    expected += log_mallows(DATA[1:], THETA, "kendall") + log_jeffreys(THETA)[:, None]
    assert_joint_law(sample(model), expected)


def test_a_potential_a_hard_constraint_and_a_regression():
    prices = np.array([0.5, 1.0, 2.5, 2.0])
    with pm.Model() as model:
        theta = pmm.JeffreysPrecision("theta", 4)
        rho = pmm.UniformRanking("rho", 4)
        pmm.Mallows("R", rho, theta, observed=DATA)
        pm.Potential("bonus", 1.5 * pt.eq(rho[3], 1))
        pm.Potential("rule", pt.switch(rho[0] < rho[2], 0, -np.inf))
        pm.Normal("price", 0.6 * rho, 1.0, observed=prices)
    expected = log_mallows(DATA, THETA) + log_jeffreys(THETA)[:, None] + 1.5 * (RANKINGS[:, 3] == 1)
    expected += np.where(RANKINGS[:, 0] < RANKINGS[:, 2], 0, -np.inf)
    expected += stats.norm(0.6 * RANKINGS).logpdf(prices).sum(axis=1)
    assert_joint_law(sample(model, chains=4), expected)


@pytest.mark.parametrize(
    "rearrange", [lambda r: r[::-1], lambda r: 5 - r, lambda r: r[np.array([1, 0, 2, 3])]]
)
def test_a_centre_that_is_a_function_of_the_consensus(rearrange):
    with pm.Model() as model:
        pmm.Mallows("R", rearrange(pmm.UniformRanking("rho", 4)), 0.1, observed=DATA)
    centres = np.array([rearrange(ranking) for ranking in RANKINGS])
    expected = -0.1 * ((centres[:, None] - DATA) ** 2).sum(axis=(1, 2))
    assert_ranking_law(sample(model)["rho"], expected)


def test_a_precision_that_is_a_function_of_our_prior():
    with pm.Model() as model:
        theta = pmm.JeffreysPrecision("theta", 4)
        pmm.Mallows("R", pmm.UniformRanking("rho", 4), theta**2, observed=DATA)
    assert_joint_law(sample(model), log_mallows(DATA, THETA**2) + log_jeffreys(THETA)[:, None])


def test_a_precision_that_depends_on_the_consensus():
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 4)
        pmm.Mallows("R", rho, 0.05 * rho[0], observed=DATA)
    expected = np.diag(log_mallows(DATA, 0.05 * RANKINGS[:, 0]))
    assert_ranking_law(sample(model)["rho"], expected)


def test_a_transform_that_depends_on_the_consensus():
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 3)
        x = pm.Uniform("x", 0, rho[0])
        pm.Normal("y", x, 0.7, observed=2.2)
    upper = all_rankings(3)[:, 0]
    mass = (stats.norm(2.2, 0.7).cdf(upper) - stats.norm(2.2, 0.7).cdf(0)) / upper
    assert_ranking_law(sample(model, step=pm.Slice([x], model=model))["rho"], np.log(mass))


def test_mean_ranks_give_the_posterior_of_the_rankings():
    posterior = sample(pmm.build_model(pmm.MeanRanks(DATA.mean(axis=0), len(DATA))))
    assert_joint_law(posterior, log_mallows(DATA, THETA) + log_jeffreys(THETA)[:, None])


def test_a_very_vague_gamma_keeps_its_mass_near_zero():
    with pm.Model() as model:
        theta = pm.Gamma("theta", 0.02, 1)
        rho = pmm.UniformRanking("rho", 4)
        pmm.Mallows("R", rho, theta, observed=DATA[3:])
        draws = sample(model, step=pmm.PermutationMetropolis([rho, theta]))["theta"]
    tiny = stats.gamma(0.02).cdf([1e-40, THETA[0]])
    rest = np.exp(log_mallows(DATA[3:], THETA)).mean(axis=1) * 24**2 * stats.gamma(0.02).pdf(THETA)
    assert_chain_mean(draws < 1e-40, tiny[0] / (tiny[1] + np.trapezoid(rest, THETA)))


@pytest.mark.parametrize("distance", ["hamming", "cayley"])
def test_modes_that_swaps_cannot_join(distance):
    data = np.repeat([[1, 2, 3, 4, 5], [2, 3, 4, 5, 1], [3, 4, 5, 1, 2]], [101, 100, 100], axis=0)
    with pm.Model() as model:
        rho = pmm.ExtendedMallows("rho", [2, 3, 4, 5, 1], 0.05)
        pmm.Mallows("R", rho, 0.5, distance, observed=data)
    expected = log_mallows(data, 0.5, distance) + log_extended([2, 3, 4, 5, 1], 0.05)
    assert_ranking_law(sample(model)["rho"], expected)
