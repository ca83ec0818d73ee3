"""The log probability of answers under a score family, or under a mixture of one.

As in ``sufficient.py``, the terms of fixed data stay in one node at first. If the graph sums them,
a rewrite counts equal answers once, and finds the value and the gradient in one pass.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.builders import SymbolicOp
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.graph import Apply, FunctionGraph, node_rewriter
from pytensor.tensor import TensorVariable
from pytensor.tensor.math import Sum
from pytensor.tensor.rewriting.basic import register_canonicalize, register_stabilize

from pymc_mallows.data import Rankings
from pymc_mallows.data.ragged import owners, take_lists
from pymc_mallows.data.weak_orders import StatedOrders
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.orders import GroupedOrders, OrderLogps, Total
from pymc_mallows.distributions.ops.prepared import Prepared
from pymc_mallows.families.mixture import WEIGHTS
from pymc_mallows.families.scores.base import SCORE, ScoreFamily
from pymc_mallows.numerics.distinct import distinct_values

type Parameters = Mapping[str, TensorVariable]
"""Each by its name, with batch axes first. They are a mixture's if they include ``weights``."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Answers, each under the parameters of its group."""

    stated: StatedOrders
    answers: np.ndarray  # (row,): which of the distinct answers
    counts: np.ndarray  # (row,): what multiplies its log probability
    groups: np.ndarray  # (row,): its position along the parameters' batch axis
    n_groups: int

    def select(self, rows: np.ndarray) -> "Rows":
        return Rows(
            self.stated, self.answers[rows], self.counts[rows], self.groups[rows], self.n_groups
        )

    def merged(self) -> "Rows":
        """With one row for equal answers in the same group, and none that counts for nothing."""
        distinct = distinct_values(self.groups * len(self.stated.is_one_of) + self.answers)
        first = distinct.first
        counts = np.bincount(distinct.inverse, self.counts)
        merged = Rows(self.stated, self.answers[first], counts, self.groups[first], self.n_groups)
        return merged.select(counts > 0)


def answers_logp(family: ScoreFamily, rows: Rows, parameters: Parameters) -> TensorVariable:
    """Each row's term, times its count.

    The one batch axis has length 1, or else goes by group. That of the weights goes by row.
    """
    op = AnswerTerms(family=family, rows=rows, names=tuple(parameters))
    return op(*parameters.values())


def rankings_logp(
    family: ScoreFamily, ranks: TensorVariable, parameters: Parameters
) -> TensorVariable:
    """For complete rankings that are not fixed. All the batch axes broadcast.

    A ranking's probability is that of the order 1, 2, ..., n, once the items are sorted by it.
    """
    n_items = parameters[SCORE.name].type.shape[-1]
    in_order = pt.argsort(ranks, axis=-1)[..., None, :]
    by_law = _with_laws(family, parameters)
    for parameter in family.item_parameters:
        value, positions = pt.broadcast_arrays(by_law[parameter.name], in_order)
        by_law[parameter.name] = pt.take_along_axis(value, positions, axis=-1)
    packed = _pack(by_law)

    stated = Rankings.from_ranks([np.arange(1, n_items + 1)]).observations.stated_orders
    prepared = Prepared(_grouped_orders, family, stated, np.array([0, 1]), np.array([0]))
    flat = packed.reshape((-1, 1, packed.shape[-1]))
    logps = OrderLogps()(prepared.as_constant(), flat).reshape(tuple(packed.shape)[:-1])
    is_valid = is_ranking(pt.specify_shape(ranks, (*[None] * (ranks.ndim - 1), n_items)))
    return pt.switch(is_valid, _sum_out_laws(logps, parameters.get(WEIGHTS.name)), -np.inf)


class AnswerTerms(SymbolicOp):
    """Keeps the terms in one node until their sum has had its chance to collapse."""

    __props__ = ("family", "rows", "names")
    family: ScoreFamily
    rows: Rows
    names: tuple[str, ...]

    def build_inner_graph(self, *inputs: TensorVariable) -> list[TensorVariable]:
        return [_terms(self.family, self.rows, dict(zip(self.names, inputs, strict=True)))]


@register_canonicalize
@node_rewriter([Sum])
def collapse_to_total(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable] | None:
    [terms] = node.inputs
    [summed] = node.outputs
    op = terms.owner_op
    if not isinstance(op, AnswerTerms) or summed.ndim > 0:
        return None
    parameters = dict(zip(op.names, terms.owner.inputs, strict=True))
    weights = parameters.get(WEIGHTS.name)
    rows = op.rows.merged() if weights is None or weights.type.broadcastable[0] else op.rows
    return [_total(op.family, rows, parameters).astype(summed.dtype)]


@register_stabilize("fast_compile")
@node_rewriter([AnswerTerms])
def expand_answer_terms(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable]:
    return inline_ofg_node(node)


class _Listing(NamedTuple):
    """The orders that some rows list. One that several rows of a group list is chosen once."""

    prepared: Prepared  # their ``GroupedOrders``
    start: np.ndarray  # (row + 1,): where each row starts in ``columns``
    columns: np.ndarray  # where each listed order is among the chosen


def _listing(family: ScoreFamily, rows: Rows) -> _Listing:
    stated = rows.stated
    n_orders = stated.orders.n_orders
    listed = take_lists(stated.answer_start, rows.answers)
    keys = rows.groups[owners(listed.start)] * n_orders + stated.answer_orders[listed.positions]
    chosen, columns = np.unique(keys, return_inverse=True)
    group_start = np.searchsorted(chosen, np.arange(rows.n_groups + 1) * n_orders)
    prepared = Prepared(_grouped_orders, family, stated, group_start, chosen % n_orders)
    return _Listing(prepared, listed.start, columns)


def _grouped_orders(
    family: ScoreFamily, stated: StatedOrders, group_start: np.ndarray, chosen: np.ndarray
) -> GroupedOrders:
    return GroupedOrders(family.likelihood(stated), group_start, chosen)


def _terms(family: ScoreFamily, rows: Rows, parameters: Parameters) -> TensorVariable:
    listing = _listing(family, rows)
    by_order = OrderLogps()(listing.prepared.as_constant(), _laws_first(family, parameters)).T
    by_row = _combine(by_order, listing, rows.stated.is_one_of[rows.answers])
    return rows.counts * _sum_out_laws(by_row, parameters.get(WEIGHTS.name))


def _combine(by_order: TensorVariable, listing: _Listing, is_one_of: np.ndarray) -> TensorVariable:
    """From the (chosen order, law) log probabilities to the (row, law) ones."""
    sizes = np.diff(listing.start)
    listed = by_order[listing.columns]
    if (sizes == 1).all():
        return listed
    by_row = pt.zeros((len(sizes), by_order.shape[1]))[owners(listing.start)].inc(listed)
    for size in np.unique(sizes[is_one_of]):
        own = np.flatnonzero(is_one_of & (sizes == size))
        alternatives = listed[listing.start[own, None] + np.arange(size)]
        by_row = by_row[own].set(pt.logsumexp(alternatives, axis=1))
    return by_row


def _total(family: ScoreFamily, rows: Rows, parameters: Parameters) -> TensorVariable:
    """Only where a row's term is a sum over its orders are their weights known beforehand."""
    is_sum = ~rows.stated.is_one_of[rows.answers] & (WEIGHTS.name not in parameters)
    total = pt.constant(0.0, dtype="float64")
    if is_sum.any():
        total += _total_of_orders(family, rows.select(is_sum), _laws_first(family, parameters))
    if not is_sum.all():
        total += _terms(family, rows.select(~is_sum), parameters).sum()
    return total


def _total_of_orders(family: ScoreFamily, rows: Rows, packed: TensorVariable) -> TensorVariable:
    stated = rows.stated
    if rows.n_groups == 1 and not family.draws:
        answer_weights = np.bincount(rows.answers, rows.counts, len(stated.is_one_of))
        weights = stated.order_weights(answer_weights)
        prepared = Prepared(family.pooled_likelihood, stated.orders, weights)
        return Total(True)(prepared.as_constant(), packed)
    listing = _listing(family, rows)
    weights = np.bincount(listing.columns, rows.counts[owners(listing.start)]).astype(float)
    return Total(False)(listing.prepared.as_constant(), packed, pt.constant(weights[None]))


def _with_laws(family: ScoreFamily, parameters: Parameters) -> dict[str, TensorVariable]:
    """The family's parameters with the axes (..., law, entry). One population has one law."""
    is_mixture = WEIGHTS.name in parameters
    by_law = {}
    for parameter in family.parameters:
        value = parameters[parameter.name]
        if not parameter.core_ndim:
            value = value[..., None]
        by_law[parameter.name] = (
            value if is_mixture and parameter.by_cluster else value[..., None, :]
        )
    return by_law


def _pack(by_law: Parameters) -> TensorVariable:
    """As ``ScoreFamily.pack``."""
    return pt.concat_with_broadcast(list(by_law.values()), axis=-1)


def _laws_first(family: ScoreFamily, parameters: Parameters) -> TensorVariable:
    return _pack(_with_laws(family, parameters)).transpose(1, 0, 2)


def _sum_out_laws(logps: TensorVariable, weights: TensorVariable | None) -> TensorVariable:
    if weights is None:
        return logps[..., 0]
    return pt.logsumexp(pt.log(weights) + logps, axis=-1)
