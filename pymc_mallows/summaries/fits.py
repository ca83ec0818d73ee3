"""A fit's draws of the consensus, as a law over rankings."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.data import MeanRanks, Rankings
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw, Seed

type Source = RankingLaw | xr.DataTree | xr.Dataset | xr.DataArray

SAMPLE_DIMS = ("chain", "draw")
FIT_FORMAT = 1  # of what `fit` stores beside the draws


def as_law(source: Source, var_name: str | None = None, theta: float | None = None) -> RankingLaw:
    """The law of a prior, an exact posterior or a fit."""
    law = source if isinstance(source, RankingLaw) else SampledLaw(source, var_name)
    return law if theta is None else law.at(theta)


def draws_of(source: Any) -> xr.Dataset:
    """The posterior draws, or failing those the prior draws, with dims (chain, draw, ...)."""
    if isinstance(source, xr.DataTree):
        group = next((name for name in ("posterior", "prior") if name in source.children), None)
        source = (source[group] if group else source).to_dataset()
    elif isinstance(source, xr.DataArray):
        source = source.to_dataset(name=source.name or "rho")
    if not isinstance(source, xr.Dataset) or not source.sizes.get("draw"):
        raise RankingError(
            "Expected a ConsensusPrior, an exact posterior, or a fit with posterior draws, but "
            f"this {type(source).__name__} is none of them. Pass the result of fit or pm.sample."
        )
    if "chain" not in source.dims:
        source = source.expand_dims("chain")
    return source.transpose(*SAMPLE_DIMS, ...)


def holds_rankings(variable: xr.DataArray) -> bool:
    """Whether the first and the last draw of each chain are rankings."""
    if variable.ndim < 3 or variable.dtype.kind not in "iuf" or "draw" not in variable.dims:
        return False
    axis = variable.get_axis_num(_item_dim(variable))
    ends = np.moveaxis(variable.isel(draw=[0, -1]).values, axis, -1)
    return ends.shape[-1] > 1 and bool((np.sort(ends) == np.arange(1, ends.shape[-1] + 1)).all())


def scalar_names(variable: xr.DataArray) -> dict[tuple[int, ...], str]:
    """For the index of each entry of a draw, a name such as ``rho[tuna]``."""
    labels = [variable[dim].values for dim in variable.dims[2:]]
    names = {}
    for at in np.ndindex(variable.shape[2:]):
        where = ", ".join(str(each[i]) for each, i in zip(labels, at, strict=True))
        names[at] = f"{variable.name}[{where}]" if at else str(variable.name)
    return names


def find_consensus(draws: xr.Dataset, var_name: str | None) -> str:
    """The variable asked for, or ``rho``, or else the only smallest one that holds rankings."""
    found = [str(name) for name, variable in draws.items() if holds_rankings(variable)]
    if (wanted := "rho" if var_name is None else var_name) in found:
        return wanted
    if not found:
        raise RankingError(
            f"None of the variables {list(draws)} holds rankings of 1 to n. Keep the consensus "
            "among the variables that are sampled and stored."
        )
    if var_name is not None:
        raise RankingError(f"The fit has no rankings named {var_name!r}. Choose from {found}.")
    smallest = [name for name in found if draws[name].size == min(draws[x].size for x in found)]
    if len(smallest) > 1:
        raise RankingError(f"Several variables hold rankings: {found}. Choose one with var_name=.")
    return smallest[0]


class SampledLaw(RankingLaw):
    """The relative frequencies of the consensus in a fit."""

    def __init__(self, source: Any, var_name: str | None = None) -> None:
        self._source = source
        if getattr(source, "attrs", {}).get("fit_format", FIT_FORMAT) > FIT_FORMAT:
            raise RankingError("A newer release of pymc-mallows saved this fit. Upgrade to use it.")
        self.variables = draws_of(source)
        self.var_name = find_consensus(self.variables, var_name)
        rho = self.variables[self.var_name].reset_coords(drop=True)
        dim = _item_dim(rho)
        rho = rho.transpose(..., dim)
        if dim not in rho.coords or (
            rho[dim].values.tolist() == list(range(rho.sizes[dim])) and "_dim_" in dim
        ):
            rho = rho.assign_coords({dim: np.arange(1, rho.sizes[dim] + 1)})
        self.rho = rho.rename({dim: "item"})
        self._reference_draws = self.rho.values.reshape(-1, *rho.shape[2:])

    @functools.cached_property
    def prior(self) -> ConsensusPrior | None:
        text = self._source.attrs.get("consensus_prior")
        return ConsensusPrior.from_json(text) if text else None

    @functools.cached_property
    def data(self) -> Rankings | MeanRanks | None:
        groups = getattr(self._source, "children", {})
        if "rankings" in groups:
            stored = groups["rankings"].to_dataset()
            if "mean_ranks" in stored:
                return MeanRanks(stored["mean_ranks"].to_series(), int(stored["n_assessors"]))
            return Rankings.from_dataset(stored)
        return (
            self._observed_rankings(groups["observed_data"]) if "observed_data" in groups else None
        )

    @property
    def theta_mean(self) -> float | None:
        theta = self.variables.get("theta")
        return float(theta.mean()) if theta is not None and theta.ndim == 2 else None

    @functools.cached_property
    def rank_probabilities(self) -> xr.DataArray:
        draws, n_items = self._reference_draws, self.rho.sizes["item"]
        cells = np.arange(draws[0].size).reshape(draws[0].shape) * n_items - 1
        counts = np.zeros(cells.size * n_items)
        for block in np.array_split(draws, 1 + draws.size // 4_000_000):
            counts += np.bincount((block.astype(int) + cells).ravel(), minlength=len(counts))
        like = self.rho.isel(chain=0, draw=0, drop=True)
        return xr.DataArray(
            counts.reshape(*like.shape, n_items) / len(draws),
            dims=(*like.dims, "rank"),
            coords={**like.coords, "rank": np.arange(1, n_items + 1)},
            name="probability",
        )

    @property
    def mode(self) -> np.ndarray:
        """The commonest draw, where it is clearly commoner than the order of the mean ranks.

        With many items no ranking is drawn twice, and that order is the better estimate.
        """
        mode = super().mode
        for batch in np.ndindex(mode.shape[:-1]):
            draws = self._reference_draws[:, *batch]
            rankings, counts = np.unique(draws, axis=0, return_counts=True)
            most, usual = counts.max(), (draws == mode[batch]).all(axis=-1).sum()
            if most - usual > 2 * np.sqrt(most + usual):
                mode[batch] = rankings[counts.argmax()]
        return mode

    def draw(self, size: int, random_seed: Seed = None) -> np.ndarray:
        return np.random.default_rng(random_seed).choice(self._reference_draws, size)

    def _observed_rankings(self, observed: xr.DataTree) -> Rankings | None:
        """The data of a hand-written model, if it is one table of complete rankings."""
        items = list(self.rho.indexes["item"])
        tables = [x.values for x in observed.data_vars.values() if x.shape[-1:] == (len(items),)]
        tables = [x for x in tables if (np.sort(x) == np.arange(1, len(items) + 1)).all()]
        if len(tables) != 1:
            return None
        return Rankings.from_ranks(tables[0].reshape(-1, len(items)), items=items)


def _item_dim(variable: xr.DataArray) -> str:
    return "item" if "item" in variable.dims else str(variable.dims[-1])
