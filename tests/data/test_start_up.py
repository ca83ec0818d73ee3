"""A script that reads a small file and states a prior imports only what it needs."""

import subprocess
import sys

SCRIPT = """
import io, sys
import pymc_mallows as pmm

def assert_not_loaded(*names):
    loaded = [name for name in names if name in sys.modules]
    assert not loaded, loaded

data = pmm.read_rankings(io.BytesIO("tea,café,milk\\n1,2,3\\n2,1,3\\n3,1,2".encode()))
data.describe()
assert_not_loaded("numba", "scipy")
pmm.elicit.from_ranking(data.items, n0=3).update(data).to_json()
assert_not_loaded("anywidget", "chardet", "openpyxl", "pymc", "pytensor", "xarray")
assert_not_loaded("scipy.optimize", "scipy.sparse", "scipy.stats")
"""


def test_slow_imports_are_put_off():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
