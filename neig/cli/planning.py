"""Commands that prepare a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from neig.cli.options import Seed, TaskName
from neig.cli.printing import note
from neig_common.errors import NeigError
from neig_common.files import write_atomically, write_new

if TYPE_CHECKING:
    from schedules.generators.common import Check

_PREVIEW_FILE = "preview.html"
_TYPICAL_MODEL = "rl_mid"


def task(
    name: Annotated[str, Argument(help="A built-in task, or a YAML file to check.")],
    out: Annotated[Path | None, Option(metavar="FILE.yaml", help="Copy it here, to edit.")] = None,
) -> None:
    """Check a task file with its images and instructions, or copy a built-in one."""
    import pandas as pd

    from experiment.devices.speaker import load_sounds
    from experiment.flow.look import load_look
    from experiment.flow.wording import languages, load_script
    from schedules.columns import schedule_columns
    from schedules.files.task_file import load_task, task_path
    from schedules.files.task_writer import text_without_deception
    from schedules.generate import generate_schedule
    from schedules.spec.section import ANY_LANGUAGE

    loaded = load_task(name)
    path = task_path(name)
    if loaded.generator == "own":
        example = pd.DataFrame(columns=schedule_columns(loaded.symbols))
    else:
        example = generate_schedule(loaded, seed=0)
    load_look(loaded, path.parent, monitor=None)
    load_sounds(loaded.sounds, path.parent)
    for key, text in loaded.texts.items():
        if unknown := sorted(text.keys() - {ANY_LANGUAGE, *languages(loaded)}):
            raise NeigError(f"{key}.{unknown[0]}: the task has no instructions in that language.")
    text_languages = {language for text in loaded.texts.values() for language in text} - {ANY_LANGUAGE}
    for language in dict.fromkeys([*loaded.instructions, *sorted(text_languages or {"en"})]):
        load_script(loaded, example, language, path.parent)
    known = loaded.known_distributions
    decimals = 1 if loaded.rewards.span >= 5 else 2
    means = "" if known is None else ", ".join(f"{mean:.{decimals}f}" for mean in known @ loaded.rewards.grid)
    length = f"{loaded.trials} trials, {loaded.trials * loaded.timing.typical_trial / 60:.0f} minutes"
    if loaded.has_criterion:
        length = f"up to {length}"
    print(f"'{loaded.name}' is valid: {length}{f', mean rewards {means}' if means else ''}.")
    if out:
        write_new(out, text_without_deception(path))
        print(f"Copied to {out}. Give it a name of its own there.")
        if loaded.other_participant.shown:
            print("In the copy, other_participant is off. It is a deception, which needs ethics approval.")


def preview(
    out: Annotated[Path, Option(metavar="DIR", help="Where preview.html goes.")],
    task: TaskName = "continuous",
    language: Annotated[str, Option(help="en, fr, or one that the task brings.")] = "en",
    seed: Seed = 0,
) -> None:
    """Write a page with a task's screens, timing, duration and pay. A window opens for a moment."""
    import pandas as pd

    from analysis.studies.simulation import autopilot_choices
    from experiment.preview.page import make_preview
    from neig_common.output_folder import output_folder
    from schedules.files.task_file import load_task

    loaded = load_task(task)

    def typical_choices(schedule: pd.DataFrame, seed: int) -> list[str]:
        return autopilot_choices(loaded, schedule, _TYPICAL_MODEL, {}, seed)[0]

    with output_folder(out, "preview", [_PREVIEW_FILE], []) as folder:
        made = make_preview(task, language, seed, typical_choices, _TYPICAL_MODEL)
        folder.publish({_PREVIEW_FILE: made.html})
    for kind, player in made.players.items():
        print(
            f"A {kind} player takes {player.minutes[0]:.0f} minutes, "
            f"and is paid {player.pay[0]:.2f} {loaded.payment.currency}."
        )
    print(f"Preview: {out / _PREVIEW_FILE}")


def instructions(
    language: Annotated[Literal["en", "fr"], Argument()],
    out: Annotated[Path, Option(metavar="FILE.yaml", help="Where to put the copy.")],
) -> None:
    """Copy every word that a participant reads, to change or translate it."""
    from instructions.files import BUILT_IN

    write_new(out, BUILT_IN[language].read_bytes())
    print(f"Copied to {out}. Name it in your task file, as in: instructions: {{{language}: {out.name}}}")


def schedule(
    seed: Seed,
    out: Annotated[Path, Option(metavar="FILE.csv|DIR", help="A file, or a folder for a cohort.")],
    task: TaskName = "continuous",
    participants: Annotated[int | None, Option(min=1, help="Draw a counterbalanced cohort.")] = None,
    session: Annotated[int, Option(min=1, help="For a single file.")] = 1,
) -> None:
    """Draw schedules, each with a picture, and print a check of every control."""
    from schedules.controls import check_schedule
    from schedules.files.cohort import MANIFEST, draw_cohort, write_cohort
    from schedules.files.schedule_file import with_settings_hash, write_new_tables
    from schedules.files.task_file import BUILT_IN, load_task
    from schedules.generate import generate_schedule
    from schedules.picture import schedule_picture
    from schedules.spec.shared_symbols import lacks_reversals

    loaded = load_task(task)
    if (participants is None) != (out.suffix.lower() == ".csv"):
        raise NeigError("Give --out FILE.csv for one schedule, or --participants N --out DIR for a cohort.")
    cohort = list(draw_cohort(loaded, participants, seed)) if participants else []
    is_built_in = task in BUILT_IN  # what a seed draws for one of these never changes
    if cohort:
        drawn = {out / assignment.file: assignment.schedule for assignment in cohort}
    else:
        drawn = {out: generate_schedule(loaded, seed, session, keep_best=is_built_in)}
    for path in drawn:
        if path.with_suffix(".png").exists() and not path.exists():
            raise NeigError(f"{path.with_suffix('.png')} exists already. Choose another --out, or remove it.")
    if cohort:
        write_cohort(cohort, loaded, out)
    else:
        write_new_tables({out: with_settings_hash(drawn[out], loaded)})

    for number, (path, table) in enumerate(drawn.items()):
        if not path.with_suffix(".png").exists():
            write_atomically(path.with_suffix(".png"), schedule_picture(table, loaded))
        print_checks(path, check_schedule(table, loaded), in_full=number == 0)
    if cohort:
        print(f"{out / MANIFEST} says whose each is. Start one with:")
        print(f"neig run --participant p01 --task {task} --schedule {out}")
    elif loaded.sessions > session:
        print(f"For the next session, repeat with the same seed and --session {session + 1}.")
    elif is_built_in and session > 1 and lacks_reversals(loaded.phases()):
        note(
            f"'{task}' has one session, so this file starts with the same best symbols as session 1. "
            f"To draw them anew, use a copy: neig task {task} --out FILE.yaml."
        )


def print_checks(path: Path | str, checks: "list[Check]", in_full: bool = True) -> None:
    """Print how many of a schedule's controls are met, and then each control, or just those that are not."""
    print(f"{path}: {sum(check.passed for check in checks)} of {len(checks)} controls met")
    for check in checks:
        if in_full or not check.passed:
            print(f"  {'ok     ' if check.passed else 'NOT MET'}  {check.control}: {check.measured}")
