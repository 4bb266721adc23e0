"""Search a space of tasks on a few players, choose among the best on more, and judge the choice on fresh ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparison.statistics import paired_t_test
from analysis.fitting.cohort import Fitter
from analysis.fitting.workers import Workers
from analysis.studies.change_power import DEFAULT_STUDY_SIZES, change_power_table
from analysis.studies.optimisation.separation import Aim, Assessment
from analysis.studies.optimisation.strategy import EvolutionStrategy
from analysis.studies.optimisation.task_space import TaskSpace
from analysis.studies.power import full_length, power_table
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import derive_seed, generator
from schedules.spec.task import Task

DESIGN_LABELS = ("before", "after")  # the labels of the original task and of the one that was found

# The search.
_GENERATION_SIZE = 24  # designs
_SEARCH_PLAYERS = 6  # of each model, on each design. Every generation has new ones.
_ACCURACY_PENALTY = 0.1  # the share of the separation that each point of accuracy past the limit costs
_HEADROOM = 0.15  # the share of that limit which the search leaves unused, since its estimates are noisy

# The finalists are the last centres of the search, and the best designs of its last generation.
_N_FINAL_CENTRES = 3
_N_FINAL_DESIGNS = 2

# The choice among the finalists, and the check of that choice on fresh players.
_BATCH_SIZE = 12  # players of each model in one job
_FINAL_BATCHES = 6
_FRESH_BATCHES = 6
_SAFETY_ERRORS = 3  # standard errors by which a finalist's accuracy must keep inside its limit
_BARRED_COST = 1e6  # nats: more than any separation, for a finalist that does not

# The power of the two tasks.
_POOL_SIZE = 40  # players from whom studies are drawn
_POOL_FACTOR_FOR_CHANGE = 4  # since one wild estimate in a small pool spoils most studies' t-tests
_MODEL_SELECTION_SIZES = (5, 6, 8, 12, 16, 24)  # participants in a study that is to name a model
_LONG_SESSION = 400  # trials, from which an eighth of the session is tried too


@dataclass(frozen=True)
class Optimum:
    """The best task that a search found, beside the original. Its figures come from players that the search never saw.

    Attributes
    ----------
    aim
        What the task was to do well.
    tasks
        The original task, and then the one found.
    assessments
        The separations and accuracies of those two tasks, on the same players.
    power
        The power tables of both, with a column `design` that is "before" or "after".
    change
        The difference in the parameter that this power is to detect, or None if the aim is to tell models apart.
    tolerance
        The percentage points by which the players' mean accuracy may rise or fall.
    searched
        The keys of the settings that the search changed.
    n_designs
        The number of possible designs that it tried.
    """

    aim: Aim
    tasks: tuple[Task, Task]
    assessments: tuple[Assessment, Assessment]
    power: pd.DataFrame
    change: float | None
    tolerance: float
    searched: list[str]
    n_designs: int

    @property
    def accuracy_shift(self) -> float:
        """The players' mean accuracy on the new task less that on the original, in percentage points."""
        before, after = self.assessments
        return float((after.accuracies - before.accuracies).mean())

    @property
    def separates_better(self) -> bool:
        """Whether the new task separates every pair better than the original does its weakest, by paired t-tests."""
        before, after = self.assessments
        gains = after.separations - before.weakest  # (pair, player)
        return bool((paired_t_test(gains.T).direction > 0).all())

    @property
    def is_better(self) -> bool:
        """Whether the new task separates better, and keeps the players' accuracy within the tolerance."""
        return self.separates_better and abs(self.accuracy_shift) <= self.tolerance


def optimise(space: TaskSpace, aim: Aim, tolerance: float, n_designs: int, fitter: Fitter) -> Optimum:
    """Search for the task that best serves an aim, and compare it with the original.

    Parameters
    ----------
    space
        The original task, and the variants of it that may be tried.
    aim
        The models to tell apart, or the parameter to measure.
    tolerance
        The percentage points by which the players' mean accuracy may rise or fall.
    n_designs
        The number of designs to try, which is rounded to whole generations.
    fitter
        Makes the fits for the power, and holds the seed and the workers.
    """
    seed = fitter.settings.seed
    workers = fitter.workers
    change = None
    if aim.parameter:
        low, high = aim.parameter_range
        change = float(f"{(high - low) / 4:.2g}")  # a quarter of the players' range, to two digits
    power_before = _power(aim, space.task, change, fitter)  # first, since it may refuse the players

    finalists, n_tried = _search(space, aim, tolerance, n_designs, workers, seed)
    best = _choose(aim, space.task, finalists, tolerance, workers, seed)

    tasks = (space.task, best)
    before, after = _assess(
        aim, tasks, _FRESH_BATCHES, (seed, "fresh"), thorough=True, workers=workers, label="Checking"
    )
    power_after = _power(aim, best, change, fitter)
    tables = zip(DESIGN_LABELS, (power_before, power_after), strict=True)
    power = pd.concat(table.assign(design=design) for design, table in tables)
    return Optimum(aim, tasks, (before, after), power, change, tolerance, space.searched, n_tried)


class _Design(NamedTuple):
    """A possible task that the search tried."""

    task: Task
    assessment: Assessment


def _search(
    space: TaskSpace, aim: Aim, tolerance: float, n_designs: int, workers: Workers, seed: int
) -> tuple[list[Task], int]:
    """Run the evolution strategy. Returns the finalists, and the number of possible designs that were tried."""
    strategy = EvolutionStrategy(space.size, generator(seed, "designs"))
    n_generations = max(1, round(n_designs / _GENERATION_SIZE))
    centres: list[Task] = []
    best: list[Task] = []
    n_tried = 0
    with workers.one_bar("Searching") as (quiet_workers, show_progress):
        for generation in range(1, n_generations + 1):
            player_seed = derive_seed(seed, "search", generation)
            original_accuracies = aim.accuracies(space.task, _SEARCH_PLAYERS, player_seed)
            jobs = [(space, point, aim, player_seed) for point in strategy.draw(_GENERATION_SIZE)]
            designs = quiet_workers.map(_try_design, jobs, "")
            costs = np.array(
                [_search_cost(aim, design, original_accuracies, tolerance) for design in designs]
            )
            strategy.update(costs)

            ranked = [designs[k] for k in np.argsort(costs)]
            possible = [design.task for design in ranked if isinstance(design, _Design)]
            n_tried += len(possible)
            if possible:
                best = possible[:_N_FINAL_DESIGNS]
                with suppress(NeigError):  # between possible designs there may lie an impossible one
                    centres.append(space.task_at(strategy.centre))
            show_progress(generation / n_generations, f"generation {generation} of {n_generations}")
    if not n_tried:
        raise NeigError(f"None of the designs tried is possible. One of them: {designs[0]}")
    return [*centres[-_N_FINAL_CENTRES:], *best], n_tried


def _try_design(space: TaskSpace, point: Floats, aim: Aim, seed: int) -> _Design | NeigError:
    """The design at a point with its quick assessment, or else the error that says why it is impossible."""
    try:
        task = space.task_at(point)
        return _Design(task, aim.assess(task, _SEARCH_PLAYERS, seed, thorough=False))
    except NeigError as error:
        return error


def _search_cost(
    aim: Aim, design: _Design | NeigError, original_accuracies: Floats, tolerance: float
) -> float:
    """What the search minimises: the negative merit, plus a penalty for passing the limit on accuracy.

    The best designs lie at that limit, so ruling out all that pass it would hide them.
    """
    if isinstance(design, NeigError):
        return np.inf
    separation = aim.merit(design.assessment)
    shift = float((design.assessment.accuracies - original_accuracies).mean())
    excess = max(abs(shift) - (1 - _HEADROOM) * tolerance, 0.0)
    return _ACCURACY_PENALTY * excess * max(abs(separation), 1.0) - separation


def _choose(
    aim: Aim, original: Task, finalists: Sequence[Task], tolerance: float, workers: Workers, seed: int
) -> Task:
    """The best of the finalists, on more players than the search could afford."""
    tasks = [original, *finalists]
    baseline, *assessments = _assess(
        aim, tasks, _FINAL_BATCHES, (seed, "choice"), thorough=False, workers=workers, label="Choosing"
    )
    costs = [_final_cost(aim, assessment, baseline, tolerance) for assessment in assessments]
    return finalists[int(np.argmin(costs))]


def _final_cost(aim: Aim, finalist: Assessment, original: Assessment, tolerance: float) -> float:
    """A finalist's negative merit, or a huge cost if fresh players' accuracy might pass its limit."""
    shifts = (finalist.accuracies - original.accuracies).mean(axis=0)
    excess = abs(shifts.mean()) + _SAFETY_ERRORS * stats.sem(shifts) - tolerance
    if excess > 0:
        return float(_BARRED_COST + excess)
    return -aim.merit(finalist)


def _assess(
    aim: Aim,
    tasks: Sequence[Task],
    n_batches: int,
    seed_parts: tuple[int, str],
    thorough: bool,
    workers: Workers,
    label: str,
) -> list[Assessment]:
    """Assess each task on the same players, in `n_batches` parallel jobs a task. `label` names the progress bar."""
    seeds = [derive_seed(*seed_parts, batch) for batch in range(n_batches)]
    jobs = [(task, _BATCH_SIZE, seed, thorough) for task in tasks for seed in seeds]
    all_batches = workers.map(aim.assess, jobs, label)
    assessments = []
    for first in range(0, len(jobs), n_batches):
        batches = all_batches[first : first + n_batches]
        separations = np.hstack([batch.separations for batch in batches])
        accuracies = np.hstack([batch.accuracies for batch in batches])
        assessments.append(Assessment(separations, accuracies))
    return assessments


def _power(aim: Aim, task: Task, change: float | None, fitter: Fitter) -> pd.DataFrame:
    """A task's table of power: to detect the `change` in the aim's parameter, or else to name the true model."""
    pool_size = _POOL_SIZE * _POOL_FACTOR_FOR_CHANGE if aim.parameter else _POOL_SIZE
    blank, candidates = aim.set_up(task, pool_size, derive_seed(fitter.settings.seed, "power"))
    length = full_length(blank)
    if aim.parameter and change:
        return change_power_table(
            candidates,
            blank,
            pool_size,
            aim.source,
            fitter,
            DEFAULT_STUDY_SIZES,
            [length],
            aim.parameter,
            change,
        )
    # With the whole of a long session, the smallest study often suffices on both tasks, which would hide any gain.
    lengths = [length // 8, length] if length >= _LONG_SESSION else [length]
    return power_table(candidates, blank, pool_size, aim.source, fitter, _MODEL_SELECTION_SIZES, lengths)
