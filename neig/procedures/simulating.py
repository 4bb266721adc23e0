"""Studies of simulated players: what a design recovers, and how many participants it needs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.fitting.cohort import MIN_SCORED
from analysis.models.candidate import settings_for
from analysis.models.selection import Selection
from analysis.report.document import PAGE, Document, document_files, publish_with_report
from analysis.report.power_report import power_report
from analysis.report.recovery_report import recovery_report
from analysis.studies import recovery
from analysis.studies.change_power import DEFAULT_STUDY_SIZES, change_power_table
from analysis.studies.power import full_length, power_table
from analysis.studies.real_trials import make_playable
from analysis.studies.simulation import blank_cohort
from neig import limits
from neig.study import Study, check_dictionary
from neig_common.arguments import argument
from neig_common.errors import NeigError
from schedules.spec.task import Task

_SIZES_TO_NAME_A_MODEL = (5, 8, 12, 16, 24, 32, 48)  # participants
_FRACTIONS_OF_A_SESSION = (8, 4, 2, 1)  # an eighth, a quarter, half and all

# A report is drawn only if it is asked for, and then once.
ReportMaker = Callable[[], Document]


class RecordedTrials(NamedTuple):
    """A study's own trials for models to play, and the files that they came from, if any."""

    dataset: Dataset
    paths: Sequence[Path] = ()


def recover(
    study: Study, design: Task | RecordedTrials, participants: int
) -> tuple[recovery.Recovery, ReportMaker]:
    """Simulate `participants` players of each model on the design, and fit every model to them all."""
    limits.RECOVERY_PLAYERS.check("participants", participants)
    blank, selection, setting = _set_up(study, design, participants)
    source = study.player_source
    subtitle = (
        f"{participants} simulated players of each model, with {source} and seed {study.seed}, {setting}"
    )
    with study.holding_folder("recover", ["fits.csv", PAGE], _paths(design)) as folder:
        candidates = selection.with_fair_start().candidates
        result = recovery.recover(candidates, blank, participants, source, study.fitter, study.criterion)
        make_report = cache(partial(recovery_report, result, subtitle))
        if folder:
            publish_with_report(folder, {"fits.csv": result.fits}, make_report, study.fitter.workers)
    return result, make_report


def power(
    study: Study,
    design: Task | RecordedTrials,
    participants: Sequence[int],
    trials: Sequence[int],
    pool: int,
    change: Mapping[str, float],
) -> tuple[pd.DataFrame, ReportMaker]:
    """The chance that a study names the true model or, given a `change`, detects it.

    Parameters
    ----------
    participants, trials
        The sizes of study and the lengths of session to try. If empty, the usual ones.
    pool
        How many players are fitted for each model and length. Studies are drawn from them.
    change
        Empty, or one parameter and the size of the change in it.
    """
    limits.POOL.check("pool", pool)
    for keyword, counts in {"participants": participants, "trials": trials}.items():
        for count in counts:
            limits.COUNT.check(keyword, count)
    check_dictionary("change", change)
    if len(change) > 1:
        raise NeigError(f"{argument('change')} takes one parameter at a time, not {len(change)}.")
    blank, selection, setting = _set_up(study, design, pool)
    sizes = sorted(set(participants or (DEFAULT_STUDY_SIZES if change else _SIZES_TO_NAME_A_MODEL)))
    lengths = sorted(set(trials or _usual_lengths(study, blank)))
    source = study.player_source
    subtitle = f"Pools of {pool} simulated players, with {source} and seed {study.seed}, {setting}"
    simulation = (blank, pool, source, study.fitter, sizes, lengths)
    with study.holding_folder("power", [PAGE], _paths(design)) as folder:
        if change:
            ((key, size),) = change.items()
            table = change_power_table(selection.candidates, *simulation, key, size)
            aim = f"detect a change of {size:g} in {key} {_where_it_changes(selection, key)}"
        else:
            table = power_table(selection.with_fair_start().candidates, *simulation, study.criterion)
            aim = None
        make_report = cache(partial(power_report, table, subtitle, aim))
        if folder:
            folder.publish(document_files(make_report(), study.fitter.workers))
    return table, make_report


def _set_up(study: Study, design: Task | RecordedTrials, n_players: int) -> tuple[Dataset, Selection, str]:
    """The trials to play, the models that play them, and the end of a subtitle that says which trials they are."""
    if isinstance(design, Task):
        blank = blank_cohort(design, n_players, study.seed)
        setting = f"the task “{design.name}” ({full_length(blank):,} trials a person)"
    else:
        blank = design.dataset
        origin = ", ".join(path.name for path in design.paths) or "your study"
        setting = f"the trials of {origin} (up to {full_length(blank):,} a person)"
    blank, selection = study.select(blank, study.players_responding)
    blank, how_imputed = make_playable(blank, study.seed)
    learner = selection.candidates[0].learner
    if study.players_responding.response:
        setting += f", with the response {learner.response.name}"
    if learner.deadline:
        setting += f" and a deadline of {learner.deadline:g} s"
    return blank, selection, f"on {setting}. {how_imputed}".strip()


def _usual_lengths(study: Study, blank: Dataset) -> list[int]:
    """Numbers of trials to try. Where a parameter varies, only the whole session: its beginning may lack a level."""
    fractions = (1,) if study.vary else _FRACTIONS_OF_A_SESSION
    return [max(2 * MIN_SCORED, full_length(blank) // fraction) for fraction in fractions]


def _where_it_changes(selection: Selection, key: str) -> str:
    for candidate in selection.candidates:
        if settings_for(candidate, [key]).keys() & candidate.learner.space.varied:
            return "within people"
    return "between two equal groups"


def _paths(design: Task | RecordedTrials) -> Sequence[Path]:
    return () if isinstance(design, Task) else design.paths
