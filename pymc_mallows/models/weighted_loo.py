"""LOO results of assessors who have survey weights, and what ``arviz.compare`` needs of them.

The elpd is the sum of each assessor's log predictive density times their effective weight.
``arviz.compare`` knows no weights, and no one list of terms is right for all that it computes. So
the copies that it makes (see ``stacking.py``) give it `linearised` terms, except for stacking,
which gets each assessor's terms in proportion to their weight.
"""

import inspect
from types import FrameType
from typing import Self

import arviz_stats
import numpy as np
import xarray as xr
from arviz_base import rcParams
from arviz_stats.utils import ELPDDataLOO

from pymc_mallows.errors import RankingError
from pymc_mallows.models.stacking import StackableLOO

_FEWEST_STACKED_ROWS = 10_000  # so that whole numbers of rows follow the weights closely


def linearised(densities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Terms whose plain sum is the weighted sum, and whose spread gives its standard error.

    The weights add up to a fixed total, so a large weight is no evidence in itself. Only its
    product with the distance from the weighted mean varies from one survey to the next.
    """
    total = densities @ weights
    return weights * (densities - total / weights.sum()) + total / len(weights)


class WeightedLOO(StackableLOO):
    """Its ``elpd_i`` are the ``densities`` times the ``weights``, and add up to the ``elpd``."""

    densities: np.ndarray  # (assessor,): the log predictive density of their answers
    weights: np.ndarray  # (assessor,): effective weights

    @classmethod
    def from_terms(cls, unweighted: ELPDDataLOO, p_i: np.ndarray, weights: np.ndarray) -> Self:
        """From the result that counts each assessor once."""
        result = cls.from_arviz(unweighted)
        result.densities = unweighted.elpd_i.values
        result.weights = weights
        result.elpd_i = unweighted.elpd_i * weights
        result.elpd = float(result.densities @ weights)
        result.se = float(np.sqrt(len(weights) * linearised(result.densities, weights).var()))
        result.p = float(p_i @ weights)
        return result

    @property
    def elpd_i(self) -> xr.DataArray | None:
        if self._terms is None or self._copied_with is None:
            return self._terms
        results = self._compared_results()
        frame = inspect.currentframe()
        if frame is not None and _is_stacking(frame.f_back):
            return xr.DataArray(self._terms_to_stack(results))
        return self._terms.copy(data=linearised(self.densities, self.weights))

    @elpd_i.setter
    def elpd_i(self, terms: xr.DataArray | None) -> None:
        self._terms = terms

    def _compared_results(self) -> list["WeightedLOO"]:
        assert self._copied_with is not None
        results = [
            each
            for each in self._copied_with.values()
            if isinstance(each, WeightedLOO)
            and each.weights.shape == self.weights.shape
            and np.allclose(each.weights, self.weights)
        ]
        if len(results) < len(self._copied_with):
            raise RankingError(
                "These results have different survey weights, so they score different "
                "populations. Fit every model to the same weighted data, and use pmm.loo on each."
            )
        return results

    def _terms_to_stack(self, results: list["WeightedLOO"]) -> np.ndarray:
        """A systematic sample by weight, less each assessor's best term so that none underflows."""
        densities = np.array([each.densities for each in results])
        best = densities.max(axis=0)
        order = np.lexsort(densities - best)  # among like neighbours, the roundings cancel
        cumulative = results[0].weights[order].cumsum()
        n_rows = max(len(order), _FEWEST_STACKED_ROWS)
        points = (np.arange(n_rows) + 0.5) / n_rows * cumulative[-1]
        return (self.densities - best)[order[cumulative.searchsorted(points)]]


def _is_stacking(caller: FrameType | None) -> bool:
    """``arviz.compare`` itself reads the terms for the weights. Its helpers read the others."""
    if caller is None or caller.f_code is not inspect.unwrap(arviz_stats.compare).__code__:
        return False
    method = caller.f_locals["method"] or rcParams["stats.ic_compare_method"]
    return method.lower() == "stacking"
