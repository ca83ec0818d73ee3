"""Columns whose cells are lists, such as "B;A;C;"."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.places import ITEM_SEPARATORS, names_in_lists
from pymc_mallows.data.files.recognition import name_rows
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.rank_rows import most
from pymc_mallows.data.files.recognition.sample import Sample


def list_columns(sample: Sample, taken: set[str]) -> Iterator[Proposal]:
    for key in sample.free:
        if key in taken or not sample.holds_text(key):
            continue
        cells = [name for name in sample.column_names(key) if name]
        text = "".join(cells)
        separators = [sample.stated.item_sep] if sample.stated.item_sep else list(ITEM_SEPARATORS)
        if any(each in text for each in ";>|") and " " in separators[1:]:
            separators.remove(" ")
        found = [
            proposal
            for separator in separators
            if separator in text
            for proposal in _as_lists(sample, key, cells, separator)
        ]
        if found:
            yield max(found, key=lambda proposal: proposal.fit)  # the first of the best


def _as_lists(sample: Sample, key: str, cells: list[str], separator: str) -> Iterator[Proposal]:
    lists = _names(cells, separator)
    times_named = Counter(itertools.chain.from_iterable(lists))
    is_reordered = name_rows.is_reordered(lists) and not name_rows.often_repeat(lists)
    # Prose, dates and people's names hold spaces and commas too, but ever new words.
    names_recur = 2 * len(times_named) <= times_named.total()
    is_usual = separator in ";>" or sample.stated.item_sep is not None
    if not lists or not (is_usual or (is_reordered and names_recur)):
        return
    if separator == " " and sample.stated.item_sep is None and _splits_names(lists):
        return
    heading = sample.sheet.columns[key].name
    _refuse_counts_in_lists(key, lists)
    in_heading = {name for names in _names([heading], separator) for name in names}
    if len(in_heading) > 1 and in_heading <= set(times_named):
        raise ChoiceNeeded(
            f"The heading {heading!r} looks like an answer.", [Choice({"header": False})]
        )

    description = Description(layout="orderings", columns=(key,), item_sep=separator)
    proposal = Proposal(
        description, Fit.POSSIBLE, heading, meaning="if each cell lists items, best first"
    )
    lists_all = most(np.array([len(names) == len(times_named) > 1 for names in lists]))
    are_long = most(np.array([len(names) > 1 for names in lists]))  # one ">" can be a stray
    if is_reordered and (lists_all or separator == ">"):
        yield proposal._replace(fit=Fit.EVIDENT)
    elif (lists_all and len(set(lists)) == 1) or (separator == ">" and are_long):
        yield proposal
    else:  # the answers to a question with tick boxes are lists too
        yield proposal._replace(
            fit=Fit.POSSIBLE if is_reordered else Fit.REMOTE,
            doubt=f"The lists in the column {key!r} may be ticked boxes, which have no order.",
            settled_by=("layout", "question", "item_sep"),
        )


def _names(cells: list[str], separator: str) -> list[tuple[str, ...]]:
    lists = names_in_lists(map(words.fold, cells), separator)
    return name_rows.filled([name.strip() for name in names] for names in lists)


def _refuse_counts_in_lists(key: str, lists: list[tuple[str, ...]]) -> None:
    """Lines such as "3:A>B>C", where only the first name of each follows a number."""
    count = re.compile(r"\d+ ?([:*])")
    firsts = [match for names in lists if (match := count.match(names[0]))]
    later = [name for names in lists for name in names[1:]]
    if 2 * len(firsts) > len(lists) and later and not any(map(count.match, later)):
        keywords = {"sep": firsts[0][1], "header": False, "counts": "column 1"}
        raise ChoiceNeeded(
            f"The lists in {key!r} start with a number, which needs a column of its own.",
            [Choice(keywords, "if it says how many gave the list")],
        )


def _splits_names(lists: list[tuple[str, ...]]) -> bool:
    """Whether some word is always followed by one other, as in "night bus", in varied lists."""
    distinct = set(lists)
    followers: dict[str, list[str]] = {}
    for names in distinct:
        for name, following in zip(names, [*names[1:], ""], strict=True):
            followers.setdefault(name, []).append(following)
    return any(len(each) > 3 and len(set(each)) == 1 and each[0] for each in followers.values())
