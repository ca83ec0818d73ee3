import ctypes
import os
import shutil
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

import numba
import pytest

from pymc_mallows.numerics import jit

CALLEE = """
from numerics.jit import jitable

@jitable
def answer():
    return {}
"""
CALLER = """
from numerics.callee import answer
from numerics.jit import kernel

@kernel
def ask():
    return answer()
"""
REPORT = "from numerics.caller import ask; print(ask(), len(ask.stats.cache_hits))"

OURS = """
import pymc_mallows.step
from pymc_mallows.families.mallows.distances import get_distance
"""
THEIRS = """
from collections import namedtuple

import numba
import numpy as np
from numba.extending import overload_method

Interval = namedtuple("Interval", "low high")

@overload_method(numba.types.{overloaded}, "between")
def between(self, value):
    if self.instance_class is Interval:
        return lambda self, value: self.low < value < self.high
"""
USE_BOTH = """
Normal = namedtuple("Normal", "mean sd")
add = numba.njit(lambda normal: normal.mean + normal.sd)
assert add(Normal(1.0, 2.0)) == add(Normal(1, 2.0)) == 3

inside = numba.njit(lambda interval, value: interval.between(value))
assert inside(Interval(0, 1.0), 0.5) and not inside(Interval(0, 1.0), 1.5)

distance = numba.njit(lambda kernels, first, second: kernels.between(first, second))
assert distance(get_distance("ulam").kernels(3), np.array([1, 2, 3]), np.array([3, 2, 1])) == 2

# A field named after each method of ours, but for the one that their own overload hides.
classes = [cls for cls in tuple.__subclasses__() if cls.__module__.startswith("pymc_mallows.")]
names = {name for cls in classes for name, value in vars(cls).items() if callable(value)}
names = sorted(name for name in names - {"between"} if not name.startswith("_"))
assert len(names) > 30
total = numba.njit(eval("lambda record: " + " + ".join(f"record.{name}" for name in names)))
assert total(namedtuple("Record", names)(*range(len(names)))) == sum(range(len(names)))
"""


def test_an_edited_callee_never_runs_a_stale_kernel(tmp_path):
    def run():
        """The kernel's answer, and whether it came from the disk."""
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    layer = tmp_path / "numerics"
    layer.mkdir()
    shutil.copy(jit.__file__, layer)
    (layer / "caller.py").write_text(CALLER)
    (layer / "callee.py").write_text(CALLEE.format(1))
    assert run() == ["1", "0"]
    assert run() == ["1", "1"]
    (layer / "callee.py").write_text(CALLEE.format(2))
    assert run() == ["2", "0"]


@pytest.mark.parametrize(
    "imports",
    [
        pytest.param(OURS + THEIRS.format(overloaded="BaseNamedTuple"), id="ours first"),
        pytest.param(THEIRS.format(overloaded="NamedTuple") + OURS, id="theirs first"),
    ],
)
def test_other_named_tuples_keep_their_fields_and_methods(imports):
    run = subprocess.run([sys.executable, "-c", imports + USE_BOTH], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@jit.jit_methods
class Line(NamedTuple):
    slope: float

    def at(self, x, shift=0.0):
        return self.slope * x + shift


@jit.jit_methods
class Plane(NamedTuple):
    slope: float
    level: int

    def at(self, x, y, z):
        return Line(self.slope).at(x, shift=self.level) + y * z


def test_methods_of_one_name_may_differ_in_their_parameters():
    both = numba.njit(lambda line, plane: (line.at(2), plane.at(2, 3, 4)))
    assert both(Line(0.5), Plane(1.5, 7)) == (1.0, 22.0)


def test_a_kernel_releases_the_gil():
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    assert numba.njit(lambda check: check())(holds_gil) == 1
    with mock.patch.object(jit, "_folders_for", return_value=()):
        assert jit.kernel(lambda check: check())(holds_gil) == 0
