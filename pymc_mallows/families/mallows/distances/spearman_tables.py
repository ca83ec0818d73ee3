"""Generate the tables that ``spearman_series.py`` reads. Nothing imports this at run time.

Run ``python -m pymc_mallows.families.mallows.distances.spearman_tables`` (about a minute, 2 GB).
"""

import functools
import itertools

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from pymc_mallows.families.mallows.distances import spearman_series as forms
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.lattice import solve
from pymc_mallows.families.mallows.extended.pruned import pruned_lattice

_SIZES = np.array([15, 16, 18, 20, 23, 27, 33, 42, 56, 80, 130, 250, 600])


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
    matrix, scale = np.exp(-theta * np.subtract.outer(ranks, ranks) ** 2), np.ones(n_items)
    for _ in range(80):  # the error halves each time
        scale = np.sqrt(scale / (matrix @ scale))
    balanced = scale[:, None] * matrix * scale
    log_det = np.linalg.slogdet(np.eye(n_items) + 1 / n_items - balanced @ balanced)[1]
    uniform = special.gammaln(n_items + 1) - n_items * np.log(n_items)
    return uniform - 2 * np.log(scale).sum() - log_det / 2


def exact_log_z(n_items: int, theta: float, counts: dict[int, np.ndarray]) -> float:
    """log Z from the counts, or from the band of the lattice."""
    if n_items in counts:
        return forms.from_counts(counts[n_items], np.array([theta]))[0, 0]
    centre = Centre(np.arange(1.0, n_items + 1))
    lattice = pruned_lattice(centre, theta, most_edges=2**26)
    assert lattice is not None
    return solve(lattice, centre, theta).log_total


def fit_series(counts: dict[int, np.ndarray]) -> np.ndarray:
    """(log Z - log n!) / n as a Chebyshev series in 1/n and log(c + shift)."""
    nodes, powers, values = chebyshev.chebpts1(36), np.arange(1, 6), []
    places = np.exp(np.interp(nodes, [-1, 1], forms.C_DOMAIN)) - forms.C_SHIFT
    for c in places:
        # The remainder is a series in 1/n only where theta is small, so large c needs large sizes.
        largest = max(forms.COUNTED_ITEMS, int(np.sqrt(c / 0.09)))
        known = largest - (largest // 14) * np.arange(len(powers))[::-1]
        missed = [exact_log_z(n, c / n**2, counts) - saddle_point(n, c / n**2) for n in known]
        remainder = np.linalg.solve((largest / known[:, None]) ** powers, missed)
        log_z = (largest / _SIZES[:, None]) ** powers @ remainder
        log_z += [saddle_point(n, c / n**2) for n in _SIZES]
        values.append((log_z - special.gammaln(_SIZES + 1)) / _SIZES)
    # The weights keep the errors of large c out of the derivatives at small c.
    in_c = chebyshev.chebfit(nodes, np.array(values), 25, w=(1 + places) ** -2)
    return chebyshev.chebfit(forms.size_variable(_SIZES), in_c.T, 9)


def fit_line(series: np.ndarray) -> np.ndarray:
    """The intercept and the slope of log Z in n, as Chebyshev series in log theta."""
    nodes, terms = chebyshev.chebpts1(25), []
    for theta in np.exp(np.interp(nodes, [-1, 1], forms.THETA_DOMAIN))[:, None]:
        sizes = np.sqrt(np.array([55.0, 90.0]) / theta)
        log_z = [forms.from_series(series, size, theta)[0, 0] for size in sizes]
        terms.append(np.polynomial.polynomial.polyfit(sizes, log_z, 1))
    return chebyshev.chebfit(nodes, np.array(terms), len(nodes) - 1)


def main() -> None:
    counts = {n: count_distances(n) for n in range(2, forms.COUNTED_ITEMS + 1)}
    series = fit_series(counts)
    tables: dict = {f"counts_{n}": row for n, row in counts.items()}
    np.savez_compressed(forms.TABLES, series=series, line=fit_line(series), **tables)


if __name__ == "__main__":
    main()
