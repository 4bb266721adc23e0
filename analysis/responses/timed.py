"""What the responses with reaction times share: lapses, a time without deciding, and a deadline D.

With t = rt − nondecision, f the decision's density and S its chance of being unfinished:

    density(k, rt)    = (1 − lapse)·f(k, t) + lapse/(M·(1 + rt)²)
    P(no answer by D) = (1 − lapse)·S(D − nondecision) + lapse/(1 + D)

A lapse's time has a heavy tail, so that neither a guess nor a long pause needs cutting.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import LATE, Trials
from analysis.engine.compile import Function
from analysis.engine.lanes import exp, split_power, where
from analysis.engine.model import no_reason
from analysis.engine.parameters import Parameter, Params
from analysis.engine.response import BLOCK_LANES, Offer, Response
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import MAX_OPTIONS, NUMBER, local_array
from analysis.responses.utility import (
    LAPSE,
    LEAST_LAPSE,
    NEUTRAL,
    REPETITION,
    bias_columns,
    choice_facts,
    count_margins,
    is_on_offer,
    lead_of,
    note_margins,
    utility_of,
    utility_parameters,
)
from neig_common.arrays import Floats, Ints

THRESHOLD = Parameter("threshold", 0.2, 6, log=True, typical=(1, 1.8), limits=(1e-3, 1e3))
_LONGEST_NONDECISION = 1.5
_TYPICAL_NONDECISION = (0.15, 0.35)

# The last facts of a trial: its reaction time or else the deadline, whether it was late, and its likelihood as a lapse.
TIME, IS_LATE, _AS_LAPSE = range(-3, 0)

_INSTANT = 1e-12  # seconds that stand for none, since densities divide by the time
# An exponent that leaves nothing beside a lapse. Lower ones are slow on some processors.
_NEGLIGIBLE = -600.0
_TINY = 1e-300  # rounding could take a factor to 0
# The times over which densities are integrated, evenly spaced in their logarithm.
_LOG_STEP = 0.08
_TIMES = np.exp(np.arange(-11.5, 11.5, _LOG_STEP))


class Decision(NamedTuple):
    """How a choice comes about in time. In each step, `leads[:n]` are those of the other options over the first.

    density(leads, n, time, p), survival(leads, n, time, p) -> (factor, exponent)
        Of choosing the first after this long, and of having chosen none yet. They run in lanes.
    draw(leads, n, p, rng) -> (option, time)
        The option is 0 for the first, and 1 to n for the others.
    """

    density: Function
    survival: Function
    draw: Function
    parameters: tuple[Parameter, ...] = ()


def timed_response(
    name: str,
    description: str,
    decision: Decision,
    probabilities: Function,
    why_not: Callable[[Design], str | None] = no_reason,
) -> Response:
    def parameters(stated: Sequence[Parameter] | None, design: Design) -> list[Parameter]:
        # Every model may lapse, or its fastest answer would bound its time without deciding.
        shared = [LAPSE if p.name == LAPSE.name else p for p in utility_parameters(stated, design)]
        return [*shared, THRESHOLD, _nondecision(design), *decision.parameters]

    return Response(
        name,
        f"{description} Utilities were beta times the values, with a bias to repeat the last choice unless fixed. "
        "On a lapse the choice was random, and the reaction time had the density 1/(1 + rt)².",
        parameters,
        columns=bias_columns,
        facts=_facts,
        n_notes=count_margins,
        note=note_margins,
        score=_scorer(decision.density, decision.survival),
        probabilities=probabilities,
        draw=_drawer(decision.draw),
        why_not=why_not,
        nuisances=((REPETITION.name, NEUTRAL[REPETITION]),),
    )


def time_facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    """Shape (row, 3): the facts from TIME on."""
    times = np.empty(0) if trials.times is None else trials.times[rows]
    is_late = times == LATE
    times = np.where(is_late, design.deadline or np.nan, times)
    as_lapse = np.where(is_late, 1 / (1 + times), 1 / (trials.n_offered[rows] * (1 + times) ** 2))
    return np.column_stack([times, is_late, as_lapse])


def log_chance(response: Response, trials: Trials, design: Design) -> float:
    """The log-likelihood of someone who only lapses."""
    rows = np.flatnonzero(response.scored(trials))
    chances = (
        time_facts(trials, rows, design)[:, _AS_LAPSE] if response.is_timed else 1 / trials.n_offered[rows]
    )
    return float(np.log(chances).sum())


def write_leads(p: Params, values: Floats, offer: Offer, option: int, out: Floats) -> int:
    """Write the leads of the other options on offer over this one. Returns their number."""
    n = 0
    for k in range(len(values)):
        if offer.offered[k] and k != option:
            out[n] = utility_of(p, values, offer, k) - utility_of(p, values, offer, option)
            n += 1
    return n


def integrator(log_density: Function) -> Function:
    """A step that writes each option's share of all answers, however late, given a step for their log density."""

    def probabilities(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats
    ) -> None:
        log_total = -np.inf
        for k in range(task.n_options):
            out[k] = -np.inf
            if offer.offered[k]:
                for time in _TIMES:
                    term = log_density(state, p, task, values, offer, k, time) + math.log(time)
                    out[k] = np.logaddexp(out[k], term)
            log_total = np.logaddexp(log_total, out[k])
        for k in range(task.n_options):
            out[k] = exp(out[k] - log_total)

    return probabilities


def _nondecision(design: Design) -> Parameter:
    longest = min(_LONGEST_NONDECISION, design.deadline or math.inf)
    shrinkage = min(1.0, longest)  # under a deadline of less than a second, typical players are faster
    low, high = (shrinkage * seconds for seconds in _TYPICAL_NONDECISION)
    return Parameter("nondecision", 0, longest, typical=(low, high), limits=(0, 1e3))


def _facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    return np.hstack([choice_facts(trials, rows, design), time_facts(trials, rows, design)])


def _scorer(density: Function, survival: Function) -> Function:
    def score(notes: Floats, facts: Floats, p: Params) -> float:
        """Likelihoods are multiplied, which lapses keep from underflowing. Without any, exponents are summed apart."""
        leads = local_array(MAX_OPTIONS, BLOCK_LANES)
        has_lapses = p.lapse > 0
        lapse = where(has_lapses, max(p.lapse, LEAST_LAPSE), 0.0)
        product = 1.0
        bits = 0.0
        exponents = 0.0
        for t in range(len(facts)):
            trial = facts[t]
            n = 0
            for k in range(MAX_OPTIONS - 1):
                if is_on_offer(trial, k):
                    leads[n] = lead_of(notes[t], trial, p, k, 1.0)
                    n += 1
            time = trial[TIME] - p.nondecision
            if trial[IS_LATE]:
                factor, exponent = survival(leads, n, max(time, _INSTANT), p)
            else:
                factor, exponent = density(leads, n, max(time, _INSTANT), p)
                exponent = where(time > 0, exponent, -np.inf)
            exponents += where(has_lapses, 0.0, exponent)
            decided = max(factor, _TINY) * exp(where(has_lapses, max(exponent, _NEGLIGIBLE), 0.0))
            product, power = split_power(product * ((1 - lapse) * decided + lapse * trial[_AS_LAPSE]))
            bits += power
        return math.log(product) + math.log(2) * bits + exponents

    return score


def _drawer(draw_decision: Function) -> Function:
    def draw(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, rng: np.random.Generator
    ) -> tuple[int, float]:
        on_offer = local_array(MAX_OPTIONS, np.int64)
        n_offered = 0
        for k in range(task.n_options):
            if offer.offered[k]:
                on_offer[n_offered] = k
                n_offered += 1
        if rng.random() < p.lapse:
            return on_offer[int(rng.random() * n_offered)], 1 / (1 - rng.random()) - 1
        leads = local_array(MAX_OPTIONS, NUMBER)
        n = write_leads(p, values, offer, on_offer[0], leads)
        winner, time = draw_decision(leads, n, p, rng)
        return on_offer[winner], p.nondecision + time

    return draw
