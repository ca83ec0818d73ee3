"""A pandas column of any type as variables that netCDF can hold.

Plain numbers are stored as they are, under the column's key. Anything else is stored as codes into
its distinct values, which are JSON bytes under ``<key>_values``. The attribute ``about`` holds the
column's name and type, in JSON.
"""

import contextlib
import json
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pymc_mallows.data.codes import narrow

if TYPE_CHECKING:
    import xarray as xr


def encode_column(key: str, cells: pd.Series, dim: str) -> dict[str, "xr.Variable"]:
    """The variables that hold a column, with its cells along ``dim``."""
    import xarray as xr

    about: dict[str, object] = {"name": cells.name, "dtype": str(cells.dtype)}
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return {key: xr.Variable(dim, cells.to_numpy(), {"about": _to_json(about)})}
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        values = cells.cat.categories
        about["ordered"] = cells.cat.ordered
    else:
        codes, values = pd.factorize(cells.map(_hashable) if cells.dtype == object else cells)
    value_bytes = np.frombuffer(_to_json(values.tolist()).encode(), np.uint8)
    return {
        key: xr.Variable(dim, narrow(codes, len(values)), {"about": _to_json(about)}),
        f"{key}_values": xr.Variable(f"{key}_byte", value_bytes),
    }


def decode_column(dataset: "xr.Dataset | xr.DataTree", key: str) -> pd.Series:
    """The inverse of ``encode_column``."""
    about = json.loads(dataset[key].attrs["about"])
    stored = np.asarray(dataset[key])
    name = _with_tuples(about["name"])
    if f"{key}_values" not in dataset:
        return pd.Series(stored, name=name)
    json_values = json.loads(np.asarray(dataset[f"{key}_values"]).tobytes())
    values = pd.Series([_with_tuples(value) for value in json_values], dtype=object)
    is_categorical = "ordered" in about
    if is_categorical:
        cells = pd.Categorical.from_codes(stored, values.infer_objects(), ordered=about["ordered"])
        return pd.Series(cells, name=name)
    # Pandas cannot read every type back from its text, such as intervals. Those stay text.
    with contextlib.suppress(TypeError):
        values = values.astype(about["dtype"])
    return pd.Series(values.array.take(stored, allow_fill=True), name=name)


def _to_json(value: object) -> str:
    return json.dumps(value, default=str)


def _hashable(value: object) -> object:
    return value if pd.api.types.is_hashable(value) else str(value)


def _with_tuples(value: object) -> object:
    """JSON has turned tuples into lists, which cannot be labels."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
