"""Columns that pick among the items of their row: duels' outcomes, and the best and the worst."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

import pymc_mallows as pmm

ITEMS = ["Oak", "Elm", "Fir", "Ash"]  # from the best to the worst, in every made-up answer
DUELS = list(itertools.permutations(ITEMS, 2))
TRIPLES = list(itertools.permutations(ITEMS, 3))


def read(headings, rows, **keywords):
    text = pd.DataFrame(rows, columns=headings).to_csv(index=False)
    return pmm.read_rankings(io.StringIO(text), **keywords)


def offers(headings, rows, **keywords):
    """The keywords of each offer in the refusal, by what it says that they mean."""
    with pytest.raises(pmm.RankingError) as refusal:
        read(headings, rows, **keywords)
    lines = str(refusal.value).splitlines()[1:]
    return {
        result: keywords | eval(f"dict({call})")
        for call, result in zip(lines[::2], lines[1::2], strict=True)
    }


def follow(meaning, headings, rows, **keywords):
    found = offers(headings, rows, **keywords)
    return read(headings, rows, **next(found[result] for result in found if meaning in result))


def assert_right_order(data):
    wins = data.pairwise_wins().loc[ITEMS, ITEMS].to_numpy()
    assert (wins[np.triu_indices(4, 1)] > 0).all()
    assert not np.tril(wins).any()


def best(shown):
    return min(shown, key=ITEMS.index)


def worst(shown):
    return max(shown, key=ITEMS.index)


@pytest.mark.parametrize(
    ("heading", "pick"), [("winner", best), ("result", best), ("loser", worst)]
)
def test_a_heading_that_says_who_won(heading, pick):
    assert_right_order(read(["left", "right", heading], [[*two, pick(two)] for two in DUELS]))


@pytest.mark.parametrize("keywords", [{}, {"unranked": "unseen"}])
@pytest.mark.parametrize(("meaning", "pick"), [("side won", best), ("side lost", worst)])
def test_any_other_heading_is_asked_about(meaning, pick, keywords):
    rows = [[*two, pick(two)] for two in DUELS]
    assert_right_order(follow(meaning, ["left", "right", "Partei"], rows, **keywords))


def test_an_odd_outcome_can_be_left_out_or_be_a_draw():
    rows = [[*two, best(two)] for two in DUELS] + [["Oak", "Elm", "No result"]]
    left_out = follow("means no result", ["left", "right", "winner"], rows)
    assert left_out.notes["duels without an outcome left out"] == 1
    assert follow("means a draw", ["left", "right", "winner"], rows).to_pairs()["draw"].sum() == 1


def test_pairs_are_offered_their_counts():
    rows = [[best(two), worst(two), 3] for two in DUELS]
    assert len(follow("how often", ["winner", "loser", "wins"], rows)) == 3 * len(DUELS)


@pytest.mark.parametrize("keywords", [{}, {"unranked": "unseen"}])
@pytest.mark.parametrize("by_letter", [False, True])
def test_the_items_shown_are_not_taken_for_places(by_letter, keywords):
    def cell(item, shown):
        return "ABC"[shown.index(item)] if by_letter else item

    headings = ["variete1", "variete2", "variete3", "pire", "meilleure"]
    rows = [[*shown, cell(worst(shown), shown), cell(best(shown), shown)] for shown in TRIPLES]
    assert_right_order(follow("'meilleure' is the best", headings, rows, **keywords))


def test_the_items_shown_in_one_cell():
    rows = [["; ".join(shown), best(shown), worst(shown)] for shown in TRIPLES]
    assert_right_order(read(["shown", "best", "worst"], rows))


def test_a_long_table_of_ticks():
    rows = [
        [who, 1, item, int(item == best(shown)), int(item == worst(shown))]
        for who, shown in enumerate(TRIPLES)
        for item in shown
    ]
    headings = ["respondent", "task", "item", "best", "worst"]
    assert_right_order(read(headings, rows))
    rows[0][-2:] = [1, 1]
    with pytest.raises(pmm.RankingError, match="row 2 is both"):
        read(headings, rows)


def test_a_missing_score_can_come_last():
    scores = {"a": [0.5], "b": [None], "c": [0.9]}
    data = pmm.Rankings.from_scores(scores, higher_is_better=True, unranked="below")
    assert data.to_numpy().tolist() == [[2, 3, 1]]
