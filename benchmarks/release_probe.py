"""Measurements that run in this version or in the release, whichever is on the path. against_release.py calls them.

python release_probe.py JOB SETTINGS prints a line of JSON.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from analysis.data.readers.hints import Hints
from analysis.data.readers.load import load_dataset
from analysis.engine.likelihood import Likelihood
from analysis.models.selection import select_for

try:
    from analysis.fitting.search.restarts import search
except ImportError:
    from analysis.fitting.search import search

N_VECTORS = 512


def timed(job, *arguments):
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def likelihood(learner, cohort, settings):
    """Nanoseconds a trial and vector, for vectors from all over the ranges."""
    space = learner.space
    vectors = space.from_unit(np.random.default_rng(0).uniform(0.05, 0.95, (N_VECTORS, len(space.free))))
    total = 0.0
    for trials in cohort:
        many = Likelihood(learner, trials).many
        times = [timed(many, vectors)[1]]
        while len(times) < 3 or (len(times) < 12 and sum(times[1:]) < 0.05):
            times.append(timed(many, vectors)[1])
        total += min(times)
    return 1e9 * total / N_VECTORS / sum(map(len, cohort))


def searches(learner, cohort, settings):
    """The maximum found and the seconds taken, by person and seed."""
    search(Likelihood(learner, cohort[0].first(30)), np.random.default_rng(0), False)
    found = [
        [
            timed(search, Likelihood(learner, trials), np.random.default_rng([seed, person]))
            for seed in settings["seeds"]
        ]
        for person, trials in enumerate(cohort)
    ]
    return [[(maximum.log_likelihood, seconds) for maximum, seconds in row] for row in found]


def compiling(learner, cohort, settings):
    """The seconds that a first search takes beyond a second."""

    def fit():
        return search(Likelihood(learner, cohort[0].first(30)), np.random.default_rng(0), False)

    return timed(fit)[1] - timed(fit)[1]


def main():
    job = {"likelihood": likelihood, "searches": searches, "compiling": compiling}[sys.argv[1]]
    settings = json.loads(sys.argv[2])
    dataset = load_dataset([Path(settings["path"])], Hints(rewards=settings.get("rewards")))
    dataset, selection = select_for(dataset, settings.get("models"), None, settings.get("vary"))
    cohort = list(dataset.trials.values())[slice(*settings["people"])]
    print(json.dumps({c.name: job(c.learner, cohort, settings) for c in selection.candidates}))


if __name__ == "__main__":
    main()
