import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pymc_mallows import Rankings
from tests.data.helpers import agreeing, refuses
from tests.enumeration import all_rankings

_ = np.nan
ROW = st.lists(st.sampled_from([_, -np.inf, -1.5, 0, 2, 8]), min_size=4, max_size=4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(ROW, st.booleans()), max_size=5))
def test_a_row_allows_the_rankings_that_put_each_better_score_higher(rows):
    rows = [([1, 2, 3, 4], True), *rows]
    scores = np.array([row for row, _ in rows])
    higher = [direction for _, direction in rows]
    data = Rankings.from_scores(scores, higher_is_better=higher)

    answered = np.flatnonzero(~np.isnan(scores).all(axis=1))
    assert data.assessors.tolist() == answered.tolist()
    assert data.notes.get("blank answers left out", 0) == len(rows) - len(answered)
    merit = np.where(np.array(higher)[:, None], scores, -scores)[answered]
    beats = merit[:, :, None] > merit[:, None, :]
    rankings = all_rankings(4)
    for assessor, (winners, losers) in enumerate(map(np.nonzero, beats)):
        expected = (rankings[:, winners] < rankings[:, losers]).all(axis=1)
        np.testing.assert_array_equal(agreeing(data, assessor), expected)
    np.testing.assert_array_equal(data.pairwise_wins(), beats.sum(axis=0))
    by_pandas = pd.DataFrame(merit).rank(axis=1, method="min", ascending=False)
    np.testing.assert_array_equal(data.to_frame(), by_pandas)


def test_free_scales_and_mid_ranks_are_ranks():
    data = Rankings.from_scores([[1, 2, 8, 8, 8], [1.5, 1.5, 3, 5, 4]], higher_is_better=False)
    assert data.to_frame().to_numpy().tolist() == [[1, 2, 3, 3, 3], [1, 1, 3, 5, 4]]


def test_other_columns_have_their_roles():
    columns = {"a": ["2", " 1 "], "b": pd.array([1, None], "Int64"), "c": [0.5, 3]}
    others = {"up": [True, False], "n": [2, 1], "w": [1, 4], "task": ["x", "y"]}
    data = Rankings.from_scores(
        pd.DataFrame(columns | others),
        higher_is_better="up",
        items=[*"abc"],
        counts="n",
        weights="w",
    )
    np.testing.assert_array_equal(data.to_frame(), [[1, 2, 3], [1, 2, 3], [1, _, 2]])
    assert data.weights.tolist() == [1, 1, 4]
    assert data.covariates.to_dict("list") == {"task": ["x", "x", "y"]}


@pytest.mark.parametrize("share_missing", [0.1, 0.97])
def test_large_ties_among_missing_scores_take_little_room(share_missing):
    rng = np.random.default_rng(1)
    scores = np.where(rng.random((40, 400)) < share_missing, _, rng.integers(2, size=(40, 400)))
    weights = rng.random(40)
    data = Rankings.from_scores(scores, higher_is_better=True, weights=weights)
    assert data.to_dataset().nbytes < 1.1 * scores.nbytes
    beats = scores[:, :, None] > scores[:, None, :]
    scaled = weights * data.effective_size / weights.sum()
    np.testing.assert_allclose(data.pairwise_wins(), np.einsum("a,aij->ij", scaled, beats))


def test_bad_scores_and_directions_are_named():
    with refuses("row 1", "item 'b'", "'good'"):
        Rankings.from_scores({"a": [1, 2], "b": [2, "good"]}, higher_is_better=True)
    for direction in (None, 1, [True]):
        with refuses("higher_is_better must be"):
            Rankings.from_scores([[1, 2], [2, 1]], higher_is_better=direction)
    with refuses("'no' in row 1"):
        Rankings.from_scores([[1, 2], [2, 1]], higher_is_better=[True, "no"])
    with refuses("another order"):
        Rankings.from_scores([[1, 2], [2, 1]], higher_is_better=pd.Series([True, False], [1, 0]))
