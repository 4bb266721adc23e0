"""Measure whether a screen's flips wait for its refresh, at what rate, and how early one has to start."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiment.devices.interfaces import Clock
from neig_common.arrays import Floats
from neig_common.seeds import generator

_NOMINAL_FRAME = 1 / 60  # seconds, for a screen whose refresh cannot be measured
_N_INTERVALS = 32
_PAUSES = (0.005, 0.055)  # seconds; a whole frame of the slowest screen fits between them
_RATES = np.arange(23, 500, 0.25)  # Hz
# Phase locking runs up to 1. Chance gives 0, with an SD of 0.125.
_MIN_LOCKING = 0.75
_MIN_LOCKING_MARGIN = 0.4  # of the flips' ends over their starts
_PEAK_SEARCH_FACTOR = (
    1.25  # the rate is sought below this multiple of the lowest locked one, short of its double
)
_GRID_TOLERANCE = 0.25  # frames; an interval further from a whole number of them is an outlier


class Refresh(NamedTuple):
    """How a screen refreshes.

    Attributes
    ----------
    synchronised
        Whether flips wait for the refresh.
    frame
        Seconds from one refresh to the next, or 1/60 if flips do not wait.
    lead
        How many seconds before its deadline a flip has to start.
    """

    synchronised: bool
    frame: float
    lead: float


def measure_refresh(draw: Callable[[], None], flip: Callable[[], float], clock: Clock) -> Refresh:
    """Measure a screen's refresh by flipping at random moments, which takes a second or two.

    Only a screen that waits for its refresh returns such flips whole frames apart. Flips made back to back
    would not tell: a slow or rate-limited swap keeps a steady pace too. `draw` prepares a scene, and `flip`
    shows it and returns the time on `clock`.
    """
    starts = []
    ends = []
    for pause in generator("refresh").uniform(*_PAUSES, _N_INTERVALS + 1):
        draw()
        clock.sleep(pause)
        starts.append(clock.now())
        ends.append(flip())
    intervals = np.diff(ends)
    waits = np.subtract(ends, starts)[1:]
    locking = _mean_phase(intervals).real
    # A coarse timer locks the starts as well, and says nothing about the screen.
    start_locking = np.abs(_mean_phase(intervals - waits))
    locked = (locking > _MIN_LOCKING) & (locking > start_locking + _MIN_LOCKING_MARGIN)
    if not locked.any():
        return Refresh(False, _NOMINAL_FRAME, float(np.median(waits)))

    lowest = _RATES[locked][0]  # multiples of the rate are locked too
    is_near_lowest = _PEAK_SEARCH_FACTOR * lowest > _RATES
    rate = _RATES[np.argmax(np.where(is_near_lowest, locking, 0))]
    frames = np.round(intervals * rate)
    on_grid = np.abs(intervals * rate - frames) < _GRID_TOLERANCE
    frame = float(intervals[on_grid].sum() / frames[on_grid].sum())
    # Waits spread evenly over one frame, above the notice that the screen needs.
    notice = max(0.0, float(waits.min()) - frame / (_N_INTERVALS + 1))
    return Refresh(True, frame, notice + frame / 2)


def _mean_phase(intervals: Floats) -> NDArray[np.complex128]:
    """Return the intervals' mean phase vector at each of `_RATES`: 1 if all are whole numbers of frames."""
    return np.asarray(np.exp(2j * np.pi * np.outer(_RATES, intervals)).mean(axis=1))
