"""What the responses with reaction times share: lapses, a non-decision time, and a deadline D.

With t = rt − nondecision, f the decision's density, S its chance of being unfinished, and M options on offer:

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
    MIN_LAPSE,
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
_MAX_NONDECISION = 1.5  # seconds
_TYPICAL_NONDECISION = (0.15, 0.35)

# The last facts of a trial: its reaction time or else the deadline, whether it was late, and its likelihood as a lapse.
TIME, IS_LATE, _LAPSE_LIKELIHOOD = range(-3, 0)

_MIN_TIME = 1e-12  # seconds that stand for none, since densities divide by the time
# An exponent that leaves nothing beside a lapse. Lower ones are slow on some processors.
_MIN_EXPONENT = -600.0
_MIN_FACTOR = 1e-300  # rounding could take a factor to 0
# The times over which densities are integrated, evenly spaced in their logarithm from 10⁻⁵ to 10⁵ seconds.
_LOG_STEP = 0.08
_TIMES = np.exp(np.arange(-11.5, 11.5, _LOG_STEP))


class Decision(NamedTuple):
    """The process by which a choice comes about in time, apart from lapses and the non-decision time.

    In each step, `leads[:n]` say how far the utilities of the other options on offer exceed that of the first. Times
    are in seconds, and a pair (factor, exponent) stands for factor·e^exponent.

    Attributes
    ----------
    density(leads, n, time, p) -> (factor, exponent)
        The density of choosing the first option after this long. It runs in lanes.
    survival(leads, n, time, p) -> (factor, exponent)
        The probability of having chosen none after this long. It runs in lanes.
    draw(leads, n, p, rng) -> (option, time)
        Draws one decision. The option is 0 for the first, and 1 to n for the others.
    parameters
        Any that it has besides `threshold`.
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
    """Return the response that adds utilities, lapses, a non-decision time and a deadline to a decision process.

    Parameters
    ----------
    name, probabilities, why_not
        As in `Response`.
    description
        A sentence on the decision process. Those on the utilities and the lapses are added.
    decision
        The process.
    """

    def parameters(choice_rule: Sequence[Parameter] | None, design: Design) -> list[Parameter]:
        # Every model may lapse, or its fastest answer would bound its non-decision time.
        shared = [LAPSE if p.name == LAPSE.name else p for p in utility_parameters(choice_rule, design)]
        return [*shared, THRESHOLD, _nondecision_parameter(design), *decision.parameters]

    return Response(
        name,
        f"{description} Utilities were beta times the values, with a bias to repeat the last choice unless fixed. "
        "On a lapse the choice was random, and the reaction time had the density 1/(1 + rt)².",
        parameters,
        columns=bias_columns,
        facts=_facts,
        n_notes=count_margins,
        note=note_margins,
        score=_make_score(decision.density, decision.survival),
        probabilities=probabilities,
        draw=_make_draw(decision.draw),
        why_not=why_not,
        nuisances=((REPETITION.name, NEUTRAL[REPETITION]),),
    )


def time_facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    """Return the facts about the times of the trials at `rows`, with shape (row, 3).

    They are the reaction time or else the deadline, whether the trial was late, and its likelihood as a lapse.
    """
    times = np.empty(0) if trials.times is None else trials.times[rows]
    is_late = times == LATE
    times = np.where(is_late, design.deadline or np.nan, times)
    as_lapse = np.where(is_late, 1 / (1 + times), 1 / (trials.n_offered[rows] * (1 + times) ** 2))
    return np.column_stack([times, is_late, as_lapse])


def log_chance(response: Response, trials: Trials, design: Design) -> float:
    """Return the log-likelihood of the scored trials for someone who only lapses, as a baseline for models."""
    rows = np.flatnonzero(response.scored(trials))
    if response.is_timed:
        chances = time_facts(trials, rows, design)[:, _LAPSE_LIKELIHOOD]
    else:
        chances = 1 / trials.n_offered[rows]
    return float(np.log(chances).sum())


def write_leads(p: Params, values: Floats, offer: Offer, option: int, out: Floats) -> int:
    """Write into `out` how far each other offered option's utility exceeds that of `option`. Returns how many."""
    n = 0
    for k in range(len(values)):
        if offer.offered[k] and k != option:
            out[n] = utility_of(p, values, offer, k) - utility_of(p, values, offer, option)
            n += 1
    return n


def make_probabilities(log_density: Function) -> Function:
    """Return a step that writes each option's share of all answers, however late, by integrating `log_density`.

    That is a step with the arguments of `CustomResponse.log_density`.
    """

    def probabilities(
        state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats
    ) -> None:
        log_total = -np.inf
        for k in range(task.n_options):
            out[k] = -np.inf
            if offer.offered[k]:
                for time in _TIMES:
                    # The integral is over log time, so each density is multiplied by its time.
                    term = log_density(state, p, task, values, offer, k, time) + math.log(time)
                    out[k] = np.logaddexp(out[k], term)
            log_total = np.logaddexp(log_total, out[k])
        for k in range(task.n_options):
            out[k] = exp(out[k] - log_total)

    return probabilities


def _nondecision_parameter(design: Design) -> Parameter:
    """Return the parameter `nondecision`, in seconds, whose range ends no later than the deadline."""
    longest = min(_MAX_NONDECISION, design.deadline or math.inf)
    shrinkage = min(1.0, longest)  # under a deadline of less than a second, typical players are faster
    low, high = (shrinkage * seconds for seconds in _TYPICAL_NONDECISION)
    return Parameter("nondecision", 0, longest, typical=(low, high), limits=(0, 1e3))


def _facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    return np.hstack([choice_facts(trials, rows, design), time_facts(trials, rows, design)])


def _make_score(density: Function, survival: Function) -> Function:
    """Return a `Response.score` from a `Decision`'s density and survival."""

    def score(notes: Floats, facts: Floats, p: Params) -> float:
        """Return the trials' log-likelihood, in lanes.

        Likelihoods are multiplied, which lapses keep from underflowing. Without lapses, exponents are summed apart.
        """
        leads = local_array(MAX_OPTIONS, BLOCK_LANES)
        has_lapses = p.lapse > 0
        lapse = where(has_lapses, max(p.lapse, MIN_LAPSE), 0.0)
        product = 1.0  # the likelihood so far is product·2^bits·e^exponents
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
                factor, exponent = survival(leads, n, max(time, _MIN_TIME), p)
            else:
                factor, exponent = density(leads, n, max(time, _MIN_TIME), p)
                exponent = where(time > 0, exponent, -np.inf)
            exponents += where(has_lapses, 0.0, exponent)
            decided = max(factor, _MIN_FACTOR) * exp(where(has_lapses, max(exponent, _MIN_EXPONENT), 0.0))
            likelihood = (1 - lapse) * decided + lapse * trial[_LAPSE_LIKELIHOOD]
            product, power = split_power(product * likelihood)
            bits += power
        return math.log(product) + math.log(2) * bits + exponents

    return score


def _make_draw(draw_decision: Function) -> Function:
    """Return a `Response.draw` that either lapses, or adds the non-decision time to a `Decision`'s draw."""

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
            guess = on_offer[int(rng.random() * n_offered)]
            lapse_time = 1 / (1 - rng.random()) - 1  # the inverse of its distribution function, rt/(1 + rt)
            return guess, lapse_time
        leads = local_array(MAX_OPTIONS, NUMBER)
        n = write_leads(p, values, offer, on_offer[0], leads)
        winner, time = draw_decision(leads, n, p, rng)
        return on_offer[winner], p.nondecision + time

    return draw
