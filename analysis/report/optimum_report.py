"""The report of a search for a better task."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.power_report import power_figure
from analysis.report.style import line_style, panels, tidy
from analysis.studies.optimisation.design_search import DESIGNS, Optimum
from analysis.studies.power import ENOUGH, needed
from schedules.spec.task import Task


def optimum_report(found: Optimum, subtitle: str) -> Document:
    aim = found.aim
    n_players = found.assessments[0].separations.shape[1]
    rival = (
        f"with {aim.parameter} fixed at a wrong value, half of the players' range away"
        if aim.parameter
        else "under the rival"
    )
    separation = (
        f"Separation is a player's maximum log-likelihood under their own model, less that {rival}. Accuracy is "
        f"the percentage of best choices. Separation is the mean of {n_players} players on schedules of their own, "
        "and accuracy that of several times as many."
    )
    method = (
        f"An evolution strategy tried {found.n_designs} designs, changing {', '.join(found.searched)}. The best "
        "few were compared on more players. The figures here come from players and schedules that had no part in "
        "either step. Real people are seldom one model, so pilot the task before relying on it."
    )
    design: list[Block] = [Sheet("design", design_table(found.tasks), "The main trials of each design.")]
    if figure := _distributions_figure(found.tasks):
        design.append(
            Chart("distributions", figure, "The chance of each reward, and each distribution's mean.")
        )
    power: list[Block] = [
        Chart("power", power_figure(found.power), f"The chance to {_goal(found)}, with 95% intervals."),
        Sheet("power", found.power.set_index("design").reset_index(), "The same, in numbers.", folded=True),
    ]
    sections = [
        Section("Design", design),
        Section("Separation", [Sheet("separation", separation_table(found), separation)]),
        Section("Power", power),
        Section("Method", [method]),
    ]
    return Document(
        "A better task" if found.is_better else "No better task", subtitle, _finding(found), sections
    )


def _finding(found: Optimum) -> list[str]:
    before, after = (own.weakest.mean() for own in found.assessments)
    what = (
        f"The separation of {found.aim.parameter}'s values"
        if found.aim.parameter
        else "The weakest separation"
    )
    change = f"from {before:.1f} to {after:.1f} nats" + (
        f" ({after / before:.1f} times)" if before >= 1 else ""
    )
    if found.is_better:
        lead = f"{what} rises {change}. The players' accuracy moves by {found.accuracy_shift:+.1f} points."
    elif found.separates_better:
        lead = (
            f"Nothing did better within the limit on accuracy. {what} would go {change}, but accuracy would move "
            f"by {found.accuracy_shift:+.1f} points, and {found.tolerance:g} are allowed."
        )
    else:
        lead = f"Nothing did better beyond the simulation's error. {what} would go {change}."
    most = found.power["participants"].max()
    people = [needed(found.power[found.power["design"] == design]) for design in DESIGNS]
    lengths = [
        f"with {trials} trials, {n or f'more than {most}'} before; with {new_trials}, {m or f'more than {most}'} after"
        if trials != new_trials
        else f"with {trials} trials, {n or f'more than {most}'} before and {m or f'more than {most}'} after"
        for (trials, n), (new_trials, m) in zip(people[0].items(), people[1].items(), strict=False)
    ]
    nested = [
        f"The models are nested: {outer} contains {inner}, so no design makes {inner} fit better. "
        f"Only players of {outer} were set against {inner}."
        for outer, inner in found.aim.nested
    ]
    return [
        lead,
        *nested,
        f"Participants needed to {_goal(found)} {ENOUGH:.0%} of the time: {'; '.join(lengths)}.",
    ]


def _goal(found: Optimum) -> str:
    if found.change:
        return f"detect a difference of {found.change:g} in {found.aim.parameter} between two groups"
    return "name the true model"


def separation_table(found: Optimum) -> pd.DataFrame:
    names = [candidate.name for candidate in found.aim.candidates]
    return pd.DataFrame(
        {
            "true_model": names[true],
            "rival": "a wrong value" if found.aim.parameter else names[rival],
            "design": design,
            "separation": own.separations[pair].mean(),
            "standard_error": stats.sem(own.separations[pair]),
            "accuracy": own.accuracies[true].mean(),
        }
        for pair, (true, rival) in enumerate(found.aim.pairs)
        for design, own in zip(DESIGNS, found.assessments, strict=True)
    )


def design_table(tasks: tuple[Task, Task]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "design": design,
            "part": phase.label,
            "set": phase.set,
            "trials": phase.n_trials,
            "episodes": (
                f"{phase.n_episodes} of {phase.limits[0]} to {phase.limits[1]}"
                if phase.n_episodes > 1
                else ""
            ),
            "drift": f"steps of SD {phase.drift.step_sd:g}, rewards {phase.drift.reward_sd:g}"
            if phase.drift
            else "",
            "forced": phase.n_forced,
            "limited": phase.n_limited,
        }
        for design, task in zip(DESIGNS, tasks, strict=True)
        for phase in task.phases()
        if phase.name == "main"
    )
    return table.loc[:, table.astype(bool).any()]


def _distributions_figure(tasks: tuple[Task, Task]) -> Figure | None:
    """A row for each part or set whose distributions are its own."""
    both = zip(*(task.phases() for task in tasks), strict=True)
    rows = {
        pair[1].probabilities.tobytes(): pair for pair in both if pair[0].name == "main" and not pair[0].drift
    }
    if not rows:
        return None
    figure, all_axes = panels(2 * len(rows), columns=2, height=2.6)
    drawn = (own for pair in rows.values() for own in zip(DESIGNS, tasks, pair, strict=True))
    for axes, (design, task, phase) in zip(all_axes, drawn, strict=True):
        for rank, (probabilities, mean) in enumerate(zip(phase.probabilities, phase.means, strict=True)):
            colour, dash = line_style(rank)
            name = {0: "best", len(phase.means) - 1: "worst"}.get(rank)
            label = f"{name or f'rank {rank + 1}'}: {mean:.3g}"
            axes.step(
                task.rewards.grid, probabilities, where="mid", color=colour, linestyle=dash, label=label
            )
        where = ", ".join(filter(None, [design, phase.label, phase.set] if len(rows) > 1 else [design]))
        tidy(axes, "Reward", "Probability", where[0].upper() + where[1:])
        axes.set_ylim(0, 1.3 * np.max(phase.probabilities))
        axes.legend(frameon=False, fontsize=8, ncols=3, loc="upper center")
    return figure
