"""A picture of a schedule."""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from neig_common.figures import PlainTextFigure
from schedules.columns import OFFER_SEPARATOR
from schedules.generators.order import segments_of
from schedules.spec.phases import Phase, Segment, by_set
from schedules.spec.task import Task

_MAX_LARGE_LABELS = 6  # with more segments than this, their labels need a smaller font
# One for each rank, from Okabe and Ito's palette for colour-blind readers.
_COLOURS = np.array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"])


def schedule_picture(schedule: pd.DataFrame, task: Task) -> bytes:
    """The bytes of a PNG that shows a schedule without its training.

    It has a row for each symbol of each set. On the left are that symbol's rewards over the trials. On the right is a
    histogram of the rewards of one rank: the best in a set's first row, the second best in the next, and so on.
    """
    played = schedule[schedule["phase"] != "training"]
    panels = []
    for phases in by_set(task.phases()).values():
        panels += [(phases, position) for position in range(len(phases[0].symbols))]
    figure = PlainTextFigure(figsize=(13, 1.9 * len(panels) + 0.6), layout="constrained")
    axes = figure.subplots(len(panels), 2, width_ratios=(5, 1), sharey=True, sharex="col")
    for (phases, position), (course, histogram) in zip(panels, axes, strict=True):
        set_name = phases[0].set
        symbol = phases[0].symbols[position]
        rows = played[played["set"] == set_name] if task.sets else played
        _draw_course(course, rows, task, symbol)
        course.set_ylabel(f"{set_name}: {symbol}" if task.sets else symbol)
        _draw_histogram(histogram, rows[rows["phase"] == "main"], task, phases, rank=position)
    _mark_segments(axes[:, 0], segments_of(task, played))
    restricts_offers = any(phase.n_forced or phase.n_limited for phase in task.phases())
    hollow = "; hollow: not on offer" if restricts_offers else ""
    axes[-1, 0].set_xlabel(f"Trial (dashes mark breaks; colour gives the rank, blue the best{hollow})")
    axes[-1, 1].set_xlabel("Probability")
    figure.supylabel("Reward", fontsize=10)
    figure.suptitle(f"Schedule of '{task.name}'")
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()


def _mark_segments(courses: Sequence[Axes], segments: list[Segment]) -> None:
    """Draw a line between parts or games on every time course, and write each one's label above the top one."""
    top = courses[0]
    for segment in segments:
        start = segment.first_trial - 0.5
        top.text(
            start + segment.n_trials / 2,
            1.03,
            segment.label,
            ha="center",
            fontsize=10 if len(segments) <= _MAX_LARGE_LABELS else 6,
            transform=top.get_xaxis_transform(),
        )
        if segment.number:
            for course in courses:
                course.axvline(start, color="black", linewidth=1.2)
    top.set_xlim(0, segments[-1].rows.stop + 1)


def _draw_course(axes: Axes, rows: pd.DataFrame, task: Task, symbol: str) -> None:
    """Plot one symbol's rewards over the trials, coloured by its rank, with any mean and the breaks."""
    colours = _COLOURS[rows[f"rank_{symbol}"].astype(int) - 1]
    offers = rows.get("offered", [symbol] * len(rows))
    is_offered = [symbol in offer.split(OFFER_SEPARATOR) for offer in offers]
    faces = np.where(is_offered, colours, "white")
    axes.scatter(rows["trial"], rows[f"reward_{symbol}"], s=8, c=faces, edgecolors=colours, linewidths=0.6)
    if f"mean_{symbol}" in rows:
        axes.plot(rows["trial"], rows[f"mean_{symbol}"], color="black", linewidth=0.8)
    for last_trial in np.cumsum(task.block_sizes)[:-1]:
        axes.axvline(last_trial + 0.5, color="0.3", linewidth=0.8, linestyle="--")


def _draw_histogram(axes: Axes, rows: pd.DataFrame, task: Task, phases: list[Phase], rank: int) -> None:
    """Plot how often one rank (0 is best) pays each reward in `rows`, and outline its design unless it drifts."""
    scale = task.rewards
    main = [phase for phase in phases if phase.name == "main"]
    symbols = main[0].symbols
    ranks = rows[[f"rank_{symbol}" for symbol in symbols]].to_numpy()
    rewards = rows[[f"reward_{symbol}" for symbol in symbols]].to_numpy()
    drawn = np.bincount(scale.index(rewards[ranks == rank + 1]), minlength=len(scale.grid)) / len(rows)
    axes.barh(scale.grid, drawn, height=scale.step, color=_COLOURS[rank])
    is_designed = not any(phase.drift for phase in main)
    if is_designed:
        designed = sum(phase.probabilities[rank] * phase.n_trials for phase in main) / len(rows)
        edges = np.append(scale.grid, scale.max + scale.step) - scale.step / 2
        axes.stairs(designed, edges, orientation="horizontal", color="black")
    axes.set_title(f"Rank {rank + 1}: drawn{' and designed' if is_designed else ''}", fontsize=9)
