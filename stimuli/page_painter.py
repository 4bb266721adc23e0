"""Draw a page of text, with any symbols, keys, answers or buttons beneath it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stimuli.geometry import Box, answer_boxes, arc, button_box
from stimuli.materials import TEXT_WIDTH, Materials
from stimuli.scenes import Keycap, Page

# All lengths are in units of the screen's height. These are the heights of letters:
_TITLE_HEIGHT = 0.055
_BODY_HEIGHT = 0.033
_CAPTION_HEIGHT = 0.03
_FOOTER_HEIGHT = 0.028

_BODY_TOP = 0.31
_ROW_Y = -0.27  # of a row of symbols or keys, beneath the body
_ROW_STEP = 0.3  # between the centres of neighbours in that row, where there is room
_MAX_ROW_WIDTH = 1.26  # of a row of places, which fits a 4:3 screen
_SYMBOL_SIZE = 0.148  # whatever their size on a trial
_SHRINK_FACTOR = 0.92  # for a text that does not fit, at each try


class PagePainter:
    """Draws pages into a window. It reuses a few PsychoPy stimuli, since new texts are slow to make."""

    def __init__(self, materials: Materials) -> None:
        self._materials = materials
        look = materials.look
        faint = tuple(
            round(0.65 * ink + 0.35 * paper)
            for ink, paper in zip(look.foreground, look.background, strict=True)
        )
        self._title = materials.text("", _TITLE_HEIGHT, pos=(0, 0.4))
        self._body = materials.text("", _BODY_HEIGHT, pos=(0, _BODY_TOP), anchorVert="top")
        self._footer = materials.text("", _FOOTER_HEIGHT, faint, pos=(0, -0.44))
        self._caption = materials.text("", _CAPTION_HEIGHT)
        self._caption.wrapWidth = answer_boxes(1)[0].width - 0.04
        self._keycap = materials.box(1, 1, look.foreground)
        self._page: Page | None = None

    def draw(self, page: Page) -> None:
        """Draw a page, to be shown at the window's next flip. Its texts are laid out anew only if it has changed."""
        if page != self._page:
            self._fit_text(self._title, page.title, _TITLE_HEIGHT, room=0.15)
            self._fit_text(self._body, page.body, _BODY_HEIGHT, room=_BODY_TOP - self._bottom_of_body(page))
            self._fit_text(self._footer, page.footer, _FOOTER_HEIGHT, room=0.11)
            self._page = page
        for text in (self._title, self._body, self._footer):
            text.draw()
        self._draw_pictures(page)
        self._draw_keys(page)

    def _draw_keys(self, page: Page) -> None:
        """Draw all that a page has in boxes: keys, answers and buttons."""
        size = (0.2, 0.1) if len(page.keys) > 2 else (0.24, 0.14)
        for keycap, (x, y) in zip(page.keys, self._place_positions(len(page.keys)), strict=True):
            self._draw_key(keycap, Box(x, y, *size))
        for keycap, (x, y) in zip(
            page.rating_keys, _row_positions(len(page.rating_keys), step=0.16), strict=True
        ):
            self._draw_key(keycap, Box(x, y, width=0.14, height=0.12))
        for answer, box in zip(page.answers, answer_boxes(len(page.answers)), strict=True):
            self._draw_key(answer, box)
        for caption, is_forward in ((page.forward, True), (page.back, False)):
            if caption:
                self._draw_key(Keycap(caption), button_box(is_forward))

    def _bottom_of_body(self, page: Page) -> float:
        """The lowest y that the body may reach, above whatever the page has beneath it."""
        n_places = len(page.symbols or page.keys)
        if page.answers:
            return 0.16
        if n_places > 2:  # they may stand on an arc
            return -0.08
        if n_places or page.rating_keys or page.cues:  # a row
            return -0.17
        return -0.39  # only the footer

    def _draw_pictures(self, page: Page) -> None:
        full_size = _SYMBOL_SIZE / self._materials.look.layout.size
        count = len(page.symbols)
        for symbol, position in zip(page.symbols, self._place_positions(count), strict=True):
            self._materials.draw_symbol(symbol, position, full_size * (0.65 if count > 2 else 1))
        step = min(_ROW_STEP, TEXT_WIDTH / max(len(page.cues), 1))
        for cue, position in zip(page.cues, _row_positions(len(page.cues), step), strict=True):
            self._materials.draw_symbol(cue, position, full_size * step / _ROW_STEP)

    def _place_positions(self, count: int) -> NDArray[np.float64]:
        """The x and y of `count` symbols or keys, with shape (count, 2).

        They stand as on a trial, but flattened to fit under the text, and in a row where there may be buttons to clear.
        """
        look = self._materials.look
        if count <= 2 or look.layout.has_cue or look.pointer:
            return _row_positions(count, min(_ROW_STEP, _MAX_ROW_WIDTH / max(count, 1)))
        radii = (0.25 if count == 3 else 0.45, 0.19)
        centre = (0, -0.34)
        return arc(count) * radii + centre

    def _fit_text(self, stimulus: Any, text: str, height: float, room: float) -> None:
        """Give a stimulus this text and letter height, and shrink it until it is no taller than `room`.

        A lab's own text may be long. Shrinking stops at about a third of `height`.
        """
        if stimulus.text != text or stimulus.height != height:
            _lay_out(stimulus, text, height)
        while text and self._materials.extent(stimulus)[1] > room and stimulus.height > height / 3:
            _lay_out(stimulus, text, stimulus.height * _SHRINK_FACTOR)

    def _draw_key(self, keycap: Keycap, box: Box) -> None:
        look = self._materials.look
        ink, paper = (look.background, look.foreground) if keycap.lit else (look.foreground, look.background)
        self._keycap.pos = self._caption.pos = (box.x, box.y)
        self._keycap.size = (box.width, box.height)
        self._keycap.fillColor = paper
        self._keycap.draw()
        self._caption.color = ink
        self._fit_text(self._caption, keycap.caption, _CAPTION_HEIGHT, box.height - 0.01)
        self._caption.draw()


def _lay_out(stimulus: Any, text: str, height: float) -> None:
    """Set a TextStim's text and letter height, so that its bounding box is right.

    PsychoPy renews that box when the text changes, but not when the height does.
    """
    stimulus.text = ""
    stimulus.height = height
    stimulus.text = text


def _row_positions(count: int, step: float) -> NDArray[np.float64]:
    """The x and y of things that stand `step` apart in a centred row beneath the body, with shape (count, 2)."""
    xs = step * (np.arange(count) - (count - 1) / 2)
    return np.column_stack([xs, np.full(count, _ROW_Y)])
