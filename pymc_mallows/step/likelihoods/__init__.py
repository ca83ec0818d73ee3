"""Likelihoods that are more than a field, one to a file."""

from collections.abc import Callable

from pymc_mallows.distributions.incomplete import IncompleteMallowsRV
from pymc_mallows.distributions.mixture import IncompleteMixtureRV, MallowsMixtureRV
from pymc_mallows.step.likelihoods.answers import answers_plugin
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.likelihoods.mixture import MixturePlugin

# The plug-in for each kind of random variable that cannot be reduced to tables.
PLUGINS: dict[type, Callable[..., Plugin]] = {
    IncompleteMallowsRV: answers_plugin,
    MallowsMixtureRV: MixturePlugin,
    IncompleteMixtureRV: MixturePlugin,
}
