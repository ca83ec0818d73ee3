"""The real data of the reference posteriors, reduced to what Spearman's distance needs."""

import numpy as np

import pymc_mallows as pmm
from tests.reference import reference


def published_mean_ranks(file):
    totals = reference("rank_sums")["data"][file]
    n_assessors = totals["n_assessors"]
    return pmm.MeanRanks(np.divide(totals["rank_sums"], n_assessors), n_assessors)
