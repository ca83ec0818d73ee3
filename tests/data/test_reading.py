import csv
import io
import subprocess
import sys
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from pymc_mallows import read_rankings
from pymc_mallows.data.files.sheets import sources
from tests.data.helpers import read, refuses
from tests.data.layouts import ITEMS, LAYOUTS, QUESTION, RANKS, VISITS, as_csv


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(content)
    return content.getvalue()


def each_cell(rows, change):
    return [[change(cell) for cell in row] for row in rows]


SAVED_AS = {
    "csv": as_csv,
    "semicolons and CRLF": lambda rows: as_csv(rows, delimiter=";", lineterminator="\r\n"),
    "old Mac lines": lambda rows: as_csv(rows, lineterminator="\r"),
    "all quoted, with a mark": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "Windows-1252": lambda rows: as_csv(rows).encode("cp1252"),
    "UTF-16 tabs": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "decomposed accents": lambda rows: unicodedata.normalize("NFD", as_csv(rows)),
    "titles": lambda rows: as_csv([["Snack survey"], ["Exported", "4 March"], [], *rows]),
    "titles and semicolons": lambda rows: as_csv([["Snacks, all"], [], *rows], delimiter=";"),
    "blank rows": lambda rows: as_csv([*rows[:-2], [], [""] * len(rows[0]), *rows[-2:], [], []]),
    "spaces": lambda rows: as_csv(each_cell(rows, lambda cell: f" {cell} ")),
    "1.0": lambda rows: as_csv(each_cell(rows, lambda c: float(c) if type(c) is int else c)),
    "xlsx": lambda rows: workbook(Notes=[["Made up"]], Data=[["Snack survey"], [], *rows]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_however_it_is_saved(layout):
    for name, save in SAVED_AS.items():
        try:
            data = read(save(LAYOUTS[layout]), encoding="cp1252" if "1252" in name else None)
        except Exception as error:
            raise AssertionError(name) from error
        assert data.to_numpy(ITEMS).tolist() == RANKS, name
        assert layout == "plain" or data.covariates["Visits"].tolist() == VISITS, name


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("library", [pd, pl])
def test_every_layout_from_a_frame(layout, library):
    data = read_rankings(library.read_csv(io.BytesIO(as_csv(LAYOUTS[layout]).encode())))
    assert data.to_numpy(ITEMS).tolist() == RANKS
    assert layout == "plain" or data.covariates["Visits"].tolist() == VISITS


def test_a_frame_of_lists():
    data = read_rankings(pl.DataFrame({"order": [["b", "a", "c"], ["c", "b", "a"]]}))
    assert data.to_numpy(list("abc")).tolist() == [[2, 1, 3], [3, 2, 1]]


def test_shared_forms(shared):
    folder = shared / "data" / "forms"
    expected = pd.read_csv(folder / "expected.csv")
    paths = [path for path in folder.iterdir() if path.stem not in ("README", "expected")]
    assert len(paths) == 10
    for path in paths:
        np.testing.assert_array_equal(read_rankings(path).to_numpy(expected.columns), expected)


def test_shared_real_data(shared):
    folder = shared / "data"
    films = read_rankings(folder / "star_wars.csv")
    assert films.to_numpy().shape == (836, 6)
    assert films.notes == {
        "blank answers left out": 350,
        "answers completed with their last item": 2,
    }
    assert "Empire Strikes Back" in films.mean_ranks.idxmin()
    assert len(read_rankings(folder / "beach_pairs.csv").to_pairs()) == 1442
    with refuses("37 of 46"):
        read_rankings(folder / "sounds_pairs.csv")
    assert "3 ties" in repr(read_rankings(folder / "preflib/00006-00000001.toc"))
    assert len(read_rankings(folder / "preflib/00028-00000001.soi", unranked="below")) == 18723
    for name in ("sushi", "potato_visual", "potato_true", "sim_n200"):
        path = folder / f"{name}.csv"
        np.testing.assert_array_equal(read_rankings(path).to_numpy(), pd.read_csv(path))


TWO = "Id,Food [a],Food [b],Food [c],Drink [x],Drink [y],Like [p],Like [q],Like [r]\n"
TWO += "1,2,3,1,2,1,5,5,4\n2,1,2,3,1,2,3,3,3\n3,3,2,1,1,2,4,2,5\n"


def test_questions():
    with refuses("2 possible", "question=", "'Food'", "'Drink'"):
        read(TWO)
    assert read(TWO, question="drink").to_numpy().tolist() == [[2, 1], [1, 2], [1, 2]]
    with refuses("Did you mean 'Drink'"):
        read(TWO, question="Drank")
    for question in ("Q1", QUESTION[:10], "snacks"):
        assert read(as_csv(LAYOUTS["qualtrics"]), question=question).items == tuple(ITEMS)
    assert read("age,r_tea,r_milk\n1,2,1", question="r_").items == ("tea", "milk")
    with refuses("question='mayor", "question='council"):
        read("Mayor 1st choice,Mayor 2nd choice,Council 1st choice,Council 2nd choice\na,b,x,y")


def test_tick_boxes_and_display_order_are_not_rankings():
    text = "ID,Which?,Order\n1,a;b;,x;y;z;\n2,a;,z;x;y;\n3,b;c;,y;x;z;\n"
    assert read(text).items == ("x", "y", "z")
    assert read("Q2_1,Q2_2,rank1,rank2\nYes,Yes,a,b\nNo,No,b,a").items == ("a", "b")
    text = "Q1_1,Q1_2,Q1_DO_1,Q1_DO_2\nPick - a,Pick - b,"
    text += "Pick - Display Order - a,Pick - Display Order - b\n"
    assert read(text + "2,1,1,2\n").to_numpy().tolist() == [[2, 1]]


@pytest.mark.parametrize(
    "headings",
    [
        "rank1,rank2,rank3",
        "1st,2nd,3rd",
        "V1,V2,V3",
        "Q1_1,Q1_2,Q1_3",
        "Q [1],Q [2],Q [3]",
        "1,2,3",
    ],
)
def test_numbers_under_numbered_headings_need_a_choice(headings):
    text = f"{headings}\n2,3,1\n"
    with refuses("layout='ranks'", "layout='orderings'"):
        read(text)
    assert read(text, layout="ranks", header=True).to_numpy().tolist() == [[2, 3, 1]]
    assert read(text, layout="orderings", header=True).to_numpy().tolist() == [[3, 1, 2]]


def test_a_first_row_that_is_an_answer_is_not_lost():
    with refuses("header=False"):
        read("2,3,1\n1,2,3\n", layout="ranks")
    assert len(read("2,3,1\n1,2,3\n", layout="ranks", header=False)) == 2
    assert read("b,c,a\na,b,c\n").to_numpy(list("abc")).tolist() == [[3, 1, 2], [1, 2, 3]]
    assert len(read("b\nb,c,a\na,b\n", unranked="below")) == 3
    assert len(read("a,b,c\na,b,c\na,b,c\n")) == 3


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (",a,b\n0,1,2\n1,2,1", "a b"),
        ("name,a,b,c\nx,1,2,3", "a b c"),
        ("a,b,c,income\n1,2,3,900\n2,1,3,750\n3,1,2,800", "a b c"),
        ("group,a,b,c\n1,1,2,3\n2,2,1,3\n1,3,1,2", "a b c"),
        ("a,b,c,favourite\n1,2,3,a\n2,1,3,b\n3,2,1,c", "a b c"),
        ("Time,Cost,Weight\n1,2,3\n2,1,3\n3,1,2", "Time Cost Weight"),
        ("Time,Cost,Weight\n1,1,3\n1,1,2\n3,1,1", "Time Cost Weight"),
        ("Item,Cost,Rank\n1,2,3\n2,1,3\n3,1,2", "Item Cost Rank"),
        ("a,b,c,d\n1,2,3,3\n3,1,2,3\n3,3,1,2\n2,3,3,1", "a b c d"),
        ("a,b,c,d\n1,,3,\n,2,,4\n1,3,,", "a b c d"),
        ("a,b,c,d,kids\n1,2,,,2\n2,,1,,9\n,1,2,,1", "a b c d"),
        ("a,b,c\n1,1,3\n1,1,2\n1,2,2", "a b c"),
        ("x - 1,x - 2,y\n1,2,3\n2,1,3\n1,2,3", None),
        ("2019,2020,2021\n2,3,1", "2019 2020 2021"),
    ],
)
def test_items_are_told_from_covariates(text, items):
    expected = items.split() if items else text.partition("\n")[0].split(",")
    assert list(map(str, read(text, unranked="below").items)) == expected


def test_a_column_that_could_be_either_needs_a_choice():
    text = "a,b,c,stars\n1,2,3,2\n2,1,3,3\n3,1,2,1\n1,3,2,1\n2,3,1,2\n"
    with refuses("'stars'", "items="):
        read(text)
    assert read(text, items=list("cab")).to_numpy()[0].tolist() == [3, 1, 2]
    assert read(text, items=["a", "b", "c", "stars"]).n_items == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,c\n1,2,3\n1,2,3\n1,2,7", ["row 4", "'c'", "7"]),
        ("a,b,c\n1,2,4\n2,1,4\n1,2,4", ["row 2", "'c'", "4"]),
        ("best,middle,worst\n2,3,1", ["layout="]),
        ("Order\na > b = c\nb > c > a", ["tie"]),
        ("a,b,c\n1,2,7", ["row 2", "'c'", "7"]),
        ("a,b,c\n1,2,3\n1,2,x\n1,2,3", ["row 3", "'c'", "'x'"]),
        ("a,b,c\n0,1,2\n0,2,1\n0,1,2", ["start at 1"]),
        ("a,b,c\n1,2,0\n2,1,0\n1,2,0", ["start at 1", "na_values"]),
        ("a,b,c\n1,2,3\n1.5,1.5,3", ["row 3", "1.5"]),
        ("a,b,c\n1,2,3\n1,2,3,4", ["Row 3", "more cells"]),
        ("a,b,c\n" + "1,2,3\n" * 99 + "1,2,3,4", ["101", "cells"]),
        ("a,b,a\n1,2,3", ["Duplicate", "'a'"]),
        ("a,,c\n1,2,3\n3,1,2\n2,3,1", ["no name"]),
        ("a,b,c\n1,2,\n2,1,\n1,2,", ["unranked=", "'c' is empty"]),
        ("a,b,c\n", ["no rows"]),
        ("", ["no rows"]),
        ('a,b\n"1,2\n', ["quot"]),
        ("name,town\nx,y\nz,w", ["no ranking", "'town'"]),
        ("rank1,rank3\na,b", ["'rank3'", "places"]),
        ("assessor,item,rank\nx,a,1\nx,b,2\nx,a,2", ["'x'", "'a'", "more than once"]),
        ("who,when,winner,loser\nx,1,a,b", ["'assessor'"]),
        ("a,b,count\n1,2,2.5\n2,1,1", ["row 2", "2.5", "weights"]),
        ("a,b,weight\n1,2,0.8\n2,1,1.2", ["counts=False", "weights='weight'"]),
        ("a,b,count\n1,2,9999999999999", ["limit"]),
        (b"PK\3\4 and no more", ["workbook"]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_tables(text, words):
    with refuses(*words):
        read(text)


def test_counts():
    data = read("a,b,c,Count\n1,2,3,2\n3,1,2,1\n")
    assert data.to_numpy().tolist() == [[1, 2, 3], [1, 2, 3], [3, 1, 2]]
    assert len(read("a,b,c,count\n1,2,3,1\n3,1,2,1\n").items) == 3
    assert len(read("a,b,c,people\n1,2,3,4\n3,1,2,1\n", counts="people")) == 5
    assert read("a,b,weight\n1,2,0.8", counts=False).covariates["weight"].tolist() == [0.8]
    assert len(read("rank1,rank2,weight\na,b,3", counts="weight")) == 3


def test_words_for_unranked():
    data = read("a,b,c,d\n1,NA,n/a,\n0,1,2,-99\n", unranked="below", na_values=[0, -99])
    assert data.stated_ranks().tolist() == [[1, 0, 0, 0], [0, 1, 2, 0]]
    assert data.rank_frequencies().loc["d"].sum() == 0


def test_ballot_marks():
    ballots = [
        "a,skipped,b",
        "a,a,c",
        "b,overvote,c",
        "overvote,a,b",
        "undervote,,",
        "C ,,A",
        "c,d,",
    ]
    data = read("\n".join(["rank1,rank2,rank3", *ballots]), unranked="below", items=list("abcde"))
    assert data.stated_ranks().tolist() == [
        [1, 2, 0, 0, 0],
        [1, 0, 2, 0, 0],
        [0, 1, 0, 0, 0],
        [2, 0, 1, 0, 0],
        [0, 0, 1, 2, 0],
    ]
    assert data.notes == {
        "blank answers left out": 2,
        "ballots with a skipped place": 2,
        "ballots with a repeated item": 1,
        "ballots ended by an overvote": 2,
        "answers with an item in another case or spacing": 1,
        "answers whose ranks were closed up": 1,
    }


def test_a_last_place_marked_as_skipped_completes_the_ballot():
    assert read("rank1,rank2,rank3\na,b,c\nc,a,undervote").is_complete
    with refuses("unranked="):
        read("rank1,rank2,rank3\na,b,c\nc,a,")


def test_names_that_differ_in_case_are_one_item_unless_they_meet():
    assert read("rank1,rank2\ntea,Milk\nMILK,tea\nMilk,Tea").items == ("tea", "Milk")
    assert read("rank1,rank2\na,A\nA,a").items == ("a", "A")


def test_long_assessor_numbers_stay_apart():
    text = "assessor,winner,loser\n9007199254740992,a,b\n\n9007199254740993,b,a\n07,a,b\n7,b,a"
    assert len(read(text)) == 4


def test_preflib():
    head = "# NUMBER ALTERNATIVES: 4\n# NUMBER VOTERS: 3\n# ALTERNATIVE NAME 2: b: c, d\n"
    data = read(head + "2: 3, {1,4},2\n1: 2\n", unranked="below")
    assert data.items == ("1", "b: c, d", "3", "4")
    assert data.to_frame().fillna(0).values.tolist() == [[2, 4, 1, 2]] * 2 + [[0, 1, 0, 0]]
    for lines, words in {
        "3: 1,2": ["line 4", "unranked="],
        "2: 1,2,3,4": ["cut short"],
        "3: 1,2,3,5": ["Line 4", "alternative 5"],
        "3: 1,2,3,3": ["line 4", "more than once"],
        "3: 1 2,{3": ["Line 4", "format"],
    }.items():
        with refuses(*words):
            read(head + lines)


def test_sheets():
    content = workbook(One=LAYOUTS["plain"], Two=LAYOUTS["long"][:13])
    with refuses("sheet=", "'One', 'Two'"):
        read(content)
    assert len(read(content, sheet="One")) == 6


def test_encodings():
    text = "Чай,Кофе\n1,2\n"
    assert read(text.encode("cp1251"), encoding="cp1251").items == ("Чай", "Кофе")
    with refuses("encoding='cp1251'\n +gives 2 items: Чай, Кофе"):
        read(text.encode("cp1251"), encoding="utf-8")
    for encoding in ("cp1251", "koi8_r"):
        with refuses("not in UTF-8", "encoding='cp1252'"):
            read(text.encode(encoding))
    assert read("é,a\n1,2".encode("cp1252"), encoding="Windows-1252").items == ("é", "a")
    towns = read("town,a,b\nGenève,1,2".encode("cp1252"))
    assert towns.covariates["town"].tolist() == ["Genève"]
    assert "pass encoding=): 1" in repr(towns)
    late = "rank1,rank2\n" + "a,b\n" * 60_000 + "é,a\n"
    assert read(late, unranked="below").items == ("a", "b", "é")
    with refuses("'é'", "encoding="):
        read(late.encode("cp1252"), unranked="below")


def test_a_missing_or_large_file(tmp_path, monkeypatch):
    with refuses("absent.csv"):
        read_rankings(tmp_path / "absent.csv")
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 5)
    with refuses("limit"):
        read("a,b\n1,2\n")


@pytest.mark.slow
def test_a_complete_file_compiles_nothing():
    script = (
        "import io, pymc_mallows as pmm\n"
        "from pymc_mallows.data.closure import close_pairs\n"
        "pmm.read_rankings(io.StringIO('a,b\\n1,2')).describe()\n"
        "assert not close_pairs.signatures"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("layout", ["plain", "ballots", "microsoft"])
def test_files_joined_end_to_end(layout):
    data = read(as_csv(LAYOUTS[layout] * 2), unranked="below")
    assert data.to_numpy(ITEMS).tolist() == RANKS * 2
    assert data.notes == {"repeated headings left out": 1}


def test_questions_stacked_in_a_long_table():
    text = "assessor,question,item,rank\n1,Food,x,1\n1,Food,y,2\n1,Drink,u,2\n1,Drink,v,1"
    with refuses("'Food'", "'Drink'"):
        read(text)
    assert read(text, question="Drink").to_numpy(["u", "v"]).tolist() == [[2, 1]]


def test_a_frame_read_without_its_headings():
    frame = pd.read_csv(io.StringIO(as_csv(LAYOUTS["surveymonkey"])), header=None)
    assert read_rankings(frame).to_numpy(ITEMS).tolist() == RANKS


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,kids\n1,2,3,2",
        "kids,a,b,c\n2,1,2,3\n1,2,1,3\n3,3,1,2",
        "a,kids,b,c\n1,2,2,3\n2,1,1,3\n3,1,1,2\n1,3,3,2\n2,2,3,1\n1,1,2,3",
        "a,b,c,kids\n1,2,3,1\n1,3,2,1\n1,2,3,1\n1,3,2,1\n1,2,3,1",
        "a,b,c,kids\n1,2,,2\n2,,1,1\n,1,2,3\n,2,1,3\n1,,2,3\n1,2,,3",
        "a,b,c,kids\n1,,,3\n,,1,4\n,1,,3",
        "kids,a,b,c,pets\n1,1,2,,2\n2,2,,1,1\n4,,1,2,1\n1,,2,1,2",
    ],
)
def test_small_whole_numbers_never_pass_for_an_item(text):
    with refuses("'kids'", "items="):
        read(text, unranked="below")
    expected = pd.read_csv(io.StringIO(text))
    data = read(text, unranked="below", items=list("abc"))
    stated = expected[list("abc")].notna().to_numpy()
    assert (data.stated_ranks() == expected[list("abc")]).to_numpy()[stated].all()
    assert data.covariates["kids"].tolist() == expected["kids"].tolist()


def test_a_table_with_a_row_for_each_item_is_not_misread():
    for text in ("wine,A,B,C\nred,1,2,1\nwhite,2,1,2", "wine,A,B\nred,1,3\nrosé,2,1\nwhite,3,2"):
        with refuses("transpose=True"):
            read(text)
    turned = read_rankings(pd.read_csv(io.StringIO(text), index_col=0).T)
    assert turned.to_numpy(["red", "rosé", "white"]).tolist() == [[1, 2, 3], [3, 1, 2]]


def test_an_item_named_like_a_blank_is_not_lost():
    text = "rank1,rank2,rank3\nEU,AS,NA\nAS,NA,EU"
    with refuses("row 3", "'NA'", "na_values=", "items="):
        read(text, unranked="below")
    assert read(text, items=["EU", "AS", "NA"]).to_numpy().tolist() == [[1, 2, 3], [3, 1, 2]]
    padded = "rank1,rank2,rank3\na,b,c\nb,NA,NA"
    assert read(padded, unranked="below").stated_ranks().tolist() == [[1, 2, 3], [0, 1, 0]]
    assert read(padded + "\nc,NA,a", unranked="below", na_values="NA").items == tuple("abc")


def test_two_rows_of_headings_name_the_items_whatever_stands_beside_them():
    rows = [["Id", "Order these", "", "", "Age?"], ["", "a", "b", "c", "Open-Ended Response"]]
    rows += [[71, 2, 3, 1, 30], [72, 1, 2, 3, 41], [73, 3, 1, 2, 28]]
    unanswered = rows[:2] + [[*row[:-1], ""] for row in rows[2:]]
    for table in ([row[::-1] for row in rows], unanswered):
        assert read(as_csv(table)).to_numpy(list("abc")).tolist() == [x[1:4] for x in rows[2:]]


def test_totals_of_pairs_are_separate_assessors():
    data = read("winner,loser,count\na,b,3\n\nb,a,2\nb,c,0")
    assert (len(data), data.pairwise_wins().to_numpy().tolist()) == (5, [[0, 3], [2, 0]])
