"""A tour of the whole product in about a minute."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option

from neig.cli import options as opt
from neig.cli.printing import note
from neig_common.errors import NeigError

_MODELS = ("random", "wsls", "rl", "rl_mid", "nrl", "neig")
_COHORT = 12  # simulated players
_AUTOPILOT_SPEED = 6


def demo(
    out: opt.Out = Path("neig-demo"),
    play: Annotated[bool, Option("--play", help="Play the short session yourself.")] = False,
) -> None:
    """Watch a model play, then fit a simulated cohort and get a report."""
    from analysis.data.readers.hints import Hints
    from analysis.data.readers.load import load_dataset
    from analysis.studies.simulated_logs import write_cohort
    from neig.cli.fitting import conclude
    from neig.procedures.fitting import analyse
    from neig.study import Study
    from schedules.files.task_file import load_task

    log = _short_session(out / "sessions", play)
    task = load_task("continuous")
    simulated = out / "simulated"
    note(f"\nSimulating {_COHORT} NEIG players, and fitting {', '.join(_MODELS)}.")
    study = Study(_MODELS, out=out, progress=True)
    write_cohort(task, "neig", _COHORT, study.player_source, {}, {}, study.responding, study.seed, simulated)
    results = analyse(study, load_dataset([simulated], Hints()))
    if log is not None:
        try:
            session = load_dataset([log], Hints()).trials
            fits = study.fitter.fit(session, results.selection.candidates, "Fitting the session")
            print("The short session, far too short to conclude from:")
            print(fits.table[["model", "log_likelihood", "bic"]].round(1).to_string(index=False))
        except NeigError as error:
            note(f"The short session is not fitted. {error}")
    conclude(results, out, report=True, inputs=[], command="demo")


def _short_session(folder: Path, play: bool) -> Path | None:
    """Hold a short session, played by the user or by NEIG. Returns its log, or None if no window could open."""
    from experiment.setup.run_options import DeviceOptions, RunOptions
    from neig.cli.running import hold_session
    from schedules.files.task_file import short_task

    task = short_task("demo", trials=24, episodes=2)
    name = f"demo-{datetime.now():%Y%m%d-%H%M%S}"
    request = RunOptions(name, folder, task, source="pilot" if play else "autopilot")
    devices = DeviceOptions(windowed=True, speed=1 if play else _AUTOPILOT_SPEED)
    note("Your turn." if play else "NEIG plays a short session, at six times the speed.")
    try:
        return hold_session(request, devices, None if play else "neig", {}).files.log
    except NeigError as error:
        note(f"{error} Going on without the session.")
        return None
