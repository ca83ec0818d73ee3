"""Items that an assessor saw together, and the places that they were given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.limits import check_size
from pymc_mallows.data.ragged import owners, ranges, run_starts, starts_of, take_lists
from pymc_mallows.numerics.distinct import Distinct, distinct_lists


class Beaten(NamedTuple):
    """For each entry of some blocks, the run of entries that it is paired with as the winner."""

    first: np.ndarray
    size: np.ndarray


class Blocks(NamedTuple):
    """The blocks of some answers. An *entry* is an item in a block.

    =============  ==========================================================================
    Block          Places
    =============  ==========================================================================
    ranked subset  ``1, 2, 2, 4``: tied items share the best of their places
    best-worst     ``1, 2, 2, 4``: the items in between share a place, their order not asked
    draw           ``1, 1``
    =============  ==========================================================================
    """

    item: np.ndarray  # (entry,) int16: sorted by place within a block
    place: np.ndarray  # (entry,) int16: from 1
    entry_start: np.ndarray  # (block + 1,): where the entries of each block start
    block_start: np.ndarray  # (answer + 1,): where the blocks of each answer start

    @classmethod
    def none(cls, n_answers: int) -> "Blocks":
        return cls(
            item=np.empty(0, np.int16),
            place=np.empty(0, np.int16),
            entry_start=np.zeros(1, np.int64),
            block_start=np.zeros(n_answers + 1, np.int64),
        )

    @classmethod
    def from_entries(
        cls,
        *,
        answer: np.ndarray,
        block: np.ndarray,
        item: np.ndarray,
        key: np.ndarray,
        n_answers: int,
    ) -> "Blocks":
        """From entries in any order. In a block, a lower ``key`` is a better place."""
        order = np.lexsort((key, block, answer))
        answer = answer[order]
        block = block[order]
        entry_start = run_starts(answer, block)
        tie_start = run_starts(answer, block, key[order])
        place = tie_start[owners(tie_start)] - entry_start[owners(entry_start)] + 1
        return cls(
            item=item[order].astype(np.int16),
            place=place.astype(np.int16),
            entry_start=entry_start,
            block_start=starts_of(np.bincount(answer[entry_start[:-1]], minlength=n_answers)),
        )

    @classmethod
    def from_places(cls, places: np.ndarray, is_block: np.ndarray) -> "Blocks":
        """One block for each answer that ``is_block`` marks.

        ``places`` has a row for each of those, and 0 for an item that is not in the block.
        """
        sizes = np.count_nonzero(places, axis=1)
        # As an unsigned number less 1, a blank sorts last.
        keys = (places - 1).astype(np.uint16).astype(np.uint32)  # short rows of uint16 sort slowly
        by_place = np.argsort(keys, axis=1, kind="stable")
        item = by_place[np.arange(places.shape[1]) < sizes[:, None]]
        entry_start = starts_of(sizes)
        return cls(
            item=item.astype(np.int16),
            place=places[owners(entry_start), item].astype(np.int16),
            entry_start=entry_start,
            block_start=starts_of(is_block),
        )

    @classmethod
    def concat(cls, sets: Sequence["Blocks"]) -> "Blocks":
        return cls(
            item=np.concatenate([each.item for each in sets]),
            place=np.concatenate([each.place for each in sets]),
            entry_start=starts_of(np.concatenate([each.sizes for each in sets])),
            block_start=starts_of(np.concatenate([each.counts for each in sets])),
        )

    @property
    def counts(self) -> np.ndarray:
        """How many blocks each answer has."""
        return np.diff(self.block_start)

    @property
    def sizes(self) -> np.ndarray:
        """How many items each block has."""
        return np.diff(self.entry_start)

    @property
    def is_ordered(self) -> np.ndarray:
        """Whether each block puts some item above another."""
        return self.place[self.entry_start[1:] - 1] > 1

    def entry_answers(self) -> np.ndarray:
        """The answer that each entry belongs to."""
        return owners(self.entry_start[self.block_start])

    def select(self, rows: np.ndarray) -> "Blocks":
        """The blocks of the answers with these indices."""
        if not self.item.size:
            return Blocks.none(len(rows))
        chosen = take_lists(self.block_start, rows)
        return self._take(chosen.positions, chosen.start)

    def keep(self, is_kept: np.ndarray) -> "Blocks":
        """The same answers with only the blocks that a mask marks."""
        return self._take(np.flatnonzero(is_kept), starts_of(is_kept)[self.block_start])

    def _take(self, chosen: np.ndarray, block_start: np.ndarray) -> "Blocks":
        entries = take_lists(self.entry_start, chosen)
        return Blocks(
            item=self.item[entries.positions],
            place=self.place[entries.positions],
            entry_start=entries.start,
            block_start=block_start,
        )

    def place_table(self, n_items: int) -> np.ndarray:
        """(answer, item) places, with 0 for an item in no block. For answers of one block."""
        check_size(len(self.counts), n_items)
        places = np.zeros((len(self.counts), n_items), np.int16)
        places[self.entry_answers(), self.item] = self.place
        return places

    def tie_starts(self) -> np.ndarray:
        """Where each run of entries that share a place starts, and where the last ends."""
        return run_starts(owners(self.entry_start), self.place)

    def below(self) -> Beaten:
        """For each entry, all those in a worse place of its block."""
        tie_start = self.tie_starts()
        first = np.repeat(tie_start[1:], np.diff(tie_start))
        return Beaten(first=first, size=np.repeat(self.entry_start[1:], self.sizes) - first)

    def beaten(self) -> Beaten:
        """Which entries make the pairs that the blocks imply.

        In an answer of one block, an item is paired with those in the next place, and the rest
        follows. Several blocks can contradict each other, and then nothing follows, so there it
        is paired with all that are below it.
        """
        below = self.below()
        next_tie_end = below.first[np.minimum(below.first, len(self.item) - 1)]
        n_next = np.minimum(next_tie_end - below.first, below.size)
        is_alone = (self.counts == 1)[self.entry_answers()]
        return below._replace(size=np.where(is_alone, n_next, below.size))

    def pair_counts(self) -> np.ndarray:
        """How many of ``pairs`` each answer has."""
        return np.diff(starts_of(self.beaten().size)[self.entry_start[self.block_start]])

    def pairs(self) -> np.ndarray:
        """(pair, 2): the winner and the loser of each implied pair, one answer after another."""
        beaten = self.beaten()
        losers = ranges(beaten.first, beaten.size).positions
        return np.column_stack([np.repeat(self.item, beaten.size), self.item[losers]])

    def distinct(self) -> Distinct:
        """Answers that hold the same blocks in any order are the same."""
        entries = (self.place.astype(np.int32) << 16) | self.item  # two int16 side by side
        return distinct_lists(distinct_lists(entries, self.entry_start).inverse, self.block_start)
