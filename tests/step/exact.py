"""Posteriors by enumeration and quadrature, and a short way to sample."""

import numpy as np
import pymc as pm
from scipy.special import logsumexp, softmax

import pymc_mallows as pmm
from tests.enumeration import all_rankings, assert_chain_mean, distance_matrix

RANKINGS = all_rankings(4)
DATA = np.array([[2, 1, 4, 3], [1, 2, 4, 3], [3, 1, 2, 4], [2, 3, 4, 1], [2, 1, 3, 4]])
THETA = np.exp(np.linspace(-14, 3.5, 700))  # even in log theta, so weights carry a factor theta


def sample(model, draws=1500, **options):
    options = {"chains": 2, "cores": 1, "tune": 300, "random_seed": 1} | options
    return pm.sample(
        draws, model=model, quiet=True, compute_convergence_checks=False, **options
    ).posterior


def fit_posterior(data, **options):
    """Without the bags, which have tests of their own."""
    return pmm.fit(data, bagged=False, **options)


def log_z(theta, centre=RANKINGS[0], distance="spearman"):
    distances = distance_matrix(all_rankings(len(centre)), centre, distance)[:, 0]
    return logsumexp(-np.multiply.outer(theta, distances), axis=-1)


def log_mallows(data, theta, distance="spearman"):
    """The (theta..., consensus) log likelihood of the rows of data."""
    data = np.atleast_2d(data)
    rankings = all_rankings(data.shape[1])
    totals = distance_matrix(data, rankings, distance).sum(axis=0)
    normaliser = len(data) * log_z(theta, rankings[0], distance)
    return -np.multiply.outer(theta, totals) - normaliser[..., None]


def log_extended(centre, eta):
    distances = distance_matrix(all_rankings(len(centre)), np.array(centre))[:, 0]
    return -np.multiply.outer(eta, distances) - log_z(eta, np.array(centre))[..., None]


def log_jeffreys(theta, n=4, distance="spearman"):
    distances = distance_matrix(all_rankings(n), np.arange(1, n + 1), distance)[:, 0]
    weights = softmax(-np.multiply.outer(theta, distances), axis=-1)
    mean = weights @ distances
    return np.log((weights * (distances - mean[..., None]) ** 2).sum(axis=-1)) / 2


def assert_ranking_law(draws, log_weights):
    """Each ranking is drawn as often as it should be."""
    draws = np.asarray(draws)
    hits = (draws[..., None, :] == all_rankings(draws.shape[-1])).all(axis=-1)
    assert_chain_mean(hits, softmax(log_weights))


def assert_joint_law(posterior, log_joint, theta="theta"):
    """rho and theta follow a (THETA, ranking) log density."""
    weights = softmax(log_joint + np.log(THETA)[:, None])
    assert_ranking_law(posterior["rho"], np.log(weights.sum(axis=0) + 1e-300))
    assert_chain_mean(posterior[theta], weights.sum(axis=1) @ THETA)
    together = posterior[theta].values * posterior["rho"].values[..., 0]
    assert_chain_mean(together, THETA @ weights @ all_rankings(posterior["rho"].shape[-1])[:, 0])
