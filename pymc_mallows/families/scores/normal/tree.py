"""Orders arranged so that they share their beginnings and their ends.

A *path* is a strict order. An order with a few ties is the sum of its paths. Each path is cut at
a *middle* item. What lies above and below the middle are two *branches*, each of which is a shorter
branch and one more item. The paths go in *batches*, and the branches of a batch take up *slots*.
Slot 0 is the empty branch, and then come the *rests* that top lists leave out.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy import special

from pymc_mallows.data.ragged import owners, ranges, starts_of, take_lists
from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.normal.rule import DOWN, UP
from pymc_mallows.numerics.distinct import distinct_values

_MOST_PATHS = 144  # of one order
_LONGEST = 150  # a longer order's probability is mostly too small for a float
_BATCH_ENTRIES = 2**16
_LONGEST_THAT_SHARES = 15
_LONG_BATCH_ENTRIES = 128  # long orders share little, so their batches are to fit in the cache


class Tree(NamedTuple):
    """Items are numbered as ``members`` lists them."""

    members: np.ndarray
    orders: np.ndarray  # those that it holds
    place: np.ndarray  # for each order of the data, where it is among those, or past their end
    batch_start: np.ndarray  # (batch + 1, 3): where its orders, rests and branches start
    path_start: np.ndarray  # (order + 1,)
    paths: np.ndarray  # (path, 3): the slot above, the middle and the slot below
    listed: np.ndarray  # the members that are not in each rest
    listed_start: np.ndarray  # (rest + 1,)
    branches: np.ndarray  # (branch, 3): the shorter one's slot, the member added, the direction
    most_slots: int
    longest: int  # of the paths


class _Paths(NamedTuple):
    item: np.ndarray  # (entry,): from the best
    start: np.ndarray  # (path + 1,)
    order: np.ndarray  # (path,)


def build_tree(orders: WeakOrders) -> Tree:
    """Of the orders that are neither duels, nor certain, nor very long, nor full of ties."""
    held = _orders_to_hold(orders)
    paths = _list_paths(orders, held)
    sizes = np.diff(paths.start)
    is_list = orders.is_above_rest[held][paths.order]
    members = np.arange(orders.n_items) if is_list.any() else np.unique(paths.item)
    member = np.searchsorted(members, paths.item)
    path_start = starts_of(np.bincount(paths.order, minlength=len(held)))
    order_batch = _batches(sizes, path_start)
    batch = order_batch[paths.order]
    n_batches = order_batch.max(initial=-1) + 1
    keys = _Keys(len(members), n_batches)

    lists = np.flatnonzero(is_list)
    set_key = np.diff(np.append(np.uint64(0), np.cumsum(keys.member[member]))[paths.start])
    rests = distinct_values(set_key[lists] + keys.batch[batch[lists]])
    rest_start = starts_of(np.bincount(batch[lists[rests.first]], minlength=n_batches))
    listed = take_lists(paths.start, lists[rests.first])

    # The two sides of each path, each from its end towards the middle.
    n_above = np.where(is_list, sizes - 1, sizes // 2)
    side_sizes = np.column_stack([n_above, sizes - 1 - n_above]).ravel()
    steps = ranges(np.zeros_like(side_sizes), side_sizes)
    depth = steps.positions
    path, is_below = np.divmod(owners(steps.start), 2)
    added = member[np.where(is_below, paths.start[path + 1] - 1 - depth, paths.start[path] + depth)]
    running = np.append(np.uint64(0), np.cumsum(keys.member[added] * keys.depth[is_below, depth]))
    branch_key = running[1:] - np.repeat(running[steps.start[:-1]], side_sizes)
    branches = distinct_values(branch_key + keys.batch[batch[path]])
    branch_start = starts_of(np.bincount(batch[path[branches.first]], minlength=n_batches))

    n_roots = 1 + np.diff(rest_start)
    slot = branches.inverse + (n_roots - branch_start[:-1])[batch[path]]
    previous = np.append(0, slot)
    shorter = np.where(depth > 0, previous[:-1], 0)
    ends = np.where(side_sizes > 0, previous[steps.start[1:]], 0).reshape(-1, 2)
    ends[lists, 1] = 1 + rests.inverse - rest_start[batch[lists]]
    place = np.full(orders.n_orders, len(held))
    place[held] = np.arange(len(held))
    order_start = starts_of(np.bincount(order_batch, minlength=n_batches))
    return Tree(
        members=members.astype(np.int64),
        orders=held,
        place=place,
        batch_start=_table(order_start, rest_start, branch_start),
        path_start=path_start,
        paths=_table(ends[:, 0], member[paths.start[:-1] + n_above], ends[:, 1]),
        listed=member[listed.positions],
        listed_start=listed.start,
        branches=_table(shorter, added, np.where(is_below, UP, DOWN))[branches.first],
        most_slots=int((n_roots + np.diff(branch_start)).max(initial=1)),
        longest=int(sizes.max(initial=1)),
    )


class _Keys:
    """Random bits, whose sums tell sets and branches apart.

    Among a million branches, two share a key with a probability below 1e-6.
    """

    def __init__(self, n_members: int, n_batches: int) -> None:
        rng = np.random.default_rng(0)
        self.member = rng.integers(2**64, size=n_members, dtype=np.uint64)
        self.depth = rng.integers(2**64, size=(2, _LONGEST), dtype=np.uint64) | np.uint64(1)
        self.batch = rng.integers(2**64, size=n_batches, dtype=np.uint64)


def _table(*columns: np.ndarray) -> np.ndarray:
    return np.column_stack(columns).astype(np.int32)


def _orders_to_hold(orders: WeakOrders) -> np.ndarray:
    log_ways = special.gammaln(np.diff(orders.tier_start) + 1)
    log_paths = np.bincount(owners(orders.order_start), log_ways, orders.n_orders)
    is_certain = np.diff(orders.order_start) + orders.is_above_rest < 2
    is_small = (np.diff(orders.entry_start) <= _LONGEST) & (log_paths < math.log(_MOST_PATHS + 0.5))
    return np.flatnonzero(is_small & ~is_certain & ~orders.is_duel)


def _list_paths(orders: WeakOrders, held: np.ndarray) -> _Paths:
    """A path's number within its order has a digit for each tier, which picks its permutation."""
    tiers = take_lists(orders.order_start, held)
    tier_sizes = np.diff(orders.tier_start)[tiers.positions]
    n_ways = np.rint(special.factorial(tier_sizes)).astype(np.int64)
    log_before = np.append(0, np.cumsum(np.log(n_ways)))
    n_paths = np.rint(np.exp(np.diff(log_before[tiers.start]))).astype(np.int64)
    log_unit = log_before[:-1] - np.repeat(log_before[tiers.start[:-1]], np.diff(tiers.start))
    digit_unit = np.rint(np.exp(log_unit)).astype(np.int64)

    numbers = ranges(np.zeros_like(n_paths), n_paths)
    order = owners(numbers.start)
    copies = take_lists(tiers.start, order)
    tier = copies.positions
    digit = numbers.positions[owners(copies.start)] // digit_unit[tier] % n_ways[tier]
    entries = take_lists(orders.tier_start, tiers.positions[tier])
    positions = entries.positions.copy()
    for size in np.unique(tier_sizes[tier_sizes > 1]):
        tied = np.flatnonzero(tier_sizes[tier] == size)
        first = entries.start[tied, None]
        permutations = np.array(list(itertools.permutations(range(size))))
        positions[first + np.arange(size)] = entries.positions[first + permutations[digit[tied]]]
    return _Paths(orders.item[positions], entries.start[copies.start], order)


def _batches(path_sizes: np.ndarray, path_start: np.ndarray) -> np.ndarray:
    """The batch of each order."""
    is_long = path_sizes > _LONGEST_THAT_SHARES
    room = path_sizes / np.where(is_long, _LONG_BATCH_ENTRIES, _BATCH_ENTRIES)
    room_before = np.append(0, np.cumsum(room))[path_start[:-1]]
    return distinct_values(room_before.astype(np.int64)).inverse
