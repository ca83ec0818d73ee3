"""A short Markov chain on the utilities that agree with an answer.

A sweep redraws each utility between its neighbours, which mixes well when the gaps are wide. Then
it redraws each gap by moving all the items on one side, which mixes well when they are narrow, as
in a long or an improbable order.
"""

import math

import numpy as np

from pymc_mallows.families.scores.completion.graph import (
    BELOW,
    Graph,
    ceiling,
    enforce,
    floor,
    n_neighbours,
)
from pymc_mallows.families.scores.completion.noise import Block, Noise
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line
from pymc_mallows.numerics.stream import below, uniform

SWEEPS = 40

_SLICE_WIDTH = 4.0  # in typical moves
_MOST_STEPS_OUT = 64
_MOST_SHRINKS = 200


@jitable
def run_chain(
    stream: np.ndarray,
    noise: Noise,
    parameters: np.ndarray,
    graph: Graph,
    n_linked: int,
    utility: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Set the utilities of the linked items. ``spare`` is scratch space of the same size."""
    linked = graph.best_first[:n_linked]
    # Start halfway between free draws that are lowered into order, and the same ones raised.
    for item in linked:
        spare[item] = noise.draw(stream, parameters, item)
        utility[item] = min(spare[item], ceiling(graph, utility, item))
    for k in range(n_linked - 1, -1, -1):
        spare[linked[k]] = max(spare[linked[k]], floor(graph, spare, linked[k]))
    by_utility = graph.rest[:n_linked]
    for k in range(n_linked):
        utility[linked[k]] = 0.5 * utility[linked[k]] + 0.5 * spare[linked[k]]
        by_utility[k] = linked[k]

    for sweep in range(SWEEPS):
        enforce(graph, n_linked, utility)
        _sort(by_utility, utility)
        direction = -1 if sweep % 2 else 1
        _move_gaps(stream, noise, parameters, graph, by_utility, direction, utility, spare)
        for item in linked:
            low = floor(graph, utility, item)
            high = ceiling(graph, utility, item)
            fresh = noise.draw(stream, parameters, item)
            if low < fresh < high:
                utility[item] = fresh
            else:
                own = utility[item]
                block = noise.block(parameters, item, own)
                utility[item] += _draw_shift(stream, noise, block, low - own, high - own)


@jitable
def _move_gaps(
    stream: np.ndarray,
    noise: Noise,
    parameters: np.ndarray,
    graph: Graph,
    by_utility: np.ndarray,
    direction: int,
    utility: np.ndarray,
    shifts: np.ndarray,
) -> None:
    """Move the first item from one end, then the first two together, and so on up to all."""
    n_linked = len(by_utility)
    place = 0 if direction == 1 else n_linked - 1
    block = Block(0.0, 0.0)
    for step in range(n_linked):
        item = by_utility[place]
        own = noise.block(parameters, item, utility[item])
        block = Block(block.size + own.size, block.pull + own.pull)
        place += direction
        low = -np.inf
        high = np.inf
        shifts[item] = 0.0
        if step < n_linked - 1:
            following = by_utility[place]
            if not n_neighbours(graph, BELOW, item if direction == 1 else following):
                continue  # as within the rest of a top list, where no gap holds anything up
            if direction == 1:
                low = utility[following] - utility[item]
            else:
                high = utility[following] - utility[item]
        shifts[item] = _draw_shift(stream, noise, block, low, high)
        block = noise.shifted(block, shifts[item])
    shift = 0.0
    for _ in range(n_linked):
        place -= direction
        shift += shifts[by_utility[place]]
        utility[by_utility[place]] += shift


@jitable_out_of_line
def _draw_shift(stream: np.ndarray, noise: Noise, block: Block, low: float, high: float) -> float:
    """One update by slice sampling, with stepping out (Neal 2003), within some bounds."""
    level = math.log(uniform(stream))
    width = _SLICE_WIDTH / math.sqrt(block.size)
    left = -width * uniform(stream)
    right = left + width
    n_left = below(stream, _MOST_STEPS_OUT)
    for _ in range(n_left):
        if left <= low or not noise.gain(block, left) > level:
            break
        left -= width
    for _ in range(_MOST_STEPS_OUT - 1 - n_left):
        if right >= high or not noise.gain(block, right) > level:
            break
        right += width
    left = max(left, min(low, 0.0))
    right = min(right, max(high, 0.0))
    for _ in range(_MOST_SHRINKS):
        shift = left + (right - left) * uniform(stream)
        if noise.gain(block, shift) > level:
            return shift
        if shift < 0:
            left = shift
        else:
            right = shift
    return 0.0


@jitable
def _sort(items: np.ndarray, utility: np.ndarray) -> None:
    """From the highest utility, by Shell's method, which needs no memory."""
    stride = len(items)
    while stride > 1:
        stride = stride // 5 + 1
        for place in range(stride, len(items)):
            item = items[place]
            while place >= stride and utility[items[place - stride]] < utility[item]:
                items[place] = items[place - stride]
                place -= stride
            items[place] = item
