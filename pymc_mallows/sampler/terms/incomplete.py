"""A variable of incomplete answers, as every route for them needs it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.observations import Observations
from pymc_mallows.families.mallows.family import MallowsFamily
from pymc_mallows.families.mallows.incomplete.marginal import Marginal
from pymc_mallows.sampler.inputs import AssignmentInputs, take_assignment
from pymc_mallows.sampler.kernels.state import Assignment, Groups
from pymc_mallows.sampler.kernels.tables import Tables, no_known_modes, pack_tables
from pymc_mallows.sampler.terms.mistake import MistakeRate


class Entries(NamedTuple):
    """The rows of a variable's value."""

    answer: np.ndarray
    multiplicity: np.ndarray


class Tabulated(NamedTuple):
    tables: Tables
    proposal_cost: float  # in every row


@dataclass(eq=False)
class IncompleteVariable:
    observations: Observations
    family: MallowsFamily
    is_counted: bool  # whether it has an entry for each distinct answer, and not for each assessor
    assignment: AssignmentInputs  # of its entries
    mistake: MistakeRate

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def marginal(self) -> Marginal:
        return self.family.marginal(self.observations)

    @property
    def varies(self) -> bool:
        """Whether another step can change any of its parameters."""
        return self.assignment.varies or self.mistake.varies

    def follow_inputs(self) -> None:
        self.assignment.check()
        self.mistake.follow_input()

    def n_pairs(self) -> float:
        """How many pairs all the assessors stated."""
        sizes = np.diff(self.observations.answers.pair_start)
        return float(sizes @ self.observations.multiplicities)

    def entries(self) -> Entries:
        observations = self.observations
        if self.is_counted:
            return Entries(np.arange(observations.n_answers), observations.multiplicities)
        # Each assessor has one row and one answer, so their response pattern is that answer.
        answer = observations.assessor_patterns.astype(np.int64)
        return Entries(answer, np.ones(len(answer)))

    def each_answer(self) -> np.ndarray:
        """Each answer as often as its multiplicity. In the assessors' order, unless reweighted."""
        observations = self.observations
        given = observations.answers_of(observations.assessor_patterns.astype(np.int64)).answer
        counts = observations.multiplicities.astype(np.int64)
        if np.array_equal(np.bincount(given, minlength=len(counts)), counts):
            return given
        return np.repeat(np.arange(len(counts)), counts)

    def groups(self, wanted: np.ndarray | None = None) -> Groups:
        """The groups of those who gave the wanted distinct answers, by default all."""
        entries = self.entries()
        assignment = self.assignment.current(len(entries.answer))
        if wanted is None:
            return group_answers(entries, assignment)
        kept = wanted[entries.answer]
        chosen = Entries(entries.answer[kept], entries.multiplicity[kept])
        return group_answers(chosen, take_assignment(assignment, kept))

    def tabulate(self, groups: Groups, n_rows: int) -> Tabulated:
        """For groups whose answers are complete."""
        distance = self.family.distance
        ranks = self.observations.stated_ranks(groups.answer)
        tables = []
        for group, scale in enumerate(groups.assignment.scale):
            own = slice(groups.start[group], groups.start[group + 1])
            tables.append(distance.tabulate(ranks[own], scale * groups.multiplicity[own]))
        packed = pack_tables(
            distance.kernels(self.observations.n_items),
            tables,
            row=groups.assignment.row,
            slot=groups.assignment.slot,
            listed=no_known_modes(n_rows),
        )
        return Tabulated(packed, sum(map(distance.move_cost, tables)))


def group_answers(entries: Entries, assignment: Assignment) -> Groups:
    """Gather the entries that share their consensus and precision, and merge equal answers."""
    order = np.lexsort((entries.answer, assignment.scale, assignment.slot, assignment.row))
    answer = entries.answer[order]
    assignment = take_assignment(assignment, order)
    starts_group = _changes(assignment.row) | _changes(assignment.slot) | _changes(assignment.scale)
    starts_answer = starts_group | _changes(answer)
    merged = np.cumsum(starts_answer) - 1
    return Groups(
        assignment=Assignment(
            row=assignment.row[starts_group].astype(np.int64),
            slot=assignment.slot[starts_group].astype(np.int64),
            scale=assignment.scale[starts_group].astype(float),
        ),
        start=np.append(merged[starts_group], starts_answer.sum()),
        answer=answer[starts_answer].astype(np.int64),
        multiplicity=np.bincount(merged, entries.multiplicity[order]).astype(float),
    )


def _changes(values: np.ndarray) -> np.ndarray:
    """Whether each value is the first, or differs from the one before."""
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def no_tables(variable: IncompleteVariable, n_rows: int) -> Tabulated:
    """For a variable none of whose assessors are tabulated."""
    nothing = np.zeros(0, np.int64)
    kernels = variable.family.distance.kernels(variable.observations.n_items)
    tables = pack_tables(kernels, [], row=nothing, slot=nothing, listed=no_known_modes(n_rows))
    return Tabulated(tables, proposal_cost=0.0)
