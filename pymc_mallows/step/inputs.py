"""The values of graph expressions, for the kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import explicit_graph_inputs
from pytensor.scalar import Exp
from pytensor.tensor.elemwise import DimShuffle

from pymc_mallows.distributions.ops import uncast
from pymc_mallows.step.graph import ModelGraph, plain

type Point = dict[str, np.ndarray]

# What is evaluated only now and then is not worth compiling.
UNCOMPILED = {"mode": "FAST_COMPILE"}


class PointFunction:
    """Expressions in a model's value variables, as a function of a point."""

    def __init__(self, outputs: Sequence[Variable], compile_kwargs: dict[str, Any]) -> None:
        inputs = list(explicit_graph_inputs(outputs))
        self._names = [variable.name for variable in inputs]
        self._function = pm.compile(inputs, list(outputs), trust_input=True, **compile_kwargs)

    def __call__(self, point: Point) -> list[np.ndarray]:
        return self._function(*[point[name] for name in self._names])


class Input:
    """The latest value of one expression."""

    value: np.ndarray

    def __init__(self, expression: Variable, varies: bool) -> None:
        self.expression, self.varies = expression, varies


class Inputs:
    """Evaluates what depends on other free variables at every draw, and the rest once a chain."""

    def __init__(self, graph: ModelGraph) -> None:
        self.graph = graph
        self._inputs: list[Input] = []

    def add(self, expression: Variable) -> Input:
        """Follow an expression from now on. Its value is that of the graph's point."""
        [in_values] = self.graph.model.replace_rvs_by_values([expression])
        added = Input(plain(uncast(in_values)), bool(self.graph.parents(expression)))
        _Reader([added], UNCOMPILED)(self.graph.point)
        self._inputs.append(added)
        return added

    def add_shape(self, expression: Variable) -> Input:
        """Follow a shape, which new data can change between chains but no draw can."""
        added = self.add(plain(expression).shape)
        added.varies = False
        return added

    def drop(self, added: Input) -> None:
        """Stop following an expression."""
        self._inputs.remove(added)
        added.varies = False

    def peek(self, expression: Variable) -> np.ndarray:
        """The value at the graph's point."""
        self.add(expression)
        return self._inputs.pop().value

    def compile(self, compile_kwargs: dict[str, Any]) -> None:
        """Call once, after the last ``add``."""
        self.varies = any(x.varies for x in self._inputs)
        self.read_fixed = _Reader([x for x in self._inputs if not x.varies], UNCOMPILED)
        self.read_varying = _Reader([x for x in self._inputs if x.varies], compile_kwargs)
        del self.graph


class _Reader:
    def __init__(self, inputs: list[Input], compile_kwargs: dict[str, Any]) -> None:
        self._direct, self._computed = [], []
        for x in inputs:
            if isinstance(x.expression, Constant):
                x.value = x.expression.data
            elif x.varies and (shortcut := _shortcut(x.expression)):
                self._direct.append((x, *shortcut))
            else:
                self._computed.append(x)
        if self._computed:
            self._function = PointFunction([x.expression for x in self._computed], compile_kwargs)

    def __call__(self, point: Point) -> None:
        for x, name, in_logs, padding in self._direct:
            value = point[name][padding]
            x.value = np.asarray(np.exp(value)) if in_logs else value
        if self._computed:
            for x, value in zip(self._computed, self._function(point), strict=True):
                x.value = value


def _shortcut(expression: Variable) -> tuple[str, bool, tuple] | None:
    """How to read a value of the point, or its exponential, without the cost of a function."""
    padding: tuple = (...,)
    if isinstance(op := expression.owner_op, DimShuffle) and op.is_left_expand_dims:
        padding, expression = (*[None] * len(op.augment), ...), expression.owner.inputs[0]
    if in_logs := isinstance(getattr(expression.owner_op, "scalar_op", None), Exp):
        expression = expression.owner.inputs[0]
    return (expression.name, in_logs, padding) if expression.owner is None else None
