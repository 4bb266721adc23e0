"""Find every distinct screen of a session, by running it on a simulated clock with a scripted participant."""

import re
from collections import Counter
from typing import Any, NamedTuple

from experiment.devices.interfaces import ENTER, ESCAPE, PAUSE, Press, Prompt
from experiment.devices.markers import NoMarkers
from experiment.flow.presenter import Presenter
from experiment.flow.session import Session
from experiment.flow.trial_scenes import HIDDEN_MARK
from experiment.rows import Row
from experiment.storage.stored_session import StoredSession
from instructions.script import Script
from neig_common.seeds import generator
from stimuli.scenes import Page, Scene, TrialScene

_TICK = 0.05  # seconds that pass at each look at the keyboard
_REACTION_TIME = 0.001  # seconds
_MAX_BREAKS = 2  # there could be one that recalls each symbol
# The trials on which the scripted participant does something else, counting from the session's first:
_MISSED_TRIAL = 3
_PAUSED_TRIAL = 5
_ESCAPED_TRIAL = 7


class Shown(NamedTuple):
    """A scene that appeared, with the caption that it gets in the preview."""

    caption: str
    scene: Scene


class _ScriptedRig:
    """A screen, a keyboard and a clock in one, which keeps in `shown` every scene that appears.

    As a participant it chooses at random. Once each, it fails the quiz, misses a trial, pauses and presses
    Escape, so that those screens appear too.
    """

    name = "preview"
    frame = 1 / 60
    lead = 0.0
    closed = False

    def __init__(self, has_deadline: bool) -> None:
        self.shown: list[Shown] = []
        self._has_deadline = has_deadline
        self._rng = generator("preview")
        self._time = 0.0
        self._drawn: Scene = TrialScene()
        self._pending: list[Press] = []
        self._counts: Counter[str] = Counter()
        self._trial: Row = {}

    def now(self) -> float:
        return self._time

    def sleep(self, seconds: float) -> None:
        self._time += _TICK

    def draw(self, scene: Scene) -> None:
        self._drawn = scene

    def flip(self) -> float:
        scene = self._drawn
        # `expect` corrects the caption of every page that waits for a key, which leaves only a new game's.
        caption = "new game" if isinstance(scene, Page) else _trial_caption(scene, self._trial)
        self.shown.append(Shown(caption, scene))
        return self._time

    def describe(self) -> dict[str, Any]:
        return {}

    def label(self, press: Press) -> str:
        return press.key

    def presses(self, is_timed: bool) -> list[Press]:
        presses = [press for press in self._pending if press.time <= self._time]
        self._pending = self._pending[len(presses) :]
        return presses

    def expect(self, prompt: Prompt) -> None:
        self._counts[prompt.name] += 1
        if prompt.trial is None:  # only now is it known which page has just appeared
            self.shown[-1] = self.shown[-1]._replace(caption=prompt.name.replace("_", " "))
        else:
            self._trial = prompt.trial
        self._pending = [Press(key, prompt.time + _REACTION_TIME) for key in self._answer(prompt)]

    def _answer(self, prompt: Prompt) -> list[str]:
        """Return the keys to press in answer to a prompt."""
        keys = list(prompt.keys.values())
        count = self._counts[prompt.name]
        if prompt.trial is None:
            if prompt.name == "quit":
                return [ENTER]
            if prompt.name == "quiz" and count == 1:
                return [keys[1]]  # the first key is the correct answer
            return [keys[0]]
        answer = keys[self._rng.integers(len(keys))]
        if prompt.name != "trial":
            return [answer]
        if count == _MISSED_TRIAL and self._has_deadline:
            return []
        if count == _PAUSED_TRIAL:
            return [answer, PAUSE]
        if count == _ESCAPED_TRIAL:
            return [answer, ESCAPE]
        return [answer]


def distinct_screens(stored: StoredSession, script: Script) -> list[Shown]:
    """Run a session without a window, and return its screens in the order in which they first appear.

    Screens that differ only in symbols, places or numbers count as one.
    """
    rig = _ScriptedRig(has_deadline=stored.info.task.timing.response is not None)
    Session(stored, Presenter(rig, rig, rig, NoMarkers()), script).run()
    distinct: dict[object, Shown] = {}
    n_breaks = 0
    for caption, scene in rig.shown:
        key = (caption, _outline(scene))
        if key in distinct:
            continue
        if caption == "break":
            if n_breaks >= _MAX_BREAKS:
                continue
            n_breaks += 1
        distinct[key] = Shown(caption, scene)
    return list(distinct.values())


def _trial_caption(scene: TrialScene, trial: Row) -> str:
    """Return the caption for a scene of a trial. `trial` is the latest to have begun."""
    if scene.rating:
        return "rating"
    if scene.patch:  # which is white from the onset until the outcome
        if scene.marked is not None:
            return "choice marked"
        return "options" if scene.symbols else "waiting"
    has_outcome_in_place = scene.captions and scene.marked is not None
    if not scene.centre and not has_outcome_in_place:
        return "between trials"
    if "choice" not in trial:
        return "miss"
    if scene.centre and scene.centre[0].text == HIDDEN_MARK:
        return "hidden outcome"
    return "outcome"


def _outline(scene: Scene) -> object:
    """Return a key that is equal for scenes that differ only in their symbols, places or numbers."""
    if isinstance(scene, Page):
        return re.sub(r"[\d.,−·\s]+", "", scene.title + scene.body), len(scene.cues)
    centre = tuple((label.colour, label.picture) for label in scene.centre)
    captions = frozenset((label.colour, label.picture) for label, _ in scene.captions)
    return len(scene.symbols), bool(scene.cue), centre, len(scene.captions), captions
