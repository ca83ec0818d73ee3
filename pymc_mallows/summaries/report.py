"""One readable account of a prior, an exact posterior or a fit."""

import html
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.families.law import Estimate, RankingLaw
from pymc_mallows.summaries.conflict import Conflict, find_conflict
from pymc_mallows.summaries.diagnostics import MOST_SCALARS, describe_problems, diagnose
from pymc_mallows.summaries.fits import (
    SAMPLE_DIMS,
    SampledLaw,
    Source,
    as_law,
    holds_rankings,
    scalar_names,
)
from pymc_mallows.summaries.questions import interval_probability, point_estimate, rank_intervals

_MOST_ROWS = 60


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """The result of `summary`. It prints as text, and as tables in a notebook.

    Attributes
    ----------
    consensus : DataFrame
        A row for each item, best first: its ``rank``, ``mean_rank``, the interval from ``low``
        to ``high``, the probabilities ``p_rank`` of that rank and ``p_or_better`` of that rank or
        a better one, and for a fit ``ess``, ``r_hat`` and ``certain``.
    parameters : DataFrame
        The ``mean``, ``sd``, ``low`` and ``high`` of theta and other small variables, and for a
        fit their ``ess`` and ``r_hat``.
    problems : list of str
        Chains that have not converged, and conflict between the prior and the data.
    notes : list of str
        How to read the tables.
    conflict : Conflict or None
        The result of `prior_conflict`, where there is a prior to check.
    """

    consensus: pd.DataFrame
    parameters: pd.DataFrame
    problems: list[str]
    notes: list[str]
    conflict: Conflict | None

    def __repr__(self) -> str:
        parts = [
            f"{title}\n{table.to_string(max_rows=_MOST_ROWS, index_names=False)}"
            for title, table in self._tables()
        ]
        remarks = [*self.notes, *(f"Warning: {problem}" for problem in self.problems)]
        return "\n\n".join([*parts, "\n".join(textwrap.fill(text, 100) for text in remarks)])

    def _repr_html_(self) -> str:
        parts = [f"<p><b>Warning:</b> {html.escape(problem)}</p>" for problem in self.problems]
        for title, table in self._tables():
            parts += [
                f"<p><b>{title}</b></p>",
                table.to_html(max_rows=_MOST_ROWS, index_names=False),
            ]
        parts += [f"<p>{html.escape(note)}</p>" for note in self.notes]
        # The classes keep MathJax from reading the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _tables(self) -> list[tuple[str, pd.DataFrame]]:
        ranks = _as_text(self.consensus.drop(columns="certain", errors="ignore"), "{:.2f}")
        if "certain" in self.consensus:
            ranks.loc[self.consensus["certain"].to_numpy(), ["ess", "r_hat"]] = ["certain", ""]
        tables = [("Consensus", ranks), ("Parameters", _as_text(self.parameters, "{:.4g}"))]
        return [(title, table) for title, table in tables if len(table)]


def summary(
    source: Source,
    *,
    var_name: str | None = None,
    theta: float | None = None,
    method: str = "mean",
    ci_prob: float | None = None,
    prior: ConsensusPrior | None = None,
) -> Summary:
    """The consensus and the scalar parameters, with checks of convergence and of the prior.

    Parameters
    ----------
    source, var_name, theta
        As in `rank_probabilities`.
    method : {"mean", "map", "cumulative"}
        How the consensus is chosen, as in `consensus`.
    ci_prob : float, optional
        The probability of the equal-tailed intervals. By default ArviZ's.
    prior : ConsensusPrior, optional
        The prior of a hand-written model, to check against its data. The results of `fit` and
        `exact_posterior` carry their own.

    Returns
    -------
    Summary
        With the frames ``consensus`` and ``parameters``, and the list ``problems``.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> prior = pmm.ConsensusPrior([2, 1, 3], eta=0.5, items=["tuna", "eel", "egg"])
    >>> pmm.summary(prior).consensus["p_rank"].round(2).to_dict()
    {'eel': 0.74, 'tuna': 0.55, 'egg': 0.74}
    """
    law, ci_prob = as_law(source, var_name, theta), interval_probability(ci_prob)
    ranks = _rank_columns(law, method, ci_prob)
    parameters = {name: x._asdict() for name, x in law.estimates(ci_prob).items()}
    problems: list[str] = []
    notes = [f"low to high: {100 * ci_prob:.4g}% equal-tailed interval."]
    if isinstance(law, SampledLaw):
        checks = diagnose(law.variables)
        problems = describe_problems(source, checks)
        parameters = _parameter_rows(law.variables, checks, ci_prob)
        notes += _add_diagnostics(ranks, law, checks.get(law.var_name))
    conflict = find_conflict(law, prior)
    if conflict is not None and conflict.conflict:
        problems.append(
            f"{conflict} That can also lower theta. See how much it matters with prior_sensitivity."
        )
    elif conflict is not None:
        notes.append(str(conflict))
    elif prior is not None and law.data is None:
        notes.append("The fit's data were not found. Check with prior_conflict(prior, data).")
    return Summary(
        _best_first(ranks),
        pd.DataFrame.from_dict(parameters, orient="index"),
        problems,
        notes,
        conflict,
    )


def _rank_columns(law: RankingLaw, method: str, ci_prob: float) -> xr.Dataset:
    ranks, table = point_estimate(law, method), law.rank_probabilities
    intervals = rank_intervals(law, ci_prob).values
    place = ranks.values[..., None] - 1
    columns = {
        "rank": ranks.values,
        "mean_rank": law.mean_ranks.values,
        "low": intervals[..., 0],
        "high": intervals[..., 1],
        "p_rank": np.take_along_axis(table.values, place, -1)[..., 0],
        "p_or_better": np.take_along_axis(table.values.cumsum(-1), place, -1)[..., 0].clip(max=1),
    }
    return xr.Dataset({name: (ranks.dims, x) for name, x in columns.items()}, coords=ranks.coords)


def _add_diagnostics(ranks: xr.Dataset, law: SampledLaw, check: xr.Dataset | None) -> list[str]:
    """Add the columns of a fit, and return the notes that explain them."""
    if check is None or check["ess"].size != ranks["rank"].size:
        return []
    dims = ranks["rank"].dims
    check = check.transpose(*dims[:-1], ...)
    ranks["ess"], ranks["r_hat"] = (dims, check["ess"].values), (dims, check["r_hat"].values)
    several_chains = law.rho.sizes["chain"] > 1
    ranks["certain"] = dims, check["constant"].values & several_chains
    if not check["constant"].any():
        return []
    if several_chains:
        return ["certain: the item has this rank in every draw of every chain."]
    return [
        "Some ranks never moved. It takes a second chain to tell certain ranks from stuck ones."
    ]


def _best_first(ranks: xr.Dataset) -> pd.DataFrame:
    table = ranks.to_dataframe(dim_order=ranks["rank"].dims)
    batch = np.arange(len(table)) // ranks.sizes["item"]
    return table.iloc[np.lexsort((table["rank"], batch))]


def _parameter_rows(
    draws: xr.Dataset, checks: dict[str, xr.Dataset], ci_prob: float
) -> dict[str, dict[str, Any]]:
    rows = {}
    for name, variable in draws.data_vars.items():
        if variable.dims[:2] != SAMPLE_DIMS or variable.dtype.kind not in "biuf":
            continue
        if variable[0, 0].size > MOST_SCALARS or holds_rankings(variable):
            continue
        for entry, label in scalar_names(variable).items():
            values = variable[:, :, *entry].values.astype(float)
            with np.errstate(invalid="ignore"):
                low, high = np.quantile(values, [(1 - ci_prob) / 2, (1 + ci_prob) / 2])
                row = Estimate(values.mean(), (values - values[0, 0]).std(), low, high)._asdict()
            if name in checks:
                row |= {key: checks[str(name)][key].values[entry] for key in ("ess", "r_hat")}
            rows[label] = row
    return rows


def _as_text(table: pd.DataFrame, style: str) -> pd.DataFrame:
    styles = {"ess": "{:.0f}", "r_hat": "{:.2f}"}
    return table.apply(
        lambda column: column.map(
            ("{}" if column.dtype.kind == "i" else styles.get(str(column.name), style)).format
        )
    )
