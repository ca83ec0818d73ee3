"""The law of a distance, from the number of rankings at each of its values."""

import numpy as np

from pymc_mallows.numerics.jit import jitable


def cumulants_from_counts(theta: np.ndarray, log_counts: np.ndarray) -> np.ndarray:
    """``Distance.cumulants``, given the log of the number of rankings at 0, 1, 2, ..."""
    distances = np.arange(len(log_counts))
    mode = np.argmax(log_counts - np.outer(theta, distances), axis=1)
    # Measured from the mode, the terms that matter are small, and so is their rounding error.
    offsets = distances - mode[:, None]
    weights = np.exp(log_counts - log_counts[mode, None] - theta[:, None] * offsets)
    beside_mode = weights.sum(axis=1, where=offsets != 0)  # the mode itself weighs 1
    mean_offset = (weights * offsets).sum(axis=1) / (1 + beside_mode)
    mean_square = (weights * offsets**2).sum(axis=1) / (1 + beside_mode)
    log_z = log_counts[mode] - theta * mode + np.log1p(beside_mode)
    return np.column_stack([log_z, mode + mean_offset, mean_square - mean_offset**2])


def cumulative_shares(log_weights: np.ndarray) -> np.ndarray:
    """The distribution function of weights that are known up to a factor."""
    cumulative = np.exp(log_weights - log_weights.max()).cumsum()
    return cumulative / cumulative[-1]


@jitable
def first_above(cumulative: np.ndarray, value: float) -> int:
    """The index of the first entry above the value, or else the last index, by bisection."""
    low = 0
    size = len(cumulative)
    while size > 1:
        half = size >> 1
        low += half if cumulative[low + half - 1] <= value else 0
        size -= half
    return low
