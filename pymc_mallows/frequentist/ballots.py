"""Which rivals one ranking puts above an item, under the Mallows model with Kendall's distance."""

import numpy as np
from scipy import fft, special

from pymc_mallows.frequentist.tails import log_binomial_tail, spectrum_power

_GRID_BUDGET = 1_000_000  # cells of an exact joint law
_SIMULATION_BUDGET = 10_000_000  # binomial draws
_LOOSEST_BRACKET = 2e-3  # past this, simulation is more accurate


def log_swap_probabilities(phi: float, gaps: int) -> np.ndarray:
    """The log chance that two items truly 1, 2, ..., ``gaps`` places apart are swapped."""
    sums = np.cumsum(phi ** np.arange(gaps + 1.0))
    rest = np.cumsum(sums[:-1]) / (sums[:-1] * sums[1:])
    return np.arange(1, gaps + 1) * np.log(phi) + np.log(rest)


class Ballot:
    """The rivals in their true order, as a Markov chain on how many so far are above the item.

    ``place`` is the number of rivals that are truly above it.
    """

    def __init__(self, rivals: int, place: int, phi: float) -> None:
        log_phi = np.log(phi)
        log_z = np.append(0, np.cumsum(np.log(np.cumsum(phi ** np.arange(float(rivals))))))
        ahead = log_z + log_z[::-1]  # the log weight of all that is still to come, by state
        self._steps: list[np.ndarray] = []
        for seen in range(rivals, -1, -1):
            below = seen - np.arange(seen + 1)
            if seen < rivals:
                rise = (below + (seen >= place)) * log_phi + ahead[1:]
                self._steps.insert(0, special.expit(rise - ahead[:-1]))
                ahead = np.logaddexp(rise, ahead[:-1])
            if seen == place:
                ahead = ahead + below * log_phi
        swaps = np.exp(log_swap_probabilities(phi, rivals))
        self._rates = np.append(1 - swaps[:place][::-1], swaps[: rivals - place])

    def count_law(self, chosen: np.ndarray) -> np.ndarray:
        """The law of how many of the chosen rivals (a mask) are above the item."""
        law = np.ones((1, 1))
        for step, counted in zip(self._steps, chosen.astype(int), strict=True):
            grown = np.zeros((len(law) + 1, law.shape[1] + counted))
            grown[:-1, : law.shape[1]] = law * (1 - step[:, None])
            grown[1:, counted:] += law * step[:, None]
            law = grown
        return law.sum(axis=0)

    def chance_none_exceeds(self, trials: int, limit: int) -> tuple[float, float]:
        """Bounds on the chance that no rival is above the item in more than ``limit`` ballots.

        The rivals likeliest to exceed it get their exact joint law. Where the others matter too,
        the bounds are three standard errors either side of a seeded simulation.
        """
        if limit < 0:
            return 0.0, 0.0
        with np.errstate(divide="ignore"):
            risks = np.exp(log_binomial_tail(limit + 1, trials, np.log(self._rates)))
        order = np.argsort(-risks)
        left_out = np.append(np.cumsum(risks[order][::-1])[::-1], 0)
        width = min(trials + 1, int(9 * np.sqrt(trials)) + 1)  # Hoeffding: all but 1e-17
        affordable = int(np.clip(np.log(_GRID_BUDGET) / np.log(width), 1, 12))
        kept = min(max(int((left_out > 1e-16).sum()), 1), affordable)
        if left_out[kept] > _LOOSEST_BRACKET:
            kept = 1  # the simulation will decide, and needs only rough bounds
        upper = self._joint_chance(np.sort(order[:kept]), trials, limit, width)
        lower = max(upper - left_out[kept], 0.0)
        if upper - lower <= _LOOSEST_BRACKET:
            return lower, upper
        last = order[: (left_out > 1e-6).sum()].max()
        chance, error = self._simulate(int(last) + 1, trials, limit)
        return tuple(np.clip([chance - error, chance + error], lower, upper))

    def _joint_chance(self, rivals: np.ndarray, trials: int, limit: int, width: int) -> float:
        law = np.ones(1)  # an axis for each kept rival so far, then the chain's state
        for rival, step in enumerate(self._steps[: rivals[-1] + 1]):
            both = np.zeros((*law.shape[:-1], 2, len(step) + 1))
            both[..., 0, :-1], both[..., 1, 1:] = law * (1 - step), law * step
            law = both if rival in rivals else both.sum(axis=-2)
        law, above = law.sum(axis=-1), np.indices(law.shape[:-1])
        # Tilting towards the limit keeps a small chance accurate.
        target = special.logit((limit + 0.5) / (trials + 1))
        tilts = np.clip(target - special.logit(self._rates[rivals]), -30, 0) / len(rivals)
        law = law * np.exp(np.tensordot(tilts, above, 1))
        log_scale, law = trials * np.log(law.sum()) - limit * tilts.sum(), law / law.sum()
        shape = (fft.next_fast_len(width, real=True) if width > 16 else width,) * len(rivals)
        totals = fft.irfftn(spectrum_power(fft.rfftn(law, shape), trials), shape)
        for tilt, indicator in zip(tilts, above, strict=True):
            start = np.clip(
                round(trials * (law * indicator).sum()) - width // 2, 0, trials + 1 - width
            )
            counts = np.arange(start, min(start + width, limit + 1))
            totals = np.tensordot(np.exp(tilt * (limit - counts)), totals[counts % shape[0]], 1)
        return float(np.exp(min(log_scale + np.log(totals), 0))) if totals > 0 else 0.0

    def _simulate(self, rivals: int, trials: int, limit: int) -> tuple[float, float]:
        """Split each profile's ballots among the chain's states, so the cost is free of N."""
        profiles = int(np.clip(_SIMULATION_BUDGET / (rivals * (rivals + 1) / 2), 400, 100_000))
        rng, ballots = np.random.default_rng(0), np.full((profiles, 1), trials)
        for step in self._steps[:rivals]:
            rising = rng.binomial(ballots, step[: ballots.shape[1]])
            ballots = np.pad(ballots - rising, [(0, 0), (0, 1)]) + np.pad(rising, [(0, 0), (1, 0)])
            ballots = ballots[rising.sum(axis=1) <= limit]
            if not ballots[:, -1].any():
                ballots = ballots[:, :-1]
            if not len(ballots):
                break
        chance = len(ballots) / profiles
        return chance, 3 * np.sqrt((chance * (1 - chance) + 3 / profiles) / profiles)
