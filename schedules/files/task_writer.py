"""Write a task file from another: a copy to edit, or a derived task with comments on what differs."""

import os
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from neig_common.files import read_text
from neig_common.yaml_files import MAX_BYTES
from schedules.files.task_file import task_settings
from schedules.spec.task import Task

_WIDTH = 110  # characters in a line


def text_without_deception(path: Path) -> str:
    """A valid task file's text, comments and all, with `other_participant.shown` set to false."""
    text = read_text(path, MAX_BYTES)
    loader = yaml.SafeLoader(text.replace("\xa0", " "))
    node: Any = loader.get_single_node()
    for key in ("other_participant", "shown"):
        loader.flatten_mapping(node)
        node = {name.value: value for name, value in node.value}.get(key)
        if node is None:
            return text
    return text[: node.start_mark.index] + "false" + text[node.end_mark.index :]


def derived_task_text(task: Task, original: Task, heading: Iterable[str], folders: tuple[Path, Path]) -> str:
    """The text of a task file, with a comment on each setting that differs from the task that it was derived from.

    Parameters
    ----------
    task, original
        The task to write, and the one that it was derived from.
    heading
        Paragraphs for a comment at the top.
    folders
        The original's folder and the new file's. Paths of images, sounds and instructions are rewritten to suit.
    """
    settings = _without_point_zero(task_settings(task))
    original_settings = _without_point_zero(task_settings(original))
    _move_paths(settings, *folders)
    pieces = [_comment(paragraph) for paragraph in heading]
    for key in Task.model_fields:
        if key not in settings and key not in original_settings:
            continue
        value = settings.get(key, _plain_setting(task, key))
        entry = _yaml({key: value}, flow=None if isinstance(value, dict | list) else False)
        if key != "name" and getattr(task, key) != getattr(original, key):
            before = original_settings.get(key, _plain_setting(original, key))
            comment = _comment(f"Changed. It was: {_inline_yaml(before)}")
            entry = f"\n{comment}{entry}\n"
        pieces.append(entry)
    return "".join(pieces).replace("\n\n\n", "\n\n")


def _plain_setting(task: Task, key: str) -> Any:
    """A setting as YAML can hold it, for one that a task file would leave at its default."""
    return _without_point_zero(to_jsonable_python(getattr(task, key)))


def _move_paths(settings: dict[str, Any], old_folder: Path, new_folder: Path) -> None:
    """Rewrite every path in a task's settings, in place, for a task file in `new_folder`."""
    presentation = settings.get("presentation", {})
    for files in (settings.get("instructions", {}), presentation.get("images", {})):
        for name, file in files.items():
            files[name] = _moved_path(file, old_folder, new_folder)
    for outcome in presentation.get("outcomes", {}).values():
        for kind in ("picture", "sound"):
            if kind in outcome:
                outcome[kind] = _moved_path(outcome[kind], old_folder, new_folder)


def _moved_path(file: str, old_folder: Path, new_folder: Path) -> str:
    """The path from `new_folder` to a file that was named from `old_folder`. It is absolute across drives."""
    path = (old_folder / file).resolve()
    stays_relative = not Path(file).is_absolute() and path.anchor == new_folder.resolve().anchor
    return Path(os.path.relpath(path, new_folder.resolve()) if stays_relative else path).as_posix()


def _comment(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="# ", subsequent_indent="# ") + "\n"


def _yaml(value: object, flow: bool | None) -> str:
    return yaml.safe_dump(value, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=_WIDTH)


def _inline_yaml(value: object) -> str:
    """A value as YAML on one line. It is dumped inside a list, since a bare scalar would get a document's end mark."""
    in_brackets = " ".join(_yaml([value], flow=True).split())
    return in_brackets[1:-1]


def _without_point_zero(value: Any) -> Any:
    """A value with whole numbers at any depth as people write them: 11 and not 11.0."""
    if isinstance(value, dict):
        return {_without_point_zero(key): _without_point_zero(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_point_zero(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
