import numpy as np
import pytest

import pymc_mallows as pmm
from tests.summaries.fits import enumerated


def simulate(rng, rho, theta, n_assessors, top=None):
    ranks = pmm.ConsensusPrior(rho, eta=theta).draw(n_assessors, rng)
    if top is None:
        return pmm.Rankings.from_ranks(ranks)
    return pmm.Rankings.from_ranks(np.where(ranks <= top, ranks, np.nan), unranked="below")


def test_with_ample_data_the_pvalue_is_the_priors_tail():
    rho0, truth = [1, 2, 3, 4, 5], np.array([3, 1, 2, 5, 4])
    rankings, chances = enumerated(rho0, 0.3)
    tail = chances[rankings @ rho0 <= truth @ rho0].sum()
    data = pmm.MeanRanks(3 + 0.5 * (truth - 3), 10**6)
    result = pmm.prior_conflict(pmm.ConsensusPrior(rho0, eta=0.3), data)
    assert result.pvalue == pytest.approx(tail, abs=4 * np.sqrt(tail / 4000))
    assert result.statistic == pytest.approx(np.corrcoef(rho0, truth)[0, 1])


@pytest.mark.parametrize(
    ("n_assessors", "theta", "top"),
    [(1, 0.2, None), (3, 0.02, None), (40, 0.1, None), (25, 0.1, 2)],
)
def test_a_right_prior_is_seldom_accused(n_assessors, theta, top):
    rng, prior = np.random.default_rng(0), pmm.ConsensusPrior(np.arange(1, 9), n0=4)
    known = {} if top is None else {"theta": theta}
    repeats = 100 if top is None else 30
    alarms = sum(
        pmm.prior_conflict(prior, simulate(rng, rho, theta, n_assessors, top), **known).conflict
        for rho in prior.at(theta).draw(repeats, rng)
    )
    assert alarms <= 2 + repeats // 50  # passed with probability 0.004 at a rate of 1%


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize("strength", [{"n0": 5}, {"eta": 0.5}])
def test_a_partly_wrong_expert_is_caught(strength, top):
    data = simulate(np.random.default_rng(1), np.arange(1, 9), 0.1, 40, top)
    prior = pmm.ConsensusPrior([6, 2, 3, 4, 5, 1, 7, 8], **strength)
    assert pmm.prior_conflict(prior, data, theta=0.1 if top else None).conflict


def test_conflict_is_found_though_it_has_crushed_theta():
    data = simulate(np.random.default_rng(2), [1, 2, 3, 4], 0.4, 30)
    posterior = pmm.exact_posterior(data, prior=pmm.ConsensusPrior([4, 3, 2, 1], n0=25))
    assert posterior.theta_mean < 0.03
    assert pmm.summary(posterior).conflict.conflict


@pytest.mark.parametrize("prior", [{"rho0": [3, 2, 1], "n0": 0}, {"rho0": [2, 2, 2], "n0": 9}])
def test_a_flat_prior_cannot_conflict(prior):
    prior, data = pmm.ConsensusPrior(**prior), pmm.MeanRanks([1.1, 2, 2.9], 50)
    assert pmm.prior_conflict(prior, data).pvalue == 1
    assert pmm.summary(pmm.exact_posterior(data, prior=prior)).conflict is None


def test_the_check_needs_data():
    with pytest.raises(pmm.RankingError, match=r"prior_conflict\(prior, data\)"):
        pmm.prior_conflict(pmm.ConsensusPrior([1, 2], eta=1))
