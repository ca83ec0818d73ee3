"""Posteriors from the tables of sparse answers, against enumeration and exact sums."""

import numpy as np
import pymc as pm
import pytest
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.family import MallowsFamily
from pymc_mallows.families.mallows.sparse import sparse_tables
from pymc_mallows.sampler.routes import Route, choose_route
from pymc_mallows.sampler.sparse_likelihood import TOLERANCE
from tests.answers import as_data
from tests.sparse import (
    SpearmanSums,
    mallows_ranks,
    named_items,
    route_of,
    sparse_data,
    tables_whatever_they_cost,
    uneven_ranks,
)
from tests.step.exact import fit_posterior
from tests.step.test_incomplete import (
    N_ITEMS,
    QUICK,
    THETA,
    assert_posterior,
    fit,
    likelihood,
    simulate,
    slow,
)

FAMILY = MallowsFamily(SPEARMAN)


@pytest.mark.parametrize(
    "distance", ["spearman", slow("kendall"), slow("footrule"), slow("cayley")]
)
def test_exact_tables_give_the_posterior(distance):
    kinds = ("subset",) * 8 + ("complete",) * 2 + ("top",) * 3 * (distance == "kendall")
    answers = simulate(kinds)
    with tables_whatever_they_cost():
        assert route_of(as_data(answers), distance) is Route.TABLES
        idata = fit(answers, distance=distance)
    assert_posterior(idata, likelihood(answers, distance))


def test_groups_with_their_own_consensus_and_scale():
    answers = simulate(("subset",) * 8)
    group = np.array([1, 0, 1, 0, 0, 1, 1, 0])
    with pm.Model(), tables_whatever_they_cost():
        theta = pm.Gamma("theta", 3, 6)
        rho = pmm.UniformRanking("rho", N_ITEMS, shape=(2, N_ITEMS))
        precision = theta * np.array([1.0, 2.0])[group]
        pmm.Mallows("R", rho[group], precision, observed=as_data(answers), keep_latent=False)
        step = pmm.PermutationMetropolis([rho, theta])
        assert Route.TABLES.value in step.describe()
        idata = pm.sample(step=step, **QUICK)
    first, second = (
        likelihood(answers.select(np.flatnonzero(group == g)), "spearman") for g in (0, 1)
    )
    doubled = np.append(second.sum(axis=1)[1::2], np.zeros(len(THETA) // 2))
    idata.posterior["rho"] = idata.posterior["rho"][:, :, 0]
    assert_posterior(idata, first * doubled[:, None])


def exact_log_probs(data, unranked, rho, theta):
    """With the axes (draw, answer). The recursion is interpolated across the narrow posterior."""
    items = named_items(data, unranked)
    if unranked == "unseen" and items.shape[1] > 2:
        marginal = FAMILY.marginal(data.observations)
        assert marginal.is_exact
        return marginal.probabilities(rho[:, None], theta[:, None]).log
    nodes = np.linspace(theta.min(), theta.max(), 5)
    total = 0.0
    for node in nodes:
        sums = SpearmanSums(data.n_items, node)
        log_probs = sums.log_lists if unranked == "below" else sums.log_pairs
        others = nodes[nodes != node]
        lagrange = ((theta[:, None] - others) / (node - others)).prod(axis=1)
        total += lagrange[:, None] * log_probs(rho[:, items] - 1)
    return total


def shifts_from_exact(data, unranked, n_draws):
    """Of theta in sds, and the largest of a rank probability.

    Importance weights take the approximate draws to the exact posterior. Both estimates then share
    their Monte Carlo error, which leaves the approximation's.
    """
    with tables_whatever_they_cost():
        assert route_of(data) is Route.APPROXIMATE_TABLES
        posterior = fit_posterior(data, **QUICK | {"draws": n_draws // 2}).posterior
    rho = posterior["rho"].values.reshape(n_draws, -1).astype(int)
    theta = posterior["theta"].values.ravel()
    observations = data.observations
    tables = sparse_tables(FAMILY.marginal(observations))
    approximate = tables.log_probs(rho, theta, np.arange(observations.n_answers))
    errors = exact_log_probs(data, unranked, rho, theta) - approximate
    change = special.softmax(errors @ observations.multiplicities) - 1 / n_draws
    at_rank = rho[..., None] == np.arange(1, data.n_items + 1)
    return abs(change @ theta) / theta.std(), abs(np.tensordot(change, at_rank, 1)).max()


def nearly_too_many(population, n_items, length, unranked, scaled_theta):
    """Data with about as many answers as the approximation is allowed for, and at most 10^6."""
    rng = np.random.default_rng(3)
    ranks = population(rng, 200_000, n_items, scaled_theta)

    def take(count):
        return sparse_data(rng, ranks[np.arange(count) % len(ranks)], length, unranked)

    pilot = take(300)
    tables = sparse_tables(FAMILY.marginal(pilot.observations))
    shares = pilot.observations.multiplicities / 300
    count = 10**6
    while tables.largest_theta(count * shares, TOLERANCE) < scaled_theta / n_items**2 / 2:
        count = int(count / 1.5)
    with tables_whatever_they_cost():
        while route_of(data := take(count)) is not Route.APPROXIMATE_TABLES:
            count = int(count / 1.5)
    return data


@pytest.mark.parametrize(
    ("n_items", "length", "unranked", "n_assessors"),
    [(15, 2, "unseen", 50_000), (11, 4, "unseen", 150), (16, 3, "below", 10_000)],
)
def test_approximate_tables_barely_move_the_posterior(n_items, length, unranked, n_assessors):
    rng = np.random.default_rng(3)
    data = sparse_data(rng, uneven_ranks(rng, n_assessors, n_items, 4), length, unranked)
    in_theta, in_ranks = shifts_from_exact(data, unranked, n_draws=300)
    assert in_theta < 0.2
    assert in_ranks < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("population", [mallows_ranks, uneven_ranks])
@pytest.mark.parametrize("scaled_theta", [4, 12])
@pytest.mark.parametrize(
    ("n_items", "length", "unranked"),
    [(18, 2, "unseen"), (13, 4, "unseen"), (14, 7, "unseen"), (20, 3, "below"), (20, 6, "below")],
)
def test_they_do_so_up_to_their_limit(n_items, length, unranked, scaled_theta, population):
    data = nearly_too_many(population, n_items, length, unranked, scaled_theta)
    in_theta, in_ranks = shifts_from_exact(data, unranked, n_draws=600)
    print(f"{data.n_assessors} answers: theta {in_theta:.3f} sd, ranks {in_ranks:.4f}")
    assert in_theta < 0.2
    assert in_ranks < 0.03


def agreeing_pairs(scaled_theta):
    rng = np.random.default_rng(4)
    return sparse_data(rng, mallows_ranks(rng, 3000, 20, scaled_theta), 2, "unseen")


def test_answers_that_agree_too_well_are_not_approximated():
    for scaled_theta, route in ((8, Route.APPROXIMATE_TABLES), (60, Route.LATENT)):
        observations = agreeing_pairs(scaled_theta).observations
        arguments = (FAMILY.marginal(observations), observations.multiplicities)
        assert choose_route(*arguments, 1, "auto", is_alone=True) is route
        assert choose_route(*arguments, 2, "auto", is_alone=True) is Route.LATENT
        assert choose_route(*arguments, 1, "auto", is_alone=False) is Route.LATENT


def test_the_user_can_refuse_the_approximation():
    data = agreeing_pairs(8)
    assert route_of(data, method="latent") is Route.LATENT
    assert route_of(data, keep_latent=True) is Route.LATENT
    with pytest.raises(pmm.RankingError, match="too many rankings open"):
        route_of(data, method="exact")


def test_a_prior_that_pushes_theta_past_the_tables_is_reported():
    prior = pm.Gamma.dist(mu=0.3, sigma=0.001)
    with pytest.warns(UserWarning, match='reached that limit.*method="latent"'):
        fit_posterior(agreeing_pairs(8), theta_prior=prior, **QUICK | {"draws": 20, "tune": 50})
