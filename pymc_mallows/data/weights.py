"""Survey weights, which say how many of the population each assessor stands for."""

import numpy as np


def effective_weights(weights: np.ndarray) -> np.ndarray:
    """The weights, scaled so that they add up to Kish's effective sample size.

    Their squares then add up to that too, and equal weights are all exactly 1.
    """
    relative = weights / weights.max()
    return relative * (relative.sum() / np.square(relative).sum())
