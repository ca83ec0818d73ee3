"""The kinds of answer."""

from enum import IntEnum


class Kind(IntEnum):
    """What sort of thing an answer says. Saved data sets hold these numbers."""

    COMPLETE = 0
    TOP_K = 1
    TIES = 2
    BLANK_CELLS = 3
    RANKED_SUBSET = 4
    PAIRWISE = 5
    PAIRWISE_WITH_A_CYCLE = 6
    TOP_K_WITH_TIES = 7
    BLANK_CELLS_WITH_TIES = 8
    BEST_WORST = 9
    BEST_WORST_WITH_A_CYCLE = 10

    def __str__(self) -> str:
        words = self.name.lower().replace("_", " ")
        return words.replace("top k", "top-k").replace("best worst", "best-worst")


TOP_K_KINDS = (Kind.TOP_K, Kind.TOP_K_WITH_TIES)
KINDS_WITH_BLANKS = (*TOP_K_KINDS, Kind.BLANK_CELLS, Kind.BLANK_CELLS_WITH_TIES)
KINDS_WITH_TIES = (Kind.TIES, Kind.TOP_K_WITH_TIES, Kind.BLANK_CELLS_WITH_TIES)
BEST_WORST_KINDS = (Kind.BEST_WORST, Kind.BEST_WORST_WITH_A_CYCLE)
KINDS_WITH_CYCLES = (Kind.PAIRWISE_WITH_A_CYCLE, Kind.BEST_WORST_WITH_A_CYCLE)
PAIRWISE_KINDS = (Kind.PAIRWISE, Kind.PAIRWISE_WITH_A_CYCLE)
