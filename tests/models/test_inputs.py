import numpy as np
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pymc_mallows as pmm
from pymc_mallows.models import inputs
from pymc_mallows.models.unanimity import has_ranking
from tests.enumeration import all_rankings


def test_a_prior_is_matched_by_name():
    prior = pmm.ConsensusPrior({"b": 1, "a": 2, "c": 3}, n0=1)
    assert inputs.match_prior(prior, ("a", "b", "c")).rho0.tolist() == [2, 1, 3]
    with pytest.raises(pmm.RankingError, match=r"does not match.*'d'.*'c'"):
        inputs.match_prior(prior, ("a", "b", "d"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: 0.1, "cannot be a float"),
        (lambda: pm.Gamma, "cannot be a"),
        (lambda: pm.Poisson.dist(1), "continuous"),
        (lambda: pm.Gamma.dist([1, 2], 1), "one number"),
        (lambda: pm.Normal.dist(1, 0.01), "negative"),
        (lambda: pm.Gamma.dist(2, pm.Exponential.dist(1)), "fixed numbers"),
        (lambda: pm.Gamma.dist(-1, 1), "must meet"),
        (lambda: pm.Model().register_rv(pm.Gamma.dist(2, 1), "theta"), r"with \.dist"),
    ],
)
def test_an_unusable_theta_prior(make, message):
    with pytest.raises(pmm.RankingError, match=message):
        inputs.check_theta_prior(make(), None)


@pytest.mark.parametrize(
    ("make", "proper"),
    [
        (lambda: pm.HalfFlat.dist(), False),
        (lambda: pm.HalfCauchy.dist(1), True),
        (lambda: pm.TruncatedNormal.dist(0.1, 1, lower=0), True),
        (lambda: pm.Truncated.dist(pm.Gamma.dist(2, 1), upper=3), True),
        (lambda: "Jeffreys", True),
        (lambda: "zstar", False),
    ],
)
def test_a_usable_theta_prior(make, proper):
    assert inputs.is_proper(inputs.check_theta_prior(make(), None), None) is proper


def test_zstar_needs_n0():
    with pytest.raises(pmm.RankingError, match="strength is n0"):
        inputs.check_theta_prior("zstar", pmm.ConsensusPrior([1, 2], eta=1))


@pytest.mark.parametrize(
    ("data", "prior", "improper"),
    [
        ([[1, 2, 3]] * 2, None, True),
        ([[1, 2, 3], [2, 1, 3]], None, False),
        ([[1, 2, 3]], pmm.ConsensusPrior([1, 2, 3], n0=2), True),
        ([[1, 2, 3]], pmm.ConsensusPrior([2, 1, 3], n0=2), False),
        ([[1, 2, 3]], pmm.ConsensusPrior([2, 1, 3], n0=0), True),
        ([[1, 2, 3]], pmm.ConsensusPrior([1, 2.5, 2.5], n0=2), False),
        ([[1, 2, 3]], pmm.ConsensusPrior([1, 2, 3], n0=2).update([1, 2, 3]), True),
        ([[1, 2, 3]], pmm.ConsensusPrior([1, 2, 3], n0=2).update([1, 3, 2]), False),
        (pmm.MeanRanks([2, 1, 3], 9), None, True),
        (pmm.Rankings.from_orderings([[1], [1, 2]], items=[1, 2, 3], unranked="below"), None, True),
        (pmm.Rankings.from_orderings([[1], [2]], items=[1, 2, 3], unranked="below"), None, False),
    ],
)
def test_when_the_zstar_posterior_is_improper(data, prior, improper):
    data = inputs.as_data(data)
    inputs.check_posterior(data, prior, "jeffreys")
    if improper:
        with pytest.raises(pmm.RankingError, match="improper"):
            inputs.check_posterior(data, prior, "zstar")
    else:
        inputs.check_posterior(data, prior, "zstar")


@settings(max_examples=300)
@given(
    low=st.lists(st.sampled_from([1, 1, 1, 2, 3]), min_size=4, max_size=4),
    high=st.lists(st.sampled_from([4, 4, 4, 3, 2]), min_size=4, max_size=4),
    pairs=st.lists(st.permutations(range(4)).map(lambda order: order[:2]), max_size=4),
)
def test_finding_a_ranking_that_meets_every_answer(low, high, pairs):
    rankings, pairs = all_rankings(4), np.array(pairs, int).reshape(-1, 2)
    meets = ((rankings >= low) & (rankings <= high)).all(axis=1)
    meets &= (rankings[:, pairs[:, 0]] < rankings[:, pairs[:, 1]]).all(axis=1)
    assert has_ranking(np.array(low), np.array(high), pairs) == meets.any()
