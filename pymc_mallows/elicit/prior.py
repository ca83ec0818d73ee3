"""An expert's prior on the consensus."""

import functools
import numbers
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pymc_mallows.data import MeanRanks, Rankings, as_rankings
from pymc_mallows.data.items import Label, check_items, match_items
from pymc_mallows.data.mean_ranks import count_assessors, pool_batches
from pymc_mallows.data.types import ItemNames, TableLike
from pymc_mallows.elicit import prior_file
from pymc_mallows.elicit.agreement import theta_for_agreement
from pymc_mallows.elicit.rank_probabilities import prior_rank_probabilities
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw, Seed, labelled_table, rank_of
from pymc_mallows.families.mallows import extended
from pymc_mallows.numerics.checks import check_amount

if TYPE_CHECKING:
    import xarray as xr
    from pytensor.tensor import TensorLike, TensorVariable

_MOST_RANKS_SHOWN = 20


class ConsensusPrior(RankingLaw):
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

    References
    ----------
    Crispino and Antoniano-Villalobos, arXiv:1901.10870.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> prior = pmm.ConsensusPrior({"tuna": 1, "eel": 2.5, "egg": 2.5}, n0=5)
    >>> prior.update(pmm.MeanRanks({"tuna": 2, "eel": 1.5, "egg": 2.5}, n_assessors=5))
    ConsensusPrior({'tuna': 1.5, 'eel': 2, 'egg': 2.5}, n0=10), having seen 5 assessors
    """

    statements: pd.DataFrame | None = None

    def __init__(
        self,
        rho0: ArrayLike | Mapping[Any, float],
        *,
        n0: float | None = None,
        eta: float | None = None,
        items: ItemNames | None = None,
    ) -> None:
        if (n0 is None) == (eta is None):
            raise RankingError(
                "Give the prior's strength in one way: n0=, the number of assessors that the "
                "expert is worth, or eta=, a fixed precision."
            )
        if isinstance(rho0, Mapping | pd.Series):
            names = list(rho0.keys())
            ranks = [rank for _, rank in rho0.items()]
            items = tuple(names if items is None else items)
            rho0 = [ranks[i] for i in match_items(check_items(names), items)]
        centre = _as_centre(rho0)
        self.items = None if items is None else check_items(items, len(centre))
        self._centre = np.array(extended.check_centre(centre, self.items))
        self._centre.flags.writeable = False
        self._n0 = None if n0 is None else check_amount(n0, "n0")
        self._eta = None if eta is None else check_amount(eta, "eta")
        self.seen: MeanRanks | None = None

    @property
    def rho0(self) -> np.ndarray:
        """The centre. That of an ``eta`` prior moves with updates only in `at`."""
        if self.seen is None or self._n0 is None:
            return self._centre
        return self._updated_centre(self._n0, self.seen.n_assessors)

    @property
    def n0(self) -> float | None:
        """The strength as a number of assessors, those of any updates included."""
        if self.seen is None or self._n0 is None:
            return self._n0
        return self._n0 + self.seen.n_assessors

    @property
    def eta(self) -> float | None:
        """The strength as a fixed precision."""
        return self._eta

    @property
    def n_items(self) -> int:
        """The number of items."""
        return len(self._centre)

    @property
    def initial(self) -> Self:
        """The prior before any update."""
        return self._having_seen(None)

    @property
    def needs_theta(self) -> bool:
        """Whether what the prior implies depends on how much assessors agree."""
        return self.seen is not None or bool(self._n0 and np.ptp(self._centre) > 0)

    def reorder(self, items: ItemNames) -> Self:
        """The same prior with its items in another order. Unnamed items take the names given."""
        items = check_items(items)
        if self.items is None and len(items) != self.n_items:
            raise RankingError(
                f"The prior ranks {self.n_items} items, but there are {len(items)}. "
                "Give it a rank for each item."
            )
        order = match_items(self.items or items, items)
        prior = type(self)(self._centre[order], n0=self._n0, eta=self._eta, items=items)
        if self.seen is not None:
            mean_ranks = np.asarray(self.seen.mean_ranks)[order]
            prior.seen = MeanRanks(mean_ranks, self.seen.n_assessors, items)
        return prior

    def at(self, theta: float | None = None, *, agreement: float | None = None) -> Self:
        """The prior with a fixed ``eta``, given how much assessors agree.

        Parameters
        ----------
        theta : float
            The assessors' precision.
        agreement : float
            In its place: the rank correlation expected between an assessor and the consensus,
            from 0 (random answers) to just under 1.
        """
        if (theta is None) == (agreement is None):
            raise RankingError("Give one of theta= and agreement=.")
        if agreement is not None:
            theta = theta_for_agreement(agreement, self.n_items)
        theta = check_amount(theta, "theta")
        eta = theta * self._n0 if self._n0 is not None else self._eta
        assert eta is not None
        centre = self.rho0
        if self.seen is not None and theta > 0:
            data_precision = theta * self.seen.n_assessors
            centre = self._updated_centre(eta, data_precision)
            eta += data_precision
        return type(self)(centre, eta=eta, items=self.items)

    @functools.cached_property
    def rank_probabilities(self) -> "xr.DataArray":
        """P(the item has the rank), with dims (item, rank)."""
        return labelled_table(prior_rank_probabilities(self._precision, self.rho0), self.items)

    @functools.cached_property
    def pairwise_probabilities(self) -> "xr.DataArray":
        """P(the item is ranked above the other), with dims (item, other)."""
        table = extended.extended_pairwise_probabilities(self._precision, self.rho0)
        return labelled_table(table, self.items, "other")

    @property
    def mode(self) -> np.ndarray:
        """The most probable ranking. Ties go to the item listed first."""
        is_uniform = self._precision == 0
        return np.arange(1, self.n_items + 1) if is_uniform else rank_of(self.rho0)

    def probability(self, rankings: np.ndarray) -> np.ndarray:
        """The probability of each whole ranking along the last axis."""
        log_z, *_ = extended.extended_moments(self._precision, self.rho0)
        return np.exp(-self._precision * ((rankings - self.rho0) ** 2).sum(axis=-1) - log_z)

    def draw(self, size: int, random_seed: Seed = None) -> np.ndarray:
        """Independent rankings, of shape (size, n_items)."""
        if not isinstance(size, numbers.Integral) or size < 1:
            raise RankingError(f"The number of draws is a whole number from 1, not {size!r}.")
        rng = np.random.default_rng(random_seed)
        return extended.draw_extended(rng, self._precision, self.rho0, size)

    def to_json(self) -> str:
        """The prior as readable, versioned JSON."""
        seen = None
        if self.seen is not None:
            seen = prior_file.SavedUpdates(
                n_assessors=self.seen.n_assessors, mean_ranks=self.seen.mean_ranks
            )
        saved = prior_file.SavedPrior(
            items=self.items, rho0=self._centre, n0=self._n0, eta=self._eta, seen=seen
        )
        return prior_file.to_json(saved)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote, in this release or an earlier one."""
        saved = prior_file.from_json(text)
        try:
            prior = cls(saved.rho0, n0=saved.n0, eta=saved.eta, items=saved.items)
            if saved.seen is not None:
                prior.seen = MeanRanks(saved.seen.mean_ranks, saved.seen.n_assessors, prior._labels)
        except (TypeError, ValueError, OverflowError) as error:
            raise prior_file.damaged(str(error).rstrip(".")) from None
        return prior

    def update(self, data: Rankings | MeanRanks | TableLike) -> Self:
        """The prior after seeing complete rankings, or their ``MeanRanks``.

        It keeps all that they say about the consensus and theta, so fitting later data with it
        gives the posterior of all the data at once. Data with survey weights count for their
        effective sample size, as in ``Rankings.concat``.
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
        batch = MeanRanks(np.asarray(data.mean_ranks), data.effective_size, data.items)
        batches = [batch.reorder(prior.items)]
        if prior.seen is not None:
            batches.append(prior.seen)
        mean_ranks, n_assessors = pool_batches(batches)
        return prior._having_seen(MeanRanks(mean_ranks, n_assessors, prior.items))

    def to_pymc(
        self,
        name: str = "rho",
        *,
        theta: "TensorLike | None" = None,
        dims: str | Sequence[str] | None = None,
    ) -> "TensorVariable":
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
                model.add_coord(item_dim, self._labels)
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
    ) -> "xr.DataTree":
        """Independent draws of ``rho``, in the ``prior`` group of a DataTree."""
        import xarray as xr

        law = self if theta is None else self.at(theta)
        rankings = law.draw(draws, random_seed)
        items = pd.Index(self._labels)
        coords = {"chain": [0], "draw": np.arange(draws), "item": items}
        group = xr.Dataset({"rho": (tuple(coords), rankings[None])}, coords=coords)
        return xr.DataTree.from_dict({"prior": group})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the prior as JSON, which every later release can `load`."""
        Path(path).write_bytes(self.to_json().encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a prior that `save` wrote."""
        return cls.from_json(prior_file.read_bytes(path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConsensusPrior) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        ranks = [f"{rank:.4g}" for rank in self.rho0]
        if self.items is not None:
            ranks = [f"{item!r}: {rank}" for item, rank in zip(self.items, ranks, strict=True)]
        if len(ranks) > _MOST_RANKS_SHOWN:
            ranks = [*ranks[:_MOST_RANKS_SHOWN], "..."]
        listed = ", ".join(ranks)
        centre = f"[{listed}]" if self.items is None else f"{{{listed}}}"
        strength = f"eta={self.eta:.4g}" if self.n0 is None else f"n0={self.n0:.10g}"
        text = f"ConsensusPrior({centre}, {strength})"
        if self.seen is not None:
            text += f", having seen {count_assessors(self.seen)}"
        if self.statements is not None:
            text += "\n" + self.statements.to_string(
                float_format="{:.3f}".format, index_names=False
            )
        return text

    @property
    def _labels(self) -> tuple[Label, ...]:
        """The items' names, or else 1..n."""
        return self.items or tuple(range(1, self.n_items + 1))

    @property
    def _precision(self) -> float:
        """The eta of the law, which must not depend on theta."""
        if self.needs_theta:
            raise RankingError(
                "This prior's strength is counted in assessors, so what it implies depends on how "
                "much they agree. Pass theta=, or use prior.at(agreement=0.6) with the rank "
                "correlation that you expect between an assessor and the consensus."
            )
        return self._eta or 0.0

    def _updated_centre(self, prior_weight: float, data_weight: float) -> np.ndarray:
        """The conjugate update: a weighted mean of the first centre and the mean ranks seen."""
        assert self.seen is not None
        total = prior_weight * self._centre + data_weight * np.asarray(self.seen.mean_ranks)
        return total / (prior_weight + data_weight)

    def _having_seen(self, seen: MeanRanks | None) -> Self:
        prior = type(self)(self._centre, n0=self._n0, eta=self._eta, items=self.items)
        prior.seen = seen
        return prior


def _as_centre(rho0: object) -> np.ndarray:
    try:
        centre = np.array(rho0, dtype=float)
    except (TypeError, ValueError):
        raise RankingError(
            "rho0 holds a rank for each item, as numbers. For names listed from best to "
            "worst, use elicit.from_ranking."
        ) from None
    if centre.ndim != 1:
        raise RankingError(f"rho0 is one rank for each item, but has shape {centre.shape}.")
    return centre
