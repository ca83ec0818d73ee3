"""The error and the cost of estimated answer probabilities, on simulated answers."""

import time

import numpy as np

from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.incomplete import Marginal
from tests.answers import estimated, hide, stack

# distance, theta, items, kind, size, mistake, answers
CASES = [
    ("spearman", 0.03, 14, "top", 3, 0.0, 200),
    ("spearman", 0.03, 14, "subset", 5, 0.0, 200),
    ("spearman", 0.03, 14, "pairs", 20, 0.0, 200),
    ("kendall", 0.3, 14, "pairs", 20, 0.0, 200),
    ("cayley", 1.5, 8, "pairs", 8, 0.0, 200),
    ("ulam", 1.5, 7, "subset", 3, 0.0, 100),
    ("spearman", 0.03, 12, "pairs", 30, 0.15, 40),
    ("spearman", 0.001, 100, "top", 10, 0.0, 50),
    ("spearman", 0.01, 36, "subset", 6, 0.0, 50),
]


def timed(sums, *at):
    sums.probabilities(*at, answer=[0])
    began = time.process_time()
    found = sums.probabilities(*at)
    return found, f"{(time.process_time() - began) / len(found.log) * 1e3:.3f}"


def main():
    rng = np.random.default_rng(0)
    print("| Distance | Answers | Exact, ms | Estimate, ms | Stated error | RMS error | Bias |")
    print("|---|---|---|---|---|---|---|")
    for name, theta, n, kind, size, mistake, count in CASES:
        distance, at = get_distance(name), (np.arange(1, n + 1), theta, mistake)
        answers = stack([hide(rng, r, kind, size) for r in distance.draw(rng, theta, n, count)])
        estimate, cost = timed(estimated(answers, name, mistake > 0), *at)
        exact_cost = error = bias = ""
        if (sums := Marginal(answers, distance, mistake > 0)).is_exact:
            exact, exact_cost = timed(sums, *at)
            gaps = estimate.log - exact.log
            error, bias = f"{np.sqrt(np.mean(gaps**2)):.3f}", f"{gaps.mean():+.3f}"
        label = f"{kind} {size} of {n} items{', mistakes' * (mistake > 0)}"
        stated = f"{np.sqrt(np.mean(estimate.error**2)):.3f}"
        print("|", " | ".join([name, label, exact_cost, cost, stated, error, bias]), "|")


if __name__ == "__main__":
    main()
