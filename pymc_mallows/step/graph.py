"""Questions about a model's graph. Expressions are in terms of its random variables."""

import functools
from collections.abc import Iterable

import numpy as np
import pymc as pm
import pytensor.scalar as ps
from pytensor.compile.ops import TypeCastingOp
from pytensor.graph import Op, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import as_tensor
from pytensor.tensor.basic import Alloc
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.shape import Reshape, SpecifyShape
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.indexing import Index
from pytensor.xtensor.shape import Transpose
from pytensor.xtensor.type import XTensorVariable

from pymc_mallows.distributions.arguments.item_orders import check_item_orders
from pymc_mallows.distributions.rvs.latent import LatentRankingsRV

type Point = dict[str, np.ndarray]

_INDEXING = (Subtensor, AdvancedSubtensor, Index)
_COPYING = (*_INDEXING, DimShuffle, SpecifyShape, Reshape, Alloc, TypeCastingOp, Transpose)


def core_op(variable: Variable) -> Op:
    """The random variable's op, also inside the wrapper of ``pymc.dims``."""
    return getattr(variable.owner.op, "core_op", variable.owner.op)


def is_latent(variable: Variable) -> bool:
    return isinstance(core_op(variable), LatentRankingsRV)


def plain(expression: Variable, dims: Iterable[str] | None = None) -> Variable:
    """An expression of ``pymc.dims`` as a tensor, with its axes in the order of ``dims``."""
    if not isinstance(expression, XTensorVariable):
        return expression
    own = expression.type.dims
    pattern = [own.index(dim) if dim in own else "x" for dim in dims or own]
    return expression.values.dimshuffle(pattern)


class ModelGraph:
    """A model, and a point that gives the shapes of its free variables."""

    def __init__(self, model: pm.Model, point: Point) -> None:
        check_item_orders(model)  # since every step reads its variables by position
        self.model = model
        self.point = point
        self._basic = set(model.basic_RVs)
        self._free = set(model.free_RVs)

    def name(self, variable: Variable) -> str:
        """The key of a free variable in a point."""
        return self.model.rvs_to_values[variable].name

    def shape(self, variable: Variable) -> tuple[int, ...]:
        return self.point[self.name(variable)].shape

    def parents(self, *expressions: Variable) -> set[Variable]:
        """The free variables whose values the expressions change with."""
        direct = self._free.intersection(ancestors(expressions, blockers=self._basic))
        return set().union(*(self._behind[variable] for variable in direct))

    def children(self, variable: Variable) -> list[Variable]:
        """The other variables and potentials whose terms of logp change with a free variable."""
        # The term of latent rankings is part of that of their answers.
        terms = [rv for rv in self.model.basic_RVs if not is_latent(rv)]
        found = [rv for rv in terms if variable in self.parents(*rv.owner.inputs)]
        return found + [p for p in self.model.potentials if variable in self.parents(p)]

    @functools.cached_property
    def _behind(self) -> dict[Variable, set[Variable]]:
        # A transform can involve other variables, as the bounds of a Uniform do.
        values = self.model.replace_rvs_by_values(self.model.free_RVs)
        to_rv = self.model.values_to_rvs
        return {
            rv: {to_rv[v] for v in ancestors([value]) if v in to_rv} & self._free
            for rv, value in zip(self.model.free_RVs, values, strict=True)
        }

    def replay(
        self, expression: Variable, source: Variable, values: np.ndarray, *, scaling: bool = False
    ) -> Variable | None:
        """The expression with ``values`` in place of ``source``, to see where its entries go.

        None unless it only copies entries of ``source`` about, or with ``scaling`` multiplies them.
        """
        if expression is source:
            constant = as_tensor(values.astype(source.dtype).reshape(self.shape(source)))
            dims = getattr(source.type, "dims", None)
            return constant if dims is None else as_xtensor(constant, dims=dims)
        if expression in self._basic or expression.owner is None:
            return None
        inputs = list(expression.owner.inputs)
        carriers = [i for i, x in enumerate(inputs) if source in self.parents(x)]
        if not self._passes_on(expression, source, carriers, scaling):
            return None
        [carrier] = carriers
        inputs[carrier] = self.replay(inputs[carrier], source, values, scaling=scaling)
        if inputs[carrier] is None:
            return None
        return expression.owner.op.make_node(*inputs).outputs[0]

    def _passes_on(
        self, expression: Variable, source: Variable, carriers: list[int], scaling: bool
    ) -> bool:
        """Whether an expression's last op keeps the entries of the inputs at ``carriers``."""
        op = expression.owner.op
        if isinstance(op, _INDEXING):
            # An index that the chain changes may pick rows, but not rearrange the items.
            changing = [x for x in expression.owner.inputs[1:] if self.parents(x)]
            if changing and (scaling or _indexes_last_axis(expression, changing)):
                return False
        scalar_op = getattr(op, "scalar_op", None)
        if scaling and isinstance(scalar_op, ps.Mul):
            return len(carriers) == 1
        copies = isinstance(op, _COPYING) or isinstance(scalar_op, ps.Identity)
        widens = isinstance(scalar_op, ps.Cast) and expression.dtype in ("float64", source.dtype)
        divides = scaling and isinstance(scalar_op, ps.TrueDiv)
        return carriers == [0] and (copies or widens or divides)


def _indexes_last_axis(expression: Variable, picks: list[Variable]) -> bool:
    indexed, *indices = expression.owner.inputs
    if isinstance(expression.owner.op, Index):
        return len(indices) == indexed.ndim and indices[-1] in picks
    return len(expression.owner.op.idx_list) >= indexed.ndim
