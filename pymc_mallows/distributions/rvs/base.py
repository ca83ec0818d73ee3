"""The kinds of random op, and how any of them draws in Python."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pytensor.tensor as pt
from pytensor.compile import optdb
from pytensor.graph import Apply, FunctionGraph, Variable, node_rewriter
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.tensor import TensorLike, TensorType, TensorVariable
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.shape import shape_tuple
from pytensor.tensor.type_other import NoneTypeT

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.ops.array import ArrayOp, Lengths
from pymc_mallows.families.mallows.distances import Distance

type Size = tuple[int, ...]

_N_SEEDS = 2**62
# After the rewrites that read shapes off random variables, and before generators go in place.
_DRAW_IN_PYTHON_POSITION = 48.9


class NumPyRV(RandomVariable):
    """A random op that draws a whole batch in Python, whatever the backend.

    It takes only a seed from PyTensor's generator, so every backend gives the same draws.
    """

    # If set, the value has a row for each of their distinct answers, not for each assessor.
    counted: Observations | None = None
    # If set, the value has a row for each of their assessors, who have survey weights.
    weighted: Observations | None = None

    @property
    def row_counts(self) -> np.ndarray:
        """What multiplies the logp of each row of the value."""
        if self.counted is not None:
            return self.counted.multiplicities
        if self.weighted is not None and self.weighted.assessor_weights is not None:
            return self.weighted.assessor_weights
        return np.ones(())

    def draw(self, rng: np.random.Generator, size: Size, *params: np.ndarray) -> np.ndarray:
        """Draws with the batch shape ``size``, to which the parameters broadcast."""
        raise NotImplementedError

    def rng_fn(self, rng: np.random.Generator, *params_and_size: np.ndarray) -> np.ndarray:
        *params, size = params_and_size
        return self.draw_from_seed(int(rng.integers(_N_SEEDS)), size, params)

    def draw_from_seed(
        self, seed: int, size: np.ndarray | Size | None, params: Sequence[np.ndarray]
    ) -> np.ndarray:
        if size is None:
            batch_shapes = [
                param.shape[: param.ndim - core_ndim]
                for param, core_ndim in zip(params, self.ndims_params, strict=True)
            ]
            size = np.broadcast_shapes(*batch_shapes)
        return self.draw(np.random.default_rng(seed), tuple(size), *params)


class RankingRV(NumPyRV):
    """A law over rankings with the log density -precision * distance(ranking, centre) + const."""

    signature = "(n),()->(n)"
    dtype = "int64"
    distance: Distance
    centre_is_ranking: ClassVar[bool]


class ScalarPriorRV(NumPyRV):
    """A prior for a precision or a mistake probability, which our step method offers to sample."""

    dtype = "float64"


def call_op(
    *params: TensorLike, op: NumPyRV, size: TensorLike | None = None, rng: Variable | None = None
) -> TensorVariable:
    """The ``rv_op`` of a distribution whose ``dist`` makes an op and passes it on as ``op=``."""
    if rng is None:
        rng = pt.random.shared_rng(seed=None)
    _, rv = op(*params, size=size, rng=rng, return_next_rng=True)
    return rv


def shape_of(rv: TensorVariable) -> Lengths:
    """The symbolic shape. Unlike ``rv.shape``, it never has to draw from the variable."""
    input_shapes = [shape_tuple(x) for x in rv.owner.inputs]
    _, shape = rv.owner.op.infer_shape(rv.owner, input_shapes)
    return shape


def random_ranking(rv: TensorVariable, *size_and_params: Variable) -> TensorVariable:
    """A support point. PyMC jitters no discrete variable, so this is what disperses the chains."""
    _, noise = pt.random.shared_rng(seed=None).uniform(size=shape_of(rv))
    return pt.argsort(noise, axis=-1) + 1


def resize_terms(logp: TensorVariable, size: Variable) -> TensorVariable:
    """Broadcast logp to ``size`` as PyMC does, but only if that can change its shape.

    A needless broadcast would hide the terms from the rewrite that collapses their sum.
    """
    if isinstance(size.type, NoneTypeT):
        return logp
    lengths = tuple(size)
    if logp.ndim >= len(lengths) and not any(logp.type.broadcastable):
        return logp
    n_leading = max(logp.ndim - len(lengths), 0)
    return pt.broadcast_to(logp, (*tuple(logp.shape)[:n_leading], *lengths))


class SeededDraw(ArrayOp):
    """The draws of a random op, given a seed, its size if it ``has_size``, and its parameters."""

    __props__ = ("rv_op", "output_type", "has_size")
    rv_op: NumPyRV
    output_type: TensorType
    has_size: bool

    def make_node(self, *inputs: TensorVariable) -> Apply:
        return Apply(self, list(inputs), [self.output_type()])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [tuple(node.outputs[0].shape)]

    def evaluate(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        if self.has_size:
            seed, size, *params = inputs
            draws = self.rv_op.draw_from_seed(int(seed), size, params)
        else:
            seed, *params = inputs
            draws = self.rv_op.draw_from_seed(int(seed), None, params)
        return np.array(draws, dtype=self.output_type.dtype, order="C", copy=None)


@node_rewriter([NumPyRV])
def draw_in_python(fgraph: FunctionGraph, node: Apply) -> list[Variable]:
    """Numba would call a sampler once for each row, and repeat its set-up every time."""
    rng, size, *params = node.inputs
    next_rng, seed = pt.random.integers(0, _N_SEEDS, rng=rng, return_next_rng=True)
    has_size = not isinstance(size.type, NoneTypeT)
    draw = SeededDraw(node.op, node.default_output().type, has_size)
    draws = draw(seed, size, *params) if has_size else draw(seed, *params)
    return [next_rng, draws]


optdb.register(
    "mallows_draw_in_python",
    dfs_rewriter(draw_in_python),
    "numba",
    position=_DRAW_IN_PYTHON_POSITION,
)
