import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

from pymc_mallows import MeanRanks, Rankings
from pymc_mallows.data import as_rankings, check_rankings
from pymc_mallows.data.items import item_index, match_items
from pymc_mallows.numerics import distinct
from tests.data.helpers import assert_same_answers, refuses

RANKS = [[2, 3, 1], [1, 2, 3], [2, 3, 1]]
ITEMS = ["tea", "milk", "juice"]
_ = None


@pytest.mark.parametrize(
    "make",
    [
        lambda: Rankings.from_ranks(RANKS, items=ITEMS),
        lambda: Rankings.from_ranks(np.array(RANKS, float), items=np.array(ITEMS)),
        lambda: Rankings.from_ranks(pd.DataFrame(RANKS, columns=ITEMS, dtype="Int64")),
        lambda: Rankings.from_ranks(pd.DataFrame(RANKS), items=ITEMS),
        lambda: Rankings.from_ranks(pd.DataFrame(RANKS, columns=ITEMS).iloc[:, ::-1], items=ITEMS),
        lambda: Rankings.from_ranks(pl.DataFrame(RANKS, schema=ITEMS, orient="row")),
        lambda: Rankings.from_ranks([dict(zip(ITEMS, row, strict=True)) for row in RANKS]),
        lambda: Rankings.from_ranks(xr.DataArray(RANKS, {"item": ITEMS}, ("assessor", "item"))),
        lambda: Rankings.from_orderings(np.array(ITEMS)[np.argsort(RANKS)], items=ITEMS),
        lambda: Rankings.from_orderings(np.array(ITEMS)[np.argsort(RANKS)].tolist(), items=ITEMS),
    ],
)
def test_every_source_gives_the_same_table(make):
    data = make()
    assert data.items == tuple(ITEMS)
    assert data.to_numpy().tolist() == data.to_frame().to_numpy().tolist() == RANKS
    assert (data.answer_index.tolist(), data.answer_counts.tolist()) == ([0, 1, 0], [2, 1])
    assert data.to_numpy(items=ITEMS[::-1]).tolist() == [row[::-1] for row in RANKS]
    assert data.mean_ranks.to_dict() == pytest.approx({"tea": 5 / 3, "milk": 8 / 3, "juice": 5 / 3})


def test_one_ranking_of_two_items():
    assert as_rankings([2, 1]).to_numpy().tolist() == [[2, 1]]
    assert as_rankings(pd.Series({"b": 2, "a": 1})).items == ("b", "a")
    assert Rankings.from_orderings(["b", "a"], items=["a", "b"]).to_numpy().tolist() == [[2, 1]]


def test_numbered_items_keep_their_order():
    assert Rankings.from_orderings([range(12, 0, -1)]).items == tuple(range(1, 13))
    assert as_rankings(np.arange(1, 13)).coords["item"] == list(range(1, 13))


def test_counts_repeat_rows_and_their_covariates():
    frame = pd.DataFrame(RANKS, columns=ITEMS).assign(n=[2, 0, 1.0], town=list("xyz"))
    data = Rankings.from_ranks(frame, items=ITEMS, counts="n")
    assert data.to_numpy().tolist() == [[2, 3, 1]] * 3
    assert data.covariates["town"].tolist() == ["x", "x", "z"]
    assert data.coords["assessor"].tolist() == [0, 1, 2]
    assert len(data.answers.low) == 1


def test_blank_rows_are_counted_and_the_others_keep_their_labels():
    data = Rankings.from_ranks(pd.DataFrame([[1, 2], [_, _], [2, 1]], list("xyz")))
    assert data.assessors.tolist() == ["x", "z"]
    assert "blank answers left out: 1" in repr(data)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ([[1, 2, 3], [0, 1, 2]], {}, ["row 1", "item 1", "start at 1"]),
        ([[1.5, 2, 3]], {"items": ITEMS}, ["'tea'", "1.5", "whole"]),
        ([[1, 2, 3], [1, 2, 4]], {}, ["row 1", "item 3", "1 to 3"]),
        ([[1, 2, 65539]], {}, ["65539"]),
        ([[1, 2, np.inf]], {}, ["inf"]),
        ([[1, 2, 3], [1, 3, 3]], {}, ["row 1", "3 is repeated"]),
        ([[1, 2, 3], [1, 2]], {}, ["Row 1", "length 2"]),
        ([["a", "b"]], {}, ["'a'", "from_orderings"]),
        ([], {}, ["no rows"]),
        ([[_, _]], {}, ["no answers"]),
        ([[1]], {}, ["two items"]),
        (np.ones((2, 2, 2)), {}, ["table"]),
        ("file.csv", {}, ["read_rankings"]),
        (RANKS, {"items": ["a", "b", "a"]}, ["Duplicate", "'a'"]),
        (RANKS, {"items": ["a", "b"]}, ["2 item names for 3"]),
        (RANKS, {"items": "abc"}, ["list of names"]),
        (RANKS, {"counts": [1, 0.5, 1]}, ["row 1", "0.5", "weights"]),
        (RANKS, {"counts": [1, -1, 1]}, ["-1"]),
        (RANKS, {"counts": [1, 1]}, ["3 rows"]),
        (RANKS, {"counts": [1, 1, 10**30]}, ["limit"]),
        (RANKS, {"unranked": "last"}, ["'below', 'unseen'"]),
        (np.arange(1, 32_002), {}, ["limit"]),
    ],
)
def test_bad_ranks(table, options, words):
    with refuses(*words):
        Rankings.from_ranks(table, **options)


def test_bad_orderings():
    with refuses("row 1", "'tee'", "Did you mean 'tea'"):
        Rankings.from_orderings([ITEMS, ["tee", "milk", "juice"]], items=ITEMS)
    with refuses("row 0", "'tea'", "more than once"):
        Rankings.from_orderings([["tea", "milk", "tea"]], items=ITEMS)
    with refuses("Row 1", "not a list"):
        Rankings.from_orderings([ITEMS, "tea"])


def test_incomplete_answers_never_become_an_array():
    data = Rankings.from_ranks([[1, 2, 3], [1, 1, 3]])
    for use in (np.asarray, Rankings.to_numpy, check_rankings, lambda data: data.mean_ranks):
        with refuses("assessor 1", "ties"):
            use(data)


def test_check_rankings_names_the_place_in_a_batch():
    batch = np.tile([1.0, 2, 3], (4, 5, 1))
    assert check_rankings(batch).dtype == np.int64
    for value, cause in [(0, "start at 1"), (1.5, "whole"), (2, "repeats"), (np.nan, "no rank")]:
        batch[2, 3, 0] = value
        with refuses("rho", "row 2, 3", cause):
            check_rankings(batch, what="rho")
    for bad in (3, [], [[1, 2], [1]], ["a", "b"]):
        with refuses("rho"):
            check_rankings(bad, what="rho")


def test_it_does_not_change():
    source = np.array(RANKS, np.int16)
    data = Rankings.from_ranks(source)
    source[:] = data.to_numpy()[:] = 0
    assert data.to_numpy().tolist() == pickle.loads(pickle.dumps(data)).to_numpy().tolist() == RANKS
    with pytest.raises(AttributeError):
        data.items = (3, 2, 1)


def test_select():
    data = Rankings.from_ranks(pd.DataFrame(RANKS, list("xyz"), ITEMS))
    assert data.select([False, True, False]).answers.low.tolist() == [[1, 2, 3]]
    assert data.select(slice(1, None)).assessors.tolist() == ["y", "z"]
    assert data.select([1, 1]).assessors.is_unique
    for rows in ([3], [], [True]):
        with refuses("[Ss]elect"):
            data.select(rows)


def test_describe():
    table = Rankings.from_ranks(RANKS, items=ITEMS).describe()
    assert table.loc["juice"].tolist() == pytest.approx([5 / 3, (4 / 3) ** 0.5, 3, 2, 1, 4 / 6])


def test_a_netcdf_file_keeps_everything(tmp_path):
    covariates = {
        "a/b": ["Café", _, "nan"],
        "age": [31, np.nan, 45],
        "fan": [True, False, True],
        "count": pd.array([1, _, 3], "Int64"),
        "when": pd.to_datetime(["2025-03-04 09:00", _, "2025-03-05 10:00"], utc=True),
        "size": pd.Categorical(["S", "L", _], ["S", "M", "L"], ordered=True),
    }
    frame = pd.DataFrame([[1, 2, 3], [2, 1, _], [1, 1, 2]], columns=ITEMS).assign(**covariates)
    ranked = Rankings.from_ranks(frame.set_axis(list("xyz")), items=ITEMS, unranked="unseen")
    pairs = Rankings.from_pairs([(7, 1, 2), (7, 2, 1), (7, 2, 1)], allow_cycles=True)
    for data in (ranked, pairs, Rankings.from_ranks([*RANKS, [_, _, _]])):
        xr.DataTree.from_dict({"rankings": data.to_dataset()}).to_netcdf(tmp_path / "fit.nc")
        with xr.open_datatree(tmp_path / "fit.nc") as tree:
            back = Rankings.from_dataset(tree["rankings"])
        assert (back.items, repr(back)) == (data.items, repr(data))
        assert back.answers.equals(data.answers)
        assert_same_answers(back, data)
        pd.testing.assert_frame_equal(back.covariates, data.covariates)
    with refuses("format_version is 3"):
        Rankings.from_dataset(pairs.to_dataset().assign_attrs(format_version=3))


def test_rows_with_equal_hashes_stay_apart():
    factors = np.random.default_rng(0).integers(-(2**63), 2**63, 2)
    rows = np.array([[factors[1], 0], [0, factors[0]], [factors[1], 0]])
    assert distinct.distinct_rows(rows)[1].tolist() == [0, 1, 0]


def test_item_lookup():
    assert item_index((3, 1, 2), "1") == item_index(("3", "1"), np.int64(1)) == 1
    assert match_items(ITEMS, ["juice", "tea", "milk"]).tolist() == [2, 0, 1]
    with refuses("Did you mean 'milk'"):
        item_index(ITEMS, "Milk")
    with refuses("Missing: 'cola'", "Not expected: 'juice'"):
        match_items(ITEMS, ["tea", "milk", "cola"])


def test_mean_ranks():
    data = MeanRanks({"a": 1.5, "b": 1.5, "c": 3}, 4).reorder(["c", "a", "b"])
    assert (data.mean_ranks.to_dict(), data.n_assessors) == ({"c": 3, "a": 1.5, "b": 1.5}, 4)
    rounded = MeanRanks([1.3, 2.3, 2.3], 3).mean_ranks
    assert rounded.tolist() == pytest.approx([4 / 3, 7 / 3, 7 / 3])
    for means, n, cause in [
        ([0, 1, 2], 3, "add up to 3, not 6"),
        ([1, 1, 4, 4], 3, "below 3"),
        ([1, np.nan], 3, "finite"),
        ([1, 2], 0, "n_assessors"),
        ([1, 2], 0.5, "n_assessors"),
    ]:
        with refuses(cause):
            MeanRanks(means, n)


def test_a_data_set_of_the_first_format_still_opens():
    """The file is never regenerated."""
    saved = json.loads(Path(__file__).with_name("saved_rankings_v1.json").read_text("utf-8"))
    dataset = xr.Dataset.from_dict(saved)
    for name in ("covariate_1_values", "assessor_label_values"):
        dataset[name] = dataset[name].astype(np.uint8)  # JSON has no bytes
    data = Rankings.from_dataset(dataset)
    assert (data.items, data.assessors.tolist()) == (("tea", "milk", "café"), list("pqr"))
    assert data.stated_ranks().tolist() == [[2, 3, 1], [0, 1, 0], [0, 0, 0]]
    assert data.pairwise_wins().to_numpy().tolist() == [[0, 1, 0], [1, 0, 1], [2, 1, 0]]
    assert "1 complete, 1 top-k, 1 pairwise" in repr(data)
    assert data.covariates.to_numpy().tolist() == [[30, "x"], [41, "y"], [28, "x"]]


def test_a_data_set_of_the_second_format_still_opens():
    """The file is never regenerated."""
    data = Rankings.from_dataset(xr.load_dataset(Path(__file__).with_name("saved_rankings_v2.nc")))
    assert data.items == tuple("abcd")
    blank = [1, 1, np.nan, np.nan]
    np.testing.assert_equal(
        data.to_frame().to_numpy(float), [blank, blank, [1, 1, 3, 3], [2, 1, 4, 3]]
    )


def test_stored_rankings_follow_a_fit_whose_items_are_sorted_or_selected():
    data = Rankings.from_pairs(
        {"assessor": [1], "winner": ["c"], "loser": ["a"], ("x", "y"): [5]}, items=list("cab")
    )
    assert_same_answers(data, back := Rankings.from_dataset(data.to_dataset().sortby("item")))
    assert back.covariates.to_dict("list") == {("x", "y"): [5]}
    for part in (data.to_dataset().sel(item=["c", "a"]), data.to_dataset().drop_vars("kind")):
        with refuses("damaged"):
            Rankings.from_dataset(part)


def test_a_list_of_series_is_matched_by_name():
    rows = [pd.Series({"a": 1, "b": 2, "c": 3}), pd.Series({"c": 1, "a": 2, "b": 3})]
    data = Rankings.from_ranks(rows)
    assert data.items == ("a", "b", "c")
    assert data.to_numpy().tolist() == [[1, 2, 3], [2, 3, 1]]
    assert Rankings.from_ranks([pd.Series([2, 1])]).items == (1, 2)
