"""How much data is accepted. Each limit is checked before the memory is asked for."""

from pymc_mallows.errors import RankingError

MAX_ITEMS = 32_000  # items and ranks are int16
MAX_TABULATED_ITEMS = 5_000  # in a table with a row and a column for each item
MAX_ASSESSORS = 20_000_000
MAX_COUNTED = 1_000_000_000_000  # assessors in the counts, who take no memory of their own
MAX_CELLS = 250_000_000
MAX_IMPLIED_PAIRS = 100_000_000
MAX_FILLINGS = 5_040  # of the blank cells of one answer, under a score model
MAX_COLUMNS = 20_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_FILE_BYTES = 1_000_000_000

# A table with more cells than this, and than this many for each entry, gives way to lists.
_MOST_CELLS_OF_ANY_TABLE = 2**20
_MOST_CELLS_PER_ENTRY = 16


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
            f"This needs a table of {n_rows:,} answers by {n_items:,} items, past the limit of "
            f"{MAX_CELLS:,} cells. Use a sample of the answers, or MeanRanks if they are complete. "
            'Lists, subsets and pairs can be described, and fitted with family="plackett-luce", '
            "without such a table."
        )


def check_square(n_items: int, what: str, way_out: str) -> None:
    """Refuse a table with a row and a column for each of very many items."""
    if n_items > MAX_TABULATED_ITEMS:
        raise RankingError(
            f"{what} needs a table of {n_items:,} by {n_items:,} items, and the limit for that is "
            f"{MAX_TABULATED_ITEMS:,} items. {way_out}"
        )


def is_sparse(n_rows: int, n_items: int, n_entries: int) -> bool:
    """Whether so few entries are better held as lists than in a (row, item) table."""
    return n_rows * n_items > max(_MOST_CELLS_OF_ANY_TABLE, _MOST_CELLS_PER_ENTRY * n_entries)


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
