"""A default fit to large sets of simulated incomplete answers.

python -m tests.benchmarks.incomplete
"""

import resource
import time
from typing import NamedTuple

import numpy as np
import pymc as pm

import pymc_mallows as pmm
from tests.benchmarks.comparison import least_ess_and_worst_r_hat


class Case(NamedTuple):
    n_assessors: int
    n_items: int
    length: int  # the items in an answer
    theta: float
    unranked: str  # what the other items are


CASES = {
    "100,000 top-4 ballots over 12": Case(
        n_assessors=100_000, n_items=12, length=4, theta=0.02, unranked="below"
    ),
    "300 subsets of 6 from 36": Case(
        n_assessors=300, n_items=36, length=6, theta=0.005, unranked="unseen"
    ),
    "1,000 top-10 lists of 100": Case(
        n_assessors=1000, n_items=100, length=10, theta=0.001, unranked="below"
    ),
}
SAMPLING = {"cores": 1, "random_seed": 1, "quiet": True, "compute_convergence_checks": False}
SAMPLING |= {"bagged": False}


def simulate(case):
    items = np.arange(1, case.n_items + 1)
    ranks = pm.draw(pmm.Mallows.dist(items, case.theta, size=case.n_assessors), random_seed=1)
    if case.unranked == "unseen":
        rng = np.random.default_rng(1)
        shown = rng.permuted(np.tile(items <= case.length, (case.n_assessors, 1)), axis=1)
        ranks = np.where(shown, ranks, np.inf)
    orderings = np.argsort(ranks, axis=1)[:, : case.length] + 1
    return pmm.Rankings.from_orderings(orderings, items=items, unranked=case.unranked)


def main():
    print("| Answers | CPU s | Least ESS | R-hat | Peak memory so far, MB |\n|---|--:|--:|--:|--:|")
    for name, case in CASES.items():
        data = simulate(case)
        pmm.fit(data, draws=1, tune=1, chains=1, **SAMPLING)  # so that no compiling is timed
        start = time.process_time()
        idata = pmm.fit(data, **SAMPLING)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        ess, r_hat = least_ess_and_worst_r_hat(idata)
        print(f"| {name} | {seconds:.1f} | {ess:,.0f} | {r_hat:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
