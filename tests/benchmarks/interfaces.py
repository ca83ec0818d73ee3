"""CPU seconds of each public function, from tiny inputs to the largest. Simulated data.

    python -m tests.benchmarks.interfaces [COLUMN ...]

Kernels are compiled first. A dash marks a refusal.
"""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pymc as pm

import pymc_mallows as pmm

# Items, assessors and theta.
SIZES = {
    "n=2, N=1": (2, 1, 1.0),
    "n=12, N=300": (12, 300, 0.03),
    "n=20, N=3,000, near uniform": (20, 3000, 1e-5),
    "n=120, N=300, near unanimous": (120, 300, 3.0),
    "n=120, N=300": (120, 300, 3e-4),
    "n=8, N=1,000,000": (8, 1_000_000, 0.05),
    "n=1,000, N=100": (1000, 100, 1e-5),
}


def tasks(n_items, n_assessors, theta, folder):
    """Yields a name and a function, and is sent the function's result."""
    law = pmm.Mallows.dist(np.arange(1, n_items + 1), theta, size=n_assessors)
    rows = yield "`pm.draw`", lambda: pm.draw(law, random_seed=1)
    items = [f"item {i}" for i in range(n_items)]
    path = Path(folder) / "ranks.csv"
    data = yield "`Rankings.from_ranks`", lambda: pmm.Rankings.from_ranks(rows, items=items)
    yield "`write_rankings`", lambda: pmm.write_rankings(data, path)
    yield "`read_rankings`", lambda: pmm.read_rankings(path)
    yield "`Rankings.describe`", data.describe
    yield "`plot_rankings`", lambda: pmm.plot_rankings(data).savefig(path.with_suffix(".png"))

    quiet = {"cores": 1, "random_seed": 1, "quiet": True}
    idata = yield "`fit`", lambda: pmm.fit(data, **quiet)
    yield "`fit`, Kendall", lambda: pmm.fit(data, distance="kendall", **quiet)
    top = pmm.elicit.from_top(items[:1], items=items, n0=3)
    yield "`fit`, a top list as prior", lambda: pmm.fit(data, prior=top, **quiet)
    vague = pmm.ConsensusPrior(pmm.Rankings.from_ranks(rows[:3]).mean_ranks.values, n0=3)
    yield "`fit`, an irregular prior", lambda: pmm.fit(data, prior=vague, **quiet)
    yield "`exact_posterior`", lambda: pmm.exact_posterior(data).rank_probabilities
    yield "`maximum_likelihood`", lambda: pmm.maximum_likelihood(data)
    yield "`summary`", lambda: str(pmm.summary(idata))
    yield "`summary` of a prior", lambda: str(pmm.summary(top, theta=theta))
    yield "`consensus`, most probable", lambda: pmm.consensus(idata, "map")
    yield "`pairwise_probability`", lambda: pmm.pairwise_probability(idata)
    picture = path.with_suffix(".png")
    yield "`plot_rank_probabilities`", lambda: pmm.plot_rank_probabilities(idata).savefig(picture)
    yield "`loo`", lambda: pmm.loo(idata, progressbar=False)

    model = pmm.build_model(data)
    some = idata.isel(draw=slice(25), missing_dims="ignore")
    yield (
        "`compute_log_likelihood`, 100 draws",
        lambda: pm.compute_log_likelihood(some, model=model, progressbar=False),
    )
    few = idata.isel(draw=slice(2), missing_dims="ignore")
    yield (
        "`sample_posterior_predictive`, 8 draws",
        lambda: pm.sample_posterior_predictive(few, model, random_seed=1, progressbar=False),
    )
    yield "`sample_prior_predictive`, 8 draws", lambda: pm.sample_prior_predictive(8, model)
    yield "`winner_test`, every item", lambda: pmm.frequentist.winner_test(data)
    yield "`winner_confidence_set`", lambda: pmm.frequentist.winner_confidence_set(data)


def time_all(size):
    times = {}
    result = None
    with tempfile.TemporaryDirectory() as folder:
        steps = tasks(*size, folder)
        while True:
            try:
                name, function = steps.send(result)
            except StopIteration:
                return times
            start = time.process_time()
            try:
                result = function()
                times[name] = f"{time.process_time() - start:.2f}"
            except pmm.RankingError:
                result = None
                times[name] = "-"
            print(size, name, times[name], file=sys.stderr)
            plt.close("all")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    time_all((5, 20, 0.1))
    names = [list(SIZES)[int(column)] for column in sys.argv[1:]] or list(SIZES)
    columns = [time_all(SIZES[name]) for name in names]
    print("| Function |", *(f"{name} |" for name in names))
    print("|---|" + "--:|" * len(names))
    for task in columns[0]:
        print(f"| {task} |", *(f"{column[task]} |" for column in columns))
