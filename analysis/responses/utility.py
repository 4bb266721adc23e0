"""The utility from which every built-in response starts:

u(k) = beta·V(k) + repetition·[k was the last choice] + Σ bias_NAME·x_NAME(k)

Only differences matter, so a trial is scored from each other option's *lead*: how far its utility exceeds that of the
chosen one. On a missed trial, the first option on offer stands in for the choice. An option's *margin* is the same
difference in value alone, which is all that the learner's pass has to note.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.data.design import Design
from analysis.data.trials import Trials
from analysis.engine.compile import placeholder
from analysis.engine.lane_memory import load_lanes
from analysis.engine.parameters import Interval, Parameter, Params
from analysis.engine.response import BLOCK_LANES, Offer
from analysis.engine.toolkit import TaskView
from analysis.engine.trial_steps import MAX_OPTIONS
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError

OFFERS_VARY: bool = placeholder("offers_vary")
N_BIASES: int = placeholder("n_biases")

BETA = Parameter("beta", 0.01, 1000, log=True, typical=(4, 12), limits=(0, 1e9))
LAPSE = Parameter("lapse", 0, 1, typical=(0.01, 0.1))
REPETITION = Parameter("repetition", -5, 5, typical=(0, 1), limits=(-1000, 1000))
_BIAS = Parameter("bias", -20, 20, typical=(-1, 1), limits=(-1000, 1000))
# Each with the value at which it has no effect, for a model whose `choice_rule` leaves it out.
NEUTRAL = {BETA: 1.0, LAPSE: 0.0, REPETITION: 0.0}
MIN_LAPSE = 1e-24  # products of probabilities cannot tell a smaller one from it

# The facts of a trial begin with the choice, and with 1 over the number of options on offer.
CHOICE, CHANCE, _FIRST_OTHER = range(3)
# Each option but the chosen one then has these, where a repeat and a bias are measured from the chosen one's.
_REPEAT, _IS_ON_OFFER, _FIRST_BIAS = range(3)


def choice_rule(typical_beta: Interval) -> tuple[Parameter, ...]:
    """Return the usual choice parameters with another typical `beta`, for a `Model`'s `choice_rule`.

    Parameters
    ----------
    typical_beta : (float, float)
        The range from which simulated players' `beta` is drawn. The range that is searched stays as it is.

    Returns
    -------
    tuple of Parameter
        `beta`, `lapse` and `repetition`.
    """
    return replace(BETA, typical=typical_beta), LAPSE, REPETITION


def utility_parameters(stated: Sequence[Parameter] | None, design: Design) -> list[Parameter]:
    """Return `beta`, `lapse` and `repetition`, and then any biases of the design.

    `stated` is a model's `choice_rule`, or None for all three as usual. One that it leaves out is absent, and fixed
    at its `NEUTRAL` value.
    """
    by_name = {p.name: p for p in (NEUTRAL if stated is None else stated)}
    if not by_name.keys() <= {p.name for p in NEUTRAL}:
        raise NeigError("choice_rule may hold only beta, lapse and repetition.")
    parameters = [by_name.get(p.name, replace(p, fixed=value, absent=True)) for p, value in NEUTRAL.items()]
    if labels := tuple(bias.label for bias in design.biases):
        parameters.append(replace(_BIAS, count=len(labels), labels=labels))
    return parameters


def bias_columns(design: Design) -> list[str]:
    """Return the names in `Trials.by_option` of the design's biases."""
    return [bias.parameter for bias in design.biases]


def choice_facts(trials: Trials, rows: Ints, design: Design) -> Floats:
    """Return the facts about the choices of the trials at `rows`, with shape (row, fact).

    CHOICE and CHANCE come first. Each other option then has its difference from the chosen one in being the last
    choice, whether it is on offer, and its difference in each bias.
    """
    chosen = np.where(trials.answered, trials.choices, trials.offered.argmax(axis=1))[rows]
    last = trials.last_choices[rows]
    biases = [trials.by_option[name] for name in bias_columns(design)]
    columns = [chosen, 1 / trials.n_offered[rows]]
    for k in range(trials.offered.shape[1] - 1):
        other = k + (k >= chosen)  # the k-th option, passing over the chosen one
        columns.append((other == last).astype(float) - (chosen == last))
        columns.append(trials.offered[rows, other])
        columns += [x[rows, other] - x[rows, chosen] for x in biases]
    return np.column_stack(columns)


def count_margins(design: Design) -> int:
    """Return how many numbers `note_margins` has room for: one for each option but the chosen one."""
    return design.width - 1


def note_margins(
    state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, facts: Floats, out: Floats
) -> None:
    """Write into `out` how far each other option's value exceeds the chosen one's. It is a `Response.note`."""
    if MAX_OPTIONS == 2:  # with no index that depends on the choice, the values stay in registers
        out[0] = (values[1] - values[0]) * (1 - 2 * facts[CHOICE])
    else:
        chosen = int(facts[CHOICE])
        for k in range(task.n_options - 1):
            out[k] = values[k + (k >= chosen)] - values[chosen]


def is_on_offer(facts: Floats, k: int) -> bool:
    """Return whether the k-th of the unchosen options is on offer, from one trial's facts."""
    return not OFFERS_VARY or bool(facts[_first_fact_of(k) + _IS_ON_OFFER])


def lead_of(margins: Floats, facts: Floats, p: Params, k: int, scale: float) -> float:
    """Return the lead of the k-th of the unchosen options, times `scale`, in lanes.

    `margins` are one trial's notes, with shape (unchosen option, lane), and `facts` are its facts.
    """
    first = _first_fact_of(k)
    margin = load_lanes(margins[k], BLOCK_LANES)
    lead: float = (p.beta * scale) * margin + (p.repetition * scale) * facts[first + _REPEAT]
    if N_BIASES > 0:
        for j in range(N_BIASES):
            lead += (p.bias[j] * scale) * facts[first + _FIRST_BIAS + j]
    return lead


def utility_of(p: Params, values: Floats, offer: Offer, k: int) -> float:
    """Return the utility of option k, from the learner's values and the trial's offer."""
    utility: float = p.beta * values[k] + p.repetition * (k == offer.last_choice)
    if N_BIASES > 0:
        for j in range(N_BIASES):
            utility += p.bias[j] * offer.columns[j, k]
    return utility


def mix_in_lapses(p: Params, offer: Offer, weights: Floats) -> None:
    """Turn each option's weight into its probability, in place. A lapse picks evenly among those on offer."""
    total = 0.0
    n_offered = 0
    for k in range(len(weights)):
        if offer.offered[k]:
            total += weights[k]
            n_offered += 1
    for k in range(len(weights)):
        if offer.offered[k]:
            weights[k] = p.lapse / n_offered + (1 - p.lapse) * weights[k] / total
        else:
            weights[k] = 0.0


def _first_fact_of(k: int) -> int:
    """Return where the facts of the k-th of the unchosen options begin."""
    return _FIRST_OTHER + (_FIRST_BIAS + N_BIASES) * k
