import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from pymc_mallows import Rankings, read_rankings, write_rankings
from tests.data.helpers import assert_same_answers, read, refuses

ITEMS = ["a", "b", "c"]
RANKS = [[1, 2, 3], [2, 1, 3], [3, 1, 2]]
WEIGHTS = [1.5, 0.25, 0.0]
PAIRS = [(1, "a", "b"), (2, "b", "a"), (1, "b", "c"), (3, "c", "a")]
# The long table has a blank answer, without a weight.
LAYOUTS = {
    "ranks": "a,w,b,c\n1,1.5,2,3\n,,,\n2,0.25,1,3\n3,0,1,2",
    "grid": "Q [a],Q [b],Q [c],w\n1,2,3,1.5\n,,,-99\n2,1,3,.25\n3,1,2,0",
    "places": "rank1,rank2,rank3,w\na,b,c,1.5\nb,a,c,2.5e-1\nb,c,a,0",
    "lists": "Q,w\na;b;c,1.5\nb;a;c,0.25\nb;c;a,0",
    "commas": "a;b;c;w\n1;2;3;1,500\n2;1;3;0,250\n3;1;2;0",
    "long": "who,item,rank,w\nx,a,1,1.5\nx,b,2,1.5\nx,c,3,1.5\nv,a,,\n"
    "y,a,2,.25\ny,b,1,.25\ny,c,3,.25\nz,a,3,0\nz,b,1,0\nz,c,2,0",
    "pairs": "assessor,winner,loser,w\nx,a,b,1.5\ny,b,a,.25\nx,b,c,1.5\ny,a,c,.25\n"
    "z,b,c,0\nz,c,a,0",
}


def mixed(weights=None):
    """Six assessors, with every way of counting wins."""
    table = [[1, 2, 3], [3, 1, 2], [1, 1, 3], [None, 1, None]]
    pairs = [(1, "c", "b"), (1, "b", "a"), (2, "a", "b"), (2, "b", "c"), (2, "c", "a")]
    data = Rankings.concat(
        [
            Rankings.from_ranks(table, items=ITEMS, unranked="below"),
            Rankings.from_pairs(pairs, items=ITEMS, allow_cycles=True),
        ]
    )
    weights = None if weights is None else np.array(weights, float)
    return Rankings(**data._parts._replace(weights=weights)._asdict())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_takes_weights(layout):
    data = read(LAYOUTS[layout], weights="w")
    assert data.to_numpy(ITEMS).tolist() == RANKS
    assert data.weights.tolist() == WEIGHTS
    assert data.covariates.columns.empty


def test_every_constructor_takes_weights():
    frame = pd.DataFrame(RANKS, columns=ITEMS).assign(w=WEIGHTS)
    lists = [list("abc"), list("bac"), list("bca")]
    by_assessor = pd.Series([0, 0.25, 1.5], pd.Index([3, 2, 1], name="assessor"))
    for data in [
        Rankings.from_ranks(frame, weights="w"),
        Rankings.from_ranks(RANKS, weights=frame["w"]),
        Rankings.from_orderings(lists, weights=WEIGHTS),
        Rankings.from_orderings(pd.DataFrame(lists).assign(w=WEIGHTS), weights="w"),
        Rankings.from_pairs(PAIRS, weights=[1.5, 0.25, 1.5, 0], counts=[2, 1, 1, 3]),
        Rankings.from_pairs(PAIRS, weights=by_assessor),
    ]:
        assert data.n_items == 3
        assert data.weights.tolist() == WEIGHTS


@pytest.mark.parametrize(
    "text",
    ["a,b,count,w\n1,2,2,3\n1,2,0,\n2,1,1,5", "winner,loser,count,w\na,b,2,3\na,b,0,\nb,a,1,5"],
)
def test_a_counted_row_is_that_many_assessors_of_its_weight(text):
    data = read(text, weights="w")
    assert data.weights.tolist() == [3, 3, 5]
    assert data.effective_size == pytest.approx(11**2 / 43)
    assert "effective sample size 2.8" in repr(data)


@pytest.mark.parametrize("layout", ["ranks", "long", "pairs"])
@pytest.mark.parametrize("cell", ["-1", "", "NA", "inf", "heavy", '"1,250"'])
def test_a_bad_weight_is_refused_with_its_row(layout, cell):
    with refuses("weight in row 2 "):
        read(LAYOUTS[layout].replace("1.5", cell), weights="w")


def test_other_refusals():
    with refuses("weight 0", "row 0"):
        Rankings.from_ranks(RANKS, weights=[0, 0, 0])
    with refuses("weight 0"):
        Rankings.from_ranks(RANKS, weights=WEIGHTS).select([2])
    with refuses("each of the 3 rows"):
        Rankings.from_ranks(RANKS, weights=[1, 2])
    with refuses("another order"):
        Rankings.from_ranks(RANKS, weights=pd.Series(WEIGHTS).sort_values())
    with refuses("row 2", "same assessor"):
        Rankings.from_pairs(PAIRS, weights=[1, 1, 2, 1])
    with refuses("row 3", "same assessor"):
        read(LAYOUTS["long"].replace("2,1.5", "2,1.6"), weights="w")
    with refuses("no column 'v' of weights"):
        read(LAYOUTS["ranks"], weights="v")
    with refuses("both counts and weights"):
        read(LAYOUTS["ranks"], weights="w", counts="w")
    with refuses("PrefLib", "no survey weights"):
        read("# NUMBER ALTERNATIVES: 2\n1: 1,2", weights="w")


@pytest.mark.parametrize("name", ["s_weight", "pweight", "WEIGHT_W35", "pspwght", "final.wt"])
@pytest.mark.parametrize("cells", [[4, 4, 4], [1, 2, 1], [0.5, 1.2, 3]])
def test_weights_that_are_not_named_are_no_item(name, cells):
    frame = pd.DataFrame(RANKS, columns=ITEMS).assign(**{name: cells})
    data = read_rankings(frame)
    assert data.items == tuple(ITEMS)
    assert data.weights is None
    assert f"pass weights={name!r}" in repr(data)
    with refuses(f"weights={name!r}"):
        Rankings.from_ranks(frame)


def test_whole_weights_give_the_shares_of_repeated_rows():
    weights = np.array([3, 1, 0, 2, 4, 2])
    data = mixed(weights)
    repeated = mixed().select(np.repeat(np.arange(6), weights))
    scale = weights.sum() / (weights**2).sum()
    np.testing.assert_allclose(data.rank_frequencies(), scale * repeated.rank_frequencies())
    np.testing.assert_allclose(data.pairwise_wins(), scale * repeated.pairwise_wins())
    shares = ["mean_rank", "win_share"]
    np.testing.assert_allclose(data.describe()[shares], repeated.describe()[shares])
    np.testing.assert_allclose(data.select([0, 1]).mean_ranks, [1.5, 1.75, 2.75])


def test_the_spread_is_numpys_with_the_same_weights():
    weights = np.array([3, 1, 0.5, 2, 4, 2])
    ranks = np.array([[1, 2, 3], [2, 1, 3], [1, 1, 3], [3, 1, 2], [1, 2, 2], [2, 3, 1]])
    middles = pd.DataFrame(ranks).rank(axis=1)
    data = Rankings.from_ranks(ranks, weights=weights)
    variances = np.diag(np.cov(middles.T, aweights=weights))
    np.testing.assert_allclose(data.describe()["sd_rank"] ** 2, variances)
    assert data.select([0]).describe()["sd_rank"].isna().all()


@given(st.lists(st.floats(0.1, 10), min_size=6, max_size=6), st.floats(1e-200, 1e200))
def test_the_scale_never_matters(weights, scale):
    scaled = mixed(np.multiply(weights, scale))
    np.testing.assert_allclose(scaled.describe(), mixed(weights).describe(), atol=1e-9)
    pd.testing.assert_frame_equal(mixed([scale] * 6).describe(), mixed().describe())


def test_joined_sets_keep_their_own_effective_weights():
    first = Rankings.from_ranks(RANKS, items=ITEMS, weights=[3000, 1000, 0])
    second = Rankings.from_ranks(RANKS[:2], items=ITEMS, weights=[0.1, 0.2]).reorder(ITEMS[::-1])
    plain = Rankings.from_ranks(RANKS[:1], items=ITEMS)
    expected = [1.2, 0.4, 0, 0.6, 1.2, 1]
    for joined in [
        Rankings.concat([first, second, plain]),
        Rankings.concat([Rankings.concat([first, second]), plain]),
    ]:
        np.testing.assert_allclose(joined.observations.assessor_weights, expected)
        assert "rescaled to its effective size when joined: 2" in repr(joined)
    assert Rankings.concat([plain, plain]).weights is None


def test_weights_are_stored(tmp_path):
    mixed([3, 1, 0, 2, 4, 2.5]).to_dataset().to_netcdf(tmp_path / "data.nc")
    stored = xr.load_dataset(tmp_path / "data.nc")
    assert stored.attrs["format_version"] > 1  # which a reader without weights refuses
    assert Rankings.from_dataset(stored.isel(assessor=[5, 0])).weights.tolist() == [2.5, 3]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("layout", ["ranks", "long", "pairs"])
def test_written_weights_come_back_and_are_never_passed_over(tmp_path, layout, suffix):
    data = read(LAYOUTS[layout], weights="w")
    path = tmp_path / f"data{suffix}"
    write_rankings(data, path)
    again = read_rankings(path, weights="survey_weight")
    assert_same_answers(data, again)
    assert again.weights.tolist() == WEIGHTS
    with refuses("weights='survey_weight'"):
        read_rankings(path)
    with refuses("no survey weights"):
        write_rankings(data, tmp_path / "data.soc")


def test_a_real_survey(shared):
    table = pd.read_csv(shared / "data/identity.csv")
    data = read_rankings(shared / "data/identity.csv", weights="s_weight")
    expected = np.average(table[list(data.items)], axis=0, weights=table["s_weight"])
    np.testing.assert_allclose(data.mean_ranks, expected)
