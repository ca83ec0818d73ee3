"""What users may pass to the tests, and the checks of single arguments."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence

import pandas as pd
from numpy.typing import ArrayLike

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label
from pymc_mallows.errors import RankingError

type RankingsOrWins = Rankings | pd.DataFrame | ArrayLike
type Truth = RankingsOrWins | pd.Series | Mapping[Label, int]  # one ranking, or a tournament
type Rivals = Label | Iterable[Label]
type FunctionOrName = Callable[..., object] | str  # ``winner_test`` or "winner", and so on

MIN_PHI = 1e-9


def check_option[T: str](name: str, value: object, choices: Sequence[T]) -> T:
    """The value, if it is one of the choices."""
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise RankingError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_model(model: object) -> None:
    """Refuse a model that the tests do not have."""
    name = "model (the Mallows model of the tests is 'kendall')"
    check_option(name, model, ["kendall", "condorcet"])


def check_phi(phi: object, name: str = "phi") -> float:
    """A dispersion. 1 stands for the limit of pure noise."""
    if isinstance(phi, numbers.Real) and not isinstance(phi, bool) and MIN_PHI <= float(phi) <= 1:
        return float(phi)
    raise RankingError(
        f"{name} must be a number above 0 (at least {MIN_PHI:g}) and at most 1, not {phi!r}. "
        "Under the Kendall model it is exp(-theta)."
    )
