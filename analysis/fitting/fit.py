"""Fit one model to one participant."""

import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.compile import fingerprint
from analysis.engine.likelihood import Likelihood
from analysis.engine.space import Space
from analysis.fitting.objective import Objective
from analysis.fitting.posterior import Summary, summarise, to_netcdf
from analysis.fitting.search.restarts import Maximum, search
from analysis.fitting.slice_fit import N_SAMPLES, sample_and_climb
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

Method = Literal["search", "slice"]
_ON_BOUND = 1e-3  # an estimate within this share of its range from either end is flagged
# Where in a parameter's range to test whether the likelihood depends on it.
_PROBED_SHARES = (0.02, 0.3, 0.7, 0.98)
_SAME_LOG_LIKELIHOOD = 1e-6  # nats; a smaller difference is taken for rounding


@dataclass(frozen=True)
class FitSettings:
    """How each participant is fitted.

    Attributes
    ----------
    method
        "search" for the default search, or "slice" for slice sampling followed by gradient ascent.
    seed
        Seeds each fit's random numbers, together with the model's name and the participant's trials.
    samples
        The length of each chain of the slice method.
    thorough
        If false, the search makes one round only, which is enough to start the evidence or a chain from.
    """

    method: Method = "search"
    seed: int = 0
    samples: int = N_SAMPLES
    thorough: bool = True

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise NeigError(f"The method is 'search' or 'slice', not {self.method!r}.")


@dataclass(frozen=True)
class Fit:
    """One model's fit to one participant.

    Attributes
    ----------
    log_likelihood
        In nats, at the estimates.
    parameters
        The estimates and the fixed values, by name. That of a level which the participant lacks is NaN.
    on_bound
        The free parameters whose estimates lie at an end of their range.
    run_gap
        The nats by which the second-best independent run fell short of the best.
    posterior
        With the slice method, a summary of each free parameter's samples.
    uninformed
        The free parameters on which no scored trial depends, so that their estimates are arbitrary.
    log_prior
        The log density of the user's priors at the estimates; 0 without priors.
    """

    log_likelihood: float
    parameters: dict[str, float]
    on_bound: list[str]
    run_gap: float
    posterior: dict[str, Summary] = field(default_factory=dict)
    uninformed: list[str] = field(default_factory=list)
    log_prior: float = 0.0


def fit_key(candidate: Candidate, trials: Trials, settings: FitSettings) -> str:
    """Return the hash under which a fit is stored. It changes with the data, model, settings or fitting code."""
    effort = settings.samples if settings.method == "slice" else settings.thorough
    return fingerprint(
        candidate.learner.fingerprint,
        candidate.learner.name,
        {name: prior.density_hash for name, prior in candidate.free_priors.items()},
        trials.fingerprint,
        settings.method,
        settings.seed,
        effort,
        code_fingerprint(),
    )


def fit_one(candidate: Candidate, trials: Trials, settings: FitSettings) -> tuple[Fit, bytes | None]:
    """Fit a model to one participant's trials.

    Returns the fit, and the slice method's samples as the bytes of a netCDF file (None if nothing was sampled).
    """
    learner = candidate.learner
    space = learner.space
    objective = Objective(candidate, trials)
    likelihood = Likelihood(learner, trials) if candidate.priors else objective
    rng = generator(settings.seed, learner.name, trials.fingerprint)
    if settings.method == "search" or not len(space.free):
        maximum = search(objective, rng, settings.thorough)
        posterior = {}
        samples_file = None
    else:
        maximum, samples = sample_and_climb(likelihood, rng, settings.samples)
        n_burn_in = settings.samples // 10
        chains = {name: samples[:, n_burn_in:, j] for j, name in enumerate(space.free_names)}
        posterior = summarise(chains)
        samples_file = to_netcdf(chains)

    maximum = _in_canonical_form(maximum, objective)
    estimate = maximum.vector
    lacking = space.unreached_parameters(trials)
    uninformed = [name for name in _uninformed_parameters(likelihood, estimate) if name not in lacking]
    fit = Fit(
        log_likelihood=likelihood(estimate),
        parameters=space.named(estimate) | dict.fromkeys(lacking, math.nan),
        on_bound=[name for name in _parameters_on_bound(space, estimate) if name not in lacking],
        run_gap=maximum.run_gap,
        posterior=posterior,
        uninformed=uninformed,
        log_prior=float(objective.log_prior(estimate)),
    )
    return fit, samples_file


def _parameters_on_bound(space: Space, estimate: Floats) -> list[str]:
    shares = zip(space.free_names, space.to_unit(estimate), strict=True)
    return [name for name, share in shares if min(share, 1 - share) < _ON_BOUND]


def _uninformed_parameters(likelihood: Likelihood, estimate: Floats) -> list[str]:
    """Name the free parameters that can cross their range, from the estimate, and leave the likelihood as it is."""
    space = likelihood.learner.space
    n_free = len(space.free)
    if not n_free:
        return []
    # Shape (parameter that is moved, probe, parameter), in the unit cube.
    probes = np.tile(space.to_unit(estimate), (n_free, len(_PROBED_SHARES), 1))
    for j in range(n_free):
        probes[j, :, j] = _PROBED_SHARES
    log_likelihoods = likelihood.many(space.from_unit(probes.reshape(-1, n_free)))
    spans = np.ptp(log_likelihoods.reshape(n_free, -1), axis=1)
    return [name for name, span in zip(space.free_names, spans, strict=True) if span < _SAME_LOG_LIKELIHOOD]


def _in_canonical_form(maximum: Maximum, likelihood: Likelihood) -> Maximum:
    """Return the model's preferred form of the estimates, unless it changes the fit or a fixed parameter."""
    space = likelihood.learner.space
    canonical = space.vector(likelihood.learner.model.canonical(space.named(maximum.vector)))
    keeps_fixed = np.array_equal(np.delete(canonical, space.free), np.delete(maximum.vector, space.free))
    if not keeps_fixed:
        return maximum
    log_likelihood = likelihood(canonical)
    if abs(log_likelihood - maximum.log_likelihood) < _SAME_LOG_LIKELIHOOD:
        return Maximum(canonical, log_likelihood, maximum.run_gap)
    return maximum


def information_criteria(log_likelihood: float, n_params: int, n_trials: int) -> dict[str, float]:
    """Return a fit's "aic" and "bic", on the scale of deviance, where lower is better."""
    deviance = -2 * log_likelihood
    return {"aic": deviance + 2 * n_params, "bic": deviance + n_params * math.log(n_trials)}


@cache
def code_fingerprint() -> str:
    """Return a hash of the source files that decide a fit, so that no stored result outlives a change in them."""
    folder = Path(__file__).parent
    sources = [
        *folder.rglob("*.py"),
        *(folder.parent / "engine").glob("*.py"),
        *(folder.parent / "responses").glob("*.py"),
        folder.parent / "data" / "trials.py",
    ]
    return fingerprint([path.read_bytes() for path in sorted(sources)])
