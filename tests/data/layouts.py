"""One made-up survey as the rows of each tool's export."""

import csv
import io

import numpy as np

QUESTION = "Rank these snacks"
ITEMS = ["Nuts", "Crème brûlée", "Fruit, dried", "Tea - iced"]
# No ranking is its own inverse, so ranks that are taken for an ordering come out wrong.
RANKS = [[2, 3, 1, 4], [2, 3, 1, 4], [3, 1, 4, 2], [1, 4, 2, 3], [4, 1, 2, 3], [2, 4, 3, 1]]
ORDERS = np.array(ITEMS)[np.argsort(RANKS)].tolist()
VISITS = [3, 1, 12, 2, 4, 1]
PLACES = ["1st", "2nd", "3rd", "4th"]


def _survey(headings, answers):
    rows = zip(answers, VISITS, strict=True)
    return [*headings, *([101 + i, *answer, visits] for i, (answer, visits) in enumerate(rows))]


def _grid(labels, answers):
    return _survey([["Response ID", *(f"{QUESTION} [{x}]" for x in labels), "Visits"]], answers)


LAYOUTS = {
    "plain": [ITEMS, *RANKS],
    "plain with covariates": _survey([["id", *ITEMS, "Visits"]], RANKS),
    "qualtrics": _survey(
        [
            ["ResponseId", "Q1_1", "Q1_2", "Q1_3", "Q1_4", "Q2"],
            ["Response ID", *(f"{QUESTION} - {item}" for item in ITEMS), "Visits"],
            [f'{{"ImportId":"QID{i}"}}' for i in range(6)],
        ],
        RANKS,
    ),
    "surveymonkey": _survey(
        [["Respondent ID", QUESTION, "", "", "", "Visits"], ["", *ITEMS, "Open-Ended Response"]],
        RANKS,
    ),
    "google grid": _grid(ITEMS, [[f"{PLACES[r - 1]} choice" for r in row] for row in RANKS]),
    "google by place": _grid(
        [f"{p} choice" for p in ("First", "Second", "Third", "Fourth")], ORDERS
    ),
    "limesurvey": _grid([f"Rank {place}" for place in range(1, 5)], ORDERS),
    "microsoft": _survey([["ID", QUESTION, "Visits"]], [[";".join(o) + ";"] for o in ORDERS]),
    "ballots": _survey([["Precinct", "rank1", "rank2", "rank3", "rank4", "Visits"]], ORDERS),
    "long": [
        ["assessor", "item", "rank", "Visits"],
        *([f"a{a}", ITEMS[i], RANKS[a][i], VISITS[a]] for i in range(4) for a in range(6)),
    ],
    "pairs": [
        ["assessor", "winner", "loser", "Visits"],
        *([a, *ORDERS[a][i : i + 2], VISITS[a]] for a in range(6) for i in range(3)),
    ],
}


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()
