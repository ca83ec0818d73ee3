"""Advice that has been tried: an error offers only the keywords that read the file."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pymc_mallows.data.choices import Choice, ChoiceNeeded, Keywords
from pymc_mallows.data.items import shorten
from pymc_mallows.data.rankings import Rankings
from pymc_mallows.errors import RankingError

_MOST_OFFERS = 16
_MOST_TRIALS = 48
_MOST_ITEMS_SHOWN = 6


class _Trial(NamedTuple):
    """What came of some added keywords."""

    choice: Choice
    summary: str | None = None  # of the data, if they were read
    fault: str | None = None  # if they were not


def read_or_advise(read: Callable[[Keywords], Rankings], given: Keywords) -> Rankings:
    """Read with the given keywords, or raise an error that says which others would work."""
    try:
        return read(given)
    except ChoiceNeeded as error:
        cause = error.cause
        choices = error.choices
    offers: list[str] = []
    failures: list[_Trial] = []
    for number, trial in enumerate(_trials(read, given, [], choices), 1):
        if trial.summary is not None:
            offers.append(_offer(trial.choice, trial.summary))
        elif trial.fault is not None:
            failures.append(trial)
        if len(offers) == _MOST_OFFERS or number == _MOST_TRIALS:
            break
    if offers:
        raise RankingError("\n".join([f"{cause} These keywords read the file:", *offers]))
    faults = [trial.fault for trial in failures if trial.fault != cause]
    raise RankingError(
        f"{cause} The likeliest reading also fails: {faults[0]}" if faults else cause
    )


def _trials(
    read: Callable[[Keywords], Rankings], given: Keywords, path: list[Choice], choices: list[Choice]
) -> Iterator[_Trial]:
    """Try each choice after those in ``path``, and in turn the choices that it leads to."""
    for each in choices:
        if any(each.keywords == earlier.keywords for earlier in path):
            continue
        choice = _together([*path, each])
        try:
            yield _Trial(choice, summary=_summary(read({**given, **choice.keywords})))
        except ChoiceNeeded as error:
            yield from _trials(read, given, [*path, each], error.choices)
            yield _Trial(choice, fault=error.cause)
        except RankingError as error:
            yield _Trial(choice, fault=str(error))


def _together(choices: list[Choice]) -> Choice:
    """One choice for several, of which a later one overrides an earlier."""
    keywords = {name: value for each in choices for name, value in each.keywords.items()}
    standing = [each for each in choices if each.keywords.items() <= keywords.items()]
    return Choice(keywords, ", ".join(each.meaning for each in standing if each.meaning))


def _summary(data: Rankings) -> str:
    """Such as "3 items: Oak, Elm, Fir; 4 assessors"."""
    names = [shorten(" ".join(str(item).split()), 30) for item in data.items[:_MOST_ITEMS_SHOWN]]
    if data.n_items > _MOST_ITEMS_SHOWN:
        names.append("...")
    plural = "s" if len(data) > 1 else ""
    return f"{data.n_items:,} items: {', '.join(names)}; {len(data):,} assessor{plural}"


def _offer(choice: Choice, summary: str) -> str:
    call = ", ".join(f"{name}={value!r}" for name, value in choice.keywords.items())
    meaning = f" ({choice.meaning})" if choice.meaning else ""
    return f"  {call}\n      gives {summary}{meaning}"
