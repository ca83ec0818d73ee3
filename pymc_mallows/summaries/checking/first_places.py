"""How often each item comes first."""

import numpy as np
import pandas as pd

from pymc_mallows.summaries.checking.gaps import (
    Comparison,
    Gap,
    excess,
    predicted_ranges,
    residuals,
)
from pymc_mallows.summaries.checking.replicates import Replicates

LARGE = 0.10  # of all the first places, for one item


def compare_first_places(replicates: Replicates) -> Comparison | None:
    """Among the answers that name one item as the best of all, or of a subset. Pairs do not."""
    weights = replicates.weights
    totals = np.array([weights @ (survey.high == 1) for survey in replicates.surveys])
    if not totals[0].any():
        return None
    shares = totals / totals[0].sum()
    gaps = np.abs(residuals(shares))
    table = predicted_ranges(shares, pd.Index(replicates.items, name="item"))
    worst = gaps[0].argmax()
    gap = Gap(
        *excess(gaps.max(axis=1)),
        least_large=LARGE,
        where=f"{replicates.name(worst)} first",
        observed=table["observed"].iloc[worst],
        predicted=table["predicted"].iloc[worst],
    )
    return Comparison(gap, table[~replicates.is_placeholder])
