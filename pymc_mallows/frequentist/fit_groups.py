"""Reading the groups of a fit, whether ``fit`` or a hand-written model made it."""

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.data import Rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.fit import Fit, stored_arguments


def required_group(idata: object, name: str, advice: str) -> xr.Dataset:
    """One group of a fit. ``advice`` tells the user what to do if it is missing."""
    if not isinstance(idata, xr.DataTree) or name not in idata.children:
        raise RankingError(f"The fit must be a DataTree with a {name} group. {advice}")
    return idata.children[name].to_dataset()


def group_or_empty(idata: xr.DataTree, name: str) -> xr.Dataset:
    return idata.children[name].to_dataset() if name in idata.children else xr.Dataset()


def fitted_distance(idata: xr.DataTree) -> str | None:
    """None unless ``fit`` made it."""
    arguments = stored_arguments(idata)
    return arguments.distance if arguments else None


def has_item_names(variable: xr.DataArray) -> bool:
    """Whether the last dimension is the user's, and not one that PyMC numbered 0, 1, ..."""
    return not str(variable.dims[-1]).startswith(f"{variable.name}_dim_")


def observed_table(
    idata: xr.DataTree, var_name: str | None = None
) -> Rankings | pd.DataFrame | np.ndarray:
    """The rankings that ``fit`` stored, or else the model's one observed table."""
    if Fit.holds_inputs(idata):
        stored = Fit(idata).data
        if not isinstance(stored, Rankings):
            raise RankingError("The fit has only mean ranks, which do not say who beat whom.")
        return stored
    observed = required_group(idata, "observed_data", "Or pass data=.")
    tables = [
        variable
        for name, variable in observed.items()
        if variable.ndim == 2 and var_name in (None, name)
    ]
    if len(tables) != 1:
        raise RankingError(f"The fit has {len(tables)} observed tables, not one. Pass data=.")
    (table,) = tables
    values = table.to_numpy()
    n_rows, n_columns = values.shape
    is_table_of_wins = n_rows == n_columns and not values.diagonal().any()
    if not is_table_of_wins and (values == 0).any():  # a rank that the answer does not fix
        raise RankingError("The fit holds only part of each incomplete answer. Pass data=.")
    return table.to_pandas() if has_item_names(table) else values
