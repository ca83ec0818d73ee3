"""Complete rankings under a distance that is not linear in the consensus."""

import numpy as np
from scipy import special

from pymc_mallows.costs import TermCost
from pymc_mallows.numerics.distinct import distinct_rows
from pymc_mallows.sampler.chain import Chain
from pymc_mallows.sampler.kernels.evaluation import log_likelihoods
from pymc_mallows.sampler.kernels.tables import no_known_modes, pack_tables
from pymc_mallows.sampler.terms.base import Evaluation, Term
from pymc_mallows.sampler.terms.complete import DistanceSum

_MOST_LISTED = 128


class TabulatedTerm(Term):
    """Some sums that share their distance."""

    is_rugged = True
    jumps_in_rounds = True

    def __init__(self, sums: list[DistanceSum]) -> None:
        self._sums = sums
        self._distance = sums[0].distance
        self._varying = [each for each in sums if each.varies]

    def start(self, chain: Chain) -> None:
        self._listed = no_known_modes(chain.n_rows, chain.n_items, _MOST_LISTED)
        self._kernels = self._distance.kernels(chain.n_items)
        self._row = np.concatenate([each.row for each in self._sums])
        self._slot = np.concatenate([each.slot for each in self._sums])
        self._tables = {each: each.tabulate() for each in self._sums}
        self._pack()
        self.cost = TermCost(
            proposal=sum(map(self._distance.move_cost, self._all_tables())) / chain.n_rows,
            rest=sum(table.size for table in self._all_tables()) / 2,
        )

    def follow_inputs(self) -> None:
        if self._varying:
            self._tables |= {each: each.tabulate() for each in self._varying}
            self._pack()

    def follow_data(self) -> None:
        self._tables |= {each: each.tabulate() for each in self._sums if each.is_data}
        self._pack()

    def arrays(self) -> dict[str, np.ndarray]:
        return self._listed._asdict()

    def list_modes(self, ranks: np.ndarray, log_posteriors: np.ndarray) -> None:
        listed = self._listed
        for row in range(ranks.shape[1]):
            kept = distinct_rows(ranks[:, row]).first[:_MOST_LISTED]
            listed.n_listed[row] = len(kept)
            listed.ranks[row, : len(kept)] = ranks[kept, row]
            listed.order[row, : len(kept)] = np.argsort(ranks[kept, row])
            listed.chances[row, : len(kept)] = special.softmax(log_posteriors[kept] / 2)

    def evaluate(self, ranks: np.ndarray, theta: np.ndarray, mistake: np.ndarray) -> Evaluation:
        return Evaluation(log_likelihoods(self.likelihood, ranks, theta))

    def evaluation_cost(self) -> float:
        return 2 * self.cost.rest

    def _all_tables(self) -> list[np.ndarray]:
        return [table for tables in self._tables.values() for table in tables]

    def _pack(self) -> None:
        self.likelihood = pack_tables(
            self._kernels, self._all_tables(), row=self._row, slot=self._slot, listed=self._listed
        )
