"""Densities of one variable, on a mesh that finds their peaks and edges by itself."""

import math
from collections.abc import Callable

import numpy as np
from scipy import linalg, special

DEPTH = 24.0  # the density counts as 0 this far below its top, in logs

type Function = Callable[[np.ndarray], np.ndarray]


def explore(log_density: Function, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add points until the log density changes gently wherever it is high or has a peak."""
    y = log_density(x)
    while True:
        matters = (y > y.max() - DEPTH) | is_peak(y)
        with np.errstate(invalid="ignore"):
            steep = np.abs(np.diff(y)) > 0.5 + 1e-13 * np.fmin(np.abs(y[1:]), np.abs(y[:-1]))
        # A cell whose ends are level can still hide a peak, but then its neighbours are steep.
        hiding = np.pad(steep[2:] & steep[:-2], 1) & (is_peak(y)[1:] | is_peak(y)[:-1])
        width = np.diff(x)
        split = (steep | hiding) & (matters[1:] | matters[:-1]) & (width > 1e-11)
        if not split.any():
            return x, y
        added = (x[:-1][split, None] + width[split, None] * np.arange(1, 8) / 8).ravel()
        x, y = np.append(x, added), np.append(y, log_density(added))
        x, y = x[order := x.argsort()], y[order]


def is_peak(y: np.ndarray) -> np.ndarray:
    """Which values are local maxima."""
    padded = np.pad(y, 1, constant_values=-np.inf)
    return (y > padded[:-2]) & (y >= padded[2:])


def span(x: np.ndarray, kept: np.ndarray) -> tuple[float, float]:
    """From the point before the first one kept to that after the last."""
    first, last = np.flatnonzero(kept)[[0, -1]]
    return x[max(first - 1, 0)], x[min(last + 1, len(x) - 1)]


class Mesh:
    """A normalised density, as weights at two Gauss points in each cell.

    With ``open_below`` the log density continues in a straight line below the first edge.
    """

    def __init__(self, log_density: Function, edges: np.ndarray, open_below: bool) -> None:
        self.edges, half = edges, np.diff(edges)[:, None] / 2
        self.points = edges[:-1, None] + half * (1 + np.array([-1, 1]) / math.sqrt(3))
        self.log_density = log_density(self.points.ravel()).reshape(-1, 2)
        log_weights = self.log_density + np.log(half)
        if open_below:
            first, second = log_density(edges[0] + np.array([0.0, 1.0]))
            if second > first:
                tail = first - math.log(second - first)
                log_weights[0, 0] = np.logaddexp(log_weights[0, 0], tail)
        self.log_mass = float(special.logsumexp(log_weights))
        self.weights = special.softmax(log_weights)

    def quantile(self, probability: np.ndarray) -> np.ndarray:
        return np.interp(probability, np.append(0, self.weights.sum(axis=1).cumsum()), self.edges)


def gauss_rule(points: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A few nodes and positive weights that have the first moments of many, by Lanczos' method."""
    total, middle = weights.sum(), np.average(points, weights=weights)
    offsets, basis = points - middle, [np.sqrt(weights / total)]
    diagonal, beside = [0.0], []
    while len(basis) < size:
        vector = offsets * basis[-1]
        scale = np.linalg.norm(vector)
        vector -= np.array(basis).T @ (np.array(basis) @ vector)
        if (norm := np.linalg.norm(vector)) <= 1e-7 * scale:
            break
        basis.append(vector / norm)
        diagonal.append(basis[-1] ** 2 @ offsets)
        beside.append(norm)
    nodes, vectors = linalg.eigh_tridiagonal(diagonal, beside)
    return middle + nodes, total * vectors[0] ** 2
