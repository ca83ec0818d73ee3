"""A mixture of Mallows laws: its consensuses, precisions and Dirichlet weights."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymc.distributions.transforms import SimplexTransform
from pytensor.graph import Variable
from pytensor.tensor.elemwise import DimShuffle

from pymc_mallows.distributions.mixture import is_fixed_dirichlet
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mixture import check_weights
from pymc_mallows.sampler.kernels.mixture import (
    Clusters,
    Labelled,
    Mixture,
    draw_labels,
    evaluate,
    new_cache,
)
from pymc_mallows.sampler.kernels.relabelled import Relabelled
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.mixture.answers import Completed, mixture_answers
from pymc_mallows.step.mixture.target import LatentMixtureTarget, MixtureTarget, MixtureView
from pymc_mallows.step.modes.survey import Jumps, survey
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term

# Rough nanoseconds.
_SMALL_ROUND = 100_000  # below this, rounds with the labels summed out do all the work
_SUMMED_SHARE, _LABELLED_SHARE = 250_000, 1_000_000  # of a pass, at most
_PYTHON = 100_000  # for a move that NumPy makes
_SEARCH = 16e9  # for each chain after a warm-up of the usual length. Most searches end far sooner
_LATENT_SEARCH = 2e9
_CHEAP_SUMS = 1e6  # up to this, the search and the jumps sum out latent rankings

_MANY_ASSESSORS = 2000  # with fewer, valleys are shallower and the search is shorter
_WAIT = 10  # draws for other steps to bring their weights to the mode that the search found


class MixturePlugin(Plugin):
    """A pass moves with the labels held, then all continuous parameters at once, then one by one.

    Held labels make proposals cheap, which many items need. Summing them out lets a cluster change
    its members, which many assessors need.
    """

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
        self._summed: Mixture | None = None
        self._swaps = np.zeros(1, bool)  # whether the clusters have different priors
        self._waiting = np.zeros(1, np.int64)
        self.private = answers.private | {"swaps": self._swaps, "waiting": self._waiting}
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
        most = 32 if isinstance(answers, Completed) else 5 + n_items // 4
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
            self.round_cost = whole / 2
            self.patience = 2.0
            self.autocorrelation = 0.3
        self.shifts = answers.shifts

    def read(self, point: Point) -> None:
        answers = self._answers
        self._read_weights(point)
        if self._rows.varies:
            self._clusters.row[:] = self._rows.value.ravel()
        if isinstance(answers, Completed):
            held = self._weights, self._precision, self._rows
            has_other_step = self._use is not None and self._use.has_other_step
            if answers.holds_mistake or has_other_step or any(x.varies for x in held):
                # Other steps see neither labels nor rankings, so both follow their moves afresh.
                answers.read_mistake(point)
                answers.draw_labels(self._state, self._mixture.offsets, self._rng)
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

    def attach(self, chain: Chain) -> MixtureTarget:
        """Take control of the chain, and return the target of the search and the jumps."""
        self._chain = chain
        answers = self._answers
        view = MixtureView(
            clusters=self._clusters,
            mixture=lambda: self._mixture,
            cost=self._look_cost - _PYTHON,
            rankings=answers.rankings,
            advance=self._advance,
            advance_cost=self._advance_cost,
            redraw=lambda: None,
        )
        # It takes any latent rankings for the answers.
        self._conditional = self._target = MixtureTarget(chain, self, view)
        if isinstance(answers, Completed):
            n_clusters = len(self._clusters.row)
            cost = n_clusters * answers.summing_cost()
            if cost < _CHEAP_SUMS and answers.sums.is_exact:
                view = view._replace(mixture=self._summed_mixture, cost=cost, redraw=self._redraw)
                self._target = MixtureTarget(chain, self, view)
            else:
                summed = functools.partial(
                    answers.log_likelihood, chain.state, self._mixture.offsets
                )
                cost = n_clusters * answers.sums.cost
                self._target = LatentMixtureTarget(chain, self, view, summed, cost)
        return self._target

    def survey(self, effort: float, warm_up_left: int) -> list[Jumps]:
        """Search for modes with this share of the usual effort, and go to one."""
        clusters = self._clusters
        if len(clusters.row) == 1:
            return []
        # Weights that another step samples are freed for now, or they would choose the mode.
        frees_weights = self._weights.varies and self._shared and not self._weights_name
        if frees_weights:
            clusters.concentration[:] = 1.0
        budget = _SEARCH * np.clip(self._answers.counts.sum() / _MANY_ASSESSORS, 0.15, 1)
        if isinstance(self._answers, Completed):
            budget = _LATENT_SEARCH
        jumps = survey(self._target, effort * budget, self._rng)
        if frees_weights:
            clusters.concentration[:] = 0.0
        self._forget()
        here = self._conditional.here()
        self._swaps[:] = self._conditional.distinguishes(self._conditional.near_here())
        self._conditional.go(here)
        self._waiting[:] = min(_WAIT, warm_up_left) if self._weights.varies else 0
        self.compiled = self._mixture
        if isinstance(self._answers, Completed):
            self._label()
        return [] if frees_weights else jumps

    def follow_consensus(self) -> None:
        if isinstance(self._answers, Completed):
            self._answers.scatter()
            self._forget()

    def _summed_mixture(self) -> Mixture:
        """The same mixture with the latent rankings summed out."""
        answers = self._answers
        assert isinstance(answers, Completed)
        if self._summed is None:
            cache = new_cache(
                len(self._clusters.row), self._state.ranks.shape[1], len(answers.counts)
            )
            self._summed = self._mixture._replace(
                components=answers.summed_components(), cache=cache
            )
        if answers.rate[0]:  # the cache does not notice a new mistake rate
            self._summed.cache.rho.fill(0)
        return self._summed

    def _redraw(self) -> None:
        assert isinstance(self._answers, Completed)
        self._answers.draw_labels(self._state, self._mixture.offsets, self._rng)
        self._answers.redraw()
        self._forget()

    def steer(self, rounds: int) -> None:
        if self._waiting[0]:
            self._waiting[0] -= 1
        elif self._small:
            self._run_summed(rounds)
        elif isinstance(self._answers, Completed):
            for _ in range(rounds):
                self._run_labelled()
                self._run_unlabelled(max(1 / rounds, 0.25))
        else:
            # A round is half a pass, as a whole one is more than most large models need.
            for chance in [1.0] * (rounds // 2) + [0.5] * (rounds % 2):
                if self._answers.can_label and self._rng.random() < chance:
                    self._run_labelled()
                self._run_unlabelled(chance)
        if self._swaps[0]:
            self._conditional.swap_labels(self._rng)

    def _advance(self) -> None:
        """A short run for the search, which holds the mistake rate so that its heights compare."""
        answers = self._answers
        if isinstance(answers, Completed):
            rate = answers.rate[0]
            self._forget()
            self._run_labelled()
            answers.rate[0] = rate
        elif self._small or not answers.can_label:
            self._run_summed(2 if self._small else 1)
        else:
            self._run_labelled()

    def _run_unlabelled(self, chance: float) -> None:
        newton, summed = self._rng.random(2) / chance
        if newton < 1:
            self._conditional.newton_move(self._rng)
        self._run_summed(int(summed < min(_SUMMED_SHARE / self._summed_cost, 1)))

    def _run_summed(self, rounds: int) -> None:
        if rounds:
            self.compiled = self._mixture
            self._chain.run(rounds)

    def _run_labelled(self) -> None:
        self._label()
        labelled = self.compiled
        if isinstance(self._answers, Completed):
            scratch = np.zeros((2, len(labelled.sizes)))
            self.compiled = Relabelled(
                labelled, self._answers.labels, self._mixture.offsets, *scratch
            )
            self._chain.run(self._labelled_rounds)
            self._draw_weights(labelled.sizes)
        else:
            self._chain.run(self._labelled_rounds)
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
        self._draw_weights(sizes)
        members = self._answers.members(shares, len(self._state.ranks))
        self.compiled = Labelled(members, clusters, sizes)

    def _draw_weights(self, sizes: np.ndarray) -> None:
        clusters = self._clusters
        if clusters.concentration[0]:
            # In logs, since a Gamma draw with a small shape can round to 0.
            shape = clusters.concentration + sizes
            z = np.log(self._rng.gamma(shape + 1))
            z -= self._rng.standard_exponential(len(shape)) / shape
            clusters.log_weights[:] = z - np.logaddexp.reduce(z)


def _before_padding(parameter: Variable) -> list[Variable]:
    return parameter.owner.inputs if isinstance(parameter.owner_op, DimShuffle) else []
