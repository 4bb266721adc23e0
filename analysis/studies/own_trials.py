"""Let models play a study's own trials."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.imputation import (
    HOW_IMPUTED,
    can_be_imputed,
    knows_every_reward,
    names_the_best,
    with_every_reward,
)
from analysis.studies.simulation import Player, as_played
from neig_common.errors import NeigError
from schedules.columns import between

# What was measured of a person, and so of no simulated player.
_MEASURED = frozenset(between("side", "gap_end")) - {"reward", "rt"}


def replayable(dataset: Dataset, seed: int) -> tuple[Dataset, str]:
    """A study's own trials with every option's reward, and a sentence on how any unknown ones were drawn."""
    if knows_every_reward(dataset):
        return dataset, ""
    if not names_the_best(dataset):
        raise NeigError(
            "These trials say neither what the unchosen options would have paid nor which was the best, so no model "
            "can play them. Add columns reward_OPTION, or a column best; or give a task in their place."
        )
    caution = " That loses their changes over time or between people, so a task would serve better."
    return with_every_reward(dataset, seed), HOW_IMPUTED if can_be_imputed(dataset) else HOW_IMPUTED + caution


def simulated_study(blank: Dataset, players: Sequence[Player]) -> Dataset:
    """The trials of these players, who took the participants' places in turn."""
    seats = zip(players, cycle(blank.participants))
    table = pd.concat(
        [blank.of(seat).assign(participant=player.name) for player, seat in seats], ignore_index=True
    )
    table = table.drop(columns=list(_MEASURED & blank.roles)).assign(source="simulated")
    roles = (blank.roles - _MEASURED) | {"source"}
    return as_played(replace(blank, table=table, roles=roles, notes=(), unfinished=frozenset()), players)
