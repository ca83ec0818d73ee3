import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pymc_mallows as pmm
from pymc_mallows import elicit
from tests.summaries.fits import enumerated

ITEMS = ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    "ranking",
    [
        ["c", ["a", "d"], "b"],
        ("c", {"d", "a"}, "b"),
        [2, 4, 1, 2],
        np.array([2.5, 4, 1, 2.5]),
        {"b": 3, "a": 2, "d": 2, "c": 1},
        pd.Series([1, 2, 2, 4], list("cadb")),
        np.array([[2, 4, 1, 2]]),
        pd.DataFrame([[1, 2, 2, 4]], columns=list("cadb")),
    ],
)
def test_ways_to_write_one_ranking(ranking):
    expected = pmm.ConsensusPrior([2.5, 4, 1, 2.5], n0=2, items=ITEMS)
    assert elicit.from_ranking(ranking, items=ITEMS, n0=2) == expected


def test_a_ranking_from_data_or_a_column_of_names():
    expected = elicit.from_ranking(list("cadb"), items=ITEMS, n0=1)
    for ranking in (pmm.Rankings.from_ranks([[2, 4, 1, 3]], items=ITEMS), pd.Series(list("cadb"))):
        assert elicit.from_ranking(ranking, items=ITEMS, n0=1) == expected


def test_numbers_as_labels():
    assert elicit.from_ranking([2, 3, 1], n0=1).rho0.tolist() == [2, 3, 1]
    assert elicit.from_top([2, 3, 1], items=[1, 2, 3], n0=1).rho0.tolist() == [3, 1, 2]
    assert elicit.from_ranking([20, 30, 10], items=[10, 20, 30], n0=1).rho0.tolist() == [3, 1, 2]


@given(st.permutations(range(5)), st.integers(0, 5), st.integers(0, 5))
def test_a_lists_centre_is_the_mean_of_the_rankings_that_agree(order, n_top, n_bottom):
    top, bottom = order[:n_top], order[max(n_top, 5 - n_bottom) :]
    rankings = enumerated(range(5), 0)[0]
    agree = (rankings[:, top + bottom] == [order.index(x) + 1 for x in top + bottom]).all(axis=1)
    prior = elicit.from_top(top, bottom=bottom, items=range(5), n0=1)
    np.testing.assert_allclose(prior.rho0, rankings[agree].mean(axis=0))


def test_edge_cases_work():
    assert elicit.from_top("c", items=ITEMS, n0=1).rho0.tolist() == [3, 3, 1, 3]
    assert elicit.from_bottom(["c"], items=ITEMS, n0=1).rho0.tolist() == [2, 2, 4, 2]
    data = pmm.MeanRanks([1.5, 2, 3, 3.5], 8, ITEMS)
    for flat in (elicit.from_ranking([ITEMS], n0=5), elicit.from_ranking(ITEMS, n0=0)):
        np.testing.assert_allclose(pmm.rank_probabilities(flat), 0.25)
        posterior = pmm.exact_posterior(data, prior=flat)
        assert posterior.theta_mean == pytest.approx(pmm.exact_posterior(data).theta_mean)


def test_scores_have_directions_weights_and_names():
    scores = pd.DataFrame({"price": [1e6, 3, 3, 1], "stars": [5, 1, 2, 3]}, list("dcba"))
    expected = (3 * np.array([1, 2.5, 2.5, 4]) + np.array([2, 3, 4, 1])) / 4
    by_name = {
        "higher_is_better": {"stars": True, "price": False},
        "weights": {"stars": 1, "price": 3},
    }
    by_place = {"higher_is_better": [False, True], "weights": [3, 1]}
    for table, options in [
        (scores, by_name),
        (scores.to_dict(), by_name),
        (scores.to_numpy()[::-1], by_place),
    ]:
        np.testing.assert_allclose(
            elicit.from_scores(table, items=ITEMS, n0=1, **options).rho0, expected
        )
    one = elicit.from_scores(scores["stars"], higher_is_better=True, n0=1)
    assert (one.items, one.rho0.tolist()) == (tuple("dcba"), [1, 4, 3, 2])


def test_a_pool_is_the_weighted_product():
    first = elicit.from_ranking(ITEMS, eta=0.3)
    second = elicit.from_top(["c"], items=ITEMS[::-1], n0=4)
    study = pmm.MeanRanks([2, 1.5, 3, 3.5], 6, ITEMS)
    pooled = elicit.pool([first, second, study], [2, 1, 0.5], theta=0.1)
    product = enumerated([1, 2, 3, 4], 0.3)[1] ** 2 * enumerated([3, 3, 1, 3], 0.4)[1]
    product *= enumerated([2, 1.5, 3, 3.5], 0.6)[1] ** 0.5
    np.testing.assert_allclose(enumerated(pooled.rho0, pooled.eta)[1], product / product.sum())


def test_opposite_experts_cancel():
    pooled = elicit.pool([elicit.from_ranking(order, n0=5) for order in (ITEMS, ITEMS[::-1])])
    assert pooled.n0 == 10
    np.testing.assert_allclose(pmm.rank_probabilities(pooled), 0.25)


EXPERT = elicit.from_ranking(ITEMS, n0=1)


def scored(scores, **options):
    return elicit.from_scores(scores, items=ITEMS, n0=1, **{"higher_is_better": True, **options})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: elicit.from_top(["tunna"], items=["tuna", "eel"], n0=1), "Did you mean 'tuna'"),
        (lambda: elicit.from_top(["a", "a"], items=ITEMS, n0=1), "repeats 'a'"),
        (lambda: elicit.from_top(["a"], bottom=["a"], items=ITEMS, n0=1), "repeats 'a'"),
        (lambda: elicit.from_top(["a"], items=ITEMS), "statement="),
        (lambda: elicit.from_top(["a"], items=ITEMS, n0=-1), "n0 must be"),
        (lambda: elicit.from_top({"a": 2, "b": 1}, items=ITEMS, n0=1), "list of names"),
        (lambda: elicit.from_ranking(["a", "b", "a"], n0=1), "Duplicate"),
        (lambda: elicit.from_ranking(["a", "b"], items=ITEMS, n0=1), "leaves out 'c', 'd'"),
        (lambda: elicit.from_ranking(np.ones((2, 4)), n0=1), "one row, not 2"),
        (lambda: elicit.from_top(pd.Series([2, 1], [1, 2]), items=[1, 2], n0=1), "list of names"),
        (lambda: elicit.from_ranking([0, 1, 2], n0=1), "Ranks run from 1"),
        (lambda: elicit.from_ranking([1, 2, 3], items=ITEMS, n0=1), "4 item names for 3"),
        (lambda: scored([1, np.nan, 2, None]), "score of 'b', 'd' is missing"),
        (lambda: scored({"a": 1, "b": 2, "c": 3}), "Missing: 'd'"),
        (lambda: scored({"x": [1, 2, "high", 4]}), "'x' score of 'c'"),
        (lambda: scored([1, 2, 3, 4], weights=[-1]), "weight must be"),
        (lambda: scored([1, 2, 3, 4], higher_is_better="low"), "True or False"),
        (lambda: scored({"x": [1, 2, 3, 4]}, weights={"y": 1}), "covariates are 'x'"),
        (lambda: elicit.pool([]), "one or more"),
        (lambda: elicit.pool([EXPERT, EXPERT], [1, -1]), "weight must be"),
        (lambda: elicit.pool([EXPERT, EXPERT], [0, 0]), "All the weights"),
        (lambda: elicit.pool([EXPERT, EXPERT], [1]), "2 weights"),
        (lambda: elicit.pool([EXPERT, EXPERT.at(0.1)]), "Pass theta="),
        (lambda: elicit.pool([EXPERT, elicit.from_ranking(list("abcz"), n0=1)]), "items differ"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(pmm.RankingError, match=message):
        make()
