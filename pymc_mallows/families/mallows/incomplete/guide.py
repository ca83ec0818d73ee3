"""A proposal that gives out ranks 1, ..., n in turn, close to the law given an answer.

It treats the items' ranks as independent, with each rank's weight scaled until one item is
expected there (Sinkhorn, 1964), and passes messages along the stated pairs (Pearl, 1988). An item
then takes the next rank in proportion to its hazard: its weight there over that at later ranks.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.incomplete.constraints import Constraints, complete_greedily
from pymc_mallows.families.mallows.incomplete.sums import Setting, StepCosts, step_costs
from pymc_mallows.numerics.jit import jit_methods, jitable
from pymc_mallows.numerics.stream import uniform

_TINY = 1e-30  # no valid ranking may lose all its weight


@jit_methods
class Guide(NamedTuple):
    """Room for the proposal of one answer. Rows are the f free items, and columns their slots."""

    costs: StepCosts
    cycle_cost: int
    ends: np.ndarray  # (2, n): the two ends of each open path from consensus ranks to ranks
    items: np.ndarray  # (n,): the free items, in the order of the consensus
    row: np.ndarray  # (n,): the inverse
    rows: np.ndarray  # (n,): winners before their losers
    pool: np.ndarray  # (n,): the rows that a draw has yet to place
    waiting: np.ndarray  # (n,): their unplaced winners, or the room in each slot
    line: np.ndarray  # (2, n): the slots' scales, and a running sum
    weight: np.ndarray  # (n, n)
    belief: np.ndarray  # (n,): one row's weights times its messages
    message: np.ndarray  # (link, n): how well each slot of its item suits the other item
    hazard: np.ndarray  # (n, n), by slot and then by row

    def fit_hazards(
        self,
        constraints: Constraints,
        answer: int,
        at: Setting,
        ranks: np.ndarray,
        order: np.ndarray,
    ) -> None:
        """Also leaves a valid ranking. A penalty of 0 ignores the pairs; any other obeys them."""
        costs, rho, theta, strict = self.costs, at.rho, at.theta, at.penalty > 0.0
        n, f, slots = len(rho), constraints.n_slots[answer], constraints.slots[answer]
        complete_greedily(constraints, answer, rho, ranks, order)
        for item in range(n):
            self.pool[rho[item] - 1] = item
        count = 0
        for item in self.pool:
            self.row[item] = -1
            if constraints.low[answer, item] < constraints.high[answer, item]:
                self.items[count], self.row[item] = item, count
                count += 1
        n_links = len(constraints.all_links(answer))
        has_pairs = strict and n_links > 0
        for slot in range(f):
            self.rows[slot] = self.row[order[slots[slot]]]
            for link in range(n_links):
                self.message[link, slot] = 1.0

        # Tied items that fill their interval leave no room there for a blank that spans it.
        low, high = constraints.low[answer], constraints.high[answer]
        for slot in range(f):
            owner, tied = order[slots[slot]], 0
            for item in range(n):
                tied += (low[item] == low[owner]) & (high[item] == high[owner])
            self.waiting[slot] = tied if tied == high[owner] - low[owner] + 1 else n

        # Start from scales under which the best matching without pairs has the largest weights.
        self.line[1, 0] = 0.0
        for slot in range(1, f):
            rise = 0.0
            for neighbour in range(slot - 1, slot + 1):
                centre = rho[self.items[neighbour if has_pairs else self.rows[neighbour]]]
                rise += _cost(costs, centre, slots[slot]) - _cost(costs, centre, slots[slot - 1])
            self.line[1, slot] = self.line[1, slot - 1] + rise / 2
        for row in range(f):
            item, least = self.items[row], math.inf
            for slot in range(f):
                cost = _cost(costs, rho[item], slots[slot]) - self.line[1, slot]
                allowed = constraints.allows(answer, item, slots[slot] + 1)
                allowed &= high[item] - low[item] < self.waiting[slot]
                self.weight[row, slot] = cost if allowed else math.inf
                least = min(least, self.weight[row, slot])
            for slot in range(f):
                cost = self.weight[row, slot] - least
                self.weight[row, slot] = math.exp(-theta * cost) + _TINY if cost < math.inf else 0.0
        for slot in range(f):
            self.line[0, slot] = 1.0
        for iteration in range(30):
            if self.rescale(constraints, answer, strict, iteration) < 0.05 and iteration > 1:
                break

        for row in range(f):
            self.believe(constraints, answer, row, 1 if strict else 2)
            later = alone = 1e-300
            for slot in range(f - 1, -1, -1):
                hazard = self.belief[slot] / later
                later += self.belief[slot]
                if costs.inversion:  # a draw counts inversions itself, so keep only the pairs' pull
                    weight = self.weight[row, slot] * self.line[0, slot]
                    hazard *= alone / (weight + 1e-300)
                    alone += weight
                hazard = min(max(_TINY, hazard), 1 / _TINY)
                if constraints.high[answer, self.items[row]] == slots[slot] + 1:
                    hazard = 1e100
                self.hazard[slot, row] = hazard if self.weight[row, slot] > 0.0 else 0.0

    def believe(self, constraints: Constraints, answer: int, row: int, least_sign: int) -> float:
        """Combine a row's weights with its messages from links of at least this sign."""
        f, total = constraints.n_slots[answer], 1e-300
        first = constraints.all_links(answer).start
        for slot in range(f):
            self.belief[slot] = self.weight[row, slot] * self.line[0, slot]
        for link in constraints.links_of(answer, self.items[row]):
            for slot in range(f if constraints.links[link, 1] >= least_sign else 0):
                self.belief[slot] *= self.message[link - first, slot]
        for slot in range(f):
            total += self.belief[slot]
        return total

    def rescale(self, constraints: Constraints, answer: int, strict: bool, iteration: int) -> float:
        """Bring each slot's expected number of items towards 1, and say how far it was."""
        f, first = constraints.n_slots[answer], constraints.all_links(answer).start
        for slot in range(f):
            self.line[1, slot] = 0.0
        for step in range(f):
            row = self.rows[step if iteration % 2 else f - 1 - step]
            share = 1.0 / self.believe(constraints, answer, row, -1 if strict else 2)
            for slot in range(f):
                self.line[1, slot] += self.belief[slot] * share
            for link in constraints.links_of(answer, self.items[row]):
                twin, total = constraints.twin[link] - first, 1e-300
                for count in range(f if strict else 0):
                    slot = count if constraints.links[link, 1] > 0 else f - 1 - count
                    self.message[twin, slot] = total
                    total += self.belief[slot] / self.message[link - first, slot]
                for slot in range(f if strict else 0):
                    self.message[twin, slot] = self.message[twin, slot] / total + _TINY
        worst = 0.0
        for slot in range(f):
            worst = max(worst, abs(self.line[1, slot] - 1.0))
            self.line[0, slot] /= min(max(0.1, self.line[1, slot]), 10.0)
        return worst

    def fill_ranks(
        self,
        constraints: Constraints,
        answer: int,
        at: Setting,
        ranks: np.ndarray,
        order: np.ndarray,
        stream: np.ndarray,
    ) -> float:
        """Redraw the free items, and return the log of the chance, or +inf at a dead end."""
        f, strict = constraints.n_slots[answer], at.penalty > 0.0
        passing = math.exp(-at.theta * self.costs.inversion)  # for each better item passed over
        closing = math.exp(min(at.theta * self.cycle_cost, 100.0))  # for closing a cycle
        for position in range(len(order)):
            self.ends[0, position] = self.ends[1, position] = position
        for position in range(len(order)):
            if self.row[order[position]] < 0:
                self.join(at.rho[order[position]] - 1, position)
        for row in range(f):
            self.pool[row], self.waiting[row] = row, 0
            for link in constraints.links_of(answer, self.items[row]):
                self.waiting[row] += strict and constraints.links[link, 1] < 0
        log_chance = 0.0
        for slot in range(f):
            total, factor, position = 0.0, 1.0, constraints.slots[answer, slot]
            for place in range(f - slot):
                row = self.pool[place]
                self.line[1, place] = self.hazard[slot, row] * factor * (self.waiting[row] == 0)
                if closing > 1.0 and at.rho[self.items[row]] - 1 == self.ends[1, position]:
                    self.line[1, place] *= closing
                total += self.line[1, place]
                if passing < 1.0 and self.hazard[slot, row] > 0.0:
                    factor = max(factor * passing, 1e-200)
            rest, chosen = uniform(stream) * total, -1
            for place in range(f - slot):
                chosen = place if self.line[1, place] > 0.0 else chosen
                rest -= self.line[1, place]
                if rest < 0.0:
                    break
            if chosen < 0:
                return math.inf
            log_chance += math.log(self.line[1, chosen] / total)
            item = self.items[self.pool[chosen]]
            self.join(at.rho[item] - 1, position)
            ranks[item], order[position] = position + 1, item
            for place in range(chosen + 1, f - slot):
                self.pool[place - 1] = self.pool[place]
            for link in constraints.links_of(answer, item):
                beaten = strict and constraints.links[link, 1] > 0
                self.waiting[self.row[constraints.links[link, 0]]] -= beaten
        return log_chance

    def join(self, centre: int, position: int) -> None:
        """Link the path that ends at ``centre`` to the one that starts at ``position``."""
        first, last = self.ends[0, centre], self.ends[1, position]
        self.ends[1, first], self.ends[0, last] = last, first


def new_guide(distance: Distance, n: int, most_pairs: int) -> tuple[Guide, bool]:
    """A guide, and whether it knows the distance. If not, it aims at the uniform law."""
    costs = step_costs(distance, n)
    lists = [np.zeros(shape, np.int64) for shape in ((2, n), n, n, n, n, n)]
    tables = [np.zeros(shape) for shape in ((2, n), (n, n), n, (2 * most_pairs, n), (n, n))]
    flat = StepCosts(np.zeros((n, n), np.int64), 0)
    guide = Guide._make([costs or flat, distance.cycle_cost, *lists, *tables])
    return guide, bool(costs or distance.cycle_cost)


@jitable
def _cost(costs: StepCosts, centre: int, position: int) -> int:
    """An item that is k places from its consensus rank is in about k inversions."""
    return costs.placement[centre - 1, position] + costs.inversion * abs(centre - 1 - position)
