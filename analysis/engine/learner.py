"""A model and a response on one design, ready to score answers, to play, and to show their workings."""

from collections.abc import Mapping
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import SKIPPED, Trials
from analysis.engine import playing_loop, trial_steps
from analysis.engine.compile import Function, fingerprint, interpret_kernel, names_reached
from analysis.engine.kernels import ALLOCATING, FLOATS, LANES, Kernels
from analysis.engine.lane_memory import FLOAT_BYTES, Record, as_record, local_array
from analysis.engine.lanes import number_type
from analysis.engine.model import Model, no_change, no_learning
from analysis.engine.packing import pack_games
from analysis.engine.parameters import Params
from analysis.engine.playing_loop import OPEN, Plays, Trace
from analysis.engine.response import BLOCK, Response
from analysis.engine.space import Overrides, Space
from analysis.engine.toolkit import TaskView
from neig_common.arrays import Bools, Floats
from neig_common.errors import NeigError

_NO_UNIFORMS = np.empty((1, 0))  # the uniforms of a model that follows a person
_NO_PLAYS = Plays(np.empty((1, 0), np.int64), np.empty((1, 0)))
_UNUSED_RNG = np.random.default_rng(0)  # so that following needs no other kernel than playing


def _skip(*arguments: object) -> None:
    """Do nothing, in place of a step whose result is not needed."""


class Learner:
    """A model with a response, on one design. It compiles its loops when they are first needed.

    Its methods take the parameters as a `vector` of its `space`, and one participant's `trials`.

    Parameters
    ----------
    model, response, design
        What learns, what turns its values into answers, and the experiment. A `NeigError` is raised if the model or the
        response does not apply to the design.
    overrides
        By name, a value that fixes a parameter, or None to free it.
    varied
        By name, the column that a parameter follows.
    is_custom
        Whether any steps are a user's, which may branch on the state or make arrays.

    Attributes
    ----------
    model, response, design
        As given.
    name
        The model's name.
    space
        The parameters of the response and the model together.
    n_params
        The number of free parameters, less those that the model calls redundant.
    deadline
        In seconds; None if it is unknown, or if the response has no reaction times.
    task
        The grid of rewards, their distributions and `space.layout`, as the compiled loops take them.
    """

    def __init__(
        self,
        model: Model,
        response: Response,
        design: Design,
        overrides: Overrides,
        varied: Mapping[str, str],
        is_custom: bool = False,
    ) -> None:
        if reason := model.reason_against(design):
            raise NeigError(f"The model '{model.name}' does not apply to these data: {reason}.")
        if reason := response.why_not(design):
            raise NeigError(f"The response '{response.name}' does not apply to these data: {reason}.")
        self.model = model
        self.response = response
        self.design = design
        self.name = model.name
        self.deadline = design.deadline if response.is_timed else None
        self.space = Space(
            response.parameters(model.choice_rule, design),
            model.learner_parameters(design),
            overrides,
            varied,
            design.levels,
        )
        self.task = (design.rewards.grid, design.distributions, self.space.layout)
        self.n_params = len(self.space.free) - model.redundant(self.space.free_names)
        # Built-in steps suit the fastest mode. Custom ones may need a slower one.
        fallbacks = [FLOATS, ALLOCATING] if is_custom else []
        self._scoring = Kernels(model.name, self._scoring_bindings, [LANES, *fallbacks])
        self._playing = Kernels(model.name, self._playing_bindings, fallbacks or [FLOATS])

    @property
    def has_jumps(self) -> bool:
        """Whether a threshold, in the model or in its response, can make the likelihood jump."""
        return self.model.jumps or self.response.jumps

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with anything about the model or the design that could change a fit."""
        searched = [(p.name, p.low, p.high, p.log, p.fixed) for p in self.space.parameters]
        return fingerprint(
            self._scoring_bindings(BLOCK),
            searched,
            self.task,
            self.has_jumps,
            self.model.canonical,
            self.model.columns,
            self.space.varied,
            self.response.columns(self.design),
            self.design.biases,
            self.deadline,
        )

    @cached_property
    def is_read_by_pass(self) -> Bools:
        """For each place in a vector, whether the learner's pass may depend on it."""
        return self.space.places_of(self._pass_dtype.names or ())

    @property
    def width(self) -> int:
        """How many vectors the pass runs at once. For a custom model that is known once it has scored any."""
        return self._scoring.modes[0].width

    def n_scored(self, trials: Trials) -> int:
        """Return how many of the trials add to the likelihood."""
        return int(self.response.scored(trials).sum())

    def run_scoring(self, loop: Function, *arguments: object, **extra_bindings: Function) -> None:
        """Call `score_vectors`, or a `loop` that calls it, compiled around this model.

        `arguments` are the loop's, and `extra_bindings` fill any placeholders of its own.
        """
        self._scoring.run(loop, arguments, extra_bindings)

    def task_view(self) -> TaskView:
        """Return what uncompiled steps receive as `task`, with 1 in each of the model's columns."""
        view_task = self._interpreted(trial_steps.view_task)
        view: TaskView = view_task(self.task, self.design.n_options, np.ones(len(self.model.columns)))
        return view

    def parameters_of(self, vector: Floats) -> Params:
        """Return what uncompiled steps receive as `p`, at the first level of any column."""
        return _as_namespace(self._parameter_table(vector)[0], self.space.dtype)

    def trace(self, vector: Floats, trials: Trials, compiled: bool = True) -> Trace:
        """Return the model's variables on each trial, as it follows the participant's own choices.

        Unless `compiled`, a response with times gives no probabilities, since they are integrals.
        """
        play = self._play_compiled if compiled else self._interpreted(playing_loop.play)
        trace = self._play(play, vector, trials, _NO_UNIFORMS)
        order = np.argsort(trials.by_game)
        return Trace._make(array[order] for array in trace)

    def play(self, vector: Floats, trials: Trials, rng: np.random.Generator) -> Trials:
        """Return the trials with the model's own answers to the participant's offers, and their rewards.

        With times and a deadline it misses when it is late. Otherwise it misses the same trials as the participant.
        Under a criterion, the trials that it skips are left out.
        """
        choices, times = self.replay(vector, trials, rng, 1)
        return trials.with_choices(choices[0], times[0] if self.response.is_timed else None)

    def replay(self, vector: Floats, trials: Trials, rng: np.random.Generator, count: int) -> Plays:
        """Return the answers of `count` independent plays of the trials, each made as in `play`."""
        if not trials.can_be_replayed:
            raise NeigError("A model can play only where the rewards of the unchosen options are known.")
        # The loop has the trials sorted by game. `order` puts them back in the order of play.
        uniforms = rng.random((count, len(trials))).take(trials.by_game, axis=1)
        order = np.argsort(trials.by_game)
        plays = Plays(np.full(uniforms.shape, SKIPPED), np.full(uniforms.shape, np.nan))

        def play_between(start: int, end: int) -> None:
            plays.choices[:, order[start:end]] = OPEN
            self._play(self._play_compiled, vector, trials, uniforms, rng, plays=plays)

        # Each stage is played to its end. The trials after its criterion was met are then struck out, so that the
        # model comes to the next stage as if it had never seen them.
        start = 0
        if criterion := trials.criterion:
            for stage in criterion.stages:
                play_between(start, stage.end)
                chose_best = plays.choices.take(order, axis=1) == criterion.best
                ends, _ = stage.judge(chose_best)
                is_skipped = (trials.by_game >= ends[:, None]) & (trials.by_game < stage.end)
                plays.choices[is_skipped] = SKIPPED
                plays.times[is_skipped] = np.nan
                start = stage.end
        if start < len(trials):
            play_between(start, len(trials))
        return Plays._make(array.take(order, axis=1) for array in plays)

    def inspect_states(self, vector: Floats, trials: Trials, look: Function) -> list[Any]:
        """Return `look(state)` after each trial of the participant's first game. It runs uncompiled, so slowly."""
        snapshots: list[Any] = []
        drift = self._interpreted(self.model.drift)

        def drift_and_look(state: Any, p: Any, task: TaskView) -> None:
            drift(state, p, task)
            snapshots.append(look(state))

        play = self._interpreted(playing_loop.play, drift=partial(drift_and_look))
        self._play(play, vector, trials, _NO_UNIFORMS, n_games=1)
        return snapshots

    def inspect_choices(self, vector: Floats, trials: Trials, look: Function = _skip) -> Floats:
        """Follow the trials uncompiled, and return the options' values, with shape (trial, option).

        `look` is called in place of the response's `probabilities`, with that step's arguments.
        """
        play = self._interpreted(playing_loop.play, probabilities=partial(look))
        trace = self._play(play, vector, trials, _NO_UNIFORMS)
        return trace.values[np.argsort(trials.by_game)]

    @cached_property
    def _pass_dtype(self) -> np.dtype:
        """The record of `p` in the pass, without the response's parameters that no step mentions.

        A step therefore cannot read a parameter that the cache of passes ignores.
        """
        steps = (*self.model.steps.values(), self.response.note)
        unread = set(self.space.response_dtype.names or ())
        for step in steps:
            unread -= names_reached(step)
        fields: Any = {
            name: field for name, field in (self.space.dtype.fields or {}).items() if name not in unread
        }
        dtype: np.dtype = np.dtype(fields)
        return dtype

    def _shared_bindings(self) -> dict[str, Any]:
        """Return the values of the placeholders that the scoring loop and the playing loop both reach."""
        model = self.model
        design = self.design
        sizes_vary = len({*design.sizes, *design.transfer_sizes}) > 1
        return model.steps | {
            "retune": model.retune if self.space.varied else no_change,
            "as_record": as_record,
            "local_array": local_array,
            "max_options": design.width,
            "n_biases": len(design.biases),
            "has_transfer": bool(design.transfer_sizes),
            "n_columns": len(model.columns),
            "sizes_vary": sizes_vary,
            "offers_vary": design.limits_offers or sizes_vary,
            "feedback_varies": design.hides_rewards or design.shows_unchosen,
            "parameters_vary": bool(self.space.varied),
        }

    def _scoring_bindings(self, width: int) -> dict[str, Any]:
        response_dtype = self.space.response_dtype
        return self._shared_bindings() | {
            "width": width,
            "number": number_type(width),
            "record": Record(self._pass_dtype, width),
            "response_record": Record(response_dtype, BLOCK),
            "n_response_parameters": response_dtype.itemsize // FLOAT_BYTES,
            "n_notes": self.response.n_notes(self.design),
            "note": self.response.note,
            "score": self.response.score,
        }

    def _playing_bindings(self, width: int = 1) -> dict[str, Any]:
        has_learn = self.model.learn is not no_learning
        return self._shared_bindings() | {
            "number": np.float64,
            "record": Record(self.space.dtype, width),
            "probabilities": self.response.probabilities,
            "draw": self.response.draw or no_change,
            "is_timed": self.response.is_timed,
            "n_learn_outputs": len(self.model.outputs) if has_learn else 0,
            "n_observe_outputs": 0 if has_learn else len(self.model.outputs),
        }

    def _interpreted(self, function: Function, **extra_bindings: Function) -> Function:
        """Return an uncompiled copy of `function`, with the playing loop's bindings and any extra ones."""
        # A partial is not copied, and so not searched for placeholders.
        plain = {
            "as_record": partial(_as_namespace),
            "record": self.space.dtype,
            "local_array": partial(_scratch_array),
        }
        if self.response.is_timed:
            plain["probabilities"] = partial(_skip)
        return interpret_kernel(function, self._playing_bindings() | plain | extra_bindings)

    def _play_compiled(self, *arguments: object) -> None:
        self._playing.run(playing_loop.play, arguments, {})

    def _parameter_table(self, vector: Floats) -> Floats:
        """Return one vector as the playing loop reads it, with shape (cell, parameter, 1)."""
        return np.array(vector[self.space.layout, None], float, order="C")

    def _play(
        self,
        play: Function,
        vector: Floats,
        trials: Trials,
        uniforms: Floats,
        rng: np.random.Generator = _UNUSED_RNG,
        n_games: int | None = None,
        plays: Plays = _NO_PLAYS,
    ) -> Trace:
        """Pack the trials, and run `play`, a compiled or uncompiled `playing_loop.play`, on the first `n_games`.

        By default it runs on all games. `uniforms`, `plays` (which are filled in) and the returned trace have the
        trials in the order of `Trials.by_game`.
        """
        games = pack_games([trials], self.space, self.response, self.design, self.model.columns)
        games = games._replace(sizes=games.sizes[:n_games])
        trace = Trace(
            games.choices.copy(),
            games.rewards.copy(),
            times=np.full(len(trials), np.nan) if trials.times is None else trials.times[trials.by_game],
            values=np.full(games.offered.shape, np.nan),
            probabilities=np.zeros(games.offered.shape),
            outputs=np.full((len(trials), len(self.model.outputs)), np.nan),
        )
        timed_rng = rng if self.response.is_timed else None
        deadline = float(self.deadline or np.inf)
        table = self._parameter_table(vector)
        play(table, self.task, tuple(games), uniforms, timed_rng, deadline, trace, plays)
        return trace


def _scratch_array(length: int, dtype: type) -> np.ndarray:
    """Stand in for `local_array` in uncompiled loops. Floats begin as NaN, so that a value left out is noticed."""
    return np.full(length, np.nan if dtype is np.float64 else 0, dtype)


def _as_namespace(numbers: Floats, dtype: np.dtype) -> Params:
    """Return the `p` of uncompiled steps. A NumPy record's own `mean` or `size` would hide a parameter's."""
    record = numbers.ravel().view(dtype)[0]
    return SimpleNamespace(**{name: record[name] for name in dtype.names or ()})
