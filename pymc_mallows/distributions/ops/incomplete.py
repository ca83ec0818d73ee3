"""The log probability of incomplete answers, which is a sum over complete rankings.

An array cannot hold such answers, so these ops carry their ``Observations``. Those compare by
identity: ops made from the same data are equal, and PyTensor merges their nodes.
"""

import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply
from pytensor.tensor import TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.ops.array import ArrayOp, Lengths, Tensors
from pymc_mallows.distributions.ops.distances import is_ranking
from pymc_mallows.distributions.ops.tensors import sum_to_shape
from pymc_mallows.families.mallows.family import MallowsFamily, warn_if_rough
from pymc_mallows.families.mallows.incomplete.marginal import Probabilities

MAX_MISTAKE = 0.5  # above it, a stated pair would be evidence of its reverse


class _Evaluation(NamedTuple):
    arguments: tuple[object, ...]
    probabilities: Probabilities


# A logp and its slopes are separate ops, which ask for the same sums in turn.
_LAST_EVALUATION: "weakref.WeakKeyDictionary[Observations, _Evaluation]"
_LAST_EVALUATION = weakref.WeakKeyDictionary()


def answers_by_row(observations: Observations, is_counted: bool) -> np.ndarray:
    """The answer in each row, of one for each assessor or, if counted, for each distinct answer."""
    if is_counted:
        return np.arange(observations.n_answers)
    return observations.assessor_patterns.astype(np.int64)


class AnswersOp(ArrayOp):
    """A number for each row of answers, given rho, theta and the probability of a mistake.

    Each input has one batch axis, along the rows or of length 1.
    """

    __props__ = ("family", "observations", "is_counted")
    family: MallowsFamily
    observations: Observations
    is_counted: bool

    @property
    def n_rows(self) -> int:
        return self.observations.n_answers if self.is_counted else self.observations.n_assessors

    def make_node(self, *inputs: TensorVariable) -> Apply:
        return Apply(self, list(inputs), [pt.vector(dtype=self.dtype, shape=(self.n_rows,))])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [(self.n_rows,)]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False], [True], [True]]

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        raise NotImplementedError("Incomplete answers have only first derivatives.")

    def probabilities(self, *params: np.ndarray) -> Probabilities:
        values = [(value.shape, value.tobytes()) for value in params]
        arguments = (self.family, self.is_counted, *values)
        last = _LAST_EVALUATION.get(self.observations)
        if last is None or last.arguments != arguments:
            last = _Evaluation(arguments=arguments, probabilities=self._sum(*params))
            _LAST_EVALUATION[self.observations] = last
        return last.probabilities

    def _sum(self, rho: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Probabilities:
        valid_theta = (theta >= 0) & (theta < np.inf)
        valid_mistake = (mistake >= 0) & (mistake <= MAX_MISTAKE)
        valid = is_ranking.compute(rho) & valid_theta & valid_mistake
        if not valid.all():
            return _impossible(self.n_rows)

        marginal = self.family.marginal(self.observations)
        answers = answers_by_row(self.observations, self.is_counted)
        if valid.size == 1:  # all rows share the parameters, so equal answers share their sums
            found = _take(marginal.probabilities(rho, theta, mistake), answers)
        else:
            found = marginal.probabilities(rho, theta, mistake, answers)
        warn_if_rough(found)
        return found


def _impossible(n_rows: int) -> Probabilities:
    zeros = np.zeros(n_rows)
    log = np.full(n_rows, -np.inf)
    return Probabilities(log=log, theta_slope=zeros, mistake_slope=zeros, error=zeros)


def _take(distinct: Probabilities, answers: np.ndarray) -> Probabilities:
    return Probabilities(
        log=distinct.log[answers],
        theta_slope=distinct.theta_slope[answers],
        mistake_slope=distinct.mistake_slope[answers],
        error=distinct.error[answers],
    )


class AnswersLogp(AnswersOp):
    """The log probability of each row's answer. All are -inf if any parameter is invalid."""

    def compute(self, *params: np.ndarray) -> np.ndarray:
        return self.probabilities(*params).log

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        _, theta, mistake = inputs
        [cotangent] = cotangents
        in_theta = cotangent * ThetaSlope(*self._props())(*inputs)
        in_mistake = cotangent * MistakeSlope(*self._props())(*inputs)
        in_rho = disconnected_type()
        return [in_rho, sum_to_shape(in_theta, theta), sum_to_shape(in_mistake, mistake)]


class ThetaSlope(AnswersOp):
    """The derivative of ``AnswersLogp`` in theta."""

    def compute(self, *params: np.ndarray) -> np.ndarray:
        return self.probabilities(*params).theta_slope


class MistakeSlope(AnswersOp):
    """The derivative of ``AnswersLogp`` in the probability of a mistake."""

    def compute(self, *params: np.ndarray) -> np.ndarray:
        return self.probabilities(*params).mistake_slope


class Contradictions(ArrayOp):
    """How many stated pairs each assessor's ranking contradicts. NaN if the answer rules it out."""

    __props__ = ("family", "observations")
    gufunc_signature = "(n)->()"
    family: MallowsFamily
    observations: Observations

    def compute(self, ranks: np.ndarray) -> np.ndarray:
        marginal = self.family.marginal(self.observations)
        return marginal.contradictions(self.observations.assessor_patterns, ranks)

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[False]]
