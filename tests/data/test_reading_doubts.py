"""Tables that look like one layout and mean another. All of them are made up."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

from pymc_mallows import RankingError, Rankings, read_rankings
from tests.data.helpers import assert_same_answers, offers, read, refuses

TREES = ["Oak", "Elm", "Fir"]
ORDERS = [
    ["Oak", "Elm", "Fir"],
    ["Elm", "Oak", "Fir"],
    ["Fir", "Oak", "Elm"],
    ["Oak", "Fir", "Elm"],
]


def table(headings, rows):
    return "\n".join([headings, *(",".join(map(str, row)) for row in rows)])


def ranks(order):
    return [order.index(tree) + 1 for tree in TREES]


def advised(text, meaning, **options):
    """The data that the first offer with this meaning gives."""
    with pytest.raises(RankingError) as error:
        read(text, **options)
    keywords = next(call for call, promise in offers(error.value) if meaning in promise)
    return read(text, **options | keywords)


def assert_orders(data, orders, **options):
    expected = Rankings.from_orderings(orders, **options)
    assert set(data.items) == set(expected.items)
    assert_same_answers(data, expected)


def worded_grid(cells):
    rows = [[cells[rank - 1] for rank in ranks(order)] for order in ORDERS]
    return table("Q [Oak],Q [Elm],Q [Fir]", rows)


@pytest.mark.parametrize(
    "cells",
    [["3 points", "2 points", "1 point"], ["3 (best)", 2, "1 (worst)"], ["3pts", "2pts", "1pt"]],
)
def test_points_in_cells_are_offered_in_both_directions(cells):
    assert_orders(advised(worded_grid(cells), "higher"), ORDERS)
    assert_orders(advised(worded_grid(cells), "1 is the best"), [each[::-1] for each in ORDERS])


@pytest.mark.parametrize(
    "cells", [["1 (best)", 2, "3 (worst)"], ["1. Wahl", "2. Wahl", "3. Wahl"], ["1er", "2e", "3e"]]
)
def test_ordinals_and_glossed_ranks_are_read_unasked(cells):
    assert_orders(read(worded_grid(cells)), ORDERS)


@pytest.mark.parametrize(
    "headings",
    ["3 pts,2 pts,1 pts", "3 points,2 points,1 point", "12 P,10 P,8 P", "Pkt 3,Pkt 2,Pkt 1"],
)
def test_points_in_headings_are_offered_in_both_directions(headings):
    text = table(headings, ORDERS)
    best, _, worst = headings.split(",")
    assert_orders(advised(text, f"{best!r} is the best", unranked="below"), ORDERS)
    assert_orders(advised(text, f"{worst!r} is the best"), [each[::-1] for each in ORDERS])


def test_places_that_count_from_the_worst():
    text = table("Worst 1,Worst 2,Worst 3", [each[::-1] for each in ORDERS])
    assert_orders(advised(text, "'Worst 3' is the best"), ORDERS)


@pytest.mark.parametrize(
    ("headings", "results"),
    [
        ("Score 1,Score 2,Score 3", ["50,90,70", "91,55,72", "73,52,94", "56,77,98"]),
        ("Result", ["2-1-3", "1-2-3", "3-2-1", "1-3-2"]),
        ("gut,schlecht", ["A,C", "B,A", "A,B", "B,C"]),
        ("gut,schlecht", ["1,3", "2,1", "1,2", "2,3"]),
        ("Sieger", ["Elm", "Elm", "Oak", "Oak"]),
    ],
)
@pytest.mark.parametrize("unranked", [None, "below", "unseen"])
def test_items_shown_are_not_places(headings, results, unranked):
    rows = [[*order, result] for order, result in zip(ORDERS, results, strict=True)]
    with refuses(headings.split(",")[0], "shown"):
        read(table(f"Lane 1,Lane 2,Lane 3,{headings}", rows), unranked=unranked)


@pytest.mark.parametrize(
    "text",
    [
        "id,Used\n1,Oak;Elm\n2,Elm;Fir\n3,Oak;Fir",
        "Option 1,Option 2,Says\nOak,Elm,a bit\nElm,Oak,much\nFir,Oak,little\nElm,Fir,not",
    ],
)
def test_unranked_settles_no_doubt_about_the_layout(text):
    with refuses("may be"):
        read(text, unranked="below")


@pytest.mark.parametrize("headings", ["Rank,Judge 1,Judge 2,Judge 3", "Platz,Jury 1,Jury 2,Jury 3"])
def test_a_column_of_names_for_each_judge(headings):
    lists = [["Oak", "Elm", "Fir"], ["Elm", "Fir", "Ash"], ["Fir", "Oak", "Yew"]]
    text = table(headings, zip([1, 2, 3], *lists, strict=True))
    assert_orders(advised(text, "assessor's list", unranked="below"), lists, unranked="below")


def as_places(ballots):
    return table("rank1,rank2,rank3", ballots)


def as_grid(ballots):
    boxes = list(itertools.product([1, 2, 3], dict.fromkeys(itertools.chain(*ballots))))
    rows = [[int(ballot[place - 1] == name) for place, name in boxes] for ballot in ballots]
    return table(",".join(f"Mayor:{place}:{name}" for place, name in boxes), rows)


def as_long(ballots):
    rows = [
        [voter, place, name]
        for voter, ballot in enumerate(ballots)
        for place, name in enumerate(ballot, 1)
    ]
    return table("voter,rank,candidate", rows)


@pytest.mark.parametrize("layout", [as_places, as_grid, as_long])
@pytest.mark.parametrize(
    ("skip", "over", "marks"),
    [
        ("Undervote", "Overvote", None),
        ("$UNDERVOTE", "*overvote*", None),
        ("leer", "doppelt", {"leer": "skipped", "doppelt": "overvote"}),
    ],
)
def test_marks_follow_one_rule_in_every_layout(layout, skip, over, marks):
    ballots = [*ORDERS, [skip, "Elm", skip], ["Fir", over, "Oak"]]
    data = read(layout(ballots), unranked="below", marks=marks)
    assert_orders(data, [*ORDERS, ["Elm"], ["Fir"]], unranked="below")
    assert data.notes["ballots with a skipped place"] == 1
    assert data.notes["ballots ended by an overvote"] == 1


@pytest.mark.parametrize("layout", [as_places, as_long])
@pytest.mark.parametrize("pair", ["Elm=Oak", "Elm/Write-in"])
def test_two_names_are_an_overvote(layout, pair):
    data = read(layout([*ORDERS, ["Fir", pair, "Oak"]]), unranked="below")
    assert_orders(data, [*ORDERS, ["Fir"]], unranked="below")


def test_a_long_table_keeps_an_item_of_two_names_that_all_rank():
    orders = [["Salt", "Oil", "Salt and oil"], ["Salt and oil", "Oil", "Salt"]]
    assert_orders(read(as_long(orders)), orders)


@pytest.mark.parametrize("length", [1, 2])
def test_a_word_that_fills_up_short_lists(length):
    lists = [*ORDERS, *(order[:length] for order in ORDERS * 2)]
    text = as_places([[*each, "egal", "egal"][:3] for each in lists])
    assert_orders(advised(text, "no item", unranked="below"), lists, unranked="below")
    assert "egal" in advised(text, "an item", unranked="below").items


def test_an_item_that_everyone_puts_last_is_read_unasked():
    orders = [["Oak", "Elm", "Fir"], ["Elm", "Oak", "Fir"]] * 10
    assert_orders(read(as_places(orders)), orders)


def test_labels_of_negative_codes():
    frame = pd.DataFrame({"choice1": [1, 2, 3, 1], "choice2": [2, 1, 1, -1]})
    labels = {1: "Oak", 2: "Elm", 3: "Fir", -1: "Refused"}
    file = io.BytesIO()
    frame.to_stata(file, write_index=False, version=118, value_labels=dict.fromkeys(frame, labels))
    assert set(advised(file.getvalue(), "no item", unranked="below").items) == set(TREES)


def test_a_count_before_each_list():
    data = advised("3:A>B>C\n2:B>A>C\n4:C>B>A", "how many", unranked="below")
    assert (set(data.items), len(data)) == ({"A", "B", "C"}, 9)


def test_a_first_ballot_whose_names_do_not_recur():
    data = advised("Oak,Elm\nFir,Ash\nAsh,Fir\nFir,Ash", "is an answer", unranked="below")
    assert (data.n_items, len(data)) == (4, 4)


@pytest.mark.parametrize("options", [{}, {"assessor": "respondent"}])
def test_a_person_is_not_counted_several_times_unasked(options):
    rows = [[f"p{row}", 7 + row, *ranks(order)] for row, order in enumerate(ORDERS)]
    text = table("respondent,frequency,Oak,Elm,Fir", rows)
    assert len(advised(text, "covariate", **options)) == 4


@pytest.mark.parametrize("counts", [[30, 12, 41, 17], [3, 1, 4, 2]])
@pytest.mark.parametrize(
    ("headings", "cells"),
    [("Platz 1,Platz 2,Platz 3", list), ("Gold,Silber,Bronze", list), ("Oak,Elm,Fir", ranks)],
)
def test_counts_under_any_heading(headings, cells, counts):
    rows = [[count, *cells(order)] for count, order in zip(counts, ORDERS, strict=True)]
    assert len(advised(table(f"Anzahl,{headings}", rows), "how many")) == sum(counts)


def test_an_item_named_like_a_count():
    data = read("Price,Frequency,Speed\n1,2,\n,,1\n2,,1\n,2,1", unranked="below")
    assert data.items == ("Price", "Frequency", "Speed")


@pytest.mark.parametrize("heading", ["position", "order"])
def test_an_order_of_serving_beside_scores(heading):
    rows = [
        [person, tree, position, 9 - order.index(tree)]
        for person, order in enumerate(ORDERS)
        for position, tree in enumerate(ORDERS[person - 1], 1)
    ]
    text = table(f"assessor,item,{heading},liking", rows)
    assert_orders(advised(text, "'liking' holds the answers, if a higher"), ORDERS)
    assert_orders(advised(text, "holds the ranks"), [ORDERS[-1], *ORDERS[:-1]])


@pytest.mark.parametrize("last", [["Total", 6, 9, 9], ["Overall", 1, 2, 3]])
def test_a_summary_row(last):
    rows = [[f"p{row}", *ranks(order)] for row, order in enumerate(ORDERS * 3)]
    with refuses(last[0], "sum up"):
        read(table("Name,Oak,Elm,Fir", [*rows, last]))


def test_a_constant_beside_few_rankings():
    text = table("Welle,Oak,Elm,Fir", [[4, *ranks(order)] for order in ORDERS * 2])
    assert_orders(advised(text, "covariate"), ORDERS * 2)


def test_ratings_on_a_short_scale():
    with refuses("ratings"):
        read("Q [a],Q [b],Q [c],Q [d]\n1,2,2,3\n3,3,2,1\n1,1,2,3\n2,1,3,3")


def test_a_final_place_is_no_judge():
    text = table(
        "Place,Skater,J1,J2,J3,J4", zip([1, 2, 3], TREES, *map(ranks, ORDERS), strict=True)
    )
    assert_orders(advised(text, "each column is an assessor"), ORDERS)


def test_percentages_and_their_mean():
    text = "Model,Schnitt,A,B\nOak,75%,80%,70%\nElm,65.5%,60%,71%\nFir,45%,50%,40%"
    assert_orders(advised(text, "each row an item, if a higher"), ORDERS[:2])


def test_an_offer_shows_the_order_of_unnumbered_places():
    with refuses(r"columns=\['Tercera', 'Primera', 'Segunda'\]"):
        read(table("Tercera,Primera,Segunda", ORDERS))


@pytest.mark.parametrize(
    "form", ['["{}", "{}", "{}"]', "['{}', '{}', '{}']", "1. {}, 2. {}, 3. {}"]
)
def test_lists_in_brackets_or_with_numbers(form):
    frame = pd.DataFrame({"Order": [form.format(*order) for order in ORDERS]})
    assert_orders(read_rankings(frame), ORDERS)


def test_a_stray_cell_among_numbered_lists():
    cells = ["1. {}, 2. {}, 3. {}".format(*order) for order in ORDERS]
    data = read_rankings(pd.DataFrame({"Order": [*cells, "Oak"]}), unranked="below")
    assert_orders(data, [*ORDERS, ["Oak"]], unranked="below")


def test_one_stray_arrow_makes_no_lists():
    with refuses("no ranking"):
        read("id,Remark\n1,good\n2,fine\n3,price > 5\n4,good", unranked="below")


def test_qualtrics_pick_group_and_rank():
    codes = "StartDate,Q1_0_GROUP,Q1_0_1_RANK,Q1_0_2_RANK,Q1_0_3_RANK"
    texts = ["Start Date", "Q - Groups - Top", *(f"Q - Ranks - Top - {t} - Rank" for t in TREES)]
    rows = [["today", '"Oak,Elm,Fir"', *ranks(order)] for order in ORDERS]
    assert_orders(read(table(codes, [texts, *rows])), ORDERS)


def test_one_heading_above_several_places():
    text = table("Style,Precinct,Mayor,,", [[1, "North", *order] for order in ORDERS])
    assert_orders(advised(text, "each column is a place"), ORDERS)


def test_only_a_rare_name_is_called_into_question():
    with pytest.raises(RankingError) as error:
        read(table("rank1,rank2", [order[:2] for order in ORDERS]))
    assert "Is it an item" not in str(error.value)
    with refuses("'Okk', in 1. Is it an item"):
        read(as_places([*ORDERS * 10, ["Okk", "Elm", "Fir"]]))


def test_numbered_items_under_plain_headings():
    orders = [[2, 3, 1], [1, 3, 2], [3, 1, 2]]
    assert_orders(read(table("a,b,c", orders), layout="orderings"), orders)
    text = table("x - 1,x - 2,y", orders)
    assert_orders(advised(text, "if it is one", layout="orderings"), orders)


def test_item_codes_under_plain_headings():
    orders = [[101, 205, 307], [205, 101, 307], [307, 205, 101]]
    assert_orders(read(table("a,b,c", orders), layout="orderings"), orders)


def test_a_further_place_whose_item_is_in_no_other():
    orders = [[1, 2, 3], [2, 1, 3]]
    text = table("x - 1,x - 2,y", orders)
    assert_orders(advised(text, "if it is one", layout="orderings"), orders)


def test_a_numeric_covariate_beside_rankings_of_many_items_is_no_count():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40, 9)).argsort() + 1, columns=list("abcdefghi"))
    table["Dauer"] = rng.integers(60, 900, 40)
    assert read_rankings(table).covariates.columns.tolist() == ["Dauer"]
    with pytest.raises(RankingError, match="counts='Dauer'"):
        read_rankings(table.sort_values("Dauer", ascending=False))
