"""The distributions for ``pymc.dims``, where axes are matched by name.

``core_dims`` names the items' dim. Put it last in ``dims``, as the step method needs that.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pymc.dims.distributions.core import PositiveDimDistribution, VectorDimDistribution
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.random import as_xrv
from pytensor.xtensor.type import XTensorVariable

from pymc_mallows import distributions
from pymc_mallows.data import MeanRanks, Rankings, check_rankings
from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.extended import as_centre
from pymc_mallows.distributions.mallows import check_mallows, read_observed
from pymc_mallows.errors import RankingError

__all__ = ["ExtendedMallows", "JeffreysPrecision", "Mallows", "UniformRanking", "ZStarPrecision"]


class _Wrapper:
    """Gives the op of an ordinary distribution, passed as ``like``, dims."""

    @classmethod
    def xrv_op(cls, *params: Any, like: pt.TensorVariable, **kwargs: Any) -> Any:
        return as_xrv(like.owner.op)(*params, **kwargs)


class _RankingDistribution(_Wrapper, VectorDimDistribution):
    def __new__(
        cls, name: str, *args: Any, core_dims: Any = None, observed: Any = None, **kwargs: Any
    ) -> XTensorVariable:
        item = _item_dim(core_dims)
        if isinstance(observed, xr.DataArray):
            observed = _in_model_order(observed, item)
            check_rankings(observed.transpose(..., item).values, "observed")
        elif observed is not None and not parameters.is_symbolic(observed):
            observed, met = read_observed(observed, _dim_items(item))
            _dim_items(item, met)
            if isinstance(observed, MeanRanks):
                raise RankingError("Mean ranks need pymc_mallows.Mallows, not the dims one.")
            if isinstance(observed, Rankings) and not observed.is_complete:
                raise RankingError(
                    "The pymc.dims distributions take complete rankings only. For incomplete "
                    "answers use pymc_mallows.Mallows, with rho.values and theta.values."
                )
            ranks = observed.to_numpy() if isinstance(observed, Rankings) else observed
            others = [dim for dim in kwargs.get("dims") or ["assessor"] if dim != item]
            observed = as_xtensor(ranks, dims=(*others[: ranks.ndim - 1], item))
            model = pm.modelcontext(None)
            for dim, length in zip(observed.dims, ranks.shape, strict=True):
                if dim not in model.dim_lengths:
                    model.add_coord(dim, length=length)
        rv = super().__new__(cls, name, *args, core_dims=item, observed=observed, **kwargs)
        if observed is not None:
            rv.tag.item_names = _dim_items(item)  # to notice if the coords change under the data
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
        rho: Any,
        theta: Any,
        distance: str = "spearman",
        *,
        core_dims: Any = None,
        **kwargs: Any,
    ) -> XTensorVariable:
        rho, dims = _items_last(rho, core_dims)
        rho, _, measure = check_mallows(rho, 0, distance, {})
        like = distributions.Mallows.dist(rho, 0, measure.name)
        params = [as_xtensor(rho, dims=dims), _precision(theta, "theta")]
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
    def dist(cls, rho0: Any, eta: Any, *, core_dims: Any = None, **kwargs: Any) -> XTensorVariable:
        rho0, dims = _items_last(rho0, core_dims)
        like = distributions.ExtendedMallows.dist(rho0, 0)
        params = [as_xtensor(as_centre(rho0), dims=dims), _precision(eta, "eta")]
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
    def dist(cls, n_items: int, *, core_dims: Any = None, **kwargs: Any) -> XTensorVariable:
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
    def dist(cls, rho0: Any, n0: Any, *, core_dims: Any = None, **kwargs: Any) -> XTensorVariable:
        rho0, dims = _items_last(rho0, core_dims)
        like = distributions.ZStarPrecision.dist(rho0, 1)
        params = [as_xtensor(as_centre(rho0), dims=dims), _precision(n0, "n0")]
        return super().dist(params, like=like, core_dims=core_dims, **kwargs)


def _item_dim(core_dims: Any) -> str:
    if isinstance(core_dims, tuple | list) and len(core_dims) == 1:
        [core_dims] = core_dims
    if not isinstance(core_dims, str):
        raise RankingError('Name the dim of the items, as in core_dims="item".')
    return core_dims


def _items_last(value: Any, core_dims: Any) -> tuple[Any, tuple[str, ...]]:
    """A centre without its dims, and those dims. One plain ranking needs none."""
    item = _item_dim(core_dims)
    if isinstance(value, xr.DataArray):
        value = _in_model_order(value, item).transpose(..., item)
        return value, tuple(map(str, value.dims))
    if isinstance(value, XTensorVariable):
        value = value.transpose(..., item)
        return value.values, tuple(map(str, value.dims))
    if pm.Model.get_context(error_if_none=False):
        items = _dim_items(item, parameters.own_items(value))
        value = parameters.in_item_order(value, items, "the centre")
    return value, (item,)


def _dim_items(item: str, met: parameters.Items | None = None) -> parameters.Items | None:
    """The order of a dim's items: its coords, or if they name nothing, the first names it met."""
    model = pm.modelcontext(None)
    if item not in model.dim_lengths:
        if met is None:
            return None
        model.add_coord(item, met)
    tag = model.dim_lengths[item].tag
    known = getattr(tag, "item_names", None)
    tag.item_names = parameters.first_names(parameters.model_items(item), known, met)
    return tag.item_names


def _in_model_order(array: xr.DataArray, item: str) -> xr.DataArray:
    if item not in array.coords or not pm.Model.get_context(error_if_none=False):
        return array
    places = dict(zip(array.indexes[item], range(array.sizes[item]), strict=True))
    items = _dim_items(item, parameters.own_items(places))
    order = parameters.in_item_order(places, items, "the array")
    return array.isel({item: parameters.as_numbers(order, "the array").astype(int)})


def _precision(value: Any, name: str) -> Any:
    if isinstance(value, xr.DataArray):
        parameters.non_negative(value.values, name)
    if isinstance(value, xr.DataArray | XTensorVariable):
        return as_xtensor(value).astype("float64")
    return parameters.non_negative(value, name)
