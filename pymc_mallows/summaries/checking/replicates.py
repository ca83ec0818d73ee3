"""Repeats of a survey under its fitted model. They ask the ``Family`` only for draws."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.repeats import rows_of, times_repeats
from pymc_mallows.families.base import Family, Values
from pymc_mallows.families.mallows.family import MISTAKE
from pymc_mallows.families.scores.base import ScoreFamily
from pymc_mallows.numerics.distinct import distinct_rows, distinct_values
from pymc_mallows.summaries.arguments import allows_cycles
from pymc_mallows.summaries.fit import Fit, component_of
from pymc_mallows.summaries.questionnaire import Questionnaire

MOST_ITEMS_IN_FULL = 1000  # with more, only some are compared in pairs
_FEWEST_ANSWERS = 10  # in a sample, however long they are


class Effort(NamedTuple):
    """The limits that keep the work from growing with the data."""

    draws: int  # repeats of the survey
    cells: int  # ranks and stated pairs in one repeat
    item_pairs: int  # whose wins are counted
    own_parameters: int  # distinct sets of them in one repeat. A family prepares each anew


class Replicates(NamedTuple):
    """Some real answers, and those that the model gives to the same questions."""

    items: tuple[Label, ...]
    is_placeholder: np.ndarray  # (item,)
    surveys: list[Answers]  # the real one, and then the repeats, all in the form of ``Stated``
    last_rankings: np.ndarray  # (answer, item): those behind the last repeat
    is_ranked: np.ndarray  # (answer, item), as in ``Stated``
    weights: np.ndarray  # (answer,), with a mean of 1
    is_sample: bool  # whether some of the data were left out

    def name(self, item: int) -> str:
        """An item as a sentence names it."""
        if self.is_placeholder[item]:
            return "an unlisted item"
        label = self.items[item]
        return listed([label]) if isinstance(label, str) else f"item {label}"


class _Sample(NamedTuple):
    """Some answers, each with its assessor."""

    assessors: np.ndarray  # by position
    answers: np.ndarray  # among the distinct ones
    is_partial: bool

    def at_most(self, size: int, rng: np.random.Generator) -> "_Sample":
        kept = random_positions(len(self.answers), size, rng)
        is_partial = self.is_partial or len(kept) < len(self.answers)
        return _Sample(self.assessors[kept], self.answers[kept], is_partial)


class _Heard(NamedTuple):
    """A random choice among the assessors whose weight is not 0."""

    positions: np.ndarray
    total: int  # of whom they were chosen


def replicate(fit: Fit, effort: Effort, rng: np.random.Generator) -> Replicates:
    """Each repeat has its own posterior draw, and asks each assessor what they were asked."""
    observations = fit.observations
    sample = _sample_answers(fit, effort, rng)
    answers = observations.answers.select(sample.answers)
    if observations.is_complete and not allows_cycles(fit.family):
        # Pairs that spell out a ranking were not chosen beforehand.
        answers = Answers.complete(observations.stated_ranks(sample.answers))
    questionnaire = Questionnaire(answers, observations.kinds[sample.answers])
    kept_pairs = random_positions(len(questionnaire.observed.pairs), effort.cells, rng)

    surveys = [_with_pairs(questionnaire.observed, kept_pairs)]
    for repeat_number in range(effort.draws):
        draw = repeat_number * fit.n_draws // effort.draws
        values = fit.values_at(draw, sample.assessors)
        ranks = fit.family.draw(rng, values, (len(sample.answers),))
        entry_ranks = _draw_entry_ranks(fit.family, values, questionnaire, rng)
        repeat = questionnaire.answer(ranks, values.get(MISTAKE.name, 0.0), rng, entry_ranks)
        surveys.append(_with_pairs(repeat, kept_pairs))

    weights = np.ones(len(sample.answers))
    if observations.row_weights is not None:
        weights = observations.row_weights[observations.rows_of(sample.assessors)]
    return Replicates(
        items=observations.items,
        is_placeholder=observations.is_placeholder,
        surveys=surveys,
        last_rankings=ranks,
        is_ranked=questionnaire.is_ranked,
        weights=weights / weights.mean(),
        is_sample=sample.is_partial or len(kept_pairs) < len(questionnaire.observed.pairs),
    )


def random_positions(total: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of them, or a random choice of ``most``, in order."""
    if total <= most:
        return np.arange(total)
    return np.sort(rng.choice(total, most, replace=False))


def _sample_answers(fit: Fit, effort: Effort, rng: np.random.Generator) -> _Sample:
    observations = fit.observations
    length = (
        observations.n_items + int(observations.answers.pair_start[-1]) // observations.n_answers
    )
    size = max(effort.cells // length, _FEWEST_ANSWERS)
    heard = _heard_assessors(observations, size, rng)
    assessors = heard.positions
    patterns = observations.row_patterns[observations.rows_of(assessors)]
    given = observations.answers_of(patterns.astype(np.int64))
    rows = np.arange(len(given.answer))
    if fit.is_mixture:  # its draws are independent, but one assessor's answers share a cluster
        shuffled = rng.permutation(rows)
        rows = np.sort(shuffled[distinct_values(given.owner[shuffled]).first])
    is_partial = len(assessors) < heard.total or len(rows) < len(given.answer)
    sample = _Sample(assessors[given.owner[rows]], given.answer[rows], is_partial)
    if _n_own_parameters(fit, sample.assessors) > effort.own_parameters:
        size = min(size, effort.own_parameters)
    return sample.at_most(size, rng)


def _heard_assessors(observations: Observations, most: int, rng: np.random.Generator) -> _Heard:
    weights = observations.row_weights
    if weights is None:
        total = observations.n_assessors
        return _Heard(random_positions(total, most, rng), total)
    repeats = times_repeats(np.ones(len(weights), np.int64), observations.repeats)
    n_heard = np.where(weights > 0, repeats, 0)
    total = int(n_heard.sum())
    among_heard = random_positions(total, most, rng)
    n_passed_over = np.cumsum(repeats - n_heard)[rows_of(among_heard, n_heard)]
    return _Heard(among_heard + n_passed_over, total)


def _n_own_parameters(fit: Fit, assessors: np.ndarray) -> int:
    """The most distinct values that one parameter has among some assessors."""
    values = fit.values_at(0, assessors).values()
    return max(len(distinct_rows(value.reshape(len(value), -1)).first) for value in values)


def _draw_entry_ranks(
    family: Family, values: Values, questionnaire: Questionnaire, rng: np.random.Generator
) -> np.ndarray | None:
    """Under a score family the noise is new for each pair and block. None under other families.

    So each entry is taken for an item of its own. One ranking of an answer's entries then orders
    all its pairs and blocks independently, and under one cluster.
    """
    component = component_of(family)
    if not isinstance(component, ScoreFamily) or not questionnaire.entry_items.size:
        return None
    answer = questionnaire.entry_answers
    sizes = np.bincount(answer, minlength=len(questionnaire.is_ranked))
    by_answer = np.argsort(answer, kind="stable")
    column = np.empty_like(answer)
    column[by_answer] = np.arange(len(answer)) - starts_of(sizes)[answer[by_answer]]
    item = np.zeros((len(sizes), sizes.max()), int)
    item[answer, column] = questionnaire.entry_items
    of_entries = dict(values)
    for parameter in component.item_parameters:
        value = values[parameter.name]
        own_items = np.expand_dims(item, tuple(range(1, value.ndim - 1)))  # for any clusters
        of_entries[parameter.name] = np.take_along_axis(value, own_items, axis=-1)
    return family.draw(rng, of_entries, (len(sizes),))[answer, column]


def _with_pairs(answers: Answers, kept: np.ndarray) -> Answers:
    if len(kept) == len(answers.pairs):
        return answers
    counts = np.bincount(answers.pair_owners()[kept], minlength=len(answers.low))
    return Answers(answers.low, answers.high, answers.pairs[kept], starts_of(counts))
