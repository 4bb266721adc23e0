"""Drift diffusion between two options (Ratcliff 1978; with learning, Pedersen et al. 2017).

The noise is 1, the bounds lie a = `threshold` apart, the start is midway, and the drift toward an option is d/a,
where d is how far its utility exceeds the other's. So the choices alone follow the softmax. In the time s = t/a²,
choosing that option has the density exp(d/2 − d²s/2)·h(s), and h has two series (Navarro and Fuss 2009):

    early:  h = exp(−1/(8s))/√(8πs³) · (1 − 3q + 5q³ − …),  q = exp(−1/s)
    late:   h = π·exp(−π²s/2)        · (1 − 3q + 5q³ − …),  q = exp(−4π²s)

They change over where the two q are equal. The terms left out are then under 10⁻¹⁵.
"""

import math

import numpy as np

from analysis.data.design import Design
from analysis.engine.lanes import any_lane, exp, where
from analysis.engine.numerics import NORMAL_PEAK, mills_ratio, sigmoid
from analysis.engine.parameters import Params
from analysis.responses.accumulator import Scaled, draw_passage, passage_density
from analysis.responses.softmax import SOFTMAX
from analysis.responses.timed import Decision, timed_response
from neig_common.arguments import argument
from neig_common.arrays import Floats

_CHANGEOVER = 1 / (2 * math.pi)  # the s below which the early series is used
_PI_SQUARED = math.pi**2
_MIN_LOG_Q = -40.0  # a smaller q changes no digit, and its cube is slow on some processors


def _density(leads: Floats, n: int, time: float, p: Params) -> Scaled:
    """Return the density of choosing the first option after deciding for `time` seconds. See `Decision`."""
    per_second = 1 / (p.threshold * p.threshold)
    factor, exponent = _standard_density(-leads[0], time * per_second)
    return factor * per_second, exponent


def _standard_density(d: float, s: float) -> Scaled:
    """Return the density, in the scaled time s, of choosing the option whose utility is higher by d."""
    inverse = 1 / s
    is_early = s < _CHANGEOVER
    q = exp(max(where(is_early, -inverse, -4 * _PI_SQUARED * s), _MIN_LOG_Q))
    scale = where(is_early, 0.5 * NORMAL_PEAK * inverse * math.sqrt(inverse), math.pi)
    exponent = 0.5 * d * (1 - d * s) - where(is_early, 0.125 * inverse, 0.5 * _PI_SQUARED * s)
    return scale * (1 - q * (3 - 5 * q * q)), exponent


def _survival(leads: Floats, n: int, time: float, p: Params) -> Scaled:
    """Return the probability of no decision after `time` seconds.

    It is the sum of both options' densities, integrated term by term from that time on.
    """
    d = abs(leads[0])
    s = time / (p.threshold * p.threshold)
    factor, exponent = _late_survival(d, s)
    is_early = s < _CHANGEOVER
    if any_lane(is_early):
        early_factor, early_exponent = _early_survival(d, s)
        factor = where(is_early, early_factor, factor)
        exponent = where(is_early, early_exponent, exponent)
    return factor, exponent


def _late_survival(d: float, s: float) -> Scaled:
    """Return the probability of no decision by the scaled time s, from the late series. It needs d ≥ 0."""
    q = exp(max(-4 * _PI_SQUARED * s, _MIN_LOG_Q))
    square = d * d
    first_term = 1 / (square + _PI_SQUARED)
    later_terms = 3 / (square + 9 * _PI_SQUARED) - 5 * q * q / (square + 25 * _PI_SQUARED)
    series = first_term - q * later_terms
    return 2 * math.pi * (1 + exp(-d)) * series, 0.5 * (d - (square + _PI_SQUARED) * s)


def _early_survival(d: float, s: float) -> Scaled:
    """Return the probability of no decision by the scaled time s, from the early series. It needs d ≥ 0.

    Term j is the survival of a lone accumulator with the bound j + ½, in the form that `passage_survival` explains.
    The whole parts of the bounds that the mean path has yet to pass sum to (−e^−d)^j, where j is the first of them.
    """
    path = d * s
    per_sd = 1 / math.sqrt(s)
    q = exp(max(-1 / s, _MIN_LOG_Q))
    series = _tails(path, 0.5, per_sd) - q * (_tails(path, 1.5, per_sd) - q * q * _tails(path, 2.5, per_sd))
    tails_exponent = -0.5 * ((path - 0.5) * per_sd) * ((path - 0.5) * per_sd)
    exponent = where(path < 0.5, 0.0, tails_exponent)
    n_passed = where(path < 0.5, 0.0, where(path < 1.5, 1.0, 2.0))
    whole = exp(-n_passed * d - exponent)
    whole = where(path < 2.5, where(n_passed == 1, -whole, whole), 0.0)
    return whole + NORMAL_PEAK * (1 + exp(-d)) * series * exp(tails_exponent - exponent), exponent


def _tails(path: float, bound: float, per_sd: float) -> float:
    """Return the difference of Mills ratios in `passage_survival`, where the mean path has reached `path`."""
    return mills_ratio((path - bound) * per_sd) - mills_ratio((path + bound) * per_sd)


def _draw(leads: Floats, n: int, p: Params, rng: np.random.Generator) -> tuple[int, float]:
    """Draw an option, 0 or 1, and the seconds that the decision takes, by rejection sampling.

    From a start midway, the time does not depend on the choice. It is drawn as if there were only the bound that the
    drift favours, and kept with the chance that the other was not met first. At least half are kept.
    """
    d = abs(leads[0])
    while True:
        s = draw_passage(0.5, d, rng)
        factor, exponent = _standard_density(d, s)
        lone_factor, lone_exponent = passage_density(0.5, d, s)
        is_rejected = rng.random() * lone_factor > factor * exp(exponent - lone_exponent)
        if not is_rejected:  # so that NaN ends the loop too
            option = int(rng.random() < sigmoid(leads[0]))
            return option, s * p.threshold**2


def _needs_two_on_offer(design: Design) -> str | None:
    if design.most_offered == 2:
        return None
    return (
        f"it decides between two options, and some trials offer {design.most_offered}. Use "
        f"{argument(response='race')}"
    )


DIFFUSION = timed_response(
    "diffusion",
    "Choices and reaction times followed a drift diffusion with unit noise, bounds a threshold apart and a start "
    "midway, whose drift was the difference in utility over the threshold (Pedersen et al. 2017).",
    Decision(_density, _survival, _draw),
    SOFTMAX.probabilities,
    _needs_two_on_offer,
)
