"""Draw a page of text, with any symbols or keys beneath it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stimuli.geometry import arc
from stimuli.materials import Materials
from stimuli.scenes import Keycap, Page

_TITLE, _BODY, _FOOTER = 0.055, 0.033, 0.028  # heights of their letters
_TOP = 0.31  # of the body
_SYMBOL_SIZE = 0.148
_SHRINK = 0.92  # at each try


class PagePainter:
    def __init__(self, materials: Materials) -> None:
        self._materials, look = materials, materials.look
        faint = tuple(
            round(0.65 * a + 0.35 * b) for a, b in zip(look.foreground, look.background, strict=True)
        )
        self._title = materials.text("", _TITLE, pos=(0, 0.4))
        self._body = materials.text("", _BODY, pos=(0, _TOP), anchorVert="top")
        self._footer = materials.text("", _FOOTER, faint, pos=(0, -0.44))
        self._caption = materials.text("", 0.03)
        self._keycap = materials.box(1, 1, look.foreground)
        self._page: Page | None = None

    def draw(self, page: Page) -> None:
        count = len(page.symbols or page.keys)
        if page != self._page:
            bottom = -0.08 if count > 2 else -0.17 if count or page.rating_keys else -0.39
            self._set(self._title, page.title, _TITLE, 0.15)
            self._set(self._body, page.body, _BODY, _TOP - bottom)
            self._set(self._footer, page.footer, _FOOTER, 0.11)
            self._page = page
        for text in (self._title, self._body, self._footer):
            text.draw()
        scale = _SYMBOL_SIZE / self._materials.look.layout.size * (0.65 if count > 2 else 1)
        for symbol, position in zip(page.symbols, _arranged(count), strict=False):
            self._materials.draw_symbol(symbol, position, scale)
        for keycap, position in zip(page.keys, _arranged(count), strict=False):
            self._draw_key(keycap, position, (0.2, 0.1) if count > 2 else (0.24, 0.14))
        for keycap, position in zip(page.rating_keys, _row(len(page.rating_keys), 0.16), strict=True):
            self._draw_key(keycap, position, (0.14, 0.12))

    def _set(self, stimulus: Any, text: str, height: float, room: float) -> None:
        """A lab's own text may be long, so it shrinks until it fits."""
        if stimulus.text != text or stimulus.height != height:
            _lay_out(stimulus, text, height)
        while text and self._materials.extent(stimulus)[1] > room and stimulus.height > height / 3:
            _lay_out(stimulus, text, stimulus.height * _SHRINK)

    def _draw_key(self, keycap: Keycap, position: Any, size: tuple[float, float]) -> None:
        look = self._materials.look
        ink, paper = (look.background, look.foreground) if keycap.lit else (look.foreground, look.background)
        self._keycap.pos, self._keycap.size, self._keycap.fillColor = position, size, paper
        self._keycap.draw()
        self._caption.pos, self._caption.color, self._caption.text = position, ink, keycap.caption
        self._caption.draw()


def _lay_out(stimulus: Any, text: str, height: float) -> None:
    """PsychoPy renews a TextStim's bounding box when its text changes, but not when its height does."""
    stimulus.text = ""
    stimulus.height = height
    stimulus.text = text


def _arranged(count: int) -> NDArray[np.float64]:
    """As on a trial, but flattened to fit under the text."""
    if count <= 2:
        return _row(count, 0.3)
    return arc(count) * (0.25 if count == 3 else 0.45, 0.19) + (0, -0.34)


def _row(count: int, step: float) -> NDArray[np.float64]:
    return np.column_stack([step * (np.arange(count) - (count - 1) / 2), np.full(count, -0.27)])
