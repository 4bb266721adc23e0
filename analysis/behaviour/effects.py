"""Effects in the people's own behaviour: practice, reversal types and primes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.behaviour.curves import PEOPLE, Curves, by_level
from analysis.comparison.statistics import holm, mean_test
from analysis.data.dataset import Dataset


def curves_by_prime(dataset: Dataset) -> pd.DataFrame:
    """The people's curves on the main trials, with the prime that came before as their source.

    The table is empty unless the data have two primes or more.
    """
    trials = dataset.table
    if not {"prime", "phase"} <= dataset.roles or trials["prime"].nunique() < 2:
        return pd.DataFrame()
    by_prime = [
        Curves(replace(dataset, table=rows)).of_people().assign(source=prime)
        for prime, rows in trials[trials["phase"] == "main"].groupby("prime")
    ]
    return pd.concat(by_prime, ignore_index=True) if by_prime else pd.DataFrame()


def behavioural_effects(curves: pd.DataFrame, primed: pd.DataFrame) -> pd.DataFrame:
    """Test each contrast of the people's curves that the data allow, with a paired t-test across participants.

    Parameters
    ----------
    curves
        A table of curves, of which only the people's are read.
    primed
        The table from `curves_by_prime`, which may be empty.

    Returns
    -------
    DataFrame
        A row per contrast, with its name and the fields of a `MeanTest`. Its p-value is given as `p_holm`, after
        Holm's correction for the number of rows.
    """

    def height(curve: str, table: pd.DataFrame = curves, source: str = PEOPLE) -> pd.Series:
        """Each participant's mean over the points of a curve."""
        return by_level(table, source, curve).mean(axis=1)

    # The first episode is easier, as there is nothing to unlearn.
    later_episodes = by_level(curves, PEOPLE, "episode").iloc[:, 1:]
    between_halves = height("adaptation, second half") - height("adaptation, first half")
    between_types = height("adaptation, type 1") - height("adaptation, type 2")
    contrasts = {
        "Accuracy: change per episode, from the second": _slopes(later_episodes),
        "Adaptation: second half − first half": between_halves,
        "Adaptation: type 1 − type 2 reversals": between_types,
    }
    primes = primed["source"].unique() if len(primed) else []
    for one, other in combinations(primes, 2):
        slopes = {prime: _slopes(by_level(primed, prime, "switch")) for prime in (one, other)}
        heights = {prime: height("adaptation", primed, prime) for prime in (one, other)}
        contrasts[f"Adaptation: {one} − {other} prime"] = heights[one] - heights[other]
        contrasts[f"Slope of the switch curve: {one} − {other} prime"] = slopes[one] - slopes[other]
    table = pd.DataFrame(
        {"contrast": name} | mean_test(values)._asdict() for name, values in contrasts.items()
    )
    table = table[table["n"] > 0]
    return table.assign(p=holm(table["p"])).rename(columns={"p": "p_holm"})


def _slopes(curve: pd.DataFrame) -> pd.Series:
    """The least-squares slope of each participant's row of a curve from `by_level`, if it has two points or more."""
    slopes = {}
    for participant, row in curve.iterrows():
        points = row.dropna()
        if len(points) > 1:
            slope, _ = np.polyfit(points.index, points, deg=1)
            slopes[participant] = slope
    return pd.Series(slopes, dtype=float)
