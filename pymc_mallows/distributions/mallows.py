"""The Mallows distribution."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.dist_math import check_parameters
from pytensor.compile import SharedVariable
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.data import MeanRanks, Rankings, check_rankings
from pymc_mallows.data.items import match_items
from pymc_mallows.data.labelled import read_answers
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.ops import is_ranking, uncast
from pymc_mallows.distributions.parameters import NamedOrder
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.ranking import (
    RankingRV,
    random_ranking,
    remember_observations,
    resize_terms,
)
from pymc_mallows.distributions.sufficient import mallows_logp
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance, get_distance
from pymc_mallows.families.mallows.family import MallowsFamily


@print_name("Mallows")
class MallowsRV(RankingRV):
    __props__ = (*RankingRV.__props__, "distance", "counted")
    name = "mallows"
    centre_is_ranking = True
    parameter_names = ("rho", "theta")

    def __init__(
        self, distance: Distance, counted: Observations | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.distance = distance
        self.counted = counted
        self.family = MallowsFamily(distance)

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        rho, theta = params
        return self.family.draw(rng, {"rho": rho, "theta": theta}, size)

    def log_likelihood(self, ranks: np.ndarray, rows: np.ndarray, *params: Any) -> np.ndarray:
        """The (draw, row) logp of some rows of the data, given draws of the parameters."""
        rho, theta = params
        distinct, which = np.unique(rho, axis=0, return_inverse=True)
        distances = self.distance.between(ranks[rows, None], distinct).take(which.ravel(), axis=1)
        log_z = self.distance.normaliser(rho.shape[-1]).log_z(theta)
        return (-theta * distances - log_z).T

    def answer_index(self, ranks: np.ndarray) -> np.ndarray:
        """The same number for the rows of the observed ranks that hold the same answer."""
        return Rankings.from_ranks(ranks).answer_index


class Mallows(pm.Discrete):
    r"""Rankings scattered about a consensus.

    .. math:: P(R \mid \rho, \theta) = \exp(-\theta\, d(R, \rho)) / Z(\theta)

    The support is the rankings of n items, along the last axis, with 1 for the best.

    Parameters
    ----------
    rho : tensor_like of int, dict or pandas.Series
        The consensus ranking. Leading axes are batch axes.
    theta : tensor_like of float
        The precision, at least 0. BayesMallows' ``alpha`` is n times this.
    distance : str, default "spearman"
        One of "spearman", "kendall", "footrule", "hamming", "cayley" and "ulam".
    mistake : scalar tensor_like, optional
        For pairwise comparisons: the probability, at most 1/2, that a stated pair contradicts
        the assessor's ranking. See ``MistakeProbability``.
    method : {"auto", "exact", "latent"}, default "auto"
        For incomplete answers: whether the step sums out the unstated ranks or samples them.
    keep_latent : bool, optional
        For incomplete answers: whether the complete rankings are a model variable,
        ``<name>_latent``. By default only if they are sampled and another step needs them.
    observed : Rankings, MeanRanks, data frame or array, optional
        Labelled items are matched by name to the last of ``dims``, or else to ``rho``.
        Arrays go by position, and ``pm.Data`` must have the model's order of the items.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], items=["tea", "coffee", "milk"])
    >>> with pm.Model(coords=data.coords):
    ...     theta = pmm.JeffreysPrecision("theta", n_items=3)
    ...     rho = pmm.UniformRanking("rho", n_items=3, dims="item")
    ...     R = pmm.Mallows("R", rho, theta, observed=data, dims=("assessor", "item"))
    >>> pm.draw(pmm.Mallows.dist([2, 1, 3], theta=50.0), random_seed=1)
    array([2, 1, 3])
    """

    rv_type = MallowsRV

    def __new__(
        cls,
        name: str,
        rho: Any,
        theta: Any,
        distance: str = "spearman",
        *,
        mistake: Any = None,
        method: str = "auto",
        keep_latent: bool | None = None,
        observed: Any = None,
        dims: Any = None,
        **kwargs: Any,
    ) -> TensorVariable:
        from pymc_mallows.distributions.observing import check_method, observe_answers

        check_method(method)
        observed, items = read_observed(observed, parameters.model_items(dims, rho, observed))
        parameters.name_items(rho, items)
        rho = parameters.in_item_order(rho, items, "rho")
        if mistake is not None and not isinstance(observed, Rankings):
            raise RankingError("mistake needs observed= pairs, from Rankings.from_pairs.")
        if isinstance(observed, Rankings) and (mistake is not None or not observed.is_complete):
            kwargs |= {"mistake": mistake, "method": method, "keep_latent": keep_latent}
            rv = observe_answers(name, observed, rho, theta, distance, dims=dims, **kwargs)
            parameters.name_items(rv, items)
            return rv
        if isinstance(observed, MeanRanks):
            from pymc_mallows.distributions.mean_ranks import MallowsMean

            kwargs |= {"n_assessors": observed.n_assessors, "observed": observed.mean_ranks.values}
            return MallowsMean(name, rho, theta, distance, dims=dims, **kwargs)
        data = observed
        if isinstance(observed, Rankings):
            observed = observed.to_numpy()
        if isinstance(observed, np.ndarray):
            observed = fit_to_dims(observed, dims, rho, theta)
        elif isinstance(observed, SharedVariable):
            batch = parameters.current_shape(observed)[:-1]
            parameters.check_batch(batch, rho=(rho, 1), theta=(theta, 0))
        rv = super().__new__(
            cls, name, rho, theta, distance, observed=observed, dims=dims, **kwargs
        )
        remember_observations(rv, data)
        parameters.name_items(rv, items)
        return rv

    @classmethod
    def dist(
        cls, rho: Any, theta: Any, distance: str = "spearman", **kwargs: Any
    ) -> TensorVariable:
        rho, theta, measure = check_mallows(rho, theta, distance, kwargs)
        return super().dist([rho, theta], distance=measure, **kwargs)

    @classmethod
    def rv_op(cls, *params: Any, distance: Distance, **kwargs: Any) -> Any:
        return MallowsRV(distance).variable(*params, **kwargs)

    support_point = random_ranking


@register_logp(MallowsRV)
def _logp(op: MallowsRV, values: Any, rng: Any, size: Any, *params: Any, **kwargs: Any) -> Any:
    [value], (rho, theta) = values, params
    rho, theta = checked_in_graph(rho, theta)
    logp = mallows_logp(uncast(value), rho, theta, op.distance, op.row_counts)
    # One row given to `pm.observe` is one assessor, however many the model had.
    return logp if value.ndim >= rho.ndim else resize_terms(logp, size)


def checked_in_graph(
    rho: TensorVariable, theta: TensorVariable
) -> tuple[TensorVariable, TensorVariable]:
    """rho, and a theta that PyMC turns to -inf, or into an error, if either is invalid."""
    rho = parameters.with_static_items(rho, "rho")
    theta = check_parameters(theta, theta >= 0, is_ranking(rho), msg="theta >= 0, rho is a ranking")
    return rho, theta


def check_mallows(
    rho: Any, theta: Any, distance: str, kwargs: dict[str, Any]
) -> tuple[TensorVariable, TensorVariable, Distance]:
    """The parameters of a Mallows law, given the keywords of its ``dist``."""
    measure = get_distance(distance)
    parameters.check_keywords(kwargs, "rho, theta and distance")
    if not parameters.holds_variables(rho):
        ranks = check_rankings(parameters.as_numbers(rho, "rho"), "rho")
        rho = parameters.named_constant(ranks, parameters.own_items(rho))
    rho = parameters.with_static_items(rho, "rho")
    measure.check_size(rho.type.shape[-1])
    parameters.check_length(rho.type.shape[-1], kwargs.get("shape"), "rho")
    return rho, parameters.non_negative(theta, "theta"), measure


def read_observed(observed: Any, items: parameters.Items | None) -> tuple[Any, Any]:
    """Checked data, in the order of ``items`` where both have names, and the resulting items."""
    if observed is None:
        return None, items
    if isinstance(observed, Variable):
        own = parameters.own_items(observed)
        if own is not None and items is not None and parameters.by_name(own, items):
            match_items(own, items)  # refuses other names
        parameters.check_same_order(
            [NamedOrder(repr(observed.name), own), NamedOrder("the model", items)]
        )
        return observed, parameters.first_names(items, own)
    return read_answers(observed, items)


def fit_to_dims(observed: np.ndarray, dims: Any, rho: Any, theta: Any) -> np.ndarray:
    """Give one ranking the axes of its dims, and check what is known of the other lengths."""
    if dims is not None:
        dims = (dims,) if isinstance(dims, str) else dims
        if observed.size == observed.shape[-1]:
            observed = observed.reshape(*[1] * (len(dims) - 1), -1)
        coords = pm.modelcontext(None).coords
        for dim, length in zip(dims[::-1], observed.shape[::-1], strict=False):
            if coords.get(dim) is not None and len(coords[dim]) != length:
                raise RankingError(
                    f"The data have {length} along {dim!r}, but the model's coords have "
                    f"{len(coords[dim])}. Build the model with coords=data.coords."
                )
    parameters.check_batch(observed.shape[:-1], rho=(rho, 1), theta=(theta, 0))
    return observed
