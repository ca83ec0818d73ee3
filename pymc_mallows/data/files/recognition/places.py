"""Columns that are places and hold items."""

import itertools
import re
import string
from collections.abc import Iterator

import numpy as np

from pymc_mallows.data.choices import Choice
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.recognition import name_rows
from pymc_mallows.data.files.recognition.numbering import Numbered, are_places
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.rank_rows import most, nearly_all
from pymc_mallows.data.files.recognition.sample import Sample
from pymc_mallows.data.items import listed

AS_PLACES = "if each column is a place, best first, and its cells are items"
NOT_READ = "Reshape such blocks to a row for each item shown, as Rankings.from_best_worst takes."

# Shares of the rows that repeat a name. Voters do, but ratings in words do far more often.
_USUAL_REPEATS = 1 / 4
_MOST_REPEATS = 1 / 2
_FEW_ANSWERS = 10  # so few distinct ones can all agree on an order by chance


def holds_items(sample: Sample, keys: list[str]) -> bool:
    """Whether numbered columns hold names. Those can hold numbers, as "A2" and "Option 2" do."""
    if not sample.holds_numbers(keys):
        return any(map(sample.holds_text, keys))
    if not sample.has_worded_numbers(keys):
        return False
    names = set(sample.names(keys).ravel()) - {""}
    stems = {re.split(r"\d", words.with_digits(name))[0].strip(" _#") for name in names}
    are_codes = all(stem.isascii() and 0 < len(stem) <= 2 for stem in stems)
    are_items = all(words.role_of(stem) == "item" for stem in stems)
    return are_codes or are_items or np.nanmax(sample.numbers(keys)) > len(keys)


def numbered_places(sample: Sample, groups: list[Numbered]) -> Iterator[Proposal]:
    """Columns of names under a running number."""
    numbered = {key for group in groups for key in group.keys}
    for group in groups:
        if not holds_items(sample, group.keys):
            continue
        first = sample.sheet.columns[group.keys[0]]
        proposal = judge_places(sample, group.keys)._replace(
            name=first.question or group.name or first.name, code=first.question_code
        )
        if proposal.fit == Fit.REMOTE or not proposal.is_offered:
            yield proposal
            continue
        if not group.is_complete:
            doubt = (
                f"The columns {listed(group.keys)} do not name each of the places from first on."
            )
            proposal = proposal._replace(doubt=doubt, settled_by=("layout",))
        elif _may_be_sides(sample, group.keys) and proposal.doubt is None:
            doubt = f"The columns {listed(group.keys)} may be places, or the two sides of duels."
            proposal = proposal._replace(doubt=doubt, settled_by=("layout", "question"))
        proposal = _unless_shown(sample, proposal, groups)
        yield from with_neighbours(sample, proposal, numbered)


def _unless_shown(sample: Sample, proposal: Proposal, groups: list[Numbered]) -> Proposal:
    """Numbered columns may hold the items shown, if other columns hold the result."""
    keys = list(proposal.description.columns or ())
    series = [each.keys for each in groups if len(each.keys) == len(keys) and each.is_complete]
    scores = [
        each for each in series if sample.holds_numbers(each) and not holds_items(sample, each)
    ]
    others = [key for key in sample.free if not any(key in each for each in [keys, *series])]
    results = scores[0] if scores else _naming_positions(sample, others, len(keys))
    if not results:
        return proposal
    return proposal._replace(
        doubt=(
            f"The result may be in {listed(results, most=4)}. Then {listed(keys, most=3)} are only "
            "the items shown, and the table needs reshaping to a row for each assessor and item."
        ),
        settled_by=("layout",),
        meaning=f"if the columns are places, best first, whatever is in {results[0]!r}",
    )


def _naming_positions(sample: Sample, others: list[str], n_positions: int) -> list[str]:
    """The columns whose cells point at positions: "B", "2-1-3", or a best beside a worst."""
    letters = set(string.ascii_lowercase[:n_positions])
    digits = {str(number + 1) for number in range(n_positions)}
    others = [key for key in others if sample.role(key) not in ("assessor", "background", "count")]
    others = [key for key in others if len(sample.distinct(key)) > 1]
    found = set()
    for key in others:
        parts = [set(re.findall(r"\d+|[^\W\d]", name)) for name in sample.distinct(key)]
        if sample.distinct(key) == letters or all(each in (letters, digits) for each in parts):
            found.add(key)
    single = [key for key in others if sample.distinct(key) <= letters | digits]
    for pair in itertools.pairwise(single):
        first, second = sample.names(pair).T
        if len(first) > 2 and nearly_all((first != second)[first != ""]):
            found.update(pair)
    return [key for key in others if key in found]


def _may_be_sides(sample: Sample, keys: list[str]) -> bool:
    """Two columns that are always filled, from more than two names, with others beside them."""
    names = sample.names(keys)
    is_pair = len(keys) == 2 and len(sample.free) > 2 and not are_places(sample, keys)
    return is_pair and bool((names != "").all()) and len(set(names.ravel())) > 2


def judge_places(sample: Sample, keys: list[str]) -> Proposal:
    """The columns as places, with what their cells say about that."""
    description = Description(layout="orderings", columns=tuple(keys))
    proposal = Proposal(description, Fit.REMOTE, meaning=AS_PLACES)
    names = sample.names(keys)
    where = f"the columns {listed(keys, most=3)}"
    if name_rows.are_two_marks(names) and sample.cells[keys].count(axis=1).max() == 2:
        doubt = (
            f"The cells of {where} seem to mark a best and a worst. Then any columns of names may "
            f"be the items shown, which have no order. {NOT_READ}"
        )
        return proposal._replace(fit=Fit.EVIDENT, doubt=doubt, is_offered=False)
    if name_rows.are_ticks(names):
        doubt = f"The cells of {where} are ticks, not items, so they hold no order."
        return proposal._replace(doubt=doubt, is_offered=False)
    is_name = ~np.isin(names, ["", *name_rows.padding(names)])
    repeat_share = name_rows.repeat_share(np.where(is_name, sample.cells[keys].to_numpy(str), ""))
    doubt = f"Many rows repeat a name in {where}, as ratings in words do."
    if repeat_share > _MOST_REPEATS:
        return proposal._replace(doubt=doubt, is_offered=False)
    if len(keys) == 2 and repeat_share > name_rows.repeats_by_chance(names) / 2:
        return proposal._replace(doubt=doubt, settled_by=("layout", "question"))
    if repeat_share > _USUAL_REPEATS:
        return proposal._replace(fit=Fit.POSSIBLE, doubt=doubt, settled_by=("layout",))
    if name_rows.is_reordered(names):
        return proposal._replace(fit=Fit.EVIDENT)
    n_answers = len(set(name_rows.filled(names)))
    if n_answers == 1 or (n_answers <= _FEW_ANSWERS and sample.sharing_names(keys)):
        return proposal._replace(fit=Fit.POSSIBLE)
    doubt = f"No two names come in both orders in {where}, so those may not be places."
    return proposal._replace(doubt=doubt, settled_by=("layout", "question"))


def with_neighbours(sample: Sample, proposal: Proposal, numbered: set[str]) -> Iterator[Proposal]:
    """Another column with the same names may be one more place, or a pick among these."""
    keys = list(proposal.description.columns or ())
    names = sample.names(keys)
    pool = set(names.ravel()) - {""}
    further = []
    for key in sample.free:
        if key in numbered or not sample.distinct(key):
            continue
        own = sample.column_names(key)
        is_in_row = (names == own[:, None]).any(axis=1)[own != ""]
        if not sample.holds_text(key):
            # Small numbers are everywhere, so these must never repeat one of their row's.
            items = pool | {"0", str(len(keys) + 1)} if "1" in pool else pool
            if sample.distinct(key) <= items and not is_in_row.any() and not sample.role(key):
                further.append(key)
        elif not most(is_in_row) and most(np.array([name in pool for name in own[own != ""]])):
            further.append(key)
        elif is_in_row.all():
            positions = picks.picked(sample.cells[keys], sample.cells[key], marks=None)
            if len(set(positions[positions >= 0])) > 1:
                doubt = (
                    f"The column {key!r} picks one of {listed(keys, most=3)}, so those may be "
                    "the items shown, and not places."
                )
                as_best = Description(layout="best-worst", columns=(key,), shown=tuple(keys))
                yield Proposal(as_best, proposal.fit, doubt=doubt, meaning="if it is their best")
                proposal = proposal._replace(doubt=doubt, settled_by=("layout",))
    if not further:
        yield proposal
        return
    doubt = f"The column {listed(further)} holds the same names as the places, so it may be one."
    before = [key for key in further if sample.free.index(key) < sample.free.index(keys[0])]
    wider = (*before, *keys, *further[len(before) :])
    description = Description(layout="orderings", columns=wider)
    meaning = "if it is one, and no place is missing between these"
    yield Proposal(description, proposal.fit, proposal.name, doubt=doubt, meaning=meaning)
    yield proposal._replace(doubt=doubt, settled_by=(), meaning="if it is no place")


def unnumbered_places(sample: Sample, groups: list[Numbered]) -> Iterator[Proposal]:
    """Columns that draw on the same names, under headings that do not say that they are places."""
    numbered = {key for group in groups for key in group.keys}
    for group in sample.name_groups:
        keys = without_picks(sample, group)
        if len(keys) > 1 and numbered.isdisjoint(keys) and not sample.holds_numbers(keys):
            proposal = judge_places(sample, keys)
            doubt = (
                f"The columns {listed(keys, most=4)} draw on the same names. They may be places. "
                "Or the names may be words for ranks, whose numbers the keyword marks must give."
            )
            first = sample.sheet.columns[keys[0]]
            proposal = proposal._replace(name=first.question or first.name, is_spelt_out=True)
            if keys == sample.free:
                as_answer = Choice({"header": False}, "if the first row is an answer")
                proposal = proposal._replace(instead=(as_answer,))
            if len(keys) < len(group):  # they may as well be ratings in words
                proposal = proposal._replace(fit=Fit.REMOTE, doubt=doubt, settled_by=())
            elif proposal.fit > Fit.REMOTE and proposal.is_offered:
                proposal = proposal._replace(fit=Fit.POSSIBLE, doubt=doubt, settled_by=("layout",))
            yield from _with_constant_neighbours(sample, proposal)
            if proposal.is_offered and _may_be_sides(sample, keys):
                yield proposal._replace(
                    description=Description(layout="best-worst", columns=tuple(keys)),
                    meaning="if the columns are the best and the worst",
                )


def without_picks(sample: Sample, keys: list[str]) -> list[str]:
    """Leave out each column that mostly repeats a name from an earlier one, as a favourite does."""
    kept = keys[:1]
    for key in keys[1:]:
        own = sample.column_names(key)
        if not most((sample.names(kept) == own[:, None]).any(axis=1)[own != ""]):
            kept.append(key)
    return kept


def _with_constant_neighbours(sample: Sample, proposal: Proposal) -> Iterator[Proposal]:
    """An item that everyone puts first or last is in no other column, like a ballot's style."""
    keys = proposal.description.columns or ()
    first = sample.free.index(keys[0])
    last = sample.free.index(keys[-1])
    span = sample.free[max(first - 1, 0) : last + 2]
    constant = [
        key
        for key in span
        if key not in keys
        and sample.role(key) is None
        and sample.holds_text(key)
        and len(sample.distinct(key)) == 1
        and (sample.column_names(key) != "").all()
    ]
    if not constant or not proposal.is_offered:
        yield proposal
        return
    doubt = (
        f"The column {listed(constant)} holds one name throughout, and may or may not be a place."
    )
    wider = tuple(key for key in span if key in keys or key in constant)
    proposal = proposal._replace(doubt=doubt, settled_by=())
    yield proposal._replace(meaning="if it is no place")
    description = Description(layout="orderings", columns=wider)
    yield proposal._replace(description=description, meaning="if it is one")


def places_in_rows(sample: Sample, found: list[Proposal]) -> Iterator[Proposal]:
    """A column for each assessor, who lists items from the top down."""
    for keys in sample.name_groups:
        names = sample.names(keys)
        lists = name_rows.filled(names.T)
        if (
            len(set(names.ravel()) - {""}) > 2
            and len(names) > 2
            and all(len(set(each)) == len(each) for each in lists)
        ):
            fit = Fit.POSSIBLE if sample.sheet.has_headings else Fit.REMOTE
            if _rows_seem_places(sample, keys):  # then it is a rival of the columns as places
                fit = max([fit, *(each.fit for each in found if each.columns == set(keys))])
            yield Proposal(
                Description(layout="orderings", columns=tuple(keys), transpose=True),
                fit,
                doubt=f"Each of {listed(keys, most=3)} could be one assessor's list.",
                settled_by=("transpose",),
                meaning="if each column is an assessor's list, best first",
            )


def _rows_seem_places(sample: Sample, keys: list[str]) -> bool:
    """Whether the headings are such as "Judge 2", or another column runs from 1 as places do."""
    if words.role_of(words.fold(keys[0]).rstrip(string.digits)) == "assessor":
        return True
    places = np.arange(1, len(sample.cells) + 1)
    return not are_places(sample, keys) and any(
        sample.role(key) in (None, "rank") and (sample.numbers([key]).ravel() == places).all()
        for key in sample.free
    )
