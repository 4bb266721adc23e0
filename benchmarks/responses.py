"""The responses with times: what they cost, whether their parameters come back, and whether the search finds them.

python benchmarks/responses.py cost
python benchmarks/responses.py recovery
python benchmarks/responses.py search lee2023.csv --rewards 1:99
python benchmarks/responses.py verdict

The target for the diffusion's cost is at most 8 times the softmax's.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import race

import neig
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.data.trials import LATE, Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import Fitter
from analysis.fitting.search.restarts import search
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from analysis.models.responding import Responding
from analysis.models.selection import prepare_dataset, select_for, select_models
from analysis.pipeline import Results
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort, played_by
from schedules.files.task_file import load_task, short_task

TIMED = ("diffusion", "race")
# Thresholds at which about 15% of answers miss the thesis's 1.2 s.
SLOW_PLAYERS = {"diffusion": {"threshold": (1.25, 2.2)}, "race": {"threshold": (1.4, 2.7)}}


def cost(args: argparse.Namespace) -> None:
    """Nanoseconds for a trial and a vector of `rl`, over batches of 512 that are spread over the whole ranges."""
    blank = blank_cohort(load_task("continuous"), 1, args.seed)
    rng = np.random.default_rng(args.seed)
    models = {name: select_models(blank.design, ["rl"], response=name).only() for name in ("softmax", *TIMED)}
    (player,) = PlayerSource(SLOW_PLAYERS["diffusion"]).players(models["diffusion"], blank, args.seed)
    in_time = replace(player.trials, times=np.where(player.trials.answered, player.trials.times, np.nan))
    late = np.mean(player.trials.times == LATE)
    for label, trials in ((f"{late:.0%} late", player.trials), ("misses not scored", in_time)):
        jobs = []
        for model in models.values():
            vectors = model.learner.space.from_unit(rng.random((512, len(model.learner.space.free))))
            jobs.append(partial(Likelihood(model.learner, trials).many, vectors))
        each = np.array(race(*jobs, rounds=50)) * 1e9 / (512 * len(trials))
        print(
            label,
            *(f"{name} {ns:.2f} ns ({ns / each[0]:.1f}×)" for name, ns in zip(models, each, strict=True)),
            sep="; ",
        )


def recovery(args: argparse.Namespace) -> None:
    """On the task `continuous`, with the misses scored, and then with their deadline unknown."""
    for response in TIMED:
        trials, truth = neig.simulate(
            "continuous", "rl", 100, seed=args.seed, response=response, ranges=SLOW_PLAYERS[response]
        )
        print(f"{response}: {trials['rt'].isna().mean():.1%} of trials are late")
        plain = pd.DataFrame(trials[["participant", "choice", "reward", "rt"]])
        without = neig.load(
            plain, rewards=(load_task("continuous").rewards.min, load_task("continuous").rewards.max)
        )
        for label, own in (("misses scored", trials), ("deadline unknown", without)):
            fits = neig.fit(own, "rl", response=response, criterion="bic")
            for name in ("threshold", "nondecision", "learning_rate"):
                errors = fits[name] - truth[name]
                print(
                    f"    {label}, {name}: r {fits[name].corr(truth[name]):.3f}, median bias {errors.median():.4f}, "
                    f"median error {errors.abs().median():.4f}"
                )


def _maxima(candidate: Candidate, trials: Trials, seed: int) -> list[float]:
    likelihood = Likelihood(candidate.learner, trials)
    return [search(likelihood, np.random.default_rng([seed, run])).log_likelihood for run in range(5)]


def reliability(args: argparse.Namespace) -> None:
    """How often a search comes within 0.1 nat of the best of five, for the table's last 20 people."""
    dataset = load_dataset([args.table], Hints(rewards=args.rewards))
    for response in TIMED:
        timed, selection = select_for(
            dataset, ["random", "rl", "nrl", "kalman", "neig"], responding=Responding(response)
        )
        people = list(timed.trials.values())[-20:]
        for candidate in selection.candidates:
            found = np.array(Workers().map(_maxima, [(candidate, own, args.seed) for own in people], ""))
            shortfalls = found.max(axis=1, keepdims=True) - found
            print(
                f"{response}, {candidate.name}: {(shortfalls < 0.1).mean():.0%}, at worst {shortfalls.max():.1f} short"
            )


def _finds_learning(true: str, seed: int) -> bool:
    """The players like one option more or less, which the fitted models do not know."""
    blank = blank_cohort(short_task("short", 160, 8), 20, seed)
    liking = Responding("diffusion", biases=[f"option:{blank.design.options[0]}"], to_play=True)
    liked, players = select_for(blank, [true], responding=liking)
    played = played_by(liked, PlayerSource().players(players.only(), liked, seed))
    selection = select_models(blank.design, ["rl_mid", "nrl"], response="diffusion")
    dataset = prepare_dataset(replace(played, design=blank.design), selection.candidates)
    return Results(dataset, selection, Fitter(workers=Workers(1))).learning.in_the_group


def verdict(args: argparse.Namespace) -> None:
    """In how many cohorts of 20 × 160, fitted with a diffusion, learning is found."""
    for true, count in (("random", 60), ("nrl", 10)):
        found = Workers().map(_finds_learning, [(true, args.seed + k) for k in range(count)], "")
        print(f"{true} players: {sum(found)} of {count}")


def main() -> None:
    parts = {"cost": cost, "recovery": recovery, "search": reliability, "verdict": verdict}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--rewards")
    parser.add_argument("--seed", type=int, default=5_000)
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
