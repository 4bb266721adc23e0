"""The real screen and clock. Importing this needs PsychoPy and a display."""

import time
from dataclasses import replace
from importlib import metadata
from typing import Any

from PIL.Image import Image
from psychopy import core, logging, visual
from pyglet import canvas, gl

from experiment.devices.monitor import Monitor
from experiment.devices.refresh import measure_refresh
from neig_common.errors import NeigError
from stimuli.materials import Materials
from stimuli.page_painter import PagePainter
from stimuli.scenes import Look, Page, Scene, TrialTexts
from stimuli.targets import targets_in
from stimuli.trial_painter import TrialPainter

_WINDOW_SIZE = (1024, 768)


class RealClock:
    """A `Clock` that reads PsychoPy's monotonic clock, which also stamps the key presses."""

    def now(self) -> float:
        """Return the time in seconds on PsychoPy's monotonic clock."""
        return float(core.monotonicClock.getTime())

    def sleep(self, seconds: float) -> None:
        """Sleep for this many seconds. With 0, return at once."""
        if seconds:  # even sleep(0) gives the processor away
            time.sleep(seconds)


class RealScreen:
    """A `Screen` in a PsychoPy window. Opening one renders the trials' texts, and measures the refresh.

    Parameters
    ----------
    look
        The layout, colours and pictures.
    texts
        The texts that trials may show.
    monitor
        The calibration, if the task gives sizes in degrees.
    windowed
        Whether to open a window rather than fill the screen.
    number
        Which screen to use, from 0.

    Attributes
    ----------
    synchronised, frame, lead
        As measured; see `Refresh`.
    """

    def __init__(
        self, look: Look, texts: TrialTexts, monitor: Monitor | None, windowed: bool, number: int
    ) -> None:
        logging.console.setLevel(logging.ERROR)
        n_screens = len(canvas.get_display().get_screens())
        if number >= n_screens:
            raise ValueError(f"there is no --screen {number}; they go from 0 to {n_screens - 1}")
        self._clock = RealClock()
        self._monitor = monitor
        window = visual.Window(
            _WINDOW_SIZE,
            fullscr=not windowed,
            screen=number,
            color=look.background,
            colorSpace="rgb255",
            units="height",
            winType="pyglet",
            allowGUI=windowed,
            checkTiming=False,
            autoLog=False,
            title="neig",
        )
        self._window = window
        window.mouseVisible = windowed or look.pointer
        window.winHandle.activate()
        self._layout = look.layout
        if monitor:
            if not windowed and tuple(window.size) != monitor.pixels:
                window.close()
                raise NeigError(
                    "presentation.monitor: '{}' has {} × {} pixels, but this screen has {} × {}. Check --screen, "
                    "or correct it in PsychoPy's Monitor Center.".format(
                        monitor.name, *monitor.pixels, *window.size
                    )
                )
            scale = monitor.pixels[1] / window.size[1]  # a window keeps the sizes of the full screen
            layout = look.layout._replace(
                size=scale * look.layout.size, distance=scale * look.layout.distance
            )
            look = replace(look, layout=layout)
        self._drawn_layout = look.layout
        self._n_levels = texts.rating.levels if texts.rating else 0
        self._drawn: Scene = Page("", "")
        self._shown: Scene = self._drawn
        materials = Materials(window, look)
        self._trials = TrialPainter(materials, texts)
        self._pages = PagePainter(materials)
        self._trials.warm_up()
        refresh = measure_refresh(lambda: self.draw(Page("", "")), self.flip, self._clock)
        self.synchronised, self.frame, self.lead = refresh

    @property
    def closed(self) -> bool:
        """Whether the user has closed the window."""
        return bool(self._window.winHandle.has_exit)

    def draw(self, scene: Scene) -> None:
        """Draw a scene in the back buffer, and wait until the graphics card has finished."""
        self._drawn = scene
        self._window.clearBuffer()
        if isinstance(scene, Page):
            self._pages.draw(scene)
            self._trials.draw_patch(False)
        else:
            self._trials.draw(scene)
        gl.glFinish()  # so that the flip has nothing left to do but swap

    def flip(self) -> float:
        """Show what was drawn, and return the time at which the flip ended."""
        self._window.flip(clearBuffer=False)
        time = self._clock.now()
        self._shown = self._drawn
        return time

    def target_at(self, x: int, y: int) -> str | None:
        """Return the name of the clickable target at this pixel from the window's lower left, or None."""
        # The size in the mouse's pixels, which differ from the window's on a Retina screen.
        width, height = self._window.winHandle.get_size()
        targets = targets_in(self._shown, self._drawn_layout, self._n_levels)
        point = ((x - width / 2) / height, y / height - 0.5)
        return next((name for name, box in targets.items() if box.contains(*point)), None)

    def picture(self, scene: Scene) -> Image:
        """Return an image of what the participant would see of this scene, without showing it."""
        self.draw(scene)
        picture: Image = self._window.getMovieFrame(buffer="back")
        self._window.movieFrames.clear()
        return picture

    def describe(self) -> dict[str, Any]:
        """Return the screen's size, refresh rate and any calibration, for the session's JSON file."""
        description = {
            "size": [int(pixels) for pixels in self._window.size],
            "number": int(self._window.screen),
            "fullscreen": bool(self._window.fullscr),
            "synchronised": self.synchronised,
            "refresh_hz": round(1 / self.frame, 2) if self.synchronised else None,
            "psychopy": metadata.version("psychopy"),
        }
        if self._monitor:
            description |= self._monitor.describe(self._layout)
        return description

    def close(self) -> None:
        """Close the window."""
        self._window.close()
