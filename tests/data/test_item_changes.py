import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from pymc_mallows import Rankings
from pymc_mallows.data.kinds import Kind
from tests.data.helpers import agreeing, refuses
from tests.enumeration import all_rankings

_ = np.nan
ITEMS = [*"abcde"]
ROW = st.lists(st.integers(0, 4), min_size=5, max_size=5)
MASK = st.lists(st.booleans(), min_size=5, max_size=5).filter(any)
# For each item, the new item that it goes into, or "" if it is dropped.
TARGETS = st.lists(st.sampled_from(["", *"VWXYZ"]), min_size=5, max_size=5).filter(
    lambda targets: len(set(targets) - {""}) > 1
)
PROPERTY = settings(max_examples=120, deadline=None, derandomize=True)


def changed(data, targets):
    groups = pd.Series(ITEMS).groupby(targets).agg(list).to_dict()
    return data.drop_items(groups.pop("", [])).merge_items(groups).reorder(sorted(groups))


def best_of(table, targets):
    return pd.DataFrame(table).T.groupby(targets).min().drop("", errors="ignore").T


@PROPERTY
@given(ROW, MASK, st.sampled_from(["top", "blanks"]), TARGETS)
def test_the_new_answer_allows_what_is_left_of_the_old_rankings(keys, mask, form, targets):
    ranks = pd.Series(keys).rank(method="min")
    is_stated = ranks <= sum(mask) if form == "top" else ranks.isin(ranks[mask])
    data = Rankings.from_ranks([[1, 2, 3, 4, 5], ranks], items=ITEMS)
    cells = np.array([[1, 2, 3, 4, 5], ranks.where(is_stated)])
    is_short = not (ranks[~is_stated] < ranks[is_stated].max()).any()
    cut = Rankings.from_ranks(cells, items=ITEMS, unranked="below" if is_short else None)
    for old in (data, cut):
        left = best_of(all_rankings(5)[agreeing(old, 1)], targets).rank(axis=1).to_numpy()
        expected = set(map(tuple, left))
        new = changed(old, targets)
        everything = all_rankings(new.n_items)
        assert len(new) + new.notes.get("answers left out with their items", 0) == 2
        allowed = set(map(tuple, everything[agreeing(new, 1)] if len(new) == 2 else everything))
        has_blank_cells = "blank cells" in repr(old)
        assert allowed >= expected if has_blank_cells else allowed == expected
        if has_blank_cells and all(np.array(targets)[~is_stated] != "") and len(new) == 2:
            is_merged = pd.Series(targets).duplicated(keep=False)
            assert allowed == expected or is_merged[~is_stated].any()


@PROPERTY
@given(st.lists(st.tuples(ROW, MASK), max_size=4), TARGETS)
def test_changing_subsets_is_changing_their_table(rows, targets):
    scores = np.array([[1, 2, 3, 4, 5], *(np.where(mask, keys, _) for keys, mask in rows)])
    counts = np.arange(len(scores)) + 1
    data = Rankings.from_scores(scores, higher_is_better=False, items=ITEMS, counts=counts)
    expected = (
        best_of(scores, targets).rank(axis=1, method="min").loc[np.repeat(counts - 1, counts)]
    )
    new = changed(data, targets)
    np.testing.assert_array_equal(new.to_frame(), expected.dropna(how="all"))
    assert len(new) + new.notes.get("answers left out with their items", 0) == len(data)


def test_blank_cells_keep_what_is_certain():
    data = Rankings.from_ranks([[1, _, _, _, 5], [_, 2, _, 4, _]], items=ITEMS)
    without_b = data.drop_items("b")
    np.testing.assert_array_equal(without_b.to_frame(), [[1, _, _, 4], [_, _, 3, _]])
    without_c = data.drop_items("c")
    assert without_c.answer_kinds.tolist() == [Kind.BLANK_CELLS, Kind.RANKED_SUBSET]
    assert without_c.notes == {"answers with blank cells that kept only their order": 1}


def test_comparisons_go_with_their_items():
    rows = [("x", "a", "b", False), ("x", "c", "d", False), ("x", "a", "e", True)]
    rows += [("y", "b", "c", False), ("y", "b", "c", True), ("z", "a", "e", False)]
    data = Rankings.from_pairs(rows, weights=[1, 1, 1, 2, 2, 3]).with_covariates({"n": [7, 8, 9]})
    merged = data.merge_items({"b": ["b", "c"], "a": ["d", "a"]})
    assert merged.items == ("a", "b", "e")
    assert merged.to_pairs().to_numpy().tolist() == [
        ["x", "a", "b", False],
        ["x", "b", "a", False],
        ["x", "a", "e", True],
        ["z", "a", "e", False],
    ]
    assert merged.has_cycles
    assert merged.weights.to_dict() == {"x": 1, "z": 3}
    assert merged.covariates["n"].tolist() == [7, 9]
    assert merged.notes == {
        "answers left out with their items": 1,
        "comparisons and blocks left out with their items": 2,
    }
    assert merged.drop_items("e").notes["answers left out with their items"] == 2


def test_a_block_stays_while_it_holds_a_choice():
    first = [("x", 1, item, value) for item, value in zip("abcd", [1, 0, 0, -1], strict=True)]
    second = [("x", 2, item, value) for item, value in zip("abce", [1, 0, 0, -1], strict=True)]
    data = Rankings.from_best_worst(first + second)
    left = data.keep_items([*"bce"])
    assert left.to_best_worst().to_numpy().tolist() == [
        ["x", 1, "b", 0],
        ["x", 1, "c", 0],
        ["x", 1, "e", -1],
    ]
    assert left.notes == {"comparisons and blocks left out with their items": 1}
    assert data.merge_items({"b": ["b", "d"]}).to_best_worst().value.tolist()[:3] == [1, 0, 0]


def test_bad_changes_of_items_are_explained():
    data = Rankings.from_orderings([["a"]], items=ITEMS, unranked="below")
    for change, argument, words in [
        (data.drop_items, "A", "Did you mean 'a'"),
        (data.drop_items, "a", "No answer says anything"),
        (data.keep_items, ["a"], "at least two items"),
        (data.keep_items, ["a", "b", "a"], "more than once: 'a'"),
        (data.merge_items, ["a", "b"], "takes a dict"),
        (data.merge_items, {"c": ["a", "b"]}, "already an item 'c'"),
        (data.merge_items, {"x": ["a", "b"], "y": ["b", "c"]}, "more than once: 'b'"),
        (data.merge_items, {"x": []}, "nothing to merge"),
        (data.rename_items, {"a": "b"}, "merge_items"),
        (data.rename_items, {"q": "r"}, "no item 'q'"),
    ]:
        with refuses(words):
            change(argument)
    assert data.rename_items({"a": "b", "b": "a"}).describe()["first"].idxmax() == "b"


def test_covariates_are_matched_by_label():
    data = Rankings.from_pairs([(2, "a", "b"), (1, "b", "a")])
    people = pd.DataFrame({"id": [1, 2, 3], "age": [10, 20, 30]})
    for joined in (
        data.with_covariates(people, on="id"),
        data.with_covariates(people.set_index("id")["age"]),
        data.with_covariates(people.rename(columns={"id": "assessor"})),
    ):
        assert joined.covariates.to_dict() == {"age": {2: 20, 1: 10}}
        assert joined.notes == {"rows of covariates without an assessor": 1}
    assert joined.with_covariates({"age": [5, 6]}).covariates.to_dict() == {"age": {2: 5, 1: 6}}
    for table, on, words in [
        (people, None, "3 rows of covariates for 2"),  # its row numbers would pass for the labels
        (people[:2], None, "set_axis"),
        (people[1:], "id", "such as assessor 1"),
        (people.assign(id=1), "id", "Assessor 1 has several rows"),
        (people, "name", "no column 'name'"),
        ([1, 2], None, "need names"),
    ]:
        with refuses(words):
            data.with_covariates(table, on=on)


def test_the_description_is_shown_and_stored():
    parts = Rankings.from_ranks([[1, 2, 3]])._parts
    data = Rankings(**parts._replace(description=range(3))._asdict()).drop_items(3)
    assert "read as: range(0, 3)" in repr(data)
    assert Rankings.from_dataset(data.to_dataset()).description == "range(0, 3)"
