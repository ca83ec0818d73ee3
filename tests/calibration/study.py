"""Simulation-based calibration of one family."""

import contextlib
import math
import zlib
from dataclasses import dataclass

import numpy as np

from tests.calibration.chains import Sampler, simulate
from tests.calibration.families import Family
from tests.calibration.quantities import consensuses, quantities
from tests.calibration.ranks import autocorrelation, randomised_ranks, uniformity_pvalue

REPLICATES = 500
LEVEL = 0.001  # for one family, so under 0.05 for up to 50 of them

_PILOT_REPLICATES, _PILOT_DRAWS = 10, 100
_AUTOCORRELATION, _MOST_THINNING = 0.15, 20


@dataclass
class Result:
    family: Family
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


def calibrate(family, replicates=REPLICATES, seed=0, fault=contextlib.nullcontext):
    """`fault` is a context that holds while posteriors are sampled, but not data."""
    rng = np.random.default_rng([seed, zlib.crc32(family.name.encode())])
    n_pilot, n_main = (math.ceil(size / family.batch) for size in (_PILOT_REPLICATES, replicates))
    cases, sampler = simulate(family, rng, n_pilot + n_main), Sampler(family, rng)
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
        drawn = sampler.sample(data, max(family.tune, 4 * thin), draws, thin)
        values = {name: np.concatenate([[truth[name]], x]) for name, x in drawn.items()}
        batches.append(quantities(family, values, data))
        rho = consensuses(family, values)
        errors.append(np.abs(rho[1:] - rho[0]).mean())
    found = {name: np.hstack([batch[name] for batch in batches]) for name in batches[0]}
    return found, np.mean(errors) / ((family.n_items**2 - 1) / (3 * family.n_items))


def _slowest(found, lag):
    return max(autocorrelation(x[1:], lag) for x in found.values())
