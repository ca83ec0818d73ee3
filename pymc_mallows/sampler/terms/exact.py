"""Incomplete answers whose unstated ranks are summed out at every proposal."""

from abc import ABC, abstractmethod

import numpy as np

from pymc_mallows import costs
from pymc_mallows.costs import TermCost
from pymc_mallows.data.answers import is_complete
from pymc_mallows.data.observations import Observations
from pymc_mallows.families.mallows.incomplete.sums import step_costs
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.kernels.evaluation import log_likelihoods
from pymc_mallows.sampler.kernels.summed import MEMO, Summed
from pymc_mallows.sampler.kernels.top_lists import new_top_lists, unlisted_subsets
from pymc_mallows.sampler.routes import Route, summed_cost, top_lists_cost
from pymc_mallows.sampler.terms.base import Evaluation, Term
from pymc_mallows.sampler.terms.incomplete import IncompleteVariable
from pymc_mallows.sampler.terms.mistake import MistakeRate


class ExactTerm(Term, ABC):
    route: Route
    mistake: MistakeRate
    is_rugged = True

    def __init__(self, variable: IncompleteVariable) -> None:
        self.variable = variable
        self.mistake = variable.mistake

    def describe(self) -> list[str]:
        return [f"{self.variable.name}: {self.route.value}"]

    def start(self, chain: Chain) -> None:
        self._n_rows = chain.n_rows
        self._n_pairs = self.variable.n_pairs()
        self._rebuild()
        self.variable.follow_inputs()

    def follow_inputs(self) -> None:
        if not self.variable.varies:
            return
        self.variable.follow_inputs()
        row = self.variable.assignment.row
        if row.varies and (row.value != self._built_for).any():
            self._rebuild()

    def reweight(self, observations: Observations) -> None:
        self.variable.observations = observations
        self._n_pairs = self.variable.n_pairs()
        self._rebuild()

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        shares = np.zeros(theta.shape)
        current = self.mistake.rate[0]
        for rate in set(mistake.tolist()):
            self.mistake.rate[0] = rate
            same = mistake == rate
            shares[same] = log_likelihoods(self.likelihood, ranks[same], theta[same])
        self.mistake.rate[0] = current
        shares[:, -1] += self._n_pairs * np.log1p(-mistake)  # the last slot is never sampled
        return Evaluation(shares)

    def evaluation_cost(self) -> float:
        return self._evaluation_cost

    def _rebuild(self) -> None:
        self._built_for = self.variable.assignment.row.value.copy()
        self._build()

    @abstractmethod
    def _build(self) -> None:
        """Set ``likelihood``, and call ``_set_costs``."""

    def _set_costs(self, sums: TermCost, tables: float = 0.0) -> None:
        """From those of a proposal in every row."""
        n_slices = 2 if self.mistake.is_sampled else 1
        self.cost = TermCost((sums.proposal + tables) / self._n_rows, n_slices * sums.rest)
        self._evaluation_cost = sums.rest / costs.SLICE_EVALUATIONS + tables


class TopListsTerm(ExactTerm):
    route = Route.TOP_LISTS

    def __init__(self, variable: IncompleteVariable) -> None:
        super().__init__(variable)
        marginal = variable.marginal
        steps = step_costs(marginal.distance, marginal.n_items)
        assert steps is not None
        self._steps = steps
        self._subsets = unlisted_subsets(marginal.answers, steps)

    def _build(self) -> None:
        marginal = self.variable.marginal
        groups = self.variable.groups()
        self.likelihood = new_top_lists(marginal.answers, groups, self._steps, self._subsets)
        self._set_costs(top_lists_cost(marginal, len(groups.assignment.row)))


class SummedTerm(ExactTerm):
    route = Route.SUMMED

    def _build(self) -> None:
        variable = self.variable
        marginal = variable.marginal
        complete = is_complete(marginal.answers)
        tabulated = variable.tabulate(variable.groups(complete), self._n_rows)
        groups = variable.groups(~complete)
        n_groups = len(groups.assignment.row)
        sums, index_in_sums = marginal.in_one_part
        self.likelihood = Summed(
            sums=sums,
            groups=groups._replace(answer=index_in_sums[groups.answer]),
            complete=tabulated.tables,
            mistake=self.mistake.compiled(self._n_pairs),
            memo=np.zeros(n_groups, MEMO),
            moved=np.zeros(marginal.n_items, np.int64),
        )
        self._set_costs(summed_cost(marginal, n_groups), tabulated.proposal_cost)
