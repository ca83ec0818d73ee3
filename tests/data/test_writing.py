import csv

import openpyxl
import pandas as pd
import pytest

from pymc_mallows import Rankings, read_rankings, write_rankings
from tests.data.helpers import assert_same_answers, refuses

_ = None
ITEMS = ["Café", "Parks, trails", "x", "y"]
COMPLETE = [[2, 3, 1, 4], [2, 3, 1, 4], [1, 2, 4, 3]]


def round_trip(data, path, **options):
    write_rankings(data, path)
    back = read_rankings(path, **options)
    assert_same_answers(data, back)
    return back


@pytest.mark.parametrize(
    ("last_row", "unranked", "suffixes"),
    [
        ([4, 3, 2, 1], None, "csv tsv xlsx soc"),
        ([1, 1, 3, 4], None, "csv toc"),
        ([_, 1, _, 2], "below", "csv xlsx soi toc"),
        ([_, 1, _, 2], "unseen", "csv soi"),
        ([1, 1, _, 2], "unseen", "csv toi"),
        ([_, 1, _, 3], None, "csv"),
    ],
)
def test_round_trips(tmp_path, last_row, unranked, suffixes):
    data = Rankings.from_ranks([*COMPLETE, last_row], items=ITEMS, unranked=unranked)
    for suffix in suffixes.split():
        assert round_trip(data, tmp_path / f"a.{suffix}", unranked=unranked).items == data.items
    for suffix in {"soc", "soi", "toc", "toi", "txt"} - set(suffixes.split()):
        with refuses("Write a|Use"):
            write_rankings(data, tmp_path / f"a.{suffix}")


@pytest.mark.parametrize(
    ("orders", "unranked", "name", "header", "lines"),
    [
        ([[2], [2], [3, 1]], "unseen", "a.soi", "soi original", ["2: 2", "1: 3,1"]),
        ([[2], [3], [{3, 1}]], "unseen", "a.preflib", "toi original", ["1: 2", "1: 3", "1: {1,3}"]),
        ([[2]], "below", "a.preflib", "soi original", ["1: 2"]),
        ([[2]], "below", "a.toc", "toc imbued", ["1: 2,{1,3}"]),
        ([[2, {1, 3}]], None, "a.toc", "toc original", ["1: 2,{1,3}"]),
    ],
)
def test_preflib_is_written_to_its_specification(tmp_path, orders, unranked, name, header, lines):
    data = Rankings.from_orderings(orders, items=[1, 2, 3], unranked=unranked)
    path = write_rankings(data, tmp_path / name)
    text = path.read_text().splitlines()
    metadata = dict(line[2:].split(": ") for line in text if line.startswith("#"))
    assert f"{metadata['DATA TYPE']} {metadata['MODIFICATION TYPE']}" == header
    assert metadata["FILE NAME"] == path.name == f"a.{metadata['DATA TYPE']}"
    assert metadata["NUMBER UNIQUE ORDERS"] == str(len(lines))
    assert text[len(metadata) :] == lines


def test_preflib_says_how_the_orders_came_about(tmp_path):
    data = Rankings.from_pairs([("x", "a", "b"), ("x", "b", "c")])
    path = tmp_path / "a.soc"
    assert "TYPE: induced" in write_rankings(data, path).read_text()
    assert (
        "TYPE: synthetic" in write_rankings(data, path, modification_type="synthetic").read_text()
    )
    with refuses("one of 'original'"):
        write_rankings(data, path, modification_type="simulated")
    with refuses("'a b'", "rename_items"):
        write_rankings(data.rename_items({"a": "a\nb", "b": "a b"}), path)


@pytest.mark.parametrize(
    "items", [[1, 2, 3, 4], ["id", "count", "winner", "loser"], ["a [b]", "a [c]", "d]", "[e"]]
)
def test_awkward_names_come_back(tmp_path, items):
    data = Rankings.from_ranks(COMPLETE, items=items)
    assert round_trip(data, tmp_path / "a.csv").items == data.items


def test_assessors_covariates_and_pairs_come_back(tmp_path):
    frame = pd.DataFrame(COMPLETE, list("pqr"), ITEMS).assign(stars=[1, 2, 2], town=list("uvw"))
    ranked = Rankings.from_ranks(frame, items=ITEMS)
    pairs = {"assessor": list("ppq"), "winner": [1, 1, 3], "loser": [2, 2, 1], "age": [30, 30, 41]}
    for data in (ranked, Rankings.from_pairs(pairs)):
        back = round_trip(data, tmp_path / "a.csv")
        pd.testing.assert_frame_equal(back.covariates, data.covariates)
        assert back.answers.pairs.tolist() == data.answers.pairs.tolist()


def test_text_never_becomes_a_formula(tmp_path):
    frame = pd.DataFrame({"=1+1": [1], "@b": [2], "note": ["-2+3"]})
    for data in (
        Rankings.from_ranks(frame, items=["=1+1", "@b"]),
        Rankings.from_ranks(frame.iloc[:, :2]),
        Rankings.from_pairs([("+x", "=1+1", "@b")]),
    ):
        for name in ("a.csv", "a.xlsx"):
            back = round_trip(data, tmp_path / name)
            pd.testing.assert_frame_equal(back.covariates, data.covariates)
        rows = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
        sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
        assert all(cell.data_type != "f" for row in sheet for cell in row)


def test_an_item_that_always_ties_comes_back(tmp_path):
    round_trip(
        Rankings.from_ranks([[1, 2, 3, 3], [2, 1, 3, 3]], items=list("abcd")), tmp_path / "a.csv"
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "preflib"])
@pytest.mark.parametrize("name", ["'=q", "''=q", "=q", "'q", "'-1"])
def test_an_apostrophe_in_a_name_comes_back(tmp_path, suffix, name):
    items = [name, "b", "c", "d"]
    ranked = Rankings.from_ranks(COMPLETE, items=items)
    shown = [(name, 1, item, value) for item, value in zip(items, [1, 0, 0, -1], strict=True)]
    sets = [
        ranked,
        ranked.with_covariates({name: [name, "x", "y"]}),
        Rankings.from_pairs([(name, name, "b", False), (name, "b", "c", True)]),
        Rankings.from_best_worst([*shown, (name, 2, name, 1), (name, 2, "b", 0)]),
    ]
    for data in sets[:1] if suffix == "preflib" else sets:
        back = read_rankings(write_rankings(data, tmp_path / f"a.{suffix}"))
        assert back.items == data.items
        pd.testing.assert_frame_equal(back.covariates, data.covariates)
        pd.testing.assert_frame_equal(back.describe(), data.describe())


def test_a_covariate_cannot_pass_for_draws(tmp_path):
    data = Rankings.from_pairs([("x", "a", "b")]).with_covariates({"Draw": [True]})
    with refuses("covariate 'Draw'"):
        write_rankings(data, tmp_path / "a.csv")
