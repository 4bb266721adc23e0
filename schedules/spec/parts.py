"""The settings of what is played. A part's settings override a set's, and a set's override the task's."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from schedules.columns import Shown
from schedules.spec.distributions import Distribution
from schedules.spec.presentation import Symbol
from schedules.spec.section import Label, Name, Section, Text, Trials, optional

Generator = Literal["reversals", "stationary", "drift"]
Distributions = dict[Name, Distribution]  # one for each symbol, from the best to the worst
Share = Annotated[float, Field(ge=0, le=1)]
SetNames = Annotated[tuple[Label, ...], Field(min_length=1)]
Games = Annotated[int, Field(ge=1, le=100)]


def _as_range(count: object) -> object:
    """Take a single number as a range that holds only that number."""
    return count if isinstance(count, list | tuple) else (count, count)


class Episodes(Section):
    """How many episodes each set has, and the fewest and most trials in one. A reversal ends an episode."""

    count: PositiveInt
    shortest: Annotated[int, Field(ge=2)]
    longest: Trials
    odd: bool = optional(False)  # two symbols get even lengths, unless this is set or those cannot add up


class Drift(Section):
    """A random walk of each symbol's mean: mean ← decay × mean + (1 − decay) × centre + a normal step.

    The symbols walk independently. All but `decay` are in reward units.

    Attributes
    ----------
    step_sd
        The SD of the step from one trial to the next.
    reward_sd
        The SD of a reward round its mean, before it is rounded to the scale.
    decay
        The share of its distance from the centre that a mean keeps at each step.
    bounds
        The lowest and highest mean, at which the walk is reflected. By default, the ends of the reward scale.
    centre
        The value towards which the means decay. By default, midway between the bounds.
    """

    step_sd: PositiveFloat
    reward_sd: NonNegativeFloat = 0.0
    decay: Annotated[float, Field(gt=0, le=1)] = 1.0
    bounds: tuple[float, float] | None = None
    centre: float | None = None


class Until(Section):
    """A criterion that ends an episode or a part early. It has either `best`, or `accuracy` with `over`.

    Attributes
    ----------
    best
        The lowest and highest number of choices of the best symbol that may be needed. One is drawn for each episode.
    in_a_row
        Whether those choices must come with no error or miss between them.
    accuracy
        The share of best choices that is needed, from 0 to 1.
    over
        The number of a set's trials over which the accuracy is taken. It is judged at the end of each such block.
    """

    best: Annotated[tuple[Trials, Trials], BeforeValidator(_as_range)] | None = optional(None)
    in_a_row: bool = optional(False)
    accuracy: Annotated[float, Field(gt=0, le=1)] | None = optional(None)
    over: Trials | None = optional(None)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.best is None:
            is_complete = self.accuracy and self.over and not self.in_a_row
        else:
            is_complete = not self.accuracy and not self.over
        if not is_complete:
            raise ValueError("give either 'best' (with 'in_a_row' if you like), or 'accuracy' with 'over'")
        if self.best and self.best[0] > self.best[1]:
            raise ValueError("best: give the smaller number first")
        return self

    @property
    def kind(self) -> str:
        """The criterion's name in the log's column `met`: accuracy, run or count."""
        if self.accuracy:
            return "accuracy"
        return "run" if self.in_a_row else "count"


class Rules(Section):
    """The settings that a set or a part can override. None leaves a setting to the level above.

    Attributes
    ----------
    generator
        Whether the symbols trade distributions, keep them, or have means that drift.
    distributions, episodes, drift
        The settings of that generator.
    forced
        The share of trials that offer one symbol, from 0 to 1.
    limited
        The share of trials that offer several symbols but not all, from 0 to 1.
    offer
        How many symbols a limited trial offers. By default, all but one.
    shown
        Whose rewards are seen: the chosen symbol's, all or none.
    until
        A criterion that ends an episode or a part early.
    games
        The number of new games among which the trials are shared.
    """

    generator: Generator | None = optional(None)
    distributions: Distributions | None = optional(None)
    episodes: Episodes | None = optional(None)
    drift: Drift | None = optional(None)
    forced: Share | None = optional(None)
    limited: Share | None = optional(None)
    offer: Annotated[int, Field(ge=2)] | None = optional(None)
    shown: Shown | None = optional(None)
    until: Until | None = optional(None)
    games: Games | None = optional(None)


class SymbolSet(Rules):
    """Symbols that are offered together and learned apart from other sets, with any cue that stands above them."""

    symbols: Annotated[tuple[Symbol, ...], Field(min_length=2, max_length=6)]
    cue: Symbol | None = optional(None)


class Part(Rules):
    """Consecutive trials of a session that have settings of their own.

    Attributes
    ----------
    label
        The part's name in the log's column `condition`.
    trials
        How many trials it has, over all its sets and games.
    sets
        The sets that take turns in it. By default, all that are not kept for the training.
    page
        A text that is shown before it.
    transfer
        Whether it offers the symbols of earlier parts in pairs, with no feedback.
    pairs
        The pairs that a transfer offers; by default, all. Each symbol is written as SET.DISTRIBUTION, since the shape
        that has that distribution differs between people.
    """

    label: Label
    trials: Trials
    sets: SetNames | None = optional(None)
    page: Text | None = optional(None)
    transfer: bool = optional(False)
    pairs: Annotated[tuple[tuple[str, str], ...], Field(max_length=500)] = optional(())


class Training(Section):
    """The practice before the first session: one game, with no criterion.

    In all that it leaves unsaid, it follows the rules of the first part.
    """

    trials: Trials
    episodes: PositiveInt | None = optional(None)  # how many
    distributions: Distributions | None = None
    sets: SetNames | None = optional(None)  # which the session itself then leaves out


class Prime(Section):
    """Opening trials that pay from other distributions than the rest of the session.

    Its trials and episodes count towards the session's. `kinds` holds the distributions of each kind of prime, and the
    kinds take turns over a participant's sessions.
    """

    trials: Trials
    episodes: PositiveInt
    kinds: Annotated[dict[Name, Distributions], Field(min_length=1, max_length=20)]


class Controls(Section):
    """The limits that a task can set on chance in its schedules.

    Attributes
    ----------
    longest_run
        The most trials in a row on which a set's symbols may stand in the same arrangement.
    mean_tolerance
        How far the mean of a distribution's drawn rewards may lie from its mean by design, in reward units.
    """

    longest_run: PositiveInt = 4
    mean_tolerance: PositiveFloat = 0.3
