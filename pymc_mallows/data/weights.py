"""Survey weights, which say how many of the population each assessor stands for."""

import numpy as np

from pymc_mallows.data.repeats import times_repeats


def effective_weights(weights: np.ndarray, repeats: np.ndarray | None = None) -> np.ndarray:
    """The weights, scaled so that they add up to Kish's effective sample size.

    Their squares then add up to that too, and equal weights are all exactly 1.
    """
    relative = weights / weights.max()
    totals = times_repeats(relative, repeats)
    return relative * (totals.sum() / (totals * relative).sum())
