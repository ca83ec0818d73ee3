"""The argument ``observed``."""

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import Dims, convert_dims
from pytensor.graph import Variable

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.data.items import match_items
from pymc_mallows.data.labelled import Items, by_name, checked_answers, first_names
from pymc_mallows.distributions.arguments.item_names import own_items
from pymc_mallows.distributions.arguments.item_orders import NamedOrder, check_same_order
from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.errors import RankingError

type ObservedLike = RanksLike | MeanRanks | None
type CheckedData = Rankings | MeanRanks | np.ndarray | Variable | None


def refuse_weights(data: Rankings, alternative: str) -> None:
    if data.is_weighted:
        raise RankingError(f"This distribution cannot use survey weights. Use {alternative}.")


def read_observed(observed: ObservedLike, items: Items | None) -> tuple[CheckedData, Items | None]:
    """Checked data, in the order of ``items`` where both have names, and the resulting items."""
    if observed is None:
        return None, items
    if not isinstance(observed, Variable):
        return checked_answers(observed, items)

    own = own_items(observed)
    if own is not None and items is not None and by_name(own, items):
        match_items(own, items)  # refuses other names
    of_data = NamedOrder(owner=repr(observed.name), items=own)
    check_same_order([of_data, NamedOrder(owner="the model", items=items)])
    return observed, first_names(items, own)


def with_axes_of_dims(ranks: np.ndarray, dims: Dims | None) -> np.ndarray:
    """Give a single ranking an axis for each of its dims. Leave several as they are."""
    if dims is None or ranks.size != ranks.shape[-1]:
        return ranks
    batch = [1] * (len(convert_dims(dims)) - 1)
    return ranks.reshape(*batch, -1)


def check_coords(shape: tuple[int, ...], dims: Dims | None) -> None:
    """Compare the shape of some data with the coords of their dims."""
    coords = pm.modelcontext(None).coords
    for dim, length in zip(reversed(convert_dims(dims) or ()), reversed(shape), strict=False):
        if coords.get(dim) is not None and len(coords[dim]) != length:
            raise RankingError(
                f"The data have {length} along {dim!r}, but the model's coords have "
                f"{len(coords[dim])}. Build the model with coords=data.coords."
            )
