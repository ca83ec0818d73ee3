"""The study's tables, as Markdown."""

from collections import defaultdict

from tests.surveys import figures
from tests.surveys.cells import LEAST_SIZE_WITH_TARGETS

_METHODS = ("posterior", "bagged", "bootstrap")
_CHANCE = 0.025  # of a figure two standard errors on the wrong side of its target
_FORMATS = {"wrong": "{:.0%}", "covered": "{:.0%}", "ratio": "{:.2f}"}
_COLUMNS = (
    "Surveys",
    "Method",
    "Wrong",
    "In the worst cell",
    "Covered",
    "Worst item of the worst cell",
    "Width",
    "High - low",
    "Ratio",
    "In the worst cell",
)


def print_report(records, every_cell=False):
    for family, part in _split(records, lambda cell: cell.family).items():
        print(f"\n## {family}\n")
        _print_family(part, every_cell)


def _print_family(records, every_cell):
    targeted = [record for record in records if record.cell.has_targets]
    methods = [name for name in _METHODS if all(name in record.scores for record in records)]
    minutes = sum(record.seconds for record in records) / 60
    print(f"{len(records):,} surveys in {len(_split(records))} cells, {minutes:.0f} CPU minutes.")
    print("Each ± is one Monte Carlo standard error.")

    enough = f"{LEAST_SIZE_WITH_TARGETS} assessors or more"
    _print_pooled(f"Population, {enough}", _split(targeted, lambda cell: cell.population), methods)
    _print_pooled(f"Answers, {enough}", _split(targeted, _design), methods)
    _print_pooled("Assessors", _split(records, lambda cell: cell.size), methods)
    if every_cell:
        _print_pooled("Cell", _split(records, lambda cell: cell.name), methods)
    scored = [record for record in records if record.score_intervals]
    if scored:
        large = [record for record in scored if record.cell.has_targets]
        _print_scores(f"Population, {enough}", _split(large, lambda cell: cell.population), methods)
        _print_scores(f"Answers, {enough}", _split(large, _design), methods)
        _print_scores("Assessors", _split(scored, lambda cell: cell.size), methods)
    _print_tally(targeted, methods)
    _print_misses(targeted, "bagged" if "bagged" in methods else "posterior")


def _design(cell):
    return "latent route" if cell.method == "latent" else f"{cell.kind}, {cell.model}"


def _split(records, key=lambda cell: cell):
    parts = defaultdict(list)
    for record in records:
        parts[key(record.cell)].append(record)
    return dict(sorted(parts.items()))


def _print_pooled(title, parts, methods):
    _print_head(title, *_COLUMNS)
    for label, records in parts.items():
        lead = (label, f"{len(records):,}")
        for method in methods:
            _print_row(*lead, method, *_pooled(records, method))
            lead = ("", "")


def _pooled(records, method):
    cells = {cell: figures.checks(part, method) for cell, part in _split(records).items()}
    # Naming every method's worst cells would fill the page.
    is_named = method == "bagged" and len(cells) > 1

    def worst(figure, pick):
        cell = pick(cells, key=lambda cell: cells[cell][figure].estimate.value)
        text = _text(cells[cell][figure].estimate, _FORMATS[figure])
        return f"{text} `{cell.name}`" if is_named else text

    return (
        _text(figures.wrong(records, method), "{:.1%}"),
        worst("wrong", max),
        _text(figures.mean_coverage(records, method), "{:.1%}"),
        worst("covered", min),
        f"{figures.width(records, method).value:.2f}",
        f"{figures.span(records, method).value:.2f}",
        _text(figures.width_ratio(records, method), "{:.2f}"),
        worst("ratio", max),
    )


def _print_scores(title, parts, methods):
    _print_head(title, "Surveys", "Method", "Scores covered", "Ratio of their widths")
    for label, records in parts.items():
        lead = (label, f"{len(records):,}")
        for method in methods:
            covered = _text(figures.score_coverage(records, method), "{:.1%}")
            ratio = _text(figures.score_width_ratio(records, method), "{:.2f}")
            _print_row(*lead, method, covered, ratio)
            lead = ("", "")


def _print_tally(records, methods):
    _print_head("Method", "Cells with targets", "That miss one", "Beyond Monte Carlo error")
    for method in methods:
        cells = [figures.checks(part, method).values() for part in _split(records).values()]
        n_missing = sum(any(not check.is_met for check in cell) for cell in cells)
        n_clear = sum(any(check.pvalue < _CHANCE for check in cell) for cell in cells)
        _print_row(method, len(cells), n_missing, n_clear)


def _print_misses(records, method):
    columns = ("Surveys", "Figure", method, "bootstrap", "Beyond Monte Carlo error")
    _print_head("Cell that misses a target", *columns)
    for cell, part in _split(records).items():
        plain = figures.checks(part, "bootstrap")
        for figure, check in figures.checks(part, method).items():
            if check.is_met:
                continue
            verdict = "**yes**" if check.pvalue < _CHANCE else "no"
            _print_row(
                f"`{cell.name}`",
                len(part),
                figure,
                _text(check.estimate, _FORMATS[figure]),
                _text(plain[figure].estimate, _FORMATS[figure]),
                f"{verdict} (p = {check.pvalue:.2g})",
            )


def _text(estimate, form):
    return f"{form.format(estimate.value)} ± {form.format(estimate.error).removesuffix('%')}"


def _print_head(*columns):
    print()
    _print_row(*columns)
    print("|---" * len(columns) + "|")


def _print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|")
