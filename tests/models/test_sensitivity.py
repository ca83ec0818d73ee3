import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm
from tests.summaries.fits import noisy_ranks

ITEMS = ["theta", "b", "rank", "d"]
DATA = pmm.Rankings.from_ranks(noisy_ranks(np.random.default_rng(0), (12,), 4, 1), items=ITEMS)


@pytest.mark.parametrize("kind", ["n0", "eta"])
def test_each_row_is_the_posterior_at_that_strength(kind):
    prior = pmm.elicit.from_ranking(ITEMS[::-1], **{kind: 4})
    table = pmm.prior_sensitivity(DATA, prior, bagged=False)
    assert (table.index.name, table.index.tolist()) == (kind, [0, 1, 2, 4, 8, 16])
    for strength, same in ((0, None), (4, prior)):
        posterior = pmm.exact_posterior(DATA, prior=same)
        assert table["theta"]["mean"][strength] == pytest.approx(posterior.theta_mean)
        np.testing.assert_allclose(table["mean_rank"].loc[strength], posterior.mean_ranks)
    assert table["rank"].loc[0].to_dict() == dict(zip(ITEMS, [1, 2, 3, 4], strict=True))
    assert table["conflict_pvalue"][0] == 1 > 0.01 > table["conflict_pvalue"][16]


def test_updates_are_kept_while_the_experts_strength_varies():
    prior = pmm.elicit.from_top(["d"], items=ITEMS, n0=2)
    updated = prior.update(DATA.select(slice(5, 12)))
    split = pmm.prior_sensitivity(DATA.select(slice(5)), updated, bagged=False)
    whole = pmm.prior_sensitivity(DATA, prior, bagged=False)
    np.testing.assert_allclose(split["theta"], whole["theta"])


@pytest.mark.parametrize("option", [{"n0": [1, 2]}, {"clusters": 2}])
def test_no_option_is_passed_over(option):
    with pytest.raises(pmm.RankingError, match=next(iter(option))):
        pmm.prior_sensitivity(DATA, pmm.elicit.from_ranking(ITEMS, n0=1), **option)


@pytest.mark.parametrize("strength", [{"n0": 0.5}, {"eta": 0.5}, {"n0": 0}])
def test_psense_gets_the_densities_of_each_draw_and_no_nan(strength):
    data = pmm.MeanRanks({"a": 1.1, "b": 2.44, "c": 2.46}, 40)
    prior = pmm.ConsensusPrior([1, 3, 2], items=data.items, **strength)
    idata = pmm.exact_posterior(data, prior=prior).sample(100, random_seed=1)
    prepared = pmm.prepare_psense(idata)
    rho, theta = idata.posterior["rho"].values, idata.posterior["theta"].values
    eta = strength.get("eta", 0) + strength.get("n0", 0) * theta
    log_prior = -eta * ((rho - prior.rho0) ** 2).sum(axis=-1) - pmm.log_partition(eta, 3)
    np.testing.assert_allclose(prepared.log_prior["rho"], log_prior, atol=1e-4)
    distance = 28 - 2 * rho @ data.mean_ranks.to_numpy()
    log_likelihood = -40 * (theta * distance + pmm.log_partition(theta, 3))
    np.testing.assert_allclose(prepared.log_likelihood["R"], log_likelihood, atol=1e-4)
    table = az.psense_summary(prepared)
    assert (prepared.attrs["settled"], len(table)) == (["rho[a]"], 3)
    assert np.isfinite(table[["prior", "likelihood"]]).all(axis=None)
    assert (table["prior"]["rho[b]"] > 0.05) == any(strength.values())


def test_psense_scales_every_prior_of_a_given_model():
    theta_prior = pm.Exponential.dist(4)
    idata = pmm.exact_posterior(DATA, theta_prior=theta_prior).sample(50, random_seed=1)
    with pytest.raises(pmm.RankingError, match="Pass its model"):
        pmm.prepare_psense(idata)
    prepared = pmm.prepare_psense(idata, pmm.build_model(DATA, theta_prior=theta_prior))
    expected = np.log(4) - 4 * idata.posterior["theta"]
    np.testing.assert_allclose(prepared.log_prior["theta"], expected, atol=1e-4)


def test_psense_takes_any_item_names(tmp_path):
    items = ["R&B/Soul", "R&B|Soul", "/", "..", "a, b", "[x]", "~y", "$5 or $_", "thé\n", "draw"]
    rows = noisy_ranks(np.random.default_rng(0), (3,), len(items), 20)
    data = pmm.Rankings.from_ranks(rows, items=items)
    prior = pmm.elicit.from_top(items[:1], items=items, eta=0.001)
    idata = pmm.exact_posterior(data, prior=prior).sample(100, random_seed=1)
    pmm.prepare_psense(idata).to_netcdf(tmp_path / "prepared.nc")
    prepared = xr.load_datatree(tmp_path / "prepared.nc")
    names = [name for name in prepared.posterior.data_vars if name != "theta"]
    assert names[:2] == ["rho[R&B|Soul]", "rho[R&B|Soul] (2)"]
    ranks = np.stack([prepared.posterior[name] for name in names], axis=-1)
    np.testing.assert_array_equal(ranks, idata.posterior["rho"])
    assert len(az.psense_summary(prepared)) == len(items) + 1
