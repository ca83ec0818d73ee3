"""The error and the cost of estimated answer probabilities, on simulated answers.

python -m tests.benchmarks.marginal
"""

import time
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.incomplete import Marginal
from tests.answers import estimated, hide, stack


class Case(NamedTuple):
    distance: str
    theta: float
    n_items: int
    kind: str
    size: int  # of an answer, in items or in pairs
    n_answers: int
    mistake: float = 0.0


CASES = [
    Case("spearman", theta=0.03, n_items=14, kind="top", size=3, n_answers=200),
    Case("spearman", theta=0.03, n_items=14, kind="subset", size=5, n_answers=200),
    Case("spearman", theta=0.03, n_items=14, kind="pairs", size=20, n_answers=200),
    Case("kendall", theta=0.3, n_items=14, kind="pairs", size=20, n_answers=200),
    Case("cayley", theta=1.5, n_items=8, kind="pairs", size=8, n_answers=200),
    Case("ulam", theta=1.5, n_items=7, kind="subset", size=3, n_answers=100),
    Case("spearman", theta=0.03, n_items=12, kind="pairs", size=30, n_answers=40, mistake=0.15),
    Case("spearman", theta=0.001, n_items=100, kind="top", size=10, n_answers=50),
    Case("spearman", theta=0.01, n_items=36, kind="subset", size=6, n_answers=50),
]
COLUMNS = ["Distance", "Answers", "Exact, ms", "Estimate, ms", "Stated error", "RMS error", "Bias"]


def timed(marginal, case):
    """The probabilities of all the answers, and the milliseconds for each."""
    rho = np.arange(1, case.n_items + 1)
    marginal.probabilities(rho, case.theta, case.mistake, answer=[0])  # no compiling is timed
    began = time.process_time()
    found = marginal.probabilities(rho, case.theta, case.mistake)
    return found, (time.process_time() - began) / case.n_answers * 1e3


def root_mean_square(values):
    return np.sqrt(np.mean(values**2))


def table_row(rng, case):
    distance = get_distance(case.distance)
    mistakes = case.mistake > 0
    rankings = distance.draw(rng, case.theta, case.n_items, case.n_answers)
    answers = stack([hide(rng, ranks, case.kind, case.size) for ranks in rankings])
    label = f"{case.kind} {case.size} of {case.n_items} items"
    if mistakes:
        label += ", mistakes"

    estimate, milliseconds = timed(estimated(answers, case.distance, mistakes), case)
    row = {
        "Distance": case.distance,
        "Answers": label,
        "Estimate, ms": f"{milliseconds:.3f}",
        "Stated error": f"{root_mean_square(estimate.error):.3f}",
    }
    marginal = Marginal(answers, distance, mistakes)
    if marginal.is_exact:
        exact, milliseconds = timed(marginal, case)
        gaps = estimate.log - exact.log
        row["Exact, ms"] = f"{milliseconds:.3f}"
        row["RMS error"] = f"{root_mean_square(gaps):.3f}"
        row["Bias"] = f"{gaps.mean():+.3f}"
    return row


def main():
    rng = np.random.default_rng(0)
    print("|", " | ".join(COLUMNS), "|")
    print("|" + "---|" * len(COLUMNS))
    for case in CASES:
        row = table_row(rng, case)
        print("|", " | ".join(row.get(column, "") for column in COLUMNS), "|")


if __name__ == "__main__":
    main()
