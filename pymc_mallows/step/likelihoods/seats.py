"""Which consensus and precision each assessor with an incomplete answer has."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from pytensor.graph import Variable

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.sampler.kernels.summed import Groups, group_answers
from pymc_mallows.sampler.kernels.tables import Tables, empty_list
from pymc_mallows.step.inputs import Inputs
from pymc_mallows.step.likelihoods.mistake import MistakeRate
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term


class Seats:
    """Each assessor's answer, consensus row and precision, as the model has them now."""

    def __init__(
        self, inputs: Inputs, term: Term, slots: Slots, offered: Sequence[Variable]
    ) -> None:
        self.name = term.variable.name
        self.observed = term.op.observed
        self.marginal: Marginal = term.op.observed.marginal
        self.rows = inputs.add(term.rows)
        self.mistake = MistakeRate(inputs, term, offered)
        self._use = slots.uses.get(term)
        self._precision = self._use.scale if self._use else inputs.add(term.precision)
        self._held = np.zeros(0) if self._use else slots.hold(self._precision)

    @functools.cached_property
    def answer(self) -> np.ndarray:
        return self.observed.answer_index

    @property
    def vary(self) -> bool:
        """Whether another step can change any of it."""
        has_other_step = self._use is not None and self._use.has_other_step
        return self.rows.varies or self._precision.varies or self.mistake.varies or has_other_step

    def check(self) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        if not (self._precision.value >= 0).all():
            raise RankingError(f"The precision of {self.name!r} must be at least 0.")

    def n_pairs(self) -> float:
        """How many pairs all the assessors stated."""
        sizes = np.diff(self.marginal.answers.pair_start)
        return float(sizes @ self.observed.answer_counts)

    def places(self) -> list[np.ndarray]:
        """The row, slot and scale of each assessor."""
        return self._places(self.answer.shape)

    def _places(self, shape: tuple[int, ...]) -> list[np.ndarray]:
        slot, scale = (self._use.slots, self._use.scale.value) if self._use else (self._held, 1.0)
        return [np.broadcast_to(x, shape) for x in (self.rows.value, slot, scale)]

    def groups(self, who: Any = slice(None)) -> Groups:
        return group_answers(self.answer[who], *(x[who] for x in self.places()))

    def answer_groups(self, wanted: np.ndarray | None = None) -> Groups:
        """The groups of those who gave the wanted answers, by default all."""
        wanted = np.ones(self.marginal.n_answers, bool) if wanted is None else wanted
        if not self.observed.is_counted:
            return self.groups(wanted[self.answer])
        # Counted answers share their parameters, so no array need follow the assessors.
        answers = np.flatnonzero(wanted)
        groups = group_answers(answers, *self._places(answers.shape))
        return groups._replace(weight=self.observed.answer_counts[groups.entry].astype(float))

    def tables(self, groups: Groups, n_rows: int) -> tuple[Tables, float]:
        """Tabulate some complete answers, and say what a proposal in every row costs."""
        marginal = self.marginal
        distance, ranks = marginal.distance, marginal.answers.low[groups.entry].astype(np.int64)
        spans = map(slice, groups.start[:-1], groups.start[1:])
        tables = [
            distance.tabulate(ranks[span], scale * groups.weight[span])
            for span, scale in zip(spans, groups.scale, strict=True)
        ]
        bounds = np.cumsum([0, *map(len, tables)])
        return Tables(
            distance.kernels(marginal.n_items),
            np.searchsorted(groups.row, np.arange(n_rows + 1)),
            np.column_stack([groups.slot, bounds[:-1], bounds[1:]]),
            np.concatenate(tables or [np.zeros((0, 1))]),
            empty_list(n_rows, marginal.n_items),
        ), sum(map(distance.move_cost, tables))
