"""The group in which ArviZ looks for a fit's data."""

import xarray as xr

from pymc_mallows.data import Rankings
from pymc_mallows.data.codes import narrow
from pymc_mallows.data.limits import is_listable
from pymc_mallows.data.rows import is_numbered
from pymc_mallows.data.storage import COMPRESSED

OBSERVED = "R"  # the name of the observed variable in a result of ``fit``

_MOST_PLAIN_CELLS = 4_000_000  # of an observed table that is laid out as PyMC would


def observed_data_group(data: Rankings) -> xr.Dataset:
    """It holds ``R``, the stated ranks of each assessor.

    If they are too many, it has a row for each distinct answer, and the coordinate ``count``.
    Where a large table would be nearly all blank, as for pairs and short lists, it has only that.
    """
    if data.answers.is_listed and len(data) * data.n_items > _MOST_PLAIN_CELLS:
        return xr.Dataset(coords={"count": ("answer", data.answer_counts)})
    if not is_listable(len(data), data.n_items):
        counted = {"item": list(data.items), "count": ("answer", data.answer_counts)}
        ranks = data.observations.stated_ranks()
        return xr.Dataset({OBSERVED: (("answer", "item"), ranks)}, counted)
    dims = ("assessor", "item")
    coords = data.coords
    if len(data) * data.n_items <= _MOST_PLAIN_CELLS:
        return xr.Dataset({OBSERVED: (dims, data.stated_ranks())}, coords)
    if is_numbered(data.assessors):
        del coords["assessor"]  # xarray selects by position then, and writes no labels
    # The type holds a squared rank, so that a distance between two rows does not overflow.
    ranks = narrow(data.distinct_ranks(), data.n_items**2 + 1)[data.answer_codes]
    return xr.Dataset({OBSERVED: xr.Variable(dims, ranks, encoding=COMPRESSED)}, coords)
