"""Which plug-in takes which kind of random variable."""

from collections.abc import Callable

from pymc_mallows.distributions.incomplete import IncompleteMallowsRV
from pymc_mallows.distributions.mixture import IncompleteMixtureRV, MallowsMixtureRV
from pymc_mallows.step.likelihoods.answers import answers_plugin
from pymc_mallows.step.likelihoods.base import Plugin
from pymc_mallows.step.mixture.plugin import MixturePlugin

# Those that cannot be reduced to tables.
PLUGINS: dict[type, Callable[..., Plugin]] = {
    IncompleteMallowsRV: answers_plugin,
    MallowsMixtureRV: MixturePlugin,
    IncompleteMixtureRV: MixturePlugin,
}
