"""A default fit to large sets of simulated incomplete answers.

python -m tests.benchmarks.incomplete
"""

import resource
import time

import numpy as np
import pymc as pm

import pymc_mallows as pmm
from tests.benchmarks.comparison import least_ess_and_worst_r_hat

# Assessors, items, items in an answer, theta, and what the other items are.
CASES = {
    "100,000 top-4 ballots over 12": (100_000, 12, 4, 0.02, "below"),
    "300 subsets of 6 from 36": (300, 36, 6, 0.005, "unseen"),
    "1,000 top-10 lists of 100": (1000, 100, 10, 0.001, "below"),
}


def simulate(n_assessors, n_items, length, theta, unranked):
    items, rng = np.arange(1, n_items + 1), np.random.default_rng(1)
    ranks = pm.draw(pmm.Mallows.dist(items, theta, size=n_assessors), random_seed=1)
    if unranked == "unseen":
        shown = rng.permuted(np.tile(items <= length, (n_assessors, 1)), axis=1)
        ranks = np.where(shown, ranks, np.inf)
    orderings = np.argsort(ranks, axis=1)[:, :length] + 1
    return pmm.Rankings.from_orderings(orderings, items=items, unranked=unranked)


if __name__ == "__main__":
    print("| Answers | CPU s | Least ESS | R-hat | Peak memory so far, MB |\n|---|--:|--:|--:|--:|")
    options = {"cores": 1, "random_seed": 1, "quiet": True, "compute_convergence_checks": False}
    for name, case in CASES.items():
        data = simulate(*case)
        pmm.fit(data, draws=1, tune=1, chains=1, **options)  # so that no compiling is timed
        start = time.process_time()
        idata = pmm.fit(data, **options)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        ess, r_hat = least_ess_and_worst_r_hat(idata)
        print(f"| {name} | {seconds:.1f} | {ess:,.0f} | {r_hat:.2f} | {peak:.0f} |")
