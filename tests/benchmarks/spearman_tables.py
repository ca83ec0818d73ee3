"""Generate ``spearman_tables.npz``, from which the package reads log Z of Spearman's distance.

Run with ``python -m tests.benchmarks.spearman_tables`` (about a minute, 2 GB). The module
``spearman_series`` explains the counts, the series and the line.
"""

import functools
import itertools

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from pymc_mallows.families.mallows import spearman_series
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.pruned import pruned_lattice
from pymc_mallows.families.mallows.extended.subset_lattice import solve

# The series is fitted on a grid of sizes and of Chebyshev nodes in log(c + shift).
_SIZES = np.array([15, 16, 18, 20, 23, 27, 33, 42, 56, 80, 130, 250, 600])
_SIZE_DEGREE = 9
_C_NODES = 36
_C_DEGREE = 25

# What the saddle point misses is a series in these powers of 1/n, up to this theta.
_REMAINDER_POWERS = np.arange(1, 6)
_REMAINDER_THETA = 0.09
_SIZE_SPACING = 14  # the sizes that fix the remainder lie about 1/14 of the largest apart

# The line goes through the series at these two c, for each Chebyshev node in log theta.
_LINE_C = np.array([55.0, 90.0])
_THETA_NODES = 25

_SCALING_ROUNDS = 80  # the error halves in each


def count_distances(n_items: int) -> np.ndarray:
    """The number of rankings at the distances 0, 2, 4, ...

    Half the distance is the sum of j - i over the inverted pairs i < j. A ranking is the set in
    its upper half, an order of that set and an order of the rest, and their inversions add.
    """
    counts = np.zeros((n_items**3 - n_items) // 6 + 1, np.int64)
    for upper in itertools.combinations(range(n_items), n_items // 2):
        lower = tuple(i for i in range(n_items) if i not in upper)
        across = sum(j - i for j in upper for i in lower if i < j)
        within = np.convolve(_count_orders(upper), _count_orders(lower))
        counts[across : across + len(within)] += within
    return counts


def _count_orders(items: tuple[int, ...]) -> np.ndarray:
    """The number of orders of some items at each half distance. Only their gaps matter."""
    return _count_orders_from_zero(tuple(i - items[0] for i in items))


@functools.cache
def _count_orders_from_zero(items: tuple[int, ...]) -> np.ndarray:
    if len(items) < 2:
        return np.ones(1, np.int64)
    counts = np.zeros(sum(j - i for i, j in itertools.combinations(items, 2)) + 1, np.int64)
    for place, first in enumerate(items):
        rest = _count_orders(items[:place] + items[place + 1 :])
        inverted = place * first - sum(items[:place])
        counts[inverted : inverted + len(rest)] += rest
    return counts


def saddle_point(n_items: int, theta: float) -> float:
    """log Z to O(1/n) at fixed n^2 theta, from the doubly stochastic scaling of its matrix."""
    ranks = np.arange(n_items)
    matrix = np.exp(-theta * np.subtract.outer(ranks, ranks) ** 2)
    scale = np.ones(n_items)
    for _ in range(_SCALING_ROUNDS):
        scale = np.sqrt(scale / (matrix @ scale))
    balanced = scale[:, None] * matrix * scale
    log_det = np.linalg.slogdet(np.eye(n_items) + 1 / n_items - balanced @ balanced).logabsdet
    uniform = special.gammaln(n_items + 1) - n_items * np.log(n_items)
    return uniform - 2 * np.log(scale).sum() - log_det / 2


def exact_log_z(n_items: int, theta: float, counts: dict[int, np.ndarray]) -> float:
    """log Z from the counts, or from the band of the lattice."""
    if n_items in counts:
        return spearman_series.from_counts(counts[n_items], np.array([theta]))[0, 0]
    centre = Centre(np.arange(1.0, n_items + 1))
    lattice = pruned_lattice(centre, theta, most_edges=2**26)
    assert lattice is not None
    return solve(lattice, centre, theta).log_total


def corrected_log_z(c: float, counts: dict[int, np.ndarray]) -> np.ndarray:
    """log Z for each of ``_SIZES``: the saddle point, plus a remainder fitted to exact values."""
    largest = max(spearman_series.COUNTED_ITEMS, int(np.sqrt(c / _REMAINDER_THETA)))
    known = largest - (largest // _SIZE_SPACING) * np.arange(len(_REMAINDER_POWERS))[::-1]
    missed = [exact_log_z(n, c / n**2, counts) - saddle_point(n, c / n**2) for n in known]
    coefficients = np.linalg.solve((largest / known[:, None]) ** _REMAINDER_POWERS, missed)
    remainder = (largest / _SIZES[:, None]) ** _REMAINDER_POWERS @ coefficients
    return remainder + [saddle_point(n, c / n**2) for n in _SIZES]


def fit_series(counts: dict[int, np.ndarray]) -> np.ndarray:
    """(log Z - log n!) / n as a Chebyshev series in 1/n and log(c + shift)."""
    nodes = chebyshev.chebpts1(_C_NODES)
    c_values = np.exp(np.interp(nodes, [-1, 1], spearman_series.C_DOMAIN)) - spearman_series.C_SHIFT
    log_z = np.array([corrected_log_z(c, counts) for c in c_values])
    values = (log_z - special.gammaln(_SIZES + 1)) / _SIZES
    # The weights keep the errors of large c out of the derivatives at small c.
    in_c = chebyshev.chebfit(nodes, values, _C_DEGREE, w=(1 + c_values) ** -2)
    return chebyshev.chebfit(spearman_series.size_variable(_SIZES), in_c.T, _SIZE_DEGREE)


def fit_line(series: np.ndarray) -> np.ndarray:
    """The intercept and the slope of log Z in n, as Chebyshev series in log theta."""
    nodes = chebyshev.chebpts1(_THETA_NODES)
    lines = []
    for theta in np.exp(np.interp(nodes, [-1, 1], spearman_series.THETA_DOMAIN))[:, None]:
        sizes = np.sqrt(_LINE_C / theta)
        log_z = [spearman_series.from_series(series, size, theta)[0, 0] for size in sizes]
        lines.append(np.polynomial.polynomial.polyfit(sizes, log_z, 1))
    return chebyshev.chebfit(nodes, np.array(lines), _THETA_NODES - 1)


def main() -> None:
    counts = {n: count_distances(n) for n in range(2, spearman_series.COUNTED_ITEMS + 1)}
    series = fit_series(counts)
    tables = {f"counts_{n}": row for n, row in counts.items()}
    np.savez_compressed(spearman_series.TABLES, series=series, line=fit_line(series), **tables)


if __name__ == "__main__":
    main()
