"""Whatever is left of a fit gives the right answer, or an error that names the way out."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm

pytestmark = pytest.mark.filterwarnings("ignore:Pareto k", "ignore::FutureWarning")

QUICK = {"chains": 2, "tune": 100, "draws": 200, "cores": 1, "random_seed": 1, "quiet": True}
QUICK["compute_convergence_checks"] = False
LISTS = [list("abcd")] * 12 + [["d", "c"]] * 8 + [["b"], ["a", "c"], list("dcab")]
DATA = pmm.Rankings.from_orderings(LISTS, items=list("abcd"), unranked="below")
PRIOR = pmm.elicit.from_top(["a"], items=DATA.items, eta=0.05)
READERS = {
    "loo": lambda idata, **given: pmm.loo(idata, **given).elpd_i,
    "membership": pmm.membership,
    "predict_ranks": lambda idata, **given: pmm.predict_ranks(idata, random_seed=1, **given),
    "next_favourites": lambda idata, **given: pmm.next_favourites(idata, random_seed=1, **given),
}


@pytest.fixture(scope="module")
def mixture():
    return pmm.fit(DATA, clusters=3, **QUICK)


@pytest.fixture(scope="module")
def single():
    return pmm.fit(DATA, prior=PRIOR, **QUICK)


def without(idata, name):
    reduced = idata.copy()
    del reduced["posterior"][name]
    return reduced


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_thinning_and_selecting_draws(mixture, read):
    expected = read(mixture.isel(draw=slice(None, None, 2)))
    thinned = az.thin(mixture, factor=2)
    with pytest.raises(pmm.RankingError, match=r"model=.*az.thin.*idata.isel"):
        read(thinned)
    np.testing.assert_allclose(read(thinned, model=pmm.build_model(DATA, clusters=3)), expected)
    whole = mixture.copy()
    whole["posterior"] = thinned
    np.testing.assert_allclose(read(whole), expected)
    np.testing.assert_allclose(read(mixture.sel(chain=1)), read(mixture.sel(chain=[1])))


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("name", ["rho", "theta", "weights"])
def test_a_parameter_that_was_not_kept_is_named(mixture, read, name):
    for given in ({}, {"model": pmm.build_model(DATA, clusters=3)}):
        with pytest.raises(pmm.RankingError, match=f"no draws of '{name}'.*var_names="):
            read(without(mixture, name), **given)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("clusters", [1, [1], [1, 2]])
def test_some_clusters_do_not_pass_for_the_whole_mixture(mixture, read, clusters):
    with pytest.raises(pmm.RankingError, match="of its 3 clusters"):
        read(mixture.sel(cluster=clusters))
    with pytest.raises(pmm.RankingError, match="select only along chain and draw"):
        read(mixture.sel(cluster=clusters), model=pmm.build_model(DATA, clusters=3))


def test_reordered_items_are_matched_to_the_model(single):
    model = pmm.build_model(DATA, prior=PRIOR)
    reordered = single.sel(item=list("dbac"))
    np.testing.assert_allclose(pmm.loo(reordered, model=model).elpd_i, pmm.loo(single).elpd_i)
    np.testing.assert_allclose(
        pmm.prepare_psense(reordered, model).log_likelihood["R"],
        pmm.prepare_psense(single).log_likelihood["R"],
        atol=1e-4,
    )


def test_a_fit_without_its_mistake_rate_does_not_pass_for_one_without_mistakes():
    pairs = pmm.Rankings.from_pairs([(1, "a", "b"), (1, "b", "c"), (2, "b", "a"), (3, "a", "c")])
    prior = pmm.elicit.from_top(["a"], items=pairs.items, eta=0.1)
    idata = pmm.fit(pairs, prior=prior, mistakes=True, var_names=["rho", "theta"], **QUICK)
    for read in (pmm.loo, pmm.predict_ranks, pmm.prepare_psense):
        with pytest.raises(pmm.RankingError, match="no draws of 'mistake'"):
            read(idata)


def test_power_scaling_after_thinning(single):
    thinned = az.thin(single, factor=2)
    with pytest.raises(pmm.RankingError, match=r"az.thin.*idata.isel"):
        pmm.prepare_psense(thinned)
    np.testing.assert_allclose(
        pmm.prepare_psense(thinned, pmm.build_model(DATA, prior=PRIOR)).log_likelihood["R"],
        pmm.prepare_psense(single).log_likelihood["R"][:, ::2],
        atol=1e-4,
    )


def test_summaries_need_only_the_consensus(mixture):
    expected = pmm.summary(mixture.isel(draw=slice(None, None, 2)), group="posterior").consensus
    thinned = az.thin(without(mixture, "theta"), factor=2)
    found = pmm.summary(thinned).consensus.drop(columns="certain")
    assert found.equals(expected[found.columns])
    pmm.plot_clusters(thinned)
    plt.close("all")


def test_a_mixture_with_transformed_values_and_warm_up():
    extras = {"include_transformed": True, "log_prior": True}
    idata = pmm.fit(DATA, clusters=3, idata_kwargs=extras, discard_tuned_samples=False, **QUICK)
    prior = pm.logp(pmm.JeffreysPrecision.dist(4), idata.posterior["theta"].values)
    np.testing.assert_allclose(idata.log_prior["theta"], prior.eval(mode="FAST_COMPILE"))
    for group in (idata.posterior, idata.warmup_posterior):
        logs = np.log(group["weights"].values)
        centred = logs - logs.mean(axis=-1, keepdims=True)
        np.testing.assert_allclose(group["weights_simplex__"], centred[..., :-1], atol=1e-8)
        np.testing.assert_allclose(group["theta_log__"], np.log(group["theta"]))
    plain = pmm.fit(DATA, clusters=3, **QUICK)
    xr.testing.assert_equal(idata.posterior["rho"], plain.posterior["rho"])


def test_aligning_again_keeps_clusters_with_different_priors_apart(tmp_path):
    priors = [pmm.elicit.from_top(["d"], items=DATA.items, eta=2), PRIOR]
    pmm.fit(DATA, clusters=2, prior=priors, **QUICK).to_netcdf(tmp_path / "fit.nc")
    idata = xr.load_datatree(tmp_path / "fit.nc")
    assert idata.posterior["weights"][..., 0].mean() < 0.5
    xr.testing.assert_equal(pmm.align_clusters(idata), idata)
