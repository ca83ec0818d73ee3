"""The cells of the study, and how many surveys each can afford.

Complete rankings have every population, size and distance, with all the items. Incomplete answers
have every population, size and kind, and the distances take turns like the squares of a
chessboard. For them, sushi and potato are cut to their first six columns.

Each score family has every population, size and kind.
"""

import itertools
from typing import NamedTuple

from tests.surveys import populations
from tests.surveys.answers import KINDS

SIZES = (12, 50, 500, 5000)
DISTANCES = ("spearman", "kendall")
SCORE_FAMILIES = ("plackett-luce", "thurstone")
LEAST_SIZE_WITH_TARGETS = 50

_SURVEYS = {"complete": 100, "top": 40, "subset": 24, "pair": 24}
_LATENT_SURVEYS = {500: 20, 5000: 15}
_SCORE_SURVEYS = {"plackett-luce": 50, "thurstone": 30}


class Cell(NamedTuple):
    population: str
    size: int
    kind: str
    model: str  # a Mallows distance, or a score family
    method: str = "auto"

    @property
    def name(self):
        return "-".join(map(str, self)).removesuffix("-auto")

    @property
    def family(self):
        return self.model if self.model in SCORE_FAMILIES else "mallows"

    @property
    def has_targets(self):
        return self.size >= LEAST_SIZE_WITH_TARGETS

    @property
    def n_surveys(self):
        if self.method == "latent":
            return _LATENT_SURVEYS[self.size]
        count = _SURVEYS[self.kind] if self.family == "mallows" else _SCORE_SURVEYS[self.family]
        return count if self.has_targets else count // 2


# With six items `fit` prefers exact sums, so these force the route on which bagging is hardest.
_LATENT = [
    Cell("ties", 500, "top", "kendall", "latent"),
    Cell("ties", 500, "pair", "spearman", "latent"),
    Cell("camps", 500, "subset", "spearman", "latent"),
    Cell("sushi", 500, "subset", "kendall", "latent"),
    Cell("ties", 5000, "top", "spearman", "latent"),
    Cell("ties", 5000, "subset", "kendall", "latent"),
]


def _crossed():
    for population, size, kind in itertools.product(populations.NAMES, SIZES, KINDS):
        turn = populations.NAMES.index(population) + SIZES.index(size) + KINDS.index(kind)
        distances = DISTANCES if kind == "complete" else [DISTANCES[turn % 2]]
        for distance in distances:
            yield Cell(population, size, kind, distance)


_SCORED = itertools.starmap(
    Cell, itertools.product(populations.NAMES_FOR_SCORES, SIZES, KINDS, SCORE_FAMILIES)
)
CELLS = {cell.name: cell for cell in [*_crossed(), *_LATENT, *_SCORED]}
