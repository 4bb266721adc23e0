"""Commands for the lab: run a participant, and test a computer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from neig.cli.managing import describe
from neig.cli.options import Parameters
from neig.cli.parsing import assignments
from neig.cli.planning import print_checks
from neig.cli.printing import note
from neig_common.errors import NeigError
from neig_common.files import scratch_folder

if TYPE_CHECKING:
    from experiment.setup.run_options import DeviceOptions, RunOptions
    from experiment.storage.stored_session import StoredSession

Windowed = Annotated[bool, Option("--windowed", help="A window, not the full screen.")]
ScreenNumber = Annotated[int, Option(min=0, help="Which screen, from 0.")]
Backend = Annotated[Literal["auto", "event"], Option(help="auto takes Psychtoolbox where it works.")]


def run(
    participant: Annotated[str | None, Option(metavar="ID", help="Without it, a dialog asks.")] = None,
    task: Annotated[str | None, Option(help="A built-in task or a YAML file.  [default: continuous]")] = None,
    session: Annotated[int | None, Option(min=1, max=999, help="[default: 1]")] = None,
    schedule: Annotated[Path | None, Option(help="A schedule, or a cohort's folder or manifest.")] = None,
    own_schedule: Annotated[
        bool, Option("--own-schedule", help="Play any table of rewards as it is.")
    ] = False,
    data: Annotated[Path, Option(metavar="DIR", help="Where logs go.")] = Path("data"),
    language: Annotated[
        str | None, Option(help="en, fr, or one that the task brings.  [default: en]")
    ] = None,
    group: Annotated[str | None, Option(help="The participant's group, for the log.")] = None,
    answer: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="An answer to the task's dialog, as in drug=A.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted session.")] = False,
    backup: Annotated[Path | None, Option(metavar="DIR", help="Keep a second copy at each break.")] = None,
    pilot: Annotated[bool, Option("--pilot", help="A trial run, which fits leave out.")] = False,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="With --pilot: play only this many, from every part.")
    ] = None,
    autopilot: Annotated[str | None, Option(metavar="MODEL", help="Let a model play.")] = None,
    parameters: Parameters = None,
    speed: Annotated[
        float, Option(min=0.1, max=1000, help="Divides every duration; not for participants.")
    ] = 1.0,
    seed: Annotated[
        int | None, Option(min=0, help="For the schedule and the bonus.  [default: random]")
    ] = None,
    windowed: Windowed = False,
    screen: ScreenNumber = 0,
    keyboard: Backend = "auto",
    markers: Annotated[str | None, Option(help="lsl[:NAME], serial:PORT[@BAUD] or parallel:ADDRESS.")] = None,
    trigger: Annotated[
        str | None, Option(metavar="KEY", help="Start each block on the scanner's key.")
    ] = None,
) -> None:
    """Run one session of a task."""
    from experiment.setup.run_options import DeviceOptions, RunOptions

    if speed != 1 and not (pilot or autopilot):
        note("With --speed the timing is not the task's, so this session is logged as a pilot.")
    source: Literal["autopilot", "pilot", "person"] = "person"
    if autopilot:
        source = "autopilot"
    elif pilot or speed != 1:
        source = "pilot"
    details = assignments("--answer", answer)
    if group:
        details["group"] = group
    options = RunOptions(
        participant=participant or "",
        folder=data,
        task=task,
        session=session,
        schedule=schedule,
        language=language,
        source=source,
        resume=resume,
        backup=backup,
        seed=seed,
        details=details,
        own_schedule=own_schedule,
        trial_limit=trials,
    )
    devices = DeviceOptions(windowed, screen, speed, keyboard, markers, trigger.lower() if trigger else None)
    stored = hold_session(
        options, devices, autopilot, assignments("--set", parameters), ask=participant is None
    )
    if not stored.info.finished:
        raise Exit(1)


def hold_session(
    options: "RunOptions",
    devices: "DeviceOptions",
    autopilot: str | None,
    settings: dict[str, str],
    ask: bool = False,
) -> "StoredSession":
    """Run a session, and print the experimenter's summary.

    `autopilot` names any model that plays, and `settings` fixes its parameters. With `ask`, a dialog says who the
    participant is.
    """
    from experiment.admin.status import summarise
    from experiment.runner import run_session
    from experiment.setup.dialog import open_session_asking_if_needed, open_session_by_dialog
    from schedules.files.own_schedule import check_own_schedule

    open_session = open_session_by_dialog if ask else open_session_asking_if_needed
    with open_session(options) as stored:
        info = stored.info
        for doubt in stored.doubts:
            note(doubt)
        if info.own_schedule and not options.resume:
            print_checks(
                f"{info.schedule_from}, for information", check_own_schedule(stored.schedule, info.task)
            )
        if info.is_closed:
            stored.save()
            note("This session is finished; nothing is left to play.")
        else:
            choices = _script_autopilot(stored, autopilot, settings) if autopilot else None
            try:
                if reason := run_session(stored, devices, choices):
                    note(f"The session stopped: {reason}.")
            finally:
                if info.has_begun and not info.debriefed:
                    note("Every finished trial is saved. To go on, repeat the command with --resume.")
        if not info.has_begun:
            raise NeigError(
                "The session ended before its key check, so nothing is kept and the ID is still free."
            )
        if info.task.other_participant.shown and not info.debriefed:
            note(
                "If they leave now, tell the participant that any 'other participant' they saw was a program."
            )
        for warning in stored.warnings:
            note(warning)
        summary = summarise(info, stored.journal.rows, log_is_whole=stored.journal.is_copied)
        for name, value in describe(summary).items():
            print(f"{name + ':':26}{value}")
        print(f"Log: {stored.files.log}")
        return stored


def check(
    data: Annotated[
        Path, Option(metavar="DIR", help="Where logs will go, since its disk must keep up.")
    ] = Path("data"),
    windowed: Windowed = False,
    screen: ScreenNumber = 0,
    keyboard: Backend = "auto",
    keys: Annotated[bool, Option(help="Test the keys, which needs someone to press them.")] = True,
    markers: Annotated[str | None, Option(help="Send markers during the rehearsal, as in `run`.")] = None,
    task: Annotated[str | None, Option(help="Also play this task's sounds, if it has any.")] = None,
    input_: Annotated[
        float | None,
        Option(
            "--input", min=0.01, max=60, metavar="MINUTES", help="Also take presses and clicks for this long."
        ),
    ] = None,
) -> None:
    """Is this computer fit to run participants?"""
    from experiment.computer_check import Finding, check_input, check_keys, check_sounds, rehearse
    from experiment.devices.display import why_no_window
    from experiment.setup.run_options import DeviceOptions
    from experiment.storage.folder import check_writable
    from schedules.files.task_file import load_task, task_path

    if reason := why_no_window():
        raise NeigError(f"This computer is not fit to run participants: {reason}.")
    run_options = ["--screen", str(screen)]
    if windowed:
        run_options.append("--windowed")
    if markers:
        run_options += ["--markers", markers]
    check_writable(data)
    findings = []
    if task and (loaded := load_task(task)).sounds:
        findings.append(check_sounds(loaded, task_path(task).parent))
    with scratch_folder(data, ".check-") as folder:
        devices = DeviceOptions(windowed, screen, keyboard=keyboard)
        findings += [check_keys(devices, folder) if keys else Finding("Keys", "warning", "not tested")]
        if input_:
            findings.append(check_input(devices, folder, input_))
        note("Rehearsing a short session. Its window will close once, on purpose.")
        findings += rehearse(run_options, folder)
    for finding in findings:
        print(f"{finding.grade.upper():8} {finding.check}: {finding.details}")
    grades = {finding.grade for finding in findings}
    if "fail" in grades:
        print("Verdict: NOT fit to run participants.")
        raise Exit(1)
    print(f"Verdict: fit to run participants{', if you accept the warnings' if 'warning' in grades else ''}.")


def _script_autopilot(stored: "StoredSession", model: str, settings: dict[str, str]) -> list[str]:
    """The model's choice on every trial of the session. Its parameters go into the session's record."""
    from analysis.studies.simulation import autopilot_choices

    info = stored.info
    choices, info.model = autopilot_choices(info.task, stored.schedule, model, settings, info.seed)
    return choices
