"""Settle the design: which options there were, and which rewards were possible."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from pydantic import ValidationError

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.readers.columns.options import find_options
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import FILE
from analysis.data.readers.hints import AdvisedError, Hints, Rewards
from neig_common.arguments import argument
from neig_common.errors import NeigError
from schedules.files.task_file import explain, load_task
from schedules.spec.distributions import RewardScale
from schedules.spec.task import Task

_LEAST_FILLED = 0.1  # of the stated range


def find_design(
    files: Sequence[TrialFile], trials: pd.DataFrame, roles: Collection[str], hints: Hints, notes: list[str]
) -> Design:
    task = _task(files, hints, notes)
    stored = next((file.stored for file in files if file.stored), None)
    if stored and not hints.options and not hints.columns:
        options = stored.options
        sets = stored.sets
    else:
        options, sets = find_options(trials, roles, hints.options, task)
    known = task or stored
    origin = trials[FILE].iloc[0]
    if hints.rewards is not None:
        scale = _reward_scale(hints.rewards)
    elif known:
        scale = known.rewards
    else:
        raise _no_scale(origin, trials)
    if task and scale != task.rewards:
        raise NeigError(
            f"{origin} brings its own task, which has other rewards. Leave out {argument('rewards')}."
        )
    deadlines = {file.task.timing.response for file in files if file.task}
    return Design(
        options,
        scale,
        task,
        sets,
        stated_deadline=stored.stated_deadline if stored else None,
        deadlines_differ=len(deadlines) > 1 or bool(stored and stored.deadlines_differ),
    )


def _no_scale(origin: str, trials: pd.DataFrame) -> NeigError:
    """To find any other faults, the rewards that occur stand in for those that were possible."""
    paid = trials["reward"].dropna()
    seen = f" (those paid run from {paid.min():g} to {paid.max():g})" if len(paid) else ""
    message = (
        f"{origin} does not say which rewards were possible{seen}. Add {argument(rewards='MIN:MAX')}, or "
        f"{argument('task')}."
    )
    rewards = trials.filter(regex="^reward(_|$)").select_dtypes("number").stack().dropna()
    if rewards.nunique() < 2:
        return NeigError(message)
    return AdvisedError(message, rewards=(rewards.min(), rewards.max(), rewards.max() - rewards.min()))


def refuse_doubtful_scale(dataset: Dataset, files: Sequence[TrialFile], hints: Hints) -> None:
    """Unless the user confirmed it with a step."""
    scale = dataset.design.rewards
    paid = dataset.table["reward"].dropna()
    if hints.rewards is not None:
        if len(_parts(hints.rewards)) == 3:
            return
        if scale.span < 20 and ((paid - scale.min) % 1 != 0).any():
            raise NeigError(
                "The rewards have fractions, which a step of 1 would blur. "
                f"Give the step too, as in {argument(rewards=f'{scale.min:g}:{scale.max:g}:{scale.span / 100:g}')}."
            )
    is_plain = not any(file.is_ours or file.stored for file in files)
    if is_plain and paid.max() - paid.min() < _LEAST_FILLED * scale.span:
        raise NeigError(
            f"The rewards of {files[0].table.origin} run from {paid.min():g} to {paid.max():g}, which is under a "
            f"tenth of the range {scale.min:g} to {scale.max:g}. Are they in other units? If the range is right, "
            f"confirm it with its step: {argument(rewards=f'{scale.min:g}:{scale.max:g}:{scale.step:g}')}."
        )


def _task(files: Sequence[TrialFile], hints: Hints, notes: list[str]) -> Task | None:
    known = [(file.table.origin, file.task) for file in files if file.task]
    known += [] if hints.task is None else [(argument("task"), load_task(hints.task))]
    for origin, task in known[1:]:
        if task != known[0][1] and not _same_to_a_model(known[0][1], task):
            raise NeigError(
                f"{known[0][0]} and {origin} differ in symbols or distributions. Fit each task apart."
            )
    orphans = [
        f.table.origin for f in files if f.is_ours and "phase" in f.roles and not f.info and not f.stored
    ]
    if orphans and orphans[0] != "the table":
        missing = f"{orphans[0]} has no JSON file beside it, so its task is unknown."
        if hints.task is None and hints.rewards is None:
            raise NeigError(f"{missing} Restore that file, or name the task with {argument('task')}.")
        notes.append(f"{missing} It is read as the options say.")
    return known[0][1] if known else None


def _same_to_a_model(one: Task, other: Task) -> bool:
    if (one.symbols, one.rewards) != (other.symbols, other.rewards):
        return False
    tables = [Design(task.symbols, task.rewards, task).distributions for task in (one, other)]
    return tables[0].shape == tables[1].shape and bool(np.allclose(tables[0], tables[1], rtol=0, atol=1e-12))


def _parts(rewards: Rewards) -> list[str]:
    return rewards.replace(",", ".").split(":") if isinstance(rewards, str) else list(map(str, rewards))


def _reward_scale(rewards: Rewards) -> RewardScale:
    if len(parts := _parts(rewards)) not in (2, 3):
        raise NeigError(f"{argument('rewards')} takes MIN:MAX or MIN:MAX:STEP, as in 1:99, not '{rewards}'.")
    try:
        return RewardScale.model_validate(dict(zip(("min", "max", "step"), parts, strict=False)))
    except ValidationError as error:
        raise NeigError(f"{argument(rewards='MIN:MAX:STEP')}: {explain(error)}") from None
