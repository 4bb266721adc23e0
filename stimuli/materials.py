"""The PsychoPy objects that trials and pages are both drawn with."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from PIL import Image, ImageOps
from psychopy import visual
from psychopy.tools.monitorunittools import convertToPix

from stimuli import patterns
from stimuli.geometry import vertices
from stimuli.scenes import Look, Pattern, Rgb

# It comes with matplotlib, so text has the same size and the same € on every computer.
_FONT = "DejaVu Sans"
_FONT_FILE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
TEXT_WIDTH = 1.15  # fits a 5:4 screen
_PATTERN_SIDE = (
    patterns.SIDE / patterns.AREA**0.5
)  # times `Layout.size`, which gives a pattern a shape's area


class Materials:
    """A session's symbols as PsychoPy stimuli, and the means to make its texts and boxes.

    Lengths are in units of the screen's height.

    Attributes
    ----------
    window
        The PsychoPy window.
    look
        The session's layout, colours and symbols.
    reach
        How far the widest symbol goes from its centre.
    """

    def __init__(self, window: Any, look: Look) -> None:
        self.window = window
        self.look = look
        self.text("", 0.05, fontFiles=[str(_FONT_FILE)])  # registers the font for all later texts
        size = look.layout.size
        self._symbols = {name: self._shape(name, colour) for name, colour in look.shapes.items()}
        self._symbols |= {name: self._image(path) for name, path in look.images.items()}
        self._symbols |= {name: self._pattern(pattern) for name, pattern in look.patterns.items()}
        self._sizes = {name: np.array(stimulus.size) for name, stimulus in self._symbols.items()}
        shape_reaches = [float(np.abs(vertices(name, size)).max()) for name in look.shapes]
        picture_side = size * _PATTERN_SIDE if look.patterns else size
        self.reach = max([picture_side / 2, *shape_reaches])

    def draw_symbol(self, name: str, position: Any, scale: float = 1.0) -> None:
        """Draw a shape, an image or a pattern with its centre at (x, y), at `scale` times its size on a trial."""
        stimulus = self._symbols[name]
        stimulus.pos = position
        stimulus.size = scale * self._sizes[name]
        stimulus.draw()

    def text(self, text: str, height: float, colour: Rgb | None = None, **options: Any) -> Any:
        """Make a TextStim with letters of this height, by default in the foreground colour. It also gets `options`."""
        return visual.TextStim(
            self.window, text, _FONT, height=height, wrapWidth=TEXT_WIDTH, autoLog=False,
            color=colour or self.look.foreground, colorSpace="rgb255", **options,
        )  # fmt: skip

    def box(
        self, width: float, height: float, line: Rgb | None, fill: Rgb | None = None, **options: Any
    ) -> Any:
        """Make a Rect with these colours for its outline and its inside, or None for none. It also gets `options`."""
        return visual.Rect(
            self.window,
            width,
            height,
            lineColor=line,
            fillColor=fill,
            colorSpace="rgb255",
            autoLog=False,
            **options,
        )

    def extent(self, text: Any) -> tuple[float, float]:
        """The width and height of a TextStim as it is laid out, in units of the screen's height."""
        # The box is in PsychoPy's pixels, each of which is two of the window's on a Retina screen.
        screen_height = convertToPix(np.array([0, 1]), np.zeros(2), "height", self.window)[1]
        width, height = np.divide(text.boundingBox, screen_height)
        return float(width), float(height)

    def _shape(self, name: str, colour: Rgb) -> Any:
        outline = vertices(name, self.look.layout.size)
        return visual.ShapeStim(
            self.window,
            vertices=outline,
            fillColor=colour,
            lineColor=None,
            colorSpace="rgb255",
            autoLog=False,
        )

    def _pattern(self, pattern: Pattern) -> Any:
        """Make the stimulus of a pattern, with the same whole number of pixels in each cell, and empty cells clear."""
        cells = patterns.cells_of(pattern.cells)
        pixels = np.empty((*cells.shape, 4), np.uint8)
        pixels[..., :3] = pattern.colour
        pixels[..., 3] = 255 * cells
        side = _PATTERN_SIDE * self.look.layout.size
        n_pixels = patterns.SIDE * max(1, round(side * self.window.size[1] / patterns.SIDE))
        image = Image.fromarray(pixels).resize((n_pixels, n_pixels), Image.Resampling.NEAREST)
        return visual.ImageStim(self.window, image, size=(side, side), interpolate=False, autoLog=False)

    def _image(self, path: Path) -> Any:
        """Make the stimulus of an image file, upright and with the layout's size as its longer side."""
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file).convert("RGBA")
        size = self.look.layout.size * np.array(image.size) / max(image.size)
        # Scaled once, here: the graphics card would blur a large photograph on every frame.
        pixels = np.maximum(1, np.round(size * self.window.size[1])).astype(int)
        scaled = image.resize((pixels[0], pixels[1]), Image.Resampling.LANCZOS)
        return visual.ImageStim(self.window, scaled, size=size, interpolate=True, autoLog=False)
