"""What a trial shows: its options, its outcome and the running total."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL.ImageColor import getrgb

from experiment.flow.pictures import Pictures, outcome_picture
from experiment.rows import Row, earned_by, offered, symbols_in_play
from instructions.script import Script
from schedules.spec.task import Task
from stimuli.scenes import Label, RatingScale, TrialScene, TrialTexts

MISS_MARK = "_"
HIDDEN_MARK = "?"


class TrialScenes:
    """Builds the scenes of a session's trials. It only describes them, and draws nothing.

    Attributes
    ----------
    task
        The task.
    script
        The texts, in the session's language.
    pictures
        Which picture stands for each symbol and cue on each trial of the schedule.
    """

    def __init__(self, task: Task, script: Script, schedule: Sequence[Row]) -> None:
        self.task = task
        self.script = script
        self.pictures = Pictures(task, schedule)
        self._schedule = schedule
        self._shows_unchosen = any(row.get("shown") == "all" for row in schedule)

    def texts(self) -> TrialTexts:
        """Collect the texts that the schedule's trials may show, so that they can be rendered beforehand."""
        centres = {self._miss_label(), Label(HIDDEN_MARK)}
        captions = set()
        seen_outcomes = set()
        for row in self._schedule:
            for symbol in symbols_in_play(self.task, row):
                amounts = [row.get(f"{prefix}_{symbol}") for prefix in ("reward", "stake", "gain")]
                outcome = (row.get("shown"), *amounts)
                if outcome in seen_outcomes:
                    continue
                seen_outcomes.add(outcome)
                if self.task.stakes:
                    captions.add(self._stake_label(row, symbol))
                if self.outcome_is_in_place(row):
                    captions.add(self._outcome_caption(row, symbol))
                elif row.get("shown") != "none":
                    centres.update(self._centre_labels(row, symbol))
        question = self.script.word("rating_question")
        lowest = self.script.word("rating_lowest")
        highest = self.script.word("rating_highest")
        n_levels = self.task.n_rating_levels
        rating = RatingScale(question, lowest, highest, n_levels) if n_levels else None
        return TrialTexts(centres, captions, rating)

    def outcome_is_in_place(self, row: Row) -> bool:
        """Return whether this trial's outcome stands under its symbol, rather than in the centre.

        If any trial of the schedule shows the unchosen rewards, every reward that is shown stands there.
        """
        return self._shows_unchosen and row.get("shown") != "none"

    def blank(self, total: float | None) -> TrialScene:
        """Return the scene between trials, which shows the running total unless that is None."""
        return TrialScene(total="" if total is None else self.script.phrase("total", total=total))

    def options(self, row: Row, total: float | None) -> TrialScene:
        """Return the scene at a trial's onset: the symbols on offer, and any stakes, cue and running total."""
        symbols = offered(self.task, row)
        stakes: tuple[tuple[Label, int], ...] = ()
        if self.task.stakes:
            stakes = tuple(
                (self._stake_label(row, symbol), self._position(row, symbol)) for symbol in symbols
            )
        cue = self.pictures.of(row.get("cue", ""), row)
        return replace(
            self.blank(total),
            symbols=self._placed_pictures(row, symbols),
            captions=stakes,
            cue=cue,
            patch=True,
        )

    def outcome(self, scene: TrialScene, row: Row) -> TrialScene:
        """Return `scene` with the outcome of this answered or missed trial added."""
        scene = replace(scene, patch=False, total=self.blank(row.get("total")).total)
        if "choice" not in row:
            return replace(scene, centre=(self._miss_label(),))
        if row.get("shown") == "none":
            return replace(scene, centre=(Label(HIDDEN_MARK),))
        if not self.outcome_is_in_place(row):
            return replace(scene, centre=self._centre_labels(row, row["choice"]))
        if row["shown"] == "all":
            symbols = symbols_in_play(self.task, row)
            revealed = symbols
        else:
            symbols = offered(self.task, row)
            revealed = [row["choice"]]
        return replace(
            scene,
            symbols=self._placed_pictures(row, symbols),
            captions=tuple(
                (self._outcome_caption(row, symbol), self._position(row, symbol)) for symbol in revealed
            ),
            marked=self._position(row, row["choice"]),
        )

    def sound(self, row: Row) -> str | None:
        """Return the key in `presentation.outcomes` of the sound for this trial's outcome, or None for silence."""
        if "choice" in row and row.get("shown") == "none":
            return None
        key = self.task.presentation.outcome_key(row.get("reward"))
        return key if key in self.task.sounds else None

    def _centre_labels(self, row: Row, symbol: str) -> tuple[Label, ...]:
        """Return the lines that show a symbol's outcome in the centre of the screen, from the top down."""
        amount = self.script.amount
        reward = row[f"reward_{symbol}"]
        gain = row.get(f"gain_{symbol}")
        if gain is not None:  # a gain and a loss are shown apart, as in the Iowa gambling task
            loss = round(reward - gain, 10)
            won = self._styled_label(f"+{amount(gain)}", gain)
            return (won, self._styled_label(amount(loss), loss)) if loss else (won,)
        earned = self._styled_label(amount(earned_by(row, symbol)), reward)
        product = self._product_text(row, symbol)
        return (Label(product), earned) if product else (earned,)

    def _outcome_caption(self, row: Row, symbol: str) -> Label:
        """Return the single line that shows a symbol's outcome under that symbol."""
        number = self.script.number
        reward = row[f"reward_{symbol}"]
        gain = row.get(f"gain_{symbol}")
        if gain is not None:
            loss = round(reward - gain, 10)
            loss_text = number(loss) if loss else ""
            text = f"+{number(gain)} {loss_text}".strip()
        else:
            text = self._product_text(row, symbol) or number(earned_by(row, symbol))
        return self._styled_label(text, reward)

    def _product_text(self, row: Row, symbol: str) -> str:
        """Return the text "reward × stake", or "" if the reward is plain from the amount earned."""
        if not self.task.stakes or is_all_or_nothing(self.task):
            return ""
        return " × ".join(self.script.number(row[f"{prefix}_{symbol}"]) for prefix in ("reward", "stake"))

    def _miss_label(self) -> Label:
        text = self.script.word("miss") if self.task.presentation.miss_words else MISS_MARK
        return self._styled_label(text, None)

    def _styled_label(self, text: str, reward: float | None) -> Label:
        """Return `text` as a label, with any colour or picture that the task gives this reward (None: a miss)."""
        presentation = self.task.presentation
        if (key := presentation.outcome_key(reward)) is None:
            return Label(text)
        outcome = presentation.outcomes[key]
        colour = getrgb(outcome.colour)[:3] if outcome.colour else None
        return Label(text, colour, outcome_picture(key) if outcome.picture else "")

    def _stake_label(self, row: Row, symbol: str) -> Label:
        return Label(self.script.number(row[f"stake_{symbol}"]))

    def _position(self, row: Row, symbol: str) -> int:
        """Return the index, among the task's places, of the place where a symbol stands on this trial."""
        return self.task.places.index(row[f"place_{symbol}"])

    def _placed_pictures(self, row: Row, symbols: Sequence[str]) -> tuple[tuple[str, int], ...]:
        """Return the picture and the position of each of these symbols."""
        return tuple((self.pictures.of(symbol, row), self._position(row, symbol)) for symbol in symbols)


def is_all_or_nothing(task: Task) -> bool:
    """Return whether the only rewards are 0 and 1, so that a stake is won either whole or not at all."""
    return np.array_equal(task.rewards.grid, [0, 1])
