"""What every reproduced simulation is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from analysis.dataset import Dataset
from analysis.design import Design
from analysis.fitting.cohort import Fitter
from analysis.models.selection import select_model
from analysis.reading.load import Hints, dataset_from_frame
from analysis.report.document import Block
from analysis.studies.simulation import Player, draw_seats, players_table, simulate_players
from schedules.task import Task

# Picked by eye to resemble the thesis's people. They are fitted to nothing, and not to be adjusted.
STAND_IN = {"beta": 12.0, "lapse": 0.05, "repetition": 0.6, "volatility": 0.35, "observation_noise": 20.0}


class Row(NamedTuple):
    figure: str
    quantity: str
    source: str
    ours: str


@dataclass(frozen=True)
class Result:
    title: str
    rows: Sequence[Row]
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Bench:
    fitter: Fitter = field(default_factory=Fitter)
    n_players: int = 25
    n_hgf_fits: int = 10_000
    people: Dataset | None = None  # with two options and binary rewards

    @property
    def seed(self) -> int:
        return self.fitter.settings.seed

    def players(
        self, task: Task, model: str = "neig", parameters: Mapping[str, float] = STAND_IN
    ) -> list[Player]:
        candidate = select_model(Design.of(task), model, parameters)
        return simulate_players(candidate, draw_seats(task, self.n_players, self.seed), self.seed)


def as_dataset(players: Sequence[Player], task: Task) -> Dataset:
    return dataset_from_frame(players_table(players, task), Hints(task))


def percent(shares: pd.Series) -> str:
    """The mean, ± its standard error."""
    return f"{100 * shares.mean():.1f}% ± {100 * shares.sem():.1f}"
