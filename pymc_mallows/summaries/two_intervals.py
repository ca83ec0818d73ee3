"""The interval that ``summary`` shows beside its own: the model's, or the resampled one."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.summaries.draws import BAG
from pymc_mallows.summaries.questions import rank_intervals
from pymc_mallows.summaries.resampled import resample
from pymc_mallows.summaries.sampled_law import SampledLaw

_OWN_POSTERIOR = "These figures are the model's own posterior, which can be too sure on real data."


class Comparison(NamedTuple):
    """The arrays have the axes (..., item)."""

    columns: dict[str, np.ndarray]
    is_steady: np.ndarray  # whether the item keeps its rank in every draw of the other law
    heading: list[str]  # the sentence that says which figures these are, if they need one
    notes: list[str]


def compare(
    law: RankingLaw, ranks: np.ndarray, ci_prob: float, prior: ConsensusPrior | None
) -> Comparison:
    """For a law whose point estimate is ``ranks``."""
    everywhere = np.ones(ranks.shape, bool)
    is_posterior = not isinstance(law, ConsensusPrior)
    if isinstance(law, SampledLaw):
        is_posterior = law.fit.has_posterior
        if law.is_bagged:
            return _beside_bagged(law, ranks, ci_prob)
    if not is_posterior:
        return Comparison({}, everywhere, heading=[], notes=[])

    if isinstance(law, SampledLaw) and law.fit.has_bags_of(law.var_name):
        other = SampledLaw(law.fit, law.var_name)
        caveat = ""
    elif (found := resample(law, prior)) is not None:
        other, caveat = found
    else:
        note = "The answers behind this consensus were not found, so they were not resampled."
        return Comparison({}, everywhere, [_OWN_POSTERIOR], [note])
    note = (
        f"resampled: the interval over {other.n_bags:,} resamples of the assessors, which is the "
        f"one to expect a repeat survey to bear out. {caveat}"
    )
    columns = _interval_columns("resampled", other, ci_prob)
    return Comparison(columns, _keeps(other, ranks), [_OWN_POSTERIOR], [note.strip()])


def _beside_bagged(law: SampledLaw, ranks: np.ndarray, ci_prob: float) -> Comparison:
    own = SampledLaw(law.fit, law.var_name, group="posterior")
    errors = _monte_carlo_errors(law, ranks)
    heading = (
        "These figures allow for who happened to answer: they average the model's posterior over "
        f"{law.n_bags:,} resamples of the assessors."
    )
    # An event that no bag shows may still have a probability of about one in their number.
    largest = max(errors.max(), 1 / law.n_bags)
    notes = [
        "model: the interval of the model's own posterior, which can be too sure on real data.",
        f"The number of resamples leaves a Monte Carlo error of up to {largest:.2g} in p_rank.",
    ]
    columns = _interval_columns("model", own, ci_prob) | {"mcse": errors}
    return Comparison(columns, _keeps(law, ranks) & _keeps(own, ranks), [heading], notes)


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
