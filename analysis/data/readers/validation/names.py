"""The few names by which an unused column says that the trials are not plain.

They serve where the test in `structure` cannot: in a short table, and for what the choices alone do not show.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from analysis.data.dataset import Dataset
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import AdvisedError
from analysis.data.readers.validation.structure import dividing_role
from neig_common.arguments import argument
from neig_common.tables import column_name

_STEP_WORDS = re.compile(r"\d+|first|second|1st|2nd|level|stage|step|s")  # as in choice_stage2


class _Guess(NamedTuple):
    """What a column may mean, as words that follow "If it", and the role and expression that would read it so."""

    meaning: str
    role: str
    expression: str


def words_of(name: str) -> list[str]:
    """The words and numbers in a column's name, in lower case, whether it is written as stim_left or stimLeft."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def refuse_suggestive_names(dataset: Dataset, names: Sequence[str], file: TrialFile) -> None:
    """Refuse a column that is named like a second choice, a set, a forced trial, an unchosen reward or a loss.

    `names` are the unused columns that vary within a person, and `file` is the first that was read.
    """
    origin = file.table.origin
    for name in names:
        key = column_name(name)
        if _is_second_choice(dataset, name, file.column("choice")):
            raise AdvisedError(
                f"{origin}: the column '{name}' looks like a second choice on each trial, as in a two-step task, which "
                f"is beyond neig's models. If it is none, add {argument(ignore=key)}.",
                ignore=[key],
            )
        if guess := _guess_meaning(dataset, name, file):
            columns = {guess.role: guess.expression}
            raise AdvisedError(
                f"{origin}: the column '{name}' varies within a person, but is not used. If it {guess.meaning}, add "
                f"{argument(columns=columns)}. If it does not matter, add {argument(ignore=key)}.",
                columns=columns,
            )


def _guess_meaning(dataset: Dataset, name: str, file: TrialFile) -> _Guess | None:
    """What a column's name suggests that it holds; None if it suggests nothing."""
    key = column_name(name)
    words = set(words_of(name))
    if words & {"pair", "pairs", "cue", "cues", "context", "contexts"}:
        return _Guess("tells which options a trial is about", dividing_role(dataset, interleaves=True), key)
    if "forced" in words:
        return _Guess("marks the trials with one option", "forced", key)
    if "free" in words and "forced" not in dataset.roles and dataset.table[name].isin([0, 1]).all():
        return _Guess("is 0 on the trials with one option", "forced", f"{key}==0")
    if words & {"unchosen", "counterfactual", "forgone", "foregone"}:
        return _Guess("is what the other option would have paid", "unchosen_reward", key)
    if words & {"loss", "losses"}:
        are_negative = dataset.table[name].astype(str).str.startswith("-").any()
        sign = "+" if are_negative else "-"
        gain = file.column("reward") or "gain"
        return _Guess("is part of the reward", "reward", f"{gain}{sign}{key}")
    return None


def _is_second_choice(dataset: Dataset, name: str, choice_column: str) -> bool:
    """Whether a column is named as the choice is but for the second step, and is more than another code for it."""
    names_second_step = bool({"2", "second", "2nd"} & set(words_of(name)))
    if not names_second_step or _without_step_words(name) != _without_step_words(choice_column):
        return False
    return bool(dataset.table.groupby("choice")[name].nunique().max() > 1)


def _without_step_words(name: str) -> list[str]:
    return [word for word in words_of(name) if not _STEP_WORDS.fullmatch(word)]
