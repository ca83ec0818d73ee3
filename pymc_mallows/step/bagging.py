"""The step with which ``fit`` draws from the posterior, and then from the bagged posterior."""

import math

import numpy as np

from pymc_mallows.sampler.bagging.bags import Bags
from pymc_mallows.sampler.modes.laplace import Position
from pymc_mallows.step.graph import Point
from pymc_mallows.step.metropolis import PermutationMetropolis

_DRAWS_IN_A_BAG = 8
_FEWEST_BAGS = 200  # in all the chains, unless they have under two draws for each
_STRIDE = 3  # a bag's draws differ far less than bags do, so only one in so many is a new one


def bag_of_each_draw(n_draws: int, n_chains: int) -> np.ndarray:
    """A chain's bags are numbered from 0."""
    fewest = min(_FEWEST_BAGS / n_chains, n_draws / 2)
    n_bags = math.ceil(max(n_draws / _DRAWS_IN_A_BAG, fewest))
    return np.arange(n_draws) * n_bags // n_draws


class BaggingMetropolis(PermutationMetropolis):
    """The first half of each chain's draws is just as without bagging, and the second is bagged.

    It is for a ready-made model, which has one consensus variable and counts its answers.
    """

    def with_bags(self, bag_of_draw: np.ndarray) -> "BaggingMetropolis":
        first_of_bag = bag_of_draw.searchsorted(bag_of_draw)
        self._place_in_bag = (np.arange(len(bag_of_draw)) - first_of_bag).tolist()
        return self

    def describe(self) -> str:
        return f"{super().describe()}\n>The second half of the draws resamples the assessors"

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._starts: list[Position] = []

    def step(self, point: Point) -> tuple[Point, list[dict[str, float]]]:
        n_draws = len(self._place_in_bag)
        number = 2 * n_draws - self._steps_left  # negative in warm-up
        if number >= n_draws:
            return self._step_in_bag(point, number - n_draws)
        result = super().step(point)
        if number >= 0 and self._place_in_bag[number] == 0:
            [block] = self._blocks
            self._starts.append(block.driver.target.here())
        return result

    def _step_in_bag(self, point: Point, number: int) -> tuple[Point, list[dict[str, float]]]:
        [block] = self._blocks
        if number == 0:
            self._bags = Bags(block.driver, block.answers, self._starts)
        place = self._place_in_bag[number]
        if place == 0:
            self._bags.open_next()
            point = point.copy()
            block.write(point)
        if place % _STRIDE == 0:
            point, self._last_stats = super().step(point)
        else:
            self._steps_left -= 1
        if not self._steps_left:
            self._bags.close()
        return point, self._last_stats
