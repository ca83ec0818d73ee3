import math
import pickle

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import pymc_mallows as pmm
from pymc_mallows.families.mallows.extended import draw_extended
from tests.enumeration import all_rankings, assert_independent_draws_follow
from tests.reference import reference
from tests.reference.mean_ranks import published_mean_ranks

DATA = np.array([[1, 2, 3, 4], [2, 1, 3, 4], [1, 3, 4, 2], [3, 1, 2, 4], [1, 2, 4, 3]])
CENTRE = [2.5, 1.0, 2.5, 4.0]
ITEMS = ["tuna", "eel", "egg", "squid"]


def simulate(n_items, theta, n_assessors, seed=0):
    rng = np.random.default_rng(seed)
    return draw_extended(rng, theta, np.arange(1.0, n_items + 1), n_assessors)


class BruteForce:
    """The joint posterior on all rankings and a fine grid of log theta."""

    def __init__(self, data, rho0=None, n0=0, eta=0, prior="jeffreys", span=(-25, 6), copies=1):
        data = np.atleast_2d(data)
        self.rankings = rankings = all_rankings(data.shape[1])
        edges = np.linspace(*span, 8001)
        self.theta = theta = np.exp((edges[1:] + edges[:-1]) / 2)
        log_width = np.log(theta * (edges[1] - edges[0]))
        spread = ((rankings - rankings[0]) ** 2).sum(axis=1)
        law = special.softmax(-np.outer(theta, spread), axis=1)
        log_z = special.logsumexp(-np.outer(theta, spread), axis=1)
        pull = -np.outer(eta + n0 * theta, ((rankings - (rho0 or 0)) ** 2).sum(axis=1))
        log_zstar = special.logsumexp(pull, axis=1)
        if prior == "jeffreys":
            with np.errstate(divide="ignore"):
                log_prior = np.log((law * (spread - (law @ spread)[:, None]) ** 2).sum(axis=1)) / 2
        else:
            log_prior = log_zstar if prior == "zstar" else prior.logpdf(theta)
        if isinstance(prior, str):
            log_prior = log_prior - special.logsumexp(log_prior + log_width)
        distance = copies * ((rankings[:, None] - data) ** 2).sum(axis=(1, 2))
        outer = log_prior + log_width - log_zstar - copies * len(data) * log_z
        joint = pull - np.outer(theta, distance) + outer[:, None]
        self.log_evidence = special.logsumexp(joint)
        self.joint = np.exp(joint - self.log_evidence)
        self.probability, self.weights = self.joint.sum(axis=0), self.joint.sum(axis=1)
        self.mean = self.weights @ theta
        self.sd = math.sqrt(self.weights @ (theta - self.mean) ** 2)

    def check(self, posterior, evidence=True):
        rankings, p, n = self.rankings, self.probability, self.rankings.shape[1]
        table = np.einsum("m,mik->ik", p, rankings[:, :, None] == np.arange(1, n + 1))
        above = np.einsum("m,mab->ab", p, rankings[:, :, None] < rankings[:, None])
        np.testing.assert_allclose(posterior.rank_probabilities, table, atol=2e-6)
        np.testing.assert_allclose(posterior.pairwise_probabilities, above, atol=2e-6)
        np.testing.assert_allclose(posterior.probability(rankings), p, atol=2e-6)
        assert posterior.probability(posterior.mode) == pytest.approx(p.max(), abs=2e-6)
        assert posterior.theta_mean == pytest.approx(self.mean, rel=1e-5)
        assert posterior.theta_sd == pytest.approx(self.sd, rel=1e-5)
        below = np.interp(
            posterior.theta_quantile(0.9), self.theta, self.weights.cumsum() - self.weights / 2
        )
        assert below == pytest.approx(0.9, abs=1e-3)
        if evidence:
            assert posterior.log_evidence == pytest.approx(self.log_evidence, abs=1e-5)


@pytest.mark.parametrize("data", [DATA, DATA[0], DATA[[0, 0, 0]], [[1, 2, 3, 4], [4, 3, 2, 1]]])
@pytest.mark.parametrize("strength", [{}, {"n0": 0}, {"n0": 3}, {"n0": 500}, {"eta": 0.7}])
def test_the_jeffreys_posterior_matches_brute_force(data, strength):
    prior = pmm.ConsensusPrior(CENTRE, **strength) if strength else None
    BruteForce(data, CENTRE, **strength).check(pmm.exact_posterior(data, prior=prior))


@given(
    data=st.integers(2, 4).flatmap(
        lambda n: st.lists(st.permutations(range(1, n + 1)), min_size=3, max_size=7)
    ),
    strength=st.fixed_dictionaries({"n0": st.floats(0, 50)})
    | st.fixed_dictionaries({"eta": st.floats(0, 20)}),
)
def test_any_small_problem_matches_brute_force(data, strength):
    rho0 = np.mean(data[:2], axis=0).tolist()
    posterior = pmm.exact_posterior(data[2:], prior=pmm.ConsensusPrior(rho0, **strength))
    BruteForce(data[2:], rho0, **strength).check(posterior)


@pytest.mark.parametrize(("rho0", "proper"), [(CENTRE, True), ([2, 1, 3, 4], False)])
def test_the_zstar_prior(rho0, proper):
    posterior = pmm.exact_posterior(DATA, prior=pmm.ConsensusPrior(rho0, n0=3), theta_prior="zstar")
    BruteForce(DATA, rho0, n0=3, prior="zstar").check(posterior, evidence=proper)
    if not proper:
        with pytest.raises(pmm.RankingError, match="no evidence under an improper"):
            _ = posterior.log_evidence


@pytest.mark.parametrize(
    ("make", "law", "span"),
    [
        (lambda: pm.Gamma.dist(2, 10), stats.gamma(2, scale=0.1), (-25, 6)),
        (lambda: pm.Gamma.dist(0.1, 0.1), stats.gamma(0.1, scale=10), (-250, 6)),
        (lambda: pm.HalfCauchy.dist(1), stats.halfcauchy(), (-25, 6)),
        (lambda: pm.Uniform.dist(0.3, 0.4), stats.uniform(0.3, 0.1), np.log([0.3, 0.4])),
        (lambda: pm.Uniform.dist(0.3, 0.301), stats.uniform(0.3, 0.001), np.log([0.3, 0.301])),
        (lambda: pm.LogNormal.dist(1, 0.001), stats.lognorm(0.001, scale=math.e), (0.99, 1.01)),
    ],
)
def test_a_pymc_prior_on_theta(make, law, span):
    posterior = pmm.exact_posterior(
        DATA, prior=pmm.ConsensusPrior(CENTRE, n0=2), theta_prior=make()
    )
    BruteForce(DATA, CENTRE, n0=2, prior=law, span=span).check(posterior)


@pytest.mark.parametrize("eta", [14, 16, 18, 20, 22, 30])
def test_a_sharp_prior_against_the_data_gives_two_modes(eta):
    data = pmm.MeanRanks(DATA.mean(axis=0), 500)
    posterior = pmm.exact_posterior(data, prior=pmm.ConsensusPrior([4, 3, 2, 1], eta=eta))
    BruteForce(DATA, [4, 3, 2, 1], eta=eta, copies=100).check(posterior)


def test_a_heavy_tail_has_no_mean():
    posterior = pmm.exact_posterior(DATA[0], theta_prior=pm.HalfCauchy.dist(1))
    assert posterior.theta_mean == posterior.theta_sd == math.inf
    assert posterior.theta_quantile(0.5) == pytest.approx(1, rel=1e-3)  # one ranking says nothing


@pytest.mark.parametrize("theta", [0, 0.3, 1e6])
def test_a_known_theta(theta):
    rankings = all_rankings(4)
    posterior = pmm.exact_posterior(DATA, prior=pmm.ConsensusPrior(CENTRE, eta=0.5), theta=theta)
    joint = special.log_softmax(-0.5 * ((rankings - CENTRE) ** 2).sum(axis=1))
    joint -= theta * ((rankings[:, None] - DATA) ** 2).sum(axis=(1, 2))
    joint -= len(DATA) * special.logsumexp(-theta * ((rankings - rankings[0]) ** 2).sum(axis=1))
    np.testing.assert_allclose(posterior.probability(rankings), special.softmax(joint), atol=1e-8)
    assert posterior.log_evidence == pytest.approx(special.logsumexp(joint))
    assert (posterior.sample(5).posterior["theta"] == theta).all()


@pytest.mark.parametrize("n_assessors", [10**6, 10**9, 10**12])
def test_very_many_assessors_give_the_normal_limit(n_assessors):
    data = pmm.MeanRanks(simulate(10, 0.03, 1000).mean(axis=0), n_assessors)
    posterior, best = pmm.exact_posterior(data), pmm.maximum_likelihood(data)
    step = 1e-5
    curvature = np.diff(pmm.log_partition(best.theta + step * np.arange(-1, 2), 10), 2)[0] / step**2
    assert posterior.theta_mean == pytest.approx(best.theta, rel=1e-5)
    assert posterior.theta_sd == pytest.approx((n_assessors * curvature) ** -0.5, rel=5e-3)
    assert posterior.mode.tolist() == best.rho.tolist()


@pytest.mark.parametrize("strength", [{"n0": 3}, {"eta": 0.7}])
def test_updates_give_the_posterior_of_all_the_data(strength):
    prior = pmm.ConsensusPrior(CENTRE, **strength)
    whole, first = (pmm.exact_posterior(data, prior=prior) for data in (DATA, DATA[:3]))
    rest = pmm.exact_posterior(DATA[3:], prior=prior.update(DATA[2]).update(DATA[:2]))
    np.testing.assert_allclose(rest.rank_probabilities, whole.rank_probabilities, atol=1e-9)
    assert rest.theta_mean == pytest.approx(whole.theta_mean)
    assert first.log_evidence + rest.log_evidence == pytest.approx(whole.log_evidence)


@pytest.mark.parametrize("strength", [{"n0": 3}, {"eta": 0.7}])
def test_draws_follow_the_joint_posterior(strength):
    truth = BruteForce(DATA[:3], CENTRE, **strength)
    posterior = pmm.exact_posterior(DATA[:3], prior=pmm.ConsensusPrior(CENTRE, **strength))
    draws = posterior.sample(10_000, random_seed=1).posterior
    rho, theta = draws["rho"].values.reshape(-1, 4), draws["theta"].values.ravel()
    assert_independent_draws_follow(rho, truth.probability)
    for index in np.argsort(truth.probability)[[-1, -3, -8]]:
        below = truth.joint[:, index].cumsum() / truth.probability[index]
        given_rho = theta[(rho == truth.rankings[index]).all(axis=1)]
        assert stats.kstest(np.interp(given_rho, truth.theta, below), "uniform").pvalue > 1e-4


def test_names_survive_and_the_sample_reads_like_a_fit(tmp_path):
    frame = pd.DataFrame(DATA, columns=ITEMS)
    prior = pmm.ConsensusPrior(CENTRE[::-1], n0=3, items=ITEMS[::-1])
    posterior = pmm.exact_posterior(frame, prior=prior)
    BruteForce(DATA, CENTRE, n0=3).check(posterior)
    assert posterior.rank_probabilities["item"].values.tolist() == ITEMS
    assert pmm.summary(posterior).parameters.loc["theta", "mean"] == posterior.theta_mean
    density = posterior.theta_density
    assert density.integrate("theta") == pytest.approx(1, abs=1e-3)
    for data in (frame, pmm.MeanRanks(frame.mean(), len(frame))):
        idata = pmm.exact_posterior(data, prior=prior).sample(500, random_seed=0)
        assert idata.posterior["rho"].sizes == {"chain": 4, "draw": 500, "item": 4}
        idata.to_netcdf(tmp_path / "draws.nc")
        report = pmm.summary(xr.load_datatree(tmp_path / "draws.nc"))
        assert report.consensus.index.tolist() == pmm.summary(posterior).consensus.index.tolist()
        assert report.conflict is not None and not report.problems


@pytest.mark.filterwarnings("ignore:Pareto k")
def test_the_sample_is_laid_out_like_a_fit():
    arguments = {
        "data": pd.DataFrame(DATA, columns=ITEMS),
        "prior": pmm.ConsensusPrior(CENTRE, n0=3),
    }
    exact = pmm.exact_posterior(**arguments).sample(random_seed=0)
    fitted = pmm.fit(**arguments, random_seed=0, quiet=True)
    xr.testing.assert_equal(exact["observed_data"].dataset, fitted["observed_data"].dataset)
    assert exact.posterior.coords.to_dataset().equals(fitted.posterior.coords.to_dataset())
    assert exact.attrs.items() <= fitted.attrs.items()
    assert pmm.loo(exact).elpd == pytest.approx(pmm.loo(fitted).elpd, abs=0.3)


def test_many_items_work_when_the_posterior_is_concentrated():
    data = simulate(60, 0.05, 40)
    posterior = pmm.exact_posterior(data, theta=0.05)
    draws = draw_extended(np.random.default_rng(1), 0.05 * 40, data.mean(axis=0), 4000)
    assert np.abs(posterior.mean_ranks.values - draws.mean(axis=0)).max() < 0.05
    assert pmm.exact_posterior(data).theta_mean == pytest.approx(0.05, rel=0.12)


def test_a_wide_posterior_of_many_items_is_refused():
    with pytest.raises(pmm.RankingError, match=r"Use pmm\.fit"):
        pmm.exact_posterior(simulate(100, 0.001, 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"theta": -1}, "theta must be"),
        ({"theta": math.nan}, "theta must be"),
        ({"theta": 1, "theta_prior": "zstar"}, "not both"),
        ({"prior": [1, 2, 3, 4]}, "must be a ConsensusPrior"),
        ({"prior": pmm.ConsensusPrior(CENTRE, eta=1e11)}, "at most 1e"),
        ({"theta_prior": "flat"}, "Unknown theta_prior"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(pmm.RankingError, match=message):
        pmm.exact_posterior(DATA, **arguments)


@pytest.mark.parametrize("rankings", [[[1, 1, 3, 4]], [[1, 2, 3]]])
def test_only_rankings_of_the_items_have_a_probability(rankings):
    with pytest.raises(pmm.RankingError):
        pmm.exact_posterior(DATA).probability(rankings)


def test_the_strongest_prior_leaves_its_ties_to_the_data():
    priors = [pmm.ConsensusPrior(CENTRE, eta=eta) for eta in (1e3, 1e10)]
    strong, strongest = (pmm.exact_posterior(DATA, prior=p).rank_probabilities for p in priors)
    np.testing.assert_allclose(strongest, strong, atol=1e-5)


def test_it_can_be_pickled():
    posterior = pmm.exact_posterior(DATA, theta_prior=pm.Gamma.dist(2, 10))
    assert pickle.loads(pickle.dumps(posterior)).log_evidence == posterior.log_evidence


def test_incomplete_answers_and_improper_posteriors_are_refused():
    with pytest.raises(pmm.RankingError, match=r"Use pmm\.fit"):
        pmm.exact_posterior(pmm.Rankings.from_orderings([["tuna"]], items=ITEMS, unranked="below"))
    with pytest.raises(pmm.RankingError, match="posterior is improper"):
        pmm.exact_posterior(DATA[[0, 0]], theta_prior="zstar")


def test_the_published_example():
    """Crispino and Antoniano-Villalobos (arXiv:1901.10870). Their figures are from MCMC."""
    data = pmm.MeanRanks(np.array([70, 65, 90, 75]) / 30, 30)
    priors = [pmm.ConsensusPrior([2, 1, 3, 4], n0=n0) for n0 in (0, 5, 10, 15, 16, 20)]
    rankings = np.array([[2, 1, 3, 4], [2, 1, 4, 3]])
    found = np.transpose([pmm.exact_posterior(data, prior=p).probability(rankings) for p in priors])
    published = [[48, 129, 257, 417, 436, 546], [367, 579, 527, 410, 386, 303]]
    np.testing.assert_allclose(found, np.divide(published, 1000), atol=0.014)
    np.testing.assert_allclose(found[1], [0.3727, 0.5862, 0.5356, 0.4185, 0.3941, 0.304], atol=1e-4)


@pytest.mark.parametrize("index", range(7))
def test_the_reference_posteriors(index):
    case = reference("posteriors")["cases"][index]
    posterior = pmm.exact_posterior(
        published_mean_ranks(case["data"]),
        prior=case["rho0"] and pmm.ConsensusPrior(case["rho0"], n0=case["n0"]),
        theta_prior=pm.Exponential.dist(1) if "exp" in case["theta_prior"] else case["theta_prior"],
    )
    np.testing.assert_allclose(posterior.rank_probabilities, case["rank_probabilities"], atol=2e-6)
    assert posterior.theta_mean == pytest.approx(case["theta_mean"], rel=1e-5)
    assert posterior.theta_sd == pytest.approx(case["theta_sd"], rel=1e-4)
    if "log_evidence" in case:
        assert posterior.log_evidence == pytest.approx(case["log_evidence"], abs=1e-5)


def test_the_probability_of_named_rankings_goes_by_name():
    data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], items=list("abc"), counts=[3, 1])
    posterior = pmm.exact_posterior(data)
    expected = posterior.probability(data.to_numpy())
    backwards = data.reorder(list("cba"))
    for named in (backwards, backwards.to_frame()):
        np.testing.assert_allclose(posterior.probability(named), expected)
