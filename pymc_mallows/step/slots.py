"""Giving each precision of a plan its place in the chain's vector of them."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from pymc_mallows.numerics.curve import Curve
from pymc_mallows.sampler.inputs import AssignmentInputs, Fixed, Input, PrecisionPriors
from pymc_mallows.sampler.kernels.precision import COLUMNS_PER_SLOT
from pymc_mallows.sampler.plan import HeldSlots
from pymc_mallows.step.factors import Factor
from pymc_mallows.step.graph import Point
from pymc_mallows.step.inputs import Inputs
from pymc_mallows.step.precisions import SampledPrecision, Use

_ONE = Fixed(np.array(1.0))


@dataclass(frozen=True)
class _SampledSlots:
    """An ``Input``: the slot of each entry of a factor."""

    use: Use
    first: int
    varies: bool = False

    @property
    def value(self) -> np.ndarray:
        return self.first + self.use.entries


class Slots:
    """The sampled precisions come first, then a constant 1, then those that the chain holds."""

    def __init__(self, sampled: list[SampledPrecision]) -> None:
        self.sampled = sampled
        self.held: list[HeldSlots] = []
        self._spans: dict[SampledPrecision, slice] = {}
        self.n_sampled = 0
        for precision in sampled:
            self._spans[precision] = slice(self.n_sampled, self.n_sampled + precision.size)
            self.n_sampled += precision.size
        self._unit = Fixed(np.array(self.n_sampled))
        self.size = self.n_sampled + 1
        self._tabulated: dict[Hashable, PrecisionPriors] = {}

    def assign(self, inputs: Inputs, factor: Factor) -> AssignmentInputs:
        """Each entry's row, slot and scale. It adds slots for a precision that is not sampled."""
        name = factor.variable.name
        row = inputs.add(factor.rows)
        for precision, span in self._spans.items():
            for use in precision.uses:
                if use.factor is factor:
                    slot = _SampledSlots(use, span.start)
                    shares = precision.has_other_step
                    return AssignmentInputs(name, row, slot, use.scale, shares_precision=shares)
        values = inputs.add(factor.precision)
        if not factor.is_plain:
            return AssignmentInputs(name, row, Fixed(self._hold(values)), _ONE, held=values)
        if values.varies and values.value.size == 1:
            # In a slot of its own, it can change without a new pass over the data.
            return AssignmentInputs(name, row, Fixed(self._hold(values).reshape(())), _ONE, values)
        return AssignmentInputs(name, row, self._unit, scale=values)

    def is_shared_with_other_data(self, factor: Factor) -> bool:
        """Whether a precision that the factor uses is also that of another factor's answers."""
        for precision in self.sampled:
            users = [use.factor for use in precision.uses if not use.factor.is_prior]
            if any(user is factor for user in users):
                return any(user is not factor for user in users)
        return False

    def _hold(self, values: Input) -> np.ndarray:
        span = slice(self.size, self.size + values.value.size)
        self.held.append(HeldSlots(values, span))
        self.size = span.stop
        return np.arange(span.start, span.stop).reshape(values.value.shape)

    def tabulate(self, n_items: int) -> PrecisionPriors:
        """Chains share the result until the model's data change."""
        is_improper = np.concatenate([np.zeros(0, bool), *(p.is_improper() for p in self.sampled)])
        counts = tuple(precision.count_normalisers(n_items) for precision in self.sampled)
        key = counts, is_improper.tobytes()
        if key not in self._tabulated:
            prior_draws = np.concatenate([np.zeros(0), *(p.prior_draws() for p in self.sampled)])
            n_columns = COLUMNS_PER_SLOT * self.n_sampled
            curve = Curve(self._columns, n_columns, most_pieces=256, checkpoints=prior_draws)
            names = [p.variable.name for p in self.sampled for _ in range(p.size)]
            self._tabulated = {key: PrecisionPriors(curve, prior_draws, names, is_improper)}
        return self._tabulated[key]

    def _columns(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([precision.curve_columns(x) for precision in self.sampled])

    def read(self, point: Point, x: np.ndarray) -> None:
        for precision, span in self._spans.items():
            x[span] = point[precision.name].ravel()

    def write(self, point: Point, x: np.ndarray) -> None:
        for precision, span in self._spans.items():
            point[precision.name] = x[span].astype(precision.dtype).reshape(precision.shape)
