"""Errors in a Python caller's own terms."""

import re
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from neig_common.errors import NeigError

__all__ = ["NeigError", "in_python_terms"]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_VALUE = r"((?:[^\s,;)]|,(?=\S))*[^\s,;).])"
_RENAMED = {"column": "columns", "set": "parameters", "range": "ranges", "effect": "effects"}
_RENAMED |= {"covariate": "covariates", "contrast": "contrasts", "bias": "biases", "prior": "priors"}


def in_python_terms(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A message that offers `--column set=pair` offers `columns={"set": "pair"}` instead."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except NeigError as error:
            raise NeigError(_translated(str(error))) from None

    return call


def _translated(message: str) -> str:
    message = re.sub(rf"--(column|set|range|where) ([^\s=]+)={_VALUE}", r'--\1={"\2": "\3"}', message)
    message = re.sub(
        rf"--(ignore|miss|options|shown|rewards|models|response|bias) (?!takes|and |or |is |of ){_VALUE}",
        r'--\1="\2"',
        message,
    )
    return re.sub(
        r"(?<![\w-])--(?!resume)([a-z][a-z-]*)", lambda flag: _RENAMED.get(flag[1], flag[1]), message
    )
