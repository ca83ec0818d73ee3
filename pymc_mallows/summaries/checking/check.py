"""The full check of a fit, and the quick one that a summary makes."""

import numbers
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
import xarray as xr

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw, Seed
from pymc_mallows.summaries.checking.findings import advise, compare, describe_worst
from pymc_mallows.summaries.checking.gaps import LEVEL
from pymc_mallows.summaries.checking.replicates import Effort
from pymc_mallows.summaries.checking.result import FitCheck
from pymc_mallows.summaries.fit import Fit
from pymc_mallows.summaries.reading import read_fit
from pymc_mallows.summaries.sampled_law import SampledLaw, Source

if TYPE_CHECKING:
    import pymc as pm

_FULL = Effort(draws=200, cells=50_000, item_pairs=5_000, own_parameters=200)
_QUICK = Effort(draws=24, cells=10_000, item_pairs=300, own_parameters=50)
_FEWEST_DRAWS = round(1 / LEVEL)  # or no p-value could reach the level

# An exact posterior compiles nothing to draw with, and so few assessors seldom repay that.
_FEWEST_ASSESSORS_FOR_EXACT_DRAWS = 20


@runtime_checkable
class _Exact(Protocol):
    """What is needed of an ``ExactPosterior``, which belongs to a higher layer."""

    data: Rankings | MeanRanks

    @property
    def theta_sd(self) -> float: ...

    def sample(self, draws: int, *, chains: int, random_seed: Seed) -> xr.DataTree: ...


def check_fit(
    idata: Source,
    *,
    model: "pm.Model | None" = None,
    var_name: str | None = None,
    draws: int = _FULL.draws,
    random_seed: Seed = 0,
) -> FitCheck:
    """Check whether the fitted model describes its data, and say how far off it is.

    The survey is repeated under draws from the model's own posterior, and each assessor is asked
    what they were really asked. The real answers are compared with the repeats on first places,
    pairwise wins, the spread of the distances between assessors, and answers that are far too
    common. Survey weights count in all of these. Large data are checked on a random sample.

    Parameters
    ----------
    idata : xarray.DataTree, or the result of `exact_posterior`
    model : pymc.Model, optional
        Needed, or taken from the context, unless ``idata`` came from ``fit``.
    var_name : str, optional
        The observed variable, or its consensus, if the model has several.
    draws : int, default 200
        Repeats of the survey, at least 100. Most p-values cannot be under 1 / (draws + 1).
    random_seed : int or numpy.random.Generator, default 0

    Returns
    -------
    FitCheck
        With ``passes``, the frames ``table``, ``first_places``, ``pairwise_wins``, ``distances``
        and ``common_answers``, and ``advice``.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> camps = pmm.Rankings.from_ranks([[1, 2, 3, 4], [4, 3, 2, 1]], counts=[60, 40])
    >>> check = pmm.check_fit(pmm.exact_posterior(camps))
    >>> check.passes, check.table.loc["spread of distances", "misfit"]
    (False, 'large')
    """
    if not isinstance(draws, numbers.Integral) or draws < _FEWEST_DRAWS:
        raise RankingError(f"draws is a whole number from {_FEWEST_DRAWS} up, not {draws!r}.")
    if isinstance(idata, RankingLaw | Fit):
        if model is not None:
            raise RankingError("model= applies only to the draws of a PyMC model. Leave it out.")
    else:
        idata = read_fit(idata, model, var_name, [lambda fit: fit.has_family])
    rng = np.random.default_rng(random_seed)
    fit = _as_fit(idata, draws, rng)
    findings = compare(fit, _FULL._replace(draws=draws), rng)
    failed = findings.failed
    return FitCheck(findings, advise(fit, findings, failed) if failed else None)


def misfit_line(source: RankingLaw | Fit) -> str | None:
    """A line on the worst misfit and what to try, if that is both large and clearly real.

    The seed is fixed. Whatever cannot be checked gets None.
    """
    if isinstance(source, _Exact) and source.data.n_assessors < _FEWEST_ASSESSORS_FOR_EXACT_DRAWS:
        return None
    rng = np.random.default_rng(0)
    try:
        fit = _as_fit(source, _FULL.draws, rng)
        if not fit.has_posterior:
            return None
        findings = compare(fit, _QUICK, rng)
    except RankingError:
        return None
    suspects = {name: gap for name, gap in findings.gaps.items() if gap.is_large}
    large = {name: gap for name, gap in suspects.items() if gap.is_beyond_doubt}
    is_small = not findings.is_sample and not findings.has_many_items
    if not large and is_small and any(gap.is_extreme for gap in suspects.values()):
        # In a small survey chance is large too. More repeats settle it, and are cheap there.
        findings = compare(fit, _QUICK._replace(draws=_FULL.draws), rng)
        gaps = findings.gaps
        large = {name: gap for name, gap in gaps.items() if gap.is_large and gap.is_extreme}
    if not large:
        return None
    return (
        f"The model fits poorly: {describe_worst(findings, large)}. "
        f"{advise(fit, findings, large)} check_fit says more."
    )


def _as_fit(source: RankingLaw | Fit, draws: int, rng: np.random.Generator) -> Fit:
    """The fit behind a law, if it has all that a check needs."""
    if isinstance(source, SampledLaw):
        fit = source.fit
    elif isinstance(source, Fit):
        fit = source
    elif isinstance(source, _Exact):
        # Its own answers are at hand, and need not be read back from the draws.
        observations = source.data.observations if isinstance(source.data, Rankings) else None
        fit = Fit(source.sample(draws, chains=1, random_seed=rng), observations=observations)
    else:
        raise RankingError(
            "A prior has no data to describe. Pass a fit, or use prior_conflict(prior, data)."
        )
    if fit.has_mean_ranks:
        raise RankingError(
            "The check needs the assessors' own answers. Mean ranks do not show first places, "
            "wins or camps. Fit the answers, if you have them."
        )
    fit.check_parameters()
    return fit
