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
from analysis.studies.change_power import SIZES, change_power_table
from analysis.studies.optimisation.separation import Aim, Assessment
from analysis.studies.optimisation.strategy import Strategy
from analysis.studies.optimisation.task_space import TaskSpace
from analysis.studies.power import full_length, power_table
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import derive_seed, generator
from schedules.spec.task import Task

DESIGNS = ("before", "after")
_MEMBERS = 24  # designs in a generation
_SEARCH_PLAYERS = 6  # of each model, on each design. Every generation has new ones.
_BATCH = 12  # players of each model in one job, afterwards
_FINAL_BATCHES = 6
_FRESH_BATCHES = 6
# The finalists are the last centres of the search, and the best designs of its last generation.
_CENTRES = 3
_BEST_MEMBERS = 2
_POOL = 40  # players from whom studies are drawn
_POOLS_FOR_A_CHANGE = 4  # since one wild estimate in a small pool spoils most studies' t-tests
_NAMING_SIZES = (5, 6, 8, 12, 16, 24)
_BARRED = 1e6  # nats: the cost of a design that breaks a limit
_PENALTY = 0.1  # of the separation, for each point of accuracy past the limit, while searching
_HEADROOM = 0.15  # the share of that limit which the search leaves unused, since its estimates are noisy


@dataclass(frozen=True)
class Optimum:
    """Pairs hold the original task's first. All figures come from players that the search never saw."""

    aim: Aim
    tasks: tuple[Task, Task]
    assessments: tuple[Assessment, Assessment]
    power: pd.DataFrame  # with each row's `design`: before or after
    change: float | None  # in the parameter, which that power is to detect
    tolerance: float  # points of accuracy
    searched: list[str]
    n_designs: int

    @property
    def accuracy_shift(self) -> float:
        return float((self.assessments[1].accuracies - self.assessments[0].accuracies).mean())

    @property
    def separates_better(self) -> bool:
        """Beyond the simulation's error, every pair lies above the original's weakest."""
        gains = self.assessments[1].separations - self.assessments[0].weakest  # (pair, player)
        return bool((paired_t_test(gains.T).direction > 0).all())

    @property
    def is_better(self) -> bool:
        return self.separates_better and abs(self.accuracy_shift) <= self.tolerance


def optimise(space: TaskSpace, aim: Aim, tolerance: float, n_designs: int, fitter: Fitter) -> Optimum:
    """`tolerance` is how many points the players may, on average, gain or lose in accuracy."""
    seed = fitter.settings.seed
    workers = fitter.workers
    change = float(f"{np.ptp(aim.spread) / 4:.2g}") if aim.parameter else None
    power = [_power(aim, space.task, change, fitter)]  # first, since it may refuse the players
    finalists, n_tried = _search(space, aim, tolerance, n_designs, workers, seed)
    tasks = [space.task, *finalists]
    original, *others = _assess(aim, tasks, _FINAL_BATCHES, (seed, "choice"), False, workers, "Choosing")
    costs = [_final_cost(aim, own, original, tolerance) for own in others]
    pair = space.task, tasks[1 + int(np.argmin(costs))]
    before, after = _assess(aim, pair, _FRESH_BATCHES, (seed, "fresh"), True, workers, "Checking")
    power.append(_power(aim, pair[1], change, fitter))
    table = pd.concat(own.assign(design=design) for design, own in zip(DESIGNS, power, strict=True))
    return Optimum(aim, pair, (before, after), table, change, tolerance, space.searched, n_tried)


def _search(
    space: TaskSpace, aim: Aim, tolerance: float, n_designs: int, workers: Workers, seed: int
) -> tuple[list[Task], int]:
    """The finalists, and how many possible designs were tried."""
    strategy = Strategy(space.size, generator(seed, "designs"))
    n_generations = max(1, round(n_designs / _MEMBERS))
    centres: list[Task] = []
    best: list[Task] = []
    n_tried = 0
    with workers.one_bar("Searching") as (quiet, show):
        for generation in range(1, n_generations + 1):
            players = derive_seed(seed, "search", generation)
            original = aim.accuracies(space.task, _SEARCH_PLAYERS, players)
            tried = quiet.map(_try, [(space, point, aim, players) for point in strategy.draw(_MEMBERS)], "")
            costs = np.array([_search_cost(aim, design, original, tolerance) for design in tried])
            strategy.update(costs)

            possible = [design.task for k in np.argsort(costs) if isinstance(design := tried[k], _Design)]
            n_tried += len(possible)
            if possible:
                best = possible[:_BEST_MEMBERS]
                with suppress(NeigError):  # between possible designs there may lie an impossible one
                    centres.append(space.task_at(strategy.centre))
            show(generation / n_generations, f"generation {generation} of {n_generations}")
    if not n_tried:
        raise NeigError(f"None of the designs tried is possible. One of them: {tried[0]}")
    return [*centres[-_CENTRES:], *best], n_tried


class _Design(NamedTuple):
    task: Task
    assessment: Assessment


def _try(space: TaskSpace, point: Floats, aim: Aim, seed: int) -> _Design | NeigError:
    """The design at a point, or else why it is impossible."""
    try:
        task = space.task_at(point)
        return _Design(task, aim.assess(task, _SEARCH_PLAYERS, seed, False))
    except NeigError as error:
        return error


def _search_cost(
    aim: Aim, design: _Design | NeigError, original_accuracies: Floats, tolerance: float
) -> float:
    """The best designs lie at the limit on accuracy, and a wall there would hide them. So passing it only costs."""
    if isinstance(design, NeigError):
        return np.inf
    separation = aim.merit(design.assessment)
    shift = float((design.assessment.accuracies - original_accuracies).mean())
    excess = max(abs(shift) - (1 - _HEADROOM) * tolerance, 0.0)
    return _PENALTY * excess * max(abs(separation), 1.0) - separation


def _final_cost(aim: Aim, design: Assessment, original: Assessment, tolerance: float) -> float:
    """The accuracy must keep three standard errors inside its limit, or fresh players might cross it."""
    shifts = (design.accuracies - original.accuracies).mean(axis=0)
    excess = abs(shifts.mean()) + 3 * stats.sem(shifts) - tolerance
    return float(_BARRED + excess if excess > 0 else -aim.merit(design))


def _assess(
    aim: Aim,
    tasks: Sequence[Task],
    n_batches: int,
    stream: tuple[int, str],
    thorough: bool,
    workers: Workers,
    label: str,
) -> list[Assessment]:
    jobs = [(task, _BATCH, derive_seed(*stream, n), thorough) for task in tasks for n in range(n_batches)]
    batches = workers.map(aim.assess, jobs, label)
    return [
        Assessment._make(map(np.hstack, zip(*batches[first : first + n_batches], strict=True)))
        for first in range(0, len(jobs), n_batches)
    ]


def _power(aim: Aim, task: Task, change: float | None, fitter: Fitter) -> pd.DataFrame:
    """To name a model, at an eighth of the session too, since the whole often needs no more than the fewest."""
    pool = _POOL * _POOLS_FOR_A_CHANGE if aim.parameter else _POOL
    blank, candidates = aim.on(task, pool, derive_seed(fitter.settings.seed, "power"))
    shared = (candidates, blank, pool, aim.source, fitter)
    length = full_length(blank)
    if aim.parameter and change:
        return change_power_table(*shared, SIZES, [length], aim.parameter, change)
    return power_table(*shared, _NAMING_SIZES, [length // 8, length] if length >= 400 else [length])
