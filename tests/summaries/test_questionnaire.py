import numpy as np
import pytest

import pymc_mallows as pmm
from pymc_mallows.data.tallies import count_wins
from pymc_mallows.summaries.questionnaire import Questionnaire
from tests.checking.surveys import RANKINGS, ask

NAN = np.nan


def questionnaire_of(data):
    rows = data.answer_index
    return Questionnaire(data.answers.select(rows), data.answer_kinds[rows])


@pytest.mark.parametrize("kind", ["complete", "top", "blanks", "ties", "subset", "pairs"])
def test_the_true_rankings_give_the_real_answers(kind):
    rng = np.random.default_rng(0)
    data = ask(rng, RANKINGS, kind)
    questionnaire = questionnaire_of(data)
    answers = questionnaire.answer(RANKINGS, 0.0, rng)
    assert answers.equals(questionnaire.observed)
    wins = count_wins(answers, data.answer_kinds[data.answer_index], np.ones(len(data), int))
    np.testing.assert_array_equal(wins, data.pairwise_wins())


@pytest.mark.parametrize(
    ("row", "unranked", "low", "high"),
    [
        ([1, 2, NAN, NAN, NAN], "below", [3, 3, 3, 2, 1], [5, 5, 5, 2, 1]),
        ([NAN, 2, 2, NAN, 5], None, [5, 1, 2, 2, 1], [5, 4, 3, 3, 4]),
        ([1, NAN, 2, 2, NAN], "unseen", [2, 1, 2, 1, 1], [3, 5, 3, 1, 5]),
    ],
)
def test_another_ranking_is_asked_the_same(row, unranked, low, high):
    questionnaire = questionnaire_of(pmm.Rankings.from_ranks([row], unranked=unranked))
    answer = questionnaire.answer(np.array([[5, 4, 3, 2, 1]]), 0.0, np.random.default_rng(0))
    assert (answer.low[0].tolist(), answer.high[0].tolist()) == (low, high)


def test_another_ranking_chooses_its_own_best_and_worst():
    shown = [("x", item, value) for item, value in zip([1, 2, 3, 4], [1, 0, 0, -1], strict=True)]
    blocks = pmm.Rankings.from_best_worst(shown, items=range(1, 6))
    draw = pmm.Rankings.from_pairs([("y", 1, 2, True)], items=range(1, 6))
    questionnaire = questionnaire_of(pmm.Rankings.concat([blocks, draw]))
    answer = questionnaire.answer(np.array([[3, 2, 5, 4, 1]] * 2), 0.0, np.random.default_rng(0))
    assert sorted((answer.pairs + 1).tolist()) == [[1, 3], [2, 1], [2, 4], [4, 3]]
    assert not questionnaire.is_ranked.any()
