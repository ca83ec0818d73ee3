"""The flattest extended Mallows law that meets some statements.

It minimises the divergence from the uniform law plus a growing penalty on the misses. That is not
convex, so a cheap approximation is solved from several starts, and the best are then refined.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from pymc_mallows.elicit.statements import Events
from pymc_mallows.elicit.tilts import (
    Response,
    Tilts,
    centre_and_precision,
    event_probabilities,
    logits_of,
)
from pymc_mallows.families.law import rank_of

TOLERANCE = 0.01
_AIM = 0.003  # leaves room for the error of the probabilities themselves, with many items
_CLOSE = 2e-4
_FEW_ITEMS = 8
_PENALTIES = np.logspace(1, 6, 6)


class _Fit(NamedTuple):
    tilt: np.ndarray
    miss: float
    cost: float


def flattest_law(events: Events, tie_unmentioned: bool) -> tuple[np.ndarray, float]:
    """rho0 and eta. Unmentioned items stay tied if they must, or if the statements allow it."""
    seed = _likely_ranking(events)
    best, least = np.zeros(events.n_items), np.inf
    for group in _groupings(events, seed):
        fit = _search(Tilts(events, group), seed, to_beat=least / 2)
        if fit.miss < least / 2 or fit.miss <= TOLERANCE < least:
            best, least = fit.tilt[group], fit.miss
        if least <= 0.8 * TOLERANCE or tie_unmentioned:
            break
    best[events.unmentioned] = np.sort(best[events.unmentioned])  # they are interchangeable
    return centre_and_precision(best * (np.ptp(best) * events.n_items > 1e-4))


def least_precision(events: Events, rho0: np.ndarray) -> float:
    """With the centre fixed: the least eta that meets the statements, or else comes closest."""
    from scipy.optimize import minimize_scalar

    def misfit(eta: float) -> float:
        return float(np.linalg.norm(event_probabilities(events, rho0, eta) - events.asked))

    gaps = np.diff(np.unique(rho0))
    if not len(gaps):
        return 0.0
    weakest, strongest = 0.05 / (np.ptp(rho0) * len(rho0)), 10 / max(gaps.min(), 1e-4)
    grid = np.append(0, np.exp(np.arange(np.log(weakest), np.log(strongest), 0.7)))
    misfits, found = [misfit(0.0), misfit(grid[1])], []
    for i in range(len(grid) - 1):
        if i:
            misfits.append(misfit(grid[i + 1]))
        if misfits[i] <= misfits[i + 1] + 1e-4 and misfits[i] < (misfits[i - 1] if i else np.inf):
            bounds = grid[max(i - 1, 0)], grid[i + 1]
            dip = minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-4 * bounds[1]})
            found.append(min((misfits[i], grid[i]), (dip.fun, dip.x)))
            if found[-1][0] <= _AIM:
                break
    found += zip(misfits, grid, strict=False)
    closest = min(found)[0]
    slack = 1e-6 if closest <= _AIM else _AIM
    return float(min(eta for miss, eta in found if miss <= closest + slack))


def _likely_ranking(events: Events) -> np.ndarray:
    """Each item near the ranks that its own statements favour, and the others in listed order."""
    n, ranks = events.n_items, np.arange(1, events.n_items + 1)
    density = np.ones((n, n))
    for _ in range(20):
        for item, window, asked in zip(events.item, events.window, events.asked, strict=True):
            if window.any():
                inside, outside = density[item, window].sum(), density[item, ~window].sum()
                density[item] *= np.where(window, asked / inside, (1 - asked) / outside)
    density = (density / density.max(axis=1, keepdims=True)) ** 4  # to stay near its peak
    place = density @ ranks / density.sum(axis=1)
    pairs = events.is_pair
    loose = ~np.isin(np.arange(n), events.item[~pairs])
    for items, sign in ((events.item, -1), (events.other, 1)):
        place += loose * sign * np.bincount(items[pairs], (events.asked[pairs] - 0.5) * n / 2, n)
    free = list(ranks)
    for item in events.mentioned:
        free.remove(min(free, key=lambda rank: abs(rank - place[item])))
    place[events.unmentioned] = free
    return rank_of(place)


def _groupings(events: Events, seed: np.ndarray) -> Iterator[np.ndarray]:
    """The unmentioned items as one group, and then cut where the statements' ranges end.

    An item is held in the middle only by others that stay above it and below it.
    """
    n, rest, tried = events.n_items, events.unmentioned, set()
    held = seed[events.item[~events.is_pair]]
    ends = np.flatnonzero(np.diff(events.window, axis=1).any(axis=0)) + 1.5
    fine = np.arange(n) if len(rest) <= 6 else np.concatenate([held, held - 1.5, held + 1.5, ends])
    for cuts in (np.empty(0), held, fine):
        key = np.arange(n) + 1
        key[rest] = -np.searchsorted(np.unique(cuts), seed[rest])
        group = np.unique(key, return_inverse=True)[1]
        if group.tobytes() not in tried:
            tried.add(group.tobytes())
            yield group


def _search(tilts: Tilts, seed: np.ndarray, to_beat: float) -> _Fit:
    events, n = tilts.events, len(seed)
    rng = np.random.default_rng(0)
    places = np.bincount(tilts.group, seed) / tilts.sizes
    steps = rank_of(places).astype(float)
    starts = [
        0 * places,
        8 * places / n**2,
        8 * places / n**1.5,
        steps / np.sqrt(n),
        steps / 2,
        steps,
    ]
    starts += [(places / n + rng.normal(0, 0.5, len(places))) * 8 / n for _ in range(2)]
    starts += [(steps + rng.normal(0, 1.5, len(steps))) / 2 for _ in range(2)]
    # A light first penalty finds the flattest law nearby. A heavy one keeps the start's order.
    penalties = max(1, n / 10) * _PENALTIES
    rough = [
        _minimise(tilts.approximate, events, start, penalties[min(i + (i > 0), 3) : 5], 25)[-1]
        for i, start in enumerate(starts)
    ]
    rough = sorted({round(fit.cost, 1): fit for fit in rough}.values(), key=lambda fit: fit.cost)
    if n > _FEW_ITEMS and rough[0].miss > to_beat + 3 * TOLERANCE:
        return rough[0]
    if n <= _FEW_ITEMS:  # the approximation is at its worst, and exact values at their cheapest
        attempts = [(start, 1) for start in [fit.tilt for fit in rough[:3]] + starts]
    else:
        attempts = [(fit.tilt, 2) for fit in rough[:2] if fit.miss < 3 * TOLERANCE]
    fits: list[_Fit] = []
    for start, first in attempts or [(rough[0].tilt, 2)]:
        enough = _CLOSE if tilts.is_cheap else _AIM
        path = _minimise(tilts.exact, events, start, penalties[first:], 15, enough)
        if path[-1].miss <= _AIM:
            return path[-1]
        fits += path
    # Where the statements cannot be met, the last thousandth costs unbounded confidence.
    closest = min(fit.miss for fit in fits)
    enough = closest + _AIM if closest > TOLERANCE else closest
    return min((fit for fit in fits if fit.miss <= enough), key=lambda fit: np.ptp(fit.tilt))


def _minimise(
    respond: Callable[[np.ndarray], Response],
    events: Events,
    tilt: np.ndarray,
    penalties: np.ndarray,
    most_steps: int,
    enough: float = _CLOSE,
) -> list[_Fit]:
    """Damped Gauss-Newton steps for each penalty in turn, until the misses are small enough."""
    target, weights = logits_of(events.asked), events.asked * (1 - events.asked)
    weights = weights.clip(min=1e-3)

    def cost(response: Response) -> float:
        return response.divergence + penalty / 2 * weights @ (response.logits - target) ** 2

    def miss(response: Response) -> float:
        return float(np.abs(special.expit(response.logits) - events.asked).max())

    def descend(curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        step = np.append(0, np.linalg.solve(curvature, -gradient))
        return step / max(1.0, np.abs(step).max() / (1 + np.ptp(tilt)))

    tilt = tilt - tilt[0]
    here, path = respond(tilt), []
    for penalty in penalties:
        damping = 1e-2
        for _ in range(most_steps):
            covariance, jacobian = (x[:, 1:] for x in here.slopes())
            covariance, pull = covariance[1:], penalty * jacobian.T * weights
            gradient = covariance @ tilt[1:] + pull @ (here.logits - target)
            curvature = covariance + pull @ jacobian
            scale = np.abs(np.diag(curvature))
            scale = np.diag(scale + 0.1 * np.median(scale) + 1e-6)
            for _ in range(7):
                step = descend(curvature + damping * scale, gradient)
                there = respond(tilt + step)
                if cost(there) >= cost(here):  # the valley is curved: step back into it
                    drift = there.logits - here.logits - jacobian @ step[1:]
                    step = step + descend(curvature + damping * scale, pull @ drift)
                    there = respond(tilt + step)
                if (gain := cost(here) - cost(there)) > 0:
                    tilt, here, damping = tilt + step, there, damping / 10
                    break
                damping *= 10
            if gain < 1e-4 * (0.01 + cost(here)) or (enough >= _AIM and miss(here) <= enough):
                break
        path.append(
            _Fit(tilt, miss(here), here.divergence + 1e3 * events.n_items * miss(here) ** 2)
        )
        if path[-1].miss <= enough:
            break
    return path
