"""Posterior draws of the complete rankings behind a fit's answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.distributions.incomplete import AnswersRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import Seed
from pymc_mallows.families.mallows.incomplete import Marginal
from pymc_mallows.summaries.fits import SampledLaw
from pymc_mallows.summaries.fitted_answers import (
    FittedAnswers,
    Parameters,
    from_draws,
    from_model,
    observed_answers,
)
from pymc_mallows.summaries.subsets import (
    check_all_parameters,
    find_model,
    is_result_of_fit,
    missing_model,
)

MOST_CELLS = 250_000_000  # of a result
_BLOCK = 2**22  # ranks drawn at once


class Completions:
    """Draws for each case: a set of assessors with the same answer and the same parameters."""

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
        model = find_model(idata, model)
        if model is None:
            self._fitted = _read_fit(idata, data)
        else:
            self._fitted = _read_model(idata, model, var_name, data)
        self.items = self._fitted.items
        labels = self._fitted.assessors
        answer = self._fitted.answer_index

        self._single = assessors is not None and np.ndim(assessors) == 0
        rows = np.arange(len(labels))
        if assessors is not None:
            wanted = [assessors] if self._single else list(assessors)
            rows = labels.get_indexer(pd.Index(wanted))
            if not len(rows) or (rows < 0).any():
                missing = repr(wanted[rows.argmin()]) if len(rows) else "in the list"
                raise RankingError(f"There is no assessor {missing}. See data.assessors.")
        self._labels = labels[rows]
        keys = answer[rows] if self._fitted.shared else rows
        _, first, self._case = np.unique(keys, return_index=True, return_inverse=True)
        self._rows = rows[first]
        # Only these answers need a lattice.
        used, self.answer = np.unique(answer[self._rows], return_inverse=True)
        whole = self._fitted.marginal
        self.marginal = Marginal(whole.answers.select(used), whole.distance, whole.mistakes)

    def __iter__(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Some of the cases, and some of their rankings with the axes (draw, case, item)."""
        n_items, size = len(self.items), len(self.answer)
        width = min(size, _BLOCK // n_items)
        for draws in np.array_split(
            np.arange(self._draws), min(-(-self._draws * width * n_items // _BLOCK), self._draws)
        ):
            chosen = draws * self._fitted.n_draws // self._draws
            params = self._fitted.parameters(chosen, self._rows)
            for start in range(0, size, width):
                cases = slice(start, start + width)
                own = [x if x.shape[1] == 1 else x[:, cases] for x in params]
                yield cases, self._draw(Parameters(*own), self.answer[cases])

    def _draw(self, params: Parameters[np.ndarray], answer: np.ndarray) -> np.ndarray:
        """Draw a cluster given each answer, and then a ranking given both."""
        rho, theta, mistake, weights = params
        if weights.shape[-1] > 1:
            odds = self.marginal.probabilities(rho, theta, mistake, answer[:, None]).log
            with np.errstate(divide="ignore"):
                odds = odds + np.log(weights)
            cluster = (odds + self._rng.gumbel(size=odds.shape)).argmax(axis=2, keepdims=True)
            rho = np.take_along_axis(rho, cluster[..., None], axis=2)
            theta = np.take_along_axis(theta, cluster, axis=2)
        return self.marginal.draw(self._rng, rho[:, :, 0], theta[:, :, 0], mistake[:, :, 0], answer)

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


def _read_fit(idata: xr.DataTree, data: Any) -> FittedAnswers:
    if not is_result_of_fit(idata):
        raise missing_model()
    check_all_parameters(idata)
    law = SampledLaw(idata, "rho")
    data = law.data if data is None else as_rankings(data)
    if not isinstance(data, Rankings):
        raise RankingError("This fit saw only mean ranks. Pass the answers as data=.")
    return from_draws(law, data, idata.attrs["distance"])


def _read_model(
    idata: xr.DataTree, model: pm.Model, var_name: str | None, data: Any
) -> FittedAnswers:
    if data is not None:
        raise RankingError("data= needs a result of fit, and no model=.")
    found = observed_answers(model)
    chosen = [rv for rv in found if var_name in (None, rv.name)]
    if len(chosen) > 1:  # complete rankings leave nothing to predict
        chosen = [rv for rv in chosen if isinstance(rv.owner.op, AnswersRV)]
    if len(chosen) != 1:
        raise RankingError(
            "The model needs one Mallows or MallowsMixture variable with complete or incomplete "
            f"answers, or var_name= to choose one. It has {[rv.name for rv in found]}."
        )
    return from_model(idata, model, chosen[0])
