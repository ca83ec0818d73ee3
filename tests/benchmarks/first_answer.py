"""The time of a whole script with default settings, beside the smallest PyMC script.

python -m tests.benchmarks.first_answer DATA_FOLDER
"""

import os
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
BY_HAND = """
import pymc as pm, pymc_mallows as pmm
data = pmm.read_rankings({path!r})
with pm.Model(coords=data.coords):
    theta = pmm.ZStarPrecision("theta", rho0=data.mean_ranks, n0=1)
    rho = pmm.ExtendedMallows("rho", rho0=data.mean_ranks, eta=theta, dims="item")
    pmm.Mallows("R", rho=rho, theta=theta, observed=data, dims=("assessor", "item"))
    pm.sample()
"""


def cold_and_warm(script):
    """Wall seconds with Numba's and PyTensor's caches empty, and the best of two runs after."""
    with tempfile.TemporaryDirectory() as cache:
        caches = {"NUMBA_CACHE_DIR": cache, "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
        times = []
        for _ in range(3):
            start = time.perf_counter()
            command = [sys.executable, "-c", script]
            subprocess.run(command, env=os.environ | caches, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
    return times[0], min(times[1:])


if __name__ == "__main__":
    scripts = {"A Normal model with NUTS": NORMAL}
    for file in ("potato_visual", "sushi", "sim_n50", "sim_n200"):
        path = str(Path(sys.argv[1]) / f"{file}.csv")
        scripts[f"{file}, `fit` and `summary`"] = FIT.format(path=path)
        scripts[f"{file}, `pm.sample`"] = BY_HAND.format(path=path)
    print("| Script | Cold, s | Ratio | Warm, s | Ratio |\n|---|--:|--:|--:|--:|")
    base = None
    for name, script in scripts.items():
        cold, warm = cold_and_warm(script)
        base = base or (cold, warm)
        print(f"| {name} | {cold:.1f} | {cold / base[0]:.1f} | {warm:.1f} | {warm / base[1]:.1f} |")
