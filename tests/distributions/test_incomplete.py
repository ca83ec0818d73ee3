import arviz as az
import numpy as np
import pymc as pm
import pytensor
import pytest
from pytensor.graph.traversal import ancestors
from scipy import stats

import pymc_mallows as pmm
from pymc_mallows.distributions.ops.incomplete import AnswersOp
from tests.answers import KINDS, as_data, log_joint, log_marginal, random_answers
from tests.enumeration import all_rankings, assert_chain_mean, frequencies

RHO = np.array([2, 1, 4, 5, 3])
ANSWERS = random_answers(np.random.default_rng(0), 5, KINDS)
TOP = pmm.Rankings.from_orderings(
    [["a"], ["b", "a"], ["c"]], items=["a", "b", "c", "d"], counts=[30, 9, 5], unranked="below"
)
PAIRS = pmm.Rankings.from_pairs(
    [(1, "a", "b"), (1, "b", "c"), (1, "c", "a"), (2, "a", "b")], allow_cycles=True
)
QUICK = {"cores": 1, "chains": 2, "tune": 100, "draws": 400, "random_seed": 1, "quiet": True}
QUICK |= {"compute_convergence_checks": False}


def model_of(answers=ANSWERS, shape=(), **options):
    with pm.Model() as model:
        theta, mistake = pm.Flat("theta", shape=shape), pm.Flat("mistake")
        pmm.Mallows("R", RHO, theta, mistake=mistake, observed=as_data(answers), **options)
    return model


@pytest.mark.parametrize("shape", [(), (6,)])
def test_logp_and_its_gradient_are_the_marginal_ones(shape):
    model, point = (
        model_of(shape=shape, keep_latent=False),
        {"theta": np.full(shape, 0.3), "mistake": 0.2},
    )

    def truth(theta=0.3, mistake=0.2):
        return log_marginal(ANSWERS, RHO, theta, "spearman", mistake)

    [terms] = model.compile_logp([model["R"]], sum=False, mode="FAST_COMPILE")(point)
    np.testing.assert_allclose(terms, truth())
    slopes = (truth(0.30001) - truth(0.29999)) / 2e-5
    by_mistake = (truth(mistake=0.20001) - truth(mistake=0.19999)).sum() / 2e-5
    expected = np.append(slopes if shape else slopes.sum(), by_mistake)
    np.testing.assert_allclose(model.compile_dlogp(mode="FAST_COMPILE")(point), expected, rtol=1e-6)
    assert model.compile_logp(mode="FAST_COMPILE")(point | {"mistake": 0.6}) == -np.inf


def test_the_sums_cancel_beside_latent_rankings():
    model = model_of(keep_latent=True)
    point = model.initial_point() | {"theta": 0.3, "mistake": 0.2}
    drawn = [frequencies(ranks).argmax() for ranks in point["R_latent"]]
    expected = log_joint(ANSWERS, RHO, 0.3, "spearman", 0.2)[np.arange(6), drawn].sum()
    logp = model.compile_logp(mode="FAST_COMPILE")
    assert logp(point) == pytest.approx(expected)
    assert logp(point | {"R_latent": 6 - point["R_latent"]}) == -np.inf

    for_nuts = model.logp_dlogp_function(ravel_inputs=True)._pytensor_function.maker.fgraph
    for outputs in (for_nuts.outputs, [pytensor.graph.rewrite_graph(model.logp())]):
        assert not any(isinstance(x.owner_op, AnswersOp) for x in ancestors(outputs))


@pytest.mark.parametrize(("data", "mistakes"), [(TOP, False), (PAIRS, True)])
@pytest.mark.filterwarnings("ignore:.*Pareto")
def test_loo_and_predictive_draws(data, mistakes):
    idata = pmm.fit(data, mistakes=mistakes, **QUICK)
    np.testing.assert_array_equal(idata.observed_data["R"], data.stated_ranks())
    quick = pmm.loo(idata)
    with pmm.build_model(data, mistakes=mistakes):
        pm.compute_log_likelihood(idata, progressbar=False)
        drawn = pm.sample_posterior_predictive(idata, random_seed=1, progressbar=False)
    np.testing.assert_allclose(quick.elpd_i, az.loo(idata, pointwise=True).elpd_i)
    draw = idata.posterior.isel(chain=1, draw=7)
    at = draw["rho"].values, float(draw["theta"]), "spearman", float(draw.get("mistake", 0))
    expected = log_marginal(data.answers, *at)[data.answer_index]
    np.testing.assert_allclose(idata.log_likelihood["R"][1, 7], expected)
    assert frequencies(drawn.posterior_predictive["R"]).sum() == 800 * len(data)


def test_an_expert_prior_combines_with_top_lists():
    prior = pmm.ConsensusPrior([4, 3, 2, 1], eta=1.0, items=TOP.items)
    data = TOP.select(slice(28, 33))
    with pm.Model(coords=data.coords):
        pmm.Mallows("R", prior.to_pymc(dims="item"), 0.3, observed=data, dims=("assessor", "item"))
        idata = pm.sample(**QUICK | {"draws": 2000})
    rankings = all_rankings(4)
    logs = [
        log_marginal(data.answers, rho, 0.3, "spearman") @ data.answer_counts for rho in rankings
    ]
    weights = np.exp(logs - ((rankings - prior.rho0) ** 2).sum(axis=1))
    assert_chain_mean(idata.posterior["rho"], weights @ rankings / weights.sum())


@pytest.mark.parametrize("method", ["exact", "latent"])
def test_worker_processes_give_the_same_draws(method):
    alone, apart = (
        pmm.fit(TOP, method=method, **QUICK | {"cores": c, "draws": 20}) for c in (1, 2)
    )
    np.testing.assert_array_equal(alone.posterior["theta"], apart.posterior["theta"])


def test_the_mistake_prior_is_a_truncated_beta():
    prior, beta = pmm.MistakeProbability.dist(2, 3), stats.beta(2, 3)
    logp = pm.logp(prior, [0.2, 0.7]).eval(mode="FAST_COMPILE")
    np.testing.assert_allclose(logp, [np.log(beta.pdf(0.2) / beta.cdf(0.5)), -np.inf])
    draws = pm.draw(
        pmm.MistakeProbability.dist(2, 3, size=2000), random_seed=1, mode="FAST_COMPILE"
    )
    assert stats.kstest(draws, lambda x: beta.cdf(x) / beta.cdf(0.5)).pvalue > 1e-4


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PAIRS, {}, "mistakes=True"),
        (TOP, {"mistake": 0.1}, "pairwise comparisons"),
        (PAIRS, {"mistake": 0.7}, "at most 0.5"),
        (PAIRS, {"mistake": [0.1, 0.2]}, "scalar"),
        (TOP, {"method": "gibbs"}, "auto, exact, latent"),
        (TOP, {"latent": True}, "Unknown keyword"),
        (pmm.Rankings.from_pairs([(1, 1, 2)], items=range(1, 31)), {"method": "exact"}, "too many"),
    ],
)
def test_bad_arguments_are_named(data, options, message):
    with pm.Model(), pytest.raises(pmm.RankingError, match=message):
        pmm.Mallows("R", np.arange(1, data.n_items + 1), 0.1, observed=data, **options)


def test_answers_cannot_be_swapped_or_built_upon():
    model = model_of(keep_latent=True)
    with pytest.raises(pmm.RankingError, match="cannot be replaced"):
        pm.logp(model["R"], np.tile(RHO, (6, 1)), warn_rvs=False)
    with model, pytest.raises(pmm.RankingError, match="only in a Deterministic"):
        pm.Potential("tilt", model["R_latent"][1, 0] * 0.5)
        pmm.PermutationMetropolis()
