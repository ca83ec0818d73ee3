import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import pymc_mallows as pmm
from tests.benchmarks import memory


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")
def test_every_limit_gives_a_clear_refusal_under_a_cap():
    done = subprocess.run(
        [sys.executable, "-m", "tests.limits"],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    outcomes = json.loads(done.stdout)
    assert len(outcomes) > 20
    assert outcomes == dict.fromkeys(outcomes, "refused")


@pytest.mark.skipif(sys.platform != "linux", reason="the figures are those of Linux")
@pytest.mark.parametrize("case", ["10 items", "4 items, top 2", "4 items, 2 clusters"])
def test_twenty_million_assessors_with_two_answers_take_under_a_gigabyte(case):
    # Numba's compiler takes memory of its own, so fill its cache first.
    options = dict(memory.CASES[case])
    data = memory.two_answers(options.pop("n_items"), options.pop("top", None))
    pmm.fit(data, cores=1, random_seed=1, quiet=True, **options)

    found = memory.run_apart(memory.CASES[case])
    assert found["first_item_wins"] == memory.COUNTS[0]
    assert found["opened"] < 1000
