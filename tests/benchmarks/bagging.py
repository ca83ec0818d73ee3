"""What bagging adds to a default fit, in CPU seconds.

python -m tests.benchmarks.bagging DATA_FOLDER [WORKLOAD ...]
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

import pymc_mallows as pmm
from tests.benchmarks.comparison import WORKLOADS, load
from tests.summaries.fits import noisy_ranks

SAMPLING = {"cores": 1, "quiet": True}
REPEATS = 3  # of a fit that takes under LONG seconds
LONG = 5


def simulated(n_assessors, n_items):
    ranks = noisy_ranks(np.random.default_rng(0), (n_assessors,), n_items, 3)
    return pmm.Rankings.from_ranks(ranks)


SIMULATED = {
    "a million of 8 items": lambda: simulated(10**6, 8),
    "100,000 of 20 items": lambda: simulated(10**5, 20),
    "100 of 1,000 items": lambda: simulated(100, 1000),
}


def seconds(data, **options):
    times = []
    while len(times) < REPEATS and sum(times) < LONG:
        start = time.process_time()
        pmm.fit(data, random_seed=len(times), **options, **SAMPLING)
        times.append(time.process_time() - start)
    return np.median(times)


def main(folder, *names):
    print("| Workload | `bagged=False` | Default | Ratio |\n|---|--:|--:|--:|")
    for name in names or [*WORKLOADS, *SIMULATED]:
        data = SIMULATED[name]() if name in SIMULATED else load(name, Path(folder))
        options = (name in WORKLOADS and WORKLOADS[name].options) or {}
        pmm.fit(data, draws=10, tune=50, chains=1, **options, **SAMPLING)  # no compiling is timed
        plain = seconds(data, bagged=False, **options)
        bagged = seconds(data, **options)
        print(f"| {name} | {plain:.2f} | {bagged:.2f} | {bagged / plain:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
