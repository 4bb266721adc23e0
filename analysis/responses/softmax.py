"""The softmax, with lapses. Over the M options on offer, with utilities u:

P(k) = lapse/M + (1 − lapse) · softmax(u)
"""

import math
from typing import Any

import numpy as np

from analysis.data import design
from analysis.engine.lane_memory import local_array
from analysis.engine.lanes import exp, exp2_as_ratio, split_power, where
from analysis.engine.parameters import Params
from analysis.engine.response import BLOCK_LANES, Offer, Response
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import MAX_OPTIONS
from analysis.responses.utility import (
    CHANCE,
    LAPSE,
    MIN_LAPSE,
    NEUTRAL,
    OFFERS_VARY,
    REPETITION,
    bias_columns,
    choice_facts,
    count_margins,
    is_on_offer,
    lead_of,
    mix_in_lapses,
    note_margins,
    utility_of,
    utility_parameters,
)
from neig_common.arrays import Floats

# Probabilities are multiplied, and one logarithm serves several trials. So that the product cannot underflow,
# log odds against the choice are capped. Beyond the cap the choice is a lapse, or else costs exactly the excess.
_BATCH_SIZE = 8  # trials whose probabilities are multiplied before the product is rescaled
_LOG_ODDS_LENGTH = _BATCH_SIZE * design.MAX_OPTIONS
# Log odds are in bits here, since a power of 2 is the quickest to compute. A batch at the cap has 960 of them, and
# a double reaches down to 2⁻¹⁰²².
_MAX_BITS = 120.0
_LN2 = math.log(2)


def _score(notes: Floats, facts: Floats, p: Params) -> float:
    """Return the log-likelihood of the trials' choices, in lanes. See `Response`."""
    log_odds = local_array(_LOG_ODDS_LENGTH, BLOCK_LANES)
    product = 1.0  # the likelihood so far is product·2^bits
    bits = 0.0
    excess = 0.0
    # Two short loops run faster than one long one, whose many steps would each wait on the last.
    for first in range(0, len(facts), _BATCH_SIZE):
        denominators = 1.0
        batch_notes = notes[first:]
        batch_facts = facts[first : first + _BATCH_SIZE]
        for t in range(len(batch_facts)):
            excess += _write_log_odds(batch_notes[t], batch_facts[t], p, log_odds, t)
        for t in range(len(batch_facts)):
            chance = batch_facts[t, CHANCE] if OFFERS_VARY else 1 / MAX_OPTIONS
            chosen, total = _softmax(log_odds, t, batch_facts[t])
            product *= p.lapse * chance * total + (1 - p.lapse) * chosen
            denominators *= total
        product, power = split_power(product / denominators)
        bits += power
    return math.log(product) + _LN2 * (bits - where(p.lapse < MIN_LAPSE, excess, 0.0))


def _write_log_odds(margins: Floats, facts: Floats, p: Params, out: Floats, t: int) -> float:
    """Write the other options' capped log odds against the choice on trial t of a batch, in bits.

    `out` is flat, with a run of `_BATCH_SIZE` for each other option. Returns what the cap took off them.
    """
    top = _MAX_BITS
    for k in range(MAX_OPTIONS - 1):
        if is_on_offer(facts, k):
            top = max(lead_of(margins, facts, p, k, 1 / _LN2), top)
    excess = top - _MAX_BITS
    for k in range(MAX_OPTIONS - 1):
        if is_on_offer(facts, k):
            out[k * _BATCH_SIZE + t] = max(lead_of(margins, facts, p, k, 1 / _LN2) - excess, -_MAX_BITS)
    return excess


def _softmax(log_odds: Floats, t: int, facts: Floats) -> tuple[float, float]:
    """Return the softmax of the choice on trial t of a batch, as a numerator and a denominator.

    The odds come as ratios too, so nothing is divided.
    """
    chosen = 1.0
    total = 1.0
    for k in range(MAX_OPTIONS - 1):
        if is_on_offer(facts, k):
            numerator, denominator = exp2_as_ratio(log_odds[k * _BATCH_SIZE + t])
            total = total * denominator + numerator * chosen
            chosen *= denominator
    return chosen, total


def _probabilities(state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats) -> None:
    """Write each option's probability of being chosen into `out`, lapses included."""
    top = -np.inf
    for k in range(task.n_options):
        out[k] = utility_of(p, values, offer, k) if offer.offered[k] else -np.inf
        top = max(top, out[k])
    for k in range(task.n_options):
        out[k] = exp(out[k] - top)
    mix_in_lapses(p, offer, out)


SOFTMAX = Response(
    "softmax",
    "Choices followed a softmax (beta) over the options on offer, with a lapse rate and a bias "
    "to repeat the last choice, unless fixed.",
    utility_parameters,
    columns=bias_columns,
    facts=choice_facts,
    n_notes=count_margins,
    note=note_margins,
    score=_score,
    probabilities=_probabilities,
    nuisances=tuple((p.name, NEUTRAL[p]) for p in (LAPSE, REPETITION)),
)
