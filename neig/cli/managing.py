"""Commands that look after a data folder: review it, and take sessions out of the study."""

import math
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from neig.cli.options import TableOut
from neig.cli.printing import note, put_table
from neig_common.errors import NeigError, plural

if TYPE_CHECKING:
    from experiment.admin.status import Summary
    from experiment.admin.withdrawal import Changes

Participant = Annotated[str, Argument(metavar="ID")]
DataFolder = Annotated[Path, Option(metavar="DIR", help="Where the logs are.")]


def status(
    folder: Annotated[Path, Argument(metavar="DIR")] = Path("data"),
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    out: TableOut = None,
) -> None:
    """Show each session's state, quality and amount due."""
    import pandas as pd

    from experiment.admin.status import NEEDS_RESUME, folder_status

    summaries, problems = folder_status(folder)
    for problem in problems:
        note(problem)
    if csv or out:
        put_table(pd.DataFrame(map(_csv_row, summaries)), out)
    elif summaries:
        print(pd.DataFrame(map(describe, summaries)).fillna("-").to_string(index=False))
        amounts = defaultdict(list)
        for summary in summaries:
            if summary.state != "voided":
                amounts[summary.source, summary.currency].append(summary.amount_due)
        for (source, currency), due in amounts.items():
            print(
                f"Total due ({source}): {sum(due):.2f} {currency} for {len(due)} {plural(len(due), 'session')}"
            )
    for summary in (summary for summary in summaries if summary.state == NEEDS_RESUME):
        note(
            f"'{summary.participant}' played every trial of session {summary.session}, but the log is short or the "
            "closing pages were not read. Run it with --resume, and see that they are debriefed."
        )
    if problems:
        raise Exit(1)


def withdraw(
    participant: Participant,
    data: DataFolder = Path("data"),
    erase: Annotated[bool, Option("--erase", help="Also delete their files and backups, for good.")] = False,
    yes: Annotated[bool, Option("--yes", help="Erase without asking, for scripts.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back a withdrawal that erased nothing.")] = False,
) -> None:
    """Record that someone withdrew their consent. Fits and exports then leave them out."""
    from experiment.admin import withdrawal
    from experiment.admin.status import folder_status

    if undo and erase:
        raise NeigError("--undo brings a participant back, and --erase deletes their files. Give only one.")
    if undo:
        changes = withdrawal.undo_withdrawal(participant, data)
        print(f"'{participant}' is back in the study.")
        _report_files(changes, "Unmarked")
        return
    summaries, _ = folder_status(data)
    if erase and not yes:
        _confirm_erasure(participant, data)
    changes = withdrawal.withdraw(participant, data, erase)
    names = {info.participant for info in changes.sessions}
    print(f"'{participant}' is withdrawn.")
    if not erase:
        print("To delete their files too, repeat with --erase. If it was a slip, repeat with --undo.")
    for summary in (summary for summary in summaries if summary.participant in names and summary.amount_due):
        print(
            f"Due for session {summary.session} of '{summary.task}': {summary.amount_due:.2f} {summary.currency}"
        )
    if any(info.task.other_participant.shown and not info.debriefed for info in changes.sessions):
        print("They did not read the debriefing: tell them that the 'other participant' was a program.")
    _report_results(participant, data)
    _report_files(changes, "Erased" if erase else "Marked")


def void(
    participant: Participant,
    data: DataFolder = Path("data"),
    task: Annotated[
        str | None, Option(metavar="NAME", help="If they have sessions of several tasks.")
    ] = None,
    session: Annotated[int | None, Option(min=1, help="If they have several sessions.")] = None,
    undo: Annotated[bool, Option("--undo", help="Bring a voided session back.")] = False,
    number: Annotated[
        int | None, Option(min=1, help="With --undo, if it was voided more than once: 2 for …_voided2.")
    ] = None,
) -> None:
    """Set aside a session that was started by mistake. Its files are kept, and its ID is free again."""
    from experiment.admin import withdrawal
    from schedules.files.task_file import load_task

    name = load_task(task).name if task and Path(task).is_file() else task
    if undo:
        changes = withdrawal.undo_voiding(participant, data, name, session, number)
        print(f"{changes.sessions[0].stem} is back in the study.")
    elif number:
        raise NeigError("--number says which voided session to bring back, so it needs --undo.")
    else:
        changes = withdrawal.void(participant, data, name, session)
        print(f"{changes.sessions[0].stem} is void. If that was a slip, repeat with --undo.")
        _report_results(participant, data)
    _report_files(changes, "Kept, with its log, as")


def describe(summary: "Summary") -> dict[str, object]:
    """A session's summary as the experimenter reads it, by heading."""
    timed = not math.isnan(summary.onset_error_median_ms)
    described: dict[str, object] = {
        "Participant": summary.participant,
        "Task": summary.task,
        "Session": summary.session,
        "Date": summary.date or "-",
        "Group": summary.group or "-",
        "Condition": summary.condition or "-",
        "Source": summary.source,
        "State": summary.state + (f", resumed {summary.resumptions}×" if summary.resumptions else ""),
        "Trials": f"{summary.trials}/{summary.of_trials}",
        "Accuracy": "-" if math.isnan(summary.accuracy) else f"{summary.accuracy:.0%}",
        "Misses": summary.misses,
        "Onset error (median/p99)": (
            f"{summary.onset_error_median_ms:.1f}/{summary.onset_error_p99_ms:.1f} ms" if timed else "-"
        ),
        "Late frames": summary.late_frames,
        "Amount due": f"{summary.amount_due:.2f} {summary.currency}",
    }
    if summary.answers:
        described["Answers"] = ", ".join(f"{name}={answer}" for name, answer in summary.answers.items())
    return described


def _csv_row(summary: "Summary") -> dict[str, object]:
    """A session's summary as plain values, with a column for each of the dialog's answers."""
    row = asdict(summary)
    for name, answer in row.pop("answers").items():
        row[f"dialog_{name}" if name in row else name] = answer
    return row


def _confirm_erasure(participant: str, data: Path) -> None:
    """Show whose files would go, and have their ID typed again."""
    from experiment.admin.withdrawal import sessions_of
    from schedules.files.log_format import person_key

    sessions = sessions_of(participant, data)
    print(f"This deletes, for good, every session of '{participant}' in {data}:")
    for files, info in sessions.items():
        facts = [
            f"started {info.started[:16].replace('T', ' ') or '-'}",
            "finished" if info.finished else "unfinished",
        ]
        facts += [f"{name}={answer}" for name, answer in info.details.items()]
        print(f"  {files.stem}: {', '.join(facts)}")
        if info.backup:
            print(f"    and its backup in {info.backup}")
    try:
        typed = input("Type the ID again to erase, or press Enter to stop: ")
    except (EOFError, OSError):
        raise NeigError("No one confirmed, so nothing was changed. In a script, add --yes.") from None
    if person_key(typed.strip()) != person_key(participant):
        raise NeigError(f"That is not '{participant}', so nothing was changed.")


def _report_results(participant: str, data: Path) -> None:
    """Name the results nearby that still list this participant."""
    from experiment.admin.withdrawal import results_listing

    for path in results_listing(participant, data):
        print(
            f"{path} lists '{participant}'. If it came from these data, delete its folder and make it again."
        )
    print(
        f"Results were looked for only around {data} and in this folder. Check any that you keep elsewhere."
    )


def _report_files(changes: "Changes", verb: str) -> None:
    """Say what was done to each file, and fail if any could not be reached."""
    for path in changes.files:
        print(f"{verb} {path}")
    for problem in changes.problems:
        note(problem)
    if changes.problems:
        raise Exit(1)
