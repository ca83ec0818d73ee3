"""The ways in which a variable can follow when the clusters of a draw change labels.

Each takes values with a leading axis of draws, and an ``order`` of shape (draw, cluster) that gives
for each new label the cluster that takes it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Rule(Protocol):
    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Keep:
    """The variable does not depend on the labels."""

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        return values


@dataclass(frozen=True)
class Permute:
    """It has a value for each cluster along an axis."""

    axis: int

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        other_axes = tuple(axis for axis in range(1, values.ndim) if axis != self.axis)
        return np.take_along_axis(values, np.expand_dims(order, other_axes), self.axis)


@dataclass(frozen=True)
class Contrast:
    """Along an axis it has each other cluster's difference from a reference cluster."""

    axis: int
    reference: int

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        whole = Permute(self.axis).apply(np.insert(values, self.reference, 0, self.axis), order)
        whole = whole - whole.take([self.reference], self.axis)
        return np.delete(whole, self.reference, self.axis)


@dataclass(frozen=True)
class Reflect:
    """With two clusters it favours one: log odds about 0, or a probability about 1/2."""

    centre: float

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        is_exchanged = np.expand_dims(order[:, 0] == 1, tuple(range(1, values.ndim)))
        return np.where(is_exchanged, 2 * self.centre - values, values)


@dataclass(frozen=True)
class Rename:
    """Its values are the positions of clusters."""

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        new_labels = order.argsort(axis=1)
        renamed = np.take_along_axis(new_labels, values.reshape(len(values), -1), axis=1)
        return renamed.reshape(values.shape).astype(values.dtype)


@dataclass(frozen=True)
class SimplexCoordinates:
    """It is PyMC's transform of weights: their centred logarithms, without the last."""

    def apply(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        whole = np.concatenate([values, -values.sum(axis=-1, keepdims=True)], axis=-1)
        return Permute(values.ndim - 1).apply(whole, order)[..., :-1]


def possible_rules(values: np.ndarray, n_clusters: int) -> list[Rule]:
    """The rules that the shape and the range of a variable allow, the plainest first."""
    axes = range(1, values.ndim)
    rules: list[Rule] = [Keep()]
    rules += [Permute(axis) for axis in axes if values.shape[axis] == n_clusters]
    if values.dtype.kind != "f":
        if values.min() >= 0 and values.max() < n_clusters:
            rules.append(Rename())
    elif n_clusters == 2:
        rules.append(Reflect(0.0))
        if values.min() >= 0 and values.max() <= 1:
            rules.append(Reflect(0.5))
    else:
        for axis in axes:
            if values.shape[axis] == n_clusters - 1:
                rules += [Contrast(axis, 0), Contrast(axis, n_clusters - 1)]
    return rules
