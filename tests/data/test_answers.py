"""Every kind of answer against the set of rankings that it stands for."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from pymc_mallows import RankingError, Rankings
from tests.data.helpers import agreeing, assert_same_answers, refuses
from tests.enumeration import all_rankings

_ = None


def assert_stands_for(data, allowed):
    np.testing.assert_array_equal(agreeing(data), allowed)
    rankings = all_rankings(data.n_items)[allowed]
    fixed = np.where((rankings == rankings[0]).all(axis=0), rankings[0], 0)
    wins = (rankings[:, :, None] < rankings[:, None, :]).all(axis=0)
    assert data.is_complete == (len(rankings) == 1)
    np.testing.assert_array_equal(data.stated_ranks()[0], fixed)
    np.testing.assert_array_equal(data.pairwise_wins(), wins * len(data))
    frequencies = (fixed[:, None] == np.arange(1, data.n_items + 1)) * len(data)
    np.testing.assert_array_equal(data.rank_frequencies(), frequencies)


def meaning(row, unranked):
    """Which rankings a row of ranks (0 for a blank) allows, from the definitions."""
    rankings, stated = all_rankings(len(row)), row > 0
    own, theirs = row[stated], rankings[:, stated]
    in_order = (theirs[:, :, None] < theirs[:, None, :])[:, own[:, None] < own].all(axis=1)
    is_from_1 = any((own == rankdata(own, method)).all() for method in ("min", "dense"))
    if is_from_1 or unranked in ("below", "unseen"):
        return in_order if unranked == "unseen" else in_order & (theirs <= len(own)).all(axis=1)
    tied = (own[:, None] == own).sum(axis=1)
    return in_order & ((own <= theirs) & (theirs < own + tied)).all(axis=1)


@pytest.mark.parametrize("unranked", ["below", "unseen", "missing", None])
def test_every_row_of_four_cells(unranked):
    for cells in itertools.combinations_with_replacement(range(5), 4):
        row = np.array(cells)[[2, 0, 3, 1]]
        table = np.where(row > 0, row, np.nan)
        own = row[row > 0]
        is_from_1 = any((own == rankdata(own, method)).all() for method in ("min", "dense"))
        is_ambiguous = unranked is None and is_from_1 and not row.all()
        if is_ambiguous or not (row.any() and meaning(row, unranked).any()):
            with pytest.raises(RankingError):
                Rankings.from_ranks(table, unranked=unranked)
            continue
        data = Rankings.from_ranks([table], counts=[3], unranked=unranked)
        assert_stands_for(data, meaning(row, unranked))
        assert_same_answers(data, Rankings.from_ranks(data.to_frame(), unranked=unranked))


@given(st.lists(st.permutations(range(5)).map(lambda p: p[:2]), min_size=1, max_size=12))
def test_pairs(pairs):
    rankings, (winner, loser) = all_rankings(5), np.transpose(pairs)
    allowed = (rankings[:, winner] < rankings[:, loser]).all(axis=1)
    data = Rankings.from_pairs([("a", *pair) for pair in pairs], items=range(5), allow_cycles=True)
    assert (
        data.answers.pairs.tolist() == data.to_pairs()[["winner", "loser"]].values.tolist() == pairs
    )
    assert data.has_cycles == (not allowed.any())
    if allowed.any():
        assert_stands_for(data, allowed)
        assert_same_answers(data, data.reorder([3, 0, 4, 1, 2]))


def test_pairs_that_fix_the_ranking_are_complete():
    data = Rankings.from_pairs([(1, "c", "a"), (1, "b", "c"), (1, "b", "c")], items=list("abc"))
    assert data.to_numpy().tolist() == [[3, 1, 2]]
    assert data.mean_ranks.tolist() == [3, 1, 2]
    assert_stands_for(data, (all_rankings(3) == [3, 1, 2]).all(axis=1))
    assert len(data.answers.pairs) == 3
    assert (data.answers.low == 1).all()  # so that the model with mistakes can overrule a pair
    mixed = Rankings.concat([data, Rankings.from_ranks([1, 1, 3], items=list("abc"))])
    assert mixed.to_frame().to_numpy().tolist() == [[3, 1, 2], [1, 1, 3]]


def test_a_cycle_is_named():
    pairs = [("x", "a", "b"), ("y", "d", "a"), ("y", "a", "b"), ("y", "b", "c"), ("y", "c", "a")]
    with refuses("assessor 'y'", "'a' > 'b' > 'c' > 'a'", "allow_cycles=True", "mistakes=True"):
        Rankings.from_pairs(pairs)
    data = Rankings.from_pairs([*pairs, ("y", "b", "a")], allow_cycles=True)
    wins = data.pairwise_wins().stack()
    assert wins[wins > 0].to_dict() == dict.fromkeys(map(tuple, ["ab", "bc", "ca", "da"]), 1)


def test_equal_lists_of_pairs_are_one_answer():
    pairs = [(1, 1, 2), (2, 3, 4), (1, 3, 4), (2, 1, 2), (3, 1, 2), (3, 3, 4), (3, 3, 4)]
    assert Rankings.from_pairs(pairs).answer_index.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("pairs", "words"),
    [
        ([(1, "a", "b"), (1, "a", "a")], ["row 1", "itself"]),
        ([(1, "a", "b"), (1, "a", _)], ["row 1", "blank"]),
        ([(_, "a", "b")], ["assessor is blank"]),
        ([("a", "b")], ["three columns"]),
        ([], ["no rows"]),
    ],
)
def test_bad_pairs(pairs, words):
    with refuses(*words):
        Rankings.from_pairs(pairs)


def test_short_rows_need_a_choice():
    with refuses("row 1", "2 of 4", "unranked='below'", "unranked='unseen'"):
        Rankings.from_ranks([[1, 2, 3, 4], [2, 1, _, _]], counts=[1000, 1])


def test_a_missing_last_item_is_filled_in_only_when_rare():
    rows = [[1, 2, 3], [2, 1, _]]
    data = Rankings.from_ranks(rows, counts=[20, 1])
    assert data.is_complete and data.notes == {"answers completed with their last item": 1}
    assert not Rankings.from_ranks(rows, counts=[20, 1], unranked="unseen").is_complete
    with refuses("1 of 20"):
        Rankings.from_ranks(rows, counts=[19, 1])


def test_ways_of_writing_a_tie_are_one_answer():
    data = Rankings.from_ranks([[1, 1, 3], [1, 1, 2], [1, 1, _]], unranked="below")
    assert data.answer_counts.tolist() == [3]
    assert_same_answers(data, Rankings.from_orderings([[{1, 2}, 3]] * 3))


def test_kinds_mix():
    top = Rankings.from_orderings([["b"], ["b"]], items=list("abcd"), unranked="below")
    subset = Rankings.from_orderings([["c", "a"]], items=list("dcba"), unranked="unseen")
    data = Rankings.concat([top, subset, top])
    assert "4 top-k, 1 ranked subset" in repr(data)
    assert data.answer_index.tolist() == [0, 0, 1, 0, 0]
    assert data.pairwise_wins().loc["c"].tolist() == [1, 0, 0, 0]
    assert_same_answers(data, Rankings.from_ranks(data.to_frame(), unranked="unseen"))


@pytest.mark.parametrize("n", [7, 70, 300])
def test_wins_of_many_weighted_answers(n):
    rng = np.random.default_rng(n)
    ranks = rng.permuted(np.tile(np.arange(1.0, n + 1), (150, 1)), axis=1)
    ranks[ranks > rng.integers(1, n + 1, (150, 1))] = np.nan
    counts = rng.integers(0, 40, 150)
    for unranked, filled in {"unseen": ranks, "below": np.nan_to_num(ranks, nan=n + 1)}.items():
        data = Rankings.from_ranks(pd.DataFrame(ranks), counts=counts, unranked=unranked)
        expected = np.einsum("m,mab->ab", counts, filled[:, :, None] < filled[:, None, :])
        np.testing.assert_array_equal(data.pairwise_wins(), expected)
