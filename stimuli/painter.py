"""Draw scenes in a PsychoPy window, white on black."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
from psychopy import visual

from stimuli.geometry import PLACES, vertices
from stimuli.scenes import Page, Scene, TrialScene

# It comes with matplotlib, so text has the same size and the same € on every computer.
_FONT = "DejaVu Sans"
_FONT_FILE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_TEXT_WIDTH = 1.15  # fits a 5:4 screen
_GREY = (0.3, 0.3, 0.3)


class Painter:
    """All that a trial shows is made beforehand: new text objects take long to make, and pile up."""

    def __init__(self, window: Any, shapes: Iterable[str], centres: Iterable[str]) -> None:
        self._window = window
        self._title = self._text("", 0.055, pos=(0, 0.4), fontFiles=[str(_FONT_FILE)])
        self._body = self._text("", 0.033, pos=(0, 0.31), anchorVert="top")
        self._footer = self._text("", 0.028, pos=(0, -0.44), color=_GREY)
        self._caption = self._text("", 0.03)
        self._keycap = visual.Rect(window, width=0.24, height=0.14, lineColor="white", autoLog=False)
        self._shapes = {
            shape: visual.ShapeStim(
                window, vertices=vertices(shape), fillColor="white", lineColor=None, autoLog=False
            )
            for shape in shapes
        }
        self._centres = {text: self._text(text, 0.075) for text in centres}
        for stimulus in (*self._shapes.values(), *self._centres.values()):
            stimulus.draw()
        window.clearBuffer()

    def draw(self, scene: Scene) -> None:
        self._window.clearBuffer()
        if isinstance(scene, TrialScene):
            self._draw_trial(scene)
        else:
            self._draw_page(scene)

    def _draw_trial(self, scene: TrialScene) -> None:
        for shape, place in scene.symbols:
            self._draw_shape(shape, PLACES[place])
        if scene.centre:
            self._centres[scene.centre].draw()

    def _draw_page(self, page: Page) -> None:
        for stimulus, text in (
            (self._title, page.title),
            (self._body, page.body),
            (self._footer, page.footer),
        ):
            if stimulus.text != text:
                stimulus.text = text
            stimulus.draw()
        for shape, position in zip(page.shapes, _row(len(page.shapes)), strict=True):
            self._draw_shape(shape, position)
        for (caption, lit), position in zip(page.keys, _row(len(page.keys)), strict=True):
            self._keycap.pos, self._keycap.fillColor = position, "white" if lit else "black"
            self._keycap.draw()
            self._caption.pos, self._caption.color = position, "black" if lit else "white"
            self._caption.text = caption
            self._caption.draw()

    def _draw_shape(self, shape: str, position: tuple[float, float]) -> None:
        self._shapes[shape].pos = position
        self._shapes[shape].draw()

    def _text(self, text: str, height: float, **more: Any) -> Any:
        return visual.TextStim(
            self._window, text, _FONT, height=height, wrapWidth=_TEXT_WIDTH, autoLog=False, **more
        )


def _row(count: int) -> list[tuple[float, float]]:
    return [(0.3 * (position - (count - 1) / 2), -0.27) for position in range(count)]
