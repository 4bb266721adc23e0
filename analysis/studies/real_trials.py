"""Prepare the trials of a real study for simulated players, who may choose options that its people did not."""

from analysis.data.dataset import Dataset
from analysis.data.imputation import (
    HOW_IMPUTED,
    can_be_imputed,
    has_best_option,
    knows_every_reward,
    with_every_reward,
)
from analysis.data.playable import follows_criterion, on_whole_schedules
from neig_common.errors import NeigError


def make_playable(dataset: Dataset, seed: int) -> tuple[Dataset, str]:
    """Give a study's trials a reward for every option, so that models can play them.

    Returns the data set, and a note for the report on how unknown rewards were drawn, which is empty if all were
    known. Raises NeigError if the trials say too little for them to be drawn.
    """
    if follows_criterion(dataset):
        note = "These trials followed a criterion, so each session was drawn anew."
        return on_whole_schedules(dataset, seed), note
    if knows_every_reward(dataset):
        return dataset, ""
    if not has_best_option(dataset):
        raise NeigError(
            "These trials say neither what the unchosen options would have paid nor which was the best, so no model "
            "can play them. Add columns reward_OPTION, or a column best; or give a task in their place."
        )
    imputed = with_every_reward(dataset, seed)
    note = HOW_IMPUTED
    if not can_be_imputed(dataset):
        note += " That loses their changes over time or between people, so a task would serve better."
    return imputed, note
