"""Answers that are held as lists say what tables say, and need no table."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pymc_mallows as pmm
from pymc_mallows import RankingError, Rankings
from pymc_mallows.data import limits

N = 20_000


@pytest.fixture
def as_lists(monkeypatch):
    """Call a function while even the smallest table gives way to lists."""

    def call(function):
        with monkeypatch.context() as patch:
            patch.setattr(limits, "_MOST_CELLS_OF_ANY_TABLE", 0)
            patch.setattr(limits, "_MOST_CELLS_PER_ENTRY", 0)
            return function()

    return call


def long_table(seed, n_items=9):
    """Rows of every length, with ties, and with gaps that blanks can fill."""
    rng = np.random.default_rng(seed)
    rows = []
    for assessor in range(80):
        keys = rng.integers(0, rng.choice([4, 1000]), n_items)
        ranks = (keys[:, None] > keys).sum(axis=1) + 1
        is_kept = ranks <= rng.integers(1, n_items + 1)
        if assessor % 4 == 0:
            is_kept &= ranks != 2
        rows += [(assessor, f"i{item}", ranks[item]) for item in np.flatnonzero(is_kept)]
    table = pd.DataFrame(rows, columns=["assessor", "item", "rank"])
    return pd.concat([table, table.assign(assessor=table["assessor"] + 100)[:40]])


def weak_orders(data):
    stated = data.observations.stated_orders
    orders = stated.orders
    tiers = [frozenset(tier) for tier in np.split(orders.item, orders.tier_start[1:-1])]
    spelled = [
        (tuple(tiers[first:end]), bool(is_above))
        for first, end, is_above in zip(
            orders.order_start, orders.order_start[1:], orders.is_above_rest, strict=False
        )
    ]
    by_answer = np.split(stated.answer_orders, stated.answer_start[1:-1])
    return [{spelled[order] for order in own} for own in by_answer]


def assert_same(first, second):
    assert first.items == second.items
    np.testing.assert_array_equal(first.answer_index, second.answer_index)
    np.testing.assert_array_equal(first.answer_kinds, second.answer_kinds)
    np.testing.assert_array_equal(first.answers.low, second.answers.low)
    np.testing.assert_array_equal(first.answers.high, second.answers.high)
    assert weak_orders(first) == weak_orders(second)
    pd.testing.assert_frame_equal(first.describe(), second.describe())
    pd.testing.assert_frame_equal(first.pairwise_wins(), second.pairwise_wins())


@pytest.mark.parametrize("unranked", ["below", "unseen", "missing"])
@pytest.mark.parametrize("n_items", [None, 10])
def test_lists_say_what_tables_say(as_lists, unranked, n_items, tmp_path):
    def read():
        table = long_table(1).reset_index(drop=True)
        return pmm.read_rankings(table, unranked=unranked, n_items=n_items)

    table = read()
    lists = as_lists(read)
    assert lists.answers.is_listed and not table.answers.is_listed
    assert repr(lists) == repr(table)
    assert lists.answers.equals(as_lists(read).answers)
    assert not lists.answers.equals(lists.reorder(lists.items[::-1]).answers)
    assert_same(lists, table)
    assert_same(lists.reorder(lists.items[::-1]), table.reorder(table.items[::-1]))
    assert_same(lists.select([7, 3, 3]), table.select([7, 3, 3]))
    assert_same(as_lists(lambda: Rankings.concat([lists, table])), Rankings.concat([table, table]))
    assert_same(as_lists(lambda: lists.drop_items("i3")), table.drop_items("i3"))
    groups = {"both": ["i1", "i5"]}
    assert_same(lists.merge_items(groups), table.merge_items(groups))
    lists.to_dataset().to_netcdf(tmp_path / "lists.nc")
    stored = xr.load_dataset(tmp_path / "lists.nc")
    assert_same(Rankings.from_dataset(stored), table)
    backwards = Rankings.from_dataset(stored.isel(item=slice(None, None, -1)))
    assert_same(backwards, table.reorder(table.items[::-1]))


@pytest.mark.parametrize(
    "lists", [[["a", "b"], ["c", "d", "a"]], [["a", "b", "a"], ["c"]], [["a", None, None, "b"]]]
)
def test_lists_are_refused_in_the_same_words(as_lists, lists):
    with pytest.raises(RankingError) as of_table:
        Rankings.from_orderings(lists)
    with pytest.raises(RankingError) as of_lists:
        as_lists(lambda: Rankings.from_orderings(lists))
    assert str(of_lists.value) == str(of_table.value)


def test_win_shares_are_those_of_the_table_of_wins():
    rng = np.random.default_rng(2)
    winner = rng.integers(0, 7, 300)
    pairs = {"assessor": rng.integers(0, 70, 300), "winner": winner}
    pairs |= {"loser": (winner + rng.integers(1, 7, 300)) % 7, "draw": rng.random(300) < 0.1}
    data = Rankings.from_pairs(pd.DataFrame(pairs), allow_cycles=True)
    assert data.has_cycles
    wins = data.pairwise_wins().to_numpy()
    expected = wins.sum(axis=1) / (wins + wins.T).sum(axis=1)
    np.testing.assert_allclose(data.describe()["win_share"], expected)


def some_lists(n_lists, length):
    rng = np.random.default_rng(3)
    return (rng.integers(0, N, (n_lists, 1)) + rng.integers(1, 99, (n_lists, length)).cumsum(1)) % N


@pytest.mark.parametrize("kind", ["below", "unseen", "pairs", "best-worst", "file", "preflib"])
def test_many_items_need_no_table(kind):
    """A table of these answers by the items is past the limit, so it would be refused."""
    lists = some_lists(13_000, 4)
    if kind == "pairs":
        pairs = {"assessor": range(len(lists)), "winner": lists[:, 0], "loser": lists[:, 1]}
        data = Rankings.from_pairs(pd.DataFrame(pairs), n_items=N)
    elif kind == "best-worst":
        shown = {"assessor": np.arange(lists.size) // 4, "item": lists.ravel()}
        table = pd.DataFrame(shown).assign(value=np.tile([1, 0, 0, -1], len(lists)))
        data = Rankings.from_best_worst(table, n_items=N)
    elif kind == "file":
        text = pd.DataFrame(lists, columns=[f"Choice {k}" for k in "1234"]).to_csv(index=False)
        data = pmm.read_rankings(io.StringIO(text), layout="orderings", unranked="below", n_items=N)
    elif kind == "preflib":
        lines = [f"1: {','.join(map(str, row + 1))}" for row in lists]
        text = "\n".join([f"# NUMBER ALTERNATIVES: {N}", *lines])
        data = pmm.read_rankings(io.StringIO(text), unranked="below")
        lists = lists + 1
    else:
        data = Rankings.from_orderings(lists, n_items=N, unranked=kind)
    data = Rankings.concat([data.reorder(data.items[::-1]), data.select(slice(10))])
    data = Rankings.from_dataset(data.to_dataset())
    firsts = pd.Series(np.append(lists[:, 0], lists[:10, 0])).value_counts()
    assert (data.describe().loc[firsts.index, "first"] == firsts).all()
    orders = data.observations.stated_orders.orders
    assert data.items[orders.item[0]] == lists[0, 0]
    assert data.keep_items(lists[0, :2]).pairwise_wins().iloc[0, 1] >= 2
    with pytest.raises(RankingError, match="plackett-luce"):
        _ = data.answers.low
    with pytest.raises(RankingError, match="describe"):
        data.pairwise_wins()


def test_ranks_near_the_limit_do_not_overflow():
    n_items = limits.MAX_ITEMS
    described = Rankings.from_orderings([[1, 2]], n_items=n_items, unranked="below").describe()
    assert described["mean_rank"].iloc[-1] == (3 + n_items) / 2
    assert described["win_share"].iloc[1] == (n_items - 2) / (n_items - 1)
