"""A block's log posterior as a function of its parameters, with latent rankings summed out."""

from collections.abc import Callable

import numpy as np

from pymc_mallows.step.budget import PYTHON_CALL
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.likelihoods.mistake import from_log_odds, to_log_odds
from pymc_mallows.step.modes.laplace import Derivatives, Laplace, Position, approximate
from pymc_mallows.step.precisions import MOST_JOINT

STEP = 1e-3  # of a finite difference
_FARTHEST = 60.0  # a coordinate beyond this is left to the slice sampler
_MOST_NEIGHBOURS = 200
_SHARP = 1.0  # a log precision at which the data overwhelm any likely prior
_ALWAYS_AFFORDABLE = 2e7  # nanoseconds, however short the warm-up
_MOST_TRIES = 300
_QUENCH = 30.0  # the power at which a consensus only climbs


def within_reach(y: np.ndarray) -> np.ndarray:
    return y.clip(-_FARTHEST / 2, _FARTHEST / 2)


class Target:
    """What the search for modes and the jumps need to know about a model.

    Its methods may move the chain. A caller ends with ``go`` to where the chain should be.
    """

    has_labels = False  # whether the rows are clusters, whose numbering is arbitrary

    def __init__(self, chain: Chain, plugin: Plugin, round_cost: float, most_rounds: int) -> None:
        self.chain = chain
        self.plugin = plugin
        self.round_cost = round_cost
        self.n_rows, self.n_items = chain.state.ranks.shape
        self.n_precisions = len(chain.x) if len(chain.x) <= MOST_JOINT else 0
        self._mistake = plugin.mistake if plugin.mistake and plugin.mistake.is_sampled else None
        self.rugged = plugin.rugged or chain.remainder is not None
        self.jumps_in_rounds = plugin.jumps_in_rounds and chain.remainder is None
        self.swaps_slowly = plugin.has_latent  # whether even adjacent items need jumps to swap
        # In one attempt of the search.
        self.most_starts = 32 if self.rugged else 12
        self.most_restarts = 300 if self.rugged else 0
        # In so many rounds, each pair of items is tried a few times.
        self.climbing_rounds = max(min(self.n_items, 2 * most_rounds), 4)

    def here(self, rng: np.random.Generator | None = None) -> Position:
        """The chain's position. A subclass uses ``rng`` for a coordinate that the chain lacks."""
        y = self.chain.x[: self.n_precisions].copy()
        if self._mistake:
            y = np.append(y, to_log_odds(self._mistake.rate))
        return Position(self.chain.state.ranks.copy(), y)

    def go(self, position: Position) -> None:
        """Move the chain's parameters, but not its latent rankings."""
        self.chain.place(position.ranks, self._all_x(position.y[None])[0])
        if self._mistake:
            self._mistake.rate[0] = from_log_odds(position.y[self.n_precisions])

    def reaches(self, position: Position) -> bool:
        return bool((abs(position.y) < _FARTHEST).all())

    def near_here(self) -> Position:
        """Here, but with anything that a vague prior has carried far off brought back."""
        here = self.here()
        return Position(here.ranks, within_reach(here.y))

    def cost(self) -> float:
        """Rough nanoseconds for each position that is evaluated."""
        remainder = PYTHON_CALL / 4 if self.chain.remainder else 0.0
        return 20.0 * self.chain.state.ranks.size + self.plugin.evaluation_cost() + remainder

    def jump_cost(self) -> float:
        return 4 * PYTHON_CALL + (4 if self.plugin.has_latent else 2) * self.cost()

    def is_exact(self) -> bool:
        return self.plugin.is_exact()

    def can_search(self, budget: float) -> bool:
        """Whether it is exact, and cheap enough for the many evaluations of a search."""
        return 20 * self.derivatives_cost() < max(budget, _ALWAYS_AFFORDABLE) and self.is_exact()

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        """The log posterior at m positions, given as arrays with a first axis of length m."""
        theta, shares = self.chain.other_terms(ranks, self._all_x(y))
        rates = np.repeat(self.plugin.mistake.rate if self.plugin.mistake else 0.0, len(y))
        if self._mistake:
            rates = from_log_odds(y[:, -1])
            shares[:, -1] += self._mistake.log_prior(y[:, -1])
        if self.chain.remainder:
            shares[:, -1] += [self.chain.remainder(each) for each in ranks]
        likelihood = self.plugin.evaluate(ranks, theta, rates)
        return Evaluation(np.fmax(shares + likelihood.shares, -np.inf), likelihood.error)

    def heights(self, ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.evaluate(ranks, y).shares.sum(axis=1)

    def height(self, position: Position) -> float:
        return float(self.heights(position.ranks[None], position.y[None])[0])

    def settle(self, old: Position, new: Position, gain: float, rng: np.random.Generator) -> bool:
        """Accept a Metropolis-Hastings proposal with this log ratio, or stay."""
        accepted = gain > -rng.standard_exponential()
        self.go(new if accepted else old)
        if accepted:
            self.redraw()
        return accepted

    def redraw(self) -> None:
        """Draw what was summed out, given the position."""
        self.plugin.redraw()

    def derivatives(self, position: Position) -> Derivatives:
        """By finite differences. Each precision has its own share, so all can vary at once."""
        count = self.n_precisions
        size = len(position.y)
        precisions = STEP * (np.arange(size) < count)
        mistake = STEP * (np.arange(size) >= count)
        offsets = [0 * precisions, precisions, -precisions]
        if self._mistake:
            offsets += [mistake, -mistake, precisions + mistake]
        ranks = np.repeat(position.ranks[None], len(offsets), axis=0)
        centre, up, down, *others = self.evaluate(ranks, position.y + offsets).shares

        gradient = np.zeros(size)
        curvature = np.zeros((size, size))
        with np.errstate(invalid="ignore"):
            gradient[:count] = (up - down)[:count] / (2 * STEP)
            curvature[:count, :count] = np.diag((2 * centre - up - down)[:count]) / STEP**2
            if self._mistake:
                more, fewer, both = others
                gradient[-1] = (more - fewer).sum() / (2 * STEP)
                curvature[-1, -1] = (2 * centre - more - fewer).sum() / STEP**2
                cross = (up + more - centre - both)[:count] / STEP**2
                curvature[-1, :count] = curvature[:count, -1] = cross
        return Derivatives(centre.sum(), gradient, curvature)

    def derivatives_cost(self) -> float:
        return 2 * PYTHON_CALL + (6 if self._mistake else 3) * self.cost()

    def laplace(self, position: Position) -> Laplace:
        return approximate(position, self.derivatives(position))

    def maximise(self, position: Position, steps: int) -> tuple[Laplace, int]:
        """Climb in ``y`` alone by Newton's method. Also returns the number of trials."""
        best = self.laplace(position)
        aim = best.mean
        for trials in range(1, steps + 1):
            trial = Position(position.ranks, aim)
            if best.rise < 0.02 or not self.reaches(trial):
                return best, trials
            found = self.laplace(trial)
            if found.height > best.height:
                best = found
                aim = found.mean
            else:
                aim = (3 * best.position.y + aim) / 4
        return best, steps + 1

    def newton_move(self, rng: np.random.Generator) -> None:
        """Metropolis-Hastings in ``y``, with the Newton step's normal law (Gamerman 1997)."""
        old = self.here(rng)
        if not (len(old.y) and self.reaches(old)):
            return
        before = self.laplace(old)
        noise = np.linalg.solve(before.root, rng.normal(size=len(old.y)))
        new = Position(old.ranks, before.mean + noise)
        if self.reaches(new):
            after = self.laplace(new)
            log_hastings = after.log_density(old.y) - before.log_density(new.y)
            self.settle(old, new, after.height - before.height + log_hastings, rng)

    def dispersed(self, quantile: float, rng: np.random.Generator) -> Position:
        """A start anywhere. The precisions go from negligible to overwhelming with ``quantile``."""
        lowest = np.log(0.05) - 2.5 * np.log(self.n_items)  # no distance varies more than n^2.5
        x = np.full(self.n_precisions, _SHARP - (1 - quantile) ** 2 * (_SHARP - lowest))
        if len(self.chain.prior_draws) and rng.random() < 0.5:
            x = np.full(len(x), np.quantile(self.chain.prior_draws, quantile, method="nearest"))
        y = np.append(x, rng.uniform(-3, 1, size=int(self._mistake is not None)))
        ranks = rng.permuted(self.chain.state.ranks, axis=1)
        return Position(ranks, within_reach(y))

    def sharper(self, y: np.ndarray) -> list[np.ndarray]:
        """Values of ``y`` with higher precisions and fewer mistakes, at which to look for modes."""
        if not (self.rugged and len(y)):
            return []
        sharpest = np.where(np.arange(len(y)) < self.n_precisions, np.maximum(y + 1, _SHARP), -2)
        return [sharpest, (y + 2 * sharpest) / 3]

    def perturbed(self, position: Position, rng: np.random.Generator) -> Position:
        """With some items of one consensus shuffled."""
        ranks = position.ranks.copy()
        row = ranks[rng.integers(self.n_rows)]
        chosen = rng.permutation(self.n_items)[: rng.integers(2, min(self.n_items, 12) + 1)]
        row[np.sort(chosen)] = row[chosen]
        return Position(ranks, position.y)

    def allows(self, position: Position) -> bool:
        """Whether the consensuses meet the model's hard constraints."""
        return self.chain.remainder is None or self.chain.remainder(position.ranks) > -np.inf

    def first_allowed(self, propose: Callable[[], Position], fallback: Position) -> Position:
        proposals = (propose() for _ in range(_MOST_TRIES))
        return next(filter(self.allows, proposals), fallback)

    def advance(self, rounds: int) -> None:
        """Run the chain in all that a position holds."""
        if self.n_precisions == len(self.chain.x):
            self.chain.run(rounds)
        else:
            self.chain.run_consensus(rounds, 1.0)

    def climb(self, start: Position) -> Position:
        """Let the consensus adapt to the start's precisions, then free them, and then quench."""
        self.go(start)
        self.plugin.follow_consensus()
        self.chain.run_consensus(self.climbing_rounds // 2, 1.0)
        self.advance(self.climbing_rounds)
        return self.quench()

    def climb_cost(self) -> float:
        return 2 * PYTHON_CALL + 2 * self.climbing_rounds * self.round_cost + self.cost()

    def quench(self) -> Position:
        """Take the consensuses uphill from where the chain is."""
        self.chain.run_consensus(self.climbing_rounds // 2, _QUENCH)
        return self.near_here()

    def longest_move(self) -> int:
        """The largest gap in ranks across which the search tries every swap and shift."""
        if not self.rugged:
            return 1
        return max(_MOST_NEIGHBOURS // (2 * self.chain.state.ranks.size), 1)

    def valley_depth(self) -> float:
        """How far downhill the search goes from the best consensus that it has."""
        return np.inf if self.rugged else 0.0

    def promises(self, ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A guess at the greatest height of each of m consensuses, from its height at one ``y``."""
        return self.heights(ranks, np.repeat(y[None], len(ranks), axis=0))

    def promise_cost(self) -> float:
        return self.cost()

    def key(self, ranks: np.ndarray) -> bytes:
        """The same for consensuses that differ only in arbitrary labels."""
        return ranks.tobytes()

    def best_labelled(self, mode: Laplace) -> Laplace:
        """The mode with the labels that suit it best."""
        return mode

    def relabelled(self, position: Position, order: np.ndarray) -> Position:
        return position

    def relabelled_y(self, y: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """``y`` under each of m orders of the labels."""
        return y[None]

    def aligned(self, modes: list[Laplace]) -> list[Laplace]:
        """The modes, each with the labels that bring it nearest to the first."""
        return modes

    def match(self, ranks: np.ndarray, listed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each listed set of consensuses: Spearman's distance, and the labels that give it."""
        distances = np.square(listed - ranks).sum(axis=(1, 2))
        return distances, np.zeros((len(listed), 0), np.int64)

    def _all_x(self, y: np.ndarray) -> np.ndarray:
        if self.n_precisions:
            return y[:, : self.n_precisions]
        return np.repeat(self.chain.x[None], len(y), axis=0)
