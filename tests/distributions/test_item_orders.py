"""Named items that reach a model through PyMC's own containers are matched by name or refused."""

import numpy as np
import pandas as pd
import pymc as pm
import pymc.dims as pmd
import pytest
import xarray as xr

import pymc_mallows as pmm
import pymc_mallows.dims as pmmd

ITEMS = ["tea", "coffee", "milk"]
BACKWARDS = ITEMS[::-1]
FRAME = pd.DataFrame([[1, 2, 3], [1, 3, 2]], columns=ITEMS)
DATA = pmm.Rankings.from_ranks(FRAME)
CENTRE = {"tea": 1, "coffee": 2, "milk": 3}
SAME_CENTRE = {"milk": 3, "coffee": 2, "tea": 1}
COORDS = {"item": ITEMS, "column": BACKWARDS, "assessor": [0, 1]}
DIMS = ("assessor", "item")


def refuses(words="by position"):
    return pytest.raises(pmm.RankingError, match=words)


def likelihood(model, point):
    return model.compile_logp([model["R"]], mode="FAST_COMPILE")(point)


def spearman_likelihood(theta):
    """Of FRAME about CENTRE, whose rows are at the distances 0 and 2."""
    return -2 * theta - 2 * np.log(np.exp(-theta * np.array([0, 2, 2, 6, 6, 8])).sum())


@pytest.fixture
def model():
    with pm.Model(coords=COORDS) as model:
        rho = pmm.UniformRanking("rho", 3, dims="item")
        rows = pm.Data("rows", FRAME, dims=DIMS)
        pmm.Mallows("R", rho, 0.5, observed=rows, dims=DIMS)
        yield model


@pytest.mark.parametrize(
    "route",
    [
        lambda model, data: pm.Data("new", data, dims=DIMS),
        lambda model, data: pmd.Data("new", data, dims=DIMS),
        lambda model, data: pm.set_data({"rows": data}),
        lambda model, data: pm.observe(model, {"R": data}),
        lambda model, data: pm.do(model, {"R": data}),
        lambda model, data: pm.Mixture(
            "M", [0.5, 0.5], pmm.Mallows.dist(FRAME, 1.0), observed=data, dims=DIMS
        ),
    ],
    ids=["Data", "dims.Data", "set_data", "observe", "do", "Mixture"],
)
def test_rankings_do_not_lose_their_names_to_pymc(model, route):
    with refuses("to_numpy"):
        route(model, DATA.reorder(BACKWARDS))


@pytest.mark.parametrize(
    "observe",
    [
        lambda rho, rows: pmm.Mallows("R", rho[0], 0.5, observed=rows),
        lambda rho, rows: pmm.Mallows("R", [1, 2, 3], 0.5, observed=rows, dims=DIMS),
        lambda rho, rows: pmm.MallowsMixture("R", [0.5, 0.5], rho, 0.5, observed=rows),
        lambda rho, rows: pmm.ExtendedMallows("R", rho[0], 0.5, observed=rows),
    ],
)
def test_data_whose_coords_have_another_order_are_refused(observe):
    with pm.Model(coords=COORDS), refuses():
        rho = pmm.UniformRanking("rho", 3, dims=("assessor", "item"))
        observe(rho, pm.Data("rows", FRAME[BACKWARDS], dims=("assessor", "column")))


def test_data_whose_coords_have_other_names_are_refused():
    with pm.Model(coords=COORDS | {"column": ["milk", "coffee", "Tea"]}), refuses("'Tea'"):
        rows = pm.Data("rows", FRAME[BACKWARDS], dims=("assessor", "column"))
        pmm.Mallows("R", pmm.UniformRanking("rho", 3, dims="item"), 0.5, observed=rows)


def test_a_table_of_wins_whose_coords_have_another_order_is_refused():
    with pm.Model(coords=COORDS | {"row": BACKWARDS}), refuses():
        wins = pm.Data("wins", DATA.reorder(BACKWARDS).pairwise_wins(), dims=("row", "column"))
        pmm.Condorcet("W", pmm.UniformRanking("rho", 3, dims="item"), 0.5, observed=wins)


def test_a_centre_that_is_a_rankings_is_matched_by_name():
    with pm.Model(coords=COORDS) as model:
        pmm.Mallows("R", pmm.Rankings.from_ranks(SAME_CENTRE), 0.5, observed=DATA, dims=DIMS)
    assert likelihood(model, {}) == pytest.approx(spearman_likelihood(0.5))


def test_a_named_centre_follows_the_coords_of_shared_data():
    with pm.Model() as model:
        rows = pm.Data("rows", FRAME, dims=DIMS, infer_dims_and_coords=True)
        pmm.Mallows("R", SAME_CENTRE, 0.5, observed=rows)
    assert likelihood(model, {}) == pytest.approx(spearman_likelihood(0.5))


@pytest.mark.parametrize(
    "consensus",
    [
        lambda: pmmd.ExtendedMallows("rho", CENTRE, 1.0, core_dims="item").values,
        lambda: pmm.MallowsMixture("rho", [0.5, 0.5], [CENTRE, SAME_CENTRE], 1.0),
        lambda: pm.Mixture("rho", [0.5, 0.5], pmm.Mallows.dist([CENTRE, SAME_CENTRE], 1.0)),
        lambda: pm.Mixture(
            "rho", [0.5, 0.5], [pmm.ExtendedMallows.dist(CENTRE, x) for x in (1, 2)]
        ),
    ],
)
def test_data_follow_the_names_of_a_consensus(consensus):
    with pm.Model() as model:
        pmm.Mallows("R", consensus(), 0.5, observed=FRAME[BACKWARDS])
    assert likelihood(model, {"rho": [1, 2, 3]}) == pytest.approx(spearman_likelihood(0.5))


@pytest.mark.parametrize(
    ("centres", "dims"), [([CENTRE, SAME_CENTRE], None), ([SAME_CENTRE, SAME_CENTRE], "item")]
)
def test_components_in_another_order_are_refused(centres, dims):
    with pm.Model(coords=COORDS), refuses():
        pm.Mixture("rho", [0.5, 0.5], [pmm.Mallows.dist(x, 1.0) for x in centres], dims=dims)
        pmm.PermutationMetropolis()


def test_observing_shared_data_in_another_order_is_refused(model):
    other = pm.Data("other", FRAME[BACKWARDS].to_numpy(), dims=("assessor", "column"))
    with refuses():
        pmm.PermutationMetropolis(model=pm.observe(model, {"R": other.astype("int64")}))


@pytest.mark.parametrize(
    "fixed_part",
    [
        lambda: pmm.ExtendedMallows("other", CENTRE, 1.0, dims="item"),
        lambda: pmm.Mallows("other", pm.modelcontext(None)["rho"], 1.0, observed=DATA, dims=DIMS),
        lambda: pmmd.ExtendedMallows("other", CENTRE, 1.0, core_dims="item"),
        lambda: pmmd.ExtendedMallows(
            "other", xr.DataArray([1, 2, 3], {"item": ITEMS}), 1.0, core_dims="item"
        ),
        lambda: pmmd.Mallows("other", [1, 2, 3], 1.0, core_dims="item", observed=DATA),
    ],
)
def test_new_coords_in_another_order_are_refused_if_something_keeps_the_old(model, fixed_part):
    fixed_part()
    pmm.PermutationMetropolis()
    pm.set_data({"rows": FRAME[BACKWARDS]}, coords={"item": BACKWARDS})
    with refuses():
        pmm.PermutationMetropolis()


def test_new_coords_in_another_order_are_followed_if_everything_follows(model):
    pm.set_data({"rows": FRAME[BACKWARDS]}, coords={"item": BACKWARDS})
    idata = pm.sample(200, tune=50, chains=1, random_seed=1, quiet=True)
    assert pmm.consensus(idata).idxmin() == "tea"
