"""The answers to a task's dialog: which are required, and which carry over to a later session."""

from experiment.setup.run_options import RunOptions
from neig_common.errors import NeigError, suggest
from schedules.files.log_format import SessionInfo
from schedules.spec.settings import DEFAULT_DIALOG
from schedules.spec.task import Task

NO_ANSWER = "n/a"  # blank on purpose, which the analysis reads as an empty cell
_ABOUT_THE_PERSON = ("group", "age", "sex", "handedness")  # any other, such as a drug, may differ next time
_AGE_LIMIT = 130  # years; this or more is a slip


class MissingAnswersError(NeigError):
    """A field that the task asks for was left blank."""


def required_fields(task: Task) -> list[str]:
    """Return the fields that need an answer: those that the lab added to the dialog, or gave new choices."""
    return [name for name, choices in task.dialog.items() if DEFAULT_DIALOG.get(name) != choices]


def answers_on_starting(task: Task, options: RunOptions, earlier: SessionInfo | None) -> dict[str, str]:
    """Return a new session's answers: those in `options`, and the personal ones of an `earlier` session.

    Raises `MissingAnswersError` if a person, as opposed to a pilot, lacks a required one.
    """
    before = earlier.details if earlier else {}
    answers = {name: before[name] for name in _ABOUT_THE_PERSON if name in before}
    answers |= _checked_answers(task, options.details)
    missing = [name for name in required_fields(task) if name not in answers]
    if missing and options.source == "person":
        raise MissingAnswersError(
            f"'{task.name}' needs an answer for {' and '.join(missing)}, in the dialog or as "
            f"--answer {missing[0]}=VALUE. If there is none, answer {NO_ANSWER}."
        )
    return answers


def answers_on_resuming(info: SessionInfo, options: RunOptions) -> dict[str, str]:
    """Return a session's stored answers, with any blanks filled in from `options`.

    Raises `NeigError` if a required answer contradicts the stored one.
    """
    given = _checked_answers(info.task, options.details)
    for name in required_fields(info.task):
        is_repeated = name in given and name in info.details
        if is_repeated and info.details[name].casefold() != given[name].casefold():
            raise NeigError(
                f"This session began with {name} '{info.details[name]}', not '{given[name]}'. "
                "Check the ID and the session; if they are right, leave that answer out."
            )
    return given | info.details


def _checked_answers(task: Task, given: dict[str, str]) -> dict[str, str]:
    """Check answers against the task's dialog, and return them spelt as in its choices. Any group is valid."""
    answers = dict(given)
    for name, answer in given.items():
        if name == "group":
            continue
        if name not in task.dialog:
            raise NeigError(
                f"'{task.name}' does not ask for '{name}'. {suggest(name, ['group', *task.dialog])}"
            )
        if answer.casefold() == NO_ANSWER:
            continue
        if choices := task.dialog[name]:
            spellings = {choice.casefold(): choice for choice in choices}
            if answer.casefold() not in spellings:
                raise NeigError(f"The {name} cannot be '{answer}'. Choose from: {', '.join(choices)}.")
            answers[name] = answer if answer in choices else spellings[answer.casefold()]
        elif name == "age" and not (answer.isdecimal() and 0 < float(answer) < _AGE_LIMIT):
            raise NeigError("The age must be a whole number, or empty.")
    return answers
