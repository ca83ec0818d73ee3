import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from scipy import stats

import pymc_mallows as pmm
from tests.enumeration import all_rankings, assert_chain_mean
from tests.frequentist.profiles import FRIENDS, CondorcetProfiles

ITEMS = ["rock", "scissors", "paper"]
CYCLE = pd.DataFrame([[0, 1, 0], [0, 0, 1], [1, 0, 0]], ITEMS, ITEMS)
WINS = pd.DataFrame([[0, 14, 9], [6, 0, 8], [11, 2, 0]], ITEMS, ITEMS)
DIMS = ("winner", "loser")


@pytest.fixture
def interpreted():
    """Evaluating a graph once is far quicker than compiling it."""
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        yield


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("known", [True, False])
def test_density_and_draws_match_enumeration(known):
    space = CondorcetProfiles(3, 2)
    truths = [CYCLE.to_numpy()] if known else space.truths
    exact = np.mean([space.law(truth, 0.4) for truth in truths], axis=0)
    dist = pmm.Condorcet.dist(CYCLE if known else None, phi=0.4, n=2, shape=(5000, 3, 3))
    single = pmm.Condorcet.dist(CYCLE if known else None, phi=0.4, n=2, shape=(3, 3))
    broken = [[[0, 2, 1], [1, 0, 1], [1, 1, 0]], [[0, 3, 1], [-1, 0, 1], [1, 1, 0]]]
    logp = pm.logp(single, np.array([*space.data, *broken])).eval()
    np.testing.assert_allclose(np.exp(logp), [*exact, 0, 0], rtol=1e-10)
    draws = pm.draw(dist, random_seed=1)
    counts = [(draws == table).all(axis=(1, 2)).sum() for table in space.data]
    assert sum(counts) == 5000
    assert stats.chisquare(counts, exact * 5000).pvalue > 1e-4


@pytest.mark.usefixtures("interpreted")
def test_labels_are_matched_by_name():
    def logp(truth, wins, **model):
        with pm.Model(**model):
            table = pmm.Condorcet("wins", truth, 0.5, observed=wins, dims=DIMS)
            value = table.tag.observations.data
            assert pm.modelcontext(None).coords["winner"] == pm.modelcontext(None).coords["loser"]
        return pm.logp(table, value).eval()

    expected = stats.binom.logpmf([14, 11, 8], [20, 20, 10], 2 / 3).sum()
    shuffled = WINS.iloc[[2, 0, 1], [1, 0, 2]]
    assert logp(CYCLE, shuffled) == pytest.approx(expected)
    assert logp(CYCLE, WINS, coords={"winner": ITEMS[::-1]}) == pytest.approx(expected)
    ranking = {"paper": 1, "scissors": 3, "rock": 2}
    expected = stats.binom.logpmf([14, 11, 2], [20, 20, 10], 2 / 3).sum()
    assert logp(ranking, shuffled) == pytest.approx(expected)


@pytest.mark.parametrize("known", [pytest.param(True, marks=pytest.mark.slow), False])
def test_the_posterior_matches_quadrature(known):
    with pm.Model():
        phi = pm.Uniform("phi")
        pmm.Condorcet("wins", CYCLE if known else None, phi, observed=WINS, dims=DIMS)
        pm.Deterministic("truth", pmm.Condorcet.truth_probability(WINS, phi), dims=DIMS)
        idata = pm.sample(1000, tune=300, chains=2, cores=1, random_seed=1, progressbar=False)
    grid = np.linspace(0, 1, 2001)[1:, None]
    right, wrong = (stats.binom.pmf([14, 11, 8], [20, 20, 10], w / (1 + grid)) for w in (1, grid))
    weights = (right if known else right + wrong).prod(axis=1)
    assert_chain_mean(idata.posterior["phi"], np.average(grid[:, 0], weights=weights))
    edge = idata.posterior["truth"].sel(winner="paper", loser="rock")
    assert_chain_mean(edge, np.average((right / (right + wrong))[:, 1], weights=weights))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observed": FRIENDS}, "cannot follow"),
        ({"observed": FRIENDS.to_frame()}, "a row and a column for each item"),
        ({"observed": WINS / 4}, "'rock' over 'scissors' is 3.5"),
        ({"observed": -WINS}, "whole numbers from 0"),
        ({"observed": WINS + 1}, "beats itself"),
        ({"observed": WINS.rename(index={"rock": "stone"})}, "items differ"),
        ({"observed": WINS, "n": 20}, "does not add up to n"),
        ({"observed": WINS, "truth": np.ones((3, 3))}, "one 1 and one 0"),
        ({"observed": WINS, "truth": [1, 1, 3]}, "without ties"),
        ({"observed": WINS, "truth": [1, 2]}, "2 items where the model has 3"),
        ({"observed": WINS.to_numpy(), "truth": [1, 2]}, "2 items where the model has 3"),
        ({"observed": WINS, "phi": 1.5}, "from 0 to 1"),
        ({"truth": CYCLE}, "needs phi, and n"),
        ({"n": 5}, "number of items"),
    ],
)
def test_bad_input(arguments, message):
    with pm.Model(), pytest.raises(pmm.RankingError, match=message):
        pmm.Condorcet("wins", **{"phi": 0.5} | arguments)


@pytest.mark.slow
def test_the_truth_can_be_an_unknown_ranking():
    with pm.Model(coords={"item": ITEMS[::-1]}):
        rho = pmm.UniformRanking("rho", 3, dims="item")
        pmm.Condorcet("wins", rho, 0.7, observed=WINS)
        idata = pm.sample(2000, tune=100, chains=2, cores=1, random_seed=1, quiet=True)
        pm.sample_posterior_predictive(idata, extend_inferencedata=True, random_seed=1)
    rankings = all_rankings(3)
    weights = [0.7 ** WINS.to_numpy()[ranks[:, None] > ranks].sum() for ranks in rankings]
    assert_chain_mean(idata.posterior["rho"].sel(item=ITEMS), np.average(rankings, 0, weights))
    tables = idata.posterior_predictive["wins"].to_numpy()
    assert (tables + tables.mT == (WINS + WINS.T).to_numpy()[::-1, ::-1]).all()
