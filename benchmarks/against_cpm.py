"""`search` against cpm-toolbox's fastest route: SessionWrapper, a numba likelihood and L-BFGS-B.

cpm-toolbox is under the AGPL, so it is no dependency of ours. Install it for this run alone:

    uv run --with cpm-toolbox python benchmarks/against_cpm.py

The target is 10 times its speed.
"""

import math
import time
import warnings

import numba
import numpy as np
import pandas as pd
from cpm.generators import Parameters, SessionWrapper, Value
from cpm.optimisation import FminBound

from analysis.data.trials import Trials
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.fitting.search.restarts import search
from analysis.models.selection import select_model
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort
from schedules.files.task_file import load_task

N_PLAYERS = 40
MAX_STARTS = 16
RELIABLE = 0.1  # nats from the best that either tool found


@numba.njit
def rl_likelihood(unit: np.ndarray, choices: np.ndarray, rewards: np.ndarray) -> float:
    """`rl` with two options, as a user of cpm would write it. Each parameter is a share of its range."""
    beta = 0.01 * 1e5 ** unit[0]
    lapse = unit[1]
    repetition = 10 * unit[2] - 5
    values = np.zeros(2)
    last = -1
    total = 0.0
    for choice, reward in zip(choices, rewards):  # noqa: B905  (numba has no `strict`)
        repeats = (last == choice) - (last == 1 - choice)
        log_odds = beta * (values[choice] - values[1 - choice]) + repetition * repeats
        total += math.log(lapse / 2 + (1 - lapse) / (1 + math.exp(min(-log_odds, 700))))
        values[choice] += unit[3] * (reward - values[choice])
        last = choice
    return total


def cpm_starts(learner: Learner, trials: Trials) -> tuple[np.ndarray, float]:
    """Each random start's maximum, and the seconds that one takes."""
    names = learner.space.free_names
    parameters = Parameters(**{name: Value(value=0.5, lower=0, upper=1, prior="uniform") for name in names})
    arrays = (trials.choices, trials.rewards / learner.design.rewards.span)
    point = np.array([0.6, 0.1, 0.55, 0.3])
    assert (
        abs(rl_likelihood(point, *arrays) - Likelihood(learner, trials)(learner.space.from_unit(point)))
        < 1e-8
    )

    def model(parameters, data):
        unit = np.array([getattr(parameters, name).value for name in names], dtype=float)
        return {"dependent": np.array([rl_likelihood(unit, *arrays)])}

    data = pd.DataFrame({"participant": [1], "observed": [0.0]})
    reached = []

    def loss(predicted, observed, **_):
        reached.append(float(predicted[0, 0]))
        return -reached[-1]

    def optimise(starts: int) -> None:
        wrapper = SessionWrapper(model=model, data=data, parameters=parameters)
        settings = {"number_of_starts": starts, "hessian": "finite_differences", "approx_grad": True}
        FminBound(wrapper, data.groupby("participant"), minimisation=loss, **settings).optimise(display=False)

    # Timed with several starts in one call, as a user would ask for them, so that its set-up is shared.
    start = time.process_time()
    optimise(8)
    seconds, maxima = (time.process_time() - start) / 8, []
    for _ in range(MAX_STARTS):
        reached.clear()
        optimise(1)
        maxima.append(max(reached))
    return np.array(maxima), seconds


def main() -> None:
    warnings.simplefilter("ignore")
    np.random.seed(0)  # cpm draws its starts from the global generator
    blank = blank_cohort(load_task("continuous"), N_PLAYERS, seed=0)
    rl = select_model(blank.design, "rl")
    players = [player.trials for player in PlayerSource().players(rl, blank, seed=0)]
    search(Likelihood(rl.learner, players[0]), np.random.default_rng(0))  # compile
    for length in (936, 160):
        print(f"{length} trials:")
        race(rl.learner, [trials.first(length) for trials in players])


def race(learner: Learner, cohort: list[Trials]) -> None:
    start = time.process_time()
    ours = np.array(
        [search(Likelihood(learner, own), np.random.default_rng(0)).log_likelihood for own in cohort]
    )
    our_seconds = (time.process_time() - start) / len(cohort)
    theirs, their_seconds = map(np.array, zip(*(cpm_starts(learner, own) for own in cohort), strict=True))

    best = np.maximum(ours, theirs.max(axis=1))
    hit_rates = (theirs >= best[:, None] - RELIABLE).mean(axis=1)
    print(
        f"  search: {np.mean(ours >= best - RELIABLE):.1%} within {RELIABLE} nat, in {our_seconds * 1e3:.1f} ms"
    )
    for n_starts in range(1, 9):
        reliability = np.mean(1 - (1 - hit_rates) ** n_starts)
        ratio = n_starts * their_seconds.mean() / our_seconds
        print(f"  cpm, {n_starts} starts: {reliability:.1%} in {ratio:.1f}× our time")


if __name__ == "__main__":
    main()
