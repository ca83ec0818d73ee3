"""Recovery, convergence and CPU time of mixtures under the default settings.

Run with ``python -m tests.benchmarks.mixtures [recovery] [sushi] [star_wars]``. The last two read
the real data in ../shared.
"""

import sys
import time
from pathlib import Path

import arviz as az
import numpy as np
import pymc as pm

import pymc_mallows as pmm

DATA = Path(__file__).parents[3] / "shared" / "data"
TRUE_WEIGHTS, TRUE_RHO = [0.9, 0.1], [[1, 2, 3, 4, 5, 6], [3, 4, 1, 6, 2, 5]]
OPTIONS = {"bagged": False, "quiet": True, "cores": 1}


def ninety_ten(seed):
    law = pmm.MallowsMixture.dist(TRUE_WEIGHTS, TRUE_RHO, 0.15, size=2000)
    return pm.draw(law, random_seed=seed, mode="FAST_COMPILE")


def is_recovered(idata):
    """Every chain has both consensuses as its rounded mean, and the weights to within 0.03."""
    means = idata.posterior.to_dataset().mean("draw")
    close = abs(means["weights"] - TRUE_WEIGHTS) < 0.03
    return bool((means["rho"].round() == TRUE_RHO).all() and close.all())


def timed_fit(data, clusters, seed):
    """The fit, and its CPU seconds, largest R-hat and least ESS of the weights and thetas."""
    start = time.process_time()
    idata = pmm.fit(data, clusters=clusters, random_seed=seed, **OPTIONS)
    seconds = time.process_time() - start
    table = az.summary(idata, var_names=["weights", "theta"], round_to="none")
    return idata, (seconds, table["r_hat"].max(), table["ess_bulk"].min())


def recovery():
    fits, figures = zip(*(timed_fit(ninety_ten(seed), 2, seed) for seed in range(20)), strict=True)
    seconds, r_hat, ess = np.transpose(figures)
    print("| 90/10 mixture recovered | Median CPU s | Largest R-hat | Least ESS |")
    print("|---|---|---|---|")
    found = sum(map(is_recovered, fits))
    print(f"| {found} of 20 | {np.median(seconds):.1f} | {r_hat.max():.3f} | {ess.min():.0f} |")


def sushi():
    data = pmm.read_rankings(DATA / "sushi.csv")
    print(
        "| Sushi, K = 3: seed | CPU s | Largest R-hat | Least ESS | Chains' mean ranks differ by |"
    )
    print("|---|---|---|---|---|")
    for seed in (1, 2, 3):
        idata, (seconds, r_hat, ess) = timed_fit(data, 3, seed)
        gap = np.ptp(idata.posterior["rho"].mean("draw").values, axis=0).max()
        print(f"| {seed} | {seconds:.1f} | {r_hat:.3f} | {ess:.0f} | {gap:.2f} |")


def star_wars():
    data = pmm.read_rankings(DATA / "star_wars.csv")
    table = pmm.compare_clusters(data, range(1, 6), random_seed=1, **OPTIONS).table
    print("| Star Wars: clusters | LOO elpd | Less the highest | Its standard error | Converged |")
    print("|---|---|---|---|---|")
    for row in table.itertuples():
        figures = " | ".join(f"{x:.0f}" for x in (row.elpd, row.elpd_diff, row.dse))
        print(f"| {row.Index} | {figures} | {row.converged} |")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (recovery, sushi, star_wars)}
    warm_up = {"tune": 50, "draws": 10, "chains": 1, "compute_convergence_checks": False}
    pmm.fit(ninety_ten(0), clusters=3, **warm_up, **OPTIONS)  # so that no compiling is timed
    for name in sys.argv[1:] or studies:
        studies[name]()
        print(flush=True)
