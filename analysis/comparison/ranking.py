"""Compare models from a table of fits, which has a row for each participant and model.

A *score* here is a log evidence in nats: the column `log_evidence`, or −BIC/2 where the criterion is BIC.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparison.precision import too_coarse
from analysis.comparison.random_effects import Frequencies, estimate_frequencies
from analysis.comparison.statistics import MIN_SPREAD, holm, mean_test
from analysis.comparison.verdict import BIC_PER_NAT, Verdict, idle_supersets, judge
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.estimates import is_excluded
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats
from neig_common.errors import NeigError
from neig_common.tables import as_table

Criterion = Literal["evidence", "bic"]

_REQUIRED_COLUMNS = {"participant", "model", "n_params", "log_likelihood", "aic", "bic"}


@dataclass(frozen=True)
class Comparison:
    """The result of comparing models on one cohort. Lists of models are in the order of the ranking.

    Attributes
    ----------
    ranking
        A row per model, best first: its mean criteria, how far it trails (`delta_bic`, `delta_evidence`), for how
        many people it is the best (`best_for`), and the results of random-effects selection.
    paired
        A row per rival: how far it trails the winner, with paired tests of the criterion and of the log-likelihood.
    families
        A row per family of models, with the results of random-effects selection.
    winner
        The model that is the best by the criterion, summed over the participants.
    beaten
        The rivals that the winner beats.
    not_separated
        The rivals that are not beaten, and do not contain the winner.
    adds_nothing
        The rivals that are not beaten, but contain the winner and fit no better.
    omnibus_risk
        The probability that all the counted models are equally common in the population.
    n_participants
        The number of participants compared, without the excluded.
    criterion
        What the models are ranked by: "evidence" or "bic".
    why_bic
        The reason, if they are ranked by BIC although the evidence was asked for. Otherwise empty.
    not_counted
        Models that gain nothing on one that they contain. They are left out of the count of people and of
        random-effects selection, where they would split its votes.
    too_coarse
        Models whose evidence is too rough for this comparison, as where it was refined for another.
    """

    ranking: pd.DataFrame
    paired: pd.DataFrame
    families: pd.DataFrame
    winner: str
    beaten: list[str]
    not_separated: list[str]
    adds_nothing: list[str]
    omnibus_risk: float
    n_participants: int
    criterion: Criterion
    why_bic: str = ""
    not_counted: Sequence[str] = ()
    too_coarse: Sequence[str] = ()

    @property
    def models(self) -> list[str]:
        """The names of all the models, best first."""
        return list(self.ranking["model"])

    @property
    def gap(self) -> str:
        """The name of the column of `ranking` that says how far a model trails, by the criterion."""
        return f"delta_{self.criterion}"

    def best_by(self, criterion: Criterion) -> str | None:
        """Return the model that `criterion` puts first, or None if the fits lack that criterion."""
        gaps = self.ranking.get(f"delta_{criterion}")
        return None if gaps is None else str(self.ranking["model"][gaps.idxmin()])


def check_criterion(criterion: str) -> None:
    """Raise a NeigError unless `criterion` is "evidence" or "bic"."""
    if criterion not in get_args(Criterion):
        raise NeigError(f"{argument('criterion')} is evidence or bic, not {criterion!r}.")


def judge_fits(fits: pd.DataFrame, criterion: Criterion) -> tuple[pd.DataFrame, Verdict]:
    """Return the scores, with a row per participant and a column per model, best first; and the verdict on them.

    The verdict gives each model by its position among those columns. Models that tie keep their order in `fits`.
    """
    scores = _pivot(fits, "log_evidence") if criterion == "evidence" else -_pivot(fits, "bic") / BIC_PER_NAT
    means = scores.mean()[fits["model"].unique()]
    scores = scores[means.sort_values(ascending=False, kind="stable").index]
    errors = _evidence_errors(fits, scores) if criterion == "evidence" else None
    return scores, judge(scores.to_numpy(), errors, _nesting(fits, scores))


def counted_scores(fits: pd.DataFrame, scores: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Return the `scores` that `judge_fits` gave, without the models that would only split another's votes.

    BIC charges in full for an idle parameter, so under BIC every model is kept.
    """
    if criterion == "bic":
        return scores
    is_idle = idle_supersets(scores.to_numpy(), _evidence_errors(fits, scores), _nesting(fits, scores))
    return scores.loc[:, ~is_idle]


def compare_models(
    fits: pd.DataFrame, families: Mapping[str, str], criterion: Criterion = "evidence"
) -> Comparison:
    """Rank the models in a table of fits, test the winner against each rival, and estimate how common each is.

    Parameters
    ----------
    fits
        A row for each participant and model, as in fits.csv. Rows that are marked as excluded are left out.
    families
        The family of each model, by name. A variant that is not listed takes its model's, and any other is "custom".
    criterion
        What to rank by. BIC takes the place of the evidence where the fits have none that can be compared.
    """
    check_criterion(criterion)
    fits = fits[~is_excluded(as_table(fits, "the fits")).to_numpy()]
    _check_fits(fits)
    why_no_evidence = _why_no_evidence(fits)
    why_bic = why_no_evidence if criterion == "evidence" else ""
    if why_no_evidence:
        criterion = "bic"

    scores, verdict = judge_fits(fits, criterion)
    models = list(scores.columns)
    beaten = [models[k] for k in verdict.beaten]

    counted = counted_scores(fits, scores, criterion)
    by_model = estimate_frequencies(counted.to_numpy(), list(counted))
    by_family = estimate_frequencies(counted.to_numpy(), _family_labels(fits, list(counted), families))

    ranking = _mean_criteria(fits, models, has_evidence=not why_no_evidence)
    best_for = counted.idxmax(axis=1).value_counts().reindex(models, fill_value=0)
    frequencies = pd.DataFrame(_frequency_columns(by_model), by_model.names)
    return Comparison(
        ranking=ranking.assign(best_for=best_for).join(frequencies).reset_index(),
        paired=_paired_tests(fits, scores, criterion, verdict.p_values, beaten),
        families=pd.DataFrame({"family": by_family.names, **_frequency_columns(by_family)}),
        winner=models[verdict.winner],
        beaten=beaten,
        not_separated=[models[k] for k in verdict.not_separated],
        adds_nothing=[models[k] for k in verdict.adds_nothing],
        omnibus_risk=by_model.omnibus_risk,
        n_participants=len(scores),
        criterion=criterion,
        why_bic=why_bic,
        not_counted=[model for model in models if model not in counted],
        too_coarse=_too_coarse_models(fits, scores) if criterion == "evidence" else [],
    )


def _pivot(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return one column of the fits, with a row per participant and a column per model."""
    return fits.pivot(index="participant", columns="model", values=column)


def _evidence_errors(fits: pd.DataFrame, scores: pd.DataFrame) -> Floats:
    """Return the Monte Carlo errors of the evidence, with the shape and the order of `scores`."""
    errors: Floats = _pivot(fits, "log_evidence_error")[scores.columns].to_numpy()
    return errors


def _nesting(fits: pd.DataFrame, scores: pd.DataFrame) -> Bools:
    """Return a matrix over the models of `scores`, true where the fits say that the row's contains the column's."""
    listed = fits.groupby("model")["contains"].first().fillna("") if "contains" in fits else {}
    rows = []
    for model in scores.columns:
        special_cases = str(listed.get(model, "")).split()
        rows.append([other in special_cases for other in scores.columns])
    return np.array(rows)


def _family_labels(fits: pd.DataFrame, models: Sequence[str], families: Mapping[str, str]) -> list[str]:
    """Return each model's family: the one listed for it, or else for the model of which it is a variant."""
    variant_of = fits.groupby("model")["variant_of"].first() if "variant_of" in fits else {}
    labels = []
    for model in models:
        family_of_base = families.get(variant_of.get(model, ""), "custom")
        labels.append(families.get(model, family_of_base))
    return labels


def _mean_criteria(fits: pd.DataFrame, models: list[str], has_evidence: bool) -> pd.DataFrame:
    """Return each model's criteria, averaged over the participants, and how far it trails the best by each."""
    by_model = fits.groupby("model")
    means = by_model[["n_params", "log_likelihood", "aic", "bic"]].mean().loc[models]
    table = means.assign(n_params=by_model["n_params"].max(), delta_bic=means["bic"] - means["bic"].min())
    if has_evidence:
        evidence = by_model["log_evidence"].mean()
        table = table.assign(log_evidence=evidence, delta_evidence=evidence.max() - evidence)
    return table


def _too_coarse_models(fits: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    """Return the models whose evidence would need a finer level, for a comparison of just these."""
    if "evidence_level" not in fits:  # as in fits of 0.2.0, which refined every model alike
        return []
    levels = fits.groupby("model")["evidence_level"].min()[scores.columns].to_numpy()
    is_coarse = too_coarse(scores.to_numpy(), _evidence_errors(fits, scores), levels, _nesting(fits, scores))
    return list(scores.columns[is_coarse])


def _check_fits(fits: pd.DataFrame) -> None:
    """Raise a NeigError unless the table holds exactly one comparable fit of every model to every participant."""
    if missing := _REQUIRED_COLUMNS - set(fits.columns):
        raise NeigError(f"The fits have no column '{min(missing)}'.")
    if fits.empty:
        raise NeigError("The fits hold no one who is not excluded.")
    if fits.duplicated(["participant", "model"]).any():
        raise NeigError(
            "The fits hold a participant and model twice. Give each variant of a model its own name."
        )
    is_timed = as_table(fits, "the fits").numbers("timed") == 1
    if is_timed.nunique() > 1:
        raise NeigError(
            "Some of these fits score reaction times and some do not, so they cannot be ranked together."
        )
    if "n_trials" in fits:
        trials_differ = fits.groupby("participant")["n_trials"].nunique() > 1
        if trials_differ.any():
            participant = trials_differ.idxmax()
            raise NeigError(f"The models of participant '{participant}' were fitted to different trials.")
    lacks_a_model = _pivot(fits, "bic").isna().any(axis=1)
    if lacks_a_model.any():
        raise NeigError(f"Not every model is fitted to participant '{lacks_a_model.idxmax()}'.")


def _why_no_evidence(fits: pd.DataFrame) -> str:
    """Return the reason why these fits cannot be ranked by their evidence, or "" if they can."""
    if fits["participant"].nunique() < MIN_GROUP:
        return f"the evidence needs {MIN_GROUP} participants"
    if not {"log_evidence", "log_evidence_error"} <= set(fits.columns) or fits["log_evidence"].isna().any():
        return "some or all of these fits have no evidence"
    if "cohort" in fits and (fits.groupby("participant")["cohort"].nunique() > 1).any():
        return "the models' evidence comes from different cohorts"
    return ""


def _frequency_columns(frequencies: Frequencies) -> dict[str, object]:
    return {
        "frequency": frequencies.expected,
        "exceedance": frequencies.exceedance,
        "protected_exceedance": frequencies.protected,
    }


def _paired_tests(
    fits: pd.DataFrame, scores: pd.DataFrame, criterion: Criterion, p_values: Floats, beaten: list[str]
) -> pd.DataFrame:
    """Return a row per rival, with paired tests of how far it trails the winner, in the criterion's units.

    `scores` has the winner first, and `p_values` are the verdict's. Every p in the table is corrected for the number
    of tests.
    """
    winner, *rivals = scores.columns
    log_likelihoods = _pivot(fits, "log_likelihood")
    bics = _pivot(fits, "bic")
    units_per_nat = BIC_PER_NAT if criterion == "bic" else 1
    rows = []
    for rival, p_holm in zip(rivals, p_values[1:], strict=True):
        gaps = (scores[winner] - scores[rival]) * units_per_nat
        test = mean_test(gaps)
        is_testable = len(gaps) >= MIN_GROUP and np.ptp(gaps) > MIN_SPREAD
        likelihood_test = mean_test(log_likelihoods[winner] - log_likelihoods[rival])
        rows.append(
            {
                "rival": rival,
                f"delta_{criterion}": test.mean,
                "low": test.low,
                "high": test.high,
                "t": test.t,
                "p_holm": p_holm,
                "p_wilcoxon": stats.wilcoxon(gaps).pvalue if is_testable else np.nan,
                "d": test.d,
                "d_low": test.d_low,
                "d_high": test.d_high,
                "delta_bic": (bics[rival] - bics[winner]).mean(),  # under BIC, this is the second column
                "delta_llh": likelihood_test.mean,
                "p_llh": likelihood_test.p,
                "beaten": rival in beaten,
            }
        )
    table = pd.DataFrame(rows)
    if not rows:
        return table
    return table.assign(p_wilcoxon=holm(table["p_wilcoxon"]), p_llh=holm(table["p_llh"]))
