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

_ROWS = 5_000  # that are looked at
_MAX_LABELS = 24
_MOVES_OFTEN = 0.1  # of the rows. A column of each option's probability changes less often than places do.
_SIDES = ("left", "middle", "centre", "center", "top", "right")
# Two columns of these are most often flags, such as correct and error, or the options' places.
_NO_OPTIONS = ({"0", "1"}, {"true", "false"}, {"left", "right"}, {"l", "r"})
_CLEARLY = 3.0  # nats


def refuse_unread_offers(dataset: Dataset, names: Sequence[str], origin: str) -> None:
    """They matter unless the choice names an option, and every option is always there."""
    if "offered" in dataset.roles or len(names) < 2:
        return
    head = dataset.table.iloc[:_ROWS]
    head = head[head["choice"] != ""]
    table = as_table(head[[*names, "reward"]], origin)
    cells = {name: table.words(column_name(name), label).set_axis(head.index) for name in names}
    rewards = set(table.words("reward", label)) - {""}
    for group in _alike(cells):
        offers = pd.DataFrame({name: cells[name] for name in group})
        labels = set(offers.stack()) - {""}
        is_ever_equal = any(
            ((offers[a] == offers[b]) & (offers[a] != "")).any() for a, b in combinations(group, 2)
        )
        names_an_option = offers.eq(head["choice"], axis=0).any(axis=1).all()
        if (
            is_ever_equal
            or len(labels) > _MAX_LABELS
            or any("." in name and name[-1].isdigit() for name in labels)
        ):
            continue
        if (rewards and rewards <= labels and _are_rewards(offers, head)) or (
            names_an_option and dataset.design.max_options <= len(group)
        ):
            continue
        if not names_an_option and _choices_name_options(offers, head):
            continue
        _refuse(group, [] if names_an_option else _positions(head["choice"]), origin)


def _alike(cells: dict[str, pd.Series]) -> Iterator[list[str]]:
    """Groups of columns that hold the same few labels, or whose names differ only by a side. Left comes first."""
    groups = defaultdict(list)
    for name, values in cells.items():
        labels = frozenset(values.unique()) - {""}
        moves_often = (values != values.shift()).mean() > _MOVES_OFTEN
        are_numbers = all(name.isdecimal() for name in labels)
        if 2 <= len(labels) <= _MAX_LABELS and moves_often and labels not in _NO_OPTIONS:
            groups["labels", labels].append(name)
        if set(words := words_of(name)) & set(_SIDES) and (moves_often or not are_numbers):
            groups["name", frozenset(words) - set(_SIDES)].append(name)
    for group in groups.values():
        # A third column with the same labels, such as the best option, is no position.
        disjoint = [
            name
            for name in group
            if any(
                not ((cells[name] == cells[other]) & (cells[name] != "")).any()
                for other in group
                if other != name
            )
        ]
        if len(disjoint) > 1:
            yield sorted(disjoint, key=lambda name: _side_rank(words_of(name)))


def _side_rank(words: Sequence[str]) -> int:
    return next((rank for rank, side in enumerate(_SIDES) if side in words), 0)


def _are_rewards(columns: pd.DataFrame, trials: pd.DataFrame) -> bool:
    """Whether each choice always earned what one of these columns holds, as when only one option pays."""
    paid = as_table(trials[["reward"]], "").words("reward", label).set_axis(trials.index)
    return bool(columns.eq(paid, axis=0).groupby(trials["choice"]).all().any(axis=1).all())


def _choices_name_options(offers: pd.DataFrame, trials: pd.DataFrame) -> bool:
    """Whether the choices, as they stand, follow from the last trial more clearly than if they were positions.

    This can be told only where the same options are always on offer.
    """
    positions = _positions(trials["choice"])
    if not len(positions) == offers.shape[1] == offers.stack().nunique():
        return False
    places = pd.Index(positions).get_indexer(trials["choice"])
    options = offers.to_numpy()[np.arange(len(offers)), places]
    has_won = (trials["reward"] > trials["reward"].mean()).to_numpy()

    def dependence(choices: np.ndarray) -> float:
        """The log-likelihood that is gained by knowing the last choice and its outcome."""
        counts = pd.crosstab([choices[:-1], has_won[:-1]], choices[1:]).to_numpy()
        by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return float(rel_entr(counts, by_chance).sum())

    return len(set(options)) == 1 or dependence(places) > dependence(options) + _CLEARLY


def _positions(choices: pd.Series) -> list[str]:
    return sorted(choices.unique(), key=lambda code: (_side_rank([code]), natural_key(code)))


def _refuse(group: list[str], positions: list[str], origin: str) -> None:
    """`positions` are the choices, if they name none of the options."""
    both = ",".join(group)
    message = f"{origin}: the columns {both} seem to be the options on offer, but are not used"
    advice = argument(columns={"offered": both})
    ignoring = f"If they do not matter, add {argument(ignore=both)}."
    if not positions:
        raise AdvisedError(f"{message}. If they are, add {advice}. {ignoring}", columns={"offered": both})
    if len(positions) == len(group):
        raise AdvisedError(
            f"{message}, and the choice seems to be a side or a key. If so, add {advice} "
            f"{argument(positions=','.join(positions))}, with the choices in the order of those columns. {ignoring}",
            columns={"offered": both},
            positions=positions,
        )
