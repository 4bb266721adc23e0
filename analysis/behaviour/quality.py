"""Each participant's data quality, and who is excluded. Nobody is dropped unless the user says so."""

import operator
import re
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import pandas as pd
from scipy import stats

from analysis.behaviour.episodes import accuracy, best_on_offer, judged_trials
from analysis.comparison.statistics import ALPHA
from analysis.data.dataset import Dataset
from analysis.data.trials import MISSED, Trials
from neig_common.arguments import argument
from neig_common.arrays import Ints
from neig_common.errors import NeigError, suggest
from schedules.files.log_format import onset_errors, person_key

MEASURES = (
    "n_answered",
    "miss_rate",
    "accuracy",
    "p_chance",
    "side_bias",
    "median_rt",
    "onset_error_p99_ms",
    "resumptions",
)
_MANY_MISSES = 0.1
_SIDE_BIAS = 0.15  # above an equal share
_HALF_A_FRAME_MS = 1000 / 120
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def quality_table(dataset: Dataset) -> pd.DataFrame:
    rows = []
    for participant, best in best_on_offer(dataset).items():
        trials = dataset.trials[participant]
        measures = _measure(dataset, participant, trials, best)
        flags = {
            "many misses": measures["miss_rate"] > _MANY_MISSES,
            "not above chance": measures["p_chance"] >= ALPHA,
            "side bias": measures["side_bias"] > _SIDE_BIAS,
            "one option only": dataset.of(participant)["choice"][trials.scored].nunique() == 1,
            "late onsets": measures["onset_error_p99_ms"] > _HALF_A_FRAME_MS,
            "resumed": measures["resumptions"] > 0,
            "unfinished": participant in dataset.unfinished,
        }
        rows.append(
            {"participant": participant, **measures, "flags": ", ".join(f for f in flags if flags[f])}
        )
    return pd.DataFrame(rows)


def exclusions(quality: pd.DataFrame, names: Sequence[str], rules: Sequence[str]) -> Mapping[str, str]:
    """Who is excluded, and why. A rule reads like "accuracy<0.55"."""
    spelling = {person_key(name): name for name in quality["participant"]}
    reasons = {}
    for name in names:
        if person_key(name) not in spelling:
            raise NeigError(f"{argument('exclude')}: there is no participant '{name}' in these data.")
        reasons[spelling[person_key(name)]] = "by name"
    for rule in rules:
        parts = re.fullmatch(r"\s*(\w+)\s*(<=|>=|<|>)\s*(\d+\.?\d*|\.\d+)\s*", rule)
        if not parts:
            raise NeigError(f"{argument('exclude_if')} takes a rule such as \"accuracy<0.55\", not '{rule}'.")
        if parts[1] not in MEASURES:
            raise NeigError(
                f"{argument('exclude_if')}: there is no measure '{parts[1]}'. {suggest(parts[1], MEASURES)}"
            )
        if quality[parts[1]].isna().all():
            raise NeigError(f"{argument('exclude_if')}: these data do not give '{parts[1]}'.")
        for name in quality["participant"][_OPERATORS[parts[2]](quality[parts[1]], float(parts[3]))]:
            reasons.setdefault(name, f"by the rule {rule.strip()}")
    if len(reasons) == len(quality):
        raise NeigError("That would exclude every participant. Note that shares run from 0 to 1.")
    return reasons


def _measure(dataset: Dataset, participant: str, trials: Trials, best: Ints) -> dict[str, float]:
    rows = dataset.of(participant)
    judged = judged_trials(trials, best)
    share = accuracy(trials, best)
    is_timed = {"onset", "onset_planned"} <= dataset.roles
    return {
        "n_answered": int(trials.answered.sum()),
        "miss_rate": float((~trials.answered).mean()),
        "accuracy": share,
        "p_chance": _p_chance(round(share * judged.sum()), trials.n_offered[judged])
        if judged.any()
        else np.nan,
        "side_bias": _side_bias(dataset, rows, trials) if "side" in dataset.roles else np.nan,
        "median_rt": rows["rt"][trials.answered].dropna().median(),
        "onset_error_p99_ms": onset_errors(rows)["onset_error_p99_ms"] if is_timed else np.nan,
        "resumptions": int((rows["gap"] == "resume").sum()) if "gap" in dataset.roles else 0,
    }


def _p_chance(correct: int, n_offered: Ints) -> float:
    """The chance of as many best choices by guessing: a binomial for each size of offer, summed."""
    parts = [
        stats.binom.pmf(np.arange(n + 1), n, 1 / size)
        for size, n in zip(*np.unique(n_offered, return_counts=True), strict=True)
    ]
    return min(float(reduce(np.convolve, parts)[correct:].sum()), 1.0)


def _side_bias(dataset: Dataset, rows: pd.DataFrame, trials: Trials) -> float:
    """The most that one side's share exceeds what guessing among the offers would give it."""
    counted = trials.scored & (rows["side"] != "").to_numpy()
    shares = rows["side"][counted].value_counts(normalize=True)
    chances = 1 / trials.n_offered[counted]
    if not counted.any():
        return np.nan
    if not all(f"place_{option}" in dataset.roles for option in dataset.design.options):
        return float(shares.max() - chances.mean())
    expected = pd.Series(0.0, shares.index)
    for option in dataset.design.options:
        slots = trials.positions_of(option)[counted]
        on_offer = (slots != MISSED) & trials.offered[counted][np.arange(len(slots)), slots]
        expected += (
            pd.Series(on_offer * chances)
            .groupby(rows[f"place_{option}"][counted].to_numpy())
            .sum()
            .reindex(shares.index, fill_value=0)
        )
    return float((shares - expected / counted.sum()).max())
