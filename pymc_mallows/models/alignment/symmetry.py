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
from pymc_mallows.models.alignment.rules import Permute, Rule, possible_rules
from pymc_mallows.summaries.draws import evenly_spread, flat_draws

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
    test = _ExchangeTest(model, values, n_clusters=len(kinds))
    dim = draws[consensus].dims[2]
    choices: dict[str, list[Rule]] = {}
    for name in values:
        if dim in draws[name].dims:
            choices[name] = [Permute(draws[name].get_axis_num(dim) - 1)]
        else:
            choices[name] = possible_rules(values[name], len(kinds))

    found = []
    for combination in itertools.islice(itertools.product(*choices.values()), _MOST_COMBINATIONS):
        rules = dict(zip(choices, combination, strict=True))
        symmetry = Symmetry(rules=rules, kinds=_kinds_under(rules, test, kinds))
        if _n_kinds(symmetry) == len(set(kinds)):  # no rules can do better
            return symmetry
        found.append(symmetry)
    return min(found, key=_n_kinds)


class _ExchangeTest:
    """Compares a model's densities before and after two clusters exchange their labels."""

    def __init__(self, model: pm.Model, values: dict[str, np.ndarray], n_clusters: int) -> None:
        n_draws = len(next(iter(values.values())))
        checked = np.unique(evenly_spread(n_draws, _CHECKED_DRAWS))
        self._n_clusters = n_clusters
        self._points = [{name: value[draw] for name, value in values.items()} for draw in checked]
        self._densities = _compile_densities(model)
        self._before = []
        for point in self._points:
            densities = self._densities(point)
            if densities is None or not np.isfinite(densities).all():
                raise RankingError(
                    "Some draws are impossible in this model. Pass the one that was sampled."
                )
            self._before.append(densities)

    def passes(self, rules: dict[str, Rule], first: int, second: int) -> bool:
        order = np.arange(self._n_clusters)
        order[first] = second
        order[second] = first
        for point, before in zip(self._points, self._before, strict=True):
            exchanged = {
                name: rules[name].apply(value[None], order[None])[0]  # as a batch of one draw
                for name, value in point.items()
            }
            after = self._densities(exchanged)
            if after is None or not np.allclose(after, before, rtol=1e-9, atol=1e-7):
                return False
        return True


def _kinds_under(rules: dict[str, Rule], test: _ExchangeTest, stated: np.ndarray) -> np.ndarray:
    """For each cluster, the first one with which it can exchange labels under these rules."""
    kinds = np.arange(len(stated))
    for first, second in itertools.combinations(range(len(stated)), 2):
        # Exchanges with the first cluster of a kind generate all the others.
        are_unmatched = kinds[first] == first and kinds[second] == second
        if are_unmatched and stated[first] == stated[second] and test.passes(rules, first, second):
            kinds[second] = first
    return kinds


def _n_kinds(symmetry: Symmetry) -> int:
    return len(set(symmetry.kinds))


def _compile_densities(model: pm.Model) -> Callable[[Point], np.ndarray | None]:
    """A function for the log prior, followed by the log likelihood of each observation.

    It gives None at a point where a distribution refuses its parameters.
    """
    model = remove_value_transforms(model)
    prior = model.logp(model.free_RVs + model.potentials)
    terms = model.logp(model.observed_RVs, sum=False)
    function = pytensor.function(
        model.value_vars, [prior, *terms], mode="FAST_COMPILE", on_unused_input="ignore"
    )

    def densities(point: Point) -> np.ndarray | None:
        inputs = [np.asarray(point[value.name], value.dtype) for value in model.value_vars]
        try:
            with np.errstate(all="ignore"):
                outputs = function(*inputs)
        except ParameterValueError:
            return None
        return np.concatenate([np.ravel(output) for output in outputs])

    return densities
