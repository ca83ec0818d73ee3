"""The square tables that ``Condorcet`` takes, with a row and a column for each item."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pymc as pm
from pytensor.graph import Variable
from pytensor.tensor import TensorLike

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label, check_items, match_items
from pymc_mallows.data.wins import as_square_table, as_tournament, as_wins, refuse_cells
from pymc_mallows.distributions.arguments.item_names import own_items
from pymc_mallows.distributions.arguments.item_orders import NamedOrder, check_same_order
from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.errors import RankingError

type TableLike = RanksLike
"""A square table, or for the truth also a ranking, with or without the items' names."""

type ItemOrder = Sequence[Label] | None


def is_labelled(value: object) -> bool:
    """Whether a table or ranking names its items."""
    is_xarray = hasattr(value, "coords") and hasattr(value, "dims")
    return is_xarray or isinstance(value, pd.DataFrame | pd.Series | Mapping | Rankings)


def table_items(axes: Sequence[str], observed: object, truth: object, n: object) -> ItemOrder:
    """The order of the items in a model's table, whose last two dims are ``axes``.

    It is that of the coords, or else of the first argument to name them. Variables cannot be
    rearranged, so they come before other arguments, and must agree with the coords.
    """
    coords = pm.modelcontext(None).coords
    declared = [coords[dim] for dim in (*axes, "item") if coords.get(dim)]
    orders = [NamedOrder(owner="the model", items=check_items(declared[0]))] if declared else []
    for value in (observed, truth, n):
        if isinstance(value, Variable):
            orders.append(NamedOrder(owner=repr(value.name), items=own_items(value)))
    check_same_order(orders)

    if declared:
        return declared[0]
    for order in orders:
        if order.items:
            return order.items
    if not isinstance(observed, Variable) and is_labelled(observed):
        return as_wins(observed).columns.tolist()
    return None


def truth_items(truth: object) -> ItemOrder:
    """The items that a true tournament or ranking names, if it does."""
    return as_tournament(truth).columns.tolist() if is_labelled(truth) else None


def wins_in_order(wins: TableLike, items: ItemOrder) -> np.ndarray:
    """How often the row's item beat the column's."""
    return _in_order(as_wins(wins), items, is_labelled(wins))


def truth_in_order(truth: TableLike, items: ItemOrder) -> TensorLike:
    """The probability that the row's item truly beats the column's."""
    if isinstance(truth, Variable):
        return truth[:, None] < truth[None, :] if truth.type.ndim == 1 else truth
    return _in_order(as_tournament(truth), items, is_labelled(truth))


def comparisons_in_order(n: TableLike, items: ItemOrder) -> TensorLike:
    """How often each pair is compared: one number for all, or a symmetric table."""
    if isinstance(n, Variable):
        return n
    counts = np.asarray(n)
    if counts.ndim == 2:
        table = as_square_table(n, "n")
        refuse_cells(table, (table != table.T).to_numpy(), "n must be symmetric.")
        counts = _in_order(table, items, is_labelled(n))
    if np.any((counts < 0) | (np.floor(counts) != counts)):
        raise RankingError("n, the number of comparisons of each pair, must be whole and from 0.")
    return np.asarray(counts, np.int64)


def check_wins_add_up(wins: np.ndarray, n: TableLike, items: ItemOrder) -> None:
    """Check that the two items of each pair have n wins between them."""
    differs = np.triu(wins + wins.T != comparisons_in_order(n, items), 1)
    rule = "With the reverse entry it does not add up to n. Leave n out."
    refuse_cells(pd.DataFrame(wins, index=items, columns=items), differs, rule)


def _in_order(table: pd.DataFrame, items: ItemOrder, by_name: bool) -> np.ndarray:
    if items is not None and by_name:
        order = match_items(table.columns.tolist(), items)
        return table.to_numpy()[np.ix_(order, order)]
    if items is not None and len(items) != len(table):
        raise RankingError(f"Got {len(table)} items where the model has {len(items)}.")
    return table.to_numpy()
