"""Each layout, as it is recognised and as a user can state it."""

import io
import sys

import numpy as np
import pandas as pd
import pytest

from pymc_mallows import RankingError, read_rankings
from tests.data.helpers import offers, read, refuses

TREES = ["Oak", "Elm", "Fir"]
RANKS = [[1, 2, 3], [2, 3, 1], [3, 1, 2], [1, 3, 2]]
BALLOTS = "N,Oak,Elm,Fir\nS,Fir,Oak,Elm\nN,Elm,Fir,Oak\nS,Oak,Fir,Elm\n"
SIDES = {"H": "first", "A": "second", "D": "draw"}


def advised(text, **options):
    """The data, as the first offer reads them."""
    with pytest.raises(RankingError) as refusal:
        read(text, **options)
    (keywords, _), *_ = offers(refusal.value)
    return read(text, **options | keywords)


def pairs_of(data):
    return data.to_pairs().drop(columns="assessor").to_numpy().tolist()


@pytest.mark.parametrize(
    "headings",
    [
        "第1希望,第2希望,第3希望",
        "1er choix,2e choix,3ème choix",
        "Выбор 1,Выбор 2,Выбор 3",
        "Choice 1 of 3 Citywide (0417),Choice 2 of 3 Citywide (0418),Choice 3 of 3 Citywide (0419)",
        "Rank 1 (best),Rank 2,Rank 3 (worst)",
        "Mayor 2024 - Rank #1,Mayor 2024 - Rank #2,Mayor 2024 - Rank #3",
        "best,middle,worst",
    ],
)
def test_places_under_a_running_number(headings):
    data = read(f"Style,{headings}\n{BALLOTS}")
    assert data.to_numpy(TREES).tolist() == RANKS
    assert list(data.covariates.columns) == ["Style"]


@pytest.mark.parametrize("headings", ["Erste,Zweite,Dritte", "Top pick,2nd choice,3rd choice"])
def test_a_place_without_a_number_is_not_lost(headings):
    assert advised(f"Style,{headings}\n{BALLOTS}").to_numpy(TREES).tolist() == RANKS


def test_contests_that_share_their_wording():
    headings = [f"Choice {place} District {district}" for district in (1, 2) for place in (1, 2)]
    text = ",".join(headings) + "\na,b,x,y\nb,a,y,x"
    assert read(text, question="choice district 2").items == ("x", "y")


def test_ranks_in_words():
    text = "Q [Oak],Q [Elm],Q [Fir]\nGut,Mittel,Schlecht\nMittel,Schlecht,Gut\n"
    with refuses("words for ranks"):
        read(text)
    data = read(text, marks={"Gut": 1, "Mittel": 2, "Schlecht": 3})
    assert data.to_numpy(TREES).tolist() == RANKS[:2]


def test_other_marks_and_merged_names():
    text = "rank1,rank2,rank3\nW1,W2,Oak\nOak,XX,Elm\nElm,spoilt,Oak\nElm,Oak,W2"
    marks = {"XX": "skipped", "spoilt": "overvote"}
    data = read(text, unranked="below", marks=marks, merge={"Other": ["W1", "W2"]})
    ranks = data.reorder(["Oak", "Elm", "Other"]).stated_ranks()
    assert ranks.tolist() == [[2, 3, 1], [1, 2, 3], [0, 1, 0], [2, 1, 3]]
    assert read("rank1,rank2\nover,under\nunder,over", items=["over", "under"]).is_complete


def test_a_grid_of_marks_with_codes_and_an_overvote():
    boxes = [(place, tree) for place in (1, 2) for tree in TREES]
    headings = [f"Choice_{i}_1:Mayor:{p}:Vote For 1:{t}:NON" for i, (p, t) in enumerate(boxes, 1)]
    rows = ["0,1,0,0,0,1"] * 9 + ["0,0,1,1,1,0"]
    data = read("\n".join([",".join(headings), *rows]), unranked="below")
    assert data.items == tuple(TREES)
    assert data.stated_ranks()[-2:].tolist() == [[3, 1, 2], [0, 0, 1]]
    assert data.notes["ballots ended by an overvote"] == 1


def test_a_grid_of_marks_under_three_rows_of_headings():
    rows = [
        "Town election,5.10,,,,,,",
        "," + ",Mayor (Ranks=2)" * 6,
        ",,Oak(1),Elm(1),Fir(1),Oak(2),Elm(2),Fir(2)",
        "CvrNumber,Precinct,A,B,C,A,B,C",
        "1,N,1,0,0,0,1,0",
        "2,S,0,0,1,1,0,0",
    ]
    data = read("\n".join(rows), unranked="below")
    assert data.to_numpy(TREES).tolist() == RANKS[:2]
    assert list(data.covariates.columns) == ["CvrNumber", "Precinct"]


def test_ratings_beside_numbered_ranks_are_no_items():
    text = "Q1_1,Q1_2,Q1_3,Q2_1,Q2_2,Q2_3\n1,2,3,5,5,4\n2,3,1,3,3,3\n3,1,2,4,2,5"
    assert read(text, layout="ranks").to_numpy().tolist() == RANKS[:3]


def test_a_fault_in_a_grid_of_marks_does_not_lose_its_item():
    text = "M:1:a,M:1:b,M:1:c,M:2:a,M:2:b\n" + "1,0,0,0,1\n0,0,1,1,0\n" * 2
    assert read(text, unranked="below").items == ("a", "b", "c")
    with refuses("row 6", "'M:1:b'", "#REF"):
        read(text + "0,#REF!,0,1,0", unranked="below")


@pytest.mark.parametrize("ticks", ["0101", "0000"])
def test_a_column_of_ticks_beside_ranks_is_a_covariate(ticks):
    rows = [
        f"{tick},{row}" for tick, row in zip(ticks, ["1,2,", ",1,2", "2,,1", "1,,"], strict=True)
    ]
    assert read("\n".join(["owns,a,b,c", *rows]), unranked="below").items == ("a", "b", "c")


def test_numbers_beside_ballots_without_headings_may_be_counts():
    text = "id1,20,a,b,c\nid2,5,b,a,c\nid3,5,c,b,a"
    assert len(advised(text)) == 30
    assert len(read(text, counts=False)) == 3


def test_a_column_of_names_for_each_judge():
    data = read("Ann,Bob\nOak,Fir\nElm,Oak\nFir,Elm", layout="orderings", transpose=True)
    assert data.to_numpy(TREES).tolist() == RANKS[:2]
    assert data.assessors.tolist() == ["Ann", "Bob"]


def test_a_frame_whose_index_names_the_items():
    frame = pd.DataFrame(RANKS, list("wxyz"), TREES).T
    assert read_rankings(frame, transpose=True).to_numpy(TREES).tolist() == RANKS


def test_a_column_that_is_seldom_filled_is_seen():
    common = "a,b,\nb,c,\nc,a,\nb,a,\n" * 5000
    data = read(common + "d,a,b\n", header=False, unranked="below")
    assert data.reorder(list("abcd")).stated_ranks()[-1].tolist() == [2, 3, 4, 1]
    assert read("a,b,Remark\n" + "1,2,\n2,1,\n" * 10_000 + "1,2,fine").items == ("a", "b")


def test_the_row_of_headings_can_be_named():
    text = "Trees,ranked,in,2020\nOak,Elm,Fir\n1,2,3"
    assert read(text, header=2).to_numpy(TREES).tolist() == RANKS[:1]
    with refuses("header=False"):
        read(text, header=0)


def test_a_heading_longer_than_the_limit_of_csv():
    text = 'Oak,Elm,"' + "a long line of a consent form\n" * 5000 + '"\n1,2,yes\n2,1,yes\n1,2,no'
    assert read(text).items == ("Oak", "Elm")


def test_scores_in_each_shape():
    wide = "id,Oak,Elm,Fir\nx,9.5,7,7\ny,1,,3\n"
    tall = "Tree,x,y\nOak,9.5,1\nElm,7,\nFir,7,3\n"
    long = "judge,item,score,up\nx,Oak,9.5,True\nx,Elm,7,True\nx,Fir,7,True\n"
    long += "y,Oak,1,False\ny,Fir,3,False"
    for data in (
        read(wide, layout="scores", higher_is_better=[True, False]),
        read(tall, layout="scores", transpose=True, higher_is_better=[True, False]),
        read(long, higher_is_better="up"),
    ):
        assert data.pairwise_wins().to_numpy().tolist() == [[0, 1, 2], [0, 0, 0], [0, 0, 0]]
    with refuses("'Total', seems to sum up"):
        read(tall + "Total,23.5,4", layout="scores", transpose=True, higher_is_better=True)
    with refuses("direction", "higher_is_better=False", "higher_is_better=True"):
        read(wide, layout="scores")
    with refuses("row 2", "'1,250'"):
        read('a,b\n"1,250",900\n7,8', layout="scores", columns=["a", "b"], higher_is_better=True)


@pytest.mark.parametrize("row", ["1,2,8,8", "1,2,3.5,3.5", "0,1,2,2", "1,2,4,4"])
def test_ranks_on_a_free_scale_are_offered_as_scores(row):
    with pytest.raises(RankingError) as refusal:
        read(f"a,b,c,d\n{row}\n")
    scored = [each for each, _ in offers(refusal.value) if each.get("higher_is_better") is False]
    results = [read(f"a,b,c,d\n{row}\n", **each).to_frame().values.tolist() for each in scored]
    assert [[1, 2, 3, 3]] in results


@pytest.mark.parametrize(
    ("headings", "outcomes", "options"),
    [
        ("left,right,winner", ["left", "right", "tie"], {}),
        ("model_a,model_b,winner", ["model_a", "model_b", "tie (bothbad)"], {}),
        ("option1,option2,choice", ["Oak", "Fir", "draw"], {}),
        ("home,away,FTR", "HAD", {"layout": "duels", "marks": SIDES}),
        ("Team 1,Team 2,FT", ["2-0", "1:3", "1 - 1"], {"higher_is_better": True}),
        ("team1,team2,score1,score2", ["2,0", "1,3", "1,1"], {"higher_is_better": True}),
    ],
)
def test_duels(headings, outcomes, options):
    sides = ["Oak,Elm", "Elm,Fir", "Oak,Fir"]
    rows = [f"{side},{outcome}" for side, outcome in zip(sides, outcomes, strict=True)]
    data = read("\n".join([headings, *rows]), **options)
    assert pairs_of(data) == [["Oak", "Elm", False], ["Fir", "Elm", False], ["Oak", "Fir", True]]


def test_duels_that_are_not_clear():
    text = "p1,p2,result\na,b,1\nb,c,0\nc,a,0.5\nb,a,1"
    assert pairs_of(advised(text))[:2] == [["a", "b", False], ["c", "b", False]]
    with refuses("row 3", "'z'"):
        read("left,right,winner\na,b,a\nb,c,z\nc,a,c\na,c,a")
    data = read("left,right,winner\na,b,a\nb,c,\nc,a,c")
    assert data.notes == {"duels without an outcome left out": 1}


def test_totals_of_duels_are_not_expanded():
    data = read("left,right,winner,count\na,b,left,1000000000\nb,c,left,0\nc,a,right,2")
    assert data.answer_counts.tolist() == [10**9, 2]
    assert data.notes["rows left out for a count of 0"] == 1


def test_best_and_worst_in_each_shape():
    by_row = "id,item_a,item_b,item_c,best,worst\n1,p,q,r,A,C\n1,q,r,s,A,C"
    by_name = "id,b1_1,b1_2,b1_3,best1,worst1,b2_1,b2_2,b2_3,best2,worst2\n1,p,q,r,p,r,q,r,s,q,s"
    long = "id,block,issue,value\n1,1,p,1\n1,1,q,0\n1,1,r,-1\n1,2,q,1\n1,2,r,0\n1,2,s,-1"
    for text in (by_row, by_name, long):
        assert read(text).to_numpy(list("pqrs")).tolist() == [[1, 2, 3, 4]]
    with refuses("row 3", "also the best"):
        read("best,worst\na,b\nc,c", layout="best-worst", columns=["best", "worst"], shown="all")


@pytest.mark.parametrize("rows", ["1,,2\n,2,1\n2,1,", "Most,,Least\n,Least,Most\nLeast,Most,"])
def test_marks_for_best_and_worst_are_not_offered_as_a_ranking(rows):
    headings = ",".join(f"Like most and least? [Shown {number}]" for number in "123")
    if rows[0].isdigit():
        headings = ",".join(f"Like most and least? [{tree}]" for tree in TREES)
    with refuses("a best and a worst") as refusal:
        read(f"{headings}\n{rows}")
    assert not offers(refusal.value)


def test_a_word_for_unranked_does_not_hide_the_likeliest_column():
    text = "race,car,position,grid\nA,x,1,2\nA,y,2,1\nA,z,DNF,3\nB,y,1,1\nB,x,2,3\nB,z,3,2"
    assert advised(text).description.columns == ("position",)


def test_a_choice_among_items_shown_is_no_ordering():
    data = advised("item1,item2,item3,choice\na,b,c,a\nb,d,a,d\nc,a,d,d")
    assert data.pairwise_wins().sum(axis=1).to_dict() == {"a": 2, "b": 0, "c": 0, "d": 4}


def test_a_stated_description_is_followed_without_a_guess():
    text = "who,x,y,z,count\nann,2,3,1,9\nbob,1,2,3,9"
    data = read(text, layout="orderings", columns=slice("x", "z"), assessor="who", counts=False)
    assert data.to_numpy().tolist() == [[3, 1, 2], [1, 2, 3]]
    assert "read as: orderings in 'x', 'y', 'z'; assessor='who'" in repr(data)
    named = read(text, layout="ranks", columns={"x": "Oak", "y": "Elm", "z": "Fir"})
    assert named.items == tuple(TREES)
    for options, words in [
        ({"columns": ["x", "q"]}, "no column 'q'"),
        ({"columns": ["x", "y"], "weights": "x"}, "named twice"),
        ({"layout": "pairs", "columns": ["x", "y"], "item_sep": ";"}, "no use for item_sep"),
        ({"layout": "marks", "columns": ["x", "y"]}, "item and its place"),
        ({"where": {"who": "cy"}}, "No row has 'cy'"),
        ({"layout": "grid"}, "layout must be"),
    ]:
        with refuses(words):
            read(text, **options)


def statistical_file(kind, folder, table, labels, value_labels):
    path = folder / f"survey.{kind}"
    if kind == "dta":
        table.to_stata(path, variable_labels=labels, value_labels=value_labels, write_index=False)
    else:
        write_sav = pytest.importorskip("pyreadstat").write_sav
        write_sav(table, str(path), column_labels=labels, variable_value_labels=value_labels)
    return path


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_spss_and_stata(kind, tmp_path):
    names = ["q1_1", "q1_2", "q1_3"]
    table = pd.DataFrame(RANKS, columns=names).assign(sex=[1, 2, 2, 1])
    labels = {name: f"Order these - {tree}" for name, tree in zip(names, TREES, strict=True)}
    glosses = {name: {1: "Best"} for name in names} | {"sex": {1: "f", 2: "m"}}
    data = read_rankings(statistical_file(kind, tmp_path, table, labels, glosses))
    assert data.to_numpy(TREES).tolist() == RANKS
    assert data.covariates["sex"].tolist() == list("fmmf")

    words = {name: {1: "Good", 2: "Fair", 3: "Poor"} for name in names}
    path = statistical_file(kind, tmp_path, table, labels, words)
    with refuses("value_labels=False\n +gives 3 items: Oak, Elm, Fir"):
        read_rankings(path)

    places = pd.DataFrame(np.argsort(RANKS) + 1, columns=names)
    coded = {name: dict(enumerate(TREES, 1)) for name in names}
    path = statistical_file(kind, tmp_path, places, {}, coded)
    assert read_rankings(path).to_numpy(TREES).tolist() == RANKS


def test_spss_without_its_library_or_damaged(monkeypatch):
    with refuses("SPSS or Stata"):
        read(b"<stata_dta> and no more")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with refuses(r"pymc-mallows\[spss\]"):
        read_rankings(io.BytesIO(b"$FL2 and no more"))


SCORED = {"layout": "scores", "transpose": True, "higher_is_better": True}


@pytest.mark.parametrize(
    ("name", "options", "n_items", "n_assessors"),
    [
        ("beans", {}, 10, 842),
        ("maxdiff_issues", {"allow_cycles": True}, 13, 350),
        ("llmfao", {"allow_cycles": True}, 59, 124),
        ("nascar", {"unranked": "unseen"}, 87, 36),
        ("minneapolis_2013", {"unranked": "below"}, 36, 79_358),
        ("prostate_lists", {"unranked": "below"}, 89, 5),
        ("cell_cycle_lists", {"unranked": "below"}, 2372, 12),
        (
            "openclip_results",
            SCORED | {"item": ["name", "pretrained"], "columns": slice("ImageNet 1k", None)},
            121,
            38,
        ),
    ],
)
def test_shared_files(shared, name, options, n_items, n_assessors):
    data = read_rankings(shared / "data" / f"{name}.csv", **options)
    assert (data.n_items, len(data)) == (n_items, n_assessors)
