"""The timing of a trial: on a grid of onsets, or at the participant's own pace."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from schedules.spec.section import Section, optional

SAVING_TIME = 0.05  # seconds after a trial, to write it to disk
TYPICAL_RT = 1.0  # seconds; only for telling how long a self-paced task takes
_MISS_DELAY = 0.1  # seconds from the deadline to the mark of a miss, where `miss` is not given

Seconds = Annotated[float, Field(gt=0, le=120)]


class Timing(Section):
    """The times of a trial's events, all in seconds.

    With `trial`, onsets lie on a grid. With `gap`, trials are self-paced: each follows the last one's outcome.

    Attributes
    ----------
    symbols
        How long the symbols are shown. If a self-paced task leaves it out, they stay until the outcome ends.
    response
        The deadline, from the onset. If a self-paced task leaves it out, there is none.
    delay
        From the answer to the outcome. Where there is a rating, this also comes between the answer and the rating.
    miss
        From the onset to the mark of a miss.
    reward
        How long the outcome is shown.
    trial
        From one onset to the next.
    gap
        From the end of the outcome to the next onset.
    delay_jitter, trial_jitter, gap_jitter
        How far `delay`, `trial` and `gap` may vary either way. Those three are then means.
    rating
        The time allowed for a confidence rating, or 0 if there is none.
    lead_in
        From the scanner's trigger to the first onset.
    baseline
        The time that ends a run in the scanner, after its last trial.
    """

    symbols: PositiveFloat | None = optional(None)
    response: PositiveFloat | None = optional(None)
    delay: NonNegativeFloat
    miss: PositiveFloat | None = optional(None)
    reward: PositiveFloat
    trial: Seconds | None = optional(None)
    delay_jitter: NonNegativeFloat = optional(0.0)
    trial_jitter: NonNegativeFloat = optional(0.0)
    rating: NonNegativeFloat = optional(0.0)
    lead_in: Annotated[float, Field(ge=0.1, le=600)] = optional(1.5)
    gap: Seconds | None = optional(None)
    gap_jitter: NonNegativeFloat = optional(0.0)
    baseline: Annotated[float, Field(ge=0, le=600)] = optional(10.0)

    @property
    def is_self_paced(self) -> bool:
        """Whether each trial follows the last one's outcome, and not a grid of onsets."""
        return self.gap is not None

    @property
    def miss_shown(self) -> float:
        """The seconds from the onset to the mark of a miss. By default, it comes just after the deadline."""
        return self.miss or (self.response or 0.0) + _MISS_DELAY

    @property
    def typical_trial(self) -> float:
        """The usual seconds from one onset to the next. A self-paced answer is taken to need TYPICAL_RT."""
        if self.gap is None:
            assert self.trial
            return self.trial
        answering = min(TYPICAL_RT, self.response or TYPICAL_RT)
        if self.rating:
            answering += self.delay + min(TYPICAL_RT, self.rating)
        return answering + self.delay + self.reward + self.gap

    def busy_time(self, delay: float) -> float:
        """The most seconds after its onset for which a trial on a grid can show anything, given its outcome's delay."""
        assert self.symbols
        assert self.response
        rating = self.delay + self.rating if self.rating else 0.0
        latest_outcome = max(self.response + rating + delay, self.miss_shown)
        return max(self.symbols, latest_outcome + self.reward)

    def shortest_trial(self, delay: float) -> float:
        """The fewest seconds between onsets on a grid that let a trial with this delay be shown and saved."""
        return self.busy_time(delay) + SAVING_TIME

    def with_response(self, seconds: float) -> Self:
        """A copy with this deadline. The mark of a miss moves with it, and a later deadline lengthens `trial`."""
        extension = seconds - (self.response or seconds)
        changes = {"response": seconds}
        if self.miss:
            changes["miss"] = max(self.miss + extension, seconds)
        if self.trial:
            changes["trial"] = self.trial + max(extension, 0)
        return self.model_copy(update=changes)

    def faster(self, speed: float) -> Self:
        """A copy in which every time is divided by `speed`."""
        return self.model_copy(update={name: seconds / speed for name, seconds in self if seconds})

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if (self.trial is None) == (self.gap is None):
            raise ValueError("give either 'trial', for onsets on a grid, or 'gap', for self-paced trials")
        if self.miss and not self.response:
            raise ValueError("miss: no trial is missed without a deadline; add 'response', or remove it")
        if self.miss and self.response and self.miss < self.response:
            raise ValueError(f"miss ({self.miss:g} s) comes before response ({self.response:g} s) is over")
        if self.delay_jitter > self.delay:
            raise ValueError(f"delay_jitter goes either way, so it cannot exceed delay ({self.delay:g} s)")
        if self.trial:
            self._check_grid(self.trial)
        elif self.gap:
            self._check_gap(self.gap)
        return self

    def _check_grid(self, trial: float) -> None:
        """Refuse settings that trials on a grid cannot have, and a `trial` that is too short for its events."""
        if self.gap_jitter:
            raise ValueError("gap_jitter: on a grid there is no 'gap'; use trial_jitter")
        for name in ("symbols", "response"):
            if getattr(self, name) is None:
                raise ValueError(f"{name}: this setting is missing, and 'trial' needs it")
        min_trial = self.shortest_trial(self.delay + self.delay_jitter) + self.trial_jitter
        if trial < min_trial - 1e-9:
            jitter = ", at the widest jitter" if self.delay_jitter or self.trial_jitter else ""
            raise ValueError(
                f"trial ({trial:g} s) must last at least {min_trial:g} s, to hold the symbols, "
                f"the slowest response and its reward{jitter}, and to save them"
            )

    def _check_gap(self, gap: float) -> None:
        """Refuse settings that self-paced trials cannot have, and a gap that is too short to save a trial in."""
        if self.trial_jitter:
            raise ValueError("trial_jitter: self-paced trials have no set length; use gap_jitter")
        if gap - self.gap_jitter < SAVING_TIME - 1e-9:
            raise ValueError(
                f"gap, less any gap_jitter, must be at least {SAVING_TIME:g} s, to save the trial"
            )
