"""Take in a lab's own models, from a Python file or as objects, and explain their mistakes."""

import linecache
import pickle
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import cloudpickle
from numba.core.errors import NumbaError

from analysis.engine.compile import self_contained
from analysis.engine.model import Model, no_change, no_learning
from neig_common.errors import NeigError
from neig_common.files import read_text

_unpickled: dict[bytes, Model] = {}


@dataclass(frozen=True)
class LabModel:
    """It travels to workers with all its helpers, so they need no shared disk and never see another version."""

    pickled: bytes
    path: str  # of its file or notebook cell

    @classmethod
    def of(cls, model: Model) -> "LabModel":
        own = {name: step for name, step in model.steps.items() if step not in (no_change, no_learning)}
        copy = replace(model, **{name: self_contained(step) for name, step in own.items()})  # type: ignore[arg-type]
        code = getattr(getattr(model.values, "py_func", model.values), "__code__", None)
        _unpickled[pickled := cloudpickle.dumps(copy)] = copy  # unlike its pickle, it knows its line numbers
        return cls(pickled, code.co_filename if code else model.name)

    @property
    def model(self) -> Model:
        if self.pickled not in _unpickled:
            _unpickled[self.pickled] = pickle.loads(self.pickled)
        return _unpickled[self.pickled]


def read_models(path: Path) -> list[LabModel]:
    if not path.is_file():
        raise NeigError(f"There is no model file {path}.")
    source, module = read_text(path, 1_000_000), ModuleType("lab_model")
    module.__file__ = name = str(path)
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    with explaining(name):
        exec(compile(source, name, "exec"), vars(module))
        models = {value.name: value for value in vars(module).values() if isinstance(value, Model)}
        found = [replace(LabModel.of(model), path=name) for model in models.values()]
    if not found:
        raise NeigError(f"{path} defines no model. It needs a line such as MODEL = neig.Model(...).")
    return found


@contextmanager
def explaining(path: str) -> Iterator[None]:
    """Turn any error into a message with its line in the lab's file."""

    def place(line: int | None) -> str:
        return f"{path}, line {line}" if line else path

    try:
        yield
    except NumbaError as error:
        message = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        lines = re.findall(rf'{re.escape(Path(path).name)}(?:", line | \()(\d+)', message)
        causes = [line for line in message.splitlines() if line.strip() and not line.startswith("Failed in")]
        raise NeigError(
            f"{place(int(lines[0]) if lines else None)}: numba cannot compile this: {causes[0][:200]}\n"
            "Steps may use numbers, NumPy arrays, tuples, loops, math and your own functions."
        ) from None
    except SyntaxError as error:
        raise NeigError(f"{place(error.lineno)}: {error.msg}.") from None
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        kind = "" if isinstance(error, NeigError) else f"{type(error).__name__}: "
        raise NeigError(f"{place(frames[-1].lineno if frames else None)}: {kind}{error}") from None
