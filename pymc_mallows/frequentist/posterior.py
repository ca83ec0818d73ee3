"""A test's result over the posterior of phi."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label, listed
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.choice import MIN_PHI, check_model, choose, question_of
from pymc_mallows.frequentist.procedures import RatioTest
from pymc_mallows.frequentist.run import tested_items
from pymc_mallows.frequentist.tally import tally

_CAUTION = (
    "A sensitivity analysis, not a p-value: what the test would report if phi were known to equal "
    "this draw. The draws come from the same data, so no error rate is guaranteed."
)


def group(idata: Any, name: str, way_out: str) -> xr.Dataset:
    """One group of a fit."""
    if not isinstance(idata, xr.DataTree) or name not in idata.children:
        raise RankingError(f"The fit must be a DataTree with a {name} group. {way_out}")
    return idata.children[name].to_dataset()


def observed_table(idata: Any, var_name: str | None = None) -> Any:
    """The rankings that ``fit`` stored, or else the model's one observed table."""
    if isinstance(idata, xr.DataTree) and "rankings" in idata.children:
        stored = idata.children["rankings"].to_dataset()
        if "mean_ranks" in stored:
            raise RankingError("The fit has only mean ranks, which do not say who beat whom.")
        return Rankings.from_dataset(stored)
    observed = group(idata, "observed_data", "Or pass data=.")
    tables = [v for name, v in observed.items() if v.ndim == 2 and var_name in (None, name)]
    if len(tables) != 1:
        raise RankingError(f"The fit has {len(tables)} observed tables, not one. Pass data=.")
    values = tables[0].to_numpy()
    is_wins = values.shape[0] == values.shape[1] and not values.diagonal().any()
    if not is_wins and not values.all():
        raise RankingError("The fit holds only part of each incomplete answer. Pass data=.")
    unnamed = str(tables[0].dims[-1]).startswith(f"{tables[0].name}_dim_")  # PyMC's 0, 1, ...
    return values if unnamed else tables[0].to_pandas()


def _phi_draws(idata: Any, phi: Any) -> xr.DataArray:
    posterior = group(idata, "posterior", "Pass the result of fit or pm.sample.")
    distance = idata.attrs.get("distance")
    if distance not in (None, "kendall"):
        raise RankingError(
            f"A fit with the {distance} distance has no phi. phi is the odds of swapping two "
            "neighbours, which only Kendall's distance makes the same for every swap, so this "
            "theta does not convert to one. Refit with distance='kendall', use the tests without "
            "phi, or check this fit with add_test_statistics."
        )
    if phi is None and distance is not None and "theta" in posterior:
        phi = np.exp(-posterior["theta"])
    elif phi is None or isinstance(phi, str):
        if (phi or "phi") not in posterior:
            raise RankingError(
                f"The posterior has no {phi or 'phi'!r}, only {listed(posterior)}. If the model "
                "uses Kendall's distance, pass phi=np.exp(-idata.posterior['theta']). Under any "
                "other, such as the default Spearman, theta does not convert to a phi."
            )
        phi = posterior[phi or "phi"]
    if (
        not isinstance(phi, xr.DataArray)
        or set(phi.dims) != {"chain", "draw"}
        or (distance is not None and "weights" in posterior)
    ):
        raise RankingError(
            "The tests need one phi for all assessors, with the dims chain and draw. For clusters "
            "or groups, use the tests without phi."
        )
    if not ((phi >= 0) & (phi <= 1)).all():
        raise RankingError("Some draws of phi are outside 0 to 1. Pass exp(-theta), not theta.")
    return phi


def add_phi_sensitivity(
    idata: xr.DataTree,
    test: Any,
    item: Label | None = None,
    *,
    data: Any = None,
    phi: str | xr.DataArray | None = None,
    model: str = "kendall",
    method: str = "auto",
    above: Any = None,
    name: str = "sensitivity",
) -> xr.DataTree:
    """Evaluate a test at each posterior draw of phi, and add the results to the posterior.

    This is a sensitivity analysis, not a p-value. It shows how far a conclusion rests on the phi
    assumed. The draws come from the same data, so no error rate is guaranteed.

    Parameters
    ----------
    idata : xarray.DataTree
        A fit of the Kendall or Condorcet model. It is changed in place, and returned.
    test : function or str
        :func:`winner_test`, :func:`nonwinner_test` or :func:`not_last_test`, or its name.
    item : label, optional
        By default every item, along the dimension ``tested_item``.
    data : optional
        By default the fit's own.
    phi : str or xarray.DataArray, optional
        The variable that holds phi, or its draws. By default ``exp(-theta)`` for a result of
        ``fit``, and the variable ``phi`` otherwise. Theorem 8 rounds it to three digits.
    model, method, above
        As for the test.
    name : str, default "sensitivity"
        The new variable: the tail probability that the test would report at each draw.
        ``log_<name>`` holds its logarithm.

    Examples
    --------
    >>> import arviz as az, numpy as np
    >>> from pymc_mallows.frequentist import add_phi_sensitivity, winner_test
    >>> idata = az.from_dict({"posterior": {"phi": np.array([[0.25, 0.5]])}})
    >>> idata = add_phi_sensitivity(idata, winner_test, 1, data=[[1, 2, 3]] * 2)
    >>> idata.posterior["sensitivity"].round(3).values
    array([[0.04 , 0.111]])
    """
    check_model(model)
    draws = _phi_draws(idata, phi)
    counted = tally(observed_table(idata) if data is None else data, model)
    procedure = choose(question_of(test), counted.items, 0.5, model, method, above)
    procedure.check(counted)
    indices, values = tested_items(procedure, item), np.maximum(draws.to_numpy().ravel(), MIN_PHI)
    if isinstance(procedure, RatioTest):  # each phi needs a law of its own, which is costly
        values = np.minimum([float(f"{value:.3g}") for value in values], 0.999)
    distinct, inverse = np.unique(values, return_inverse=True)
    procedures = (dataclasses.replace(procedure, phi=value) for value in distinct.tolist())
    logs = np.array([[at.weigh(counted, i).log_pvalue for i in indices] for at in procedures])
    labels = pd.Index([counted.items[index] for index in indices])
    result = xr.DataArray(
        logs[inverse].reshape(*draws.shape, -1),
        {dim: draws[dim] for dim in draws.dims} | {"tested_item": labels.tolist()},
        (*draws.dims, "tested_item"),
    )
    if item is not None:
        result = result.squeeze("tested_item", drop=True)
    attrs = {"description": _CAUTION, "test": procedure.words(indices[0]).name}
    added: dict[str, Any] = {name: np.exp(result), f"log_{name}": result}
    posterior = group(idata, "posterior", "").drop_vars(added, errors="ignore")
    idata["posterior"] = posterior.assign({k: v.assign_attrs(attrs) for k, v in added.items()})
    return idata
