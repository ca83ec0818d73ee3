"""The interval that ``summary`` shows beside its own: the model's, or the resampled one."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data import MeanRanks
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.summaries.draws import BAG, POSTERIOR
from pymc_mallows.summaries.questions import rank_intervals
from pymc_mallows.summaries.resampled import Resampled, is_order_of_scores, resample
from pymc_mallows.summaries.sampled_law import SampledLaw

_OWN_POSTERIOR = "These figures are the model's own posterior, which can be too sure on real data."
_SCORES = (
    "The assessors were not resampled, so the intervals take the score model to be right. By "
    "default, fit(data, family=...) widens them where the answers vary more than it expects."
)
_MEAN_RANKS = (
    "Mean ranks do not show how far people disagree, so their resamples follow the model. If an "
    "item divides opinion, that is too sure. Fit the answers themselves if you have them."
)


class Comparison(NamedTuple):
    """The arrays have the axes (..., item)."""

    heading: list[str]  # the sentence that says which figures these are, if they need one
    notes: list[str]
    columns: dict[str, np.ndarray]
    is_steady: np.ndarray | None = None  # whether the item keeps its rank, if it was resampled


def compare(
    law: RankingLaw,
    ranks: np.ndarray,
    ci_prob: float,
    prior: ConsensusPrior | None,
    has_model: bool,
) -> Comparison:
    """For a law whose point estimate is ``ranks``."""
    if isinstance(law, ConsensusPrior):
        return Comparison([] if law.seen is None else [_OWN_POSTERIOR], notes=[], columns={})
    if isinstance(law, SampledLaw):
        if not law.fit.has_posterior:
            return Comparison(heading=[], notes=[], columns={})
        if BAG in law.variables.coords:
            return _beside_bagged(law, ranks, ci_prob)
        if law.fit.has_bags_of(law.var_name):
            return _beside_own(law, Resampled(SampledLaw(law.fit, law.var_name)), ranks, ci_prob)
        if is_order_of_scores(law):
            return Comparison([_OWN_POSTERIOR], [_SCORES], columns={})
    found = resample(law, prior, has_model)
    if found is not None:
        return _beside_own(law, found, ranks, ci_prob)
    note = (
        "The assessors were not resampled. That needs the whole result of fit, or model= with one "
        "observed variable that has this consensus. Choose among several with var_name=."
    )
    return Comparison([_OWN_POSTERIOR], [note], columns={})


def _beside_bagged(law: SampledLaw, ranks: np.ndarray, ci_prob: float) -> Comparison:
    heading = (
        "These figures allow for who happened to answer: they average the model's posterior over "
        f"{law.n_bags:,} resamples of the assessors."
    )
    errors = _monte_carlo_errors(law, ranks)
    # An event that no bag shows may still have a probability of about one in their number.
    largest = max(errors.max(), 1 / law.n_bags)
    notes = [
        f"The number of resamples leaves a Monte Carlo error of up to {largest:.2g} in p_rank.",
        *_mean_ranks_notes(law),
    ]
    if not law.is_bagged:  # the group was passed alone
        return Comparison([heading], notes, {"mcse": errors}, _keeps(law, ranks))
    own = SampledLaw(law.fit, law.var_name, POSTERIOR)
    beside = (
        "model: the interval of the model's own posterior, which can be too sure on real data. "
        "ess and r_hat check its chains."
    )
    columns = _interval_columns("model", own, ci_prob) | {"mcse": errors}
    return Comparison([heading], [beside, *notes], columns, _keeps(law, ranks) & _keeps(own, ranks))


def _beside_own(law: RankingLaw, other: Resampled, ranks: np.ndarray, ci_prob: float) -> Comparison:
    columns = _interval_columns("resampled", other.law, ci_prob)
    note = f"resampled: the interval over {other.law.n_bags:,} resamples of the assessors"
    if other.left_out is None:
        notes = [f"{note}, which allows for who happened to answer.", *_mean_ranks_notes(law)]
        return Comparison([_OWN_POSTERIOR], notes, columns, _keeps(other.law, ranks))
    own = rank_intervals(law, ci_prob).values
    are_apart = (own[..., 1] < columns["resampled_low"]) | (own[..., 0] > columns["resampled_high"])
    if are_apart.any():  # then what it leaves out matters, and its interval would mislead
        note = (
            f"No resampled interval is shown. It would leave out {other.left_out}, and the answers "
            "then give another order."
        )
        return Comparison([_OWN_POSTERIOR], [note], columns={})
    notes = [f"{note}. It leaves out {other.left_out}.", *_mean_ranks_notes(law)]
    return Comparison([_OWN_POSTERIOR], notes, columns, _keeps(other.law, ranks))


def _mean_ranks_notes(law: RankingLaw) -> list[str]:
    has_seen_some = law.prior is not None and law.prior.seen is not None
    return [_MEAN_RANKS] if has_seen_some or isinstance(law.data, MeanRanks) else []


def _interval_columns(name: str, law: RankingLaw, ci_prob: float) -> dict[str, np.ndarray]:
    intervals = rank_intervals(law, ci_prob).values
    return {f"{name}_low": intervals[..., 0], f"{name}_high": intervals[..., 1]}


def _keeps(law: SampledLaw, ranks: np.ndarray) -> np.ndarray:
    return (law.rho.values == ranks).all(axis=(0, 1))


def _monte_carlo_errors(law: SampledLaw, ranks: np.ndarray) -> np.ndarray:
    """Of the probability of each item's rank. Bags are independent, and their draws are not."""
    has_rank = law.rho.values == ranks
    residuals = has_rank - has_rank.mean(axis=(0, 1))
    starts = np.flatnonzero(np.diff(law.variables[BAG].values, prepend=-1))
    by_bag = np.add.reduceat(residuals, starts, axis=1)
    return np.sqrt(np.square(by_bag).sum(axis=(0, 1))) / (has_rank.size / ranks.size)
