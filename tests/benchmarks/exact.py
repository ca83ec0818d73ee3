"""CPU time of the exact posterior beside a default fit.

Run with ``python -m tests.benchmarks.exact [folder]``. The folder may hold ``sushi.csv`` and
``potato_visual.csv``; without them, simulated data of the same sizes stand in.
"""

import sys
import time
from pathlib import Path

import numpy as np

import pymc_mallows as pmm
from pymc_mallows.families.mallows.distances import get_distance
from tests.benchmarks.distances import readable


def once(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def simulate(n_items, n_assessors, theta):
    draws = get_distance("spearman").draw(np.random.default_rng(0), theta, n_items, n_assessors)
    return pmm.Rankings.from_ranks(draws)


def workloads(folder):
    for name, shape in {"sushi": (10, 5000, 0.026), "potato_visual": (20, 12, 0.117)}.items():
        if (path := folder / f"{name}.csv").exists():
            yield name, pmm.read_rankings(path)
        else:
            yield f"simulated like {name}", simulate(*shape)
    yield "simulated, little agreement", simulate(20, 15, 0.002)
    yield "simulated", simulate(100, 100, 0.02)
    yield "simulated", simulate(1000, 50, 0.05)


def answer(data):
    posterior = pmm.exact_posterior(data)
    return posterior.rank_probabilities, posterior.theta_mean, posterior.log_evidence


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[3] / "shared/data"
    for size in (5, 25):  # load the compiled code, but none of the tables that are timed
        answer(simulate(size, 30, 0.2))
    print("| Data | Items x assessors | Exact, first call | Default fit, warm | Ratio |")
    print("|---|---|---|---|---|")
    for name, data in workloads(folder):
        exact, against = once(answer, data), "not run | "
        if data.n_items <= 100:
            fit = min(once(pmm.fit, data, random_seed=1, quiet=True) for _ in range(2))
            against = f"{readable(fit)} | {exact / fit:.2g}"
        print(f"| {name} | {data.n_items} x {len(data):,} | {readable(exact)} | {against} |")


if __name__ == "__main__":
    main()
