"""Doubts: things in a session's setup that may be slips, though they could be meant.

They are shown to the experimenter before the start. Their words are under `checks` in the instructions.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from experiment.flow.wording import task_texts, texts_in_use
from experiment.setup.run_options import RunOptions
from experiment.setup.safeguards import valid_sessions
from instructions.files import Texts
from instructions.script import Script
from schedules.files.log_format import SessionInfo, person_key
from schedules.spec.shared_symbols import sharing_fault

_SET_BY_OWN_SCHEDULE = {"trials", "blocks", "block_trials"}  # so they may differ between people
_MAX_COLUMNS_TEXT = 200  # characters, to fit on the page
_NARROW_FACTOR = 10  # rewards that span this many times less than the task's scale may be in another unit


class Doubt(NamedTuple):
    """One doubt: its key under `checks` in the instructions, and the facts that fill in its text."""

    name: str
    facts: dict[str, object]


def doubts_about(info: SessionInfo, schedule: pd.DataFrame, options: RunOptions) -> list[str]:
    """Return a sentence, in the session's language, for each doubt about starting or resuming it."""
    doubts = []
    if not options.resume:
        doubts += [*_about_the_schedule(info, schedule), *_about_the_study(info, options.folder)]
    if info.debriefed and not info.finished:
        doubts.append(Doubt("left_early", {}))
    if options.backup and not options.backup.exists():
        doubts.append(Doubt("new_backup", {"folder": str(options.backup)}))
    if info.is_closed and not doubts:  # mending a finished session's log must not need its instructions
        return []
    texts = task_texts(info.task, info.language, Path(info.task_folder))
    doubts += _about_the_translation(info, texts)
    script = Script(texts)
    return [script.warning(doubt.name, doubt.facts) for doubt in doubts]


def _about_the_schedule(info: SessionInfo, schedule: pd.DataFrame) -> Iterator[Doubt]:
    """Yield the doubts about a new session's schedule and task, taken on their own."""
    if info.ignored_columns:
        columns = ", ".join(info.ignored_columns)[:_MAX_COLUMNS_TEXT]
        yield Doubt("ignored_columns", {"file": info.schedule_from, "columns": columns})
    rewards = schedule.filter(like="reward_").stack()
    scale = info.task.rewards
    if info.own_schedule and rewards.max() - rewards.min() < scale.span / _NARROW_FACTOR:
        extremes = {"lowest": rewards.min(), "highest": rewards.max()}
        yield Doubt("narrow_rewards", extremes | {"min": scale.min, "max": scale.max})
    if sharing_fault(info.task):
        yield Doubt("shared_symbols", {})


def _about_the_study(info: SessionInfo, folder: Path) -> Iterator[Doubt]:
    """Yield the doubts that come from comparing a new session with those already in the data folder."""
    sessions = valid_sessions(folder).values()
    same_source = [other for other in sessions if other.source == info.source and other.stem != info.stem]
    peers = [other for other in same_source if other.task.name == info.task.name]
    if same_source and not peers:
        yield Doubt("other_task", {"task": same_source[0].task.name})
    if info.session > info.task.sessions:
        yield Doubt("extra_session", {"session": info.session, "sessions": info.task.sessions})
    if info.session > 1:
        yield from _about_the_previous_session(info, peers)
    if info.source == "person":
        yield from _about_differences(info, peers)


def _about_the_previous_session(info: SessionInfo, peers: list[SessionInfo]) -> Iterator[Doubt]:
    """Yield a doubt if the participant's previous session is unfinished, or is not among `peers`."""
    same_person = [other for other in peers if person_key(other.participant) == person_key(info.participant)]
    previous = next((other for other in same_person if other.session == info.session - 1), None)
    facts = {"session": info.session - 1, "participant": info.participant}
    if previous is None:
        yield Doubt("absent_session", facts)
    elif not previous.finished:
        yield Doubt("unfinished_session", facts)


def _about_differences(info: SessionInfo, peers: list[SessionInfo]) -> Iterator[Doubt]:
    """Yield a doubt for each way in which a session is set up unlike `peers`, the others of its task."""
    from_file = next((other for other in peers if other.schedule_from), None)
    if from_file and not info.schedule_from:
        yield Doubt("no_schedule", {"other": from_file.stem, "file": from_file.schedule_from})
    if not info.details.get("group") and any(other.details.get("group") for other in peers):
        yield Doubt("no_group", {})
    varying = _SET_BY_OWN_SCHEDULE if info.own_schedule else set()
    settings = info.task.model_dump(exclude=varying)
    edited = next((other for other in peers if other.task.model_dump(exclude=varying) != settings), None)
    if edited:
        yield Doubt("edited_task", {"task": info.task.name, "other": edited.stem})


def _about_the_translation(info: SessionInfo, texts: Texts) -> Iterator[Doubt]:
    """Yield a doubt for each text that the session shows and that its translation lacks."""
    for key in texts_in_use(info.task, info.session):
        if key in texts.untranslated:
            yield Doubt("untranslated", {"file": texts.origin.name, "page": key.split(".")[1]})
