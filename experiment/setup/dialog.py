"""The dialog that asks who the participant is. It stays open until its answers open a session."""

import textwrap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from experiment.devices.display import why_no_window
from experiment.flow.wording import languages
from experiment.setup.answers import NO_ANSWER, MissingAnswersError, required_fields
from experiment.setup.run_options import RunOptions
from experiment.setup.session_setup import check_study, open_session
from experiment.storage.stored_session import StoredSession
from neig_common.errors import NeigError
from schedules.files.task_file import DEFAULT_TASK, load_task

_MESSAGE_WIDTH = 80  # characters
_SESSION_LIMIT = 130  # a session's number this high is a slip


@contextmanager
def open_session_by_dialog(options: RunOptions) -> Iterator[StoredSession]:
    """Open the session that the dialog's answers name. The dialog starts with what `options` already say."""
    check_study(options)
    if reason := why_no_window():
        raise NeigError(f"Cannot ask who the participant is: {reason}.")
    task = load_task(options.task or DEFAULT_TASK)
    required = required_fields(task)
    fields = {"participant": (), "session": (), "language": tuple(languages(task))}
    for name, choices in task.dialog.items():
        fields[name] = (*choices, NO_ANSWER) if choices and name in required else choices
    answers = {
        "participant": options.participant,
        "session": str(options.session or ""),
        "language": options.language or "",
        **options.details,
    }
    message = f"Required: {', '.join(['the ID', *required])}. An empty session is 1, or the one to resume."
    with ExitStack() as stack:
        while True:
            answers |= _show_dialog(fields, answers, message)
            try:
                stored = stack.enter_context(open_session(_with_answers(options, answers)))
                break
            except NeigError as error:
                message = str(error)
        yield stored


@contextmanager
def open_session_asking_if_needed(options: RunOptions) -> Iterator[StoredSession]:
    """Open the session that `options` name. The dialog appears only if a required answer is missing."""
    with ExitStack() as stack:
        try:
            stored = stack.enter_context(open_session(options))
        except MissingAnswersError:
            if why_no_window():
                raise
            stored = stack.enter_context(open_session_by_dialog(options))
        yield stored


def _show_dialog(fields: dict[str, tuple[str, ...]], answers: dict[str, str], message: str) -> dict[str, str]:
    """Show the dialog with `message` above its fields, and return what was entered in each.

    `fields` gives each field's choices, which are none for free text, and `answers` its initial value.
    """
    try:
        from psychopy import gui
    except ImportError as error:
        raise NeigError(
            f"Cannot open the dialog ({error}). Give --participant, or see docs/install.md."
        ) from None

    dialog = gui.Dlg(title="neig: participant")
    dialog.addText(textwrap.fill(message, _MESSAGE_WIDTH))
    for name, choices in fields.items():
        label = "Participant ID" if name == "participant" else name.replace("_", " ").capitalize()
        initial = answers.get(name, "")
        listed = list(dict.fromkeys(["", *choices, initial])) if choices else None
        dialog.addField(name, label=label, initial=initial, choices=listed)
    entered = dialog.show()
    if not dialog.OK:
        raise NeigError("The dialog was cancelled; nothing was started.")
    return {name: str(entered[name] or "").strip() for name in fields}


def _with_answers(options: RunOptions, answers: dict[str, str]) -> RunOptions:
    """Return `options` with the participant, session, language and details that the dialog was given."""
    details = {name: answer for name, answer in answers.items() if answer}
    participant = details.pop("participant", "")
    session = details.pop("session", "")
    language = details.pop("language", "")
    if session and not (session.isdecimal() and 0 < float(session) < _SESSION_LIMIT):
        raise NeigError("The session must be a whole number, or empty.")
    return replace(
        options,
        participant=participant,
        session=int(session) if session else None,
        language=language or None,
        details=details,
    )
