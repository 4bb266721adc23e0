"""How often the finding is right, on simulated cohorts of four stationary pairs. Run it from the project's folder.

python -m benchmarks.verdict learning|start [--cohorts N] [--seed S]
"""

import argparse

import pandas as pd

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import dataset_from_frame
from analysis.fitting.cohort import Fitter
from analysis.fitting.fit import FitSettings
from analysis.fitting.workers import Workers
from analysis.models.selection import select_models
from analysis.pipeline import Results
from tests.support.habits import HABITS, habit_players

MODELS = ["wsls", "rl", "rl_mid", "rl_dual", "rl_kernel"]


def analysed(table: pd.DataFrame, models: list[str], seed: int) -> Results:
    dataset = dataset_from_frame(table, Hints(rewards="0:1"))
    fitter = Fitter(FitSettings(seed=seed, thorough=False), Workers(1))
    return Results(dataset, select_models(dataset.design, models), fitter)


def learning(kind: str, seed: int) -> dict[str, object]:
    results = analysed(habit_players(kind, 20, seed), MODELS, seed)
    return {"players": kind, "learning found": results.learning.in_the_group}


def start(rates: tuple[float, float], value: float, seed: int) -> dict[str, object]:
    table = habit_players("learners", 30, seed, rates=rates, start=value)
    results = analysed(table, ["rl_mid", "rl_dual"], seed)
    return {
        "players": f"rates {rates}, start {value}",
        "rl_dual beats rl_mid": results.comparison.beaten == ["rl_mid"],
        "two rates claimed": any("does not explain it" in sentence for sentence in results.finding),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["learning", "start"])
    parser.add_argument("--cohorts", type=int, default=40)
    parser.add_argument(
        "--seed", type=int, default=1_000, help="those below 1,000 served to develop the method"
    )
    args = parser.parse_args()
    function, cases = {
        "learning": (learning, [(kind,) for kind in ("learners", *HABITS, "mixed")]),
        "start": (start, [((0.3, 0.3), 0.25), ((0.3, 0.3), 0.5), ((0.3, 0.3), 0.75), ((0.45, 0.1), 0.5)]),
    }[args.study]
    jobs = [(*case, args.seed + k) for k in range(args.cohorts) for case in cases]
    print(pd.DataFrame(Workers().map(function, jobs, "")).groupby("players", sort=False).mean().to_string())


if __name__ == "__main__":
    main()
