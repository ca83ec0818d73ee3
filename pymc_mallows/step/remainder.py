"""Terms that depend on a consensus in some other way, such as a potential or a regression."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable

from pymc_mallows.errors import RankingError
from pymc_mallows.step.graph import ModelGraph, plain
from pymc_mallows.step.inputs import Point, PointFunction

_SEARCH = 20_000  # attempts to find a ranking that the terms allow


class Remainder:
    """Accepts a run of the chain on the ratio of these terms.

    The run is reversible for all the other terms, so their ratio cancels against the proposal's.
    """

    def __init__(
        self, graph: ModelGraph, terms: list[Variable], compile_kwargs: dict[str, Any]
    ) -> None:
        logps = graph.model.logp(terms, sum=False)
        self._logp = PointFunction([pt.add(0.0, *(plain(t).sum() for t in logps))], compile_kwargs)
        self._names = ", ".join(repr(term.name) for term in terms)

    def logp(self, point: Point) -> float:
        return float(self._logp(point)[0])

    def test_runs(
        self,
        view: Point,
        propose: Callable[[int], bool],
        changed: list[np.ndarray],
        thresholds: np.ndarray,
    ) -> float:
        """Make a run for each (row, test) threshold, and undo it if logp gains less than that.

        ``propose(row)`` says whether it moved the consensus, which ``view`` shows. It may change
        only the arrays in ``changed``. Returns the share of the runs that were kept.
        """
        current = self.logp(view)
        kept = 0
        for (row, _), threshold in np.ndenumerate(thresholds):
            before = [array.copy() for array in changed]
            proposed = self.logp(view) if propose(row) else current
            if proposed - current > threshold:
                current = proposed
                kept += 1
            else:
                for array, old in zip(changed, before, strict=True):
                    array[...] = old
        return kept / thresholds.size

    def find_support(self, point: Point, name: str, rng: np.random.Generator) -> None:
        """Shuffle the point's consensus until a hard constraint holds."""
        for _ in range(_SEARCH):
            if self.logp(point) > -np.inf:
                return
            point[name] = rng.permuted(point[name], axis=-1)
        raise RankingError(
            f"The logp of {self._names} is -inf or NaN at every ranking tried. "
            "Check their data, or give pm.sample a valid ranking in initvals."
        )
