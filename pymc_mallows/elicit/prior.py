"""An expert's prior on the consensus."""

import functools
import json
import math
import numbers
import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from pymc_mallows.data import MeanRanks, as_rankings
from pymc_mallows.data.items import check_items, match_items
from pymc_mallows.data.mean_ranks import pool_batches
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw, Seed, label, rank_of
from pymc_mallows.families.mallows import extended
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended.centre import sorted_centre
from pymc_mallows.families.mallows.extended.saddle import balance
from pymc_mallows.numerics.checks import check_amount

FORMAT, VERSION = "pymc-mallows consensus prior", 1


_LARGEST_FILE = 10_000_000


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
        items: Sequence[Hashable] | None = None,
    ) -> None:
        if (n0 is None) == (eta is None):
            raise RankingError(
                "Give the prior's strength in one way: n0=, the number of assessors that the "
                "expert is worth, or eta=, a fixed precision."
            )
        if isinstance(rho0, Mapping | pd.Series):
            names, values = list(rho0.keys()), [value for _, value in rho0.items()]
            items = names if items is None else items
            rho0 = [values[i] for i in match_items(check_items(names, len(names)), tuple(items))]
        try:
            centre = np.array(rho0, dtype=float)
        except (TypeError, ValueError):
            raise RankingError(
                "rho0 holds a rank for each item, as numbers. For names listed from best to "
                "worst, use elicit.from_ranking."
            ) from None
        if centre.ndim != 1:
            raise RankingError(f"rho0 is one rank for each item, but has shape {centre.shape}.")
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
        return self._blend(self._n0, self.seen.n_assessors)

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
        return len(self._centre)

    @property
    def initial(self) -> Self:
        """The prior before any update."""
        return self._having_seen(None)

    @property
    def needs_theta(self) -> bool:
        """Whether what the prior implies depends on how much assessors agree."""
        return self.seen is not None or bool(self._n0 and np.ptp(self._centre) > 0)

    def reorder(self, items: Sequence[Hashable]) -> Self:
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
        own = theta * self._n0 if self._n0 is not None else self._eta
        assert own is not None
        learnt = theta * self.seen.n_assessors if self.seen is not None else 0.0
        centre = self._blend(own, learnt) if learnt else self.rho0
        return type(self)(centre, eta=own + learnt, items=self.items)

    @functools.cached_property
    def rank_probabilities(self) -> xr.DataArray:
        """P(the item has the rank), with dims (item, rank)."""
        table = _wide_rank_probabilities(self._precision, self.rho0)
        if table is None:
            table = extended.extended_rank_probabilities(self._precision, self.rho0)
        return label(table, self.items)

    @functools.cached_property
    def pairwise_probabilities(self) -> xr.DataArray:
        """P(the item is ranked above the other), with dims (item, other)."""
        table = extended.extended_pairwise_probabilities(self._precision, self.rho0)
        return label(table, self.items, "other")

    @property
    def mode(self) -> np.ndarray:
        return rank_of(self.rho0 * (self._precision > 0))

    def probability(self, rankings: np.ndarray) -> np.ndarray:
        log_z = extended.extended_moments(self._precision, self.rho0)[0]
        return np.exp(-self._precision * ((rankings - self.rho0) ** 2).sum(axis=-1) - log_z)

    def draw(self, size: int, random_seed: Seed = None) -> np.ndarray:
        """Independent rankings, of shape (size, n_items)."""
        if not isinstance(size, numbers.Integral) or size < 1:
            raise RankingError(f"The number of draws is a whole number from 1, not {size!r}.")
        rng = np.random.default_rng(random_seed)
        return extended.draw_extended(rng, self._precision, self.rho0, size)

    def to_json(self) -> str:
        """The prior as readable, versioned JSON."""
        record: dict[str, Any] = {"format": FORMAT, "version": VERSION}
        record |= {"eta": self._eta} if self._n0 is None else {"n0": self._n0}
        record |= {"items": self.items, "rho0": self._centre}
        if self.seen is not None:
            record["seen_assessors"] = self.seen.n_assessors
            record["seen_mean_ranks"] = np.asarray(self.seen.mean_ranks)
        lines = [
            f'  "{key}": {json.dumps(value, ensure_ascii=False, default=_plain)}'
            for key, value in record.items()
        ]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read what `to_json` wrote, in this release or an earlier one."""
        record = _read_record(text)
        try:
            items = record["items"]
            prior = cls(record["rho0"], n0=record.get("n0"), eta=record.get("eta"), items=items)
            if "seen_assessors" in record or "seen_mean_ranks" in record:
                names = prior.items or tuple(range(1, prior.n_items + 1))
                prior.seen = MeanRanks(record["seen_mean_ranks"], record["seen_assessors"], names)
        except KeyError as error:
            raise _damaged(f"it lacks {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise _damaged(str(error).rstrip(".")) from None
        return prior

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

    @property
    def _precision(self) -> float:
        if self.needs_theta:
            raise RankingError(
                "This prior's strength is counted in assessors, so what it implies depends on how "
                "much they agree. Pass theta=, or use prior.at(agreement=0.6) with the rank "
                "correlation that you expect between an assessor and the consensus."
            )
        return self._eta or 0.0

    def _blend(self, own: float, learnt: float) -> np.ndarray:
        assert self.seen is not None
        return (own * self._centre + learnt * np.asarray(self.seen.mean_ranks)) / (own + learnt)

    def _having_seen(self, seen: MeanRanks | None) -> Self:
        prior = type(self)(self._centre, n0=self._n0, eta=self._eta, items=self.items)
        prior.seen = seen
        return prior


def _wide_rank_probabilities(eta: float, rho0: np.ndarray) -> np.ndarray | None:
    """The doubly stochastic scaling of the weights, where it is better and quicker than sampling.

    Its cumulative probabilities are off by about an eighth of its largest entry. Sampled ones are
    off by up to 0.02 where many items are each spread over many ranks.
    """
    centre = sorted_centre(rho0)
    if len(centre.values) <= 200:
        return None
    matrix = balance(centre, eta).matrix
    return matrix.T[centre.group] if matrix.max() <= 0.1 else None


def theta_for_agreement(agreement: float, n_items: int) -> float:
    """The theta at which an assessor's expected rank correlation with the consensus is given."""
    from scipy.optimize import brentq

    if check_amount(agreement, "agreement") >= 1:
        raise RankingError(f"agreement is a rank correlation from 0 to under 1, not {agreement}.")
    if agreement < 1e-6:
        return 0.0
    mean = get_distance("spearman").normaliser(n_items).mean
    target = (1 - agreement) * n_items * (n_items**2 - 1) / 6
    return math.exp(brentq(lambda log_theta: float(mean(math.exp(log_theta))) - target, -40, 3.9))


_KEYS = {"format", "version", "n0", "eta", "items", "rho0", "seen_assessors", "seen_mean_ranks"}


def _read_record(text: str | bytes) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(f"it is not JSON ({error})") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise _damaged(f'its "format" is not "{FORMAT}"')
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise _damaged(f'its "version" is {version!r}')
    if version > VERSION:
        raise RankingError(
            f"The prior was saved by a newer release (format version {version}; this one reads up "
            f"to {VERSION}). Upgrade pymc-mallows to open it."
        )
    if unknown := sorted(set(record) - _KEYS):
        raise _damaged(f"it has the unknown entries {unknown}")
    return record


def _damaged(cause: str) -> RankingError:
    return RankingError(f"The saved prior is damaged: {cause}. Restore it, or save it again.")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise RankingError(f"The item name {value!r} cannot be saved. Use text or whole numbers.")
