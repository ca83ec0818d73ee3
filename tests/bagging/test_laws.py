"""The bagged draws of each route, against enumeration."""

import numpy as np
import pymc as pm
import pytest

import pymc_mallows as pmm
from pymc_mallows.sampler import consensus_driver
from pymc_mallows.sampler.bagging import resampling
from pymc_mallows.sampler.modes.finding import Findings
from pymc_mallows.sampler.routes import Route
from tests.bagging.reference import (
    QUIET,
    THETA,
    assert_bagged,
    assert_bagged_pairs,
    bagged_pairs,
    effective_weights,
    joint_law,
    survey,
)
from tests.enumeration import assert_chain_mean
from tests.sparse import route_of, tables_whatever_they_cost
from tests.step.exact import RANKINGS, log_extended, sample

SHORT = {"chains": 2, "tune": 200, "draws": 1600, **QUIET}
NEAR_TIE = pmm.Rankings.from_ranks([[1, 2, 3, 4], [2, 1, 3, 4]], counts=[253, 247])


@pytest.mark.parametrize(
    ("n_assessors", "kind", "distance", "method", "weighted"),
    [
        (8, "complete", "spearman", "auto", False),
        (2000, "complete", "spearman", "auto", False),
        (2000, "complete", "spearman", "auto", True),
        (2000, "complete", "kendall", "auto", False),
        (2000, "complete", "cayley", "auto", True),
        (2000, "top", "spearman", "auto", True),
        (2000, "subset", "kendall", "exact", False),
        (40, "subset", "spearman", "latent", False),
        (40, "subset", "spearman", "latent", True),
    ],
)
def test_each_route(n_assessors, kind, distance, method, weighted):
    data = survey(n_assessors, kind, weighted)
    idata = pmm.fit(data, distance=distance, method=method, **SHORT)
    is_whole = method == "latent" and not weighted
    assert_bagged(idata, bagged_pairs(data, distance, is_whole))


def test_the_tables_of_sparse_answers():
    data = survey(2000, "subset", weighted=True)
    with tables_whatever_they_cost():
        assert route_of(data) is Route.TABLES
        idata = pmm.fit(data, **SHORT)
    assert_bagged(idata, bagged_pairs(data))


@pytest.mark.parametrize("distance", ["spearman", "footrule"])
def test_the_table_of_many_answers(distance, monkeypatch):
    monkeypatch.setattr(resampling, "_MANY_ANSWERS", 1)
    data = survey(2000, weighted=True)
    assert_bagged(pmm.fit(data, distance=distance, **SHORT), bagged_pairs(data, distance))


def test_the_prior_is_not_resampled():
    data = survey(30)
    prior = pmm.ConsensusPrior([2, 3, 1, 4], n0=10)
    log_prior = log_extended([2, 3, 1, 4], 10 * THETA)
    assert_bagged(pmm.fit(data, prior=prior, **SHORT), bagged_pairs(data, log_prior=log_prior))


def test_a_bag_reaches_a_mode_that_the_posterior_never_visits():
    camps = [[1, 2, 3, 4], [2, 3, 4, 1], [2, 1, 3, 4], [2, 3, 1, 4]]
    data = pmm.Rankings.from_ranks(camps, counts=[1020, 980, 30, 30])
    idata = pmm.fit(data, distance="hamming", **SHORT)
    assert (idata["posterior"]["rho"] == [1, 2, 3, 4]).all()
    expected = bagged_pairs(data, "hamming")
    assert expected[:, 3, 0].mean() > 0.05
    assert_bagged(idata, expected)


def test_latent_rankings_do_not_hold_a_bag_in_place(monkeypatch):
    """Not even without the list of modes, which answers that are dear to sum have not."""
    monkeypatch.setattr(consensus_driver, "find_modes", lambda *_: Findings([], []))
    data = survey(1200, "subset", noise=0.7)
    idata = pmm.fit(data, method="latent", chains=1, tune=40, draws=200, **QUIET)
    expected = bagged_pairs(data, is_whole=True)
    assert 0.2 < expected[:, 1, 2].mean() < 0.8
    assert_bagged(idata, expected)


@pytest.mark.parametrize("is_in_the_prior", [False, True])
def test_mean_ranks_are_as_unsure_as_their_rankings(is_in_the_prior):
    if is_in_the_prior:
        prior = pmm.ConsensusPrior([1, 2, 3, 4], n0=0).update(NEAR_TIE.select(slice(1, None)))
        idata = pmm.fit(NEAR_TIE.select([0]), prior=prior, **SHORT)
    else:
        idata = pmm.fit(pmm.MeanRanks(NEAR_TIE.mean_ranks, 500), **SHORT)
    assert_bagged(idata, bagged_pairs(NEAR_TIE))


@pytest.mark.parametrize(
    ("kind", "method", "weighted"),
    [
        ("complete", "auto", False),
        ("complete", "auto", True),
        ("top", "exact", True),
        ("top", "latent", False),
        ("top", "latent", True),
    ],
)
def test_a_cluster_is_as_unsure_as_its_members_alone(kind, method, weighted):
    """The camps are so far apart that everyone's cluster is known."""
    members = survey(240, kind, weighted, means=(0, 0, 9, 12), noise=1, seed=2)
    others = survey(100, kind, means=(30, 20, 10, 0), noise=4)
    data = pmm.Rankings.concat([members, others])
    idata = pmm.fit(data, clusters=2, method=method, chains=1, tune=100, draws=400, **QUIET)
    assert (idata["bagged"]["rho"].sel(cluster=2, item=3) <= 2).all()
    share = members.effective_size / data.effective_size
    assert float(idata["posterior"]["weights"].sel(cluster=1).mean()) == pytest.approx(
        share, abs=0.01
    )
    first_two = idata["bagged"]["rho"].sel(cluster=1, item=[0, 1])
    assert_bagged_pairs(first_two, 200, bagged_pairs(members)[:, :2, :2])


@pytest.mark.parametrize(("kind", "distance"), [("subset", "spearman"), ("top", "kendall")])
@pytest.mark.parametrize("keep_latent", [False, True])
def test_weighted_latent_rankings_come_near_the_weighted_posterior(kind, distance, keep_latent):
    """The limits are those that the manual states for this approximation."""
    data = survey(40, kind, weighted=True)
    options = {"distance": distance, "method": "latent", "keep_latent": keep_latent}
    draws = pmm.fit(data, bagged=False, **options, **SHORT | {"draws": 3000})["posterior"]
    joint = joint_law(data, distance, effective_weights(data))
    expected = np.tensordot(joint.sum(axis=0), RANKINGS[..., None] == np.arange(1, 5), 1)
    np.testing.assert_allclose(pmm.rank_probabilities(draws), expected, atol=0.03)
    mean = joint.sum(axis=1) @ THETA
    sd = np.sqrt(joint.sum(axis=1) @ THETA**2 - mean**2)
    assert float(draws["theta"].mean()) == pytest.approx(mean, abs=0.2 * sd)
    assert float(draws["theta"].std()) == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize(("kind", "method"), [("complete", "auto"), ("top", "exact")])
def test_weighted_groups_with_precisions_of_their_own(kind, method):
    """One group is far heavier than the other, so its normaliser counts for more."""
    plain = survey(30, kind)
    group = np.arange(30) % 2
    weights = np.where(group, 4.0, 1.0) * np.linspace(0.5, 1.5, 30)
    data = pmm.Rankings.from_ranks(plain.to_frame(), unranked="below", weights=weights)
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 4, shape=(2, 4))
        theta = pmm.JeffreysPrecision("theta", 4, shape=2)
        pmm.Mallows("R", rho[group], theta[group], method=method, observed=data)
    draws = sample(model)
    for own in (0, 1):
        joint = joint_law(data, "spearman", effective_weights(data) * (group == own))
        assert_chain_mean(draws["theta"][..., own], joint.sum(axis=1) @ THETA)
        assert_chain_mean(draws["rho"][:, :, own], joint.sum(axis=0) @ RANKINGS)


def test_a_lone_dissenter_keeps_theta_finite_under_an_improper_prior():
    lists = [[0, 1, 2]] * 6 + [[1, 0, 3]]
    data = pmm.Rankings.from_orderings(lists, items=range(4), unranked="unseen")
    idata = pmm.fit(data, theta_prior="zstar", method="latent", draws=200, tune=100, **QUIET)
    assert np.isfinite(idata["bagged"]["theta"]).all()


@pytest.mark.parametrize(("weights", "expected"), [(None, 0.07), ("s_weight", 0.17)])
def test_the_identity_survey(shared, weights, expected):
    items = ["Party", "Religion", "Gender", "Race"]
    data = pmm.read_rankings(shared / "data/identity.csv", items=items, weights=weights)
    found = pmm.pairwise_probability(pmm.fit(data, draws=4000, **QUIET), "Religion", "Race")
    assert found == pytest.approx(expected, abs=0.005 + 3 * np.sqrt(expected / 2000))
