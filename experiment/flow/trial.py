"""Play one trial: show its screens on time, take its answers, and note when each thing happened.

A trial is a series of *changes* of the screen, listed in `_CHANGE_ORDER`. Each is due at an absolute time on
the presenter's clock, in seconds. Showing a change, or taking an answer, schedules the changes that follow
from it. The time at which a change appeared is entered in the trial's row under the change's name.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from experiment.devices import markers
from experiment.devices.interfaces import ESCAPE, PAUSE, Press, Prompt
from experiment.flow.presenter import Presenter
from experiment.flow.trial_scenes import TrialScenes
from experiment.rows import Row, answered_with, offered
from schedules.spec.task import Task
from stimuli.scenes import TrialScene

DRAWING_TIME = 0.012  # seconds: a scene is drawn this long before its flip has to start
# A flip on the nearest refresh is up to half a frame after its deadline. Beyond this many frames it counts as late.
_LATE_AFTER_FRAMES = 0.75
# Changes that fall on the same refresh are applied in this order.
_CHANGE_ORDER = ("onset", "symbols_off", "mark_on", "rating_on", "rating_off", "reward_on", "reward_off")


@dataclass(frozen=True)
class TrialSetup:
    """What is the same on every trial of a session.

    Attributes
    ----------
    presenter
        The devices.
    task
        The task.
    scenes
        The maker of each screen's contents.
    keys
        The key for each role. A role is a place, such as "left", or a level of the rating, such as "2".
    speed
        The factor by which durations are divided.
    """

    presenter: Presenter
    task: Task
    scenes: TrialScenes
    keys: Mapping[str, str]
    speed: float


class _ResponseWindow(NamedTuple):
    """The interval in which a choice or a rating is accepted."""

    roles: dict[str, str]  # by key
    opens: float
    closes: float
    # Called with the first press, which bears its role in place of its key, or with None if there was none.
    on_response: Callable[[Press | None], None]


class Trial:
    """Plays one row of the schedule, and fills in what happened and when.

    Parameters
    ----------
    setup
        What all trials share.
    row
        The trial. The answer and the times of its events are added to it in place.
    total
        The running total before the trial, or None if the task shows none.
    commit
        Called on a choice or a miss, and again on a rating. That is before the outcome is shown, so an
        outcome that was seen is always on disk.
    confirm_outcome
        Called as soon as the outcome is on the screen.

    Attributes
    ----------
    delay
        Seconds from the last answer to the outcome.
    on_offer
        The symbols that can be chosen, by place.
    scene
        The scene of the latest change.
    due
        The deadline of each change that is scheduled and not yet shown.
    presses
        Presses that have been polled, and not yet compared with the response window.
    window
        The response window, while one is open.
    is_decided
        Whether the trial has been answered or missed.
    """

    def __init__(
        self,
        setup: TrialSetup,
        row: Row,
        total: float | None,
        commit: Callable[[], None],
        confirm_outcome: Callable[[], None],
    ) -> None:
        self.setup = setup
        self.presenter = setup.presenter
        self.task = setup.task
        self.row = row
        self.total = total
        self.commit = commit
        self.confirm_outcome = confirm_outcome
        self.timing = self.task.timing.faster(setup.speed)
        self.delay = self._planned_duration("planned_delay", self.timing.delay)
        self.on_offer = {row[f"place_{symbol}"]: symbol for symbol in offered(self.task, row)}
        self.scene = TrialScene()
        self.due: dict[str, float] = {}
        self.presses: list[Press] = []
        self.window: _ResponseWindow | None = None
        self.is_decided = False

    def play(self, onset: float) -> None:
        """Play the trial, with its options due at the time `onset`, and return after its last change.

        A self-paced trial that still awaits its choice returns early on Escape or the pause key, and
        `is_decided` then stays False.
        """
        self.row.update(onset_planned=onset, late_frames=0)
        self.due["onset"] = onset
        while self.due or self.window:
            window_closes = self.window.closes if self.window else math.inf
            deadline = min(self._drawing_starts(), window_closes)
            self.presses += self.presenter.wait(deadline, until_press=bool(self.window))
            self._take_response()
            may_interrupt = self.timing.is_self_paced and not self.is_decided
            if may_interrupt and self.presenter.requests & {ESCAPE, PAUSE}:
                self.presenter.awaits_answer = False
                return
            if self.presenter.clock.now() >= self._drawing_starts():
                self._change_screen()
                self._take_response()

    def next_onset(self) -> float:
        """Return the time at which the next trial is due, once this one has been played.

        That is a gap after the outcome if trials are self-paced, and otherwise the next point of the grid of
        onsets. After a stall that the grid cannot absorb, the grid shifts, so that no trial is hurried.
        """
        row = self.row
        if self.timing.gap:
            return float(row["reward_off"]) + self._planned_duration("planned_gap", self.timing.gap)
        assert self.timing.trial
        length = self._planned_duration("planned_length", self.timing.trial)
        now = self.presenter.clock.now()
        slack = length - self.timing.busy_time(self.delay)
        on_grid: float = row["onset_planned"] + length
        lateness = row["onset"] - row["onset_planned"]
        if lateness > slack or now > on_grid:
            return max(now + slack, float(row["onset"]) + length)
        return on_grid

    def _planned_duration(self, column: str, unjittered: float) -> float:
        """Return the duration that the schedule drew for this trial, at the session's speed, or else `unjittered`."""
        return float(self.row[column]) / self.setup.speed if column in self.row else unjittered

    def _open_window(self, name: str, roles: list[str], shown: float, seconds: float) -> None:
        """Accept the keys of `roles` for `seconds` from the time `shown`. `name` is "trial" or "confidence"."""
        self.presenter.awaits_answer = True
        # A key pressed during the flip may be stamped only now, and is no answer to what it could not see.
        self.presenter.poll()
        self.presses.clear()
        keys = {role: self.setup.keys[role] for role in roles}
        role_of_key = {key: role for role, key in keys.items()}
        on_response = self._on_choice if name == "trial" else self._on_rating
        self.window = _ResponseWindow(role_of_key, shown, shown + seconds, on_response)
        self.presenter.keyboard.expect(Prompt(name, shown, keys, self.row))

    def _take_response(self) -> None:
        """Close the response window if it has been answered or has run out, and pass on the result."""
        window = self.window
        if not window:
            return
        # The clock is read before the poll, so that a press just inside the deadline is not taken for a miss.
        is_over = self.presenter.clock.now() >= window.closes
        presses = self.presses + self.presenter.poll()
        self.presses = []
        answers = [
            press
            for press in presses
            if press.key in window.roles and window.opens <= press.time <= window.closes
        ]
        if not answers and not is_over:
            return
        self.window = None
        self.presenter.awaits_answer = False
        if answers:
            first = min(answers, key=lambda press: press.time)
            window.on_response(Press(window.roles[first.key], first.time))
        else:
            window.on_response(None)

    def _on_choice(self, press: Press | None) -> None:
        """Record a choice, or a miss if `press` is None, and schedule the rating or the outcome."""
        row = self.row
        due = self.due
        self.is_decided = True
        if press is None:
            due["reward_on"] = row["onset"] + self.task.timing.miss_shown / self.setup.speed
            self._commit_answer()
            return
        choice = self.on_offer[press.key]
        self.presenter.markers.send(markers.press_code(self.task, press.key, choice))
        row.update(answered_with(row, choice), press=press.time, rt=press.time - row["onset"])
        self._commit_answer()
        if self.timing.rating and len(self.on_offer) > 1:
            next_change = press.time + self.timing.delay
            due["rating_on"] = next_change
            symbols_off = min(due.get("symbols_off", next_change), next_change)
        else:
            next_change = press.time + self.delay
            due["reward_on"] = next_change
            # An outcome that stands under its symbol needs the symbols to stay until it is over.
            symbols_off = math.inf if self._outcome_is_in_place else due.get("symbols_off", next_change)
        if "symbols_off" in due:
            due["symbols_off"] = symbols_off
        if self.task.presentation.mark_choice:
            due["mark_on"] = self._soonest_before(next_change)

    def _commit_answer(self) -> None:
        """Put the choice or the miss on disk, and prepare the outcome's texts."""
        self.commit()
        if self.total is not None or self.task.stakes:
            # Drawn once unseen, so that any text which could not be made beforehand is ready in time.
            self.presenter.screen.draw(self.setup.scenes.outcome(self.scene, self.row))

    @property
    def _outcome_is_in_place(self) -> bool:
        """Whether a symbol has been chosen and its outcome stands under it, rather than in the centre."""
        return "choice" in self.row and self.setup.scenes.outcome_is_in_place(self.row)

    def _on_rating(self, press: Press | None) -> None:
        """Record a confidence rating, unless `press` is None, and schedule the outcome."""
        row = self.row
        if press:
            self.presenter.markers.send(markers.RATING_PRESS)
            row.update(confidence=int(press.key), confidence_rt=press.time - row["rating_on"])
            self.commit()
        rating_ends = press.time if press else row["rating_on"] + self.timing.rating
        self.due["reward_on"] = rating_ends + self.delay
        self.due["rating_off"] = self._soonest_before(self.due["reward_on"])

    def _soonest_before(self, next_change: float) -> float:
        """Return the earliest time for a change, or `next_change` if there is no time to draw both."""
        screen = self.presenter.screen
        soonest = self.presenter.clock.now() + screen.lead + DRAWING_TIME
        ready_again = soonest + screen.frame + screen.lead + DRAWING_TIME
        return soonest if ready_again < next_change else next_change

    def _drawing_starts(self) -> float:
        """Return the time at which to start drawing the next change, or infinity if none is scheduled."""
        return min(self.due.values(), default=math.inf) - self.presenter.screen.lead - DRAWING_TIME

    def _change_screen(self) -> None:
        """Make the next change, together with any other that falls on the same refresh."""
        screen = self.presenter.screen
        deadline = min(self.due.values())
        same_refresh = [name for name, time in self.due.items() if time < deadline + screen.frame / 2]
        changes = sorted(same_refresh, key=_CHANGE_ORDER.index)
        for name in changes:
            self.scene = self._scene_after(name)
        screen.draw(self.scene)
        self.presses += self.presenter.wait(deadline - screen.lead)
        shown = screen.flip()
        if shown - deadline > _LATE_AFTER_FRAMES * screen.frame:
            self.row["late_frames"] += 1
        for name in changes:
            self.row[name] = shown
            del self.due[name]
            self._after_change(name, shown)

    def _scene_after(self, change: str) -> TrialScene:
        """Return the current scene with one change applied."""
        scene = self.scene
        scenes = self.setup.scenes
        match change:
            case "onset":
                return scenes.options(self.row, self.total)
            case "symbols_off":
                return replace(scene, symbols=(), captions=(), cue="")
            case "mark_on":
                return replace(scene, marked=self.task.places.index(self.row["side"]))
            case "rating_on" | "rating_off":
                return replace(scene, rating=change == "rating_on", marked=None)
            case "reward_on":
                return scenes.outcome(scene, self.row)
        # The only other change is "reward_off".
        if self._outcome_is_in_place:
            return TrialScene(total=scene.total)
        return replace(scene, centre=(), marked=None)

    def _after_change(self, change: str, shown: float) -> None:
        """Send the marker of a change that appeared at the time `shown`, and schedule what follows from it."""
        send = self.presenter.markers.send
        timing = self.timing
        if change == "onset":
            send(markers.TRAINING_ONSET if self.row["phase"] == "training" else markers.ONSET)
            self.due["symbols_off"] = shown + (timing.symbols or math.inf)
            places = [place for place in self.task.places if place in self.on_offer]
            self._open_window("trial", places, shown, timing.response or math.inf)
        elif change == "rating_on":
            send(markers.RATING_ONSET)
            levels = [role for role in self.setup.keys if role not in self.task.places]
            self._open_window("confidence", levels, shown, timing.rating)
        elif change == "reward_on":
            send(markers.outcome_code(self.task, self.row))
            if self.presenter.speaker and (sound := self.setup.scenes.sound(self.row)):
                self.presenter.speaker.play_sound(sound)
            self.confirm_outcome()
            outcome_ends = shown + timing.reward
            self.due["reward_off"] = outcome_ends
            if "symbols_off" in self.due and self._outcome_is_in_place:
                self.due["symbols_off"] = outcome_ends
            elif "symbols_off" in self.due and timing.is_self_paced:
                self.due["symbols_off"] = min(self.due["symbols_off"], outcome_ends)
