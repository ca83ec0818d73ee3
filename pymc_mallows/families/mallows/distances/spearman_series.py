"""log Z of Spearman's distance from the tables that ``spearman_tables.py`` generates.

Up to 20 items the number of rankings at each distance is known. Above that, two smooth forms
overlap. While c = n^2 theta is small, (log Z - log n!) / n is a series in 1/n whose terms depend
on c. Once c is large, the two ends of the list no longer feel each other and log Z is linear in n.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from scipy import special

TABLES = Path(__file__).with_name("spearman_tables.npz")
COUNTED_ITEMS = 20
FEWEST_ITEMS = 15  # the series in 1/n reaches down to this size
C_SHIFT = 8.0  # and its terms are Chebyshev series in log(c + C_SHIFT)
C_BLEND = (55.0, 100.0)  # from the series to the line
THETA_BLEND = (0.15, 0.22)  # from the tabulated line to that through the last two counted sizes
C_DOMAIN = np.log([C_SHIFT, C_SHIFT + C_BLEND[1]])
THETA_DOMAIN = np.log([5e-5, THETA_BLEND[1]])

type Form = Callable[[np.ndarray], np.ndarray]


def cumulants(theta: np.ndarray, n_items: int) -> np.ndarray:
    """log Z, and the mean and the variance of the distance, as an (m, 3) array."""
    theta, tables = np.asarray(theta, dtype=float), _tables()

    def counted(theta: np.ndarray, size: int) -> np.ndarray:
        return from_counts(tables[f"counts_{size}"], theta)

    def counted_line(theta: np.ndarray) -> np.ndarray:
        last = counted(theta, COUNTED_ITEMS)
        return last + (n_items - COUNTED_ITEMS) * (last - counted(theta, COUNTED_ITEMS - 1))

    def tabulated_line(theta: np.ndarray) -> np.ndarray:
        return _in_log(Chebyshev(tables["line"] @ [1, n_items], THETA_DOMAIN), theta)

    if n_items <= COUNTED_ITEMS:
        return counted(theta, n_items)
    series = functools.partial(from_series, tables["series"], n_items)
    line = _blend(tabulated_line, counted_line, np.array(THETA_BLEND))
    return _blend(series, line, np.array(C_BLEND) / n_items**2)(theta)


def from_counts(counts: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """The cumulants, given the number of rankings at the distances 0, 2, 4, ..."""
    distance = 2.0 * np.arange(len(counts))
    weights = counts * np.exp(np.maximum(-np.multiply.outer(theta, distance), -600.0))
    others = weights[:, 1:].sum(axis=1)
    mean = weights @ distance / (1 + others)
    variance = (weights * (distance - mean[:, None]) ** 2).sum(axis=1) / (1 + others)
    return np.column_stack([np.log1p(others), mean, variance])


def from_series(series: np.ndarray, size: float, theta: np.ndarray) -> np.ndarray:
    """The cumulants at small c, for a size that need not be whole."""
    terms = Chebyshev(size * chebyshev.chebval(size_variable(size), series), C_DOMAIN)
    terms += special.gammaln(size + 1) - terms(C_DOMAIN[0])
    return _in_log(terms, theta + C_SHIFT / size**2, scale=size**2)


def size_variable[T: (float, np.ndarray)](size: T) -> T:
    """1/n, mapped to [-1, 1]."""
    return 2 * FEWEST_ITEMS / size - 1


def _in_log(log_z: Chebyshev, theta: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """The cumulants, given log Z as a series in log(scale * theta)."""
    x = np.log(scale * theta)
    slope, bend = log_z.deriv()(x), log_z.deriv(2)(x)
    return np.column_stack([log_z(x), -slope / theta, (bend - slope) / theta**2])


def _blend(below: Form, above: Form, overlap: np.ndarray) -> Form:
    """Pass from one form to the other, smoothly to rounding, where they agree."""

    def blended(theta: np.ndarray) -> np.ndarray:
        place = np.log(np.clip(theta, *overlap) / overlap[0]) / np.log(overlap[1] / overlap[0])
        share = special.betainc(6, 6, place)
        values = np.zeros((len(theta), 3))
        for form, weight in ((below, 1 - share), (above, share)):
            if (used := weight > 0).any():
                values[used] += weight[used, None] * form(theta[used])
        return values

    return blended


@functools.cache
def _tables() -> dict[str, np.ndarray]:
    with np.load(TABLES) as tables:
        return dict(tables)
