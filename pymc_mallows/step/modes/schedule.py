"""How often to jump. A jump is dear, so warm-up first sees what the local moves reach."""

import numpy as np

from pymc_mallows.step.modes.survey import Jumps
from pymc_mallows.step.modes.target import Position, Target

# Rough nanoseconds that jumps may take in a draw, if they are needed. Otherwise they get a small
# share of its time, which is enough for R-hat to reveal a need that warm-up overlooked.
_NEEDED_WORK = 1e7
_SMALL_SHARE = 0.02
_MOST_JUMPS = 3
_UNREACHED = 0.003  # the share of the mass that the local moves may be slow to reach


class Schedule:
    """The jumps of one chain. It makes none in the first ``trial`` draws."""

    def __init__(self, jumps: list[Jumps], trial: int) -> None:
        self.jumps = jumps
        self.needed = [True] * len(jumps)
        self.moves_y = False
        self._trial = trial if jumps else 0
        self._visited: list[Position] = []

    def adapt(self, target: Target, draw_cost: float) -> None:
        """Sum out latent rankings to move ``y``, once tuning has made that the cheaper way."""
        if target.plugin.has_latent and not self.moves_y:
            self.moves_y = draw_cost > 2 * target.derivatives_cost() and target.is_exact()

    def after_draw(self, target: Target, draw_cost: float, rng: np.random.Generator) -> None:
        if self.moves_y:
            target.newton_move(rng)
        if self._trial:
            self._watch(target.here())
            return
        for jumps, needed in zip(self.jumps, self.needed, strict=True):
            cost = target.jump_cost() * len(self.jumps)
            rate = min(_SMALL_SHARE * draw_cost / cost, 1)
            if needed:
                rate = min(max(draw_cost / cost / 5, 1), _NEEDED_WORK / cost, _MOST_JUMPS)
            for _ in range(int(rate + rng.random())):
                jumps.jump(target, rng)

    def _watch(self, position: Position) -> None:
        self._visited.append(position)
        self._trial -= 1
        if not self._trial:
            ranks, y = map(np.array, zip(*self._visited, strict=True))
            self.needed = [_unreached(jumps, ranks, y) > _UNREACHED for jumps in self.jumps]
            self._visited = []


def _unreached(jumps: Jumps, ranks: np.ndarray, y: np.ndarray) -> float:
    """The share of the listed mass whose ranks or ``y`` these draws came to too seldom."""
    ranks = ranks[:, jumps.rows].reshape(len(ranks), -1)
    slack = 2 * y.std(axis=0)
    total = 0.0
    for mode_ranks, mode_y, share in zip(
        jumps.ranks, jumps.y, jumps.masses / jumps.masses.sum(), strict=True
    ):
        own = mode_ranks.ravel()
        sides = np.hstack([ranks <= own, ranks >= own, y <= mode_y + slack, y >= mode_y - slack])
        frequency = sides.mean(axis=0)
        arrivals = sides[0] + (sides[1:] & ~sides[:-1]).sum(axis=0)
        # Independent draws would arrive at a rate of p (1 - p).
        rate = np.minimum(share * (1 - share), frequency * (1 - frequency))
        enough = np.maximum(0.3 * len(sides) * rate, 2)
        if not ((arrivals >= enough) | (frequency == 1)).all():
            total += share
    return total
