"""Input just past each limit in docs/limits.md. Run as a module, it prints what each raises."""

import io
import json
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

import pymc_mallows as pmm


def in_order(n):
    return np.arange(1, n + 1)


def shuffled(rows, n):
    return np.random.default_rng(0).permuted(np.tile(in_order(n), (rows, 1)), axis=1)


def sparse_file(folder, name, size):
    with open(path := Path(folder) / name, "wb") as file:
        file.truncate(size)
    return path


def wide_workbook(folder):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.cell(1, 16_000, "a")
    book.active.cell(2000, 1, 1)
    book.save(path := Path(folder) / "wide.xlsx")
    return path


def top_lists(rows, n, k):
    return pmm.Rankings.from_orderings(
        shuffled(rows, n)[:, :k], items=in_order(n), unranked="below"
    )


def two_ties(rows, n):
    ranks = shuffled(rows, n)
    scores = np.where(ranks == n, np.nan, ranks % 2)
    return pmm.Rankings.from_scores(scores, higher_is_better=True)


def draws(*shape):
    rho = np.broadcast_to(in_order(shape[-1]), (1, 10, *shape))
    dims = ("chain", "draw", *["group"] * (len(shape) - 1), "item")
    posterior = xr.Dataset({"rho": (dims, rho), "theta": (dims[:2], np.ones((1, 10)))})
    return xr.DataTree.from_dict({"posterior": posterior})


def predict(data):
    return pmm.predict_ranks(draws(data.n_items), model=pmm.build_model(data))


def mean_ranks_draw():
    return pm.draw(pmm.build_model(pmm.MeanRanks([1.4, 1.6], 10**9))["R"], mode="FAST_COMPILE")


def cases(folder):
    """What is past its limit, and words that the message must hold."""
    tests, few = pmm.frequentist, [[1, 2, 3], [2, 1, 3]]
    wins = pd.DataFrame([[0, 2 * 10**7], [1, 0]], list("ab"), list("ab"))
    statements = [pmm.elicit.beats(a, b, 0.6) for a in range(1, 22) for b in range(a + 1, 22)]
    columns = io.StringIO(",".join(f"c{i}" for i in range(20_001)) + "\n" + "1," * 20_000 + "1\n")
    expert = pmm.ConsensusPrior(in_order(301), eta=1)
    ranks = np.where(np.arange(40) % 2, in_order(40), np.nan)
    every_other_blank = pmm.Rankings.from_ranks([ranks], unranked="missing")
    return {
        "model items": (lambda: pmm.fit(shuffled(2, 1001)), "1,000"),
        "prior items": (lambda: pmm.ConsensusPrior(in_order(1001), n0=1), "1,000"),
        "ulam": (lambda: pmm.fit(shuffled(2, 65), distance="ulam"), "64"),
        "data items": (lambda: pmm.Rankings.from_ranks(shuffled(2, 32_001)), "32,000"),
        "square table": (lambda: top_lists(2, 5001, 3).pairwise_wins(), "5,000"),
        "assessors": (
            lambda: pmm.Rankings.from_ranks(few, counts=[1, 10**12]),
            "1,000,000,000,000",
        ),
        "listed assessors": (
            lambda: pmm.Rankings.from_ranks(few, counts=[1, 2 * 10**7]).to_frame(),
            "20,000,000",
        ),
        "implied pairs": (lambda: pmm.fit(two_ties(450, 1000)), "100,000,000"),
        "cells": (
            lambda: pmm.build_model(pmm.Rankings.from_ranks([in_order(26)], counts=[10**7])),
            "250,000,000",
        ),
        "score expert": (
            lambda: pmm.fit(shuffled(2, 301), family="plackett-luce", prior=expert),
            "300",
        ),
        "thurstone list": (lambda: pmm.fit(shuffled(2, 1001), family="thurstone"), "1,000"),
        "fillings": (lambda: pmm.fit(every_other_blank, family="plackett-luce"), "5,040"),
        "workbook": (lambda: pmm.read_rankings(wide_workbook(folder)), "20,000,000"),
        "columns": (lambda: pmm.read_rankings(columns), "20,000"),
        "file": (lambda: pmm.read_rankings(sparse_file(folder, "a.csv", 10**9 + 1)), "bytes"),
        "clusters": (lambda: pmm.fit(shuffled(60, 4), clusters=51), "50"),
        "exact posterior": (lambda: pmm.exact_posterior(shuffled(3, 100)), "fit"),
        "exact strength": (
            lambda: pmm.exact_posterior(few, prior=pmm.ConsensusPrior([1, 2, 3], n0=1e11)),
            "1e",
        ),
        "exact route": (lambda: pmm.fit(top_lists(50, 100, 10), method="exact"), "latent"),
        "prediction": (lambda: predict(top_lists(300, 1000, 3)), "250,000,000"),
        "mean ranks": (mean_ranks_draw, "1,000,000,000"),
        "statements": (lambda: pmm.elicit.from_statements(statements, items=in_order(21)), "200"),
        "widget": (lambda: pmm.elicit.widget(in_order(101)), "100"),
        "prior file": (lambda: pmm.ConsensusPrior.load(sparse_file(folder, "p", 10**7 + 1)), "MB"),
        "comparisons": (lambda: tests.winner_test(wins, "a", model="condorcet"), "20,000,000"),
        "planning": (
            lambda: tests.power(tests.winner_test, [1, 2, 3], 1, 2**24 + 1, true_phi=0.5),
            "16,777",
        ),
        "panels": (lambda: pmm.plot_rank_probabilities(draws(37, 3)), "36"),
    }


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))  # room to compile with cold caches
    outcomes = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (attempt, words) in cases(folder).items():
            try:
                attempt()
                outcomes[name] = "accepted"
            except Exception as error:
                clear = isinstance(error, pmm.RankingError) and words in str(error)
                outcomes[name] = "refused" if clear else repr(error)[:300]
    print(json.dumps(outcomes))
