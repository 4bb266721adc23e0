"""Compare models from a table of fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparison.precision import too_coarse
from analysis.comparison.random_effects import Frequencies, select
from analysis.comparison.statistics import holm, mean_test
from analysis.comparison.verdict import Verdict, idle_supersets, judge
from analysis.fitting.cohort import MIN_GROUP
from analysis.fitting.estimates import is_excluded
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats
from neig_common.errors import NeigError
from neig_common.tables import as_table

Criterion = Literal["evidence", "bic"]


@dataclass(frozen=True)
class Comparison:
    """Attributes
    ----------
    ranking
        A row per model, best first: mean criteria, and the random-effects results.
    paired
        A row per rival: how far it trails the winner, with tests of the criterion.
    families
        The random-effects results by family.
    adds_nothing
        Rivals that are not beaten, but contain the winner and fit no better.
    not_counted
        Models that gain nothing on one that they contain. They are left out of the count of people and of
        random-effects selection, where they would split its votes.
    too_coarse
        Models whose evidence is too rough for this comparison, as where it was refined for another.
    criterion, why_bic
        What the models are ranked by; and why, if that is BIC although the evidence was asked for.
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
        return list(self.ranking["model"])

    @property
    def gap(self) -> str:
        """The column that says how far a model trails, by the criterion."""
        return f"delta_{self.criterion}"

    def best_by(self, criterion: Criterion) -> str | None:
        column = self.ranking.get(f"delta_{criterion}")
        return None if column is None else str(self.ranking["model"][column.idxmin()])


def check_criterion(criterion: str) -> None:
    if criterion not in get_args(Criterion):
        raise NeigError(f"{argument('criterion')} is evidence or bic, not {criterion!r}.")


def judge_fits(fits: pd.DataFrame, criterion: Criterion) -> tuple[pd.DataFrame, Verdict]:
    """The log evidence by participant and model, best first, and the verdict on it."""
    scores = _by_model(fits, "log_evidence") if criterion == "evidence" else -_by_model(fits, "bic") / 2
    scores = scores[scores.mean()[fits["model"].unique()].sort_values(ascending=False, kind="stable").index]
    errors = _errors(fits, scores) if criterion == "evidence" else None
    return scores, judge(scores.to_numpy(), errors, _contains(fits, scores))


def counted_scores(fits: pd.DataFrame, scores: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """The `scores` that `judge_fits` gave, without the models that would only split another's votes."""
    if criterion == "bic":
        return scores
    return scores.loc[:, ~idle_supersets(scores.to_numpy(), _errors(fits, scores), _contains(fits, scores))]


def compare_models(
    fits: pd.DataFrame, families: Mapping[str, str], criterion: Criterion = "evidence"
) -> Comparison:
    check_criterion(criterion)
    fits = fits[~is_excluded(as_table(fits, "the fits")).to_numpy()]
    _check_fits(fits)
    no_evidence = _why_no_evidence(fits)
    why_bic = no_evidence * (criterion == "evidence")
    criterion = "bic" if no_evidence else criterion
    scores, verdict = judge_fits(fits, criterion)
    order = list(scores.columns)
    bases = fits.groupby("model")["variant_of"].first() if "variant_of" in fits else {}
    counted = counted_scores(fits, scores, criterion)
    by_model = select(counted.to_numpy(), list(counted))
    by_family = select(
        counted.to_numpy(), [families.get(m, families.get(bases.get(m, ""), "custom")) for m in counted]
    )

    means = fits.groupby("model")[["n_params", "log_likelihood", "aic", "bic"]].mean().loc[order]
    ranking = means.assign(
        n_params=fits.groupby("model")["n_params"].max(), delta_bic=means["bic"] - means["bic"].min()
    )
    if not no_evidence:
        evidence = fits.groupby("model")["log_evidence"].mean()
        ranking = ranking.assign(log_evidence=evidence, delta_evidence=evidence.max() - evidence)
    best_for = counted.idxmax(axis=1).value_counts().reindex(order, fill_value=0)
    beaten, adds_nothing, not_separated = (
        [order[k] for k in kind] for kind in (verdict.beaten, verdict.adds_nothing, verdict.not_separated)
    )
    frequencies = pd.DataFrame(_frequency_columns(by_model), by_model.names)
    return Comparison(
        ranking.assign(best_for=best_for).join(frequencies).reset_index(),
        _paired(fits, scores, criterion, verdict.p_values, beaten),
        pd.DataFrame({"family": by_family.names, **_frequency_columns(by_family)}),
        order[verdict.winner], beaten, not_separated, adds_nothing, by_model.omnibus_risk,
        len(scores), criterion, why_bic,
        not_counted=[model for model in order if model not in counted],
        too_coarse=_too_coarse(fits, scores) if criterion == "evidence" else [],
    )  # fmt: skip


def _by_model(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    return fits.pivot(index="participant", columns="model", values=column)


def _errors(fits: pd.DataFrame, scores: pd.DataFrame) -> Floats:
    errors: Floats = _by_model(fits, "log_evidence_error")[scores.columns].to_numpy()
    return errors


def _contains(fits: pd.DataFrame, scores: pd.DataFrame) -> Bools:
    inner = fits.groupby("model")["contains"].first().fillna("") if "contains" in fits else {}
    return np.array([[other in str(inner.get(own, "")).split() for other in scores] for own in scores])


def _too_coarse(fits: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    if "evidence_level" not in fits:  # as in fits of 0.2.0, which refined every model alike
        return []
    levels = fits.groupby("model")["evidence_level"].min()[scores.columns].to_numpy()
    return list(
        scores.columns[too_coarse(scores.to_numpy(), _errors(fits, scores), levels, _contains(fits, scores))]
    )


def _check_fits(fits: pd.DataFrame) -> None:
    if missing := {"participant", "model", "n_params", "log_likelihood", "aic", "bic"} - set(fits.columns):
        raise NeigError(f"The fits have no column '{min(missing)}'.")
    if fits.empty:
        raise NeigError("The fits hold no one who is not excluded.")
    if fits.duplicated(["participant", "model"]).any():
        raise NeigError(
            "The fits hold a participant and model twice. Give each variant of a model its own name."
        )
    if (as_table(fits, "the fits").numbers("timed") == 1).nunique() > 1:
        raise NeigError(
            "Some of these fits score reaction times and some do not, so they cannot be ranked together."
        )
    if "n_trials" in fits and (uneven := fits.groupby("participant")["n_trials"].nunique() > 1).any():
        raise NeigError(f"The models of participant '{uneven.idxmax()}' were fitted to different trials.")
    if (lacking := _by_model(fits, "bic").isna().any(axis=1)).any():
        raise NeigError(f"Not every model is fitted to participant '{lacking.idxmax()}'.")


def _why_no_evidence(fits: pd.DataFrame) -> str:
    if fits["participant"].nunique() < MIN_GROUP:
        return f"the evidence needs {MIN_GROUP} participants"
    if not {"log_evidence", "log_evidence_error"} <= set(fits.columns) or fits["log_evidence"].isna().any():
        return "some or all of these fits have no evidence"
    if "cohort" in fits and (fits.groupby("participant")["cohort"].nunique() > 1).any():
        return "the models' evidence comes from different cohorts"
    return ""


def _frequency_columns(found: Frequencies) -> dict[str, object]:
    return {
        "frequency": found.expected,
        "exceedance": found.exceedance,
        "protected_exceedance": found.protected,
    }


def _paired(
    fits: pd.DataFrame, scores: pd.DataFrame, criterion: Criterion, p_values: np.ndarray, beaten: list[str]
) -> pd.DataFrame:
    (winner, *rivals), log_likelihood, bic = (
        scores.columns,
        _by_model(fits, "log_likelihood"),
        _by_model(fits, "bic"),
    )
    rows = []
    for rival, p_holm in zip(rivals, p_values[1:], strict=True):
        gaps = (scores[winner] - scores[rival]) * (2 if criterion == "bic" else 1)
        test = mean_test(gaps)
        testable = len(gaps) >= MIN_GROUP and np.ptp(gaps) > 1e-9
        in_likelihood = mean_test(log_likelihood[winner] - log_likelihood[rival])
        rows.append(
            {"rival": rival, f"delta_{criterion}": test.mean, "low": test.low, "high": test.high, "t": test.t}
            | {"p_holm": p_holm, "p_wilcoxon": stats.wilcoxon(gaps).pvalue if testable else np.nan}
            | {
                "d": test.d,
                "d_low": test.d_low,
                "d_high": test.d_high,
                "delta_bic": (bic[rival] - bic[winner]).mean(),
            }
            | {"delta_llh": in_likelihood.mean, "p_llh": in_likelihood.p, "beaten": rival in beaten}
        )
    table = pd.DataFrame(rows)
    return table.assign(p_wilcoxon=holm(table["p_wilcoxon"]), p_llh=holm(table["p_llh"])) if rows else table
