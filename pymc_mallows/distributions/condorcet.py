"""Condorcet's model of paired comparisons, and the tables that it takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import binomln, check_parameters, logpow
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.graph.basic import Variable
from pytensor.tensor.random.utils import normalize_size_param

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import check_items, match_items
from pymc_mallows.data.wins import as_square_table, as_tournament, as_wins, refuse_cells
from pymc_mallows.distributions.parameters import NamedOrder, check_same_order, own_items
from pymc_mallows.distributions.pymc_internals import print_name
from pymc_mallows.errors import RankingError


def is_labelled(value: Any) -> bool:
    """Whether a table or ranking names its items."""
    return isinstance(value, pd.DataFrame | pd.Series | Mapping | Rankings) or (
        hasattr(value, "coords") and hasattr(value, "dims")
    )


def _in_order(table: pd.DataFrame, items: Sequence[Any] | None, labelled: bool) -> np.ndarray:
    """The values, with labelled items put in the order of ``items``."""
    if items is not None and labelled:
        order = match_items(table.columns.tolist(), items)
        return table.to_numpy()[np.ix_(order, order)]
    if items is not None and len(items) != len(table):
        raise RankingError(f"Got {len(table)} items where the model has {len(items)}.")
    return table.to_numpy()


def _truth_parameter(truth: Any, items: Sequence[Any] | None) -> Any:
    if isinstance(truth, Variable):
        return truth[:, None] < truth[None, :] if truth.type.ndim == 1 else truth
    return _in_order(as_tournament(truth), items, is_labelled(truth))


def _comparisons_parameter(n: Any, items: Sequence[Any] | None) -> Any:
    if isinstance(n, Variable):
        return n
    if np.ndim(n) == 2:
        table = as_square_table(n, "n")
        refuse_cells(table, (table != table.T).to_numpy(), "n must be symmetric.")
        n = _in_order(table, items, is_labelled(n))
    if np.any((np.asarray(n) < 0) | (np.floor(n) != n)):
        raise RankingError("n, the number of comparisons of each pair, must be whole and from 0.")
    return np.asarray(n, np.int64)


@print_name("Condorcet")
class CondorcetRV(SymbolicRandomVariable):
    """Draws the truth where it is uncertain, then each pair's wins, above the diagonal."""

    name = "condorcet"
    extended_signature = "[rng],[size],(n,n),(),(n,n)->[rng],(n,n)"

    @classmethod
    def rv_op(cls, truth: Any, phi: Any, n: Any, *, size: Any = None, rng: Any = None) -> Any:
        truth, phi, n = pt.as_tensor(truth), pt.as_tensor(phi), pt.as_tensor(n)
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(truth, phi, n, ndims_params=cls.ndims_params)
        shape = (*size, truth.shape[-2], truth.shape[-1])
        later, beats = pt.random.bernoulli(truth, size=shape, rng=rng, return_next_rng=True)
        spread = phi[..., None, None]
        rate = pt.switch(beats, 1, spread) / (1 + spread)
        last, wins = pt.random.binomial(n, rate, size=shape, rng=later, return_next_rng=True)
        inputs = [rng, size, truth, phi, n]
        return cls(inputs=inputs, outputs=[last, _both_sides(wins, n)])(*inputs)


def _both_sides(wins: Any, n: Any) -> Any:
    """The table that the wins above the diagonal imply."""
    return pt.triu(wins, 1) + pt.triu(n - wins, 1).mT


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
        truth: Any = None,
        phi: Any = None,
        n: Any = None,
        *,
        observed: Any = None,
        dims: Any = None,
        **kwargs: Any,
    ) -> Any:
        model = pm.modelcontext(None)
        axes = tuple(dims or ())[-2:]
        known = [model.coords[axis] for axis in (*axes, "item") if model.coords.get(axis)]
        variables = [x for x in (observed, truth, n) if isinstance(x, Variable)]
        orders = [NamedOrder("the model", check_items(coords)) for coords in known[:1]]
        orders += [NamedOrder(repr(x.name), own_items(x)) for x in variables]
        check_same_order(orders)
        named = [order.items for order in orders if order.items]
        items: Any = (known or named or [None])[0]
        if observed is not None and not isinstance(observed, Variable):
            wins, labelled = as_wins(observed), is_labelled(observed)
            items = wins.columns.tolist() if items is None and labelled else items
            observed = _in_order(wins, items, labelled)
        if items is None and is_labelled(truth):
            items = as_tournament(truth).columns.tolist()
        for axis in axes if items is not None else ():
            model.add_coord(axis, items)  # refuses rows and columns in different orders
        if items is None and isinstance(observed, np.ndarray):
            items = check_items(None, len(observed))
        if observed is not None:
            played = observed + observed.mT
            if n is None:
                n = played
            elif not isinstance(n, Variable) and not isinstance(observed, Variable):
                differs = np.triu(played != _comparisons_parameter(n, items), 1)
                rule = "With the reverse entry it does not add up to n. Leave n out."
                refuse_cells(pd.DataFrame(observed, items, items), differs, rule)
        return super().__new__(
            cls, name, truth, phi, n, items=items, observed=observed, dims=dims, **kwargs
        )

    @classmethod
    def dist(
        cls,
        truth: Any = None,
        phi: Any = None,
        n: Any = None,
        *,
        items: Sequence[Any] | None = None,
        **kwargs: Any,
    ) -> Any:
        """The distribution outside a model, with labelled arguments in the order of ``items``."""
        if phi is None or n is None:
            raise RankingError("Condorcet needs phi, and n (comparisons per pair) or observed.")
        if not isinstance(phi, Variable) and not np.all(
            (np.array(phi) >= 0) & (np.array(phi) <= 1)
        ):
            raise RankingError(f"phi must be from 0 to 1, not {phi}.")
        if items is None and is_labelled(truth):
            items = as_tournament(truth).columns.tolist()
        n = pt.as_tensor(_comparisons_parameter(n, items)).astype("int64")
        if truth is not None:
            truth = pt.as_tensor(_truth_parameter(truth, items)).astype("float64")
        elif n.ndim or kwargs.get("shape") is not None:
            truth = pt.full(tuple(n.shape if n.ndim else kwargs["shape"])[-2:], 0.5)
        else:
            raise RankingError("The number of items is unknown. Give truth, shape or dims.")
        phi = pt.as_tensor(phi, dtype=None if isinstance(phi, Variable) else "float64")
        return super().dist([truth, phi, n + pt.zeros_like(truth, dtype="int64")], **kwargs)

    @staticmethod
    def truth_probability(wins: Any, phi: Any) -> Any:
        """The probability that the row's item truly beats the column's, given phi and the wins.

        Every tournament is equally likely beforehand. Store it as a ``pm.Deterministic``, and
        its posterior mean is the posterior probability of each edge.

        Examples
        --------
        >>> Condorcet.truth_probability([[0, 3], [1, 0]], 0.5).eval().round(2)
        array([[0. , 0.8],
               [0.2, 0. ]])
        """
        if not isinstance(wins, Variable):
            model = pm.Model.get_context(error_if_none=False)
            coords = model.coords if model else {}
            items = coords.get("winner") or coords.get("item")
            wins = pt.as_tensor(_in_order(as_wins(wins), items, is_labelled(wins)))
        return pt.sigmoid((wins.mT - wins) * pt.log(phi)) * (1 - pt.eye(wins.shape[-1]))

    def support_point(rv: Any, size: Any, truth: Any, phi: Any, n: Any) -> Any:
        spread = phi[..., None, None]
        wins = pt.round(n * pt.switch(truth >= 0.5, 1, spread) / (1 + spread))
        table = _both_sides(wins.astype("int64"), n)
        return table if rv_size_is_none(size) else pt.full((*size, *tuple(n.shape)[-2:]), table)

    def logp(value: Any, truth: Any, phi: Any, n: Any) -> Any:
        spread, losses = phi[..., None, None], n - value
        # The clip keeps the branch that is not taken, and so the gradient, finite.
        prior = pt.clip(truth, 1e-300, 1 - 1e-16)
        won, lost = logpow(spread, losses), logpow(spread, value)
        either = pt.logaddexp(pt.log(prior) + won, pt.log1p(-prior) + lost)
        errors = pt.switch(pt.eq(truth, 1), won, pt.switch(pt.eq(truth, 0), lost, either))
        pairs = binomln(n, value) + errors - n * pt.log1p(spread)
        upper = pt.arange(value.shape[-1])[:, None] < pt.arange(value.shape[-1])
        total = pt.switch(upper, pairs, 0).sum(axis=(-2, -1))
        valid = pt.all(pt.eq(value, _both_sides(value, n)) & (value >= 0), axis=(-2, -1))
        return check_parameters(
            pt.switch(valid, total, -np.inf),
            phi >= 0,
            phi <= 1,
            truth >= 0,
            truth <= 1,
            msg="0 <= phi <= 1, 0 <= truth <= 1",
        )
