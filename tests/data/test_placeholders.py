"""``n_items=`` adds the items that nobody listed."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings


def top(lists, **keywords):
    return Rankings.from_orderings(lists, unranked="below", **keywords)


@pytest.mark.parametrize(
    "text",
    [
        "Choice 1,Choice 2\na,b\nb,\n",
        "assessor,item,rank\n1,a,1\n1,b,2\n2,b,1\n",
        "a,b\n1,2\n,1\n",
        "# NUMBER ALTERNATIVES: 2\n# ALTERNATIVE NAME 1: a\n# ALTERNATIVE NAME 2: b\n1: 1,2\n1: 2",
    ],
)
def test_placeholders_are_like_items_that_were_named(text):
    data = pmm.read_rankings(io.StringIO(text), unranked="below", n_items=5)
    named = top([["a", "b"], ["b"]], items=data.items)
    assert data.placeholders == ("unlisted 1", "unlisted 2", "unlisted 3")
    assert data.answers.equals(named.answers)
    assert data.describe()["mean_rank"].tolist() == [2.25, 1.5, 3.75, 3.75, 3.75]
    assert "unlisted 1" not in repr(data)
    assert not named.placeholders


def test_other_constructors():
    assert Rankings.from_pairs([(1, 5, -1)], n_items=4).items == (-1, 5, -2, -3)
    shown = [(1, "a", 1), (1, "unlisted 1", -1)]
    assert Rankings.from_best_worst(shown, n_items=3).placeholders == ("unlisted 2",)
    ranks = Rankings.from_ranks([[1, 4]], n_items=4, unranked="missing")
    assert ranks.stated_ranks().tolist() == [[1, 4, 0, 0]]


@pytest.mark.parametrize(("n_items", "words"), [(2, "3 items"), (2.5, "whole"), (10**9, "32,000")])
def test_bad_numbers(n_items, words):
    with pytest.raises(RankingError, match=words):
        top([["a", "b", "c"]], n_items=n_items)


def test_they_stay_placeholders(tmp_path):
    data = top([["a", "b"]], n_items=4)
    data.reorder(data.items[::-1]).to_dataset().to_netcdf(tmp_path / "data.nc")
    opened = Rankings.from_dataset(xr.load_dataset(tmp_path / "data.nc"))
    assert opened.placeholders == ("unlisted 2", "unlisted 1")
    assert opened.drop_items("unlisted 1").select([0]).placeholders == ("unlisted 2",)
    assert opened.rename_items({"unlisted 2": "c"}).placeholders == ("unlisted 1",)


def test_whether_the_items_were_assumed():
    lists = [["a", "b"], ["c"]]
    assert Rankings.from_dataset(top(lists).to_dataset()).assumes_items
    assert not top(lists, n_items=3).assumes_items
    assert not top(lists, items=[*"abc"]).assumes_items
    assert not Rankings.from_ranks(pd.DataFrame({"a": [1], "b": [2]})).assumes_items


def test_new_items_take_the_place_of_placeholders():
    old = [["a", "b"], ["b"]]
    new = [["c", "a", "d"]]
    joined = Rankings.concat([top(old, n_items=6), top(new, n_items=6)])
    together = top(old + new, n_items=6)
    assert joined.items == together.items
    assert joined.placeholders == together.placeholders
    np.testing.assert_array_equal(joined.answers.low, together.answers.low)
    with pytest.raises(RankingError, match="n_items=6"):
        Rankings.concat([top(old, n_items=6), top(new)])
    with pytest.raises(RankingError, match="larger n_items"):
        Rankings.concat([top(old, n_items=3), top(new, n_items=3)])
    with pytest.raises(RankingError, match="n_items="):
        Rankings.concat([top(old), top(new)])
