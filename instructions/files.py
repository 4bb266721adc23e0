"""Instruction files. A lab's is laid over ours, or stands alone if it brings a new language."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from neig_common.errors import NeigError, suggest
from neig_common.files import read_text
from neig_common.yaml_files import MAX_BYTES, parse_yaml

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
PARTS = ("title", "body", "footer")  # of a page
# A translation that a lab made before these texts existed must still serve, so they fall back to English.
_OPTIONAL_PAGES = (
    "new_game", "new_session", "cues", "games", "stakes", "total", "transfer", "part", "quiz",
    "quiz_again",
)  # fmt: skip
_OPTIONAL_WORDS = (
    "centre", "miss", "total", "forward", "back", "button_forward", "button_back", "quiz_buttons", "quiz_mouse",
)  # fmt: skip
_OPTIONAL_PREFIXES = (
    "checks.",
    *(f"pages.{page}." for page in _OPTIONAL_PAGES),
    *(f"words.{word}" for word in _OPTIONAL_WORDS),
)


class Texts(NamedTuple):
    """Every text of one language, as Jinja templates.

    Attributes
    ----------
    origin
        The file that messages name: the lab's if there is one, or else ours.
    entries
        The templates, by keys such as words.left and pages.goal.body.
    untranslated
        The keys that a new language leaves in English.
    """

    origin: Path
    entries: dict[str, str]
    untranslated: tuple[str, ...] = ()


def load_texts(language: str, own_file: Path | None = None) -> Texts:
    """Read our texts in a language, or in English if we lack it, and lay those of a lab's `own_file` over them.

    Raises a NeigError if that file has an unknown key, or brings a new language and lacks a text that is needed.
    """
    built_in_file = BUILT_IN.get(language, BUILT_IN["en"])
    entries = _read_entries(built_in_file)
    if own_file is None:
        return Texts(built_in_file, entries)
    custom_entries = _read_entries(own_file)
    allowed_keys = _allowed_keys(entries)
    if unknown := [key for key in custom_entries if key not in allowed_keys]:
        hint = suggest(unknown[0], sorted(allowed_keys))
        if not hint.endswith("?"):  # no key is close, and there are too many to list
            hint = ""
        raise NeigError(f"{own_file}: {unknown[0]}: there is no such text. {hint}".strip())
    untranslated = () if language in BUILT_IN else tuple(key for key in entries if key not in custom_entries)
    if missing := [key for key in untranslated if not key.startswith(_OPTIONAL_PREFIXES)]:
        raise NeigError(
            f"{own_file}: {missing[0]}: a new language needs every text, and {len(missing)} are missing. "
            "Start from a copy: neig instructions en --out FILE.yaml."
        )
    return Texts(own_file, entries | custom_entries, untranslated)


def _allowed_keys(entries: dict[str, str]) -> set[str]:
    """The keys that a lab's file may have: ours, and every part of each of our pages."""
    keys = set(entries)
    pages = {key.rpartition(".")[0] for key in entries if key.startswith("pages.")}
    for page in pages:
        keys.update(f"{page}.{part}" for part in PARTS)
    return keys


def _read_entries(path: Path) -> dict[str, str]:
    """Read the texts of an instruction file, by their dotted keys."""
    # A French editor puts a no-break space beside a colon. Within a text, those stay.
    text = re.sub(r"(?m)^( *[a-z_]+)\xa0?:[\xa0 ]", r"\1: ", read_text(path, MAX_BYTES))
    content = parse_yaml(text, path)
    if not isinstance(content, dict):
        raise NeigError(f"{path} holds no words or pages. Start from a copy: neig instructions --help.")
    return _flatten(content, "", path)


def _flatten(content: dict[Any, Any], prefix: str, path: Path) -> dict[str, str]:
    """Turn nested YAML into texts by dotted keys of up to three names. `path` is the file that messages name."""
    entries: dict[str, str] = {}
    for name, value in content.items():
        key = prefix + str(name).strip()
        if isinstance(value, dict) and key.count(".") < 2:
            entries |= _flatten(value, f"{key}.", path)
        elif isinstance(value, str | None):
            entries[key] = value or ""
        else:
            raise NeigError(f'{path}: {key}: must be text. If it begins with {{ or [, put it in "quotes".')
    return entries
