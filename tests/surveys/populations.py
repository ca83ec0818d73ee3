"""The populations that surveys are drawn from. Each is a finite list of complete rankings."""

from typing import NamedTuple

import numpy as np
from scipy import special

import pymc_mallows as pmm
from tests.enumeration import all_rankings, distance_matrix
from tests.scores.answers import plackett_luce_law, thurstone_law

FEW_ITEMS = 6
FILES = {"sushi": "sushi.csv", "potato": "potato_visual.csv", "starwars": "star_wars.csv"}

# A score family's own population. Its gaps are uneven, and the third is nearly a tie.
OWN = "own"
OWN_SCORES = np.array([1.0, 0.4, 0.05, 0.0, -0.45, -1.0])
OWN_SPREADS = np.exp([0.1, -0.2, 0.3, -0.3, 0.0, 0.1])

_IN_ORDER = (1, 2, 3, 4, 5, 6)
_THETA = {"spearman": 0.1, "kendall": 0.5}  # about equally concentrated


class Population(NamedTuple):
    ranks: np.ndarray  # (row, item)
    shares: np.ndarray  # of the people, for each row
    rates: np.ndarray  # a person's relative chance of being asked, for each row

    def first_items(self, n_items):
        """The same people's order of the first few columns."""
        ranks = self.ranks[:, :n_items].argsort().argsort() + 1
        return self._replace(ranks=ranks)


class Group(NamedTuple):
    """People who follow one Mallows law."""

    centre: tuple[int, ...]
    share: float
    rate: float = 1.0


SIMULATED = {
    # The second and third items tie under every model, by symmetry.
    "ties": [Group(_IN_ORDER, 0.5), Group((1, 3, 2, 4, 5, 6), 0.5)],
    "camps": [Group(_IN_ORDER, 0.55), Group((4, 6, 5, 1, 3, 2), 0.45)],
    "mallows": [Group(_IN_ORDER, 1.0)],
    # The minority fills 63% of a sample. Without the weights, the first two items and the last
    # two come out the wrong way round. With them, the first two nearly tie.
    "weighted": [Group(_IN_ORDER, 0.7), Group((3, 1, 2, 4, 6, 5), 0.3, rate=4.0)],
}
NAMES = (*FILES, *SIMULATED)
NAMES_FOR_SCORES = tuple(OWN if name == "mallows" else name for name in NAMES)


def real(name, folder):
    """Every assessor in the file is an equal share of the population."""
    ranks = pmm.read_rankings(folder / FILES[name]).to_numpy()
    n_rows = len(ranks)
    return Population(ranks, np.full(n_rows, 1 / n_rows), np.ones(n_rows))


def own(family):
    if family == "thurstone":
        shares = thurstone_law(OWN_SCORES, OWN_SPREADS)
    else:
        shares = plackett_luce_law(OWN_SCORES)
    return Population(all_rankings(FEW_ITEMS), shares, np.ones(len(shares)))


def simulated(name, model):
    """Its groups follow the distance that is fitted, so that `mallows` is the model itself.

    For a score family they follow Spearman's, so that the family is wrong for them.
    """
    distance = model if model in _THETA else "spearman"
    groups = SIMULATED[name]
    rankings = all_rankings(FEW_ITEMS)
    shares = []
    for group in groups:
        distances = distance_matrix(group.centre, rankings, distance)[0]
        shares.append(group.share * special.softmax(-_THETA[distance] * distances))
    return Population(
        ranks=np.tile(rankings, (len(groups), 1)),
        shares=np.concatenate(shares),
        rates=np.repeat([group.rate for group in groups], len(rankings)),
    )
