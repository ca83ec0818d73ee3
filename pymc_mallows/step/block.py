"""One consensus variable and the precisions that go with it, updated in one compiled call."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.data import check_rankings
from pymc_mallows.families.mallows.distances import SPEARMAN
from pymc_mallows.numerics.stream import new_stream
from pymc_mallows.sampler.kernels.chain import (
    ALL_BUT_CONSENSUS,
    ALL_BUT_PRECISIONS,
    EVERYTHING,
    run_chain,
)
from pymc_mallows.sampler.kernels.state import TAKEN, Field, Precisions, State
from pymc_mallows.step.budget import (
    DRAW,
    MOST_UPSTREAM_COST,
    USUAL_TUNE,
    round_cost,
    round_limits,
    search_budget,
    uncompiled_logp_cost,
)
from pymc_mallows.step.controls import Chain, thetas_at
from pymc_mallows.step.edges import Edges
from pymc_mallows.step.graph import ModelGraph
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.likelihoods.tables import TablesPlugin
from pymc_mallows.step.mixture.plugin import MixturePlugin
from pymc_mallows.step.modes.schedule import Schedule
from pymc_mallows.step.modes.survey import survey
from pymc_mallows.step.modes.target import Target
from pymc_mallows.step.modes.upstream import Upstream, UpstreamTarget
from pymc_mallows.step.plugins import PLUGINS
from pymc_mallows.step.precisions import Slots, read_precisions
from pymc_mallows.step.propriety import check_escape, check_proper
from pymc_mallows.step.remainder import Remainder
from pymc_mallows.step.terms import Term, read_term
from pymc_mallows.step.tuning import Tuner

_LEAST_EFFORT = 0.1  # of the usual search for modes, however short the warm-up
_LONGEST_TRIAL = 400  # draws of warm-up that show which jumps are needed


class Block:
    """Sorts the terms that involve a consensus into a field, one plug-in and a remainder."""

    def __init__(
        self,
        graph: ModelGraph,
        consensus: Variable,
        offered: Sequence[Variable],
        compile_kwargs: dict[str, Any],
    ) -> None:
        self.name, self._shape = graph.name(consensus), graph.shape(consensus)
        self._n_rows, self._n_items = math.prod(self._shape[:-1]), self._shape[-1]
        inputs = self._inputs = Inputs(graph)
        involved = [consensus, *graph.children(consensus)]
        found = [term for rv in involved if (term := read_term(inputs, consensus, rv))]
        special, terms = _choose_terms(found)

        slots = self._slots = Slots(read_precisions(inputs, offered, special + terms))
        self._edges = [Edges(inputs, term, slots, (self._n_rows, self._n_items)) for term in terms]
        self._linear = [edges for edges in self._edges if edges.term.op.distance == SPEARMAN]
        self.plugin = Plugin()
        if special:
            self.plugin = PLUGINS[type(special[0].op)](inputs, special[0], slots, offered)
        elif tabled := [edges for edges in self._edges if edges not in self._linear]:
            self.plugin = TablesPlugin(tabled)
        self.variables = [consensus, *(p.variable for p in slots.sampled), *self.plugin.variables]

        # A plug-in answers for the terms of the variables that it samples.
        handled = [term.variable for term in special + terms] + self.plugin.variables
        rest = [rv for rv in involved if rv not in handled]
        self._remainder = Remainder(graph, rest, compile_kwargs) if rest else None
        # These plug-ins keep nothing that would go stale when a precision jumps.
        is_plain = not (slots.sampled or self.plugin.variables or self.plugin.has_latent)
        is_plain &= not isinstance(self.plugin, MixturePlugin)
        self._upstream = Upstream.read(graph, consensus, special + terms) if is_plain else None
        inputs.compile(compile_kwargs)

    def start(self, point: Point, rng: np.random.Generator, tune: int, anneal: bool) -> None:
        """Read the model's data afresh, and forget the last chain."""
        self._inputs.read_fixed(point)
        self._inputs.read_varying(point)
        ranks = check_rankings(point[self.name], f"the starting value of {self.name!r}")
        ranks = ranks.reshape(self._n_rows, self._n_items).copy()
        theta, tally = np.ones(self._slots.size), np.zeros(2, np.int64)
        self.state = State(ranks, np.argsort(ranks), theta, new_stream(rng), tally)

        for precision in self._slots.sampled:
            precision.check_start(point)
        for edges in self._edges:
            edges.lay_out()
        check_proper(self._slots, self._edges)
        self._start_field()
        self._slots.tabulate(self._n_items)
        self._curve = self._slots.curve
        x = np.zeros(self._slots.n_sampled)
        self._precisions = Precisions(x, np.ones(len(x)), np.zeros(len(theta)), self._curve.table)
        self._known_x = b""
        self._read(point)
        self._known_x = x.tobytes()
        self.plugin.start(point, self.state, rng)
        self._start_tuner(tune, anneal and self.plugin.rugged)
        self._start_target()

    def enter_support(self, point: Point, rng: np.random.Generator) -> None:
        """Replace a starting ranking that the remainder rules out."""
        if self._remainder:
            self._remainder.find_support(point, self.name, rng)

    def _start_field(self) -> None:
        edges = np.concatenate([np.zeros((0, 2), np.int64), *(e.edges for e in self._linear)])
        tables = np.zeros((len(edges), self._n_items + 1))
        self._field = Field(edges, tables, np.zeros(self.state.ranks.shape))
        bounds = np.cumsum([0, *(len(term.edges) for term in self._linear)])
        pairs = list(zip(self._linear, map(slice, bounds, bounds[1:]), strict=True))
        for term, share in pairs:
            term.fill(tables[share])
        self._varying_field = [(term, share) for term, share in pairs if term.varies]

    def _start_tuner(self, tune: int, annealed: bool) -> None:
        plugin, shape = self.plugin, self.state.ranks.shape
        cost = round_cost(plugin, shape, self._slots.n_sampled, bool(self._remainder))
        self._round_cost = cost
        coupled = self._inputs.varies or bool(self._remainder)
        rounds = round_limits(cost, self._n_items, plugin.patience, coupled)
        self.tuner = Tuner(self._n_items, plugin.shifts, annealed, tune, rounds)
        self.tuner.autocorrelation = plugin.autocorrelation
        self.run_length = 1.0  # proposals between two tests of the remainder

    def _start_target(self) -> None:
        chain = self._chain = Chain(
            state=self.state,
            x=self._precisions.x,
            field=self._field,
            curve=self._curve,
            prior_draws=self._slots.prior_draws,
            run=self._run_all,
            run_consensus=self._run_consensus,
            remainder=self._remainder_at if self._remainder else None,
        )
        self._target: Target
        if isinstance(self.plugin, MixturePlugin):
            self._target = self.plugin.attach(chain)
        else:
            self._target = Target(chain, self.plugin, self._round_cost, self.tuner.most_rounds)
        self.schedule = Schedule([], trial=0)
        self.upstream_schedule = Schedule([], trial=0)
        self._upstream_target = self._target

    def update(self, point: Point, rng: np.random.Generator, tuning: bool) -> list[int]:
        """Put new values in the point, and return the numbers of proposals made and accepted."""
        ranks = self.state.ranks.reshape(self._shape)
        ranks[...] = point[self.name]
        self.state.tally.fill(0)
        self._point = point
        self._rng = rng
        self._read_inputs()

        tuner = self.tuner
        if not tuner.has_searched and (tuner.draw >= tuner.settling or not tuning):
            self._survey(rng)
        if self._remainder:
            accepted = self._run_tested(tuner.rounds)
            if tuning:
                factor = math.exp(0.2 * (accepted - 0.5))
                self.run_length = min(max(self.run_length * factor, 0.5), 8.0 * self._n_items)
        elif isinstance(self.plugin, MixturePlugin):
            self.plugin.steer(tuner.rounds)
        elif tuning and tuner.draw < tuner.settling:
            # Beside a random consensus the precision would drop to zero, and be slow to return.
            self._run_consensus(tuner.rounds, tuner.power)
        else:
            self._run_all(tuner.rounds)
        if tuning and tuner.draw >= tuner.settling:
            self.schedule.adapt(self._target, self._draw_cost())
            self.upstream_schedule.adapt(self._upstream_target, self._draw_cost())
        self.schedule.after_draw(self._target, rng)
        if self._upstream:
            self.upstream_schedule.after_draw(self._upstream_target, rng)

        x = self._precisions.x
        point[self.name], self._known_x = ranks.copy(), x.tobytes()
        self._slots.write(point, x)
        self.plugin.write(point)
        if tuning:
            watched = np.concatenate([x, self.state.ranks.ravel(), self.plugin.watched()])
            tuner.observe(watched, self._precisions.width)
        return self.state.tally.tolist()

    def _read_inputs(self) -> None:
        if self._inputs.varies:
            self._inputs.read_varying(self._point)
            for term, share in self._varying_field:
                term.fill(self._field.tables[share])
        self._read(self._point)
        self.plugin.read(self._point)

    def _draw_cost(self) -> float:
        return DRAW + self.tuner.rounds * self._round_cost

    def _survey(self, rng: np.random.Generator) -> None:
        tuner = self.tuner
        tuner.has_searched = True
        effort = max(tuner.tune / USUAL_TUNE, _LEAST_EFFORT)
        warm_up_left = tuner.tune - tuner.draw
        if isinstance(self.plugin, MixturePlugin):
            # Draws whose labels switch cannot show which jumps are needed.
            self.schedule = Schedule(self.plugin.survey(effort, warm_up_left), trial=0)
        else:
            budget = effort * search_budget(self._round_cost, self.plugin.patience)
            trial = min(warm_up_left // 2, _LONGEST_TRIAL)
            self._survey_upstream(budget, trial)
            self.schedule = Schedule(survey(self._target, budget, rng), trial)
        self.schedule.plan(self._target, self._draw_cost())

    def _survey_upstream(self, budget: float, trial: int) -> None:
        cells = sum(edges.other.value.size for edges in self._edges)
        cost = uncompiled_logp_cost(cells) + self._target.cost()
        if self._upstream is None or cost > MOST_UPSTREAM_COST:
            return
        target = self._upstream_target = UpstreamTarget(
            chain=self._chain,
            upstream=self._upstream,
            point=lambda: self._point,
            reread=self._read_inputs,
            own=self._target,
            cost=cost,
            rng=self._rng,
        )
        self.upstream_schedule = Schedule(survey(target, budget, self._rng), trial)
        self.upstream_schedule.plan(target, self._draw_cost())

    def _run_all(self, rounds: int) -> None:
        if self._remainder:
            self._run_tested(rounds)
        else:
            self._run(EVERYTHING, rounds, 2 * self._n_items)

    def _run_consensus(self, rounds: int, power: float) -> None:
        if self._remainder:
            self._test_consensus(rounds, power)
        else:
            self._run(ALL_BUT_PRECISIONS, rounds, 2 * self._n_items, power)

    def _remainder_at(self, ranks: np.ndarray) -> float:
        assert self._remainder is not None
        return self._remainder.logp(self._point | {self.name: ranks.reshape(self._shape)})

    def _read(self, point: Point) -> None:
        x, theta = self._precisions.x, self.state.theta
        self._slots.read(point, x, theta)
        if x.tobytes() != self._known_x:
            theta[: len(x)] = thetas_at(self._curve, x[None])[0]

    def _run(self, scope: int, rounds: int, proposals: int, power: float = 1.0) -> None:
        resume = -1
        while True:
            rounds, resume, missing = run_chain(
                self.state,
                self._field,
                self._precisions,
                self.plugin.compiled,
                self.tuner.menu,
                scope,
                rounds,
                proposals,
                power,
                resume,
            )
            if not rounds:
                return
            check_escape(self._slots, resume, missing)
            self._curve.cover(np.array([missing]))
            self._precisions = self._precisions._replace(curve=self._curve.table)

    def _run_tested(self, rounds: int) -> float:
        """Rounds of a model with a remainder. Returns the share of its tests that were passed."""
        accepted = self._test_consensus(rounds, 1.0)
        self._run(ALL_BUT_CONSENSUS, rounds, 0)
        return accepted

    def _test_consensus(self, rounds: int, power: float) -> float:
        assert self._remainder is not None
        proposals = int(self.run_length)

        def propose(row: int) -> bool:
            accepted = self.state.tally[1]
            self._run(row, 1, proposals, power)
            return self.state.tally[1] > accepted

        tests = rounds * max(self._n_items // (proposals + 1), 1)
        thresholds = -self._rng.standard_exponential((self._n_rows, tests)) / power
        view = self._point | {self.name: self.state.ranks.reshape(self._shape)}
        changed = [self.state.ranks, self.state.tally[1:], self.tuner.menu[:, TAKEN]]
        changed += self.plugin.private.values()
        return self._remainder.test_runs(view, propose, changed, thresholds)

    @property
    def memory(self) -> dict[str, Any]:
        """All that the next draws depend on, apart from the point."""
        arrays = {"stream": self.state.stream, "width": self._precisions.width}
        arrays |= {"theta": self.state.theta} | self.plugin.private
        return {
            "arrays": arrays,
            "tuner": vars(self.tuner),
            "schedules": [self.schedule, self.upstream_schedule],
            "run_length": self.run_length,
        }

    @memory.setter
    def memory(self, memory: dict[str, Any]) -> None:
        for name, array in self.memory["arrays"].items():
            array[...] = memory["arrays"][name]
        vars(self.tuner).update(copy.deepcopy(memory["tuner"]))
        self.schedule, self.upstream_schedule = copy.deepcopy(memory["schedules"])
        self.run_length = memory["run_length"]


def _choose_terms(found: list[Term]) -> tuple[list[Term], list[Term]]:
    """The chain takes every Spearman term, and one special term or else one other distance."""
    special = [term for term in found if type(term.op) in PLUGINS][:1]
    tabled = [term for term in found if type(term.op) not in PLUGINS]
    others = [term.op.distance for term in tabled if term.op.distance != SPEARMAN]
    distances = [SPEARMAN] if special else [SPEARMAN, *others[-1:]]
    return special, [term for term in tabled if term.op.distance in distances]
