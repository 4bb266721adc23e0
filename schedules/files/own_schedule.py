"""A lab's own table of rewards, played as it is. We fill in what it lacks, and only report on our controls."""

from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from neig_common.arrays import Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator
from neig_common.table_reader import read_table
from neig_common.tables import Table
from schedules.columns import OFFER_SEPARATOR, schedule_columns
from schedules.controls import titled
from schedules.files.schedule_cells import header_landmarks, parse_cells
from schedules.generate import TRAINING_BLOCKS, draw_trainings, with_empty_cells
from schedules.generators.common import Check
from schedules.generators.jitter import draw_jitter
from schedules.generators.places import check_places, draw_named_places
from schedules.generators.rewards import check_order
from schedules.generators.stakes import draw_stakes
from schedules.spec.parts import Rules
from schedules.spec.section import MAX_TRIALS
from schedules.spec.task import Task
from schedules.spec.timing import SAVING_TIME

MAX_REWARDS = 2_000  # the text of each is made before the first trial
_MAX_SECONDS = 240  # of a gap or a trial: the longest that a task can set, with as much jitter again


def read_own_schedule(path: Path, task: Task, seed: int, session: int = 1) -> tuple[pd.DataFrame, Task]:
    """Read a lab's own table, and draw from `seed` what it lacks, such as places or a training.

    Returns the completed schedule, and the task as it is then played: with the table's length, and no design.
    Raises a NeigError if the table cannot be played.
    """
    _check_task(task)
    table = read_table(path, header_landmarks(task))
    _check_columns(table, task)
    columns = _allowed_columns(task)
    rows = parse_cells(table, task, columns)
    rows["phase"] = rows.get("phase", "main")
    is_training = rows["phase"] == "training"
    n_trials = (~is_training).sum()
    if not 0 < n_trials <= MAX_TRIALS:
        raise NeigError(f"{path} has {n_trials:,} main trials; a session has 1 to {MAX_TRIALS:,}.")
    n_rewards = rows.filter(like="reward_").stack().nunique()
    if n_rewards > MAX_REWARDS:
        raise NeigError(
            f"{path} has {n_rewards:,} different rewards; the limit is {MAX_REWARDS:,}. Round them."
        )
    _fill_sets_and_offers(table, rows, task)

    training = rows.assign(block=rows.get("block", 1))[is_training]
    table.refuse_any(~training["block"].isin(TRAINING_BLOCKS), "block", "must be 1 or 2 in the training")
    trainings = [
        trials.assign(block=number) for number, (_, trials) in enumerate(training.groupby("block"), 1)
    ]
    runs = [
        _complete_run(table, run, task, seed, (session, number))
        for number, run in enumerate([*trainings, rows[~is_training]])
    ]
    played = runs[-1]
    _check_planned_times(table, pd.concat(runs), task)
    if not trainings and session == 1:
        runs = [*draw_trainings(task, seed), *runs]
    schedule = pd.concat(runs, ignore_index=True).assign(task=task.name)
    used = [column for column in columns if column in played and _is_informative(schedule, column, task)]
    return with_empty_cells(schedule[["task", *used]]), _as_played(task, played["block"])


def ignored_columns(path: Path, task: Task) -> list[str]:
    """The names of the columns in a lab's own table that have no effect on what is played."""
    known = {"task", "settings", *_allowed_columns(task)}
    table = read_table(path, header_landmarks(task))
    return [column for column in table.cells.columns if column and column not in known]


def check_own_schedule(schedule: pd.DataFrame, task: Task) -> list[Check]:
    """Measure, set by set, the controls that need no knowledge of the design: places and the order of rewards."""
    checks = []
    played = schedule[schedule["phase"] != "training"]
    sets = played.get("set", pd.Series("", played.index))
    for name, rows in played.groupby(sets, sort=False):
        symbols = [symbol for symbol in task.symbols if rows[f"reward_{symbol}"].notna().all()]
        if not symbols:
            continue
        rewards = rows[[f"reward_{symbol}" for symbol in symbols]].to_numpy()
        places = rows[[f"place_{symbol}" for symbol in symbols]].to_numpy()
        lengths = _run_lengths(rows["episode"])
        set_checks = [*check_places(task, places, lengths), check_order("the", rewards, np.array(lengths))]
        checks += titled(f"Set {name}" if name else "", set_checks)
    return checks


def _allowed_columns(task: Task) -> list[str]:
    """The schedule columns that a lab's own table can have with this task."""
    without = ["prime", "game", "cue", "criterion", "gain"]
    without.append("planned_length" if task.timing.is_self_paced else "planned_gap")
    if not task.stakes:
        without.append("stake")
    return schedule_columns(task.symbols, without)


def _check_task(task: Task) -> None:
    """Refuse a task with a setting that a table cannot give, since the table replaces the task's design."""
    phases = task.phases()
    uses = {
        "until": task.has_criterion,
        "games": task.has_games,
        "cue": task.cues,
        "page": any(part.page for part in task.parts),
        "gain": any(np.isfinite(phase.gains).any() for phase in phases),
    }
    if used := [key for key, is_used in uses.items() if is_used]:
        raise NeigError(f"'{task.name}' sets '{used[0]}', which a table of your own cannot have. Remove it.")


def _check_columns(table: Table, task: Task) -> None:
    """Require a reward column for exactly the task's symbols, and a stake column for all of them or none."""
    required = [f"reward_{symbol}" for symbol in task.symbols]
    log_times = ("reward_on", "reward_off")
    given = [
        column for column in table.cells.columns if column.startswith("reward_") and column not in log_times
    ]
    stake_columns = [f"stake_{symbol}" for symbol in task.symbols]
    if task.stakes and any(column in table for column in stake_columns):
        table.require(stake_columns)
    if set(given) != set(required):
        raise NeigError(
            f"{table.origin} has {', '.join(given) or 'no reward columns'}, but the symbols of '{task.name}' "
            f"need {', '.join(required)}. Rename the columns, or change the task's symbols."
        )


def _fill_sets_and_offers(table: Table, rows: pd.DataFrame, task: Task) -> None:
    """Give `rows` the columns `set`, `condition`, `offered` and `shown`, in place, where the table lacks them."""
    has_reward = rows[[f"reward_{symbol}" for symbol in task.symbols]].notna().to_numpy()
    symbols = np.array(task.symbols)
    full_offers = pd.Series([OFFER_SEPARATOR.join(symbols[row]) for row in has_reward], rows.index)
    if "set" not in rows and task.sets:
        rows["set"] = full_offers.map(_set_names_by_offer(task))
        cause = "is in a row that fits no one set; add a column 'set'"
        table.refuse_any(rows["set"].isna(), f"reward_{task.symbols[0]}", cause)
    rows["set"] = rows.get("set", "")
    rows["condition"] = rows.get("condition", "")
    if (rows["set"] != "").any():
        is_transfer = rows.get("shown", "") == "none"
        cause = "is empty, though other rows have one. Only a transfer trial has none, with 'shown' none"
        table.refuse_any((rows["set"] == "") & np.logical_not(is_transfer), "set", cause)
    if "offered" not in rows:  # a cell emptied by a slip must not pass for a forced trial
        for symbol, column in zip(task.symbols, has_reward.T, strict=True):
            is_filled = pd.Series(column, rows.index)
            is_gap = ~is_filled & is_filled.groupby(rows["set"]).transform("any")
            table.refuse_any(
                is_gap, f"reward_{symbol}", "is empty; fill it, or add a column 'offered' or 'set'"
            )
    for column, default in (("offered", full_offers), ("shown", task.shown)):
        if column in rows:
            rows[column] = rows[column].mask(rows[column] == "", default)
        else:
            rows[column] = default


def _set_names_by_offer(task: Task) -> dict[str, str]:
    """Each set's name, by the offer of all its symbols. It is empty if any two sets have the same symbols."""
    names = {}
    for name, symbol_set in task.sets.items():
        offer = OFFER_SEPARATOR.join(symbol for symbol in task.symbols if symbol in symbol_set.symbols)
        names[offer] = name
    return names if len(names) == len(task.sets) else {}


def _complete_run(table: Table, rows: pd.DataFrame, task: Task, seed: int, stream: object) -> pd.DataFrame:
    """Sort and number the trials of one training, or of the session itself, and add the columns that they lack."""
    if "trial" in rows:
        order = ["trial"] if rows["trial"].is_unique or "block" not in rows else ["block", "trial"]
        table.refuse_any(rows.duplicated(order), "trial", "comes twice")
        rows = rows.sort_values(order)
    rows = rows.assign(trial=np.arange(1, len(rows) + 1))
    rng = generator(seed, "own", stream)
    if "block" not in rows:
        rows["block"] = _default_blocks(task, len(rows))
    elif rows["phase"].iloc[0] != "training":
        rows["block"] = _run_numbers(rows["block"])
    if "best" not in rows:
        is_best = rows.reindex(columns=[f"rank_{symbol}" for symbol in task.symbols]).to_numpy() == 1
        rows["best"] = np.where(is_best.any(axis=1), np.array(task.symbols)[is_best.argmax(axis=1)], "")
    if "episode" not in rows:
        rows["episode"] = 1 if task.generator == "drift" else _episodes_from_best(rows)
    if f"place_{task.symbols[0]}" not in rows:
        rows = rows.join(_draw_places(rows, task, rng))
    drawn = draw_jitter(task.timing, _run_lengths(rows["block"]), rng) | draw_stakes(task, rows, rng)
    return rows.assign(**{column: values for column, values in drawn.items() if column not in rows})


def _default_blocks(task: Task, n_trials: int) -> Ints:
    """Each trial's block, from 1: the task's own blocks if the trials are as many, or else as many equal ones."""
    if n_trials == task.trials:
        return task.block_of_trial
    blocks = np.array_split(np.arange(n_trials), min(task.blocks, n_trials))
    return np.repeat(np.arange(1, len(blocks) + 1), [len(block) for block in blocks])


def _episodes_from_best(rows: pd.DataFrame) -> pd.Series:
    """Each trial's episode in its set, from 1. A new one begins wherever another symbol is named as the best."""
    latest_best = rows["best"].mask(rows["best"] == "").groupby(rows["set"]).ffill()
    previous_best = latest_best.groupby(rows["set"]).shift()
    is_reversal = previous_best.notna() & (latest_best != previous_best)
    return is_reversal.groupby(rows["set"]).cumsum() + 1


def _draw_places(rows: pd.DataFrame, task: Task, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the columns place_SYMBOL, balanced among the trials that have the same set and the same symbols."""
    has_reward = [rows[f"reward_{symbol}"].notna() for symbol in task.symbols]
    place_columns = [f"place_{symbol}" for symbol in task.symbols]
    frames = []
    for (_, *is_present), trials in rows.groupby([rows["set"], *has_reward]):
        columns = list(compress(place_columns, is_present))
        places = draw_named_places(task, len(columns), _run_lengths(trials["episode"]), rng, in_pieces=True)
        frames.append(pd.DataFrame(places, trials.index, columns))
    return pd.concat(frames).reindex(columns=place_columns)


def _check_planned_times(table: Table, rows: pd.DataFrame, task: Task) -> None:
    """Refuse a delay, a gap or a trial's length that could not be played."""
    timing = task.timing
    delays = rows.get("planned_delay", pd.Series(timing.delay, rows.index))
    table.refuse_any(~(delays >= 0), "planned_delay", "must be 0 seconds or more")
    if timing.is_self_paced:
        gaps = rows.get("planned_gap", pd.Series(timing.gap, rows.index))
        cause = f"must be {SAVING_TIME:g} to {_MAX_SECONDS} seconds"
        table.refuse_any(~gaps.between(SAVING_TIME, _MAX_SECONDS), "planned_gap", cause)
        return
    lengths = rows.get("planned_length", pd.Series(timing.trial, rows.index))
    column = "planned_length" if "planned_length" in table else "planned_delay"
    fits = lengths.between(delays.map(timing.shortest_trial) - 1e-9, _MAX_SECONDS)
    table.refuse_any(
        ~fits, column, "must be seconds that let the trial hold the slowest response and its reward"
    )


def _is_informative(schedule: pd.DataFrame, column: str, task: Task) -> bool:
    """Whether a column says more than its absence would, so that the schedule keeps it."""
    defaults = {"set": "", "condition": "", "shown": "chosen", "offered": OFFER_SEPARATOR.join(task.symbols)}
    if column == "offered" and (schedule["set"] != "").any():
        return True
    return column not in defaults or bool((schedule[column] != defaults[column]).any())


def _as_played(task: Task, blocks: pd.Series) -> Task:
    """The task without its design, and with the trials and blocks of a table whose column `block` is `blocks`."""
    sizes = _run_lengths(blocks)
    settings = task.model_dump(exclude={*Rules.model_fields, "parts", "order", "sets", "prime", "training"})
    settings.update(generator="own", trials=len(blocks), blocks=len(sizes), block_trials=sizes)
    if task.mouse and task.sets:  # the sets said how many places there are
        settings["sets"] = {name: {"symbols": symbol_set.symbols} for name, symbol_set in task.sets.items()}
    settings["payment"]["final_draws"] = min(task.payment.final_draws, len(blocks))
    return Task.model_validate(settings)


def _run_numbers(values: pd.Series) -> pd.Series:
    """Number the runs of equal values from 1, as 7, 7, 3, 7 gives 1, 1, 2, 3."""
    return (values != values.shift()).cumsum()


def _run_lengths(values: pd.Series) -> list[int]:
    """The length of each run of equal values, in order."""
    return [int(length) for length in _run_numbers(values).value_counts().sort_index()]
