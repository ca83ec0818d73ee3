"""The result of comparing mixtures of several sizes."""

from dataclasses import dataclass

import pandas as pd
import xarray as xr


@dataclass(frozen=True, repr=False, eq=False)
class ClusterComparison:
    """The result of `compare_clusters`.

    Attributes
    ----------
    table : DataFrame
        For each number of clusters: LOO's ``elpd`` and ``p``, the ``elpd_diff`` from the highest
        with its standard error ``dse``, the ``smallest`` cluster's mean weight, and whether the
        chains ``converged`` and LOO is ``reliable``.
    best : int
        The fewest clusters that come within two standard errors, or within 4, of the highest.
    fits : dict of int to xarray.DataTree
    """

    table: pd.DataFrame
    best: int
    fits: dict[int, xr.DataTree]

    def __repr__(self) -> str:
        table = self.table.to_string(float_format="{:.2f}".format)
        return f"{table}\n\nThe fewest clusters that predict about as well as any: {self.best}."
