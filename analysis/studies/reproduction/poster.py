"""The figures of the HGF poster. It gives no settings, so those marked † are ours."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.trials import MISSED
from analysis.hgf.filtering import Filter, respond
from analysis.hgf.map_fit import fit_map
from analysis.hgf.world import particle_filter, sample_world
from analysis.studies.reproduction.bench import Bench, Claim, Result, percent
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import derive_seed, generator

_TRUE_OMEGA = -2.5
_TRUE = Filter(omega=_TRUE_OMEGA, log_theta=-6.0, perceptual_noise=0.01)
_TRUE_ZETA = 64.0
_PROBABILITIES = np.repeat([0.5, 0.9, 0.1, 0.9, 0.1, 0.9, 0.1, 0.5], [100, 20, 20, 20, 20, 20, 20, 100])
_BATCH = 50


def against_sampling(bench: Bench) -> Result:
    settings = replace(_TRUE, perceptual_noise=0.0)
    inside = []
    first = pd.DataFrame()
    for number in range(bench.n_players):
        seed = derive_seed(bench.seed, "world", number)
        inputs = sample_world(settings, 320, seed)["input"]
        if len(settings.trajectory(settings.checked(inputs))) < len(inputs):
            continue  # the classic rule fails on it
        beliefs = settings.run(inputs)
        exact = particle_filter(settings, inputs, seed=seed)
        inside.append(
            {k: beliefs[f"mu{k}"].between(exact[f"x{k}_low"], exact[f"x{k}_high"]).mean() for k in (2, 3)}
        )
        first = beliefs.join(exact) if first.empty else first
    shares = pd.DataFrame(inside, columns=[2, 3])
    claims = [
        Claim(
            "poster 2",
            f"Trials with μ{k} within the 10–90% range of a sampling inversion",
            "all",
            f"{percent(shares[k])}, in the {len(shares)} of {bench.n_players} series that it can filter",
        )
        for k in (2, 3)
    ]
    return Result("The filter against sampling", claims, {"poster 2": (first,)} if len(first) else {})


def noise_and_decisions(bench: Bench) -> Result:
    trajectories = {}
    claims = []
    for noise, zeta in ((0.001, 64), (0.1, 1)):
        trajectory = replace(_TRUE, perceptual_noise=noise).run(
            _inputs(noise, 1, generator(bench.seed, "figure 4"))
        )
        responses = respond(trajectory["prediction"], zeta, bench.seed)
        trajectories[f"α = {noise}, ζ = {zeta}"] = trajectory.assign(response=responses)
        following = (responses == (trajectory["prediction"] > 0.5)).mean()
        claims.append(
            Claim(
                "poster 3, 4",
                f"Decisions that follow the prediction at α = {noise}, ζ = {zeta}",
                "drawn only",
                f"{following:.0%}",
            )
        )
    return Result("Noise in perception and in decision", claims, {"poster 3, 4": (trajectories,)})


def recovery(bench: Bench) -> Result:
    batches = [
        (bench.seed, range(n, min(n + _BATCH, bench.n_hgf_fits))) for n in range(0, bench.n_hgf_fits, _BATCH)
    ]
    fits = pd.DataFrame(
        fit for batch in bench.fitter.workers.map(_refit, batches, "Fitting the HGF") for fit in batch
    )
    truth = {"ω": _TRUE_OMEGA, "ln ϑ": _TRUE.log_theta, "α": _TRUE.perceptual_noise, "ζ": _TRUE_ZETA}
    claims = []
    for name, true in truth.items():
        low, median, high = fits[name].quantile([0.025, 0.5, 0.975])
        found = f"median {median:.3g} (95% of fits: {low:.3g} to {high:.3g})"
        claims.append(
            Claim("poster 5", f"MAP estimate of {name}, in {len(fits):,} fits", f"true value {true:g}", found)
        )
    return Result("Recovery of the filter's parameters", claims, {"poster 5": (fits, truth)})


def people(bench: Bench) -> Result:
    title = "The filter fitted to people"
    quantity = "Real people's ω (the poster's data are not public)"
    if bench.people is None:
        return Result(
            title, [Claim("poster 6", quantity, "drawn only", f"not run: it needs {argument('people')}")]
        )
    scale = bench.people.design.rewards
    if (
        bench.people.design.n_options != 2
        or not bench.people.table["reward"].dropna().isin([scale.min, scale.max]).all()
    ):
        raise NeigError(f"{argument('people')} must have two options, and rewards of 0 or 1.")
    estimates = []
    trajectories = dict[str, pd.DataFrame]()
    for name, trials in bench.people.trials.items():
        choices = trials.choices[trials.games == 0]
        rewards = trials.rewards[trials.games == 0]
        missed = choices == MISSED
        chose_first = choices == 0
        inputs = np.where(missed, np.nan, chose_first == (rewards == scale.max))
        responses = np.where(missed, np.nan, chose_first)
        fit = fit_map(inputs, responses)
        estimates.append({"participant": name, **fit.estimates, "log_evidence": fit.log_evidence})
        if len(trajectories) < 2:
            trajectories[name] = fit.filter.run(inputs).assign(response=responses)
    table = pd.DataFrame(estimates)
    found = (
        f"median {table['omega'].median():.2f}, from {table['omega'].min():.2f} to "
        f"{table['omega'].max():.2f} (n = {len(table)})"
    )
    return Result(
        title, [Claim("poster 6", quantity, "drawn only", found)], {"poster 6": (table, trajectories)}
    )


def _inputs(noise: float, repeats: int, rng: np.random.Generator) -> Floats:
    chances = np.tile(_PROBABILITIES, repeats)
    return rng.normal(rng.random(len(chances)) < chances, math.sqrt(noise))


def _refit(seed: int, numbers: range) -> list[dict[str, float]]:
    fits = []
    for number in numbers:
        inputs = _inputs(_TRUE.perceptual_noise, 2, generator(seed, "figure 5", number))
        responses = respond(
            _TRUE.run(inputs)["prediction"], _TRUE_ZETA, derive_seed(seed, "responses", number)
        )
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
