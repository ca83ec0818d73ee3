"""Top lists, as a cell for each listed item and a cell for each pair of them."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from pymc_mallows import costs
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.families.mallows.extended import extended_log_z
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.saddle import expand, sinkhorn_scaling
from pymc_mallows.families.mallows.sparse.method import Lookup, Method, Node

# A fit to few sets can be far off at a set that real lists favour, and its residuals do not show
# it. Only long lists of many items make do with few: each set is dear, and holds many positions.
_MANY_SETS = 360
_FEW_SETS = 120
_FEW_ITEMS = 50
_SHORT_LIST = 4
_UNIFORM_SHARE = 0.2  # of the sets. They keep the fit sane where typical lists never go
_UNIFORM_WEIGHT = 0.1
# The range of what a typical set adds to every item's chance of being listed, over the average.
# Real lists name unlikely items more often than the model's do.
_INCLUSION_FLOORS = (0.01, 1.0)
_ITEM_DEGREE = 12
_PAIR_DEGREE = 8  # of both factors together
_MOST_SUMMED = 12  # unlisted items, whose orders are summed exactly
_SADDLE_ERROR = 0.015  # over theta: measured against exact sums
_RISK = 5.0  # over the error


class _ListTable(Method):
    """The cells are a (place, position) table, and then a (position, position) table."""

    @property
    def n_cells(self) -> int:
        return (self.shape.length + self.n_items) * self.n_items

    def lookups(self) -> list[Lookup]:
        n_items = self.n_items
        places = range(self.shape.length)
        singles = [Lookup((place,), (1,), place * n_items) for place in places]
        offset = len(places) * n_items
        pairs = [Lookup(pair, (n_items, 1), offset) for pair in itertools.combinations(places, 2)]
        return singles + pairs


class KendallLists(_ListTable):
    """Each place goes to an item with a geometric law in the better items that it passes over."""

    is_exact = True

    @property
    def node_cost(self) -> float:
        return costs.linear_evaluation(self.n_cells)

    def tabulate(self, theta: float) -> Node:
        positions = np.arange(self.n_items)
        totals = np.cumsum(np.exp(-theta * positions))[::-1]
        singles = -theta * positions - np.log(totals[: self.shape.length, None])
        pairs = theta * (positions[:, None] < positions)  # a better item that is gone already
        return Node(np.append(singles, pairs))


class SpearmanLists(_ListTable):
    """The listed items' weights, times the total weight of the orders of the others.

    That total is a permanent, whose log is a smooth function of the listed set. It is computed for
    a sample of sets, and fitted by polynomials in one and in two positions. The residuals give the
    error.
    """

    is_exact = False

    @property
    def _n_sets(self) -> int:
        needs_many = self.n_items <= _FEW_ITEMS or self.shape.length <= _SHORT_LIST
        return _MANY_SETS if needs_many else _FEW_SETS

    @property
    def _n_typical(self) -> int:
        return round((1 - _UNIFORM_SHARE) * self._n_sets)

    @property
    def node_cost(self) -> float:
        n_sets = min(self._n_sets, math.comb(self.n_items, self.shape.length))
        return n_sets * costs.matrix_algebra(self.n_items - self.shape.length)

    def tabulate(self, theta: float) -> Node:
        length = self.shape.length
        sets = self._sample_sets(theta)
        log_shares = self._log_shares(sets, theta)
        first, second = np.triu_indices(length, 1)
        design = np.hstack(
            [
                self._item_basis[sets].sum(axis=1),
                self._pair_basis(sets[:, first], sets[:, second]).sum(axis=1),
            ]
        )
        weights = np.where(np.arange(self._n_sets) < self._n_typical, 1.0, _UNIFORM_WEIGHT)
        fitted, _, rank, _ = np.linalg.lstsq(design * weights[:, None], log_shares * weights)
        residuals = (design @ fitted - log_shares)[: self._n_typical]
        fit_error = math.sqrt(residuals @ residuals / (self._n_typical - rank))

        for_items, for_pairs = np.split(fitted, [self._item_basis.shape[1]])
        positions = np.arange(self.n_items)
        singles = self._item_basis @ for_items - theta * (positions - positions[:length, None]) ** 2
        pairs = self._pair_basis(positions[:, None], positions) @ for_pairs
        # The gaps that the listed items leave make the others stray less.
        saddle_error = _SADDLE_ERROR * theta * self.n_items / (self.n_items - length)
        error = math.hypot(fit_error, saddle_error)
        return Node(np.append(singles, pairs), error, risk=_RISK * error)

    @functools.cached_property
    def _item_basis(self) -> np.ndarray:
        """(position, degree)."""
        return chebyshev.chebvander(np.linspace(-1, 1, self.n_items), _ITEM_DEGREE)

    def _pair_basis(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Symmetric functions of two positions, along a new last axis."""
        basis = self._item_basis
        columns = [abs(first - second) / self.n_items]  # all that is left at a large theta
        for low in range(1, _PAIR_DEGREE // 2 + 1):
            for high in range(low, _PAIR_DEGREE - low + 1):
                product = basis[first, low] * basis[second, high]
                columns.append(product + basis[first, high] * basis[second, low])
        return np.stack(columns, axis=-1)

    def _sample_sets(self, theta: float) -> np.ndarray:
        """(set, member) positions in rising order: first those like the model's, then uniform.

        Every theta has the same random numbers, so that the fit's error varies slowly.
        """
        length = self.shape.length
        placed = sinkhorn_scaling(Centre(np.arange(1.0, self.n_items + 1)), theta).matrix
        inclusion = placed[:length].sum(axis=0)
        floors = np.geomspace(*_INCLUSION_FLOORS, self._n_typical)[:, None]
        listed = inclusion + floors * inclusion.mean()
        odds = listed / (1 - inclusion + floors * (1 - inclusion.mean()))
        keys = np.random.default_rng(0).logistic(size=(self._n_sets, self.n_items))
        keys[: self._n_typical] -= np.log(odds)
        return np.sort(np.argsort(keys, axis=1)[:, :length], axis=1)

    def _log_shares(self, sets: np.ndarray, theta: float) -> np.ndarray:
        """For each listed set, the log of the other items' total weight over the normaliser."""
        length = self.shape.length
        ranks = np.arange(1.0, self.n_items + 1)
        log_total: Callable[[float, np.ndarray], float]
        if self.n_items - length <= _MOST_SUMMED:
            log_total = extended_log_z
            log_z = float(SPEARMAN.normaliser(self.n_items).log_z(theta))
        else:
            log_total = _expanded_log_z
            log_z = _expanded_log_z(theta, ranks)  # most of its error cancels in the ratio
        distinct, inverse = np.unique(sets, axis=0, return_inverse=True)
        totals = [log_total(theta, np.delete(ranks, listed) - length) for listed in distinct]
        return np.array(totals)[inverse] - log_z


def _expanded_log_z(theta: float, rho0: np.ndarray) -> float:
    """As ``extended_log_z``, by the saddle-point expansion. No two items may be tied."""
    centre = Centre(rho0)
    scaling = sinkhorn_scaling(centre, theta)
    expansion = expand(scaling.matrix)
    log_total = scaling.log_factor + expansion.leading + expansion.correction
    return log_total - theta * centre.least_distance
