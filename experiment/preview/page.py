"""Put a task's preview together, as one HTML page that needs no other file."""

import base64
import io
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from experiment.flow.course import Course
from experiment.flow.session import NEW_GAME_MESSAGE
from experiment.preview.players import N_PLAYERS, Chooser, Spread, simulate_players, spread
from experiment.preview.screens import distinct_screens
from experiment.preview.timeline import timeline_picture
from experiment.runner import screen_opener, script_of
from experiment.setup.run_options import DeviceOptions, RunOptions
from experiment.setup.session_setup import open_session
from experiment.storage.stored_session import StoredSession
from schedules.picture import schedule_picture
from schedules.spec.timing import TYPICAL_RT


class PlayerSummary(NamedTuple):
    """The main trials played, the minutes taken and the pay of one kind of simulated player."""

    trials: Spread
    minutes: Spread
    pay: Spread


class Preview(NamedTuple):
    """A task's preview: the text of its HTML page, and the figures in that page's table of players."""

    html: str
    players: dict[str, PlayerSummary]  # by kind


def make_preview(task_file: str, language: str, seed: int, typical: Chooser, typical_model: str) -> Preview:
    """Build the preview of a task. A window opens, in which the screens are drawn.

    Parameters
    ----------
    task_file
        A built-in task's name, or a task file's path.
    language
        The language of the screens.
    seed
        The seed of the schedule shown, and of the simulated players.
    typical
        The function that gives a typical player's choices.
    typical_model
        The name of the model that it follows, for the page to mention.
    """
    with tempfile.TemporaryDirectory() as folder:
        options = RunOptions(
            "preview", Path(folder), task_file, language=language, source="autopilot", seed=seed
        )
        with open_session(options) as stored:
            screens = _screenshots(stored)
    task = stored.info.task

    course = Course(task, stored.schedule)
    n_training = len(course.training(block=1))
    n_new_games = sum(bool(course.new_game_at(row)) for row in course.rows)

    def minutes(n_trials: int) -> float:
        return ((n_training + n_trials) * task.timing.typical_trial + n_new_games * NEW_GAME_MESSAGE) / 60

    players = {}
    for kind, outcomes in simulate_players(task, typical, seed).items():
        durations = [minutes(n_trials) for n_trials in outcomes.trials]
        players[kind] = PlayerSummary(spread(outcomes.trials), spread(durations), spread(outcomes.pay))
    templates = Environment(
        loader=PackageLoader("experiment.preview", "."), autoescape=True, undefined=StrictUndefined
    )
    html = templates.get_template("page.html").render(
        task=task,
        language=language,
        seed=seed,
        n_training=n_training,
        players=players,
        n_players=N_PLAYERS,
        typical_model=typical_model,
        typical_rt=min(TYPICAL_RT, task.timing.response or TYPICAL_RT),
        screens=screens,
        timeline=_data_url(timeline_picture(task.timing)),
        schedule=_data_url(schedule_picture(stored.schedule, task)),
    )
    return Preview(html, players)


def _screenshots(stored: StoredSession) -> list[tuple[str, str]]:
    """Draw each distinct screen of a session in a window, and return its caption and its picture's data URL."""
    script = script_of(stored)
    open_screen = screen_opener(stored, script, DeviceOptions(windowed=True))
    screens = distinct_screens(stored, script)
    pictures = []
    with closing(open_screen()) as screen:
        for caption, scene in screens:
            png = io.BytesIO()
            screen.picture(scene).convert("RGB").save(png, "png")
            pictures.append((caption, _data_url(png.getvalue())))
    return pictures


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
