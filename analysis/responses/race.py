"""A race among the options on offer (after Miletić et al. 2021).

Each has an accumulator with unit noise, the bound a = `threshold`, and the drift urgency + (u − mean u)/a, which may
be negative. The first to reach its bound is chosen.
"""

import math
from typing import Any

import numpy as np

from analysis.engine.parameters import Parameter, Params
from analysis.engine.response import Offer
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import MAX_OPTIONS, NUMBER, local_array
from analysis.responses.accumulator import Scaled, draw_passage, passage_density, passage_survival
from analysis.responses.timed import Decision, make_probabilities, timed_response, write_leads
from analysis.responses.utility import mix_in_lapses
from neig_common.arrays import Floats

URGENCY = Parameter("urgency", 0, 10, typical=(1.5, 3.5), limits=(0, 1e3))


def _first_drift(leads: Floats, n: int, p: Params) -> float:
    """Return the first option's drift. Each other option's exceeds it by that option's lead over the threshold."""
    total = 0.0
    for k in range(n):
        total += leads[k]
    return float(p.urgency - total * (1 / (n + 1)) * (1 / p.threshold))


def _density(leads: Floats, n: int, time: float, p: Params) -> Scaled:
    """Return the density of the first option winning after `time` seconds. See `Decision`."""
    drift = _first_drift(leads, n, p)
    return _times_rivals_survival(passage_density(p.threshold, drift, time), drift, leads, n, time, p)


def _survival(leads: Floats, n: int, time: float, p: Params) -> Scaled:
    """Return the probability that no accumulator has finished after `time` seconds."""
    drift = _first_drift(leads, n, p)
    return _times_rivals_survival(passage_survival(p.threshold, drift, time), drift, leads, n, time, p)


def _times_rivals_survival(
    first: Scaled, drift: float, leads: Floats, n: int, time: float, p: Params
) -> Scaled:
    """Multiply `first` by the probability that no other option has finished. `drift` is the first option's."""
    factor, exponent = first
    for k in range(n):
        rival_drift = drift + leads[k] * (1 / p.threshold)
        rival_factor, rival_exponent = passage_survival(p.threshold, rival_drift, time)
        factor *= rival_factor
        exponent += rival_exponent
    return factor, exponent


def _draw(leads: Floats, n: int, p: Params, rng: np.random.Generator) -> tuple[int, float]:
    """Draw a race, and return its winner (0 for the first option) and the seconds that it took."""
    drift = _first_drift(leads, n, p)
    winner = 0
    earliest = draw_passage(p.threshold, drift, rng)
    for k in range(n):
        time = draw_passage(p.threshold, drift + leads[k] / p.threshold, rng)
        if time < earliest:
            winner = k + 1
            earliest = time
    return winner, earliest


def _log_density(
    state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, choice: int, time: float
) -> float:
    """Return the log density of `choice` winning after `time` seconds, without lapses or non-decision time."""
    leads = local_array(MAX_OPTIONS, NUMBER)
    n = write_leads(p, values, offer, choice, leads)
    factor, exponent = _density(leads, n, time, p)
    return math.log(factor) + exponent if factor > 0 else -math.inf


_shares_of_wins = make_probabilities(_log_density)


def _probabilities(state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats) -> None:
    _shares_of_wins(state, p, task, values, offer, out)
    mix_in_lapses(p, offer, out)


RACE = timed_response(
    "race",
    "Choices and reaction times followed a race of accumulators with unit noise, each with a drift of urgency plus "
    "its utility above the mean over the threshold (after Miletić et al. 2021).",
    Decision(_density, _survival, _draw, (URGENCY,)),
    _probabilities,
)
