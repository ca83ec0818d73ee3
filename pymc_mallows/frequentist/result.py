"""The result of one test."""

import functools
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.data.items import Label
from pymc_mallows.frequentist.nulls import boundary_share, is_significant
from pymc_mallows.frequentist.procedures import Evidence, PairwiseTest, Procedure, RatioTest, Words
from pymc_mallows.frequentist.tally import Unordered


def _format_log(log_value: float, digits: int = 3) -> str:
    """The number with this logarithm, even where a float cannot hold it."""
    if abs(log_value) < 600 or np.isinf(log_value):
        return f"{np.exp(log_value):.{digits}g}"
    exponent, rest = divmod(log_value / np.log(10), 1)
    return f"{10**rest:.{digits}g}e{exponent:+.0f}"


@dataclass(frozen=True, eq=False, repr=False)
class WinnerTestResult:
    """The result of a winner, non-winner or not-last test. Print it for an account in words.

    It unpacks as ``statistic, pvalue``, like the results of ``scipy.stats``.

    Attributes
    ----------
    statistic : float
        T. Every test rejects for large values.
    pvalue, log_pvalue : float
        The largest P(T >= t) over H0, or a bound on it. The logarithm never underflows.
    pvalue_bounds : tuple of float
        The ends of the bracket, which differ only for a large Theorem 8 test.
    critical_value : float
        K. The test rejects when T > K.
    gamma : float
        The chance that the UMP test rejects when T = K; 0 for tests that are never randomised.
    reject_probability : float
        The chance that the UMP test rejects on these data: 0, ``gamma`` or 1.
    reject : bool
        Whether ``pvalue <= alpha``; with ``randomize=True``, the outcome of the draw.
    item, rival : label
        The tested item and, for a pairwise test, the rival that decides it.
    alpha, phi : float
        The level, and the phi used (None if none; for Berger-Boos, its upper bound).

    Examples
    --------
    >>> from pymc_mallows.frequentist import winner_test
    >>> statistic, pvalue = winner_test([[1, 2, 3]] * 6, 1)
    >>> statistic, round(pvalue, 4)
    (6, 0.0156)
    """

    alpha: float
    _procedure: Procedure
    _index: int
    _evidence: Evidence
    _unordered: Unordered
    _beta: float = 0.0  # the part of alpha that Berger-Boos spends on bounding phi
    _uniform: float | None = None  # the draw that decides a randomised test

    @property
    def item(self) -> Label:
        return self._procedure.items[self._index]

    @property
    def rival(self) -> Label | None:
        return None if self._evidence.rival is None else self._procedure.items[self._evidence.rival]

    @property
    def phi(self) -> float | None:
        return self._procedure.phi

    @property
    def statistic(self) -> float:
        return self._as_reported(self._evidence.statistic)

    @property
    def log_pvalue(self) -> float:
        return self._with_beta(self._evidence.log_pvalue)

    @property
    def pvalue(self) -> float:
        return float(np.exp(self.log_pvalue))

    @property
    def pvalue_bounds(self) -> tuple[float, float]:
        lower = self._evidence.log_pvalue_lower
        return self.pvalue if lower is None else float(np.exp(self._with_beta(lower))), self.pvalue

    @property
    def critical_value(self) -> float:
        return self._as_reported(self._critical[0])

    @property
    def gamma(self) -> float:
        return self._critical[1] if self.is_ump else 0.0

    @property
    def is_ump(self) -> bool:
        """Whether randomising at K gives exactly the uniformly most powerful test."""
        return self._evidence.log_beyond is not None and not self._beta

    @property
    def reject_probability(self) -> float:
        beyond = self._evidence.log_beyond if self.is_ump else None
        if beyond is None:
            return float(is_significant(self.log_pvalue, self.alpha))
        return boundary_share(self.alpha, self.log_pvalue, beyond)

    @property
    def reject(self) -> bool:
        if self._uniform is None:
            return is_significant(self.log_pvalue, self.alpha)
        return self._uniform < self.reject_probability

    @functools.cached_property
    def _critical(self) -> tuple[float, float]:
        return self._evidence.null.critical(self.alpha - self._beta)[:2]

    @property
    def _in_logs(self) -> bool:
        return isinstance(self._procedure, RatioTest)

    def _as_reported(self, value: float) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(value)) if self._in_logs else value

    def _with_beta(self, log_pvalue: float) -> float:
        if not self._beta:
            return float(log_pvalue)
        return min(float(np.logaddexp(log_pvalue, np.log(self._beta))), 0.0)

    def to_datatree(self, draws: int = 1000, random_seed: Any = None) -> xr.DataTree:
        """The null law and the observed statistic, for ArviZ.

        Parameters
        ----------
        draws : int, default 1000
            Independent draws from the null law, in each of four chains.
        random_seed : int or numpy.random.Generator, optional

        Returns
        -------
        xarray.DataTree
            The draws are in ``posterior_predictive`` and, because ArviZ looks there by default,
            in ``posterior``. ``observed_data`` has the statistic, ``null_law`` the exact
            probabilities, and the attributes the result. The variable is ``margin``, or
            ``log_ratio`` for Theorem 8.
        """
        name, null = "log_ratio" if self._in_logs else "margin", self._evidence.null
        values = null.draw(np.random.default_rng(random_seed), (4, draws))
        sample = xr.Dataset(
            {name: (("chain", "draw"), values)},
            {"chain": np.arange(4), "draw": np.arange(draws)},
            {"description": "Draws from the null law of a test statistic, not from a posterior"},
        )
        numbers = ["item", "alpha", "statistic", "pvalue", "log_pvalue", "critical_value", "gamma"]
        attrs = self._account() | {key: getattr(self, key) for key in numbers}
        attrs |= {"reject_probability": self.reject_probability, "reject": int(self.reject)}
        groups = {
            "/": xr.Dataset(attrs=attrs | ({} if self.phi is None else {"phi": self.phi})),
            "posterior": sample,
            "posterior_predictive": sample.copy(),
            "observed_data": xr.Dataset({name: self._evidence.statistic}),
        }
        if (table := null.table()) is not None:
            groups["null_law"] = xr.Dataset({"probability": (name, table[1])}, {name: table[0]})
        return xr.DataTree.from_dict(groups)

    def _account(self) -> dict[str, str]:
        words = self._procedure.words(self._index)
        null, ump = words.null, words.ump
        if self.phi is None and self._unordered.by_others:
            listing = " or give a short list" if self._lists_count_against else ""
            null += f" (for each pair, the population is those who would order that pair{listing})"
        if self._beta:
            ump = "no; phi is bounded from the data"
        elif self._evidence.log_pvalue_lower is not None:
            ump = "yes, but for the width of the bracket on p"
        return {
            "Test": words.name,
            "H0": null,
            "H1": words.alternative,
            "Assumes": self._assumptions(),
            **({"Lists": self._lists_line()} if self._unordered.by_lists else {}),
            "UMP": ump,
            "Statistic": self._statistic_line(words),
            "p-value": self._pvalue_line(),
            "Conclusion": self._conclusion(words),
        }

    @property
    def _lists_count_against(self) -> bool:
        abstain = isinstance(self._procedure, PairwiseTest) and self._procedure.lists_abstain
        return self._unordered.by_lists and not abstain

    def _lists_line(self) -> str:
        if self._lists_count_against:
            return (
                "a list that leaves a pair unordered counts against H1, in T too. For an "
                "election, in which it abstains, pass unlisted='abstain'"
            )
        return "a list that leaves a pair unordered abstains"

    def _assumptions(self) -> str:
        chosen = "the item was chosen before seeing the data"
        if self.phi is None:
            return f"independent assessors, and no model; {chosen}"
        model = "independent rankings from the Mallows model with Kendall's distance"
        if self._procedure.model == "condorcet":
            model = "independent paired comparisons from Condorcet's model"
        if self._beta:
            bound = f"phi <= {self.phi:.4g} with confidence {1 - self._beta:g} (Berger-Boos)"
            return f"{model}; {bound}; {chosen}"
        return f"{model}; phi = {self.phi:g} is known, not estimated; {chosen}"

    def _statistic_line(self, words: Words) -> str:
        values = self._evidence.statistic, self._critical[0]
        observed, critical = (_format_log(v, 4) if self._in_logs else f"{v:,}" for v in values)
        rival = "" if self.rival is None else f", {self.rival!r}"
        gamma = f", Gamma = {self.gamma:.3g}" if self.is_ump else ""
        return f"T = {observed}, {words.statistic}{rival}; rejects above K = {critical}{gamma}"

    def _pvalue_line(self) -> str:
        if (lower := self._evidence.log_pvalue_lower) is None:
            return _format_log(self.log_pvalue)
        return f"at most {_format_log(self.log_pvalue, 4)}, at least {_format_log(lower, 4)}"

    def _conclusion(self, words: Words) -> str:
        level, chance = f"at alpha = {self.alpha:g}", self.reject_probability
        if self._uniform is not None and 0 < chance < 1:
            level += f", by a draw that rejects with probability {chance:.3g}"
        if self.reject:
            return f"H0 is rejected {level}: {words.finding}."
        return f"H0 is not rejected {level}. That does not show it to be true."

    def __iter__(self) -> Any:
        return iter((self.statistic, self.pvalue))

    def __repr__(self) -> str:
        account = self._account()
        lines = [account.pop("Test")]
        for label, text in account.items():
            lines += textwrap.wrap(
                text, 88, initial_indent=f"  {label + ':':<12}", subsequent_indent=" " * 14
            )
        return "\n".join(lines)
