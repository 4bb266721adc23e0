"""Test for any sign of learning: the best model has to beat players who ignore the rewards."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.comparison.blind_players import blind_bics
from analysis.comparison.habits import habit_evidence
from analysis.comparison.statistics import MeanTest, mean_test
from analysis.comparison.verdict import BIC_PER_NAT, STRONG, judge
from analysis.data.dataset import Dataset
from analysis.data.games import group_numbers
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.population.evidence.levels import ModelEvidence
from neig_common.arrays import Floats
from neig_common.seeds import generator

RANDOM = "random"  # the name of the model that ignores the rewards


@dataclass(frozen=True)
class Learning:
    """Whether a cohort shows any sign of learning.

    Attributes
    ----------
    in_the_group
        Whether the best model beats the players who ignore the rewards, over the whole cohort.
    n_learners
        The number of participants for whom some model's BIC is strongly better than that of every such player.
    lead
        The t-test of the best model's log evidence less the baseline's, in nats a participant; None if no evidence
        was computed.
    only_mimics_a_habit
        Whether the best model beats the baseline, but does not beat itself with the rewards shuffled.
    """

    in_the_group: bool
    n_learners: int
    lead: MeanTest | None = None
    only_mimics_a_habit: bool = False


def assess_learning(
    fits: pd.DataFrame,
    dataset: Dataset,
    evidence: ModelEvidence | None,
    weigh_best: Callable[[Mapping[str, Trials]], ModelEvidence],
) -> Learning:
    """Return whether the best model beats players who ignore the rewards, by BIC or else by the evidence.

    BIC charges each person for every parameter, and a liking fitted to each option absorbs what was learned. So BIC
    can show learning, but not deny it of a group. The best model's evidence then has to beat that of a population of
    habits. A learner can mimic a habit too, so it must also beat its own evidence with the rewards shuffled.

    Parameters
    ----------
    fits
        The table of every model's fits to the participants in `dataset`.
    dataset
        Their trials.
    evidence
        The best model's evidence, or None if it has not been computed.
    weigh_best
        Computes the best model's evidence, from any trials of these participants, by name.
    """
    cohort = dataset.trials
    cohort_by_set = _with_options_named_by_set(dataset)
    is_shown_by_bic, n_learners = _assess_by_bic(fits, cohort_by_set)
    if len(cohort) < MIN_GROUP or (is_shown_by_bic and evidence is None):
        return Learning(is_shown_by_bic, n_learners)

    evidence = evidence or weigh_best(cohort)
    baseline = habit_evidence(cohort_by_set.values())
    lead = mean_test(evidence.log_evidence - baseline)
    if is_shown_by_bic:
        return Learning(True, n_learners, lead)
    if not _beats(evidence, baseline, rival_errors=np.zeros(len(cohort))):
        return Learning(False, n_learners, lead)

    control = weigh_best({name: _with_rewards_shuffled(trials) for name, trials in cohort.items()})
    beats_control = _beats(evidence, control.log_evidence, control.error)
    return Learning(beats_control, n_learners, lead, only_mimics_a_habit=not beats_control)


def _assess_by_bic(fits: pd.DataFrame, cohort: Mapping[str, Trials]) -> tuple[bool, int]:
    """Return whether the best model by BIC beats every blind player in the group, and `Learning.n_learners`."""
    model_bics = fits.pivot(index="participant", columns="model", values="bic")
    player_bics = np.array([blind_bics(cohort[participant]) for participant in model_bics.index])
    if RANDOM in model_bics:
        player_bics = np.column_stack([player_bics, model_bics[RANDOM]])

    leads = player_bics.min(axis=1) - model_bics.min(axis=1)
    n_learners = int((leads > BIC_PER_NAT * STRONG).sum())

    best_bics = model_bics[model_bics.sum().idxmin()]
    is_shown = all(
        _is_first_beaten(-np.column_stack([bics, best_bics]) / BIC_PER_NAT) for bics in player_bics.T
    )
    return is_shown, n_learners


def _beats(evidence: ModelEvidence, rival_evidence: Floats, rival_errors: Floats) -> bool:
    """Return whether `evidence` beats a rival's, which is given by participant with its Monte Carlo errors."""
    log_evidence = np.column_stack([rival_evidence, evidence.log_evidence])
    errors = np.column_stack([rival_errors, evidence.error])
    return _is_first_beaten(log_evidence, errors)


def _is_first_beaten(log_evidence: Floats, errors: Floats | None = None) -> bool:
    """Return whether the second of two models beats the first. The arrays have shape (participant, 2)."""
    return judge(log_evidence, errors).beaten == [0]


def _with_options_named_by_set(dataset: Dataset) -> dict[str, Trials]:
    """Return each participant's trials, with the options renamed so that those of different sets differ.

    Tables often call the options of every pair 1 and 2, though a liking for one says nothing of the others. Where the
    symbols are new pictures in each game, the names differ between games too.
    """
    task = dataset.design.task
    has_fresh_symbols = (
        task and task.presentation.fresh and any(map(task.presentation.is_drawn, task.symbols))
    )
    columns = ["set", "game"] if has_fresh_symbols else ["set"]
    columns = [name for name in columns if name in dataset.roles]
    if not columns:
        return dataset.trials

    set_of_row = group_numbers(dataset.table, columns)
    renamed = {}
    for participant, trials in dataset.trials.items():
        _, first_trials = np.unique(trials.games, return_index=True)
        set_of_game = set_of_row[dataset.rows[participant]][first_trials]
        options = []
        for set_number, names in zip(set_of_game, trials.options, strict=True):
            options.append(tuple(f"{set_number} {name}" for name in names))
        renamed[participant] = replace(trials, options=tuple(options))
    return renamed


def _with_rewards_shuffled(trials: Trials) -> Trials:
    """Return the same choices, with each game's known rewards dealt anew among its trials and options."""
    rng = generator("shuffled rewards", trials.fingerprint)
    payoffs = trials.payoffs.copy()
    for game in np.unique(trials.games):
        is_known = np.isfinite(payoffs) & (trials.games == game)[:, None]
        payoffs[is_known] = rng.permutation(payoffs[is_known])
    earned = payoffs[np.arange(len(trials)), trials.choices]
    rewards = np.where(np.isnan(trials.rewards), np.nan, earned)
    return replace(trials, rewards=rewards, payoffs=payoffs)
