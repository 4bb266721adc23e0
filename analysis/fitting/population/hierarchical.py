"""Run a population's chains until they converge, and make its tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import describe_scale
from analysis.fitting.estimates import estimates_of
from analysis.fitting.population.effects import Quantity, find_contrast, quantities
from analysis.fitting.population.mcmc import Chain
from analysis.fitting.population.model import Structure
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import Summary, summarise
from analysis.fitting.workers import Workers
from analysis.models.selection import Candidate
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

N_CHAINS = 4
MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_ROUNDS = 128_000
_FIRST_ROUNDS = 1_000
_FAIR_TRIAL = 16_000  # rounds, after which chains that mix far too slowly are given up
_EFFECT_COLUMNS = [
    "model",
    "parameter",
    "effect",
    "median",
    "low",
    "high",
    "above_zero",
    "r_hat",
    "ess",
    "kind",
    "converged",
]


@dataclass(frozen=True)
class HierarchicalFit:
    """Posterior medians with central 95% intervals. Where a model's chains did not converge, it has no intervals.

    Attributes
    ----------
    people
        A row per participant and model, from a population that is blind to groups, covariates and levels.
    population
        Each group's median, and the SD between people on the probit scale.
    differences
        Between the medians of each pair of groups.
    effects
        Of levels, their interactions with the groups, covariates and contrasts; and the levels' correlations.
    """

    people: pd.DataFrame
    population: pd.DataFrame
    differences: pd.DataFrame
    effects: pd.DataFrame

    @property
    def unconverged(self) -> list[str]:
        return list(dict.fromkeys(self.population["model"][~self.population["converged"]]))


class Posterior(NamedTuple):
    summaries: list[tuple[Quantity, Summary]]
    people: Floats  # (chain, draw, person, parameter)
    converged: bool


def check_contrasts(contrasts: Iterable[str], candidates: Sequence[Candidate]) -> None:
    for text in contrasts:
        if not any(find_contrast(text, c.learner.space.free_names) for c in candidates):
            names = dict.fromkeys(name for c in candidates for name in c.learner.space.free_names)
            raise NeigError(
                f"--contrast takes A-B, two free parameters of one model, and none has both of '{text}'. "
                f"There are: {', '.join(names)}."
            )


def fit_hierarchy(
    cohort: Mapping[str, Trials],
    predictors: Predictors,
    candidates: Sequence[Candidate],
    fits: pd.DataFrame,
    workers: Workers,
    seed: int,
    contrasts: Sequence[str] = (),
    max_rounds: int = MAX_ROUNDS,
) -> HierarchicalFit:
    """Chains start near the separate `fits`."""
    found = []
    for candidate in (c for c in candidates if c.learner.space.free_names):
        arguments = (candidate, cohort, fits, workers, seed)
        full = sample_population(*arguments, predictors, contrasts, max_rounds=max_rounds)
        # Estimates drawn toward their own group would make any later test of the groups find a difference.
        is_blind = predictors.matrix.shape[1] == 1 and not candidate.learner.space.varied
        blind = full if is_blind else sample_population(*arguments, None, contrasts, max_rounds=max_rounds)
        found.append(HierarchicalFit(_people(candidate, cohort, blind), *_tables(candidate.name, full)))
    if not found:
        raise NeigError("A hierarchical fit needs a free parameter, and these models have none.")
    tables = ([getattr(own, part.name) for own in found] for part in fields(HierarchicalFit))
    return HierarchicalFit(
        *(pd.concat([t for t in own if len(t)] or own, ignore_index=True) for own in tables)
    )


def sample_population(
    candidate: Candidate,
    cohort: Mapping[str, Trials],
    fits: pd.DataFrame,
    workers: Workers,
    seed: int,
    predictors: Predictors | None,
    contrasts: Sequence[str] = (),
    max_rounds: int = MAX_ROUNDS,
) -> Posterior:
    """With no `predictors`, the population is blind to levels too."""
    space, estimates, blind = candidate.learner.space, estimates_of(fits, candidate), predictors is None
    predictors = predictors or Predictors.none(len(cohort))
    pairs = [pair for text in contrasts if (pair := find_contrast(text, space.free_names))]
    structure = Structure.of(space.free_names, predictors.matrix, pairs, blind)
    start = space.to_probit(np.array([estimates[name] for name in cohort]), margin=0.02)
    chains = [
        Chain(structure, start, generator(seed, "hierarchy", candidate.learner.name, k))
        for k in range(N_CHAINS)
    ]

    def reported(populations: Floats) -> list[Quantity]:
        every = quantities(populations, space, structure, predictors, pairs)
        return [quantity for quantity in every if not blind or quantity.kind in ("median", "sd")]

    return _run_to_convergence(chains, candidate, list(cohort.values()), reported, workers, max_rounds)


def _run_to_convergence(
    chains: Sequence[Chain],
    candidate: Candidate,
    cohort: list[Trials],
    reported: Callable[[Floats], list[Quantity]],
    workers: Workers,
    max_rounds: int,
) -> Posterior:
    populations, people, more = [], [], min(_FIRST_ROUNDS, max_rounds)
    while True:
        jobs = [(chain, candidate, cohort, more) for chain in chains]
        chains, own_populations, own_people = zip(
            *workers.map(_run, jobs, f"Pooling {candidate.name}"), strict=True
        )
        populations.append(np.array(own_populations))
        people.append(np.array(own_people))
        found = reported(draws := np.concatenate(populations, axis=1))
        summaries = list(summarise({str(i): quantity.draws for i, quantity in enumerate(found)}).values())
        converged = all(summary["r_hat"] < MAX_R_HAT and summary["ess"] > MIN_ESS for summary in summaries)
        n_rounds, least = draws.shape[1], min(summary["ess"] for summary in summaries)
        is_hopeless = n_rounds >= _FAIR_TRIAL and least * max_rounds / n_rounds < MIN_ESS / 2
        if converged or is_hopeless or not (more := min(n_rounds, max_rounds - n_rounds)):
            return Posterior(
                list(zip(found, summaries, strict=True)), np.concatenate(people, axis=1), converged
            )


def _run(
    chain: Chain, candidate: Candidate, cohort: list[Trials], n_rounds: int
) -> tuple[Chain, Floats, Floats]:
    likelihood = Likelihood(candidate.learner, cohort)

    def at_points(points: Floats) -> Floats:
        n_people, n_candidates, n_parameters = points.shape
        vectors = candidate.learner.space.from_probit(points.reshape(-1, n_parameters))
        return likelihood.many(vectors, np.arange(n_people).repeat(n_candidates)).reshape(
            n_people, n_candidates
        )

    return chain, *chain.run(at_points, n_rounds)


def _people(candidate: Candidate, cohort: Mapping[str, Trials], posterior: Posterior) -> pd.DataFrame:
    space, rows = candidate.learner.space, []
    quantiles = space.from_probit(np.quantile(posterior.people, [0.5, 0.025, 0.975], axis=(0, 1)))
    for (name, trials), vectors in zip(cohort.items(), quantiles.swapaxes(0, 1), strict=True):
        median, low, high = (
            space.named(vector) | dict.fromkeys(space.lacking(trials), np.nan) for vector in vectors
        )
        ends = {f"{p}_{end}": own[p] for p in space.free_names for end, own in (("low", low), ("high", high))}
        base = {"variant_of": candidate.learner.name} if candidate.learner.name != candidate.name else {}
        own = {"participant": name, "model": candidate.name, **base, **median}
        rows.append(
            own
            | (ends if posterior.converged else dict.fromkeys(ends, np.nan))
            | {"converged": posterior.converged, "rewards": describe_scale(candidate.design.rewards)}
        )
    return pd.DataFrame(rows)


def _tables(model: str, posterior: Posterior) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    table = pd.DataFrame(
        {
            "model": model,
            "parameter": q.parameter,
            "effect": q.label,
            **summary,
            "above_zero": (q.draws > 0).mean(),
            "kind": q.kind,
        }
        for q, summary in posterior.summaries
    ).assign(converged=posterior.converged)
    if not posterior.converged:
        table[["low", "high", "above_zero"]] = np.nan
    kind, summary = table["kind"], ["median", "low", "high", "r_hat", "ess"]
    sds = (
        table[kind == "sd"]
        .set_index("parameter")[summary[:4]]
        .add_prefix("sd_")
        .rename(columns={"sd_median": "sd"})
    )
    medians = table[kind == "median"].rename(columns={"effect": "group"}).join(sds, on="parameter")
    differences = table[kind == "group"].rename(columns={"effect": "contrast"})
    return (
        medians[["model", "parameter", "group", *summary, *sds.columns, "converged"]],
        differences[["model", "parameter", "contrast", *summary, "above_zero", "converged"]],
        table[~kind.isin(["median", "sd", "group"])][_EFFECT_COLUMNS],
    )
