import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from pymc_mallows.data import Rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import DISTANCES, get_distance
from pymc_mallows.families.mallows.incomplete import Marginal, valid_rankings
from tests.answers import (
    KINDS,
    agreement,
    estimated,
    hide,
    log_joint,
    log_marginal,
    random_answers,
    stack,
)
from tests.enumeration import assert_independent_draws_follow, frequencies

RHO = np.array([3, 1, 6, 2, 5, 4])
THETA = {"spearman": 0.1, "footrule": 0.4}
# Each distance compiles its own estimator, which takes long.
EVERY_DISTANCE = [
    pytest.param(name, marks=() if name == "spearman" else pytest.mark.slow) for name in DISTANCES
]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("mistake", [0.0, 0.15])
def test_exact_sums_and_slopes_match_enumeration(distance, mistake):
    kinds = KINDS * 3 + ("cycles",) * (3 if mistake else 0)
    answers = random_answers(np.random.default_rng(1), 6, kinds)
    sums = Marginal(answers, get_distance(distance), mistake > 0)
    thetas = np.array([0.0, 0.3, 2.0, 400.0])
    found = sums.probabilities(RHO, thetas[:, None], mistake)
    assert sums.is_exact and not found.error.any()
    for row, theta in enumerate(thetas):

        def truth(theta=theta, mistake=mistake):
            return log_marginal(answers, RHO, theta, distance, mistake)

        np.testing.assert_allclose(found.log[row], truth(), atol=1e-8)
        slope = (truth(theta + 1e-5) - truth(theta - 1e-5)) / 2e-5
        np.testing.assert_allclose(found.theta_slope[row], slope, atol=1e-5)
        if mistake:
            slope = (truth(mistake=mistake + 1e-5) - truth(mistake=mistake - 1e-5)) / 2e-5
            np.testing.assert_allclose(found.mistake_slope[row], slope, atol=1e-5)


@pytest.mark.parametrize("distance", ["spearman", "kendall"])
@given(st.integers(3, 5), st.integers(0, 2**32))
def test_each_assessor_may_have_their_own_parameters(distance, n, seed):
    rng = np.random.default_rng(seed)
    answers = random_answers(rng, n, KINDS, size=2)
    which = rng.integers(len(KINDS), size=8)
    theta = rng.choice([0.2, 1.0], size=8)
    rho = np.array([rng.permutation(n) + 1 for _ in range(2)])[rng.integers(2, size=8)]
    found = Marginal(answers, get_distance(distance)).probabilities(rho, theta, answer=which)
    expected = [
        log_marginal(answers, *at, distance)[a] for a, *at in zip(which, rho, theta, strict=True)
    ]
    np.testing.assert_allclose(found.log, expected, atol=1e-8)


@pytest.mark.parametrize("distance", DISTANCES)
def test_a_few_ties_in_a_long_list_are_exact(distance):
    n = 30 if distance == "ulam" else 70
    theta = 0.2
    measure = get_distance(distance)
    rng = np.random.default_rng(2)
    ranks = rng.permutation(n) + 1
    rho = rng.permutation(n) + 1
    low = ranks - (ranks == n - 2)
    high = ranks + (ranks == n - 3)
    both = np.array([ranks, low + high - ranks])
    expected = special.logsumexp(-theta * measure.between(both, rho))
    found = Marginal(stack([(low, high, np.empty((0, 2)))]), measure).probabilities(rho, theta)
    assert found.log[0] + measure.normaliser(n).log_z(theta) == pytest.approx(expected)


@pytest.mark.parametrize("distance", DISTANCES)
def test_exact_draws_follow_the_law_given_the_answer(distance):
    rng = np.random.default_rng(3)
    answers = random_answers(rng, 6, (*KINDS[1:], "cycles"))
    theta = THETA.get(distance, 0.7)
    laws = special.softmax(log_joint(answers, RHO, theta, distance, 0.2), axis=1)
    sums = Marginal(answers, get_distance(distance), mistakes=True)
    for answer, law in enumerate(laws):
        draws = sums.draw(rng, RHO, theta, 0.2, np.full(2000, answer))
        assert not frequencies(draws)[law == 0].any()
        assert_independent_draws_follow(draws, law)


@pytest.mark.parametrize("distance", EVERY_DISTANCE)
@pytest.mark.parametrize("mistake", [0.0, 0.15])
def test_estimates_are_within_their_stated_error(distance, mistake):
    kinds = KINDS[1:] * 8 + ("cycles",) * (8 if mistake else 0)
    answers = random_answers(np.random.default_rng(4), 6, kinds)
    sums = estimated(answers, distance, mistake > 0)
    theta = THETA.get(distance, 0.7)
    found = sums.probabilities(RHO, theta, mistake)
    gaps = found.log - log_marginal(answers, RHO, theta, distance, mistake)
    assert found.error.max() <= 0.1
    assert (np.abs(gaps) <= 5 * found.error + 0.02).all()
    assert abs(gaps.sum()) <= 4 * np.linalg.norm(found.error) + 1e-6
    again = sums.probabilities(RHO, theta, mistake, answer=[7, 3])
    np.testing.assert_array_equal(again.log, found.log[[7, 3]])


def test_blanks_that_span_ties_lead_to_no_dead_end():
    ranks = np.concatenate([[np.nan] * 8, np.repeat(np.arange(9, 39, 3), 3), [np.nan] * 8])
    answers = Rankings.from_ranks([ranks]).answers
    found = estimated(answers, "spearman").probabilities(np.arange(1, 47), 0.0)
    orders = special.gammaln(17) + 10 * np.log(6) - special.gammaln(47)
    assert found.log[0] == pytest.approx(orders, abs=0.01)


def test_estimated_draws_follow_the_law_given_the_answer():
    rng = np.random.default_rng(5)
    answers = random_answers(rng, 6, KINDS[1:])
    laws = special.softmax(log_joint(answers, RHO, 0.1, "spearman"), axis=1)
    sums = estimated(answers, "spearman")
    for answer, law in enumerate(laws):
        assert_independent_draws_follow(sums.draw(rng, RHO, 0.1, answer=np.full(1500, answer)), law)


@pytest.mark.slow
def test_kendall_top_lists_of_many_items_match_their_closed_form():
    rng = np.random.default_rng(6)
    n = 100
    theta = 0.05
    ranks = rng.permutation(n) + 1
    kendall = get_distance("kendall")
    found = Marginal(stack([hide(rng, ranks, "top", 10)]), kendall).probabilities(
        np.arange(1, n + 1), theta
    )
    top = np.argsort(ranks)[:10]
    passed = top.sum() - np.triu(top[:, None] < top).sum()
    stages = np.cumsum(np.exp(-theta * np.arange(n)))[-10:]
    assert found.log[0] == pytest.approx(-theta * passed - np.log(stages).sum())


@given(st.integers(3, 6), st.integers(0, 2**32))
def test_starting_rankings_agree_with_their_answers(n, seed):
    rng = np.random.default_rng(seed)
    answers = random_answers(rng, n, KINDS)
    starts = valid_rankings(
        Marginal(answers, get_distance("spearman")), np.arange(len(KINDS)), rng.permutation(n) + 1
    )
    for start, allowed in zip(starts, agreement(answers), strict=True):
        assert frequencies(start) @ allowed == 1


def test_a_cycle_has_no_start_and_no_probability_without_mistakes():
    answers = random_answers(np.random.default_rng(7), 6, ["top", "cycles"])
    with pytest.raises(RankingError, match=r"row 2.*mistakes"):
        valid_rankings(Marginal(answers, get_distance("spearman")), np.arange(2), RHO)
    sums = pickle.loads(pickle.dumps(Marginal(answers, get_distance("spearman"))))
    assert sums.probabilities(RHO, 0.1).log[1] == -np.inf
