"""Working through a large array in blocks, so that temporary arrays stay small."""

from collections.abc import Iterator

IN_CACHE = 2**18  # cells of a block that a few passes of NumPy go over
IN_MEMORY = 2**22  # cells of a block whose every call has a fixed cost worth spreading


def blocks(n_rows: int, width: int, cells: int = IN_CACHE) -> Iterator[slice]:
    """Slices of at least one row, each with about ``cells`` cells if a row has ``width``."""
    step = max(1, cells // max(width, 1))
    return (slice(start, start + step) for start in range(0, n_rows, step))
