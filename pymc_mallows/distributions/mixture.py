"""A mixture of Mallows laws, with each assessor's cluster summed out."""

import functools
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.mixture import MixtureRV as PyMCMixtureRV
from pymc.distributions.mixture import mixture_support_point
from pytensor.graph import Apply, FunctionGraph, node_rewriter
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.incomplete import (
    AnswerColumn,
    AnswersDistribution,
    AnswersRV,
    IncompleteMallowsRV,
    Observed,
    check_unchanged,
)
from pymc_mallows.distributions.mallows import (
    MallowsRV,
    check_mallows,
    checked_in_graph,
    fit_to_dims,
    read_observed,
)
from pymc_mallows.distributions.observing import check_method, check_mistake
from pymc_mallows.distributions.ops import uncast
from pymc_mallows.distributions.pymc_internals import (
    print_name,
    register_initial_point_rewrite,
    register_logp,
    register_support_point,
)
from pymc_mallows.distributions.ranking import (
    NumPyRV,
    RankingRV,
    random_ranking,
    remember_observations,
    resize_terms,
)
from pymc_mallows.distributions.sufficient import mallows_logp
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mixture import SUM_TOLERANCE, Mixture, check_weights


class MixtureRV(NumPyRV):
    """Its parameters are those of its ``component``, with a cluster axis, and then the weights."""

    dtype = "int64"
    distance: Distance
    component: Any

    @property
    def family(self) -> Mixture:
        return Mixture(self.component.family)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return (*self.component.parameter_names, "weights")

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        return self.family.draw(rng, dict(zip(self.parameter_names, params, strict=True)), size)

    def log_likelihood(self, ranks: np.ndarray, rows: np.ndarray, *draws: Any) -> np.ndarray:
        """The (draw, row) logp of some observed rows, given draws of the parameters."""
        rho, theta, *others, w = draws
        with np.errstate(divide="ignore"):
            terms = (
                np.log(w[:, k, None])
                + self.component.log_likelihood(ranks, rows, rho[:, k], theta[:, k], *others)
                for k in range(w.shape[1])
            )
            return functools.reduce(np.logaddexp, terms)

    def answer_index(self, ranks: np.ndarray) -> np.ndarray:
        return self.component.answer_index(ranks)


@print_name("MallowsMixture")
class MallowsMixtureRV(MixtureRV):
    __props__ = (*NumPyRV.__props__, "distance", "counted")
    name = "mallows_mixture"
    signature = "(k,n),(k),(k)->(n)"

    def __init__(
        self, distance: Distance, counted: Observations | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.distance, self.component = distance, MallowsRV(distance)
        self.counted = counted


@print_name("MallowsMixture")
class IncompleteMixtureRV(MixtureRV, AnswersRV):
    """Its observed value is the stated ranks, and its draws are complete rankings."""

    __props__ = AnswersRV.__props__
    name = "incomplete_mallows_mixture"
    signature = "(k,n),(k),(),(k)->(n)"

    def __init__(self, observed: Observed, **kwargs: Any) -> None:
        super().__init__(observed, **kwargs)
        self.component = IncompleteMallowsRV(observed)


class MallowsMixture(pm.Discrete):
    r"""Rankings from K clusters of assessors, each with its own consensus and precision.

    .. math:: P(R) = \sum_k w_k \exp(-\theta_k\, d(R, \rho_k)) / Z(\theta_k)

    The clusters' labels are arbitrary, so pass the draws through ``align_clusters``.

    Parameters
    ----------
    w : tensor_like of float
        The K weights, which sum to 1, or a row of them for each assessor.
    rho : tensor_like of int
        The consensuses, of shape (K, n).
    theta : tensor_like of float
        The K precisions, or one that the clusters share.
    distance : str, default "spearman"
    mistake, method, observed
        As in ``Mallows``. Answers may be incomplete.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> with pm.Model():
    ...     w = pm.Dirichlet("weights", [1, 1])
    ...     theta = pmm.JeffreysPrecision("theta", n_items=3, shape=2)
    ...     rho = pmm.UniformRanking("rho", n_items=3, shape=(2, 3))
    ...     R = pmm.MallowsMixture("R", w, rho, theta, observed=[[1, 2, 3], [3, 2, 1]])
    >>> law = pmm.MallowsMixture.dist([0.9, 0.1], [[1, 2, 3], [3, 2, 1]], theta=50.0)
    >>> float(pm.logp(law, [3, 2, 1]).exp().eval().round(3))
    0.1
    """

    rv_type = MallowsMixtureRV

    def __new__(
        cls,
        name: str,
        w: Any,
        rho: Any,
        theta: Any,
        distance: str = "spearman",
        *,
        mistake: Any = None,
        method: str = "auto",
        observed: Any = None,
        dims: Any = None,
        **kwargs: Any,
    ) -> TensorVariable:
        check_method(method)
        observed, items = read_observed(observed, parameters.model_items(dims, rho, observed))
        if isinstance(observed, MeanRanks):
            raise RankingError("Mean ranks cannot show clusters. Pass the assessors' own answers.")
        if mistake is not None and not isinstance(observed, Rankings):
            raise RankingError("mistake needs observed= pairs, from Rankings.from_pairs.")
        parameters.name_items(rho, items)
        rho = parameters.in_item_order(rho, items, "rho")
        if isinstance(observed, Rankings) and (mistake is not None or not observed.is_complete):
            *params, weights, measure = check_mixture(w, rho, theta, distance, kwargs)
            parameters.check_length(params[0].type.shape[-1], observed.n_items, "rho")
            answers = Observed(observed.observations, measure, mistake is not None, method)
            _check_rows(answers.stated, dims, weights)
            params += [check_mistake(mistake, observed), weights]
            op = IncompleteMixtureRV(answers)
            rv = AnswersDistribution(
                name, op, *params, observed=answers.stated, dims=dims, **kwargs
            )
        else:
            data = observed
            observed = observed.to_numpy() if isinstance(observed, Rankings) else observed
            if isinstance(observed, np.ndarray):
                observed = _check_rows(observed, dims, w)
            rv = super().__new__(
                cls, name, w, rho, theta, distance, observed=observed, dims=dims, **kwargs
            )
            remember_observations(rv, data)
        parameters.name_items(rv, items)
        if observed is not None:
            mark_weights(w)
        return rv

    @classmethod
    def dist(
        cls, w: Any, rho: Any, theta: Any, distance: str = "spearman", **kwargs: Any
    ) -> TensorVariable:
        *params, measure = check_mixture(w, rho, theta, distance, kwargs)
        return super().dist(params, distance=measure, **kwargs)

    @classmethod
    def rv_op(cls, *params: Any, distance: Distance, **kwargs: Any) -> Any:
        return MallowsMixtureRV(distance).variable(*params, **kwargs)

    support_point = random_ranking


@register_logp(MallowsMixtureRV)
def _logp(op: MallowsMixtureRV, values: Any, rng: Any, size: Any, *params: Any, **_: Any) -> Any:
    [value], (rho, theta, w) = values, params
    terms = mallows_logp(uncast(value)[..., None, :], *checked_in_graph(rho, theta), op.distance)
    return resize_terms(op.row_counts * _mix(w, terms), size)


@register_logp(IncompleteMixtureRV)
def _incomplete_logp(
    op: IncompleteMixtureRV, values: Any, rng: Any, size: Any, *params: Any, **_: Any
) -> Any:
    check_unchanged(op, *values)
    rho, theta, mistake, w = params
    column, clusters = AnswerColumn(op.observed, "log"), range(rho.type.shape[-2])
    terms = pt.stack([column(rho[:, k], theta[:, k], mistake) for k in clusters], axis=-1)
    return op.row_counts * _mix(w, terms)


def mixes_rankings(variable: TensorVariable) -> bool:
    """Whether a variable is a ``MallowsMixture``, or a ``pymc.Mixture`` of laws over rankings."""
    if isinstance(variable.owner_op, pm.Mixture.rv_type):
        components = variable.owner.inputs[2:]
        return all(isinstance(x.owner_op, RankingRV) or mixes_rankings(x) for x in components)
    return isinstance(variable.owner_op, MixtureRV)


class RankingMixtureRV(PyMCMixtureRV):
    """Stands in for a ``pymc.Mixture`` of rankings while PyMC finds the initial point."""


@register_support_point(RankingMixtureRV)
def _support_point(op: RankingMixtureRV, rv: TensorVariable, *inputs: Any) -> Any:
    """PyMC starts a mixture at the mean of its components, which is no ranking."""
    mean = mixture_support_point(op, rv, *inputs)
    return pt.argsort(pt.argsort(mean, axis=-1), axis=-1) + 1


@node_rewriter([PyMCMixtureRV])
def start_at_a_ranking(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable] | None:
    """Support points go by the type of the op, and PyMC's type belongs to everyone's mixtures."""
    op = node.op
    if isinstance(op, RankingMixtureRV) or not mixes_rankings(node.default_output()):
        return None
    ours = RankingMixtureRV(
        inputs=op.inner_inputs, outputs=op.inner_outputs, extended_signature=op.extended_signature
    )
    return ours.make_node(*node.inputs).outputs


register_initial_point_rewrite(
    "mallows_start_at_a_ranking", dfs_rewriter(start_at_a_ranking), "basic"
)


def _mix(w: TensorVariable, terms: TensorVariable) -> TensorVariable:
    adds_up = pt.abs(w.sum(axis=-1) - 1) < SUM_TOLERANCE
    logp = pt.logsumexp(pt.log(w) + terms, axis=-1)
    return check_parameters(logp, w >= 0, adds_up, msg="w >= 0, sum(w) == 1")


def is_fixed_dirichlet(w: Any) -> bool:
    """Whether the weights are one Dirichlet variable whose concentration is not random."""
    if not (isinstance(w, TensorVariable) and isinstance(w.owner_op, pm.Dirichlet) and w.ndim == 1):
        return False
    return not any(isinstance(x.owner_op, RNGConsumerOp) for x in ancestors(w.owner.inputs[-1:]))


def mark_weights(w: Any) -> None:
    """Tell our step that it can sample them, since its competence sees only the variable."""
    if is_fixed_dirichlet(w):
        w.tag.mixture_weights = True


def check_mixture(
    w: Any, rho: Any, theta: Any, distance: str, kwargs: dict[str, Any]
) -> tuple[TensorVariable, TensorVariable, TensorVariable, Distance]:
    parameters.check_keywords(kwargs, "w, rho, theta and distance")
    rho, theta, measure = check_mallows(rho, theta, distance, kwargs)
    if rho.ndim != 2 or theta.ndim > 1:
        raise RankingError(
            "rho needs the shape (clusters, items), and theta one value for each cluster or one "
            "for all. Only w can differ between assessors. For more, use pm.Mixture."
        )
    n_clusters = _length(rho, 0)
    if not parameters.holds_variables(w):
        w = check_weights(np.atleast_1d(parameters.as_numbers(w, "w")))
    w = pt.atleast_1d(w).astype("float64")
    theta = theta if theta.ndim else pt.broadcast_to(theta, (n_clusters,))
    for name, value in (("w", w), ("theta", theta)):
        if (length := _length(value, -1)) != n_clusters:
            raise RankingError(
                f"rho has {n_clusters} clusters, but {name} has {length}. Give one for each."
            )
    # Both lengths, since PyTensor's rewrite of rho[k] fails when the one that remains is None.
    return pt.specify_shape(rho, (n_clusters, rho.type.shape[-1])), theta, w, measure


def _length(value: TensorVariable, axis: int) -> int:
    return value.type.shape[axis] or int(value.shape[axis].eval(mode="FAST_COMPILE"))


def _check_rows(observed: np.ndarray, dims: Any, w: Any) -> np.ndarray:
    observed = fit_to_dims(observed, dims, [1], 0)
    parameters.check_batch(observed.shape[:-1], w=(w, 1))
    return observed
