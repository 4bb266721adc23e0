"""How often the 95% intervals of effects hold the truth, and how much pooling improves each person's estimates.

Each simulated study has 30 players of `rl_dual` in two groups, with 80 stable and 80 volatile trials and a
covariate. Half of the studies have no effect of any kind. Half of each also have a person who always picks one option.

    python benchmarks/population.py --studies 100
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from analysis.fitting.cohort import Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.fit import FitSettings
from analysis.fitting.population.convergence import MAX_ROUNDS, sample_population
from analysis.fitting.population.effects import quantities
from analysis.fitting.population.model import Structure
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.workers import Workers
from analysis.models.selection import select_for
from analysis.studies.simulation import blank_cohort
from schedules.files.task_file import short_task

N_PLAYERS = 30
FIXED, VARIED = {"lapse": 0.05, "repetition": 0.5}, {"rate_up": "condition", "rate_down": "condition"}
CONTRASTS = [(f"rate_up[{level}]", f"rate_down[{level}]") for level in ("stable", "volatile")]


def one_study(seed: int, has_effects: bool, has_stuck: bool, max_rounds: int) -> list[dict[str, object]]:
    rng, blank = np.random.default_rng(seed), blank_cohort(short_task("short", 160, 8), N_PLAYERS, seed)
    person = pd.factorize(blank.table["participant"])[0]
    columns = {"group": np.array(["a", "b"])[person % 2], "score": rng.normal(size=N_PLAYERS)[person]}
    table = blank.table.assign(condition=np.where(blank.table["trial"] > 80, "volatile", "stable"), **columns)
    blank, selection = select_for(
        replace(blank, table=table, roles=blank.roles | {"group"}), ["rl_dual"], FIXED, VARIED
    )
    candidate, predictors = selection.only(), Predictors.of(blank, ["score"])
    space = candidate.learner.space
    structure, d = Structure.of(space.free_names, predictors.matrix, CONTRASTS), len(space.free)

    scales = np.array([0.4, 1, 1, 1, 1])  # beta, and each rate's two levels
    centre = np.array([0.2, -0.1, -0.1, -0.1, -0.1]) + has_effects * rng.normal(0, 0.25, d) * scales
    slopes = has_effects * rng.normal(0, 0.15, (2, d)) * scales
    coefficients, sds = np.array([centre, centre + slopes[0], slopes[1]]), rng.uniform(0.15, 0.45, d) * scales
    correlations, matrix = np.full(len(structure.pairs), rng.uniform(0.1, 0.8)), np.eye(d)
    matrix[tuple(structure.pairs.T)] = matrix[tuple(structure.pairs.T[::-1])] = correlations
    people = predictors.matrix @ coefficients + rng.multivariate_normal(
        np.zeros(d), matrix * np.outer(sds, sds), N_PLAYERS
    )
    vectors = space.from_probit(people)
    cohort = {
        name: candidate.learner.play(v, own, rng)
        for (name, own), v in zip(blank.trials.items(), vectors, strict=True)
    }

    if has_stuck:
        name, trials = next(iter(cohort.items()))
        cohort[name] = trials.with_choices(np.zeros_like(trials.choices))

    fits = Fitter(FitSettings(thorough=False), Workers(1)).fit(cohort, [candidate]).table
    found = sample_population(
        candidate, cohort, fits, Workers(1), seed, predictors, list(map("-".join, CONTRASTS)), max_rounds
    )
    population = np.concatenate([coefficients.ravel(), np.log(sds), np.arctanh(correlations)])[None, None]
    truths = quantities(population, space, structure, predictors, CONTRASTS)
    common = {"effects": has_effects, "stuck": has_stuck, "converged": found.converged}
    rows = [
        common
        | {"kind": quantity.kind, "covered": summary["low"] <= truth.draws.item() <= summary["high"]}
        | {"found": float(not summary["low"] < 0 < summary["high"])}
        for (quantity, summary), truth in zip(found.summaries, truths, strict=True)
    ]
    people = people[1:]  # without whoever may be stuck
    low, median, high = np.quantile(found.people[:, :, 1:], [0.025, 0.5, 0.975], axis=(0, 1))
    separate = space.to_unit(np.array(list(vectors_by_participant(fits, candidate).values())))[1:]
    errors = {
        "separate": ((separate - ndtr(people)) ** 2).mean(),
        "pooled": ((ndtr(median) - ndtr(people)) ** 2).mean(),
    }
    return [
        *rows,
        common | {"kind": "person", "covered": ((low <= people) & (people <= high)).mean()} | errors,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument(
        "--seed", type=int, default=1_000, help="those below 1,000 served to develop the method"
    )
    parser.add_argument("--rounds", type=int, default=MAX_ROUNDS, help="the most for a chain")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    studies = Workers(args.jobs).map(
        one_study, [(args.seed + k, k % 2 == 1, k % 4 > 1, args.rounds) for k in range(args.studies)], ""
    )
    table = pd.DataFrame(row for study in studies for row in study).astype({"covered": float})
    print(f"Converged: {table['converged'][table['kind'] == 'person'].mean():.0%} of the studies. In those:")
    table = table[table["converged"]]
    for column in ("effects", "stuck"):
        print(table.pivot_table("covered", "kind", column, ["mean", "count"]).round(3).to_string())
    effects = table[table["kind"].isin(["level", "covariate", "contrast", "group", "interaction"])]
    print(
        "Intervals that leave out zero:", effects.pivot_table("found", "effects", "stuck").round(3), sep="\n"
    )
    print(
        "Root mean square error, as a share of the range:",
        (table[["separate", "pooled"]].mean() ** 0.5).round(3).to_dict(),
    )


if __name__ == "__main__":
    main()
