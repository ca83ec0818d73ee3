"""Evaluating expressions of a model's graph, for the sampler."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pymc as pm
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import explicit_graph_inputs
from pytensor.scalar import Exp
from pytensor.tensor.elemwise import DimShuffle

from pymc_mallows.distributions.ops.tensors import uncast
from pymc_mallows.step.graph import ModelGraph, Point, plain

type CompileOptions = dict[str, object]

# What is evaluated only now and then is not worth compiling.
UNCOMPILED: CompileOptions = {"mode": "FAST_COMPILE"}


class PointFunction:
    """Expressions in a model's value variables, as a function of a point."""

    def __init__(self, outputs: Sequence[Variable], options: CompileOptions) -> None:
        inputs = list(explicit_graph_inputs(outputs))
        self._names = [variable.name for variable in inputs]
        self._function = pm.compile(inputs, list(outputs), trust_input=True, **options)

    def __call__(self, point: Point) -> list[np.ndarray]:
        return self._function(*[point[name] for name in self._names])


class GraphInput:
    """The sampler's ``Input`` for one expression."""

    value: np.ndarray

    def __init__(self, expression: Variable, varies: bool) -> None:
        self.expression = expression
        self.varies = varies


class Inputs:
    """Collects the expressions that a plan needs."""

    def __init__(self, graph: ModelGraph) -> None:
        self.graph = graph
        self._inputs: list[GraphInput] = []

    def add(self, expression: Variable) -> GraphInput:
        """Follow an expression from now on. Its first value is that at the graph's point."""
        added = self._evaluate(expression)
        self._inputs.append(added)
        return added

    def add_shape(self, expression: Variable) -> GraphInput:
        """Follow a shape, which new data can change between chains but no draw can."""
        added = self.add(plain(expression).shape)
        added.varies = False
        return added

    def peek(self, expression: Variable) -> np.ndarray:
        """The value at the graph's point."""
        return self._evaluate(expression).value

    @property
    def vary(self) -> bool:
        return any(each.varies for each in self._inputs)

    def fixed_reader(self) -> "Reader":
        """For the inputs that are read once a chain."""
        return Reader([each for each in self._inputs if not each.varies], UNCOMPILED)

    def varying_reader(self, options: CompileOptions) -> "Reader":
        """For the inputs that depend on other free variables, and are read at every draw."""
        return Reader([each for each in self._inputs if each.varies], options)

    def _evaluate(self, expression: Variable) -> GraphInput:
        [in_values] = self.graph.model.replace_rvs_by_values([expression])
        found = GraphInput(plain(uncast(in_values)), varies=bool(self.graph.parents(expression)))
        Reader([found], UNCOMPILED).read(self.graph.point)
        return found


class _Shortcut(NamedTuple):
    """How to read a value of the point, or its exponential, without the cost of a function."""

    name: str
    is_log: bool
    n_new_axes: int


class Reader:
    """Updates the values of some inputs."""

    def __init__(self, inputs: list[GraphInput], options: CompileOptions) -> None:
        self._shortcuts: dict[GraphInput, _Shortcut] = {}
        self._computed: list[GraphInput] = []
        for each in inputs:
            shortcut = _find_shortcut(each.expression) if each.varies else None
            if isinstance(each.expression, Constant):
                each.value = each.expression.data
            elif shortcut:
                self._shortcuts[each] = shortcut
            else:
                self._computed.append(each)
        if self._computed:
            self._function = PointFunction([each.expression for each in self._computed], options)

    def read(self, point: Point) -> None:
        for each, shortcut in self._shortcuts.items():
            value = point[shortcut.name]
            value = value.reshape((1,) * shortcut.n_new_axes + value.shape)
            each.value = np.asarray(np.exp(value)) if shortcut.is_log else value
        if self._computed:
            for each, value in zip(self._computed, self._function(point), strict=True):
                each.value = value


def _find_shortcut(expression: Variable) -> _Shortcut | None:
    n_new_axes = 0
    op = expression.owner_op
    if isinstance(op, DimShuffle) and op.is_left_expand_dims:
        n_new_axes = len(op.augment)
        [expression] = expression.owner.inputs
    is_log = isinstance(getattr(expression.owner_op, "scalar_op", None), Exp)
    if is_log:
        [expression] = expression.owner.inputs
    return _Shortcut(expression.name, is_log, n_new_axes) if expression.owner is None else None
