"""Compiled lanes give what NumPy gives."""

import numba
import numpy as np

from pymc_mallows.numerics import lanes


def apply(table, results):
    x = lanes.load(table, 0)
    lanes.store(results, 0, lanes.exp2(x))
    lanes.store(results, 1, lanes.log2(lanes.load(table, 1)))
    lanes.store(results, 2, (2 - abs(x)) / lanes.larger(x, 1.0) + lanes.is_negative(x) * x[2])
    lanes.store(results, 3, lanes.filled(lanes.total(x)))


def test_compiled_and_plain_lanes_agree_with_numpy():
    x = np.array([-990.3, -17.5, -0.49, 0, 0.5, 1.25, 33.3, 999])
    table = np.array([x, 2**x])
    expected = [2**x, x, (2 - abs(x)) / np.maximum(x, 1) + (x < 0) * x[2], np.full(8, x.sum())]
    for function in (apply, numba.njit(apply)):
        results = lanes.new_table(4)
        function(table, results)
        np.testing.assert_allclose(results, expected, rtol=1e-13)
