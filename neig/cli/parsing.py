"""Turn the text of an option into lists, dictionaries and numbers. `option` is its name, for messages."""

import math
from collections.abc import Iterable

from neig_common.errors import NeigError


def listed(text: str | None) -> list[str] | None:
    """The items of "A,B"; None if the option was not given."""
    if text is None:
        return None
    return [item.strip() for item in text.split(",") if item.strip()]


def all_listed(texts: Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated, and may hold several each time."""
    return [name for text in texts or () for name in listed(text) or ()]


def assignments(option: str, items: Iterable[str] | None) -> dict[str, str]:
    """Each "NAME=VALUE", as text by name. A name may not have two values."""
    values: dict[str, str] = {}
    for item in items or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise NeigError(f"{option} takes NAME=VALUE, not '{item}'.")
        if values.setdefault(name, value) != value:
            raise NeigError(f"{option} gives '{name}' two values. Keep one.")
    return values


def values_by_name(option: str, items: Iterable[str] | None) -> dict[str, list[str]]:
    """Each "NAME=VALUE", where a name may have several values."""
    values: dict[str, list[str]] = {}
    for item in items or ():
        ((name, value),) = assignments(option, [item]).items()
        values.setdefault(name, []).append(value)
    return values


def numbers(option: str, items: Iterable[str] | None) -> dict[str, float]:
    """Each "NAME=NUMBER", as a finite number by name."""
    refusal = NeigError(f"{option} takes a number with a decimal point after the = sign.")
    try:
        values = {name: float(text) for name, text in assignments(option, items).items()}
    except ValueError:
        raise refusal from None
    if not all(map(math.isfinite, values.values())):
        raise refusal
    return values


def intervals(option: str, items: Iterable[str] | None) -> dict[str, tuple[float, float]]:
    """Each "NAME=LOW:HIGH", as (low, high) by name."""
    ranges = {}
    for name, text in assignments(option, items).items():
        try:
            low, high = sorted(map(float, text.split(":")))
        except ValueError:
            raise NeigError(f"{option} takes NAME=LOW:HIGH, not '{name}={text}'.") from None
        if not math.isfinite(low + high):
            raise NeigError(f"{option} takes finite numbers, not '{name}={text}'.")
        ranges[name] = (low, high)
    return ranges


def counts(option: str, text: str | None) -> list[int]:
    """The whole numbers of "10,20"; none if the option was not given."""
    if not text:
        return []
    items = listed(text)
    if not items or not all(item.isdecimal() and int(item) > 0 for item in items):
        raise NeigError(f"{option} takes whole numbers with commas between, not '{text}'.")
    return [int(item) for item in items]
