"""Fit models hierarchically, and turn the chains' draws into tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.population.convergence import MAX_ROUNDS, Posterior, sample_population
from analysis.fitting.population.effects import find_contrast
from analysis.fitting.population.people import QUANTILES, people_table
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
_SUMMARY_COLUMNS = ["median", "low", "high", "r_hat", "ess"]
_SD_COLUMNS = {"median": "sd", "low": "sd_low", "high": "sd_high", "r_hat": "sd_r_hat"}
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
        The difference between the medians of each pair of groups.
    effects
        The effects of levels, covariates and contrasts, interactions with the groups, and the levels' correlations.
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
        """The names of the models whose chains did not converge."""
        return list(dict.fromkeys(self.population["model"][~self.population["converged"]]))


class _PopulationTables(NamedTuple):
    """One model's rows of the tables that `HierarchicalFit` describes."""

    population: pd.DataFrame
    differences: pd.DataFrame
    effects: pd.DataFrame


def check_contrasts(contrasts: Iterable[str], candidates: Sequence[Candidate]) -> None:
    """Raise a `NeigError` for a contrast, written "A-B", unless some candidate has both as free parameters."""
    names_by_model = [candidate.learner.space.free_names for candidate in candidates]
    for text in contrasts:
        if not any(find_contrast(text, names) for names in names_by_model):
            all_names = dict.fromkeys(chain.from_iterable(names_by_model))
            raise NeigError(
                f"{argument('contrasts')} takes A-B, two free parameters of one model, and none has both of '{text}'. "
                f"There are: {', '.join(all_names)}."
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
    """Fit a population to the cohort, for each candidate that has a free parameter.

    Parameters
    ----------
    cohort
        Each participant's trials.
    predictors
        The participants' groups and covariates, in the cohort's order.
    candidates
        The models. Raises a `NeigError` if none has a free parameter.
    fits
        The table of separate fits, near which the chains start.
    workers
        Where the chains run.
    seed
        Seeds the chains.
    contrasts
        Differences between two parameters of one model, each as "A-B".
    max_rounds
        The most rounds that a chain keeps.
    """
    people = []
    tables = []
    draws = {}
    for candidate in candidates:
        space = candidate.learner.space
        if not space.free_names:
            continue
        arguments = (candidate, cohort, fits, workers, seed)
        full = sample_population(*arguments, predictors, contrasts, max_rounds=max_rounds)
        # Estimates drawn toward their own group would make any later test of the groups find a difference.
        # So each person's come from a population that is blind to all effects.
        has_effects = predictors.matrix.shape[1] > 1 or space.varied
        blind = sample_population(*arguments, None, contrasts, max_rounds=max_rounds) if has_effects else full
        people.append(_people_with_convergence(candidate, cohort, blind))
        tables.append(_population_tables(candidate, full))
        draws[candidate.name] = {quantity.name: quantity.draws for quantity, _ in full.summaries}
    if not tables:
        raise NeigError("A hierarchical fit needs a free parameter, and these models have none.")
    return HierarchicalFit(
        people=_stack(people),
        population=_stack([model.population for model in tables]),
        differences=_stack([model.differences for model in tables]),
        effects=_stack([model.effects for model in tables]),
        draws=draws,
    )


def _stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the tables that have rows. If none has, the result still has their columns."""
    with_rows = [table for table in tables if len(table)]
    return pd.concat(with_rows or tables, ignore_index=True)


def _people_with_convergence(
    candidate: Candidate, cohort: Mapping[str, Trials], posterior: Posterior
) -> pd.DataFrame:
    """Return the table of people with a column `converged`. Where that is false, the intervals are NaN."""
    # Shape (person, parameter, chain, draw).
    by_person = np.moveaxis(posterior.people, (2, 3), (0, 1)).astype(float)
    converged = np.array([posterior.converged and _has_mixed(draws) for draws in by_person])
    quantiles = np.quantile(by_person, QUANTILES, axis=(2, 3)).swapaxes(0, 1)
    table = people_table(candidate, cohort, quantiles)
    for name in candidate.learner.space.free_names:
        table.loc[~converged, [f"{name}_low", f"{name}_high"]] = np.nan
    return table.assign(converged=converged)


def _has_mixed(draws: Floats) -> bool:
    """Return whether one person's draws, of shape (parameter, chain, draw), have converged in every parameter."""
    summaries = summarise({str(j): chains for j, chains in enumerate(draws)}).values()
    return all(summary["r_hat"] < _PERSON_R_HAT and summary["ess"] > _PERSON_ESS for summary in summaries)


def _population_tables(candidate: Candidate, posterior: Posterior) -> _PopulationTables:
    """Sort one model's quantities into tables by their kind."""
    table = pd.DataFrame(
        {
            "model": candidate.name,
            "parameter": quantity.parameter,
            "condition": candidate.learner.space.varied.get(quantity.parameter, ""),
            "effect": quantity.label,
            **summary,
            "above_zero": (quantity.draws > 0).mean(),
            "kind": quantity.kind,
            "converged": posterior.converged,
        }
        for quantity, summary in posterior.summaries
    )
    if not posterior.converged:
        table[["low", "high", "above_zero"]] = np.nan
    kind = table["kind"]

    sds = table[kind == "sd"].set_index("parameter")
    sds = sds[list(_SD_COLUMNS)].rename(columns=_SD_COLUMNS)
    medians = table[kind == "median"].rename(columns={"effect": "group"}).join(sds, on="parameter")
    differences = table[kind == "group"].rename(columns={"effect": "contrast"})
    effects = table[~kind.isin(["median", "sd", "group"])]
    return _PopulationTables(
        medians[["model", "parameter", "group", *_SUMMARY_COLUMNS, *sds.columns, "converged"]],
        differences[["model", "parameter", "contrast", *_SUMMARY_COLUMNS, "above_zero", "converged"]],
        effects[_EFFECT_COLUMNS],
    )
