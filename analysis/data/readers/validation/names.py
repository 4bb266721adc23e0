"""The few names by which an unused column says that the trials are not plain.

They serve where `structure` cannot: in a short table, and for what the choices alone do not show.
"""

import re
from collections.abc import Sequence

from analysis.data.dataset import Dataset
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import AdvisedError
from analysis.data.readers.validation.structure import divider_for
from neig_common.arguments import argument
from neig_common.tables import column_name

_STEP_WORDS = re.compile(r"\d+|first|second|1st|2nd|level|stage|step|s")


def words_of(name: str) -> list[str]:
    """In lower case, whether it is written as stim_left or stimLeft."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def refuse_telling_names(dataset: Dataset, names: Sequence[str], file: TrialFile) -> None:
    """`names` are the unused columns that vary, and `file` is the first that was read."""
    origin = file.table.origin
    for name in names:
        key = column_name(name)
        ignoring = f"If it does not matter, add {argument(ignore=key)}."
        if _is_second_choice(dataset, name, file.column("choice")):
            raise AdvisedError(
                f"{origin}: the column '{name}' looks like a second choice on each trial, as in a two-step task, which "
                f"is beyond neig's models. If it is none, add {argument(ignore=key)}.",
                ignore=[key],
            )
        if found := _meaning(dataset, name, file):
            meaning, columns = found
            (role, expression), *_ = columns.items()
            raise AdvisedError(
                f"{origin}: the column '{name}' varies within a person, but is not used. If it {meaning}, add "
                f"{argument(columns={role: expression})}. {ignoring}",
                columns=columns,
            )


def _meaning(dataset: Dataset, name: str, file: TrialFile) -> tuple[str, dict[str, str]] | None:
    """What such a column may be, and the role to give it then."""
    key = column_name(name)
    words = set(words_of(name))
    if words & {"pair", "pairs", "cue", "cues", "context", "contexts"}:
        return "tells which options a trial is about", {divider_for(dataset, interleaves=True): key}
    if "forced" in words:
        return "marks the trials with one option", {"forced": key}
    if "free" in words and "forced" not in dataset.roles and dataset.table[name].isin([0, 1]).all():
        return "is 0 on the trials with one option", {"forced": f"{key}==0"}
    if words & {"unchosen", "counterfactual", "forgone", "foregone"}:
        return "is what the other option would have paid", {"unchosen_reward": key}
    if words & {"loss", "losses"}:
        sign = "+" if (dataset.table[name].astype(str).str.startswith("-")).any() else "-"
        return "is part of the reward", {"reward": f"{file.column('reward') or 'gain'}{sign}{key}"}
    return None


def _is_second_choice(dataset: Dataset, name: str, choice_column: str) -> bool:
    """Whether it is named as the choice is but for a step's number, and is more than another code for it."""
    words = words_of(name)
    stems = [
        [word for word in own if not _STEP_WORDS.fullmatch(word)] for own in (words, words_of(choice_column))
    ]
    if stems[0] != stems[1] or not {"2", "second", "2nd"} & set(words):
        return False
    return bool(dataset.table.groupby("choice")[name].nunique().max() > 1)
