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

    Parameters
    ----------
    target, draws, modes
        The modes are in falling order of mass.
    observations, log_probs
        The answers if there are any, and a function that gives the log probability of each of their
        patterns at a position.
    """

    def __init__(
        self,
        target: Target,
        draws: list[Position],
        modes: list[Mode],
        observations: Observations | None,
        log_probs: Callable[[Position], np.ndarray],
    ) -> None:
        self._positions = draws
        self._gains: np.ndarray | None = None  # (mode, pattern), over the first mode
        if observations is None or len(modes) < 2:
            return
        gains = np.array([log_probs(mode.position) for mode in modes])
        gains = np.nan_to_num(gains - gains[0], nan=0.0, posinf=0.0, neginf=0.0)
        log_shares = special.log_softmax([mode.log_mass for mode in modes])
        is_kept = log_shares + _REACH * _spread(gains, observations) > -NEGLIGIBLE
        modes = [mode for mode, kept in zip(modes, is_kept, strict=True) if kept]
        if len(modes) < 2:
            return
        self._gains = gains[is_kept]
        self._multiplicities = observations.pattern_multiplicities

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
        if self._gains is None or multiplicities is None:
            return self._positions[rng.integers(len(self._positions))]
        log_ratios = self._gains @ (multiplicities - self._multiplicities)
        log_weights = self._log_weights + log_ratios[self._mode]
        return self._positions[(log_weights + rng.gumbel(size=len(log_weights))).argmax()]


def _spread(gains: np.ndarray, observations: Observations) -> np.ndarray:
    """The standard deviation between bags of each mode's total gain."""
    means = np.average(gains, axis=1, weights=observations.pattern_multiplicities)
    return np.sqrt(np.square(gains - means[:, None]) @ observations.pattern_squares)
