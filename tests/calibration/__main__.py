"""Print the study as Markdown, and exit with 1 if a family fails or a fault is missed."""

import argparse
import fnmatch
import sys
import time

from tests.calibration.families import FAMILIES
from tests.calibration.faults import FAULTS
from tests.calibration.study import REPLICATES, calibrate

COLUMNS = "Family", "N", "Theta", "Draws", "Thin", "Lag 1", "Error", "Worst quantity", "p", "Result"


def main():
    names = [*FAMILIES, *FAULTS]
    parser = argparse.ArgumentParser(prog="python -m tests.calibration", description=__doc__)
    parser.add_argument("patterns", nargs="*", help=f"such as '*-50', from: {', '.join(names)}")
    parser.add_argument("--replicates", type=int, default=REPLICATES)
    parser.add_argument("--seed", type=int, default=0)
    options, chosen = parser.parse_args(), []
    for pattern in options.patterns or ["*"]:
        if not (matches := fnmatch.filter(names, pattern)):
            parser.error(f"Nothing matches {pattern!r}. --help lists the names.")
        chosen += matches
    if options.replicates < 100:
        parser.error("The p values need at least 100 replicates.")

    print_row(*COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    good = [report(name, options.replicates, options.seed) for name in dict.fromkeys(chosen)]
    return 0 if all(good) else 1


def report(name, replicates, seed):
    """Print one row, and say whether it is as it should be."""
    began = time.process_time()
    if name in FAULTS:
        fault, family = FAULTS[name]
        result = calibrate(family, replicates, seed, fault)
        good, verdicts = not result.passes, ("**missed**", "caught")
    else:
        result = calibrate(FAMILIES[name], replicates, seed)
        good, verdicts = result.passes, ("**fails**", "passes")
    family = result.family
    theta = {"jeffreys": "Jeffreys", "zstar": "Z*"}.get(family.theta)
    print_row(
        f"`{name}`",
        family.n_assessors * family.groups,
        theta or "Gamma({}, {})".format(*family.theta),
        family.draws,
        result.thin,
        f"{result.autocorrelation:.2f}",
        f"{result.error:.2f}",
        result.worst,
        f"{result.pvalue:.2g}",
        verdicts[good],
    )
    print(f"{name}: {time.process_time() - began:.0f} CPU seconds", file=sys.stderr)
    return good


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
