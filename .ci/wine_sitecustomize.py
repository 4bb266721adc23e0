"""Two differences between Wine 8 and Windows, made good as Python starts. .ci/wine.py installs this file."""

import sys
import time
from types import ModuleType

# Windows's wall clock ticks 64 times a second, and Wine's far more often. Dask waits for ever to see a tick.
TICKS_PER_SECOND = 64


class CoarseClock:
    """An object and not a function, so that a class which stores it does not turn it into a method."""

    def __call__(self) -> float:
        return time.time_ns() * TICKS_PER_SECOND // 10**9 / TICKS_PER_SECOND


time.time = CoarseClock()

# PsychoPy imports pyserial's list of ports, which needs a function that Wine lacks. Here there are no ports.
port_list = ModuleType("serial.tools.list_ports_windows")
port_list.comports = lambda include_links=False: []
sys.modules[port_list.__name__] = port_list
