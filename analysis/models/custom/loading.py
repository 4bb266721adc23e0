"""Read custom models and responses, from a Python file or as objects, into a form that can be sent to workers.

Each is pickled with all the helpers that its steps call. So workers need no shared disk, and never see another
version of a file that is edited during a run.
"""

import linecache
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from analysis.engine.compile import Function, self_contained
from analysis.engine.model import CustomResponse, Model, is_plain_name, no_change, no_learning
from analysis.engine.response import Response
from analysis.models.custom.errors import explain_errors
from analysis.responses.built_in import RESPONSES
from analysis.responses.custom import make_response
from neig_common.errors import NeigError
from neig_common.files import read_text

_MAX_FILE_BYTES = 1_000_000  # a larger file is surely not a model's source
_unpickled: dict[bytes, Any] = {}  # each definition that this process has met, by its pickle


@dataclass(frozen=True)
class PickledResponse:
    """A custom response, in a form that can be hashed and sent to a worker.

    Attributes
    ----------
    pickled
        The `CustomResponse`, with all its helpers.
    path
        The file or the notebook cell that defines it, for messages.
    """

    pickled: bytes
    path: str

    @classmethod
    def of(cls, response: CustomResponse) -> "PickledResponse":
        """Return `response` in this form. Its name must be a plain one that no built-in response has."""
        if response.name in RESPONSES or not is_plain_name(response.name):
            raise NeigError(
                f"The response '{response.name}' needs a name of its own, in lower-case letters, digits and _."
            )
        first_step = next(iter(response.steps.values()))
        return cls(_pickle(response), _source_path(first_step, default=response.name))

    @property
    def custom(self) -> CustomResponse:
        """The response as its author defined it."""
        custom: CustomResponse = _unpickle(self.pickled)
        return custom

    @property
    def response(self) -> Response:
        """The response as the engine takes it, like a built-in one."""
        return make_response(self.custom)


@dataclass(frozen=True)
class PickledModel:
    """A custom model, in a form that can be hashed and sent to a worker.

    Attributes
    ----------
    pickled
        The `Model` without its response, with all its helpers.
    path
        The file or the notebook cell that defines it, for messages.
    response
        The response that the model brings with it, if any.
    """

    pickled: bytes
    path: str
    response: PickledResponse | None = None

    @classmethod
    def of(cls, model: Model) -> "PickledModel":
        """Return `model` in this form."""
        response = PickledResponse.of(model.response) if model.response else None
        pickled = _pickle(replace(model, response=None))
        return cls(pickled, _source_path(model.values, default=model.name), response)

    @property
    def model(self) -> Model:
        """The model as its author defined it, but without its response."""
        model: Model = _unpickle(self.pickled)
        return model


def read_models(path: Path) -> list[PickledModel]:
    """Run a Python file, and return the models that it defines. There must be at least one."""
    models = {value.name: value for value in _run_file(path, "model") if isinstance(value, Model)}
    if not models:
        raise NeigError(f"{path} defines no model. It needs a line such as MODEL = neig.Model(...).")
    with explain_errors(str(path)):
        return [replace(PickledModel.of(model), path=str(path)) for model in models.values()]


def read_response(path: Path) -> PickledResponse:
    """Run a Python file, and return the response that it defines. There must be exactly one."""
    defined = _run_file(path, "response")
    responses = {value.name: value for value in defined if isinstance(value, CustomResponse)}
    if len(responses) != 1:
        raise NeigError(
            f"{path} defines {len(responses)} responses. It needs just one, as in RESPONSE = neig.Response(...)."
        )
    (response,) = responses.values()
    with explain_errors(str(path)):
        return replace(PickledResponse.of(response), path=str(path))


def _run_file(path: Path, kind: str) -> list[object]:
    """Run a Python file, and return the values of its globals. `kind` is "model" or "response", for messages."""
    if not path.is_file():
        raise NeigError(f"There is no {kind} file {path}.")
    source = read_text(path, _MAX_FILE_BYTES)
    filename = str(path)
    module = ModuleType("lab_model")
    module.__file__ = filename
    # So that `inspect` and tracebacks show the source that ran, even if the file is edited later.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    with explain_errors(filename):
        exec(compile(source, filename, "exec"), vars(module))
    return list(vars(module).values())


def _pickle(definition: Model | CustomResponse) -> bytes:
    """Return the pickle of a model or a response, with copies of its steps that need none of their files."""
    steps: dict[str, Any] = {
        name: self_contained(step)
        for name, step in definition.steps.items()
        if step not in (no_change, no_learning)  # the engine knows these defaults by their identity
    }
    copy = replace(definition, **steps)
    pickled: bytes = cloudpickle.dumps(copy)
    _unpickled[pickled] = copy  # unlike its pickle, it knows its line numbers
    return pickled


def _unpickle(pickled: bytes) -> Any:
    """Return the definition that was pickled: the same object each time, within a process."""
    if pickled not in _unpickled:
        _unpickled[pickled] = pickle.loads(pickled)
    return _unpickled[pickled]


def _source_path(step: Function, default: str) -> str:
    """Return the name of the file or the cell that defines `step`, or `default` if it has no Python code."""
    function = getattr(step, "py_func", step)  # its author may have compiled it already
    code = getattr(function, "__code__", None)
    return str(code.co_filename) if code else default
