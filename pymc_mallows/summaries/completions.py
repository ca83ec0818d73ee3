"""Posterior draws of the complete rankings behind a fit's answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import xarray as xr
from pytensor.graph.traversal import ancestors

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.distributions.incomplete import IncompleteMallowsRV
from pymc_mallows.errors import RankingError
from pymc_mallows.permutations.distances import get_distance
from pymc_mallows.permutations.incomplete import Marginal
from pymc_mallows.summaries.fits import SampledLaw, draws_of
from pymc_mallows.summaries.law import Seed

MOST_CELLS = 250_000_000  # of a result
_BLOCK = 2**22  # ranks drawn at once


class Completions:
    """Assessors who are alike make up one case."""

    items: pd.Index
    marginal: Marginal
    answer: np.ndarray  # of each case

    def __init__(
        self,
        idata: xr.DataTree,
        assessors: Any,
        data: Any,
        model: pm.Model | None,
        var_name: str | None,
        draws: int,
        random_seed: Seed,
    ) -> None:
        if not isinstance(draws, int | np.integer) or draws < 1:
            raise RankingError(f"draws is a whole number from 1 up, not {draws!r}.")
        self._rng, self._draws = np.random.default_rng(random_seed), draws
        posterior = draws_of(idata).stack(sample=("chain", "draw")).transpose("sample", ...)
        self._posterior = posterior.isel(
            sample=np.arange(draws) * posterior.sizes["sample"] // draws
        )
        self._weights: np.ndarray | None = None
        if model is None and "rankings" in getattr(idata, "children", {}):
            labels, answer = self._read_fit(idata, data)
            self._shared = True
        else:
            labels, answer = self._read_model(model, var_name, data)

        self._single = assessors is not None and np.ndim(assessors) == 0
        rows = np.arange(len(labels))
        if assessors is not None:
            wanted = [assessors] if self._single else list(assessors)
            rows = labels.get_indexer(pd.Index(wanted))
            if not len(rows) or (rows < 0).any():
                missing = repr(wanted[rows.argmin()]) if len(rows) else "in the list"
                raise RankingError(f"There is no assessor {missing}. See data.assessors.")
        self._labels = labels[rows]
        keys = answer[rows] if self._shared else rows
        _, first, self._case = np.unique(keys, return_index=True, return_inverse=True)
        self._rows = rows[first]
        # Only these answers need a lattice.
        used, self.answer = np.unique(answer[self._rows], return_inverse=True)
        whole = self.marginal
        self.marginal = Marginal(whole.answers.select(used), whole.distance, whole.mistakes)

    def _read_fit(self, idata: xr.DataTree, data: Any) -> tuple[pd.Index, np.ndarray]:
        law, posterior = SampledLaw(idata, "rho"), self._posterior
        self.items = law.rho.indexes["item"]
        data = law.data if data is None else as_rankings(data)
        if not isinstance(data, Rankings):
            raise RankingError("This fit saw only mean ranks. Pass the answers as data=.")
        data, mistakes = data.reorder(self.items), "mistake" in posterior
        if data.has_cycles and not mistakes:
            raise RankingError("These pairs have a cycle, so they need fit(..., mistakes=True).")
        self.marginal = Marginal(data.answers, get_distance(idata.attrs["distance"]), mistakes)
        mistake = posterior["mistake"].values if mistakes else np.zeros(self._draws)
        # The second axis is that of the clusters, if there are any.
        self._params = [
            posterior["rho"].values.reshape(self._draws, -1, len(self.items)),
            posterior["theta"].values.reshape(self._draws, -1),
            mistake[:, None],
        ]
        if "weights" in posterior:
            self._weights = posterior["weights"].values
        return data.assessors, data.answer_index

    def _read_model(
        self, model: pm.Model | None, var_name: str | None, data: Any
    ) -> tuple[pd.Index, np.ndarray]:
        model = pm.Model.get_context(error_if_none=False) if model is None else model
        if model is None:
            raise RankingError("This is not a result of fit. Pass model=, or call inside it.")
        if data is not None:
            raise RankingError("data= needs a result of fit, and no model=.")
        found = [rv for rv in model.observed_RVs if isinstance(rv.owner.op, IncompleteMallowsRV)]
        if len(chosen := [rv for rv in found if var_name in (None, rv.name)]) != 1:
            raise RankingError(
                "The model needs one Mallows variable with incomplete answers, or var_name= to "
                f"choose one. It has {[rv.name for rv in found]}."
            )
        [rv] = chosen
        observed, params = rv.owner.op.observed, rv.owner.op.dist_params(rv.owner)
        parents = [x for x in ancestors(params, blockers=model.free_RVs) if x in model.free_RVs]
        if missing := [x.name for x in parents if x.name not in self._posterior]:
            raise RankingError(f"The fit lacks the draws of {missing}. Keep them when sampling.")
        evaluate = pytensor.function(parents, list(params), mode="FAST_COMPILE")
        values = [self._posterior[x.name].values for x in parents]
        self._evaluate = lambda draw: evaluate(*(x[draw] for x in values))
        self._shared = all(param.type.broadcastable[0] for param in params)
        self._params, self.marginal = [], observed.marginal

        dims = model.named_vars_to_dims.get(rv.name) or (None, None)
        labels, items = (model.coords.get(dim) for dim in dims)
        items = items or getattr(rv.tag, "item_names", None) or range(1, observed.shape[1] + 1)
        self.items = pd.Index(items)
        return pd.Index(labels or range(observed.shape[0])), observed.answer_index

    def __iter__(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Some of the cases, and some of their rankings with the axes (draw, case, item)."""
        n_items, size = len(self.items), len(self.answer)
        width = min(size, _BLOCK // n_items)
        for draws in np.array_split(
            np.arange(self._draws), min(-(-self._draws * width * n_items // _BLOCK), self._draws)
        ):
            params = [x[draws] for x in self._params] or self._parameters(draws)
            for start in range(0, size, width):
                cases = slice(start, start + width)
                own = params if self._shared else [x[:, cases] for x in params]
                rho, theta, mistake = self._in_cluster(draws, own, self.answer[cases])
                yield cases, self.marginal.draw(self._rng, rho, theta, mistake, self.answer[cases])

    def _parameters(self, draws: np.ndarray) -> list[np.ndarray]:
        def of_cases(value: np.ndarray) -> np.ndarray:
            return value if self._shared else value[self._rows % len(value)]

        rows = [list(map(of_cases, self._evaluate(draw))) for draw in draws]
        return list(map(np.array, zip(*rows, strict=True)))

    def _in_cluster(
        self, draws: np.ndarray, params: list[np.ndarray], answer: np.ndarray
    ) -> list[np.ndarray]:
        """Under a mixture, the parameters of a cluster drawn given each answer."""
        if self._weights is None:
            return params
        rho, theta, mistake = params
        at = rho[:, None], theta[:, None], mistake[:, None], answer[:, None]
        with np.errstate(divide="ignore"):
            odds = self.marginal.probabilities(*at).log + np.log(self._weights[draws, None])
        chosen = (
            np.arange(len(draws))[:, None],
            (odds + self._rng.gumbel(size=odds.shape)).argmax(2),
        )
        return [rho[chosen], theta[chosen], mistake]

    def check_size(self, cells: int) -> None:
        if len(self._labels) * cells > MOST_CELLS:
            raise RankingError(
                f"The result would have {len(self._labels) * cells:,} numbers, and the limit is "
                f"{MOST_CELLS:,}. Name fewer assessors."
            )

    def label(self, counts: np.ndarray, **last: np.ndarray) -> xr.DataArray:
        coords = {"assessor": self._labels.rename("assessor"), "item": self.items.rename("item")}
        table = xr.DataArray((counts / self._draws)[self._case], coords | last, name="probability")
        return table[0] if self._single else table
