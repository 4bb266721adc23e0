"""Whether each fitted model behaves as the people do."""

import numpy as np
import pandas as pd

from analysis.behaviour.curves import PEOPLE
from analysis.comparison.finding import join
from analysis.comparison.verdict import MIN_GROUP
from analysis.inquiry import Inquiry
from analysis.report.curve_plots import available, overlay, small_multiples
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.statistics import ALPHA

_N_OVERLAID = 3


def falsification_section(inquiry: Inquiry) -> Section:
    models, curves, found = inquiry.comparison.models, inquiry.curves, inquiry.falsification
    if curves.empty:
        return Section("Falsification", ["These data give no curves to test the models on."])
    if inquiry.curve_maker.can_replay:
        times = "once" if inquiry.plan.replays == 1 else f"{inquiry.plan.replays} times"
        method = (
            f"Each fitted model replayed its participant's own schedule {times}, missing the same trials."
        )
    else:
        method = (
            "These data do not say what the unchosen options would have paid, so no model can replay them. The "
            "curves are one-step-ahead predictions from the people's own past choices, which is a milder test."
        )
    best = overlay(curves, [PEOPLE, *models[:_N_OVERLAID]], inquiry.dataset.design.n_options)
    blocks: list[Block] = [
        method,
        _outcome(inquiry),
        Chart("best_models", best, "The people, and the best-ranked models."),
    ]
    for name in available(curves, ("adaptation", "switch")):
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


def winner_outcome(inquiry: Inquiry) -> str:
    """One sentence for the top of the report."""
    winner, found = inquiry.comparison.winner, inquiry.falsification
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


def _outcome(inquiry: Inquiry) -> str:
    found = inquiry.falsification
    if found.tests.empty:
        return f"The curves are not tested, as that takes at least {MIN_GROUP} participants who have them."
    rejected = [model for model in inquiry.comparison.models if found.rejected_by(model)]
    others = [model for model in inquiry.comparison.models if model not in rejected]
    parts = [
        f"Rejected by their curves: {join(rejected)}." if rejected else "No model is rejected by its curves."
    ]
    if others:
        parts.append(
            f"Not rejected: {join(others)}. That is not support; "
            "the intervals show what differences remain possible."
        )
    if rejected:
        parts.append(
            "The tests take the estimates as exact. With short sessions and many participants they can "
            "reject even a true model by a small gap, so weigh the size of each."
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
