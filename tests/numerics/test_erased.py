"""One compiled caller serves functions of different types."""

import gc
from typing import NamedTuple

import numba
import numpy as np

from pymc_mallows.numerics.erased import erase, store
from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class Linear(NamedTuple):
    is_negated: bool
    slopes: np.ndarray

    def total(self, point, gradient):
        value = 0.0
        for k in range(len(point)):
            gradient[k] = -self.slopes[k] if self.is_negated else self.slopes[k]
            value += gradient[k] * point[k]
        return value


@jit_methods
class Shifted(NamedTuple):
    inner: Linear
    shift: float

    def total(self, point, gradient):
        return self.inner.total(point, gradient) + self.shift


@numba.njit
def store_kernel(original, fields):
    return store(original, fields)


@numba.njit
def caller(function, point, gradient):
    return function.total(point, gradient)


def test_each_erased_function_keeps_its_own_code_and_data():
    linear = erase(Linear(False, np.array([1.0, 2])), store_kernel)
    shifted = erase(Shifted(Linear(True, np.array([3.0, 4])), 0.5), store_kernel)
    gc.collect()
    _reuses_any_freed_memory = [np.full(2, np.nan) for _ in range(100)]
    gradient = np.zeros(2)
    assert caller(linear, np.array([10.0, 100]), gradient) == 210
    assert caller(shifted, np.array([10.0, 100]), gradient) == -429.5
    assert gradient.tolist() == [-3, -4]
    assert len(caller.signatures) == 1
