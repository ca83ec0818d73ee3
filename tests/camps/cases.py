"""Made-up surveys of two to four camps, whose posteriors often have several modes."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pymc as pm
from scipy import special, stats

import pymc_mallows as pmm
from tests.answers import hide
from tests.camps import exact
from tests.enumeration import DISTANCES, all_rankings

KINDS = ("complete", "top", "blanks", "ties", "subset", "pairs", "mistakes", "mixed")
CONSENSUS_PRIORS = ("uniform", "eta", "opposed", "n0")
THETA_PRIORS = ("jeffreys", "jeffreys", "gamma", "two peaks", "zstar")


class Case(NamedTuple):
    description: str
    batches: list  # of Rankings: the first for `fit`, and any second for `refit`
    options: dict  # for both
    expected: exact.Posterior


def make_case(seed):
    """Consecutive seeds go through every distance and kind of answer."""
    rng = np.random.default_rng(seed)
    distance = list(DISTANCES)[seed % len(DISTANCES)]
    kind = KINDS[seed // len(DISTANCES) % len(KINDS)]
    n = int(rng.choice([4, 5, 6, 6, 7, 7]))
    sizes = rng.integers(100, 600, rng.integers(2, 5))
    if rng.random() < 0.4:  # camps of nearly one size give modes of nearly one mass
        sizes = sizes[0] + rng.integers(0, 3, len(sizes))
    variety = int(rng.choice([1, 1, 3, 10, 100]))
    if kind == "mistakes" and n == 7:  # or the enumeration would take minutes
        variety = min(variety, 10)
    camps = [_camp(rng, n, kind, size, variety) for size in sizes]

    everyone = [given for camp in camps for given in camp]
    counts = Counter(answer for _, answer in everyone)
    likelihood = exact.Likelihood(counts, n, distance, kind == "mistakes")
    priors, options, log_prior = _priors(rng, likelihood)
    options |= {"distance": distance, "mistakes": kind == "mistakes"}

    batches = [everyone]
    if rng.random() < 0.25:  # the first batch favours one camp
        cuts = [len(camps[0]) - 1] + [len(camp) // 5 for camp in camps[1:]]
        batches = [
            [given for camp, cut in zip(camps, cuts, strict=True) for given in camp[:cut]],
            [given for camp, cut in zip(camps, cuts, strict=True) for given in camp[cut:]],
        ]
    description = (
        f"{distance}, {kind}, {n} items, camps of {sizes.tolist()}, {len(counts)} distinct "
        f"answers, {priors}, {'refit' if len(batches) > 1 else 'fit'}"
    )
    expected = exact.posterior(likelihood, log_prior)
    return Case(description, [_as_rankings(batch, n) for batch in batches], options, expected)


def _camp(rng, n, kind, size, variety):
    """The (kind, answer) of each member. They give at most ``variety`` distinct answers."""
    centre = rng.permutation(n) + 1
    noise = rng.uniform(0, 1.5)
    answers = []
    for _ in range(variety):
        own = rng.choice(KINDS[:6]) if kind == "mixed" else kind
        ranks = (centre + noise * rng.normal(size=n)).argsort().argsort() + 1
        stated = int(rng.integers(2, min(n, 5)))
        low, high, pairs = hide(rng, ranks, "pairs" if own == "mistakes" else own, stated)
        pairs = [tuple(pair) for pair in pairs.tolist()]
        if own == "mistakes":
            pairs = [pair[::-1] if rng.random() < 0.15 else pair for pair in pairs]
        answer = exact.Answer(tuple(low.tolist()), tuple(high.tolist()), tuple(pairs))
        answers.append((own, answer))
    return [answers[i] for i in rng.integers(variety, size=size)]


def _as_rankings(given, n):
    items = range(n)
    parts = []
    for number, ((kind, (low, high, pairs)), count) in enumerate(Counter(given).items()):
        options = {"items": items, "counts": [count]}
        if kind in ("pairs", "mistakes"):
            rows = [(f"{number}.{who}", *pair) for who in range(count) for pair in pairs]
            parts.append(pmm.Rankings.from_pairs(rows, items=items, allow_cycles=True))
        elif kind == "subset":
            ordering = [pairs[0][0], *(loser for _, loser in pairs)]
            parts.append(pmm.Rankings.from_orderings([ordering], unranked="unseen", **options))
        elif kind == "blanks":
            row = np.where(np.equal(low, high), low, np.nan)
            is_top_list = np.nanmax(row) == np.isfinite(row).sum()
            unranked = "below" if is_top_list else None
            parts.append(pmm.Rankings.from_ranks([row], unranked=unranked, **options))
        else:
            ordering = [{i for i in items if low[i] == rank} for rank in sorted(set(low))]
            parts.append(pmm.Rankings.from_orderings([ordering], **options))
    return pmm.Rankings.concat(parts)


def _priors(rng, likelihood):
    """Their names, the arguments of `fit`, and the log density over (consensus, theta)."""
    n, distance = likelihood.n, likelihood.distance
    rankings = all_rankings(n)
    theta = np.exp(np.arange(-8, 2, 0.25))
    surface = likelihood(theta, 0.1 * likelihood.mistakes)
    best, best_theta = np.unravel_index(surface.argmax(), surface.shape)
    gain = surface.max() - surface[:, 0].max()

    consensus_prior = rng.choice(CONSENSUS_PRIORS[: 4 if distance == "spearman" else 3])
    rho0 = n + 1 - rankings[best] if consensus_prior == "opposed" else rng.permutation(n) + 1
    if consensus_prior == "n0":
        rho0 = np.where(rho0 > 2, (n + 3) / 2, rho0)
    far = ((rankings - rho0) ** 2).sum(axis=1)
    # An expert about as strong as the data.
    eta = (gain + 1) / max(far[best], 2) * np.exp(rng.uniform(-0.5, 0.3))
    n0 = likelihood.n_assessors * np.exp(rng.uniform(-2, 0.5))
    options = {}
    if consensus_prior != "uniform":
        strength = {"n0": n0} if consensus_prior == "n0" else {"eta": eta}
        options["prior"] = pmm.ConsensusPrior(rho0, items=range(n), **strength)

    theta_prior = rng.choice(THETA_PRIORS[: 5 if consensus_prior == "n0" else 4])
    peaks = np.log(theta[best_theta]) + rng.uniform(0.2, 1) * np.array([-1, rng.uniform(0.6, 1)])
    options["theta_prior"] = theta_prior
    if theta_prior == "gamma":
        options["theta_prior"] = pm.Gamma.dist(2, 1)
    elif theta_prior == "two peaks":
        options["theta_prior"] = pm.Mixture.dist([0.5, 0.5], pm.LogNormal.dist(peaks, 0.02))

    def log_prior(theta):
        if theta_prior == "gamma":
            total = stats.gamma.logpdf(theta, 2)
        elif theta_prior == "two peaks":
            each = stats.lognorm.logpdf(theta[:, None], 0.02, scale=np.exp(peaks))
            total = special.logsumexp(each, axis=1)
        elif theta_prior == "zstar":
            total = exact.log_z_star(n0 * theta, rho0)
        else:
            total = exact.log_jeffreys(theta, n, distance)
        if consensus_prior == "n0":
            return total - np.outer(far, n0 * theta) - exact.log_z_star(n0 * theta, rho0)
        return total - (0 if consensus_prior == "uniform" else eta * far[:, None])

    return f"{consensus_prior} and {theta_prior} priors", options, log_prior
