"""Every private name of PyMC that this package relies on. A test fails when one changes."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from pymc.distributions.distribution import _support_point
from pymc.distributions.transforms import _default_transform
from pymc.initial_point import initial_point_rewrites_db
from pymc.logprob.abstract import _logprob
from pytensor.tensor import TensorVariable
from rich.progress import TextColumn
from rich.table import Column

register_logp = _logprob.register
register_support_point = _support_point.register
register_transform = _default_transform.register
register_initial_point_rewrite = initial_point_rewrites_db.register


def print_name(name: str) -> Callable[[Any], Any]:
    """For a random op or its class: what a model's summary and graph call its variables."""

    def decorate(rv_type: Any) -> Any:
        rv_type._print_name = (name, f"\\operatorname{{{name}}}")
        return rv_type

    return decorate


class FixedSupportShape:
    """For a random variable whose shape does not follow from its parameters."""

    def support_shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def _supp_shape_from_params(
        self, dist_params: Sequence[TensorVariable], param_shapes: Sequence[tuple] | None = None
    ) -> tuple[int, ...]:
        return self.support_shape()


class StepHooks:
    """A step's progress bar columns and state class, under names of our own."""

    progress_columns: ClassVar[dict[str, str]]  # the title of each statistic that is shown
    state_class: ClassVar[type]

    @property
    def _state_class(self) -> type:
        return self.state_class

    def before_sampling(self) -> None:
        """Called once by ``pm.sample``, in the main process, after it has logged its steps."""

    def _progressbar_config(
        self, n_chains: int = 1
    ) -> tuple[list[TextColumn], dict[str, list[float]]]:
        self.before_sampling()  # no public hook runs at this point
        columns = [
            TextColumn(f"{{task.fields[{stat}]:.2f}}", table_column=Column(title, ratio=1))
            for stat, title in self.progress_columns.items()
        ]
        return columns, {stat: [0.0] * n_chains for stat in self.progress_columns}

    @classmethod
    def _make_progressbar_update_functions(cls) -> tuple[Callable[[dict], dict]]:
        def shown(stats: dict) -> dict:
            return {stat: stats[stat] for stat in cls.progress_columns}

        return (shown,)
