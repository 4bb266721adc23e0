"""Descriptions of what to show. Nothing here needs a window. A position counts the places from the left."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from stimuli.geometry import Layout

Rgb = tuple[int, ...]  # red, green and blue, from 0 to 255


class Label(NamedTuple):
    """An outcome or a stake: a text, or a picture in its place."""

    text: str
    colour: Rgb | None = None  # by default, the foreground's
    picture: str = ""


@dataclass(frozen=True)
class TrialScene:
    """What is on the screen at one moment of a trial.

    Attributes
    ----------
    symbols
        Each symbol's name, with its position.
    cue
        The name of the cue above the symbols, if any.
    centre
        What stands at the centre, one above the other.
    captions
        What stands under the symbols, each with its position.
    marked
        The position that has a frame round it, if any.
    rating
        Whether the confidence scale is shown.
    total
        The text of the running total, if any.
    patch
        Whether the photodiode's patch is white.
    """

    symbols: tuple[tuple[str, int], ...] = ()
    cue: str = ""
    centre: tuple[Label, ...] = ()
    captions: tuple[tuple[Label, int], ...] = ()
    marked: int | None = None
    rating: bool = False
    total: str = ""
    patch: bool = False


class Keycap(NamedTuple):
    """A caption in a box, for a key, an answer or a button. One that is `lit` has its colours swapped."""

    caption: str
    lit: bool = False


@dataclass(frozen=True)
class Page:
    """A screen of text, with any pictures, keys or buttons beneath it.

    Attributes
    ----------
    title, body, footer
        The texts, from the top down.
    symbols, keys
        Symbols by their names, or the keys that choose them, arranged as on a trial.
    rating_keys, cues
        The keys of the confidence scale, or cues by their names, in a row.
    answers
        The answers to a question of the quiz, one above the other.
    forward, back
        The captions of the buttons to click. An empty one has no button.
    """

    title: str
    body: str
    footer: str = ""
    symbols: tuple[str, ...] = ()
    keys: tuple[Keycap, ...] = ()
    rating_keys: tuple[Keycap, ...] = ()
    cues: tuple[str, ...] = ()
    answers: tuple[Keycap, ...] = ()
    forward: str = ""
    back: str = ""


Scene = TrialScene | Page


class RatingScale(NamedTuple):
    """A confidence scale: its question, the words under its two ends, and its number of levels."""

    question: str
    lowest: str
    highest: str
    levels: int


class Pattern(NamedTuple):
    """An abstract symbol: its cells, as the text that `stimuli.patterns` writes, and their colour."""

    cells: str
    colour: Rgb


@dataclass(frozen=True)
class Look:
    """What stays the same on the screen through a session.

    Attributes
    ----------
    layout
        The places and the size of the symbols.
    background, foreground
        The colour of the screen, and that of texts and frames.
    shapes, images, patterns
        Each shape's colour, each image's file and each pattern, by name. Scenes use those names alike.
    fixation
        Whether there is a fixation cross.
    photodiode
        The corner that has a patch for a photodiode, if any.
    symbols_stay
        Whether the symbols are still there with the outcome, which must then leave them room.
    pointer
        Whether the mouse is used.
    """

    layout: Layout
    background: Rgb
    foreground: Rgb
    shapes: dict[str, Rgb]
    images: dict[str, Path] = field(default_factory=dict)
    patterns: dict[str, Pattern] = field(default_factory=dict)
    fixation: bool = False
    photodiode: str | None = None
    symbols_stay: bool = False
    pointer: bool = False


class TrialTexts(NamedTuple):
    """The texts that trials may show at the centre, under the symbols and in a rating. The total is not among them."""

    centres: set[Label]
    captions: set[Label]
    rating: RatingScale | None
