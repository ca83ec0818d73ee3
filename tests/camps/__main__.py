"""Default fits to surveys of several camps, against enumeration.

python -m tests.camps [--first 0] [--count 500] [--jobs 2]
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor

from threadpoolctl import threadpool_limits

from tests.camps.study import TOLERANCE, try_case


def timed(seed, draws):
    start = time.process_time()
    with threadpool_limits(1):
        outcome = try_case(seed, draws=draws)
    return outcome, time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    outcomes = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = pool.map(timed, seeds, [arguments.draws] * len(seeds))
        for seed, (outcome, seconds) in zip(seeds, results, strict=True):
            outcomes.append(outcome)
            warned = "warned" if outcome.warned else "      "
            line = f"{seed:4} {outcome.error:.3f} {warned} {seconds:5.1f} s  {outcome.description}"
            print(line, flush=True)
    errors = [outcome.error for outcome in outcomes]
    print(f"Largest error in a rank probability: {max(errors):.3f}")
    print(f"Off by more than {TOLERANCE}: {sum(x > TOLERANCE for x in errors)} of {len(errors)}")
    print(f"With a warning: {sum(outcome.warned for outcome in outcomes)}")
