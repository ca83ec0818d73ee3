"""Rows that stand for many assessors."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import pymc_mallows as pmm
from pymc_mallows import Rankings
from tests.data.helpers import refuses

_ = np.nan
ITEMS = [*"abcd"]
ROWS = [[1, 2, 3, 4], [1, _, _, _], [2, 1, _, _], [1, 2, 3, 4], [_, _, _, _], [4, 3, 1, 1]]
TABLE = pd.DataFrame(ROWS, columns=ITEMS).assign(town=[*"uvwxyz"], w=[1, 2, 0, 3, 1, 0.5])
COUNTS = np.array([4, 2, 1, 2, 7, 1])


def read(table, **options):
    return Rankings.from_ranks(table, items=ITEMS, unranked="below", **options)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 4), min_size=5, max_size=5), st.sampled_from([None, "w"]))
def test_a_count_is_the_same_as_repeating_the_row(counts, weights):
    counts = [2, *counts]
    counted = read(TABLE, counts=counts, weights=weights)
    repeated = read(TABLE.loc[TABLE.index.repeat(counts)].reset_index(drop=True), weights=weights)
    for change in (
        lambda data: data,
        lambda data: data.drop_items("a"),
        lambda data: data.select(slice(None, None, -2)).select(slice(None)),
        lambda data: Rankings.concat([data, read(TABLE), data]),
        lambda data: Rankings.from_dataset(data.to_dataset()),
    ):
        try:
            expected = change(repeated)
        except pmm.RankingError:  # only assessors of weight 0 are left
            continue
        found = change(counted)
        assert repr(found).splitlines()[:3] == repr(expected).splitlines()[:3]
        np.testing.assert_array_equal(found.to_frame(), expected.to_frame())
        np.testing.assert_array_equal(found.covariates["town"], expected.covariates["town"])
        pd.testing.assert_frame_equal(found.describe(), expected.describe(), atol=1e-7)
        if weights:
            np.testing.assert_allclose(found.weights, expected.weights)


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_billion_assessors_are_never_listed(tmp_path, weights):
    few = read(TABLE, counts=COUNTS, weights=weights)
    many = read(TABLE, counts=COUNTS * 10**8, weights=weights)
    many.to_dataset().to_netcdf(tmp_path / "data.nc")
    assert (tmp_path / "data.nc").stat().st_size < 50_000
    with xr.open_dataset(tmp_path / "data.nc") as stored:
        back = Rankings.from_dataset(stored)
    assert (len(back), repr(back)) == (10**9, repr(many))
    np.testing.assert_allclose(back.pairwise_wins(), 10**8 * few.pairwise_wins())
    np.testing.assert_allclose(back.describe()["mean_rank"], few.describe()["mean_rank"])
    assert len(Rankings.concat([many, few])) == 10**9 + 10
    assert many.drop_items("a").notes["answers left out with their items"] == 2 * 10**8
    for attempt in (
        many.to_frame,
        lambda: many.select([0]),
        lambda: many.coords,
        lambda: many.covariates,
        lambda: many.with_covariates({"n": [1]}),
        lambda: pmm.write_rankings(many, tmp_path / "data.csv"),
    ):
        with refuses("each of the 1,000,000,000 assessors", "20,000,000"):
            attempt()
    with refuses("400,000,000 are incomplete", "assessor 400000000"):
        many.mean_ranks  # noqa: B018


def test_a_billion_voters_go_through_preflib(tmp_path):
    many = read(TABLE, counts=COUNTS * 10**8)
    back = pmm.read_rankings(pmm.write_rankings(many, tmp_path / "a.toi"), unranked="below")
    pd.testing.assert_frame_equal(back.pairwise_wins(), many.pairwise_wins())


def test_saved_blocks_draws_and_counts_open():
    with xr.open_datatree(Path(__file__).with_name("saved_blocks_v2.nc")) as tree:
        blocks = Rankings.from_dataset(tree["blocks"])
        counted = Rankings.from_dataset(tree["counted"])
    assert blocks.select([0]).to_best_worst()["value"].tolist() == [1, 0, 0, -1, 1, -1]
    assert blocks.select([1]).to_pairs()["draw"].tolist() == [False, True]
    assert counted.answer_counts.tolist() == [10**9, 5]
    assert counted.answers.blocks.place_table(4).tolist() == [[1, 1, 0, 3], [0, 1, 0, 0]]
