"""Test each model's curves against the people's. A difference rejects a model; its absence proves nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.behaviour.curves import PEOPLE, by_level, thin_levels
from analysis.comparison.statistics import ALPHA, holm, mean_test, paired_t_test, repeated_anova
from analysis.fitting.cohort import MIN_GROUP

_MIN_COVERAGE = 0.8  # the share of participants who must have a level for it to enter the ANOVA


@dataclass(frozen=True)
class Falsification:
    """The tests of each model's curves against the people's. Both tables are empty if nothing could be tested.

    Attributes
    ----------
    tests
        A row per model and curve: the mean `difference`, model minus people, as a share; the tests of the curve's
        overall height (`p_level`) and of its shape (`p_shape`); and whether either one `rejected` the model.
    points
        A row per model, curve and level, with a t-test of the difference there.
    """

    tests: pd.DataFrame
    points: pd.DataFrame

    def rejected_by(self, model: str) -> list[str]:
        """The names of the curves that reject a model."""
        if self.tests.empty:
            return []
        return list(self.tests["curve"][(self.tests["model"] == model) & self.tests["rejected"]])

    def was_tested(self, model: str) -> bool:
        """Whether any of a model's curves was tested."""
        return not self.tests.empty and bool((self.tests["model"] == model).any())


def tested_curves(curves: pd.DataFrame) -> list[str]:
    """The names of the curves in a table that models are tested on. The rest are only drawn."""
    return [
        name
        for name in curves["curve"].unique()
        if name in ("adaptation", "learning", "switch") or name.startswith("adaptation, type")
    ]


def falsify(
    curves: pd.DataFrame, models: Sequence[str], twins: Mapping[str, pd.DataFrame] | None = None
) -> Falsification:
    """Test whether each model's curves differ from the people's, in height or in shape.

    A curve is tested only if at least `MIN_GROUP` participants have all of its common levels.

    Parameters
    ----------
    curves
        A table of the people's curves and the models'.
    models
        The names of the models to test.
    twins
        By model, the table from `twin_curves`. The gap between the twins and their refitted model is then taken off
        the gap between the people and theirs.
    """
    by_source = dict(iter(curves.groupby("source", sort=False)))
    curve_names = tested_curves(curves)
    tests = []
    points = []
    for model in models:
        model_tests = []
        people_and_model = pd.concat([by_source[PEOPLE], by_source.get(model)])
        for curve in curve_names:
            differences = _gaps(people_and_model, model, curve, weigh_by_trials=twins is not None)
            if twins is not None:
                twin_differences = _gaps(twins[model], model, curve, weigh_by_trials=True)
                differences -= twin_differences.reindex_like(differences).fillna(0)
            complete = _complete_cases(differences)
            if len(complete) >= MIN_GROUP:
                model_tests.append({"model": model, "curve": curve} | _test_curve(complete))
                points.append(_test_points(differences).assign(model=model, curve=curve))
        if model_tests:
            tests.append(_with_verdicts(pd.DataFrame(model_tests)))
    if not tests:
        return Falsification(pd.DataFrame(), pd.DataFrame())
    columns = ["model", "curve", "x", "n", "difference", "low", "high", "t", "p_holm"]
    return Falsification(pd.concat(tests, ignore_index=True), pd.concat(points, ignore_index=True)[columns])


def _gaps(curves: pd.DataFrame, model: str, curve: str, weigh_by_trials: bool) -> pd.DataFrame:
    """The model's curve minus the people's, with a row per participant and a column per level that is not thin.

    With `weigh_by_trials`, each gap is multiplied by the participant's trials at that level over everyone's mean,
    and one that is missing counts as 0.
    """
    people = by_level(curves, PEOPLE, curve).drop(columns=thin_levels(curves, PEOPLE, curve))
    gaps = by_level(curves, model, curve).reindex_like(people) - people
    counts = by_level(curves, PEOPLE, curve, "n_trials").reindex_like(people).fillna(0)
    return gaps.fillna(0) * counts / counts.mean() if weigh_by_trials else gaps


def _complete_cases(differences: pd.DataFrame) -> pd.DataFrame:
    """Keep the levels that most participants have, and then the participants who have all of those."""
    is_common = differences.notna().mean() >= _MIN_COVERAGE
    # If no level is common, the rows are empty, and only the second `dropna` removes them.
    return differences.loc[:, is_common].dropna().dropna(axis=0, how="all")


def _with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """One model's tests, with Holm's correction over all their p-values, and the column `rejected`."""
    p_columns = ["p_level", "p_shape"]
    corrected = tests.copy()
    corrected[p_columns] = holm(tests[p_columns].to_numpy().ravel()).reshape(-1, 2)
    return corrected.assign(rejected=(corrected[p_columns] < ALPHA).any(axis=1))


def _test_curve(differences: pd.DataFrame) -> dict[str, float]:
    """Test one curve with the thesis's level × source ANOVA, from differences by participant and level.

    The main effect of source is a t-test of each participant's mean difference. The interaction is an F-test of
    whether the differences vary with the level.
    """
    level = mean_test(differences.mean(axis=1))
    shape = repeated_anova(differences.to_numpy())
    return {
        "n": len(differences),
        "difference": level.mean,
        "low": level.low,
        "high": level.high,
        "t": level.t,
        "p_level": level.p,
        "d": level.d,
        "d_low": level.d_low,
        "d_high": level.d_high,
        "f": shape.f,
        "df1": shape.df1,
        "df2": shape.df2,
        "epsilon": shape.epsilon,
        "p_shape": shape.p,
        "eta_squared": shape.eta_squared,
        "eta_low": shape.eta_low,
        "eta_high": shape.eta_high,
    }


def _test_points(differences: pd.DataFrame) -> pd.DataFrame:
    """A row per level, with a t-test of the differences there, and Holm's correction over the levels."""
    test = paired_t_test(differences.to_numpy(float))
    low, high = test.interval
    columns = {
        "n": differences.count(),
        "difference": differences.mean(),
        "low": low,
        "high": high,
        "t": test.t,
        "p_holm": holm(np.where(np.isfinite(test.t), test.p, np.nan)),
    }
    return pd.DataFrame(columns).reset_index()
