"""Run a population's chains until they converge, and make its tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.estimates import estimates_of
from analysis.fitting.population.effects import Quantity, find_contrast, quantities
from analysis.fitting.population.mcmc import Chain
from analysis.fitting.population.model import Structure
from analysis.fitting.population.people import people_table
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
_FIRST_ROUNDS = 500
# Each person has fewer draws, and there are many people, so their own check is more lenient.
_PERSON_R_HAT = 1.05
_PERSON_ESS = 100
_PATIENCE = 16_000  # rounds, after which chains that mix far too slowly are given up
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
    draws
        By model, and then by quantity: the chains' draws, with shape (chain, draw).
    """

    people: pd.DataFrame
    population: pd.DataFrame
    differences: pd.DataFrame
    effects: pd.DataFrame
    draws: dict[str, dict[str, Floats]] = field(default_factory=dict)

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
    draws = {}
    for candidate in (c for c in candidates if c.learner.space.free_names):
        arguments = (candidate, cohort, fits, workers, seed)
        full = sample_population(*arguments, predictors, contrasts, max_rounds=max_rounds)
        # Estimates drawn toward their own group would make any later test of the groups find a difference.
        is_blind = predictors.matrix.shape[1] == 1 and not candidate.learner.space.varied
        blind = full if is_blind else sample_population(*arguments, None, contrasts, max_rounds=max_rounds)
        found.append((_people(candidate, cohort, blind), *_tables(candidate.name, full)))
        draws[candidate.name] = {quantity.name: quantity.draws for quantity, _ in full.summaries}
    if not found:
        raise NeigError("A hierarchical fit needs a free parameter, and these models have none.")
    people, population, differences, effects = (
        pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
        for tables in zip(*found, strict=True)
    )
    return HierarchicalFit(people, population, differences, effects, draws)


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
    populations, people = [], []
    more = min(_FIRST_ROUNDS, max_rounds)
    with workers.one_bar(f"Pooling {candidate.name}") as (quiet, show):

        def advance(
            chains: Sequence[Chain], n_rounds: int, seen: Floats | None
        ) -> tuple[Sequence[Chain], Floats, Floats]:
            jobs = [(chain, candidate, cohort, n_rounds, seen) for chain in chains]
            moved, new_populations, new_people = zip(*quiet.map(_run, jobs, ""), strict=True)
            return moved, np.array(new_populations), np.array(new_people)

        # A first stretch only teaches the chains what all of them have seen.
        chains, draws, _ = advance(chains, more // 2, None)
        while True:
            chains, new_populations, new_people = advance(chains, more, draws)
            populations.append(new_populations)
            people.append(new_people)
            draws = np.concatenate(populations, axis=1)
            found = reported(draws)
            summaries = list(summarise({str(i): quantity.draws for i, quantity in enumerate(found)}).values())
            r_hat = float(np.max([summary["r_hat"] for summary in summaries]))
            ess = float(np.min([summary["ess"] for summary in summaries]))
            converged = r_hat < MAX_R_HAT and ess > MIN_ESS
            n_rounds = draws.shape[1]
            show(
                1.0 if converged else min(ess / MIN_ESS, 0.95), f"R-hat {r_hat:.3f} after {n_rounds:,} rounds"
            )
            is_hopeless = n_rounds >= _PATIENCE and ess * max_rounds / n_rounds < MIN_ESS / 2
            more = min(n_rounds, max_rounds - n_rounds)
            if converged or is_hopeless or not more:
                return Posterior(
                    list(zip(found, summaries, strict=True)), np.concatenate(people, axis=1), converged
                )


def _run(
    chain: Chain, candidate: Candidate, cohort: list[Trials], n_rounds: int, seen: Floats | None
) -> tuple[Chain, Floats, Floats]:
    likelihood = Likelihood(candidate.learner, cohort)

    def at_points(points: Floats) -> Floats:
        n_people, n_candidates, n_parameters = points.shape
        people = np.arange(n_people).repeat(n_candidates)
        return likelihood.at_probit(points.reshape(-1, n_parameters), people).reshape(n_people, n_candidates)

    if seen is not None:
        chain.learn_from(seen.reshape(-1, seen.shape[-1]))
    return chain, *chain.run(at_points, n_rounds)


def _people(candidate: Candidate, cohort: Mapping[str, Trials], posterior: Posterior) -> pd.DataFrame:
    """Whoever's own draws did not converge has no intervals."""
    by_person = np.moveaxis(posterior.people, (2, 3), (0, 1)).astype(float)
    converged = np.array([posterior.converged and _has_mixed(draws) for draws in by_person])
    quantiles = np.quantile(by_person, [0.5, 0.025, 0.975], axis=(2, 3)).swapaxes(0, 1)
    table = people_table(candidate, cohort, quantiles)
    ends = [f"{name}_{end}" for name in candidate.learner.space.free_names for end in ("low", "high")]
    table.loc[~converged, ends] = np.nan
    return table.assign(converged=converged)


def _has_mixed(draws: Floats) -> bool:
    """Of one person, with shape (parameter, chain, draw)."""
    summaries = summarise({str(j): own for j, own in enumerate(draws)}).values()
    return all(summary["r_hat"] < _PERSON_R_HAT and summary["ess"] > _PERSON_ESS for summary in summaries)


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
