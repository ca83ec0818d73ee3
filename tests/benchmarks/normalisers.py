"""CPU time of Spearman's normalisers and draws, or with ``errors`` their accuracy.

Run with ``python -m tests.benchmarks.normalisers [errors]``.
"""

import math
import sys

import numpy as np

import pymc_mallows as pmm
from pymc_mallows.families.mallows import extended
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended import summation
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.saddle import sinkhorn_scaling
from pymc_mallows.families.mallows.extended.sampled import refined_solution
from tests.benchmarks.distances import readable, seconds
from tests.benchmarks.exact import once
from tests.centres import awkward_centres

PRECISIONS = [1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1, 30]


def times():
    rng = np.random.default_rng(0)
    spearman = get_distance("spearman")

    def draws(theta, n, size):  # a new theta for each call, as in predictive sampling
        return spearman.draw(rng, theta * (1 + rng.random() / 100), n, size)

    for n in (5, 30):
        extended.extended_moments(0.01, awkward_centres(n)["noisy"])
    print("The slowest over precisions from 1e-5 to 30.\n")
    print(
        "| Items | log Z, first call | log Z* | with gradients | A draw, of 1 | of 12 | of many |"
    )
    print("|---|---|---|---|---|---|---|")
    for n in (8, 20, 100, 200, 1000):
        rho0 = awkward_centres(n)["irregular"]
        row = [once(pmm.log_partition, PRECISIONS, n)]
        for function in (extended.extended_log_z, extended.extended_moments):
            timer = seconds if n <= 20 else once
            row.append(max(timer(function, eta, rho0) for eta in PRECISIONS))
        for size in (1, 12, 50_000 // n):
            row.append(max(seconds(draws, theta, n, size) for theta in PRECISIONS) / size)
        print(f"| {n:,} | {' | '.join(map(readable, row))} |", flush=True)


def errors():
    print(
        "| Items | log Z, against the lattice | log Z*, against log Z | log Z*, against a rerun |"
    )
    print("|---|---|---|---|")
    for n in (30, 200, 1000):
        vertex = Centre(np.arange(1.0, n + 1))
        solved = {
            theta: summation.exact_solution(vertex, theta, 2**25) for theta in (0.16, 0.19, 0.25)
        }
        series = [
            pmm.log_partition(theta, n) - solution.log_total
            for theta, solution in solved.items()
            if solution is not None
        ]
        known = [summation.log_total(vertex, eta) - pmm.log_partition(eta, n) for eta in PRECISIONS]
        reruns = [
            summation.log_total(centre, eta)
            - refined_solution(centre, sinkhorn_scaling(centre, eta), 1000, 7).log_total
            for centre in map(Centre, list(awkward_centres(n).values())[2:])
            for eta in PRECISIONS[:: 1 if n <= 200 else 4]
        ]
        worst = [max(map(abs, gaps), default=math.nan) for gaps in (series, known, reruns)]
        print(f"| {n:,} | {' | '.join(f'{gap:.1e}' for gap in worst)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["errors"]:
        errors()
    else:
        times()
