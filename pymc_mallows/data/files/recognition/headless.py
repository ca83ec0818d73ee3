"""Places in a table without headings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.recognition import name_rows
from pymc_mallows.data.files.recognition.places import AS_PLACES, judge_places
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.sample import Sample
from pymc_mallows.data.items import listed
from pymc_mallows.errors import RankingError


def places_without_headings(sample: Sample) -> Iterator[Proposal]:
    """Names as the items of each place. A column of whole numbers beside them may be counts."""
    for proposal in _columns_of_names(sample):
        numbers = [key for key in sample.free if key not in proposal.columns]
        numbers = [key for key in numbers if could_count(sample, key)]
        if not numbers or sample.stated.counts is not None:
            yield proposal
            continue
        doubt = f"Nothing says whether the numbers in {listed(numbers)} count assessors."
        options: list[str | Literal[False]] = [*numbers, False]
        for counts in options:
            yield proposal._replace(
                description=replace(proposal.description, counts=counts),
                doubt=f"{proposal.doubt or ''} {doubt}".strip(),
                settled_by=(),
                meaning="if they do" if counts else "if each row is one assessor",
            )


def could_count(sample: Sample, key: str) -> bool:
    values = sample.numbers([key]).ravel()
    numbers_the_rows = len(values) > 2 and (np.diff(values) > 0).all()
    are_whole = bool(((values >= 0) & (values % 1 == 0)).all())
    return sample.holds_bare_numbers(key) and are_whole and not numbers_the_rows


def _columns_of_names(sample: Sample) -> Iterator[Proposal]:
    """The places may follow a column that names the assessors."""
    keys = [key for key in sample.free if not sample.is_empty(key) or sample.distinct(key)]
    if len(keys) < 2:
        return
    _refuse_mixed_rows(sample, keys)
    texts = [key for key in keys if sample.holds_text(key)]
    keys = [key for key in keys if key in texts or _shares(sample, key, texts)]
    if len(keys) < 2:
        return
    proposal = judge_places(sample, keys)
    if not sample.sharing_names(keys):
        if proposal.doubt is None:  # there is only one answer
            yield proposal
        return
    if _shares(sample, keys[0], keys):
        yield proposal
        return
    rest = judge_places(sample, keys[1:])
    if len(sample.distinct(keys[0])) == len(sample.cells):  # it names the assessors
        yield rest
        return
    doubt = "The names in the first column are in no other, so it may or may not be a place."
    yield rest._replace(doubt=doubt, meaning="if it is no place")
    yield proposal._replace(fit=rest.fit, doubt=doubt, meaning="if it is the first place")


def numbered_items_without_headings(sample: Sample) -> Iterator[Proposal]:
    """Numbers as the items of each place. A first column that does not fit may count the rows."""
    keys = [key for key in sample.free if not sample.is_empty(key)]
    if len(keys) < 2 or any(map(sample.holds_text, keys)):
        return
    names = sample.names(keys)
    repeats_first = ((names[:, 1:] == names[:, :1]) & (names[:, :1] != "")).any()
    is_apart = not _shares(sample, keys[0], keys) and len(sample.distinct(keys[0])) > 1
    doubt = "Whole numbers under no headings could be ranks or items."
    description = Description(layout="orderings", columns=tuple(keys))
    if (repeats_first or is_apart) and len(keys) > 2 and not name_rows.often_repeat(names[:, 1:]):
        doubt = "The first column does not fit among the places, and may count or name the rows."
        rest = Description(layout="orderings", columns=tuple(keys[1:]))
        counted = Description(layout="orderings", columns=tuple(keys[1:]), counts=keys[0])
        yield Proposal(counted, Fit.POSSIBLE, doubt=doubt, meaning="if it counts them")
        yield Proposal(rest, Fit.POSSIBLE, doubt=doubt, meaning="if it names them")
    elif not name_rows.often_repeat(names):
        yield Proposal(
            description, Fit.POSSIBLE, doubt=doubt, settled_by=("layout",), meaning=AS_PLACES
        )


def _shares(sample: Sample, key: str, keys: list[str]) -> bool:
    return any(sample.distinct(key) & sample.distinct(other) for other in keys if other != key)


def _refuse_mixed_rows(sample: Sample, keys: list[str]) -> None:
    """Some ballot files hold numbered ballots, and then rows with the candidates' names."""
    names = sample.names(keys)
    is_digits = np.vectorize(str.isdigit, otypes=[bool])(names)
    is_word = ~is_digits & (names != "")
    of_numbers = (is_digits.sum(axis=1) > 1) & ~is_word.any(axis=1)
    of_names = is_word.any(axis=1) & ~is_digits.any(axis=1)
    if of_numbers.any() and of_names.any():
        raise RankingError(
            f"The table has rows of names, such as row {sample.cells.index[of_names.argmax()]}, "
            "among rows of numbers. Remove the rows that are no answers."
        )
