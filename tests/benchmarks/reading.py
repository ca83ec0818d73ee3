"""CPU time to read, build and describe large data sets: python -m tests.benchmarks.reading"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import pymc_mallows as pmm

MILLION = 1_000_000


def seconds(function, *args, repeats=3, **kwargs):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(*args, **kwargs)
        times.append(time.process_time() - start)
    return min(times)


def random_ranks(rng, n_assessors, n_items):
    return rng.permuted(
        np.tile(np.arange(1, n_items + 1, dtype=np.int16), (n_assessors, 1)), axis=1
    )


def tables(rng):
    """Simulated files of a million rows, and the options that each needs."""
    names = np.array([f"item {letter}" for letter in "abcdefghij"], object)
    ranks = pd.DataFrame(random_ranks(rng, MILLION, 10), columns=names)
    order = names[np.argsort(ranks.to_numpy())]
    yield "rank table", ranks, {}
    yield "rank table, top 3", ranks.where(ranks <= 3).astype("Int16"), {"unranked": "below"}
    yield (
        "rank table, subsets of 6",
        ranks.where(ranks <= 6).astype("Int16"),
        {"unranked": "unseen"},
    )
    ballots = pd.DataFrame(order[:, :5], columns=[f"rank{place}" for place in range(1, 6)])
    yield "ballots, top 5", ballots, {"unranked": "below"}
    people = np.repeat(np.arange(MILLION // 10), 10)
    long = {
        "item": order[: MILLION // 10].ravel(),
        "rank": np.tile(np.arange(1, 11), MILLION // 10),
    }
    yield "long table", pd.DataFrame({"assessor": people} | long), {}
    pairs = {"assessor": people, "winner": order[:, 0], "loser": order[:, 1]}
    yield "pairs", pd.DataFrame(pairs), {"allow_cycles": True}


def main():
    rng = np.random.default_rng(0)
    print("| A million rows, 10 items | `read_rankings` (s) | `pandas.read_csv` (s) | Ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rankings.csv")
        for name, table, options in tables(rng):
            table.to_csv(path, index=False)
            ours, theirs = seconds(pmm.read_rankings, path, **options), seconds(pd.read_csv, path)
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.1f} |")

    print("\n| Items | Assessors | `from_ranks` (s) | `pairwise_wins` (s) | Held (MB) |")
    print("|---|---|---|---|---|")
    for n_items, n_assessors in [(10, 100), (10, MILLION), (100, MILLION), (1000, 10_000)]:
        ranks = random_ranks(rng, n_assessors, n_items)
        data = pmm.Rankings.from_ranks(ranks)
        build = seconds(pmm.Rankings.from_ranks, ranks, repeats=1)
        wins = seconds(data.pairwise_wins, repeats=1)
        held = data.answers.low.nbytes + data.answers.pair_start.nbytes + data.answer_index.nbytes
        print(f"| {n_items:,} | {n_assessors:,} | {build:.3f} | {wins:.3f} | {held / 1e6:.1f} |")


if __name__ == "__main__":
    main()
