"""One survey: draw it, fit it, bootstrap it, and score each against the truth."""

import functools
import time
import zlib
from typing import NamedTuple

import numpy as np

import pymc_mallows as pmm
from tests.surveys import populations
from tests.surveys.answers import as_rankings, draw_survey
from tests.surveys.records import Record
from tests.surveys.references import Model, bootstrap, true_consensuses
from tests.surveys.scores import score

_SAMPLING = {
    "chains": 1,
    "tune": 200,
    "draws": 400,
    "quiet": True,
    "progressbar": False,
    "compute_convergence_checks": False,
}


class Setting(NamedTuple):
    population: populations.Population
    model: Model
    truths: np.ndarray


@functools.cache
def setting(name, kind, distance, folder=None):
    if name in populations.FILES:
        population = populations.real(name, folder)
    else:
        population = populations.simulated(name, distance)
    if kind != "complete":
        population = population.first_items(populations.FEW_ITEMS)
    model = Model(kind, distance, population.ranks.shape[1])
    return Setting(population, model, true_consensuses(population, model))


def run_survey(cell, number, folder=None):
    """`folder` holds the files of the real populations."""
    population, model, truths = setting(cell.population, cell.kind, cell.distance, folder)
    began = time.process_time()
    rng = np.random.default_rng([zlib.crc32(cell.name.encode()), number])
    survey = draw_survey(rng, population, cell.kind, cell.size)
    draws = {"bootstrap": bootstrap(rng, survey, model)}
    data = as_rankings(survey, cell.kind, model.n_items)
    seed = int(rng.integers(2**31))
    idata = pmm.fit(data, distance=cell.distance, method=cell.method, random_seed=seed, **_SAMPLING)
    for group in ("posterior", "bagged"):
        if group in idata.children:
            draws[group] = idata[group]["rho"].values.reshape(-1, model.n_items)
    scores = {method: score(ranks, truths) for method, ranks in draws.items()}
    return Record(cell, number, scores, time.process_time() - began)
