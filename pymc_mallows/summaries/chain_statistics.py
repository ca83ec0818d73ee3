"""R-hat and the effective sample size of (entry, chain, draw) values.

References
----------
Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Rank-normalization, folding, and
localization: an improved R-hat for assessing convergence of MCMC.
Geyer (1992), Practical Markov chain Monte Carlo.
"""

import math
from typing import NamedTuple

import numpy as np

_MOST_BATCHES = 256  # of a half chain, so that long chains stay cheap


class ChainStatistics(NamedTuple):
    r_hat: np.ndarray
    ess: np.ndarray


def arviz_statistics(values: np.ndarray) -> ChainStatistics:
    """The rank-normalised R-hat and the bulk ESS that ``az.summary`` shows."""
    from arviz_stats.base import array_stats  # slow to load

    chains = values if values.shape[1] > 1 else _split_chains(values)
    are_all_stuck = (np.ptp(chains, axis=-1) == 0).all(axis=-1)
    r_hat = np.where(are_all_stuck, np.inf, np.nan_to_num(array_stats.rhat(chains), nan=1.0))
    return ChainStatistics(r_hat=r_hat, ess=array_stats.ess(values))


def bulk_statistics(values: np.ndarray, variance_floor: float) -> ChainStatistics:
    """Split R-hat and the ESS of the mean, for all entries at once.

    ``variance_floor`` is added to the variance of each entry.
    """
    halves = _split_chains(values)
    length = halves.shape[-1]
    within = halves.var(axis=-1, ddof=1).mean(axis=-1)
    between = halves.mean(axis=-1).var(axis=-1, ddof=1)
    variance = within * (length - 1) / length + between + variance_floor
    r_hat = np.sqrt(variance / (within + variance_floor))
    ess = np.fmin(variance / _variance_of_mean(halves), values[0].size)
    return ChainStatistics(r_hat=np.nan_to_num(r_hat, nan=1.0, posinf=np.inf), ess=ess)


def _split_chains(values: np.ndarray) -> np.ndarray:
    half = values.shape[-1] // 2
    return values[..., -2 * half :].reshape(len(values), -1, half)


def _variance_of_mean(chains: np.ndarray) -> np.ndarray:
    """Geyer's initial monotone sequence estimator, on the means of batches of draws."""
    n_entries, n_chains, n_draws = chains.shape
    batch_size = math.ceil(n_draws / _MOST_BATCHES)
    n_batches = n_draws // batch_size // 2 * 2  # even, as the lags go in pairs
    batched = chains[..., : n_batches * batch_size]
    batches = batched.reshape(n_entries, n_chains, n_batches, batch_size).mean(axis=-1)

    chain_means = batches.mean(axis=-1, keepdims=True)
    power = np.abs(np.fft.rfft(batches - chain_means, 2 * n_batches)) ** 2
    autocovariance = np.fft.irfft(power.mean(axis=1))[:, :n_batches] / n_batches
    # Over several chains, the variance between their means counts at every lag.
    autocovariance[:, 1:] -= autocovariance[:, :1] / (n_batches - 1)
    autocovariance += chain_means.var(axis=1, ddof=1)

    lag_pairs = autocovariance[:, ::2] + autocovariance[:, 1::2]
    monotone = np.minimum.accumulate(lag_pairs, axis=-1).clip(min=0)
    long_run_variance = np.fmax(2 * monotone.sum(axis=-1) - autocovariance[:, 0], 0)
    return long_run_variance / (n_chains * n_batches)
