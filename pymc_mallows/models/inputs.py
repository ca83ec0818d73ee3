"""The arguments that ``build_model``, ``fit`` and ``exact_posterior`` share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.logprob.utils import ParameterValueError
from pytensor.compile.mode import Mode
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RNGConsumerOp

from pymc_mallows.data import MeanRanks, Rankings, as_rankings
from pymc_mallows.data.items import Label
from pymc_mallows.data.storage import observed_table
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.extended import is_vertex
from pymc_mallows.summaries.fits import FIT_FORMAT

type Data = Rankings | MeanRanks
type ThetaPrior = str | pt.TensorVariable

INTERPRETED = Mode(linker="py", optimizer=None)
_CHOICES = 'Choose "jeffreys", "zstar" or a distribution such as pm.Gamma.dist(2, 10).'


def as_data(data: Any) -> Data:
    """``MeanRanks`` as they are, and anything else as ``Rankings``."""
    return data if isinstance(data, MeanRanks) else as_rankings(data)


def match_prior[P: ConsensusPrior](prior: P | None, items: Sequence[Label]) -> P | None:
    """The prior with the data's items, in their order."""
    if prior is None:
        return None
    if not isinstance(prior, ConsensusPrior):
        raise RankingError(
            f"prior must be a ConsensusPrior or None, not a {type(prior).__name__}. Build one "
            "with pmm.elicit, or with pmm.ConsensusPrior(rho0, n0=...)."
        )
    try:
        return prior.reorder(items)
    except RankingError as error:
        raise RankingError(f"The prior does not match the data. {error}") from None


def check_theta_prior(theta_prior: Any, prior: ConsensusPrior | None) -> ThetaPrior:
    """``"jeffreys"``, ``"zstar"``, or a fixed PyMC distribution of one positive number."""
    if isinstance(theta_prior, str):
        name = theta_prior.lower()
        if name not in ("jeffreys", "zstar"):
            raise RankingError(f"Unknown theta_prior {theta_prior!r}. {_CHOICES}")
        if name == "zstar" and prior is not None and prior.n0 is None:
            raise RankingError(
                'theta_prior="zstar" needs a prior whose strength is n0, but this one has a fixed '
                'eta. Use theta_prior="jeffreys", or state the prior with n0.'
            )
        return name
    if not (isinstance(theta_prior, pt.TensorVariable) and _is_random(theta_prior)):
        raise RankingError(f"theta_prior cannot be a {type(theta_prior).__name__}. {_CHOICES}")
    if theta_prior.ndim or not theta_prior.dtype.startswith("float"):
        raise RankingError(f"theta_prior must be continuous, and for one number. {_CHOICES}")
    model = pm.Model.get_context(error_if_none=False)
    if theta_prior.name is not None or (model is not None and theta_prior in model.basic_RVs):
        raise RankingError(
            f"theta_prior is a variable of a model. Make it with .dist(). {_CHOICES}"
        )
    if np.isfinite(log_density(theta_prior)(-np.logspace(-12, 3, 16))).any():
        raise RankingError(
            "theta_prior allows negative values, but theta is 0 or more. Use a distribution of "
            "positive numbers, such as pm.Gamma.dist or pm.TruncatedNormal.dist(..., lower=0)."
        )
    return theta_prior


@functools.lru_cache(maxsize=4)
def log_density(distribution: pt.TensorVariable) -> Callable[[np.ndarray], np.ndarray]:
    """The log density of a PyMC distribution, as a NumPy function that compiles nothing."""
    theta = pt.dvector("theta")
    try:
        logp = pm.logp(distribution, theta, warn_rvs=False)
    except NotImplementedError:
        raise RankingError(f"PyMC knows no density for theta_prior. {_CHOICES}") from None
    if any(node.owner and isinstance(node.owner.op, RNGConsumerOp) for node in ancestors([logp])):
        raise RankingError(
            "The parameters of theta_prior must be fixed numbers. For a hierarchical prior, write "
            "the model in PyMC with pmm.Mallows."
        )
    function = pytensor.function([theta], logp, mode=INTERPRETED, on_unused_input="ignore")

    def evaluate(values: np.ndarray) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):
                return np.fmax(function(values), -np.inf)
        except ParameterValueError as error:
            cause = str(error).splitlines()[0]
            raise RankingError(f"The parameters of theta_prior must meet: {cause}.") from None

    return evaluate


def is_proper(theta_prior: ThetaPrior, prior: ConsensusPrior | None) -> bool:
    """Whether the prior on theta, before any update, has a finite mass."""
    if not isinstance(theta_prior, str):
        far, farther = log_density(theta_prior)(np.array([1e15, 1e16]))
        return bool(farther == -np.inf or farther - far < -np.log(10) - 1e-9)
    if theta_prior == "zstar":
        return prior is not None and bool(prior.initial.n0) and not is_vertex(prior.initial.rho0)
    return True


def check_posterior(data: Data, prior: ConsensusPrior | None, theta_prior: ThetaPrior) -> None:
    """Refuse an improper prior on theta if nothing in the data keeps theta finite."""
    if not is_proper(theta_prior, prior) and _can_be_unanimous(data, prior):
        raise RankingError(
            "The posterior is improper: one ranking explains every answer, so nothing keeps theta "
            'finite, and its prior does not either. Use theta_prior="jeffreys" or another proper '
            "prior."
        )


def record_inputs(
    idata: xr.DataTree, data: Data, prior: ConsensusPrior | None, distance: str
) -> None:
    """Store with the draws what summaries, plots and checks read back."""
    if isinstance(data, MeanRanks):
        stored = xr.Dataset({"mean_ranks": data.mean_ranks, "n_assessors": data.n_assessors})
    else:
        stored = data.to_dataset()
        # PyMC's own table has a row for each distinct answer if that is what it sampled from.
        own = idata.children.get("observed_data")
        if own is None or "answer" in own.dims:
            attrs = {} if own is None else own.attrs
            idata["observed_data"] = xr.DataTree(observed_table(data).assign_attrs(attrs))
    idata["rankings"] = xr.DataTree(stored)
    idata.attrs["fit_format"], idata.attrs["distance"] = FIT_FORMAT, distance
    if prior is not None:
        idata.attrs["consensus_prior"] = prior.to_json()


def _is_random(variable: pt.TensorVariable) -> bool:
    return variable.owner is not None and any(
        node.owner and isinstance(node.owner.op, RNGConsumerOp | pm.SymbolicRandomVariable)
        for node in ancestors([variable])
    )


def _can_be_unanimous(data: Data, prior: ConsensusPrior | None) -> bool:
    """Whether one ranking agrees with every answer and is a mode of an ``n0`` prior."""
    n, pairs = data.n_items, np.empty((0, 2), int)
    low: list[np.ndarray] = [np.ones(n)]
    high: list[np.ndarray] = [np.full(n, n)]
    for part in (data, None if prior is None else prior.seen):
        if isinstance(part, MeanRanks):
            ranks = part.mean_ranks.to_numpy()
            if not is_vertex(ranks):
                return False
            low, high = [*low, ranks.round()], [*high, ranks.round()]
        elif part is not None:
            low, high = [*low, part.answers.low.max(axis=0)], [*high, part.answers.high.min(axis=0)]
            if not part.has_cycles:  # or else the model can put any comparison down to a mistake
                pairs = part.answers.pairs
    if prior is not None and prior.initial.n0:
        rho0 = prior.initial.rho0
        low.append(np.sort(rho0).searchsorted(rho0, "left") + 1)
        high.append(np.sort(rho0).searchsorted(rho0, "right"))
    return _has_ranking(np.max(low, axis=0), np.min(high, axis=0), pairs)


def _has_ranking(low: np.ndarray, high: np.ndarray, pairs: np.ndarray) -> bool:
    """Whether a ranking meets the bounds and the pairs: the earliest deadline goes first."""
    above = np.zeros((len(low), len(low)), bool)
    above[pairs[:, 0], pairs[:, 1]] = True
    for _ in range(len(low) if len(pairs) else 0):  # a winner is due before its losers
        due = np.minimum(high, np.where(above, high - 1, np.inf).min(axis=1))
        if (due == high).all():
            break
        high = due
    waiting, unranked = above.sum(axis=0), np.ones(len(low), bool)
    for rank in range(1, len(low) + 1):
        deadlines = np.where(unranked & (waiting == 0) & (low <= rank), high, np.inf)
        item = deadlines.argmin()
        if not rank <= deadlines[item] < np.inf:
            return False
        unranked[item], waiting = False, waiting - above[item]
    return True
