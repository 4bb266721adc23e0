"""Simulate players, fit them, and see which models and parameters come back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparison.precision import estimate_evidence_as_needed
from analysis.comparison.ranking import Criterion, counted_scores, judge_fits
from analysis.comparison.sensitivity import ruling_sensitivity
from analysis.comparison.statistics import wilson_interval
from analysis.data.dataset import Dataset
from analysis.fitting.cohort import Fitter
from analysis.fitting.population.evidence.levels import with_evidence
from analysis.models.candidate import Candidate
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player

MIN_RECOVERY_RHO = (
    0.7  # the rank correlation of true and estimated values from which a parameter counts as recovered
)
MIN_CONFUSED_SHARE = (
    0.2  # the share of a model's players that another must win, for the two to count as confused
)
_MAX_RHO = 0.999  # keeps Fisher's z finite


class Confusion(NamedTuple):
    """A model that was `named` for a large `share` of the players of another, and whether either contains the other."""

    true_model: str
    named: str
    share: float
    is_nested: bool


class _VerdictRow(NamedTuple):
    """A row of `Recovery.verdicts`."""

    true_model: str
    players_named: float
    low: float
    high: float
    winner: str
    not_separated_from: str
    adds_nothing: str
    lowest_bic: str


class _ParameterRow(NamedTuple):
    """A row of `Recovery.parameters`."""

    model: str
    parameter: str
    true_from: float
    true_to: float
    median_bias: float
    median_error: float
    on_bound: float
    rho: float
    low: float
    high: float
    recovered: bool


@dataclass(frozen=True)
class Recovery:
    """The results of fitting every model to every model's simulated players.

    Attributes
    ----------
    fits
        A row per player and fitted model, as in fits.csv, with the player's `true_model`.
    estimates
        A row per player and free parameter of their true model, with its `true` and `estimated` value, and whether
        the estimate is `on_bound`.
    sensitivity
        Each model's mean BIC above the best, under other values of `prior_weight` and `spread`. Empty if no model has
        either.
    sensitivity_model
        The model on whose players the sensitivity was measured.
    criterion
        What the models are compared by. It is "bic" unless every fit has its evidence.
    """

    fits: pd.DataFrame
    estimates: pd.DataFrame
    sensitivity: pd.DataFrame
    sensitivity_model: str
    criterion: Criterion

    def confusion(self, criterion: Criterion) -> pd.DataFrame:
        """The confusion matrix: the share of each true model's players (rows) whom each model (columns) fits best.

        By the evidence, a model that contains another and gains nothing on it wins no players.
        """
        shares = {}
        for true_model, fits in self.fits.groupby("true_model", sort=False):
            scores, _ = judge_fits(fits, criterion)
            best_models = counted_scores(fits, scores, criterion).idxmax(axis=1)
            shares[true_model] = best_models.value_counts(normalize=True)
        table = pd.DataFrame(shares).T.reindex(columns=self.fits["model"].unique()).fillna(0.0)
        return table.rename_axis(index="true_model", columns="model")

    @property
    def confused(self) -> list[Confusion]:
        """The cells off the diagonal of the confusion matrix that reach `MIN_CONFUSED_SHARE`."""
        special_cases = self.fits.groupby("model")["contains"].first().str.split()
        confusions = []
        for (true_model, named), share in self.confusion(self.criterion).stack().items():
            if true_model != named and share >= MIN_CONFUSED_SHARE:
                is_nested = named in special_cases[true_model] or true_model in special_cases[named]
                confusions.append(Confusion(true_model, named, share, is_nested))
        return confusions

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A table of model recovery, with a row for each true model.

        `players_named` is the share of its players whom it fits best, with a 95% interval from `low` to `high`. The
        other columns give the verdict on its whole cohort: the `winner`, the models that the winner is
        `not_separated_from`, any that contains the winner and `adds_nothing`, and the one with the `lowest_bic`.
        """
        rows = []
        confusion = self.confusion(self.criterion)
        for true_model, fits in self.fits.groupby("true_model", sort=False):
            scores, verdict = judge_fits(fits, self.criterion)
            models = scores.columns
            n_players = len(scores)
            share = confusion.loc[true_model, true_model]
            low, high = wilson_interval(share * n_players, n_players)
            row = _VerdictRow(
                true_model=true_model,
                players_named=share,
                low=low,
                high=high,
                winner=models[verdict.winner],
                not_separated_from=", ".join(models[verdict.not_separated]),
                adds_nothing=", ".join(models[verdict.adds_nothing]),
                lowest_bic=fits.groupby("model")["bic"].sum().idxmin(),
            )
            rows.append(row)
        return pd.DataFrame(rows, columns=list(_VerdictRow._fields))

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """A table of parameter recovery, with a row for each model and free parameter.

        It gives the range of the true values, the median signed and absolute error, the share of estimates on a bound,
        and Spearman's `rho` with its 95% interval. A parameter is `recovered` if `rho` reaches `MIN_RECOVERY_RHO`, or
        if its true value is the same for all players.
        """
        rows = []
        by_parameter = self.estimates.dropna().groupby(["model", "parameter"], sort=False)
        for (model, parameter), estimates in by_parameter:
            true_values = estimates["true"]
            errors = estimates["estimated"] - true_values
            varies = true_values.nunique() > 1
            rho = estimates[["true", "estimated"]].corr("spearman").loc["true", "estimated"]
            low, high = rank_correlation_interval(rho, len(estimates))
            row = _ParameterRow(
                model=model,
                parameter=parameter,
                true_from=true_values.min(),
                true_to=true_values.max(),
                median_bias=errors.median(),
                median_error=errors.abs().median(),
                on_bound=estimates["on_bound"].mean(),
                rho=rho,
                low=low,
                high=high,
                recovered=bool(rho >= MIN_RECOVERY_RHO or not varies),
            )
            rows.append(row)
        return pd.DataFrame(rows, columns=list(_ParameterRow._fields)).astype({"recovered": np.bool_})


def rank_correlation_interval(rho: float, n: int) -> tuple[float, float]:
    """The 95% interval of Spearman's correlation `rho` in `n` pairs, by Fisher's z.

    The variance is that of Bonett and Wright (2000), "Sample size requirements for estimating Pearson, Kendall and
    Spearman correlations", Psychometrika 65.
    """
    if n <= 3:
        return -1.0, 1.0
    z = np.arctanh(np.clip(rho, -_MAX_RHO, _MAX_RHO))
    margin = stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / (n - 3))
    return float(np.tanh(z - margin)), float(np.tanh(z + margin))


def recover(
    candidates: Sequence[Candidate],
    blank: Dataset,
    count: int,
    source: PlayerSource,
    fitter: Fitter,
    criterion: Criterion,
) -> Recovery:
    """Simulate players of each model, and fit every model to all of them.

    Parameters
    ----------
    candidates
        The models.
    blank
        The trials to play.
    count
        The number of players of each model.
    source
        Where the players' parameters come from.
    fitter
        Makes the fits, and holds the seed and the workers.
    criterion
        What the models are compared by. For the evidence, each true model's players form a cohort of their own.
    """
    source.check(candidates)
    players = {}
    for candidate in candidates:
        for player in source.players(candidate, blank, fitter.settings.seed, count):
            players[f"{candidate.name}-{player.name}"] = player
    fits = fitter.fit({name: player.trials for name, player in players.items()}, candidates).table
    fits.insert(1, "true_model", [players[name].candidate.name for name in fits["participant"]])

    fits_by_truth = {}
    cohorts = {}
    for true_model, cohort_fits in fits.groupby("true_model", sort=False):
        fits_by_truth[true_model] = cohort_fits
        cohorts[true_model] = {name: players[name].trials for name in cohort_fits["participant"]}

    if criterion == "evidence":
        tables = []
        for true_model, cohort in cohorts.items():
            evidence = estimate_evidence_as_needed(candidates, cohort, fits_by_truth[true_model], fitter)
            tables.append(with_evidence(fits_by_truth[true_model], cohort, evidence))
        fits = pd.concat(tables, ignore_index=True)

    models = [candidate.name for candidate in candidates]
    probed = "neig" if "neig" in models else models[0]
    sensitivity = ruling_sensitivity(cohorts[probed], candidates, fits_by_truth[probed], fitter)
    has_evidence = "log_evidence" in fits and fits["log_evidence"].notna().all()
    return Recovery(
        fits, _true_and_estimated(fits, players), sensitivity, probed, "evidence" if has_evidence else "bic"
    )


def _true_and_estimated(fits: pd.DataFrame, players: dict[str, Player]) -> pd.DataFrame:
    """The table `Recovery.estimates`, from each player's fit by their true model."""
    rows = []
    for fit in fits[fits["model"] == fits["true_model"]].to_dict("records"):
        player = players[fit["participant"]]
        learner = player.candidate.learner
        # Where several settings make the same model, a fit reports the canonical one.
        true_values = learner.model.canonical(player.parameters)
        for name in learner.space.free_names:
            is_on_bound = f" {name} " in f" {fit['on_bound']} "
            rows.append((fit["participant"], fit["model"], name, true_values[name], fit[name], is_on_bound))
    return pd.DataFrame(rows, columns=["participant", "model", "parameter", "true", "estimated", "on_bound"])
