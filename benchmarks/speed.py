"""Speed, as ratios taken within one run: against NumPy, with size, and with cores. Needs an idle computer.

python benchmarks/speed.py
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from timing import race

from analysis.comparison.precision import estimate_evidence_as_needed
from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from analysis.models.selection import select_model, select_models
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort, task_design
from schedules.files.task_file import load_task

TASK = load_task("continuous")
DESIGN = task_design(TASK)
PARAMETERS = {"beta": 12, "lapse": 0.05, "repetition": 0.6, "volatility": 0.35, "observation_noise": 20}


def numpy_neig(
    trials: Trials,
    beta: float,
    lapse: float,
    repetition: float,
    volatility: float,
    observation_noise: float,
) -> float:
    """NEIG's likelihood as one would first write it."""
    grid, options = TASK.rewards.grid, np.arange(2)
    belief, high, low = np.full(2, 0.5), np.full(len(grid), 1 / len(grid)), np.full(len(grid), 1 / len(grid))
    total, last = 0.0, -1
    for choice, reward in zip(trials.choices.tolist(), trials.rewards.tolist(), strict=True):
        weights = np.exp(beta * belief + repetition * (options == last))
        total += math.log(lapse / 2 + (1 - lapse) * weights[choice] / weights.sum())
        bell, i = np.exp(-0.5 * ((grid - reward) / observation_noise) ** 2), int(reward - grid[0])
        if belief[choice] > 0.5 + 1e-9:
            high += bell / bell.sum()
            low[: i + 1] += 1 / (i + 1)
        else:
            low += bell / bell.sum()
            high[i:] += 1 / (len(grid) - i)
        belief *= np.where(options == choice, high[i], low[i])
        belief /= belief.sum()
        belief, last = (1 - volatility) * belief + volatility * (1 - belief), choice
    return total


def main() -> None:
    neig = select_model(DESIGN, "neig")
    players = PlayerSource().players(neig.with_overrides(PARAMETERS), blank_cohort(TASK, 60, seed=0), seed=0)
    cohort, one = {player.name: player.trials for player in players}, players[0].trials
    likelihood, vector = Likelihood(neig.learner, one), neig.learner.space.vector(PARAMETERS)
    assert abs(numpy_neig(one, **PARAMETERS) - likelihood(vector)) < 1e-6

    # Each vector differs, or the learner's pass would be remembered and not run.
    jitter = np.random.default_rng(0).uniform(0.9, 1.1, (500, 1))
    batch = jitter * vector
    own = select_model(DESIGN, str(Path(__file__).parents[1] / "docs/examples/adaptive_neig.py")).learner
    own_batch = jitter * own.space.vector(PARAMETERS | {"adaptation": 0.1})
    plain, batched, single, labs = race(
        lambda: numpy_neig(one, **PARAMETERS),
        lambda: likelihood.many(batch),
        lambda: [likelihood(v) for v in batch],
        partial(Likelihood(own, one).many, own_batch),
        rounds=40,
    )
    print(f"NEIG likelihood: NumPy {plain * 1e3:.1f} ms")
    for label, seconds in (
        ("as the search calls it", batched / len(batch)),
        ("one call at a time", single / len(batch)),
        ("the tutorial's adaptive NEIG", labs / len(batch)),
    ):
        print(f"  {label}: {seconds * 1e6:.1f} µs, {plain / seconds:.0f}×")

    def fit(cohort_of: dict[str, Trials], models: list[str] | None, jobs: int = 1) -> Callable[[], object]:
        """The search and the evidence."""
        candidates = select_models(DESIGN, models).candidates
        fitter = Fitter(workers=Workers(jobs))
        return lambda: estimate_evidence_as_needed(
            candidates, cohort_of, fitter.fit(cohort_of, candidates).table, fitter
        )

    def people(first: int, count: int) -> dict[str, Trials]:
        return dict(list(cohort.items())[first : first + count])

    few = ["rl", "nrl", "neig"]
    arrays = ("choices", "rewards", "games", "offered", "shown", "payoffs")
    joined = {
        str(n): replace(
            one, **{a: np.concatenate([getattr(p.trials, a) for p in players[n : n + 10]]) for a in arrays}
        )
        for n in range(0, len(cohort), 10)
    }
    # Each tenth is timed, as people differ in how many runs their search needs.
    tenths = [fit(people(n, len(joined)), few) for n in range(0, len(cohort), len(joined))]
    *small, large, long = race(*tenths, fit(cohort, few), fit(joined, few), rounds=1)
    print(f"Ten times the participants: {large / np.mean(small):.1f}× the time")
    print(f"Ten times the trials: {long / np.mean(small):.1f}× the time")
    serial, parallel = race(fit(people(0, 12), None), fit(people(0, 12), None, jobs=2), rounds=1)
    print(f"Two cores against one, for all default models: {serial / parallel:.2f}×")
    processes = [psutil.Process(), *psutil.Process().children()]
    print(f"Largest process: {max(process.memory_info().rss for process in processes) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
