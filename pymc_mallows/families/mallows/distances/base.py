"""What every distance between rankings provides."""

import functools
from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.costs import TABLE_MOVE
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances.rows import check_range
from pymc_mallows.families.mallows.normaliser import Normaliser
from pymc_mallows.numerics.jit import kernel


class DistanceKernels(Protocol):
    """The compiled half of a distance: a ``@jit_methods`` tuple, which may hold scratch space.

    ``ranks`` (of each item, from 1) and ``order`` (the item at each position, from 0) are int64
    and describe one ranking. ``other`` holds the ranks of a second, in any integer type, and
    ``table`` comes from ``Distance.tabulate``.

    A *swap* exchanges the items at the positions ``source`` and ``target``, which differ. A *shift*
    takes the item at ``source`` to ``target``, and the items between close the gap. No method
    changes its arguments.
    """

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        """The distance between two rankings."""

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        """The distance to ``other`` after a swap, less that before."""

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        """The weighted total of the distances to the rankings behind a table."""

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        """That total after a swap, less that before."""

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        """That total after a shift, less that before."""


class Distance(ABC):
    """A symmetric distance that does not change when the items are relabelled."""

    name: ClassVar[str]
    max_items: ClassVar[int] = 1000
    has_linear_table: ClassVar[bool] = True  # whether ``tabulate`` is linear in the weights

    # Sums over incomplete answers can use either of these forms of a distance.
    inversion_cost: ClassVar[int] = 0  # not 0 if the distance is this much for each inverted pair
    cycle_cost: ClassVar[int] = 0  # not 0 if it is this much for each cycle fewer than n

    @abstractmethod
    def kernels(self, n_items: int) -> DistanceKernels:
        """The methods that compiled code calls."""

    @abstractmethod
    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Reduce m weighted rankings to what their total distance to any ranking depends on.

        The table is a C-ordered float64 matrix whose width depends only on the number of items,
        so tables can be stacked by rows and sliced again. Only ``kernels`` can read one. Without
        ``has_linear_table`` it may hold packed integers, and cannot be scaled or added to.
        """

    @abstractmethod
    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        """log Z, and the mean and the variance of the distance, as an (m, 3) array.

        Smooth in theta. The mean and the variance keep their relative accuracy from
        theta = 1e-20 to 60.
        """

    @abstractmethod
    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        """Independent (size, n_items) int64 draws about the consensus 1, ..., n."""

    def placement_costs(self, n_items: int) -> np.ndarray | None:
        """``costs[c - 1, r - 1]`` for an item of consensus rank c given rank r.

        None unless the distance is the sum of these over the items.
        """
        return None

    def move_cost(self, table: np.ndarray) -> float:
        """Rough nanoseconds for one ``table_*_change``, by which the sampler budgets its work."""
        return TABLE_MOVE

    def between(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        """The distances between complete rankings, whose leading axes broadcast."""
        first = np.asarray(first)
        second = np.asarray(second)
        n_items = first.shape[-1]
        if second.shape[-1] != n_items:
            raise RankingError(
                f"Rankings of {n_items} and of {second.shape[-1]} items have no distance. "
                "Give rankings of the same items."
            )
        shape = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
        first_ranks, first_rows = _broadcast_rows(first, shape)
        second_ranks, second_rows = _broadcast_rows(second, shape)
        kernels = self.kernels(n_items)
        return _between(kernels, first_ranks, first_rows, second_ranks, second_rows).reshape(shape)

    def normaliser(self, n_items: int) -> Normaliser:
        """log Z and its derivatives, for every theta."""
        self.check_size(n_items)
        return _normaliser(self, int(n_items))

    def check_size(self, n_items: int) -> None:
        """Refuse a number of items that this distance cannot normalise."""
        if not isinstance(n_items, int | np.integer) or not 2 <= n_items <= self.max_items:
            is_many = isinstance(n_items, int | np.integer) and n_items > self.max_items
            way_out = ' For more, use fit(data, family="plackett-luce").' if is_many else ""
            raise RankingError(
                f"The {self.name} distance takes a whole number of items from 2 to "
                f"{self.max_items:,}, not {n_items}.{way_out}"
            )

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


@functools.lru_cache(maxsize=64)
def _normaliser(distance: Distance, n_items: int) -> Normaliser:
    return Normaliser(functools.partial(distance.cumulants, n_items=n_items))


def _broadcast_rows(ranks: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Checked rankings as a matrix, and which of its rows each cell of ``shape`` refers to."""
    check_range(ranks)
    matrix = np.require(ranks, np.int64, ["C", "W"]).reshape(-1, ranks.shape[-1])
    rows = np.arange(len(matrix)).reshape(ranks.shape[:-1])
    return matrix, np.broadcast_to(rows, shape).flatten()


@kernel
def _between(
    kernels: DistanceKernels,
    first: np.ndarray,
    first_rows: np.ndarray,
    second: np.ndarray,
    second_rows: np.ndarray,
) -> np.ndarray:
    out = np.empty(len(first_rows), np.int64)
    for pair in range(len(out)):
        out[pair] = kernels.between(first[first_rows[pair]], second[second_rows[pair]])
    return out
