"""How a message names an argument: as an option to someone at the command line, and as a keyword in Python.

Code that gives advice calls `argument` with the Python name. The command and the Python functions each say who is
calling, with `called_from`.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# A tuple is an interval, and a list holds several values for one key.
Value = str | float | tuple[str, str] | list[str]
Setting = Value | Mapping[str, Value]

# An option that is repeated, once for each value, has a singular name.
_OPTION_NAMES = {
    "biases": "bias",
    "columns": "column",
    "contrasts": "contrast",
    "covariates": "covariate",
    "effects": "effect",
    "parameters": "set",
    "priors": "prior",
    "ranges": "range",
}


@dataclass(frozen=True)
class Caller:
    """The command or the Python function that the user ran.

    Attributes
    ----------
    is_python
        Whether it is a Python function.
    name
        Its name, such as "fit".
    takes
        Gives the options of every command, or the keywords of every function, by its name.
    """

    is_python: bool = False
    name: str = ""
    takes: Callable[[], Mapping[str, Collection[str]]] = dict

    def place_for(self, keyword: str) -> str:
        """Words that say which other command or function takes this argument; none if the caller does."""
        spelling = keyword if self.is_python else option_name(keyword)
        takers = [name for name, arguments in self.takes().items() if spelling in arguments]
        if not takers or self.name in takers:
            return ""
        return f" (in neig.{takers[0]})" if self.is_python else f" (in neig {takers[0]})"


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    """Within this block, `argument` speaks in this caller's terms. Outside any, it speaks in the command's."""
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def current_caller() -> Caller:
    """Who is calling, to tell another process that works for them."""
    return _caller.get() or Caller()


def argument(keyword: str = "", /, **settings: Setting) -> str:
    """The name of an argument, or some arguments with their values, as the user would type them.

    Examples
    --------
    `argument("columns")` gives --column, or `columns` in Python.
    `argument(columns={"set": "pair"})` gives --column set=pair, or columns={"set": "pair"} in Python.
    """
    caller = current_caller()
    if keyword:
        text = f"`{keyword}`" if caller.is_python else option_name(keyword)
    elif caller.is_python:
        text = ", ".join(f"{name}={_as_python(setting)}" for name, setting in settings.items())
    else:
        text = " ".join(
            f"{option_name(name)} {_quoted(word)}"
            for name, setting in settings.items()
            for word in _as_words(setting)
        )
    return text + caller.place_for(keyword or next(iter(settings)))


def option_name(keyword: str) -> str:
    """The command's option for a Python keyword, such as --exclude-if for `exclude_if`."""
    return "--" + _OPTION_NAMES.get(keyword, keyword).replace("_", "-")


def _as_python(setting: Setting) -> str:
    if isinstance(setting, Mapping):
        pairs = (f"{_as_python(key)}: {_as_python(value)}" for key, value in setting.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(setting, tuple):
        return f"({', '.join(setting)})"
    return json.dumps(setting, ensure_ascii=False)


def _as_words(setting: Setting) -> list[str]:
    """What follows the option, for each time that it is given."""
    if isinstance(setting, Mapping):
        return [f"{key}={word}" for key, value in setting.items() for word in _as_words(value)]
    if isinstance(setting, tuple):
        return [":".join(setting)]
    return setting if isinstance(setting, list) else [str(setting)]


def _quoted(word: str) -> str:
    """With the quotation marks that any shell needs."""
    is_plain = all(letter.isalnum() or letter in "_.,=+-/:" for letter in word)
    return word if is_plain else f'"{word}"'
