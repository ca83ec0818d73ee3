"""How much data is accepted. Each limit is checked before the memory is asked for."""

from pymc_mallows.errors import RankingError

MAX_ITEMS = 5_000
MAX_ASSESSORS = 20_000_000
MAX_CELLS = 250_000_000
MAX_IMPLIED_PAIRS = 100_000_000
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
    if n_rows > MAX_ASSESSORS:
        raise RankingError(f"The limit is {MAX_ASSESSORS:,} assessors. Use a sample of them.")
    if n_rows * n_items > MAX_CELLS:
        raise RankingError(
            f"{n_rows:,} answers about {n_items:,} items pass the limit of {MAX_CELLS:,} cells. "
            "Use a sample of the answers, or MeanRanks if they are complete."
        )


def check_pairs(n_pairs: int) -> None:
    """Refuse to list the pairs that blocks imply, if there are too many."""
    if n_pairs > MAX_IMPLIED_PAIRS:
        raise RankingError(
            f"The ties in these answers make {n_pairs:,} pairs of items, and the limit is "
            f"{MAX_IMPLIED_PAIRS:,}. Use a sample of the answers, or fewer items."
        )
