"""CPU time of each distance's normaliser, draws, table and moves.

Run with ``python -m tests.benchmarks.distances [name ...]``.
"""

import sys
import time

import numba
import numpy as np

from pymc_mallows.families.mallows.distances import DISTANCES, get_distance

LEAST_SECONDS = 0.03  # for which a function is called again and again
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def seconds(function, *arguments):
    """CPU seconds a call, after one call to warm up."""
    function(*arguments)
    calls = 0
    elapsed = 0.0
    start = time.process_time()
    while elapsed < LEAST_SECONDS:
        function(*arguments)
        calls += 1
        elapsed = time.process_time() - start
    return elapsed / calls


def readable(duration):
    """Seconds, in the largest unit that they fill."""
    unit = next((unit for unit, scale in UNITS.items() if duration >= scale), "ns")
    return f"{duration / UNITS[unit]:.3g} {unit}"


@numba.njit(_nrt=False)  # as in the sampler, which counts no references
def propose(kernels, table, ranks, order, moves, shift):
    total = 0.0
    for move in range(len(moves)):
        source = moves[move, 0]
        target = moves[move, 1]
        if shift:
            total += kernels.table_shift_change(table, ranks, order, source, target)
        else:
            total += kernels.table_swap_change(table, ranks, order, source, target)
    return total


def uniform_rankings(rng, n_items, size):
    return get_distance("cayley").draw(rng, 0.0, n_items, size)


def time_normaliser(distance):
    thetas = np.exp(np.linspace(-45, 4, 1000))
    distance.cumulants(thetas, 5)
    start = time.process_time()
    distance.normaliser(distance.max_items).table.log_z(1.0)
    return {
        "whole normaliser, most items": time.process_time() - start,
        "1,000 cumulants, n = 50": seconds(distance.cumulants, thetas, 50),
    }


def time_draws(distance, rng):
    times = {}
    for label, n, size in [("n = 10", 10, 20_000), ("most items", distance.max_items, 100)]:
        times[f"one draw, {label}"] = seconds(distance.draw, rng, 0.1, n, 1)
        times[f"a draw of many, {label}"] = seconds(distance.draw, rng, 0.1, n, size) / size
    return times


def time_moves(distance, rng, size, n):
    ranks = uniform_rankings(rng, n, size)
    weights = np.ones(size)
    label = f"N = {size:,}, n = {n}"
    times = {f"table, {label}": seconds(distance.tabulate, ranks, weights)}
    kernels = distance.kernels(n)
    table = distance.tabulate(ranks, weights)
    order = np.arange(n)
    moves = uniform_rankings(rng, n, 1000)[:, :2] - 1
    for move in ("swap", "shift"):
        duration = seconds(propose, kernels, table, order + 1, order, moves, move == "shift")
        times[f"{move}, {label}"] = duration / len(moves)
    return times


def measure(distance):
    rng = np.random.default_rng(0)
    times = time_normaliser(distance) | time_draws(distance, rng)
    for size, n in [(12, 20), (5000, 10), (1000, 50)]:
        times |= time_moves(distance, rng, size, n)
    many = uniform_rankings(rng, 10, 1_000_000)
    times["table, N = 1,000,000, n = 10"] = seconds(distance.tabulate, many, np.ones(len(many)))
    for n, size in [(10, 50_000), (200, 1000)]:
        ranks = uniform_rankings(rng, n, size)
        times[f"a distance, n = {n}"] = seconds(distance.between, ranks, ranks[0]) / size
    return times


def main(names):
    columns = [measure(get_distance(name)) for name in names]
    print("| CPU time |", " | ".join(names), "|\n|" + "---|" * (len(names) + 1))
    for job in columns[0]:
        print(f"| {job} |", " | ".join(readable(column[job]) for column in columns), "|")


if __name__ == "__main__":
    main(sys.argv[1:] or list(DISTANCES))
