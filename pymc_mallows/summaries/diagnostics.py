"""Whether chains have converged, for variables that may hold thousands of nearly certain ranks."""

import math
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from pymc_mallows.data.limits import MAX_ITEMS
from pymc_mallows.families.mallows.family import THETA
from pymc_mallows.numerics.blocks import blocks
from pymc_mallows.summaries.chain_statistics import plain_statistics, rank_normalised_statistics
from pymc_mallows.summaries.draws import holds_rankings, is_sampled_number
from pymc_mallows.summaries.fit import Draws, Fit

# PyMC's own limits.
MAX_R_HAT = 1.01
ESS_PER_CHAIN = 100
FEWEST_DRAWS = 100
_MOST_AT_MAX_TREE_DEPTH = 0.05  # of a chain's draws

FALSE_ALARM_RATE = 1e-3  # for each variable with many entries
MOST_ENTRIES = MAX_ITEMS  # of a larger variable, such as latent rankings, an even spread is checked
_MOST_AT_FIXED_LIMITS = 10  # entries; the limits for more are widened
_FEWEST_DRAWS_TO_MEASURE = 8
_ENTRIES_NAMED = 3  # in a message
_CELLS_PER_BLOCK = 2**16  # since a block has about ten working arrays

# Added to the variance of a rank. A rank that leaves its place a handful of times has a wild
# R-hat and ESS, though its probabilities are known to a hundredth.
_RANK_VARIANCE_FLOOR = 0.05
_SEVERAL_MODES = 1.1  # an R-hat that short chains alone seldom explain


class Check(NamedTuple):
    """Of one variable. The arrays have the shape of one draw.

    ``r_hat`` and ``ess`` are NaN for an entry with draws that are not finite.
    """

    variable: xr.DataArray  # the entries that were checked
    r_hat: np.ndarray
    r_hat_limit: np.ndarray
    ess: np.ndarray
    ess_limit: float
    constant: np.ndarray


class _Limits(NamedTuple):
    r_hat: np.ndarray  # the highest, for each entry
    ess: float  # the lowest


def convergence_problems(idata: Draws) -> list[str]:
    """What is wrong with the chains of a fit, in words. Empty if nothing is.

    A rank that has the same constant value in all chains is certain, and is no problem.

    Examples
    --------
    >>> import numpy as np, xarray as xr
    >>> stuck = np.repeat([[[1, 2]], [[2, 1]]], 500, axis=1)
    >>> fit = xr.Dataset({"rho": (("chain", "draw", "item"), stuck)})
    >>> convergence_problems(fit)[0][:26]
    'The chains disagree on rho'
    """
    fit = Fit(idata)
    return describe_problems(fit, diagnose(fit.draws))


def diagnose(draws: xr.Dataset) -> dict[str, Check]:
    """Continuous variables get ArviZ's rank-normalised R-hat and bulk ESS."""
    if draws.sizes["draw"] < _FEWEST_DRAWS_TO_MEASURE:
        return {}
    return {
        str(name): _check(variable)
        for name, variable in draws.data_vars.items()
        if is_sampled_number(variable) and variable.size
    }


def describe_problems(fit: Fit, checks: dict[str, Check]) -> list[str]:
    """Put the results of `diagnose`, and the sampler's own complaints, into words."""
    sample_stats = fit.sample_stats
    problems = [] if sample_stats is None else _sampler_problems(sample_stats)
    n_draws = fit.draws.sizes["draw"]
    if n_draws < FEWEST_DRAWS:
        problems.append(
            f"{n_draws} draws a chain are too few to check. Take {FEWEST_DRAWS} or more."
        )
    placeholders = fit.placeholders
    for name, check in checks.items():
        problem = _worst_problem(name, check, n_draws, placeholders)
        if problem is not None:
            problems.append(problem)
    if any(map(_has_different_clusters, checks.values())):
        problems.append(
            "The chains found different clusters. If they are from a hand-written model, call "
            "align_clusters first. Otherwise several groupings fit: try fewer clusters, or priors "
            "that say what each one is."
        )
    # Any other constant may be a deterministic, and without MCMC this one may be known.
    precision = checks.get(THETA.name)
    if sample_stats is not None and precision is not None and precision.constant.all():
        problems.append("theta never moved from its starting value. Check its prior and its step.")
    return problems


def _sampler_problems(sample_stats: xr.Dataset) -> list[str]:
    """What PyMC says of NUTS, in its words but without loading it."""
    problems = []
    n_divergences = int(sample_stats["diverging"].sum()) if "diverging" in sample_stats else 0
    if n_divergences:
        count = "was 1 divergence" if n_divergences == 1 else f"were {n_divergences} divergences"
        problems.append(f"There {count} after tuning. Increase `target_accept` or reparameterize.")
    if "reached_max_treedepth" in sample_stats:
        shares = sample_stats["reached_max_treedepth"].mean("draw")
        if "chain" not in shares.dims:
            shares = shares.expand_dims("chain")
        problems += [
            f"Chain {chain} reached the maximum tree depth. Increase `max_treedepth`, increase "
            "`target_accept` or reparameterize."
            for chain in shares["chain"].values
            if (shares.sel(chain=chain) > _MOST_AT_MAX_TREE_DEPTH).any()
        ]
    return problems


def _worst_problem(
    name: str, check: Check, n_draws: int, placeholders: Collection[Hashable]
) -> str | None:
    def entries(is_bad: np.ndarray, severity: np.ndarray) -> str:
        return _name_entries(check.variable, is_bad, severity, placeholders)

    not_finite = np.isnan(check.r_hat)
    if not_finite.any():
        return f"Some draws of {name}{entries(not_finite, not_finite)} are not finite."

    disagree = check.r_hat > check.r_hat_limit
    if disagree.any():
        worst = check.r_hat.max()
        how = f"R-hat up to {worst:.3f}" if worst < np.inf else "each is stuck at its own value"
        return (
            f"The chains disagree on {name}{entries(disagree, check.r_hat)}: {how}. Do not trust "
            "these results. Sample for longer, and look for several modes with az.plot_trace."
        )

    slow = (check.ess < check.ess_limit) & ~check.constant
    if n_draws >= FEWEST_DRAWS and slow.any():
        return (
            f"The effective sample size of {name}{entries(slow, -check.ess)} is as low as "
            f"{check.ess.min():.0f}, under {ESS_PER_CHAIN} a chain. Take more draws."
        )
    return None


def _has_different_clusters(check: Check) -> bool:
    return "cluster" in check.variable.dims and bool((check.r_hat > _SEVERAL_MODES).any())


def _name_entries(
    variable: xr.DataArray,
    is_bad: np.ndarray,
    severity: np.ndarray,
    placeholders: Collection[Hashable],
) -> str:
    """The worst entries in brackets, or nothing for a scalar. Placeholders are only counted."""
    if not is_bad.ndim:
        return ""
    like = variable.isel(chain=0, draw=0, drop=True)
    bad = like.copy(data=severity.astype(float)).to_series()[is_bad.ravel()]
    named = bad
    if "item" in like.dims:
        named = bad[~pd.Index(bad.index.get_level_values("item")).isin(placeholders)]
    if named.empty:
        return f" ({len(bad):,} of the items that nobody listed)"
    worst = named.nlargest(_ENTRIES_NAMED).index
    names = ", ".join(map(str, worst))
    return (
        f" ({names} and {len(bad) - len(worst):,} more)" if len(bad) > len(worst) else f" ({names})"
    )


def _check(variable: xr.DataArray) -> Check:
    is_discrete = variable.dtype.kind != "f" or holds_rankings(variable)
    variable = _thin_entries(variable)
    n_chains, n_draws, *shape = variable.shape
    values = variable.values.reshape(n_chains, n_draws, -1)
    n_entries = values.shape[-1]
    constant = np.empty(n_entries, bool)
    r_hat = np.full(n_entries, np.nan)
    ess = np.full(n_entries, np.nan)
    least_ess = np.full(n_entries, np.nan)
    for block in blocks(n_entries, n_chains * n_draws, _CELLS_PER_BLOCK):
        chains = np.ascontiguousarray(np.moveaxis(values[..., block], -1, 0))
        least = chains.min(axis=(1, 2))
        most = chains.max(axis=(1, 2))
        constant[block] = least == most
        moving = np.flatnonzero(np.isfinite(least) & np.isfinite(most) & ~constant[block])
        if not moving.size:
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            if is_discrete:
                found = plain_statistics(chains[moving], _RANK_VARIANCE_FLOOR)
            else:
                found = rank_normalised_statistics(chains[moving])
        r_hat[block.start + moving] = found.r_hat
        ess[block.start + moving] = found.ess
        least_ess[block.start + moving] = found.least_ess
    r_hat[constant] = 1.0
    ess[constant] = n_chains * n_draws

    limits = _Limits(r_hat=np.full(n_entries, MAX_R_HAT), ess=float(ESS_PER_CHAIN * n_chains))
    if is_discrete or n_entries > _MOST_AT_FIXED_LIMITS:
        limits = _widen(limits, least_ess, max(int((~constant).sum()), 1), n_chains, n_draws)
    return Check(
        variable=variable,
        r_hat=r_hat.reshape(shape),
        r_hat_limit=limits.r_hat.reshape(shape),
        ess=ess.reshape(shape),
        ess_limit=limits.ess,
        constant=constant.reshape(shape),
    )


def _widen(limits: _Limits, ess: np.ndarray, n_tested: int, n_chains: int, n_draws: int) -> _Limits:
    """Limits that the worst of many healthy entries does not pass by chance.

    Between healthy half chains the variance of the means is chi-squared, and the estimate of the
    ESS is noisy too.
    """
    n_halves = 2 * n_chains
    variance_ratio = special.chdtri(n_halves - 1, FALSE_ALARM_RATE / n_tested) / (n_halves - 1)
    plausible_ess = np.clip(ess, limits.ess, n_chains * n_draws + limits.ess)
    r_hat_by_chance = np.sqrt(1 + (variance_ratio - 1) * n_halves / plausible_ess)
    ess_noise = np.sqrt(32 * np.log(n_tested) / limits.ess)  # relative, of the worst entry
    return _Limits(r_hat=np.fmax(limits.r_hat, r_hat_by_chance), ess=limits.ess / (1 + ess_noise))


def _thin_entries(variable: xr.DataArray) -> xr.DataArray:
    stride = math.ceil(math.prod(variable.shape[2:]) / MOST_ENTRIES)
    if stride == 1:
        return variable
    longest_dim = max(variable.dims[2:], key=lambda dim: variable.sizes[dim])
    return variable.isel({longest_dim: slice(None, None, stride)})
