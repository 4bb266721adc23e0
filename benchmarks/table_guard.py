"""How often reading refuses a table that hides its sets, games or people, and how often it refuses a right one.

python benchmarks/table_guard.py [--cohorts 200] [--seed 2000] [--data FOLDER]

Every column that the guard must find, or leave alone, is given a name at random. FOLDER has public studies, which are
read whole and as random samples of their people.

The targets are to refuse 90% of the tables that hide something, and under 2% of the right ones.
"""

import argparse
import contextlib
import io
import string
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import neig

Case = tuple[str, pd.DataFrame, str | None]  # its kind, its table, and the column that it hides

PLAIN = ["participant", "trial", "choice", "reward"]
PLAYERS = ("rl", "rl_mid", "rl_dual", "rl_forget", "nrl", "wsls")
ONE_GAME = ("binary", "continuous", "volatility", "restless", "criterion", "iowa")
STUDIES = ("lee2023", "hertz2018", "markovic2019", "lefebvre2017", "bavard2023_forced", "bavard2023_limited")


def any_name(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase), 7))


def with_usual_columns(table: pd.DataFrame, best: pd.Series | None, rng: np.random.Generator) -> pd.DataFrame:
    """With columns that labs log, and across which learning goes on."""
    place = table.groupby("participant").cumcount()
    extras = [
        rng.choice(["left", "right"], len(table)),
        place // int(rng.integers(20, 60)),  # blocks
        place // int(rng.integers(20, 60)) % 2,  # a condition, by block
        rng.integers(0, 2, len(table)),  # a condition, by trial
        table["choice"] == table["choice"].shift(),
        table["reward"] > table["reward"].mean(),
    ]
    if best is not None:
        extras += [best, table["choice"] == best]
    return table.assign(**{any_name(rng): values for values in extras})


def cases_of(study: pd.DataFrame, rng: np.random.Generator) -> Iterator[Case]:
    """The study read rightly, and with each of its dividers under another name."""
    dividers = [name for name in ("session", "game", "set") if name in study and study[name].nunique() > 1]
    if "set" in dividers and "game" in dividers:  # one column then tells both
        study = study.assign(set=study["game"].astype(str) + " " + study["set"].astype(str))
        dividers.remove("game")
    details = [name for name in study if name in ("offered", "shown") or name.startswith("reward_")]
    right = study[[*PLAIN, *dividers, *(details if "shown" in study else [])]]
    right = right.rename(columns={"game": "set"})
    right = right.assign(trial=right.groupby("participant").cumcount() + 1)
    yield "right", with_usual_columns(right, study.get("best"), rng), None
    for role in right.columns.intersection(["session", "set"]):
        changes = (right[role] != right[role].shift()).groupby(right["participant"]).sum()
        take_turns = (changes > right.groupby("participant")[role].nunique()).any()
        name = any_name(rng)
        yield "hidden sets" if take_turns else "hidden games", right.rename(columns={role: name}), name
    name = any_name(rng)
    unnumbered = right.drop(columns="trial") if rng.random() < 0.5 else right
    yield "hidden people", unnumbered.rename(columns={"participant": name}), name


def simulated_study(rng: np.random.Generator) -> tuple[str, pd.DataFrame]:
    """5 to 40 players of one model: in one game, in several, or with two to four bandits interleaved."""
    player = str(rng.choice(PLAYERS))
    n_players = int(rng.integers(5, 41))
    n_trials = int(rng.integers(80, 300))

    def play(task: str, length: int | None = None) -> pd.DataFrame:
        trials = pd.DataFrame(neig.simulate(task, player, n_players, seed=int(rng.integers(2**30)))[0])
        return trials.groupby("participant").head(length).reset_index(drop=True) if length else trials

    design = str(rng.choice(["one game", "interleaved", "in turn", "rounds", "selection"]))
    if design in ("rounds", "selection"):
        study = play(design).query("reward.notna()" if design == "rounds" else "set != ''")
        return f"{design}, {player}", study.drop(columns=["offered", "shown"], errors="ignore")
    task = str(rng.choice(ONE_GAME))
    if design == "one game":
        return f"{task}, {player}", play(task, n_trials)[[*PLAIN, "best"]]
    n_parts = int(rng.integers(2, 5))
    parts = [play(task, n_trials // n_parts)[[*PLAIN, "best"]].assign(set=k + 1) for k in range(n_parts)]
    study = pd.concat(parts, ignore_index=True)
    turn = study["trial"] + rng.random(len(study)) if design == "interleaved" else study["set"]
    study = study.assign(turn=turn).sort_values(["participant", "turn"], kind="stable")
    if design == "interleaved" and rng.random() < 0.5:  # as when each trial's set is drawn at random
        design = "unevenly interleaved"
        waits = pd.Series(rng.exponential(size=len(study)), study.index)
        study["turn"] = waits.groupby([study["participant"], study["set"]]).cumsum()
        study = study.sort_values(["participant", "turn"])
        study = study.groupby("participant").head(n_trials * 3 // 4)
    return f"{task} {design}, {player}", study.drop(columns="turn")


def refusal_of(table: pd.DataFrame) -> str:
    rewards = table.filter(regex="^reward").stack()
    low, high = np.floor(rewards.min()), np.ceil(rewards.max())
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            neig.load(table.reset_index(drop=True), rewards=(low, high, (high - low) / 100))
    except neig.NeigError as error:
        return str(error)
    return ""


def studies(args: argparse.Namespace, rng: np.random.Generator) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for _ in range(args.cohorts):
        yield "simulated", *simulated_study(rng)
    for name in STUDIES if args.data else ():
        study = pd.read_csv(args.data / f"{name}.csv", dtype={"choice": str, "best": str})
        yield "public, whole", name, study
        people = study["participant"].unique()
        for _ in range(args.cohorts // 10):
            sample = rng.choice(people, int(rng.integers(5, min(len(people), 40))), replace=False)
            yield "public, samples", name, study[study["participant"].isin(sample)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument(
        "--seed", type=int, default=2_000, help="those below 2,000 served to develop the guard"
    )
    parser.add_argument("--data", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(args.seed)
    rows = []
    for source, description, study in studies(args, rng):
        for kind, table, hidden in cases_of(study, rng):
            message = refusal_of(table)
            # A refusal counts only if it names the hidden column.
            is_refused = f"'{hidden}'" in message if hidden else bool(message)
            rows.append({"source": source, "kind": kind, "refused": is_refused})
            if is_refused != bool(hidden):
                print(f"{kind}: {description}, {len(table):,} rows. {message[:200]}")
    print(pd.DataFrame(rows).groupby(["source", "kind"])["refused"].agg(["sum", "size", "mean"]).round(3))


if __name__ == "__main__":
    main()
