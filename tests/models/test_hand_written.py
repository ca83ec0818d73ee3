"""Five functions take a hand-written model in the same way. The draws are made up."""

import arviz as az
import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytest
import xarray as xr

import pymc_mallows as pmm
from tests.summaries.fits import noisy_ranks

pytestmark = pytest.mark.filterwarnings("ignore:Pareto k", "ignore:Estimated shape")

ITEMS = list("abcde")
RNG = np.random.default_rng(0)
OPPOSED = pmm.elicit.from_ranking(ITEMS[::-1], n0=8)
READERS = {
    "loo": lambda *given, **options: pmm.loo(*given, **options).elpd_i,
    "membership": pmm.membership,
    "predict_ranks": lambda idata, **options: pmm.predict_ranks(idata, random_seed=1, **options),
    "next_favourites": lambda idata, **given: pmm.next_favourites(idata, random_seed=1, **given),
}


def top_lists(n_assessors):
    ranks = noisy_ranks(RNG, (n_assessors,), 5, 1)
    listed = np.where(ranks <= 3, ranks, np.nan)
    return pmm.Rankings.from_ranks(listed, items=ITEMS, unranked="below")


SURVEYS = {"spring": top_lists(30), "autumn": top_lists(20)}


def surveys(names, n_clusters):
    """A model with a consensus and an observed variable for each survey."""
    with pm.Model(coords={"item": ITEMS, "cluster": [1, 2]}) as model:
        precision = pm.math.exp(pm.Normal("log_precision"))
        for name in names:
            if n_clusters == 1:
                rho = pmm.UniformRanking(f"{name}_order", 5, dims="item")
                pmm.Mallows(name, rho, precision, observed=SURVEYS[name], keep_latent=False)
            else:
                rho = pmm.UniformRanking(f"{name}_order", 5, dims=("cluster", "item"))
                pmm.MallowsMixture(name, [0.6, 0.4], rho, precision, observed=SURVEYS[name])
    return model


def draws(n_clusters):
    rng = np.random.default_rng(1)
    dims = ("chain", "draw", "cluster", "item")
    variables = {f"{name}_order": (dims, noisy_ranks(rng, (2, 60, 2), 5, 1)) for name in SURVEYS}
    variables["log_precision"] = (dims[:2], rng.normal(-1.5, 0.1, (2, 60)))
    posterior = xr.Dataset(variables, {"item": ITEMS, "cluster": [1, 2]})
    if n_clusters == 1:
        posterior = posterior.isel(cluster=0, drop=True)
    return xr.DataTree.from_dict({"posterior": posterior})


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_var_name_names_the_observed_variable_or_its_consensus(read):
    idata = draws(2)
    expected = read(idata, model=surveys(["autumn"], 2))
    assert len(expected) == 20
    model = surveys(SURVEYS, 2)
    for name in ("autumn", "autumn_order"):
        xr.testing.assert_equal(read(idata, model=model, var_name=name), expected)
    with model:
        xr.testing.assert_equal(read(idata, var_name="autumn"), expected)
        for name in (None, "winter"):
            with pytest.raises(pmm.RankingError, match=r"var_name= from \['spring', 'autumn'\]"):
                read(idata, var_name=name)


def test_a_summary_sees_the_incomplete_answers_of_a_model():
    idata = draws(1)
    model = surveys(SURVEYS, 1)
    alone = pmm.summary(idata, var_name="autumn_order", prior=OPPOSED)
    assert alone.conflict is None
    theta = float(np.exp(idata.posterior["log_precision"]).mean())
    expected = pmm.prior_conflict(OPPOSED, SURVEYS["autumn"], theta=theta)
    for name in ("autumn", "autumn_order"):
        result = pmm.summary(idata, model=model, var_name=name, prior=OPPOSED)
        assert result.consensus[alone.consensus.columns].equals(alone.consensus)
        assert result.conflict.conflict
        assert result.conflict.expected == pytest.approx(expected.expected)
    with model:
        assert pmm.summary(idata, var_name="autumn", prior=OPPOSED).conflict == result.conflict


@pytest.mark.parametrize("are_means", [False, True])
def test_a_summary_names_unnamed_items_as_its_consensus_does(are_means):
    rows = noisy_ranks(np.random.default_rng(2), (20,), 5, 1)
    with pm.Model(coords={"item": ITEMS}):
        rho = pmm.UniformRanking("spring_order", 5, dims="item")
        observed = pmm.MeanRanks(rows.mean(axis=0), 20) if are_means else pm.Data("rows", rows)
        pmm.Mallows("R", rho[np.arange(5)], 0.2, observed=observed)
        assert pmm.summary(draws(1), var_name="R", prior=OPPOSED).conflict.conflict


def test_a_summary_passes_over_a_context_that_does_not_observe_its_consensus():
    with surveys(["spring"], 1):
        assert pmm.summary(draws(1), var_name="autumn_order", prior=OPPOSED).conflict is None
    with pytest.raises(pmm.RankingError, match="model= applies only"):
        pmm.summary(OPPOSED, theta=1, model=pm.Model())


def test_mean_ranks_that_a_prior_has_seen_are_not_taken_for_the_data():
    prior = OPPOSED.update(pmm.MeanRanks([5, 4, 3, 2, 1], 1, ITEMS))
    with pm.Model(coords={"item": ITEMS}):
        rho = prior.to_pymc("spring_order", theta=0.2)
        pmm.Mallows("R", rho, 0.2, observed=SURVEYS["spring"])
        assert pmm.loo(draws(1)).n_data_points == 30
        assert pmm.summary(draws(1), var_name="R", prior=prior).conflict.conflict


def test_new_assessors_are_predicted_under_shared_parameters():
    found = pmm.predict_ranks(
        draws(1), data=SURVEYS["autumn"], model=surveys(["spring"], 1), random_seed=1
    )
    assert found.shape == (20, 5, 5)


def test_loo_of_a_variable_that_holds_no_answers_goes_through_pymc():
    idata = draws(1)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("log_precision"), observed=[-1.0, 0.0, -2.0])
        found = pmm.loo(idata, progressbar=False)
        with pytest.raises(pmm.RankingError, match="'y' is not one"):
            pmm.predict_ranks(idata)
    pm.compute_log_likelihood(idata, model=model, progressbar=False)
    assert found.elpd == pytest.approx(az.loo(idata).elpd)


@pytest.mark.filterwarnings("ignore:The `pymc.dims` module")
def test_parameters_may_depend_on_data_and_on_variables_with_dims():
    idata = draws(1)
    with pm.Model(coords={"item": ITEMS}):
        factor = pm.Normal("factor", observed=1.0)
        precision = factor * pm.math.exp(pmd.Normal("log_precision").values)
        rho = pmm.UniformRanking("spring_order", 5, dims="item")
        pmm.Mallows("R", rho, precision, observed=SURVEYS["spring"], keep_latent=False)
        found = pmm.loo(idata, var_name="R")
    assert found.elpd == pytest.approx(pmm.loo(idata, model=surveys(["spring"], 1)).elpd)
