"""A task's top-level settings, each valid by itself. Sections have their own modules, and `rules` relates them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from neig_common.arrays import Ints
from schedules.columns import Shown
from schedules.spec.distributions import RewardScale
from schedules.spec.parts import (
    Controls,
    Distributions,
    Drift,
    Episodes,
    Games,
    Generator,
    Part,
    Prime,
    Share,
    SymbolSet,
    Training,
    Until,
)
from schedules.spec.presentation import PLACES, Presentation, Symbol
from schedules.spec.procedure import OtherParticipant, Payment, Question
from schedules.spec.section import Key, Label, Name, Section, Text, Trials, optional
from schedules.spec.timing import Timing

Unit = Annotated[str, Field(max_length=10)]

# The fields of the opening dialog, each with its possible answers. One with none takes free text.
DEFAULT_DIALOG = {
    "group": (),
    "age": (),
    "sex": ("female", "male", "other"),
    "handedness": ("right", "left", "both"),
    "note": (),
}


class Settings(Section):
    """The top level of a task file. docs/tasks.md and docs/standard-tasks.md explain each setting.

    Keep the fields in this order: a schedule file carries a hash of the settings, which depends on it.
    """

    name: Name
    symbols: Annotated[tuple[Symbol, ...], Field(min_length=2, max_length=48)]
    keys: Annotated[tuple[Key, ...], Field(max_length=6)] = optional(())
    unit: Unit = "€"
    unit_singular: Unit | None = optional(None)
    rewards: RewardScale
    generator: Literal[Generator, "own"] = optional("reversals")
    distributions: Distributions | None = optional(None)
    drift: Drift | None = optional(None)
    trials: Trials
    episodes: Episodes | None = optional(None)
    blocks: PositiveInt
    block_trials: tuple[Trials, ...] = optional(())  # if they are not equal
    sessions: Annotated[int, Field(ge=1, le=20)] = 1
    sets: Annotated[dict[Label, SymbolSet], Field(max_length=24)] = optional({})
    parts: Annotated[tuple[Part, ...], Field(max_length=100)] = optional(())
    forced: Share = optional(0.0)
    limited: Share = optional(0.0)
    offer: Annotated[int, Field(ge=2)] | None = optional(None)
    shown: Shown = optional("chosen")
    prime: Prime | None = None
    training: Training | None = None
    controls: Controls = Controls()
    timing: Timing
    pause_after_misses: PositiveInt = 5
    payment: Payment = Payment()
    other_participant: OtherParticipant = OtherParticipant()
    presentation: Presentation = optional(Presentation())
    rating_keys: Annotated[tuple[Key, ...], Field(max_length=7)] = optional(())
    markers: tuple[Literal["option", "outcome"], ...] = optional(())
    instructions: dict[Name, str] = optional({})  # each language's file, from the task file's folder
    dialog: Annotated[dict[Name, tuple[str, ...]], Field(max_length=20)] = optional(DEFAULT_DIALOG)
    until: Until | None = optional(None)
    games: Games | None = optional(None)
    order: Literal["listed", "counterbalanced", "shuffled"] = optional("listed")  # of the parts
    stakes: RewardScale | None = optional(None)
    fixed_places: bool = optional(False)
    mouse: bool = optional(False)
    rating_levels: Annotated[int, Field(ge=2, le=7)] | None = optional(None)  # with the mouse
    quiz: Annotated[tuple[Question, ...], Field(max_length=20)] = optional(())

    @property
    def largest_set_size(self) -> int:
        """The number of symbols in the largest set, or in the task if it has no sets."""
        return max((len(symbol_set.symbols) for symbol_set in self.sets.values()), default=len(self.symbols))

    @property
    def places(self) -> tuple[str, ...]:
        """The names of the places on the screen at which symbols can stand, from left to right."""
        return PLACES[len(self.keys) or min(self.largest_set_size, max(PLACES))]

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the sets' cues, each once, in the order of the sets."""
        return tuple(dict.fromkeys(symbol_set.cue for symbol_set in self.sets.values() if symbol_set.cue))

    @property
    def n_rating_levels(self) -> int:
        """The number of levels on the confidence scale, or 0 if there is no rating."""
        return self.rating_levels or len(self.rating_keys)

    @property
    def block_sizes(self) -> list[int]:
        """The number of trials in each block: as the task gives them, or else as nearly equal as can be."""
        if self.block_trials:
            return list(self.block_trials)
        return [len(block) for block in np.array_split(np.arange(self.trials), self.blocks)]

    @property
    def block_of_trial(self) -> Ints:
        """The number of each trial's block, from 1, with shape (trial,)."""
        return np.repeat(np.arange(1, self.blocks + 1), self.block_sizes)

    @property
    def prime_kinds(self) -> list[str]:
        """The names of the kinds of prime, in a list that is empty if the task has no prime."""
        return list(self.prime.kinds) if self.prime else []

    @property
    def texts(self) -> dict[str, Text]:
        """The words that the task file itself has for the participant, by keys such as quiz.1.question."""
        texts = {f"parts.{number}.page": part.page for number, part in enumerate(self.parts, 1) if part.page}
        for number, question in enumerate(self.quiz, 1):
            texts[f"quiz.{number}.question"] = question.question
            texts[f"quiz.{number}.right"] = question.right
            for answer_number, answer in enumerate(question.wrong, 1):
                texts[f"quiz.{number}.wrong.{answer_number}"] = answer
        return texts

    @property
    def sounds(self) -> dict[str, str]:
        """The sound file of each outcome that has one, by the outcome's key in `presentation.outcomes`."""
        return {key: outcome.sound for key, outcome in self.presentation.outcomes.items() if outcome.sound}

    @property
    def names_files(self) -> bool:
        """Whether any images, sounds or instructions are to be found from the task file's folder."""
        has_pictures = any(outcome.picture for outcome in self.presentation.outcomes.values())
        return bool(self.instructions or self.presentation.images or self.sounds or has_pictures)
