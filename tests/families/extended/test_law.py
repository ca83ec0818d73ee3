import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.families.mallows import extended
from pymc_mallows.families.mallows.extended import pruned, summation
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.saddle import expanded_log_total, sinkhorn_scaling
from pymc_mallows.families.mallows.extended.sampled import sampled_solution
from pymc_mallows.families.mallows.extended.subset_lattice import solve
from pymc_mallows.families.mallows.extended.tabulated import ExtendedCurve
from pymc_mallows.families.mallows.extended.whole import whole_lattice
from tests.centres import awkward_centres, centres, precisions
from tests.enumeration import all_rankings

KINDS = list(awkward_centres(8))


@given(eta=precisions, rho0=centres(2, 6))
def test_everything_matches_enumeration(eta, rho0):
    rankings = all_rankings(len(rho0))
    distance = ((rankings - rho0) ** 2).sum(axis=1)
    p, expected = special.softmax(-eta * distance), special.logsumexp(-eta * distance)
    log_z, mean, mean_ranks = extended.extended_moments(eta, rho0)
    curve = extended.extended_curve(rho0)
    found = [log_z, extended.extended_log_z(eta, rho0), curve.log_z(eta)]
    np.testing.assert_allclose(found, expected, atol=1e-8)
    np.testing.assert_allclose([mean, curve.mean(eta)], p @ distance, rtol=1e-7, atol=1e-7)
    np.testing.assert_allclose(mean_ranks, p @ rankings, atol=1e-9)
    table = np.einsum("m,mik->ik", p, rankings[:, :, None] == np.arange(1, len(rho0) + 1))
    above = np.einsum("m,mab->ab", p, rankings[:, :, None] < rankings[:, None])
    np.testing.assert_allclose(extended.extended_rank_probabilities(eta, rho0), table, atol=1e-9)
    np.testing.assert_allclose(
        extended.extended_pairwise_probabilities(eta, rho0), above, atol=1e-9
    )


@given(eta=st.floats(0.05, 50), rho0=centres(10, 15), depth=st.sampled_from([8, 20, pruned.DEPTH]))
def test_pruning_loses_no_more_than_its_depth_allows(eta, rho0, depth):
    centre = Centre(rho0)
    whole = solve(whole_lattice(tuple(centre.sizes)), centre, eta)
    band = solve(pruned.band_lattice(centre, depth / eta, 10**7), centre, eta)
    bound = band.lattice.n_states * math.exp(-depth) + 1e-12
    assert -1e-12 <= whole.log_total - band.log_total <= bound
    for answer in (summation.rank_probabilities, summation.pairwise_probabilities):
        np.testing.assert_allclose(answer(band, centre), answer(whole, centre), atol=bound)


@pytest.mark.parametrize("eta", [0.002, 0.08, 0.3, 4])
def test_twenty_items_match_the_counts(eta):
    found = summation.solution(Centre(np.arange(1.0, 21)), eta).log_total
    assert found == pytest.approx(pmm.log_partition(eta, 20), abs=1e-10)


@pytest.mark.parametrize("eta", [1e-7, 1e-3, 0.1])
def test_a_top_list_of_a_thousand_items(eta):
    """The one named item takes each rank in turn, and the rest are interchangeable."""
    ranks = np.arange(1, 1001)
    distance = (ranks - 1) ** 2 - (ranks - 501) ** 2 + ((ranks - 501) ** 2).sum()
    log_z, mean, mean_ranks = extended.extended_moments(eta, [1, *[501] * 999])
    p = special.softmax(-eta * distance)
    assert log_z == pytest.approx(special.logsumexp(-eta * distance) + math.lgamma(1000), abs=1e-7)
    assert (mean, mean_ranks[0]) == pytest.approx((p @ distance, p @ ranks))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("eta", [0.003, 0.1, 30])
def test_sampling_agrees_with_the_whole_lattice(kind, eta):
    centre = Centre(awkward_centres(16)[kind])
    exact, sampled = (
        summation.exact_solution(centre, eta),
        sampled_solution(centre, sinkhorn_scaling(centre, eta), 20_000),
    )
    assert sampled.log_total == pytest.approx(exact.log_total, abs=0.005)
    for answer in (summation.rank_probabilities, summation.pairwise_probabilities):
        np.testing.assert_allclose(answer(sampled, centre), answer(exact, centre), atol=0.015)


@pytest.mark.parametrize(
    ("n", "error"), [(200, 0.02), pytest.param(1000, 0.1, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("eta", [1e-5, 1e-3, 0.01, 0.05, 0.3, 2])
def test_many_items_are_within_the_stated_error(n, error, eta):
    """Squeezing a ranking towards the middle is the same as lowering eta."""
    ranks = np.arange(1.0, n + 1)
    rho0 = (ranks + ranks.mean()) / 2
    log_z = pmm.log_partition_extended(2 * eta, rho0) + 2 * eta * ((rho0 - ranks) ** 2).sum()
    assert log_z == pytest.approx(pmm.log_partition(eta, n), abs=error)


@pytest.mark.parametrize("sizes", [(30, 30), (1, 1, 1, 57), (15, 15, 15, 15), (1,) * 16])
def test_the_expansion_is_right_wherever_it_is_used(sizes):
    centre = Centre(np.repeat(np.cumsum(sizes) - (np.array(sizes) - 1) / 2, sizes))
    etas = np.geomspace(1e-4, 1, 25)
    used = [(eta, expanded_log_total(centre, sinkhorn_scaling(centre, eta))) for eta in etas]
    errors = [
        found - summation.exact_solution(centre, eta).log_total for eta, found in used if found
    ]
    assert 8 < len(errors) < 20 and np.abs(errors).max() < 0.003


def test_distant_blocks_of_near_ties_are_independent():
    block = 1e-3 * (np.arange(1.0, 51) - 25.5)
    rho0 = np.concatenate([25.5 + block, 75.5 + block])
    found = summation.log_total(Centre(rho0), 20.0)
    assert found == pytest.approx(2 * pmm.log_partition(0.02, 50), abs=0.02)


def test_a_sampled_curve_is_smooth_and_does_not_depend_on_the_order_of_questions():
    centre, eta = Centre(awkward_centres(30)["irregular"]), np.geomspace(1e-3, 1e-2, 400)
    curve, other = ExtendedCurve(centre), ExtendedCurve(centre)
    other.log_z(eta[-1])
    assert (curve.log_z(eta) == other.log_z(eta)).all()
    slope = (curve.log_z(eta * (1 - 1e-6)) - curve.log_z(eta * (1 + 1e-6))) / (2e-6 * eta)
    np.testing.assert_allclose(slope, curve.mean(eta), rtol=1e-6)
    assert np.abs(np.diff(curve.log_total(eta), 4)).max() < 1e-5
    assert curve.log_total(eta[200]) == pytest.approx(
        summation.log_total(centre, eta[200]), abs=0.02
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("eta", [0, 1e-300, 1e12, 1e300])
def test_extreme_precisions(kind, eta):
    rho0 = awkward_centres(40)[kind]
    centre = Centre(rho0)
    _, mean, mean_ranks = extended.extended_moments(eta, rho0)
    assert mean == pytest.approx(centre.least_distance + centre.mean_excess * (eta < 1), rel=0.02)
    assert mean_ranks.sum() == pytest.approx(820)
    expected = special.gammaln(centre.sizes + 1).sum() if eta > 1 else math.lgamma(41)
    assert summation.log_total(centre, eta) == pytest.approx(expected, abs=1e-9)


@given(rho0=centres(2, 30))
def test_means_of_rankings_are_in_the_permutohedron(rho0):
    assert extended.in_permutohedron([rho0, rho0 + 0.01, rho0 * np.nan]).tolist() == [1, 0, 0]
    assert (extended.check_centre(rho0) == rho0).all()


def test_centres_that_are_not():
    assert extended.is_vertex([2, 1, 3]) and not extended.is_vertex([1.5, 1.5, 3])
    with pytest.raises(pmm.RankingError, match=r"best 1 \('eel'\)"):
        extended.check_centre([2.5, 0.5, 3], ["tuna", "eel", "egg"])
    with pytest.raises(pmm.RankingError, match="2 ranks for 3 items"):
        extended.check_centre([1, 2], ["tuna", "eel", "egg"])
