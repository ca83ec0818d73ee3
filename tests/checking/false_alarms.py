"""How often the check fails a model that is right: ``python -m tests.checking.false_alarms``."""

import itertools

import numpy as np
import pandas as pd

import pymc_mallows as pmm
from pymc_mallows.summaries.checking.check import misfit_line
from tests.checking.surveys import SIZES, ask, draw_rankings, enumerated_fit, with_weights
from tests.enumeration import DISTANCES


def study(sizes, n_rounds, seed=0):
    """A row for each survey. A round has each size, distance and kind of answer once."""
    rng = np.random.default_rng(seed)
    rows = []
    for size, distance, kind, _ in itertools.product(sizes, DISTANCES, SIZES, range(n_rounds)):
        ranks = draw_rankings(rng, distance, rng.uniform(0.3, 2.5), size, rng.integers(120))
        data = ask(rng, ranks, kind)
        is_weighted = rng.random() < 0.25
        if is_weighted:
            data = with_weights(data, rng.lognormal(0, 0.8, size))
        fit = enumerated_fit(rng, data, distance, mistakes=kind == "mistakes")
        case = {"size": size, "distance": distance, "kind": kind, "weighted": is_weighted}
        fails = not pmm.check_fit(fit, random_seed=rng).passes
        rows.append(case | {"fails": fails, "has_line": misfit_line(fit) is not None})
    return pd.DataFrame(rows)


def whole_study():
    return pd.concat([study([5, 12, 50], 6), study([500], 3), study([5000], 1)])


if __name__ == "__main__":
    surveys = whole_study()
    for column in ("size", "distance", "kind", "weighted"):
        groups = surveys.groupby(column)[["fails", "has_line"]]
        print(groups.sum().assign(surveys=groups.size()), end="\n\n")
