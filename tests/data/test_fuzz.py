"""Whatever goes in, a valid Rankings or a RankingError comes out."""

import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pymc_mallows import RankingError, Rankings, read_rankings
from tests.data.helpers import read
from tests.data.layouts import LAYOUTS, as_csv

pytestmark = pytest.mark.filterwarnings("error")
fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)))

WORDS = "a b c NA overvote skipped rank1 rank2 count assessor item rank winner loser id 1st a;b;"
WORDS += ' Q[a] Q[b] Q[1] Q[2] Q1_1 Q1_2 1.5 1e999 -1 " {"ImportId" ; > # ² ٣ True'
cells = st.one_of(
    st.integers(0, 4),
    st.sampled_from(["", " ", "Q - a", "Q - b", *WORDS.split()]),
    st.text(max_size=3),
)
values = st.one_of(cells, st.none(), st.floats(), st.integers(), st.lists(cells, max_size=2))
options = st.fixed_dictionaries(
    {},
    optional={
        "unranked": st.sampled_from(["below", "unseen"]),
        "layout": st.sampled_from(["ranks", "orderings"]),
        "header": st.booleans(),
        "question": st.sampled_from(["Q", "rank", ""]),
        "counts": st.sampled_from([False, "count", "Visits"]),
        "items": st.sampled_from([["a", "b", "c"], [1, 2]]),
        "na_values": st.sampled_from([0, ["a"]]),
    },
)


def check(make, *args, **kwargs):
    try:
        data = make(*args, **kwargs)
    except RankingError:
        return
    low, high = data.answers.low, data.answers.high
    assert ((low >= 1) & (low <= high) & (high <= data.n_items)).all()
    assert len(data.covariates) == data.answer_counts.sum() == len(data) > 0
    assert repr(Rankings.from_dataset(data.to_dataset())) == repr(data)


def test_a_refusal_to_reopen_accepted_data_fails_the_check(monkeypatch):
    def refuse(dataset):
        raise RankingError("cannot reopen")

    monkeypatch.setattr(Rankings, "from_dataset", refuse)
    with pytest.raises(RankingError, match="cannot reopen"):
        check(Rankings.from_ranks, [[1, 2]])


@fuzz
@given(st.binary(max_size=60), options)
def test_bytes(content, options):
    check(read, content, **options)


@fuzz
@given(st.lists(st.lists(cells, max_size=5), max_size=6), options)
def test_tables(rows, options):
    check(read, as_csv(rows), **options)


@fuzz
@given(
    st.sampled_from(list(LAYOUTS.values())),
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 6), values), max_size=4),
    options,
)
def test_damaged_exports(rows, damage, options):
    rows = [list(row) for row in rows]
    for row, column, value in damage:
        rows[row % len(rows)][column % len(rows[0])] = value
    check(read, as_csv(rows), **options)
    check(read_rankings, pd.DataFrame(rows[1:], columns=list(map(str, rows[0]))), **options)


@fuzz
@given(st.lists(st.text("0123:,{} ", max_size=9) | st.text("123,", max_size=6).map("2:".__add__)))
def test_preflib(lines):
    check(read, "\n".join(["# NUMBER ALTERNATIVES: 3", *lines]), unranked="unseen")


@fuzz
@given(st.lists(st.lists(values, min_size=2, max_size=3), max_size=3) | values)
def test_constructors(table):
    check(Rankings.from_ranks, table, unranked="below")
    check(Rankings.from_orderings, table, unranked="below")
    check(Rankings.from_pairs, table)


@fuzz
@given(st.lists(st.text(st.characters(categories=["L"]), min_size=1), min_size=1, max_size=3))
def test_utf8_is_never_taken_for_another_encoding(names):
    text = as_csv([[f"Q [{i}x{name}]" for i, name in enumerate(["", *names])]])
    text += as_csv([np.arange(len(names) + 1) + 1])
    assert read(text).items == read(text, encoding="utf-8").items
