"""Rankings given an answer under the score families, against enumeration."""

import numpy as np
import pytest
from scipy import stats

from pymc_mallows import RankingError, Rankings
from pymc_mallows.data.kinds import KINDS_WITH_CYCLES
from pymc_mallows.families.scores.completion import rankings
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from pymc_mallows.families.scores.thurstone import ThurstoneFamily
from tests.answers import agreement
from tests.enumeration import all_rankings
from tests.scores.answers import EVERY_OUTCOME, N_ITEMS, plackett_luce_law, thurstone_law
from tests.scores.orders import evaluate, weak_orders

SCORE = np.array([0.3, 0.8, -0.4, -1.3, 0.9])
SPREAD = np.array([1.0, 0.6, 1.5, 0.9, 1.2])
FAMILIES = [PlackettLuceFamily(), ThurstoneFamily()]
every_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def complete(family, data, answers, n_draws, score, spread):
    given = {"score": np.atleast_2d(score), "spread": np.atleast_2d(spread)}
    values = {each.name: np.tile(given[each.name], (n_draws, 1, 1)) for each in family.parameters}
    return family.complete_answers(np.random.default_rng(0), data.observations, values, answers)


def assert_follows(draws, law):
    codes = N_ITEMS ** np.arange(N_ITEMS)
    counts = ((draws @ codes)[:, None] == all_rankings(N_ITEMS) @ codes).sum(axis=0)
    assert not counts[law == 0].any()
    expected = len(draws) * law / law.sum()
    is_common = expected > 5
    statistic = np.sum((counts - expected)[is_common] ** 2 / expected[is_common])
    assert stats.chi2.sf(statistic, is_common.sum()) > 1e-4


@every_family
@pytest.mark.parametrize("kind", EVERY_OUTCOME)
@pytest.mark.parametrize("n_tries", [rankings.TRIES, 0], ids=["as it is", "by the chain"])
def test_completions_follow_the_law_given_the_answer(family, kind, n_tries, monkeypatch):
    """The two answers have different scores."""
    monkeypatch.setattr(rankings, "TRIES", n_tries)
    data = EVERY_OUTCOME[kind]()
    answers = np.flatnonzero(~np.isin(data.observations.kinds, KINDS_WITH_CYCLES))[[1, -1]]
    scores = np.array([SCORE, SCORE[::-1]])
    draws = complete(family, data, answers, 1500, scores, SPREAD)
    agrees = agreement(data.answers.select(answers))
    for k, score in enumerate(scores):
        is_normal = family.name == "thurstone"
        law = thurstone_law(score, SPREAD) if is_normal else plackett_luce_law(score)
        assert_follows(draws[:, k], law * agrees[k])


@every_family
@pytest.mark.parametrize("stretch", [1, 5])
def test_an_unseen_item_finds_its_place_in_a_long_improbable_order(family, stretch):
    """Each place makes a complete ranking, whose probability the likelihood gives."""
    rng = np.random.default_rng(1)
    score = np.append(rng.normal(0, stretch, 30), 0)
    spread = np.append(rng.lognormal(0, 0.5, 30), 0.3)
    # A tie keeps Plackett-Luce from its direct way.
    data = Rankings.from_ranks([[1, 1, *range(3, 31), np.nan]], unranked="unseen")
    places = complete(family, data, np.array([0]), 1000, score, spread)[:, 0, -1]
    lists = [np.insert([*top, *range(2, 30)], k, 30) for top in ([0, 1], [1, 0]) for k in range(31)]
    parameters = [score, spread][: len(family.parameters)]
    log_probs = evaluate(family.order_likelihood(weak_orders(lists, 31)), *parameters).log_probs
    law = np.exp(log_probs - log_probs.max()).reshape(2, 31).sum(axis=0)
    found = np.bincount(places - 1, minlength=31).cumsum() / len(places)
    assert stats.kstwo.sf(abs(found - law.cumsum() / law.sum()).max(), len(places)) > 1e-3


@every_family
@pytest.mark.parametrize("stretch", [1e3, 1e30])
@pytest.mark.parametrize("kind", ["top-3", "subset with ties"])
def test_a_ranking_agrees_with_its_answer_whatever_the_scores(family, stretch, kind):
    data = EVERY_OUTCOME[kind]()
    answers = np.arange(len(data.answer_kinds))
    [draws] = complete(family, data, answers, 1, stretch * SCORE, SPREAD)
    is_drawn = (draws[:, None] == all_rankings(N_ITEMS)).all(axis=2)
    assert (is_drawn * agreement(data.answers)).any(axis=1).all()


@every_family
@pytest.mark.parametrize("kind", ["pairs with cycles", "best-worst"])
def test_an_answer_with_a_cycle_is_refused(family, kind):
    data = EVERY_OUTCOME[kind]()
    with_cycles = np.flatnonzero(np.isin(data.observations.kinds, KINDS_WITH_CYCLES))
    with pytest.raises(RankingError, match="form a cycle"):
        complete(family, data, with_cycles[:1], 1, SCORE, SPREAD)
