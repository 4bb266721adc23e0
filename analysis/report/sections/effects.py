"""What changes the parameters: each effect in plain words, and in a figure."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from analysis.comparison.finding import join_names
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.convergence import MAX_R_HAT, MIN_ESS
from analysis.fitting.population.effects import find_contrast
from analysis.fitting.population.predictors import covariate_columns, covariate_values
from analysis.models.candidate import Candidate
from analysis.pipeline import Results
from analysis.report.cells import format_number
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.effect_plots import Pairing, PooledFit, covariate_figure, groups_figure, paired_figure

_SHRINKAGE_NOTE = (
    "The people's points come from a population that is blind to groups, covariates and conditions. That draws them "
    "toward everyone's, so they understate such effects."
)
_MAX_DECIMALS = 6  # of an effect in a sentence


def effects_section(results: Results) -> Section:
    """Build the section on how conditions, groups and covariates change the parameters, and on any contrasts.

    Its sentences and figures are about the `Results.leading` models. It needs a hierarchical fit.
    """
    hierarchy = results.hierarchy
    if hierarchy is None:
        too_few = (
            f"Effects of a condition are estimated over a population, which takes {MIN_GROUP} participants."
        )
        return Section("Effects", [too_few] if results.dataset.design.levels else [])

    pooled_charts: list[Chart] = []
    contrast_charts: list[Chart] = []
    for candidate in results.leading_models:
        if candidate.name not in hierarchy.unconverged:
            pooled = PooledFit.of(hierarchy, candidate, results.included.groups)
            pooled_charts += _pooled_charts(results, candidate.name, pooled)
            contrast_charts += _contrast_charts(results, candidate.name, pooled)

    blocks: list[Block] = [*effect_sentences(results)]
    if pooled_charts:
        blocks += [*pooled_charts, _SHRINKAGE_NOTE]
    blocks += contrast_charts
    caption = (
        "The effects, uncorrected for their number. Differences are between the population's medians, in each "
        "parameter's own units and averaged over any groups. A covariate's slope is on the probit scale of its range."
    )
    blocks.append(
        Sheet("leading_effects", _leading_effects(results).drop(columns="kind"), caption, folded=True)
    )
    if results.plan.hierarchical:
        all_effects = hierarchy.effects.drop(columns="kind")
        blocks.append(Sheet("all_effects", all_effects, "The effects of every model.", shown=False))
    return Section("Effects", blocks)


def effect_sentences(results: Results) -> list[str]:
    """State the effects in the leading models, in plain words; nothing if there is no hierarchical fit.

    Each effect of a level, and each contrast, has a sentence. A covariate or a pair of groups has one for all the
    parameters together. A model whose chains did not converge has only a sentence that says so.
    """
    if results.hierarchy is None:
        return []
    sentences = [
        unconverged_sentence([candidate.name])
        for candidate in results.leading_models
        if candidate.name in results.hierarchy.unconverged
    ]
    effects = _leading_effects(results)
    converged = effects[effects["converged"]]
    for (model, kind, label), rows in converged.groupby(["model", "kind", "effect"], sort=False):
        if kind in ("covariate", "group"):
            sentences.append(_between_people_sentence(model, kind, label, rows))
        else:
            sentences += [_single_effect_sentence(model, kind, row) for _, row in rows.iterrows()]
            if kind == "contrast":
                sentences += _contrast_without_nuisances(results, results.candidates[model], label)
    return sentences


def unconverged_sentence(models: list[str]) -> str:
    """Say that the chains of these models' populations did not converge, and what to try."""
    return (
        f"The population's chains did not converge for {', '.join(models)} (R-hat under {MAX_R_HAT} and an effective "
        f"sample size over {MIN_ESS}), so no interval or effect is given. "
        "Try fixing a parameter that these data cannot measure."
    )


def _pooled_charts(results: Results, model: str, pooled: PooledFit) -> Iterator[Chart]:
    """Yield one model's figures of conditions, groups and covariates, whose points are pooled estimates."""
    space = pooled.space
    pairings = []
    for parameter, column in space.varied.items():
        levels = {f"{parameter}[{level}]": level for level in space.levels[column]}
        free_levels = {name: level for name, level in levels.items() if name in space.free_names}
        if len(free_levels) > 1:
            pairings.append(Pairing(free_levels, x_label=column, y_label=parameter, estimates=pooled.people))
    if pairings:
        caption = f"Within people, in {model}: a thin line for each, and the population's medians with 95% intervals."
        yield Chart(f"within_{model}", paired_figure(pooled, pairings), caption)

    if len(pooled.groups) > 1:
        caption = f"Between groups, in {model}: the people, and each group's median with its 95% interval."
        yield Chart(f"groups_{model}", groups_figure(pooled), caption)

    number = 0
    for covariate in dict.fromkeys(results.plan.covariates):
        values = covariate_values(results.included, covariate)
        for effect, predictor in covariate_columns(results.included, covariate).items():
            number += 1
            figure = covariate_figure(pooled, effect, predictor, values)
            caption = f"With {values.name}, in {model}: the people, and the median with its 95% band."
            yield Chart(f"covariate_{number}_{model}", figure, caption)


def _contrast_charts(results: Results, model: str, pooled: PooledFit) -> list[Chart]:
    """One figure of all the contrasts whose parameters this model has; none if there are no such contrasts."""
    # No population is blind to a contrast, so pooled estimates would all lean its way.
    separate_fits = results.fits[results.fits["model"] == model].set_index("participant")
    pairings = []
    for contrast in results.plan.contrasts:
        if pair := find_contrast(contrast, pooled.space.free_names):
            labels = {name: name for name in pair}
            pairings.append(Pairing(labels, x_label="", y_label="Estimate", estimates=separate_fits))
    if not pairings:
        return []
    caption = (
        f"In {model}: each person's separate estimates, and the population's medians with 95% intervals."
    )
    return [Chart(f"contrast_{model}", paired_figure(pooled, pairings), caption)]


def _leading_effects(results: Results) -> pd.DataFrame:
    """A row for each effect in the leading models. Differences between groups are among them, of the kind "group"."""
    hierarchy = results.hierarchy
    assert hierarchy is not None
    differences = hierarchy.differences.rename(columns={"contrast": "effect"}).assign(
        kind="group", condition=""
    )
    tables = [table for table in (hierarchy.effects, differences) if len(table)]
    effects = pd.concat(tables) if tables else hierarchy.effects
    leading = [candidate.name for candidate in results.leading_models]
    return effects[effects["model"].isin(leading)].astype({"converged": bool})


def _contrast_without_nuisances(results: Results, candidate: Candidate, contrast: str) -> list[str]:
    """A sentence on a contrast's size once the model is refitted without its response's nuisance parameters.

    A contrast can hang on parameters that the studies it is compared with did not fit. There is no sentence if no
    nuisance is free, if the contrast is of a nuisance itself, or if the evidence was not computed.
    """
    free_names = candidate.learner.space.free_names
    fixed = {name: value for name, value in candidate.learner.response.nuisances if name in free_names}
    reduced = candidate.with_overrides(fixed)
    space = reduced.learner.space
    pairs = [pair for pair in permutations(space.free_names, 2) if " − ".join(pair) == contrast]
    if not (fixed and pairs and results.evidence):
        return []
    first, second = pairs[0]
    medians = space.named(space.from_probit(results.evidence_of(reduced).means))
    difference = format_number(medians[first] - medians[second], ".2g")
    return [
        f"Without {join_names(list(fixed))}, which many published models lack, that difference is about {difference}."
    ]


def _excludes_zero(effects: pd.DataFrame | pd.Series) -> pd.Series:
    """Whether the 95% interval of each effect in a table, or of one row, lies wholly on one side of 0."""
    return (effects["low"] > 0) | (effects["high"] < 0)


def _format_interval(row: pd.Series) -> str:
    """An effect's median and 95% interval, with enough decimals for two digits of the interval's width."""
    width = row["high"] - row["low"] + 1e-12  # so that a width of 0 has a logarithm
    decimals = int(np.clip(1 - np.floor(np.log10(width)), 0, _MAX_DECIMALS))
    median, low, high = (format_number(row[column], f".{decimals}f") for column in ("median", "low", "high"))
    return f"{median}, 95% interval {low} to {high}"


def _single_effect_sentence(model: str, kind: str, row: pd.Series) -> str:
    """State one row of the effects: a correlation, an interaction, a contrast or a difference between two levels."""
    name = row["parameter"]
    condition = row["condition"]
    effect = row["effect"]
    interval = _format_interval(row)
    is_clear = bool(_excludes_zero(row))
    if kind == "correlation":
        levels = effect.removeprefix("correlation of ")
        return f"In {model}, people's {name} correlates between {condition} = {levels} at {interval}."
    if kind == "interaction":
        subject = f"the effect of {condition} on {name}" if condition else f"the difference {name}"
        claim = "differs" if is_clear else "does not clearly differ"
        return f"In {model}, {subject} {claim} between groups: {effect} is {interval}."

    first, _, second = effect.partition(" − ")
    direction = "higher" if row["median"] > 0 else "lower"
    if kind == "contrast" and is_clear:
        claim = f"{first} is {direction} than {second}"
    elif kind == "contrast":
        claim = f"{first} and {second} do not clearly differ"
    elif is_clear:
        claim = f"{name} is {direction} with {condition} = {first} than with {condition} = {second}"
    else:
        claim = f"{name} does not clearly differ between {condition} = {first} and {condition} = {second}"
    return f"In {model}, {claim} (difference {interval})."


def _between_people_sentence(model: str, kind: str, label: str, rows: pd.DataFrame) -> str:
    """State which parameters change with one covariate, or between one pair of groups. Each has one of the `rows`."""
    subject = f"between the groups ({label})" if kind == "group" else f"with {label}"
    changes = []
    for _, row in rows[_excludes_zero(rows)].iterrows():
        direction = "rises" if row["median"] > 0 else "falls"
        changes.append(f"{row['parameter']} {direction} ({_format_interval(row)})")
    if not changes:
        return (
            f"In {model}, no parameter clearly changes {subject}; the intervals show what remains possible."
        )
    if kind == "covariate":
        subject += " and on the probit scale"
    text = f"In {model}, {subject}, {'; '.join(changes)}."
    if len(changes) < len(rows):
        text += f" No other of the {len(rows)} parameters clearly does, and this is not corrected for their number."
    return text
