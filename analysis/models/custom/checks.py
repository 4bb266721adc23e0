"""Try a lab's model before any fit, for the mistakes that would crash it or, worse, would not."""

import ast
import inspect
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from analysis.data.trials import MISSED, SHOWN_ALL, SHOWN_CHOSEN, SHOWN_NONE, Trials
from analysis.engine.compile import Function, interpret_kernel, names_reached
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.engine.model import is_plain_name, no_learning
from analysis.engine.toolkit import Seen
from analysis.models.fit_columns import FIT_COLUMNS
from analysis.models.reward_tables import RewardTables
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

_TRIALWISE_COLUMNS = ("participant", "session", "block", "trial", "onset", "rt", "choice", "reward")


def check_model(learner: Learner) -> None:
    """Run the model uncompiled, where an error has a line number; then compiled."""
    rng = generator("rehearsal")
    space = learner.space
    trials = awkward_trials(learner, rng)
    check_names(learner)
    _check_steps(learner, space.draw_typical(rng, {}))
    for unit in (np.full(len(space.free), 0.5), *rng.uniform(0.02, 0.98, (4, len(space.free)))):
        vector = space.from_unit(unit)
        values = learner.watch_choices(vector, trials)
        if not np.isfinite(values[trials.offered]).all():
            raise NeigError(
                f"the values of '{learner.name}' are not all finite numbers at {space.named(vector)}. "
                "Does `values` write every out[k]? Is there a division by zero?"
            )
    for corner in (0.0, 1.0):
        learner.watch_choices(space.from_unit(np.full(len(space.free), corner)), trials)
    Likelihood(learner, trials)(vector)
    if not np.allclose(learner.trace(vector, trials).values[:8], values[:8], equal_nan=True):
        raise NeigError(
            f"'{learner.name}' gives other values each time. Steps must keep all that changes in "
            "their state, and use no random numbers."
        )


def check_levels(learner: Learner, cohort: Iterable[Trials]) -> None:
    """A parameter that only `start` reads cannot follow a level that changes within a game."""
    read = {
        name
        for step, function in learner.model.steps.items()
        if step != "start"
        for name in names_reached(function)
    }
    read |= set(learner.space.response_dtype.names or ())
    unread = {
        name: column
        for name, column in learner.space.varied.items()
        if learner.space.field_of[name] not in read
    }
    for trials in cohort:
        for name, column in unread.items():
            previous = trials.neighbours(1)
            if ((previous >= 0) & (trials.levels[column] != trials.levels[column][previous])).any():
                raise NeigError(
                    f"{argument('vary')}: '{column}' changes within a game, but '{learner.name}' reads {name} "
                    "only in `start`. "
                    "Read it in a later step too, or in `retune`."
                )


def awkward_trials(learner: Learner, rng: np.random.Generator) -> Trials:
    """Two short games with every option, both extreme rewards, misses, and whatever else the design has."""
    design = learner.design
    grid = design.rewards.grid
    largest = design.max_options
    games = np.repeat([0, 1], [50, 10 + 2 * largest])
    n_trials = len(games)
    sizes = np.array([largest, design.n_options])[games]
    choices = np.concatenate([np.arange(largest).repeat(2), rng.integers(MISSED, sizes[2 * largest :])])
    payoffs = rng.choice(grid, (n_trials, design.width))
    payoffs[: 2 * largest] = np.tile(grid[[0, -1]], largest)[:, None]

    # An offer is the choice and the options after it. Where offers are limited, every other one is smaller.
    n_offered = np.minimum(sizes, design.most_offered)
    if design.limits_offers:
        n_offered[1::2] -= 1
    places = np.arange(design.width)
    exists = places < sizes[:, None]
    offered = exists & ((places - choices[:, None]) % sizes[:, None] < n_offered[:, None])

    kinds = [SHOWN_CHOSEN]
    if design.shows_unchosen:
        kinds.append(SHOWN_ALL)
    if design.hides_rewards:
        kinds.append(SHOWN_NONE)
    trials = Trials(
        choices,
        np.empty(0),
        games,
        tuple(tuple(map(str, range(size))) for size in sizes[[0, -1]]),
        offered,
        rng.choice(kinds, n_trials),
        np.where(exists, payoffs, np.nan),
        levels={column: rng.integers(len(names), size=n_trials) for column, names in design.levels},
        numbers={column: np.ones(n_trials) for column in learner.model.columns},
        by_option={column: np.ones(offered.shape) for column in learner.response.columns(design)},
    )
    trials = trials.chosen_as(choices)
    return replace(trials, times=np.where(trials.scored, 0.6, np.nan))


def check_names(learner: Learner) -> None:
    if not is_plain_name(learner.name):
        raise NeigError(
            f"the model's name '{learner.name}' must be lower-case letters, digits and underscores."
        )
    if taken := set(FIT_COLUMNS).intersection(learner.space.names):
        raise NeigError(f"'{min(taken)}' is a column of fits.csv. Give the parameter another name.")
    by_option = {
        f"{what}_{k}" for what in ("value", "probability") for k in ("chosen", *learner.design.options)
    }
    if taken := {"model", *_TRIALWISE_COLUMNS, *by_option}.intersection(learner.model.outputs):
        raise NeigError(f"'{min(taken)}' is a column of trialwise.csv. Give the output another name.")


def _check_steps(learner: Learner, vector: Floats) -> None:
    model = learner.model
    task = learner.task_view()
    p = learner.parameters_of(vector)
    steps = {name: interpret_kernel(step, {}) for name, step in model.steps.items()}
    state = steps["start"](p, task)
    if any(array.dtype.kind in "iu" for array in _arrays(state)):
        raise NeigError(
            "`start` makes an array of integers, which would round all that is put in it. Write 0.0 for 0."
        )
    for name in ("learn", "observe", "drift", "retune"):
        _refuse_rebinding(steps[name], isinstance(state, tuple))
    seen = Seen(1, np.zeros(task.n_options, np.int64), np.full(task.n_options, task.min))
    name, outcome = ("observe", seen) if model.learn is no_learning else ("learn", task.min)
    outputs = steps[name](state, p, task, 0, outcome)
    fits = isinstance(outputs, tuple) and [isinstance(x, float) for x in outputs] == [True] * len(
        model.outputs
    )
    if model.outputs and not fits:
        raise NeigError(
            f"`{name}` must return a tuple with a float for each of {model.outputs}, not {outputs!r}."
        )
    if not model.outputs and outputs is not None:
        raise NeigError(
            f"`{name}` returns something, but the model names no outputs. Change the state in place."
        )


def _arrays(state: object) -> Iterator[np.ndarray]:
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple) and not isinstance(state, RewardTables):  # ours hold indices
        for part in state:
            yield from _arrays(part)


def _refuse_rebinding(step: Function, state_is_tuple: bool) -> None:
    """`q = q + 1` makes a new array, and leaves the state as it was."""
    if step.__name__ == "<lambda>":  # it can assign nothing, and its lines may not parse alone
        return
    try:
        lines, first = inspect.getsourcelines(step)
    except OSError:  # typed at a prompt, which keeps no source
        return
    names = {next(iter(inspect.signature(step).parameters))}
    for node in ast.walk(ast.parse(textwrap.dedent("".join(lines)))):
        match node:
            case ast.Assign([ast.Tuple(parts)], ast.Name(source)) if state_is_tuple and source in names:
                names |= {part.id for part in parts if isinstance(part, ast.Name)}
            case ast.Assign([ast.Name(name)], ast.BinOp() | ast.Call() | ast.Tuple()) if name in names:
                raise NeigError(
                    f"`{name} = …` on line {first + node.lineno - 1} leaves the state as it was. "
                    f"Change it in place, as in {name}[k] = …."
                )
