"""Relabelling the clusters of a hand-written mixture changes nothing that follows from a fit."""

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import xarray as xr
from scipy import special

import pymc_mallows as pmm
from tests.answers import log_joint
from tests.enumeration import all_rankings

ITEMS = ["a", "b", "c", "d"]
CENTRES = np.array([[1, 2, 3, 4], [4, 3, 2, 1], [2, 4, 1, 3]])
X = np.linspace(-1, 2, 12)
COMPLETE = pmm.Rankings.from_ranks(all_rankings(4)[::2], items=ITEMS)
TOP_TWO = pmm.Rankings.from_orderings(
    [[ITEMS[i] for i in row.argsort()[:2]] for row in COMPLETE.to_numpy()],
    items=ITEMS,
    unranked="below",
)
PLAIN = {"progressbar": False, "compile_kwargs": {"mode": "FAST_COMPILE"}}


def logistic(n_clusters, dims):
    p = pm.math.sigmoid(pm.Normal("intercept") + pm.Normal("slope", 0, pm.HalfNormal("sd")) * X)
    return pt.stack([1 - pm.Deterministic("p", p), p], axis=1)


def reference_cluster(n_clusters, dims):
    slope = pm.Normal("slope", shape=n_clusters - 1)
    return pt.special.softmax(X[:, None] * pt.concatenate([[0.0], slope]), axis=1)


def symmetric_contrasts(n_clusters, dims):
    """The differences of independent effects, whose prior is the same for any reference."""
    slope = pm.MvNormal("slope", np.zeros(n_clusters - 1), np.eye(n_clusters - 1) + 1)
    return pt.special.softmax(X[:, None] * pt.concatenate([slope, [0.0]]), axis=1)


def one_for_each(n_clusters, dims):
    """There are as many covariates as clusters, so the shape does not show the clusters' axis."""
    slope = pm.Normal("slope", shape=(n_clusters, n_clusters), dims=dims and ("power", dims))
    return pt.special.softmax(pt.dot(np.vander(X, n_clusters), slope), axis=1)


def zero_sum(n_clusters, dims):
    slope = pm.ZeroSumNormal("slope", shape=n_clusters, dims=dims)
    weights = pt.special.softmax(X[:, None] * slope, axis=1)
    return pm.Deterministic("weights", weights, dims=dims and ("assessor", dims))


def one_probability(n_clusters, dims):
    p = pm.Beta("p", 2, 2)
    return pt.stack([p, 1 - p])


def dirichlet(n_clusters, dims):
    return pm.Dirichlet("weights", np.ones(n_clusters), dims=dims)


def mixture(weights, n_clusters=2, named=True, data=COMPLETE):
    dims = "cluster" if named else None
    coords = {"cluster": range(1, n_clusters + 1), "power": range(n_clusters)}
    with pm.Model(coords=data.coords | coords) as model:
        w = weights(n_clusters, dims)
        theta = pm.Gamma("theta", 20, 100, shape=n_clusters, dims=dims)
        rho = pmm.UniformRanking("rho", 4, shape=(n_clusters, 4), dims=dims and (dims, "item"))
        pm.Deterministic("gap", theta[0] - theta[1])
        pmm.MallowsMixture("R", w, rho, theta, observed=data, dims=("assessor", "item"))
    return model


def switched_fit(model, exchanged=None, n_draws=30):
    """Draws of the prior, whose consensuses are ``CENTRES`` in an order that keeps changing."""
    n_clusters = model["rho"].type.shape[0] or len(model.coords["cluster"])
    rng = np.random.default_rng(0)
    order = np.tile(np.arange(n_clusters), (2, n_draws, 1))
    exchanged = list(range(n_clusters)) if exchanged is None else exchanged
    order[..., exchanged] = rng.permuted(order[..., exchanged], axis=-1)
    values = pm.draw(model.free_RVs, 2 * n_draws, random_seed=1, mode="FAST_COMPILE")
    draws = {
        rv.name: x.reshape(2, n_draws, *x.shape[1:])
        for rv, x in zip(model.free_RVs, values, strict=True)
    }
    draws["rho"] = CENTRES[order]
    dims = {name: list(x) for name, x in model.named_vars_to_dims.items() if name in draws}
    coords = {name: list(labels) for name, labels in model.coords.items()}
    return with_deterministics(az.from_dict({"posterior": draws}, coords=coords, dims=dims), model)


def with_deterministics(idata, model):
    free = idata.posterior.to_dataset()[[rv.name for rv in model.free_RVs]]
    computed = pm.compute_deterministics(free, model=model, **PLAIN)
    return xr.DataTree.from_dict({"posterior": free.merge(computed, compat="override")})


def log_likelihood(idata, model):
    return pm.compute_log_likelihood(idata, model=model, extend_inferencedata=False, **PLAIN)["R"]


def assert_steady(idata):
    rho = idata.posterior["rho"].values
    assert (rho == rho[0, 0]).all()


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("weights", "n_clusters"),
    [
        (logistic, 2),
        (reference_cluster, 2),
        (symmetric_contrasts, 3),
        (one_for_each, 3),
        (zero_sum, 3),
        (one_probability, 2),
        (dirichlet, 3),
    ],
)
def test_the_whole_model_follows_the_labels(weights, n_clusters, named):
    model = mixture(weights, n_clusters, named)
    idata = switched_fit(model)
    with model:
        aligned = pmm.align_clusters(idata)
    assert_steady(aligned)
    xr.testing.assert_allclose(log_likelihood(aligned, model), log_likelihood(idata, model))
    xr.testing.assert_allclose(
        aligned.posterior.to_dataset(), with_deterministics(aligned, model).posterior.to_dataset()
    )
    xr.testing.assert_identical(pmm.align_clusters(aligned, model=model), aligned)


@pytest.mark.parametrize(
    "weights", [logistic, reference_cluster, one_for_each, one_probability, lambda *_: [0.7, 0.3]]
)
def test_without_the_model_nothing_is_guessed(weights):
    idata = switched_fit(mixture(weights))
    del idata.posterior["gap"]
    with pytest.raises(pmm.RankingError, match="model="):
        pmm.align_clusters(idata)


@pytest.mark.parametrize(
    ("weights", "kinds"),
    [
        (lambda *_: [0.6, 0.2, 0.2], [0, 1, 1]),
        (lambda *_: pm.Dirichlet("weights", [5, 1, 1]), [0, 1, 1]),
        (reference_cluster, [0, 1, 1]),
    ],
)
def test_clusters_that_the_model_tells_apart_keep_their_labels(weights, kinds):
    model = mixture(weights, 3)
    idata = switched_fit(model, exchanged=[1, 2])
    aligned = pmm.align_clusters(idata, model=model)
    assert_steady(aligned)
    np.testing.assert_array_equal(aligned.posterior["rho"][0, 0, 0], CENTRES[0])
    xr.testing.assert_allclose(log_likelihood(aligned, model), log_likelihood(idata, model))

    idata.posterior["rho"][1] = idata.posterior["rho"].values[1, :, ::-1][:1]
    with pytest.raises(pmm.RankingError, match=r"number the clusters differently.*\[0, 1, 1\]"):
        pmm.align_clusters(idata, model=model)
    kept = pmm.align_clusters(idata, model=model, kinds=kinds)
    xr.testing.assert_allclose(log_likelihood(kept, model), log_likelihood(idata, model))


def test_sampled_labels_are_renamed():
    with pm.Model(coords={"cluster": [1, 2, 3]}) as model:
        label = pm.Categorical("label", dirichlet(3, "cluster"), shape=len(X))
        rho = pmm.UniformRanking("rho", 4, shape=(3, 4))
        pm.Deterministic("own", rho[label])
        pmm.Mallows("R", rho[label], 0.2, observed=COMPLETE.to_numpy())
    idata = switched_fit(model)
    aligned = pmm.align_clusters(idata, model=model)
    assert_steady(aligned)
    xr.testing.assert_equal(aligned.posterior["own"], idata.posterior["own"])
    xr.testing.assert_allclose(log_likelihood(aligned, model), log_likelihood(idata, model))


def test_groups_computed_before_follow_or_are_refused():
    model = mixture(zero_sum, 3)
    idata = switched_fit(model)
    pm.stats.compute_log_prior(idata, model=model, **PLAIN)
    idata["predictions"] = idata.posterior.to_dataset()[["weights"]].isel(draw=[3, 7])
    with pytest.raises(pmm.RankingError, match="'gap' in the group predictions"):
        stale = idata.copy()
        stale["predictions"] = idata.posterior.to_dataset()[["gap"]]
        pmm.align_clusters(stale, model=model)
    aligned = pmm.align_clusters(idata, model=model)
    again = pm.stats.compute_log_prior(aligned, model=model, extend_inferencedata=False, **PLAIN)
    np.testing.assert_allclose(aligned.log_prior["theta"], again["theta"])
    np.testing.assert_allclose(
        aligned.predictions["weights"], aligned.posterior["weights"][:, [3, 7]]
    )


def test_a_model_whose_data_have_changed_is_refused():
    def weights(n_clusters, dims):
        p = pm.Deterministic("p", pm.math.sigmoid(pm.Normal("slope") * pm.Data("x", X)))
        return pt.stack([1 - p, p], axis=1)

    model = mixture(weights)
    idata = switched_fit(model)
    pm.set_data({"x": X + 1}, model=model)
    with pytest.raises(pmm.RankingError, match="does not give the fit's values of 'p'"):
        pmm.align_clusters(idata, model=model)


@pytest.mark.parametrize("data", [COMPLETE, TOP_TWO], ids=["complete", "top two"])
def test_membership_and_ranks_under_regressed_weights_match_enumeration(data):
    model = mixture(zero_sum, 2, data=data)
    idata = pmm.align_clusters(switched_fit(model, n_draws=4), model=model)
    idata["observed_data"] = xr.Dataset({"R": (("assessor", "item"), data.stated_ranks())})
    draws = az.extract(idata).transpose("sample", ...)
    joint = np.array(
        [
            [
                log_joint(data.answers, rho, theta, "spearman")[data.answer_index]
                for rho, theta in zip(rhos, thetas, strict=True)
            ]
            for rhos, thetas in zip(draws["rho"].values, draws["theta"].values, strict=True)
        ]
    )  # (draw, cluster, assessor, ranking)
    joint += special.log_softmax(draws["slope"].values[..., None] * X, axis=1)[..., None]
    expected = special.softmax(joint, axis=(1, 3)).mean(axis=0)

    for found in (
        pmm.membership(idata, model=model),
        pmm.membership(idata, data, model=model),
        pmm.membership(idata, data, distance="spearman"),
    ):
        np.testing.assert_allclose(found, expected.sum(axis=2).T, atol=1e-9)
        assert found["cluster"].values.tolist() == [1, 2]
    ranks = pmm.predict_ranks(idata, model=model, draws=4000, random_seed=1)
    at_rank = all_rankings(4)[..., None] == np.arange(1, 5)
    np.testing.assert_allclose(
        ranks, np.tensordot(expected.sum(axis=0), at_rank, 1), atol=4.5 * 0.5 / np.sqrt(4000)
    )
    others = data.select(slice(None, None, -1))
    for options in ({"model": model}, {"distance": "spearman"}):
        with pytest.raises(pmm.RankingError, match="only to the assessors of the fit"):
            pmm.membership(idata, others, **options)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_a_sampled_regression_gives_the_same_results_once_aligned(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=80)
    second = rng.random(80) < special.expit(2 * x - 1)
    rows = pm.draw(pmm.Mallows.dist(CENTRES[second.astype(int)], 0.4), random_seed=1)
    with pm.Model(coords={"cluster": [1, 2]}) as model:
        p = pm.math.sigmoid(pm.Normal("intercept", 0, 2) + pm.Normal("slope", 0, 2) * x)
        theta = pmm.JeffreysPrecision("theta", 4, dims="cluster")
        rho = pmm.UniformRanking("rho", 4, shape=(2, 4), dims=("cluster", "item"))
        pmm.MallowsMixture("R", pt.stack([1 - p, p], axis=1), rho, theta, observed=rows)
        idata = pm.sample(
            150,
            tune=150,
            chains=6,
            cores=1,
            random_seed=1,
            quiet=True,
            compute_convergence_checks=False,
            discard_tuned_samples=False,
            idata_kwargs={"include_transformed": True},
        )
        assert len(np.unique(idata.posterior["rho"][:, -1, 0], axis=0)) > 1
        pmm.align_clusters(idata).to_netcdf(tmp_path / "fit.nc")
        aligned = xr.load_datatree(tmp_path / "fit.nc")

        assert (aligned.posterior["slope"].mean("draw") > 1).all()
        assert (pmm.membership(aligned).values.argmax(axis=1) == second).mean() > 0.9
        # PSIS takes the length of its tail from the effective sample size, which alignment raises.
        assert pmm.loo(aligned).elpd == pytest.approx(pmm.loo(idata).elpd, abs=0.05)
        thinned = pmm.align_clusters(az.thin(idata, factor=3))
        np.testing.assert_array_equal(thinned["slope"], aligned.posterior["slope"][:, ::3])

    for group in ("posterior", "warmup_posterior"):
        np.testing.assert_allclose(np.exp(aligned[group]["theta_log__"]), aligned[group]["theta"])
    assert (aligned.warmup_posterior["slope"][:, -20:].mean("draw") > 1).all()
    before, after = (pmm.prepare_psense(each, model) for each in (idata, aligned))
    for group in ("log_prior", "log_likelihood"):
        xr.testing.assert_allclose(before[group].to_dataset(), after[group].to_dataset())
    predicted = pm.sample_posterior_predictive(aligned, model, random_seed=1, progressbar=False)
    first_rank = predicted.posterior_predictive["R"].values[..., 0]
    assert (first_rank[..., x > 1].mean(axis=(1, 2)) > 3).all()
