"""The flow of a session: key check, instructions, training, blocks of trials and closing pages.

How far a session has come is read from the trials on disk, so resuming runs the same code as starting.
"""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from functools import partial

from experiment.admin.payment import Earnings, session_earnings
from experiment.devices import markers
from experiment.devices.interfaces import BACK, ENTER, ESCAPE, PAUSE
from experiment.flow.course import Course
from experiment.flow.key_check import KeyCheck
from experiment.flow.pages import Leaving, Pages
from experiment.flow.presenter import Presenter
from experiment.flow.quiz import run_quiz
from experiment.flow.trial import DRAWING_TIME, Trial, TrialSetup
from experiment.flow.trial_scenes import TrialScenes
from experiment.rows import Row, main_trials, training_trials, trials_passed
from experiment.storage.stored_session import StoredSession
from instructions.script import Script
from schedules.columns import describe_column
from schedules.files.log_format import TIME_COLUMNS, software_versions, wall_time
from schedules.generate import TRAINING_BLOCKS

_BLANK_BEFORE_TRIALS = 1.5  # seconds
NEW_GAME_MESSAGE = 4.0  # seconds, where it cannot wait for a key: on a grid of onsets, or in a scanner
_TIME_DECIMALS = 5  # times are logged to 10 µs

NextTrial = Callable[[], Row | None]  # the trial that is due in a block, if any is left


class Session:
    """One sitting of one participant. `run` takes it from wherever it stands to its end.

    Parameters
    ----------
    stored
        The session's settings, schedule and files.
    presenter
        The devices.
    script
        The texts, in the session's language.
    speed
        The factor by which the trials' durations are divided, for rehearsals.
    trigger
        The key that the scanner sends, as the experimenter names it. None outside a scanner.

    Attributes
    ----------
    gap
        What has interrupted the trials since the last one, for the next trial's `gap` column: "break",
        "pause", "resume", "page", "new game", or "" for nothing.
    introduced
        The latest trial whose introductory pages have been read.
    origin
        The reading of the presenter's clock, in seconds, at which logged times are 0.
    """

    def __init__(
        self,
        stored: StoredSession,
        presenter: Presenter,
        script: Script,
        speed: float = 1.0,
        trigger: str | None = None,
    ) -> None:
        self.stored = stored
        self.presenter = presenter
        self.speed = speed
        self.trigger = trigger
        self.info = stored.info
        self.task = stored.info.task
        self.journal = stored.journal
        self.course = Course(self.task, stored.schedule, self.info.trial_limit)
        self.scenes = TrialScenes(self.task, script, self.course.rows)
        self.pages = Pages(presenter, self.info, self.scenes)
        self.key_check = KeyCheck(self.pages)
        self.gap = "resume" if self.journal.rows else ""
        self.introduced: Row | None = None
        # Logged times count from the session's first start, across resumptions too. They carry on from no
        # earlier than the end of the last logged trial, even if the computer's clock was set back.
        elapsed = (datetime.now().astimezone() - datetime.fromisoformat(self.info.started)).total_seconds()
        trial_length = self.task.timing.typical_trial / speed
        trial_ends = (
            max(row["onset"] + trial_length, row.get("reward_off", 0), row.get("press", 0))
            for row in self.journal.rows
        )
        self.origin = presenter.clock.now() - max([elapsed, *trial_ends])

    def run(self, **setup: object) -> None:
        """Run the rest of the session, and save it however it ends.

        The keyword arguments are stored with this start's record in `info.runs`. Raises `Stopped` if the
        session ends early.
        """
        record = {"started": wall_time(), "speed": self.speed, "trigger": self.trigger, **setup}
        record |= {"keyboard": self.presenter.keyboard.name, "screen": self.presenter.screen.describe()}
        self.info.runs.append(record | {"software": software_versions()})
        try:
            self._save()
            if not self._is_over():
                self._prepare()
                self._play_blocks()
            self._close(for_good=self.info.session >= self.task.sessions)
        except Leaving:
            self._close(for_good=True)
            raise
        finally:
            self._save()

    def _prepare(self) -> None:
        """Run what precedes the main trials: briefing, key check, and any instructions, quiz and training due."""
        key_check = self.key_check
        info = self.info
        self.pages.brief(self.stored.doubts, resumed=len(self.journal.rows))
        key_check.run(self.trigger)
        info.runs[-1] |= {
            "keys": key_check.keys,
            "key_labels": key_check.labels,
            "trigger_key": self.presenter.trigger,
        }
        info.runs[-1]["after_debriefing"] = info.debriefed
        info.debriefed = False
        self._save()
        if self.trigger and not self.task.mouse:
            places = self.task.places
            self.pages.buttons = {BACK: key_check.keys[places[0]], ENTER: key_check.keys[places[-1]]}
        if not self.journal.rows:
            instructions = self.pages.instructions(key_check.keycaps(), key_check.rating_keycaps())
            if not info.quiz:
                self.pages.leaf_through(instructions)
            run_quiz(self.pages, instructions, self._save)
        if not self._played_main_trials():
            self._train()

    def _close(self, for_good: bool) -> None:
        """Save, then show the closing pages. `for_good` means that no further session will follow."""
        self._save()
        self.pages.show_closing_pages(self._earnings(), for_good)
        self.info.debriefed = True

    def _train(self) -> None:
        """Play what is left of the training, and its repeat if the experimenter asks for one."""
        for block in TRAINING_BLOCKS:
            if not self.course.training(block):
                continue
            if training_trials(self.journal.rows, block + 1):  # resumed in a later block
                continue
            next_trial = partial(self.course.next_training_trial, self.journal.rows, block)
            if next_trial():
                if played := training_trials(self.journal.rows, block):
                    self.pages.show_resumption(played)
                else:
                    self.pages.show("training")
                self._play_block(next_trial)
            may_repeat = bool(self.course.training(block + 1))
            if not self.pages.wants_more_training(training_trials(self.journal.rows, block), may_repeat):
                return

    def _play_blocks(self) -> None:
        """Play the remaining blocks of main trials, with a break after each."""
        if self._played_main_trials():
            self.pages.show_resumption(self._played_main_trials() if self._game_goes_on() else [])
        else:
            self.pages.show("ready")
        while planned := self.course.next_trial(self.journal.rows):
            self._play_block(partial(self._next_in_block, planned["block"]))
            self.pages.show_break(self._played_main_trials(), recall=self._game_goes_on())

    def _next_in_block(self, block: int) -> Row | None:
        """Return the next main trial if it belongs to `block`, and otherwise None."""
        planned = self.course.next_trial(self.journal.rows)
        return planned if planned and planned["block"] == block else None

    def _game_goes_on(self) -> bool:
        """Return whether the next trial continues the current game, so that the last choice is worth recalling."""
        planned = self.course.next_trial(self.journal.rows)
        return planned is not None and not self._has_pages(planned) and not self.course.new_game_at(planned)

    def _play_block(self, next_trial: NextTrial) -> None:
        """Play one block of main or training trials, with any pages and pauses in it."""
        while planned := next_trial():
            self._introduce(planned)
            misses = self._play_run(next_trial)
            self._save()
            if next_trial() is None:
                self.gap = self.gap or "break"
            if ESCAPE in self.presenter.requests:
                self.gap = self.gap or "pause"
                self.pages.confirm_stop()
            elif next_trial() and (misses or PAUSE in self.presenter.requests):
                self.gap = self.gap or "pause"
                self.pages.show("pause", misses=misses)

    @property
    def _new_games_wait(self) -> bool:
        """Whether the page that announces a new game waits for a key, rather than going after a set time."""
        return self.task.timing.is_self_paced and not self.trigger

    def _has_pages(self, planned: Row) -> bool:
        """Return whether a page that waits for a key is still to be read before this trial."""
        if planned is self.introduced:
            return False
        segment = self.course.segment_opened_by(planned)
        has_part_page = segment is not None and bool(segment.page or segment.pairs)
        return has_part_page or (self._new_games_wait and bool(self.course.new_game_at(planned)))

    def _introduce(self, planned: Row) -> None:
        """Show the pages that are due before this trial: that of its part, and that of a new game."""
        if not self._has_pages(planned):
            return
        segment = self.course.segment_opened_by(planned)
        if segment and (segment.page or segment.pairs):
            self.pages.introduce(segment)
        first_trials = self.course.new_game_at(planned)
        if first_trials and self._new_games_wait:
            self.pages.turn("new_game", self.pages.new_game(first_trials, waits=True))
        self.gap = self.gap or ("new game" if first_trials else "page")
        self.introduced = planned

    def _play_run(self, next_trial: NextTrial) -> int:
        """Play trials back to back, until the block ends, a page is due or there is a reason to pause.

        Returns the number of consecutive misses if they are the reason to pause, and otherwise 0.
        """
        presenter = self.presenter
        setup = TrialSetup(presenter, self.task, self.scenes, self.key_check.keys, self.speed)
        first_trial = next_trial()
        assert first_trial
        is_scanned = bool(self.trigger) and first_trial["phase"] != "training"
        trigger_time = self.pages.await_scanner().time if is_scanned else None
        presenter.markers.send(markers.START)
        onset = self._show_blank(first_trial) + _BLANK_BEFORE_TRIALS / self.speed
        if trigger_time is not None:
            onset = trigger_time + self.task.timing.lead_in / self.speed

        n_misses = 0
        too_many_misses = False
        while (planned := next_trial()) and not self._has_pages(planned):
            # Wait until just before the trial has to be drawn, so that a late request to pause is heard.
            presenter.wait(onset - presenter.screen.lead - 2 * DRAWING_TIME)
            too_many_misses = n_misses >= self.task.pause_after_misses and not is_scanned
            if too_many_misses or presenter.requests & {ESCAPE, PAUSE}:
                break
            if self.course.new_game_at(planned) and not self._new_games_wait:
                onset = self._announce_new_game(planned, onset)
            row: Row = planned | self.info.identity | {"trigger": trigger_time}
            total = self.course.total_before(planned, self.journal.rows)
            commit = partial(self._commit, row)
            confirm_outcome = partial(self._confirm_outcome, row)
            trial = Trial(setup, row, total, commit, confirm_outcome)
            trial.play(onset)
            if not trial.is_decided:
                break
            self.journal.complete(self._to_log_row(row))
            self._collect_pulses()
            self.stored.save_pulses()
            n_misses = 0 if "choice" in row else n_misses + 1
            self.gap = ""
            onset = trial.next_onset()
        else:  # the run was not interrupted
            if is_scanned:
                self._hold_baseline(onset)
        presenter.markers.send(markers.STOP)
        return n_misses if too_many_misses else 0

    def _show_blank(self, planned: Row) -> float:
        """Show the blank screen that precedes this trial, and return the time at which it appeared."""
        total = self.course.total_before(planned, self.journal.rows)
        self.presenter.screen.draw(self.scenes.blank(total))
        return self.presenter.screen.flip()

    def _hold_baseline(self, start: float) -> None:
        """Keep the screen blank from `start` while the last trial's BOLD response decays. Escape cuts it short."""
        presenter = self.presenter
        end = start + self.task.timing.baseline / self.speed
        while presenter.clock.now() < end and ESCAPE not in presenter.requests:
            presenter.wait(end, until_press=True)

    def _announce_new_game(self, planned: Row, onset: float) -> float:
        """Show the message in place of the trial due at `onset`, and return that trial's new onset."""
        screen = self.presenter.screen
        message_ends = onset + NEW_GAME_MESSAGE / self.speed
        screen.draw(self.pages.new_game(self.course.new_game_at(planned), waits=False))
        screen.flip()
        self.presenter.wait(message_ends)
        self._show_blank(planned)
        self.gap = self.gap or "new game"
        return message_ends + _BLANK_BEFORE_TRIALS / self.speed

    def _commit(self, row: Row) -> None:
        """Journal a trial whose outcome is still to come.

        An answered trial is entered with `shown` as "none": if the process dies here, no reward was seen.
        """
        if "wall_time" not in row:  # a rating commits its trial a second time
            row |= self.course.consequences(row, self.journal.rows)
            row["wall_time"] = wall_time(row["onset"] - self.presenter.clock.now())
            if self.gap and self.journal.rows:
                gap_start = _wall_time_at_end(self.journal.rows[-1])
                row.update(gap=self.gap, gap_start=gap_start, gap_end=row["wall_time"])
        logged = self._to_log_row(row)
        if "choice" in row:
            logged["shown"] = "none"
        self.journal.record(logged)

    def _confirm_outcome(self, row: Row) -> None:
        """Journal the trial again, once its outcome is on the screen."""
        # Waiting for the disk could delay the next change of screen, and the entry survives a kill without it.
        self.journal.record(self._to_log_row(row), wait_for_disk=False)

    def _to_log_row(self, row: Row) -> Row:
        """Return the row's cells that a log can hold, with clock readings counted from the session's start."""
        logged = {}
        for name, value in row.items():
            column = describe_column(name)
            if column is None or value is None:
                continue
            if column.type == "seconds":
                origin = self.origin if name in TIME_COLUMNS else 0
                logged[name] = round(value - origin, _TIME_DECIMALS)
            else:
                logged[name] = value
        return logged

    def _collect_pulses(self) -> None:
        """Move the scanner's pulses from the presenter to the stored session, in logged time."""
        self.stored.unsaved_pulses += [time - self.origin for time in self.presenter.pulses]
        self.presenter.pulses.clear()

    def _save(self) -> None:
        """Update the session's end time, payment and pulses, and write all its files."""
        if self._is_over():
            self.info.finished = self.info.finished or wall_time()
        self.info.payment = asdict(self._earnings())
        self._collect_pulses()
        self.stored.save()

    def _earnings(self) -> Earnings:
        return session_earnings(self.info, self.journal.rows)

    def _played_main_trials(self) -> list[Row]:
        return main_trials(self.journal.rows)

    def _is_over(self) -> bool:
        return trials_passed(self.journal.rows) == self.task.trials


def _wall_time_at_end(row: Row) -> str:
    """Return the date and time of a logged trial's last event. One that was cut off has no `reward_off`."""
    last_event = row.get("reward_off", row.get("press", row["onset"]))
    return wall_time(last_event - row["onset"], row["wall_time"])
