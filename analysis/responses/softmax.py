"""The softmax, with lapses and a bias to repeat. Over the M options on offer:

P(a) = lapse/M + (1 − lapse) · softmax(beta·V(a) + repetition·[a was the last choice])
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.data import design
from analysis.data.design import Design
from analysis.data.trials import Trials
from analysis.engine.compile import placeholder
from analysis.engine.lane_memory import load_lanes, local_array
from analysis.engine.lanes import exp, exp2_as_ratio, split_power, where
from analysis.engine.parameters import Interval, Parameter, Params
from analysis.engine.response import BLOCK_LANES, Offer, Response
from analysis.engine.toolkit import TaskView
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError

MAX_OPTIONS: int = placeholder("max_options")
OFFERS_VARY: bool = placeholder("offers_vary")

BETA = Parameter("beta", 0.01, 1000, log=True, typical=(4, 12), limits=(0, 1e9))
LAPSE = Parameter("lapse", 0, 1, typical=(0.01, 0.1))
REPETITION = Parameter("repetition", -5, 5, typical=(0, 1), limits=(-1000, 1000))
# Each with the value at which it has no effect, for a model whose `choice_rule` leaves it out.
_NEUTRAL = {BETA: 1.0, LAPSE: 0.0, REPETITION: 0.0}

# The facts of a trial. Each option but the chosen one then has two: its repeat, and whether it is on offer.
_CHOICE, _CHANCE, _FIRST_OTHER = range(3)

# Probabilities are multiplied, and one logarithm serves several trials. So that the product cannot underflow,
# log odds against the choice are capped. Beyond the cap the choice is a lapse, or else costs exactly the excess.
_TRIALS_PER_SPLIT = 8
_ROOM = _TRIALS_PER_SPLIT * design.MAX_OPTIONS
_MAX_BITS = 120.0  # log odds are in bits here, since a power of 2 is the quickest to compute
_LN2 = math.log(2)
_LEAST_LAPSE = 1e-24  # a smaller one, which the cap would blur, counts as none


def choice_rule(typical_beta: Interval) -> tuple[Parameter, ...]:
    """A model's `choice_rule`, with the range from which its simulated players' `beta` is drawn."""
    return replace(BETA, typical=typical_beta), LAPSE, REPETITION


def _parameters(stated: Sequence[Parameter] | None, design: Design) -> list[Parameter]:
    if stated is None:
        return list(_NEUTRAL)
    by_name = {p.name: p for p in stated}
    if not by_name.keys() <= {p.name for p in _NEUTRAL}:
        raise NeigError("choice_rule may hold only beta, lapse and repetition.")
    return [by_name.get(p.name, replace(p, fixed=value, absent=True)) for p, value in _NEUTRAL.items()]


def _facts(trials: Trials, rows: Ints) -> Floats:
    """An option's repeat is how far its being the last choice exceeds the chosen option's: 1, 0 or −1."""
    chosen = trials.choices[rows]
    last = trials.last_choices[rows]
    columns = [chosen, 1 / trials.n_offered[rows]]
    for k in range(trials.offered.shape[1] - 1):
        other = k + (k >= chosen)
        columns.append((other == last).astype(float) - (chosen == last))
        columns.append(trials.offered[rows, other])
    return np.column_stack(columns)


def _note(state: Any, p: Params, task: TaskView, values: Floats, facts: Floats, out: Floats) -> None:
    """Each other option's margin: how far its value exceeds the chosen one's."""
    if MAX_OPTIONS == 2:  # with no index that depends on the choice, the values stay in registers
        out[0] = (values[1] - values[0]) * (1 - 2 * facts[_CHOICE])
    else:
        chosen = int(facts[_CHOICE])
        for k in range(task.n_options - 1):
            out[k] = values[k + (k >= chosen)] - values[chosen]


def _score(notes: Floats, facts: Floats, p: Params) -> float:
    beta, repetition = p.beta * (1 / _LN2), p.repetition * (1 / _LN2)
    log_odds = local_array(_ROOM, BLOCK_LANES)
    product = 1.0
    bits = 0.0
    excess = 0.0
    # Two short loops run faster than one long one, whose many steps would each wait on the last.
    for first in range(0, len(facts), _TRIALS_PER_SPLIT):
        den = 1.0
        own_notes, own_facts = notes[first:], facts[first : first + _TRIALS_PER_SPLIT]
        for t in range(len(own_facts)):
            excess += _write_log_odds(own_notes[t], own_facts[t], beta, repetition, log_odds, t)
        for t in range(len(own_facts)):
            chance = own_facts[t, _CHANCE] if OFFERS_VARY else 1 / MAX_OPTIONS
            own, total = _softmax(log_odds, t, own_facts[t])
            product *= p.lapse * chance * total + (1 - p.lapse) * own
            den *= total
        product, power = split_power(product / den)
        bits += power
    return math.log(product) + _LN2 * (bits - where(p.lapse < _LEAST_LAPSE, excess, 0.0))


def _write_log_odds(
    margins: Floats, facts: Floats, beta: float, repetition: float, out: Floats, t: int
) -> float:
    """Write the other options' capped log odds against the choice. Returns what the cap took off them."""
    top = _MAX_BITS
    for k in range(MAX_OPTIONS - 1):
        if _is_on_offer(facts, k):
            top = max(_log_odds(margins, facts, beta, repetition, k), top)
    excess = top - _MAX_BITS
    for k in range(MAX_OPTIONS - 1):
        if _is_on_offer(facts, k):
            out[k * _TRIALS_PER_SPLIT + t] = max(
                _log_odds(margins, facts, beta, repetition, k) - excess, -_MAX_BITS
            )
    return excess


def _softmax(log_odds: Floats, t: int, facts: Floats) -> tuple[float, float]:
    """The choice's share, as a numerator and a denominator. The odds come as ratios too."""
    own = 1.0
    total = 1.0
    for k in range(MAX_OPTIONS - 1):
        if _is_on_offer(facts, k):
            numerator, denominator = exp2_as_ratio(log_odds[k * _TRIALS_PER_SPLIT + t])
            total = total * denominator + numerator * own
            own *= denominator
    return own, total


def _is_on_offer(facts: Floats, k: int) -> bool:
    return not OFFERS_VARY or bool(facts[_FIRST_OTHER + 2 * k + 1])


def _log_odds(margins: Floats, facts: Floats, beta: float, repetition: float, k: int) -> float:
    """Of the k-th of the other options, against the chosen one."""
    margin = load_lanes(margins[k], BLOCK_LANES)
    return float(beta * margin + repetition * facts[_FIRST_OTHER + 2 * k])


def _probabilities(state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats) -> None:
    top = -np.inf
    n_offered = 0
    for k in range(MAX_OPTIONS):
        out[k] = -np.inf
        if offer.offered[k]:
            out[k] = p.beta * values[k] + p.repetition * (k == offer.last_choice)
            n_offered += 1
        top = max(top, out[k])
    total = 0.0
    for k in range(MAX_OPTIONS):
        out[k] = exp(out[k] - top)
        total += out[k]
    for k in range(MAX_OPTIONS):
        out[k] = p.lapse / n_offered + (1 - p.lapse) * out[k] / total if offer.offered[k] else 0.0


SOFTMAX = Response(
    "softmax",
    "Choices followed a softmax (beta) over the options on offer, with a lapse rate and a bias "
    "to repeat the last choice, unless fixed.",
    _parameters,
    scored=lambda trials: trials.scored,
    facts=_facts,
    n_notes=lambda design: design.max_options - 1,
    note=_note,
    score=_score,
    probabilities=_probabilities,
    nuisances=tuple((p.name, _NEUTRAL[p]) for p in (LAPSE, REPETITION)),
)
