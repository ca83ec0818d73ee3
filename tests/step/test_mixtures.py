"""Every way that the step samples a mixture, against enumeration."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import special, stats

import pymc_mallows as pmm
from pymc_mallows import costs
from pymc_mallows.sampler.modes.jumps import ModeJumps
from tests.enumeration import DISTANCES, assert_chain_mean
from tests.mixtures import (
    RANKINGS,
    THETA,
    assert_posterior,
    laws,
    log_extended,
    log_jeffreys,
    posterior,
)
from tests.step.exact import fit_posterior

FEW = pmm.Rankings.from_ranks(RANKINGS[[0, 1, 3, 4, 5]], counts=[6, 2, 1, 1, 4])
PARTS = pmm.Rankings.from_orderings(
    [[1], [1], [1, 2, 3], [3], [3, 2, 1], [2], [1], [3]], items=[1, 2, 3], unranked="below"
)
QUIET = {
    "cores": 1,
    "chains": 2,
    "tune": 150,
    "random_seed": 1,
    "quiet": True,
    "compute_convergence_checks": False,
}
slow = pytest.mark.slow


@pytest.fixture
def as_if_large(monkeypatch):
    """Only the moves that large data rely on: with labels, by Newton, and between modes."""
    monkeypatch.setattr(costs, "SMALL_MIXTURE_ROUND", 0)
    monkeypatch.setattr(costs, "MOST_UNLABELLED_WORK", 0)
    monkeypatch.setattr(costs, "MIXTURE_SEARCH", 0)


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(costs, "LATENT_MIXTURE_SEARCH", 0)
    monkeypatch.setattr(costs, "MIXTURE_SEARCH", 0)


@pytest.mark.parametrize(
    ("distance", "large"),
    [(x, False) for x in DISTANCES]
    + [pytest.param(x, True, marks=[slow] * (x != "spearman")) for x in DISTANCES],
)
def test_fit_matches_enumeration(distance, large, request):
    if large:
        request.getfixturevalue("as_if_large")
    idata = fit_posterior(FEW, clusters=2, distance=distance, draws=750, **QUIET)
    assert_posterior(idata.posterior, posterior(FEW, distance))


def test_jumps_weigh_modes_that_swaps_cannot_connect(monkeypatch):
    data = pmm.Rankings.from_ranks(RANKINGS[[0, 3, 4]], counts=[32, 30, 29])
    monkeypatch.setattr(costs, "MIXTURE_SEARCH", 16e9)
    jump = ModeJumps.jump
    moved = []

    def counted(self, target, rng):
        moved.append(jump(self, target, rng))

    monkeypatch.setattr(ModeJumps, "jump", counted)
    idata = fit_posterior(data, clusters=2, draws=1000, **QUIET)
    assert np.mean(moved) > 0.1
    assert_posterior(idata.posterior, posterior(data))


@pytest.mark.parametrize("large", [pytest.param(False, marks=slow), True])
def test_priors_for_each_cluster_keep_their_labels(large, request):
    if large:
        request.getfixturevalue("as_if_large")
    prior = [pmm.ConsensusPrior([3, 1.5, 1.5], n0=2), None]
    theta_prior = [pm.Gamma.dist(2, 3), "jeffreys"]
    options = {"prior": prior, "theta_prior": theta_prior, "weights_prior": [2, 3]}
    idata = fit_posterior(FEW, clusters=2, draws=2000, **options, **QUIET)
    first = log_extended([3, 1.5, 1.5], 2 * THETA) + stats.gamma.logpdf(THETA, 2, scale=1 / 3)
    expected = posterior(FEW, priors=[first, log_jeffreys("spearman")], concentration=(2, 3))
    assert_posterior(idata.posterior, expected, labelled=True)


@slow
def test_priors_of_mixed_strengths_and_updates():
    seen = pmm.MeanRanks([1, 2.5, 2.5], n_assessors=2)
    prior = [
        pmm.ConsensusPrior([3, 2, 1], eta=0.3),
        pmm.ConsensusPrior([1, 2, 3], n0=1).update(seen),
    ]
    idata = fit_posterior(FEW, clusters=2, prior=prior, draws=2000, **QUIET)
    first, second = log_extended([3, 2, 1], 0.3), log_extended([1, 2, 3], THETA)
    second = second + np.log(laws("spearman")[..., :2]).sum(axis=-1)
    priors = [x + log_jeffreys("spearman") for x in (first, second)]
    assert_posterior(idata.posterior, posterior(FEW, priors=priors), labelled=True)


@pytest.mark.parametrize("method", [pytest.param("exact", marks=slow), "latent"])
@pytest.mark.parametrize(
    "distance",
    ["spearman", "kendall", pytest.param("cayley", marks=slow)],
)
def test_incomplete_answers(method, distance):
    idata = fit_posterior(PARTS, clusters=2, method=method, distance=distance, draws=500, **QUIET)
    assert_posterior(idata.posterior, posterior(PARTS, distance))


def test_incomplete_answers_whose_sums_are_too_dear_for_jumps(monkeypatch):
    monkeypatch.setattr(costs, "CHEAP_MIXTURE_SUMS", 0)
    monkeypatch.setattr(costs, "LATENT_MIXTURE_SEARCH", 2e9)
    idata = fit_posterior(PARTS, clusters=2, method="latent", draws=500, **QUIET)
    assert_posterior(idata.posterior, posterior(PARTS))


def test_jumps_weigh_the_modes_of_a_mixture_of_latent_rankings(monkeypatch):
    monkeypatch.setattr(costs, "LATENT_MIXTURE_SEARCH", 2e9)
    lists = pmm.Rankings.from_orderings([[1], [2], [3]], counts=[32, 30, 29], unranked="below")
    idata = fit_posterior(lists, clusters=2, method="latent", draws=500, **QUIET)
    assert_posterior(idata.posterior, posterior(lists))


def written(data, observe, **options):
    with pm.Model() as model:
        weights = pm.Dirichlet("weights", [1, 1])
        theta = pmm.JeffreysPrecision("theta", 3, shape=2)
        rho = pmm.UniformRanking("rho", 3, shape=(2, 3))
        observe(weights, rho, theta, data)
        if options.pop("nuts", False):
            options["step"] = pm.NUTS([weights, theta])
        return model, pm.sample(**(QUIET | options)).posterior


def ours(weights, rho, theta, data, **options):
    pmm.MallowsMixture("R", weights, rho, theta, observed=data, **options)


def test_sample_gives_dirichlet_weights_to_the_step():
    model, draws = written(FEW, ours, draws=500)
    assert len(pmm.PermutationMetropolis(model=model).vars) == 3
    assert_posterior(draws, posterior(FEW))


@slow
@pytest.mark.parametrize(("data", "method"), [(FEW, "auto"), (PARTS, "exact"), (PARTS, "latent")])
def test_nuts_can_take_the_weights_and_precisions(data, method):
    _, draws = written(data, lambda *x: ours(*x, method=method), draws=2000, nuts=True)
    assert_posterior(draws, posterior(data))


@slow
@pytest.mark.parametrize("stacked", [False, True])
def test_pymc_mixture_of_mallows(stacked):
    def observe(weights, rho, theta, data):
        parts = [pmm.Mallows.dist(rho[k], theta[k]) for k in range(2)]
        parts = pmm.Mallows.dist(rho, theta) if stacked else parts
        pm.Mixture("R", weights, parts, observed=data.to_numpy())

    assert_posterior(written(FEW, observe, draws=2000)[1], posterior(FEW))


@pytest.mark.parametrize("own", [pytest.param(True, marks=slow), False])
def test_a_latent_mixture_starts_at_a_ranking_and_moves(own):
    with pm.Model():
        if own:
            rho = pmm.MallowsMixture("rho", [0.5, 0.5], RANKINGS[[0, 5]], [0.5, 0.2])
        else:
            parts = [pmm.Mallows.dist(RANKINGS[0], 0.5), pmm.Mallows.dist(RANKINGS[5], 0.2)]
            rho = pm.Mixture("rho", [0.5, 0.5], parts)
        pmm.Mallows("R", rho, 0.3, observed=RANKINGS[[1]])
        draws = pm.sample(draws=750, **QUIET).posterior["rho"].values
    law = laws("spearman", np.array([0.5, 0.2, 0.3]))
    expected = (law[0, 0] + law[5, 1]) * law[:, 2, 1]
    assert_chain_mean((draws[..., None, :] == RANKINGS).all(axis=-1), expected / expected.sum())


@pytest.mark.parametrize("large", [False, True])
def test_weights_for_each_assessor_and_one_precision(large, request):
    if large:
        request.getfixturevalue("as_if_large")
    share = np.linspace(1, 0, len(FEW))
    with pm.Model():
        theta = pmm.JeffreysPrecision("theta", 3)
        rho = pmm.UniformRanking("rho", 3, shape=(2, 3))
        pmm.MallowsMixture("R", np.column_stack([share, 1 - share]), rho, theta, observed=FEW)
        draws = pm.sample(draws=500, **QUIET).posterior
    chances = laws("spearman")[..., (FEW.to_numpy()[:, None] == RANKINGS).all(-1).argmax(1)]
    joint = np.log(chances[:, None] * share + chances * (1 - share)).sum(axis=-1)
    joint = special.softmax(joint + log_jeffreys("spearman") + np.log(THETA))
    is_rho = (draws["rho"].values[..., None, :] == RANKINGS).all(axis=-1)
    assert_chain_mean(is_rho, np.array([joint.sum(axis=(1, 2)), joint.sum(axis=(0, 2))]))
    assert_chain_mean(np.exp(-draws["theta"]), joint.sum(axis=(0, 1)) @ np.exp(-THETA))


@slow
@pytest.mark.parametrize(("data", "method"), [(FEW, "auto"), (PARTS, "exact"), (PARTS, "latent")])
def test_a_potential_on_the_consensuses(data, method):
    def observe(weights, rho, theta, data):
        ours(weights, rho, theta, data, method=method)
        pm.Potential("first", -0.7 * pt.sqr(rho[0, 0]))

    priors = [log_jeffreys("spearman") - x * RANKINGS[:, :1] ** 2 for x in (0.7, 0)]
    draws = written(data, observe, draws=4000)[1]
    assert_posterior(draws, posterior(data, priors=priors), labelled=True)


@slow
@pytest.mark.parametrize("method", ["exact", "latent"])
def test_pairs_with_mistakes(method):
    pairs = [(1, 1, 2), (1, 2, 3), (1, 3, 1), (2, 1, 2), (2, 1, 3), (3, 3, 1), (3, 2, 1), (4, 1, 3)]
    data = pmm.Rankings.from_pairs(pairs, allow_cycles=True)
    draws = written(data, lambda *x: ours(*x, mistake=0.1, method=method), draws=2000)[1]
    assert_posterior(draws, posterior(data, mistake=0.1))


def test_an_improper_prior_is_refused():
    with pm.Model(), pytest.raises(pmm.RankingError, match="cluster can be empty"):
        theta = pmm.ZStarPrecision("theta", [1, 2, 3], 0, shape=2)
        ours([0.5, 0.5], pmm.UniformRanking("rho", 3, shape=(2, 3)), theta, FEW)
        pmm.PermutationMetropolis()
