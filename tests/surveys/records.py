"""The file of results, with a line of JSON for each survey."""

import json
from typing import NamedTuple

from tests.surveys.cells import Cell
from tests.surveys.scores import Score, ScoreIntervals


class Record(NamedTuple):
    cell: Cell
    number: int
    scores: dict[str, Score]  # by method
    seconds: float  # of CPU
    score_intervals: dict[str, ScoreIntervals]  # by method; empty without finite true scores


_BY_METHOD = {"scores": Score, "score_intervals": ScoreIntervals}


def append_record(path, record):
    fields = record._asdict()
    fields["cell"] = record.cell._asdict()
    for name in _BY_METHOD:
        fields[name] = {method: each._asdict() for method, each in fields[name].items()}
    with path.open("a") as file:
        file.write(json.dumps(fields) + "\n")


def read_records(paths):
    """A survey that several lines hold counts once, by the last of them."""
    records = {}
    for path in paths:
        for line in path.read_text().splitlines():
            fields = json.loads(line)
            fields["cell"] = Cell(**fields["cell"])
            for name, kind in _BY_METHOD.items():
                fields[name] = {method: kind(**each) for method, each in fields[name].items()}
            record = Record(**fields)
            records[record.cell, record.number] = record
    return list(records.values())
