"""Repeat surveys of known populations, to see whether the stated uncertainty holds.

A run appends a line to --out for each survey, and skips those that the file already has.
"""

import argparse
import fnmatch
from pathlib import Path
from typing import NamedTuple

from tests.surveys.cells import CELLS, Cell
from tests.surveys.populations import FILES
from tests.surveys.records import append_record, read_records
from tests.surveys.report import print_report
from tests.surveys.study import run_survey


class Job(NamedTuple):
    cell: Cell
    number: int


def main(arguments=None):
    parser = _parser()
    options = parser.parse_args(arguments)
    cells = []
    for pattern in options.only or ["*"]:
        if not (names := fnmatch.filter(CELLS, pattern)):
            parser.error(f"Nothing matches {pattern!r}. Cells have names like {next(iter(CELLS))}.")
        cells += [CELLS[name] for name in names if CELLS[name] not in cells]

    if options.report:
        records = [record for record in read_records(options.report) if record.cell in cells]
        print_report(records, options.every_cell)
        return
    if options.folder is None and any(cell.population in FILES for cell in cells):
        parser.error(f"Name the folder that holds {', '.join(FILES.values())}.")
    jobs = schedule(cells, options.first_survey, options.surveys)
    run(jobs[options.shard], options.folder, options.out)


def schedule(cells, first=0, n_surveys=None):
    """The cells take turns, so that a run that is cut short has done the same share of each."""
    progress = {}
    for cell in cells:
        count = cell.n_surveys if n_surveys is None else n_surveys
        for done in range(count):
            progress[Job(cell, first + done)] = done / count
    return sorted(progress, key=progress.get)


def run(jobs, folder, out):
    out.touch()
    done = {Job(record.cell, record.number) for record in read_records([out])}
    for job in jobs:
        if job not in done:
            append_record(out, run_survey(job.cell, job.number, folder))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.surveys", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the real populations' files")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, metavar="FILE", help="run, and append to this file")
    action.add_argument("--report", type=Path, nargs="+", metavar="FILE", help="print the tables")
    parser.add_argument("--only", action="append", metavar="PATTERN", help="such as 'ties-500-*'")
    parser.add_argument("--shard", type=_shard, default="1/1", metavar="I/N", help="I is from 1")
    parser.add_argument(
        "--surveys", type=int, metavar="N", help="for each cell, not its own number"
    )
    parser.add_argument("--first-survey", type=int, default=0, metavar="K")
    parser.add_argument("--every-cell", action="store_true", help="report each cell too")
    return parser


def _shard(text):
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise argparse.ArgumentTypeError(f"The shards run from 1/{count} to {count}/{count}.")
    return slice(index - 1, None, count)


if __name__ == "__main__":
    main()
