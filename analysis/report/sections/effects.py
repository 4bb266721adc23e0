"""What changes the parameters: each effect in plain words, and a figure."""

from itertools import permutations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.comparison.finding import join
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.convergence import MAX_R_HAT, MIN_ESS
from analysis.pipeline import Results
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import BLUE, GREY, panels, tidy

_MAX_PANELS = 18


def effects_section(results: Results) -> Section:
    if results.hierarchy is None:
        too_few = (
            f"Effects of a condition are estimated over a population, which takes {MIN_GROUP} participants."
        )
        return Section("Effects", [too_few] * bool(results.dataset.design.levels))
    leading, everything = _leading_effects(results), results.hierarchy.effects.drop(columns="kind")
    blocks: list[Block] = [*effect_sentences(results)]
    if len(sound := leading[leading["converged"]]):
        caption = "Posterior medians with 95% intervals; blue ones leave out zero. None is corrected for their number."
        blocks.append(Chart("effects", _figure(sound), caption))
    units = (
        "Differences are between the population's medians, in each parameter's own units and averaged over any groups. "
        "A covariate's slope is on the probit scale of the parameter's range."
    )
    blocks += [
        Sheet("leading_effects", leading.drop(columns="kind"), units),
        Sheet(
            "all_effects",
            everything if results.plan.hierarchical else pd.DataFrame(),
            "The effects of every model.",
            folded=True,
        ),
    ]
    return Section("Effects", blocks)


def effect_sentences(results: Results) -> list[str]:
    """One for each effect of a level or a contrast, and one for each covariate or pair of groups."""
    if results.hierarchy is None:
        return []
    table, sentences = _leading_effects(results), []
    for model in (c.name for c in results.leading if c.name in results.hierarchy.unconverged):
        sentences.append(unconverged_sentence([model]))
    for (model, kind, label), rows in table[table["converged"]].groupby(
        ["model", "kind", "effect"], sort=False
    ):
        if kind in ("covariate", "group"):
            sentences.append(_over_parameters(model, kind, label, rows))
        else:
            sentences += [_single(model, kind, row) for _, row in rows.iterrows()]
            if kind == "contrast":
                sentences += _without_nuisances(results, model, label)
    return sentences


def _without_nuisances(results: Results, model: str, contrast: str) -> list[str]:
    """A contrast can hang on parameters that the studies it is compared with did not fit."""
    candidate = results.candidates[model]
    free = candidate.learner.space.free_names
    fixed = {name: value for name, value in candidate.learner.response.nuisances if name in free}
    plain = candidate.with_overrides(fixed)
    space = plain.learner.space
    pair = next((pair for pair in permutations(space.free_names, 2) if " − ".join(pair) == contrast), None)
    if not (fixed and pair and results.evidence):
        return []
    medians = space.named(space.from_probit(results.weighed(plain).means))
    difference = f"{medians[pair[0]] - medians[pair[1]]:z.2g}".replace("-", "−")
    return [
        f"Without {join(list(fixed))}, which many published models lack, that difference is about {difference}."
    ]


def unconverged_sentence(models: list[str]) -> str:
    return (
        f"The population's chains did not converge for {', '.join(models)} (R-hat under {MAX_R_HAT} and an effective "
        f"sample size over {MIN_ESS}), so no interval or effect is given. "
        "Try fixing a parameter that these data cannot measure."
    )


def _leading_effects(results: Results) -> pd.DataFrame:
    assert results.hierarchy is not None
    groups = results.hierarchy.differences.rename(columns={"contrast": "effect"}).assign(kind="group")
    table = pd.concat(
        [own for own in (results.hierarchy.effects, groups) if len(own)] or [results.hierarchy.effects]
    )
    return table[table["model"].isin([candidate.name for candidate in results.leading])].astype(
        {"converged": bool}
    )


def _is_clear(rows: pd.DataFrame | pd.Series) -> pd.Series:
    return (rows["low"] > 0) | (rows["high"] < 0)


def _interval(row: pd.Series) -> str:
    decimals = int(np.clip(1 - np.floor(np.log10(row["high"] - row["low"] + 1e-12)), 0, 6))
    median, low, high = (f"{row[end]:z.{decimals}f}".replace("-", "−") for end in ("median", "low", "high"))
    return f"{median}, 95% interval {low} to {high}"


def _single(model: str, kind: str, row: pd.Series) -> str:
    name, (one, _, other) = row["parameter"], row["effect"].partition(" − ")
    direction = ("higher" if row["median"] > 0 else "lower") if _is_clear(row) else ""
    if kind == "correlation":
        return f"In {model}, people's {name} has a {row['effect']} of {_interval(row)}."
    if kind == "interaction":
        claim = "differs" if direction else "does not clearly differ"
        return (
            f"In {model}, the effect on {name} {claim} between groups: {row['effect']} is {_interval(row)}."
        )
    if kind == "contrast":
        claim = (
            f"{one} is {direction} than {other}" if direction else f"{one} and {other} do not clearly differ"
        )
    else:
        claim = (
            f"{name} is {direction} in {one} than in {other}"
            if direction
            else f"{name} does not clearly differ between {one} and {other}"
        )
    return f"In {model}, {claim} (difference {_interval(row)})."


def _over_parameters(model: str, kind: str, label: str, rows: pd.DataFrame) -> str:
    subject = f"between the groups ({label})" if kind == "group" else f"with {label}"
    clear = [
        f"{row['parameter']} {'rises' if row['median'] > 0 else 'falls'} ({_interval(row)})"
        for _, row in rows[_is_clear(rows)].iterrows()
    ]
    if not clear:
        return (
            f"In {model}, no parameter clearly changes {subject}; the intervals show what remains possible."
        )
    others = (
        f" No other of the {len(rows)} parameters clearly does, and this is not corrected for their number."
        * (len(clear) < len(rows))
    )
    return f"In {model}, {subject}{' and on the probit scale' * (kind == 'covariate')}, {'; '.join(clear)}.{others}"


def _figure(table: pd.DataFrame) -> Figure:
    """A panel for each parameter's own units, and one for each scale that parameters share."""
    shared = table["kind"].isin(["covariate", "correlation"])
    table = table.assign(
        panel=table["model"] + ": " + table["effect"].where(shared, table["parameter"]),
        label=table["parameter"].where(shared, table["effect"].str.replace(" × ", "\n× ")),
    )
    groups = list(table.groupby("panel", sort=False))[:_MAX_PANELS]
    figure, all_axes = panels(
        len(groups), columns=2, height=0.9 + 0.32 * max(len(rows) for _, rows in groups)
    )
    for axes, (title, rows) in zip(all_axes, groups, strict=True):
        places, colours = np.arange(len(rows)), [BLUE if clear else GREY for clear in _is_clear(rows)]
        axes.hlines(places, rows["low"], rows["high"], colors=colours)
        axes.scatter(rows["median"], places, c=colours, zorder=3)
        axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
        axes.set_yticks(places, rows["label"])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        tidy(axes, title=title)
    return figure
