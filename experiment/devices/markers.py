"""Event markers for EEG and MEG: their codes, and the streams and ports that send them."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from experiment.devices.interfaces import Markers
from experiment.rows import Row
from neig_common.errors import NeigError
from schedules.spec.task import Task

ONSET = 1
TRAINING_ONSET = 2
PRESS = {
    "left": 11,
    "middle": 12,
    "right": 13,
    "upper_left": 14,
    "upper_right": 15,
    "top_left": 16,
    "top_right": 17,
}
REWARD = 20
MISS = 21
HIDDEN_REWARD = 22
RATING_ONSET = 25
RATING_PRESS = 26
START = 30  # of a stretch of trials without a gap
STOP = 31  # of such a stretch
FIRST_OPTION = 41  # and up, in the order of the task's symbols
LOWEST_REWARD = 100  # to 200 for the highest

PULSE = 0.010  # seconds
_GAP = 0.004  # at 0 between two pulses: a sample at 250 Hz
_DEFAULT_BAUD = 115_200
_WRITE_TIMEOUT = 0.1  # seconds


def press_code(task: Task, side: str, choice: str) -> int:
    """Return the marker for a choice: that of the symbol if the task marks options, or else of its place."""
    return FIRST_OPTION + task.symbols.index(choice) if "option" in task.markers else PRESS[side]


def outcome_code(task: Task, row: Row) -> int:
    """Return the marker for a trial's outcome. It encodes the reward's size if the task marks outcomes."""
    if "choice" not in row:
        return MISS
    if row.get("shown") == "none":
        return HIDDEN_REWARD
    percent = round(100 * float(row["reward"] - task.rewards.min) / task.rewards.span)
    return LOWEST_REWARD + percent if "outcome" in task.markers else REWARD


def open_markers(spec: str | None, source_id: str) -> Markers:
    """Open the output that `spec` names: lsl[:NAME], serial:PORT[@BAUD], parallel:ADDRESS, or None for none.

    `source_id` identifies an LSL stream to its recorder.
    """
    kind, _, target = (spec or "").partition(":")
    names_a_port = kind in ("serial", "parallel") and target
    if kind and kind != "lsl" and not names_a_port:
        raise NeigError(f"--markers takes lsl, serial:PORT or parallel:ADDRESS, not '{spec}'.")
    try:
        if kind == "lsl":
            return LslMarkers(target or "neig", source_id)
        if kind == "serial":
            return _serial_port(target)
        if kind == "parallel":
            return _parallel_port(target)
        return NoMarkers()
    except Exception as error:  # each driver fails in a way of its own
        raise NeigError(
            f"Cannot open the markers '{spec}': {error}. Check the port and its driver."
        ) from None


class NoMarkers:
    """The `Markers` of a session that nothing records."""

    def send(self, code: int) -> None:
        """Discard the marker."""

    def close(self) -> None:
        """Do nothing, since nothing was opened."""


class LslMarkers:
    """`Markers` on a Lab Streaming Layer stream, with one channel of integers."""

    def __init__(self, name: str, source_id: str) -> None:
        import pylsl

        info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "int32", source_id)
        self._outlet = pylsl.StreamOutlet(info)

    def send(self, code: int) -> None:
        """Push a marker, which LSL stamps with its own clock."""
        self._outlet.push_sample([code])

    def close(self) -> None:
        """Take the stream off the network."""
        del self._outlet


class PulsedPort:
    """`Markers` on a port that holds its lines. Recorders look for a step up from 0, so each code returns to it.

    `write` sets the lines to a code, `release` closes the port, and `name` is for messages.
    """

    def __init__(self, name: str, write: Callable[[int], object], release: Callable[[], object]) -> None:
        self._name = name
        self._write = write
        self._release = release
        self._pulse: threading.Thread | None = None
        write(0)

    def send(self, code: int) -> None:
        """Start a pulse with this code, once the previous pulse is over. Another thread ends it."""
        self._await_zero()
        try:
            self._write(code)
        except OSError as error:
            raise NeigError(f"The marker port {self._name} failed ({error}). Reconnect it.") from None
        self._pulse = threading.Thread(target=self._end_pulse)
        self._pulse.start()

    def close(self) -> None:
        """Let the last pulse end, set the lines to 0, and release the port."""
        self._await_zero()
        with suppress(OSError):
            self._write(0)
        self._release()

    def _await_zero(self) -> None:
        if self._pulse:
            self._pulse.join()

    def _end_pulse(self) -> None:
        time.sleep(PULSE)
        with suppress(OSError):  # the next marker reports it
            self._write(0)
        time.sleep(_GAP)


def _serial_port(target: str) -> PulsedPort:
    import serial

    name, _, baud = target.partition("@")
    port = serial.Serial(name, int(baud or _DEFAULT_BAUD), write_timeout=_WRITE_TIMEOUT)
    return PulsedPort(name, lambda code: port.write(bytes([code])), port.close)


def _parallel_port(address: str) -> PulsedPort:
    from psychopy import parallel

    port = parallel.ParallelPort(int(address, 16) if address.startswith("0x") else address)
    return PulsedPort(address, port.setData, lambda: None)
