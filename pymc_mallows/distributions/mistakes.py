"""The prior on how often a stated pair contradicts the assessor's own ranking."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pytensor.graph import Variable
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import as_numbers, check_keywords, holds_variables
from pymc_mallows.distributions.ops.incomplete import MAX_MISTAKE
from pymc_mallows.distributions.rvs.base import shape_of
from pymc_mallows.distributions.rvs.mistakes import MistakeProbabilityRV
from pymc_mallows.errors import RankingError


class MistakeProbability(pm.Continuous):
    r"""A Beta law truncated to below one half, for ``Mallows(..., mistake=...)``.

    .. math:: \pi(\epsilon) \propto \epsilon^{\alpha - 1} (1 - \epsilon)^{\beta - 1},
        \quad 0 < \epsilon < 1/2

    Any prior below one half will do there, but this one is sampled inside the compiled step.

    Parameters
    ----------
    alpha : tensor_like of float, default 1
    beta : tensor_like of float, default 3

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> bool(pm.draw(pmm.MistakeProbability.dist(), draws=100, random_seed=1).max() < 0.5)
    True
    """

    rv_op = MistakeProbabilityRV()

    @classmethod
    def dist(cls, alpha: TensorLike = 1.0, beta: TensorLike = 3.0, **kwargs: Any) -> TensorVariable:
        check_keywords(kwargs, "alpha and beta")
        return super().dist([_positive(alpha, "alpha"), _positive(beta, "beta")], **kwargs)

    def support_point(
        rv: TensorVariable, size: Variable, alpha: TensorVariable, beta: TensorVariable
    ) -> TensorVariable:
        return pt.full(shape_of(rv), alpha / (alpha + beta) * MAX_MISTAKE)

    def logp(value: TensorVariable, alpha: TensorVariable, beta: TensorVariable) -> TensorVariable:
        logp = pm.Beta.logp(value, alpha, beta) - pt.log(pt.betainc(alpha, beta, MAX_MISTAKE))
        logp = pt.switch(value <= MAX_MISTAKE, logp, -np.inf)
        return check_parameters(logp, alpha > 0, beta > 0, msg="alpha > 0, beta > 0")


def _positive(value: TensorLike, name: str) -> TensorVariable:
    if not holds_variables(value):
        numbers = as_numbers(value, name)
        if not (np.isfinite(numbers) & (numbers > 0)).all():
            raise RankingError(f"{name} must be finite and above 0, not {value}.")
    return pt.as_tensor(value).astype("float64")
