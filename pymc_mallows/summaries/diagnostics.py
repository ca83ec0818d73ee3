"""Whether chains have converged, for variables that may hold a thousand nearly certain ranks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from pymc_mallows.summaries.fits import SAMPLE_DIMS, draws_of, holds_rankings

MAX_R_HAT, ESS_PER_CHAIN, FEWEST_DRAWS = 1.01, 100, 100  # PyMC's own limits
FALSE_ALARM_RATE = 1e-3  # for each variable with many entries
MOST_SCALARS = 50  # a larger variable is checked in bulk, and is not listed by `summary`
MOST_ENTRIES = 20_000  # of a larger one, such as latent rankings, an even spread is checked

# Added to the variance of a rank. A rank that leaves its place a handful of times has a wild
# R-hat and ESS, though its probabilities are known to a hundredth.
_RANK_VARIANCE_FLOOR = 0.05
_BATCHES = 256
_SEVERAL_MODES = 1.1  # an R-hat that short chains alone seldom explain


def convergence_problems(idata: Any) -> list[str]:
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
    return describe_problems(idata, diagnose(draws_of(idata)))


def diagnose(draws: xr.Dataset) -> dict[str, xr.Dataset]:
    """Each variable's ``r_hat``, ``r_hat_limit``, ``ess``, ``ess_limit`` and ``constant``."""
    if draws.sizes["draw"] < 8:
        return {}
    checks = {}
    for name, variable in draws.data_vars.items():
        if (
            variable.dims[:2] != SAMPLE_DIMS
            or variable.dtype.kind not in "biuf"
            or not variable.size
        ):
            continue
        if holds_rankings(variable):
            checks[str(name)] = _check(_thin_entries(variable), _in_bulk, _RANK_VARIANCE_FLOOR)
        elif variable[0, 0].size > MOST_SCALARS or variable.dtype.kind != "f":
            floor = 0.0 if variable.dtype.kind == "f" else _RANK_VARIANCE_FLOOR
            checks[str(name)] = _check(_thin_entries(variable), _in_bulk, floor)
        else:
            checks[str(name)] = _check(variable, _with_arviz, 0.0)
    return checks


def describe_problems(idata: Any, checks: dict[str, xr.Dataset]) -> list[str]:
    """Put the results of `diagnose`, and the sampler's own complaints, into words."""
    from pymc.stats.convergence import warn_divergences, warn_treedepth

    problems = (
        [warning.message for warn in (warn_divergences, warn_treedepth) for warning in warn(idata)]
        if isinstance(idata, xr.DataTree)
        else []
    )
    n_draws = draws_of(idata).sizes["draw"]
    if n_draws < FEWEST_DRAWS:
        problems.append(
            f"{n_draws} draws a chain are too few to check. Take {FEWEST_DRAWS} or more."
        )
    for name, check in checks.items():
        r_hat, ess = check["r_hat"], check["ess"]
        if (bad := r_hat.isnull()).any():
            problems.append(f"Some draws of {name}{_entries(bad, bad)} are not finite.")
        elif (bad := r_hat > check["r_hat_limit"]).any():
            worst = float(r_hat.max())
            how = f"R-hat up to {worst:.3f}" if worst < np.inf else "each is stuck at its own value"
            problems.append(
                f"The chains disagree on {name}{_entries(bad, r_hat)}: {how}. Do not trust these "
                "results. Sample for longer, and look for several modes with az.plot_trace."
            )
        elif (
            n_draws >= FEWEST_DRAWS
            and (bad := (ess < check["ess_limit"]) & ~check["constant"]).any()
        ):
            problems.append(
                f"The effective sample size of {name}{_entries(bad, -ess)} is as low as "
                f"{float(ess.min()):.0f}, under {ESS_PER_CHAIN} a chain. Take more draws."
            )
    if any("cluster" in x.dims and (x["r_hat"] > _SEVERAL_MODES).any() for x in checks.values()):
        problems.append(
            "The chains found different clusters. If they are from a hand-written model, call "
            "align_clusters first. Otherwise several groupings fit: try fewer clusters, or priors "
            "that say what each one is."
        )
    if "theta" in checks and checks["theta"]["constant"].all() and _was_sampled_by_mcmc(idata):
        problems.append("theta never moved from its starting value. Check its prior and its step.")
    return problems


def _was_sampled_by_mcmc(idata: Any) -> bool:
    return "sample_stats" in getattr(idata, "children", {})


def _entries(bad: xr.DataArray, severity: xr.DataArray) -> str:
    if not bad.ndim:
        return ""
    worst = severity.astype(float).to_series()[bad.values.ravel()].nlargest(3).index
    more = int(bad.sum()) - len(worst)
    return f" ({', '.join(map(str, worst))}{f' and {more:,} more' if more else ''})"


def _thin_entries(variable: xr.DataArray) -> xr.DataArray:
    stride = -(-variable[0, 0].size // MOST_ENTRIES)
    if stride == 1:
        return variable
    return variable.isel(
        {max(variable.dims[2:], key=variable.sizes.__getitem__): slice(None, None, stride)}
    )


def _check(
    variable: xr.DataArray, measure: Callable[[np.ndarray, float], np.ndarray], floor: float
) -> xr.Dataset:
    n_chains, n_draws = variable.shape[:2]
    values = variable.values.reshape(n_chains, n_draws, -1)
    n_entries = values.shape[-1]
    least, most = values.min(axis=(0, 1)), values.max(axis=(0, 1))
    finite = np.isfinite(least) & np.isfinite(most)
    constant = least == most
    results = np.where(finite | constant, np.array([[1.0], [n_chains * n_draws]]), np.nan)
    moving = np.flatnonzero(finite & ~constant)
    width = max(1, 2_000_000 // (n_chains * n_draws))
    for start in range(0, len(moving), width):
        columns = moving[start : start + width]
        block = np.moveaxis(values[..., columns], -1, 0).astype(float, order="C")
        with np.errstate(divide="ignore", invalid="ignore"):
            results[:, columns] = measure(block, floor)
    r_hat, ess = results

    r_hat_limit, ess_limit = np.full(n_entries, MAX_R_HAT), float(ESS_PER_CHAIN * n_chains)
    if measure is _in_bulk or n_entries > 10:
        # The worst of many entries passes a fixed limit by chance. Between healthy half chains
        # the variance of the means is chi-squared, and the estimate of the ESS is noisy too.
        halves, tested = 2 * n_chains, max(len(moving), 1)
        ratio = special.chdtri(halves - 1, FALSE_ALARM_RATE / tested) / (halves - 1)
        by_chance = np.sqrt(
            1 + (ratio - 1) * halves / np.clip(ess, ess_limit, n_chains * n_draws + ess_limit)
        )
        r_hat_limit = np.fmax(r_hat_limit, by_chance)
        ess_limit /= 1 + np.sqrt(32 * np.log(tested) / ess_limit)

    like = variable.isel(chain=0, draw=0, drop=True)
    columns_by_name = {"r_hat": r_hat, "r_hat_limit": r_hat_limit, "ess": ess, "constant": constant}
    check = {name: like.copy(data=x.reshape(like.shape)) for name, x in columns_by_name.items()}
    return xr.Dataset({**check, "ess_limit": ess_limit})


def _halves(values: np.ndarray) -> np.ndarray:
    """Split each chain of (entry, chain, draw) values in two."""
    half = values.shape[-1] // 2
    return values[..., -2 * half :].reshape(len(values), -1, half)


def _with_arviz(values: np.ndarray, floor: float) -> np.ndarray:
    """The rank-normalised R-hat and the bulk ESS that ``az.summary`` shows."""
    from arviz_stats.base import array_stats

    chains = values if values.shape[1] > 1 else _halves(values)
    stuck = (np.ptp(chains, axis=-1) == 0).all(axis=-1)
    r_hat = np.where(stuck, np.inf, np.nan_to_num(array_stats.rhat(chains), nan=1.0))
    return np.array([r_hat, array_stats.ess(values)])


def _in_bulk(values: np.ndarray, floor: float) -> np.ndarray:
    """Split R-hat and the ESS of the mean (Vehtari et al. 2021), for all entries at once."""
    halves = _halves(values)
    length = halves.shape[-1]
    within = halves.var(axis=-1, ddof=1).mean(axis=-1)
    variance = within * (length - 1) / length + halves.mean(axis=-1).var(axis=-1, ddof=1)
    r_hat = np.sqrt((variance + floor) / (within + floor))
    ess = (variance + floor) / _variance_of_mean(halves)
    return np.nan_to_num([r_hat, np.fmin(ess, values[0].size)], nan=1.0, posinf=np.inf)


def _variance_of_mean(halves: np.ndarray) -> np.ndarray:
    """Geyer's initial monotone sequence, on means of batches so that long chains stay cheap."""
    size = -(-halves.shape[-1] // _BATCHES)
    length = halves.shape[-1] // size // 2 * 2
    batches = halves[..., : length * size].reshape(*halves.shape[:2], length, size).mean(axis=-1)
    means = batches.mean(axis=-1, keepdims=True)
    power = np.abs(np.fft.rfft(batches - means, 2 * length)) ** 2
    covariance = np.fft.irfft(power.mean(axis=1))[:, :length] / length
    covariance += means.var(axis=1, ddof=1) - covariance[:, :1] / (length - 1) * (
        np.arange(length) > 0
    )
    pairs = np.minimum.accumulate(covariance[:, ::2] + covariance[:, 1::2], axis=-1).clip(min=0)
    return np.fmax(2 * pairs.sum(axis=-1) - covariance[:, 0], 0) / batches[0].size
