"""Thurstone's likelihood, against other integration, closed forms and asymptotics."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from pymc_mallows import RankingError
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from pymc_mallows.families.scores.thurstone import ThurstoneFamily
from tests.enumeration import all_rankings
from tests.scores.answers import (
    EVERY_OUTCOME,
    N_ITEMS,
    enumerated_log_probs,
    plackett_luce_law,
    thurstone_law,
)
from tests.scores.orders import evaluate, much_finer, one_by_one, random_order, weak_orders

FAMILY = ThurstoneFamily()
SCORE = np.array([0.3, 0.8, -0.4, -1.3, 0.9])
SPREAD = np.array([1.0, 0.6, 1.5, 0.9, 1.2])
ERROR = 1e-6  # of an ordinary order
WORST_ERROR = 3e-4


def shared(orders):
    return FAMILY.order_likelihood(orders)


either_method = pytest.mark.parametrize("method", [shared, one_by_one])
every_kind = pytest.mark.parametrize("kind", EVERY_OUTCOME)


def differences(likelihood, score, spread, direction, weights=1.0, step=1e-4):
    packed = np.append(score, spread)
    above = evaluate(likelihood, packed + step * direction).log_probs
    below = evaluate(likelihood, packed - step * direction).log_probs
    return np.sum(weights * (above - below)) / (2 * step)


@every_kind
@pytest.mark.parametrize("n_columns", ["one", "one for each answer"])
def test_probabilities_are_those_of_enumeration_and_add_up_to_one(kind, n_columns):
    data = EVERY_OUTCOME[kind]()
    answers = np.arange(len(data.answer_kinds))
    score = np.tile(SCORE, (1, 1 if n_columns == "one" else len(answers), 1))
    values = {"score": score, "spread": SPREAD[None, None]}
    [found] = FAMILY.answer_log_prob(data.observations, values, answers)
    expected = enumerated_log_probs(data, thurstone_law(SCORE, SPREAD))
    assert found == pytest.approx(expected, abs=ERROR)
    assert np.exp(found) @ data.answer_counts == pytest.approx(1, abs=ERROR / 10)


@either_method
def test_a_ranking_has_scipys_orthant_probability(method):
    gaps = np.diff(np.eye(N_ITEMS), axis=0)
    law = stats.multivariate_normal(gaps @ SCORE, gaps * SPREAD**2 @ gaps.T, seed=0, abseps=1e-6)
    found = evaluate(method(weak_orders([range(N_ITEMS)], N_ITEMS)), SCORE, SPREAD)
    assert np.exp(found.log_probs) == pytest.approx(law.cdf(np.zeros(N_ITEMS - 1)), abs=3e-6)


@pytest.mark.parametrize("lead", [-1e4, -151, -149, -3, 0, 2, 60])
def test_a_duel_has_its_closed_form(lead):
    found = evaluate(shared(weak_orders([[0, 1]], 2)), [lead, 0], [3, 4])
    z = lead / 5
    assert found.log_probs == pytest.approx(special.log_ndtr(z), rel=1e-12, abs=1e-15)
    slope = np.exp(stats.norm.logpdf(z) - special.log_ndtr(z)) / 5
    assert found.gradient == pytest.approx(slope * np.array([1, -1, -z * 0.6, -z * 0.8]))


@every_kind
@either_method
def test_the_gradient_is_that_of_finite_differences(kind, method):
    orders = EVERY_OUTCOME[kind]().observations.stated_orders.orders
    likelihood = method(orders)
    rng = np.random.default_rng(2)
    weights = rng.normal(size=orders.n_orders) * (np.arange(orders.n_orders) != 1)
    found = evaluate(likelihood, SCORE, SPREAD, weights=weights).gradient
    for direction in rng.normal(size=(2, 2 * N_ITEMS)):
        expected = differences(likelihood, SCORE, SPREAD, direction, weights)
        assert found @ direction == pytest.approx(expected, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("kind", ["top with ties", "best-worst", "pairs with cycles"])
def test_pooling_changes_neither_the_sum_nor_its_gradient(kind):
    orders = EVERY_OUTCOME[kind]().observations.stated_orders.orders
    weights = np.arange(orders.n_orders) % 3 / 2
    each = evaluate(shared(orders), SCORE, SPREAD, weights=weights)
    pooled = FAMILY.pooled_likelihood(orders, weights)
    with_draw_rate = np.concatenate([SCORE, SPREAD, [0.2]])
    gradient = np.ones(len(with_draw_rate))
    assert pooled.total(with_draw_rate, gradient) == pytest.approx(each.log_probs @ weights)
    assert gradient - 1 == pytest.approx(np.append(each.gradient, 0), abs=1e-5)


@either_method
@pytest.mark.parametrize(
    "sizes",
    [
        [7],
        [1] * 43,
        [1] * 140,
        [1] * 300,
        [1] * 25 + [64],
        [30, 1],
        [2, 3, 2],
        [5, 50, 5],
        [20] * 5,
    ],
    ids=str,
)
def test_equal_items_fall_in_tiers_by_counting(method, sizes):
    n_items = sum(sizes)
    orders = weak_orders([np.split(np.arange(n_items), np.cumsum(sizes)[:-1])], n_items)
    found = evaluate(method(orders), np.zeros(n_items), np.ones(n_items))
    expected = special.gammaln(np.add(sizes, 1)).sum() - special.gammaln(n_items + 1)
    assert found.log_probs == pytest.approx(expected, abs=10 * ERROR)


def test_a_large_uneven_tier_in_the_middle_has_the_double_integral():
    rng = np.random.default_rng(3)
    score = rng.normal(size=14)
    spread = rng.lognormal(0, 0.4, 14)
    # The best and the worst utility are at middle + gap / 2 and middle - gap / 2.
    middle, gap = np.meshgrid(np.linspace(-9, 9, 121), np.linspace(0, 20, 161))
    best = middle + gap / 2
    worst = middle - gap / 2
    inner = stats.norm(score[1:-1], spread[1:-1])
    heights = (inner.cdf(best[..., None]) - inner.cdf(worst[..., None])).prod(axis=-1)
    heights *= stats.norm.pdf(best, score[0], spread[0])
    heights *= stats.norm.pdf(worst, score[-1], spread[-1])
    expected = integrate.trapezoid(integrate.trapezoid(heights, middle[0]), gap[:, 0])
    found = evaluate(shared(weak_orders([[0, range(1, 13), 13]], 14)), score, spread)
    assert found.log_probs == pytest.approx(np.log(expected), abs=ERROR)


@pytest.mark.parametrize(("n_items", "gap"), [(3, 100), (3, 1000), (10, 10), (10, 100), (43, 5)])
def test_a_reversed_ranking_has_its_asymptotic_probability(n_items, gap):
    """All the utilities meet at the mean score, and the gaps between them are exponential."""
    score = gap * (np.arange(n_items) - (n_items - 1) / 2)
    rates = -np.cumsum(score)[:-1]
    expected = stats.norm.logpdf(score).sum() + np.log(2 * np.pi / n_items) / 2
    expected -= np.log(rates).sum()
    found = evaluate(shared(weak_orders([range(n_items)], n_items)), score, np.ones(n_items))
    assert found.log_probs == pytest.approx(expected, abs=2 / gap**2 + 1e-4)
    assert found.gradient[:n_items] == pytest.approx(-score, abs=2 / gap)


@either_method
@pytest.mark.parametrize("narrow", [1e-4, 1e-6])
@pytest.mark.parametrize("lead", [-40, -8, 0, 3])
def test_an_item_of_almost_no_spread_is_a_threshold(method, narrow, lead):
    orders = weak_orders([[[0, 1], 2, 3]], 4)
    found = evaluate(method(orders), [lead, 1, 0, 0.5], [1, 2, narrow, 1])
    expected = special.log_ndtr([lead, 0.5, -0.5]).sum()
    assert found.log_probs == pytest.approx(expected, abs=1e-4)


@either_method
@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1), (0, 1e-150), (-1e153, 1e150)])
def test_a_common_shift_and_scale_change_nothing(method, shift, scale):
    likelihood = method(weak_orders([[0, [1, 2], 3], [4, 1], [2, 0, 1]], N_ITEMS))
    plain = evaluate(likelihood, SCORE, SPREAD)
    moved = evaluate(likelihood, shift + scale * SCORE, scale * SPREAD)
    assert moved.log_probs == pytest.approx(plain.log_probs, abs=1e-8)
    assert moved.gradient * scale == pytest.approx(plain.gradient, abs=1e-8)


@pytest.mark.parametrize(("n_items", "n_listed"), [(10, 10), (36, 3), (43, 43)])
def test_errors_do_not_add_up_over_many_assessors(n_items, n_listed):
    """There are enough orders for several batches, and a hundred are checked."""
    rng = np.random.default_rng(4)
    values = {"score": rng.normal(0, 0.7, n_items), "spread": rng.lognormal(0, 0.3, n_items)}
    n_orders = 8000 if n_items == 10 else 500
    lists = FAMILY.draw(rng, values, (n_orders,)).argsort()[:, :n_listed]
    found = evaluate(shared(weak_orders(lists, n_items, n_listed < n_items)), *values.values())
    some = slice(None, None, n_orders // 100)
    finer = much_finer(weak_orders(lists[some], n_items, n_listed < n_items))
    errors = found.log_probs[some] - evaluate(finer, *values.values()).log_probs
    assert abs(errors).max() < 10 * ERROR
    assert abs(errors.mean()) < ERROR / 10


def test_the_gradient_is_smooth_along_a_line():
    """The number of panels changes on the way. A jump would stand out in the differences."""
    likelihood = shared(weak_orders(all_rankings(N_ITEMS)[::7] - 1, N_ITEMS))
    steps = np.linspace(1, 1.6, 200)
    gradients = [evaluate(likelihood, SCORE * step**2, SPREAD**step).gradient for step in steps]
    largest_jump = abs(np.diff(gradients, 5, axis=0)).max() / special.comb(4, 2)
    assert largest_jump < 5 * ERROR * likelihood.orders.n_orders


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.floats(0, 8), st.floats(0, 1.5))
def test_any_order_agrees_with_a_much_finer_rule(seed, score_sd, log_spread_sd):
    rng = np.random.default_rng(seed)
    orders = random_order(rng)
    score = rng.normal(0, score_sd, orders.n_items)
    spread = rng.lognormal(0, log_spread_sd, orders.n_items)
    found = evaluate(shared(orders), score, spread)
    finer = much_finer(orders)
    assert found.log_probs == pytest.approx(evaluate(finer, score, spread)[0], abs=WORST_ERROR)
    direction = rng.normal(size=2 * orders.n_items) * np.tile(spread, 2)
    expected = differences(finer, score, spread, direction, step=1e-5)
    assert found.gradient @ direction == pytest.approx(expected, rel=1e-3, abs=1e-3)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(-100, 100), st.integers(0, 30))
def test_absurd_parameters_give_finite_answers(seed, score_power, spread_powers):
    rng = np.random.default_rng(seed)
    orders = weak_orders([[0, 1], [0, 1, 2], [3, [0, 2], 1], [[0, 1], [2, 3]]], 5, seed % 2 == 1)
    score = rng.normal(size=5) * 10.0**score_power
    spread = 10.0 ** rng.uniform(-spread_powers, spread_powers, 5)
    found = evaluate(shared(orders), score, spread)
    assert np.isfinite(found.log_probs).all()
    assert (found.log_probs <= 0).all()
    assert np.isfinite(found.gradient).all()


def test_one_compilation_serves_every_kind():
    each = [make().observations.stated_orders.orders for make in EVERY_OUTCOME.values()]
    assert len({numba.typeof(shared(orders)) for orders in each}) == 1


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(RankingError, match=r"1,001 items.*plackett-luce"):
        shared(weak_orders([range(1001)], 1001))


@pytest.mark.parametrize("items", [[3], [4, 0], [2, 0, 3], range(N_ITEMS)], ids=str)
def test_shares_of_first_choice_are_those_of_enumeration(items):
    items = np.array(items)
    score = np.array([[SCORE, -SCORE]] * 3)
    is_first = all_rankings(N_ITEMS)[:, items].argmin(axis=1)[:, None] == np.arange(len(items))
    found = FAMILY.first_choice_shares({"score": score, "spread": SPREAD}, items)
    assert found == pytest.approx(thurstone_law(score, SPREAD) @ is_first, abs=ERROR)
    found = PlackettLuceFamily().first_choice_shares({"score": score}, items)
    assert found[2, 1] == pytest.approx(plackett_luce_law(-SCORE) @ is_first)
