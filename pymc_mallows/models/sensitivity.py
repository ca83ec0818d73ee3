"""How much the prior on the consensus mattered."""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import SPEARMAN, get_distance
from pymc_mallows.models.exact import exact_posterior
from pymc_mallows.models.fitting import check_sample_keywords, fit
from pymc_mallows.models.inputs import ThetaPrior, as_data, match_prior
from pymc_mallows.numerics.checks import check_amount
from pymc_mallows.summaries.report import summary

_MULTIPLES = np.array([0, 0.25, 0.5, 1, 2, 4])


def prior_sensitivity(
    data: Any,
    prior: ConsensusPrior,
    strengths: Iterable[float] | None = None,
    *,
    theta_prior: ThetaPrior = "jeffreys",
    distance: str = "spearman",
    ci_prob: float | None = None,
    **sample_kwargs: Any,
) -> pd.DataFrame:
    """The posterior under the same expert's opinion, held more and less strongly.

    Each row is exact where `exact_posterior` can give it, and comes from `fit` otherwise.

    Parameters
    ----------
    data, prior, theta_prior, distance, **sample_kwargs
        As for `fit`.
    strengths : list of float, optional
        Values of the prior's ``n0``, or of its ``eta`` if it has that. By default from 0 to four
        times its own.
    ci_prob : float, optional
        The probability of theta's interval. By default ArviZ's.

    Returns
    -------
    DataFrame
        A row for each strength. ``table["theta"]`` has its mean, sd and interval;
        ``table["rank"]`` and ``table["mean_rank"]`` have a column for each item; and
        ``table["conflict_pvalue"]`` is that of `prior_conflict`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.MeanRanks({"tuna": 1.5, "eel": 2.0, "egg": 2.5}, n_assessors=10)
    >>> prior = pmm.elicit.from_ranking(["eel", "tuna", "egg"], n0=5)
    >>> pmm.prior_sensitivity(data, prior, [0, 2, 20])["rank"]["tuna"].tolist()
    [1, 1, 2]
    """
    check_sample_keywords(sample_kwargs)  # an exact row would pass over them
    if sample_kwargs.get("clusters", 1) != 1:
        raise RankingError("prior_sensitivity is for one consensus. Leave out clusters=.")
    data, measure = as_data(data), get_distance(distance)
    matched = match_prior(prior, data.items)
    if matched is None:
        raise RankingError("prior_sensitivity varies the strength of a ConsensusPrior. Pass one.")
    initial = matched.initial
    kind = "eta" if initial.n0 is None else "n0"
    if strengths is None:
        typical = data.n_assessors / 4 if kind == "n0" else 1 / data.n_items
        strengths = _MULTIPLES * (getattr(initial, kind) or typical)
    values = sorted(
        {
            check_amount(value, kind)
            for value in np.ravel(list(strengths) if np.iterable(strengths) else strengths).tolist()
        }
    )
    if not values:
        raise RankingError(f"strengths is empty. Give some values of {kind}, such as [0, 1, 5].")

    rows = []
    for value in values:
        varied = ConsensusPrior(initial.rho0, items=data.items, **{kind: value})  # type: ignore[arg-type]
        if matched.seen is not None:
            varied = varied.update(matched.seen)
        posterior = _posterior(data, varied, theta_prior, measure.name, sample_kwargs)
        result = summary(posterior, ci_prob=ci_prob)
        theta = result.parameters.loc["theta", ["mean", "sd", "low", "high"]]
        row = {("theta", name): number for name, number in theta.items()}
        row["conflict_pvalue", ""] = 1.0 if result.conflict is None else result.conflict.pvalue
        for column in ("rank", "mean_rank"):
            row |= {(column, item): result.consensus[column].loc[item] for item in data.items}
        rows.append(row)
    table = pd.DataFrame(rows, pd.Index(values, name=kind))
    return table.set_axis(pd.MultiIndex.from_tuples(rows[0]), axis=1)


def _posterior(
    data: Any,
    prior: ConsensusPrior,
    theta_prior: ThetaPrior,
    distance: str,
    sample_kwargs: dict[str, Any],
) -> Any:
    if get_distance(distance) == SPEARMAN and not sample_kwargs.get("mistakes"):
        # `fit` raises again if the refusal is the input's fault.
        with contextlib.suppress(RankingError):
            return exact_posterior(data, prior=prior, theta_prior=theta_prior)
    options: dict[str, Any] = {"quiet": True} | sample_kwargs
    return fit(data, prior=prior, theta_prior=theta_prior, distance=distance, **options)
