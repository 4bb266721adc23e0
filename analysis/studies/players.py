"""Where a study's simulated players come from: typical ranges, or a cohort's own fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from analysis.data.dataset import Dataset
from analysis.fitting.population.predictors import covariate_columns
from analysis.models.candidate import Candidate, addressed_to, free_places, refuse_fixed, refuse_unused
from analysis.studies.pilot import pilot_parameters
from analysis.studies.simulation import Player
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator
from neig_common.tables import Table, column_name

Ranges = Mapping[str, tuple[float, float]]  # by "lapse" or "neig.lapse"


@dataclass(frozen=True)
class PlayerSource:
    """A parameter comes from its range if one is given, or else from the `fits`, or else from its typical range.

    `effects` then shift it on the probit scale, by "PARAMETER:COLUMN": per SD of a number, or between two groups.
    """

    ranges: Ranges = field(default_factory=dict)
    fits: Table | None = None
    effects: Mapping[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        given = "".join(f", {name} {low:g} to {high:g}" for name, (low, high) in self.ranges.items())
        return f"parameters from {Path(self.fits.origin).name if self.fits else 'typical ranges'}{given}"

    def check(self, candidates: Sequence[Candidate]) -> None:
        if unclear := [key for key in self.effects if not all(key.rpartition(":")[::2])]:
            raise NeigError(
                f"'{unclear[0]}' names no column. An effect reads like {argument(effects={'learning_rate:age': 0.3})}."
            )
        refuse_unused(candidates, keys := [*self.ranges, *(key.rpartition(":")[0] for key in self.effects)])
        refuse_fixed(candidates, keys, "range or effect")
        for candidate in candidates:
            self.vectors(candidate, 1, seed=0)

    def with_columns(self, blank: Dataset, seed: int) -> Dataset:
        """With each column that an effect names: two groups in turn, or else a standard normal score."""
        table = blank.table
        people = blank.participants
        for column in dict.fromkeys(column_name(key.rpartition(":")[2]) for key in self.effects):
            if column in blank.roles:
                raise NeigError(
                    f"{argument('effects')} makes up its column, and the task has '{column}' already. For "
                    f"that, use {argument('vary')}."
                )
            values = (
                np.resize(["a", "b"], len(people))
                if column == "group"
                else generator(seed, column).normal(size=len(people)).round(3)
            )
            table = table.assign(
                **{column: table["participant"].map(dict(zip(people, values.tolist(), strict=True)))}
            )
        return (
            replace(blank, table=table, roles=blank.roles | ({"group"} & set(table.columns)))
            if self.effects
            else blank
        )

    def vectors(
        self, candidate: Candidate, count: int, seed: int
    ) -> list[tuple[Floats, np.random.Generator]]:
        """Each player's parameters, and the random stream for their choices."""
        space = candidate.learner.space
        found = []
        ranges = {name: self.ranges[key] for name, key in addressed_to(candidate, self.ranges).items()}
        pilot = pilot_parameters(self.fits, candidate, ranges) if self.fits else []
        order = generator(seed, "pool").permutation(len(pilot))
        for number in range(count):
            rng = generator(seed, candidate.name, number)
            drawn = space.named(space.draw_typical(rng, ranges)) if ranges or not pilot else {}
            found.append((space.vector(drawn | (pilot[order[number % len(pilot)]] if pilot else {})), rng))
        return found

    def players(
        self, candidate: Candidate, blank: Dataset, seed: int, count: int | None = None
    ) -> list[Player]:
        """One for each participant of `blank`; or `count` of them, who take its participants' trials in turn."""
        learner = candidate.learner
        people = blank.participants
        players = []
        shifts = self._shifts(candidate, blank)
        for number, (vector, rng) in enumerate(self.vectors(candidate, count or len(people), seed)):
            lap, seat = divmod(number, len(people))
            if self.effects:
                vector = learner.space.from_probit(learner.space.to_probit(vector) + shifts[seat])
            name = people[seat] + (f"-{lap + 1}" if lap else "")
            players.append(
                Player(name, candidate, vector, learner.play(vector, blank.trials[people[seat]], rng))
            )
        return players

    def _shifts(self, candidate: Candidate, blank: Dataset) -> Floats:
        shifts = np.zeros((len(blank.participants), len(candidate.learner.space.free)))
        for key, size in self.effects.items():
            name, _, column = key.rpartition(":")
            (values,) = covariate_columns(blank, column).values()
            shifts[:, free_places(candidate, name)] += size * values[:, None]
        return shifts
