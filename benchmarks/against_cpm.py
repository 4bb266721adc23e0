"""`search` against cpm-toolbox's fastest route: SessionWrapper, a numba likelihood and L-BFGS-B.

cpm-toolbox is under the AGPL, so it is no dependency of ours. Install it for this run alone:

    uv run --with cpm-toolbox python benchmarks/against_cpm.py
"""

import time
import warnings

import numpy as np
import pandas as pd
from cpm.generators import Parameters, SessionWrapper, Value
from cpm.optimisation import FminBound

from analysis.engine.likelihood import Likelihood
from analysis.fitting.search.restarts import search
from analysis.models.selection import select_model
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import blank_cohort
from schedules.task_file import load_task

N_PLAYERS = 20
MAX_STARTS = {"rl": 16, "neig": 32}
RELIABLE = 0.1  # nats from the best that either tool found


def cpm_starts(likelihood: Likelihood, n_starts: int) -> tuple[np.ndarray, float]:
    """Each random start's maximum, and the seconds that one takes. It gets our own compiled likelihood."""
    space = likelihood.learner.space
    names = space.free_names
    parameters = Parameters(**{name: Value(value=0.5, lower=0, upper=1, prior="uniform") for name in names})

    def model(parameters, data):
        unit = np.array([getattr(parameters, name).value for name in names], dtype=float)
        return {"dependent": np.array([likelihood(space.from_unit(unit))])}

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
    for _ in range(n_starts):
        reached.clear()
        optimise(1)
        maxima.append(max(reached))
    return np.array(maxima), seconds


def main() -> None:
    warnings.simplefilter("ignore")
    np.random.seed(0)  # cpm draws its starts from the global generator
    blank = blank_cohort(load_task("continuous"), N_PLAYERS, seed=0)
    for name, max_starts in MAX_STARTS.items():
        candidate = select_model(blank.design, name)
        ours, our_seconds, theirs, their_seconds = [], [], [], []
        for player in PlayerSource().players(candidate, blank, seed=0):
            # Compile.
            search(Likelihood(candidate.learner, player.trials.first(20)), np.random.default_rng(0))
            likelihood, start = Likelihood(candidate.learner, player.trials), time.process_time()
            ours.append(search(likelihood, np.random.default_rng(0)).log_likelihood)
            our_seconds.append(time.process_time() - start)
            maxima, seconds = cpm_starts(likelihood, max_starts)
            theirs.append(maxima)
            their_seconds.append(seconds)

        best = np.maximum(ours, np.max(theirs, axis=1))
        hit_rate = (np.array(theirs) >= best[:, None] - RELIABLE).mean(axis=1)
        our_reliability = np.mean(np.array(ours) >= best - RELIABLE)
        print(
            f"{name}: search takes {np.mean(our_seconds):.3f} s and is within {RELIABLE} nats in {our_reliability:.0%}"
        )
        for n_starts in 2 ** np.arange(int(np.log2(max_starts)) + 1):
            reliability, seconds = np.mean(1 - (1 - hit_rate) ** n_starts), n_starts * np.mean(their_seconds)
            print(
                f"  cpm, {n_starts:3} starts: {reliability:4.0%} in {seconds / np.mean(our_seconds):.1f}× our time"
            )


if __name__ == "__main__":
    main()
