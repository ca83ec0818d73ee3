"""Questions about a law over rankings: a prior, an exact posterior or a fit."""

from pymc_mallows.summaries.clusters import align_clusters
from pymc_mallows.summaries.conflict import prior_conflict
from pymc_mallows.summaries.distances import expected_distance, rank_distance
from pymc_mallows.summaries.memberships import membership
from pymc_mallows.summaries.prediction import next_favourites, predict_ranks
from pymc_mallows.summaries.questions import (
    consensus,
    pairwise_probability,
    rank_intervals,
    rank_probabilities,
    top_k_probability,
)
from pymc_mallows.summaries.report import summary

__all__ = [
    "align_clusters",
    "consensus",
    "expected_distance",
    "membership",
    "next_favourites",
    "pairwise_probability",
    "predict_ranks",
    "prior_conflict",
    "rank_distance",
    "rank_intervals",
    "rank_probabilities",
    "summary",
    "top_k_probability",
]
