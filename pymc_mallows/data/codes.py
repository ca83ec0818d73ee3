"""A small whole number for each assessor, held in as few bytes as it needs."""

import numpy as np

from pymc_mallows.numerics.blocks import IN_CACHE, blocks

# The code of a blank cell, as ``pd.factorize`` gives it. As an index it picks the last entry, so
# a table of values by code gets the blank's value appended.
BLANK_CODE = -1


def narrow(codes: np.ndarray, n_values: int) -> np.ndarray:
    """Codes from ``BLANK_CODE`` to below ``n_values``, in the smallest type that holds them."""
    return codes.astype(np.min_scalar_type(-max(n_values, 1)), copy=False)


def count_codes(codes: np.ndarray, n_values: int) -> np.ndarray:
    """``np.bincount``, which would first widen all of the codes to eight bytes."""
    counts = np.zeros(n_values, np.int64)
    for block in blocks(len(codes), 1, cells=max(IN_CACHE, n_values)):
        counts += np.bincount(codes[block], minlength=n_values)
    return counts
