"""What summaries and checks say of a score family."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings
from tests.enumeration import all_rankings
from tests.summaries.fits import score_fit

ITEMS = [*"abcd"]
DATA = Rankings.from_orderings([ITEMS, ITEMS[::-1], [*"bacd"]])
MEANS = np.array([0.0, 1.0, -1.0, 0.5])


def some_scores(seed, sd=0.3):
    return MEANS + sd * np.random.default_rng(seed).normal(size=(2, 300, 4))


def test_the_table_has_the_scores_of_its_group():
    own = some_scores(0)
    wide = some_scores(1, sd=0.6)
    idata = score_fit(DATA, own, bagged=wide, score_scale=np.exp(own[..., 0]))
    for group, score in [(None, wide), ("posterior", own)]:
        result = pmm.summary(idata, ci_prob=0.8, group=group)
        table = result.consensus.loc[ITEMS]
        np.testing.assert_allclose(table["score"], score.mean(axis=(0, 1)))
        ends = np.quantile(score, [0.1, 0.9], axis=(0, 1))
        np.testing.assert_allclose(table[["score_low", "score_high"]].T, ends)
        assert result.parameters.index.tolist() == ["score_scale"]
        text = " ".join(str(result).split())
        assert "widened" in text
        assert not any(words in text for words in ("theta", "distance=", "average the model"))


def test_thurstone_has_spreads_and_no_odds():
    spread = np.exp(some_scores(2))
    result = pmm.summary(score_fit(DATA, some_scores(0), "thurstone", spread=spread))
    np.testing.assert_allclose(result.consensus.loc[ITEMS, "spread"], spread.mean(axis=(0, 1)))
    assert "odds" not in str(result)
    assert "resampled_low" not in result.consensus


def test_shares_under_plackett_luce():
    score = some_scores(0)
    table = pmm.first_choice_shares(score_fit(DATA, score), ["c", "b"], ci_prob=0.8)
    share = special.expit(score[..., 1] - score[..., 2])
    assert table.index.tolist() == ["b", "c"]
    np.testing.assert_allclose(table.loc["b"], [share.mean(), *np.quantile(share, [0.1, 0.9])])
    widened = score_fit(DATA, some_scores(5), bagged=score)
    pd.testing.assert_frame_equal(pmm.first_choice_shares(widened, ["c", "b"], ci_prob=0.8), table)


def test_shares_under_thurstone():
    score = some_scores(0)
    spread = np.exp(some_scores(2) / 2)
    table = pmm.first_choice_shares(score_fit(DATA, score, "thurstone", spread=spread), [*"ab"])
    lead = (score[..., 0] - score[..., 1]) / np.hypot(spread[..., 0], spread[..., 1])
    assert table.loc["a", "share"] == pytest.approx(stats.norm.cdf(lead).mean(), abs=1e-3)


def test_shares_of_a_mixture_are_those_of_everyone():
    score = np.stack([some_scores(0), -some_scores(1)], axis=2)
    weights = np.random.default_rng(3).dirichlet([30, 10], (2, 300))
    table = pmm.first_choice_shares(score_fit(DATA, score, weights=weights))
    expected = np.einsum("cdk,cdki->i", weights, special.softmax(score, axis=-1)) / 600
    np.testing.assert_allclose(table.loc[ITEMS, "share"], expected)


def test_shares_under_mallows():
    data = Rankings.from_orderings([ITEMS], counts=[500])
    idata = pmm.exact_posterior(data, theta=0.15).sample(50, random_seed=1)
    rankings = all_rankings(4)
    chances = special.softmax(-0.15 * ((rankings - [1, 2, 3, 4]) ** 2).sum(axis=1))
    expected = np.bincount(rankings[:, [0, 2, 3]].argmin(axis=1), chances)
    table = pmm.first_choice_shares(idata, [*"acd"])
    np.testing.assert_allclose(table["share"], expected, atol=0.002)
    with pytest.raises(RankingError, match="no item 'e'"):
        pmm.first_choice_shares(idata, [*"ae"])


def test_the_check_gives_each_pair_its_own_noise():
    """One ranking behind all of an assessor's pairs would make assessors differ far more."""
    rng = np.random.default_rng(4)
    first, second = np.tile(np.triu_indices(4, 1), 3 * 200)
    first_wins = rng.random(len(first)) < special.expit(MEANS[first] - MEANS[second])
    columns = {
        "assessor": np.arange(len(first)) // 18,
        "winner": np.where(first_wins, first, second),
        "loser": np.where(first_wins, second, first),
    }
    data = Rankings.from_pairs(pd.DataFrame(columns), allow_cycles=True)
    assert pmm.check_fit(score_fit(data, some_scores(0, sd=0.03)), draws=100).passes


def test_an_item_that_divides_opinion_calls_for_thurstone():
    utilities = np.random.default_rng(5).normal([1, 0.6, 0.3, 0], [0.4, 0.4, 3, 0.4], (1500, 4))
    data = Rankings.from_scores(utilities, higher_is_better=True)
    assert 'family="thurstone"' in pmm.summary(pmm.exact_posterior(data)).misfit
    wrong = np.ones((2, 300, 4))
    advice = pmm.check_fit(score_fit(data, some_scores(0), "thurstone", spread=wrong)).advice
    assert advice.endswith('try fit(data, family="plackett-luce", clusters=2).')


@pytest.mark.parametrize("is_right", [True, False])
def test_the_check_of_many_items(is_right):
    rng = np.random.default_rng(6)
    score = -np.arange(1100) / 100
    lists = np.argsort(-score - rng.gumbel(size=(10, 1100)))[:, :200]
    data = Rankings.from_orderings(lists, items=range(1100), unranked="below")
    draws = (score if is_right else score / 4) + 0.01 * rng.normal(size=(1, 100, 1100))
    assert pmm.check_fit(score_fit(data, draws), draws=100).passes == is_right
