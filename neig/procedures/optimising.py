"""Search for a better task, and write it out with its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from analysis.report.document import PAGE, Document, document_files
from analysis.report.optimum_report import optimum_report
from analysis.studies.optimisation import design_search
from analysis.studies.optimisation.separation import Aim
from analysis.studies.optimisation.task_space import TaskSpace
from analysis.studies.simulation import blank_cohort
from neig import limits
from neig.study import PathLike, Study, check_dictionary
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.files import write_new
from schedules.files.task_file import load_task, task_path
from schedules.files.task_writer import derived_task_text

_KEPT_OF_THE_NAME = 30  # characters, which leave room for "-optimised"


@dataclass(frozen=True)
class TaskSearch:
    """What to search for, and within which limits. `neig.optimise` describes each field, under the same name."""

    task: PathLike
    parameter: str | None
    pin: Sequence[str]
    free: Mapping[str, tuple[float, float]]
    free_means: bool
    accuracy: float
    designs: int

    def __post_init__(self) -> None:
        limits.ACCURACY_SHIFT.check("accuracy", self.accuracy)
        limits.DESIGNS.check("designs", self.designs)
        check_dictionary("free", self.free)


class SearchResult(NamedTuple):
    """The best design, the report on it, and the text of its task file, which is None unless it is better."""

    optimum: design_search.Optimum
    report: Document
    task_text: str | None


def optimise(study: Study, search: TaskSearch) -> SearchResult:
    """Run the search. Here the study's `out`, if any, is the new task file, and the report goes beside it."""
    out = None if study.out is None else _checked_task_file(Path(study.out))
    study = replace(study, out=out and report_folder(out))
    if not study.requested_models:
        study = replace(study, models=_model_named_by(search.parameter))
    original = load_task(search.task)
    _, selection = study.select(
        blank_cohort(original, 1, study.seed), replace(study.responding, to_play=True)
    )
    if not search.parameter:
        selection = selection.with_fair_start()
    aim = Aim.of(selection.candidates, study.player_source, search.parameter)
    space = TaskSpace(original, search.pin, search.free, search.free_means)
    subtitle = (
        f"The task “{original.name}”, searched {aim}, with {study.player_source} and seed {study.seed}."
    )

    with study.holding_folder("optimise", [PAGE]) as folder:
        optimum = design_search.optimise(space, aim, search.accuracy, search.designs, study.fitter)
        report = optimum_report(optimum, subtitle)
        if folder:
            folder.publish(document_files(report, study.fitter.workers))
    if not optimum.is_better:
        return SearchResult(optimum, report, None)

    renamed = optimum.tasks[1].model_copy(update={"name": f"{original.name[:_KEPT_OF_THE_NAME]}-optimised"})
    folders = task_path(search.task).parent, out.parent if out else Path()
    task_text = derived_task_text(renamed, original, [report.subtitle, *report.lead], folders)
    if out:
        write_new(out, task_text)
    return SearchResult(optimum, report, task_text)


def report_folder(task_file: Path) -> Path:
    """Where the report on a new task file goes."""
    return task_file.with_name(f"{task_file.stem}-report")


def _checked_task_file(out: Path) -> Path:
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise NeigError(
            f"{argument('out')} takes the name of the new task file, such as better.yaml, not '{out}'."
        )
    if out.exists():
        raise NeigError(f"{out} exists already. Choose another {argument('out')}.")
    return out


def _model_named_by(parameter: str | None) -> str:
    """The model in a name such as neig.volatility, which must serve if the study has no models."""
    model, dot, _ = (parameter or "").partition(".")
    if not dot:
        raise NeigError(
            f"Give the {argument('models')} to tell apart, or a {argument('parameter')} such as neig.volatility."
        )
    return model
