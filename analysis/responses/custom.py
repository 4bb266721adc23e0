"""Make a whole response of the one or two steps of a user's `CustomResponse`.

Those may read the learner's state, so each trial is scored during the learner's pass, and its one note is its
log-likelihood.
"""

import dis
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import Trials
from analysis.engine.compile import Function
from analysis.engine.lane_memory import load_lanes
from analysis.engine.lanes import any_lane, exp
from analysis.engine.model import CustomResponse
from analysis.engine.parameters import Parameter, Params
from analysis.engine.response import BLOCK_LANES, Offer, Response
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import MAX_OPTIONS, NUMBER, local_array
from analysis.responses.timed import IS_LATE, TIME, make_probabilities, time_facts
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from neig_common.tables import column_name

_CHOICE = 0  # a trial's first fact
_SUM_TOLERANCE = 1e-6  # how far rounding may take the probabilities' sum from 1
# The chance of a late answer is an integral over deadline/rt, from 0 to 1, by Gauss and Legendre's rule.
_N_NODES = 48  # enough for a smooth density; each costs a call of it for every option
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(_N_NODES)
_LATE_TIMES = 2 / (_NODES + 1)  # as multiples of the deadline
_LATE_WEIGHTS = _WEIGHTS / 2 * _LATE_TIMES**2


def make_response(custom: CustomResponse) -> Response:
    """Return the `Response` that scores, plays and shows the workings of a user's custom response."""

    def parameters(choice_rule: Sequence[Parameter] | None, design: Design) -> Sequence[Parameter]:
        return custom.parameters(design) if callable(custom.parameters) else custom.parameters

    def why_not(design: Design) -> str | None:
        if design.transfer_sizes and any(map(_reads_state, custom.steps.values())):
            return "it reads the learner's state, and a transfer trial's options come from several learners"
        return custom.why_not(design)

    if custom.log_density is None:
        summing_to_one = _with_sum_check(custom.steps["probabilities"])
        probabilities = _with_nan_check(summing_to_one)
        note = _make_choice_note(summing_to_one)
    else:
        probabilities = make_probabilities(custom.log_density)
        note = _make_time_note(custom.log_density)
    return Response(
        custom.name,
        custom.description or f"Answers followed a response of our own, {custom.name}.",
        parameters,
        columns=lambda design: [column_name(name) for name in custom.columns],
        facts=_choice_facts if custom.draw is None else _time_facts,
        n_notes=lambda design: 1,
        note=note,
        score=_score,
        probabilities=probabilities,
        draw=custom.draw,
        why_not=why_not,
        jumps=custom.jumps,
    )


def _reads_state(step: Function) -> bool:
    """Return whether a step mentions its first argument, the learner's state."""
    code = step.__code__
    return any(instruction.argval == code.co_varnames[0] for instruction in dis.get_instructions(code))


def _choice_facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    return trials.choices[rows, None].astype(float)


def _time_facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    return np.hstack([_choice_facts(trials, rows, design), time_facts(trials, rows, design)])


def _with_sum_check(step: Function) -> Function:
    """Wrap a `probabilities` step so that `out` begins as zeros, and must end as a distribution over the offer.

    No check beforehand can try every trial and every parameter, so the sum is tested on each call.
    """

    def probabilities(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats
    ) -> None:
        for k in range(task.n_options):
            out[k] = 0.0
        step(state, p, task, values, offer, out)
        total_on_offer = 0.0
        absolute_total = 0.0
        for k in range(task.n_options):
            absolute_total += abs(out[k])
            if offer.offered[k]:
                total_on_offer += out[k]
        if any_lane(abs(total_on_offer - 1) + abs(absolute_total - 1) > _SUM_TOLERANCE):
            raise NeigError(
                "the response's probabilities do not sum to 1. None may be negative, and an option that is not "
                "in `offer.offered` must keep its 0."
            )

    return probabilities


def _with_nan_check(step: Function) -> Function:
    """Wrap a `probabilities` step so that NaN raises. A search can avoid such parameters, but a player cannot."""

    def probabilities(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats
    ) -> None:
        step(state, p, task, values, offer, out)
        for k in range(task.n_options):
            if math.isnan(out[k]):
                raise NeigError(
                    "the response's probabilities are not all numbers. Is there a division by zero, or an overflow?"
                )

    return probabilities


def _make_choice_note(probabilities: Function) -> Function:
    """Return a `note` step that writes the log probability of the trial's choice."""

    def note(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, facts: Floats, out: Floats
    ) -> None:
        choice_probabilities = local_array(MAX_OPTIONS, NUMBER)[: task.n_options]
        probabilities(state, p, task, values, offer, choice_probabilities)
        out[0] = math.log(max(choice_probabilities[int(facts[_CHOICE])], 0.0))

    return note


def _make_time_note(log_density: Function) -> Function:
    """Return a `note` step that writes the answer's log density or, if it was late, the log probability of that."""

    def note(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, facts: Floats, out: Floats
    ) -> None:
        if not facts[IS_LATE]:
            out[0] = log_density(state, p, task, values, offer, int(facts[_CHOICE]), facts[TIME])
            return
        deadline = facts[TIME]
        p_late = 0.0
        for k in range(task.n_options):
            if offer.offered[k]:
                for i in range(len(_LATE_TIMES)):
                    rt = deadline * _LATE_TIMES[i]
                    density = exp(log_density(state, p, task, values, offer, k, rt))
                    p_late += deadline * _LATE_WEIGHTS[i] * density
        out[0] = math.log(min(p_late, 1.0))

    return note


def _score(notes: Floats, facts: Floats, p: Params) -> float:
    """Return the sum of the trials' notes, which are their log-likelihoods."""
    total = 0.0
    for t in range(len(facts)):
        total += load_lanes(notes[t, 0], BLOCK_LANES)
    return total
