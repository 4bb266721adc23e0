"""Simulate players, fit them, and see which models and parameters come back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.comparison.ranking import compare_models
from analysis.comparison.sensitivity import ruling_sensitivity
from analysis.fitting.cohort import Fitter
from analysis.models.selection import Candidate
from analysis.studies.population import Population
from analysis.studies.simulation import Player, Seat

RECOVERED = 0.7  # rank correlation between the true and the estimated values
CONFUSED = 0.2  # the share of a model's players that another must claim


@dataclass(frozen=True)
class Recovery:
    fits: pd.DataFrame  # with each player's `true_model`
    estimates: pd.DataFrame  # a row per player and free parameter, true and estimated
    sensitivity: pd.DataFrame
    probed: str  # on whose players the sensitivity was measured

    @property
    def confusion(self) -> pd.DataFrame:
        named = self.fits.loc[self.fits.groupby("participant")["bic"].idxmin()]
        shares = pd.crosstab(named["true_model"], named["model"], normalize="index")
        return shares.reindex(
            self.fits["true_model"].unique(), columns=self.fits["model"].unique(), fill_value=0.0
        )

    @property
    def confused(self) -> list[tuple[str, str, float]]:
        shares = self.confusion.stack().items()
        return [
            (true, named, share) for (true, named), share in shares if true != named and share >= CONFUSED
        ]

    @property
    def verdicts(self) -> pd.DataFrame:
        found = {true: compare_models(fits, {}) for true, fits in self.fits.groupby("true_model", sort=False)}
        rows = [(true, c.winner, ", ".join(c.not_separated)) for true, c in found.items()]
        return pd.DataFrame(rows, columns=["true_model", "lowest_bic", "not_separated_from"])

    @property
    def parameters(self) -> pd.DataFrame:
        rows = []
        for (model, name), own in self.estimates.groupby(["model", "parameter"], sort=False):
            errors, varies = own["estimated"] - own["true"], own["true"].nunique() > 1
            rho = own[["true", "estimated"]].corr("spearman").iloc[0, 1]
            spread = (own["true"].min(), own["true"].max(), errors.median(), errors.abs().median())
            rows.append((model, name, *spread, rho, bool(rho >= RECOVERED or not varies)))
        columns = ["true_from", "true_to", "median_bias", "median_error", "rho", "recovered"]
        return pd.DataFrame(rows, columns=["model", "parameter", *columns]).astype({"recovered": np.bool_})


def recover(
    candidates: Sequence[Candidate], seats: Sequence[Seat], population: Population, fitter: Fitter
) -> Recovery:
    population.check(candidates)
    players = {
        f"{candidate.name}-{player.name}": player
        for candidate in candidates
        for player in population.players(candidate, seats, fitter.settings.seed)
    }
    fits = fitter.fit({name: player.history for name, player in players.items()}, candidates).table
    fits.insert(1, "true_model", [players[name].candidate.name for name in fits["participant"]])

    names = [candidate.name for candidate in candidates]
    probed = "neig" if "neig" in names else names[0]
    histories = {name: player.history for name, player in players.items() if player.candidate.name == probed}
    sensitivity = ruling_sensitivity(histories, candidates, fits[fits["true_model"] == probed], fitter)
    return Recovery(fits, _true_and_estimated(fits, players), sensitivity, probed)


def _true_and_estimated(fits: pd.DataFrame, players: dict[str, Player]) -> pd.DataFrame:
    rows = [
        (fit["participant"], fit["model"], name, player.parameters[name], fit[name])
        for fit in fits[fits["model"] == fits["true_model"]].to_dict("records")
        for player in [players[fit["participant"]]]
        for name in player.candidate.learner.space.free_names
    ]
    return pd.DataFrame(rows, columns=["participant", "model", "parameter", "true", "estimated"])
