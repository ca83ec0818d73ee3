"""The law of the utilities, as compiled code needs it to draw them given an answer."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.numerics.jit import jit_methods, jitable
from pymc_mallows.numerics.stream import uniform


class Block(NamedTuple):
    """Two sums over some items, which fix their density when all move by the same amount."""

    size: float  # its inverse square root is a typical move
    pull: float


class Noise(Protocol):
    """``parameters`` is a family's flat vector."""

    def draw(self, stream: np.ndarray, parameters: np.ndarray, item: int) -> float:
        """One utility."""

    def block(self, parameters: np.ndarray, item: int, utility: float) -> Block:
        """Of one item. The block of several is the sum of theirs."""

    def gain(self, block: Block, shift: float) -> float:
        """What a shift adds to the log density."""

    def shifted(self, block: Block, shift: float) -> Block: ...

    def draw_in_order(
        self,
        stream: np.ndarray,
        parameters: np.ndarray,
        orders: WeakOrders,
        order: int,
        utility: np.ndarray,
    ) -> bool:
        """Draw all the utilities given one order, if there is a direct way, and say whether."""


@jit_methods
class NormalNoise(NamedTuple):
    """A block holds the total precision, and the slope of the log density."""

    n_items: int

    def draw(self, stream: np.ndarray, parameters: np.ndarray, item: int) -> float:
        radius = math.sqrt(-2 * math.log(uniform(stream)))
        z = radius * math.cos(math.pi * uniform(stream))
        return parameters[item] + parameters[self.n_items + item] * z

    def block(self, parameters: np.ndarray, item: int, utility: float) -> Block:
        precision = 1 / parameters[self.n_items + item] ** 2
        return Block(precision, (parameters[item] - utility) * precision)

    def gain(self, block: Block, shift: float) -> float:
        return shift * (block.pull - 0.5 * block.size * shift)

    def shifted(self, block: Block, shift: float) -> Block:
        return Block(block.size, block.pull - block.size * shift)

    def draw_in_order(
        self,
        stream: np.ndarray,
        parameters: np.ndarray,
        orders: WeakOrders,
        order: int,
        utility: np.ndarray,
    ) -> bool:
        return False


@jit_methods
class GumbelNoise(NamedTuple):
    """A block holds the number of items, and the sum of exp(score - utility)."""

    n_items: int

    def draw(self, stream: np.ndarray, parameters: np.ndarray, item: int) -> float:
        return parameters[item] + _gumbel(stream)

    def block(self, parameters: np.ndarray, item: int, utility: float) -> Block:
        return Block(1.0, math.exp(min(parameters[item] - utility, 600.0)))

    def gain(self, block: Block, shift: float) -> float:
        return -block.size * shift - block.pull * math.expm1(-shift)

    def shifted(self, block: Block, shift: float) -> Block:
        return Block(block.size, block.pull * math.exp(-shift))

    def draw_in_order(
        self,
        stream: np.ndarray,
        parameters: np.ndarray,
        orders: WeakOrders,
        order: int,
        utility: np.ndarray,
    ) -> bool:
        """For an order without ties.

        An item arrives at the time exp(-utility). Whichever comes next, the wait for it is
        exponential, and its rate is the total worth of those still to come.
        """
        first = orders.tier_start[orders.order_start[order]]
        stop = orders.tier_start[orders.order_start[order + 1]]
        if stop - first > orders.order_start[order + 1] - orders.order_start[order]:
            return False
        highest = -np.inf
        for item in range(self.n_items):
            utility[item] = parameters[item] + _gumbel(stream)
            highest = max(highest, utility[item])
        if orders.is_above_rest[order]:
            # The rest follow the same law, whatever the list is. Only its order matters then.
            for entry in range(first, stop):
                utility[orders.item[entry]] = highest + (stop - entry)
            return True
        log_worth = -np.inf
        for entry in range(stop - 1, first - 1, -1):
            log_worth = np.logaddexp(log_worth, parameters[orders.item[entry]])
            utility[orders.item[entry]] = log_worth
        log_time = -np.inf
        for entry in range(first, stop):
            log_wait = -utility[orders.item[entry]] - _gumbel(stream)
            log_time = np.logaddexp(log_time, log_wait)
            utility[orders.item[entry]] = -log_time
        return True


@jitable
def _gumbel(stream: np.ndarray) -> float:
    return -math.log(-math.log(uniform(stream)))
