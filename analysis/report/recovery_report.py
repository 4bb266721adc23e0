"""The report of a recovery study: whether simulated players' models and parameters came back."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.comparison.finding import join_names
from analysis.comparison.ranking import Criterion
from analysis.comparison.statistics import wilson_interval
from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.sections.comparison import SENSITIVITY_CAPTION
from analysis.report.style import BLUE, GREY, draw_matrix, new_figure, panels, tidy
from analysis.studies.recovery import MIN_CONFUSED_SHARE, MIN_RECOVERY_RHO, Recovery

_CRITERION_NAMES: dict[Criterion, str] = {"evidence": "Held-out evidence", "bic": "BIC"}
_BEST_SCORES: dict[Criterion, str] = {"evidence": "most evidence", "bic": "lowest BIC"}
_MAX_LINEAR_OVERSHOOT = 10  # times the largest true value; an estimate beyond it calls for a logarithmic axis


def recovery_report(recovery: Recovery, subtitle: str) -> Document:
    """Build the report of a recovery study, with a section on the models and one on their parameters."""
    return Document(
        title="Recovery",
        subtitle=subtitle,
        lead=recovery_finding(recovery),
        sections=[_models_section(recovery), _parameters_section(recovery)],
    )


def recovery_finding(recovery: Recovery) -> list[str]:
    """The sentences that open the report: which models come back, and which parameters."""
    return [*_model_sentences(recovery), *_parameter_sentences(recovery.parameters)]


def _model_sentences(recovery: Recovery) -> list[str]:
    """How often the true model is named, and which models are taken for others."""
    share_named = recovery.verdicts["players_named"].mean()
    n_players = recovery.fits["participant"].nunique()
    low, high = wilson_interval(share_named * n_players, n_players)
    sentences = [
        f"{_CRITERION_NAMES[recovery.criterion]} names the true model for {share_named:.0%} of the simulated players "
        f"(95% interval {low:.0%} to {high:.0%})."
    ]
    unrelated = []
    nested = []
    for true, named, share, is_nested in recovery.confused:
        confusion = f"{true} is taken for {named} ({share:.0%})"
        if is_nested:
            nested.append(confusion)
        else:
            unrelated.append(confusion)
    if unrelated:
        sentences.append(f"Not told apart in single players: {join_names(unrelated)}.")
    else:
        sentences.append(
            f"No model is taken for an unrelated one in {MIN_CONFUSED_SHARE:.0%} of its players."
        )
    if nested:
        sentences.append(f"Nested, so that one is a special case of the other: {join_names(nested)}.")
    return sentences


def _parameter_sentences(parameters: pd.DataFrame) -> list[str]:
    """Which rows of `Recovery.parameters` are poorly recovered, and which may be, given their intervals."""
    poor = _list_by_model(parameters.query("not recovered"))
    uncertain = _list_by_model(parameters.query(f"recovered and low < {MIN_RECOVERY_RHO}"))
    if poor:
        sentences = [f"Poorly recovered (rank correlation below {MIN_RECOVERY_RHO}): {poor}."]
    else:
        sentences = [
            f"Every parameter that varied is recovered with a rank correlation of {MIN_RECOVERY_RHO} or more."
        ]
    if uncertain:
        sentences.append(f"With so few players, these may lie below {MIN_RECOVERY_RHO} too: {uncertain}.")
    return sentences


def _list_by_model(parameters: pd.DataFrame) -> str:
    """Name a table's parameters, as in "rl (beta, lapse); nrl (beta)"."""
    by_model = parameters.groupby("model", sort=False)
    return "; ".join(f"{model} ({', '.join(rows['parameter'])})" for model, rows in by_model)


def _models_section(recovery: Recovery) -> Section:
    blocks = _confusion_blocks(recovery, recovery.criterion, "confusion")
    if recovery.criterion != "bic":
        blocks += _confusion_blocks(recovery, "bic", "confusion_bic")
    caption = (
        "The share of each model's players that it claims, with a 95% interval; and what a report on the "
        "whole cohort would say."
    )
    blocks.append(Sheet("verdicts", recovery.verdicts, caption))
    caption = f"On the players of {recovery.sensitivity_model}. {SENSITIVITY_CAPTION}"
    blocks.append(Sheet("sensitivity", recovery.sensitivity, caption))
    return Section("Models", blocks)


def _parameters_section(recovery: Recovery) -> Section:
    caption = (
        "A parameter that varies little among the players correlates poorly however precise it is, "
        "so read the error too, and the share of estimates on a bound. The interval is the rank correlation's."
    )
    blocks: list[Block] = [Sheet("parameter_recovery", recovery.parameters, caption)]
    for model, rows in recovery.estimates.groupby("model", sort=False):
        blocks.append(Chart(f"recovery_{model}", estimates_figure(rows), f"{model}: estimated against true."))
    blocks.append(Sheet("estimates", recovery.estimates, "Every true and estimated value.", shown=False))
    return Section("Parameters", blocks)


def _confusion_blocks(recovery: Recovery, criterion: Criterion, name: str) -> list[Block]:
    """The confusion matrix under one criterion, as a figure and as a table, whose files both take this `name`."""
    shares = recovery.confusion(criterion)
    best_score = _BEST_SCORES[criterion]
    figure = confusion_figure(shares, best_score[0].upper() + best_score[1:])
    return [
        Chart(name, figure, f"The share of each model's players for whom each model has the {best_score}."),
        Sheet(name, shares.rename_axis("true_model").reset_index(), "The same numbers.", shown=False),
    ]


def confusion_figure(shares: pd.DataFrame, label: str) -> Figure:
    """Draw the share of each true model's players (rows) that each model (columns, under this `label`) claims."""
    n_true_models, n_fitted_models = shares.shape
    figure = new_figure(3 + 0.45 * n_fitted_models, 1.8 + 0.35 * n_true_models)
    axes = figure.subplots()
    draw_matrix(axes, shares, "Blues", low=0, high=1)
    axes.set(xlabel=label, ylabel="True model")
    return figure


def estimates_figure(estimates: pd.DataFrame) -> Figure:
    """Draw estimates against the true values, with a panel for each model's parameter and a line of equality."""
    titles = estimates["parameter"]
    if estimates["model"].nunique() > 1:
        titles = estimates["model"] + "\n" + titles
    by_parameter = estimates.groupby(titles, sort=False)
    figure, all_axes = panels(len(by_parameter), columns=5, height=2.1)
    for axes, (name, rows) in zip(all_axes, by_parameter, strict=True):
        true = rows["true"]
        estimated = rows["estimated"]
        ends = [true.min(), true.max()]
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.scatter(true, estimated, s=12, color=BLUE)
        suits_log_scale = true.max() > 0 and estimated.min() > 0
        if suits_log_scale and estimated.max() > _MAX_LINEAR_OVERSHOOT * true.max():
            axes.set_yscale("log")
        tidy(axes, "true", "estimated" if axes is all_axes[0] else "", name)
    return figure
