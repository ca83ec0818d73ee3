"""The Plackett-Luce likelihood, against enumeration and closed forms."""

import numpy as np
import pytest
from scipy import integrate, special
from scipy.optimize import approx_fprime

from pymc_mallows import RankingError, Rankings
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from tests.scores.answers import EVERY_OUTCOME, N_ITEMS, enumerated_log_probs, plackett_luce_law

FAMILY = PlackettLuceFamily()
SCORE = np.random.default_rng(1).normal(size=N_ITEMS)
every_kind = pytest.mark.parametrize("kind", EVERY_OUTCOME)


def log_probs(data, score, family=FAMILY, **others):
    values = {name: np.array(x)[None, None] for name, x in {"score": score, **others}.items()}
    answers = np.arange(len(data.answer_kinds))
    return family.answer_log_prob(data.observations, values, answers)[0]


def pooled(data, score, weights):
    stated = data.observations.stated_orders
    likelihood = FAMILY.pooled_likelihood(stated.orders, stated.order_weights(weights))
    gradient = np.zeros(len(score))
    return likelihood.total(score, gradient), gradient


@every_kind
def test_probabilities_are_those_of_enumeration_and_add_up_to_one(kind):
    data = EVERY_OUTCOME[kind]()
    found = log_probs(data, SCORE)
    assert found == pytest.approx(enumerated_log_probs(data, plackett_luce_law(SCORE)), abs=1e-12)
    assert np.exp(found) @ data.answer_counts == pytest.approx(1)


@every_kind
@pytest.mark.parametrize("is_shared", [True, False])
def test_the_gradient_is_that_of_finite_differences(kind, is_shared):
    observations = EVERY_OUTCOME[kind]().observations
    rng = np.random.default_rng(2)
    answers = rng.integers(observations.n_answers, size=4)
    score = rng.normal(size=(2, 1 if is_shared else 4, N_ITEMS))
    weights = rng.normal(size=(2, 4))

    def weighted(flat):
        values = {"score": flat.reshape(score.shape)}
        return (FAMILY.answer_log_prob(observations, values, answers) * weights).sum()

    found = FAMILY.answer_gradient(observations, {"score": score}, answers, weights)
    expected = approx_fprime(score.ravel(), weighted)
    assert found.gradient["score"].ravel() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", [kind for kind in EVERY_OUTCOME if "blank" not in kind])
@pytest.mark.parametrize("stretch", [1, 40])
def test_pooling_changes_neither_the_sum_nor_its_gradient(kind, stretch):
    data = EVERY_OUTCOME[kind]()
    answers = np.arange(len(data.answer_kinds))
    weights = np.random.default_rng(3).random(len(answers))
    values = {"score": stretch * SCORE[None, None]}
    each = FAMILY.answer_gradient(data.observations, values, answers, weights)
    value, gradient = pooled(data, stretch * SCORE, weights)
    assert value == pytest.approx(each.log_prob[0] @ weights)
    assert gradient == pytest.approx(each.gradient["score"][0, 0], abs=1e-7)


def test_a_list_whose_leader_has_nearly_all_the_worth_keeps_its_digits():
    data = Rankings.from_orderings([[1, 2]], items=[1, 2, 3, 4], unranked="below")
    score = np.array([200.0, 0, 0, 0])
    assert log_probs(data, score) == pytest.approx([np.log(1 / 3)])
    assert pooled(data, score, np.ones(1))[1] == pytest.approx([0, 2 / 3, -1 / 3, -1 / 3])


@pytest.mark.parametrize("size", [2, 7, 8, 30, 1000])
@pytest.mark.parametrize("lead", [-30, -3, 0, 3, 8, 30])
def test_a_tier_of_equals_has_its_closed_form(size, lead):
    data = Rankings.from_ranks([[1] * size + [size + 1]])
    left = np.arange(1, size + 1) * np.exp(lead)
    expected = np.log(left / (1 + left)).sum()
    found = log_probs(data, np.append(np.full(size, lead), 0))
    assert found == pytest.approx([expected], abs=1e-8)


@pytest.mark.parametrize("spread", [0.5, 4])
def test_a_large_uneven_tier_has_the_integral_and_its_gradient(spread):
    data = Rankings.from_ranks([[1] * 12 + [13]])
    score = np.append(np.random.default_rng(4).normal(2, spread, 12), 0)

    def integrand(time):
        return np.exp(-time) * np.prod(-np.expm1(-np.exp(score[:-1]) * time))

    expected, _ = integrate.quad(integrand, 0, 80, epsabs=0, epsrel=1e-11, limit=500)
    value, gradient = pooled(data, score, np.ones(1))
    assert value == pytest.approx(np.log(expected), abs=1e-8)
    differences = approx_fprime(score, lambda x: log_probs(data, x)[0], 1e-5)
    assert gradient == pytest.approx(differences, abs=1e-4)


def duels_with_draws():
    table = {"assessor": [1, 2, 3], "winner": [1, 2, 1], "loser": [2, 1, 2]}
    return Rankings.from_pairs(table | {"draw": [False, False, True]}, items=[1, 2, 3])


def test_draws_follow_davidsons_model():
    score = np.array([0.8, -0.3, 2])
    found = log_probs(duels_with_draws(), score, PlackettLuceFamily(draws=True), draw_rate=0.2)
    log_odds = [score[0], score[1], np.log(0.5) + score[:2].mean()]
    assert np.exp(found) == pytest.approx(special.softmax(log_odds))


def test_the_gradient_with_draws_is_that_of_finite_differences():
    data = duels_with_draws()
    family = PlackettLuceFamily(draws=True)
    weights = np.array([1.0, 2, 5])
    packed = np.array([0.8, -0.3, 2, 0.2])
    values = family.unpack(packed[None, None], n_items=3)
    found = family.answer_gradient(data.observations, values, np.arange(3), weights)
    expected = approx_fprime(
        packed, lambda x: log_probs(data, x[:3], family, draw_rate=x[3]) @ weights
    )
    assert family.pack(found.gradient)[0, 0] == pytest.approx(expected, abs=1e-5)


def test_too_many_ways_to_fill_blank_cells_are_refused():
    ranks = np.where(np.arange(20) % 2, np.arange(1, 21), np.nan)
    data = Rankings.from_ranks([ranks], unranked="missing")
    with pytest.raises(RankingError, match="5,040 ways"):
        log_probs(data, np.zeros(20))
