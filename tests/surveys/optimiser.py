"""Many smooth maximisations at once, by BFGS. It shares nothing with the package's sampler."""

from typing import NamedTuple

import numpy as np

_NUDGE = 1e-4  # of a finite difference
_LONGEST_STEP = 2.0  # of any coordinate
_MOST_STEPS = 1000


class Slope(NamedTuple):
    value: np.ndarray  # (problem,)
    gradient: np.ndarray  # (problem, coordinate)


def maximise(objective, starts, inverse, tolerance):
    """The (problem, coordinate) maxima, each to within about `tolerance` of its value.

    `objective(problems, points)` gives a `Slope`. `inverse` is roughly minus the inverse Hessian.
    """
    points = starts.copy()
    inverses = np.tile(inverse, (len(points), 1, 1))
    lengths = np.ones(len(points))
    here = objective(np.arange(len(points)), points)
    for _ in range(_MOST_STEPS):
        directions = np.matvec(inverses, here.gradient)
        promised = lengths * np.vecdot(directions, here.gradient) / 2
        active = np.flatnonzero(promised > tolerance)
        if not active.size:
            return points
        longest = _LONGEST_STEP / np.abs(directions[active]).max(axis=1)
        lengths[active] = np.minimum(lengths[active], longest)
        steps = lengths[active, None] * directions[active]
        there = objective(active, points[active] + steps)

        is_better = there.value > here.value[active]
        lengths[active] = np.where(is_better, 1, lengths[active] / 4)
        moved = active[is_better]
        changes = here.gradient[moved] - there.gradient[is_better]
        inverses[moved] = _updated(inverses[moved], steps[is_better], changes)
        points[moved] += steps[is_better]
        here.value[moved] = there.value[is_better]
        here.gradient[moved] = there.gradient[is_better]
    raise RuntimeError(f"{len(active)} maximisations did not converge.")


def inverse_curvature(objective, point):
    """A guess for `maximise`, from the maximum of the first problem."""
    points = np.vstack([point, point + _NUDGE * np.eye(len(point))])
    gradients = objective(np.zeros(len(points), int), points).gradient
    curvature = (gradients[0] - gradients[1:]) / _NUDGE
    sizes, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    return axes / np.abs(sizes) @ axes.T


def _updated(inverses, steps, changes):
    """A step along which the objective is not concave changes nothing."""
    curvatures = np.vecdot(steps, changes)[:, None]
    scaled = np.divide(steps, curvatures, out=np.zeros_like(steps), where=curvatures > 0)
    projections = np.eye(steps.shape[1]) - scaled[:, :, None] * changes[:, None, :]
    return projections @ inverses @ projections.mT + scaled[:, :, None] * steps[:, None, :]
