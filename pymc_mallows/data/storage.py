"""Rankings as an xarray data set that netCDF can hold."""

import contextlib
import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.codes import narrow
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.rows import is_numbered
from pymc_mallows.errors import RankingError

if TYPE_CHECKING:
    from pymc_mallows.data.rankings import Rankings

FORMAT_VERSION = 2  # 1 lacks the kinds that have both ties and blanks

_MOST_PLAIN_CELLS = 4_000_000  # of an observed table that is laid out as PyMC would
_COMPRESSED = {"zlib": True, "complevel": 1}


def observed_table(data: "Rankings") -> xr.Dataset:
    """The ``observed_data`` of a fit: ``R``, with the stated ranks of each assessor."""
    dims = ("assessor", "item")
    coords = data.coords
    if len(data) * data.n_items <= _MOST_PLAIN_CELLS:
        return xr.Dataset({"R": (dims, data.stated_ranks())}, coords)
    check_size(len(data), data.n_items)
    if is_numbered(data.assessors):
        del coords["assessor"]  # xarray selects by position then, and writes no labels
    # The type holds a squared rank, so that a distance between two rows does not overflow.
    ranks = narrow(data.distinct_ranks(), data.n_items**2 + 1)[data.answer_codes]
    return xr.Dataset({"R": xr.Variable(dims, ranks, encoding=_COMPRESSED)}, coords)


def storable_labels(labels: pd.Index) -> pd.Index:
    """Distinct labels that netCDF can hold as a coordinate: numbers, plain times or text."""
    if not _is_storable(labels):  # categories and nullable numbers may be of a plain type
        labels = pd.Index(labels.tolist(), name=labels.name, tupleize_cols=False)
    if not _is_storable(labels):
        labels = pd.Index([str(label) for label in labels], name=labels.name)
    return labels if labels.is_unique else pd.RangeIndex(len(labels), name=labels.name)


def _is_storable(labels: pd.Index) -> bool:
    if isinstance(labels.dtype, np.dtype):
        return labels.dtype.kind in "biufmM" or labels.inferred_type == "string"
    return labels.dtype == "str"


def to_dataset(data: "Rankings", covariates: pd.DataFrame) -> xr.Dataset:
    """The covariates are passed in, since ``data.covariates`` would copy every column."""
    answers = data.answers
    variables: dict[str, Any] = {
        "low": (("answer", "item"), answers.low),
        "high": (("answer", "item"), answers.high),
        "item_number": ("item", np.arange(data.n_items)),  # as the pairs name it
        "kind": ("answer", data.answer_kinds),
        "n_pairs": ("answer", np.diff(answers.pair_start)),
        "pairs": (("pair", "side"), answers.pairs),
        "answer_index": ("assessor", data.answer_codes),
    }
    assessors = data.assessors
    columns = {f"covariate_{i}": cells for i, (_, cells) in enumerate(covariates.items())}
    if not is_numbered(assessors):
        columns["assessor_label"] = assessors.to_series(name="assessor")
    for key, cells in columns.items():
        variables |= _encode(key, cells)
    attrs = {
        "format_version": FORMAT_VERSION,
        "n_items": data.n_items,
        "notes": json.dumps(data.notes),
    }
    return xr.Dataset(variables, {"item": list(data.items)}, attrs)


def from_dataset(dataset: Any) -> dict[str, Any]:
    """The arguments of ``Rankings``."""
    version = getattr(dataset, "attrs", {}).get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise RankingError(
            f"Expected a data set from Rankings.to_dataset() in a format up to {FORMAT_VERSION}, "
            f"but its format_version is {version}. If that is a later one, upgrade pymc-mallows."
        )
    try:
        return _parts(dataset)
    except (KeyError, IndexError, ValueError) as error:
        raise RankingError(
            f"The stored rankings are damaged ({error}). Use the whole data set, as it was saved."
        ) from None


def _parts(dataset: Any) -> dict[str, Any]:
    # Selecting or sorting the items of a fit does the same to the rankings stored in it.
    order = np.argsort(numbers := dataset["item_number"].values)
    if not np.array_equal(numbers[order], np.arange(dataset.attrs["n_items"])):
        raise KeyError("some of the items are missing")
    low, high = (np.array(dataset[key], np.int16, order="C") for key in ("low", "high"))
    pairs = order.astype(np.int16)[dataset["pairs"].values]
    start = np.append(0, np.cumsum(dataset["n_pairs"].values))
    columns: list[pd.Series] = []
    while (key := f"covariate_{len(columns)}") in dataset:
        columns.append(_decode(dataset, key))
    labelled = "assessor_label" in dataset
    # Selecting some assessors of a fit leaves answers that none of them gave.
    stored_index = dataset["answer_index"].values
    is_given = np.zeros(len(low), bool)
    is_given[stored_index] = True
    given = np.flatnonzero(is_given)
    new_numbers = (np.cumsum(is_given) - 1).astype(stored_index.dtype)
    return {
        "items": tuple(dataset["item"].values.tolist()),
        "answers": Answers(low, high, pairs, start).select(given),
        "kinds": np.array(dataset["kind"], np.int8)[given],
        "answer_index": new_numbers[stored_index],
        "assessors": pd.Index(_decode(dataset, "assessor_label")) if labelled else None,
        "covariates": pd.concat(columns, axis=1) if columns else None,
        "notes": json.loads(dataset.attrs["notes"]),
    }


def _encode(key: str, cells: pd.Series) -> dict[str, Any]:
    """Plain numbers as they are; anything else as codes into its distinct values, in JSON."""
    about: dict[str, Any] = {"name": cells.name, "dtype": str(cells.dtype)}
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
        return {key: ("assessor", cells.to_numpy(), {"about": json.dumps(about, default=str)})}
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, values = cells.cat.codes.to_numpy(), cells.cat.categories
        about["ordered"] = cells.cat.ordered
    else:
        codes, values = pd.factorize(cells.map(_hashable) if cells.dtype == object else cells)
    text = json.dumps(values.tolist(), default=str).encode()
    return {
        key: ("assessor", narrow(codes, len(values)), {"about": json.dumps(about, default=str)}),
        f"{key}_values": (f"{key}_byte", np.frombuffer(text, np.uint8)),
    }


def _hashable(value: Any) -> Any:
    return value if pd.api.types.is_hashable(value) else str(value)


def _decode(dataset: Any, key: str) -> pd.Series:
    about, codes = json.loads(dataset[key].attrs["about"]), dataset[key].values
    name = _with_tuples(about["name"])
    if f"{key}_values" not in dataset:
        return pd.Series(codes, name=name)
    listed = json.loads(dataset[f"{key}_values"].values.tobytes())
    values = pd.Series([_with_tuples(value) for value in listed], dtype=object)
    if "ordered" in about:
        cells: Any = pd.Categorical.from_codes(
            codes, values.infer_objects(), ordered=about["ordered"]
        )
    else:
        # Pandas cannot read every type back from its text, such as intervals. Those stay text.
        with contextlib.suppress(TypeError):
            values = values.astype(about["dtype"])
        cells = values.array.take(codes, allow_fill=True)
    return pd.Series(cells, name=name)


def _with_tuples(value: Any) -> Any:
    """JSON has turned tuples into lists, which cannot be labels."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
