"""Compile a model's loops in the fastest mode that its steps allow."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from analysis.engine.compile import Function, compile_kernel, is_on_disk
from analysis.engine.response import BLOCK
from neig_common.errors import NeigError


class Mode(NamedTuple):
    """A way to compile a model's steps.

    Attributes
    ----------
    width
        How many parameter vectors run at once.
    allocates
        Whether steps other than `start` may make arrays.
    """

    width: int
    allocates: bool


LANES = Mode(BLOCK, allocates=False)
FLOATS = Mode(1, allocates=False)  # for steps that branch on a parameter or on the state
ALLOCATING = Mode(1, allocates=True)  # this needs reference counts, which can cost tenfold


class Kernels:
    """One model's compiled loops. Where its steps fail in one mode, the next is tried.

    Parameters
    ----------
    model_name
        Names the model in error messages.
    bindings
        A function from a mode's width to the values of the loops' placeholders.
    modes
        The modes to try, fastest first.
    """

    def __init__(
        self, model_name: str, bindings: Callable[[int], Mapping[str, Any]], modes: Sequence[Mode]
    ) -> None:
        self.modes = list(modes)  # those not ruled out; the first is in use
        self._model_name = model_name
        self._bindings = bindings
        self._compiled: dict[Function, Function] = {}

    def run(
        self, loop: Function, arguments: tuple[object, ...], extra_bindings: Mapping[str, Function]
    ) -> None:
        """Call the compiled `loop` with `arguments`, and fall back on a slower mode if that fails.

        `extra_bindings` fills the placeholders that only this loop has. It is read only when the loop is compiled.
        """
        try:
            if loop not in self._compiled:
                self._compiled[loop] = self._compile(loop, extra_bindings)
            self._compiled[loop](*arguments)
        except IndexError:
            raise NeigError(
                f"The model '{self._model_name}' used an index past the end of an array. "
                "Is its state large enough for a whole session?"
            ) from None
        except NeigError as error:
            raise NeigError(f"In the model '{self._model_name}', {error}") from None
        except Exception:  # not all of numba's refusals are errors of its own
            if len(self.modes) == 1:
                raise
            del self.modes[0]
            self._compiled = {}
            self.run(loop, arguments, extra_bindings)

    def _compile(self, loop: Function, extra_bindings: Mapping[str, Function]) -> Function:
        """Return the kernel of the first mode that is on disk, or else that of the fastest mode.

        A slower mode's kernel is on disk only if the faster ones failed, so those are ruled out.
        """
        kernels = []
        for position, mode in enumerate(self.modes):
            bindings = {**self._bindings(mode.width), **extra_bindings}
            kernel = _cached_kernel(loop, tuple(bindings.items()), mode.allocates)
            if is_on_disk(kernel):
                del self.modes[:position]
                return kernel
            kernels.append(kernel)
        return kernels[0]


@lru_cache(maxsize=256)
def _cached_kernel(loop: Function, bindings: tuple[tuple[str, Any], ...], allocates: bool) -> Function:
    """Call `compile_kernel` once for each set of arguments, since hashing the code anew is slow.

    Learners that differ only in fixed values or in their task share their kernels.
    """
    return compile_kernel(loop, dict(bindings), allocates)
