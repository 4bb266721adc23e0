"""A softmax of probability × stake (Behrens et al. 2007), for tables with the columns stake_A and stake_B.

neig fit choices.csv --rewards 0:1 --models rl_mid,nrl --response docs/examples/stakes.py --out results
"""

import math

import neig

LARGEST_STAKE = 100


def probabilities(state, p, task, values, offer, out):
    total = 0.0
    for k in range(task.n_options):
        if offer.offered[k]:
            stake = offer.columns[0, k] / LARGEST_STAKE
            out[k] = math.exp(p.beta * values[k] * stake)
            total += out[k]
    for k in range(task.n_options):
        out[k] /= total


BETA = neig.Parameter("beta", 0.1, 100, log=True, typical=(5, 15))
RESPONSE = neig.Response("expected_value", [BETA], probabilities, columns=("stake",), jumps=False)
