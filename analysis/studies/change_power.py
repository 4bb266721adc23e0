"""The chance that a study detects a change in a parameter, between two groups or within people."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from analysis.comparison.statistics import paired_t_test, unpaired_t_test
from analysis.data.dataset import Dataset
from analysis.engine.space import Space, base_name
from analysis.fitting.cohort import Fitter
from analysis.models.candidate import Candidate, addressed_to, refuse_unused
from analysis.studies.players import PlayerSource
from analysis.studies.power import check_sizes, resampled_power
from neig_common.arguments import argument
from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator

SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_LEAST_REALISED = 0.8  # of the change, where the range stops some players short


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
    """For each model with the parameter `key`, by t-tests of the separate estimates on the scale searched.

    If the parameter follows a column, its last level is `change` above its first, in the same people.
    Otherwise the second of two equal groups is.
    """
    check_sizes(blank, participants, lengths)
    refuse_unused(candidates, [key])
    candidates = [candidate for candidate in candidates if addressed_to(candidate, [key])]
    source.check(candidates)
    if not change or min(participants) < 4:
        raise NeigError(
            f"{argument('change')} needs a size other than 0, and studies of at least 4 participants."
        )
    rows = []
    seed = fitter.settings.seed
    for candidate in candidates:
        learner = candidate.learner
        space = candidate.learner.space
        (name,) = addressed_to(candidate, [key])
        if not (places := [j for j, own in enumerate(space.free_names) if base_name(own) == name]):
            raise NeigError(
                f"{argument('change')}: '{key}' is fixed, or is a single level. Name a free parameter."
            )
        players = source.players(candidate, blank, seed, pool_size)
        column = space.free[places[-1]]
        vectors = _changed(
            np.array([player.vector for player in players]), space, space.free[places[0]], column, change
        )
        changed = {
            f"{player.name} changed": learner.play(vector, trials, generator(seed, "changed", player.name))
            for player, vector, trials in zip(players, vectors, cycle(blank.trials.values()))
        }
        is_within = len(places) > 1
        for length in lengths:
            pool = changed if is_within else {player.name: player.trials for player in players} | changed
            fits = fitter.fit(
                {n: own.first(length) for n, own in pool.items()}, [candidate], f"Fitting {length} trials"
            ).table
            estimates = fits[[space.free_names[j] for j in (places[0], places[-1])]].to_numpy()
            if len(fits) < len(pool) or np.isnan(estimates).any():
                raise NeigError(
                    f"{length} trials are too few to estimate {name} for every player. Raise {argument('trials')}."
                )
            estimates = np.sign(change) * (np.log(estimates) if space.log[column] else estimates)
            outcome = (
                partial(_within, np.diff(estimates))
                if is_within
                else partial(_between, estimates[:, 0].reshape(2, -1))
            )
            for n in participants:
                found = resampled_power(
                    outcome, pool_size, n, generator(seed, "change", candidate.name, length, n)
                )
                rows.append({"true_model": candidate.name, "trials": length, "participants": n} | found)
    return pd.DataFrame(rows)


def _changed(vectors: Floats, space: Space, first: int, last: int, change: float) -> Floats:
    """With the mean in column `last` moved to `change` above that in `first`, whatever gap they had."""
    base = vectors[:, first]
    own = vectors[:, last]
    changed = vectors.copy()
    level = own * base.mean() / own.mean() if space.log[last] else own - own.mean() + base.mean()
    changed[:, last] = np.clip(level + change, space.low[last], space.high[last])
    if not _LEAST_REALISED < (changed[:, last] - base).mean() / change < 1 / _LEAST_REALISED:
        raise NeigError(
            f"A change of {change:g} takes too many players' {space.parameters[last].name} outside its range. "
            f"Narrow theirs with {argument('ranges')}."
        )
    return changed


def _within(differences: Floats, study: Ints) -> int:
    """The direction that a paired test finds in these players' differences: 1, −1, or 0 for none."""
    return int(paired_t_test(differences[study, 0]).direction)


def _between(estimates: Floats, study: Ints) -> int:
    """The direction that an unpaired test finds, if the first half of these players are unchanged and the rest changed.

    `estimates` has shape (unchanged or changed, player).
    """
    half = len(study) // 2
    return int(unpaired_t_test(estimates[0, study[:half]], estimates[1, study[half:]]).direction)
