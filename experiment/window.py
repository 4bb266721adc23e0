"""The real screen and clock. Importing this needs PsychoPy and a display."""

import time
from collections.abc import Iterable
from importlib import metadata
from typing import Any

import numpy as np
from psychopy import core, logging, visual
from pyglet import canvas, gl

from stimuli.painter import Painter
from stimuli.scenes import Scene, TrialScene

_WINDOW_SIZE = (1024, 768)
_NOMINAL_FRAME = 1 / 60


class RealClock:
    def now(self) -> float:
        return float(core.monotonicClock.getTime())

    def sleep(self, seconds: float) -> None:
        if seconds:  # even sleep(0) gives the processor away
            time.sleep(seconds)


class RealScreen:
    def __init__(self, shapes: Iterable[str], centres: Iterable[str], windowed: bool, number: int) -> None:
        logging.console.setLevel(logging.ERROR)
        if number >= (count := len(canvas.get_display().get_screens())):
            raise ValueError(f"there is no --screen {number}; they go from 0 to {count - 1}")
        self._clock = RealClock()
        self._window = visual.Window(
            _WINDOW_SIZE, fullscr=not windowed, screen=number, color="black", units="height", winType="pyglet",
            allowGUI=windowed, checkTiming=False, autoLog=False, title="neig",
        )  # fmt: skip
        self._window.mouseVisible = windowed
        self._window.winHandle.activate()
        self._painter = Painter(self._window, shapes, centres)
        self._measure()

    @property
    def closed(self) -> bool:
        return bool(self._window.winHandle.has_exit)

    def draw(self, scene: Scene) -> None:
        self._painter.draw(scene)
        gl.glFinish()  # so that the flip has nothing left to do but swap

    def flip(self) -> float:
        self._window.flip(clearBuffer=False)
        return self._clock.now()

    def describe(self) -> dict[str, Any]:
        return {
            "size": [int(pixels) for pixels in self._window.size],
            "number": int(self._window.screen),
            "fullscreen": bool(self._window.fullscr),
            "synchronised": self.synchronised,
            "refresh_hz": round(1 / self.frame, 2) if self.synchronised else None,
            "psychopy": metadata.version("psychopy"),
        }

    def close(self) -> None:
        self._window.close()

    def _measure(self) -> None:
        """A screen that waits for its refresh keeps the same pace when each flip is asked for a little late."""
        period = float(np.median(np.diff([self._timed_flip(0)[1] for _ in range(30)])))
        starts, ends = np.array([self._timed_flip(period / 2) for _ in range(20)]).T
        self.synchronised = bool(period > 0.002 and abs(np.median(np.diff(ends)) / period - 1) < 0.05)
        self.frame = period if self.synchronised else _NOMINAL_FRAME
        # Starting half a frame early lands on the nearest refresh. With none, allow for the flip's own time.
        self.lead = period / 2 if self.synchronised else float(np.median(ends - starts))

    def _timed_flip(self, pause: float) -> tuple[float, float]:
        self.draw(TrialScene())
        self._clock.sleep(pause)
        return self._clock.now(), self.flip()
