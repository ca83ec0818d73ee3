"""How much data is accepted. Each limit is checked before the memory is asked for."""

from pymc_mallows.errors import RankingError

MAX_ITEMS = 5_000
MAX_ASSESSORS = 20_000_000
MAX_COUNTED = 1_000_000_000_000  # assessors in the counts, who take no memory of their own
MAX_CELLS = 250_000_000
MAX_IMPLIED_PAIRS = 100_000_000
MAX_FILLINGS = 5_040  # of the blank cells of one answer, under a score model
MAX_COLUMNS = 20_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_FILE_BYTES = 1_000_000_000


def check_size(n_rows: int = 0, n_items: int = 0) -> None:
    """Refuse a table of answers that is too large to hold."""
    if n_items > MAX_ITEMS:
        raise RankingError(
            f"There are more items than the limit of {MAX_ITEMS:,}. Check that each row "
            "is one assessor, or keep the items that matter."
        )
    check_listable(n_rows)
    if n_rows * n_items > MAX_CELLS:
        raise RankingError(
            f"{n_rows:,} answers about {n_items:,} items pass the limit of {MAX_CELLS:,} cells. "
            "Use a sample of the answers, or MeanRanks if they are complete."
        )


def is_listable(n_assessors: int, n_items: int) -> bool:
    """Whether a table can have a row for each assessor and a column for each item."""
    return n_assessors <= MAX_ASSESSORS and n_assessors * n_items <= MAX_CELLS


def check_listable(n_assessors: int, what: str = "This") -> None:
    """Refuse to hold something for each of very many assessors. ``what`` starts the message."""
    if n_assessors > MAX_ASSESSORS:
        raise RankingError(
            f"{what} needs a row for each of the {n_assessors:,} assessors, and the limit for "
            f"that is {MAX_ASSESSORS:,}. Use a sample of them. Equal answers that are given "
            "once, with counts=, can be described, fitted and summarised in any number."
        )


def check_pairs(n_pairs: int) -> None:
    """Refuse to list the pairs that blocks imply, if there are too many."""
    if n_pairs > MAX_IMPLIED_PAIRS:
        raise RankingError(
            f"The ties in these answers make {n_pairs:,} pairs of items, and the limit is "
            f"{MAX_IMPLIED_PAIRS:,}. Use a sample of the answers, or fewer items."
        )


def check_fillings(n_fillings: int) -> None:
    """Refuse to sum over very many ways to fill an answer's blank cells."""
    if n_fillings > MAX_FILLINGS:
        raise RankingError(
            f"The blank cells of an answer can be filled in more than {MAX_FILLINGS:,} ways, which "
            'is the limit under a score model. Read the data with unranked="below" or "unseen", '
            'or use family="mallows".'
        )
