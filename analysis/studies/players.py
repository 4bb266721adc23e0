"""Where a study's simulated players come from: typical ranges, or a cohort's own fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from analysis.data.dataset import Dataset
from analysis.fitting.population.predictors import covariate_columns
from analysis.models.candidate import Candidate, free_positions, refuse_fixed, refuse_unused, settings_for
from analysis.studies.pilot import pilot_parameters
from analysis.studies.simulation import Player
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator
from neig_common.tables import Table, column_name

# The lowest and highest value of a parameter, by a key such as "lapse" or, for one model alone, "neig.lapse".
Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class PlayerSource:
    """The rule by which simulated players get their free parameters.

    A parameter is drawn from its range if one is given. Otherwise it comes from the `fits` or, without those, from
    its typical range. Any `effects` then shift it.

    Attributes
    ----------
    ranges
        The ranges to draw from, evenly on the scale on which each parameter is searched.
    fits
        A pilot's table of fits. Each player takes the estimates of one of its people.
    effects
        Shifts on the probit scale, by "PARAMETER:COLUMN". For a column of numbers the shift is per SD, and for two
        groups it is the difference between them.
    """

    ranges: Ranges = field(default_factory=dict)
    fits: Table | None = None
    effects: Mapping[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        origin = Path(self.fits.origin).name if self.fits else "typical ranges"
        ranges = "".join(f", {name} {low:g} to {high:g}" for name, (low, high) in self.ranges.items())
        return f"parameters from {origin}{ranges}"

    def check(self, candidates: Sequence[Candidate]) -> None:
        """Raise NeigError unless every range and effect names a free parameter, and every model can get players."""
        keys = list(self.ranges)
        for key in self.effects:
            parameter, column = _split_effect(key)
            if not parameter or not column:
                raise NeigError(
                    f"'{key}' names no column. An effect reads like {argument(effects={'learning_rate:age': 0.3})}."
                )
            keys.append(parameter)
        refuse_unused(candidates, keys)
        refuse_fixed(candidates, keys, "range or effect")
        for candidate in candidates:
            self.vectors(candidate, 1, seed=0)  # one draw shows any fault in the ranges or the fits

    def add_effect_columns(self, blank: Dataset, seed: int) -> Dataset:
        """A copy of `blank` with a made-up column for each one that the effects name.

        The column `group` puts the participants in "a" and "b" by turns. Any other gives each participant a standard
        normal score.
        """
        if not self.effects:
            return blank
        table = blank.table
        participants = blank.participants
        columns = [column_name(column) for _, column in map(_split_effect, self.effects)]
        for column in dict.fromkeys(columns):
            if column in blank.roles:
                raise NeigError(
                    f"{argument('effects')} makes up its column, and the task has '{column}' already. For "
                    f"that, use {argument('vary')}."
                )
            if column == "group":
                values = np.resize(["a", "b"], len(participants)).tolist()
            else:
                values = generator(seed, column).normal(size=len(participants)).round(3).tolist()
            by_participant = dict(zip(participants, values, strict=True))
            table = table.assign(**{column: table["participant"].map(by_participant)})
        roles = blank.roles | {"group"} if "group" in table.columns else blank.roles
        return replace(blank, table=table, roles=roles)

    def vectors(
        self, candidate: Candidate, count: int, seed: int
    ) -> list[tuple[Floats, np.random.Generator]]:
        """Draw `count` players' parameter vectors, before any effects, each with the generator for their choices.

        A pilot's people are taken in a random order, which repeats if there are more players than people.
        """
        space = candidate.learner.space
        ranges = {name: self.ranges[key] for name, key in settings_for(candidate, self.ranges).items()}
        pilot = pilot_parameters(self.fits, candidate, ranges) if self.fits else []
        pilot_order = generator(seed, "pool").permutation(len(pilot))
        draws = []
        for number in range(count):
            rng = generator(seed, candidate.name, number)
            parameters: dict[str, float] = {}
            if ranges or not pilot:
                parameters |= space.named(space.draw_typical(rng, ranges))
            if pilot:
                parameters |= pilot[pilot_order[number % len(pilot)]]
            draws.append((space.vector(parameters), rng))
        return draws

    def players(
        self, candidate: Candidate, blank: Dataset, seed: int, count: int | None = None
    ) -> list[Player]:
        """Draw players of a model, and let them play the trials of `blank`.

        By default there is one for each participant, with that participant's name. With a `count`, they take the
        participants' trials in turn, and the second to take those of "p01" is named "p01-2".
        """
        learner = candidate.learner
        space = learner.space
        participants = blank.participants
        shifts = self._probit_shifts(candidate, blank)
        draws = self.vectors(candidate, count or len(participants), seed)
        players = []
        for number, (vector, rng) in enumerate(draws):
            repeat, position = divmod(number, len(participants))
            participant = participants[position]
            if self.effects:
                vector = space.from_probit(space.to_probit(vector) + shifts[position])
            name = f"{participant}-{repeat + 1}" if repeat else participant
            trials = learner.play(vector, blank.trials[participant], rng)
            players.append(Player(name, candidate, vector, trials))
        return players

    def _probit_shifts(self, candidate: Candidate, blank: Dataset) -> Floats:
        """The sum of the effects on the probit scale, with shape (participant, free parameter)."""
        shifts = np.zeros((len(blank.participants), len(candidate.learner.space.free)))
        for key, size in self.effects.items():
            parameter, column = _split_effect(key)
            (covariate,) = covariate_columns(blank, column).values()
            shifts[:, free_positions(candidate, parameter)] += size * covariate[:, None]
        return shifts


def _split_effect(key: str) -> tuple[str, str]:
    """The two parts of "PARAMETER:COLUMN". Without a colon, the parameter is empty."""
    parameter, _, column = key.rpartition(":")
    return parameter, column
