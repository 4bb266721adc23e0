"""The ranking of the models, by held-out evidence or by BIC."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.comparison.finding import join_names
from analysis.comparison.ranking import Comparison
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.evidence.cross_validation import MAX_PARETO_K
from analysis.pipeline import Results
from analysis.report.cells import format_number
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import BLUE, GREY, SKY, panels, tidy

_MAX_UNFOLDED_MODELS = 6  # a longer ranking starts closed
SENSITIVITY_CAPTION = (
    "Mean BIC above the best model's, if the hidden-state learners started with another prior_weight, or "
    "spread the credit for a reward by belief. The thesis fixes neither."
)


def comparison_section(results: Results) -> Section:
    """Build the section that ranks the models, tests the winner against each rival, and says what each model is."""
    comparison = results.comparison
    blocks: list[Block] = [
        f"{_evidence_text(results)} {_baseline_text(results)}".strip(),
        _ranking_chart(results),
        _ranking_sheet(comparison),
    ]
    if _is_group(comparison):
        blocks += _group_sheets(comparison)
    blocks += [
        Sheet("sensitivity", results.sensitivity, SENSITIVITY_CAPTION),
        Sheet("models", _models_table(results), "What each model is.", folded=True),
    ]
    return Section("Comparison", blocks)


def ranking_figure(comparison: Comparison, baseline: float | None = None) -> Figure:
    """Draw how far each model trails the best and, for a group, the results of random-effects selection.

    Parameters
    ----------
    comparison
        The ranked models.
    baseline
        How far players who ignore the rewards trail the winner, in nats a person. It is drawn as a dashed line.
    """
    n_panels = 2 if _is_group(comparison) else 1
    figure, all_axes = panels(n_panels, columns=2, height=0.8 + 0.2 * len(comparison.ranking), share=True)
    _draw_gaps(all_axes[0], comparison, baseline)
    if _is_group(comparison):
        _draw_random_effects(all_axes[1], comparison.ranking)
    return figure


def _is_group(comparison: Comparison) -> bool:
    """Whether there are enough participants for tests across them."""
    return comparison.n_participants >= MIN_GROUP


def _criterion_name(comparison: Comparison) -> str:
    return "BIC" if comparison.criterion == "bic" else "the evidence"


def _evidence_text(results: Results) -> str:
    """What the evidence is, and how precisely it was computed; empty if the models are ranked by BIC."""
    if results.comparison.criterion == "bic":
        return ""
    winner = results.comparison.winner
    # The participants' errors are taken as independent, so their squares add.
    errors = results.fits.groupby("model")["log_evidence_error"].agg(np.linalg.norm)
    text = (
        "The evidence says how well a model predicts each person's answers, knowing only how the other people's "
        f"parameters are spread. The Monte Carlo error of its sum is {errors[winner]:.1f} nats for "
        f"{winner}, and at most {errors.max():.1f}: a model that trails far is weighed only roughly."
    )
    n_doubtful = (results.fits["pareto_k"] > MAX_PARETO_K).sum()
    if n_doubtful:
        share = f"{n_doubtful} of {len(results.fits)}"
        text += f" In {share} fits Pareto k is over {MAX_PARETO_K}, so the error may be greater."
    return text


def _baseline_text(results: Results) -> str:
    """How far the winner leads players who ignore the rewards; empty if that was not measured."""
    lead = results.learning.lead
    if lead is None:
        return ""
    mean, low, high = (format_number(value, ".1f") for value in (lead.mean, lead.low, lead.high))
    return (
        "The baseline is a population of players who ignore the rewards, but like some options and repeat or "
        f"alternate. The evidence of {results.comparison.winner} exceeds theirs by {mean} nats a person "
        f"(95% interval {low} to {high})."
    )


def _ranking_chart(results: Results) -> Chart:
    comparison = results.comparison
    lead = results.learning.lead
    baseline = lead.mean if lead and comparison.criterion == "evidence" else None
    caption = "Further left is better. Blue marks the winner and any rival that it does not beat."
    if baseline is not None:
        caption += " The dashed line is the baseline."
    if _is_group(comparison):
        risk = "below 0.001" if comparison.omnibus_risk < 0.001 else f"{comparison.omnibus_risk:.3f}"
        caption += (
            " Bars span 95% intervals of the paired difference. The probability that all models are equally common "
            f"(the omnibus risk) is {risk}."
        )
    return Chart("ranking", ranking_figure(comparison, baseline), caption)


def _ranking_sheet(comparison: Comparison) -> Sheet:
    ranking = comparison.ranking
    if not _is_group(comparison):
        ranking = ranking.loc[:, :"best_for"]  # the later columns are those of random-effects selection
    caption = (
        "Means over participants. “Best for” counts those whom the model fits best, "
        f"by {_criterion_name(comparison)}."
    )
    if comparison.not_counted:
        caption += f" It leaves out {join_names(comparison.not_counted)}."
    return Sheet("ranking", ranking, caption, folded=len(ranking) > _MAX_UNFOLDED_MODELS)


def _group_sheets(comparison: Comparison) -> list[Sheet]:
    """The paired test of each rival and, if the models are of several families, the selection between those."""
    caption = (
        f"Each rival against {comparison.winner}, by {_criterion_name(comparison)}, "
        "with Holm's correction for all pairs of models."
    )
    excerpt = comparison.paired.drop(columns=["p_wilcoxon", "delta_llh", "p_llh"], errors="ignore")
    sheets = [Sheet("paired_tests", comparison.paired, caption, folded=True, excerpt=excerpt)]
    if len(comparison.families) > 1:
        caption = "Random-effects selection between families, equally likely beforehand."
        sheets.append(Sheet("families", comparison.families, caption, folded=True))
    return sheets


def _models_table(results: Results) -> pd.DataFrame:
    """A row for each model, with its family and description, or else with why it was not fitted."""
    rows = []
    for name, candidate in results.candidates.items():
        model = candidate.learner.model
        rows.append((name, model.family, model.description))
    for name, reason in results.selection.left_out.items():
        rows.append((name, "not fitted", reason[0].upper() + reason[1:]))
    return pd.DataFrame(rows, columns=["model", "family", "description"])


def _draw_gaps(axes: Axes, comparison: Comparison, baseline: float | None) -> None:
    """Draw each model's mean gap to the best, from the winner down. In a group, each rival has its 95% interval."""
    ranking = comparison.ranking
    rows = np.arange(len(ranking))
    colours = [GREY if model in comparison.beaten else BLUE for model in ranking["model"]]
    axes.scatter(ranking[comparison.gap], rows, c=colours, zorder=3)
    axes.set_yticks(rows, ranking["model"])
    axes.set_ylim(len(ranking) - 0.4, -0.6)
    axes.axvline(0, color=GREY, linewidth=0.8)
    if baseline is not None:
        axes.axvline(baseline, color=GREY, linewidth=1, linestyle="--")
    axes.grid(axis="y", color="0.93")
    x_label = (
        "BIC above the best model's"
        if comparison.criterion == "bic"
        else "Log evidence below the best model's"
    )
    if comparison.n_participants > 1:
        x_label += ", per participant"
    tidy(axes, x_label)
    if _is_group(comparison) and len(ranking) > 1:
        axes.hlines(rows[1:], comparison.paired["low"], comparison.paired["high"], colors=colours[1:])


def _draw_random_effects(axes: Axes, ranking: pd.DataFrame) -> None:
    """Draw each model's expected frequency as a bar, and its protected exceedance probability as a diamond."""
    rows = np.arange(len(ranking))
    axes.barh(rows, ranking["frequency"], color=SKY, label="expected frequency")
    axes.plot(ranking["protected_exceedance"], rows, "kD", markersize=4, label="protected exceedance")
    axes.set_xlim(-0.02, 1.02)
    axes.legend(frameon=False, loc="lower right")
    tidy(axes, "Random-effects probability")
