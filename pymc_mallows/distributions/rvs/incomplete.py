"""Incomplete answers under the Mallows law."""

from typing import Any

import numpy as np
from pytensor.graph import Variable
from pytensor.tensor import TensorVariable

from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.ops.array import Tensors
from pymc_mallows.distributions.ops.incomplete import AnswersLogp, answers_by_row
from pymc_mallows.distributions.pymc_internals import print_name, register_logp
from pymc_mallows.distributions.rvs.family import MallowsFamilyRV
from pymc_mallows.families.mallows.family import MallowsFamily
from pymc_mallows.families.mallows.incomplete import Marginal


class AnswersRV(MallowsFamilyRV):
    """An op that carries its ``observations``, since an array cannot hold incomplete answers.

    ``method`` is the user's choice between exact sums and latent rankings, for the step to read.
    The parameters always include ``mistake``, which is 0 if the family has no mistakes.
    """

    __props__ = (*MallowsFamilyRV.__props__, "observations", "method")
    observations: Observations

    def __init__(
        self,
        component: MallowsFamily,
        observations: Observations,
        method: str,
        counted: Observations | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(component, counted, **kwargs)
        self.observations = observations
        self.method = method

    @property
    def marginal(self) -> Marginal:
        """The sums over the rankings that agree with each distinct answer."""
        return self.component.marginal(self.observations)

    @property
    def row_answers(self) -> np.ndarray:
        """Which distinct answer each row of the value holds."""
        return answers_by_row(self.observations, self.counted is not None)

    def answers_logp(
        self, rho: TensorVariable, theta: TensorVariable, mistake: TensorVariable
    ) -> TensorVariable:
        """The log probability of each row's answer under the component."""
        op = AnswersLogp(self.component, self.observations, self.counted is not None)
        return op(rho, theta, mistake)


@print_name("Mallows")
class IncompleteMallowsRV(AnswersRV):
    """Its observed value is the stated ranks, and its draws are complete rankings."""

    name = "incomplete_mallows"
    signature = "(n),(),()->(n)"
    parameter_names = ("rho", "theta", "mistake")


@register_logp(IncompleteMallowsRV)
def _logp(
    op: IncompleteMallowsRV,
    values: Tensors,
    rng: Variable,
    size: Variable,
    *params: TensorVariable,
    **kwargs: Any,
) -> TensorVariable:
    [value] = values
    op.check_unchanged(value)
    return op.row_counts * op.answers_logp(*params)
