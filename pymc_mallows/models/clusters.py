"""The parameters of a ready-made mixture, and their priors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.distributions.shape_utils import change_dist_size
from pymc.distributions.transforms import log
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.data import MeanRanks
from pymc_mallows.distributions import (
    ExtendedMallows,
    JeffreysPrecision,
    Mallows,
    UniformRanking,
    ZStarPrecision,
)
from pymc_mallows.distributions.parameters import as_numbers
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.models.inputs import (
    Data,
    ThetaPrior,
    check_theta_prior,
    is_proper,
    log_density,
    match_prior,
)

MOST_CLUSTERS = 50


class ClusterPrior(NamedTuple):
    consensus: ConsensusPrior | None
    theta: ThetaPrior
    concentration: float


def check_clusters(clusters: Any, data: Data) -> int:
    if isinstance(clusters, bool) or not isinstance(clusters, int | np.integer) or clusters < 1:
        raise RankingError(f"clusters must be a whole number, 1 or more, not {clusters!r}.")
    if clusters > min(data.n_assessors, MOST_CLUSTERS):
        raise RankingError(
            f"{clusters} clusters are too many. There can be at most {MOST_CLUSTERS}, and no more "
            f"than the {data.n_assessors:,} assessors."
        )
    if clusters > 1 and isinstance(data, MeanRanks):
        raise RankingError("Mean ranks cannot show clusters. Pass the assessors' own answers.")
    return int(clusters)


def cluster_priors(
    data: Data, clusters: Any, prior: Any, theta_prior: Any, weights_prior: Any
) -> list[ClusterPrior]:
    """Checked priors for each cluster, from arguments that are one for all or a list."""
    clusters = check_clusters(clusters, data)
    concentration = as_numbers(weights_prior, "weights_prior")
    if concentration.ndim > 1 or not (np.isfinite(concentration) & (concentration > 0)).all():
        raise RankingError(
            "weights_prior is a Dirichlet concentration: a number above 0, or a list."
        )
    if isinstance(prior, list | tuple) and any(map(np.isscalar, prior)):
        prior = np.array(prior)  # ranks, which match_prior explains are not a prior
    given = {"prior": prior, "theta_prior": theta_prior, "weights_prior": concentration.tolist()}
    lists = []
    for name, value in given.items():
        lists.append(list(value) if isinstance(value, list | tuple) else [value] * clusters)
        if len(lists[-1]) != clusters:
            raise RankingError(
                f"{name} lists {len(value)} priors, but clusters={clusters}. Give one for all "
                "the clusters, or one for each."
            )
    priors = []
    for consensus, theta, weight in zip(*lists, strict=True):
        consensus = match_prior(consensus, data.items)
        priors.append(ClusterPrior(consensus, check_theta_prior(theta, consensus), weight))
        if clusters > 1 and not is_proper(priors[-1].theta, consensus):
            raise RankingError(
                "A cluster can be empty, so an improper prior on theta gives an improper "
                'posterior. Use theta_prior="jeffreys" or another proper prior.'
            )
    return priors


def prior_kinds(priors: Sequence[ClusterPrior]) -> list[int]:
    """The same number for clusters that nothing but the data tells apart."""

    def alike(a: ClusterPrior, b: ClusterPrior) -> bool:
        return a.consensus == b.consensus and a.concentration == b.concentration and _same(a, b)

    return [next(i for i, other in enumerate(priors) if alike(own, other)) for own in priors]


def _same(a: ClusterPrior, b: ClusterPrior) -> bool:
    """Whether two priors on theta have the same density."""
    if isinstance(a.theta, str) or isinstance(b.theta, str):
        return isinstance(a.theta, str) and isinstance(b.theta, str) and a.theta == b.theta
    grid = np.logspace(-9, 3, 49)
    return np.array_equal(log_density(a.theta)(grid), log_density(b.theta)(grid))


def add_precision(
    priors: Sequence[ClusterPrior], n_items: int, distance: Distance
) -> TensorVariable:
    """``theta``, with the dim ``cluster`` if there are several."""
    model, first = pm.modelcontext(None), priors[0]
    shape, dims = ((len(priors),), ("cluster",)) if len(priors) > 1 else ((), None)
    laws = [_precision_law(prior, n_items, distance) for prior in priors]
    if all(_same(prior, first) for prior in priors) and (
        not isinstance(laws[0].owner.op, type(ZStarPrecision.rv_op))
        or all(prior.consensus == first.consensus for prior in priors)
    ):
        # A copy, because a model names the variable that it is given.
        theta = change_dist_size(laws[0], shape, expand=True)
        if isinstance(theta.owner.op, pm.Mixture.rv_type):
            # PyMC finds no transform for components with different supports.
            return model.register_rv(theta, "theta", dims=dims, default_transform=log)
        return model.register_rv(theta, "theta", dims=dims)

    def logp(value: TensorVariable) -> TensorVariable:
        return pt.stack([pm.logp(law, value[..., k]) for k, law in enumerate(laws)], axis=-1)

    def random(rng: np.random.Generator, size: Any) -> np.ndarray:
        draws = pm.draw(laws, int(np.prod(size[:-1])), random_seed=rng)
        return np.stack(draws, axis=-1).reshape(size)

    start = pt.stack([support_point(law) for law in laws]).eval(mode="FAST_COMPILE")
    options = {"support_point": lambda *_: pt.as_tensor(start), "default_transform": log}
    return pm.CustomDist("theta", logp=logp, random=random, dims=dims, **options)


def _precision_law(prior: ClusterPrior, n_items: int, distance: Distance) -> TensorVariable:
    if not isinstance(prior.theta, str):
        if not isinstance(prior.theta.owner.op, RNGConsumerOp):
            raise RankingError(
                "theta_prior must be a distribution, not an expression made from one. Wrap it in "
                "pm.CustomDist.dist, or write the model in PyMC with pmm.Mallows."
            )
        return prior.theta
    if prior.theta == "jeffreys":
        return JeffreysPrecision.dist(n_items, distance.name)
    if prior.consensus is None:
        return ZStarPrecision.dist(np.arange(1, n_items + 1), 0)
    return ZStarPrecision.dist(prior.consensus.initial.rho0, prior.consensus.initial.n0)


def add_consensuses(
    priors: Sequence[ClusterPrior], theta: TensorVariable, n_items: int
) -> TensorVariable:
    """``rho``, with the dims ``cluster`` and ``item``."""
    stated, dims = [prior.consensus for prior in priors], ("cluster", "item")
    if not any(stated):
        return UniformRanking("rho", n_items, dims=dims)
    flat = ConsensusPrior(np.full(n_items, (n_items + 1) / 2), eta=0)
    initial = [flat if prior is None else prior.initial for prior in stated]
    n0, fixed = np.array([(prior.n0 or 0, prior.eta or 0) for prior in initial], float).T
    eta = fixed if not n0.any() else n0 * theta + fixed if fixed.any() else n0 * theta
    rho = ExtendedMallows("rho", np.array([prior.rho0 for prior in initial]), eta, dims=dims)
    for k, prior in enumerate(stated):
        if prior is not None and prior.seen is not None:
            Mallows(f"rho_seen_{k + 1}", rho[k], theta[k], observed=prior.seen)
    return rho
