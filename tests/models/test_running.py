"""`fit` in a plain script, and when it is interrupted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import pymc_mallows as pmm
from pymc_mallows.models import running

UNGUARDED = """
import multiprocessing
import pymc as pm
import pymc_mallows as pmm

multiprocessing.set_start_method("spawn", force=True)
multiprocessing.cpu_count = lambda: 8  # or PyMC would use one core anyway
data = pmm.Rankings.from_orderings([[1, 2], [2, 3]], items=[1, 2, 3, 4], unranked="below")
print(pmm.fit(data, draws=100, tune=100, random_seed=1, quiet=True).posterior.sizes["chain"])
"""


def test_a_script_needs_no_guard_where_processes_are_spawned(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNGUARDED)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, script]
    assert subprocess.check_output(command, env=environment, text=True, timeout=200) == "4\n"


@pytest.mark.parametrize(
    ("system", "mp_ctx", "in_script", "expected"),
    [
        ("Darwin", None, True, True),
        ("Darwin", None, False, False),
        ("Darwin", "fork", True, False),
        ("Linux", "forkserver", True, True),
    ],
)
def test_which_workers_rerun_the_script(monkeypatch, system, mp_ctx, in_script, expected):
    monkeypatch.setattr(running.platform, "system", lambda: system)
    monkeypatch.setattr(sys.modules["__main__"], "__file__", "script.py", raising=False)
    if not in_script:
        monkeypatch.delattr(sys.modules["__main__"], "__file__")
    assert running.workers_rerun_script(mp_ctx) == expected


def interrupt_at(count):
    seen = []

    def press(trace, draw):
        seen.append(draw)
        if len(seen) == count:
            raise KeyboardInterrupt

    return press


DATA = [[1, 2, 3], [3, 2, 1], [1, 3, 2]]
OPTIONS = {"draws": 20, "tune": 20, "random_seed": 1, "quiet": True}


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("clusters", [1, 2])
def test_ctrl_c_before_any_draw_stays_an_interrupt(clusters, cores):
    with pytest.raises(KeyboardInterrupt):
        pmm.fit(DATA, clusters=clusters, cores=cores, callback=interrupt_at(3), **OPTIONS)


def test_ctrl_c_after_one_draw_of_a_mixture_returns_it():
    with pytest.warns(UserWarning, match="too few"):
        idata = pmm.fit(DATA, clusters=2, callback=interrupt_at(21), **OPTIONS)
    assert idata.posterior["weights"].shape == (1, 1, 2)


def test_a_mixture_is_aligned_although_its_consensuses_are_not_kept():
    data = pmm.Rankings.from_ranks([[1, 2, 3, 4], [4, 3, 2, 1]], counts=[80, 20])
    options = {"draws": 200, "tune": 50, "chains": 6, "random_seed": 1, "quiet": True}
    idata = pmm.fit(data, clusters=2, var_names=["weights"], **options)
    assert list(idata.posterior.data_vars) == ["weights"]
    assert (idata.posterior["weights"].sel(cluster=1).mean("draw") > 0.7).all()
