"""Try a custom model before any fit, for the mistakes that would crash it or, worse, would not."""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.compile import Function, interpret_kernel, names_reached
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.engine.model import is_plain_name, no_learning
from analysis.engine.toolkit import Seen
from analysis.models.custom.awkward_trials import make_awkward_trials
from analysis.models.fit_columns import FIT_COLUMNS
from analysis.models.reward_tables import RewardTables
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

_TRIALWISE_COLUMNS = ("model", "participant", "session", "block", "trial", "onset", "rt", "choice", "reward")

# Values must be finite at the centre of the parameters' ranges, and at some random points that avoid their ends.
_N_RANDOM_POINTS = 4
_INTERIOR = (0.02, 0.98)  # as shares of each range
# Compiled code rounds differently, and a model may amplify that, so only the first trials are compared.
_N_COMPARED_TRIALS = 8


def check_model(learner: Learner) -> None:
    """Run a custom model on made-up trials, and raise an error at its first mistake.

    It runs uncompiled first, where an error has a line number, and then compiled.
    """
    rng = generator("rehearsal")
    space = learner.space
    n_free = len(space.free)
    trials = make_awkward_trials(learner, rng)
    check_names(learner)
    _check_steps(learner, space.draw_typical(rng, {}))

    centre = np.full(n_free, 0.5)
    random_points = rng.uniform(*_INTERIOR, (_N_RANDOM_POINTS, n_free))
    for point in (centre, *random_points):
        vector = space.from_unit(point)
        values = learner.inspect_choices(vector, trials)
        if not np.isfinite(values[trials.offered]).all():
            raise NeigError(
                f"the values of '{learner.name}' are not all finite numbers at {space.named(vector)}. "
                "Does `values` write every out[k]? Is there a division by zero?"
            )
    # At the ends of the ranges the values need not be finite, but no step may raise an error.
    for corner in (0.0, 1.0):
        learner.inspect_choices(space.from_unit(np.full(n_free, corner)), trials)

    # The last random point again, in both of the compiled loops.
    Likelihood(learner, trials)(vector)
    compiled_values = learner.trace(vector, trials).values
    if not np.allclose(compiled_values[:_N_COMPARED_TRIALS], values[:_N_COMPARED_TRIALS], equal_nan=True):
        raise NeigError(
            f"'{learner.name}' gives other values each time. Steps must keep all that changes in "
            "their state, and use no random numbers."
        )


def check_levels(learner: Learner, cohort: Iterable[Trials]) -> None:
    """Raise a NeigError if a parameter that only `start` reads is to vary by a column that changes within a game.

    The change would have no effect, since `start` runs once a game.
    """
    space = learner.space
    read_after_start = set(space.response_dtype.names or ())
    for step_name, step in learner.model.steps.items():
        if step_name != "start":
            read_after_start |= names_reached(step)
    unread = {
        name: column for name, column in space.varied.items() if space.field_of[name] not in read_after_start
    }
    for trials in cohort:
        for name, column in unread.items():
            if _changes_within_a_game(trials, column):
                raise NeigError(
                    f"{argument('vary')}: '{column}' changes within a game, but '{learner.name}' reads {name} "
                    "only in `start`. Read it in a later step too, or in `retune`."
                )


def check_names(learner: Learner) -> None:
    """Raise a NeigError if the model's name is not plain, or if a parameter or an output has a column's name."""
    if not is_plain_name(learner.name):
        raise NeigError(
            f"the model's name '{learner.name}' must be lower-case letters, digits and underscores."
        )
    if taken := set(FIT_COLUMNS).intersection(learner.space.names):
        raise NeigError(f"'{min(taken)}' is a column of fits.csv. Give the parameter another name.")
    trialwise_columns = set(_TRIALWISE_COLUMNS)
    for option in ("chosen", *learner.design.options):
        trialwise_columns |= {f"value_{option}", f"probability_{option}"}
    if taken := trialwise_columns.intersection(learner.model.outputs):
        raise NeigError(f"'{min(taken)}' is a column of trialwise.csv. Give the output another name.")


def _changes_within_a_game(trials: Trials, column: str) -> bool:
    levels = trials.levels[column]
    previous = trials.neighbours(1)  # each trial's predecessor in its game; negative if it has none
    return bool(((previous >= 0) & (levels != levels[previous])).any())


def _check_steps(learner: Learner, vector: Floats) -> None:
    """Check the state that `start` makes, how the other steps change it, and what the learning step returns."""
    model = learner.model
    task = learner.task_view()
    p = learner.parameters_of(vector)
    steps = {name: interpret_kernel(step, {}) for name, step in model.steps.items()}

    state = steps["start"](p, task)
    if any(array.dtype.kind in "iu" for array in _arrays_in(state)):
        raise NeigError(
            "`start` makes an array of integers, which would round all that is put in it. Write 0.0 for 0."
        )
    for name in ("learn", "observe", "drift", "retune"):
        _refuse_rebinding(steps[name], state_is_tuple=isinstance(state, tuple))

    # One trial, on which the first option is chosen and pays the lowest reward.
    choice = 0
    if model.learn is no_learning:
        seen = Seen(1, np.zeros(task.n_options, np.int64), np.full(task.n_options, task.min))
        _check_outputs("observe", steps["observe"](state, p, task, choice, seen), model.outputs)
    else:
        _check_outputs("learn", steps["learn"](state, p, task, choice, task.min), model.outputs)


def _check_outputs(step_name: str, returned: object, outputs: tuple[str, ...]) -> None:
    """Raise a NeigError unless the step `returned` a float for each of the model's `outputs`, or None for none."""
    if not outputs:
        if returned is not None:
            raise NeigError(
                f"`{step_name}` returns something, but the model names no outputs. Change the state in place."
            )
        return
    is_right = (
        isinstance(returned, tuple)
        and len(returned) == len(outputs)
        and all(isinstance(value, float) for value in returned)
    )
    if not is_right:
        raise NeigError(
            f"`{step_name}` must return a tuple with a float for each of {outputs}, not {returned!r}."
        )


def _arrays_in(state: object) -> Iterator[np.ndarray]:
    """Yield each array in a state, other than those of `RewardTables`, which rightly holds integer indices."""
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple) and not isinstance(state, RewardTables):
        for part in state:
            yield from _arrays_in(part)


def _refuse_rebinding(step: Function, state_is_tuple: bool) -> None:
    """Raise a NeigError if the step's source has a line like `q = q + 1`, where `q` is the state or a part of it.

    Such a line makes a new array, and leaves the state as it was.
    """
    if step.__name__ == "<lambda>":  # it can assign nothing, and its lines may not parse alone
        return
    try:
        lines, first_line = inspect.getsourcelines(step)
    except OSError:  # typed at a prompt, which keeps no source
        return
    first_argument = next(iter(inspect.signature(step).parameters))
    state_names = {first_argument}
    for node in ast.walk(ast.parse(textwrap.dedent("".join(lines)))):
        match node:
            # As in `q, trace = state`.
            case ast.Assign([ast.Tuple(parts)], ast.Name(source)) if state_is_tuple and source in state_names:
                state_names |= {part.id for part in parts if isinstance(part, ast.Name)}
            case ast.Assign([ast.Name(name)], ast.BinOp() | ast.Call() | ast.Tuple()) if name in state_names:
                raise NeigError(
                    f"`{name} = …` on line {first_line + node.lineno - 1} leaves the state as it was. "
                    f"Change it in place, as in {name}[k] = …."
                )
