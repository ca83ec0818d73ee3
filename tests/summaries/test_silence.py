import itertools

import numpy as np
import pandas as pd
import pytest

import pymc_mallows as pmm
from pymc_mallows.summaries.silence import find_silence
from tests.answers import agreement
from tests.checking.surveys import RANKINGS, ask, with_weights

ITEMS = list("abcde")


def pairs(*stated, items=ITEMS):
    return pmm.Rankings.from_pairs([(j, *pair) for j, pair in enumerate(stated)], items=items)


def lists(*orderings, unranked):
    return pmm.Rankings.from_orderings(map(list, orderings), items=ITEMS, unranked=unranked)


CASES = {
    "complete": (lists("abcde", unranked=None), "", []),
    "a chain": (pairs("ab", "bc", "dc", "ed"), "", []),
    "one unlisted": (lists("ab", "cd", unranked="below"), "", []),
    "unseen": (lists("abc", "dba", unranked="unseen"), "e", ["compared 'e' against"]),
    "ranked alone": (lists("abcd", "e", unranked="unseen"), "e", ["Its rank rests"]),
    "groups": (pairs("ab", "cd", "de"), "abcde", ["2 groups of items: ('c', 'd', 'e'), ('a',"]),
    "both": (pairs("ab", "cd"), "abcde", ["compared 'e'", "2 groups"]),
    "unlisted": (lists("ab", "c", unranked="below"), "de", ["any of 'd', 'e' above"]),
    "tied": (
        pmm.Rankings.from_ranks([[1, 1, 3, 4, 5], [4, 4, 1, 2, 3]], items=ITEMS),
        "ab",
        ["ties these items, or leaves them out together: ('a', 'b')"],
    ),
    "tied in subsets": (
        lists([{"a", "b"}, "c"], "cde", unranked="unseen"),
        "ab",
        ["ties these items"],
    ),
    "a list connects pairs": (
        pmm.Rankings.concat([pairs("ab", "cd"), lists("a", unranked="below")]),
        "",
        [],
    ),
    "a weight of 0": (with_weights(pairs("ab", "bc", "cd", "de"), [1, 2, 1, 0]), "e", ["'e'"]),
}


@pytest.mark.parametrize(("data", "silent", "phrases"), CASES.values(), ids=CASES)
def test_what_is_named(data, silent, phrases):
    silence = find_silence(data.observations)
    assert "".join(np.array(ITEMS)[silence.is_silent]) == silent
    for sentence, phrase in zip(silence.sentences, phrases, strict=True):
        assert phrase in sentence
        assert sentence.endswith("on the prior and the model alone.")


@pytest.mark.parametrize("kind", ["top", "blanks", "ties"])
def test_silent_items_are_those_that_can_be_exchanged(kind):
    """Exchanging two such items changes no ranking's agreement with any answer."""
    rng = np.random.default_rng(0)
    number = {tuple(ranking): row for row, ranking in enumerate(RANKINGS)}
    for size in [1, 2, 3] * 10:
        data = ask(rng, RANKINGS[rng.integers(120, size=size)], kind)
        agrees = agreement(data.answers)
        expected = np.zeros(5, bool)
        for a, b in itertools.combinations(range(5), 2):
            exchanged = RANKINGS.copy()
            exchanged[:, [a, b]] = RANKINGS[:, [b, a]]
            if (agrees == agrees[:, [number[tuple(each)] for each in exchanged]]).all():
                expected[[a, b]] = True
        np.testing.assert_array_equal(find_silence(data.observations).is_silent, expected)


def test_many_items_get_short_sentences_and_the_main_group_no_mark():
    main = [(item, item + 1) for item in range(900)]
    stray = [(item, item + 1) for item in range(902, 950, 2)]
    table = pd.DataFrame(main + stray, columns=["winner", "loser"]).assign(assessor=1)
    silence = find_silence(pmm.Rankings.from_pairs(table, items=range(1000)).observations)
    np.testing.assert_array_equal(silence.is_silent, np.arange(1000) > 900)
    assert "25 groups" in silence.sentences[1]
    assert max(map(len, silence.sentences)) < 250
