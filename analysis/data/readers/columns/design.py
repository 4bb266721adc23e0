"""Settle the design: which options there were, and which rewards were possible."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from pydantic import ValidationError

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.readers.columns.options import find_options
from analysis.data.readers.columns.trial_file import IN_MEMORY, TrialFile
from analysis.data.readers.columns.typed import FILE
from analysis.data.readers.hints import AdvisedError, Hints, Rewards
from neig_common.arguments import argument
from neig_common.errors import NeigError
from schedules.files.task_file import explain_validation_error, load_task
from schedules.spec.distributions import RewardScale
from schedules.spec.task import Task

_MIN_SHARE_OF_RANGE = 0.1  # rewards that fill less of the stated range may be in other units
_MIN_SPAN_FOR_ROUNDING = 20  # on a narrower range, the default step of 1 is too coarse for fractions
_N_SUGGESTED_STEPS = 100  # over the range, in a message
_PROBABILITY_TOLERANCE = 1e-12  # distributions that differ by less differ by rounding alone


def find_design(
    files: Sequence[TrialFile], trials: pd.DataFrame, roles: Collection[str], hints: Hints, notes: list[str]
) -> Design:
    """Work out the options, the sets, the possible rewards and the task of some files' trials.

    Parameters
    ----------
    files
        The files that were read, which may bring a task or a stored design.
    trials
        Their trials, as one table of typed columns.
    roles
        The columns of `trials` that have a role.
    hints
        What the user said of the data.
    notes
        Sentences for the user, to which this may add.
    """
    task = _find_task(files, hints, notes)
    stored = next((file.stored_design for file in files if file.stored_design), None)
    if stored and not hints.options and not hints.columns:
        options = stored.options
        sets = stored.sets
    else:
        options, sets = find_options(trials, roles, hints.options, task)

    origin = trials[FILE].iloc[0]
    if hints.rewards is not None:
        scale = _parse_scale(hints.rewards)
    elif task:
        scale = task.rewards
    elif stored:
        scale = stored.rewards
    else:
        raise _missing_scale_error(origin, trials)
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


def refuse_doubtful_scale(dataset: Dataset, files: Sequence[TrialFile], hints: Hints) -> None:
    """Raise NeigError if the rewards paid are too fine for the scale's step, or fill too little of its range.

    A user who gives the step has confirmed the scale, which is then never refused.
    """
    scale = dataset.design.rewards
    paid = dataset.table["reward"].dropna()
    if hints.rewards is not None:
        has_step = len(_split_scale(hints.rewards)) == 3
        if has_step:
            return
        if scale.span < _MIN_SPAN_FOR_ROUNDING and ((paid - scale.min) % 1 != 0).any():
            finer_scale = f"{scale.min:g}:{scale.max:g}:{scale.span / _N_SUGGESTED_STEPS:g}"
            raise NeigError(
                "The rewards have fractions, which a step of 1 would blur. "
                f"Give the step too, as in {argument(rewards=finer_scale)}."
            )
    is_plain = not any(file.is_from_neig or file.stored_design for file in files)
    if is_plain and paid.max() - paid.min() < _MIN_SHARE_OF_RANGE * scale.span:
        raise NeigError(
            f"The rewards of {files[0].table.origin} run from {paid.min():g} to {paid.max():g}, which is under a "
            f"tenth of the range {scale.min:g} to {scale.max:g}. Are they in other units? If the range is right, "
            f"confirm it with its step: {argument(rewards=f'{scale.min:g}:{scale.max:g}:{scale.step:g}')}."
        )


def _missing_scale_error(origin: str, trials: pd.DataFrame) -> NeigError:
    """The error for trials whose possible rewards are unknown.

    It advises the range of the rewards that occur, only so that reading can go on and find any other faults.
    """
    paid = trials["reward"].dropna()
    range_paid = f" (those paid run from {paid.min():g} to {paid.max():g})" if len(paid) else ""
    message = (
        f"{origin} does not say which rewards were possible{range_paid}. Add {argument(rewards='MIN:MAX')}, or "
        f"{argument('task')}."
    )
    rewards = trials.filter(regex="^reward(_|$)").select_dtypes("number").stack().dropna()
    if rewards.nunique() < 2:
        return NeigError(message)
    return AdvisedError(message, rewards=(rewards.min(), rewards.max(), rewards.max() - rewards.min()))


def _find_task(files: Sequence[TrialFile], hints: Hints, notes: list[str]) -> Task | None:
    """The first file's task, or else the user's, or None. Tasks that a model could tell apart are refused."""
    tasks = [(file.table.origin, file.task) for file in files if file.task]
    if hints.task is not None:
        tasks.append((argument("task"), load_task(hints.task)))
    if tasks:
        first_origin, first_task = tasks[0]
        for origin, task in tasks[1:]:
            if task != first_task and not _are_same_to_a_model(first_task, task):
                raise NeigError(
                    f"{first_origin} and {origin} differ in symbols or distributions. Fit each task apart."
                )

    logs_without_json = [
        file.table.origin
        for file in files
        if file.is_from_neig and "phase" in file.roles and not file.info and not file.stored_design
    ]
    if logs_without_json and logs_without_json[0] != IN_MEMORY:
        problem = f"{logs_without_json[0]} has no JSON file beside it, so its task is unknown."
        if hints.task is None and hints.rewards is None:
            raise NeigError(f"{problem} Restore that file, or name the task with {argument('task')}.")
        notes.append(f"{problem} It is read as the options say.")
    return first_task if tasks else None


def _are_same_to_a_model(one: Task, other: Task) -> bool:
    """Whether two tasks have the same symbols, the same possible rewards and the same main distributions."""
    if (one.symbols, one.rewards) != (other.symbols, other.rewards):
        return False
    first = Design(one.symbols, one.rewards, one).distributions
    second = Design(other.symbols, other.rewards, other).distributions
    if first.shape != second.shape:
        return False
    return bool(np.allclose(first, second, rtol=0, atol=_PROBABILITY_TOLERANCE))


def _split_scale(rewards: Rewards) -> list[str]:
    """The MIN, the MAX and any STEP that the user gave, as text."""
    if isinstance(rewards, str):
        return rewards.replace(",", ".").split(":")
    return list(map(str, rewards))


def _parse_scale(rewards: Rewards) -> RewardScale:
    parts = _split_scale(rewards)
    if len(parts) not in (2, 3):
        raise NeigError(f"{argument('rewards')} takes MIN:MAX or MIN:MAX:STEP, as in 1:99, not '{rewards}'.")
    try:
        return RewardScale.model_validate(dict(zip(("min", "max", "step"), parts, strict=False)))
    except ValidationError as error:
        raise NeigError(f"{argument(rewards='MIN:MAX:STEP')}: {explain_validation_error(error)}") from None
