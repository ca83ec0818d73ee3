"""Where a chain starts in each bag.

Resampling N assessors changes the log odds between two modes by about the square root of N. So a
bag may favour a mode that the posterior never visits, and that no local move reaches.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from pymc_mallows.data.observations import Observations
from pymc_mallows.sampler.modes.finding import Mode
from pymc_mallows.sampler.modes.laplace import Position
from pymc_mallows.sampler.modes.search import NEGLIGIBLE
from pymc_mallows.sampler.modes.target import Target

_REACH = 4.0  # standard deviations of a mode's log odds between bags


class Starts:
    """Draws from the posterior, and the modes near which none of them lies.

    A bag chooses among them by importance resampling. The weight of each is the bag's likelihood
    ratio at the nearest mode.
    """

    def __init__(self, draws: list[Position]) -> None:
        self._positions = draws
        self.has_modes = False  # whether there are several that a bag may favour

    def add_modes(
        self,
        target: Target,
        modes: list[Mode],
        observations: Observations,
        log_probs: Callable[[list[Position]], np.ndarray],
    ) -> None:
        """The heaviest comes first. ``log_probs`` gives each pattern's at each position."""
        if len(modes) < 2:
            return
        found = log_probs([mode.position for mode in modes])
        gains = np.nan_to_num(found - found[0], nan=0.0, posinf=0.0, neginf=0.0)
        log_shares = special.log_softmax([mode.log_mass for mode in modes])
        is_kept = log_shares + _REACH * _spread(gains, observations) > -NEGLIGIBLE
        modes = [mode for mode, kept in zip(modes, is_kept, strict=True) if kept]
        if len(modes) < 2:
            return
        self.has_modes = True
        self._gains = gains[is_kept]  # (mode, pattern), over the heaviest mode
        self._multiplicities = observations.pattern_multiplicities

        draws = self._positions
        listed = np.array([mode.position.ranks for mode in modes])
        nearest = [target.match(draw.ranks, listed).distances.argmin() for draw in draws]
        unvisited = np.setdiff1d(np.arange(len(modes)), nearest)
        of_a_draw = -np.log(len(draws))
        self._positions = draws + [modes[index].position for index in unvisited]
        self._mode = np.concatenate([nearest, unvisited])
        self._log_weights = np.full(len(self._positions), of_a_draw)
        self._log_weights[len(draws) :] = log_shares[is_kept][unvisited].clip(max=of_a_draw)

    def choose(self, multiplicities: np.ndarray | None, rng: np.random.Generator) -> Position:
        """For a bag with these multiplicities of the patterns."""
        if not self.has_modes or multiplicities is None:
            return self._positions[rng.integers(len(self._positions))]
        log_ratios = self._gains @ (multiplicities - self._multiplicities)
        log_weights = self._log_weights + log_ratios[self._mode]
        return self._positions[(log_weights + rng.gumbel(size=len(log_weights))).argmax()]


def likeliest_first(modes: list[Mode], target: Target) -> list[Mode]:
    """To win a bag. The odds of a mode vary more between bags, the further it is from the best."""
    log_masses = np.array([mode.log_mass for mode in modes])
    best = modes[log_masses.argmax()].position.ranks
    distances = target.match(best, np.array([mode.position.ranks for mode in modes])).distances
    shortfalls = (log_masses.max() - log_masses) / np.sqrt(distances + 1)
    return [modes[index] for index in shortfalls.argsort(kind="stable")]


def _spread(gains: np.ndarray, observations: Observations) -> np.ndarray:
    """The standard deviation between bags of each mode's total gain."""
    means = np.average(gains, axis=1, weights=observations.pattern_multiplicities)
    return np.sqrt(np.square(gains - means[:, None]) @ observations.pattern_squares)
