"""One survey: draw it, fit it, bootstrap it, and score each against the truth."""

import functools
import time
import zlib
from typing import NamedTuple

import numpy as np

import pymc_mallows as pmm
from pymc_mallows.data.ranks import ordinal_ranks
from tests.surveys import populations
from tests.surveys.answers import as_rankings, draw_survey
from tests.surveys.cells import SCORE_FAMILIES
from tests.surveys.records import Record
from tests.surveys.references import Model, bootstrap, true_consensuses
from tests.surveys.score_references import bootstrap_scores, true_scores
from tests.surveys.scores import score, score_intervals

_SAMPLING = {
    "chains": 1,
    "draws": 400,
    "quiet": True,
    "progressbar": False,
    "compute_convergence_checks": False,
}
_MALLOWS_TUNE = 200  # a score family decides its own


class Setting(NamedTuple):
    population: populations.Population
    model: Model
    truths: np.ndarray
    true_scores: np.ndarray | None = None


@functools.cache
def setting(name, kind, model_name, folder=None):
    if name in populations.FILES:
        population = populations.real(name, folder)
    elif name == populations.OWN:
        population = populations.own(model_name)
    else:
        population = populations.simulated(name, model_name)
    if kind != "complete":
        population = population.first_items(populations.FEW_ITEMS)
    model = Model(kind, model_name, population.ranks.shape[1])
    if model_name in SCORE_FAMILIES:
        return Setting(population, model, *true_scores(population, model))
    return Setting(population, model, true_consensuses(population, model))


def run_survey(cell, number, folder=None):
    """`folder` holds the files of the real populations."""
    known = setting(cell.population, cell.kind, cell.model, folder)
    model = known.model
    began = time.process_time()
    rng = np.random.default_rng([zlib.crc32(cell.name.encode()), number])
    survey = draw_survey(rng, known.population, cell.kind, cell.size)
    intervals = {}
    if cell.family == "mallows":
        ranks = {"bootstrap": bootstrap(rng, survey, model)}
        options = {"distance": cell.model, "method": cell.method, "tune": _MALLOWS_TUNE}
        ranks |= _fit(rng, survey, model, "rho", **options)
    else:
        draws = {"bootstrap": bootstrap_scores(rng, survey, model)}
        draws |= _fit(rng, survey, model, "score", family=cell.family)
        ranks = {method: ordinal_ranks(-own) for method, own in draws.items()}
        if known.true_scores is not None:
            for method, own in draws.items():
                intervals[method] = score_intervals(own, known.true_scores)
    scores = {method: score(own, known.truths) for method, own in ranks.items()}
    return Record(cell, number, scores, time.process_time() - began, intervals)


def _fit(rng, survey, model, variable, **options):
    """The (draw, item) values of one variable, in each group."""
    data = as_rankings(survey, model.kind, model.n_items)
    idata = pmm.fit(data, random_seed=int(rng.integers(2**31)), **options, **_SAMPLING)
    groups = ("posterior", "bagged")
    return {group: idata[group][variable].values.reshape(-1, model.n_items) for group in groups}
