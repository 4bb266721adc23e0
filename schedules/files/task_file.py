"""Task files: from a name or a YAML file to a `Task`, or to a message that names the key."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from neig_common.errors import NeigError, suggest
from neig_common.files import read_text
from neig_common.yaml_files import MAX_BYTES, parse_yaml
from schedules.spec.task import Task

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parents[1] / "tasks").glob("*.yaml"))}
DEFAULT_TASK = "continuous"


# What a value must be, in plain words, by pydantic's type of error or by that type's first word.
_REQUIREMENTS = {
    "too_long": "give at most {max_length}",
    "too_short": "give at least {min_length}",
    "string_too_long": "use at most {max_length} characters",
    "string_too_short": "write something",
    "string_pattern_mismatch": "a name has up to 40 plain letters, digits, - or _",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "literal": "must be {expected}",
    "int": "must be a whole number",
    "float": "must be a number, such as 1.5",
    "finite": "must be a number, such as 1.5",
    "bool": "must be true or false",
    "string": "must be a word or some text",
    "tuple": "must be a list, such as [a, b]",
    "dict": "must be names with their values, such as {{a: 1, b: 2}}",
    "model": "must be settings with their values, such as {{a: 1, b: 2}}",
}


def task_path(task: str | Path) -> Path:
    """The file of a task, from a built-in task's name or from a path. Raises a NeigError if there is none."""
    path = BUILT_IN.get(str(task), Path(task))
    if not path.is_file():
        raise NeigError(f"'{task}' is neither a built-in task nor a file. {suggest(str(task), BUILT_IN)}")
    return path


def load_task(task: str | Path | Task) -> Task:
    """Read and check a built-in task by its name, or a lab's own by its path. A `Task` is returned as it is."""
    if isinstance(task, Task):
        return task
    path = task_path(task)
    text = read_text(path, MAX_BYTES).replace("\xa0", " ")  # French editors put one beside a colon
    return parse_task(parse_yaml(text, path), path)


def short_task(name: str, trials: int, episodes: int) -> Task:
    """`continuous` in miniature, with two blocks and no training, for demonstrations and rehearsals."""
    length = trials // episodes
    settings = load_task("continuous").model_dump()
    settings.update(name=name, trials=trials, blocks=2, training=None)
    settings["episodes"] = {"count": episodes, "shortest": length - 2, "longest": length + 2}
    settings["payment"]["final_draws"] = trials // 4
    return Task.model_validate(settings)


def parse_task(settings: object, origin: Path) -> Task:
    """Make a `Task` from the parsed YAML of the file `origin`, or raise a NeigError that names the faulty key."""
    if not isinstance(settings, dict):
        raise NeigError(
            f"{origin} holds no settings. Start from a copy of a built-in task: neig task --help."
        )
    try:
        return Task.model_validate(settings)
    except ValidationError as error:
        raise NeigError(f"{origin}: {explain_validation_error(error)}") from None


def task_settings(task: Task) -> dict[str, Any]:
    """A task's settings as plain values that a task file could hold, without those that are at their defaults."""
    return task.model_dump(mode="json", exclude_defaults=True)


def explain_validation_error(error: ValidationError) -> str:
    """A message on the first fault that pydantic found, which names its key as a task file has it.

    A misspelt key goes first, since it is also why the right one is missing.
    """
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    kind = fault["type"]
    value = fault["input"]
    key = _dotted_key(fault["loc"])
    if kind == "extra_forbidden":
        name = str(fault["loc"][-1])
        if name in _setting_names():
            return f"{key}: that setting does not belong here. Check its section and its indentation."
        hint = suggest(name, _setting_names())
        return f"{key}: there is no such setting. {hint if hint.endswith('?') else 'Remove or respell it.'}"
    if kind == "missing":
        return f"{key}: this setting is missing."
    if (
        kind == "value_error"
    ):  # one of our own rules; those of the whole task have no key here, and name their own
        return f"{key}: ".removeprefix(": ") + f"{fault['ctx']['error']}."
    if value is None:
        return f'{key}: it has no value. (What follows # is a comment, unless it is in "quotes".)'
    first_word = kind.partition("_")[0]
    requirement = _REQUIREMENTS.get(kind) or _REQUIREMENTS.get(first_word) or fault["msg"].lower()
    given = len(value) if kind in ("too_long", "too_short") else repr(str(value)[:60])
    return f"{key}: {requirement.format_map(fault.get('ctx', {}))}; found {given}."


def _dotted_key(location: tuple[int | str, ...]) -> str:
    """Pydantic's location of a fault as a key such as parts.2.trials, in which lists count from 1."""
    if location and location[-1] == "[key]":  # the fault is in a name, and not in its value
        location = location[:-1]
    return ".".join(str(step + 1 if isinstance(step, int) else step) for step in location)


def _setting_names() -> set[str]:
    """The name of every setting, at any level of a task file."""
    schema = Task.model_json_schema()
    names: set[str] = set()
    for section in [schema, *schema["$defs"].values()]:
        names.update(section["properties"])
    return names
