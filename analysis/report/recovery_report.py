"""The report of a recovery study."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.comparison.finding import join
from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.sections.comparison import SENSITIVITY_CAPTION
from analysis.report.style import BLUE, GREY, draw_matrix, new_figure, panels, tidy
from analysis.studies.recovery import CONFUSED, RECOVERED, Recovery


def recovery_finding(recovery: Recovery) -> list[str]:
    confusion, weak = recovery.confusion, recovery.parameters.query("not recovered")
    hits = sum(confusion.loc[model, model] for model in confusion.index) / len(confusion)
    pairs = [f"{true} is taken for {named} ({share:.0%})" for true, named, share in recovery.confused]
    lost = [f"{model} ({', '.join(rows['parameter'])})" for model, rows in weak.groupby("model", sort=False)]
    return [
        f"BIC names the true model for {hits:.0%} of the simulated players.",
        f"Not told apart in single players: {join(pairs)}."
        if pairs
        else f"No model is taken for another in {CONFUSED:.0%} of its players.",
        f"Poorly recovered (rank correlation below {RECOVERED}): {'; '.join(lost)}."
        if lost
        else f"Every parameter that varied is recovered with a rank correlation of {RECOVERED} or more.",
    ]


def recovery_report(recovery: Recovery, subtitle: str) -> Document:
    confusion = recovery.confusion
    matrix = new_figure(3 + 0.5 * confusion.shape[1], 1.8 + 0.4 * len(confusion))
    draw_matrix(axes := matrix.subplots(), confusion, "Blues", 0, 1)
    axes.set(xlabel="Lowest BIC", ylabel="True model")
    models: list[Block] = [
        Chart(
            "confusion", matrix, "The share of each model's players for whom each model has the lowest BIC."
        ),
        Sheet(
            "confusion", confusion.rename_axis("true_model").reset_index(), "The same numbers.", shown=False
        ),
        Sheet("verdicts", recovery.verdicts, "What a report on each whole cohort would conclude."),
        Sheet(
            "sensitivity", recovery.sensitivity, f"On the players of {recovery.probed}. {SENSITIVITY_CAPTION}"
        ),
    ]
    caption = (
        "A parameter that varies little among the players correlates poorly however precise it is, "
        "so read the error too."
    )
    parameters: list[Block] = [Sheet("parameter_recovery", recovery.parameters, caption)]
    for model, rows in recovery.estimates.groupby("model", sort=False):
        parameters.append(Chart(f"recovery_{model}", _scatter(rows), f"{model}: estimated against true."))
    parameters.append(Sheet("estimates", recovery.estimates, "Every true and estimated value.", shown=False))
    return Document(
        "Recovery",
        subtitle,
        recovery_finding(recovery),
        [Section("Models", models), Section("Parameters", parameters)],
    )


def _scatter(estimates: pd.DataFrame) -> Figure:
    groups = estimates.groupby("parameter", sort=False)
    figure, all_axes = panels(len(groups), columns=5, height=2.1)
    for axes, (name, rows) in zip(all_axes, groups, strict=True):
        ends = [rows["true"].min(), rows["true"].max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.scatter(rows["true"], rows["estimated"], s=12, color=BLUE)
        if rows["estimated"].max() > 10 * ends[1] > 0 < rows["estimated"].min():
            axes.set_yscale("log")
        tidy(axes, "true", "estimated" if axes is all_axes[0] else "", name)
    return figure
