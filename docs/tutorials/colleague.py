"""Write the two files of the second tutorial: a simulated drug study, laid out as another lab might save it.

Each player learns two interleaved pairs by a delta rule, once on placebo and once on a drug. The drug raises their
learning rate from about 0.2 to about 0.4, and leaves their choice rule alone.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

N_PLAYERS = 24
TRIALS_PER_PAIR = 60
REVERSE_EVERY = 20  # trials of a pair
MEAN_POINTS = (60, 40)  # of the better and the worse symbol
SD_POINTS = 15
LEARNING_RATES = {"placebo": 0.2, "drug": 0.4}
MISS_RATE = 0.02


def play_visit(learning_rate: float, beta: float, rng: np.random.Generator) -> list[dict[str, object]]:
    """One visit's rows. Both pairs call their symbols 1 and 2, and a miss is written as -1."""
    values = {"fruit": np.full(2, 50.0), "tools": np.full(2, 50.0)}
    n_seen = dict.fromkeys(values, 0)
    first_best = {pair: rng.integers(2) for pair in values}
    rows = []
    for number, pair in enumerate(rng.permutation(list(values) * TRIALS_PER_PAIR), start=1):
        best = (first_best[pair] + n_seen[pair] // REVERSE_EVERY) % 2
        n_seen[pair] += 1
        row = {"trial": number, "material": pair, "good": best + 1, "picked": -1, "points": 0}
        if rng.random() > MISS_RATE:
            choice = int(rng.random() < expit(beta * (values[pair][1] - values[pair][0]) / 100))
            points = round(np.clip(rng.normal(MEAN_POINTS[int(choice != best)], SD_POINTS), 0, 100))
            values[pair][choice] += learning_rate * (points - values[pair][choice])
            row |= {"picked": choice + 1, "points": points}
        rows.append(row)
    return rows


def main() -> None:
    rng = np.random.default_rng(2027)
    trials = []
    key = []
    for player in range(N_PLAYERS):
        subject = f"s{player + 1:02}"
        beta = rng.uniform(8, 16)
        quickness = rng.normal(0, 0.4)  # the player's own shift of both rates, in log odds
        order = ["placebo", "drug"] if player % 2 else ["drug", "placebo"]
        for visit, treatment in enumerate(order, start=1):
            learning_rate = expit(logit(LEARNING_RATES[treatment]) + quickness + rng.normal(0, 0.2))
            trials += [
                {"subject": subject, "visit": visit} | row for row in play_visit(learning_rate, beta, rng)
            ]
            key.append({"participant": subject, "session": visit, "treatment": treatment})
    pd.DataFrame(trials).to_csv("simulated_trials.csv", sep=";", index=False)
    pd.DataFrame(key).to_csv("simulated_key.csv", index=False)


if __name__ == "__main__":
    main()
