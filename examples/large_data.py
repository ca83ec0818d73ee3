"""Fit a billion assessors: reduce Parquet files to distinct answers in Dask. Simulated data.

Needs ``pip install "dask[dataframe]"``. With a cluster's ``dask.distributed.Client`` open, the
same code runs on that cluster, and only the distinct answers come to this machine.
"""

import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd

import pymc_mallows as pmm

ITEMS = ["drama", "comedy", "news", "sport", "nature", "quiz"]
APPEAL = np.array([1.0, 0.8, 0.3, 0.0, -0.2, -0.9])
N_FILES = 8
N_ROWS = 25_000  # in a file
VIEWERS_IN_A_ROW = 5_000


def simulate(folder: Path, rng: np.random.Generator) -> None:
    """Each row is a top-3 list and how many gave it. That keeps these files small."""
    for number in range(N_FILES):
        liking = APPEAL + rng.normal(size=(N_ROWS, len(ITEMS)))
        ranks = pd.DataFrame(liking, columns=ITEMS).rank(axis=1, ascending=False)
        table = ranks.where(ranks <= 3).assign(viewers=VIEWERS_IN_A_ROW)
        table.to_parquet(folder / f"part-{number}.parquet")


def distinct_answers(folder: Path) -> pd.DataFrame:
    """With a row for each assessor, use ``.size().rename("viewers")`` in place of the sum."""
    table = dd.read_parquet(folder, columns=[*ITEMS, "viewers"])
    # Without dropna=False, every answer that has a blank would be lost.
    return table.groupby(ITEMS, dropna=False)["viewers"].sum().compute().reset_index()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        simulate(Path(name), np.random.default_rng(1))
        answers = distinct_answers(Path(name)).sort_values(ITEMS)

    data = pmm.Rankings.from_ranks(answers, counts="viewers", unranked="below")
    print(data)
    print(data.describe().round(2))

    idata = pmm.fit(data, random_seed=1, quiet=True)
    print(pmm.summary(idata))
    idata.to_netcdf("viewers.nc")
