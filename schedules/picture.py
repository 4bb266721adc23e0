"""A picture of a schedule."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from schedules.task import Task

_COLOURS = ("#0072B2", "#E69F00", "#009E73")


def draw_schedule(schedule: pd.DataFrame, task: Task, path: Path) -> None:
    played = schedule[schedule["phase"] != "training"]
    main = played[played["phase"] == "main"]
    n_symbols, grid = len(task.symbols), task.rewards.grid
    figure = Figure(figsize=(13, 1.9 * n_symbols + 0.6), layout="constrained")
    axes = figure.subplots(n_symbols, 2, width_ratios=(5, 1), sharey=True, sharex="col")
    ranks, rewards = (main[[f"{what}_{s}" for s in task.symbols]].to_numpy() for what in ("rank", "reward"))
    for k, (symbol, (course, histogram)) in enumerate(zip(task.symbols, axes, strict=True)):
        colours = np.array(_COLOURS)[played[f"rank_{symbol}"] - 1]
        course.scatter(played["trial"], played[f"reward_{symbol}"], s=5, c=colours)
        for last_trial in np.cumsum(task.block_sizes)[:-1]:
            course.axvline(last_trial + 0.5, color="0.3", linewidth=0.8, linestyle="--")
        course.set_ylabel(f"Reward of the {symbol}")
        drawn = np.bincount(task.rewards.index(rewards[ranks == k + 1]), minlength=len(grid)) / len(main)
        histogram.barh(grid, drawn, height=task.rewards.step, color=_COLOURS[k])
        edges = np.append(grid, grid[-1] + task.rewards.step) - task.rewards.step / 2
        histogram.stairs(task.main_phase().probabilities[k], edges, orientation="horizontal", color="black")
        histogram.set_title(f"{list(task.distributions)[k]}: drawn and designed", fontsize=9)
    axes[-1, 0].set_xlabel("Trial (dashes mark breaks; colour gives the distribution)")
    axes[-1, 1].set_xlabel("Probability")
    figure.suptitle(f"Schedule of '{task.name}'")
    figure.savefig(path, dpi=110)
