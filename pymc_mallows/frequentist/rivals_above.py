"""Which rivals a ranking puts above an item, under the Mallows model with Kendall's distance.

The power of every test on rankings follows from this law.
"""

import numpy as np
from scipy import fft, special

from pymc_mallows.frequentist.tails import Bounds, log_binomial_tail, spectrum_power

_MOST_JOINT_CELLS = 1_000_000  # of an exact joint law
_MOST_JOINT_RIVALS = 12
_WIDEST_BOUNDS = 2e-3  # past this, simulation is more accurate
_NEGLIGIBLE_IN_JOINT = 1e-16  # the total risk of the rivals that may be left out
_NEGLIGIBLE_IN_SIMULATION = 1e-6
_STRONGEST_TILT = -30
_LONGEST_UNPADDED_AXIS = 16  # padding each of many short axes costs more than it saves
_SIMULATION_DRAWS = 10_000_000  # of binomial counts
_FEWEST_PROFILES = 400
_MOST_PROFILES = 100_000


def log_swap_probabilities(phi: float, gaps: int) -> np.ndarray:
    """The log chance that two items truly d = 1, 2, ..., ``gaps`` places apart are swapped.

    With [j] = 1 + phi + ... + phi^(j - 1), the chance is phi^d ([1] + ... + [d]) / ([d] [d + 1]).
    """
    sums = np.cumsum(phi ** np.arange(gaps + 1.0))
    ratios = np.cumsum(sums[:-1]) / (sums[:-1] * sums[1:])
    return np.arange(1, gaps + 1) * np.log(phi) + np.log(ratios)


def _transitions(n_rivals: int, n_better: int, phi: float) -> list[np.ndarray]:
    """[i][u]: the chance that rival i is above the item, if u of the rivals before it are.

    Each discordant pair costs a factor phi. The pairs within the rivals above the item, and
    within those below, sum to two normalising constants. A backward pass adds the other pairs.
    """
    log_phi = np.log(phi)
    geometric_sums = np.cumsum(phi ** np.arange(float(n_rivals)))
    log_normalisers = np.append(0, np.cumsum(np.log(geometric_sums)))  # of 0, 1, ... items
    log_to_come = log_normalisers + log_normalisers[::-1]  # by the number above so far
    transitions = []
    for seen in range(n_rivals, -1, -1):
        n_below = seen - np.arange(seen + 1)
        if seen < n_rivals:
            # A rival that goes above passes the better rivals below, and a better item.
            n_passed = n_below + 1 if seen >= n_better else n_below
            log_if_above = n_passed * log_phi + log_to_come[1:]
            log_if_below = log_to_come[:-1]
            transitions.append(special.expit(log_if_above - log_if_below))
            log_to_come = np.logaddexp(log_if_above, log_if_below)
        if seen == n_better:  # the item itself passes the better rivals that are below it
            log_to_come = log_to_come + n_below * log_phi
    return transitions[::-1]


class RivalsAbove:
    """The law of the set of rivals that one ranking puts above an item.

    The rivals are numbered in their true order, and the first ``n_better`` are truly above the
    item. Taken in that order, the number so far that are ranked above it is a Markov chain.
    """

    def __init__(self, n_rivals: int, n_better: int, phi: float) -> None:
        self._transitions = _transitions(n_rivals, n_better, phi)
        swaps = np.exp(log_swap_probabilities(phi, n_rivals))
        rates_of_better = 1 - swaps[:n_better][::-1]
        rates_of_worse = swaps[: n_rivals - n_better]
        self._rates = np.append(rates_of_better, rates_of_worse)  # of being ranked above the item

    def count_law(self, chosen: np.ndarray) -> np.ndarray:
        """The law of how many of the chosen rivals (a mask) are above the item."""
        law = np.ones((1, 1))  # (rivals above, chosen rivals above)
        for goes_above, is_chosen in zip(self._transitions, chosen, strict=True):
            n_states, n_counts = law.shape
            added = 1 if is_chosen else 0
            grown = np.zeros((n_states + 1, n_counts + added))
            grown[:-1, :n_counts] = law * (1 - goes_above[:, None])
            grown[1:, added:] += law * goes_above[:, None]
            law = grown
        return law.sum(axis=0)

    def chance_none_exceeds(self, trials: int, limit: int) -> Bounds:
        """The chance that no rival is above the item in more than ``limit`` of ``trials`` rankings.

        The rivals likeliest to exceed it get their exact joint law, and the others a union bound.
        Where that is too loose, the bounds are three standard errors either side of a seeded
        simulation.
        """
        if limit < 0:
            return Bounds.exact(0.0)
        with np.errstate(divide="ignore"):
            risks = np.exp(log_binomial_tail(limit + 1, trials, np.log(self._rates)))
        by_risk = np.argsort(-risks)
        # [k]: the total risk of all but the k riskiest rivals
        risk_left = np.append(np.cumsum(risks[by_risk][::-1])[::-1], 0)

        width = min(trials + 1, int(9 * np.sqrt(trials)) + 1)  # Hoeffding: all but 1e-17 of a count
        n_joint = _n_joint_rivals(risk_left, width)
        upper = self._joint_chance(np.sort(by_risk[:n_joint]), trials, limit, width)
        lower = max(upper - risk_left[n_joint], 0.0)
        if upper - lower <= _WIDEST_BOUNDS:
            return Bounds(lower=lower, upper=upper)

        risky = by_risk[: np.count_nonzero(risk_left > _NEGLIGIBLE_IN_SIMULATION)]
        simulated = self._simulated_chance(int(risky.max()) + 1, trials, limit)
        return Bounds(
            lower=np.clip(simulated.lower, lower, upper),
            upper=np.clip(simulated.upper, lower, upper),
        )

    def _joint_law(self, rivals: np.ndarray) -> np.ndarray:
        """For one ranking, a table with an axis for each of ``rivals``: 0 if below, 1 if above."""
        law = np.ones(1)  # an axis for each of them so far, and then the chain's state
        for rival, goes_above in enumerate(self._transitions[: rivals[-1] + 1]):
            by_side = np.zeros((*law.shape[:-1], 2, len(goes_above) + 1))
            by_side[..., 0, :-1] = law * (1 - goes_above)
            by_side[..., 1, 1:] = law * goes_above
            law = by_side if rival in rivals else by_side.sum(axis=-2)
        return law.sum(axis=-1)

    def _joint_chance(self, rivals: np.ndarray, trials: int, limit: int, width: int) -> float:
        """The chance that none of ``rivals`` exceeds the limit, by an FFT with an axis for each.

        An axis holds the ``width`` counts about the rival's mean.
        """
        law = self._joint_law(rivals)
        is_above = np.indices(law.shape)
        # Tilting towards the limit keeps a small chance accurate.
        target = special.logit((limit + 0.5) / (trials + 1))
        shifts = target - special.logit(self._rates[rivals])
        tilts = np.clip(shifts, _STRONGEST_TILT, 0) / len(rivals)
        law = law * np.exp(np.tensordot(tilts, is_above, 1))
        log_scale = trials * np.log(law.sum()) - limit * tilts.sum()
        law = law / law.sum()

        length = fft.next_fast_len(width, real=True) if width > _LONGEST_UNPADDED_AXIS else width
        shape = (length,) * len(rivals)
        # The joint law of the counts, modulo the length. Each turn of the loop sums out one axis.
        mass = fft.irfftn(spectrum_power(fft.rfftn(law, shape), trials), shape)
        for tilt, indicator in zip(tilts, is_above, strict=True):
            mean = round(trials * (law * indicator).sum())
            start = np.clip(mean - width // 2, 0, trials + 1 - width)
            counts = np.arange(start, min(start + width, limit + 1))
            mass = np.tensordot(np.exp(tilt * (limit - counts)), mass[counts % length], 1)
        return float(np.exp(min(log_scale + np.log(mass), 0))) if mass > 0 else 0.0

    def _simulated_chance(self, n_rivals: int, trials: int, limit: int) -> Bounds:
        """The share of simulated profiles in which none of the first ``n_rivals`` exceeds it.

        A profile is a sample of ``trials`` rankings. It is held as the number of them in each
        state of the chain, so the cost does not depend on ``trials``.
        """
        draws_each = n_rivals * (n_rivals + 1) / 2
        n_profiles = int(np.clip(_SIMULATION_DRAWS / draws_each, _FEWEST_PROFILES, _MOST_PROFILES))
        rng = np.random.default_rng(0)
        profiles = np.full((n_profiles, 1), trials)  # (profile within the limit so far, state)
        for goes_above in self._transitions[:n_rivals]:
            above = rng.binomial(profiles, goes_above[: profiles.shape[1]])
            in_same_state = np.pad(profiles - above, [(0, 0), (0, 1)])
            in_next_state = np.pad(above, [(0, 0), (1, 0)])
            profiles = (in_same_state + in_next_state)[above.sum(axis=1) <= limit]
            if len(profiles) == 0:
                break
            if not profiles[:, -1].any():
                profiles = profiles[:, :-1]
        chance = len(profiles) / n_profiles
        variance = chance * (1 - chance) + 3 / n_profiles  # positive at a share of 0 or 1 too
        error = 3 * np.sqrt(variance / n_profiles)
        return Bounds(lower=chance - error, upper=chance + error)


def _n_joint_rivals(risk_left: np.ndarray, width: int) -> int:
    """How many of the riskiest rivals get an exact joint law, of ``width`` counts each."""
    needed = max(int(np.count_nonzero(risk_left > _NEGLIGIBLE_IN_JOINT)), 1)
    affordable = int(np.clip(np.log(_MOST_JOINT_CELLS) / np.log(width), 1, _MOST_JOINT_RIVALS))
    n_joint = min(needed, affordable)
    if risk_left[n_joint] > _WIDEST_BOUNDS:
        return 1  # the simulation will decide, and needs only rough bounds
    return n_joint
