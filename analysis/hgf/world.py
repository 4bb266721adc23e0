"""The world that the filter assumes: draws from it, and its inversion by sampling."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from analysis.hgf.filtering import Filter
from analysis.hgf.update import MAX_EXPONENT
from neig_common.arrays import Floats, Ints

_QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}


def sample_world(settings: Filter, n_trials: int, seed: int = 0) -> pd.DataFrame:
    """Draw hidden states and inputs from the generative model that a filter assumes.

    Parameters
    ----------
    settings : Filter
        Gives the levels, their volatilities and the perceptual noise. Each level's random walk sets out from the
        mean of its first belief.
    n_trials : int
        The number of trials to draw.
    seed : int
        Seeds the draws.

    Returns
    -------
    DataFrame
        A row per trial, with the hidden states from the top level down, as `x3`, `x2` and `x1`, and the `input`.
    """
    rng = np.random.default_rng(seed)
    first_means, _ = settings.start
    columns = {}
    above = np.zeros(n_trials)  # the top level has none above it, and ignores this
    for i, level in reversed(list(enumerate(settings.levels))):
        steps = rng.normal(0, _step_sd(settings, i, above))
        walk = first_means[i] + np.cumsum(steps)
        columns[f"x{level}"] = walk
        above = walk
    if not settings.continuous:
        columns["x1"] = (rng.random(n_trials) < expit(columns["x2"])).astype(float)
    columns["input"] = rng.normal(columns["x1"], math.sqrt(settings.perceptual_noise))
    return pd.DataFrame(columns)


def particle_filter(
    settings: Filter, inputs: ArrayLike, n_particles: int = 5_000, seed: int = 0
) -> pd.DataFrame:
    """Estimate by sampling the exact posterior that the filter approximates, to compare the two.

    It is a bootstrap particle filter (Gordon, Salmond and Smith 1993), with systematic resampling after each input.

    Parameters
    ----------
    settings : Filter
        Gives the generative model and the first beliefs. Its `rule` plays no part.
    inputs : array_like
        Shape (trial,): as for `Filter.run`. NaN is a missing input, which changes nothing.
    n_particles : int
        The number of samples. More are slower and more exact.
    seed : int
        Seeds the draws.

    Returns
    -------
    DataFrame
        A row per trial, with the 10%, 50% and 90% points of each Gaussian level after that input, as `x2_low`,
        `x2_median` and `x2_high`.
    """
    rng = np.random.default_rng(seed)
    # Shape (Gaussian level, particle).
    particles = np.array(
        [rng.normal(mean, math.sqrt(variance), n_particles) for mean, variance in settings.start.T]
    )
    top = len(particles) - 1
    rows = []
    for u in settings.checked(inputs):
        if not np.isnan(u):
            for i in reversed(range(len(particles))):
                above = particles[min(i + 1, top)]
                particles[i] = rng.normal(particles[i], _step_sd(settings, i, above))
            weights = _input_likelihoods(settings, u, particles[0])
            particles = particles[:, _resample(weights, rng)]
        quantiles = np.quantile(particles, list(_QUANTILES.values()), axis=1)
        rows.append(quantiles.T.ravel())
    columns = [f"x{level}_{point}" for level in settings.levels for point in _QUANTILES]
    return pd.DataFrame(rows, columns=columns)


def _input_likelihoods(settings: Filter, u: float, lowest: Floats) -> Floats:
    """Return the likelihood of the input u at each state of the lowest Gaussian level, up to a common factor."""
    noise = settings.perceptual_noise
    likelihoods: Floats
    if settings.continuous:
        squares = (u - lowest) ** 2
        likelihoods = np.exp((squares.min() - squares) / (2 * noise))
    else:
        evidence_for_one = expit((u - 0.5) / noise) if noise else u
        likelihoods = evidence_for_one * expit(lowest) + (1 - evidence_for_one) * expit(-lowest)
    return likelihoods


def _resample(weights: Floats, rng: np.random.Generator) -> Ints:
    """Return the positions of as many particles as there are weights, by systematic resampling."""
    n_particles = len(weights)
    cumulative = np.cumsum(weights)
    pointers = cumulative[-1] * (np.arange(n_particles) + rng.random()) / n_particles
    positions: Ints = np.searchsorted(cumulative, pointers)
    return positions


def _step_sd(settings: Filter, i: int, above: Floats) -> Floats:
    """Return the standard deviation of the i-th Gaussian level's step, at each state of the level above it.

    For the top level, `above` gives only the shape.
    """
    if i == len(settings.levels) - 1:
        kappa = 0.0
        omega = settings.log_theta
    else:
        kappa, omega = settings.couplings[:, i]
    sd: Floats = np.exp(np.minimum(kappa * above + omega, MAX_EXPONENT) / 2)
    return sd
