"""Simulation-based calibration of one family."""

import contextlib
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tests.calibration import chains, quantities, score_chains, score_quantities
from tests.calibration.families import FAMILIES, Family
from tests.calibration.quantities import consensuses
from tests.calibration.ranks import autocorrelation, randomised_ranks, uniformity_pvalue
from tests.calibration.score_models import SCORE_MODELS, ScoreModel

MODELS = FAMILIES | SCORE_MODELS
LEVEL = 0.001  # for one family, so under 0.1 for up to 100 of them

_PILOT_REPLICATES, _PILOT_DRAWS = 10, 100
_AUTOCORRELATION, _MOST_THINNING = 0.15, 20


class _Parts(NamedTuple):
    """What differs between Mallows and the score families."""

    simulate: Callable
    sampler: type
    quantities: Callable


_PARTS = {
    Family: _Parts(chains.simulate, chains.Sampler, quantities.quantities),
    ScoreModel: _Parts(score_chains.simulate, score_chains.Sampler, score_quantities.quantities),
}


@dataclass
class Result:
    family: Family | ScoreModel
    ranks: dict[str, np.ndarray]
    thin: int
    autocorrelation: float  # between kept draws, for the slowest quantity
    error: float  # of a drawn rank from the true one, as a share of that of a blind guess

    @property
    def worst(self):
        return min(self.ranks, key=lambda name: uniformity_pvalue(self.ranks[name]))

    @property
    def pvalue(self):
        """With Bonferroni's correction for the number of quantities."""
        return min(1.0, len(self.ranks) * float(uniformity_pvalue(self.ranks[self.worst])))

    @property
    def passes(self):
        return self.pvalue >= LEVEL


def calibrate(family, replicates=None, seed=0, fault=contextlib.nullcontext):
    """`fault` is a context that holds while posteriors are sampled, but not data."""
    rng = np.random.default_rng([seed, zlib.crc32(family.name.encode())])
    parts = _PARTS[type(family)]
    replicates = replicates or family.replicates
    n_pilot, n_main = (math.ceil(size / family.batch) for size in (_PILOT_REPLICATES, replicates))
    cases = parts.simulate(family, rng, n_pilot + n_main)
    sampler = parts.sampler(family, rng)
    with fault():
        pilot, _ = _run(sampler, cases[:n_pilot], _PILOT_DRAWS, thin=1)
        lags = range(1, _MOST_THINNING)
        thin = next((lag for lag in lags if _slowest(pilot, lag) < _AUTOCORRELATION), lags.stop)
        found, error = _run(sampler, cases[n_pilot:], family.draws, thin)
    ranks = {name: randomised_ranks(rng, x[0], x[1:]) for name, x in found.items()}
    return Result(family, ranks, thin, _slowest(found, 1), error)


def _run(sampler, cases, draws, thin):
    """(1 + draw, replicate) quantities that start with the truth, and the error of the ranks."""
    family, batches, errors = sampler.family, [], []
    for truth, data in cases:
        drawn = sampler.sample(data, draws, thin)
        values = {name: np.concatenate([[truth[name]], x]) for name, x in drawn.items()}
        batches.append(_PARTS[type(family)].quantities(family, values, data))
        rho = consensuses(family, values)
        errors.append(np.abs(rho[1:] - rho[0]).mean())
    found = {name: np.hstack([batch[name] for batch in batches]) for name in batches[0]}
    return found, np.mean(errors) / ((family.n_items**2 - 1) / (3 * family.n_items))


def _slowest(found, lag):
    return max(autocorrelation(x[1:], lag) for x in found.values())
