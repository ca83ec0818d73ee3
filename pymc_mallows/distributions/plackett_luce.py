"""The Plackett-Luce distribution, and a mixture of it."""

from typing import Any

import pymc as pm
from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike
from pymc_mallows.distributions.arguments.observed import ObservedLike
from pymc_mallows.distributions.score_binding import ScoreArguments, add_score_variable
from pymc_mallows.families.mixture import Mixture
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily


class PlackettLuce(pm.Discrete):
    r"""Rankings in which each place goes to one of the items left, in proportion to exp(score).

    .. math:: P(R \mid s) = \prod_{i} \frac{\exp(s_i)}{\sum_{j:\, R_j \ge R_i} \exp(s_j)}

    The support is the rankings of n items, along the last axis, with 1 for the best. On pairs
    this is the Bradley-Terry model. Only differences between scores matter, so give them a prior
    such as ``pm.ZeroSumNormal``.

    Parameters
    ----------
    score : tensor_like of float, dict or pandas.Series
        One for each item, or a row of them for each assessor. The higher, the better.
    draw_rate : tensor_like of float, optional
        The probability that a comparison of two equal items ends in a draw (Davidson's model).
        Data with such draws need it. It may differ between assessors.
    observed : Rankings, data frame or array, optional
        Answers of any kind. An assessor's pairs and blocks are independent, so they may form
        cycles. Labelled items are matched by name to the last of ``dims``, or else to ``score``.
        Arrays go by position, and ``pm.Data`` must have the model's order of the items. Random
        draws are complete rankings, whatever was observed.

    Examples
    --------
    >>> import numpy as np, pymc as pm
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_orderings([["tea", "milk"], ["juice"]], unranked="below")
    >>> with pm.Model(coords=data.coords):
    ...     score = pm.ZeroSumNormal("score", sigma=2, dims="item")
    ...     R = pmm.PlackettLuce("R", score, observed=data, dims=("assessor", "item"))
    >>> law = pmm.PlackettLuce.dist(np.log([6, 3, 1]))
    >>> float(pm.logp(law, [1, 2, 3]).exp().eval().round(3))  # 6/10 * 3/4
    0.45
    """

    def __new__(
        cls,
        name: str,
        score: RanksLike,
        draw_rate: TensorLike | None = None,
        *,
        observed: ObservedLike = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = plackett_luce_arguments(score, draw_rate)
        return add_score_variable(name, arguments, observed=observed, dims=dims, pymc_kwargs=kwargs)

    @classmethod
    def dist(
        cls, score: RanksLike, draw_rate: TensorLike | None = None, **kwargs: Any
    ) -> TensorVariable:
        return plackett_luce_arguments(score, draw_rate).dist(kwargs)


class PlackettLuceMixture(pm.Discrete):
    r"""Rankings from K clusters of assessors, each with its own Plackett-Luce scores.

    .. math:: P(R) = \sum_k w_k\, P(R \mid s_k)

    All of an assessor's answers come from one cluster. The clusters' labels are arbitrary, so pass
    the draws through ``align_clusters``. There is no draw rate: the probabilities are conditional
    on which comparisons of two items ended in a draw.

    Parameters
    ----------
    w : tensor_like of float
        The K weights, which sum to 1, or a row of them for each assessor.
    score : tensor_like of float
        Of shape (K, n), or (assessors, K, n).
    observed
        As in ``PlackettLuce``.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> with pm.Model():
    ...     w = pm.Dirichlet("weights", [1, 1])
    ...     score = pm.ZeroSumNormal("score", sigma=2, shape=(2, 3))
    ...     R = pmm.PlackettLuceMixture("R", w, score, observed=[[1, 2, 3], [3, 2, 1]])
    >>> law = pmm.PlackettLuceMixture.dist([0.9, 0.1], [[20, 0, -20], [-20, 0, 20]])
    >>> float(pm.logp(law, [3, 2, 1]).exp().eval().round(3))
    0.1
    """

    def __new__(
        cls,
        name: str,
        w: TensorLike,
        score: RanksLike,
        *,
        observed: ObservedLike = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        arguments = mixture_arguments(w, score)
        return add_score_variable(name, arguments, observed=observed, dims=dims, pymc_kwargs=kwargs)

    @classmethod
    def dist(cls, w: TensorLike, score: RanksLike, **kwargs: Any) -> TensorVariable:
        return mixture_arguments(w, score).dist(kwargs)


def plackett_luce_arguments(score: RanksLike, draw_rate: TensorLike | None) -> ScoreArguments:
    family = PlackettLuceFamily(draws=draw_rate is not None)
    return ScoreArguments(family, {"score": score, "draw_rate": draw_rate}, "score and draw_rate")


def mixture_arguments(w: TensorLike, score: RanksLike) -> ScoreArguments:
    family = Mixture(PlackettLuceFamily())
    return ScoreArguments(family, {"score": score, "weights": w}, "w and score")
