"""Descriptions of what to show. Nothing here needs a window."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrialScene:
    symbols: tuple[tuple[str, str], ...] = ()  # (shape, place)
    centre: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    body: str
    footer: str = ""
    shapes: tuple[str, ...] = ()  # in a row beneath the text
    keys: tuple[tuple[str, bool], ...] = ()  # likewise: each key's caption, and whether it is lit


Scene = TrialScene | Page
