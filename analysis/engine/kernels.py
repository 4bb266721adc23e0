"""Compile a model's loops in the fastest mode that its steps allow."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from analysis.engine.compile import Function, compile_kernel, is_on_disk
from analysis.engine.response import BLOCK
from neig_common.errors import NeigError


class Mode(NamedTuple):
    width: int  # vectors at once
    allocates: bool  # whether steps other than `start` may make arrays


LANES = Mode(BLOCK, allocates=False)
FLOATS = Mode(1, allocates=False)  # for steps that branch on a parameter or on the state
ALLOCATING = Mode(1, allocates=True)  # this needs reference counts, which can cost tenfold


class Kernels:
    """Tries the `modes` in turn. `bindings` gives what fills a loop's placeholders, for a width."""

    def __init__(
        self, model: str, bindings: Callable[[int], Mapping[str, Any]], modes: Sequence[Mode]
    ) -> None:
        self.modes = list(modes)  # those not ruled out; the first is in use
        self._model = model
        self._bindings = bindings
        self._compiled: dict[Function, Function] = {}

    def run(self, loop: Function, arguments: tuple[object, ...], more: Mapping[str, Function]) -> None:
        try:
            if loop not in self._compiled:
                self._compiled[loop] = self._compile(loop, more)
            self._compiled[loop](*arguments)
        except IndexError:
            raise NeigError(
                f"The model '{self._model}' used an index past the end of an array. "
                "Is its state large enough for a whole session?"
            ) from None
        except NeigError as error:
            raise NeigError(f"In the model '{self._model}', {error}") from None
        except Exception:  # not all of numba's refusals are errors of its own
            if len(self.modes) == 1:
                raise
            del self.modes[0]
            self._compiled = {}
            self.run(loop, arguments, more)

    def _compile(self, loop: Function, more: Mapping[str, Function]) -> Function:
        """A slower mode's kernel is on disk only if the faster ones failed, so those are not tried again."""
        kernels = []
        for position, mode in enumerate(self.modes):
            bindings = {**self._bindings(mode.width), **more}
            kernels.append(_kernel(loop, tuple(bindings.items()), mode.allocates))
            if is_on_disk(kernels[-1]):
                del self.modes[:position]
                return kernels[-1]
        return kernels[0]


@lru_cache(maxsize=256)
def _kernel(loop: Function, bindings: tuple[tuple[str, Any], ...], allocates: bool) -> Function:
    """Learners that differ only in fixed values or in their task share kernels, and hashing the code anew is slow."""
    return compile_kernel(loop, dict(bindings), allocates)
