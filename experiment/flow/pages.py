"""The pages of a session: the facts that fill in each one, and the keys that answer it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from experiment.admin.payment import Earnings, other_participant_mean, session_earnings
from experiment.admin.scoring import training_scores
from experiment.devices.interfaces import BACK, ENTER, ESCAPE, EXPERIMENTER, TRIGGER, YES, Press
from experiment.flow.design_facts import has_pictures
from experiment.flow.presenter import Presenter, Stopped
from experiment.flow.trial_scenes import TrialScenes
from experiment.flow.wording import INSTRUCTIONS, in_language, starts_afresh
from experiment.rows import Row, symbols_in_play, trials_passed
from schedules.files.log_format import SessionInfo
from schedules.spec.phases import Segment
from stimuli.scenes import Keycap, Page
from stimuli.targets import BACKWARD, FORWARD

_CONTINUE_KEY = "c"
_REPEAT_KEY = "r"
_MAX_REVIEWED_EPISODES = 8  # the training's review lists no more than these
# Only the keyboard turns these pages, never the mouse or a response box.
_EXPERIMENTER_PAGES = ("briefing", "pause", "until_next_time", "debriefing")


class Leaving(Stopped):
    """Raised when the participant leaves and will not come back, so that the closing pages are due."""


class Pages:
    """Shows the pages of text around the trials, and waits for the keys that answer them.

    A page's `name` is its key under `pages` in the instructions, and its `facts` are the variables of its
    template. Escape on any page asks whether to stop, so showing one may raise `Stopped`.

    Attributes
    ----------
    buttons
        In a scanner, the outermost response buttons, by the keys that they stand in for: BACK and ENTER.
    """

    def __init__(self, presenter: Presenter, info: SessionInfo, scenes: TrialScenes) -> None:
        self.presenter = presenter
        self.info = info
        self.task = info.task
        self.script = scenes.script
        self.pictures = scenes.pictures
        self.buttons: dict[str, str] = {}
        self._is_closing = False

    def brief(self, doubts: Sequence[str], resumed: int) -> None:
        """Show the experimenter who is about to play what, since the terminal is behind the window.

        `doubts` are warnings about the setup, and `resumed` is the number of trials already played.
        """
        info = self.info
        self.show(
            "briefing",
            **info.identity,
            language=info.language,
            answers=info.answers,
            resumed=resumed,
            doubts=doubts,
        )

    def instructions(self, keys: tuple[Keycap, ...], rating_keys: tuple[Keycap, ...]) -> dict[str, Page]:
        """Return this session's pages of instructions, by name and in order, without showing them.

        `keys` and `rating_keys` are the keycaps for the pages on answering and on rating.
        """
        task = self.task
        pages = {name: self.page(name) for name in INSTRUCTIONS}
        if not starts_afresh(task, self.info.session):
            del pages["new_session"]
        has_drawn_symbols = any(map(task.presentation.is_drawn, task.symbols))
        if len(task.symbols) == len(task.places) and not has_drawn_symbols:
            pages["welcome"] = replace(pages["welcome"], symbols=task.symbols)
        pages["answering"] = replace(pages["answering"], keys=keys)
        pages["rating"] = replace(pages["rating"], rating_keys=rating_keys)
        return {name: page for name, page in pages.items() if page.body}

    def leaf_through(self, pages: Mapping[str, Page]) -> None:
        """Let the participant go forward and back through these pages, until they turn the last."""
        names = list(pages)
        position = 0
        while position < len(names):
            name = names[position]
            went_forward = self.turn(name, pages[name], may_go_back=position > 0)
            position += 1 if went_forward else -1

    def turn(self, name: str, page: Page, may_go_back: bool = False) -> bool:
        """Show a page until the participant turns it, by key, button or mouse. Return False if they went back."""
        word = self.script.word
        forward = [ENTER]
        back = [BACK]
        if self.task.mouse:
            page = replace(page, footer="", forward=word("forward"), back=word("back") if may_go_back else "")
            forward.append(FORWARD)
            back.append(BACKWARD)
        else:
            hints = [page.footer, word("go_back")]
            if self.buttons:
                hints = [word("button_forward"), word("button_back")]
                forward.append(self.buttons[ENTER])
                back.append(self.buttons[BACK])
            page = replace(page, footer="     ".join(hints) if may_go_back else hints[0])
        keys = [*forward, *back] if may_go_back else forward
        return self.ask(name, page, keys).key in forward

    def introduce(self, segment: Segment) -> None:
        """Show the page before a part: the one that the task gives, or else the built-in one for a transfer."""
        if segment.page:
            self.show("part", text=in_language(segment.page, self.info.language))
        else:
            self.show("transfer")

    def wants_more_training(self, rows: Sequence[Row], may_repeat: bool) -> bool:
        """Review the training trials in `rows` with the experimenter, and return whether to train again."""
        # The review tells of the reversals, so it waits for a key that the participant has no habit of.
        self.ask("training_over", self.page("training_over"), [EXPERIMENTER])
        episodes = training_scores(self.task, rows)[-_MAX_REVIEWED_EPISODES:]
        misses = sum("choice" not in row for row in rows)
        page = self.page("training_review", episodes=episodes, misses=misses, may_repeat=may_repeat)
        keys = [_CONTINUE_KEY, _REPEAT_KEY] if may_repeat else [_CONTINUE_KEY]
        return self.ask("training_review", page, keys).key == _REPEAT_KEY

    def show_break(self, rows: Sequence[Row], recall: bool) -> None:
        """Show the score of the block just finished, given all the main trials played so far.

        With `recall`, the page also gives the last choice, for the game to go on from. After the last block,
        it is shown only if blocks earn a bonus.
        """
        info = self.info
        task = self.task
        is_over = trials_passed(rows) == task.trials
        if is_over and not task.payment.block_bonus:
            return
        earned = session_earnings(info, rows)
        block = [row for row in rows if row["block"] == rows[-1]["block"]]
        *earlier, mean = earned.block_means
        self._show_with_last_choice(
            "break",
            rows if recall else [],
            block=task.blocks if is_over else rows[-1]["block"],
            mean=mean,
            earlier=earlier,
            bonus=earned.block_bonuses[-1],
            other=other_participant_mean(task, block, info.seed) if task.other_participant.shown else None,
        )

    def show_resumption(self, rows: Sequence[Row]) -> None:
        """Show the page on which a resumed session picks up, which recalls the last choice in `rows`, if any."""
        self._show_with_last_choice("resumed", rows)

    def new_game(self, first_trials: Sequence[Row], waits: bool) -> Page:
        """Return the page that announces a new game, with the game's cues or the symbols of its only set.

        `first_trials` has the first trial of each set. If the page `waits` for a key, its footer says so.
        """
        page = self.page("new_game")
        if waits:
            page = replace(page, footer=self.script.word("go_on"))
        cues = {self.pictures.of(row["cue"], row) for row in first_trials if row.get("cue")}
        if cues:
            return replace(page, cues=tuple(sorted(cues)))
        if len(first_trials) > 1:
            return page
        (row,) = first_trials
        symbols = symbols_in_play(self.task, row)
        return replace(page, symbols=tuple(self.pictures.of(symbol, row) for symbol in symbols))

    def await_scanner(self) -> Press:
        """Show the waiting page until the scanner's next pulse, and return that pulse."""
        return self.ask("scanner", self.page("scanner"), [TRIGGER])

    def confirm_stop(self) -> None:
        """Ask whether to stop, and return only if the session is to go on.

        Raises `Leaving` if the participant leaves for good, and `Stopped` if the experimenter stops the
        session.
        """
        may_leave = self.info.has_begun and not self._is_closing
        page = self.page("quit", may_leave=may_leave)
        keys = [ENTER, *YES]
        if may_leave:
            keys.append(EXPERIMENTER)
        key = ESCAPE
        while key == ESCAPE:  # a second Escape neither stops nor continues
            key = self.presenter.ask("quit", page, keys).key
        if key == EXPERIMENTER:
            raise Leaving("the participant left")
        if key in YES:
            raise Stopped("the experimenter stopped it")

    def show_closing_pages(self, earned: Earnings, for_good: bool) -> None:
        """Show any payment, and then the debriefing if `for_good`, or else the page about the next session."""
        self._is_closing = True
        if earned.total:
            self.show(
                "payment", bonuses=sum(earned.block_bonuses), final=earned.final_bonus, total=earned.total
            )
        self.show("debriefing" if for_good else "until_next_time")

    def show(self, name: str, /, **facts: object) -> None:
        """Fill in the named page with `facts`, and show it until it is turned."""
        page = self.page(name, **facts)
        if name in _EXPERIMENTER_PAGES:
            self.ask(name, page)
        else:
            self.turn(name, page)

    def ask(self, name: str, page: Page, keys: Sequence[str] = (ENTER,), any_key: bool = False) -> Press:
        """Show a page until one of `keys` is pressed, or any key with `any_key`, and return the press.

        Escape asks whether to stop. If the answer is no, the page comes back.
        """
        while (press := self.presenter.ask(name, page, keys, any_key)).key == ESCAPE:
            self.confirm_stop()
        return press

    def page(self, name: str, /, **facts: object) -> Page:
        """Return the named page, filled in with `facts`, without showing it."""
        return Page(*self.script.page(name, **facts))

    def _show_with_last_choice(self, name: str, rows: Sequence[Row], **facts: object) -> None:
        """Show a page that gives the last choice in `rows`, and what it earned unless that was hidden."""
        last = next((row for row in reversed(rows) if "choice" in row), {})
        if last.get("cue"):  # without its cue, the choice would mislead
            last = {}
        choice = last.get("choice")
        was_hidden = last.get("shown") == "none"
        reward = None if was_hidden else last.get("earned", last.get("reward"))
        page = self.page(name, choice=choice, reward=reward, **facts)
        if choice and has_pictures(self.task):
            page = replace(page, symbols=(self.pictures.of(choice, last),))
        self.turn(name, page)
