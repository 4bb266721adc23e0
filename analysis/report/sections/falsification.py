"""Whether each fitted model behaves as the people do."""

import numpy as np
import pandas as pd

from analysis.behaviour.curves import LAG_CURVES, PEOPLE
from analysis.behaviour.twins import needs_twins
from analysis.comparison.finding import join
from analysis.comparison.statistics import ALPHA
from analysis.fitting.cohort import MIN_GROUP
from analysis.pipeline import Results
from analysis.report.curve_plots import MAIN_CURVES, available, overlay, small_multiples
from analysis.report.document import Block, Chart, Section, Sheet

_N_OVERLAID = 3


def falsification_section(results: Results) -> Section:
    models, curves, found = results.comparison.models, results.curves, results.falsification
    if curves.empty:
        return Section("Falsification", ["These data give no curves to test the models on."])
    if results.curve_maker.can_replay:
        times = "once" if results.plan.replays == 1 else f"{results.plan.replays} times"
        method = f"Each fitted model replayed its participant's own schedule {times}, with the same offers and misses."
    else:
        method = (
            "These data do not say what the unchosen options would have paid, so no model can replay them. The "
            "curves are one-step-ahead predictions from the people's own past choices, which is a milder test."
        )
    if needs_twins(results.curve_maker):
        method += (
            " Each gap is tested against that of a simulated twin, who played the same trials by the "
            "fitted model and was then refitted."
        )
    sources = [PEOPLE, *models[:_N_OVERLAID]]
    best = overlay(curves, sources, results.curve_maker.chance)
    blocks: list[Block] = [
        method,
        _outcome(results),
        Chart("best_models", best, "The people, and the best-ranked models."),
    ]
    if available(curves, LAG_CURVES):
        caption = "Their regressions on past rewards and choices. These are shown, but not tested."
        blocks.append(Chart("best_models_lags", overlay(curves, sources, names=LAG_CURVES), caption))
    for name in available(curves, MAIN_CURVES):
        caption = f"Each model's {name} curve (blue) over the people's (black)."
        caption += " ▾: they differ there (Holm-corrected)." * (not found.points.empty)
        blocks.append(
            Chart(f"{name}_by_model", small_multiples(curves, name, models, found.points, ALPHA), caption)
        )
    blocks += [
        *_anova_sheets(found.tests),
        Sheet("falsification_points", found.points, "The tests at each point.", shown=False),
        Sheet("curves", curves, "Every curve of every participant and model.", shown=False),
    ]
    return Section("Falsification", blocks)


def winner_outcome(results: Results) -> str:
    """One sentence for the top of the report."""
    winner, found = results.comparison.winner, results.falsification
    if not found.was_tested(winner):
        return ""
    if failed := found.rejected_by(winner):
        names = join([f"“{name}”" for name in failed])
        points = found.points[(found.points["model"] == winner) & found.points["curve"].isin(failed)]
        gap = 100 * np.average(points["difference"].abs().fillna(0), weights=points["n"])
        return (
            f"Even so, as fitted, {winner} departs from the people on the {names} curve{'s' * (len(failed) > 1)}, "
            f"by {gap:.1f} percentage points on average."
        )
    return (
        f"No departure of {winner} from the people's curves was detected, "
        "which does not show that it is the true model."
    )


def _outcome(results: Results) -> str:
    found = results.falsification
    if found.tests.empty:
        return f"The curves are not tested, as that takes at least {MIN_GROUP} participants who have them."
    rejected = [model for model in results.comparison.models if found.rejected_by(model)]
    others = [model for model in results.comparison.models if model not in rejected]
    parts = [
        f"Rejected by their curves: {join(rejected)}." if rejected else "No model is rejected by its curves."
    ]
    if others:
        parts.append(
            f"Not rejected: {join(others)}. That is not support; "
            "the intervals show what differences remain possible."
        )
    return " ".join(parts)


def _anova_sheets(tests: pd.DataFrame) -> list[Sheet]:
    if tests.empty:
        return []
    level = tests.loc[:, :"d_high"]
    shape = tests[["model", "curve", *tests.loc[:, "f":].columns]]
    captions = (
        "Model minus people, averaged over the curve: the ANOVA's main effect, as a paired t-test.",
        "Their difference in shape: the ANOVA's interaction, Greenhouse-Geisser corrected. A model's "
        "p-values in both tables are Holm-corrected together, and either can reject it.",
    )
    folded = len(tests) > 12
    return [
        Sheet("falsification_level", level, captions[0], folded),
        Sheet("falsification_shape", shape, captions[1], folded),
    ]
