import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
import xarray as xr

import pymc_mallows as pmm
from pymc_mallows.summaries.diagnostics import convergence_problems
from tests.benchmarks.mixtures import TRUE_RHO, is_recovered, ninety_ten

QUICK = {"chains": 2, "tune": 100, "draws": 200, "random_seed": 1, "quiet": True}
UNCHECKED = QUICK | {"compute_convergence_checks": False}
SMALL = [[1, 2, 3], [2, 1, 3], [3, 2, 1]]


@pytest.fixture(scope="module")
def comparison():
    with pytest.warns(UserWarning, match=r"clusters=\[1, 2\] the chains have not converged"):
        return pmm.compare_clusters(ninety_ten(0), [2, 1], **QUICK | {"draws": 90})


def test_a_small_cluster_is_found_and_wins_the_comparison(comparison):
    assert is_recovered(comparison.fits[2])
    assert comparison.best == 2
    np.testing.assert_array_equal(pmm.consensus(comparison.fits[2]), TRUE_RHO)
    share = pmm.membership(comparison.fits[2]).mean("assessor")
    np.testing.assert_allclose(
        share, comparison.fits[2].posterior["weights"].mean(axis=(0, 1)), atol=0.005
    )


def test_the_comparison_agrees_with_arviz(comparison):
    scores = {}
    for clusters, idata in comparison.fits.items():
        idata, model = idata.copy(), pmm.build_model(ninety_ten(0), clusters=clusters)
        options = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}
        scores[clusters] = az.loo(
            pm.compute_log_likelihood(idata, model=model, **options), pointwise=True
        )
    expected = [score.elpd for score in scores.values()]
    np.testing.assert_allclose(comparison.table["elpd"], expected, rtol=1e-8)
    gaps = scores[1].elpd_i - scores[2].elpd_i
    assert comparison.table["dse"][1] == pytest.approx(np.sqrt(len(gaps)) * gaps.std())


def test_a_saved_fit_is_enough(comparison, tmp_path):
    idata = comparison.fits[2]
    idata.to_netcdf(tmp_path / "fit.nc")
    loaded = xr.load_datatree(tmp_path / "fit.nc")
    xr.testing.assert_allclose(pmm.membership(loaded), pmm.membership(idata))
    assert len(pmm.summary(loaded).consensus) == 12


def test_plots_show_the_numbers(comparison):
    idata = comparison.fits[2]
    [axis] = pmm.plot_clusters(idata, group="posterior").get_viz("figure").axes
    np.testing.assert_allclose([line.get_xdata() for line in axis.lines], TRUE_RHO)
    [axis] = pmm.plot_membership(pmm.membership(idata)).get_viz("figure").axes
    first, both = (patch.get_data().values for patch in axis.patches)
    assert first.mean() == pytest.approx(0.9, abs=0.03)
    np.testing.assert_allclose(both, 1)
    [axis] = pmm.plot_cluster_comparison(comparison).get_viz("figure").axes
    np.testing.assert_allclose(
        axis.collections[-1].get_offsets()[:, 1], comparison.table["elpd_diff"]
    )
    plt.close("all")


@pytest.mark.parametrize("weights_prior", [1.0, 0.01])
def test_empty_clusters_give_no_nan(weights_prior):
    data = pmm.Rankings.from_ranks([[1, 2, 3]], counts=[40])
    idata = pmm.fit(data, clusters=3, weights_prior=weights_prior, **UNCHECKED)
    assert all(np.isfinite(x).all() for x in idata.posterior.values())
    assert idata.posterior["weights"].min() < 0.01
    assert np.isfinite(pmm.membership(idata, [[3, 2, 1]])).all()


def test_a_seed_fixes_the_draws():
    first, second = (
        pmm.fit(SMALL, clusters=3, **UNCHECKED | {"draws": 20, "chains": 1}) for _ in range(2)
    )
    xr.testing.assert_equal(first.posterior.to_dataset(), second.posterior.to_dataset())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusters": 0}, "1 or more"),
        ({"clusters": 2.5}, "whole number"),
        ({"clusters": True}, "whole number"),
        ({"clusters": 4}, "the 3 assessors"),
        ({"clusters": 2, "prior": [None] * 3}, "lists 3 priors"),
        ({"clusters": 3, "prior": [1, 2, 3]}, "must be a ConsensusPrior"),
        ({"theta_prior": ["jeffreys"] * 2}, "lists 2 priors"),
        ({"clusters": 2, "theta_prior": "zstar"}, "cluster can be empty"),
        ({"clusters": 2, "weights_prior": 0}, "above 0"),
        ({"clusters": 2, "keep_latent": True}, "keep_latent"),
        ({"clusters": 2, "data": pmm.MeanRanks([1, 2, 3], 9)}, "Mean ranks"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(pmm.RankingError, match=message):
        pmm.fit(**{"data": SMALL} | options)


@pytest.mark.slow
def test_ninety_ten_in_nineteen_of_twenty_seeds():
    fits = (
        pmm.fit(ninety_ten(seed), clusters=2, random_seed=seed, quiet=True) for seed in range(20)
    )
    assert sum(map(is_recovered, fits)) >= 19


@pytest.mark.slow
def test_sushi_converges_with_three_clusters(shared):
    idata = pmm.fit(
        pmm.read_rankings(shared / "data/sushi.csv"), clusters=3, random_seed=1, quiet=True
    )
    table = az.summary(idata, var_names=["weights", "theta"], round_to="none")
    assert table["r_hat"].max() < 1.01
    assert table["ess_bulk"].min() > 400
    assert not convergence_problems(idata)
    assert np.ptp(idata.posterior["rho"].mean("draw").values, axis=0).max() < 0.25


@pytest.mark.slow
def test_clusters_help_on_star_wars(shared):
    data = pmm.read_rankings(shared / "data/star_wars.csv")
    table = pmm.compare_clusters(data, [1, 2], random_seed=1, quiet=True).table
    assert table["elpd_diff"][1] < -4 * table["dse"][1]
