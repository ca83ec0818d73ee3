"""An expert's prior on the consensus."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.data import MeanRanks, as_rankings
from pymc_mallows.data.mean_ranks import pool_batches
from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.law import Seed
from pymc_mallows.summaries.prior import StatedPrior

_LARGEST_FILE = 10_000_000


class ConsensusPrior(StatedPrior):
    r"""An extended Mallows prior on the consensus ranking.

    .. math:: P(\rho) \propto \exp(-\eta \, \lVert \rho - \rho_0 \rVert^2)

    The functions of ``pmm.elicit`` build one from what an expert says. Every summary and plot
    takes it in place of a fit.

    Parameters
    ----------
    rho0 : array, dict or Series
        The centre: a rank for each item, or an average of rankings, so ties share their mean rank.
    n0 : float, optional
        The strength as a number of assessors: eta is ``n0`` times their precision theta.
    eta : float, optional
        The strength as a fixed precision. Give one of ``n0`` and ``eta``.
    items : sequence, optional
        The items' names. Without them the prior is matched to data by position.

    Attributes
    ----------
    seen : MeanRanks or None
        The data of all updates.
    statements : DataFrame or None
        The probabilities asked for and achieved, if the prior was just fitted to statements.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> prior = pmm.ConsensusPrior({"tuna": 1, "eel": 2.5, "egg": 2.5}, n0=5)
    >>> prior.update(pmm.MeanRanks({"tuna": 2, "eel": 1.5, "egg": 2.5}, n_assessors=5))
    ConsensusPrior({'tuna': 1.5, 'eel': 2, 'egg': 2.5}, n0=10), having seen 5 assessors
    """

    statements: pd.DataFrame | None = None

    def update(self, data: Any) -> Self:
        """The prior after seeing complete rankings, or their ``MeanRanks``.

        It keeps all that they say about the consensus and theta, so fitting later data with it
        gives the posterior of all the data at once.
        """
        if not isinstance(data, MeanRanks):
            data = as_rankings(data)
            if not data.is_complete:
                raise RankingError(
                    "Only complete rankings update a prior in closed form. Pass incomplete "
                    "answers to fit(data, prior=prior)."
                )
        prior = self if self.items is not None else self.reorder(data.items)
        assert prior.items is not None
        batch = MeanRanks(np.asarray(data.mean_ranks), data.n_assessors, data.items)
        batches = [batch.reorder(prior.items), *([] if prior.seen is None else [prior.seen])]
        return prior._having_seen(MeanRanks(*pool_batches(batches), prior.items))

    def to_pymc(self, name: str = "rho", *, theta: Any = None, dims: Any = None) -> Any:
        """Add the consensus to the current PyMC model, and return it.

        Parameters
        ----------
        name : str
        theta : tensor or float, optional
            The assessors' precision. An ``n0`` prior needs it, and so does an updated one.
        dims : str or tuple, optional
            The last names the items, and they are matched to its coordinates by name. By default
            ``"item"``, which is added to the model if the prior has names and the model has not.
        """
        import pymc as pm
        import pytensor.tensor as pt

        from pymc_mallows import distributions

        model = pm.modelcontext(None)
        if theta is None and self.needs_theta:
            raise RankingError(
                "This prior's strength is counted in assessors, so it needs their precision: "
                "prior.to_pymc(theta=theta)."
            )
        if dims is None and (self.items is not None or "item" in model.coords):
            dims = "item"
        prior = self
        if dims is not None:
            item_dim = dims if isinstance(dims, str) else dims[-1]
            if item_dim not in model.coords:
                model.add_coord(item_dim, self.items or range(1, self.n_items + 1))
            if model.coords[item_dim] is not None:
                prior = self.reorder(model.coords[item_dim])
        initial = prior.initial
        eta = initial.eta or 0.0
        if initial.n0 is not None and theta is not None:
            eta = initial.n0 * pt.as_tensor(theta)
        rho = distributions.ExtendedMallows(name, rho0=initial.rho0, eta=eta, dims=dims)
        if prior.seen is not None:
            distributions.Mallows(f"{name}_seen", rho=rho, theta=theta, observed=prior.seen)
        return rho

    def sample(
        self, draws: int = 1000, *, theta: float | None = None, random_seed: Seed = None
    ) -> xr.DataTree:
        """Independent draws of ``rho``, in the ``prior`` group of a DataTree."""
        rankings = (self if theta is None else self.at(theta)).draw(draws, random_seed)
        items = pd.Index(self.items or range(1, self.n_items + 1))
        coords = {"chain": [0], "draw": np.arange(draws), "item": items}
        group = xr.Dataset({"rho": (tuple(coords), rankings[None])}, coords=coords)
        return xr.DataTree.from_dict({"prior": group})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the prior as JSON, which every later release can `load`."""
        Path(path).write_bytes(self.to_json().encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a prior that `save` wrote."""
        if Path(path).stat().st_size > _LARGEST_FILE:
            raise RankingError(f"{path} is over 10 MB, too large to be a saved prior.")
        return cls.from_json(Path(path).read_bytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConsensusPrior) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        ranks = [f"{rank:.4g}" for rank in self.rho0]
        if self.items is not None:
            ranks = [f"{item!r}: {rank}" for item, rank in zip(self.items, ranks, strict=True)]
        listed = ", ".join(ranks if len(ranks) <= 20 else [*ranks[:20], "..."])
        centre = f"[{listed}]" if self.items is None else f"{{{listed}}}"
        strength = f"eta={self.eta:.4g}" if self.n0 is None else f"n0={self.n0:.10g}"
        text = f"ConsensusPrior({centre}, {strength})"
        if self.seen is not None:
            text += f", having seen {self.seen.n_assessors:,} assessors"
        if self.statements is not None:
            text += "\n" + self.statements.to_string(
                float_format="{:.3f}".format, index_names=False
            )
        return text
