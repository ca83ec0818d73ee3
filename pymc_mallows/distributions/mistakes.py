"""The prior on how often a stated pair contradicts the assessor's own ranking."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters
from pymc.distributions.transforms import Interval
from pytensor.tensor import TensorVariable
from scipy import special

from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.precision import PrecisionRV
from pymc_mallows.distributions.pymc_internals import print_name, register_transform
from pymc_mallows.distributions.ranking import shape_of
from pymc_mallows.errors import RankingError

HALF_INTERVAL = Interval(0.0, 0.5)


@print_name("MistakeProbability")
class MistakeProbabilityRV(PrecisionRV):
    name = "mistake_probability"
    signature = "(),()->()"

    def draw(self, rng: np.random.Generator, size: tuple[int, ...], *params: Any) -> np.ndarray:
        alpha, beta = params
        return special.betaincinv(alpha, beta, rng.random(size) * special.betainc(alpha, beta, 0.5))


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
    def dist(cls, alpha: Any = 1.0, beta: Any = 3.0, **kwargs: Any) -> TensorVariable:
        parameters.check_keywords(kwargs, "alpha and beta")
        for name, value in {"alpha": alpha, "beta": beta}.items():
            if not parameters.holds_variables(value):
                numbers = parameters.as_numbers(value, name)
                if not (np.isfinite(numbers) & (numbers > 0)).all():
                    raise RankingError(f"{name} must be finite and above 0, not {value}.")
        return super().dist([pt.as_tensor(x).astype("float64") for x in (alpha, beta)], **kwargs)

    def support_point(rv: TensorVariable, *size_and_params: Any) -> TensorVariable:
        alpha, beta = size_and_params[-2:]
        return pt.full(shape_of(rv), alpha / (alpha + beta) / 2)

    def logp(value: TensorVariable, alpha: TensorVariable, beta: TensorVariable) -> TensorVariable:
        logp = pm.Beta.logp(value, alpha, beta) - pt.log(pt.betainc(alpha, beta, 0.5))
        logp = pt.switch(value <= 0.5, logp, -np.inf)
        return check_parameters(logp, alpha > 0, beta > 0, msg="alpha > 0, beta > 0")


register_transform(MistakeProbabilityRV)(lambda op, rv: HALF_INTERVAL)
