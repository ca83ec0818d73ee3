"""What the random variables over rankings share."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile import optdb
from pytensor.graph import Apply, FunctionGraph, node_rewriter
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.shape import shape_tuple
from pytensor.tensor.type_other import NoneTypeT

from pymc_mallows.data import Rankings
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.array_op import ArrayOp
from pymc_mallows.families.mallows.distances import Distance


class NumPyRV(RandomVariable):
    """A random variable that draws a whole batch in Python, whatever the backend."""

    # If set, the value has a row for each of their distinct answers, not for each assessor.
    counted: Observations | None = None

    @property
    def row_counts(self) -> np.ndarray:
        """What multiplies the logp of each row of the value."""
        return np.ones(()) if self.counted is None else self.counted.multiplicities

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        """Draws with the batch shape ``size``, to which the parameters broadcast."""
        raise NotImplementedError

    def variable(self, *params: Any, size: Any = None, rng: Any = None) -> TensorVariable:
        rng = pt.random.shared_rng(seed=None) if rng is None else rng
        return self(*params, size=size, rng=rng, return_next_rng=True)[1]

    def rng_fn(self, rng: np.random.Generator, *params_and_size: Any) -> np.ndarray:
        *params, size = params_and_size
        return self.draw_from_seed(rng.integers(2**62), size, *params)

    def draw_from_seed(self, seed: Any, size: Any, *params: np.ndarray) -> np.ndarray:
        if size is None:
            batches = (
                p.shape[: p.ndim - n] for p, n in zip(params, self.ndims_params, strict=True)
            )
            size = np.broadcast_shapes(*batches)
        return self.draw(np.random.default_rng(int(seed)), tuple(size), *params)


class RankingRV(NumPyRV):
    """A law over rankings with the log density -precision * distance(ranking, centre) + const."""

    signature = "(n),()->(n)"
    dtype = "int64"
    distance: Distance
    centre_is_ranking: ClassVar[bool]


def shape_of(rv: TensorVariable) -> list[Any]:
    """Unlike ``rv.shape``, this never has to draw from the variable."""
    shapes = [shape_tuple(x) for x in rv.owner.inputs]
    return rv.owner.op.infer_shape(rv.owner, shapes)[1]


def random_ranking(rv: TensorVariable, *_: Any) -> TensorVariable:
    """A support point. PyMC jitters no discrete variable, so this is what disperses the chains."""
    _, noise = pt.random.shared_rng(seed=None).uniform(size=shape_of(rv))
    return pt.argsort(noise, axis=-1) + 1


def resize_terms(logp: TensorVariable, size: TensorVariable) -> TensorVariable:
    """Broadcast logp to ``size`` as PyMC does, but leave a node that needs none in sight."""
    if isinstance(size.type, NoneTypeT):
        return logp
    lengths = tuple(size)
    if logp.ndim >= len(lengths) and not any(logp.type.broadcastable):
        return logp
    return pt.broadcast_to(logp, (*tuple(logp.shape)[: max(logp.ndim - len(lengths), 0)], *lengths))


class SeededDraw(ArrayOp):
    __props__ = ("rv", "output_type", "sized")
    rv: NumPyRV
    output_type: Any
    sized: bool

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, list(inputs), [self.output_type()])

    def infer_shape(self, node: Apply, shapes: Sequence[tuple]) -> list[tuple]:
        return [tuple(node.outputs[0].shape)]

    def evaluate(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        seed, *rest = inputs
        draws = self.rv.draw_from_seed(seed, *(rest if self.sized else [None, *rest]))
        return np.array(draws, dtype=self.output_type.dtype, order="C", copy=None)


@node_rewriter([NumPyRV])
def draw_in_python(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable]:
    """Numba would call a sampler once for each row, and repeat its set-up every time."""
    rng, size, *params = node.inputs
    next_rng, seed = pt.random.integers(0, 2**62, rng=rng, return_next_rng=True)
    sized = not isinstance(size.type, NoneTypeT)
    draw = SeededDraw(node.op, node.outputs[1].type, sized)
    return [next_rng, draw(seed, *([size] if sized else []), *params)]


# After the rewrites that read shapes off random variables, and before generators go in place.
optdb.register("mallows_draw_in_python", dfs_rewriter(draw_in_python), "numba", position=48.9)


def remember_observations(rv: TensorVariable, data: object) -> None:
    """Keep checked data with the array that was made from them, so that nothing checks it again.

    They go with the value, and so are gone if ``pm.observe`` replaces it.
    """
    if isinstance(data, Rankings):
        pm.modelcontext(None).rvs_to_values[rv].tag.observations = data.observations


def known_observations(model: pm.Model, rv: TensorVariable) -> Observations | None:
    """The checked data of an observed variable. None if they came as an array or ``pm.Data``."""
    op = rv.owner.op
    if hasattr(op, "observed"):
        return op.observed.observations
    counted = getattr(op, "counted", None)
    return counted or getattr(model.rvs_to_values[rv].tag, "observations", None)
