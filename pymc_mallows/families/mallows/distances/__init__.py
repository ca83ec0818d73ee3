"""The distances between rankings, one to a file."""

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.distances.cayley import Cayley
from pymc_mallows.families.mallows.distances.footrule import Footrule
from pymc_mallows.families.mallows.distances.hamming import Hamming
from pymc_mallows.families.mallows.distances.kendall import Kendall
from pymc_mallows.families.mallows.distances.spearman import Spearman
from pymc_mallows.families.mallows.distances.ulam import Ulam

SPEARMAN = Spearman()
DISTANCES: dict[str, type[Distance]] = {
    kind.name: kind for kind in (Spearman, Kendall, Footrule, Hamming, Cayley, Ulam)
}


def get_distance(name: str | Distance) -> Distance:
    """Look a distance up by its name, in any letter case."""
    if isinstance(name, Distance):
        return name
    if not isinstance(name, str) or name.lower() not in DISTANCES:
        raise RankingError(f"Unknown distance {name!r}. Choose one of: {', '.join(DISTANCES)}.")
    return DISTANCES[name.lower()]()
