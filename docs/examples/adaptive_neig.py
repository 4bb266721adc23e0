"""NEIG with a volatility that adapts: it rises after rewards that overturn the belief, and falls otherwise."""

import numpy as np

import neig
from neig.steps import TIE, observation_noise, start_neig, update_neig, volatility, volatility_step, where


def parameters(design):
    adaptation = neig.Parameter("adaptation", 0, 1, typical=(0.1, 0.5))  # at 0 this is plain NEIG
    return [volatility(design), observation_noise(design), adaptation]


def start(p, task):
    return start_neig(p, task), np.array([p.volatility])


def values(state, p, task, out):
    tables, _ = state
    for k in range(task.n_options):
        out[k] = tables.belief[k]


def learn(state, p, task, choice, reward):
    tables, current = state
    exploits = tables.belief[choice] > 0.5 + TIE
    informational_value, _, _ = update_neig(tables, task, choice, reward, exploits)
    overturned = exploits != (tables.belief[choice] > 0.5 + TIE)
    target = where(overturned, 1 - 1 / task.n_options, 0.0)
    current[0] += p.adaptation * (target - current[0])
    return informational_value, current[0]


def drift(state, p, task):
    tables, current = state
    volatility_step(tables.belief, task.n_options, current[0])


MODEL = neig.Model(
    "adaptive_neig",
    parameters,
    start,
    values,
    learn,
    drift,
    outputs=("informational_value", "current_volatility"),
    description="NEIG with a volatility that adapts",
    family="ordinal",
)
