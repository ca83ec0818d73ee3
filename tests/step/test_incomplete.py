"""Posteriors from incomplete answers, against enumeration, through every route."""

import functools

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats

import pymc_mallows as pmm
from pymc_mallows.families.mallows.distances import DISTANCES
from tests.answers import KINDS, agreement, as_data, hide, stack
from tests.enumeration import all_rankings, assert_chain_mean, distance_matrix
from tests.reference import reference
from tests.step.exact import fit_posterior

N_ITEMS = 5
RANKINGS = all_rankings(N_ITEMS)
THETA = np.linspace(0.004, 4, 500)
MISTAKE = np.linspace(0.00625, 0.49375, 40)
QUICK = {"cores": 1, "chains": 2, "tune": 200, "draws": 1500, "random_seed": 1, "quiet": True}
QUICK |= {"compute_convergence_checks": False}
slow = functools.partial(pytest.param, marks=pytest.mark.slow)


@functools.cache
def laws(distance):
    """P(ranking | rho, theta), with the axes (theta, rho, ranking)."""
    return special.softmax(-THETA[:, None, None] * distance_matrix(RANKINGS, RANKINGS, distance), 2)


def simulate(kinds, seed=0):
    rng = np.random.default_rng(seed)
    ranks = RANKINGS[rng.choice(120, len(kinds), p=laws("spearman")[15, 40])]
    sizes = rng.integers(2, 4, len(kinds))
    return stack([hide(rng, *row) for row in zip(ranks, kinds, sizes, strict=True)])


def likelihood(answers, distance, mistake=0.0):
    """With the axes (theta, rho)."""
    return (laws(distance) @ agreement(answers, mistake).T).prod(axis=2)


def assert_posterior(idata, weights):
    """``weights`` is the likelihood, under a uniform rho and a Gamma(3, 6) theta."""
    weights = weights * stats.gamma.pdf(THETA, 3, scale=1 / 6)[:, None]
    weights /= weights.sum()
    at_rank = RANKINGS[..., None] == np.arange(1, N_ITEMS + 1)
    drawn = idata.posterior["rho"].values[..., None] == np.arange(1, N_ITEMS + 1)
    assert_chain_mean(drawn, np.tensordot(weights.sum(axis=0), at_rank, 1))
    assert_chain_mean(idata.posterior["theta"], weights.sum(axis=1) @ THETA)
    return weights


def fit(answers, **options):
    return fit_posterior(as_data(answers), theta_prior=pm.Gamma.dist(3, 6), **QUICK | options)


def each_kind(distance, kind, method):
    """Under the other distances, only the answers of all kinds together are a quick test."""
    is_quick = distance == "spearman" or kind == "mixed"
    return (pytest.param if is_quick else slow)(distance, kind, method)


@pytest.mark.parametrize(
    ("distance", "kind", "method"),
    [
        each_kind(distance, kind, method)
        for distance in DISTANCES
        for kind in [*KINDS[1:], "mixed"]
        for method in ("exact", "latent")
    ],
)
def test_each_kind_of_answer(distance, kind, method):
    answers = simulate(KINDS + ("complete",) * 4 if kind == "mixed" else (kind,) * 6)
    assert_posterior(fit(answers, distance=distance, method=method), likelihood(answers, distance))


@pytest.mark.parametrize(
    ("distance", "method"),
    [
        ("spearman", "latent"),
        ("spearman", "exact"),
        slow("kendall", "latent"),
        slow("cayley", "exact"),
    ],
)
def test_mistakes(distance, method):
    answers = simulate(("pairs",) * 6 + ("cycles",) * 2)
    idata = fit(answers, distance=distance, method=method, mistakes=True)
    joint = np.array([likelihood(answers, distance, x) * (1 - x) ** 2 for x in MISTAKE])
    assert_posterior(idata, joint.sum(axis=0))
    weights = joint.sum(axis=2) @ stats.gamma.pdf(THETA, 3, scale=1 / 6)
    assert_chain_mean(idata.posterior["mistake"], weights @ MISTAKE / weights.sum())


@pytest.mark.parametrize("method", ["exact", "latent"])
def test_kept_rankings_follow_their_posterior(method):
    answers = simulate(("top", "pairs", "blanks") + ("complete",) * 4)
    idata = fit(answers, method=method, keep_latent=True)
    weights = assert_posterior(idata, likelihood(answers, "spearman"))
    allowed = agreement(answers)
    per_answer = weights[..., None] / (laws("spearman") @ allowed.T)
    expected = np.tensordot(per_answer, laws("spearman"), ([0, 1], [0, 1])) * allowed @ RANKINGS
    assert_chain_mean(idata.posterior["R_latent"], expected)
    assert set(fit(answers, method=method, draws=5).posterior) == {"rho", "theta"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "keep_latent", "kept"),
    [
        ("exact", None, False),
        ("latent", None, True),
        ("latent", False, False),
        ("exact", True, True),
    ],
)
def test_theta_under_nuts(method, keep_latent, kept):
    answers = simulate(KINDS)
    with pm.Model():
        theta, rho = pm.Gamma("theta", 3, 6), pmm.UniformRanking("rho", N_ITEMS)
        pmm.Mallows(
            "R", rho, theta, observed=as_data(answers), method=method, keep_latent=keep_latent
        )
        idata = pm.sample(**QUICK)
    assert "step_size" in idata.sample_stats
    assert ("R_latent" in idata.posterior) == kept
    assert_posterior(idata, likelihood(answers, "spearman"))


@pytest.mark.parametrize("method", ["exact", "latent"])
@pytest.mark.parametrize("kinds", [("top",) * 6, KINDS], ids=["top", "mixed"])
def test_groups_with_their_own_consensus_and_scale(kinds, method):
    answers, group = simulate(kinds), np.array([1, 0, 1, 0, 0, 1])
    with pm.Model():
        theta, rho = pm.Gamma("theta", 3, 6), pmm.UniformRanking("rho", N_ITEMS, shape=(2, N_ITEMS))
        precision = theta * np.array([1.0, 2.0])[group]
        pmm.Mallows(
            "R", rho[group], precision, observed=as_data(answers), method=method, keep_latent=False
        )
        idata = pm.sample(step=pmm.PermutationMetropolis([rho, theta]), **QUICK)
    first, second = (
        likelihood(answers.select(np.flatnonzero(group == g)), "spearman") for g in (0, 1)
    )
    doubled = np.append(second.sum(axis=1)[1::2], np.zeros(len(THETA) // 2))
    idata.posterior["rho"] = idata.posterior["rho"][:, :, 0]
    assert_posterior(idata, first * doubled[:, None])


@pytest.mark.slow
def test_two_sets_of_answers_and_a_potential():
    top, pairs = simulate(("top",) * 3), simulate(("pairs",) * 3, seed=1)
    with pm.Model():
        theta, rho = pm.Gamma("theta", 3, 6), pmm.UniformRanking("rho", N_ITEMS)
        pmm.Mallows("top", rho, theta, observed=as_data(top), method="latent")
        pmm.Mallows("pairs", rho, theta, observed=as_data(pairs), method="latent")
        pm.Potential("tilt", -0.5 * rho[0])
        idata = pm.sample(**QUICK)
    weights = likelihood(top, "spearman") * likelihood(pairs, "spearman")
    assert_posterior(idata, weights * np.exp(-0.5 * RANKINGS[:, 0]))


def test_the_apa_election_matches_its_reference(shared):
    cases = reference("posteriors")["cases"]
    [case] = [case for case in cases if "00028" in case["data"]]
    idata = fit_posterior(
        pmm.read_rankings(shared / "data" / case["data"], unranked="below"), **QUICK
    )
    assert_chain_mean(idata.posterior["theta"], case["theta_mean"])
    assert float(idata.posterior["theta"].std()) == pytest.approx(case["theta_sd"], rel=0.06)
    np.testing.assert_allclose(pmm.rank_probabilities(idata), case["rank_probabilities"], atol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["preflib/00006-00000001.toc", "beach_pairs.csv"])
def test_both_routes_agree_on_real_answers(shared, file):
    data = pmm.read_rankings(shared / "data" / file)
    fits = [
        fit_posterior(data, method=m, **QUICK | {"draws": 500}).posterior
        for m in ("exact", "latent")
    ]
    for name in ("theta", "rho"):
        assert_chain_mean(fits[0][name].values - fits[1][name].values, 0.0)
