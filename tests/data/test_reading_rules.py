"""Rules that hold in every layout, and advice that always works."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pymc_mallows import RankingError, Rankings
from tests.data.helpers import offers, read
from tests.data.layouts import LAYOUTS, as_csv
from tests.data.test_awkward_files import EXPECTED, FOLDER

quick = settings(max_examples=20, derandomize=True, deadline=None)
ITEMS = ["Oak", "Elm", "Fir", "Ash"]
PLACES = range(1, 5)
# Enough complete answers for recognition to go by, before the drawn ones.
COMPLETE = [list(row) for row in itertools.permutations(PLACES)][3::2]
STYLES = ["North", "South"]

# A row gives each item a place of its own or none, so it can have gaps.
rows_with_gaps = st.lists(
    st.tuples(st.permutations(PLACES), st.lists(st.booleans(), min_size=4, max_size=4)).map(
        lambda drawn: [
            place if is_ranked else None for place, is_ranked in zip(*drawn, strict=True)
        ]
    ),
    min_size=1,
    max_size=4,
)


def order_of(row):
    return [ITEMS[row.index(place)] if place in row else None for place in PLACES]


def beside_a_style(headings, rows):
    styles = itertools.cycle(STYLES)
    return as_csv([["Style", *headings], *([next(styles), *row] for row in rows)])


def long_table(rows, value):
    cells = [[f"a{a}", item, row[i]] for a, row in enumerate(rows) for i, item in enumerate(ITEMS)]
    return as_csv([["judge", "item", value], *cells])


def from_file(write, **options):
    return lambda rows, **more: read(write(rows), **options, **more)


def transposed(rows):
    return as_csv([["Tree", *(f"J{a}" for a in range(len(rows)))], *zip(ITEMS, *rows, strict=True)])


READERS = {
    "from_ranks": lambda rows, **more: Rankings.from_ranks(rows, items=ITEMS, **more),
    "from_orderings": lambda rows, **more: Rankings.from_orderings(map(order_of, rows), **more),
    "ranks": from_file(lambda rows: beside_a_style(ITEMS, rows)),
    "ranks in words": from_file(
        lambda rows: beside_a_style(
            [f"Bäume [{item}]" for item in ITEMS],
            [[place and f"{place}. Wahl" for place in row] for row in rows],
        )
    ),
    "places": from_file(
        lambda rows: beside_a_style([f"Choix {p} ({p + 40})" for p in PLACES], map(order_of, rows))
    ),
    "places with marks": from_file(
        lambda rows: beside_a_style(
            [f"rank{p}" for p in PLACES], [[name or "under" for name in order_of(r)] for r in rows]
        )
    ),
    "lists": from_file(
        lambda rows: beside_a_style(
            ["Trees"], [[" ".join(filter(None, order_of(r)))] for r in rows]
        )
    ),
    "marks": from_file(
        lambda rows: beside_a_style(
            [f"Tree:{p}:{item}" for p in PLACES for item in ITEMS],
            [[int(place == p) for p in PLACES for place in row] for row in rows],
        )
    ),
    "long": from_file(lambda rows: long_table(rows, "rank")),
    "long scores": from_file(lambda rows: long_table(rows, "score"), higher_is_better=False),
    "transposed": from_file(transposed, layout="ranks", transpose=True),
}


@pytest.mark.parametrize("layout", READERS)
@quick
@given(rows_with_gaps, st.sampled_from(["below", "unseen"]))
def test_omitted_items_gaps_and_notes(layout, drawn, unranked):
    rows = COMPLETE + drawn
    data = READERS[layout](rows, unranked=unranked)
    assert sorted(data.items) == sorted(ITEMS)
    assert list(data.covariates.columns) in ([], ["Style"])

    stated = pd.DataFrame(rows, columns=ITEMS, dtype=float).dropna(how="all")
    assert len(data) == len(stated) == len(rows) - data.notes.get("blank answers left out", 0)
    values = (stated.fillna(np.inf) if unranked == "below" else stated).to_numpy()
    wins = (values[:, :, None] < values[:, None, :]).sum(axis=0)
    np.testing.assert_array_equal(data.pairwise_wins().loc[ITEMS, ITEMS], wins)

    fixed = data.reorder(ITEMS).stated_ranks()
    is_omitted = stated.isna().to_numpy()
    n_filled_in = (is_omitted & (fixed > 0)).sum()
    assert n_filled_in == data.notes.get("answers completed with their last item", 0)
    if unranked == "below":
        np.testing.assert_array_equal(
            fixed[~is_omitted], stated.rank(axis=1).to_numpy()[~is_omitted]
        )
    else:
        assert n_filled_in == 0


def test_a_blank_that_takes_a_skipped_rank_is_counted():
    data = Rankings.from_ranks([[2, 3, None], [1, 2, 3]], counts=[5, 1])
    assert data.notes == {"answers whose one blank took the rank left over": 5}


@pytest.mark.parametrize("headings", [ITEMS, [f"rank{place}" for place in PLACES]])
@quick
@given(st.lists(st.integers(0, 9), min_size=len(COMPLETE), max_size=len(COMPLETE)).filter(any))
def test_counts_are_noted(headings, counts):
    rows = COMPLETE if headings == ITEMS else map(order_of, COMPLETE)
    table = [[*headings, "count"], *([*row, n] for row, n in zip(rows, counts, strict=True))]
    if set(counts) == {4}:
        with pytest.raises(RankingError, match="number of ranked items"):
            read(as_csv(table))
        return
    data = read(as_csv(table))
    added = data.notes.get("assessors added by the counts in 'count'", 0)
    dropped = data.notes.get("rows left out for a count of 0", 0)
    assert len(data) == sum(counts) == len(counts) + added - dropped


@quick
@given(
    st.lists(
        st.sampled_from([*ITEMS, "over", "Under", "overvote", "skipped", "Oak|Elm", "Fir / Ash"]),
        min_size=4,
        max_size=4,
    )
)
def test_no_mark_or_pair_of_names_is_an_item(ballot):
    text = beside_a_style([f"Choice {p}" for p in PLACES], [*map(order_of, COMPLETE), ballot])
    for layout in (None, "orderings"):
        assert sorted(read(text, unranked="below", layout=layout).items) == sorted(ITEMS)


other_columns = st.one_of(
    st.lists(cells, min_size=len(COMPLETE), max_size=len(COMPLETE))
    for cells in (
        st.integers(0, 6),
        st.integers(18, 90),
        st.just(5),
        st.just(""),
        st.sampled_from(["Yes", "No"]),
        st.just("North"),
    )
)


@pytest.mark.parametrize("has_places", [False, True])
@settings(quick, max_examples=40)
@given(other_columns, st.sampled_from([0, 4]))
def test_another_column_is_never_an_item_unasked(has_places, cells, position):
    rows = [["Top", "Next", "Then", "End"], *map(order_of, COMPLETE)]
    rows = rows if has_places else [ITEMS, *COMPLETE]
    rows = [
        [*row[:position], cell, *row[position:]]
        for row, cell in zip(rows, ["Extra", *cells], strict=True)
    ]
    options = {"layout": "orderings"} if has_places else {}
    try:
        data = read(as_csv(rows), **options)
    except RankingError as error:
        (first, _), *_ = offers(error)
        data = read(as_csv(rows), **options | first)
    assert data.to_numpy(ITEMS).tolist() == COMPLETE
    assert list(data.covariates.columns) == ["Extra"]


SAMPLES = [as_csv(rows) for rows in LAYOUTS.values()]
SAMPLES += [(FOLDER / name).read_text() for name in EXPECTED if "many_lines" not in name]


def check_advice(text, **options):
    """Every offer gives what it says. Whatever is read is read again from its description."""
    try:
        data = read(text, **options)
    except RankingError as error:
        for keywords, promise in offers(error):
            data = read(text, **options | keywords)
            assert re.match(rf"{data.n_items} items: .*; {len(data)} assessors?\b", promise)
        return
    assert repr(read(text, **options | data.description.keywords())) == repr(data)


@pytest.mark.parametrize("number", range(len(SAMPLES)))
def test_advice_on_whole_files(number):
    check_advice(SAMPLES[number])


@settings(quick, max_examples=120)
@given(
    st.sampled_from(SAMPLES),
    st.lists(
        st.tuples(
            st.integers(0, 999), st.sampled_from(["", "0", "1", "9", "2.5", "NA", "x", "Oak"])
        ),
        max_size=3,
    ),
    st.sampled_from([{}, {"unranked": "below"}, {"layout": "orderings"}, {"layout": "scores"}]),
)
def test_advice_on_damaged_files(text, damage, options):
    parts = re.split(r"([,\n])", text)
    for position, cell in damage:
        parts[2 * (position % (len(parts) // 2))] = cell
    check_advice("".join(parts), **options)


@pytest.mark.parametrize(
    "table",
    ["Choice 1,Choice 2\nOak,Elm\nElm,Oak\nOak,Fir\nFir,\n", "Oak,Elm,Fir\n1,2,3\n2,1,3\n1,,2\n"],
)
def test_a_code_fence_round_a_table_is_no_answer(table):
    plain = read(table, unranked="below")
    fenced = read(f"```csv\n{table}```\n", unranked="below")
    assert fenced.to_frame().equals(plain.to_frame())
    assert fenced.notes["closing code fences left out"] == 1
