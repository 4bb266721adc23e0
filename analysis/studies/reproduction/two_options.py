"""The thesis's simulations with two options."""

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from analysis.behaviour.curves import PEOPLE, Curves, by_level
from analysis.behaviour.effects import behavioural_effects
from analysis.behaviour.neig_insight import trace_neig_learning
from analysis.fitting.estimates import vectors_by_participant
from analysis.models.selection import select_model
from analysis.studies.reproduction.common import Claim, ReproductionSettings, Result, percent
from analysis.studies.simulation import task_design
from neig_common.arrays import Floats
from schedules.files.task_file import load_task
from schedules.spec.task import Task

_MIN_PROMINENCE = 0.05  # a peak counts as a mode if it stands out by this share of the highest


def on_gaussians(bench: ReproductionSettings) -> Result:
    """Figure 11: which of two normal distributions of reward NEIG players prefer, by their means and SDs."""
    better = _preference_for_first(bench, {"mean": 65, "sd": 12}, {"mean": 45, "sd": 12})
    narrower = _preference_for_first(bench, {"mean": 55, "sd": 5}, {"mean": 55, "sd": 20})
    control = _preference_for_first(bench, {"mean": 55, "sd": 12}, {"mean": 55, "sd": 12})
    claims = [
        Claim("11A", "NEIG picks the better of two Gaussians (means 65 and 45, SD 12†)", "about 80%", better),
        Claim("11B", "With equal means it picks the narrower (SD 5 and 20†)", "above chance", narrower),
        Claim("11B", "Control: equal means and SDs", "chance", control),
    ]
    return Result("Two Gaussians", claims)


def on_the_continuous_task(bench: ReproductionSettings) -> Result:
    """Figures 17, 20 and 34: how NEIG players adapt to reversals, and the informational values that they learn."""
    task = load_task("continuous")
    players = bench.players(task)
    curves = Curves(bench.as_dataset(players, task)).of_people()
    adaptation = by_level(curves, PEOPLE, "adaptation")  # a column for each trial since the reversal
    trend = behavioural_effects(curves, pd.DataFrame()).iloc[0]
    insight = trace_neig_learning(
        players[0].candidate,
        [(player.vector, player.trials) for player in players],
        bench.fitter.workers,
    )
    linearity = np.corrcoef(task.rewards.grid, insight.informational_value.mean(axis=0))[0, 1]
    slope = (
        f"{100 * trend['mean']:+.2f} points an episode (95%: "
        f"{100 * trend['low']:+.2f} to {100 * trend['high']:+.2f})"
    )

    def distance_after(n_trials: int) -> str:
        return percent(pd.Series(insight.distance[:, n_trials - 1]))

    claims = [
        Claim(
            "17", "Best choices on the first trial after a reversal", "35% (people)", percent(adaptation[1])
        ),
        Claim("17", "Best choices on the 16th", "66% (people)", percent(adaptation[16])),
        Claim("17", "Trend in accuracy over episodes", "none (people)", slope),
        Claim("20", "Choices that exploit", "78%", percent(pd.Series(insight.exploitation))),
        Claim("20", "Final informational value against reward", "nearly linear", f"r = {linearity:.2f}"),
        Claim("34", "Distance to the final informational value after 18 trials", "5%", distance_after(18)),
        Claim("34", "After 50 trials", "2%", distance_after(50)),
    ]
    return Result(
        "NEIG on the continuous task", claims, {"17": (curves,), "20, 34": (insight, task_design(task))}
    )


def fitted_to_an_omniscient_player(bench: ReproductionSettings) -> Result:
    """Figure 35: the reward distributions that NEIG learns, when it is fitted to players who know the true ones."""
    task = load_task("continuous")
    true_reversal_rate = 1 / 26
    players = bench.players(
        task, "omniscient", {"beta": 12, "lapse": 0.05, "repetition": 0, "volatility": true_reversal_rate}
    )
    candidate = select_model(task_design(task), "neig")
    fits = bench.fitter.fit({player.name: player.trials for player in players}, [candidate]).table
    estimates = vectors_by_participant(fits, candidate)
    insight = trace_neig_learning(
        candidate,
        [(estimates[player.name], player.trials) for player in players],
        bench.fitter.workers,
    )
    claims = [
        Claim(
            "35",
            "Modes that NEIG learns for the best option, fitted to an omniscient player†",
            "both (35, 90)",
            _list_modes(insight.high, task.rewards.grid),
        ),
        Claim("35", "And for the other option", "both (20, 75)", _list_modes(insight.low, task.rewards.grid)),
    ]
    return Result("NEIG fitted to an omniscient player", claims, {"35": (insight, candidate.design)})


def _preference_for_first(
    bench: ReproductionSettings, first: dict[str, float], second: dict[str, float]
) -> str:
    """How often NEIG players choose the option that has the first of two normal distributions, as a percentage.

    Each is given by its "mean" and "sd", and they replace the distributions of the continuous task.
    """
    settings = load_task("continuous").model_dump(exclude={"other_participant"})
    settings["payment"]["block_bonus"] = 0
    settings["distributions"] = {"one": {"modes": [first]}, "other": {"modes": [second]}}
    task = Task.model_validate(settings)
    trials = bench.as_dataset(bench.players(task), task).table
    chose_circle = trials["choice"] == "circle"
    circle_has_first = trials["rank_circle"] == 1
    chose_first = chose_circle == circle_has_first
    return percent(chose_first.groupby(trials["participant"]).mean())


def _list_modes(distributions: Floats, rewards: Floats) -> str:
    """List the rewards at which the mean of `distributions`, of shape (player, reward), has a peak."""
    mean = distributions.mean(axis=0)
    peaks, _ = find_peaks(mean, prominence=_MIN_PROMINENCE * mean.max())
    return ", ".join(f"{reward:g}" for reward in rewards[peaks]) or "none"
