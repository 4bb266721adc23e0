"""Notice unused columns that say which option was in which position."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from analysis.data.dataset import Dataset
from analysis.data.labels import label, natural_key
from analysis.data.readers.hints import AdvisedError
from analysis.data.readers.validation.names import words_of
from neig_common.arguments import argument
from neig_common.tables import as_table, column_name

_MAX_ROWS = 5_000  # that are looked at
_MAX_LABELS = 24  # columns with more distinct values are not taken for options
_MIN_CHANGE_RATE = (
    0.1  # of the rows. A column of each option's probability changes less often than places do.
)
_SIDES = ("left", "middle", "centre", "center", "top", "right")
# Two columns of these are most often flags, such as correct and error, or the options' places.
_NOT_OPTIONS = ({"0", "1"}, {"true", "false"}, {"left", "right"}, {"l", "r"})
_MIN_LEAD = 3.0  # in nats, by which one reading of the choices is clearly better than the other


def refuse_unread_offers(dataset: Dataset, names: Sequence[str], origin: str) -> None:
    """Refuse trials in which some of the unused columns `names` seem to hold the options on offer.

    Such columns matter unless the choice names an option, and every option is always there. `origin` is what the
    message calls the table.
    """
    if "offered" in dataset.roles or len(names) < 2:
        return
    trials = dataset.table.iloc[:_MAX_ROWS]
    trials = trials[trials["choice"] != ""]
    table = as_table(trials[[*names, "reward"]], origin)
    cells = {name: table.words(column_name(name), label).set_axis(trials.index) for name in names}
    rewards = set(table.words("reward", label)) - {""}
    for group in _similar_columns(cells):
        offers = pd.DataFrame({name: cells[name] for name in group})
        labels = set(offers.stack()) - {""}
        if not _could_be_options(offers, labels):
            continue
        if rewards and rewards <= labels and _are_rewards(offers, trials):
            continue
        is_choice_among_them = offers.eq(trials["choice"], axis=0).any(axis=1).all()
        if is_choice_among_them:
            if dataset.design.max_options > len(group):
                _refuse_columns(group, [], origin)
        elif not _choices_name_options(offers, trials):
            _refuse_columns(group, _position_codes(trials["choice"]), origin)


def _similar_columns(cells: dict[str, pd.Series]) -> Iterator[list[str]]:
    """Groups of columns that hold the same few labels, or whose names differ only by a side. Left comes first."""
    groups = defaultdict(list)
    for name, values in cells.items():
        labels = frozenset(values.unique()) - {""}
        changes_often = (values != values.shift()).mean() > _MIN_CHANGE_RATE
        if 2 <= len(labels) <= _MAX_LABELS and changes_often and labels not in _NOT_OPTIONS:
            groups["labels", labels].append(name)
        words = frozenset(words_of(name))
        are_numbers = all(text.isdecimal() for text in labels)
        if words & set(_SIDES) and (changes_often or not are_numbers):
            groups["name", words - set(_SIDES)].append(name)

    for group in groups.values():
        # A third column with the same labels, such as the best option, is no position: it matches each of the others.
        positions = []
        for name in group:
            if any(not _ever_equal(cells[name], cells[other]) for other in group if other != name):
                positions.append(name)
        if len(positions) > 1:
            yield sorted(positions, key=lambda name: _side_rank(words_of(name)))


def _ever_equal(one: pd.Series, other: pd.Series) -> bool:
    """Whether two columns have the same filled cell on any row."""
    return bool(((one == other) & (one != "")).any())


def _side_rank(words: Sequence[str]) -> int:
    """A key that sorts names from left to right by the side among their words; 0 if they have none."""
    return next((rank for rank, side in enumerate(_SIDES) if side in words), 0)


def _could_be_options(offers: pd.DataFrame, labels: set[str]) -> bool:
    """Whether the `labels` in these columns are few, are no fractions, and are never in two positions at once."""
    is_ever_doubled = any(_ever_equal(offers[one], offers[other]) for one, other in combinations(offers, 2))
    has_fractions = any("." in text and text[-1].isdigit() for text in labels)
    return not is_ever_doubled and len(labels) <= _MAX_LABELS and not has_fractions


def _are_rewards(columns: pd.DataFrame, trials: pd.DataFrame) -> bool:
    """Whether each choice always earned what one of these columns holds, as when only one option pays."""
    paid = as_table(trials[["reward"]], "").words("reward", label).set_axis(trials.index)
    always_matches = columns.eq(paid, axis=0).groupby(trials["choice"]).all()  # (choice, column)
    return bool(always_matches.any(axis=1).all())


def _choices_name_options(offers: pd.DataFrame, trials: pd.DataFrame) -> bool:
    """Whether the choices, as they stand, follow from the last trial more clearly than if they were positions.

    This can be told only where the same options are always on offer.
    """
    codes = _position_codes(trials["choice"])
    if not len(codes) == offers.shape[1] == offers.stack().nunique():
        return False
    as_written = pd.Index(codes).get_indexer(trials["choice"])
    if_positions = offers.to_numpy()[np.arange(len(offers)), as_written]  # the options that were then chosen
    has_won = (trials["reward"] > trials["reward"].mean()).to_numpy()

    def dependence(choices: np.ndarray) -> float:
        """The log-likelihood that is gained by knowing the last choice and its outcome."""
        counts = pd.crosstab([choices[:-1], has_won[:-1]], choices[1:]).to_numpy()
        by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return float(rel_entr(counts, by_chance).sum())

    return len(set(if_positions)) == 1 or dependence(as_written) > dependence(if_positions) + _MIN_LEAD


def _position_codes(choices: pd.Series) -> list[str]:
    """The distinct choices, in the order that they would have as positions: from left to right, or else rising."""
    return sorted(choices.unique(), key=lambda code: (_side_rank([code]), natural_key(code)))


def _refuse_columns(group: list[str], codes: list[str], origin: str) -> None:
    """Raise AdvisedError, which advises reading a group of columns as the offer.

    `codes` are the distinct choices, if those do not name the options. Unless there is then one for each column, they
    are no positions either, and nothing is raised.
    """
    listed = ",".join(group)
    message = f"{origin}: the columns {listed} seem to be the options on offer, but are not used"
    advice = argument(columns={"offered": listed})
    ignoring = f"If they do not matter, add {argument(ignore=listed)}."
    if not codes:
        raise AdvisedError(f"{message}. If they are, add {advice}. {ignoring}", columns={"offered": listed})
    if len(codes) == len(group):
        advice = argument(columns={"offered": listed}, positions=",".join(codes))
        raise AdvisedError(
            f"{message}, and the choice seems to be a side or a key. If so, add {advice}, "
            f"with the choices in the order of those columns. {ignoring}",
            columns={"offered": listed},
            positions=codes,
        )
