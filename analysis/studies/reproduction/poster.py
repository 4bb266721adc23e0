"""The figures of the poster on the hierarchical Gaussian filter (HGF). The values of ω and ϑ are ours."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.trials import MISSED, Trials
from analysis.hgf.filtering import Filter, respond
from analysis.hgf.map_fit import fit_map
from analysis.hgf.world import particle_filter, sample_world
from analysis.studies.reproduction.common import Claim, ReproductionSettings, Result, percent
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import derive_seed, generator

# The simulated observer. Its perceptual noise is the poster's α, and ζ is its decisions' inverse temperature.
_TRUE_OMEGA = -2.5
_TRUE_FILTER = Filter(omega=_TRUE_OMEGA, log_theta=-6.0, perceptual_noise=0.01)
_TRUE_ZETA = 64.0
# The chance of a 1 on each trial of a series that is stable, then volatile, then stable again.
_PROBABILITIES = np.repeat([0.5, 0.9, 0.1, 0.9, 0.1, 0.9, 0.1, 0.5], [100, 20, 20, 20, 20, 20, 20, 100])
_N_WORLD_TRIALS = 320  # in a series that is drawn from the filter's own generative model
_GAUSSIAN_LEVELS = (2, 3)
_FITS_PER_JOB = 50
_N_PEOPLE_DRAWN = 2  # whose trajectories figure 6 shows


def against_sampling(bench: ReproductionSettings) -> Result:
    """Figure 2: how often the HGF's means lie within a particle filter's range, on series from the HGF's own model."""
    hgf = replace(_TRUE_FILTER, perceptual_noise=0.0)
    rows = []
    first_series = pd.DataFrame()
    for number in range(bench.n_players):
        seed = derive_seed(bench.seed, "world", number)
        inputs = sample_world(hgf, _N_WORLD_TRIALS, seed)["input"]
        if len(hgf.trajectory(hgf.checked(inputs))) < len(inputs):
            continue  # the classic update fails on this series
        beliefs = hgf.run(inputs)
        sampled = particle_filter(hgf, inputs, seed=seed)
        row = {}
        for level in _GAUSSIAN_LEVELS:
            is_inside = beliefs[f"mu{level}"].between(sampled[f"x{level}_low"], sampled[f"x{level}_high"])
            row[level] = is_inside.mean()
        rows.append(row)
        if first_series.empty:
            first_series = beliefs.join(sampled)
    shares = pd.DataFrame(rows, columns=list(_GAUSSIAN_LEVELS))
    claims = [
        Claim(
            "poster 2",
            f"Trials with μ{level} within the 10–90% range of a sampling inversion",
            "all",
            f"{percent(shares[level])}, in the {len(shares)} of {bench.n_players} series that it can filter",
        )
        for level in _GAUSSIAN_LEVELS
    ]
    figures = {"poster 2": (first_series,)} if len(first_series) else {}
    return Result("The filter against sampling", claims, figures)


def noise_and_decisions(bench: ReproductionSettings) -> Result:
    """Figures 3 and 4: beliefs and decisions with little and with much noise in perception (α) and decision (ζ)."""
    trajectories = {}
    claims = []
    for noise, zeta in ((0.001, 64), (0.1, 1)):
        inputs = _noisy_inputs(noise, repeats=1, rng=generator(bench.seed, "figure 4"))
        trajectory = replace(_TRUE_FILTER, perceptual_noise=noise).run(inputs)
        responses = respond(trajectory["prediction"], zeta, bench.seed)
        trajectories[f"α = {noise}, ζ = {zeta}"] = trajectory.assign(response=responses)
        share_following = (responses == (trajectory["prediction"] > 0.5)).mean()
        claims.append(
            Claim(
                "poster 3, 4",
                f"Decisions that follow the prediction at α = {noise}, ζ = {zeta}",
                "drawn only",
                f"{share_following:.0%}",
            )
        )
    return Result("Noise in perception and in decision", claims, {"poster 3, 4": (trajectories,)})


def recovery(bench: ReproductionSettings) -> Result:
    """Figure 5: the distribution of MAP estimates of ω, ln ϑ, α and ζ, over many simulations of one observer."""
    jobs = []
    for first in range(0, bench.n_hgf_fits, _FITS_PER_JOB):
        end = min(first + _FITS_PER_JOB, bench.n_hgf_fits)
        jobs.append((bench.seed, range(first, end)))
    batches = bench.fitter.workers.map(_simulate_and_fit, jobs, "Fitting the HGF")
    fits = pd.DataFrame(fit for batch in batches for fit in batch)

    truth = {
        "ω": _TRUE_OMEGA,
        "ln ϑ": _TRUE_FILTER.log_theta,
        "α": _TRUE_FILTER.perceptual_noise,
        "ζ": _TRUE_ZETA,
    }
    claims = []
    for name, true_value in truth.items():
        low, median, high = fits[name].quantile([0.025, 0.5, 0.975])
        claims.append(
            Claim(
                "poster 5",
                f"MAP estimate of {name}, in {len(fits):,} fits",
                f"true value {true_value:g}",
                f"median {median:.3g} (95% of fits: {low:.3g} to {high:.3g})",
            )
        )
    return Result("Recovery of the filter's parameters", claims, {"poster 5": (fits, truth)})


def people(bench: ReproductionSettings) -> Result:
    """Figure 6: MAP fits of the HGF to the first game of each of `bench.people`. Without people, nothing is run."""
    title = "The filter fitted to people"
    quantity = "Real people's ω (the poster's data are not public)"
    if bench.people is None:
        return Result(
            title, [Claim("poster 6", quantity, "drawn only", f"not run: it needs {argument('people')}")]
        )
    scale = bench.people.design.rewards
    is_binary = bench.people.table["reward"].dropna().isin([scale.min, scale.max]).all()
    if bench.people.design.n_options != 2 or not is_binary:
        raise NeigError(f"{argument('people')} must have two options, and rewards of 0 or 1.")

    rows = []
    trajectories: dict[str, pd.DataFrame] = {}
    for name, trials in bench.people.trials.items():
        inputs, responses = _inputs_and_responses(trials, scale.max)
        fit = fit_map(inputs, responses)
        rows.append({"participant": name, **fit.estimates, "log_evidence": fit.log_evidence})
        if len(trajectories) < _N_PEOPLE_DRAWN:
            trajectories[name] = fit.filter.run(inputs).assign(response=responses)
    table = pd.DataFrame(rows)
    omegas = table["omega"]
    summary = (
        f"median {omegas.median():.2f}, from {omegas.min():.2f} to {omegas.max():.2f} (n = {len(table)})"
    )
    return Result(
        title, [Claim("poster 6", quantity, "drawn only", summary)], {"poster 6": (table, trajectories)}
    )


def _inputs_and_responses(trials: Trials, win: float) -> tuple[Floats, Floats]:
    """A person's first game as the HGF takes it, with NaN for a miss. `win` is the higher of the two rewards.

    An input is 1 if the outcome favours the first option: that won, or the other lost. A response is 1 if the first
    option was chosen.
    """
    in_first_game = trials.games == 0
    choices = trials.choices[in_first_game]
    won = trials.rewards[in_first_game] == win
    missed = choices == MISSED
    chose_first = choices == 0
    inputs = np.where(missed, np.nan, chose_first == won)
    responses = np.where(missed, np.nan, chose_first)
    return inputs, responses


def _noisy_inputs(noise: float, repeats: int, rng: np.random.Generator) -> Floats:
    """Draw binary outcomes for `repeats` runs of the series, and add normal noise whose variance is `noise`."""
    probabilities = np.tile(_PROBABILITIES, repeats)
    outcomes = rng.random(len(probabilities)) < probabilities
    return rng.normal(outcomes, math.sqrt(noise))


def _simulate_and_fit(seed: int, numbers: range) -> list[dict[str, float]]:
    """Simulate the observer once for each of `numbers`, and return the MAP estimates under the poster's symbols."""
    fits = []
    for number in numbers:
        rng = generator(seed, "figure 5", number)
        inputs = _noisy_inputs(_TRUE_FILTER.perceptual_noise, repeats=2, rng=rng)
        predictions = _TRUE_FILTER.run(inputs)["prediction"]
        responses = respond(predictions, _TRUE_ZETA, derive_seed(seed, "responses", number))
        fit = fit_map(inputs, responses, free=("omega", "log_theta", "log_noise", "log_zeta"))
        fits.append(
            {
                "ω": fit.estimates["omega"],
                "ln ϑ": fit.filter.log_theta,
                "α": fit.filter.perceptual_noise,
                "ζ": fit.zeta,
            }
        )
    return fits
