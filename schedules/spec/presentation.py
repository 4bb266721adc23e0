"""The settings of how a task looks, and the names of its symbols and places."""

import re
from typing import Annotated, Literal, Self, get_args

from PIL.ImageColor import getrgb
from pydantic import AfterValidator, Field, model_validator

from schedules.spec.section import Label, Section, optional

Shape = Literal["circle", "square", "triangle", "diamond", "pentagon", "hexagon", "star", "cross"]
SHAPES: tuple[str, ...] = get_args(Shape)
MAX_PATTERNS = 200  # in a session
MISS = "miss"
OUTCOME_KINDS = ("gain", "loss", "zero", MISS)

# The names of the places, by how many there are: from left to right, on an arc over the centre.
PLACES = {
    2: ("left", "right"),
    3: ("left", "middle", "right"),
    4: ("left", "upper_left", "upper_right", "right"),
    5: ("left", "upper_left", "middle", "upper_right", "right"),
    6: ("left", "upper_left", "top_left", "top_right", "upper_right", "right"),
}


def _can_name_columns(symbol: str) -> str:
    """Refuse a symbol whose name would be unfit or ambiguous in a column such as reward_SYMBOL."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", symbol):
        raise ValueError(f"begin '{symbol}' with a letter, and use only small letters, digits and _")
    if symbol in ("on", "off", *PLACES[5], *PLACES[6]):
        raise ValueError(f"'{symbol}' means something else in a log, so choose another name")
    return symbol


def _is_a_colour(colour: str) -> str:
    try:
        getrgb(colour)
    except ValueError:
        raise ValueError(f"'{colour[:30]}' is no colour; write a name such as teal, or \"#008080\"") from None
    return colour


Symbol = Annotated[Label, AfterValidator(_can_name_columns)]
Colour = Annotated[str, AfterValidator(_is_a_colour)]
Degrees = Annotated[float, Field(gt=0, le=90)]


class Outcome(Section):
    """How one kind of outcome is given. A picture stands in place of the number.

    `picture` and `sound` are paths from the task file's folder.
    """

    colour: Colour | None = optional(None)
    picture: str | None = optional(None)
    sound: str | None = optional(None)

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if not (self.colour or self.picture or self.sound):
            raise ValueError("give a colour, a picture or a sound")
        if self.colour and self.picture:
            raise ValueError("a picture keeps its own colours, so remove 'colour'")
        return self


class Presentation(Section):
    """How a task looks and sounds.

    Attributes
    ----------
    background, foreground
        The colour of the screen, and that of text and of any symbol that has no colour of its own.
    colours, images
        A colour or an image file for any symbol or cue. Paths start from the task file's folder.
    monitor
        The screen's name in PsychoPy's Monitor Center. Sizes in degrees need it.
    size_deg
        The side of a square as large as a shape, or an image's longer side, in degrees of visual angle.
    distance_deg
        From the centre of the screen to that of a symbol, in degrees of visual angle.
    fixation, mark_choice
        Whether there is a fixation cross, and whether the chosen symbol gets a frame.
    photodiode
        The corner that has a patch for a photodiode, if any.
    drawn
        Whether a symbol or cue that is no shape and has no image is shown as a random pattern.
    fresh
        Whether each game has patterns of its own.
    outcomes
        How outcomes are given. Each key is a reward, or one of OUTCOME_KINDS.
    total
        The value from which the running total starts, or None if no total is shown.
    miss_words
        Whether a miss is told in words.
    """

    background: Colour = "black"
    foreground: Colour = "white"
    colours: dict[Symbol, Colour] = Field(default={})
    images: dict[Symbol, str] = Field(default={})
    monitor: str | None = None
    size_deg: Degrees | None = None
    distance_deg: Degrees | None = None
    fixation: bool = False
    mark_choice: bool = False
    photodiode: Literal["top_left", "top_right", "bottom_left", "bottom_right"] | None = None
    drawn: bool = optional(False)
    fresh: bool = optional(False)
    outcomes: Annotated[dict[str, Outcome], Field(max_length=100)] = optional({})
    total: float | None = optional(None)
    miss_words: bool = optional(False)

    def is_drawn(self, name: str) -> bool:
        """Whether this symbol or cue is shown as a pattern that is made for the session."""
        return self.drawn and name not in SHAPES and name not in self.images

    def outcome_key(self, reward: float | None) -> str | None:
        """The key in `outcomes` that applies to a reward, or None if none does. A reward of None is a miss.

        A key for that very reward comes before one for its kind.
        """
        if reward is None:
            return MISS if MISS in self.outcomes else None
        for key in self.outcomes:
            if key not in OUTCOME_KINDS and abs(float(key) - reward) < 1e-9:
                return key
        if reward > 0:
            kind = "gain"
        elif reward < 0:
            kind = "loss"
        else:
            kind = "zero"
        return kind if kind in self.outcomes else None

    @model_validator(mode="after")
    def _names_outcomes(self) -> Self:
        for key, outcome in self.outcomes.items():
            if key not in OUTCOME_KINDS and not re.fullmatch(r"[+-]?\d+(\.\d+)?", key):
                raise ValueError(f"outcomes.{key}: must be a reward, or one of {', '.join(OUTCOME_KINDS)}")
            if key in ("gain", "loss") and outcome.picture:
                raise ValueError(
                    f"outcomes.{key}.picture: it would hide the amount; give one for each reward"
                )
        if self.miss_words and MISS in self.outcomes and self.outcomes[MISS].picture:
            raise ValueError("miss_words: a miss has a picture already")
        return self

    @model_validator(mode="after")
    def _can_be_seen(self) -> Self:
        if (self.size_deg or self.distance_deg) and not self.monitor:
            raise ValueError("sizes in degrees need a monitor, by its name in PsychoPy's Monitor Center")
        colour_by_key = {"foreground": self.foreground}
        for symbol, colour in self.colours.items():
            colour_by_key[f"colours.{symbol}"] = colour
        for key, outcome in self.outcomes.items():
            if outcome.colour:
                colour_by_key[f"outcomes.{key}.colour"] = outcome.colour
        for key, colour in colour_by_key.items():
            if getrgb(colour)[:3] == getrgb(self.background)[:3]:
                raise ValueError(f"{key} is the background's colour, so it would not be seen")
        if both := sorted(self.colours.keys() & self.images.keys()):
            raise ValueError(f"colours.{both[0]}: an image keeps its own colours")
        return self
