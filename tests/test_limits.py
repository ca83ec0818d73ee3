import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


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
