"""LOO results whose stacking weights ``arviz.compare`` can compute, however small the terms are.

``arviz.compare`` takes ``exp(elpd_i)`` as it is. Below about -745 that is 0, as for a ranking of
200 items or an outlier, and every model then gets the same weight. A number added to an assessor's
term in all the models changes neither the weights nor the differences, but which number will do
depends on the other models. ``arviz.compare`` works on a deep copy of its dictionary, and that is
where a result learns of the others. Only the copies that ArviZ makes are shifted.
"""

import copy
import dataclasses
import traceback
import warnings
from typing import Any, Self

import numpy as np
import xarray as xr
from arviz_stats.utils import ELPDData, ELPDDataLOO

_SAFE_EXPONENT = 600.0  # exp of it, and of its negative, is far inside the range of a float


class StackableLOO(ELPDDataLOO):
    """ArviZ's result of PSIS-LOO, for terms of any size."""

    _terms: xr.DataArray | None
    _copied_with: dict[object, object] | None = None  # the dictionary that ArviZ compares

    @classmethod
    def from_arviz(cls, result: ELPDDataLOO) -> Self:
        fields = dataclasses.fields(result)
        return cls(**{field.name: getattr(result, field.name) for field in fields})

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # The first entry is the copy of the outermost container, which is still being filled.
        container = next(iter(memo.values()), None)
        copied = type(self).__new__(type(self))
        memo[id(self)] = copied
        copied.__dict__.update(copy.deepcopy(vars(self) | {"_copied_with": None}, memo))
        if isinstance(container, dict) and _is_called_by_arviz():
            copied._copied_with = container
        return copied

    @property
    def elpd_i(self) -> xr.DataArray | None:
        if self._terms is None or self._copied_with is None:
            return self._terms
        results = list(self._copied_with.values())
        best = _best_terms(results, self._terms.shape)
        if best is None or best.min() > -_SAFE_EXPONENT or not np.isfinite(best).all():
            return self._terms
        if not all(isinstance(result, StackableLOO) for result in results):
            warnings.warn(
                "Some answers are so improbable that ArviZ's stacking weights can underflow. "
                "Compute the result of every model with pmm.loo.",
                stacklevel=2,
            )
            return self._terms
        return self._terms + _shifts(best)

    @elpd_i.setter
    def elpd_i(self, terms: xr.DataArray | None) -> None:
        self._terms = terms


def _best_terms(results: list[Any], shape: tuple[int, ...]) -> np.ndarray | None:
    """Each assessor's highest term, if these are several results for the same assessors."""
    if len(results) < 2 or not all(isinstance(result, ELPDData) for result in results):
        return None
    terms = [each._terms if isinstance(each, StackableLOO) else each.elpd_i for each in results]
    if any(each is None or each.shape != shape for each in terms):
        return None
    return np.array(terms).max(axis=0)


def _is_called_by_arviz() -> bool:
    """A user's own deep copy of a dictionary of results must keep their terms."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("arviz_stats.") for module in modules)


def _shifts(best: np.ndarray) -> np.ndarray:
    """What to add to each assessor's terms, so that the best of them has a safe exponential.

    It is the same for all where their range allows, because the standard errors of
    ``method="BB-pseudo-BMA"`` come from the spread of the terms.
    """
    centred = best - (best.min() + best.max()) / 2
    return centred.clip(-_SAFE_EXPONENT, _SAFE_EXPONENT) - best
