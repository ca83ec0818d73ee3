"""The arguments of ``fit`` as plain data, and their JSON in each format of a stored fit.

A stored fit may come from anywhere. So it holds only numbers and names, which are checked here, and
nothing in it is ever run.
"""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import Family
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.family import MISTAKE, MallowsFamily
from pymc_mallows.families.mixture import Mixture
from pymc_mallows.families.scores.base import ScoreFamily
from pymc_mallows.families.scores.plackett_luce import PlackettLuceFamily
from pymc_mallows.families.scores.thurstone import ThurstoneFamily

MOST_CLUSTERS = 50
MALLOWS = "mallows"
SCORE_FAMILIES: dict[str, type[ScoreFamily]] = {
    family.name: family for family in (PlackettLuceFamily, ThurstoneFamily)
}
DEFAULT_SCORE_PRIOR = "default"

type Json = dict[str, Any]  # an object as it was read, before any check
type Numbers = float | list[Numbers] | None


@dataclass(frozen=True)
class StoredDistribution:
    """A PyMC distribution as data. ``models/stored_distributions.py`` makes and rebuilds it."""

    name: str
    parameters: dict[str, Numbers | str]  # by the keywords of its ``dist``
    parts: tuple["StoredDistribution", ...] = ()  # the distributions that it truncates or mixes

    def to_json(self) -> Json:
        parts = [part.to_json() for part in self.parts]
        return {"name": self.name, "parameters": self.parameters, "parts": parts}

    @classmethod
    def from_json(cls, record: Json) -> Self:
        return cls(
            name=_entry(record, "name", str),
            parameters=_entry(record, "parameters", dict),
            parts=tuple(map(cls.from_json, _entry(record, "parts", list))),
        )


@dataclass(frozen=True)
class FitArguments:
    """The arguments that define the model. Each prior is a tuple with an entry for each cluster.

    A prior is None as a whole if the fit could not store it. A score family has no ``distance``,
    and its ``theta_prior`` is empty.
    """

    distance: str | None
    prior: tuple[ConsensusPrior | None, ...] | None
    theta_prior: tuple[str | StoredDistribution, ...] | None
    weights_prior: tuple[float, ...] = (1.0,)
    mistakes: bool = False
    method: str = "auto"
    keep_latent: bool = False
    family_name: str = MALLOWS
    score_prior: str | StoredDistribution | None = DEFAULT_SCORE_PRIOR

    @property
    def clusters(self) -> int:
        return len(self.weights_prior)

    @property
    def family(self) -> Family:
        """A score family's probabilities are given which duels were drawn, as Mallows' are."""
        if self.distance is not None:
            return stored_family(self.distance, self.clusters > 1, self.mistakes)
        component = SCORE_FAMILIES[self.family_name]()
        return Mixture(component) if self.clusters > 1 else component

    @property
    def shared_prior(self) -> ConsensusPrior | None:
        """The prior on the consensus, if all the clusters have the same one."""
        if self.prior is None or len(set(self.prior)) > 1:
            return None
        return self.prior[0]

    @property
    def not_stored(self) -> list[str]:
        priors = {
            "prior": self.prior,
            "theta_prior": self.theta_prior,
            "score_prior": self.score_prior,
        }
        return [name for name, value in priors.items() if value is None]

    def to_json(self) -> str:
        record: Json = {
            "clusters": self.clusters,
            "weights_prior": self.weights_prior,
            "prior": self.prior,
        }
        if self.family_name == MALLOWS:
            record |= {
                "distance": self.distance,
                "method": self.method,
                "mistakes": self.mistakes,
                "keep_latent": self.keep_latent,
                "theta_prior": self.theta_prior,
            }
        else:
            record |= {"family": self.family_name, "score_prior": self.score_prior}
        return json.dumps(record, allow_nan=False, default=_prior_to_json)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read format 2."""
        try:
            return cls._from_record(json.loads(text))
        except _DAMAGE as error:
            raise damaged_fit(error) from None

    @classmethod
    def from_format_1(cls, text: str, consensus_prior: str | None) -> Self:
        """Read format 1, which kept a prior that all clusters share apart from the rest."""
        try:
            return cls._from_record(_migrate_format_1(json.loads(text), consensus_prior))
        except _DAMAGE as error:
            raise damaged_fit(error) from None

    @classmethod
    def _from_record(cls, record: Json) -> Self:
        n_clusters = _n_clusters(record)
        weights_prior = _for_each_cluster(record, "weights_prior", n_clusters)
        prior = None
        if record["prior"] is not None:
            prior = tuple(map(_read_prior, _for_each_cluster(record, "prior", n_clusters)))
        if "family" in record:
            if record["family"] not in SCORE_FAMILIES:
                raise ValueError(f"it has the family {record['family']!r}")
            score_prior = record["score_prior"]
            return cls(
                family_name=record["family"],
                score_prior=None if score_prior is None else _read_distribution(score_prior),
                distance=None,
                prior=prior,
                theta_prior=(),
                weights_prior=tuple(map(float, weights_prior)),
            )
        theta_prior = None
        if record["theta_prior"] is not None:
            entries = _for_each_cluster(record, "theta_prior", n_clusters)
            theta_prior = tuple(map(_read_distribution, entries))
        return cls(
            distance=_entry(record, "distance", str),
            prior=prior,
            theta_prior=theta_prior,
            weights_prior=tuple(map(float, weights_prior)),
            mistakes=_entry(record, "mistakes", bool),
            method=_entry(record, "method", str),
            keep_latent=_entry(record, "keep_latent", bool),
        )


def stored_family(distance: str, is_mixture: bool, mistakes: bool) -> Family:
    """The family that the stored arguments of a fit stand for."""
    component = MallowsFamily(get_distance(distance), mistakes)
    return Mixture(component) if is_mixture else component


def allows_cycles(family: Family) -> bool:
    """Whether a family gives pairs that contradict each other a probability above 0."""
    component = family.component if isinstance(family, Mixture) else family
    return isinstance(component, ScoreFamily) or MISTAKE in family.parameters


def plain_keywords(keywords: dict[str, Any]) -> dict[str, object]:
    """Those that JSON can hold. A step, a callback or a generator is left out."""
    plain = {}
    for name, value in keywords.items():
        try:
            plain[name] = json.loads(json.dumps(value, allow_nan=False, default=_array_to_json))
        except (TypeError, ValueError):
            continue
    return plain


def damaged_fit(cause: object) -> RankingError:
    return RankingError(
        f"The stored arguments of this fit are damaged ({cause}). Use the fit as it was saved."
    )


# What reading any text as a record can raise.
_DAMAGE = (KeyError, TypeError, ValueError, OverflowError, RecursionError)


def _migrate_format_1(record: Json, consensus_prior: str | None) -> Json:
    """Format 1 named in ``not_stored`` a list of priors, or a PyMC distribution."""
    n_clusters = _n_clusters(record)
    not_stored = _entry(record, "not_stored", list)
    migrated = record | {"keep_latent": False, "prior": None, "theta_prior": None}
    if "prior" not in not_stored:
        migrated["prior"] = [json.loads(consensus_prior) if consensus_prior else None] * n_clusters
    if "theta_prior" not in not_stored:
        migrated["theta_prior"] = [_entry(record, "theta_prior", str).lower()] * n_clusters
    return migrated


def _entry[T](record: Json, key: str, kind: type[T]) -> T:
    if not isinstance(record[key], kind):
        raise TypeError(f"{key} is not of the type {kind.__name__}")
    return record[key]


def _n_clusters(record: Json) -> int:
    n_clusters = _entry(record, "clusters", int)
    if not 1 <= n_clusters <= MOST_CLUSTERS:
        raise ValueError(f"it has {n_clusters} clusters")
    return n_clusters


def _for_each_cluster(record: Json, key: str, n_clusters: int) -> list:
    entries = _entry(record, key, list)
    if len(entries) != n_clusters:
        raise ValueError(f"{key} does not have an entry for each cluster")
    return entries


def _read_prior(entry: Json | None) -> ConsensusPrior | None:
    return None if entry is None else ConsensusPrior.from_json(json.dumps(entry))


def _read_distribution(entry: str | Json) -> str | StoredDistribution:
    return entry if isinstance(entry, str) else StoredDistribution.from_json(entry)


def _prior_to_json(prior: ConsensusPrior | StoredDistribution) -> Json:
    return json.loads(prior.to_json()) if isinstance(prior, ConsensusPrior) else prior.to_json()


def _array_to_json(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError
    return value.tolist()
