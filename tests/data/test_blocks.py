"""Draws and best-worst answers."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from pymc_mallows import Rankings
from pymc_mallows.frequentist import majority_graph
from tests.data.helpers import agreeing, refuses
from tests.enumeration import all_rankings

ITEMS = [*"abcde"]
DUELS = [
    ("x", "a", "b", False),
    ("x", "b", "c", True),
    ("y", "d", "e", True),
    ("x", "b", "c", True),
    ("z", "a", "b", False),
]


def choices(seed, n_blocks, size, n_people=12, noise=0.0):
    """A long table of people who choose by their own utilities."""
    rng = np.random.default_rng(seed)
    rows = []
    for person in range(n_people):
        utility = rng.normal(size=len(ITEMS))
        for block in range(1, n_blocks + 1):
            shown = rng.choice(len(ITEMS), size, replace=False)
            felt = utility[shown] + noise * rng.normal(size=size)
            values = (felt == felt.max()).astype(int) - (felt == felt.min())
            rows += [(f"p{person}", block, ITEMS[i], v) for i, v in zip(shown, values, strict=True)]
    table = pd.DataFrame(rows, columns=["assessor", "block", "item", "value"])
    return table.sample(frac=1, random_state=seed, ignore_index=True)


def blocks_of(table):
    """Each assessor's blocks, without their labels or order."""
    return {
        assessor: sorted(sorted(zip(b.item, b.value, strict=True)) for _, b in own.groupby("block"))
        for assessor, own in table.groupby("assessor")
    }


def through_everything(data, tmp_path):
    others = data.select(slice(1, None)).reorder(data.items[::-1])
    joined = Rankings.concat([others, data.select([0])])
    joined.to_dataset().to_netcdf(tmp_path / "data.nc")
    with xr.open_dataset(tmp_path / "data.nc") as stored:
        return Rankings.from_dataset(stored.sortby("item"))


@pytest.mark.parametrize(("n_blocks", "size"), [(1, 2), (1, 3), (1, 4), (1, 5), (3, 4), (6, 3)])
def test_choices_allow_the_rankings_that_would_make_them(n_blocks, size):
    table = choices(1, n_blocks, size)
    data = Rankings.from_best_worst(table, items=ITEMS)
    rankings = pd.DataFrame(all_rankings(5), columns=ITEMS)
    wins = np.zeros((5, 5), int)
    assert len(data) == 12
    for position, assessor in enumerate(data.assessors):
        fits = np.ones(len(rankings), bool)
        for _, block in table[table.assessor == assessor].groupby("block"):
            shown = rankings[block.item]
            fits &= shown.idxmin(axis=1) == block.item[block.value == 1].item()
            fits &= shown.idxmax(axis=1) == block.item[block.value == -1].item()
        np.testing.assert_array_equal(agreeing(data, position), fits)
        allowed = rankings[fits].to_numpy()
        wins += (allowed[:, :, None] < allowed[:, None, :]).all(axis=0)
    np.testing.assert_array_equal(data.pairwise_wins(), wins)


def test_one_block_each_is_a_row_of_ranks_where_it_can_be():
    for size, kind in {3: "ranked subset", 4: "best-worst", 5: "blank cells"}.items():
        table = choices(2, 1, size).drop(columns="block")
        assert f"12 {kind}" in repr(Rankings.from_best_worst(table, items=ITEMS))


def test_blocks_are_kept(tmp_path):
    table = choices(3, 4, 4, noise=1).assign(age=lambda rows: rows.assessor.str.len())
    with refuses("choices of assessor 'p", "cycle", "allow_cycles=True"):
        Rankings.from_best_worst(table)
    data = Rankings.from_best_worst(table, allow_cycles=True, weights="age")
    assert data.has_cycles
    assert data.weights.to_dict() == {name: len(name) for name in data.assessors}
    assert blocks_of(through_everything(data, tmp_path).to_best_worst()) == blocks_of(table)
    # A cycle leaves the pairs that are stated more often than their reverse.
    person = data.select([np.argmax(data.answer_kinds[data.answer_codes])])
    own = table[table.assessor == person.assessors[0]]
    both = own.merge(own, on="block")
    lead = np.sign(both.value_x - both.value_y).groupby([both.item_x, both.item_y]).sum()
    assert set(lead.index[lead > 0]) == set(
        person.pairwise_wins().stack().loc[lambda n: n > 0].index
    )


def test_blocks_without_a_choice_are_counted():
    rows = [("x", 1, "a", 0), ("x", 1, "b", 0), ("y", 1, "a", 0), ("y", 1, "b", 0)]
    rows += [("y", 2, "a", 0), ("y", 2, "b", 0), ("y", 2, "c", -1)]
    data = Rankings.from_best_worst(rows, items=ITEMS)
    assert data.notes == {"blocks without a choice left out": 2, "blank answers left out": 1}
    assert data.to_best_worst().value.tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (("x", 1, "a", 0), "item 'a' is in its block for the second time"),
        (("x", 1, "c", 1), "item 'c' is the second best"),
        (("x", 1, "c", -1), "item 'c' is the second worst"),
        (("x", 2, "c", 1), "item 'c' is chosen, but alone"),
        (("x", 1, "c", 2), "item 'c' has the value 2"),
        (("x", 1, "c", None), "item 'c' has the value nan"),
        (("x", None, "c", 0), "block is blank"),
        (("x", 1, None, 0), "item is blank"),
    ],
)
def test_a_bad_choice_is_named(row, words):
    with refuses("row 2", words):
        Rankings.from_best_worst([("x", 1, "a", 1), ("x", 1, "b", -1), row])


def test_a_draw_is_kept_and_orders_nothing(tmp_path):
    data = Rankings.from_pairs(DUELS, items=ITEMS)
    assert len(data.answer_kinds) == 3  # x and z differ only in their draws
    assert data.pairwise_wins().stack().loc[lambda n: n > 0].to_dict() == {("a", "b"): 2}
    assert agreeing(data, 1).all()
    back = through_everything(data, tmp_path).to_pairs()
    assert sorted(back.itertuples(index=False, name=None)) == sorted(DUELS)
    assert "draw" not in data.select([2]).to_pairs()
    with refuses("row 1", "draw is 'tie'"):
        Rankings.from_pairs([DUELS[0], ("x", "a", "c", "tie")])


def test_the_winner_tests_do_not_pass_over_the_items_in_between():
    """Most prefer b to a, but only those who prefer a make a choice that shows it."""
    orders = ["cbad"] * 30 + ["acbd"] * 20
    values = [1, 0, 0, -1]
    rows = [
        (n, *entry) for n, order in enumerate(orders) for entry in zip(order, values, strict=True)
    ]
    data = Rankings.from_best_worst(rows, items=ITEMS)
    assert majority_graph(data).loc["a", "b"] == 0
    assert majority_graph(data, unlisted="abstain").loc["a", "b"] == 20
    assert majority_graph(data).loc["a", "d"] == 50
