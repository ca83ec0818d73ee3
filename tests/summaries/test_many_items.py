"""Leaders, named items and placeholders, against counts of the draws."""

import numpy as np
import pandas as pd
import pytest

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings
from pymc_mallows.summaries.diagnostics import convergence_problems
from tests.summaries.fits import made_up_fit, noisy_ranks, score_fit

N = 20_000  # the sum of two such ranks does not fit in an int16
NAMES = [f"g{number}" for number in range(80)]


@pytest.fixture(scope="module")
def fit():
    """The named items lead from the last to the first, and one placeholder is ahead of them all."""
    rng = np.random.default_rng(0)
    lists = [rng.permutation(NAMES)[:5] for _ in range(13_000)]
    data = Rankings.from_orderings(lists, items=NAMES, n_items=N, unranked="below")
    score = rng.standard_normal((2, 30, N), np.float32)
    score[..., :80] += 8 + 3 * np.arange(80)
    score[..., 80] += 300
    return score_fit(data, score)


def draws_of(idata):
    ranks = idata.posterior["rho"].values
    return pd.DataFrame(ranks.reshape(-1, N).astype(int), columns=idata.posterior["item"].values)


def test_questions_about_the_leaders(fit):
    ranks = draws_of(fit)
    leaders = NAMES[:-4:-1]
    table = pmm.rank_probabilities(fit, top=3)
    assert table["item"].values.tolist() == leaders
    np.testing.assert_allclose(table.sel(rank=3), (ranks[leaders] == 3).mean())
    np.testing.assert_allclose(pmm.top_k_probability(fit, 2, top=3), (ranks[leaders] <= 2).mean())
    above = pmm.pairwise_probability(fit, top=3).sel(item="g78")
    np.testing.assert_allclose(above, ranks[leaders].gt(ranks["g78"], axis=0).mean())
    assert pmm.consensus(fit, top=3).to_dict() == {"g79": 2, "g78": 3, "g77": 4}


def test_questions_about_named_items(fit):
    named = ["unlisted 9", "g5"]
    ranks = draws_of(fit)
    expected = np.quantile(ranks[named], [0.055, 0.945], axis=0, method="inverted_cdf").T
    np.testing.assert_array_equal(pmm.rank_intervals(fit, 0.89, items=named), expected)
    assert pmm.pairwise_probability(fit, "g4", "g5") == (ranks["g4"] < ranks["g5"]).mean()
    assert pmm.pairwise_probability(fit, "g4").shape == (N,)
    predicted = pmm.predict_ranks(fit, 0, items=["g79"], draws=5, random_seed=1)
    assert predicted.shape == (1, N)
    assert predicted.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (pmm.rank_probabilities, "top="),
        (pmm.pairwise_probability, "top="),
        (lambda fit: pmm.consensus(fit, "cumulative"), 'method="mean"'),
        (lambda fit: pmm.predict_ranks(fit, 0), "items="),
        (lambda fit: pmm.rank_intervals(fit, top=0), "whole number"),
        (lambda fit: pmm.rank_intervals(fit, top=2, items=["g1"]), "not both"),
        (lambda fit: pmm.rank_intervals(fit, items=["g1", "g1"]), "more than once"),
        (lambda fit: pmm.rank_intervals(fit, items=[]), "no item"),
    ],
)
def test_refusals(fit, ask, words):
    with pytest.raises(RankingError, match=words):
        ask(fit)


def test_a_summary_counts_placeholders_and_lists_none(fit):
    result = pmm.summary(fit)
    assert result.consensus.index.tolist() == NAMES[::-1]
    assert result.consensus["rank"].tolist() == list(range(2, 82))
    text = " ".join(str(result).split())
    assert "Nobody listed 19,920 of the 20,000 items" in text
    assert "30 leaders are printed" in text
    assert "g50 " in text
    assert not any(words in text for words in ("g49 ", "unlisted 1", "n_items"))


def test_warnings_name_no_placeholder():
    data = Rankings.from_orderings([["a", "b"]], n_items=20, unranked="below")
    score = np.random.default_rng(1).normal(size=(2, 400, 20))
    score[..., :2] += [90, 60]
    score[0, :, 7] += 5
    assert (
        "score (1 of the items that nobody listed)"
        in convergence_problems(score_fit(data, score))[0]
    )


@pytest.mark.parametrize(
    ("keywords", "says_so"),
    [
        ({}, True),
        ({"n_items": 3}, False),
        ({"items": [*"abc"]}, False),
        ({"unranked": "unseen"}, False),
    ],
)
def test_a_summary_says_when_it_assumed_the_items(keywords, says_so):
    data = Rankings.from_orderings([["a", "b"], ["c"]], **{"unranked": "below"} | keywords)
    result = pmm.summary(score_fit(data, np.random.default_rng(2).normal(size=(2, 200, 3))))
    assert any("n_items=" in note for note in result.notes) == says_so


def test_each_cluster_has_its_own_leaders():
    rho = noisy_ranks(np.random.default_rng(3), (2, 200), 6, 0.5)
    idata = made_up_fit(np.stack([rho, 7 - rho], axis=2), [*"abcdef"], batch=["cluster"])
    whole = pmm.summary(idata).consensus
    leaders = pmm.summary(idata, top=2).consensus
    assert leaders.index.tolist() == [(0, "a"), (0, "b"), (1, "f"), (1, "e")]
    pd.testing.assert_frame_equal(leaders, whole.loc[leaders.index])
    assert pmm.rank_intervals(idata, top=2)["item"].values.tolist() == [*"afbe"]


def test_an_exact_law_takes_the_same_arguments():
    prior = pmm.ConsensusPrior([3, 1, 2, 4], eta=0.3, items=[*"abcd"])
    whole = pmm.pairwise_probability(prior).sel(item=[*"bc"], other=[*"bc"])
    assert pmm.pairwise_probability(prior, top=2).equals(whole)
    assert pmm.summary(prior, items=[*"da"]).consensus["rank"].to_dict() == {"a": 3, "d": 4}
