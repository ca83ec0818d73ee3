"""The distributions for ``pymc.dims``, where axes are matched by name.

``core_dims`` names the items' dim. Put it last in ``dims``, as the step method needs that.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.dims.distributions.core import PositiveDimDistribution, VectorDimDistribution
from pymc.distributions.shape_utils import Dims
from pytensor.tensor import TensorLike, TensorVariable
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.random import as_xrv
from pytensor.xtensor.type import XTensorVariable

from pymc_mallows import distributions
from pymc_mallows.data import MeanRanks, Rankings, check_rankings
from pymc_mallows.data.labelled import Items, first_names
from pymc_mallows.data.observations import Observations
from pymc_mallows.distributions.arguments.item_names import (
    in_item_order,
    is_inside_model,
    model_items,
    own_items,
    tag_items,
    tagged_items,
)
from pymc_mallows.distributions.arguments.numbers import (
    RanksLike,
    as_numbers,
    is_symbolic,
    non_negative,
)
from pymc_mallows.distributions.arguments.observed import (
    CheckedData,
    ObservedLike,
    read_observed,
    refuse_weights,
)
from pymc_mallows.distributions.arguments.parameters import as_centre, as_consensus
from pymc_mallows.distributions.plackett_luce import mixture_arguments, plackett_luce_arguments
from pymc_mallows.distributions.rvs.scores import ScoreRV
from pymc_mallows.distributions.score_binding import ScoreArguments, refuse_mean_ranks
from pymc_mallows.distributions.thurstone import thurstone_arguments
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance

__all__ = [
    "ExtendedMallows",
    "JeffreysPrecision",
    "Mallows",
    "PlackettLuce",
    "PlackettLuceMixture",
    "Thurstone",
    "UniformRanking",
    "ZStarPrecision",
]

type CoreDims = str | Sequence[str] | None


class _Wrapper:
    """Gives dims to the op of an ordinary variable, which ``dist`` passes on as ``like=``."""

    @classmethod
    def xrv_op(
        cls, *params: XTensorVariable, like: TensorVariable, **kwargs: Any
    ) -> XTensorVariable:
        return as_xrv(like.owner.op)(*params, **kwargs)


class _RankingDistribution(_Wrapper, VectorDimDistribution):
    """Checks any data, and matches their items to the model's."""

    def __new__(
        cls,
        name: str,
        *args: RanksLike,
        core_dims: CoreDims = None,
        observed: ObservedLike = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        item_dim = _item_dim(core_dims)
        if isinstance(observed, xr.DataArray):
            observed = _checked_array(observed, item_dim)
        elif _lacks_dims(observed):
            observed = _with_dims(_complete_ranks(observed, item_dim), kwargs.get("dims"), item_dim)
        rv = super().__new__(cls, name, *args, core_dims=item_dim, observed=observed, **kwargs)
        if observed is not None:
            tag_items(rv, _dim_items(item_dim))  # to notice if the coords change under the data
        return rv


class Mallows(_RankingDistribution):
    """``pymc_mallows.Mallows``, for complete rankings.

    Examples
    --------
    >>> import pymc as pm
    >>> import pymc_mallows as pmm
    >>> import pymc_mallows.dims as pmmd
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]])
    >>> with pm.Model(coords=data.coords):
    ...     theta = pmmd.JeffreysPrecision("theta", n_items=3)
    ...     rho = pmmd.UniformRanking("rho", n_items=3, core_dims="item")
    ...     R = pmmd.Mallows("R", rho, theta, core_dims="item", observed=data)
    >>> R.dims
    ('assessor', 'item')
    """

    @classmethod
    def dist(
        cls,
        rho: RanksLike,
        theta: TensorLike,
        distance: str = "spearman",
        *,
        core_dims: CoreDims = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        rho, dims = _items_last(rho, core_dims)
        consensus = as_consensus(rho, get_distance(distance))
        like = distributions.Mallows.dist(consensus, 0, distance)
        params = [as_xtensor(consensus, dims=dims), _non_negative(theta, "theta")]
        return super().dist(params, like=like, core_dims=core_dims, **kwargs)


class ExtendedMallows(_RankingDistribution):
    """``pymc_mallows.ExtendedMallows``.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> pmmd.ExtendedMallows.dist([1, 2.5, 2.5], eta=1.0, core_dims="item").dims
    ('item',)
    """

    @classmethod
    def dist(
        cls, rho0: RanksLike, eta: TensorLike, *, core_dims: CoreDims = None, **kwargs: Any
    ) -> XTensorVariable:
        rho0, dims = _items_last(rho0, core_dims)
        like = distributions.ExtendedMallows.dist(rho0, 0)
        params = [as_xtensor(as_centre(rho0), dims=dims), _non_negative(eta, "eta")]
        return super().dist(params, like=like, core_dims=core_dims, **kwargs)


class UniformRanking(_RankingDistribution):
    """``pymc_mallows.UniformRanking``.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> pmmd.UniformRanking.dist(3, core_dims="item").dims
    ('item',)
    """

    @classmethod
    def dist(cls, n_items: int, *, core_dims: CoreDims = None, **kwargs: Any) -> XTensorVariable:
        like = distributions.UniformRanking.dist(n_items)
        centre, eta = like.owner.op.dist_params(like.owner)
        params = [as_xtensor(centre, dims=(_item_dim(core_dims),)), eta]
        return super().dist(params, like=like, core_dims=core_dims, **kwargs)


class JeffreysPrecision(_Wrapper, PositiveDimDistribution):
    """``pymc_mallows.JeffreysPrecision``.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> pmmd.JeffreysPrecision.dist(n_items=5, dim_lengths={"group": 2}).dims
    ('group',)
    """

    @classmethod
    def dist(cls, n_items: int, distance: str = "spearman", **kwargs: Any) -> XTensorVariable:
        like = distributions.JeffreysPrecision.dist(n_items, distance)
        return super().dist([np.int64(n_items)], like=like, **kwargs)


class ZStarPrecision(_Wrapper, PositiveDimDistribution):
    """``pymc_mallows.ZStarPrecision``.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> pmmd.ZStarPrecision.dist([1, 2.5, 2.5], n0=4, core_dims="item").dims
    ()
    """

    @classmethod
    def dist(
        cls, rho0: RanksLike, n0: TensorLike, *, core_dims: CoreDims = None, **kwargs: Any
    ) -> XTensorVariable:
        rho0, dims = _items_last(rho0, core_dims)
        like = distributions.ZStarPrecision.dist(rho0, 1)
        params = [as_xtensor(as_centre(rho0), dims=dims), _non_negative(n0, "n0")]
        return super().dist(params, like=like, core_dims=core_dims, **kwargs)


class _ScoreDistribution(VectorDimDistribution):
    """Takes answers of any kind, which ``dist`` gets as ``observations=``."""

    def __new__(
        cls,
        name: str,
        *args: RanksLike,
        core_dims: CoreDims = None,
        observed: ObservedLike = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        item_dim = cls.item_dim(core_dims)
        if _lacks_dims(observed):
            data = _read_data(observed, item_dim)
            refuse_mean_ranks(data)
            if isinstance(data, Rankings):
                kwargs["observations"] = data.observations
                data = data.stated_ranks()
            observed = _with_dims(data, kwargs.get("dims"), item_dim)
        elif isinstance(observed, xr.DataArray):
            observed = _checked_array(observed, item_dim)
        rv = super().__new__(cls, name, *args, core_dims=core_dims, observed=observed, **kwargs)
        if observed is not None:
            tag_items(rv, _dim_items(item_dim))
        return rv

    @classmethod
    def item_dim(cls, core_dims: CoreDims) -> str:
        return _item_dim(core_dims)

    @classmethod
    def xrv_op(cls, *params: XTensorVariable, op: ScoreRV, **kwargs: Any) -> XTensorVariable:
        """The items' dim is the last of ``core_dims``."""
        return as_xrv(op, core_out_dims_map=[int(op.is_mixture)])(*params, **kwargs)

    @classmethod
    def dist(
        cls,
        arguments: ScoreArguments,
        dims_by_name: dict[str, tuple[str, ...]],
        *,
        observations: Observations | None = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        bound = arguments.bind(observations)
        params = [
            as_xtensor(param, dims=dims_by_name[parameter.name])
            for parameter, param in zip(arguments.family.parameters, bound.params, strict=True)
        ]
        return super().dist(params, op=bound.op, **kwargs)


class PlackettLuce(_ScoreDistribution):
    """``pymc_mallows.PlackettLuce``, for answers of any kind.

    Examples
    --------
    >>> import pymc as pm, pymc.dims as pmd
    >>> import pymc_mallows as pmm
    >>> import pymc_mallows.dims as pmmd
    >>> data = pmm.Rankings.from_orderings([["tea", "milk"], ["juice"]], unranked="below")
    >>> with pm.Model(coords=data.coords):
    ...     score = pmd.ZeroSumNormal("score", sigma=2, core_dims="item")
    ...     R = pmmd.PlackettLuce("R", score, core_dims="item", observed=data)
    >>> R.dims
    ('assessor', 'item')
    """

    @classmethod
    def dist(  # type: ignore[override]
        cls,
        score: RanksLike,
        draw_rate: TensorLike | None = None,
        *,
        core_dims: CoreDims = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        dims = {}
        score, dims["score"] = _items_last(score, core_dims)
        draw_rate, dims["draw_rate"] = _without_dims(draw_rate)
        arguments = plackett_luce_arguments(score, draw_rate)
        return super().dist(arguments, dims, core_dims=core_dims, **kwargs)


class Thurstone(_ScoreDistribution):
    """``pymc_mallows.Thurstone``, for answers of any kind. ``spread`` may lack the items' dim.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> pmmd.Thurstone.dist([1, 0, -1], spread=2, core_dims="item").dims
    ('item',)
    """

    @classmethod
    def dist(  # type: ignore[override]
        cls,
        score: RanksLike,
        spread: RanksLike = 1.0,
        draw_rate: TensorLike | None = None,
        *,
        core_dims: CoreDims = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        item_dim = _item_dim(core_dims)
        if isinstance(spread, xr.DataArray | XTensorVariable) and item_dim not in spread.dims:
            spread = spread.expand_dims(item_dim)
        dims = {}
        score, dims["score"] = _items_last(score, core_dims)
        spread, dims["spread"] = _items_last(spread, core_dims)
        draw_rate, dims["draw_rate"] = _without_dims(draw_rate)
        arguments = thurstone_arguments(score, spread, draw_rate)
        return super().dist(arguments, dims, core_dims=core_dims, **kwargs)


class PlackettLuceMixture(_ScoreDistribution):
    """``pymc_mallows.PlackettLuceMixture``. ``core_dims`` names the clusters, then the items.

    Examples
    --------
    >>> import pymc_mallows.dims as pmmd
    >>> scores = [[1, 0, -1], [-1, 0, 1]]
    >>> pmmd.PlackettLuceMixture.dist([0.5, 0.5], scores, core_dims=("cluster", "item")).dims
    ('item',)
    """

    @classmethod
    def item_dim(cls, core_dims: CoreDims) -> str:
        if not isinstance(core_dims, tuple | list) or len(core_dims) != 2:
            raise RankingError('Name both dims of the scores, as in core_dims=("cluster", "item").')
        return core_dims[-1]

    @classmethod
    def dist(  # type: ignore[override]
        cls, w: TensorLike, score: RanksLike, *, core_dims: Sequence[str] = (), **kwargs: Any
    ) -> XTensorVariable:
        item_dim = cls.item_dim(core_dims)
        dims = {}
        w, dims["weights"] = _without_dims(w, last=core_dims[:1])
        if isinstance(score, xr.DataArray | XTensorVariable):
            score, dims["score"] = _items_last(score.transpose(..., *core_dims), item_dim)
        else:
            score, _ = _items_last(score, item_dim)
            dims["score"] = tuple(core_dims)
        return super().dist(mixture_arguments(w, score), dims, core_dims=core_dims, **kwargs)


def _item_dim(core_dims: CoreDims) -> str:
    if isinstance(core_dims, tuple | list) and len(core_dims) == 1:
        [core_dims] = core_dims
    if not isinstance(core_dims, str):
        raise RankingError('Name the dim of the items, as in core_dims="item".')
    return core_dims


def _lacks_dims(observed: ObservedLike) -> bool:
    return not (observed is None or is_symbolic(observed) or isinstance(observed, xr.DataArray))


def _checked_array(observed: xr.DataArray, item_dim: str) -> xr.DataArray:
    observed = _in_model_order(observed, item_dim)
    check_rankings(observed.transpose(..., item_dim).values, "observed")
    return observed


def _read_data(observed: ObservedLike, item_dim: str) -> CheckedData:
    """Data without dims, checked and in the order of the items' dim."""
    data, items = read_observed(observed, _dim_items(item_dim))
    _dim_items(item_dim, items)  # so that later data are matched to these
    return data


def _complete_ranks(observed: ObservedLike, item_dim: str) -> TensorLike:
    data = _read_data(observed, item_dim)
    if isinstance(data, MeanRanks):
        raise RankingError("Mean ranks need pymc_mallows.Mallows, not the dims one.")
    if not isinstance(data, Rankings):
        return data
    if not data.is_complete:
        raise RankingError(
            "The pymc.dims distributions take complete rankings only. For incomplete "
            "answers use pymc_mallows.Mallows, with rho.values and theta.values."
        )
    refuse_weights(data, "pymc_mallows.Mallows, with rho.values and theta.values")
    return data.to_numpy()


def _with_dims(ranks: TensorLike, dims: Dims | None, item_dim: str) -> XTensorVariable:
    """Name the axes of some data, and add to the model the dims that it lacks."""
    batch_dims = [dim for dim in dims or ["assessor"] if dim != item_dim]
    named = as_xtensor(ranks, dims=(*batch_dims[: ranks.ndim - 1], item_dim))
    model = pm.modelcontext(None)
    for dim, length in zip(named.dims, ranks.shape, strict=True):
        if dim not in model.dim_lengths:
            model.add_coord(dim, length=length)
    return named


def _items_last(centre: RanksLike, core_dims: CoreDims) -> tuple[RanksLike, tuple[str, ...]]:
    """A centre with the items along its last axis, and its dims. One plain ranking needs none."""
    item_dim = _item_dim(core_dims)
    if isinstance(centre, xr.DataArray):
        array = _in_model_order(centre, item_dim).transpose(..., item_dim)
        return array, tuple(map(str, array.dims))
    if isinstance(centre, XTensorVariable):
        variable = centre.transpose(..., item_dim)
        return variable.values, tuple(map(str, variable.dims))
    if is_inside_model():
        items = _dim_items(item_dim, own_items(centre))
        centre = in_item_order(centre, items, "the centre")
    return centre, (item_dim,)


def _without_dims(
    value: TensorLike | None, last: Sequence[str] = ()
) -> tuple[TensorLike | None, tuple[str, ...]]:
    """A parameter's values and its dims, which end in ``last``. A plain one has only those."""
    if isinstance(value, xr.DataArray | XTensorVariable):
        ordered = value.transpose(..., *last)
        return ordered.values, tuple(map(str, ordered.dims))
    return value, tuple(last)


def _dim_items(item_dim: str, met: Items | None = None) -> Items | None:
    """The order of a dim's items: its coords, or if they name nothing, the first names it met.

    The dim remembers the names that it has now ``met``, and is added to the model if it is new.
    """
    model = pm.modelcontext(None)
    if item_dim not in model.dim_lengths:
        if met is None:
            return None
        model.add_coord(item_dim, met)
    length = model.dim_lengths[item_dim]
    items = first_names(model_items(item_dim), tagged_items(length), met)
    tag_items(length, items)
    return items


def _in_model_order(array: xr.DataArray, item_dim: str) -> xr.DataArray:
    if item_dim not in array.coords or not is_inside_model():
        return array
    positions = {item: position for position, item in enumerate(array.indexes[item_dim])}
    items = _dim_items(item_dim, own_items(positions))
    order = as_numbers(in_item_order(positions, items, "the array"), "the array")
    return array.isel({item_dim: order.astype(int)})


def _non_negative(value: TensorLike, name: str) -> TensorVariable | XTensorVariable:
    """``non_negative``, which keeps any dims."""
    if isinstance(value, xr.DataArray):
        non_negative(value.values, name)
    if isinstance(value, xr.DataArray | XTensorVariable):
        return as_xtensor(value).astype("float64")
    return non_negative(value, name)
