"""Thurstone's distribution."""

from typing import Any

import pymc as pm
from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.distributions.arguments.observed import ObservedLike
from pymc_mallows.distributions.score_binding import ScoreArguments, add_score_variable
from pymc_mallows.families.scores.thurstone import ThurstoneFamily


class Thurstone(pm.Discrete):
    r"""The order of independent normal utilities, from the highest to the lowest.

    .. math:: U_i \sim \mathcal{N}(s_i, \sigma_i^2), \qquad R_i = \#\{j : U_j \ge U_i\}

    The support is the rankings of n items, along the last axis, with 1 for the best. The law stays
    the same if all scores are shifted, or if the scores and the spreads are scaled together. So
    let the scores sum to 0, and the logs of the spreads too. The log probability of more than two
    items is a numerical integral.

    Parameters
    ----------
    score : tensor_like of float, dict or pandas.Series
        The mean utility of each item, or a row of them for each assessor.
    spread : tensor_like of float, dict or pandas.Series, default 1
        The standard deviation of each item's utility, which is large if the item divides opinion.
        Its last axis goes by item, or has length 1.
    draw_rate, observed
        As in ``PlackettLuce``.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], items=["tea", "coffee", "milk"])
    >>> with pm.Model(coords=data.coords):
    ...     score = pm.ZeroSumNormal("score", sigma=2, dims="item")
    ...     spread = pm.math.exp(pm.ZeroSumNormal("log_spread", sigma=0.5, dims="item"))
    ...     R = pmm.Thurstone("R", score, spread, observed=data, dims=("assessor", "item"))
    >>> law = pmm.Thurstone.dist([5, 0], spread=[3, 4])
    >>> float(pm.logp(law, [1, 2]).exp().eval().round(3))  # ahead by one standard deviation
    0.841
    """

    def __new__(
        cls,
        name: str,
        score: RanksLike,
        spread: RanksLike = 1.0,
        draw_rate: TensorLike | None = None,
        *,
        observed: ObservedLike = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = thurstone_arguments(score, spread, draw_rate)
        return add_score_variable(name, arguments, observed=observed, dims=dims, pymc_kwargs=kwargs)

    @classmethod
    def dist(
        cls,
        score: RanksLike,
        spread: RanksLike = 1.0,
        draw_rate: TensorLike | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        return thurstone_arguments(score, spread, draw_rate).dist(kwargs)


def thurstone_arguments(
    score: RanksLike, spread: RanksLike, draw_rate: TensorLike | None
) -> ScoreArguments:
    family = ThurstoneFamily(draws=draw_rate is not None)
    values = {"score": score, "spread": spread, "draw_rate": draw_rate}
    return ScoreArguments(family, values, "score, spread and draw_rate")
