"""Rankings as an xarray data set that netCDF can hold."""

import json
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pymc_mallows.data.answers import Answers, ListedAnswers
from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.items import Label
from pymc_mallows.data.kinds import Kind
from pymc_mallows.data.limits import is_listable
from pymc_mallows.data.listed_bounds import ListedBounds
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.ranks import ranks_of_keys
from pymc_mallows.data.rows import is_numbered
from pymc_mallows.data.stored_columns import decode_column, encode_column
from pymc_mallows.errors import RankingError

if TYPE_CHECKING:
    import xarray as xr  # slow to import, so it is put off until something is stored

# Format 1 lacks survey weights, blocks, counts, placeholders, bounds as lists, and the kinds that
# have both ties and blanks.
FORMAT_VERSION = 2

COMPRESSED = {"zlib": True, "complevel": 1}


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


def to_dataset(parts: Parts) -> "xr.Dataset":
    """Store the parts of a ``Rankings``."""
    import xarray as xr

    answers = parts.answers
    n_items = len(parts.items)
    # With a row for each assessor, selecting some assessors of a fit selects their answers too.
    if is_listable(parts.n_assessors, n_items):
        parts = parts.expanded()
    dim = "assessor" if parts.repeats is None else "row"
    variables: dict[str, xr.Variable] = {
        "item_number": xr.Variable("item", np.arange(n_items)),  # as the pairs name it
        "kind": xr.Variable("answer", parts.kinds),
        "n_pairs": xr.Variable("answer", answers.stated_counts),
        "pairs": xr.Variable(("pair", "side"), answers.stated_pairs),
        "answer_index": xr.Variable(dim, parts.answer_index),
    }
    if answers.is_listed:
        variables |= {
            "n_listed": xr.Variable("answer", answers.listed.sizes.astype(np.int16)),
            "rest_low": xr.Variable("answer", answers.listed.rest_low),
            "listed_item": xr.Variable("listed", answers.listed.item),
            "listed_low": xr.Variable("listed", answers.listed.low),
            "listed_high": xr.Variable("listed", answers.listed.high),
        }
    else:
        variables["low"] = xr.Variable(("answer", "item"), answers.low)
        variables["high"] = xr.Variable(("answer", "item"), answers.high)
    if parts.placeholders:
        is_placeholder = [item in parts.placeholders for item in parts.items]
        variables["is_placeholder"] = xr.Variable("item", np.array(is_placeholder, np.int8))
    if answers.blocks.item.size:
        variables |= {
            "n_blocks": xr.Variable("answer", answers.blocks.counts),
            "block_size": xr.Variable("block", answers.blocks.sizes.astype(np.int16)),
            "entry_item": xr.Variable("entry", answers.blocks.item),
            "entry_place": xr.Variable("entry", answers.blocks.place),
        }
    if parts.repeats is not None:
        variables["count"] = xr.Variable(dim, parts.repeats.copy())
    if parts.weights is not None:
        variables["survey_weight"] = xr.Variable(dim, parts.weights.copy())
    if parts.covariates is not None:
        for number, (_, cells) in enumerate(parts.covariates.items()):
            variables |= encode_column(f"covariate_{number}", cells, dim)
    if parts.assessors is not None and not is_numbered(parts.assessors):
        variables |= encode_column(
            "assessor_label", parts.assessors.to_series(name="assessor"), dim
        )
    attrs = {"format_version": FORMAT_VERSION, "n_items": n_items, "notes": json.dumps(parts.notes)}
    if parts.assumes_items:
        attrs["assumes_items"] = 1
    if parts.description is not None:
        attrs["description"] = json.dumps(str(parts.description))
    return xr.Dataset(variables, coords={"item": list(parts.items)}, attrs=attrs)


def from_dataset(dataset: "xr.Dataset | xr.DataTree") -> Parts:
    """Read what ``to_dataset`` made, in this release or an earlier one."""
    version = getattr(dataset, "attrs", {}).get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise RankingError(
            f"Expected a data set from Rankings.to_dataset() in a format up to {FORMAT_VERSION}, "
            f"but its format_version is {version}. If that is a later one, upgrade pymc-mallows."
        )
    try:
        return _read_parts(dataset)
    except (KeyError, IndexError, ValueError) as error:
        raise RankingError(
            f"The stored rankings are damaged ({error}). Use the whole data set, as it was saved."
        ) from None


def _read_parts(dataset: "xr.Dataset | xr.DataTree") -> Parts:
    answers = _read_answers(dataset)
    covariates = _read_covariates(dataset)
    # Selecting some assessors of a fit leaves answers that none of them gave.
    stored_index = np.asarray(dataset["answer_index"])
    is_given = np.zeros(answers.n_answers, bool)
    is_given[stored_index] = True
    given = np.flatnonzero(is_given)
    new_numbers = (np.cumsum(is_given) - 1).astype(stored_index.dtype)
    assessors = None
    if "assessor_label" in dataset:
        assessors = pd.Index(decode_column(dataset, "assessor_label"))
    return Parts(
        items=tuple(np.asarray(dataset["item"]).tolist()),
        placeholders=frozenset(stored_placeholders(dataset)),
        assumes_items=bool(dataset.attrs.get("assumes_items", 0)),
        answers=answers.select(given),
        kinds=np.array(dataset["kind"], np.int8)[given],
        answer_index=new_numbers[stored_index],
        assessors=assessors,
        covariates=covariates,
        notes=json.loads(dataset.attrs["notes"]),
        weights=np.array(dataset["survey_weight"], float) if "survey_weight" in dataset else None,
        repeats=np.array(dataset["count"], np.int64) if "count" in dataset else None,
        description=json.loads(dataset.attrs.get("description", "null")),
    )


def stored_placeholders(dataset: "xr.Dataset | xr.DataTree") -> tuple[Label, ...]:
    """They can be read even if some of the items were selected."""
    if "is_placeholder" not in dataset:
        return ()
    return tuple(np.asarray(dataset["item"])[np.array(dataset["is_placeholder"], bool)].tolist())


def _read_answers(dataset: "xr.Dataset | xr.DataTree") -> Answers:
    # Selecting or sorting the items of a fit does the same to the rankings stored in it.
    item_numbers = np.asarray(dataset["item_number"])
    position_of_number = np.argsort(item_numbers)
    if not np.array_equal(item_numbers[position_of_number], np.arange(dataset.attrs["n_items"])):
        raise KeyError("some of the items are missing")
    position_of_number = position_of_number.astype(np.int16)
    blocks = None
    if "n_blocks" in dataset:
        blocks = Blocks(
            item=position_of_number[np.asarray(dataset["entry_item"])],
            place=np.array(dataset["entry_place"], np.int16),
            entry_start=starts_of(np.asarray(dataset["block_size"], np.int64)),
            block_start=starts_of(np.asarray(dataset["n_blocks"])),
        )
    pairs = position_of_number[np.asarray(dataset["pairs"])]
    pair_start = starts_of(np.asarray(dataset["n_pairs"]))
    if "n_listed" in dataset:
        listed = ListedBounds(
            item=position_of_number[np.asarray(dataset["listed_item"])],
            low=np.array(dataset["listed_low"], np.int16),
            high=np.array(dataset["listed_high"], np.int16),
            start=starts_of(np.asarray(dataset["n_listed"], np.int64)),
            rest_low=np.array(dataset["rest_low"], np.int16),
            n_items=len(item_numbers),
        )
        return ListedAnswers(listed, pairs, pair_start, blocks or Blocks.none(len(listed.rest_low)))
    answers = Answers(
        low=np.array(dataset["low"], np.int16, order="C"),
        high=np.array(dataset["high"], np.int16, order="C"),
        pairs=pairs,
        pair_start=pair_start,
        blocks=blocks,
    )
    is_subset = np.asarray(dataset["kind"]) == Kind.RANKED_SUBSET
    return _subsets_as_blocks(answers, is_subset) if blocks is None and is_subset.any() else answers


def _subsets_as_blocks(answers: Answers, is_subset: np.ndarray) -> Answers:
    """Format 1 held a subset as the pairs between neighbouring places, from the best down."""
    subsets = answers.select(np.flatnonzero(is_subset))
    levels = np.zeros_like(subsets.low)
    pair_counts = subsets.pair_counts
    levels[pair_counts == 0] = 1  # its items were not stored. It says as little as a tie of all
    rows = np.arange(len(pair_counts))
    for pair in range(pair_counts.max()):
        rows = rows[pair_counts[rows] > pair]
        winner, loser = subsets.pairs[subsets.pair_start[rows] + pair].T
        levels[rows, winner] = np.maximum(levels[rows, winner], 1)
        levels[rows, loser] = levels[rows, winner] + 1
    return Answers(
        low=answers.low,
        high=answers.high,
        pairs=answers.pairs[~is_subset[answers.pair_owners()]],
        pair_start=starts_of(answers.pair_counts * ~is_subset),
        blocks=Blocks.from_places(ranks_of_keys(np.where(levels > 0, levels, np.nan)), is_subset),
    )


def _read_covariates(dataset: "xr.Dataset | xr.DataTree") -> pd.DataFrame | None:
    columns: list[pd.Series] = []
    while f"covariate_{len(columns)}" in dataset:
        columns.append(decode_column(dataset, f"covariate_{len(columns)}"))
    return pd.concat(columns, axis=1) if columns else None
