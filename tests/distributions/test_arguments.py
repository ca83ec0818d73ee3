"""Bad input, and items that are matched by name."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import pymc_mallows as pmm

ITEMS = ["tea", "coffee", "milk"]
FRAME = pd.DataFrame([[1, 2, 3], [2, 3, 1]], columns=ITEMS)
SHUFFLED = FRAME[["milk", "tea", "coffee"]]


def observed(model, name):
    return model.rvs_to_values[model[name]].data.tolist()


def centre(variable):
    return variable.owner.inputs[2].eval(mode="FAST_COMPILE").ravel().tolist()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2, 3], [0, 1, 2]], r"row 1.*0"),
        ([[1, 2, 3], [1.5, 2.5, 3]], r"1\.5"),
        (np.array([[1, 2, 3], [1, 1, 1], [1, 2, 4]]), r"row"),
        ([[1, 2, 3], [1, 2, 4]], r"row 1.*4"),
        ([[1, 2, 3], [1, 2]], r"row|length"),
        ([[1, 2, 3, 4]], "3 items.*4"),
        ([1, 1, 3], "repeat|twice|more than once"),
        (np.zeros((0, 3)), "no "),
        ([[[1, 2, 3]], [[1, 2, 2]]], "row 1, 0"),
    ],
)
def test_bad_data(rows, message):
    with pm.Model(), pytest.raises(pmm.RankingError, match=message):
        pmm.Mallows("R", [1, 2, 3], 0.5, observed=rows)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pmm.Mallows("R", [0, 1, 2], 1), "rho"),
        (lambda: pmm.Mallows("R", [1.5, 1.5, 3], 1), "rho"),
        (lambda: pmm.Mallows("R", [1, 2, 3], -1), "theta must be.*-1"),
        (lambda: pmm.Mallows("R", [1, 2, 3], np.nan), "theta"),
        (lambda: pmm.Mallows("R", [1, 2, 3], 1, "euclid"), "Unknown distance.*kendall"),
        (lambda: pmm.Mallows("R", [1, 2, 3], 1, metric="ulam"), "Unknown keyword 'metric'"),
        (lambda: pmm.Mallows("R", [1, 2], 1, dims="item"), "2 items.*3"),
        (lambda: pmm.Mallows("R", [1, 2, 3], [1, 2, 3], observed=FRAME), r"theta.*\(3,\).*\(2,\)"),
        (lambda: pmm.Mallows("R", np.arange(1, 1002), 1), "1,000"),
        (lambda: pmm.Mallows("R", [1, 2, 3], 1, observed=FRAME, dims=("one", "item")), "'one'"),
        (lambda: pmm.ExtendedMallows("rho", [1, 1, 4], 1), "rho0"),
        (lambda: pmm.ExtendedMallows("rho", [1, 2, 3], -0.1), "eta must be"),
        (lambda: pmm.ExtendedMallows("rho", {"tea": 1, "x": 2, "milk": 3}, 1, dims="item"), "'x'"),
        (lambda: pmm.ZStarPrecision("theta", [1, 2, 3], -2), "n0 must be"),
        (lambda: pmm.UniformRanking("rho", 1), "from 2"),
        (lambda: pmm.UniformRanking("rho", 4, dims="item"), "4 items.*3"),
        (lambda: pmm.JeffreysPrecision("theta", 2.5), "whole number"),
    ],
)
def test_bad_parameters(make, message):
    coords = {"item": ITEMS, "one": [0]}
    with pm.Model(coords=coords), pytest.raises(pmm.RankingError, match=message):
        make()


def test_data_and_parameters_follow_the_coords():
    with pm.Model(coords={"item": ITEMS, "assessor": range(2)}) as model:
        rho = pmm.ExtendedMallows("rho", {"milk": 1, "tea": 2.5, "coffee": 2.5}, 1, dims="item")
        pmm.Mallows("with_dims", rho, 1, observed=SHUFFLED, dims=("assessor", "item"))
        pmm.Mallows("without", rho, 1, observed=pmm.Rankings.from_ranks(SHUFFLED))
        fixed = pmm.Mallows("fixed", SHUFFLED.iloc[1], 1, dims="item")
    assert centre(rho) == [2.5, 2.5, 1]
    assert observed(model, "with_dims") == observed(model, "without") == FRAME.values.tolist()
    assert centre(fixed) == [2, 3, 1]


def test_without_coords_the_first_names_set_the_order():
    with pm.Model() as model:
        rho = pmm.UniformRanking("rho", 3)
        pmm.Mallows("first", rho, 1, observed=FRAME)
        pmm.Mallows("second", rho, 1, observed=SHUFFLED)
        pmm.Mallows("fixed", FRAME.iloc[0], 1, observed=SHUFFLED)
        with pytest.raises(pmm.RankingError, match="'juice'"):
            pmm.Mallows("third", rho, 1, observed=FRAME.rename(columns={"tea": "juice"}))
    assert observed(model, "second") == observed(model, "fixed") == FRAME.values.tolist()


def test_unnamed_data_go_by_position():
    with pm.Model(coords={"item": ITEMS, "assessor": range(1)}) as model:
        rho = pmm.UniformRanking("rho", 3, dims="item")
        pmm.Mallows("numbered", rho, 1, observed=pmm.Rankings.from_ranks([[3, 1, 2]]))
        pmm.Mallows("one", rho, 1, observed=[3, 1, 2])
        pmm.Mallows("row", rho, 1, observed=[3, 1, 2], dims=("assessor", "item"))
    assert observed(model, "numbered") == observed(model, "row") == [observed(model, "one")]
    assert observed(model, "one") == [3, 1, 2]
