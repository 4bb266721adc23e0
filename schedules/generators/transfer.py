"""Transfer trials: symbols of earlier sets in new pairs, each with its own distribution, and no feedback."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from schedules.columns import OFFER_SEPARATOR
from schedules.generators.common import Check
from schedules.generators.rewards import stratified_rewards
from schedules.spec.distributions import MEAN_TIE
from schedules.spec.phases import Role, Segment
from schedules.spec.task import Task


def draw_transfer(
    task: Task, segment: Segment, earlier: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw a transfer's trials, a row for each, in rounds that hold each pair once.

    A pair changes sides from one round to the next. `earlier` has the trials before the transfer, each set's in order.
    """
    symbol_of = _symbols_by_role(segment, earlier)
    starts_swapped = rng.integers(2, size=len(segment.pairs))
    pairs = []
    for round_number in range(segment.n_trials // len(segment.pairs)):
        for k in rng.permutation(len(segment.pairs)):
            first, second = segment.pairs[k]
            is_swapped = (starts_swapped[k] + round_number) % 2
            pairs.append((second, first) if is_swapped else (first, second))

    rewards = {}
    for role, count in Counter(chain.from_iterable(pairs)).items():
        probabilities = role.phase.probabilities[role.rank]
        rewards[role] = stratified_rewards(task.rewards, probabilities, [count], rng).tolist()
    rows = []
    for left, right in pairs:
        row = _pair_cells(task, symbol_of, left, right)
        for role, place in ((left, task.places[0]), (right, task.places[-1])):
            row[f"place_{symbol_of[role]}"] = place
            row[f"reward_{symbol_of[role]}"] = rewards[role].pop()
            row[f"mean_{symbol_of[role]}"] = round(role.mean, 6)
        rows.append(row)
    return pd.DataFrame(rows).assign(
        **transfer_labels(segment), episode=1, segment=segment.number, round=np.arange(len(rows))
    )


def transfer_labels(segment: Segment) -> dict[str, object]:
    """The cells that are the same on every trial of a transfer, by their column."""
    return {
        "phase": "main",
        "condition": segment.label,
        "game": segment.game,
        "set": "",
        "cue": "",
        "shown": "none",
    }


def check_transfer(
    task: Task, segment: Segment, rows: pd.DataFrame, earlier: pd.DataFrame
) -> Iterator[Check]:
    """Check that a transfer's pairs come equally often and either way round, and that symbols keep their distributions.

    `rows` has the transfer's trials, and `earlier` those before it.
    """
    symbol_of = _symbols_by_role(segment, earlier)
    n_rounds = segment.n_trials // len(segment.pairs)
    counts = []
    imbalances = []
    n_wrong_cells = 0
    for pair in segment.pairs:
        expected = _pair_cells(task, symbol_of, *pair)
        trials = rows[rows["offered"] == expected["offered"]]
        counts.append(len(trials))
        n_on_the_left = (trials[f"place_{symbol_of[pair[0]]}"] == task.places[0]).sum()
        imbalances.append(abs(2 * n_on_the_left - len(trials)))
        n_wrong_cells += (trials["best"] != expected["best"]).sum()
        for role in pair:
            possible = task.rewards.grid[role.phase.probabilities[role.rank] > 0]
            n_wrong_cells += (~trials[f"reward_{symbol_of[role]}"].isin(possible)).sum()
    title = f"In '{segment.label}'"
    yield Check(
        f"{title}, each of {len(counts)} pairs comes {n_rounds} times",
        set(counts) == {n_rounds},
        f"{min(counts)} to {max(counts)}",
    )
    yield Check(
        f"{title}, each pair comes equally either way round",
        bool(max(imbalances) <= n_rounds % 2),
        f"counts differ by at most {max(imbalances)}",
    )
    yield Check(
        f"{title}, each symbol keeps its distribution", not n_wrong_cells, f"{n_wrong_cells} cells differ"
    )


def _symbols_by_role(segment: Segment, earlier: pd.DataFrame) -> dict[Role, str]:
    """The symbol that has each role of a transfer, by the ranks on its set's last trial in `earlier`."""
    symbols = {}
    for role in set(chain.from_iterable(segment.pairs)):
        last = earlier[earlier["set"] == role.phase.set].iloc[-1]
        symbols[role] = sorted(role.phase.symbols, key=lambda symbol: last[f"rank_{symbol}"])[role.rank]
    return symbols


def _pair_cells(task: Task, symbol_of: dict[Role, str], first: Role, second: Role) -> dict[str, object]:
    """The offer, best symbol and ranks of a trial with these two roles, by their column."""
    better, worse = (first, second) if first.mean >= second.mean else (second, first)
    offered = [symbol for symbol in task.symbols if symbol in (symbol_of[first], symbol_of[second])]
    return {
        "offered": OFFER_SEPARATOR.join(offered),
        "best": symbol_of[better] if better.mean - worse.mean > MEAN_TIE else "",
        f"rank_{symbol_of[better]}": 1,
        f"rank_{symbol_of[worse]}": 2,
    }
