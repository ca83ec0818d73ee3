"""Refusing a posterior with infinite mass, along which a precision would drift for ever."""

from collections.abc import Sequence

import numpy as np

from pymc_mallows.errors import RankingError
from pymc_mallows.step.edges import Edges
from pymc_mallows.step.precisions import Slots

ESCAPED = 100  # a log precision that no data could support


def check_proper(slots: Slots, terms: Sequence[Edges]) -> None:
    """An improper prior stays so when one consensus is a nearest ranking to every term."""
    first = 0
    for precision in slots.sampled:
        used = [term for term in terms if term.use in precision.uses]
        if len(used) == len(precision.uses) and not any(term.varies for term in used):
            for entry in np.flatnonzero(precision.is_improper()).tolist():
                found = [term.agreed_points(first + entry) for term in used]
                rows, points = map(np.concatenate, zip(*found, strict=True))
                if all(_agree(points[rows == row]) for row in np.unique(rows)):
                    raise improper_posterior(precision.variable.name)
        first += precision.size


def _agree(points: np.ndarray) -> bool:
    return bool((np.diff(points[:, np.argsort(points.sum(axis=0))]) >= 0).all())


def check_escape(slots: Slots, slot: int, x: float) -> None:
    """Catch what cannot be seen beforehand, such as incomplete answers that all agree."""
    if x > ESCAPED:
        precision = [p for p in slots.sampled for _ in range(p.size)][slot]
        if precision.is_improper().any():
            raise improper_posterior(precision.variable.name)


def improper_posterior(name: str) -> RankingError:
    return RankingError(
        f"The posterior of {name!r} is improper: its prior is improper, and one "
        "ranking agrees with every assessor and with the prior on the consensus, so nothing bounds "
        "the precision. Use JeffreysPrecision, or another proper prior."
    )
