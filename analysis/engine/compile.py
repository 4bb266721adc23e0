"""Compile plain Python functions into one cached kernel.

A loop is written once, with placeholders where a model's steps belong. It is copied, with every function that it
calls, so that one model's steps are its globals. Unlike a closure or a function passed as an argument, such a copy
is inlined, and found again in numba's disk cache. The compiled copy is a *kernel*, and the mapping from the
placeholders' names to what fills them is its *bindings*.

Every copy is named after a hash of all the code and constants involved. Under a shared name numba would
hand one model another's machine code, and an edited step would run stale.
"""

import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import (
    CompileResultCacheImpl,
    FunctionCache,
    UserProvidedCacheLocator,
    UserWideCacheLocator,
)

from analysis.engine.lane_arrays import array_makers

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# Not the whole of fastmath, which assumes that there is no NaN or infinity.
_FAST_MATH = {"contract", "reassoc"}
_LIBRARIES = {"numba", "numpy", "scipy", *sys.stdlib_module_names} - {"__main__"}
_MARKS = (
    "never_allocates",
    "checks_own_indices",
    "is_custom",
)  # attributes that change how a function compiles
_FINGERPRINT_LENGTH = 20  # hexadecimal digits: 80 bits, too many to collide by chance
_compiled: dict[str, Function] = {}  # so that kernels share the helpers that they have in common


class Placeholder:
    """A global that each kernel fills from its bindings."""

    def __init__(self, name: str) -> None:
        self.name = name


def placeholder(name: str) -> Any:
    """Return a `Placeholder` for the binding `name`, typed so that it can be annotated as what will fill it."""
    return Placeholder(name)


def never_allocates(function: F) -> F:
    """Mark a hot loop. It and all it calls are compiled without reference counts, which halves its time.

    So neither it nor any step that it calls may make an array, and it must not return one.
    """
    function.__dict__["never_allocates"] = True
    return function


def checks_own_indices(function: F) -> F:
    """Mark a function that tests its arrays' lengths first, so that its loops can run in vector lanes."""
    function.__dict__["checks_own_indices"] = True
    return function


def compile_kernel(loop: Function, bindings: Mapping[str, Any], allow_allocation: bool = False) -> Function:
    """Return a copy of `loop` that numba compiles, or loads from its cache, on the first call.

    Indices are checked in `self_contained` functions, as custom steps are. Built-in ones give that up for speed.

    Parameters
    ----------
    loop
        A plain function in the part of Python that numba compiles.
    bindings
        By name, the value of each placeholder that `loop` reaches. If they give a `width` above 1, arrays made
        with no dtype hold that many lanes.
    allow_allocation
        Whether to count references even under `never_allocates`, so that any step may make arrays.
    """
    kernel: Function = _Compiler(bindings, loop, allow_allocation).copy(loop)
    return kernel


def is_on_disk(kernel: Any) -> bool:
    """Return whether an earlier run left this kernel in the disk cache."""
    return isinstance(kernel._cache, _DiskCache) and kernel._cache.has_entries()


def interpret_kernel(loop: Function, bindings: Mapping[str, Any]) -> Function:
    """Return an uncompiled copy of `loop`, with `bindings` in place of its placeholders.

    It is slow, but a bad index raises and a traceback has line numbers.
    """
    plain: Function = _Copier(bindings, lambda function, _: function).copy(loop)
    return plain


def self_contained(step: Function) -> Function:
    """Return a snapshot of a custom step and its helpers, marked as custom, which pickles without their files."""

    def mark(function: Function, _: bool) -> Function:
        function.__dict__["is_custom"] = True
        return function

    copy: Function = _Copier({}, mark).copy(step)
    return copy


def fingerprint(*values: object, bindings: Mapping[str, Any] | None = None) -> str:
    """Return a hash of `values`, and of all the code and constants that any function among them reaches.

    A placeholder counts as its value in `bindings`, or else as its name.
    """
    digest = hashlib.sha256()
    for part in _describe(values, (), (), bindings or {}):
        digest.update(part + b"\0")
    return digest.hexdigest()[:_FINGERPRINT_LENGTH]


def names_reached(value: object) -> set[str]:
    """Return the names of the globals and attributes that a function or its helpers mention."""
    names: set[str] = set()

    def note(function: Function, _: bool) -> Function:
        names.update(_mentioned_names(function.__code__))
        return function

    _Copier({}, note).copy(value)
    return names


class _InUsersFolder(CompileResultCacheImpl):  # type: ignore[misc]
    """Keeps the cache in NUMBA_CACHE_DIR if that is set, or else in the user's own cache folder.

    Never beside the source: on Windows, numba's test of a folder that the user may not write to never ends.
    """

    _locator_classes = (UserProvidedCacheLocator, UserWideCacheLocator)


class _DiskCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, changed so that a damaged or unwritable one costs a compilation and nothing more."""

    _impl_class = _InUsersFolder

    def has_entries(self) -> bool:
        """Return whether the cache has a readable index with any compiled version of the function."""
        with suppress(Exception):
            return bool(self._cache_file._load_index())
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached machine code, or None. A cache that cannot be read is emptied."""
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store the machine code, if the cache can be written."""
        with suppress(OSError, EOFError):
            super().save_overload(signature, result)


class _Copier:
    """Copies a function and all the functions that it reaches, and fills the placeholders in the copies.

    Attributes
    ----------
    bindings
        The placeholders' values, by name. A placeholder that has none stays as it is.
    finish
        Is given each new copy and whether it counts references, and returns what its callers are to call.
    stand_ins
        Replacements for some of NumPy's functions.
    copies
        The finished copies, by their original and whether they count references.
    """

    def __init__(self, bindings: Mapping[str, Any], finish: Callable[[Function, bool], Function]) -> None:
        self.bindings = bindings
        self.finish = finish
        self.stand_ins: Mapping[Any, Function] = {}
        self.copies: dict[tuple[Function, bool], Function] = {}

    def copy(self, value: Any, counts_references: bool = True, names: tuple[str, ...] = ()) -> Any:
        """Return what takes the place of `value` in a copied function. Constants stay as they are.

        `counts_references` is false under a caller that `never_allocates`. `names` are those that the caller
        mentions, and so may look up in a module.
        """
        if isinstance(value, Placeholder):
            value = self.bindings.get(value.name, value)
        if callable(value) and any(value is original for original in self.stand_ins):
            return self.stand_ins[value]
        if _is_project_module(value) or (value is np and self.stand_ins):
            return self._copy_module(value, counts_references, names)
        function = _project_function(value)
        if function is None:
            return value
        return self._copy_function(function, counts_references and not hasattr(function, "never_allocates"))

    def _copy_module(self, module: ModuleType, counts_references: bool, names: tuple[str, ...]) -> ModuleType:
        module_copy = ModuleType(f"{module.__name__}_copy")
        for name, attribute, remaining_names in _mentioned_attributes(module, names):
            setattr(module_copy, name, self.copy(attribute, counts_references, remaining_names))
        return module_copy

    def _copy_function(self, function: FunctionType, counts_references: bool) -> Function:
        key = (function, counts_references)
        if key in self.copies:
            return self.copies[key]
        names = _mentioned_names(function.__code__)
        scope = dict(function.__globals__)
        original_cells = function.__closure__ or ()
        cells = tuple(CellType() for _ in original_cells)
        duplicate = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
        duplicate.__dict__.update(function.__dict__)
        # It is recorded before its helpers are copied, so that the copying of a recursive function ends.
        self.copies[key] = self.finish(duplicate, counts_references)
        for cell, original in zip(cells, original_cells, strict=True):
            cell.cell_contents = self.copy(original.cell_contents, counts_references, names)
        for name in names:
            if name in scope:
                scope[name] = self.copy(scope[name], counts_references, names)
        return self.copies[key]


class _Compiler(_Copier):
    """A copier that hands each copy to numba, under a name that hashes all that it depends on."""

    def __init__(self, bindings: Mapping[str, Any], loop: Function, allow_allocation: bool) -> None:
        super().__init__(bindings, self._jit)
        self.loop = loop
        self.allow_allocation = allow_allocation
        self.name = ""  # of the function that is about to be copied
        self.stand_ins = array_makers(bindings.get("width", 1))

    def copy(self, value: Any, counts_references: bool = True, names: tuple[str, ...] = ()) -> Any:
        """Return what takes the place of `value`, reusing a function that another kernel has compiled alike."""
        if isinstance(value, Placeholder):
            value = self.bindings[value.name]
        function = _project_function(value)
        if function is None:
            return super().copy(value, counts_references, names)
        width = self.bindings.get("width", 1)
        options = (function is self.loop, counts_references, self.allow_allocation, width, _compiler_source())
        name = f"{function.__name__}_{fingerprint(function, options, bindings=self.bindings)}"
        if name not in _compiled:
            self.name = name
            _compiled[name] = super().copy(function, counts_references)
        return _compiled[name]

    def _jit(self, function: Function, counts_references: bool) -> Function:
        is_loop = not self.copies  # the loop is copied first, and its helpers are inlined into it
        function.__qualname__ = self.name
        function.__module__ = (
            __name__  # the cache imports it by name, which a custom model's file may not allow
        )
        compiled: Any = numba.njit(
            _nrt=counts_references or self.allow_allocation,
            boundscheck=hasattr(function, "is_custom") and not hasattr(function, "checks_own_indices"),
            forceinline=not is_loop,
            no_cpython_wrapper=not is_loop,
            no_cfunc_wrapper=True,
            error_model="numpy",
            fastmath=_FAST_MATH,
        )(function)
        if is_loop:
            with suppress(RuntimeError):  # no folder can be written
                compiled._cache = _DiskCache(function)
        return compiled  # type: ignore[no-any-return]


@cache
def _compiler_source() -> str:
    """Return a hash of the code that decides how steps are compiled, which no step's own code shows."""
    folder = Path(__file__).parent
    names = ("compile.py", "lanes.py", "lane_arrays.py", "lane_memory.py", "vector_math.py")
    source = b"".join((folder / name).read_bytes() for name in names)
    return hashlib.sha256(source).hexdigest()


def _project_function(value: object) -> FunctionType | None:
    """Return the Python function behind `value` if it is neig's or a user's.

    Returns None for a library's function, a primitive, and anything that is no function.
    """
    function = getattr(value, "py_func", value)  # a user may have compiled a helper already
    if not isinstance(function, FunctionType) or hasattr(function, "is_primitive"):
        return None
    package = str(function.__module__).split(".")[0]
    return None if package in _LIBRARIES else function


def _is_project_module(value: object) -> bool:
    """Return whether `value` is a module of neig's or a user's, and not a library's."""
    return isinstance(value, ModuleType) and value.__name__.split(".")[0] not in _LIBRARIES


def _mentioned_attributes(
    module: ModuleType, names: tuple[str, ...]
) -> Iterator[tuple[str, Any, tuple[str, ...]]]:
    """Yield each of `names` that the module has, with its value and the names that remain to look up in that."""
    for name in names:
        if hasattr(module, name):
            remaining_names = tuple(other for other in names if other != name)
            yield name, getattr(module, name), remaining_names


def _mentioned_names(code: CodeType) -> tuple[str, ...]:
    """Return the globals and attributes that `code` or any code nested in it mentions, each once."""
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names.extend(_mentioned_names(constant))
    return tuple(dict.fromkeys(names))


def _describe(
    value: Any, callers: tuple[FunctionType, ...], names: tuple[str, ...], bindings: Mapping[str, Any]
) -> Iterator[bytes]:
    """Yield bytes that identify `value` and all that it reaches, for `fingerprint` to hash.

    `callers` are the functions through which it was reached, which are not described again. `names` are those
    that the last of them mentions.
    """
    if _is_project_module(value):
        for _, attribute, remaining_names in _mentioned_attributes(value, names):
            yield from _describe(attribute, callers, remaining_names, bindings)
    elif function := _project_function(value):
        if function not in callers:
            yield from _describe_function(function, callers, bindings)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _describe((value.co_argcount, value.co_names, value.co_consts), callers, names, bindings)
    elif isinstance(value, dict):
        items = sorted(value.items(), key=lambda item: str(item[0]))
        yield from _describe(items, callers, names, bindings)
    elif isinstance(value, tuple | list):
        yield f"{len(value)}{getattr(value, '_fields', '')}".encode()
        for item in value:
            yield from _describe(item, callers, names, bindings)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, Placeholder):
        yield from _describe(bindings.get(value.name, value.name), callers, names, bindings)
    elif isinstance(value, numba.types.Type):
        yield value.name.encode()
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value))).encode()
    elif isinstance(value, ModuleType) or callable(value):
        yield f"{getattr(value, '__name__', type(value))}{getattr(value, '_fields', '')}".encode()
        # A vectorised helper keeps its Python function inside.
        wrapped = _project_function(getattr(value, "_dispatcher", None))
        yield from _describe(wrapped, callers, names, bindings)
    else:
        yield repr(value).encode()


def _describe_function(
    function: FunctionType, callers: tuple[FunctionType, ...], bindings: Mapping[str, Any]
) -> Iterator[bytes]:
    """Yield bytes that identify a function's code, its marks, and the globals and closure that it reads."""
    names = _mentioned_names(function.__code__)
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    marks = [hasattr(function, mark) for mark in _MARKS]
    parts = (function.__code__, function.__defaults__, marks, reached)
    yield from _describe(parts, (*callers, function), names, bindings)
