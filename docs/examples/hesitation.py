"""A response with times: a softmax, and a log-normal time that shortens as two options' values move apart.

neig fit data --models rl_mid,nrl --response docs/examples/hesitation.py --out results
"""

import math

import neig
from neig.steps import sigmoid


def chance_of(p, values, choice):
    return sigmoid(p.beta * (values[choice] - values[1 - choice]))


def mean_log_time(p, values):
    return math.log(p.tied_time) - p.speeding * abs(values[0] - values[1])


def log_density(state, p, task, values, offer, choice, rt):
    z = (math.log(rt) - mean_log_time(p, values)) / p.time_sd
    return math.log(chance_of(p, values, choice) / (rt * p.time_sd * math.sqrt(2 * math.pi))) - z * z / 2


def draw(state, p, task, values, offer, rng):
    choice = 0 if rng.random() < chance_of(p, values, 0) else 1
    return choice, math.exp(mean_log_time(p, values) + p.time_sd * rng.standard_normal())


def needs_two_options(design):
    return None if design.max_options == 2 else "it compares two options"


PARAMETERS = [
    neig.Parameter("beta", 0.1, 100, log=True, typical=(4, 12)),
    neig.Parameter("tied_time", 0.1, 10, log=True, typical=(0.6, 1)),
    neig.Parameter("speeding", -5, 5, typical=(0, 1)),
    neig.Parameter("time_sd", 0.05, 2, log=True, typical=(0.2, 0.5)),
]
RESPONSE = neig.Response(
    "hesitation", PARAMETERS, log_density=log_density, draw=draw, why_not=needs_two_options, jumps=False
)
