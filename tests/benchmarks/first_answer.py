"""The time of a whole script with default settings, beside the smallest PyMC script.

python -m tests.benchmarks.first_answer DATA_FOLDER
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NORMAL = """
import pymc as pm
with pm.Model():
    pm.Normal("x")
    pm.sample()
"""
FIT = """
import pymc_mallows as pmm
print(pmm.summary(pmm.fit(pmm.read_rankings({path!r}))))
"""
EXACT = """
import pymc_mallows as pmm
print(pmm.summary(pmm.exact_posterior(pmm.read_rankings({path!r}))))
"""
BY_HAND = """
import pymc as pm, pymc_mallows as pmm
data = pmm.read_rankings({path!r})
with pm.Model(coords=data.coords):
    theta = pmm.ZStarPrecision("theta", rho0=data.mean_ranks, n0=1)
    rho = pmm.ExtendedMallows("rho", rho0=data.mean_ranks, eta=theta, dims="item")
    pmm.Mallows("R", rho=rho, theta=theta, observed=data, dims=("assessor", "item"))
    pm.sample()
"""
# Tuned, with one chain long enough for about the 4,000 effective samples of our default.
PEER = """
library(BayesMallows)
data <- setup_rank_data(as.matrix(read.csv("{path}")))
options <- set_compute_options(
  nmc = 24e4, burnin = 999, leap_size = 2, alpha_prop_sd = 0.25, alpha_jump = 10, rho_thinning = 48)
print(compute_consensus(compute_mallows(data, set_model_options("spearman"), options)))
"""


def wall_seconds(command, environment=None):
    start = time.perf_counter()
    subprocess.run(command, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def cold_and_warm(script):
    """Wall seconds with Numba's and PyTensor's caches empty, and the best of two runs after."""
    with tempfile.TemporaryDirectory() as cache:
        caches = {"NUMBA_CACHE_DIR": cache, "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        times = [
            wall_seconds([sys.executable, "-c", script], os.environ | caches) for _ in range(3)
        ]
    return times[0], min(times[1:])


if __name__ == "__main__":
    scripts = {"A Normal model with NUTS": NORMAL}
    potato = str(Path(sys.argv[1]) / "potato_visual.csv")
    scripts["potato_visual, `exact_posterior` and `summary`"] = EXACT.format(path=potato)
    for file in ("potato_visual", "sushi", "sim_n50", "sim_n200"):
        path = str(Path(sys.argv[1]) / f"{file}.csv")
        scripts[f"{file}, `fit` and `summary`"] = FIT.format(path=path)
        scripts[f"{file}, `pm.sample`"] = BY_HAND.format(path=path)
    print("| Script | Cold, s | Ratio | Warm, s | Ratio |\n|---|--:|--:|--:|--:|")
    times = {name: cold_and_warm(script) for name, script in scripts.items()}
    base_cold, base_warm = times["A Normal model with NUTS"]
    for name, (cold, warm) in times.items():
        cold_cells = f"{cold:.1f} | {cold / base_cold:.1f}"
        warm_cells = f"{warm:.1f} | {warm / base_warm:.1f}"
        print(f"| {name} | {cold_cells} | {warm_cells} |")
    if shutil.which("Rscript"):
        peer = ["Rscript", "-e", PEER.format(path=potato)]
        print(f"\nBayesMallows on potato_visual: {min(wall_seconds(peer) for _ in range(2)):.1f} s")
