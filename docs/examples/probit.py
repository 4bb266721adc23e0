"""Gershman's (2018) probit of value and uncertainty, for the built-in Kalman filter.

neig fit data --models kalman --set bonus=0 --response docs/examples/probit.py --out results
"""

import math

import neig
from neig.steps import normal_cdf


def probabilities(state, p, task, values, offer, out):
    _, variances = state
    lead = values[0] - values[1]
    relative_uncertainty = math.sqrt(variances[0]) - math.sqrt(variances[1])
    total_uncertainty = math.sqrt(variances[0] + variances[1])
    drive = p.w_value * lead + p.w_directed * relative_uncertainty + p.w_random * lead / total_uncertainty
    out[0] = p.lapse / 2 + (1 - p.lapse) * normal_cdf(drive)
    out[1] = 1 - out[0]


def needs_two_options(design):
    return None if design.max_options == 2 else "it compares two options"


PARAMETERS = [
    neig.Parameter("w_value", -20, 20, typical=(1, 4)),
    neig.Parameter("w_directed", -5, 5, typical=(0, 0.8)),
    neig.Parameter("w_random", -20, 20, typical=(1, 4)),
    neig.Parameter("lapse", 0, 1, typical=(0.01, 0.1)),
]
RESPONSE = neig.Response("probit", PARAMETERS, probabilities, why_not=needs_two_options, jumps=False)
