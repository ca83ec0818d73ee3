"""Z* as a permanent: its doubly stochastic scaling, and the expansion about that.

With A doubly stochastic and B = A - 1/n, the permanent of A is n!/n^n times a sum over the
matchings of B. That sum is a Gaussian integral. Its leading term is det(I - B'B)^(-1/2), and the
next is of order 1/n at fixed n^2 eta.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre


class Balance(NamedTuple):
    """exp(-eta * excess), scaled so that each rank and each item sums to 1."""

    matrix: np.ndarray  # (rank, group)
    log_factor: float  # taken out of the permanent


def balance(centre: Centre, eta: float) -> Balance:
    """Find the scaling by Newton's method."""
    log_matrix, sizes = -min(eta, 1e290) * centre.placement_excess, centre.sizes

    def scaled(log_rows: np.ndarray) -> Balance:
        logs = log_matrix + log_rows[:, None]
        peaks = logs.max(axis=0)
        matrix = np.exp(np.maximum(logs - peaks, -100.0))
        columns = matrix.sum(axis=0)
        return Balance(matrix / columns, sizes @ (peaks + np.log(columns)) - log_rows.sum())

    log_rows = np.zeros(centre.n_items)
    best = scaled(log_rows)
    for _ in range(50):
        rows = best.matrix @ sizes
        if np.abs(np.cumsum(rows - 1)).max() < 1e-9:
            break
        step = np.linalg.solve(
            np.diag(rows + 1e-9) - (best.matrix * sizes) @ best.matrix.T, 1 - rows
        )
        for _ in range(40):
            if (trial := scaled(log_rows + step)).log_factor <= best.log_factor + 1e-9:
                log_rows, best = log_rows + step, trial
                break
            step /= 2
    return best


def expanded_log_total(centre: Centre, balanced: Balance) -> float | None:
    """The log of the permanent, or None where the expansion is not to be trusted.

    It treats the number of items that cross each point of the list as continuous, so that number
    must not be small anywhere. Its error was then measured as a tenth of the correction times the
    largest entry.
    """
    n, matrix = centre.n_items, balanced.matrix.repeat(centre.sizes, axis=1)
    cuts = np.arange(1, n)
    crossing = cuts - matrix.cumsum(axis=0).cumsum(axis=1).diagonal()[:-1]
    if (crossing < np.minimum(2.0, 0.5 * cuts * (n - cuts) / n)).any():
        return None
    leading, correction = _expansion(matrix)
    if abs(correction) * matrix.max() / 10 > 0.003 * max(1, n / 200):
        return None
    return float(balanced.log_factor + leading + correction)


def _expansion(matrix: np.ndarray) -> tuple[float, float]:
    """The log of the permanent to leading order, and the correction of order 1/n."""
    n = len(matrix)
    b = matrix - 1 / n
    squares, vectors = np.linalg.eigh(b @ b.T)
    leading = math.lgamma(n + 1) - n * math.log(n) - np.log1p(-squares).sum() / 2
    # The covariances of the Gaussian field, on the ranks and on the items.
    odds = squares / (1 - squares)
    ranks = -(vectors * odds) @ vectors.T
    across = b - ranks @ b
    field = np.block([[ranks, across], [across.T, -b.T @ across]])
    own = field.diagonal()
    vertices = np.vdot(field * field, field) / 3 + own @ field @ own / 2 - 0.75 * own @ own
    return leading, vertices + (odds.sum() ** 2 + odds @ (1 + 2 * odds)) / (2 * n)
