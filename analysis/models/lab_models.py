"""Load a lab's own models from a Python file, and explain its mistakes."""

import hashlib
import linecache
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np
from numba.core.errors import NumbaError

from analysis.history import MISSED, History
from analysis.models.learner import Learner, Likelihood
from analysis.models.model import Model
from analysis.models.parameters import CHOICE_RULE
from schedules.errors import NeigError
from schedules.files import read_text
from schedules.seeds import generator

_RESERVED = {
    "participant", "model", "true_model", "n_trials", "n_params", "log_likelihood", "aic", "bic",
    "on_bound", "run_gap", "runs_disagree",
}  # fmt: skip


@dataclass(frozen=True)
class ModelFile:
    """It travels to workers as text, so they need no shared disk and never see a later edit."""

    path: str
    source: str

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        if not path.is_file():
            raise NeigError(f"There is no model file {path}.")
        return cls(str(path), read_text(path, 1_000_000))

    def models(self) -> dict[str, Model]:
        return _load(self)

    def rehearse(self, learner: Learner) -> None:
        """Run the model uncompiled, where an error has a line number; then compiled."""
        rng, space = generator("rehearsal"), learner.space
        history = _awkward_history(learner, rng)
        with self.explaining(), np.errstate(all="ignore"):
            _check_names(learner)
            _check_outputs(learner, space.draw_typical(rng, {}), history)
            for unit in (np.full(len(space.free), 0.5), *rng.uniform(0.02, 0.98, (4, len(space.free)))):
                vector = space.from_unit(unit)
                plain = learner.trace(vector, history, compiled=False)
                if not np.isfinite(plain.values).all():
                    raise NeigError(
                        f"the values of '{learner.name}' are not all finite numbers at {space.named(vector)}. "
                        "Does `values` write every out[k]? Is there a division by zero?"
                    )
            for corner in (0.0, 1.0):
                learner.trace(space.from_unit(np.full(len(space.free), corner)), history, compiled=False)
            Likelihood(learner, history)(vector)
            if not np.allclose(learner.trace(vector, history).values[:8], plain.values[:8]):
                raise NeigError(
                    f"'{learner.name}' gives other values each time. Steps must keep all that changes in "
                    "their state, and use no random numbers."
                )

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except NumbaError as error:
            message = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
            lines = re.findall(rf'{re.escape(Path(self.path).name)}(?:", line | \()(\d+)', message)
            causes = [
                line for line in message.splitlines() if line.strip() and not line.startswith("Failed in")
            ]
            raise NeigError(
                f"{self._place(int(lines[0]) if lines else None)}: numba cannot compile this: {causes[0][:200]}\n"
                "Steps may use numbers, NumPy arrays, tuples, loops, math and your own functions."
            ) from None
        except SyntaxError as error:
            raise NeigError(f"{self._place(error.lineno)}: {error.msg}.") from None
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.path
            ]
            kind = "" if isinstance(error, NeigError) else f"{type(error).__name__}: "
            raise NeigError(f"{self._place(frames[-1].lineno if frames else None)}: {kind}{error}") from None

    def _place(self, line: int | None) -> str:
        return f"{self.path}, line {line}" if line else self.path


@cache
def _load(file: ModelFile) -> dict[str, Model]:
    module = ModuleType(f"neig_model_{hashlib.sha256(file.source.encode()).hexdigest()[:16]}")
    module.__file__ = file.path
    sys.modules[module.__name__] = module  # numba's cache finds a state's class by its module
    linecache.cache[file.path] = (len(file.source), None, file.source.splitlines(keepends=True), file.path)
    with file.explaining():
        exec(compile(file.source, file.path, "exec"), vars(module))
    models = {value.name: value for value in vars(module).values() if isinstance(value, Model)}
    if not models:
        raise NeigError(f"{file.path} defines no model. It needs a line such as MODEL = neig.Model(...).")
    return models


def _awkward_history(learner: Learner, rng: np.random.Generator) -> History:
    """Two short sessions with every option, both extreme rewards, and misses."""
    n_options, grid = learner.design.n_options, learner.design.rewards.grid
    choices = np.concatenate([np.arange(n_options).repeat(2), rng.integers(MISSED, n_options, 60)])
    rewards = np.concatenate([np.tile(grid[[0, -1]], n_options), rng.choice(grid, 60)])
    return History(choices, np.where(choices == MISSED, np.nan, rewards), np.array([0, 50, len(choices)]))


def _check_names(learner: Learner) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", learner.name):
        raise NeigError(
            f"the model's name '{learner.name}' must be lower-case letters, digits and underscores."
        )
    if taken := _RESERVED.intersection(learner.space.names):
        raise NeigError(f"'{min(taken)}' is a column of fits.csv. Give the parameter another name.")
    if not {p.name for p in learner.model.choice_rule} <= {p.name for p in CHOICE_RULE}:
        raise NeigError("choice_rule may hold only beta, lapse and repetition.")


def _check_outputs(learner: Learner, vector: np.ndarray, history: History) -> None:
    model, p, task = learner.model, learner.space.record(vector), learner.task_view()
    outputs = model.learn(model.start(p, task), p, task, 0, history.rewards[0])
    fits = isinstance(outputs, tuple) and [isinstance(x, float) for x in outputs] == [True] * len(
        model.outputs
    )
    if model.outputs and not fits:
        raise NeigError(
            f"`learn` must return a tuple with a float for each of {model.outputs}, not {outputs!r}."
        )
    if not model.outputs and outputs is not None:
        raise NeigError(
            "`learn` returns something, but the model names no outputs. Change the state in place."
        )
