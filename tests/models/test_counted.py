"""``fit`` holds each distinct answer once, and gives what the model of the assessors gives."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from pytensor.compile.mode import Mode
from scipy import special

import pymc_mallows as pmm
from pymc_mallows.distributions.counted import Counted
from tests.answers import log_marginal
from tests.enumeration import all_rankings

ITEMS = list("abcd")
COUNTS = [9, 1, 4]
COMPLETE = pmm.Rankings.from_orderings(map(list, ["abcd", "dcab", "bacd"]), counts=COUNTS)
MIXED = pmm.Rankings.from_orderings(
    map(list, ["ab", "dcab", "b"]), items=ITEMS, counts=COUNTS, unranked="below"
)
RHO = all_rankings(4)[[3, 17]]
THETA = np.array([0.3, 0.8])
SHORT = {"draws": 40, "tune": 40, "chains": 1, "random_seed": 1, "quiet": True}


@pytest.mark.parametrize("data", [COMPLETE, MIXED], ids=["complete", "mixed"])
@pytest.mark.parametrize("distance", ["spearman", "cayley"])
@pytest.mark.parametrize("clusters", [1, 2])
def test_the_likelihood_counts_every_assessor(data, distance, clusters):
    model = pmm.build_model(Counted(data), distance=distance, clusters=clusters)
    parts = [log_marginal(data.answers, RHO[k], THETA[k], distance) for k in range(clusters)]
    expected = COUNTS @ np.log(np.exp(parts).mean(axis=0))
    point = model.initial_point(random_seed=0)  # whose weights are equal
    point["rho"] = RHO[:clusters].squeeze()
    point["theta_log__"] = np.log(THETA[:clusters].squeeze())
    for optimizer in ("fast_run", "fast_compile"):  # with and without the sufficient table
        mode = Mode(linker="py", optimizer=optimizer)
        assert model.compile_logp([model["R"]], mode=mode)(point) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (COMPLETE, {}),
        (COMPLETE, {"distance": "kendall"}),
        (COMPLETE, {"clusters": 2}),
        (MIXED, {"method": "exact"}),
        (MIXED, {"method": "exact", "distance": "cayley"}),
        (MIXED, {"method": "latent"}),
        (MIXED, {"method": "exact", "clusters": 2}),
    ],
)
def test_the_chain_is_that_of_the_model_with_a_row_for_each_assessor(data, options):
    def sample(given):
        with pmm.build_model(given, keep_latent=False, **options):
            return pm.sample(**SHORT).posterior.to_dataset()

    xr.testing.assert_allclose(sample(Counted(data)), sample(data), rtol=1e-6)


def test_pymc_still_stores_what_it_is_asked_for_by_assessor():
    with pytest.warns(FutureWarning, match="log_likelihood"):
        idata = pmm.fit(
            COMPLETE,
            idata_kwargs={"log_likelihood": True},
            compute_convergence_checks=False,
            **SHORT,
        )
    assert idata.log_likelihood["R"].sizes["assessor"] == sum(COUNTS)


def test_a_large_observed_table_is_narrow_and_still_by_assessor(tmp_path):
    ranks = np.array([np.arange(1, 14), np.arange(13, 0, -1)])
    data = pmm.Rankings.from_ranks(ranks, counts=[300_000, 100_000])
    pmm.fit(data, compute_convergence_checks=False, **SHORT).to_netcdf(tmp_path / "fit.nc")
    table = xr.load_datatree(tmp_path / "fit.nc").observed_data["R"]
    assert table.dtype == np.int16
    np.testing.assert_array_equal(table, np.repeat(ranks, [300_000, 100_000], axis=0))
    difference = table.sel(assessor=299_999) - table.sel(assessor=300_000)
    assert (difference**2).sum() == 728


def test_joined_data_sets_have_more_answers_than_their_own_codes_hold():
    rankings = all_rankings(6)
    parts = [pmm.Rankings.from_ranks(rankings[start : start + 128]) for start in (0, 100)]
    assert [part.answer_codes.dtype for part in parts] == [np.int8, np.int8]
    joined = pmm.Rankings.concat(parts)
    np.testing.assert_array_equal(joined.to_numpy(), [*rankings[:128], *rankings[100:228]])
    assert joined.answer_counts.tolist() == [1] * 100 + [2] * 28 + [1] * 100


def test_covariates_follow_the_counts():
    frame = pd.DataFrame({"a": [1, 2, 2], "b": [2, 1, 1], "age": [20, 30, 40]})
    data = pmm.Rankings.from_ranks(frame, items=["a", "b"], counts=[2, 0, 3])
    assert data.covariates["age"].tolist() == [20, 20, 40, 40, 40]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("k", [4, 2])
def test_a_billion_assessors_are_fitted_saved_and_checked(tmp_path, k, is_weighted):
    """The counts are those of a Mallows law, which so many assessors must give back."""
    rankings = all_rankings(4)
    rho = np.array([2, 1, 4, 3])
    law = special.softmax(-0.1 * ((rankings - rho) ** 2).sum(axis=1))
    weights = 1 + np.arange(len(law)) % 3 if is_weighted else np.ones(len(law))
    counts = np.round(10**9 * law / weights / (law / weights).sum())
    lists = np.where(rankings <= k, rankings, np.nan)
    data = pmm.Rankings.from_ranks(lists, counts=counts, weights=weights, unranked="below")
    idata = pmm.fit(data, draws=200, tune=200, chains=2, cores=1, random_seed=1, quiet=True)

    idata.to_netcdf(tmp_path / "fit.nc")
    assert (tmp_path / "fit.nc").stat().st_size < 10**6
    idata = xr.load_datatree(tmp_path / "fit.nc")
    assert idata.observed_data["count"].sum() == counts.sum()
    assert (idata.bagged["rho"] == rho).all()
    theta = idata.posterior["theta"]
    assert abs(theta.mean() - 0.1) < theta.std() < 2e-5
    assert "poorly" not in str(pmm.summary(idata))
    assert pmm.check_fit(idata, draws=100).passes
    last = pmm.predict_ranks(idata, len(data) - 1, draws=10, random_seed=1)
    assert last.sel(item=4, rank=1) == 1
    for attempt in (pmm.loo, pmm.predict_ranks):
        with pytest.raises(pmm.RankingError, match="limit for that is 20,000,000"):
            attempt(idata)


def test_a_billion_assessors_are_refused_where_each_needs_a_row():
    data = pmm.Rankings.from_orderings(
        [[1], [2]], items=[1, 2, 3], counts=[10**9, 10**9], unranked="below"
    )
    for attempt in (
        lambda: pmm.fit(data, method="latent", quiet=True),
        lambda: pmm.build_model(data),
        lambda: pmm.frequentist.winner_test(data, 1),
    ):
        with pytest.raises(pmm.RankingError, match="20,000,000"):
            attempt()
    assert pmm.frequentist.majority_graph(data, unlisted="abstain").loc[1, 3] == 10**9
    against = pmm.prior_conflict(pmm.ConsensusPrior([3, 2, 1], eta=5), data)
    assert against.pvalue < 0.05
