"""The JSON in which a ``ConsensusPrior`` is saved. Every later release must be able to read it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.data.items import Label
from pymc_mallows.errors import RankingError

FORMAT = "pymc-mallows consensus prior"
VERSION = 2  # in 1, "seen_assessors" is a whole number

_KEYS = {"format", "version", "n0", "eta", "items", "rho0", "seen_assessors", "seen_mean_ranks"}
_MOST_BYTES = 10_000_000


class SavedUpdates(NamedTuple):
    """The data of all of a prior's updates."""

    n_assessors: float
    mean_ranks: ArrayLike


class SavedPrior(NamedTuple):
    """The entries of a file. Reading checks that they are there, and the prior checks the rest."""

    items: tuple[Label, ...] | None
    rho0: ArrayLike  # before any update
    n0: float | None
    eta: float | None
    seen: SavedUpdates | None


def to_json(saved: SavedPrior) -> str:
    """JSON with one entry on each line."""
    # The oldest version that can hold the prior, so that older releases open it where they can.
    is_fractional = saved.seen is not None and saved.seen.n_assessors % 1 > 0
    entries: dict[str, object] = {"format": FORMAT, "version": 2 if is_fractional else 1}
    if saved.n0 is None:
        entries["eta"] = saved.eta
    else:
        entries["n0"] = saved.n0
    entries["items"] = saved.items
    entries["rho0"] = np.asarray(saved.rho0).tolist()
    if saved.seen is not None:
        entries["seen_assessors"] = saved.seen.n_assessors
        entries["seen_mean_ranks"] = np.asarray(saved.seen.mean_ranks).tolist()
    lines = [
        f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in entries.items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_json(text: str | bytes) -> SavedPrior:
    entries = _read_entries(text)
    try:
        items = entries["items"]
        rho0 = entries["rho0"]
        seen = None
        if "seen_assessors" in entries or "seen_mean_ranks" in entries:
            seen = SavedUpdates(
                mean_ranks=entries["seen_mean_ranks"], n_assessors=entries["seen_assessors"]
            )
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    return SavedPrior(
        items=items, rho0=rho0, n0=entries.get("n0"), eta=entries.get("eta"), seen=seen
    )


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file that is small enough to be a prior."""
    if Path(path).stat().st_size > _MOST_BYTES:
        raise RankingError(f"{path} is over 10 MB, too large to be a saved prior.")
    return Path(path).read_bytes()


def damaged(cause: str) -> RankingError:
    return RankingError(f"The saved prior is damaged: {cause}. Restore it, or save it again.")


def _read_entries(text: str | bytes) -> dict[str, Any]:
    """The JSON object, if it has this format in a version that this release knows."""
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(f"it is not JSON ({error})") from None
    if not isinstance(entries, dict) or entries.get("format") != FORMAT:
        raise damaged(f'its "format" is not "{FORMAT}"')
    version = entries.get("version")
    if type(version) is not int or version < 1:
        raise damaged(f'its "version" is {version!r}')
    if version > VERSION:
        raise RankingError(
            f"The prior was saved by a newer release (format version {version}; this one reads up "
            f"to {VERSION}). Upgrade pymc-mallows to open it."
        )
    unknown = sorted(set(entries) - _KEYS)
    if unknown:
        raise damaged(f"it has the unknown entries {unknown}")
    return entries
