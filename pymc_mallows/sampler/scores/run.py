"""Choosing the moves, warming up, and drawing."""

import copy
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from pymc_mallows.families.scores.choice_sets import ChoiceSets
from pymc_mallows.sampler.scores.chain import Moves, Steps, Trace, advance
from pymc_mallows.sampler.scores.gibbs import WaitingTimes, waiting_times
from pymc_mallows.sampler.scores.hamiltonian import LARGEST_STEP, new_position
from pymc_mallows.sampler.scores.laplace import approximate_at, log_scale_sd
from pymc_mallows.sampler.scores.layout import scores_of, to_values
from pymc_mallows.sampler.scores.likelihoods import Likelihood
from pymc_mallows.sampler.scores.posterior import MOST_DENSE, Posterior, erased
from pymc_mallows.sampler.scores.prior import OrderPrior, Prior
from pymc_mallows.sampler.scores.starts import draw_start, find_mode
from pymc_mallows.sampler.scores.whitening import Approximation, Whitening, whitening_of

_TUNE = 300
_FEWEST_TO_ADAPT = 30  # draws of a chain
_FIRST_WINDOW = 0.2  # of the warm-up; a nearly normal posterior needs no more by default
_NEARLY_NORMAL = 1.3  # Hamiltonian steps a draw
_LITTLE_INFORMATION = 10.0  # a score with less is far from normal
_SLOW = 0.6  # an autocorrelation between draws
_MOST_ROUNDS = 4
_WIDE_GAP = 2.5
_UNCERTAIN_GAP = 0.7  # its standard deviation
_GAP_IN_THE_TAIL = 0.6  # the same, in widths of the prior
_MOST_CUTS = 50
_MOST_PINNING = 4.0
_REACH = 3.0  # in standard deviations of the likelihood
_DRAWS_AT_ONCE = 100  # Ctrl-C is noticed between them


@dataclass
class _Chain:
    posterior: Posterior
    waiting_times: WaitingTimes | None
    point: np.ndarray
    rng: np.random.Generator
    steps: Steps

    def fill(self, trace: Trace, whitening: Whitening, moves: Moves, is_tuning: bool) -> None:
        here = new_position(self.point)
        whitening = whitening._replace(z=whitening.z.copy(), scaled=whitening.scaled.copy())
        arguments = (self.posterior, self.waiting_times, whitening, moves, self.steps)
        advance(*arguments, here, new_position(self.point), is_tuning, self.rng, trace)
        self.point = here.point


class Run:
    """The chains of one fit. They share what warm-up learns about the posterior's shape."""

    def __init__(
        self,
        likelihood: Likelihood,
        prior: Prior,
        order_prior: OrderPrior,
        n_chains: int,
        n_single_moves: int,
        rng: np.random.Generator,
        n_threads: int = 1,
    ) -> None:
        posterior = Posterior(erased(likelihood), prior, order_prior)
        self.posterior = posterior
        self.n_threads = n_threads
        mode = find_mode(posterior, rng)
        self.whitening = whitening_of(mode, log_scale_sd(posterior.prior, mode))
        self.moves = _first_moves(likelihood, prior, mode, n_single_moves)
        self.chains = []
        for chain, own_rng in enumerate(rng.spawn(n_chains)):
            own = copy.deepcopy(likelihood) if n_threads > 1 else likelihood  # it has scratch space
            point = draw_start(posterior, self.whitening, chain, own_rng)
            steps = Steps(np.array([LARGEST_STEP / 2]), np.array([len(point) ** -0.5]))
            sets = _choice_sets(own)
            self.chains.append(
                _Chain(
                    posterior=posterior._replace(likelihood=erased(own)),
                    waiting_times=None if sets is None else waiting_times(sets, prior.nu),
                    point=point,
                    rng=own_rng,
                    steps=steps,
                )
            )

    def warm_up(self, tune: int | None) -> int:
        """Return the number of draws that each chain took."""
        total = _TUNE if tune is None else tune
        first = math.ceil(total * _FIRST_WINDOW)
        window = (total - first) // 2
        trace = self._tune(first)
        is_nearly_normal = (
            self.moves.is_hamiltonian
            and first
            and (trace.n_steps[:, first // 2 :].mean() < _NEARLY_NORMAL)
        )
        if is_nearly_normal and tune is None and not self.moves.n_single:
            return first
        self._watch_gaps(trace.points)
        trace = self._tune(window)
        self._watch_gaps(trace.points)
        if window > _FEWEST_TO_ADAPT and self.moves.is_hamiltonian:
            self._centre_whitening(trace.points)
        trace = self._tune(total - first - window)
        if window > _FEWEST_TO_ADAPT:
            self._choose_rounds(trace.points)
        return total

    def draw(self, n_draws: int, dtype: type, report: Callable[[int], None] | None = None) -> Trace:
        """With the axes (chain, draw). ``report`` is told how many draws each chain has."""
        trace = self._new_trace(n_draws, dtype)
        for first in range(0, n_draws, _DRAWS_AT_ONCE):
            part = self._new_trace(min(_DRAWS_AT_ONCE, n_draws - first), float)
            self._fill(part, is_tuning=False)
            for whole, new in zip(trace, part, strict=True):
                whole[:, first : first + _DRAWS_AT_ONCE] = new
            if report is not None:
                report(first + part.points.shape[1])
        return trace

    def _centre_whitening(self, points: np.ndarray) -> None:
        found = approximate_at(self.posterior, *points.reshape(-1, points.shape[-1]))
        self.whitening = whitening_of(found, max(points[..., -1].std(), 1e-3))

    def _watch_gaps(self, points: np.ndarray) -> None:
        """Give moves of their own to the gaps between neighbours that are wide and uncertain."""
        if points.shape[-1] > MOST_DENSE or not points.size:
            return
        score = np.sort(scores_of(self.posterior.prior.layout, points))
        gaps = np.diff(score, prepend=score[..., :1]).reshape(-1, score[0, 0].size)
        prior = self.posterior.prior
        width = prior.width.mean() * np.exp(points[..., -1].mean() * prior.learns_scale)
        sd = gaps.std(axis=0)
        is_wide = (gaps.mean(axis=0) > _WIDE_GAP) & (sd > _UNCERTAIN_GAP)
        cuts = np.flatnonzero(is_wide | (sd > _GAP_IN_THE_TAIL * width))
        self.moves = self.moves._replace(cuts=cuts[np.argsort(-sd[cuts])[:_MOST_CUTS]])
        if is_wide.any():  # it must follow the scale too
            self.moves = self.moves._replace(reach=np.full_like(self.moves.reach, np.inf))

    def _choose_rounds(self, points: np.ndarray) -> None:
        prior = self.posterior.prior
        watched = [x.reshape(*x.shape[:2], -1) for x in to_values(prior.layout, points).values()]
        if prior.learns_scale:
            watched.append(points[..., -1:])
        n_rounds = _rounds_needed(np.concatenate(watched, axis=-1))
        self.moves = self.moves._replace(n_rounds=min(n_rounds, _MOST_ROUNDS))

    def _tune(self, n_draws: int) -> Trace:
        trace = self._new_trace(n_draws, float)
        self._fill(trace, is_tuning=True)
        shared = np.exp(np.log([chain.steps for chain in self.chains]).mean(axis=0))
        for chain in self.chains:
            chain.steps = Steps(*shared.copy())
        return trace

    def _new_trace(self, n_draws: int, dtype: type) -> Trace:
        shape = (len(self.chains), n_draws)
        points = np.empty((*shape, len(self.chains[0].point)), dtype)
        return Trace(points, np.ones(shape), np.zeros(shape, np.int64))

    def _fill(self, trace: Trace, is_tuning: bool) -> None:
        def fill(chain: int) -> None:
            own = Trace(*(each[chain] for each in trace))
            self.chains[chain].fill(own, self.whitening, self.moves, is_tuning)

        if self.n_threads == 1:
            list(map(fill, range(len(self.chains))))
            return
        with ThreadPoolExecutor(self.n_threads) as pool:
            list(pool.map(fill, range(len(self.chains))))


def _first_moves(likelihood: Likelihood, prior: Prior, mode: Approximation, n_single: int) -> Moves:
    """Sweeps are for scores that the data say little about, if they are many or heavy-tailed."""
    is_dense = mode.information.ndim == 2
    information = mode.information.diagonal() if is_dense else mode.information
    sets = _choice_sets(likelihood)
    sweeps = False
    is_hamiltonian = True
    if sets is not None and not sets.ties.weight.size and information.min() < _LITTLE_INFORMATION:
        sweeps = math.isfinite(prior.nu) or not is_dense
        # The waiting times pin down an item that nearly always wins, which the data do not.
        is_pinned = sets.wins > (information + mode.prior_precision) * _MOST_PINNING
        is_hamiltonian = is_dense or bool(is_pinned.any())
    reach = np.full(len(information), np.inf)  # so that the order stays
    if not n_single:
        reach = _REACH / np.sqrt(information.clip(min=1e-12))
    return Moves(
        1, is_hamiltonian, sweeps, n_single, mode.variances() ** 0.5, reach, np.empty(0, np.int64)
    )


def _choice_sets(likelihood: Likelihood) -> ChoiceSets | None:
    orders = getattr(likelihood, "orders", None)
    return orders if isinstance(orders, ChoiceSets) else None


def _rounds_needed(points: np.ndarray) -> int:
    """From how seldom the slowest coordinate crosses its median, as if it were normal."""
    is_above = points > np.median(points, axis=(0, 1))
    crossings = (is_above[:, 1:] != is_above[:, :-1]).mean(axis=(0, 1))
    chance = math.sqrt(math.log(len(crossings)) / 4 / is_above[..., 0].size)  # of the least of many
    autocorrelation = np.clip(np.cos(np.pi * (crossings.min() + chance)), _SLOW, 0.999)
    return math.ceil(math.log(_SLOW) / math.log(autocorrelation))
