"""Simulated players of four interleaved, stationary pairs with binary rewards, written apart from the product."""

import numpy as np
import pandas as pd
from scipy.special import expit

CHANCES = np.array([[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]])  # as in Lefebvre et al. (2017)
HABITS = ("liking", "shared liking", "repeating", "alternating")


def habit_players(kind, count, seed, n_trials=96, rates=None, start=0.5):
    """`kind` is "learners", one of the `HABITS` of players who ignore the rewards, or "mixed" for any of those."""
    rng = np.random.default_rng([seed, *map(ord, kind)])
    rows = []
    for person in range(count):
        own = rng.choice(HABITS) if kind == "mixed" else kind
        beta = rng.uniform(3, 10) if own == "learners" else 0
        rate_up, rate_down = rates or [rng.uniform(0.1, 0.5)] * 2
        likings = rng.normal(0, 1.5, 4) if own == "liking" else np.zeros(4)
        if own == "shared liking":  # for the better option, where there is one
            likings = np.array([1, -1, 1, 1]) * rng.uniform(0.5, 1.5)
        repetition = {"repeating": rng.uniform(0.5, 3), "alternating": rng.uniform(-2, -0.5)}.get(own, 0)
        values = np.full((4, 2), start)
        last = np.zeros(4)
        for pair in rng.permutation(np.arange(n_trials) % 4):
            log_odds = beta * (values[pair, 1] - values[pair, 0]) + likings[pair] + repetition * last[pair]
            choice = int(rng.random() < expit(log_odds))
            reward = int(rng.random() < CHANCES[pair, choice])
            error = reward - values[pair, choice]
            values[pair, choice] += (rate_up if error > 0 else rate_down) * error
            last[pair] = 2 * choice - 1
            rows.append((f"s{person:02}", pair + 1, choice + 1, reward))
    return pd.DataFrame(rows, columns=["participant", "set", "choice", "reward"])
