"""Test each model's curves against the people's. A difference rejects a model; its absence proves nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.behaviour.curves import PEOPLE, by_level, thin_levels
from analysis.comparison.statistics import ALPHA, holm, mean_test, paired_t_test, repeated_anova
from analysis.fitting.cohort import MIN_GROUP

_COVERAGE = 0.8  # the share of participants who must have a level for it to enter the ANOVA


@dataclass(frozen=True)
class Falsification:
    tests: pd.DataFrame  # a row per model and curve
    points: pd.DataFrame  # a row per model, curve and level

    def rejected_by(self, model: str) -> list[str]:
        if self.tests.empty:
            return []
        return list(self.tests["curve"][(self.tests["model"] == model) & self.tests["rejected"]])

    def was_tested(self, model: str) -> bool:
        return not self.tests.empty and bool((self.tests["model"] == model).any())


def tested_curves(curves: pd.DataFrame) -> list[str]:
    return [
        n
        for n in curves["curve"].unique()
        if n in ("adaptation", "learning", "switch") or n.startswith("adaptation, type")
    ]


def falsify(
    curves: pd.DataFrame, models: Sequence[str], twins: Mapping[str, pd.DataFrame] | None = None
) -> Falsification:
    """Given the curves of each model's `twins`, their gaps are taken off the people's."""
    by_source = dict(iter(curves.groupby("source", sort=False)))
    names = tested_curves(curves)
    tests = []
    points = []
    for model in models:
        own = []
        both = pd.concat([by_source[PEOPLE], by_source.get(model)])
        for name in names:
            differences = _gaps(both, model, name, by_trials=twins is not None)
            if twins is not None:
                differences -= (
                    _gaps(twins[model], model, name, by_trials=True).reindex_like(differences).fillna(0)
                )
            if len(complete := _complete(differences)) >= MIN_GROUP:
                own.append({"model": model, "curve": name} | _test_curve(complete))
                points.append(_test_points(differences).assign(model=model, curve=name))
        if own:
            table = pd.DataFrame(own)
            table[["p_level", "p_shape"]] = holm(table[["p_level", "p_shape"]].to_numpy().ravel()).reshape(
                -1, 2
            )
            tests.append(table.assign(rejected=(table[["p_level", "p_shape"]] < ALPHA).any(axis=1)))
    if not tests:
        return Falsification(pd.DataFrame(), pd.DataFrame())
    order = ["model", "curve", "x", "n", "difference", "low", "high", "t", "p_holm"]
    return Falsification(pd.concat(tests, ignore_index=True), pd.concat(points, ignore_index=True)[order])


def _gaps(curves: pd.DataFrame, model: str, curve: str, by_trials: bool) -> pd.DataFrame:
    """Model minus people, as participants by levels. With `by_trials`, each counts by their share of a level's."""
    people = by_level(curves, PEOPLE, curve).drop(columns=thin_levels(curves, PEOPLE, curve))
    gaps = by_level(curves, model, curve).reindex_like(people) - people
    counts = by_level(curves, PEOPLE, curve, "n_trials").reindex_like(people).fillna(0)
    return gaps.fillna(0) * counts / counts.mean() if by_trials else gaps


def _complete(differences: pd.DataFrame) -> pd.DataFrame:
    return differences.loc[:, differences.notna().mean() >= _COVERAGE].dropna().dropna(axis=0, how="all")


def _test_curve(differences: pd.DataFrame) -> dict[str, float]:
    """The thesis's level × source ANOVA: its main effect of source is this t-test, its interaction the F."""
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
    test = paired_t_test(differences.to_numpy(float))
    low, high = test.interval
    columns = {
        "n": differences.count(),
        "difference": differences.mean(),
        "low": low,
        "high": high,
        "t": test.t,
    }
    return pd.DataFrame(
        columns | {"p_holm": holm(np.where(np.isfinite(test.t), test.p, np.nan))}
    ).reset_index()
