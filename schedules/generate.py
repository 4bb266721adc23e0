"""Draw a session's schedule: everything that could be shown or paid, before it starts."""

from itertools import groupby
from types import ModuleType

import numpy as np
import pandas as pd

from neig_common.errors import NeigError
from neig_common.seeds import generator
from schedules.columns import OFFER_SEPARATOR, schedule_columns
from schedules.counterbalancing import Counterbalance, nth_condition
from schedules.generators import drift, reversals
from schedules.generators.common import Payoffs
from schedules.generators.criteria import draw_criteria
from schedules.generators.jitter import draw_jitter, jittered
from schedules.generators.offers import draw_offers
from schedules.generators.order import draw_order
from schedules.generators.places import draw_named_places
from schedules.generators.stakes import draw_stakes
from schedules.generators.transfer import draw_transfer
from schedules.spec.phases import Phase, Segment, by_game, phases_in
from schedules.spec.shared_symbols import lacks_reversals, sets_that_restart, sharing_fault
from schedules.spec.task import Task

TRAINING_BLOCKS = (1, 2)  # the second is played only if the experimenter repeats the training


def generate_schedule(
    task: Task, seed: int, session: int = 1, condition: Counterbalance | None = None, keep_best: bool = False
) -> pd.DataFrame:
    """Draw the schedule of one session. The same arguments always give the same schedule.

    Parameters
    ----------
    task
        The task, which must have a design to draw from.
    seed
        The participant's seed, which serves for all their sessions.
    session
        The session's number, from 1. Only the first has a training.
    condition
        The counterbalanced condition. By default, the seed decides.
    keep_best
        Whether a later session starts with the first one's best symbols even where nothing reverses.

    Returns
    -------
    pandas.DataFrame
        A row per trial, with any trainings first. Its columns are `task` and those of `drawn_columns`.
    """
    require_design(task)
    require_distinct_sets(task)
    condition = condition or nth_condition(task, seed)
    prime = condition.prime(task, session)
    order = draw_order(task, condition.first_part, generator(seed, session, "order"))
    segments = task.segments(prime, order)
    first_bests = _first_bests(task, segments, condition, is_later_session=session > 1 and not keep_best)
    played = _draw_run(task, segments, first_bests, task.block_sizes, (seed, session, "played"))
    trainings = draw_trainings(task, seed) if session == 1 else []
    runs = [*trainings, played.assign(block=task.block_of_trial)]
    schedule = pd.concat(runs, ignore_index=True).assign(task=task.name, prime=prime)
    return with_empty_cells(schedule.reindex(columns=["task", *drawn_columns(task)]))


def require_design(task: Task) -> None:
    """Raise a NeigError if the task only plays a lab's own tables, and so cannot draw a schedule."""
    if task.generator == "own":
        raise NeigError(
            f"'{task.name}' draws no schedules. It plays yours: run --schedule FILE --own-schedule."
        )


def require_distinct_sets(task: Task) -> None:
    """Raise a NeigError if the task's sets share symbols in a way that no participant could follow."""
    if fault := sharing_fault(task):
        raise NeigError(f"'{task.name}': {fault}.")


def draw_trainings(task: Task, seed: int) -> list[pd.DataFrame]:
    """Draw the trials of each of the TRAINING_BLOCKS, a table for each. A task with no training gives none."""
    segments = task.training_segments()
    if not segments:
        return []
    sizes = [segment.n_trials for segment in segments]
    return [
        _draw_run(task, segments, {}, sizes, (seed, "training", block)).assign(block=block)
        for block in TRAINING_BLOCKS
    ]


def drawn_columns(task: Task) -> list[str]:
    """The names of the columns in this task's schedules, in order. Those that its design does not use are left out."""
    segments = [*task.training_segments(), *task.segments()]
    phases = phases_in(segments)
    has_transfer = any(part.transfer for part in task.parts)
    uses = {
        "prime": task.prime,
        "condition": task.parts,
        "game": any(segment.is_new_game for segment in segments),
        "set": task.sets,
        "cue": task.cues,
        "offered": task.sets or any(phase.n_forced or phase.n_limited for phase in phases),
        "shown": any(phase.shown != "chosen" for phase in phases) or has_transfer,
        "criterion": any(phase.until for phase in phases),
        "mean": task.stakes or any(phase.drift for phase in phases),
        "stake": task.stakes,
        "gain": any(np.isfinite(phase.gains).any() for phase in phases),
    }
    for name in ("planned_delay", "planned_gap", "planned_length"):
        uses[name] = name in jittered(task.timing)
    return schedule_columns(task.symbols, without=[name for name, used in uses.items() if not used])


def with_empty_cells(schedule: pd.DataFrame) -> pd.DataFrame:
    """A copy of a schedule with "" for each missing place, as of a symbol that is outside the trial's set."""
    places = [column for column in schedule if column.startswith("place_")]
    return schedule.assign(**{column: schedule[column].astype(str).fillna("") for column in places})


def by_generator(phases: list[Phase]) -> list[tuple[ModuleType, list[Phase]]]:
    """Group consecutive phases by the module that draws them: `drift` or `reversals`.

    Each module has a function `draw`, and a function `check` that measures its controls.
    """
    groups = groupby(phases, lambda phase: drift if phase.drift else reversals)
    return [(module, list(module_phases)) for module, module_phases in groups]


def _first_bests(
    task: Task, segments: list[Segment], condition: Counterbalance, is_later_session: bool
) -> dict[tuple[str, int], int]:
    """The position of the symbol that starts as the best, by set and game. For one that is left out, chance decides.

    Symbols are left out if they come back without reversals, in a new game, or under another cue. Fits restart learning
    there, so what a person remembers must be of no use.
    """
    position = task.main_phase().symbols.index(condition.first_best)
    returning = sets_that_restart(task)
    first_bests = {}
    sets_played = set()
    for (name, game), phases in by_game(phases_in(segments)).items():
        comes_back = (is_later_session or name in returning) and lacks_reversals(phases)
        is_another_cue = bool(task.cues) and name != task.main_phase().set
        if not (comes_back or is_another_cue or name in sets_played):
            first_bests[name, game] = position
        sets_played.add(name)
    return first_bests


def _draw_run(
    task: Task,
    segments: list[Segment],
    first_bests: dict[tuple[str, int], int],
    block_sizes: list[int],
    stream: tuple[object, ...],
) -> pd.DataFrame:
    """Draw the trials of one training, or of the session itself, in the order in which they are played.

    `stream` seeds the random numbers. Besides a schedule's columns, the table has `segment` and `round` to sort by.
    """
    rng = generator(*stream)
    # A stream apart for what only some designs have, so that adding it leaves a seed's rewards as they were.
    extras_rng = generator(*stream, "extras")
    games = by_game(phases_in(segments))
    run = pd.concat(
        _draw_game(task, phases, first_bests.get(key), rng, extras_rng) for key, phases in games.items()
    )
    for segment in segments:
        if segment.pairs:
            earlier = run[run["segment"] < segment.number]
            run = pd.concat([run, draw_transfer(task, segment, earlier, extras_rng)])
    # Sets take turns in rounds, each round in an order of its own.
    run = run.iloc[np.lexsort((extras_rng.random(len(run)), run["round"], run["segment"]))]
    jitter = draw_jitter(task.timing, block_sizes, extras_rng)
    stakes = draw_stakes(task, run, extras_rng)
    return run.assign(trial=np.arange(1, len(run) + 1), **jitter, **stakes)


def _draw_game(
    task: Task,
    phases: list[Phase],
    first_best: int | None,
    rng: np.random.Generator,
    extras_rng: np.random.Generator,
) -> pd.DataFrame:
    """Draw the trials of one set in one game. `first_best` is the position of the symbol that starts as the best."""
    symbols = phases[0].symbols
    if first_best is not None:
        first_best %= len(symbols)  # this set may be smaller than the first
    drawn: list[Payoffs] = []
    for module, module_phases in by_generator(phases):
        before = drawn[-1] if drawn else None
        drawn.append(module.draw(task, module_phases, first_best, before, rng))

    frames = []
    episode_lengths: list[int] = []
    first_episode = 1
    for payoffs in drawn:
        for phase, trials in payoffs.by_phase():
            columns = _phase_columns(phase, payoffs, trials, extras_rng)
            columns["episode"] = first_episode + payoffs.reversals[trials]
            frames.append(pd.DataFrame(columns))
            episode_lengths.extend(payoffs.episode_lengths(trials))
        first_episode += int(payoffs.reversals[-1])
    in_pieces = any(phase.generator != "reversals" or phase.until for phase in phases)
    places = draw_named_places(task, len(symbols), episode_lengths, rng, in_pieces)
    return pd.concat(frames).assign(**{f"place_{symbol}": places[:, k] for k, symbol in enumerate(symbols)})


def phase_labels(phase: Phase) -> dict[str, object]:
    """The cells that are the same on every trial of a phase, by their column."""
    return {
        "phase": phase.name,
        "condition": phase.label,
        "game": phase.game,
        "set": phase.set,
        "cue": phase.cue,
        "shown": phase.shown,
    }


def _phase_columns(
    phase: Phase, payoffs: Payoffs, trials: slice, rng: np.random.Generator
) -> dict[str, object]:
    """The columns of one phase, whose rows in `payoffs` are `trials`. Its offers and criteria are drawn here."""
    symbols = np.array(phase.symbols)
    ranks = payoffs.ranks[trials]
    offered = draw_offers(phase, ranks, rng)
    columns = phase_labels(phase) | {
        "segment": phase.segment,
        "round": np.arange(phase.n_trials),
        "best": symbols[ranks.argmin(axis=1)] if phase.has_best else "",
        "offered": [OFFER_SEPARATOR.join(symbols[is_offered]) for is_offered in offered],
        "criterion": draw_criteria(phase, rng),
    }
    by_symbol = {"reward": payoffs.rewards[trials], "rank": ranks + 1, "mean": payoffs.means[trials].round(6)}
    if np.isfinite(phase.gains).any():
        by_symbol["gain"] = phase.gains[ranks]
    for quantity, values in by_symbol.items():
        columns |= {f"{quantity}_{symbol}": values[:, k] for k, symbol in enumerate(symbols)}
    return columns
