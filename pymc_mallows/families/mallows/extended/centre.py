"""The centre rho0, in the form in which the sums and the samplers use it."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.families.mallows.extended.permutohedron import VERTEX_TOLERANCE

LARGEST_ETA = 1e290  # a larger one is lowered to this, so that eta times an excess stays finite


class ExcessCumulants[T: (float, np.ndarray)](NamedTuple):
    """At one eta or at an array of them."""

    log_total: T  # the log of the sum over all rankings of exp(-eta * excess)
    mean: T  # of the excess


class Centre:
    """rho0 in ascending order, with its tied items in *groups*.

    The distance |rho - rho0|^2 of a ranking is ``least_distance`` plus an *excess*: twice the sum
    of ``rho0[j] - rho0[i]`` over the pairs that the ranking inverts.

    Attributes
    ----------
    order : ndarray
        The items, from the least rho0 to the greatest.
    ascending : ndarray
        rho0 in that order.
    least_distance : float
        The distance of the ranking that has that order.
    is_vertex : bool
        Whether rho0 is itself a ranking, to rounding.
    values, sizes : ndarray
        The rho0 and the number of items of each group, in ascending order of rho0.
    group : ndarray
        The group of each item.
    n_states : int
        The number of subsets of the items, with the items of a group counted as alike.
    """

    def __init__(self, rho0: np.ndarray) -> None:
        n = len(rho0)
        self.n_items = n
        self.order = rho0.argsort(kind="stable")
        self.ascending = rho0[self.order]

        offsets = self.ascending - np.arange(1.0, n + 1)
        self.least_distance = float(offsets @ offsets)
        self.is_vertex = self.least_distance <= VERTEX_TOLERANCE**2 * n

        is_boundary = np.ones(n + 1, bool)
        is_boundary[1:-1] = self.ascending[1:] != self.ascending[:-1]
        boundaries = is_boundary.nonzero()[0]
        self.values = self.ascending[boundaries[:-1]]
        self.sizes = boundaries[1:] - boundaries[:-1]
        self.group = self.values.searchsorted(rho0)
        self.n_states = math.prod((self.sizes + 1).tolist())

    @functools.cached_property
    def first_of_group(self) -> np.ndarray:
        """Where each group starts in ``order``."""
        return np.cumsum(self.sizes) - self.sizes

    @functools.cached_property
    def log_tie_orders(self) -> float:
        """The log of the number of ways to order the items within every group."""
        return sum(math.lgamma(size + 1) for size in self.sizes.tolist() if size > 1)

    @functools.cached_property
    def mean_excess(self) -> float:
        """The mean excess of a uniform ranking, which is half that of the reversed one."""
        weights = 2.0 * np.arange(self.n_items) - (self.n_items - 1)
        return float(weights @ (self.ascending - self.ascending[0]))

    @functools.cached_property
    def excess_variance(self) -> float:
        """The variance of the excess of a uniform ranking."""
        return float(self.ascending.var()) * self.n_items**2 * (self.n_items + 1) / 3

    def near_uniform[T: (float, np.ndarray)](self, eta: T) -> ExcessCumulants[T]:
        """The Taylor series about eta = 0, to third order since the third cumulant is 0 there."""
        drop = eta * self.excess_variance
        return ExcessCumulants(
            log_total=math.lgamma(self.n_items + 1) - eta * (self.mean_excess - drop / 2),
            mean=self.mean_excess - drop,
        )

    @functools.cached_property
    def placement_excess(self) -> np.ndarray:
        """A (rank, group) matrix >= 0 whose sum along any ranking is its excess.

        It is -2 * rank * rho0, plus a term for each rank and a term for each group. Those are
        chosen to make it 0 along the nearest ranking, and positive elsewhere.
        """
        first = self.first_of_group
        rank_terms = np.append(0.0, np.cumsum(self.ascending[1:] + self.ascending[:-1]))
        places_gained = first - np.arange(self.n_items)[:, None]
        excess = 2.0 * places_gained * self.values - (rank_terms[first] - rank_terms[:, None])
        return np.maximum(excess, 0.0)


def sorted_centre(rho0: ArrayLike) -> Centre:
    """The ``Centre`` of rho0. The latest few are kept."""
    return _cached_centre(np.asarray(rho0, dtype=float).tobytes())


@functools.lru_cache(maxsize=8)
def _cached_centre(rho0: bytes) -> Centre:
    return Centre(np.frombuffer(rho0))
