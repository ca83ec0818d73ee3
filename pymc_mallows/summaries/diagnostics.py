"""Whether chains have converged, for variables that may hold a thousand nearly certain ranks."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import special

from pymc_mallows.families.mallows.family import THETA
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.summaries.chain_statistics import arviz_statistics, bulk_statistics
from pymc_mallows.summaries.draws import holds_rankings, is_sampled_number
from pymc_mallows.summaries.fit import Draws, Fit

# PyMC's own limits.
MAX_R_HAT = 1.01
ESS_PER_CHAIN = 100
FEWEST_DRAWS = 100
_MOST_AT_MAX_TREE_DEPTH = 0.05  # of a chain's draws

FALSE_ALARM_RATE = 1e-3  # for each variable with many entries
MOST_SCALARS = 50  # a larger variable is checked in bulk, and is not listed by `summary`
MOST_ENTRIES = 20_000  # of a larger one, such as latent rankings, an even spread is checked
_MOST_AT_FIXED_LIMITS = 10  # entries; the limits for more are widened
_FEWEST_DRAWS_TO_MEASURE = 8
_ENTRIES_NAMED = 3  # in a message

# Added to the variance of a rank. A rank that leaves its place a handful of times has a wild
# R-hat and ESS, though its probabilities are known to a hundredth.
_RANK_VARIANCE_FLOOR = 0.05
_SEVERAL_MODES = 1.1  # an R-hat that short chains alone seldom explain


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


def diagnose(draws: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each variable's ``r_hat``, ``r_hat_limit``, ``ess``, ``ess_limit`` and ``constant``.

    The first and the third are NaN for an entry with draws that are not finite.
    """
    if draws.sizes["draw"] < _FEWEST_DRAWS_TO_MEASURE:
        return {}
    return {
        str(name): _check(variable)
        for name, variable in draws.data_vars.items()
        if is_sampled_number(variable) and variable.size
    }


def describe_problems(fit: Fit, checks: dict[str, xr.Dataset]) -> list[str]:
    """Put the results of `diagnose`, and the sampler's own complaints, into words."""
    sample_stats = fit.sample_stats
    problems = [] if sample_stats is None else _sampler_problems(sample_stats)
    n_draws = fit.draws.sizes["draw"]
    if n_draws < FEWEST_DRAWS:
        problems.append(
            f"{n_draws} draws a chain are too few to check. Take {FEWEST_DRAWS} or more."
        )
    for name, check in checks.items():
        problem = _worst_problem(name, check, n_draws)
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
    if sample_stats is not None and precision is not None and precision["constant"].all():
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


def _worst_problem(name: str, check: xr.Dataset, n_draws: int) -> str | None:
    r_hat = check["r_hat"]
    not_finite = r_hat.isnull()
    if not_finite.any():
        return f"Some draws of {name}{_name_entries(not_finite, not_finite)} are not finite."

    disagree = r_hat > check["r_hat_limit"]
    if disagree.any():
        worst = float(r_hat.max())
        how = f"R-hat up to {worst:.3f}" if worst < np.inf else "each is stuck at its own value"
        return (
            f"The chains disagree on {name}{_name_entries(disagree, r_hat)}: {how}. Do not trust "
            "these results. Sample for longer, and look for several modes with az.plot_trace."
        )

    ess = check["ess"]
    slow = (ess < check["ess_limit"]) & ~check["constant"]
    if n_draws >= FEWEST_DRAWS and slow.any():
        return (
            f"The effective sample size of {name}{_name_entries(slow, -ess)} is as low as "
            f"{float(ess.min()):.0f}, under {ESS_PER_CHAIN} a chain. Take more draws."
        )
    return None


def _has_different_clusters(check: xr.Dataset) -> bool:
    return "cluster" in check.dims and bool((check["r_hat"] > _SEVERAL_MODES).any())


def _name_entries(is_bad: xr.DataArray, severity: xr.DataArray) -> str:
    """The worst entries in brackets, or nothing for a scalar."""
    if not is_bad.ndim:
        return ""
    bad = severity.astype(float).to_series()[is_bad.values.ravel()]
    names = ", ".join(map(str, bad.nlargest(_ENTRIES_NAMED).index))
    if len(bad) > _ENTRIES_NAMED:
        return f" ({names} and {len(bad) - _ENTRIES_NAMED:,} more)"
    return f" ({names})"


def _check(variable: xr.DataArray) -> xr.Dataset:
    is_discrete = variable.dtype.kind != "f" or holds_rankings(variable)
    in_bulk = is_discrete or variable[0, 0].size > MOST_SCALARS
    variance_floor = _RANK_VARIANCE_FLOOR if is_discrete else 0.0
    variable = _thin_entries(variable)
    n_chains, n_draws = variable.shape[:2]
    values = variable.values.reshape(n_chains, n_draws, -1)
    least = values.min(axis=(0, 1))
    most = values.max(axis=(0, 1))
    constant = least == most
    moving = np.flatnonzero(np.isfinite(least) & np.isfinite(most) & ~constant)

    r_hat = np.where(constant, 1.0, np.nan)
    ess = np.where(constant, n_chains * n_draws, np.nan)
    for block in blocks(len(moving), n_chains * n_draws, IN_MEMORY):
        entries = moving[block]
        chains = np.moveaxis(values[..., entries], -1, 0).astype(float, order="C")
        with np.errstate(divide="ignore", invalid="ignore"):
            found = bulk_statistics(chains, variance_floor) if in_bulk else arviz_statistics(chains)
        r_hat[entries] = found.r_hat
        ess[entries] = found.ess

    limits = _Limits(r_hat=np.full(len(ess), MAX_R_HAT), ess=float(ESS_PER_CHAIN * n_chains))
    if in_bulk or len(ess) > _MOST_AT_FIXED_LIMITS:
        limits = _widen(limits, ess, max(len(moving), 1), n_chains, n_draws)
    like = variable.isel(chain=0, draw=0, drop=True)
    columns = {"r_hat": r_hat, "r_hat_limit": limits.r_hat, "ess": ess, "constant": constant}
    check = {name: like.copy(data=column.reshape(like.shape)) for name, column in columns.items()}
    return xr.Dataset({**check, "ess_limit": limits.ess})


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
    stride = math.ceil(variable[0, 0].size / MOST_ENTRIES)
    if stride == 1:
        return variable
    longest_dim = max(variable.dims[2:], key=lambda dim: variable.sizes[dim])
    return variable.isel({longest_dim: slice(None, None, stride)})
