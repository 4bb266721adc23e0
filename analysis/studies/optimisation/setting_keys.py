"""Address a task's nested settings by dotted keys, such as `parts.2.distributions.best`. Lists count from 1."""

import re
from collections.abc import Collection, Iterable
from typing import Any

Settings = dict[str, Any]


def flatten(settings: Any, prefix: str = "") -> Settings:
    """Every setting that is not None, at every depth, by its dotted key.

    Dictionaries and lists appear as well as their items. They are not copied, so a change to one changes `settings`.
    """
    items: Iterable[tuple[object, Any]]
    if isinstance(settings, dict):
        items = settings.items()
    elif isinstance(settings, list):
        items = enumerate(settings, 1)
    else:
        return {}
    flat: Settings = {}
    for name, value in items:
        if value is not None:
            key = f"{prefix}{name}"
            flat[key] = value
            flat |= flatten(value, f"{key}.")
    return flat


def set_by_key(settings: Settings, key: str, value: object) -> None:
    """Set the value at a dotted key of the nested `settings`, in place."""
    # The key cannot be split at its last point, since a name may hold one, as the reward 0.5 does in `weights.0.5`.
    flat = flatten(settings)
    ancestors = [other for other in flat if key.startswith(f"{other}.")]
    parent_key = max(ancestors, key=len, default="")
    parent = flat.get(parent_key, settings)
    name = key.removeprefix(f"{parent_key}.")
    if isinstance(parent, list):
        parent[int(name) - 1] = value
    else:
        parent[name] = value


def keys_at_every_level(key: str, keys: Iterable[str]) -> list[str]:
    """Those of `keys` that are `key` itself, or the same setting within a part or a set."""
    pattern = rf"((parts|sets)\.[^.]+\.)?{re.escape(key)}"
    return [other for other in keys if re.fullmatch(pattern, other)]


def is_under(key: str, ancestors: Collection[str]) -> bool:
    """Whether `key` is one of the `ancestors`, or lies within one."""
    return any(f"{key}.".startswith(f"{ancestor}.") for ancestor in ancestors)


def is_main_setting(key: str, name: str) -> bool:
    """Whether `key` is the setting `name` of the main trials: that of the whole task, of a set or of a part."""
    *path, last = key.split(".")
    is_in_set_or_part = len(path) == 2 and path[0] in ("sets", "parts")
    return last == name and (not path or is_in_set_or_part)
