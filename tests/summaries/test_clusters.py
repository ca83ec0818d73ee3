import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import pymc_mallows as pmm
from pymc_mallows.summaries.diagnostics import convergence_problems
from tests.answers import log_marginal

RHO = np.array([[1, 2, 3, 4], [4, 3, 2, 1], [1, 2, 3, 4]])
ITEMS = ["a", "b", "c", "d"]


def steady(seed=0, draws=100):
    """Two of the clusters differ only in their precision and weight."""
    rng, dims = np.random.default_rng(seed), ("chain", "draw", "cluster")
    variables = {
        "rho": ((*dims, "item"), np.tile(RHO, (2, draws, 1, 1))),
        "theta": (dims, [0.1, 0.3, 2.0] * rng.lognormal(0, 0.1, (2, draws, 3))),
        "weights": (dims, rng.dirichlet([500, 300, 200], (2, draws))),
        "mistake": (dims[:2], rng.uniform(0, 0.5, (2, draws))),
    }
    return xr.Dataset(variables, {"cluster": [1, 2, 3], "item": ITEMS})


def shuffled(draws, order):
    index = xr.DataArray(order, dims=("chain", "draw", "new"))
    moved = draws.drop_vars("cluster").isel(cluster=index).rename(new="cluster")
    return xr.DataTree.from_dict({"posterior": moved.assign_coords(cluster=[1, 2, 3])})


@given(st.integers(0, 1000))
def test_any_shuffle_of_the_labels_is_undone(seed):
    draws = steady(seed, 20)
    order = np.random.default_rng(seed).permuted(np.tile(np.arange(3), (2, 20, 1)), axis=-1)
    idata = shuffled(draws, order)
    before = idata.copy(deep=True)
    xr.testing.assert_identical(pmm.align_clusters(idata).posterior.to_dataset(), draws)
    xr.testing.assert_identical(idata, before)


def test_clusters_of_different_kinds_keep_their_labels():
    order = np.tile([[[2, 1, 0]], [[2, 0, 1]]], (1, 100, 1))
    aligned = pmm.align_clusters(shuffled(steady(), order), kinds="abb").posterior
    np.testing.assert_array_equal(aligned["theta"], steady()["theta"].values[..., [2, 0, 1]])


def test_the_variables_named_in_others_need_no_model():
    idata = shuffled(steady(), np.tile([[[2, 1, 0]], [[1, 0, 2]]], (1, 100, 1)))
    idata["posterior"]["phi"] = np.exp(-idata.posterior["theta"])
    with pytest.raises(pmm.RankingError, match=r"phi.*model=.*others="):
        pmm.align_clusters(idata)
    aligned = pmm.align_clusters(idata, others=["weights", "theta", "phi"]).posterior
    np.testing.assert_allclose(aligned["phi"], np.exp(-steady()["theta"]))


def test_a_model_without_dims():
    idata = shuffled(steady(), np.tile([[[2, 1, 0]], [[1, 0, 2]]], (1, 100, 1)))
    bare = {
        name: (("chain", "draw", *(f"{name}_dim_{i}" for i in range(x.ndim - 2))), x.values)
        for name, x in idata.posterior.items()
    }
    aligned = pmm.align_clusters(xr.DataTree.from_dict({"posterior": xr.Dataset(bare)}))
    np.testing.assert_array_equal(aligned.posterior["theta"], steady()["theta"])

    bare["slope"] = ("chain", "draw", "slope_dim_0"), np.ones((2, 100, 3))
    with pytest.raises(pmm.RankingError, match=r"slope.*model="):
        pmm.align_clusters(xr.DataTree.from_dict({"posterior": xr.Dataset(bare)}))


def test_alignment_does_not_hide_chains_in_different_modes():
    draws = steady()
    draws["rho"][1, :, 1] = [2, 1, 4, 3]
    aligned = pmm.align_clusters(xr.DataTree.from_dict({"posterior": draws}))
    assert any("found different clusters" in text for text in convergence_problems(aligned))


@pytest.mark.parametrize("new", [False, True])
def test_membership_matches_enumeration(new):
    data = pmm.Rankings.from_orderings(
        [["a"], list("dcba"), ["a"], ["b", "a"]], items=ITEMS, unranked="below"
    )
    draws = steady(draws=3)
    idata = xr.DataTree.from_dict({"posterior": draws, "rankings": data.to_dataset()})
    found = pmm.membership(idata, data.reorder(ITEMS[::-1]) if new else None, distance="kendall")

    joint = [
        [
            w * np.exp(log_marginal(data.answers, rho, theta, "kendall"))
            for w, rho, theta in zip(weights, RHO, thetas, strict=True)
        ]
        for weights, thetas in zip(
            *(draws[x].values.reshape(-1, 3) for x in ("weights", "theta")), strict=True
        )
    ]
    total = np.sum(joint if new else joint / np.sum(joint, axis=1, keepdims=True), axis=0)
    np.testing.assert_allclose(found, (total / total.sum(axis=0)).T[data.answer_index], atol=1e-9)
    assert found["cluster"].values.tolist() == [1, 2, 3]


def test_bad_arguments():
    idata = xr.DataTree.from_dict({"posterior": steady()})
    one = xr.DataTree.from_dict({"posterior": steady().isel(cluster=0)})
    for call, message in [
        (lambda: pmm.align_clusters(one), "for each cluster"),
        (lambda: pmm.align_clusters(idata, kinds=[1, 2]), "each of the 3"),
        (lambda: pmm.align_clusters(idata, others=["mistake"]), "each of 3"),
        (lambda: pmm.membership(idata), "Pass them as data"),
        (lambda: pmm.membership(idata, pmm.Rankings.from_ranks(RHO, items=ITEMS)), "distance="),
        (lambda: pmm.membership(idata, pmm.Rankings.from_ranks(RHO, items=list("abcx"))), "'x'"),
    ]:
        with pytest.raises(pmm.RankingError, match=message):
            call()
