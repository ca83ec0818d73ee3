"""Peak memory for two answers from 20 million assessors: python -m tests.benchmarks.memory

Each case has a process of its own, which fits, summarises, saves and opens the file again.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

import pymc_mallows as pmm

COUNTS = [12_000_000, 8_000_000]
CASES = {
    "4 items": {"n_items": 4},
    "10 items": {"n_items": 10},
    "10 items, kendall": {"n_items": 10, "distance": "kendall"},
    "10 items, cayley": {"n_items": 10, "distance": "cayley"},
    "4 items, top 2": {"n_items": 4, "top": 2},
    "10 items, top 3": {"n_items": 10, "top": 3},
    "10 items, top 3, kendall": {"n_items": 10, "top": 3, "distance": "kendall"},
    "4 items, 2 clusters": {"n_items": 4, "clusters": 2},
    "10 items, 2 clusters": {"n_items": 10, "clusters": 2},
    "10 items, top 3, 2 clusters": {"n_items": 10, "top": 3, "clusters": 2},
}


def two_answers(n_items, top):
    """The items in order, and the same with the first two swapped."""
    first = list(range(1, n_items + 1))
    lists = [first[:top], [2, 1, *first[2:]][:top]]
    return pmm.Rankings.from_orderings(lists, items=first, counts=COUNTS, unranked="below")


def peak_megabytes():
    """From Linux. ``getrusage`` would count the peak of the parent process too."""
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return round(int(kibibytes) * 1024 / 1e6)


def run(n_items, top=None, **options):
    """The peak after each stage, and what the file holds."""
    start = time.process_time()
    idata = pmm.fit(two_answers(n_items, top), cores=1, random_seed=1, quiet=True, **options)
    found = {"fit": peak_megabytes()}
    pmm.summary(idata)
    found["summary"] = peak_megabytes()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "fit.nc"
        idata.to_netcdf(path)
        found["saved"] = peak_megabytes()
        found["file"] = round(path.stat().st_size / 1e6)
        opened = xr.load_datatree(path)
    pmm.summary(opened)
    found["opened"] = peak_megabytes()
    found["seconds"] = round(time.process_time() - start)
    firsts = opened.observed_data["R"].sel(item=1).values
    found["first_item_wins"] = int(np.count_nonzero(firsts == 1))
    return found


def run_apart(options):
    command = [sys.executable, "-m", "tests.benchmarks.memory", json.dumps(options)]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(run(**json.loads(sys.argv[1]))))
    else:
        for name, options in CASES.items():
            print(name, run_apart(options), flush=True)
