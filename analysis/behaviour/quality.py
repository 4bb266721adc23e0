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
# A participant is flagged above each of these three.
_MAX_MISS_RATE = 0.1
_MAX_SIDE_BIAS = 0.15  # above the share that guessing would give a side
_MAX_ONSET_ERROR_MS = 1000 / 120  # half a frame at 60 Hz
_OPERATORS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def quality_table(dataset: Dataset) -> pd.DataFrame:
    """A row per participant, with each of the `MEASURES`, and `flags` that list in words whatever looks wrong.

    Shares run from 0 to 1, and `median_rt` is in seconds. A measure that the data do not give is NaN.
    """
    rows = []
    for participant, best in best_on_offer(dataset).items():
        trials = dataset.trials[participant]
        measures = _measure(dataset, participant, trials, best)
        flags = {
            "many misses": measures["miss_rate"] > _MAX_MISS_RATE,
            "not above chance": measures["p_chance"] >= ALPHA,
            "side bias": measures["side_bias"] > _MAX_SIDE_BIAS,
            "one option only": dataset.of(participant)["choice"][trials.scored].nunique() == 1,
            "late onsets": measures["onset_error_p99_ms"] > _MAX_ONSET_ERROR_MS,
            "resumed": measures["resumptions"] > 0,
            "unfinished": participant in dataset.unfinished,
        }
        raised = ", ".join(flag for flag, is_raised in flags.items() if is_raised)
        rows.append({"participant": participant, **measures, "flags": raised})
    return pd.DataFrame(rows)


def find_exclusions(quality: pd.DataFrame, names: Sequence[str], rules: Sequence[str]) -> Mapping[str, str]:
    """The participants whom the user excludes, each with the first reason that applies, in words.

    Parameters
    ----------
    quality
        The table from `quality_table`.
    names
        Participants to exclude by name.
    rules
        Rules such as "accuracy<0.55", on any of the `MEASURES`. Whoever meets one is excluded.

    Raises
    ------
    NeigError
        If a name is unknown, a rule cannot be applied, or no one would be left.
    """
    spelling = {person_key(name): name for name in quality["participant"]}
    reasons = {}
    for name in names:
        if person_key(name) not in spelling:
            raise NeigError(f"{argument('exclude')}: there is no participant '{name}' in these data.")
        reasons[spelling[person_key(name)]] = "by name"
    for rule in rules:
        for name in quality["participant"][_meets_rule(quality, rule)]:
            reasons.setdefault(name, f"by the rule {rule.strip()}")
    if len(reasons) == len(quality):
        raise NeigError("That would exclude every participant. Note that shares run from 0 to 1.")
    return reasons


def _meets_rule(quality: pd.DataFrame, rule: str) -> pd.Series:
    """Whether each participant meets a rule such as "accuracy<0.55"."""
    match = re.fullmatch(r"\s*(\w+)\s*(<=|>=|<|>)\s*(\d+\.?\d*|\.\d+)\s*", rule)
    if not match:
        raise NeigError(f"{argument('exclude_if')} takes a rule such as \"accuracy<0.55\", not '{rule}'.")
    measure, sign, threshold = match.groups()
    if measure not in MEASURES:
        raise NeigError(
            f"{argument('exclude_if')}: there is no measure '{measure}'. {suggest(measure, MEASURES)}"
        )
    if quality[measure].isna().all():
        raise NeigError(f"{argument('exclude_if')}: these data do not give '{measure}'.")
    return _OPERATORS[sign](quality[measure], float(threshold))


def _measure(dataset: Dataset, participant: str, trials: Trials, best: Ints) -> dict[str, float]:
    """One participant's `MEASURES`, given the `best` option on offer on each of their trials."""
    rows = dataset.of(participant)
    is_judged = judged_trials(trials, best)
    share_correct = accuracy(trials, best)
    p_chance = np.nan
    if is_judged.any():
        p_chance = _p_chance(round(share_correct * is_judged.sum()), trials.n_offered[is_judged])
    has_onsets = {"onset", "onset_planned"} <= dataset.roles
    return {
        "n_answered": int(trials.answered.sum()),
        "miss_rate": float((~trials.answered).mean()),
        "accuracy": share_correct,
        "p_chance": p_chance,
        "side_bias": _side_bias(dataset, rows, trials) if "side" in dataset.roles else np.nan,
        "median_rt": rows["rt"][trials.answered].dropna().median(),
        "onset_error_p99_ms": onset_errors(rows)["onset_error_p99_ms"] if has_onsets else np.nan,
        "resumptions": int((rows["gap"] == "resume").sum()) if "gap" in dataset.roles else 0,
    }


def _p_chance(n_correct: int, n_offered: Ints) -> float:
    """The probability of at least `n_correct` best choices by guessing, given the size of each trial's offer.

    The number of lucky guesses is a sum of binomials, one for each size, so their distributions are convolved.
    """
    sizes, counts = np.unique(n_offered, return_counts=True)
    binomials = [
        stats.binom.pmf(np.arange(n_trials + 1), n_trials, 1 / size)
        for size, n_trials in zip(sizes, counts, strict=True)
    ]
    return min(float(reduce(np.convolve, binomials)[n_correct:].sum()), 1.0)


def _side_bias(dataset: Dataset, rows: pd.DataFrame, trials: Trials) -> float:
    """The most that one side's share of the choices exceeds what guessing among the offers would give it.

    `rows` and `trials` are one participant's. The result is NaN if none of their free choices has a side.
    """
    is_counted = trials.scored & (rows["side"] != "").to_numpy()
    shares = rows["side"][is_counted].value_counts(normalize=True)
    chances = 1 / trials.n_offered[is_counted]
    if not is_counted.any():
        return np.nan
    if not all(f"place_{option}" in dataset.roles for option in dataset.design.options):
        return float(shares.max() - chances.mean())
    # Where each option's place is known, a side can be guessed only on trials that offer something there.
    expected_counts = pd.Series(0.0, shares.index)
    for option in dataset.design.options:
        positions = trials.positions_of(option)[is_counted]
        is_offered = (positions != MISSED) & trials.offered[is_counted][np.arange(len(positions)), positions]
        sides = rows[f"place_{option}"][is_counted].to_numpy()
        by_side = pd.Series(np.where(is_offered, chances, 0.0)).groupby(sides).sum()
        expected_counts += by_side.reindex(shares.index, fill_value=0)
    return float((shares - expected_counts / is_counted.sum()).max())
