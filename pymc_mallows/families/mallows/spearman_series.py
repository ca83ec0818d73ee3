"""log Z of Spearman's distance, from the tables in ``spearman_tables.npz``.

Up to 20 items the number of rankings at each distance is known. Above that, two smooth forms
overlap:

- the *series*. While c = n^2 theta is small, (log Z - log n!) / n is a series in 1/n whose terms
  depend on c;
- the *line*. Once c is large, the two ends of the list no longer affect each other, and log Z is
  linear in n.

In the repository, ``python -m tests.benchmarks.spearman_tables`` generates the tables.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from scipy import special

from pymc_mallows.families.mallows.normaliser import Normaliser

TABLES = Path(__file__).with_name("spearman_tables.npz")
COUNTED_ITEMS = 20
FEWEST_ITEMS = 15  # the series in 1/n reaches down to this size
C_SHIFT = 8.0  # and its terms are Chebyshev series in log(c + C_SHIFT)
C_BLEND = (55.0, 100.0)  # from the series to the line
THETA_BLEND = (0.15, 0.22)  # from the tabulated line to that through the last two counted sizes
C_DOMAIN = np.log([C_SHIFT, C_SHIFT + C_BLEND[1]])
THETA_DOMAIN = np.log([5e-5, THETA_BLEND[1]])

_LEAST_EXPONENT = -600.0  # keeps the weights clear of subnormal floats, which are slow
_BLEND_ORDER = 6  # the first five derivatives of a blend's weight vanish at both ends

# From a vector of theta to log Z, the mean and the variance, as an (m, 3) array.
type _Form = Callable[[np.ndarray], np.ndarray]


class _SpearmanTables(NamedTuple):
    counts: dict[int, np.ndarray]  # for each n, the number of rankings at the distances 0, 2, ...
    series: np.ndarray  # Chebyshev coefficients: (in 1/n, in log(c + C_SHIFT))
    line: np.ndarray  # Chebyshev coefficients: (in log theta, of the intercept and of the slope)


@functools.cache
def _load_tables() -> _SpearmanTables:
    with np.load(TABLES) as stored:
        return _SpearmanTables(
            counts={n: stored[f"counts_{n}"] for n in range(2, COUNTED_ITEMS + 1)},
            series=stored["series"],
            line=stored["line"],
        )


@functools.lru_cache(maxsize=64)
def spearman_normaliser(n_items: int) -> Normaliser:
    """The one table that the distance and the extended law about a ranking share."""
    return Normaliser(functools.partial(cumulants, n_items=n_items))


def cumulants(theta: np.ndarray, n_items: int) -> np.ndarray:
    """log Z, and the mean and the variance of the distance, as an (m, 3) array."""
    theta = np.asarray(theta, dtype=float)
    tables = _load_tables()
    if n_items <= COUNTED_ITEMS:
        return from_counts(tables.counts[n_items], theta)
    series = functools.partial(from_series, tables.series, n_items)
    tabulated_line = functools.partial(_from_tabulated_line, tables.line, n_items)
    counted_line = functools.partial(_from_counted_line, tables.counts, n_items)
    line = _blend(tabulated_line, counted_line, np.array(THETA_BLEND))
    return _blend(series, line, np.array(C_BLEND) / n_items**2)(theta)


def from_counts(counts: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """The cumulants, given the number of rankings at the distances 0, 2, 4, ..."""
    distance = 2.0 * np.arange(len(counts))
    weights = counts * np.exp(np.maximum(-np.multiply.outer(theta, distance), _LEAST_EXPONENT))
    others = weights[:, 1:].sum(axis=1)  # the consensus itself weighs 1
    mean = weights @ distance / (1 + others)
    variance = (weights * (distance - mean[:, None]) ** 2).sum(axis=1) / (1 + others)
    return np.column_stack([np.log1p(others), mean, variance])


def from_series(series: np.ndarray, size: float, theta: np.ndarray) -> np.ndarray:
    """The cumulants at small c, for a size that need not be whole."""
    log_z = Chebyshev(size * chebyshev.chebval(size_variable(size), series), C_DOMAIN)
    log_z += special.gammaln(size + 1) - log_z(C_DOMAIN[0])  # exactly log n! at theta = 0
    return _differentiate(log_z, theta + C_SHIFT / size**2, scale=size**2)


def _from_tabulated_line(line: np.ndarray, n_items: int, theta: np.ndarray) -> np.ndarray:
    """The cumulants at large c and small theta."""
    return _differentiate(Chebyshev(line @ [1, n_items], THETA_DOMAIN), theta)


def _from_counted_line(
    counts: dict[int, np.ndarray], n_items: int, theta: np.ndarray
) -> np.ndarray:
    """The cumulants at large theta, on the line through the last two counted sizes."""
    last = from_counts(counts[COUNTED_ITEMS], theta)
    slope = last - from_counts(counts[COUNTED_ITEMS - 1], theta)
    return last + (n_items - COUNTED_ITEMS) * slope


def size_variable[T: (float, np.ndarray)](size: T) -> T:
    """1/n, mapped to [-1, 1]."""
    return 2 * FEWEST_ITEMS / size - 1


def _differentiate(log_z: Chebyshev, theta: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """The cumulants, given log Z as a series in log(scale * theta)."""
    x = np.log(scale * theta)
    slope = log_z.deriv()(x)
    curvature = log_z.deriv(2)(x)
    return np.column_stack([log_z(x), -slope / theta, (curvature - slope) / theta**2])


def _blend(below: _Form, above: _Form, overlap: np.ndarray) -> _Form:
    """Pass smoothly from one form to the other, over an interval of theta in which they agree."""
    start, stop = overlap

    def blended(theta: np.ndarray) -> np.ndarray:
        progress = np.log(np.clip(theta, start, stop) / start) / np.log(stop / start)
        share_above = special.betainc(_BLEND_ORDER, _BLEND_ORDER, progress)
        values = np.zeros((len(theta), 3))
        for form, weight in ((below, 1 - share_above), (above, share_above)):
            used = weight > 0
            if used.any():
                values[used] += weight[used, None] * form(theta[used])
        return values

    return blended
