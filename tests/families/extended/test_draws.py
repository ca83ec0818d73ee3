import numpy as np
import pytest
from hypothesis import given
from scipy import special

from pymc_mallows.families.mallows import extended
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.draws import draw_paths
from pymc_mallows.families.mallows.extended.rejection import RejectionSampler
from pymc_mallows.families.mallows.extended.summation import exact_solution
from pymc_mallows.families.mallows.extended.swaps import draw_by_swaps, swap_rounds
from pymc_mallows.numerics.stream import new_stream
from tests.centres import awkward_centres, centres, precisions
from tests.enumeration import all_rankings, assert_independent_draws_follow

METHODS = ["rejection", "lattice", "swaps"]


def draw(method, eta, rho0, size):
    stream, centre = new_stream(np.random.default_rng(0)), Centre(np.array(rho0, float))
    ranks = np.empty((size, len(rho0)), np.int64)
    if method == "rejection":
        assert RejectionSampler(centre, eta).draw(stream, 10**9, ranks) == size
    elif method == "lattice":
        draw_paths(stream, exact_solution(centre, eta), centre, ranks)
    else:
        draw_by_swaps(stream, centre, eta, swap_rounds(len(rho0)), ranks)
    return ranks


def assert_mean(values, expected, error=0.0):
    allowed = 4.5 * values.std(axis=0) / np.sqrt(len(values)) + 10 / len(values) + error
    assert (np.abs(values.mean(axis=0) - expected) <= allowed).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("eta", [1e-12, 0.1, 1.5])
@pytest.mark.parametrize("rho0", [[2, 1], [2, 1, 4, 3], [3.5, 1.5, 3.5, 2, 4.5], [4, 4, 1, 4, 2]])
def test_each_method_matches_enumeration(method, eta, rho0):
    p = special.softmax(-eta * ((all_rankings(len(rho0)) - rho0) ** 2).sum(axis=1))
    assert_independent_draws_follow(draw(method, eta, rho0, 20_000), p)


@given(eta=precisions, rho0=centres(2, 20))
def test_rejection_is_quick_up_to_twenty_items(eta, rho0):
    ranks = np.empty((100, len(rho0)), np.int64)
    stream = new_stream(np.random.default_rng(0))
    assert RejectionSampler(Centre(rho0), eta).draw(stream, 100 * 200, ranks) == 100


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", list(awkward_centres(8)))
def test_each_method_has_the_exact_moments(method, kind):
    rho0 = awkward_centres(16)[kind]
    for eta in (0.02, 0.5):
        ranks, (_, mean, mean_ranks) = (
            draw(method, eta, rho0, 3000),
            extended.extended_moments(eta, rho0),
        )
        assert_mean(ranks, mean_ranks)
        assert_mean(((ranks - rho0) ** 2).sum(axis=1), mean)


@pytest.mark.parametrize(("n", "size"), [(20, 20_000), (100, 2000), (1000, 60)])
@pytest.mark.parametrize("theta", [0, 1e-5, 0.01, 0.3, 3, 1e300])
def test_spearman_draws_have_the_exact_mean_distance(n, size, theta):
    spearman, identity = get_distance("spearman"), np.arange(1, n + 1)
    ranks = spearman.draw(np.random.default_rng(1), theta, n, size)
    assert ranks.dtype == np.int64 and (np.sort(ranks) == identity).all()
    assert_mean(((ranks - identity) ** 2).sum(axis=1), spearman.normaliser(n).mean(theta))


@pytest.mark.slow
@pytest.mark.parametrize("kind", list(awkward_centres(8)))
@pytest.mark.parametrize("eta", [3e-4, 0.003, 0.1, 20])
def test_swaps_have_converged_with_many_items(kind, eta):
    rho0 = awkward_centres(200)[kind]
    distance = ((draw("swaps", eta, rho0, 4000) - rho0) ** 2).sum(axis=1)
    unseen = 10 / len(distance) * np.log(len(distance)) / eta  # swaps too rare to be drawn
    assert_mean(distance, extended.extended_moments(eta, rho0)[1], 0.05 * distance.std() + unseen)


@pytest.mark.parametrize("n", [3, 60, 300])
@pytest.mark.parametrize("size", [0, 1, 30])
def test_a_seed_fixes_the_draws(n, size):
    rho0 = np.arange(1, n + 1)
    first, again = (extended.draw_extended(np.random.default_rng(2), 0.2, rho0, size) for _ in "ab")
    assert first.shape == (size, n) and (first == again).all()
