"""Condorcet's model of paired comparisons."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import binomln, check_parameters, logpow
from pymc.distributions.shape_utils import Dims, Shape, rv_size_is_none
from pytensor.graph import Variable
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data.items import check_items
from pymc_mallows.distributions.arguments.tables import (
    ItemOrder,
    TableLike,
    check_wins_add_up,
    comparisons_in_order,
    table_items,
    truth_in_order,
    truth_items,
    wins_in_order,
)
from pymc_mallows.distributions.rvs.condorcet import CondorcetRV, from_upper_triangle
from pymc_mallows.errors import RankingError

# Probabilities whose logs, and the logs of whose complements, are finite.
_NEARLY_ZERO = 1e-300
_NEARLY_ONE = 1 - 1e-16


class Condorcet(pm.Discrete):
    r"""Condorcet's model for a table of pairwise wins.

    Each comparison goes against the truth with probability :math:`\phi / (1 + \phi)`,
    independently of all others. The truth may have cycles.

    .. math::

        f(X \mid W, \phi) = \prod_{a \text{ beats } b \text{ in } W}
            \binom{n_{ab}}{X_{ba}} \frac{\phi^{X_{ba}}}{(1 + \phi)^{n_{ab}}}

    ========  =========================================================================
    Support   Square tables with :math:`X_{aa} = 0` and :math:`X_{ab} + X_{ba} = n_{ab}`
    ========  =========================================================================

    Parameters
    ----------
    truth : table, ranking or tensor, optional
        1 where the row's item truly beats the column's, or a ranking (1 = best). A fraction is a
        prior probability, and the truth is then summed out. By default every tournament is
        equally likely. Of a 2-D tensor only the part above the diagonal is read.
    phi : tensor_like of float
        The dispersion, from 0 (no errors) to 1 (coin flips).
    n : int or table, optional
        How often each pair is compared. By default, as in ``observed``.
    observed : DataFrame or array, optional
        How often the row's item beat the column's. Labelled tables are matched by name.

    Notes
    -----
    A truth that is summed out is drawn afresh for every predictive draw. To predict under the
    truth that the data suggest, pass :meth:`truth_probability` as ``truth``.

    Examples
    --------
    >>> import pymc as pm, pymc_mallows as pmm
    >>> cycle = [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
    >>> wins = pm.draw(pmm.Condorcet.dist(cycle, phi=0.4, n=50), random_seed=1)
    >>> with pm.Model():
    ...     phi = pm.Uniform("phi")
    ...     table = pmm.Condorcet("wins", phi=phi, observed=wins)
    """

    rv_type = CondorcetRV
    rv_op = CondorcetRV.rv_op

    def __new__(
        cls,
        name: str,
        truth: TableLike | None = None,
        phi: TensorLike | None = None,
        n: TableLike | None = None,
        *,
        observed: TableLike | None = None,
        dims: Dims | None = None,
        **kwargs: Any,
    ) -> TensorVariable:
        axes = tuple(dims or ())[-2:]
        items = table_items(axes, observed, truth, n)
        wins: TensorLike = observed
        if observed is not None and not isinstance(observed, Variable):
            wins = wins_in_order(observed, items)
        if items is None:
            items = truth_items(truth)

        if items is not None:
            for axis in axes:  # refuses rows and columns in different orders
                pm.modelcontext(None).add_coord(axis, items)
        elif isinstance(wins, np.ndarray):
            items = check_items(None, len(wins))

        if n is None:
            n = None if wins is None else wins + wins.mT
        elif isinstance(wins, np.ndarray) and not isinstance(n, Variable):
            check_wins_add_up(wins, n, items)
        return super().__new__(
            cls, name, truth, phi, n, items=items, observed=wins, dims=dims, **kwargs
        )

    @classmethod
    def dist(
        cls,
        truth: TableLike | None = None,
        phi: TensorLike | None = None,
        n: TableLike | None = None,
        *,
        items: ItemOrder = None,
        **kwargs: Any,
    ) -> TensorVariable:
        """The distribution outside a model, with labelled arguments in the order of ``items``."""
        if phi is None or n is None:
            raise RankingError("Condorcet needs phi, and n (comparisons per pair) or observed.")
        dispersion = _as_dispersion(phi)
        if items is None:
            items = truth_items(truth)
        comparisons = pt.as_tensor(comparisons_in_order(n, items)).astype("int64")
        if truth is None:
            beats = _unknown_truth(comparisons, kwargs.get("shape"))
        else:
            beats = pt.as_tensor(truth_in_order(truth, items)).astype("float64")
        for_each_pair = comparisons + pt.zeros_like(beats, dtype="int64")
        return super().dist([beats, dispersion, for_each_pair], **kwargs)

    @staticmethod
    def truth_probability(wins: TableLike, phi: TensorLike) -> TensorVariable:
        """The probability that the row's item truly beats the column's, given phi and the wins.

        Every tournament is equally likely beforehand. Store it as a ``pm.Deterministic``, and
        its posterior mean is the posterior probability of each edge.

        Examples
        --------
        >>> Condorcet.truth_probability([[0, 3], [1, 0]], 0.5).eval().round(2)
        array([[0. , 0.8],
               [0.2, 0. ]])
        """
        table: TensorVariable = wins
        if not isinstance(wins, Variable):
            model = pm.Model.get_context(error_if_none=False)
            coords = {} if model is None else model.coords
            table = pt.as_tensor(wins_in_order(wins, coords.get("winner") or coords.get("item")))
        off_diagonal = 1 - pt.eye(table.shape[-1])
        return pt.sigmoid((table.mT - table) * pt.log(phi)) * off_diagonal

    def support_point(
        rv: TensorVariable,
        size: Variable,
        truth: TensorVariable,
        phi: TensorVariable,
        n: TensorVariable,
    ) -> TensorVariable:
        odds_of_error = phi[..., None, None]
        wins = pt.round(n * pt.switch(truth >= 0.5, 1, odds_of_error) / (1 + odds_of_error))
        table = from_upper_triangle(wins.astype("int64"), n)
        return table if rv_size_is_none(size) else pt.full((*size, *tuple(n.shape)[-2:]), table)

    def logp(
        value: TensorVariable, truth: TensorVariable, phi: TensorVariable, n: TensorVariable
    ) -> TensorVariable:
        items = pt.arange(value.shape[-1])
        above_diagonal = items[:, None] < items
        logp = pt.switch(above_diagonal, _pair_logp(value, truth, phi, n), 0).sum(axis=(-2, -1))
        valid = pt.all(pt.eq(value, from_upper_triangle(value, n)) & (value >= 0), axis=(-2, -1))
        return check_parameters(
            pt.switch(valid, logp, -np.inf),
            phi >= 0,
            phi <= 1,
            truth >= 0,
            truth <= 1,
            msg="0 <= phi <= 1, 0 <= truth <= 1",
        )


def _as_dispersion(phi: TensorLike) -> TensorVariable:
    if isinstance(phi, Variable):
        return pt.as_tensor(phi)
    numbers = np.array(phi)
    if not np.all((numbers >= 0) & (numbers <= 1)):
        raise RankingError(f"phi must be from 0 to 1, not {phi}.")
    return pt.as_tensor(phi, dtype="float64")


def _unknown_truth(comparisons: TensorVariable, shape: Shape | None) -> TensorVariable:
    """Even odds for each pair, which make every tournament equally likely."""
    if comparisons.ndim > 0:
        shape = comparisons.shape
    if shape is None:
        raise RankingError("The number of items is unknown. Give truth, shape or dims.")
    return pt.full(tuple(shape)[-2:], 0.5)


def _pair_logp(
    wins: TensorVariable, truth: TensorVariable, phi: TensorVariable, n: TensorVariable
) -> TensorVariable:
    """The log probability of each cell's wins, with an uncertain truth summed out."""
    odds_of_error = phi[..., None, None]
    if_row_is_better = logpow(odds_of_error, n - wins)
    if_column_is_better = logpow(odds_of_error, wins)
    # The clip keeps the branch that is not taken, and so the gradient, finite.
    prior = pt.clip(truth, _NEARLY_ZERO, _NEARLY_ONE)
    if_uncertain = pt.logaddexp(
        pt.log(prior) + if_row_is_better, pt.log1p(-prior) + if_column_is_better
    )
    errors = pt.switch(
        pt.eq(truth, 1),
        if_row_is_better,
        pt.switch(pt.eq(truth, 0), if_column_is_better, if_uncertain),
    )
    return binomln(n, wins) + errors - n * pt.log1p(odds_of_error)
