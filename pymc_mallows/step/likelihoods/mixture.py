"""A mixture of Mallows laws: its consensuses, precisions and Dirichlet weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymc.distributions.transforms import SimplexTransform
from pytensor.graph import Variable
from pytensor.tensor.elemwise import DimShuffle

from pymc_mallows.distributions.mixture import check_weights, is_fixed_dirichlet
from pymc_mallows.errors import RankingError
from pymc_mallows.permutations.sampling.mixture import (
    Clusters,
    Labelled,
    Mixture,
    draw_labels,
    evaluate,
    new_cache,
)
from pymc_mallows.permutations.sampling.state import State
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.likelihoods.mixture_answers import Completed, mixture_answers
from pymc_mallows.step.likelihoods.mixture_modes import Jumps, Search
from pymc_mallows.step.likelihoods.mixture_surface import Surface
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term

# Rough nanoseconds.
_SMALL_ROUND = 100_000  # below this, rounds with the labels summed out do all the work
_SUMMED_SHARE, _LABELLED_SHARE = 250_000, 1_000_000  # of a pass, at most
_PYTHON = 100_000  # for a move that NumPy makes
_SEARCH = 1e9  # for each chain

_LESSON = 20  # draws of warm-up between two looks at where the chain has gone
_WAIT = 10  # draws for other steps to bring their weights to the mode that the search found


class MixturePlugin(Plugin):
    """A pass moves with the labels held, then all continuous parameters at once, then one by one.

    Held labels make proposals cheap, which many items need. Summing them out lets a cluster change
    its members, which many assessors need.
    """

    steers = True
    compiled: Any

    def __init__(
        self, inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]
    ) -> None:
        super().__init__()
        graph, weights = inputs.graph, term.extra[-1]
        self._name, self._slots, self._rows = term.variable.name, slots, inputs.add(term.rows)
        self._use = slots.uses.get(term)
        self._precision = self._use.scale if self._use else inputs.add(term.precision)
        self._held = np.zeros(0) if self._use else slots.hold(self._precision)
        if self._use:
            self._use.normalised = False

        self._weights_name = ""
        for rv in graph.parents(weights).intersection(offered):
            if (
                is_fixed_dirichlet(rv)
                and isinstance(graph.model.rvs_to_transforms[rv], SimplexTransform)
                and graph.children(rv) == [term.variable]
                and rv not in graph.parents(term.centre, term.precision, *term.extra[:-1])
                and rv in (weights, *_before_padding(weights))
            ):
                self.variables.append(rv)
                self._weights_name = graph.name(rv)
                [weights] = rv.owner.op.dist_params(rv.owner)
        self._weights = inputs.add(weights)  # or, if it samples them, their concentration

        n_clusters, n_items = self._rows.value.size, term.centre.type.shape[-1]
        self._shared = self._weights.value.size <= n_clusters
        normaliser = term.op.distance.normaliser(n_items).table
        numbers = *np.zeros((2, n_clusters), np.int64), *np.zeros((3, n_clusters))
        self._clusters = Clusters(*numbers, normaliser)  # type: ignore[call-arg]
        self._answers = mixture_answers(inputs, term, slots, offered, self._clusters, self._shared)
        self.variables += self._answers.variables

    def start(self, point: Point, state: State, rng: np.random.Generator) -> None:
        clusters, answers = self._clusters, self._answers
        self._state, self._rng = state, rng
        self._check()
        clusters.row[:] = self._rows.value.ravel()
        clusters.slot[:] = (self._use.slots if self._use else self._held).ravel()
        clusters.scale[:] = self._precision.value.ravel() if self._use else 1.0
        clusters.concentration[:] = self._weights.value if self._weights_name else 0.0
        answers.start(point, state, rng)

        counts, n_clusters, n_items = answers.counts, len(clusters.row), state.ranks.shape[1]
        self._n_single = int(np.searchsorted(counts, 1, "right"))
        cache, offsets = (
            new_cache(n_clusters, n_items, len(counts)),
            np.zeros((n_clusters, len(counts))),
        )
        step = min(3 / math.sqrt(counts.sum()), 2.0)
        self.compiled = self._mixture = Mixture(
            answers.components, clusters, counts, offsets, cache, step
        )
        size = self._slots.n_sampled + n_clusters * bool(self._weights_name)
        self._jumps = Jumps(state.ranks.shape, size)
        self.private = answers.private | self._jumps.arrays | {"swaps": np.zeros(1, bool)}
        self._read_weights(point)
        self._budget(n_clusters, n_items)

    def _check(self) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        if not (self._precision.value >= 0).all():
            raise RankingError(f"The precisions of {self._name!r} must be at least 0.")
        if not self._weights_name:
            check_weights(self._weights.value)
        for precision in self._slots.sampled:
            if self._use in precision.uses and precision.size > 1 and precision.is_improper().any():
                raise RankingError(
                    f"The posterior of {precision.variable.name!r} is improper: so is its prior, "
                    "and a cluster can be empty. Use JeffreysPrecision, or another proper prior."
                )

    def _budget(self, n_clusters: int, n_items: int) -> None:
        answers = self._answers
        total = 100 + len(answers.counts) * (2.0 + 2 * n_clusters)
        proposal = total + answers.weigh_cost
        per_theta = total if answers.can_label else proposal
        self._summed_cost = n_clusters * (2 * n_items * proposal + 7 * per_theta + 2 * total)
        labelled = n_clusters * 2 * n_items * (15 + answers.proposal_cost) + answers.round_cost
        most = 2 if isinstance(answers, Completed) else 5 + n_items // 4
        self._labelled_rounds = int(np.clip(_LABELLED_SHARE / labelled, 1, most))
        self._small = self._summed_cost < _SMALL_ROUND and not isinstance(answers, Completed)
        self._look_cost = _PYTHON + 3 * total + answers.weigh_cost
        self._advance_cost = _PYTHON + 6 * n_clusters * answers.weigh_cost
        self._advance_cost += self._labelled_rounds * labelled
        if self._small or not answers.can_label:
            self._advance_cost = _PYTHON / 4 + self._summed_cost
        whole = self._advance_cost + 3 * self._look_cost + min(self._summed_cost, _SUMMED_SHARE)
        # Dear draws need not be independent, and no number of rounds bridges distant modes.
        self.autocorrelation = 0.3 if self._small else 0.6
        self.round_cost = 4 * self._summed_cost if self._small else 1.5 * whole
        if isinstance(answers, Completed):
            self.round_cost, self.patience = whole / 2, 2.0
        self.shifts = answers.shifts

    def read(self, point: Point) -> None:
        answers = self._answers
        self._read_weights(point)
        if self._rows.varies:
            self._clusters.row[:] = self._rows.value.ravel()
        if isinstance(answers, Completed):
            held = self._weights, self._precision, self._rows
            if answers.holds_mistake or any(x.varies for x in held):
                answers.redraw(self._state, self._mixture.offsets, self._rng)
        answers.read(point)
        self._forget()
        if isinstance(answers, Completed):
            self._label()  # so that the rankings move even if the step does not let it steer

    def _forget(self) -> None:
        if not self._answers.fixed:
            self._mixture.cache.rho.fill(0)

    def _read_weights(self, point: Point) -> None:
        log_weights = self._clusters.log_weights
        if self._weights_name:
            z = np.append(point[self._weights_name], -point[self._weights_name].sum())
            log_weights[:] = z - np.logaddexp.reduce(z)
            return
        with np.errstate(divide="ignore"):
            logs = np.log(self._weights.value)
        if self._shared:
            log_weights[:] = logs.ravel()
        else:
            logs = np.broadcast_to(logs, (*self._answers.batch, len(log_weights)))
            self._mixture.offsets[...] = logs.reshape(-1, len(log_weights)).T

    def write(self, point: Point) -> None:
        self._answers.write(point)
        if name := self._weights_name:
            log_weights = self._clusters.log_weights
            point[name] = (log_weights - log_weights.mean())[:-1].astype(point[name].dtype)

    def watched(self) -> np.ndarray:
        weights = np.exp(self._clusters.log_weights) if self._weights_name else np.empty(0)
        return np.concatenate([weights, self._answers.watched()])

    def steer(self, chain: Chain, rounds: int, after_settling: int) -> None:
        rng, surface = self._rng, Surface(chain, self._mixture)
        if after_settling == 0:
            self._search(surface)
        if 0 <= after_settling < _WAIT and self._weights.varies:
            return
        if after_settling > 0 and after_settling % _LESSON == 0:
            self._jumps.learn(surface)
        if self._small:
            self._run_summed(chain, rounds)
            self._jumps.jump(surface, rng)
        elif isinstance(self._answers, Completed):
            for _ in range(rounds):
                self._run_labelled(chain)
                self._run_unlabelled(surface, max(1 / rounds, 0.25))
        else:
            # A round is half a pass, as a whole one is more than most large models need.
            for chance in [1.0] * (rounds // 2) + [0.5] * (rounds % 2):
                if self._answers.can_label and rng.random() < chance:
                    self._run_labelled(chain)
                self._run_unlabelled(surface, chance)
        if self.private["swaps"]:
            surface.swap_labels(rng)

    def _search(self, surface: Surface) -> None:
        clusters, answers = self._clusters, self._answers
        n_clusters, owned = len(clusters.row), bool(self._weights_name)
        if n_clusters == 1:
            return
        # Weights that another step samples are freed for now, or they would choose the mode.
        clusters.concentration[:] += self._weights.varies and self._shared
        search = Search(surface, answers, lambda: self._advance(surface.chain), self._rng)
        if isinstance(answers, Completed):
            starts = _SEARCH / 2 / (40 * self._advance_cost + n_clusters * answers.sums_cost)
            search.best_completed(int(np.clip(starts, 3, 6 * n_clusters)), answers)
        else:
            starts = _SEARCH / (12 * self._advance_cost + 12 * self._look_cost)
            looks = max(int(_SEARCH / 4 / self._look_cost), 3 * self._state.ranks.size)
            modes = search.modes(int(np.clip(starts, 4 * n_clusters, 24 * n_clusters)), looks)
            surface.go(modes[0].spot)
            if owned or not self._weights.varies:
                for mode in modes:
                    self._jumps.add(mode)
        clusters.concentration[:] *= owned
        self._forget()
        self.private["swaps"][:] = surface.distinguishes(surface.near_here())

    def _advance(self, chain: Chain) -> None:
        if self._small or not self._answers.can_label:
            self._run_summed(chain, 2 if self._small else 1)
        else:
            self._run_labelled(chain)

    def _run_unlabelled(self, surface: Surface, chance: float) -> None:
        newton, summed, jump = self._rng.random(3) / chance
        if newton < 1:
            surface.newton_move(self._rng)
        self._run_summed(surface.chain, int(summed < min(_SUMMED_SHARE / self._summed_cost, 1)))
        if jump < 1:
            self._jumps.jump(surface, self._rng)

    def _run_summed(self, chain: Chain, rounds: int) -> None:
        if rounds:
            self.compiled = self._mixture
            chain.run(rounds)

    def _run_labelled(self, chain: Chain) -> None:
        self._label()
        chain.run(self._labelled_rounds)
        self._forget()

    def _label(self) -> None:
        """Draw the labels and then the weights, and give the chain the likelihood with them."""
        clusters, rng, single = self._clusters, self._rng, self._n_single
        evaluate(self._mixture, self._state)
        chances = self._mixture.cache.terms
        shares = np.zeros(chances.shape)
        draw_labels(self._state.stream, chances, single, shares)
        if single < shares.shape[1]:
            counts = self._answers.counts[single:].astype(np.int64)
            shares[:, single:] = rng.multinomial(counts, chances[:, single:].T).T
        sizes = shares.sum(axis=1)
        if clusters.concentration[0]:
            # In logs, since a Gamma draw with a small shape can round to 0.
            shape = clusters.concentration + sizes
            z = np.log(rng.gamma(shape + 1)) - rng.standard_exponential(len(shape)) / shape
            clusters.log_weights[:] = z - np.logaddexp.reduce(z)
        members = self._answers.members(shares, len(self._state.ranks))
        self.compiled = Labelled(members, clusters, sizes)


def _before_padding(parameter: Variable) -> list[Variable]:
    return parameter.owner.inputs if isinstance(parameter.owner_op, DimShuffle) else []
