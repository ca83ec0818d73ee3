"""The probability of an answer: the total over the complete rankings that agree with it."""

import functools
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.data.answers import Answers, is_complete, is_top_list
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.incomplete.completions import listed_sums
from pymc_mallows.families.mallows.incomplete.constraints import (
    Constraints,
    count_contradictions,
    greedy_rankings,
    index_answers,
    pair_penalty,
)
from pymc_mallows.families.mallows.incomplete.estimates import MOST_SWEEPS, estimated_sums
from pymc_mallows.families.mallows.incomplete.lattice import (
    MOST_CHOICES,
    MOST_NODES,
    build_lattice,
    count_paths,
    list_paths,
)
from pymc_mallows.families.mallows.incomplete.paths import path_sums
from pymc_mallows.families.mallows.incomplete.sums import Requests, Sums, run_sums, step_costs
from pymc_mallows.numerics.stream import new_stream

MOST_COMPLETIONS = 5040  # for one answer, under a distance without step costs
_BATCH_CELLS = 2**23  # nodes times items in one lattice, at worst
_MOST_BYTES = 2**28  # of exact structures; later answers are estimated


class Probabilities(NamedTuple):
    """Log probabilities of answers, with their derivatives and standard errors (0 if exact)."""

    log: np.ndarray
    theta_slope: np.ndarray
    mistake_slope: np.ndarray
    error: np.ndarray


class Part(NamedTuple):
    """Some of the answers, and the way that they are summed."""

    members: np.ndarray  # the answers that it sums
    indices: np.ndarray  # what it calls them
    sums: Sums
    work: float  # about the nanoseconds that they all take
    own_work: float  # the part of that which grows with the number of answers


class Marginal:
    """Sums over the rankings that agree with each of some answers.

    With ``mistakes``, each stated pair contradicts the ranking with a given probability. Where a
    sum must be estimated by annealing, ``most_sweeps`` limits the effort.
    """

    def __init__(
        self,
        answers: Answers,
        distance: Distance,
        mistakes: bool = False,
        most_sweeps: int = MOST_SWEEPS,
    ) -> None:
        self.most_sweeps = most_sweeps
        self.answers, self.distance, self.mistakes = answers, distance, mistakes
        self.n_answers, self.n_items = answers.low.shape

    @functools.cached_property
    def constraints(self) -> Constraints:
        return index_answers(self.answers)

    @property
    def work(self) -> float:
        """About the nanoseconds that all the answers take for one rho and theta."""
        return sum(part.work for part in self.parts)

    @property
    def is_exact(self) -> bool:
        return all(part.work < np.inf for part in self.parts)

    def probabilities(
        self,
        rho: ArrayLike,
        theta: ArrayLike,
        mistake: ArrayLike = 0.0,
        answer: ArrayLike | None = None,
    ) -> Probabilities:
        """The arguments broadcast, apart from the last axis of rho. By default ``answer`` runs
        over all the answers, so a batch of parameters should have a last axis of length 1."""
        requests, shape, back = self._requests(rho, theta, mistake, answer)
        sums = self._run(requests, np.zeros(1, np.uint64), draw=False)[0][back]
        log_sum, distance, broken, error = sums.T.reshape(4, *shape)
        normaliser = self.distance.normaliser(self.n_items)
        pairs = np.diff(self.answers.pair_start)[requests.answer[back]].reshape(shape)
        mistake = np.asarray(mistake, float)
        return Probabilities(
            log_sum - normaliser.log_z(theta) + pairs * np.log1p(-mistake),
            normaliser.mean(theta) - distance,
            broken / np.maximum(mistake, 1e-300) - (pairs - broken) / (1 - mistake),
            error,
        )

    def draw(
        self,
        rng: np.random.Generator,
        rho: ArrayLike,
        theta: ArrayLike,
        mistake: ArrayLike = 0.0,
        answer: ArrayLike | None = None,
    ) -> np.ndarray:
        """A complete ranking given each answer: exact, or resampled from the importance draws."""
        requests, shape, back = self._requests(rho, theta, mistake, answer)
        return self._run(requests, new_stream(rng), draw=True)[1][back].reshape(*shape, -1)

    def contradictions(self, which: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """The stated pairs that each ranking contradicts, or NaN if its answer rules it out."""
        ranks, low, high = np.array(ranks, np.int64, order="C"), self.answers.low, self.answers.high
        counts = count_contradictions(self.constraints, np.array(which, np.int64), ranks)
        valid = ((low[which] <= ranks) & (ranks <= high[which])).all(axis=1)
        valid &= (np.sort(ranks) == np.arange(1, self.n_items + 1)).all(axis=1)
        return np.where(valid & (self.mistakes | (counts == 0)), counts, np.nan)

    def _requests(
        self, rho: ArrayLike, theta: ArrayLike, mistake: ArrayLike, answer: ArrayLike | None
    ) -> tuple[Requests, tuple[int, ...], np.ndarray | slice]:
        """The requests, their shape, and the index that restores their order."""
        rho, n = np.asarray(rho), self.n_items
        batch = np.broadcast_shapes(rho.shape[:-1], np.shape(theta), np.shape(mistake))
        rows = np.empty((*batch, n + 2))
        rows[..., :n], rows[..., n], rows[..., n + 1] = rho, theta, mistake
        rows, setting = rows.reshape(-1, n + 2), np.zeros(batch, np.int64)
        if len(rows) > 1:  # assessors in one group share their work
            keys = rows.view(f"V{8 * (n + 2)}")[:, 0]
            _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
            rows, setting = rows[first], inverse.reshape(batch)
        setting, answer = np.broadcast_arrays(
            setting, np.arange(self.n_answers) if answer is None else answer
        )
        order: np.ndarray | slice = slice(None)
        back = order
        if len(rows) > 1:
            order = np.argsort(setting, axis=None, kind="stable")
            back = np.empty_like(order)
            back[order] = np.arange(len(order))
        requests = Requests(
            rows[:, :n].astype(np.int64),
            rows[:, n].copy(),
            np.array([pair_penalty(value) for value in rows[:, n + 1]]),
            setting.flatten()[order],
            answer.astype(np.int64).ravel()[order],
        )
        return requests, setting.shape, back

    def _run(
        self, requests: Requests, stream: np.ndarray, draw: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        sums = np.empty((len(requests.answer), 4))
        draws = np.empty((len(sums) * draw, self.n_items), np.int64)
        part_of, index = self._directory
        parts = part_of[requests.answer]
        for number, part in enumerate(self.parts):
            rows = np.flatnonzero(parts == number)
            first = int(np.clip(1e8 * len(part.members) / part.work, 1, 2**18))
            for block in _interruptible(rows, first):
                out = np.zeros((len(block), 4))
                drawn = np.zeros((len(block) * draw, self.n_items), np.int64)
                asked = requests._replace(
                    setting=requests.setting[block], answer=index[requests.answer[block]]
                )
                run_sums(part.sums, asked, stream, out, drawn)
                sums[block] = out
                if draw:
                    draws[block] = drawn
        return sums, draws

    @functools.cached_property
    def _directory(self) -> np.ndarray:
        directory = np.empty((2, self.n_answers), np.int64)
        for number, part in enumerate(self.parts):
            directory[0, part.members], directory[1, part.members] = number, part.indices
        return directory

    @functools.cached_property
    def parts(self) -> list[Part]:
        complete = is_complete(self.answers)
        parts, todo, room = [], ~complete, float(_MOST_BYTES)
        if len(members := np.flatnonzero(complete)):
            rows, ranks = np.arange(len(members)), np.array(self.answers.low[members], np.int16)
            parts.append(self._listed_part(members, rows, ranks, 0 * rows))
        for batch in batches(self.answers, np.flatnonzero(todo), self.mistakes):
            if room > 0 and (part := self._exact_part(batch, room)):
                parts.append(part)
                todo[part.members] = False
                room -= _size(part.sums)
        if len(members := np.flatnonzero(todo)):
            estimates = estimated_sums(
                self.answers.select(members), self.distance, self.most_sweeps
            )
            parts.append(Part(members, np.arange(len(members)), estimates, np.inf, np.inf))
        return parts

    @functools.cached_property
    def in_one_part(self) -> tuple[Sums, np.ndarray]:
        """The sums of all the incomplete answers, which must be exact, and their indices there."""
        part = self._exact_part(np.flatnonzero(~is_complete(self.answers)), np.inf)
        assert part is not None
        index = np.zeros(self.n_answers, np.int64)
        index[part.members] = part.indices
        return part.sums, index

    def _exact_part(self, rows: np.ndarray, room: float) -> Part | None:
        """Those of some answers that can be summed exactly."""
        n = self.n_items
        lattice, fits = build_lattice(self.answers.select(rows), self.mistakes)
        if (costs := step_costs(self.distance, n)) is None:
            count = count_paths(lattice, n)
            fits &= (count > 0) & (count <= MOST_COMPLETIONS)
            fits &= np.cumsum(count * fits) * (n + 2) * 8 < room
        if not fits.any():
            return None
        if costs is None:
            return self._listed_part(rows[fits], *list_paths(lattice, np.flatnonzero(fits), n))
        own_edges, edges = lattice.edge_start[lattice.node_start[-2:]]
        sums = path_sums(lattice, costs)
        return Part(rows[fits], np.flatnonzero(fits), sums, 6.0 * edges + 1, 6.0 * own_edges)

    def _listed_part(self, members: np.ndarray, *paths: np.ndarray) -> Part:
        sums = listed_sums(self.distance, len(members), *paths)
        own_work = 2.5 * len(sums.member)
        return Part(
            members, np.arange(len(members)), sums, own_work + 3 * sums.rankings.size, own_work
        )

    def __reduce__(self) -> tuple:
        return Marginal, (self.answers, self.distance, self.mistakes, self.most_sweeps)


def valid_rankings(marginal: Marginal, which: np.ndarray, near: np.ndarray) -> np.ndarray:
    """A ranking that agrees with each of some answers, and otherwise follows ``near``."""
    near = np.array(np.broadcast_to(near, (len(which), marginal.n_items)), np.int64, order="C")
    ranks = greedy_rankings(marginal.constraints, np.array(which, np.int64), near)
    if (invalid := np.isnan(marginal.contradictions(which, ranks))).any():
        raise RankingError(
            f"No ranking agrees with the answer in row {np.argmax(invalid) + 1}. If its pairwise "
            "comparisons have a cycle, allow for mistakes."
        )
    return ranks


def _size(value: object) -> int:
    return sum(map(_size, value)) if isinstance(value, tuple) else getattr(value, "nbytes", 0)


def batches(answers: Answers, rows: np.ndarray, mistakes: bool) -> list[np.ndarray]:
    """Split rows so that each lattice can be built in bounded memory, leaving out the hopeless."""
    answers = answers.select(rows)
    m, n = answers.low.shape
    sizes = np.diff(answers.pair_start)
    may_lead = answers.low == 1
    if not mistakes:
        may_lead[np.repeat(np.arange(m), sizes), answers.pairs[:, 1]] = False
    free = (answers.low < answers.high).sum(axis=1)
    top = is_top_list(answers)
    nodes = np.where(top & (n <= 20), 2, np.minimum(2.0**free, MOST_NODES)) + n * (sizes > 0)
    hopeful = (may_lead.sum(axis=1) <= MOST_CHOICES) & ~(top & (free > MOST_CHOICES))
    batch = np.cumsum(nodes[hopeful]) * n // _BATCH_CELLS
    return np.split(rows[hopeful], np.flatnonzero(np.diff(batch)) + 1) if hopeful.any() else []


def _interruptible(rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Blocks of rows that each take well under a second, so that Ctrl-C is heard."""
    while len(rows):
        began = time.perf_counter()
        yield rows[:size]
        rows = rows[size:]
        if time.perf_counter() - began < 0.05:
            size = min(2 * size, 2**18)
