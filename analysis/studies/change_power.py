"""The chance that a study detects a change in a parameter, between two groups or within people."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparison.statistics import paired_t_test, unpaired_t_test
from analysis.data.dataset import Dataset
from analysis.data.trials import Trials
from analysis.engine.space import Space, base_name
from analysis.fitting.cohort import Fitter
from analysis.models.candidate import Candidate, refuse_unused, settings_for
from analysis.studies.players import PlayerSource
from analysis.studies.power import Outcome, check_sizes, resampled_power
from analysis.studies.simulation import Player
from neig_common.arguments import argument
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator

DEFAULT_STUDY_SIZES = (
    8,
    12,
    16,
    24,
    32,
    48,
    64,
    96,
    128,
    192,
    256,
)  # the numbers of participants to try by default
_MIN_PARTICIPANTS = 4  # two in each group
# A parameter's bounds stop some players short of the change. Their mean change must be at least this share of it.
_MIN_REALISED_SHARE = 0.8


def change_power_table(
    candidates: Sequence[Candidate],
    blank: Dataset,
    pool_size: int,
    source: PlayerSource,
    fitter: Fitter,
    participants: Sequence[int],
    lengths: Sequence[int],
    key: str,
    change: float,
) -> pd.DataFrame:
    """Estimate the power to detect a change in a parameter, for each model that has it.

    If the parameter follows a column, its last level lies `change` above its first in the same people, and the t-test
    is paired. Otherwise the second of two equal groups lies `change` above the first. The test takes each person's
    separate estimate, or its log if the parameter is searched on a log scale.

    Parameters
    ----------
    candidates, blank, pool_size, source, fitter, participants, lengths
        As for `power_table`. With two groups, `participants` counts both.
    key
        The parameter, as "learning_rate" or "nrl.learning_rate".
    change
        The size of the change, in the parameter's own units.

    Returns
    -------
    DataFrame
        The rows and columns of `power_table`. `wrong` is the chance of a significant change in the wrong direction.
    """
    check_sizes(blank, participants, lengths)
    refuse_unused(candidates, [key])
    candidates = [candidate for candidate in candidates if settings_for(candidate, [key])]
    source.check(candidates)
    if not change or min(participants) < _MIN_PARTICIPANTS:
        raise NeigError(
            f"{argument('change')} needs a size other than 0, and studies of at least {_MIN_PARTICIPANTS} participants."
        )
    rows = []
    seed = fitter.settings.seed
    for candidate in candidates:
        levels = _find_levels(candidate, key)
        players = source.players(candidate, blank, seed, pool_size)
        cohort = _play_with_change(candidate, players, blank, levels, change, seed)
        if not levels.is_within_people:
            cohort = {player.name: player.trials for player in players} | cohort
        for length in lengths:
            estimates = _estimate_levels(candidate, cohort, length, levels, fitter)
            # With this sign, a change in the true direction is always a rise.
            outcome = _t_test_outcome(np.sign(change) * estimates, levels.is_within_people)
            for n_participants in participants:
                rng = generator(seed, "change", candidate.name, length, n_participants)
                power = resampled_power(outcome, pool_size, n_participants, rng)
                rows.append(
                    {"true_model": candidate.name, "trials": length, "participants": n_participants} | power
                )
    return pd.DataFrame(rows)


class _Levels(NamedTuple):
    """A parameter's first and last level, as positions among the free ones. Without levels, the two are the same."""

    name: str
    first: int
    last: int

    @property
    def is_within_people(self) -> bool:
        return self.first != self.last


def _find_levels(candidate: Candidate, key: str) -> _Levels:
    (name,) = settings_for(candidate, [key])
    free_names = candidate.learner.space.free_names
    positions = [position for position, free_name in enumerate(free_names) if base_name(free_name) == name]
    if not positions:
        raise NeigError(
            f"{argument('change')}: '{key}' is fixed, or is a single level. Name a free parameter."
        )
    return _Levels(name, positions[0], positions[-1])


def _play_with_change(
    candidate: Candidate, players: Sequence[Player], blank: Dataset, levels: _Levels, change: float, seed: int
) -> dict[str, Trials]:
    """Let the players play their schedules again with the parameter changed. Returns their trials, by new names."""
    learner = candidate.learner
    space = learner.space
    vectors = np.array([player.vector for player in players])
    changed_vectors = _apply_change(vectors, space, space.free[levels.first], space.free[levels.last], change)
    cohort = {}
    for player, vector, trials in zip(players, changed_vectors, cycle(blank.trials.values())):
        rng = generator(seed, "changed", player.name)
        cohort[f"{player.name} changed"] = learner.play(vector, trials, rng)
    return cohort


def _apply_change(vectors: Floats, space: Space, first: int, last: int, change: float) -> Floats:
    """A copy of `vectors`, shape (player, parameter), whose mean in column `last` is `change` above that in `first`.

    Any gap that the two columns had is removed first. Raises NeigError if the bounds prevent too much of the change.
    """
    first_values = vectors[:, first]
    last_values = vectors[:, last]
    if space.log[last]:
        without_gap = last_values * first_values.mean() / last_values.mean()
    else:
        without_gap = last_values - last_values.mean() + first_values.mean()
    changed = vectors.copy()
    changed[:, last] = np.clip(without_gap + change, space.low[last], space.high[last])
    realised_share = (changed[:, last] - first_values).mean() / change
    if not _MIN_REALISED_SHARE < realised_share < 1 / _MIN_REALISED_SHARE:
        raise NeigError(
            f"A change of {change:g} takes too many players' {space.parameters[last].name} outside its range. "
            f"Narrow theirs with {argument('ranges')}."
        )
    return changed


def _estimate_levels(
    candidate: Candidate, cohort: Mapping[str, Trials], length: int, levels: _Levels, fitter: Fitter
) -> Floats:
    """Fit the first `length` trials, and return both levels' estimates on the scale searched: shape (player, 2)."""
    space = candidate.learner.space
    shortened = {name: trials.first(length) for name, trials in cohort.items()}
    fits = fitter.fit(shortened, [candidate], f"Fitting {length} trials").table
    columns = [space.free_names[levels.first], space.free_names[levels.last]]
    estimates: Floats = fits[columns].to_numpy()
    if len(fits) < len(cohort) or np.isnan(estimates).any():
        raise NeigError(
            f"{length} trials are too few to estimate {levels.name} for every player. Raise {argument('trials')}."
        )
    is_log = space.log[space.free[levels.last]]
    return np.log(estimates) if is_log else estimates


def _t_test_outcome(estimates: Floats, is_within_people: bool) -> Outcome:
    """The test of one study, which gives 1 for a significant rise, −1 for a significant fall, and otherwise 0.

    `estimates` come from `_estimate_levels`. Between groups, the unchanged players' rows precede the changed ones'.
    """
    first_level, last_level = estimates.T
    if is_within_people:
        return partial(_paired_direction, last_level - first_level)
    unchanged, changed = first_level.reshape(2, -1)
    return partial(_unpaired_direction, unchanged, changed)


def _paired_direction(differences: Floats, study: Ints) -> int:
    return int(paired_t_test(differences[study]).direction)


def _unpaired_direction(unchanged: Floats, changed: Floats, study: Ints) -> int:
    """The first half of the study's players form the unchanged group, and the rest the changed one."""
    half = len(study) // 2
    return int(unpaired_t_test(unchanged[study[:half]], changed[study[half:]]).direction)
