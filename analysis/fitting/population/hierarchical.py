"""The tables of a hierarchical fit, from the chains' draws."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.population.convergence import MAX_ROUNDS, Posterior, sample_population
from analysis.fitting.population.effects import find_contrast
from analysis.fitting.population.people import people_table
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import summarise
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError

# Each person has fewer draws, and there are many people, so their own check is more lenient.
_PERSON_R_HAT = 1.05
_PERSON_ESS = 100
_EFFECT_COLUMNS = [
    "model",
    "parameter",
    "condition",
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


def check_contrasts(contrasts: Iterable[str], candidates: Sequence[Candidate]) -> None:
    for text in contrasts:
        if not any(find_contrast(text, c.learner.space.free_names) for c in candidates):
            names = dict.fromkeys(name for c in candidates for name in c.learner.space.free_names)
            raise NeigError(
                f"{argument('contrasts')} takes A-B, two free parameters of one model, and none has both of '{text}'. "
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
        found.append((_people(candidate, cohort, blind), *_tables(candidate, full)))
        draws[candidate.name] = {quantity.name: quantity.draws for quantity, _ in full.summaries}
    if not found:
        raise NeigError("A hierarchical fit needs a free parameter, and these models have none.")
    people, population, differences, effects = (
        pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
        for tables in zip(*found, strict=True)
    )
    return HierarchicalFit(people, population, differences, effects, draws)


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


def _tables(candidate: Candidate, posterior: Posterior) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    table = pd.DataFrame(
        {
            "model": candidate.name,
            "parameter": q.parameter,
            "condition": candidate.learner.space.varied.get(q.parameter, ""),
            "effect": q.label,
            **summary,
            "above_zero": (q.draws > 0).mean(),
            "kind": q.kind,
        }
        for q, summary in posterior.summaries
    ).assign(converged=posterior.converged)
    if not posterior.converged:
        table[["low", "high", "above_zero"]] = np.nan
    kind = table["kind"]
    summary = ["median", "low", "high", "r_hat", "ess"]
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
