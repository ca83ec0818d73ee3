"""A score family's likelihood of weak orders, as ops that Numba compiles whole.

The first input of each is a ``Prepared`` likelihood. The second is the family's packed parameters,
with the axes (law, group, parameter): each law, such as a cluster's, is evaluated on the orders of
every group. If any parameter is not finite, all the log probabilities are -inf.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pytensor.tensor as pt
from numba.extending import register_jitable
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, FunctionGraph, node_rewriter
from pytensor.tensor import TensorVariable
from pytensor.tensor.rewriting.basic import register_specialize

from pymc_mallows.distributions.ops.array import ArrayOp, Lengths, Tensors
from pymc_mallows.distributions.ops.prepared import Prepared, writable
from pymc_mallows.families.scores.kernels import OrderLikelihood, evaluate_groups, evaluate_pooled


class GroupedOrders(NamedTuple):
    """The orders to evaluate under each group's parameters."""

    likelihood: OrderLikelihood
    group_start: np.ndarray  # (group + 1,): where each group starts in ``chosen``
    chosen: np.ndarray


class _LikelihoodOp(ArrayOp):
    """Any further input is fixed weights, by which nothing is differentiated."""

    def compiled(self) -> Callable[..., np.ndarray]:
        raise NotImplementedError

    def compute(self, *inputs: Any) -> np.ndarray:
        return self.compiled()(*inputs)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[position == 1] for position in range(len(node.inputs))]


class OrderLogps(_LikelihoodOp):
    """The (law, chosen order) log probabilities of some ``GroupedOrders``."""

    __props__ = ()

    def make_node(self, *inputs: TensorVariable) -> Apply:
        _, parameters = inputs
        return Apply(self, list(inputs), [pt.dmatrix(shape=(parameters.type.shape[0], None))])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        grouped = node.inputs[0].data.value
        return [(shapes[1][0], len(grouped.chosen))]

    def compiled(self) -> Callable[..., np.ndarray]:
        def order_logps(prepared: Prepared, parameters: np.ndarray) -> np.ndarray:
            no_weights = np.empty((len(parameters), 0))
            no_gradient = np.empty((len(parameters), parameters.shape[1], 0))
            return _evaluate(writable(prepared), parameters, no_weights, no_gradient)

        return order_logps

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        return [disconnected_type(), _gradient(False, [*inputs, *cotangents])]


class Total(_LikelihoodOp):
    """A weighted sum of log probabilities.

    If it ``is_pooled``, it takes a ``PooledLikelihood``, and the parameters of one law and group.
    Otherwise it takes ``GroupedOrders``, the parameters, and (law, chosen order) weights.
    """

    __props__ = ("is_pooled",)
    is_pooled: bool

    def make_node(self, *inputs: TensorVariable) -> Apply:
        return Apply(self, list(inputs), [pt.dscalar()])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [()]

    def compiled(self) -> Callable[..., np.ndarray]:
        add_up = _pooled_total if self.is_pooled else _grouped_total

        def total(prepared: Prepared, parameters: np.ndarray, *weights: np.ndarray) -> np.ndarray:
            return np.array(add_up(writable(prepared), parameters, weights, np.empty(0)))

        return total

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        [cotangent] = cotangents
        for_weights = [disconnected_type() for _ in inputs[2:]]
        return [disconnected_type(), cotangent * _gradient(self.is_pooled, inputs), *for_weights]


class TotalAndGradient(_LikelihoodOp):
    """One vector from one pass: the ``Total``, and then its flattened gradient."""

    __props__ = ("is_pooled",)
    is_pooled: bool

    def make_node(self, *inputs: TensorVariable) -> Apply:
        return Apply(self, list(inputs), [pt.dvector()])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [(1 + pt.prod(shapes[1]),)]

    def compiled(self) -> Callable[..., np.ndarray]:
        add_up = _pooled_total if self.is_pooled else _grouped_total

        def total_and_gradient(
            prepared: Prepared, parameters: np.ndarray, *weights: np.ndarray
        ) -> np.ndarray:
            both = np.zeros(1 + parameters.size)
            both[0] = add_up(writable(prepared), parameters, weights, both[1:])
            return both

        return total_and_gradient

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        raise NotImplementedError("The score models have only first derivatives.")


def _gradient(is_pooled: bool, inputs: Tensors) -> TensorVariable:
    parameters = inputs[1]
    flat = TotalAndGradient(is_pooled)(*inputs)[1:]
    return pt.specify_shape(flat.reshape(parameters.shape), parameters.type.shape)


@register_specialize
@node_rewriter([Total])
def share_one_pass(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable] | None:
    """Take a total from the pass that finds its gradient, if the graph has that."""
    with_gradient = TotalAndGradient(node.op.is_pooled)
    for client, _ in fgraph.clients[node.inputs[1]]:
        if client.op == with_gradient and list(client.inputs) == list(node.inputs):
            return [client.outputs[0][0]]
    return None


@register_jitable
def _evaluate(
    grouped: GroupedOrders, parameters: np.ndarray, weights: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    if parameters.shape[1] != len(grouped.group_start) - 1:
        raise ValueError("The parameters do not have a row for each assessor of the data.")
    log_probs = np.full((len(parameters), len(grouped.chosen)), -np.inf)
    if np.isfinite(parameters).all():
        evaluate_groups(
            grouped.likelihood,
            parameters.copy(),  # so that the kernel is compiled for one kind of array
            grouped.group_start,
            grouped.chosen,
            weights,
            log_probs,
            gradient,
        )
    return log_probs


@register_jitable
def _grouped_total(
    grouped: GroupedOrders, parameters: np.ndarray, further: tuple[np.ndarray], gradient: np.ndarray
) -> float:
    """It adds to the flat ``gradient``, unless that is empty."""
    [weights] = further
    n_laws, n_groups, n_parameters = parameters.shape
    own_weights = weights.copy() if len(gradient) else np.empty((n_laws, 0))
    shaped = gradient.reshape((n_laws, n_groups, n_parameters if len(gradient) else 0))
    return (weights * _evaluate(grouped, parameters, own_weights, shaped)).sum()


@register_jitable
def _pooled_total(
    likelihood: Any, parameters: np.ndarray, further: tuple[()], gradient: np.ndarray
) -> float:
    if not np.isfinite(parameters).all():
        return -np.inf
    return evaluate_pooled(likelihood, parameters[0, 0].copy(), gradient)
