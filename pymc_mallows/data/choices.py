"""Refusals that some further keywords may settle."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pymc_mallows.errors import RankingError

type Keywords = Mapping[str, Any]


class Choice(NamedTuple):
    """Keywords of ``read_rankings``, and when they are the right ones."""

    keywords: Keywords
    meaning: str = ""


class ChoiceNeeded(RankingError):
    """A refusal whose cause is apart from its ways out, so that those can be tried first.

    ``read_rankings`` shows the cause, and those of the choices that read the file. The
    constructors of ``Rankings`` show the cause and ``advice``.
    """

    def __init__(self, cause: str, choices: Iterable[Choice] = (), advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause
        self.choices = list(choices)


AS_SCORES = (
    Choice({"layout": "scores", "higher_is_better": False}, "if a lower number is better"),
    Choice({"layout": "scores", "higher_is_better": True}, "if a higher number is better"),
)

MEANINGS_OF_UNRANKED = (
    Choice({"unranked": "below"}, "if the items that an answer omits come lower"),
    Choice({"unranked": "unseen"}, "if only the ranked items were compared"),
)
