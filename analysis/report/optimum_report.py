"""The report of a search for a better task."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.power_report import describe_needed, power_figure
from analysis.report.style import line_style, panels, tidy
from analysis.studies.optimisation.design_search import DESIGN_LABELS, Optimum
from analysis.studies.power import TARGET_POWER, participants_needed
from neig_common.arrays import Floats
from schedules.spec.phases import Phase
from schedules.spec.task import Task


def optimum_report(optimum: Optimum, subtitle: str) -> Document:
    """Build the report that sets the best design of a search beside the original task."""
    method = (
        f"An evolution strategy tried {optimum.n_designs} designs, changing {', '.join(optimum.searched)}. The best "
        "few were compared on more players. The figures here come from players and schedules that had no part in "
        "either step. Real people are seldom one model, so pilot the task before relying on it."
    )
    return Document(
        title="A better task" if optimum.is_better else "No better task",
        subtitle=subtitle,
        lead=_lead(optimum),
        sections=[
            _design_section(optimum.tasks),
            _separation_section(optimum),
            _power_section(optimum),
            Section("Method", [method]),
        ],
    )


def _lead(optimum: Optimum) -> list[str]:
    """What the search gained, a caveat for each pair of nested models, and how many participants are needed."""
    nested = [
        f"The models are nested: {outer} contains {inner}, so no design makes {inner} fit better. "
        f"Only players of {outer} were set against {inner}."
        for outer, inner in optimum.aim.nested
    ]
    return [_headline(optimum), *nested, _participants_sentence(optimum)]


def _headline(optimum: Optimum) -> str:
    """Whether the separation rose, by how much, and at what cost in accuracy."""
    before, after = (assessment.weakest.mean() for assessment in optimum.assessments)
    parameter = optimum.aim.parameter
    subject = f"The separation of {parameter}'s values" if parameter else "The weakest separation"
    change = f"from {before:.1f} to {after:.1f} nats"
    if before >= 1:  # a ratio to almost nothing would mislead
        change += f" ({after / before:.1f} times)"
    if optimum.is_better:
        return (
            f"{subject} rises {change}. The players' accuracy moves by {optimum.accuracy_shift:+.1f} points."
        )
    if optimum.separates_better:
        return (
            f"Nothing did better within the limit on accuracy. {subject} would go {change}, but accuracy would move "
            f"by {optimum.accuracy_shift:+.1f} points, and {optimum.tolerance:g} are allowed."
        )
    return f"Nothing did better beyond the simulation's error. {subject} would go {change}."


def _participants_sentence(optimum: Optimum) -> str:
    """How many participants a study needs with the original task and with the new one, at each length of session."""
    power = optimum.power
    largest = power["participants"].max()
    needed_before, needed_after = (
        participants_needed(power[power["design"] == design]) for design in DESIGN_LABELS
    )
    clauses = []
    for trials_before, trials_after in zip(needed_before, needed_after, strict=False):
        before = describe_needed(needed_before[trials_before], largest)
        after = describe_needed(needed_after[trials_after], largest)
        if trials_before == trials_after:
            clauses.append(f"with {trials_before} trials, {before} before and {after} after")
        else:
            clauses.append(
                f"with {trials_before} trials, {before} before; with {trials_after}, {after} after"
            )
    return f"Participants needed to {_goal(optimum)} {TARGET_POWER:.0%} of the time: {'; '.join(clauses)}."


def _goal(optimum: Optimum) -> str:
    """What a study must do to succeed, in words that follow "to"."""
    if optimum.change:
        return f"detect a difference of {optimum.change:g} in {optimum.aim.parameter} between two groups"
    return "name the true model"


def _design_section(tasks: tuple[Task, Task]) -> Section:
    blocks: list[Block] = [Sheet("design", design_table(tasks), "The main trials of each design.")]
    if figure := _distributions_figure(tasks):
        caption = "The chance of each reward, and each distribution's mean."
        blocks.append(Chart("distributions", figure, caption))
    return Section("Design", blocks)


def _separation_section(optimum: Optimum) -> Section:
    _, n_players = optimum.assessments[0].separations.shape
    if optimum.aim.parameter:
        rival = f"with {optimum.aim.parameter} fixed at a wrong value, half of the players' range away"
    else:
        rival = "under the rival"
    caption = (
        f"Separation is a player's maximum log-likelihood under their own model, less that {rival}. Accuracy is "
        f"the percentage of best choices. Separation is the mean of {n_players} players on schedules of their own, "
        "and accuracy that of several times as many."
    )
    return Section("Separation", [Sheet("separation", separation_table(optimum), caption)])


def _power_section(optimum: Optimum) -> Section:
    power = optimum.power
    figure = power_figure(power)
    with_design_first = power.set_index("design").reset_index()
    blocks: list[Block] = [
        Chart("power", figure, f"The chance to {_goal(optimum)}, with 95% intervals."),
        Sheet("power", with_design_first, "The same, in numbers.", folded=True),
    ]
    return Section("Power", blocks)


def separation_table(optimum: Optimum) -> pd.DataFrame:
    """A row for each true model, rival and design: the mean separation in nats, and the accuracy in percent."""
    names = [candidate.name for candidate in optimum.aim.candidates]
    rows = []
    for pair, (true, rival) in enumerate(optimum.aim.pairs):
        for design, assessment in zip(DESIGN_LABELS, optimum.assessments, strict=True):
            row = {
                "true_model": names[true],
                "rival": "a wrong value" if optimum.aim.parameter else names[rival],
                "design": design,
                "separation": assessment.separations[pair].mean(),
                "standard_error": stats.sem(assessment.separations[pair]),
                "accuracy": assessment.accuracies[true].mean(),
            }
            rows.append(row)
    return pd.DataFrame(rows)


def design_table(tasks: tuple[Task, Task]) -> pd.DataFrame:
    """A row for each main phase of each design. A column that is empty or 0 throughout is left out."""
    rows = []
    for design, task in zip(DESIGN_LABELS, tasks, strict=True):
        rows += [_design_row(design, phase) for phase in task.phases() if phase.name == "main"]
    table = pd.DataFrame(rows)
    return table.loc[:, table.astype(bool).any()]


def _design_row(design: str, phase: Phase) -> dict[str, object]:
    episodes = ""
    if phase.n_episodes > 1:
        shortest, longest = phase.limits
        episodes = f"{phase.n_episodes} of {shortest} to {longest}"
    drift = ""
    if phase.drift:
        drift = f"steps of SD {phase.drift.step_sd:g}, rewards {phase.drift.reward_sd:g}"
    return {
        "design": design,
        "part": phase.label,
        "set": phase.set,
        "trials": phase.n_trials,
        "episodes": episodes,
        "drift": drift,
        "forced": phase.n_forced,
        "limited": phase.n_limited,
    }


def _distributions_figure(tasks: tuple[Task, Task]) -> Figure | None:
    """Draw the reward distributions before and after, side by side; None if every main phase drifts.

    There is a row for each part or set, except that those with the same new distributions share one.
    """
    original, optimised = tasks
    rows = {}
    for before, after in zip(original.phases(), optimised.phases(), strict=True):
        if before.name == "main" and not before.drift:
            rows[after.probabilities.tobytes()] = (before, after)
    if not rows:
        return None
    figure, all_axes = panels(2 * len(rows), columns=2, height=2.6)
    remaining_axes = iter(all_axes)
    for phases in rows.values():
        for design, task, phase in zip(DESIGN_LABELS, tasks, phases, strict=True):
            names = [design, phase.label, phase.set] if len(rows) > 1 else [design]
            title = ", ".join(name for name in names if name)
            _draw_distributions(next(remaining_axes), task.rewards.grid, phase, title[0].upper() + title[1:])
    return figure


def _draw_distributions(axes: Axes, rewards: Floats, phase: Phase, title: str) -> None:
    """Draw the probability of each reward, with a line for each of a phase's options, from the best to the worst."""
    for rank, (probabilities, mean) in enumerate(zip(phase.probabilities, phase.means, strict=True)):
        colour, dash = line_style(rank)
        if rank == len(phase.means) - 1:
            standing = "worst"
        elif rank == 0:
            standing = "best"
        else:
            standing = f"rank {rank + 1}"
        label = f"{standing}: {mean:.3g}"
        axes.step(rewards, probabilities, where="mid", color=colour, linestyle=dash, label=label)
    tidy(axes, "Reward", "Probability", title)
    axes.set_ylim(0, 1.3 * np.max(phase.probabilities))  # leaves room for the legend
    axes.legend(frameon=False, fontsize=8, ncols=3, loc="upper center")
