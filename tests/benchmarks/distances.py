"""CPU time of each distance's normaliser, draws, table and moves.

Run with ``python -m tests.benchmarks.distances [name ...]``.
"""

import sys
import time

import numba
import numpy as np

from pymc_mallows.families.mallows.distances import DISTANCES, get_distance


def seconds(function, *arguments):
    """CPU seconds a call, after one call to warm up."""
    function(*arguments)
    calls, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < 0.03:
        function(*arguments)
        calls += 1
    return elapsed / calls


def readable(duration):
    unit, scale = next(
        (unit, scale)
        for unit, scale in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]
        if duration >= scale or unit == "ns"
    )
    return f"{duration / scale:.3g} {unit}"


@numba.njit
def propose(kernels, table, ranks, order, moves, shift):
    total = 0.0
    for move in range(len(moves)):
        source, target = moves[move, 0], moves[move, 1]
        if shift:
            total += kernels.table_shift_change(table, ranks, order, source, target)
        else:
            total += kernels.table_swap_change(table, ranks, order, source, target)
    return total


def measure(distance):
    rng, most = np.random.default_rng(0), distance.max_items
    thetas = np.exp(np.linspace(-45, 4, 1000))
    uniform = get_distance("cayley").draw
    distance.cumulants(thetas, 5)
    start = time.process_time()
    distance.normaliser(most).table.log_z(1.0)
    times = {"whole normaliser, most items": time.process_time() - start}
    times["1,000 cumulants, n = 50"] = seconds(distance.cumulants, thetas, 50)
    for label, n, size in [("n = 10", 10, 20_000), ("most items", most, 100)]:
        times[f"one draw, {label}"] = seconds(distance.draw, rng, 0.1, n, 1)
        times[f"a draw of many, {label}"] = seconds(distance.draw, rng, 0.1, n, size) / size
    for size, n in [(12, 20), (5000, 10), (1_000_000, 10)]:
        data, label = (uniform(rng, 0.0, n, size), np.ones(size)), f"N = {size:,}, n = {n}"
        times[f"table, {label}"] = seconds(distance.tabulate, *data)
        if size > 5000:
            continue
        moves = uniform(rng, 0.0, n, 1000)[:, :2] - 1
        state = distance.kernels(n), distance.tabulate(*data), np.arange(n) + 1, np.arange(n)
        times[f"swap, {label}"] = seconds(propose, *state, moves, False) / len(moves)
        times[f"shift, {label}"] = seconds(propose, *state, moves, True) / len(moves)
    many = uniform(rng, 0.0, 10, 50_000)
    times["a distance, n = 10"] = seconds(distance.between, many, many[0]) / len(many)
    return times


def main(names):
    columns = [measure(get_distance(name)) for name in names]
    print("| CPU time |", " | ".join(names), "|\n|" + "---|" * (len(names) + 1))
    for job in columns[0]:
        print(f"| {job} |", " | ".join(readable(column[job]) for column in columns), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or list(DISTANCES))
