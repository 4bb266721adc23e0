"""What every reproduced simulation is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.fitting.cohort import Fitter
from analysis.models.selection import select_model
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player, blank_cohort, played_by
from schedules.spec.task import Task

# Picked by eye to resemble the thesis's people. They are fitted to nothing, and not to be adjusted.
STAND_IN_PARAMETERS = {
    "beta": 12.0,
    "lapse": 0.05,
    "repetition": 0.6,
    "volatility": 0.35,
    "observation_noise": 20.0,
}


class Claim(NamedTuple):
    """One quantity that a source reports, beside our value for it. All fields are text for the report.

    Attributes
    ----------
    figure
        The source's figure, such as "11A" in the thesis, or "poster 2".
    quantity
        What is measured.
    source
        The value that the source gives.
    ours
        The value that our simulation gives.
    """

    figure: str
    quantity: str
    source: str
    ours: str


@dataclass(frozen=True)
class Result:
    """The result of one reproduced simulation.

    Attributes
    ----------
    title
        The heading of its section in the report.
    claims
        Its comparisons with the source.
    data
        By figure, the arguments of the function in `analysis.report.reproduction_report` that draws it.
    """

    title: str
    claims: Sequence[Claim]
    data: Mapping[str, tuple[object, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class ReproductionSettings:
    """The settings that all reproduced simulations share.

    Attributes
    ----------
    fitter
        Makes the fits, and holds the seed and the workers.
    n_players
        The number of players to simulate for each figure.
    n_hgf_fits
        The number of simulated fits for the poster's figure 5.
    people
        Real trials with two options and binary rewards, for the poster's figure 6.
    """

    fitter: Fitter = field(default_factory=Fitter)
    n_players: int = 25
    n_hgf_fits: int = 10_000
    people: Dataset | None = None

    @property
    def seed(self) -> int:
        """The seed of every simulation."""
        return self.fitter.settings.seed

    def players(
        self, task: Task, model: str = "neig", parameters: Mapping[str, float] = STAND_IN_PARAMETERS
    ) -> list[Player]:
        """Simulate `n_players` players of a model on a task, all with these `parameters` fixed."""
        blank = blank_cohort(task, self.n_players, self.seed)
        candidate = select_model(blank.design, model, parameters)
        return PlayerSource().players(candidate, blank, self.seed)

    def as_dataset(self, players: Sequence[Player], task: Task) -> Dataset:
        """The data set of the players that `players` simulated on this task."""
        return played_by(blank_cohort(task, self.n_players, self.seed), players)


def percent(shares: pd.Series) -> str:
    """Format the mean of shares from 0 to 1 as a percentage with its standard error, such as "73.4% ± 0.4"."""
    return f"{100 * shares.mean():.1f}% ± {100 * shares.sem():.1f}"
