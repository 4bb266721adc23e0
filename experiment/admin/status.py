"""What the experimenter needs to know of a session: its state, its quality and the amount due."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from experiment.admin.payment import session_earnings
from experiment.admin.scoring import accuracy
from experiment.rows import Row, main_trials, trials_passed
from experiment.storage.folder import SessionFiles, sessions_in, visible_files
from experiment.storage.journal import read_log, read_trials
from neig_common.errors import NeigError
from schedules.files.log_format import SessionInfo, onset_errors

NEEDS_RESUME = "needs resume"


@dataclass(frozen=True)
class Summary:
    """One session, as `neig status` reports it. Its figures leave the training out, except `resumptions`.

    Attributes
    ----------
    participant, task, session, source
        Who played, the task's name, the session's number, and the kind of player, such as "person" or
        "pilot".
    state
        "withdrawn", "voided", "finished", "running", "needs resume", "left early" or "unfinished".
    trials, of_trials
        The trials played, and the task's trials less any that were skipped.
    accuracy
        The share of choices of the best symbol, or NaN if there were none to make.
    misses
        The number of trials without an answer.
    onset_error_median_ms, onset_error_p99_ms
        The median and the 99th percentile of the distance between actual and planned onsets.
    late_frames
        The number of changes of the screen that came late.
    resumptions
        The number of trials that were the first after a resumption.
    amount_due, currency
        What has been earned so far.
    date
        The day on which the session started, as YYYY-MM-DD.
    group, condition
        The participant's group, and their cell of the counterbalancing.
    answers
        The dialog's answers, besides the group.
    """

    participant: str
    task: str
    session: int
    source: str
    state: str
    trials: int
    of_trials: int
    accuracy: float
    misses: int
    onset_error_median_ms: float
    onset_error_p99_ms: float
    late_frames: int
    resumptions: int
    amount_due: float
    currency: str
    date: str
    group: str
    condition: str
    answers: dict[str, str]


def summarise(
    info: SessionInfo, rows: Sequence[Row], running: bool = False, log_is_whole: bool = True
) -> Summary:
    """Summarise a session from its settings and the rows of its log.

    `running` says whether a process has it open, and `log_is_whole` whether its CSV log holds every row.
    """
    played = main_trials(rows)
    n_passed = trials_passed(played)
    n_skipped = n_passed - len(played)
    onsets = pd.DataFrame(played, columns=["onset", "onset_planned"])
    return Summary(
        participant=info.participant,
        task=info.task.name,
        session=info.session,
        source=info.source,
        state=_state(info, n_passed == info.task.trials, running, log_is_whole),
        trials=len(played),
        of_trials=info.task.trials - n_skipped,
        accuracy=accuracy(info.task, played),
        misses=sum("choice" not in row for row in played),
        **onset_errors(onsets),
        late_frames=sum(row.get("late_frames", 0) for row in played),
        resumptions=sum(row.get("gap") == "resume" for row in rows),
        amount_due=session_earnings(info, rows).total,
        currency=info.task.payment.currency,
        date=info.started[: len("YYYY-MM-DD")],
        group=info.details.get("group", ""),
        condition=", ".join(filter(None, info.condition)),
        answers=info.answers,
    )


def _state(info: SessionInfo, has_all_trials: bool, running: bool, log_is_whole: bool) -> str:
    if info.withdrawn:
        return "withdrawn"
    if info.voided:
        return "voided"
    if has_all_trials and info.is_closed and log_is_whole:
        return "finished"
    if running:
        return "running"
    if has_all_trials:  # but the closing pages are unread, or the log lacks rows
        return NEEDS_RESUME
    if info.debriefed:
        return "left early"
    return "unfinished"


def folder_status(folder: Path) -> tuple[list[Summary], list[str]]:
    """Return a summary of each session in a data folder, and a message for each that cannot be read."""
    if not folder.is_dir():
        raise NeigError(f"There is no folder {folder}.")
    sessions, problems = sessions_in(folder)
    summaries = []
    for path, info in sessions.items():
        files = SessionFiles(folder, path.stem)
        try:
            rows = read_trials(files.journal, files.log) if files.journal.exists() else read_log(files.log)
            is_whole = files.log.exists() and len(files.log.read_bytes().splitlines()) > len(rows)
            is_running = not info.is_closed and files.is_running
            summaries.append(summarise(info, rows, is_running, is_whole))
        except NeigError as error:
            problems.append(str(error))
    logs = [*visible_files(folder, "*.journal"), *visible_files(folder, "*_*_s[0-9]*.csv")]
    info_files = {log.with_suffix(".json") for log in logs if not log.stem.endswith(".schedule")}
    for info_file in sorted(info_files):
        is_reported = any(str(info_file) in problem for problem in problems)
        if info_file not in sessions and not is_reported:
            problems.append(
                f"{info_file} is missing or damaged, so its session's task and payment are unknown."
            )
    if not summaries and not problems:
        raise NeigError(f"{folder} holds no sessions.")
    return summaries, problems
