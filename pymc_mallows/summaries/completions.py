"""Posterior draws of the complete rankings behind some assessors' answers."""

import dataclasses
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.limits import check_listable
from pymc_mallows.data.observations import Observations
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import take_patterns
from pymc_mallows.families.law import Seed
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.numerics.distinct import distinct_values
from pymc_mallows.summaries.fit import Fit

MOST_CELLS = 250_000_000  # of a result

type AssessorLabels = Hashable | Iterable[Hashable] | None


class CompletionBlock(NamedTuple):
    rows: slice  # of `Completions.answers`
    ranks: np.ndarray  # (draw, row, item), for some of the draws


class Completions:
    """Iterating gives ``draws`` complete rankings for each of `answers`, block by block.

    Assessors with the same response pattern and the same parameters share their rows of
    `answers`. Only `by_assessor` repeats those.

    Parameters
    ----------
    fit : Fit
    assessors : label or list of labels, optional
        By default all.
    draws : int
    random_seed : int or numpy.random.Generator, optional
    """

    def __init__(self, fit: Fit, assessors: AssessorLabels, draws: int, random_seed: Seed) -> None:
        if not isinstance(draws, int | np.integer) or draws < 1:
            raise RankingError(f"draws is a whole number from 1 up, not {draws!r}.")
        self._fit = fit
        self._n_draws = draws
        self._rng = np.random.default_rng(random_seed)
        self._is_one_assessor = assessors is not None and not pd.api.types.is_list_like(assessors)
        self._positions = _find_assessors(fit.observations.assessors, assessors)
        self._distinct = fit.distinct_assessors(self._positions)
        # A family prepares its sums for all the answers that it is given, which can be dear.
        self._observations = _select_assessors(fit.observations, self._distinct.positions)
        self._patterns = self._observations.assessor_patterns
        self._given = self._observations.answers_of(self._patterns)
        self._row_start = np.append(self._given.start, len(self._given.answer))

    @property
    def n_items(self) -> int:
        return self._observations.n_items

    @property
    def items(self) -> pd.Index:
        return pd.Index(self._observations.items, name="item")

    @property
    def n_rows(self) -> int:
        return len(self._given.answer)

    @property
    def answers(self) -> Answers:
        return self._observations.answers.select(self._given.answer)

    def __iter__(self) -> Iterator[CompletionBlock]:
        fit = self._fit
        posterior_draws = np.arange(self._n_draws) * fit.n_draws // self._n_draws
        for some_draws in blocks(self._n_draws, self.n_rows * self.n_items, IN_MEMORY):
            values = fit.values(posterior_draws[some_draws], self._distinct.positions)
            for some in blocks(len(self._patterns), self.n_items, IN_MEMORY):
                ranks = fit.family.complete(
                    self._rng, self._observations, take_patterns(values, some), self._patterns[some]
                )
                first_row = self._row_start[some.start]
                yield CompletionBlock(slice(first_row, first_row + ranks.shape[1]), ranks)

    def check_size(self, cells_in_a_row: int) -> None:
        n_cells = int(np.diff(self._row_start)[self._distinct.inverse].sum()) * cells_in_a_row
        if n_cells > MOST_CELLS:
            raise RankingError(
                f"The result would have {n_cells:,} numbers, and the limit is {MOST_CELLS:,}. "
                "Name fewer assessors."
            )

    def by_assessor(self, counts: np.ndarray, **last_coords: np.ndarray | pd.Index) -> xr.DataArray:
        """Turn (row, item, ...) counts of draws into probabilities for each assessor.

        One who gave several answers has a row for each, and the coordinate ``answer`` says which
        of the fit's distinct answers it is.
        """
        observations = self._fit.observations
        given = observations.answers_of(self._distinct.patterns[self._distinct.inverse])
        place_in_pattern = np.arange(len(given.owner)) - given.start[given.owner]
        rows = self._row_start[self._distinct.inverse][given.owner] + place_in_pattern
        coords = {
            "assessor": observations.assessors[self._positions[given.owner]].rename("assessor"),
        }
        probabilities = (counts / self._n_draws)[rows]
        table = xr.DataArray(probabilities, coords | last_coords, name="probability")
        if not observations.has_one_answer_each:
            return table.assign_coords(answer=("assessor", given.answer))
        return table[0] if self._is_one_assessor else table


def _find_assessors(labels: pd.Index, wanted: AssessorLabels) -> np.ndarray:
    """Their positions among the labels."""
    if wanted is None:
        check_listable(len(labels), "Predicting for everyone")
        return np.arange(len(labels))
    listed = pd.Index(wanted if pd.api.types.is_list_like(wanted) else [wanted])
    if listed.empty:
        raise RankingError("There is no assessor in the list. See data.assessors.")
    positions = labels.get_indexer(listed)
    unknown = listed[positions < 0].tolist()
    if unknown:
        raise RankingError(f"There is no assessor {unknown[0]!r}. See data.assessors.")
    return positions


def _select_assessors(observations: Observations, positions: np.ndarray) -> Observations:
    """Some of the assessors, with only the answers that they gave."""
    own_patterns = observations.row_patterns[observations.rows_of(positions)].astype(np.int64)
    patterns = distinct_values(own_patterns)
    given = observations.answers_of(own_patterns[patterns.first])
    answers = distinct_values(given.answer)
    kept = given.answer[answers.first]
    return dataclasses.replace(
        observations,
        answers=observations.answers.select(kept),
        kinds=observations.kinds[kept],
        pattern_start=np.append(given.start, len(given.answer)),
        pattern_answers=answers.inverse,
        pattern_multiplicities=patterns.counts.astype(float),
        assessors=observations.assessors[positions],
        row_patterns=patterns.inverse,
        row_weights=None,  # a weight has no bearing on an assessor's own ranking
        repeats=None,
    )
