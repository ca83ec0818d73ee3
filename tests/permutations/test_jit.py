import os
import shutil
import subprocess
import sys

from pymc_mallows.permutations import jit

CALLEE = """
from jit import jitable

@jitable
def answer():
    return {}
"""
CALLER = """
from callee import answer
from jit import kernel

@kernel
def ask():
    return answer()
"""
REPORT = "from caller import ask; print(ask(), len(ask.stats.cache_hits))"


def test_an_edited_callee_never_runs_a_stale_kernel(tmp_path):
    def run():
        """The kernel's answer, and whether it came from the disk."""
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    shutil.copy(jit.__file__, tmp_path)
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run() == ["1", "0"]
    assert run() == ["1", "1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert run() == ["2", "0"]
