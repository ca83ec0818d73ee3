"""The time and the error of Thurstone's likelihood. Run `python -m tests.benchmarks.thurstone`."""

import time
import timeit

import numpy as np

from pymc_mallows.families.scores.thurstone import ThurstoneFamily
from tests.scores.orders import evaluate, much_finer, one_by_one, random_order, weak_orders

FAMILY = ThurstoneFamily()

# The numbers of orders and of items, the size of each tier, and whether the rest are below.
DESIGNS = {
    "5,000 rankings of 10": (5000, 10, [1] * 10, False),
    "36 subsets of 43 from 87": (36, 87, [1] * 43, False),
    "6,500 top-3 lists of 36": (6500, 36, [1] * 3, True),
    "5 top-25 lists of 89": (5, 89, [1] * 25, True),
    "50 rankings of 200": (50, 200, [1] * 200, False),
    "150 best-worst blocks of 4 from 13": (150, 13, [1, 2, 1], False),
    "200 ratings of 20 in 5 tiers": (200, 20, [4] * 5, False),
    "9,900 duels of 100": (9900, 100, [1, 1], False),
}


def report_design(name, n_orders, n_items, sizes, is_above_rest):
    rng = np.random.default_rng(0)
    score = rng.normal(0, 0.7, n_items)
    spread = rng.lognormal(0, 0.3, n_items)
    lists = []
    for utility in rng.normal(score, spread, (n_orders, n_items)):
        shown = rng.permutation(n_items)[: n_items if is_above_rest else sum(sizes)]
        lists.append(np.split(shown[np.argsort(-utility[shown])], np.cumsum(sizes))[:-1])
    orders = weak_orders(lists, n_items, is_above_rest)
    likelihood = FAMILY.order_likelihood(orders)
    errors = evaluate(likelihood, score, spread)[0] - evaluate(much_finer(orders), score, spread)[0]
    print(
        f"| {name} | {milliseconds(likelihood, score, spread, 9):.2f} "
        f"| {milliseconds(one_by_one(orders), score, spread, 2):.1f} "
        f"| {abs(errors).max():.0e} | {abs(errors.mean()):.0e} |"
    )


def milliseconds(likelihood, score, spread, repeats):
    timer = timeit.Timer(lambda: evaluate(likelihood, score, spread), timer=time.process_time)
    return 1000 * min(timer.repeat(repeats, number=1))


def report_hard_orders(n_orders=1000):
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(n_orders):
        orders = random_order(rng)
        score = rng.normal(0, rng.uniform(0, 8), orders.n_items)
        spread = rng.lognormal(0, rng.uniform(0, 1.5), orders.n_items)
        found = evaluate(FAMILY.order_likelihood(orders), score, spread).log_probs
        errors.append(abs(found - evaluate(much_finer(orders), score, spread).log_probs))
    print("Hard orders: median, 99% and largest error", np.quantile(errors, [0.5, 0.99, 1]))


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        report_design(name, *design)
    report_hard_orders()
