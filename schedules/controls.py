"""Measure every control on a schedule, by handing each generator the trials that it would have drawn.

A *control* is a property that a schedule must have, such as balanced places. A *run* is one training, or the session
that follows it.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neig_common.arrays import Bools, Floats, Ints
from schedules.columns import OFFER_SEPARATOR
from schedules.generate import by_generator, phase_labels
from schedules.generators.common import Check, Payoffs
from schedules.generators.criteria import check_criteria
from schedules.generators.jitter import check_jitter
from schedules.generators.offers import check_offers
from schedules.generators.order import segments_of
from schedules.generators.places import check_places
from schedules.generators.stakes import check_stakes
from schedules.generators.transfer import check_transfer, transfer_labels
from schedules.spec.phases import Phase, Segment, by_game, by_set, phases_in
from schedules.spec.task import Task


def check_schedule(schedule: pd.DataFrame, task: Task) -> list[Check]:
    """The result of every control on a schedule of this task: first the session's, and then each training's."""
    is_training = schedule["phase"] == "training"
    played = schedule[~is_training]
    sizes = played["block"].value_counts().sort_index().tolist()
    checks = list(_check_run(played, task, segments_of(task, played)))
    blocks = "blocks of the set lengths" if task.block_trials else "equal blocks"
    has_planned_blocks = played["block"].tolist() == task.block_of_trial.tolist()
    checks.append(Check(f"{task.blocks} {blocks}", has_planned_blocks, f"{sizes} trials"))
    for block, rows in schedule[is_training].groupby("block"):
        checks += titled(f"Training {block}", _check_run(rows, task, task.training_segments()))
    return checks


def titled(title: str, checks: Iterable[Check]) -> list[Check]:
    """Copies of the checks with `title` before each control's description. An empty title adds nothing."""
    prefix = f"{title}: " if title else ""
    return [check._replace(control=prefix + check.control) for check in checks]


def _check_run(rows: pd.DataFrame, task: Task, segments: list[Segment]) -> Iterator[Check]:
    """The controls of one training, or of the session itself."""
    rows = rows.assign(set=rows.get("set", ""), condition=rows.get("condition", ""), game=rows.get("game", 1))
    sequence_check = _check_sequence(rows, task, segments)
    yield sequence_check
    if not sequence_check.passed:  # the other controls find their trials by position
        return

    reported = set()
    for (name, game), phases in by_game(phases_in(segments)).items():
        trials = rows[(rows["set"] == name) & (rows["game"] == game)]
        title = f"Set {name}" if name else ""
        for check in titled(title, _check_game(trials, task, phases)):
            # A later game has the same controls again, so only its failures are news.
            if game == 1 or check.control not in reported or not check.passed:
                yield check
            reported.add(check.control)
    for segment in segments:
        if segment.pairs:
            earlier = rows.iloc[: segment.rows.start]
            yield from check_transfer(task, segment, rows.iloc[segment.rows], earlier)
    yield from check_jitter(task.timing, rows)
    yield from check_stakes(task, rows)


def _check_sequence(rows: pd.DataFrame, task: Task, segments: list[Segment]) -> Check:
    """The control that a run has the trials of these segments, in their order."""
    phases = phases_in(segments)
    n_trials = sum(segment.n_trials for segment in segments)
    is_numbered = rows["trial"].tolist() == list(range(1, n_trials + 1))
    is_in_order = is_numbered and _follows_plan(rows, segments)

    control = f"{n_trials} trials"
    counts = {name: f"{name}: {len(trials)}" for name, trials in rows.groupby("phase", sort=False)}
    is_one_game = len(by_game(phases)) == 1 and not task.sets
    if is_one_game and all(phase.generator == "reversals" for phase in phases):
        control += f" in {sum(phase.n_episodes for phase in phases)} episodes"
        counts = {name: f"{counts[name]} in {count}" for name, count in _count_episodes(rows).items()}
    control += ", in order"
    if len(by_set(phases)) > 1:
        control += ", with the sets taking turns"
    return Check(control, is_in_order, "; ".join(counts.values()))


def _count_episodes(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("phase", sort=False)["episode"].nunique()


def _follows_plan(rows: pd.DataFrame, segments: list[Segment]) -> bool:
    """Whether each segment has its trials and episodes, and each round of it holds every set once."""
    for segment in segments:
        trials = rows.iloc[segment.rows]
        if segment.pairs and not _is_labelled(trials, transfer_labels(segment)):
            return False
        for phase in segment.phases:
            is_of_set = (trials["set"] == phase.set).to_numpy()
            rounds = np.flatnonzero(is_of_set) // len(segment.phases)
            if not (
                np.array_equal(rounds, np.arange(phase.n_trials))
                and _is_labelled(trials[is_of_set], phase_labels(phase))
                and trials["episode"][is_of_set].nunique() == phase.n_episodes
            ):
                return False
    return bool(rows.groupby(["set", "game"])["episode"].is_monotonic_increasing.all())


def _is_labelled(rows: pd.DataFrame, labels: dict[str, object]) -> bool:
    """Whether every row has these labels, in those of their columns that the schedule has."""
    return all((rows[column] == label).all() for column, label in labels.items() if column in rows)


def _check_game(rows: pd.DataFrame, task: Task, phases: list[Phase]) -> Iterator[Check]:
    """The controls of one set in one game, whose trials are `rows`."""
    symbols = phases[0].symbols
    ranks = _symbol_cells(rows, "rank", symbols).astype(np.int64) - 1
    rewards = _symbol_cells(rows, "reward", symbols)
    means = _symbol_cells(rows, "mean", symbols)
    gains = _symbol_cells(rows, "gain", symbols)
    places = _symbol_cells(rows, "place", symbols)
    offered = _offered_mask(rows, symbols)
    episodes = rows["episode"].to_numpy()
    criteria = rows.reindex(columns=["criterion"]).to_numpy(float).ravel()

    start = 0
    episode_lengths: list[int] = []
    for module, module_phases in by_generator(phases):
        span = slice(start, start + sum(phase.n_trials for phase in module_phases))
        start = span.stop
        reversals = episodes[span] - episodes[span][0]
        payoffs = Payoffs(module_phases, ranks[span], rewards[span], means[span], reversals)
        yield from module.check(task, payoffs)
        for phase, trials in payoffs.by_phase():
            yield from check_offers(phase, payoffs.ranks[trials], offered[span][trials])
            yield from check_criteria(phase, criteria[span][trials])
            yield from _check_gains(phase, payoffs.ranks[trials], gains[span][trials])
            episode_lengths.extend(payoffs.episode_lengths(trials))
    yield from check_places(task, places, episode_lengths)


def _check_gains(phase: Phase, ranks: Ints, gains: Floats) -> Iterator[Check]:
    """The control of a phase that shows gains apart from losses. Both arrays have shape (trial, symbol)."""
    if np.isfinite(phase.gains).any():
        differs = ~np.isclose(gains, phase.gains[ranks], equal_nan=True)
        yield Check("Each gain is its distribution's", not differs.any(), f"{differs.sum()} differ")


def _symbol_cells(rows: pd.DataFrame, quantity: str, symbols: tuple[str, ...]) -> NDArray[Any]:
    """The columns QUANTITY_SYMBOL, with shape (trial, symbol). One that the schedule lacks is NaN."""
    return np.asarray(rows.reindex(columns=[f"{quantity}_{symbol}" for symbol in symbols]).to_numpy())


def _offered_mask(rows: pd.DataFrame, symbols: tuple[str, ...]) -> Bools:
    """Whether each symbol can be chosen, with shape (trial, symbol)."""
    if "offered" not in rows:
        return np.ones((len(rows), len(symbols)), bool)
    mask = []
    for cell in rows["offered"]:
        offer = cell.split(OFFER_SEPARATOR)
        mask.append([symbol in offer for symbol in symbols])
    return np.array(mask)
