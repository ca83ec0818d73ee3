"""One prior from several experts and earlier studies."""

from collections.abc import Iterable, Sequence

import numpy as np

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.checks import check_weights


def pool(
    sources: Iterable[ConsensusPrior | Rankings | MeanRanks],
    weights: Sequence[float] | None = None,
    *,
    theta: float | None = None,
    agreement: float | None = None,
) -> ConsensusPrior:
    """The product of several priors, each raised to the power of its weight.

    The strengths add, and the centre is the mean of the centres, weighted by strength.
    Disagreement moves the centre towards the middle rank, which flattens the prior: two equally
    strong experts with opposite rankings pool to the uniform prior.

    Parameters
    ----------
    sources : list of ConsensusPrior, Rankings or MeanRanks
        An earlier study counts as its number of assessors, or with survey weights as its effective
        sample size. Only what it says about the consensus is kept, and so for an updated prior;
        `ConsensusPrior.update` keeps theta's part too.
    weights : list of float, optional
        Each multiplies a source's strength. By default 1, as for independent sources. Weights
        that sum to 1 average the strengths, which suits experts who share their evidence.
    theta, agreement : float, optional
        How much assessors agree, as in `ConsensusPrior.at`. One is needed to pool strengths
        given as ``n0`` with those given as ``eta``, and the result then has a fixed ``eta``.

    Examples
    --------
    >>> from pymc_mallows import elicit
    >>> first = elicit.from_ranking(["tuna", "eel", "egg"], n0=3)
    >>> second = elicit.from_ranking(["eel", "tuna", "egg"], n0=1)
    >>> elicit.pool([first, second])
    ConsensusPrior({'tuna': 1.25, 'eel': 1.75, 'egg': 3}, n0=4)
    """
    priors = [_as_prior(source) for source in sources] if np.iterable(sources) else []
    if not priors:
        raise RankingError("pool takes a list of one or more priors or earlier studies.")
    if weights is None:
        weights = [1] * len(priors)
    if np.ndim(weights) != 1 or len(weights) != len(priors):
        raise RankingError(f"Give a list of {len(priors)} weights, one for each source.")
    named = next((prior.items for prior in priors if prior.items), None)
    items = named or range(1, priors[0].n_items + 1)
    priors = [prior.reorder(items) for prior in priors]
    if theta is not None or agreement is not None:
        priors = [prior.at(theta, agreement=agreement) for prior in priors]
    in_assessors = all(prior.n0 is not None for prior in priors)
    if not in_assessors and any(prior.needs_theta for prior in priors):
        raise RankingError(
            "Some strengths are counted in assessors and others are a fixed eta, and their rate of "
            "exchange is how much assessors agree. Pass theta=, or agreement=, the rank "
            "correlation that you expect between an assessor and the consensus."
        )
    shares = check_weights(weights)
    strengths = shares * [(prior.n0 if in_assessors else prior.eta) or 0.0 for prior in priors]
    total = float(strengths.sum())
    centres = [prior.rho0 for prior in priors]
    rho0 = np.average(centres, axis=0, weights=strengths if total > 0 else shares)
    if in_assessors:
        return ConsensusPrior(rho0, n0=total, items=named)
    return ConsensusPrior(rho0, eta=total, items=named)


def _as_prior(source: object) -> ConsensusPrior:
    if isinstance(source, ConsensusPrior):
        return source
    if not isinstance(source, Rankings | MeanRanks):
        raise RankingError(
            f"pool takes priors, and earlier studies as Rankings or MeanRanks, not a "
            f"{type(source).__name__}. For an earlier fit, pass its data."
        )
    return ConsensusPrior(source.mean_ranks, n0=source.effective_size)
