"""How often the comparison of models is right, on simulated cohorts whose truth is known.

python benchmarks/model_comparison.py rates|mixture|confusion|error [--cohorts N] [--seed S]
"""

import argparse

import numpy as np
import pandas as pd

from analysis.comparison.precision import estimate_evidence_as_needed
from analysis.comparison.ranking import compare_models, counted_scores, judge_fits
from analysis.data.trials import Trials
from analysis.fitting.cohort import Fitter
from analysis.fitting.fit import FitSettings
from analysis.fitting.population.evidence.levels import estimate_evidence, with_evidence
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from analysis.models.selection import select_model, select_models
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort, task_design
from schedules.files.task_file import load_task, short_task
from schedules.spec.task import Task

SHORT, LONG = short_task("short", trials=160, episodes=8), load_task("continuous")
RATES = {"rate_up": (0.5, 0.6), "rate_down": (0.3, 0.4), "learning_rate": (0.35, 0.55)}


def cohort(
    task: Task, counts: dict[Candidate, int], seed: int, ranges: dict | None = None
) -> dict[str, Trials]:
    blank, found = blank_cohort(task, sum(counts.values()), seed), {}
    for candidate, count in counts.items():
        players = PlayerSource(ranges or {}).players(candidate, blank, seed)[len(found) :][:count]
        found |= {player.name: player.trials for player in players}
    return found


def fitted(
    people: dict[str, Trials], candidates: list[Candidate], seed: int, thorough: bool = True
) -> pd.DataFrame:
    fitter = Fitter(FitSettings(seed=seed, thorough=thorough), Workers(1))
    fits = fitter.fit(people, candidates).table
    return with_evidence(fits, people, estimate_evidence_as_needed(candidates, people, fits, fitter))


def rates(true: str, n: int, n_random: int, seed: int) -> dict[str, object]:
    """The one-rate model starts at mid here, as the two-rate one does, so that the rates alone part them."""
    design = task_design(SHORT)
    one, two = select_models(design, ["rl", "rl_dual"], {"initial_value": design.rewards.mid}).candidates
    counts = {one if true == "one rate" else two: n - n_random, select_model(design, "random"): n_random}
    fits, row = fitted(cohort(SHORT, counts, seed, RATES), [one, two], seed), {}
    for criterion in ("evidence", "bic"):
        scores, verdict = judge_fits(fits, criterion)
        leads = scores.columns[verdict.winner] == "rl_dual"
        row[f"{criterion}: two rates lead"] = leads
        row[f"{criterion}: truth beaten"] = bool(verdict.beaten) and leads == (true == "one rate")
    return {"true": true, "players": n, "non-learners": n_random} | row


def mixture(task: Task, seed: int) -> dict[str, object]:
    nrl, neig = select_models(task_design(task), ["nrl", "neig"]).candidates
    fits = fitted(cohort(task, {nrl: 28, neig: 12}, seed), [nrl, neig], seed)
    shares = {
        c: compare_models(fits, {}, c).ranking.set_index("model")["frequency"]["nrl"]
        for c in ("evidence", "bic")
    }
    return {"trials": task.trials, **shares, "evidence within .15": abs(shares["evidence"] - 0.7) <= 0.15}


def confusion(true: str, seed: int) -> dict[str, object]:
    """The separate fits get one round of the search, so BIC is a little rough."""
    candidates = select_models(task_design(LONG)).candidates
    own = next(candidate for candidate in candidates if candidate.name == true)
    players = PlayerSource().players(own, blank_cohort(LONG, 25, seed), seed)
    people = {player.name: player.trials for player in players}
    fits = fitted(people, candidates, seed, thorough=False)
    row: dict[str, object] = {"true": true}
    for criterion in ("evidence", "bic"):
        scores, verdict = judge_fits(fits, criterion)
        best = counted_scores(fits, scores, criterion).idxmax(axis=1)
        row[f"{criterion}: players"] = (best == true).mean()
        row[f"{criterion}: taken for"] = best.value_counts().drop(true, errors="ignore")[:1].to_dict()
        row[f"{criterion}: not separated"] = " ".join(scores.columns[verdict.not_separated])
        row[f"{criterion}: winner"] = scores.columns[verdict.winner]
        row[f"{criterion}: truth beaten"] = true in scores.columns[verdict.beaten]
    truths = pd.DataFrame([player.parameters for player in players], index=list(people))[
        own.learner.space.free_names
    ]
    correlations = truths.corrwith(
        fits[fits["model"] == true].set_index("participant")[truths.columns], method="spearman"
    )
    print(row, correlations.round(2).to_dict(), flush=True)
    return row


def error(task: Task, model: str, seed: int) -> dict[str, object]:
    """The SD of the summed evidence over ten seeds, over the error stated, on players of neig."""
    design = task_design(task)
    people = cohort(task, {select_model(design, "neig"): 25}, seed)
    candidate = select_model(design, model)
    fits = Fitter(FitSettings(thorough=False), Workers(1)).fit(people, [candidate]).table
    row: dict[str, object] = {"trials": task.trials, "model": model}
    for level in (0, 1):
        fitters = [Fitter(FitSettings(seed=seed + k), Workers(1)) for k in range(10)]
        runs = [estimate_evidence({candidate: level}, people, fits, fitter)[model] for fitter in fitters]
        stated = np.mean([np.linalg.norm(run.error) for run in runs])
        row[f"level {level}: stated"] = stated
        row[f"level {level}: ratio"] = np.std([run.log_evidence.sum() for run in runs], ddof=1) / stated
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["rates", "mixture", "confusion", "error"])
    parser.add_argument("--cohorts", type=int, default=1)
    parser.add_argument(
        "--seed", type=int, default=1_000, help="those below 1,000 served to develop the method"
    )
    parser.add_argument("--models", help="for confusion and error; by default all")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    names = [candidate.name for candidate in select_models(task_design(LONG)).candidates]
    names = args.models.split(",") if args.models else names
    sizes = ((40, 0), (40, 2), (12, 0), (12, 2), (8, 0), (5, 0))
    function, cases, keys = {
        "rates": (
            rates,
            [(true, *size) for true in ("two rates", "one rate") for size in sizes],
            ["true", "players", "non-learners"],
        ),
        "mixture": (mixture, [(SHORT,), (LONG,)], ["trials"]),
        "confusion": (confusion, [(name,) for name in names], []),
        "error": (error, [(task, name) for task in (SHORT, LONG) for name in names], []),
    }[args.study]
    jobs = [
        (*case, args.seed + 2 * (k * len(cases) + i))
        for k in range(args.cohorts)
        for i, case in enumerate(cases)
    ]
    table = pd.DataFrame(Workers(args.jobs).map(function, jobs, ""))
    print((table.groupby(keys, sort=False).mean() if keys else table).round(3).to_string())
    print(table.mean(numeric_only=True).round(3).to_string())


if __name__ == "__main__":
    main()
