"""Finding a mixture's modes in warm-up, and jumping between them. Each chain finds its own."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pymc_mallows.step.likelihoods.mixture_answers import Answers, Completed
from pymc_mallows.step.likelihoods.mixture_surface import SAME_HEIGHT, Quadratic, Spot, Surface

MOST_MODES = 16
_NEGLIGIBLE = 9.0  # how far below the best, in log mass, a mode is not worth listing
_BARRIER = 1.0  # a neighbour whose y is this much off its best is hard to reach by a swap
_POLISHED = 4  # how many of the best starts get a close look


class Mode(NamedTuple):
    spot: Spot
    shape: Quadratic

    @property
    def mass(self) -> float:
        return self.shape.height - self.shape.log_det


class Search:
    """Many short climbs. Half start afresh, and half give one cluster of a good end a new start."""

    def __init__(
        self,
        surface: Surface,
        answers: Answers,
        advance: Callable[[], None],
        rng: np.random.Generator,
    ) -> None:
        self._surface, self._answers, self._advance, self._rng = surface, answers, advance, rng
        self._rows, self._origin = surface.mixture.clusters.row, surface.near_here()
        self._found: dict[bytes, Mode] = {}

    def modes(self, starts: int, looks: int) -> list[Mode]:
        """The best first. ``looks`` limits the neighbours of the best that are tried."""
        self._climb(self._origin)
        for start in range(starts):
            self._climb(self._fresh() if 2 * start < starts else self._restarted())
        looked: set[bytes] = set()
        while looks > 0 and len(looked) < 3 * MOST_MODES:
            ranked = self._ranked()
            floor = ranked[0].mass - _NEGLIGIBLE
            worthy = ranked[:_POLISHED] + [x for x in ranked[:MOST_MODES] if x.mass > floor]
            mode = next((x for x in worthy if self._key(x.spot) not in looked), None)
            if mode is None:
                break
            looked.add(self._key(mode.spot))
            looks -= self._look_around(mode, looks)
        ranked = self._ranked()
        kept = [mode for mode in ranked[:MOST_MODES] if mode.mass > ranked[0].mass - _NEGLIGIBLE]
        return [self._aligned(mode, kept[0]) for mode in kept]

    def best_completed(self, starts: int, answers: Completed) -> None:
        """Go to the best end. Latent rankings would flatter it, so they are summed out."""
        surface, best = self._surface, None
        for start in range(starts + 1):
            if start:
                answers.scatter(self._rng)
                surface.mixture.cache.rho.fill(0)
                surface.go(self._fresh())
            for _ in range(40):
                self._advance()
            terms = answers.log_terms(surface.chain.state, surface.mixture.offsets)
            height = np.logaddexp.reduce(terms).sum() + surface.log_prior(surface.here())
            if best is None or height > best[0]:
                best = height, surface.here(), answers.rankings.copy()
        assert best is not None
        surface.go(best[1])
        answers.complete_as(best[2])

    def _fresh(self) -> Spot:
        ranks, counts = self._origin.ranks.copy(), self._answers.counts
        chosen = self._rng.choice(len(counts), len(self._rows), p=counts / counts.sum())
        ranks[self._rows] = self._answers.rankings[chosen]
        return Spot(ranks, self._origin.y)

    def _restarted(self) -> Spot:
        """One cluster moves to an answer, the likelier the worse it is explained."""
        ranked, rng = self._ranked(), self._rng
        spot = ranked[min(rng.geometric(0.5), len(ranked)) - 1].spot
        self._surface.height(spot)
        fit = self._surface.mixture.cache.largest
        chances = self._answers.counts * (fit.max() - fit + 1e-3) ** rng.choice([0, 2])
        answer = rng.choice(len(chances), p=chances / chances.sum())
        ranks = spot.ranks.copy()
        ranks[rng.choice(self._rows)] = self._answers.rankings[answer]
        return Spot(ranks, self._surface.evened(spot.y))

    def _climb(self, spot: Spot) -> None:
        surface = self._surface
        surface.go(spot)
        for _ in range(5):
            before = self._key(surface.here())
            for _ in range(3):
                self._advance()
            if self._key(surface.summit(surface.near_here(), 2)[0]) == before:
                break
        mode = Mode(*surface.summit(surface.here(), 5))
        if surface.distinguishes(mode.spot):
            for pair in itertools.combinations(range(len(self._rows)), 2):
                other = surface.exchanged(mode.spot, np.array(pair))
                if surface.height(other) > mode.shape.height + SAME_HEIGHT:
                    mode = Mode(*surface.summit(other, 5))
        self._keep(mode)

    def _look_around(self, mode: Mode, looks: int) -> int:
        """Try swaps of neighbours, each with the weights and precisions that suit it."""
        surface, n_items = self._surface, mode.spot.ranks.shape[1]
        swaps = list(itertools.product(set(self._rows), range(1, n_items)))[:looks]
        for row, rank in swaps:
            ranks = mode.spot.ranks.copy()
            pair = (ranks[row] == rank) | (ranks[row] == rank + 1)
            ranks[row, pair] = ranks[row, pair][::-1]
            if self._key(spot := Spot(ranks, mode.spot.y)) in self._found:
                continue
            shape = surface.quadratic(spot)
            gain = shape.height + shape.rise - mode.shape.height
            if gain > 0 or (gain > -_NEGLIGIBLE and shape.rise > _BARRIER):
                self._keep(Mode(*surface.summit(spot, 5)))
        return len(swaps)

    def _aligned(self, mode: Mode, best: Mode) -> Mode:
        """With the labels of the best mode, if that costs nothing."""
        _, order = self._surface.nearest(mode.spot, best.spot.ranks[None])
        spot = self._surface.relabelled(mode.spot, order)
        shape = self._surface.quadratic(spot)
        return Mode(spot, shape) if shape.height > mode.shape.height - SAME_HEIGHT else mode

    def _keep(self, mode: Mode) -> None:
        known = self._found.setdefault(self._key(mode.spot), mode)
        if mode.shape.height > known.shape.height:
            self._found[self._key(mode.spot)] = mode

    def _ranked(self) -> list[Mode]:
        return sorted(self._found.values(), key=lambda mode: -mode.mass)

    def _key(self, spot: Spot) -> bytes:
        return b"".join(sorted(ranks.tobytes() for ranks in spot.ranks[self._rows]))


class Jumps:
    """Carries the chain's offset from the nearest mode over to another mode.

    The list is fixed after warm-up, and a jump is refused unless the same rule leads back.
    """

    def __init__(self, ranks_shape: tuple[int, ...], size: int) -> None:
        self._ranks = np.zeros((MOST_MODES, *ranks_shape), np.int64)
        self._y, self._root = np.zeros((MOST_MODES, size)), np.zeros((MOST_MODES, size, size))
        self._mass, self._log_det = np.full((2, MOST_MODES), -np.inf)
        self.arrays = {f"mode{name}": array for name, array in vars(self).items()}

    @property
    def _count(self) -> int:
        return int(np.isfinite(self._mass).sum())

    def add(self, mode: Mode) -> None:
        """List a mode, if need be in place of the lightest."""
        i = int(self._mass.argmin())
        self._ranks[i], self._y[i] = mode.spot
        self._root[i], self._log_det[i], self._mass[i] = (
            mode.shape.root,
            mode.shape.log_det,
            mode.mass,
        )

    def learn(self, surface: Surface) -> None:
        """In warm-up, list the mode where the chain is if the search overlooked it."""
        if not self._count or not surface.reaches(here := surface.here()):
            return
        near, order = surface.nearest(here, self._ranks[: self._count])
        spot = here if surface.distinguishes(here) else surface.relabelled(here, order)
        if not (spot.ranks == self._ranks).all(axis=(1, 2)).any():
            mode = Mode(*surface.summit(spot, 5))
            offset = np.square(self._root[near] @ (mode.spot.y - self._y[near])).sum() / 2
            if offset > _BARRIER and mode.mass > max(
                self._mass.min(), self._mass.max() - _NEGLIGIBLE
            ):
                self.add(mode)
        surface.go(here)

    def jump(self, surface: Surface, rng: np.random.Generator) -> None:
        count = self._count
        if count < 2 or not surface.reaches(old := surface.here(rng)):
            return
        listed, chance = self._ranks[:count], np.exp((self._mass[:count] - self._mass.max()) / 2)
        here, order = surface.nearest(old, listed)
        bounds = np.cumsum(chance * (np.arange(count) != here))
        there = int(bounds.searchsorted(rng.random() * bounds[-1], "right"))

        ranks, y = surface.relabelled(old, order)
        in_same_place = np.take_along_axis(np.argsort(listed[here]), listed[there] - 1, axis=1)
        offset = np.linalg.solve(self._root[there], self._root[here] @ (y - self._y[here]))
        new = Spot(np.take_along_axis(ranks, in_same_place, axis=1), self._y[there] + offset)
        new = surface.relabelled(new, np.argsort(order))
        back, same_order = surface.nearest(new, listed)
        if back != there or (same_order != order).any() or not surface.reaches(new):
            return
        odds = chance * (chance.sum() - chance)
        gain = np.log(odds[here] / odds[there]) + self._log_det[here] - self._log_det[there]
        gain -= surface.height(old)
        surface.settle(old, gain + surface.height(new), rng)
