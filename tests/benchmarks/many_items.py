"""Data and summaries of 20,000 items: python -m tests.benchmarks.many_items [CASE [TIMES]]

Each case has a process of its own, and prints the CPU seconds of each stage and the peak megabytes
of the process. The data have their stated size, and ten times the entries. The case "summaries" has
made-up draws of 2,000 items, and of ten times as many. "diagnostics" has 10 items, and 100.
"""

import io
import json
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

import pymc_mallows as pmm
from pymc_mallows.summaries.diagnostics import convergence_problems
from tests.benchmarks.memory import peak_megabytes
from tests.summaries.fits import score_fit

N_ITEMS = 20_000


def some_lists(n_lists, length):
    """Distinct items in each row. The first are the commonest."""
    rng = np.random.default_rng(0)
    first = (N_ITEMS * rng.random((n_lists, 1)) ** 3).astype(int)
    return (first + rng.integers(1, 200, (n_lists, length)).cumsum(axis=1)) % N_ITEMS


def orderings(n_lists, length, unranked):
    lists = some_lists(n_lists, length)
    return lambda: pmm.Rankings.from_orderings(lists, n_items=N_ITEMS, unranked=unranked)


def pairs(n_pairs, each):
    winner, loser = some_lists(n_pairs, 2).T
    table = pd.DataFrame({"assessor": np.arange(n_pairs) // each, "winner": winner, "loser": loser})
    return lambda: pmm.Rankings.from_pairs(table, n_items=N_ITEMS, allow_cycles=True)


def best_worst(n_blocks):
    row = np.arange(4 * n_blocks)
    columns = {"assessor": row // 20, "block": row // 4, "item": some_lists(n_blocks, 4).ravel()}
    table = pd.DataFrame(columns).assign(value=np.tile([1, 0, 0, -1], n_blocks))
    return lambda: pmm.Rankings.from_best_worst(table, n_items=N_ITEMS, allow_cycles=True)


def from_file(table, **keywords):
    text = table.to_csv(index=False)
    return lambda: pmm.read_rankings(io.StringIO(text), n_items=N_ITEMS, **keywords)


def names(n_lists, length):
    return np.array([f"gene {item}" for item in range(N_ITEMS)], object)[
        some_lists(n_lists, length)
    ]


def long_file(n_lists):
    row = np.arange(10 * n_lists)
    columns = {"assessor": row // 10, "item": names(n_lists, 10).ravel(), "rank": row % 10 + 1}
    return from_file(pd.DataFrame(columns), unranked="below")


def wide_file(n_lists):
    headings = [f"Choice {place}" for place in range(1, 11)]
    return from_file(
        pd.DataFrame(names(n_lists, 10), columns=headings), layout="orderings", unranked="below"
    )


def pairs_file(n_pairs):
    return from_file(pd.DataFrame(names(n_pairs, 2), columns=["winner", "loser"]))


CASES = {
    "top-10 lists": lambda times: orderings(100_000 * times, 10, "below"),
    "subsets of 6": lambda times: orderings(100_000 * times, 6, "unseen"),
    "single pairs": lambda times: pairs(1_000_000 * times, each=1),
    "pairs, 20 each": lambda times: pairs(1_000_000 * times, each=20),
    "best-worst blocks": lambda times: best_worst(100_000 * times),
    "long file": lambda times: long_file(100_000 * times),
    "file of orderings": lambda times: wide_file(100_000 * times),
    "file of pairs": lambda times: pairs_file(1_000_000 * times),
}


def timed(seconds, name, function):
    start = time.process_time()
    result = function()
    seconds[name] = round(time.process_time() - start, 2)
    return result


def made_up_fit(n_items, n_lists):
    rng = np.random.default_rng(0)
    lists = (n_items * rng.random((n_lists, 1)) ** 3).astype(int) + np.arange(5)
    data = pmm.Rankings.from_orderings(lists % n_items, n_items=n_items, unranked="below")
    score = rng.standard_normal((4, 1000, n_items), np.float32 if n_items > 1000 else np.float64)
    score -= np.log1p(np.arange(n_items))
    return score_fit(data, score, bagged=score, score_scale=rng.gamma(9, size=(4, 1000)))


def run_summaries(times):
    idata = made_up_fit(N_ITEMS // 10 * times, 10_000 * times)
    found = {"MB of the fit": peak_megabytes()}
    stages = {
        "convergence_problems": lambda: convergence_problems(idata),
        "summary": lambda: str(pmm.summary(idata)),
        "rank_intervals": lambda: pmm.rank_intervals(idata),
        "top_k_probability": lambda: pmm.top_k_probability(idata, 100),
        "pairs of 30 leaders": lambda: pmm.pairwise_probability(idata, top=30),
        "first_choice_shares": lambda: pmm.first_choice_shares(idata, top=30),
    }
    for name, stage in stages.items():
        timed(found, name, stage)
    found["MB before check_fit"] = peak_megabytes()
    timed(found, "check_fit", lambda: pmm.check_fit(idata))
    return found | {"MB": peak_megabytes()}


def run_diagnostics(times):
    idata = made_up_fit(10 * times, 100)
    seconds = timeit.repeat(lambda: convergence_problems(idata), timer=time.process_time, number=5)
    return {"milliseconds": round(1000 * min(seconds) / 5, 1)}


OTHER_CASES = {"summaries": run_summaries, "diagnostics": run_diagnostics}


def run(case, times):
    if case in OTHER_CASES:
        return OTHER_CASES[case](times)
    found = {}
    data = timed(found, "read", CASES[case](times))
    half = slice(len(data) // 2)
    stages = {
        "repr": lambda: repr(data),
        "describe": data.describe,
        "stated_orders": lambda: data.observations.stated_orders,
        "reorder": lambda: data.reorder(data.items[::-1]),
        "select, concat": lambda: pmm.Rankings.concat([data.select(half), data.select([-1])]),
        "store, open": lambda: pmm.Rankings.from_dataset(data.to_dataset()),
    }
    for name, stage in stages.items():
        timed(found, name, stage)
    return found | {"MB": peak_megabytes()}


def run_apart(case, times):
    command = [sys.executable, "-m", "tests.benchmarks.many_items", case, str(times)]
    root = Path(__file__).parents[2]
    return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(run(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 1)))
    else:
        for case in CASES | OTHER_CASES:
            for times in (1, 10):
                print(f"{case}, x{times}", run_apart(case, times), flush=True)
