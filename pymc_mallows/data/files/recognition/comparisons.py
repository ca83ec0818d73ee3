"""Tables with a row for each comparison: pairs and duels."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import picks
from pymc_mallows.data.files.layouts.comparisons import NAMES_THE_LOSER, holds_results
from pymc_mallows.data.files.recognition import long, rank_rows
from pymc_mallows.data.files.recognition.places import without_picks
from pymc_mallows.data.files.recognition.proposal import Fit, Proposal
from pymc_mallows.data.files.recognition.sample import Sample
from pymc_mallows.data.items import listed

_MOST_COLUMNS = 40  # that are searched for the two sides of a winner
_HEADINGS_OF_A_WINNER = {"result", "outcome", "choice", "chosen", "preference", "better"}
_OUTCOME_CODES = {"-1", "0", "0.5", "1", "2"}


def pair_tables(sample: Sample) -> Iterator[Proposal]:
    winners = sample.with_role("winner")
    losers = sample.with_role("loser")
    if len(winners) != len(losers) or not winners:
        return
    # Of "winner_id" and "winner_name", the names make better items.
    winner, loser = max(
        zip(winners, losers, strict=True), key=lambda keys: sample.holds_text(keys[0])
    )
    draws = [key for key in sample.free if key.lower() in ("draw", "tie")]
    description = Description(layout="pairs", columns=(winner, loser, *draws[:1]))
    yield from long.by_question(sample, description)


def duel_tables(sample: Sample) -> Iterator[Proposal]:
    if sample.with_role("loser") and sample.with_role("winner") and sample.stated.layout != "duels":
        return
    for sides in _possible_sides(sample):
        others = [key for key in sample.free if key not in sides and not sample.is_empty(key)]
        others = [key for key in others if sample.role(key) not in ("assessor", "background")]
        outcomes = [key for key in others if sample.role(key) == "winner"] or others
        found = [each for key in outcomes for each in _with_outcome(sample, sides, key)]
        sure = [each for each in found if each.name]  # whose cells do pick a side
        if sample.stated.unranked and sample.stated.layout != "duels":  # which duels do not need
            yield from sure
            continue
        scored = list(_with_scores(sample, sides, others))
        parallel = [each for each in scored if each.fit == Fit.EVIDENT]
        yield from sure or parallel or [*scored, *found]


def _possible_sides(sample: Sample) -> Iterator[tuple[str, str]]:
    """Two columns that draw on the same names, and that differ in nearly every row."""
    groups = [without_picks(sample, keys) for keys in sample.name_groups]
    groups = [keys[:2] for keys in groups if len(keys) == 2 or _first_two_belong(keys)]
    winners = sample.with_role("winner")
    if winners:  # then the sides can be numbers, or too few to share a name
        rest = [key for key in sample.free[:_MOST_COLUMNS] if key not in winners]
        rest = [key for key in rest if sample.role(key) in (None, "item", "background")]
        groups = groups or sample.sharing_names(rest) or [rest[:3]]
    for keys in groups:
        for sides in itertools.combinations(keys, 2):
            first, second = sample.names(sides).T
            if rank_rows.nearly_all((first != second) & (first != "") & (second != "")):
                yield sides


def _first_two_belong(keys: list[str]) -> bool:
    """Whether two headings share a part that the third lacks: "home_team", "away_team", "city"."""
    whole = [words.fold(key) for key in keys[:3]]
    is_shared = picks.differing_parts(keys[:2]) != whole[:2]
    return len(keys) > 2 and is_shared and picks.differing_parts(keys[:3]) == whole


def _with_outcome(sample: Sample, sides: tuple[str, str], key: str) -> Iterator[Proposal]:
    is_named = sample.role(key) == "winner"
    values = sample.distinct(key)
    pool = sample.distinct(sides[0]) | sample.distinct(sides[1])
    if not is_named and len(values) > 3 and not values & pool:
        return
    outcome = picks.picked(sample.cells[list(sides)], sample.cells[key], sample.stated.marks)
    is_clear = rank_rows.nearly_all(outcome != picks.UNKNOWN)
    both_win = {0, 1} <= set(outcome.tolist())
    proposal = Proposal(
        Description(layout="duels", columns=(*sides, key)),
        Fit.EVIDENT,
        key,
        meaning=f"if {key!r} says which side won",
    )
    if is_named:
        yield proposal
    elif is_clear and both_win and sample.holds_text(key) and len(pool) > 2:
        yield from _winner_or_loser(sample, proposal)
    elif len(values) in (2, 3) and not values & pool and len(pool) > 2:
        yield proposal._replace(
            name="",
            fit=Fit.EVIDENT if values <= _OUTCOME_CODES else Fit.POSSIBLE,
            doubt=f"The columns {listed(sides)} may be the sides of duels with an outcome.",
            settled_by=("layout",),
        )


def _winner_or_loser(sample: Sample, proposal: Proposal) -> Iterator[Proposal]:
    """A column that picks a side may name the winner, the loser, or only who served first."""
    key = proposal.name
    if sample.stated.marks or words.fold(key) in _HEADINGS_OF_A_WINNER:
        yield proposal
        return
    as_loser = proposal._replace(
        description=replace(proposal.description, labels=NAMES_THE_LOSER),
        meaning=f"if {key!r} says which side lost",
    )
    if sample.role(key) == "loser":
        yield as_loser
        return
    doubt = f"The column {key!r} picks one of two sides, but its heading does not say who won."
    yield proposal._replace(doubt=doubt, settled_by=("columns",))
    if not sample.stated.columns:
        yield as_loser._replace(doubt=doubt)


def _with_scores(sample: Sample, sides: tuple[str, str], others: list[str]) -> Iterator[Proposal]:
    """Two columns of numbers whose headings differ as the sides' do, or that stand side by side."""
    numbers = [key for key in others if sample.holds_bare_numbers(key)]
    description = Description(layout="duels")
    doubt = f"The columns {listed(sides)} may be the sides of duels, with a score for each."
    numbers.sort(key=lambda key: bool((sample.numbers([key]) % 1 > 0).any()))  # goals come first
    for key in others:
        if holds_results(sample.cells[key]):
            yield Proposal(
                replace(description, columns=(*sides, key)),
                Fit.EVIDENT,
                doubt=doubt,
                settled_by=("layout", "higher_is_better"),
                meaning=f"if {key!r} holds the sides' scores",
            )
    for scores in itertools.combinations(numbers[:_MOST_COLUMNS], 2):
        is_parallel = picks.differing_parts(scores) == picks.differing_parts(sides)
        is_adjacent = np.diff([sample.free.index(key) for key in scores])[0] == 1
        if is_parallel or (is_adjacent and len(numbers) == 2):
            yield Proposal(
                replace(description, columns=(*sides, *scores)),
                Fit.EVIDENT if is_parallel else Fit.POSSIBLE,
                doubt=doubt,
                settled_by=("layout", "higher_is_better"),
                meaning=f"if {listed(scores)} are the sides' scores",
            )
