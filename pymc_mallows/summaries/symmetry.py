"""Which clusters of a model can exchange labels, and how its variables must follow."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor
import xarray as xr
from pymc.logprob.utils import ParameterValueError
from pymc.model.transform.conditioning import remove_value_transforms

from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.relabelling import Permute, Rule, possible_rules
from pymc_mallows.summaries.subsets import flat_draws

type Point = dict[str, np.ndarray]  # one draw of each free variable

_CHECKED_DRAWS = 20
_MOST_COMBINATIONS = 4096  # of rules; past them, clusters count as told apart


class Symmetry(NamedTuple):
    """The relabellings that change nothing in a model."""

    rules: dict[str, Rule]  # for the variables that the sampler draws
    kinds: np.ndarray  # equal for clusters that can exchange labels


def find_symmetry(
    model: pm.Model, draws: xr.Dataset, consensus: str, kinds: np.ndarray
) -> Symmetry:
    """Find the rules under which most clusters of each kind can exchange labels.

    A graph can depend on the labels in endless ways, so no rule is trusted for the look of a
    variable. An exchange counts if it leaves the log prior, and the log likelihood of every
    observation, as they were at an even spread of the draws.
    """
    values = {rv.name: flat_draws(draws[rv.name]) for rv in model.free_RVs}
    n_draws = len(values[consensus])
    checked = np.unique(np.linspace(0, n_draws - 1, _CHECKED_DRAWS, dtype=int))
    points = [{name: x[draw] for name, x in values.items()} for draw in checked]
    densities = _compile_densities(model)
    before = [densities(point) for point in points]
    if not all(np.isfinite(x).all() for x in before):
        raise RankingError(
            "Some draws are impossible in this model. Pass the one that was sampled."
        )

    def can_exchange(rules: dict[str, Rule], first: int, second: int) -> bool:
        order = np.arange(len(kinds))[None]
        order[0, [first, second]] = second, first
        for point, expected in zip(points, before, strict=True):
            moved = {name: rules[name].apply(x[None], order)[0] for name, x in point.items()}
            if not np.allclose(densities(moved), expected, rtol=1e-9, atol=1e-7):
                return False
        return True

    dim = draws[consensus].dims[2]
    choices = [
        [Permute(draws[name].get_axis_num(dim) - 1)]
        if dim in draws[name].dims
        else possible_rules(x, len(kinds))
        for name, x in values.items()
    ]
    found = []
    for combination in itertools.islice(itertools.product(*choices), _MOST_COMBINATIONS):
        rules = dict(zip(values, combination, strict=True))
        own_kinds = np.arange(len(kinds))
        for first, second in itertools.combinations(range(len(kinds)), 2):
            # Exchanges with the first cluster of a kind generate all the others.
            unplaced = own_kinds[first] == first and own_kinds[second] == second
            if unplaced and kinds[first] == kinds[second] and can_exchange(rules, first, second):
                own_kinds[second] = first
        found.append(Symmetry(rules, own_kinds))
        if len(set(own_kinds)) == len(set(kinds)):
            break
    return min(found, key=lambda symmetry: len(set(symmetry.kinds)))


def _compile_densities(model: pm.Model) -> Callable[[Point], np.ndarray]:
    """A function for the log prior, followed by the log likelihood of each observation."""
    model = remove_value_transforms(model)
    prior = model.logp(model.free_RVs + model.potentials)
    terms = model.logp(model.observed_RVs, sum=False)
    function = pytensor.function(
        model.value_vars, [prior, *terms], mode="FAST_COMPILE", on_unused_input="ignore"
    )

    def densities(point: Point) -> np.ndarray:
        try:
            with np.errstate(all="ignore"):
                outputs = function(*(np.asarray(point[x.name], x.dtype) for x in model.value_vars))
        except ParameterValueError:
            return np.array([-np.inf])
        return np.concatenate([np.ravel(x) for x in outputs])

    return densities
