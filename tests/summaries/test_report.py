import arviz as az
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm
from tests.summaries.fits import made_up_fit, noisy_ranks

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def partly_certain(n_chains=4, items=("e", "d", "c", "b", "a")):
    rng = np.random.default_rng(0)
    rho = np.insert(noisy_ranks(rng, (n_chains, 500), 4, 0.8) + 1, 4, 1, axis=-1)
    return made_up_fit(rho, list(items), theta=rng.gamma(9, size=(n_chains, 500)) / 1e5)


def test_tables_hold_the_draws_figures():
    fit = partly_certain()
    result, rho, theta = pmm.summary(fit, ci_prob=0.8), fit.posterior["rho"], fit.posterior["theta"]
    assert result.consensus.index.tolist() == ["a", "e", "d", "c", "b"]
    assert result.consensus["certain"].tolist() == [True, False, False, False, False]
    row, ranks = result.consensus.loc["d"], rho.sel(item="d").values
    expected = [3, ranks.mean(), (ranks == 3).mean(), (ranks <= 3).mean()]
    assert row[["rank", "mean_rank", "p_rank", "p_or_better"]].tolist() == pytest.approx(expected)
    figures = [theta.mean(), theta.std(), *theta.quantile([0.1, 0.9])]
    figures += [az.ess(fit)["theta"], az.rhat(theta.values)]
    np.testing.assert_allclose(result.parameters.loc["theta"], np.array(figures, dtype=float))


@pytest.mark.parametrize("n_chains", [1, 4])
def test_a_healthy_fit_prints_no_nan_and_no_warning(n_chains):
    result = pmm.summary(partly_certain(n_chains))
    assert result.problems == []
    assert not result.consensus.isna().any(axis=None)
    for text in (str(result), result._repr_html_()):
        assert "nan" not in text.lower()
        assert "Warning" not in text
    assert result.consensus["certain"].any() == (n_chains > 1)
    assert ("second chain" in str(result)) == (n_chains == 1)


def test_stuck_chains_are_not_certain():
    result = pmm.summary(made_up_fit(np.repeat([[[1, 2, 3]], [[2, 1, 3]]], 200, axis=1)))
    assert result.consensus["certain"].tolist() == [False, False, True]
    assert "Warning: The chains disagree" in str(result)


def test_names_stay_text_in_html():
    fit = partly_certain(items=["<b>x</b>", "a & b", "$1", "$2", "z"])
    fit.posterior["rho"].values[0] = [5, 1, 2, 3, 4]
    page = pmm.summary(fit)._repr_html_()
    assert "<b>x</b>" not in page
    assert page.count("&lt;b&gt;x&lt;/b&gt;") == 2  # in the table and in the warning


def test_vectors_get_a_row_for_each_entry():
    fit = partly_certain()
    weights = np.random.default_rng(1).dirichlet([9, 1], (4, 500))
    extra = xr.DataArray(weights, dims=("chain", "draw", "group"), coords={"group": ["x", "y"]})
    table = pmm.summary(fit.posterior.to_dataset().assign(weights=extra)).parameters
    assert table.index.tolist() == ["theta", "weights[x]", "weights[y]"]
    assert table.loc["weights[y]", "mean"] == pytest.approx(weights[..., 1].mean())


def test_a_fit_reports_conflict_unasked_also_from_a_file(tmp_path):
    data = pmm.Rankings.from_ranks(noisy_ranks(np.random.default_rng(2), (20,), 5, 1))
    prior = pmm.ConsensusPrior([5, 4, 3, 2, 1], n0=5)
    pmm.exact_posterior(data, prior=prior).sample(200, random_seed=1).to_netcdf(tmp_path / "fit.nc")
    with xr.open_datatree(tmp_path / "fit.nc") as saved:
        (problem,) = pmm.summary(saved).problems
    assert "conflict with the prior" in problem


def test_a_hand_written_model():
    data = pmm.Rankings.from_ranks(
        noisy_ranks(np.random.default_rng(3), (20,), 5, 1), items=list("vwxyz")
    )
    prior = pmm.elicit.from_ranking(list("zyxwv"), n0=3)
    with pm.Model(coords=data.coords):
        theta = pmm.JeffreysPrecision("theta", 5)
        pmm.Mallows("answers", prior.to_pymc("truth", theta=theta), theta, observed=data)
        idata = pm.sample(
            cores=1, chains=2, random_seed=1, quiet=True, compute_convergence_checks=False
        )
    result = pmm.summary(idata, prior=prior)
    assert result.consensus.index.tolist() == list("vwxyz")
    assert result.conflict.conflict
    assert pmm.summary(idata).problems == []
