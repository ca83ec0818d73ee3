"""Setting up each way of summing for the answers that it will take, within limits on memory."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.costs import LATTICE_EDGE, LISTED_RANK, LISTED_RANKING
from pymc_mallows.data.answers import Answers, is_top_list
from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.incomplete.completions import listed_sums
from pymc_mallows.families.mallows.incomplete.estimates import estimated_sums
from pymc_mallows.families.mallows.incomplete.lattice import (
    AgreeingRankings,
    DownSetLattice,
    count_paths,
    list_paths,
)
from pymc_mallows.families.mallows.incomplete.lattice_builder import (
    MOST_CHOICES,
    MOST_NODES,
    build_lattice,
)
from pymc_mallows.families.mallows.incomplete.paths import path_sums
from pymc_mallows.families.mallows.incomplete.sums import StepCosts, Sums, step_costs

MOST_COMPLETIONS = 5040  # rankings listed for one answer: all those of seven items
_MOST_BYTES = 2**28  # of lattices and lists; the answers that find no room are estimated
_BATCH_CELLS = 2**23  # nodes times items in one lattice, at worst
_FEW_ITEMS = 20  # with no more in all, a top list joins the shared nodes almost at once


class Part(NamedTuple):
    """Some of the answers, and the way that they are summed."""

    members: np.ndarray  # the answers that it sums
    indices: np.ndarray  # the number by which ``sums`` knows each member
    sums: Sums
    is_exact: bool
    work: float  # about the nanoseconds that all the members take; infinite for estimates
    own_work: float  # that, without the work that the members share


class Directory(NamedTuple):
    """Where each answer is summed."""

    part: np.ndarray  # (m,): a place in the list of parts
    index_in_part: np.ndarray  # (m,)


def directory_of(parts: list[Part], n_answers: int) -> Directory:
    """For parts that hold every answer between them."""
    directory = Directory(
        part=np.empty(n_answers, np.int64), index_in_part=np.empty(n_answers, np.int64)
    )
    for number, part in enumerate(parts):
        directory.part[part.members] = number
        directory.index_in_part[part.members] = part.indices
    return directory


def complete_part(answers: Answers, members: np.ndarray, distance: Distance) -> Part:
    """The part for complete answers, each of which is a list of one ranking."""
    listed = AgreeingRankings(
        answer=np.arange(len(members)),
        ranks=np.array(answers.low[members], np.int16),
        contradictions=np.zeros(len(members), np.int64),
    )
    return _listed_part(members, listed, distance)


def estimated_part(
    answers: Answers, members: np.ndarray, distance: Distance, most_sweeps: int
) -> Part:
    """The part for answers that cannot be summed exactly."""
    return Part(
        members=members,
        indices=np.arange(len(members)),
        sums=estimated_sums(answers.select(members), distance, most_sweeps),
        is_exact=False,
        work=np.inf,
        own_work=np.inf,
    )


def exact_parts(
    answers: Answers, candidates: list[np.ndarray], distance: Distance, mistakes: bool
) -> list[Part]:
    """A part for each batch of candidates that has any exact sum, until memory runs out."""
    parts = []
    spare_bytes = float(_MOST_BYTES)
    for batch in candidates:
        if spare_bytes <= 0:
            break
        part = exact_part(answers, batch, distance, mistakes, spare_bytes)
        if part is not None:
            parts.append(part)
            spare_bytes -= _bytes_in(part.sums)
    return parts


def exact_part(
    answers: Answers,
    candidates: np.ndarray,
    distance: Distance,
    mistakes: bool,
    spare_bytes: float = np.inf,
) -> Part | None:
    """The part for those candidates that can be summed exactly, or None if none can."""
    n_items = answers.low.shape[1]
    lattice, fits = build_lattice(answers.select(candidates), mistakes)
    costs = step_costs(distance, n_items)
    if costs is None:
        fits = _can_be_listed(lattice, fits, n_items, spare_bytes)
    indices = np.flatnonzero(fits)
    if not len(indices):
        return None
    if costs is None:
        return _listed_part(candidates[indices], list_paths(lattice, indices, n_items), distance)
    return _path_part(candidates[indices], indices, lattice, costs)


def batches(answers: Answers, rows: np.ndarray, mistakes: bool) -> list[np.ndarray]:
    """Split some rows of the answers so that each batch's lattice can be built in bounded memory.

    Rows whose lattice is plainly too large are left out.
    """
    chosen = answers.select(rows)
    hopeful = ~_plainly_too_open(chosen, mistakes)
    if not hopeful.any():
        return []
    n_items = answers.low.shape[1]
    batch = np.cumsum(_guess_own_nodes(chosen)[hopeful]) * n_items // _BATCH_CELLS
    return np.split(rows[hopeful], np.flatnonzero(np.diff(batch)) + 1)


def _plainly_too_open(answers: Answers, mistakes: bool) -> np.ndarray:
    """Whether too many items may take rank 1, or the first rank below a top list."""
    may_lead = answers.low == 1
    if not mistakes:
        stated_by = np.repeat(np.arange(len(may_lead)), np.diff(answers.pair_start))
        _, losers = answers.pairs.T
        may_lead[stated_by, losers] = False
    long_tail = is_top_list(answers) & (_count_free_items(answers) > MOST_CHOICES)
    return (may_lead.sum(axis=1) > MOST_CHOICES) | long_tail


def _guess_own_nodes(answers: Answers) -> np.ndarray:
    """A generous guess at the nodes that each answer adds to a lattice."""
    n_items = answers.low.shape[1]
    subsets = np.minimum(2.0 ** _count_free_items(answers), MOST_NODES)
    nodes = np.where(is_top_list(answers) & (n_items <= _FEW_ITEMS), 2, subsets)
    # The builder's table of an answer's pairs is as large as n nodes.
    return nodes + np.where(np.diff(answers.pair_start) > 0, n_items, 0)


def _count_free_items(answers: Answers) -> np.ndarray:
    return (answers.low < answers.high).sum(axis=1)


def _can_be_listed(
    lattice: DownSetLattice, fits: np.ndarray, n_items: int, spare_bytes: float
) -> np.ndarray:
    """Which of the answers that fit in a lattice have few enough rankings, earlier ones first."""
    count = count_paths(lattice, n_items)
    few = fits & (count > 0) & (count <= MOST_COMPLETIONS)
    bytes_per_ranking = 8 * (n_items + 2)  # its ranks, its index and its contradictions
    return few & (np.cumsum(np.where(few, count, 0)) * bytes_per_ranking < spare_bytes)


def _path_part(
    members: np.ndarray, indices: np.ndarray, lattice: DownSetLattice, costs: StepCosts
) -> Part:
    own_edges = lattice.edge_start[lattice.node_start[lattice.shared_owner()]]
    return Part(
        members=members,
        indices=indices,
        sums=path_sums(lattice, costs),
        is_exact=True,
        work=LATTICE_EDGE * len(lattice.target) + 1,  # never 0, since it is divided by
        own_work=LATTICE_EDGE * own_edges,
    )


def _listed_part(members: np.ndarray, listed: AgreeingRankings, distance: Distance) -> Part:
    sums = listed_sums(distance, len(members), listed)
    own_work = LISTED_RANKING * len(listed.ranks)
    return Part(
        members=members,
        indices=np.arange(len(members)),
        sums=sums,
        is_exact=True,
        work=own_work + LISTED_RANK * sums.rankings.size,
        own_work=own_work,
    )


def _bytes_in(value: object) -> int:
    """The size of all the arrays in nested tuples."""
    if isinstance(value, tuple):
        return sum(_bytes_in(field) for field in value)
    return value.nbytes if isinstance(value, np.ndarray) else 0
