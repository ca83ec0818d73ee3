"""Assessor labels and covariates of every kind survive a fit and its file."""

import datetime

import pandas as pd
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm

DAYS = pd.date_range("2024-03-30", periods=3)
TUPLES = pd.Index([(1, 2), (1, 3), (2, 2)], tupleize_cols=False)
KEPT = {
    "time zone": DAYS.tz_localize("Europe/Paris"),
    "offset": DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=2))),
    "periods": DAYS.to_period("D"),
    "categories": pd.CategoricalIndex(list("xyz")),
    "nullable": pd.Index([5, None, 7], dtype="Int64"),
    "mixed": pd.Index([1, "a", 2.5]),
    "alike as text": pd.Index([1, "1", 2]),
    "tuples": TUPLES,
    "categories of tuples": pd.CategoricalIndex(TUPLES),
    "huge": pd.Index([2**70, 1, 2]),
}
AS_TEXT = {
    "dateutil zone": DAYS.tz_localize("dateutil/Europe/Paris"),
    "dates": pd.Index(DAYS.date),
    "intervals": pd.interval_range(0, 3),
    "bins": pd.CategoricalIndex(pd.cut([1, 5, 9], 3)),
}


def labelled(labels):
    frame = pd.DataFrame({"a": [1, 2, 1], "b": [2, 1, 2], "c": labels}, index=labels)
    return pmm.Rankings.from_ranks(frame, items=["a", "b"])


def reopened(idata, folder):
    idata.to_netcdf(folder / "fit.nc")
    return xr.load_datatree(folder / "fit.nc")


@pytest.mark.parametrize("kind", KEPT | AS_TEXT)
def test_a_fit_saves_and_gives_its_labels_back(kind, tmp_path):
    labels = (KEPT | AS_TEXT)[kind]
    options = {"chains": 1, "tune": 5, "compute_convergence_checks": False, "quiet": True}
    idata = reopened(pmm.fit(labelled(labels), draws=5, random_seed=1, **options), tmp_path)
    assert idata.observed_data.indexes["assessor"].is_unique
    data = pmm.Rankings.from_dataset(idata["rankings"].to_dataset())
    expected = labels if kind in KEPT else pd.Index([str(label) for label in labels])
    assert list(map(repr, data.assessors)) == list(map(repr, expected))
    assert list(map(repr, data.covariates["c"])) == list(map(repr, expected))


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        (KEPT["time zone"], "2024-03-30 00:00:00+01:00"),
        (KEPT["periods"], "2024-03-30"),
        (pd.CategoricalIndex([4, 5, 6]), 4),
        (DAYS, DAYS[0]),
    ],
)
def test_a_model_written_by_hand_saves(labels, first, tmp_path):
    data = labelled(labels)
    with pm.Model(coords=data.coords):
        pmm.Mallows("R", [1, 2], 1.0, observed=data, dims=("assessor", "item"))
        idata = pm.sample_prior_predictive(
            2, random_seed=1, compile_kwargs={"mode": "FAST_COMPILE"}
        )
    assert reopened(idata, tmp_path).prior_predictive.indexes["assessor"][0] == first


@pytest.mark.parametrize("name", ["tea\0", "t\0ea"])
def test_an_item_name_that_a_file_cannot_hold_is_refused(name):
    with pytest.raises(pmm.RankingError, match=r"Item number 2 .* NUL"):
        pmm.Rankings.from_ranks([[1, 2]], items=["milk", name])
