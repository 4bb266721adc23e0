"""Score each model on later trials that it was not fitted to."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import MIN_SCORED, Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.models.candidate import Candidate
from analysis.responses.timed import log_chance
from neig_common.arguments import argument
from neig_common.errors import NeigError


def early_trials(cohort: Mapping[str, Trials], share: float) -> dict[str, Trials]:
    """Return each participant's trials without the last `share` of them.

    Raises a `NeigError` unless the share lies between 0 and 1 and leaves someone enough trials for a fit.
    """
    if not 0 < share < 1:
        raise NeigError(f"The share of trials held out must lie between 0 and 1, not {share:g}.")
    early = {name: trials.first(round(len(trials) * (1 - share))) for name, trials in cohort.items()}
    if all(trials.n_scored < MIN_SCORED for trials in early.values()):
        raise NeigError(f"{argument('holdout')} would leave no one the {MIN_SCORED} trials that a fit needs.")
    return early


def holdout_scores(
    cohort: Mapping[str, Trials], candidates: Sequence[Candidate], fitter: Fitter, share: float
) -> pd.DataFrame:
    """Fit all but the last `share` of each participant's trials, and score the fit on the rest.

    Learning runs on through the held-out trials. The table has a row per model and participant, with the numbers of
    scored trials (`n_fitted`, `n_held_out`), the held-out `log_likelihood`, and its `gain_per_trial` over chance,
    in nats. A participant with no scored trial held out has no row.
    """
    early = early_trials(cohort, share)
    fits = fitter.fit(early, candidates, "Fitting early trials").table
    rows = []
    for candidate in candidates:
        learner = candidate.learner
        for participant, vector in vectors_by_participant(fits, candidate).items():
            all_trials = cohort[participant]
            fitted_trials = early[participant]
            n_fitted = learner.n_scored(fitted_trials)
            n_held_out = learner.n_scored(all_trials) - n_fitted
            if n_held_out == 0:
                continue
            log_likelihood = Likelihood(learner, all_trials)(vector)
            log_likelihood -= Likelihood(learner, fitted_trials)(vector)
            by_chance = log_chance(learner.response, all_trials, learner.design)
            by_chance -= log_chance(learner.response, fitted_trials, learner.design)
            gain = (log_likelihood - by_chance) / n_held_out
            rows.append((participant, candidate.name, n_fitted, n_held_out, log_likelihood, gain))
    columns = ["participant", "model", "n_fitted", "n_held_out", "log_likelihood", "gain_per_trial"]
    return pd.DataFrame(rows, columns=columns)
