"""How far a true model's curves would stray from its players', found by simulating and refitting.

Estimates from a short session are slightly biased, and with many people that is enough to reject a true model.
So each person gets a twin, who plays their trials by their estimates and is then fitted in turn.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.behaviour.curves import Curves
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.objective import Objective
from analysis.fitting.search.restarts import search
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats
from neig_common.seeds import generator

# In replays, the bias in standard errors is up to 2·√(number of people / one person's trials). Above this ratio of
# people to trials, it is corrected for.
_MAX_PEOPLE_PER_TRIAL = 0.1


def needs_twins(maker: Curves) -> bool:
    """Whether the tests of these curves must be corrected with twins.

    One-step-ahead curves always must, and replays only where people are many for the length of a session. With
    fewer than `MIN_GROUP` people, nothing is tested.
    """
    n_people = len(maker.cohort)
    n_trials = np.median([trials.n_scored for trials in maker.cohort.values()])
    has_many_people = bool(n_people > _MAX_PEOPLE_PER_TRIAL * n_trials)
    return n_people >= MIN_GROUP and (not maker.can_replay or has_many_people)


def twin_curves(
    maker: Curves, candidate: Candidate, vectors: Mapping[str, Floats], replays: int, seed: int
) -> pd.DataFrame:
    """Simulate a twin of each participant, refit the model to the twins, and give the curves of both.

    Parameters
    ----------
    maker
        The curves of the people's data set.
    candidate
        The model by which the twins play, and which is refitted to them.
    vectors
        Its parameter vector for each participant.
    replays
        How many times the refitted model plays each twin's schedule.
    seed
        For the twins' answers, the refits and the replays.

    Returns
    -------
    DataFrame
        A table of curves, in which the twins have the source `PEOPLE`, and the refitted model has its own name.
    """
    learner = candidate.learner
    twins = {}
    refitted = {}
    for name, vector in vectors.items():
        rng = generator(seed, "twin", learner.name, maker.cohort[name].fingerprint)
        twins[name] = learner.play(vector, maker.playable[name], rng)
        refitted[name] = search(Objective(candidate, twins[name]), rng, thorough=False).vector
    return pd.concat(
        [maker.of_people(twins), maker.of_model(candidate, refitted, replays, seed, twins)], ignore_index=True
    )
