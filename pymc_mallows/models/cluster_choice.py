"""How many clusters the data support."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.errors import RankingError
from pymc_mallows.models.clusters import check_clusters
from pymc_mallows.models.fitting import fit
from pymc_mallows.models.inputs import as_data
from pymc_mallows.models.leave_one_out import loo
from pymc_mallows.summaries.diagnostics import convergence_problems
from pymc_mallows.summaries.fits import draws_of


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


def compare_clusters(
    data: Any, clusters: Iterable[int] = (1, 2, 3, 4), **fit_kwargs: Any
) -> ClusterComparison:
    """Fit mixtures of several sizes, and compare how well they predict a new assessor.

    Parameters
    ----------
    data : Rankings, data frame or array
    clusters : iterable of int, default (1, 2, 3, 4)
    **fit_kwargs
        For `fit`.

    Returns
    -------
    ClusterComparison
        With a ``table``, the ``best`` number and the ``fits``.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> pmm.compare_clusters(data, [1, 2], random_seed=1, quiet=True).best
    2
    """
    data = as_data(data)
    if not isinstance(clusters, Iterable) or not (clusters := list(clusters)):
        raise RankingError("clusters lists the numbers to compare, as in clusters=range(1, 5).")
    sizes = sorted({check_clusters(size, data) for size in clusters})
    options: dict[str, Any] = fit_kwargs | {"compute_convergence_checks": False}
    fits = {size: fit(data, clusters=size, **options) for size in sizes}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Pareto k")  # the table says so
        scores = [loo(idata, progressbar=not options.get("quiet")) for idata in fits.values()]

    terms = np.array([score.elpd_i.values for score in scores])
    gaps = terms - terms[terms.sum(axis=1).argmax()]
    weights = [draws_of(idata).get("weights") for idata in fits.values()]
    columns = {
        "elpd": terms.sum(axis=1),
        "p": [score.p for score in scores],
        "elpd_diff": gaps.sum(axis=1),
        "dse": np.sqrt(gaps.shape[1] * gaps.var(axis=1)),
        "smallest": [1.0 if w is None else w.values.mean(axis=(0, 1)).min() for w in weights],
        "converged": [not convergence_problems(idata) for idata in fits.values()],
        "reliable": [not score.warning for score in scores],
    }
    table = pd.DataFrame(columns, index=pd.Index(sizes, name="clusters"))
    close = -table["elpd_diff"] <= np.maximum(2 * table["dse"], 4)
    if doubtful := table.index[~table["converged"] | (close & ~table["reliable"])].tolist():
        warnings.warn(
            f"With clusters={doubtful} the chains have not converged or LOO is unreliable, so "
            "those rows are rough. Take more draws, or see summary(result.fits[clusters]).",
            stacklevel=2,
        )
    return ClusterComparison(table, sizes[int(close.argmax())], fits)
