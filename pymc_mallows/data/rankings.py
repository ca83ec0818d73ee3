"""A data set of rankings."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from pymc_mallows.data import (
    answer_tables,
    best_worst,
    building,
    item_changes,
    pair_tables,
    scores,
    storage,
    tallies,
)
from pymc_mallows.data.answers import Answers
from pymc_mallows.data.codes import count_codes, narrow
from pymc_mallows.data.concatenation import concatenate
from pymc_mallows.data.covariates import attach_covariates
from pymc_mallows.data.items import Label, check_items, check_storable, listed, match_items
from pymc_mallows.data.kinds import KINDS_WITH_CYCLES, Kind
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.observations import Observations
from pymc_mallows.data.parts import Notes, Parts
from pymc_mallows.data.rows import NO_ROWS, name_row
from pymc_mallows.data.types import Counts, ItemNames, TableLike, Weights
from pymc_mallows.data.weights import effective_weights
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import distinct_values

if TYPE_CHECKING:
    import xarray as xr


class Rankings:
    """Assessors' answers about the same items: complete, top-k, tied, partial or pairwise.

    Make one with :func:`read_rankings`, :meth:`from_ranks`, :meth:`from_orderings`,
    :meth:`from_scores`, :meth:`from_pairs` or :meth:`from_best_worst`. It cannot be changed
    afterwards.

    Attributes
    ----------
    items : tuple
        The item labels.
    assessors : pandas.Index
        A distinct label for each assessor.
    answers : Answers
        The distinct answers, in order of first appearance.
    answer_codes : numpy.ndarray
        Which of those each assessor gave, in the smallest integer type that holds them.
    description : object or None
        How :func:`read_rankings` took the table. After saving, it is text.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3], [1, 1, 3]], items=["tea", "milk", "juice"])
    Rankings: 3 items, 3 assessors
      items: 'tea', 'milk', 'juice'
      answers: 2 complete, 1 ties
    """

    items: tuple[Label, ...]
    assessors: pd.Index
    answers: Answers
    answer_kinds: np.ndarray
    answer_codes: np.ndarray
    description: object | None
    _weights: np.ndarray | None
    _covariates: pd.DataFrame
    _notes: Notes

    def __init__(
        self,
        *,
        items: Sequence[Label],
        answers: Answers,
        kinds: np.ndarray,
        answer_index: np.ndarray,
        assessors: pd.Index | None = None,
        covariates: pd.DataFrame | None = None,
        notes: Notes | None = None,
        weights: np.ndarray | None = None,
        description: object | None = None,
    ) -> None:
        check_storable(items)
        if weights is not None and not weights.any():
            raise RankingError(
                "All of these assessors have the weight 0. Include one with a positive weight."
            )
        if assessors is None or assessors.nlevels > 1 or not assessors.is_unique:
            assessors = pd.RangeIndex(len(answer_index))
        assessors = assessors.rename("assessor")
        if covariates is None or covariates.columns.empty:
            covariates = pd.DataFrame(index=assessors)
        vars(self).update(  # past __setattr__, which refuses
            items=tuple(items),
            assessors=assessors,
            answers=answers,
            answer_kinds=kinds,
            answer_codes=narrow(answer_index, len(kinds)),
            description=description,
            _weights=weights,
            _covariates=covariates.set_axis(assessors),
            _notes={note: count for note, count in (notes or {}).items() if count},
        )

    @classmethod
    def from_ranks(
        cls,
        table: TableLike,
        *,
        items: ItemNames | None = None,
        counts: Counts | None = None,
        weights: Weights | None = None,
        unranked: str | None = None,
    ) -> "Rankings":
        """From a table with a row for each assessor and a column for each item.

        Parameters
        ----------
        table : array_like, or pandas or Polars DataFrame
            Ranks, 1 = best. NaN or None is a blank, and equal ranks are a tie.
        items : sequence of str or int, optional
            Names for an array's columns (by default 1..n). With a frame they pick columns by
            name, and the other columns become covariates.
        counts : array_like or str, optional
            How many assessors gave each row, or the column that says so.
        weights : array_like or str, optional
            Each row's survey weight, or the column that holds them. Their scale does not matter.
            A row with a count stands for that many assessors, each with the row's weight.
        unranked : {"below", "unseen"}, optional
            What a row means that ranks only k items, as 1..k: a top-k list, or that only those
            items were compared.

        Examples
        --------
        >>> len(Rankings.from_ranks([[1, 2, 3], [None, 1, None]], counts=[5, 2], unranked="below"))
        7
        >>> Rankings.from_ranks([[1, 2], [2, 1]], weights=[300, 100]).mean_ranks.tolist()
        [1.25, 1.75]
        """
        return cls(**building.from_ranks(table, items, counts, weights, unranked)._asdict())

    @classmethod
    def from_orderings(
        cls,
        orderings: TableLike,
        *,
        items: ItemNames | None = None,
        counts: Counts | None = None,
        weights: Weights | None = None,
        unranked: str | None = None,
    ) -> "Rankings":
        """From lists of items, best first.

        Parameters
        ----------
        orderings : sequence of sequences, array or DataFrame
            A list of item labels for each assessor. A set in a list is a tie.
        items : sequence of str or int, optional
            All the items. By default those that occur.
        counts, weights, unranked
            As in :meth:`from_ranks`.

        Examples
        --------
        >>> Rankings.from_orderings([["c", "a", "b"]], items=["a", "b", "c"]).to_numpy()
        array([[2, 3, 1]])
        """
        return cls(**building.from_orderings(orderings, items, counts, weights, unranked)._asdict())

    @classmethod
    def from_scores(
        cls,
        table: TableLike,
        *,
        higher_is_better: scores.Directions,
        items: ItemNames | None = None,
        counts: Counts | None = None,
        weights: Weights | None = None,
    ) -> "Rankings":
        """From a table of scores, with a row for each assessor and a column for each item.

        Only the order within a row is kept. Equal scores are a tie, and a missing score says
        nothing about its item.

        Parameters
        ----------
        table : array_like, or pandas or Polars DataFrame
            Marks, times, accuracies or any other numbers, such as the ranks ``1, 2, 8, 8, 8`` or
            ``1.5, 1.5, 3``. NaN or None is a missing score.
        higher_is_better : bool, array_like of bool, or str
            The direction of all the rows, of each row, or the column that holds it.
        items, counts, weights
            As in :meth:`from_ranks`.

        Examples
        --------
        >>> marks = {"tea": [4.5, 2], "milk": [3, 2], "juice": [None, 5]}
        >>> Rankings.from_scores(marks, higher_is_better=True).to_frame().to_numpy()
        array([[ 1.,  2., nan],
               [ 2.,  2.,  1.]])
        """
        return cls(**scores.from_scores(table, higher_is_better, items, counts, weights)._asdict())

    @classmethod
    def from_pairs(
        cls,
        pairs: TableLike,
        *,
        items: ItemNames | None = None,
        counts: Counts | None = None,
        weights: Weights | None = None,
        allow_cycles: bool = False,
    ) -> "Rankings":
        """From pairwise comparisons.

        Parameters
        ----------
        pairs : DataFrame or sequence of triples
            The columns ``assessor``, ``winner`` and ``loser``. Where a further column ``draw`` is
            True, neither of the two won.
        items : sequence of str or int, optional
            All the items. By default those that occur.
        counts : array_like or str, optional
            How many times the assessor stated each pair.
        weights : array_like or str, optional
            The assessor's survey weight in each row, or the column that holds them; or a Series
            whose index is named ``assessor``.
        allow_cycles : bool, default False
            Keep answers that contradict themselves, for ``fit(data, mistakes=True)``.

        Examples
        --------
        >>> Rankings.from_pairs([(1, "a", "b"), (1, "b", "c")]).to_numpy()
        array([[1, 2, 3]])
        """
        return cls(**pair_tables.from_pairs(pairs, items, counts, weights, allow_cycles)._asdict())

    @classmethod
    def from_best_worst(
        cls,
        table: TableLike,
        *,
        items: ItemNames | None = None,
        weights: Weights | None = None,
        allow_cycles: bool = False,
    ) -> "Rankings":
        """From choices of the best and the worst among the items shown, as in MaxDiff.

        Parameters
        ----------
        table : DataFrame or sequence of tuples
            The columns ``assessor``, ``block``, ``item`` and ``value``, with a row for each item
            shown. The value is 1 for the best, -1 for the worst and 0 for the others. A block may
            lack its best or its worst. Without ``block``, each assessor saw one block.
        items, weights, allow_cycles
            As in :meth:`from_pairs`.

        Examples
        --------
        >>> first = [("Ann", 1, "a", 1), ("Ann", 1, "b", 0), ("Ann", 1, "c", -1)]
        >>> second = [("Ann", 2, "a", 0), ("Ann", 2, "c", -1), ("Ann", 2, "d", 1)]
        >>> Rankings.from_best_worst(first + second).to_numpy()
        array([[2, 3, 4, 1]])
        """
        return cls(**best_worst.from_best_worst(table, items, weights, allow_cycles)._asdict())

    @classmethod
    def concat(cls, parts: Iterable["Rankings | TableLike"]) -> "Rankings":
        """The assessors of several data sets about the same items, one set after another.

        Survey weights are compared only within a set. Each set counts for its
        :attr:`effective_size`, and the result's weights are on that scale.

        Examples
        --------
        >>> top = Rankings.from_orderings([[2]], items=[1, 2, 3], unranked="below")
        >>> Rankings.concat([top, Rankings.from_pairs([("a", 1, 3)], items=[1, 2, 3])])
        Rankings: 3 items, 2 assessors
          items: 1, 2, 3
          answers: 1 top-k, 1 pairwise
        """
        sets = [as_rankings(part) for part in parts]
        if not sets:
            raise RankingError(NO_ROWS)
        aligned = [each.reorder(sets[0].items)._parts() for each in sets]
        return cls(**concatenate(aligned)._asdict())

    @classmethod
    def from_dataset(cls, dataset: "xr.Dataset | xr.DataTree") -> "Rankings":
        """The inverse of :meth:`to_dataset`."""
        return cls(**storage.from_dataset(dataset)._asdict())

    @property
    def n_items(self) -> int:
        """The number of items."""
        return len(self.items)

    @property
    def n_assessors(self) -> int:
        """The number of assessors, with counts expanded."""
        return len(self.answer_codes)

    @property
    def coords(self) -> dict[str, pd.Index | list[Label]]:
        """The ``assessor`` and ``item`` coordinates, for ``pm.Model(coords=...)``.

        Labels that netCDF cannot hold, such as periods and times with a zone, are text here.
        """
        return {"assessor": storage.storable_labels(self.assessors), "item": list(self.items)}

    @property
    def covariates(self) -> pd.DataFrame:
        """The source's other columns, with a row for each assessor."""
        return self._covariates.copy()

    @property
    def weights(self) -> pd.Series | None:
        """Each assessor's survey weight, on the scale that was given. None without weights."""
        if self._weights is None:
            return None
        return pd.Series(self._weights, self.assessors, name="weight", copy=True)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the assessors' survey weights differ. Equal weights are the same as none."""
        return self._weights is not None and bool(self._weights.min() < self._weights.max())

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size: sum(w)**2 / sum(w**2), or else the number of assessors.

        That many assessors without weights would give a mean about as precisely.
        """
        return self.answer_weights.sum().item()

    @property
    def notes(self) -> dict[str, int]:
        """What was left out or repaired in reading, and how often."""
        return dict(self._notes)

    @cached_property
    def answer_index(self) -> np.ndarray:
        """``answer_codes`` as int64, which is safe in arithmetic."""
        return self.answer_codes.astype(np.int64)

    @cached_property
    def answer_counts(self) -> np.ndarray:
        """How many assessors gave each distinct answer."""
        return count_codes(self.answer_codes, len(self.answer_kinds))

    @property
    def answer_weights(self) -> np.ndarray:
        """``answer_counts`` with survey weights. They add up to the :attr:`effective_size`."""
        return self.observations.pattern_multiplicities if self.is_weighted else self.answer_counts

    @cached_property
    def observations(self) -> Observations:
        """These data as a model sees them."""
        n_answers = len(self.answer_kinds)
        weights = None
        multiplicities = self.answer_counts.astype(float)
        if self._weights is not None:
            weights = effective_weights(self._weights)
            multiplicities = np.bincount(self.answer_codes, weights, n_answers)
        return Observations(
            items=self.items,
            answers=self.answers,
            kinds=self.answer_kinds,
            pattern_start=np.arange(n_answers + 1),
            pattern_answers=np.arange(n_answers),
            pattern_multiplicities=multiplicities,
            assessors=self.assessors,
            assessor_patterns=self.answer_codes,
            assessor_weights=weights,
        )

    @cached_property
    def is_complete(self) -> bool:
        """Whether every answer fixes a whole ranking."""
        return bool((self.answer_kinds == Kind.COMPLETE).all())

    @property
    def has_cycles(self) -> bool:
        """Whether some assessor's pairs or blocks contradict each other."""
        return bool(np.isin(self.answer_kinds, KINDS_WITH_CYCLES).any())

    @property
    def mean_ranks(self) -> pd.Series:
        """Each item's mean rank, under any survey weights. The answers must be complete."""
        self._require_complete("mean_ranks", "See .describe() for what the answers do say.")
        sums = np.einsum("a,ai->i", self.answer_weights, self.distinct_ranks())
        return pd.Series(sums / self.effective_size, self._labels("item"), name="mean_rank")

    def distinct_ranks(self) -> np.ndarray:
        """(distinct answer, item) ranks where the answer fixes them, and 0 elsewhere."""
        return tallies.fixed_ranks(self.answers, self.answer_kinds).copy()

    def stated_ranks(self) -> np.ndarray:
        """(assessor, item) ranks where the answer fixes them, and 0 elsewhere."""
        check_size(len(self), self.n_items)
        return self.distinct_ranks().astype(np.int64)[self.answer_codes]

    def to_numpy(self, items: ItemNames | None = None) -> np.ndarray:
        """(assessor, item) ranks of complete answers, with the columns in the order ``items``."""
        self._require_complete(
            "An array of ranks", "Pass the Rankings itself as observed=, or use .to_frame()."
        )
        return (self if items is None else self.reorder(items)).stated_ranks()

    def to_frame(self) -> pd.DataFrame:
        """A row for each assessor and a column for each item, as :meth:`from_ranks` takes.

        Unranked items are NaN, and tied items share a rank. Survey weights are in
        :attr:`weights`, and not in this table.
        """
        check_size(len(self), self.n_items)
        cells = answer_tables.table_of_ranks(self.answers, self.answer_kinds)[self.answer_codes]
        return pd.DataFrame(cells, self.assessors, self._labels("item"), copy=False)

    def to_pairs(self) -> pd.DataFrame:
        """The columns ``assessor``, ``winner``, ``loser`` and any ``draw``, for :meth:`from_pairs`.

        Ranked subsets and best-worst blocks give the pairs that a Mallows model sees.
        """
        given = self.answers.select(self.answer_index)
        kinds = self.answer_kinds[self.answer_codes]
        return answer_tables.table_of_pairs(given, kinds, self.assessors, self._labels("item"))

    def to_best_worst(self) -> pd.DataFrame:
        """The table that :meth:`from_best_worst` takes. Each assessor's blocks count from 1.

        Examples
        --------
        >>> shown = [("Ann", "a", 0), ("Ann", "b", 1), ("Ann", "c", 0)]
        >>> Rankings.from_best_worst(shown, items=["a", "b", "c", "d"]).to_best_worst()
          assessor  block item  value
        0      Ann      1    b      1
        1      Ann      1    a      0
        2      Ann      1    c      0
        """
        given = self.answers.select(self.answer_index)
        kinds = self.answer_kinds[self.answer_codes]
        return answer_tables.table_of_best_worst(given, kinds, self.assessors, self._labels("item"))

    def to_dataset(self) -> "xr.Dataset":
        """Everything in this object, in a form that netCDF can hold."""
        return storage.to_dataset(self._parts())

    def rank_frequencies(self) -> pd.DataFrame:
        """How many assessors' answers fix each item (row) at each rank (column).

        With survey weights these are totals of weights that add up to the :attr:`effective_size`.
        """
        counts = tallies.count_ranks(self.distinct_ranks(), self.answer_weights)
        places = pd.RangeIndex(1, self.n_items + 1, name="rank")
        return pd.DataFrame(counts, self._labels("item"), places)

    def pairwise_wins(self) -> pd.DataFrame:
        """How many assessors' answers put the row's item above the column's.

        What follows from an answer counts too: a > b and b > c put a above c. An answer with a
        cycle counts only for the pairs that it states more often than their reverse.
        Survey weights count as in :meth:`rank_frequencies`.
        """
        wins = tallies.count_wins(self.answers, self.answer_kinds, self.answer_weights)
        return pd.DataFrame(wins, self._labels("winner"), self._labels("loser"))

    def describe(self) -> pd.DataFrame:
        """A row of descriptive statistics for each item.

        ``n_ranked`` counts the answers that fix the item's rank, and ``mean_rank``, ``sd_rank``,
        ``first`` and ``last`` describe those. ``win_share`` is the share of the item's pairwise
        comparisons that it wins, which is the fairer guide when answers are incomplete.
        Survey weights count as in :meth:`rank_frequencies`.
        """
        frequencies = self.rank_frequencies()
        squares = frequencies.to_numpy()
        if self.is_weighted:
            squares = tallies.count_ranks(self.distinct_ranks(), self.observations.pattern_squares)
        return tallies.describe(frequencies, self.pairwise_wins().to_numpy(), squares.sum(axis=1))

    def reorder(self, items: ItemNames) -> "Rankings":
        """The same answers with the items in another order, matched by name."""
        items = check_items(items)
        if items == self.items:
            return self
        answers = self.answers.reorder(match_items(self.items, items))
        return Rankings(**self._parts()._replace(items=items, answers=answers)._asdict())

    def keep_items(self, items: ItemNames) -> "Rankings":
        """The answers about only these items, in the order given. The gaps close up.

        An answer that then says nothing is left out with its assessor, as is a comparison with an
        item that goes. Both are counted in :attr:`notes`.

        Examples
        --------
        >>> Rankings.from_orderings([["a", "b", "c"]]).keep_items(["c", "a"]).to_numpy()
        array([[2, 1]])
        """
        return self._with_items(item_changes.keeping(self.items, items))

    def drop_items(self, items: ItemNames | Label) -> "Rankings":
        """The answers without an item or several. The rules are those of :meth:`keep_items`.

        Examples
        --------
        >>> ballots = Rankings.from_orderings([["x", "b", "a"], ["x"]], unranked="below")
        >>> ballots.drop_items("x")
        Rankings: 2 items, 1 assessor
          items: 'b', 'a'
          answers: 1 complete
          answers left out with their items: 1
        """
        return self._with_items(item_changes.dropping(self.items, items))

    def merge_items(self, groups: Mapping[Label, Iterable[Label]]) -> "Rankings":
        """Make several items into one, which takes the best place that any of them was given.

        Comparisons within a group are left out and counted. The others can then form a cycle.

        Parameters
        ----------
        groups : dict
            For each new name, the items that it stands for.

        Examples
        --------
        >>> ballots = Rankings.from_orderings([["x", "a", "y", "b"]])
        >>> ballots.merge_items({"write-in": ["x", "y"]}).mean_ranks.to_dict()
        {'write-in': 1.0, 'a': 2.0, 'b': 3.0}
        """
        return self._with_items(item_changes.merging(self.items, groups))

    def rename_items(self, names: Mapping[Label, Label]) -> "Rankings":
        """The same answers, with a new name for each item that ``names`` has as a key.

        Examples
        --------
        >>> Rankings.from_ranks([[1, 2]]).rename_items({1: "tea", 2: "milk"}).items
        ('tea', 'milk')
        """
        items = item_changes.renamed(self.items, names)
        return Rankings(**self._parts()._replace(items=items)._asdict())

    def with_covariates(self, table: TableLike, *, on: Hashable = None) -> "Rankings":
        """The same answers with more covariates. One with the name of a present one replaces it.

        Parameters
        ----------
        table : DataFrame, Series or dict
            A row for each assessor, matched by its label in the index or in a column ``assessor``.
            A dict of lists is matched by position. Other rows are counted in :attr:`notes`.
        on : str, optional
            The column that holds the assessors' labels.

        Examples
        --------
        >>> data = Rankings.from_pairs([("Ann", "a", "b"), ("Bob", "b", "a")])
        >>> people = {"name": ["Bob", "Ann"], "age": [45, 31]}
        >>> data.with_covariates(people, on="name").covariates["age"].to_dict()
        {'Ann': 31, 'Bob': 45}
        """
        return Rankings(**attach_covariates(self._parts(), self.assessors, table, on)._asdict())

    def select(self, rows: ArrayLike | slice) -> "Rankings":
        """Some of the assessors: by positions from 0, a slice, or a Boolean mask."""
        positions = np.arange(len(self), dtype=np.int32)
        try:
            chosen = positions[rows if isinstance(rows, slice) else np.ravel(rows)]
        except IndexError as error:
            raise RankingError(
                f"Select from {len(self):,} assessors by position or with a mask ({error})."
            ) from None
        if not chosen.size:
            raise RankingError("No assessor is selected. Select at least one.")
        distinct = distinct_values(self.answer_codes[chosen])
        given = self.answer_codes[chosen[distinct.first]]
        return Rankings(
            items=self.items,
            answers=self.answers.select(given),
            kinds=self.answer_kinds[given],
            answer_index=distinct.inverse,
            assessors=self.assessors[chosen],
            covariates=self._covariates.iloc[chosen],
            weights=None if self._weights is None else self._weights[chosen],
        )

    def _parts(self) -> Parts:
        return Parts(
            items=self.items,
            answers=self.answers,
            kinds=self.answer_kinds,
            answer_index=self.answer_codes,
            assessors=self.assessors,
            covariates=self._covariates,
            notes=self._notes,
            weights=self._weights,
            description=self.description,
        )

    def _with_items(self, change: item_changes.ItemChange) -> "Rankings":
        return Rankings(**item_changes.change_items(self._parts(), change)._asdict())

    def _labels(self, name: str) -> pd.Index:
        return pd.Index(self.items, name=name)

    def _require_complete(self, what: str, way_out: str) -> None:
        if not self.is_complete:
            kinds = self.answer_kinds[self.answer_codes]
            incomplete = np.flatnonzero(kinds != Kind.COMPLETE)
            row = incomplete[0]
            raise RankingError(
                f"{what} needs complete answers, but {len(incomplete):,} are incomplete, "
                f"such as that of {name_row(self.assessors, row)} ({Kind(kinds[row])}). {way_out}"
            )

    def __len__(self) -> int:
        return self.n_assessors

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NoReturn:
        self._require_complete("An array of ranks", "Pass the Rankings itself as observed=.")
        # pm.Data, pm.set_data and pm.observe come this way, and do not say what order they need.
        raise RankingError(
            "As a plain array these rankings would lose their item names, and be matched by "
            'position. Use data.to_numpy(items=...); for PyMC, items=model.coords["item"].'
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Rankings cannot be changed. Make a new one.")

    def __repr__(self) -> str:
        totals = np.bincount(self.answer_kinds, self.answer_counts).astype(int)
        kinds = ", ".join(f"{total:,} {Kind(kind)}" for kind, total in enumerate(totals) if total)
        lines = {"items": listed(self.items), "answers": kinds}
        if self._weights is not None:
            lines["weights"] = f"effective sample size {self.effective_size:,.1f}"
        if not self._covariates.columns.empty:
            lines["covariates"] = listed(self._covariates.columns, most=6)
        if self.description is not None:
            lines["read as"] = str(self.description)
        lines |= {note: f"{count:,}" for note, count in self._notes.items()}
        plural = "s" if len(self) > 1 else ""
        title = f"Rankings: {self.n_items:,} items, {len(self):,} assessor{plural}"
        return "\n  ".join([title, *(f"{name}: {text}" for name, text in lines.items())])


def as_rankings(data: Rankings | TableLike) -> Rankings:
    """A ``Rankings`` as it is; a frame, array or single ranking through ``from_ranks``."""
    return data if isinstance(data, Rankings) else Rankings.from_ranks(data)
