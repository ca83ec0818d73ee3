"""The cost of the winner tests, and their size and power where the Kendall model is wrong.

Run with `python -m tests.benchmarks.winner_tests`; add `--sizes` for the simulation.
"""

import itertools
import sys
import time

import numpy as np

import pymc_mallows as pmm
from pymc_mallows import frequentist as tests
from pymc_mallows.families.mallows.distances import get_distance

RNG = np.random.default_rng(1)
FRESH = itertools.count(1)


def draw(n, assessors, theta, distance="kendall"):
    return get_distance(distance).draw(RNG, theta, n, assessors)


def unseen(phi):
    """A phi whose null law no earlier call has left in a cache."""
    return phi + 1e-6 * next(FRESH)


def seconds(call, prepare=lambda: None, repeats=3):
    best = np.inf
    for _ in range(repeats):
        argument = prepare()
        start = time.process_time()
        call(argument)
        best = min(best, time.process_time() - start)
    return best


def theorem_1(data):
    result = tests.nonwinner_test(data, 1, above=data.items[1:], phi=unseen(0.9))
    return result.pvalue, result.critical_value, result.gamma


def simulate_null(_):
    """With the package's compiled sampler, which makes this a hard baseline."""
    counts = [(draw(10, 5000, -np.log(0.9))[:, 0] - 1).sum() for _ in range(10_000)]
    return np.quantile(counts, 0.95)


def timings():
    def uncounted(n, assessors):
        data = pmm.Rankings.from_ranks(draw(n, assessors, -np.log(0.9)))
        return lambda: data.select(slice(None))

    def theorem_8(n, phi):
        upper = np.triu(RNG.binomial(5000, 1 / (1 + phi), (n, n)), 1)
        wins = upper + np.triu(5000 - upper, 1).T
        return seconds(lambda _: tests.winner_test(wins, 2, phi=unseen(phi), model="condorcet"))

    small = uncounted(10, 5000)
    large = uncounted(100, 1_000_000)
    exact = seconds(theorem_1, small)
    simulated = seconds(simulate_null, repeats=1)
    counting = seconds(lambda data: data.pairwise_wins(), large)
    print("| Task | CPU seconds | Comparison |\n|---|---|---|")
    print(f"| Theorem 1 with K and Gamma, n = 10, N = 5,000 | {exact:.2g} | |")
    print(
        f"| Simulating 10,000 null profiles | {simulated:.3g} | {simulated / exact:,.0f} x that |"
    )
    print(f"| Counting the margins, n = 100, N = 1,000,000 | {counting:.2g} | |")
    for name, call in {
        "Theorem 1 with K and Gamma": theorem_1,
        "Theorem 3 for all items": lambda data: tests.not_last_test(data, phi=unseen(0.9)),
        "Default winner test for all items": tests.winner_test,
        "Confidence set with phi": lambda data: tests.winner_confidence_set(data, phi=0.9),
    }.items():
        taken = seconds(call, large)
        print(f"| {name}, counting included | {taken:.2g} | {taken / counting:.2f} x counting |")
    for n, phi in [(10, 0.9), (100, 0.99)]:
        print(f"| Theorem 8, n = {n}, N = 5,000, phi = {phi} | {theorem_8(n, phi):.2g} | |")
    planning = seconds(lambda _: tests.sample_size("winner", np.arange(1, 11), 1, true_phi=0.9))
    print(f"| Sample size of the default winner test, n = 10, phi = 0.9 | {planning:.2g} | |")


def sizes(profiles=1000):
    def clusters():
        ranks = draw(8, 100, -np.log(0.3))
        other = RNG.random(100) > 0.55
        ranks[other, :2] = ranks[other, 1::-1]
        return ranks

    print("| Data | Winner test of the runner-up | Non-winner test of the winner | ", end="")
    print("The same with Berger-Boos | Winner test of the winner (power) |\n|---|---|---|---|---|")
    for name, simulate in {
        "Kendall, phi = 0.8, N = 100": lambda: draw(8, 100, -np.log(0.8)),
        "Spearman, theta = 0.1, N = 400": lambda: draw(8, 400, 0.1, "spearman"),
        "Two clusters, 55% and 45%, N = 100": clusters,
        "Uniform, N = 100": lambda: draw(8, 100, 0.0),
    }.items():
        rejections = []
        for _ in range(profiles):
            data = pmm.Rankings.from_ranks(simulate())
            results = [
                tests.winner_test(data, 2),
                tests.nonwinner_test(data, 1),
                tests.nonwinner_test(data, 1, phi="berger-boos"),
                tests.winner_test(data, 1),
            ]
            rejections.append([result.reject for result in results])
        print(f"| {name} |", " | ".join(f"{x:.3f}" for x in np.mean(rejections, axis=0)), "|")


if __name__ == "__main__":
    if "--sizes" in sys.argv:
        sizes()
    else:
        timings()
