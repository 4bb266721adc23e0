"""Fit the filter to responses: maximum a posteriori, with a Laplace estimate of the evidence."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.stats import norm

from analysis.hgf.filtering import PREDICTION, Filter
from neig_common.arrays import Bools, Floats
from neig_common.errors import NeigError, suggest

# Means and variances of the normal priors.
PRIORS = {
    "omega": (-3.0, 16.0),
    "log_theta": (-6.0, 16.0),
    "log_zeta": (math.log(48), 1.0),
    "log_noise": (math.log(0.5), 1.0),
    "log_kappa": (0.0, 1.0),
}
_IMPOSSIBLE = 1e12  # the cost where the classic rule fails; finite, so that the optimiser can subtract it
_MAX_LOG = 50  # a parameter on a log scale is held within ± this, so that it neither overflows nor reaches 0

# The search begins with a scatter over the prior, and descends from its best points.
_N_SCATTERED = 24
_SCATTER_SDS = 2  # how far the scatter reaches from the prior's mean
_N_DESCENTS = 3
_GRADIENT_TOLERANCE = 1e-4

# The peak counts as smooth if the Hessians from both step sizes give nearly the same standard errors.
_HESSIAN_STEPS = (0.003, 0.01)
_ERROR_TOLERANCE = 0.2  # relative


@dataclass(frozen=True)
class MapFit:
    """The result of `fit_map`. Logarithms are natural ones.

    Attributes
    ----------
    filter : Filter
        The filter at the estimates.
    zeta : float
        The response model's zeta: its estimate, or the value at which it was fixed.
    estimates : dict of str to float
        The free parameters at the posterior's peak, on their priors' scales, such as `log_zeta`.
    standard_errors : dict of str to float
        Their standard errors, from the curvature at the peak. They are NaN where the peak is not smooth.
    log_likelihood : float
        The log-likelihood of the responses at the estimates.
    neg_log_joint : float
        Minus the sum of that and the log prior, which is what the fit minimises.
    log_evidence : float
        Laplace's approximation of the log marginal likelihood. It is NaN where the peak is not smooth.
    """

    filter: Filter
    zeta: float
    estimates: dict[str, float]
    standard_errors: dict[str, float]
    log_likelihood: float
    neg_log_joint: float
    log_evidence: float


def fit_map(
    inputs: ArrayLike,
    responses: ArrayLike,
    settings: Filter | None = None,
    free: Sequence[str] = ("omega", "log_theta", "log_zeta"),
    priors: Mapping[str, tuple[float, float]] | None = None,
    zeta: float = 48.0,
) -> MapFit:
    """Fit the filter to one series of responses, by maximising the posterior. See docs/hgf.md.

    Responses to binary inputs follow `response_probability`. Those to continuous inputs are normal about the
    prediction, with a precision of zeta. A trial counts only if it has both an input and a response.

    Parameters
    ----------
    inputs : array_like
        Shape (trial,): as for `Filter.run`, with NaN for a missing input.
    responses : array_like
        Shape (trial,): the response made before each input, or NaN for a missing one. With binary inputs, 0 or 1.
    settings : Filter, optional
        Gives all that is not `free`; by default `Filter()`.
    free : sequence of str
        The parameters to estimate, among "omega", "log_theta", "log_zeta", "log_noise" (of `perceptual_noise`) and
        "log_kappa". A free omega or kappa is the lowest level's.
    priors : mapping of str to (float, float), optional
        By parameter, the mean and variance of a normal prior that replaces the one in `PRIORS`.
    zeta : float
        The response model's zeta, unless "log_zeta" is free.

    Returns
    -------
    MapFit
        The estimates, their standard errors and the evidence.

    Raises
    ------
    NeigError
        If a parameter is unknown, the inputs or the responses are not as above, or the classic rule fails at every
        start of the search.
    """
    settings = settings or Filter()
    for name in (*free, *(priors or {})):
        if name not in PRIORS:
            raise NeigError(f"The filter has no parameter '{name}'. {suggest(name, PRIORS)}")
    all_priors = PRIORS | dict(priors or {})
    means, variances = np.array([all_priors[name] for name in free]).T

    def by_name(x: Floats) -> dict[str, float]:
        return dict(zip(free, x.tolist(), strict=True))

    def model_at(x: Floats) -> tuple[Filter, float]:
        values = by_name(x)
        zeta_at_x = _bounded_exp(values["log_zeta"]) if "log_zeta" in values else zeta
        return _filter_with(settings, values), zeta_at_x

    # Which inputs are allowed depends on the perceptual noise, which may be free.
    filter_at_means, _ = model_at(means)
    series = filter_at_means.checked(inputs)
    answers = np.asarray(responses, dtype=float)
    is_scored = _scored_trials(series, answers, settings.continuous)

    def log_likelihood(x: Floats) -> float:
        filter_at_x, zeta_at_x = model_at(x)
        predictions = filter_at_x.trajectory(series)[:, PREDICTION]
        if len(predictions) < len(series):
            return -_IMPOSSIBLE
        return _log_likelihood(answers[is_scored], predictions[is_scored], zeta_at_x, settings.continuous)

    def cost(x: Floats) -> float:
        neg_log_prior = 0.5 * ((x - means) ** 2 / variances + np.log(2 * np.pi * variances)).sum()
        return float(-log_likelihood(x) + neg_log_prior)

    peak = _minimise(cost, means, np.sqrt(variances))
    neg_log_joint = cost(peak)
    if neg_log_joint >= _IMPOSSIBLE:
        raise NeigError("The classic rule fails on these inputs at every start. Try rule='enhanced'.")
    standard_errors, log_volume = _laplace(cost, peak)
    fitted_filter, fitted_zeta = model_at(peak)
    return MapFit(
        filter=fitted_filter,
        zeta=fitted_zeta,
        estimates=by_name(peak),
        standard_errors=by_name(standard_errors),
        log_likelihood=log_likelihood(peak),
        neg_log_joint=neg_log_joint,
        log_evidence=log_volume - neg_log_joint,
    )


def _filter_with(settings: Filter, values: Mapping[str, float]) -> Filter:
    """Return the filter with these free parameters' values, which are on their priors' scales."""
    changes: dict[str, Any] = {name: values[name] for name in ("omega", "log_theta") if name in values}
    if "log_noise" in values:
        changes["perceptual_noise"] = _bounded_exp(values["log_noise"])
    if "log_kappa" in values:
        changes["kappa"] = _bounded_exp(values["log_kappa"])
    if np.ndim(settings.omega) > 0:  # only the lowest level's kappa and omega change
        for name, by_level in zip(("kappa", "omega"), settings.couplings, strict=True):
            if name in changes:
                changes[name] = (changes[name], *by_level[1:].tolist())
    return replace(settings, **changes)


def _bounded_exp(log_value: float) -> float:
    return math.exp(min(max(log_value, -_MAX_LOG), _MAX_LOG))


def _scored_trials(series: Floats, answers: Floats, continuous: bool) -> Bools:
    """Return whether each trial has both an input and a response. Raises if the responses do not suit the inputs."""
    if answers.shape == series.shape:
        is_scored: Bools = ~np.isnan(answers) & ~np.isnan(series)
        if is_scored.any() and (continuous or np.isin(answers[is_scored], (0, 1)).all()):
            return is_scored
    raise NeigError("Give one response for each input, or NaN for a missing one; to binary inputs, 0 or 1.")


def _log_likelihood(answers: Floats, predictions: Floats, zeta: float, continuous: bool) -> float:
    """Return the log-likelihood of the responses, given the filter's prediction for each."""
    if continuous:
        return float(norm.logpdf(answers, predictions, zeta**-0.5).sum())
    signs = 2 * answers - 1
    logits = np.log(predictions / (1 - predictions))
    return float(-np.logaddexp(0, -zeta * signs * logits).sum())


def _minimise(cost: Callable[[Floats], float], means: Floats, sds: Floats) -> Floats:
    """Return the lowest point that descents reach from the best few of a fixed scatter over the prior."""
    directions = np.random.default_rng(0).uniform(-1, 1, (_N_SCATTERED, len(means)))
    reaches = np.linspace(0, _SCATTER_SDS, _N_SCATTERED)  # the first point is the prior's mean itself
    scatter = means + sds * directions * reaches[:, None]
    starts = sorted(scatter, key=cost)[:_N_DESCENTS]
    results = [
        minimize(cost, start, method="BFGS", options={"gtol": _GRADIENT_TOLERANCE}) for start in starts
    ]
    best: Floats = min(results, key=lambda result: result.fun).x
    return best


def _laplace(cost: Callable[[Floats], float], peak: Floats) -> tuple[Floats, float]:
    """Return standard errors and the log of the peak's volume; NaN unless two step sizes agree on its curvature.

    After a long one-sided run the filter is chaotic, and a peak beside a cliff would look absurdly sharp.
    """
    hessians = np.array([_hessian(cost, peak, step) for step in _HESSIAN_STEPS])
    if (np.linalg.eigvalsh(hessians) > 0).all():
        fine_errors, coarse_errors = np.sqrt(np.linalg.inv(hessians).diagonal(axis1=1, axis2=2))
        if np.allclose(fine_errors, coarse_errors, rtol=_ERROR_TOLERANCE, atol=0):
            fine_hessian, _ = hessians
            _, log_determinant = np.linalg.slogdet(fine_hessian / (2 * math.pi))
            return fine_errors, -0.5 * float(log_determinant)
    return np.full(len(peak), np.nan), math.nan


def _hessian(cost: Callable[[Floats], float], x: Floats, h: float) -> Floats:
    """Return the Hessian of `cost` at x, by central differences with the step h."""
    steps = h * np.eye(len(x))
    hessian = np.empty((len(x), len(x)))
    for i, j in zip(*np.triu_indices(len(x)), strict=True):
        a = steps[i]
        b = steps[j]
        difference = cost(x + a + b) - cost(x + a - b) - cost(x - a + b) + cost(x - a - b)
        hessian[i, j] = hessian[j, i] = difference / (4 * h * h)
    return hessian
