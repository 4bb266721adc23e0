"""Whether each fitted model behaves as the people do."""

import numpy as np
import pandas as pd

from analysis.behaviour.curves import LAG_CURVES, PEOPLE, in_condition
from analysis.behaviour.twins import needs_twins
from analysis.comparison.finding import join_names
from analysis.comparison.statistics import ALPHA
from analysis.data.imputation import HOW_IMPUTED, has_best_option
from analysis.data.playable import follows_criterion
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.predictors import MAX_GROUPS
from analysis.pipeline import Results
from analysis.report.curve_plots import (
    MAIN_CURVES,
    available_curves,
    by_model_figure,
    line_of,
    overlay_figure,
    split_curves_figure,
    thin_caption,
)
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.response_plots import times_figure, transfer_figure, transfer_shares
from neig_common.errors import plural

_N_OVERLAID = 3  # the best-ranked models that are drawn over the people
_MAX_NAMED = 6  # rejected models; any more are only counted
_BANDS = "Bands are ± one standard error."


def falsification_section(results: Results) -> Section:
    """Build the section that sets each model's curves against the people's, and says which models they reject."""
    models = results.comparison.models
    curves = results.curves
    falsification = results.falsification
    if curves.empty:
        return Section("Falsification", ["These data give no curves to test the models on."])
    blocks: list[Block] = [
        f"{_method_text(results)} {_outcome_text(results)}",
        _best_models_chart(results),
        *_group_charts(results),
        *_condition_charts(results),
        *_time_charts(results),
        *_transfer_blocks(results),
        *_anova_sheets(falsification.tests),
    ]
    for name in available_curves(curves, MAIN_CURVES):
        figure = by_model_figure(curves, name, models, falsification.points, ALPHA)
        blocks.append(Chart(f"{name}_by_model", figure, f"Every model's {name} curve.", shown=False))
    blocks += [
        Sheet("falsification_points", falsification.points, "The tests at each point.", shown=False),
        Sheet("curves", curves, "Each participant's curves.", shown=False),
    ]
    return Section("Falsification", blocks)


def winner_outcome(results: Results) -> str:
    """A sentence for the top of the report, on whether the winner's curves reject it; empty if it was not tested."""
    winner = results.comparison.winner
    falsification = results.falsification
    if not falsification.was_tested(winner):
        return ""
    failed = falsification.rejected_by(winner)
    if not failed:
        return (
            f"No departure of {winner} from the people's curves was detected, "
            "which does not show that it is the true model."
        )
    names = join_names([f"“{name}”" for name in failed])
    points = falsification.points
    points = points[(points["model"] == winner) & points["curve"].isin(failed)]
    gap = 100 * np.average(points["difference"].abs().fillna(0), weights=points["n"])
    return (
        f"Even so, as fitted, {winner} departs from the people on the {names} {plural(len(failed), 'curve')}, "
        f"by {gap:.1f} percentage points on average."
    )


def _method_text(results: Results) -> str:
    """How the models' curves were made, and whether twins corrected their tests."""
    text = _replay_text(results) if results.curve_maker.can_replay else _prediction_text(results)
    if needs_twins(results.curve_maker):
        text += " Each gap is tested against that of a simulated twin, who was refitted in turn."
    return text


def _replay_text(results: Results) -> str:
    """What the models played, and how many times."""
    how_often = "once" if results.plan.replays == 1 else f"{results.plan.replays} times"
    if results.curve_maker.whole_schedules:
        return (
            f"Each fitted model played a new schedule of the task {how_often}. It met the criterion by its own "
            "choices, so its episodes were not the participant's."
        )
    text = f"Each fitted model replayed its participant's own trials {how_often}."
    if results.curve_maker.is_imputed:
        text += f" {HOW_IMPUTED}"
    return text


def _prediction_text(results: Results) -> str:
    """Why the models could not replay these data, and so predicted one step ahead."""
    if follows_criterion(results.included):
        reason = (
            "These trials followed a criterion, and no whole schedule can stand in for them, since their task, some "
            "of its parts or a column of the models is lacking."
        )
    elif has_best_option(results.included):
        reason = (
            "These data do not say what the unchosen options would have paid, and the rewards change too much over "
            "time, or between people, to be imputed."
        )
    else:
        reason = "These data do not say what the unchosen options would have paid, and do not name the best."
    return (
        f"{reason} So the curves of choices are one-step-ahead predictions from the people's own past, "
        "which is a milder test."
    )


def _outcome_text(results: Results) -> str:
    """Which models the curves reject, and which they do not."""
    falsification = results.falsification
    if falsification.tests.empty:
        return f"The curves are not tested, as that takes at least {MIN_GROUP} participants who have them."
    rejected = [model for model in results.comparison.models if falsification.rejected_by(model)]
    not_rejected = [model for model in results.comparison.models if model not in rejected]
    if not not_rejected:
        return "Every model is rejected by its curves."
    if not rejected:
        return "No model is rejected by its curves. That is not support."
    named = join_names(rejected) if len(rejected) <= _MAX_NAMED else f"the other {len(rejected)}"
    return (
        f"Not rejected by their curves, which is not support: {join_names(not_rejected)}. Rejected: {named}."
    )


def _best_models_chart(results: Results) -> Chart:
    """The people's main curves and lags, with those of the best-ranked models over them."""
    curves = results.curves
    sources = [PEOPLE, *results.comparison.models[:_N_OVERLAID]]
    figure = overlay_figure(curves, sources, results.curve_maker.chance, [*MAIN_CURVES, *LAG_CURVES])
    caption = "The people and the best-ranked models"
    if len(results.included.participants) > 1:
        caption += ", ± one standard error"
    caption += ". A dotted line is chance."
    if available_curves(curves, LAG_CURVES):
        caption += (
            " Lags are the weights of past rewards and choices in a logistic regression, and are not tested."
        )
    caption += thin_caption(curves[(curves["source"] == PEOPLE) & curves["curve"].isin(MAIN_CURVES)])
    return Chart("best_models", figure, caption)


def _group_charts(results: Results) -> list[Chart]:
    """One figure of the people against the winner in each group; none unless there are 2 to `MAX_GROUPS` groups."""
    curves = results.curves
    winner = results.comparison.winner
    groups = curves["participant"].map(results.included.groups)
    curves_by_group = dict(iter(curves.groupby(groups)))
    names = available_curves(curves, MAIN_CURVES)
    if not names or not 2 <= len(curves_by_group) <= MAX_GROUPS:
        return []
    lines = {}
    for name in names:
        lines[name] = [
            (line_of(rows, PEOPLE, name, label=group or "no group"), line_of(rows, winner, name))
            for group, rows in curves_by_group.items()
        ]
    figure = split_curves_figure(lines, results.curve_maker.chance, legend_title="group")
    return [Chart("by_group", figure, f"By group. {_BANDS}")]


def _condition_charts(results: Results) -> list[Chart]:
    """For each column of conditions, a figure of the people against the winner at each of its levels."""
    curves = results.curves
    winner = results.comparison.winner
    charts = []
    for number, (column, levels) in enumerate(results.curve_maker.conditions.items(), 1):
        lines = {}
        for name in available_curves(curves, MAIN_CURVES):
            pairs = []
            for level in levels:
                curve = in_condition(name, column, level)
                pairs.append((line_of(curves, PEOPLE, curve, label=level), line_of(curves, winner, curve)))
            lines[name] = pairs
        if lines:
            figure = split_curves_figure(lines, results.curve_maker.chance, legend_title=column)
            file_name = "by_condition" if number == 1 else f"by_condition_{number}"
            charts.append(Chart(file_name, figure, f"By {column}. {_BANDS}"))
    return charts


def _time_charts(results: Results) -> list[Chart]:
    """One figure of the people's reaction times against the winner's; none unless times were fitted."""
    if not results.dataset.is_timed:
        return []
    winner = results.comparison.winner
    caption = f"Times are geometric means of each person's quantiles. {_BANDS} These are not tested."
    if not results.curve_maker.can_replay:
        caption += " They come from replays on roughly imputed rewards."
    figure = times_figure(results.curves, winner, results.curve_maker.progress)
    return [Chart("times", figure, caption)]


def _transfer_blocks(results: Results) -> list[Block]:
    """The figure and the table of the choices at transfer; nothing if there are no curves of those."""
    shares = transfer_shares(results.curves)
    if shares.empty:
        return []
    chance = 1 / np.mean(results.dataset.design.transfer_sizes)
    caption = (
        "Transfer: how often each symbol was chosen when on offer. Bars are the people, ± one standard error, and "
        "dots each model, in the order of the ranking. These are not tested."
    )
    return [
        Chart("transfer", transfer_figure(shares, results.comparison.models, float(chance)), caption),
        Sheet("transfer", shares, "The shares at transfer.", shown=False),
    ]


def _anova_sheets(tests: pd.DataFrame) -> list[Sheet]:
    """`Falsification.tests` as three tables: the whole, the tests of the curves' height, and those of their shape."""
    if tests.empty:
        return []
    level = tests.loc[:, :"d_high"]
    shape = tests[["model", "curve", *tests.loc[:, "f":].columns]]
    summary = tests[["model", "curve", "n", "difference", "low", "high", "p_level", "p_shape", "rejected"]]
    caption = "Model minus people on each curve, with Holm-corrected tests of its level and of its shape."
    return [
        Sheet("falsification", tests, caption, folded=True, excerpt=summary),
        Sheet("falsification_level", level, "The ANOVA's main effects.", shown=False),
        Sheet("falsification_shape", shape, "Its interactions, with ε and η².", shown=False),
    ]
