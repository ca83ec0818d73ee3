"""Bad input, and items that are matched by name."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import pymc_mallows as pmm
import pymc_mallows.dims as pmmd

ITEMS = ["tea", "coffee", "milk"]
FRAME = pd.DataFrame([[1, 2, 3], [2, 3, 1]], columns=ITEMS)
SHUFFLED = FRAME[["milk", "tea", "coffee"]]


def observed(model, name):
    return model.rvs_to_values[model[name]].eval(mode="FAST_COMPILE").tolist()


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


@pytest.mark.parametrize("numbers", [range(3), range(1, 4)])
def test_numbered_items_give_way_to_the_first_names(numbers):
    with pm.Model(coords={"item": numbers, "assessor": range(2)}) as model:
        rho = pmm.UniformRanking("rho", 3, dims="item")
        pmm.Mallows("unnamed", rho, 1, observed=pmm.Rankings.from_ranks(FRAME.values))
        pmm.Mallows("first", rho, 1, observed=FRAME, dims=("assessor", "item"))
        pmm.Mallows("second", rho, 1, observed=SHUFFLED, dims=("assessor", "item"))
        expert = pmm.ExtendedMallows("expert", SHUFFLED.iloc[1], 1, dims="item")
        pmm.Mallows("third", expert, 1, observed=FRAME, dims=("assessor", "item"))
        by_number = dict(zip(numbers[::-1], [1, 2, 3], strict=True))
        assert centre(pmm.ExtendedMallows("numbered", by_number, 1, dims="item")) == [3, 2, 1]
    assert observed(model, "first") == observed(model, "second") == FRAME.values.tolist()
    assert observed(model, "third") == SHUFFLED.values.tolist()


@pytest.mark.parametrize("coords", [{}, {"item": range(3)}])
def test_the_first_names_set_the_order_in_pymc_dims(coords):
    with pm.Model(coords=coords) as model:
        rho = pmmd.UniformRanking("rho", 3, core_dims="item")
        pmmd.Mallows("first", rho, 1, core_dims="item", observed=FRAME)
        pmmd.Mallows("second", rho, 1, core_dims="item", observed=SHUFFLED)
    assert observed(model, "first") == observed(model, "second") == FRAME.values.tolist()


def test_a_whole_hierarchy_shares_the_first_names():
    with pm.Model(coords={"shuffled": SHUFFLED.columns, "assessor": range(2)}) as model:
        population = pmm.UniformRanking("population", 3)
        north, south, west = (pmm.Mallows(name, population, 1) for name in "nsw")
        pmm.Mallows("first", north, 1, observed=FRAME)
        pmm.Mallows("second", south, 1, observed=SHUFFLED)
        third = pmm.Mallows("third", west, 1, observed=FRAME, dims=("assessor", "shuffled"))
    assert observed(model, "first") == observed(model, "second") == FRAME.values.tolist()
    assert observed(model, "third") == SHUFFLED.values.tolist()
    given = third.owner.inputs[2].eval({west: np.array([2, 3, 1])}, mode="FAST_COMPILE")
    assert given.tolist() == [[1, 2, 3]]


def test_each_labelled_row_of_a_list_has_its_own_order():
    rows = [SHUFFLED.iloc[0], dict(FRAME.iloc[1, ::-1])]
    with pm.Model(coords={"item": ITEMS, "group": range(2)}) as model:
        rho = pmm.ExtendedMallows("rho", rows, 1, dims=("group", "item"))
        pmm.Mallows("R", rho, 1, observed=rows)
    assert centre(rho) == FRAME.values.ravel().tolist()
    assert observed(model, "R") == FRAME.values.tolist()


def test_data_follow_the_dims_of_a_fixed_consensus():
    with pm.Model(coords={"item": ITEMS, "group": range(2)}) as model:
        rho = pm.Data("rho", FRAME.values, dims=("group", "item"))
        pmm.Mallows("R", rho[np.array([1, 0]), :], 1, observed=SHUFFLED)
    assert observed(model, "R") == FRAME.values.tolist()


def test_a_consensus_indexed_by_hand_goes_by_position():
    pair = pd.DataFrame([[2, 1]], columns=["milk", "tea"])
    with pm.Model(coords={"item": ITEMS}) as model:
        rho = pmm.UniformRanking("rho", 3, dims="item")
        pmm.Mallows("all", rho[np.array([2, 0, 1])], 1, observed=SHUFFLED)
        pmm.Mallows("two", rho[np.array([2, 0])].argsort().argsort() + 1, 1, observed=pair)
    assert observed(model, "all") == SHUFFLED.values.tolist()
    assert observed(model, "two") == [[2, 1]]


@pytest.mark.parametrize("wrong", [-1, 2])
@pytest.mark.parametrize("hold", [lambda name, array: array, pm.Data])
def test_an_index_that_is_no_group_is_refused(wrong, hold):
    with pm.Model(coords={"group": "ab"}):
        group, rows = hold("index", np.array([0, wrong])), hold("rows", FRAME.values)
        rho = pmm.UniformRanking("rho", 3, shape=(2, 3))
        theta = pm.HalfFlat("theta", dims="group")
        with pytest.raises(pmm.RankingError, match=f"rho puts row 1 in group {wrong}.*0 to 1"):
            pmm.Mallows("R", rho[group], 1, observed=rows)
        with pytest.raises(pmm.RankingError, match=f"theta puts row 1 in group {wrong}"):
            pmm.Mallows("R", rho[0], 2 * theta[group], observed=rows)


def test_shapes_are_found_without_drawing_from_an_improper_prior():
    with pm.Model(coords={"assessor": range(2), "item": ITEMS}):
        rho0 = 6 * pm.math.softmax(pm.Flat("score", dims="item"))
        rho = pmm.ExtendedMallows("rho", rho0, 1)
        rv = pmm.Mallows("R", rho, pm.HalfFlat("theta", dims="assessor"), observed=FRAME)
    assert rv.type.shape == (2, 3)


def test_one_observed_row_counts_once():
    with pm.Model(coords={"assessor": range(5), "item": ITEMS}) as model:
        pmm.Mallows("R", [1, 2, 3], 0.0, dims=("assessor", "item"))
    logp = pm.observe(model, {"R": FRAME.values[:1]}).logp().eval(mode="FAST_COMPILE")
    assert logp == pytest.approx(-np.log(6))
