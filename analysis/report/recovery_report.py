"""The report of a recovery study."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.comparison.finding import join
from analysis.comparison.ranking import Criterion
from analysis.comparison.statistics import wilson_interval
from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.sections.comparison import SENSITIVITY_CAPTION
from analysis.report.style import BLUE, GREY, draw_matrix, new_figure, panels, tidy
from analysis.studies.recovery import CONFUSED, RECOVERED, Recovery

_CRITERIA: dict[Criterion, tuple[str, str]] = {
    "evidence": ("Held-out evidence", "most evidence"),
    "bic": ("BIC", "lowest BIC"),
}


def recovery_finding(recovery: Recovery) -> list[str]:
    parameters = recovery.parameters
    hits = recovery.verdicts["players_named"].mean()
    low, high = wilson_interval(hits * (n := recovery.fits["participant"].nunique()), n)
    confused, nested = (
        [
            f"{true} is taken for {named} ({share:.0%})"
            for true, named, share, is_nested in recovery.confused
            if is_nested == kind
        ]
        for kind in (False, True)
    )
    weak, unsure = (
        _by_model(parameters.query(rule)) for rule in ("not recovered", f"recovered and low < {RECOVERED}")
    )
    sentences = [
        f"{_CRITERIA[recovery.criterion][0]} names the true model for {hits:.0%} of the simulated players "
        f"(95% interval {low:.0%} to {high:.0%}).",
        f"Not told apart in single players: {join(confused)}."
        if confused
        else f"No model is taken for an unrelated one in {CONFUSED:.0%} of its players.",
        (f"Nested, so that one is a special case of the other: {join(nested)}." if nested else ""),
        f"Poorly recovered (rank correlation below {RECOVERED}): {weak}."
        if weak
        else f"Every parameter that varied is recovered with a rank correlation of {RECOVERED} or more.",
        (f"With so few players, these may lie below {RECOVERED} too: {unsure}." if unsure else ""),
    ]
    return list(filter(None, sentences))


def recovery_report(recovery: Recovery, subtitle: str) -> Document:
    caption = (
        "The share of each model's players that it claims, with a 95% interval; and what a report on the "
        "whole cohort would say."
    )
    models: list[Block] = [
        *_confusion(recovery, recovery.criterion, "confusion"),
        *(_confusion(recovery, "bic", "confusion_bic") if recovery.criterion != "bic" else []),
        Sheet("verdicts", recovery.verdicts, caption),
        Sheet(
            "sensitivity", recovery.sensitivity, f"On the players of {recovery.probed}. {SENSITIVITY_CAPTION}"
        ),
    ]
    caption = (
        "A parameter that varies little among the players correlates poorly however precise it is, "
        "so read the error too, and the share of estimates on a bound. The interval is the rank correlation's."
    )
    parameters: list[Block] = [Sheet("parameter_recovery", recovery.parameters, caption)]
    for model, rows in recovery.estimates.groupby("model", sort=False):
        parameters.append(
            Chart(f"recovery_{model}", estimates_figure(rows), f"{model}: estimated against true.")
        )
    parameters.append(Sheet("estimates", recovery.estimates, "Every true and estimated value.", shown=False))
    return Document(
        "Recovery",
        subtitle,
        recovery_finding(recovery),
        [Section("Models", models), Section("Parameters", parameters)],
    )


def _by_model(parameters: pd.DataFrame) -> str:
    return "; ".join(
        f"{model} ({', '.join(rows['parameter'])})" for model, rows in parameters.groupby("model", sort=False)
    )


def _confusion(recovery: Recovery, criterion: Criterion, name: str) -> list[Block]:
    shares = recovery.confusion(criterion)
    best = _CRITERIA[criterion][1]
    figure = confusion_figure(shares, best[0].upper() + best[1:])
    return [
        Chart(name, figure, f"The share of each model's players for whom each model has the {best}."),
        Sheet(name, shares.rename_axis("true_model").reset_index(), "The same numbers.", shown=False),
    ]


def confusion_figure(shares: pd.DataFrame, label: str) -> Figure:
    """A matrix of the share of each true model's players (rows) that each model claims. `label` names the columns."""
    figure = new_figure(3 + 0.45 * shares.shape[1], 1.8 + 0.35 * len(shares))
    axes = figure.subplots()
    draw_matrix(axes, shares, "Blues", 0, 1)
    axes.set(xlabel=label, ylabel="True model")
    return figure


def estimates_figure(estimates: pd.DataFrame) -> Figure:
    labels = estimates["parameter"]
    if estimates["model"].nunique() > 1:
        labels = estimates["model"] + "\n" + labels
    groups = estimates.groupby(labels, sort=False)
    figure, all_axes = panels(len(groups), columns=5, height=2.1)
    for axes, (name, rows) in zip(all_axes, groups, strict=True):
        ends = [rows["true"].min(), rows["true"].max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.scatter(rows["true"], rows["estimated"], s=12, color=BLUE)
        if rows["estimated"].max() > 10 * ends[1] > 0 < rows["estimated"].min():
            axes.set_yscale("log")
        tidy(axes, "true", "estimated" if axes is all_axes[0] else "", name)
    return figure
