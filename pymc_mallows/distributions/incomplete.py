"""What ``Mallows`` makes of incomplete answers: their probability is a sum over rankings."""

import functools
import hashlib
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Constant
from pytensor.tensor import TensorVariable

from pymc_mallows.data.limits import check_size
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.array_op import ArrayOp
from pymc_mallows.distributions.mallows import MallowsRV
from pymc_mallows.distributions.ops import is_ranking
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.ranking import NumPyRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mallows.family import MallowsFamily, warn_if_rough
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.families.mallows.incomplete.marginal import Probabilities

_BLOCK = 2**18  # log likelihoods summed at once


class Observed:
    """The answers that an op carries, since an array cannot hold them.

    The op's value has a row for each assessor, or if it ``is_counted`` for each distinct answer.
    """

    def __init__(
        self,
        observations: Observations,
        distance: Distance,
        mistakes: bool,
        method: str,
        is_counted: bool = False,
    ) -> None:
        self.observations = observations
        self.family = MallowsFamily(distance, mistakes)
        self.method = method
        self.is_counted = is_counted
        self.shape = observations.n_assessors, observations.n_items
        check_size(*self.shape)
        self.stated = observations.stated_ranks(self.row_answers)
        arrays = (
            *observations.answers,
            observations.assessor_patterns,
            observations.multiplicities,
        )
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        self._key = digest, self.shape, self.family, method, is_counted
        self._last: tuple[Any, Any] = None, None

    @property
    def marginal(self) -> Marginal:
        return self.family.marginal(self.observations)

    @property
    def answer_counts(self) -> np.ndarray:
        return self.observations.multiplicities

    @functools.cached_property
    def answer_index(self) -> np.ndarray:
        """Which answer each assessor gave. It is made only for what follows the assessors."""
        return self.observations.assessor_patterns.astype(np.int64)

    @property
    def row_answers(self) -> np.ndarray:
        """Which answer each row of the value holds."""
        return np.arange(self.observations.n_answers) if self.is_counted else self.answer_index

    def probabilities(self, *params: np.ndarray) -> Probabilities:
        """For each row. A logp and its gradient ask for the same thing in turn."""
        key = [(value.shape, value.tobytes()) for value in params]
        if key != self._last[0]:
            self._last = key, self._probabilities(*params)
        return self._last[1]

    def _probabilities(self, rho: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Any:
        valid = is_ranking.compute(rho) & (theta >= 0) & (theta < np.inf)
        valid = valid & (mistake >= 0) & (mistake <= 0.5)
        if not valid.all():
            invalid = np.full(len(self.stated), -np.inf)
            return Probabilities(invalid, *np.zeros((3, len(invalid))))
        if valid.size > 1:
            found = self.marginal.probabilities(rho, theta, mistake, self.row_answers)
        else:
            distinct = self.marginal.probabilities(rho, theta, mistake)
            found = Probabilities._make(column[self.row_answers] for column in distinct)
        warn_if_rough(found)
        return found

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Observed) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"{self.shape[0]} answers"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": (None, None)}


class AnswerColumn(ArrayOp):
    """One field of each row's ``Probabilities``, given rho, theta and the mistake rate."""

    __props__ = ("observed", "column")
    observed: Observed
    column: str

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(
            self, list(inputs), [pt.vector(dtype=self.dtype, shape=self.observed.stated.shape[:1])]
        )

    def infer_shape(self, node: Apply, shapes: Any) -> list[tuple]:
        return [self.observed.stated.shape[:1]]

    def compute(self, *params: np.ndarray) -> np.ndarray:
        return getattr(self.observed.probabilities(*params), self.column)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False], [True], [True]]

    def pullback(self, inputs: list, outputs: list, cotangents: list) -> list:
        if self.column != "log":
            raise NotImplementedError("Incomplete answers have only first derivatives.")
        slopes = [disconnected_type()]
        for value, column in zip(inputs[1:], ("theta_slope", "mistake_slope"), strict=True):
            terms = cotangents[0] * AnswerColumn(self.observed, column)(*inputs)
            slopes.append(terms.sum(keepdims=True) if value.type.broadcastable[0] else terms)
        return slopes


class AnswersRV(NumPyRV):
    __props__ = (*NumPyRV.__props__, "observed")

    def __init__(self, observed: Observed, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.observed, self.distance = observed, observed.marginal.distance
        self.counted = observed.observations if observed.is_counted else None


@print_name("Mallows")
class IncompleteMallowsRV(AnswersRV):
    """Its observed value is the stated ranks, and its draws are complete rankings."""

    name = "incomplete_mallows"
    signature = "(n),(),()->(n)"
    dtype = "int64"
    parameter_names = ("rho", "theta", "mistake")

    @property
    def family(self) -> MallowsFamily:
        return self.observed.family

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        return MallowsRV(self.distance).draw(rng, size, *params[:2])

    def answer_index(self, ranks: np.ndarray) -> np.ndarray:
        return self.observed.answer_index

    def log_likelihood(self, ranks: np.ndarray, rows: np.ndarray, *draws: np.ndarray) -> np.ndarray:
        """(draw, row) terms, for draws of parameters that all assessors share."""
        terms, answer = np.empty((len(draws[0]), len(rows))), self.observed.answer_index[rows]
        for block in np.array_split(np.arange(len(terms)), -(-terms.size // _BLOCK)):
            rho, theta, mistake = (x[block, None] for x in draws)
            found = self.observed.marginal.probabilities(rho, theta, mistake, answer)
            warn_if_rough(found)
            terms[block] = found.log
        return terms


@register_logp(IncompleteMallowsRV)
def _logp(op: IncompleteMallowsRV, values: Any, rng: Any, size: Any, *params: Any, **_: Any) -> Any:
    check_unchanged(op, *values)
    return op.row_counts * AnswerColumn(op.observed, "log")(*params)


def check_unchanged(op: AnswersRV, value: TensorVariable) -> None:
    if not (isinstance(value, Constant) and np.array_equal(value.data, op.observed.stated)):
        raise RankingError(
            "Incomplete answers are part of their Mallows variable, so its value cannot be "
            "replaced. Build the model again with observed= the new data."
        )


class AnswersDistribution(pm.Discrete):
    """Registers a variable of a given op with a model."""

    @classmethod
    def dist(cls, op: NumPyRV, *params: TensorVariable, **kwargs: Any) -> TensorVariable:
        return super().dist(list(params), op=op, **kwargs)

    @classmethod
    def rv_op(cls, *params: Any, op: NumPyRV, **kwargs: Any) -> Any:
        return op.variable(*params, **kwargs)
