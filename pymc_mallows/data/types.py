"""The types of what users may pass."""

from collections.abc import Iterable

import pandas as pd
from numpy.typing import ArrayLike

type TableLike = pd.DataFrame | pd.Series | ArrayLike | Iterable[object]
"""A pandas or Polars frame, an array, a list of rows, a single row, or a mapping by item."""

type ItemNames = Iterable[object]
"""The names of the items in a fixed order. Any that is not a whole number is taken as text."""

type Counts = ArrayLike | pd.Series | str
"""How many assessors gave each row, or the name of the column that says so."""

type Weights = ArrayLike | pd.Series | str
"""The survey weight of each row, or the name of the column that holds them."""
