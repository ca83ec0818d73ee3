"""Whether the data contradict the prior on the consensus."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pymc_mallows.data import MeanRanks, Rankings, as_rankings
from pymc_mallows.elicit.prior import ConsensusPrior, theta_for_agreement
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw, rank_of
from pymc_mallows.summaries.fits import Source, as_law

LEVEL = 0.01
_GROUPS = 20


@dataclass(frozen=True)
class Conflict:
    """The result of `prior_conflict`.

    Attributes
    ----------
    statistic : float
        The correlation between the prior's centre and the order that the data alone suggest.
    expected : float
        Its mean if the prior is right.
    pvalue : float
        The probability of a correlation so low if the prior is right.
    conflict : bool
        Whether ``pvalue`` is under 0.01.
    """

    statistic: float
    expected: float
    pvalue: float

    @property
    def conflict(self) -> bool:
        return self.pvalue < LEVEL

    def __str__(self) -> str:
        verdict = "The data conflict" if self.conflict else "The data show no conflict"
        chance = "p < 0.005" if self.pvalue < 0.005 else f"p = {self.pvalue:.2g}"
        return (
            f"{verdict} with the prior: their order correlates {self.statistic:.2f} with its "
            f"centre, where it expects {self.expected:.2f} ({chance})."
        )


def prior_conflict(
    source: Source, data: Any = None, *, var_name: str | None = None, theta: float | None = None
) -> Conflict:
    """Check whether the data are further from the prior than the prior expects.

    A prior predictive check. Consensus rankings are drawn from the prior. Each is given the
    strength of preference and the sampling noise found in the data, and the resulting order is
    compared with the prior's centre, as the data's own order is.

    Parameters
    ----------
    source : fit, exact posterior or ConsensusPrior
    data : Rankings or MeanRanks, optional
        Needed with a prior. By default those of the fit.
    var_name : str, optional
        A fit's consensus variable.
    theta : float, optional
        Turns ``n0`` into a precision. By default its posterior mean, or what complete data alone
        suggest if that is larger, since a conflict lowers the posterior of theta.

    Returns
    -------
    Conflict
        With ``statistic``, ``expected``, ``pvalue`` and ``conflict``.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.MeanRanks([1.4, 2.1, 3.0, 3.9, 4.6], n_assessors=20)
    >>> pmm.prior_conflict(pmm.ConsensusPrior([5, 4, 3, 2, 1], n0=5), data).conflict
    True
    """
    law = as_law(source, var_name)
    prior = law if isinstance(law, ConsensusPrior) else law.prior
    data = law.data if data is None else data
    if prior is None or data is None:
        raise RankingError(
            "The check needs a ConsensusPrior and data, which only the results of fit and "
            "exact_posterior carry. Call prior_conflict(prior, data)."
        )
    if not isinstance(data, MeanRanks):
        data = as_rankings(data)
    prior = prior.reorder(data.items)
    if theta is None and prior.needs_theta:
        theta = _theta_without_conflict(law, data)
        if theta is None:
            raise RankingError("With incomplete answers an n0 prior needs theta=, or the fit.")
    return _compare(prior if theta is None else prior.at(theta), data)


def find_conflict(law: RankingLaw, prior: ConsensusPrior | None) -> Conflict | None:
    """The check, wherever the law has what it needs and the prior says anything."""
    prior, data = law.prior if prior is None else prior, law.data
    if prior is None or data is None or law.rank_probabilities.ndim > 2:
        return None
    theta = _theta_without_conflict(law, data) if prior.needs_theta else 0.0
    if theta is None:
        return None
    prior = prior.reorder(data.items).at(theta)
    return _compare(prior, data) if _is_informative(prior) else None


def _is_informative(prior: ConsensusPrior) -> bool:
    return bool(prior.eta and np.ptp(prior.rho0) > 1e-9)


def _compare(prior: ConsensusPrior, data: Rankings | MeanRanks) -> Conflict:
    if not _is_informative(prior):
        return Conflict(0.0, 0.0, 1.0)
    rng = np.random.default_rng(0)
    scores, noise = _scores(data, rng)
    signal = np.sort(scores) * _reliability(scores, noise)
    size = 4_000 if prior.n_items <= 100 else 500
    simulated = signal[prior.draw(size, rng) - 1] + noise * rng.normal(size=(size, len(scores)))
    # Ties in the data go the prior's way, so that they are never evidence against it.
    observed = rank_of(scores + 1e-8 * rank_of(prior.rho0))
    orders = _standardise(np.vstack([observed, rank_of(simulated)]))
    correlation = orders @ _standardise(prior.rho0)
    pvalue = np.mean(correlation <= correlation[0] + 1e-12)
    return Conflict(float(correlation[0]), float(correlation[1:].mean()), float(pvalue))


def _standardise(ranks: np.ndarray) -> np.ndarray:
    centred = ranks - ranks.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def _is_complete(data: Rankings | MeanRanks) -> bool:
    return isinstance(data, MeanRanks) or data.is_complete


def _scores(data: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Centred scores of the items, lowest for the best, and their standard errors."""
    n, n_assessors = data.n_items, data.n_assessors
    if _is_complete(data):
        scores = np.asarray(data.mean_ranks) - (n + 1) / 2
        spread = max((n**2 - 1) / 12 - np.mean(scores**2), 0.0)
        # One further assessor who answers at random keeps a few like answers from seeming exact.
        variance = (n_assessors * spread + (n**2 - 1) / 12) / n_assessors**2
        return scores, np.full(n, np.sqrt(variance * n / (n - 1)))
    groups = np.array_split(rng.permutation(n_assessors), min(n_assessors, _GROUPS))
    wins = (data.select(rows).pairwise_wins().to_numpy(float) for rows in groups)
    lost, won = np.stack([(table.sum(axis=0), table.sum(axis=1)) for table in wins], axis=1)
    compared = (lost + won).sum(axis=0) + 2
    share_lost = (lost.sum(axis=0) + 1) / compared
    residuals = ((lost - share_lost * (lost + won)) ** 2).sum(axis=0)
    variance = residuals / compared**2 * len(groups) / max(len(groups) - 1, 1)
    variance += 0.25 / np.minimum(compared, n_assessors + 1) ** 2
    return share_lost - share_lost.mean(), np.sqrt(variance)


def _reliability(scores: np.ndarray, noise: np.ndarray) -> float:
    """The factor that takes the sampling noise out of the spread of the scores."""
    total = scores @ scores
    return (
        float(np.sqrt(max(1 - noise @ noise * (1 - 1 / len(noise)) / total, 0))) if total else 0.0
    )


def _theta_without_conflict(law: RankingLaw, data: Rankings | MeanRanks) -> float | None:
    if not _is_complete(data):
        return law.theta_mean
    scores, noise = _scores(data, np.random.default_rng(0))
    n, n_assessors = data.n_items, data.n_assessors
    agreement = np.sqrt(np.mean(scores**2) * 12 / (n**2 - 1)) * _reliability(scores, noise)
    alone = theta_for_agreement(min(agreement, 1) * n_assessors / (n_assessors + 1), n)
    return max(alone, law.theta_mean or 0.0)
