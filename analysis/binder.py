"""Compile plain Python functions into one cached kernel.

A driver is written once, against the names of steps. The binder copies it, and every function that it
calls, with one model's steps as its globals. Unlike a closure or a function passed as an argument, such a
copy is inlined and found again in numba's disk cache.

Every copy is named after a hash of all the code and constants involved. Under a shared name numba would
hand one model another's machine code, and an edited step would run stale.
"""

import hashlib
from collections.abc import Callable, Iterator
from itertools import count
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# Not the whole of fastmath, which assumes that there is no NaN or infinity.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}}
_LIBRARIES = ("numba", "numpy", "scipy", "random")
_kernels: dict[str, Function] = {}


def never_allocates(function: F) -> F:
    """Mark a hot loop. It and all it calls are compiled without reference counts, which halves its time."""
    function.__dict__["never_allocates"] = True
    return function


def compile_kernel(driver: Function, bindings: dict[str, Any], allow_allocation: bool = False) -> Function:
    """`driver`, compiled with `bindings` in place of the placeholders that it reaches.

    Indices are checked in a lab's functions. Ours give that up for speed.
    """
    tag = fingerprint(
        driver, bindings, allow_allocation, _OPTIONS["error_model"], sorted(_OPTIONS["fastmath"])
    )
    if tag not in _kernels:

        def jit(function: Function, counted: bool, is_driver: bool) -> Function:
            function.__qualname__ = f"{function.__name__}_{tag}_{next(serial)}"
            own = {"cache": True} if is_driver else {"forceinline": True, "no_cpython_wrapper": True}
            checked = not function.__module__.startswith("analysis.")
            compiled: Function = numba.njit(
                _nrt=counted or allow_allocation,
                boundscheck=checked,
                no_cfunc_wrapper=True,
                **own,
                **_OPTIONS,
            )(function)
            return compiled

        serial = count()
        _kernels[tag] = _Copier(bindings, jit).copy(driver, counted=True, is_driver=True)
    return _kernels[tag]


def interpret_kernel(driver: Function, bindings: dict[str, Any]) -> Function:
    """The same function uncompiled, where a bad index raises and a traceback has line numbers."""
    plain: Function = _Copier(bindings, lambda function, *_: function).copy(driver, counted=True)
    return plain


def fingerprint(*things: object) -> str:
    """A hash of these values, and of all the code and constants that any function among them reaches."""
    digest = hashlib.sha256()
    for thing in things:
        for part in _describe(thing, ()):
            digest.update(part + b"\0")
    return digest.hexdigest()[:20]


class _Copier:
    def __init__(self, bindings: dict[str, Any], finish: Callable[[Function, bool, bool], Function]) -> None:
        self.bindings, self.finish = bindings, finish
        self.copies: dict[tuple[Function, bool], Function] = {}

    def copy(self, thing: Any, counted: bool, is_driver: bool = False) -> Any:
        if (function := _own_function(thing)) is None:
            return thing
        counted = counted and not hasattr(function, "never_allocates")
        if (function, counted) not in self.copies:
            scope = dict(function.__globals__)
            cells = tuple(CellType(self.copy(c.cell_contents, counted)) for c in function.__closure__ or ())
            twin = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
            self.copies[function, counted] = self.finish(twin, counted, is_driver)
            for name in _names(function.__code__):
                if isinstance(value := scope.get(name), Placeholder):
                    value = self.bindings[value.name]
                if name in scope:
                    scope[name] = self.copy(value, counted)
        return self.copies[function, counted]


class Placeholder:
    """A global that each kernel fills from its bindings."""

    def __init__(self, name: str) -> None:
        self.name = name


def placeholder(name: str) -> Any:
    return Placeholder(name)


def _own_function(thing: object) -> FunctionType | None:
    function = getattr(thing, "py_func", thing)  # a lab may have compiled its helper already
    is_own = isinstance(function, FunctionType) and function.__module__.split(".")[0] not in _LIBRARIES
    return function if is_own else None  # type: ignore[return-value]


def _names(code: CodeType) -> list[str]:
    inner = [
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    ]
    return [*code.co_names, *inner]


def _describe(thing: Any, callers: tuple[FunctionType, ...]) -> Iterator[bytes]:
    if function := _own_function(thing):
        if function not in callers:
            names = _names(function.__code__)
            reached = [function.__globals__[name] for name in names if name in function.__globals__]
            reached += [cell.cell_contents for cell in function.__closure__ or ()]
            modules = [vars(module) for module in reached if isinstance(module, ModuleType)]
            reached += [module[name] for module in modules for name in names if name in module]
            parts = (function.__code__, function.__defaults__, hasattr(function, "never_allocates"), reached)
            yield from _describe(parts, (*callers, function))
    elif isinstance(thing, CodeType):
        yield thing.co_code
        yield from _describe((thing.co_argcount, thing.co_names, thing.co_consts), callers)
    elif isinstance(thing, dict):
        yield from _describe(sorted(thing.items(), key=lambda item: str(item[0])), callers)
    elif isinstance(thing, tuple | list):
        yield f"{len(thing)}{getattr(thing, '_fields', '')}".encode()
        for item in thing:
            yield from _describe(item, callers)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype}{thing.shape}".encode() + thing.tobytes()
    elif isinstance(thing, Placeholder):
        yield thing.name.encode()
    elif isinstance(thing, frozenset):
        yield repr(sorted(map(repr, thing))).encode()
    elif isinstance(thing, ModuleType) or callable(thing):
        yield f"{getattr(thing, '__name__', type(thing))}{getattr(thing, '_fields', '')}".encode()
    else:
        yield repr(thing).encode()
