"""How long an expert waits: the widget's recomputation, and fitting statements.

Run with ``python -m tests.benchmarks.widget``.
"""

import time
import warnings

import numpy as np

from pymc_mallows import elicit


def cpu_seconds(work, *args, **kwargs):
    start = time.process_time()
    work(*args, **kwargs)
    return time.process_time() - start


def recomputations(n_items):
    widget = elicit.widget(range(1, n_items + 1))
    times = [cpu_seconds(setattr, widget, "confidence", x / 100) for x in range(9, 100, 5)]
    widget.confidence = 0.7
    return times + [cpu_seconds(setattr, widget, "n_ranked", k) for k in (1, 3, 5, n_items // 2)]


def main():
    warnings.simplefilter("ignore")
    two = [elicit.in_top(1, 3, 0.8), elicit.beats(1, 2, 0.9)]
    three = [*two, elicit.between(3, 4, 7, 0.5)]
    for n_items in (9, 40):  # compile
        recomputations(n_items)
        elicit.from_statements(two, items=range(1, n_items + 1))

    print("| Items | Slider, median | Slider, worst | 2 statements | 3, with a range |")
    print("|---|---|---|---|---|")
    for n_items in (10, 20, 30, 50, 100):
        times, items = recomputations(n_items), range(1, n_items + 1)
        fits = [cpu_seconds(elicit.from_statements, said, items=items) for said in (two, three)]
        cells = [f"{1e3 * seconds:,.0f} ms" for seconds in (np.median(times), max(times), *fits)]
        print(f"| {n_items} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
