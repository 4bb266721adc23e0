"""The sounds of outcomes. A task without any never opens a sound device."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neig_common.errors import NeigError

_MAX_SECONDS = 30


class Sound(NamedTuple):
    """A sound as it was read from its file."""

    samples: NDArray[np.float32]  # (frame, channel)
    rate: int  # Hz


def load_sounds(files: Mapping[str, str], folder: Path) -> dict[str, Sound]:
    """Read a task's sounds, by their keys in `presentation.outcomes`. Paths start from the task's `folder`."""
    return {
        key: _load_sound(f"presentation.outcomes.{key}.sound", folder / file) for key, file in files.items()
    }


def _load_sound(key: str, path: Path) -> Sound:
    """Read one sound file. `key` names the setting, for the error if it is missing, damaged or too long."""
    if not path.is_file():
        raise NeigError(f"{key}: there is no file {path}.")
    try:
        import soundfile
    except ImportError:
        raise NeigError(f"{key}: to read a sound, install neig with its extra 'lab'.") from None
    try:
        with soundfile.SoundFile(path) as file:
            if not 0 < file.frames <= _MAX_SECONDS * file.samplerate:
                raise NeigError(f"{key}: {path} must hold a sound of at most {_MAX_SECONDS} s.")
            return Sound(file.read(dtype="float32", always_2d=True), file.samplerate)
    except soundfile.SoundFileError:
        raise NeigError(f"{key}: {path} is damaged, or no sound. Save it as WAV.") from None


class RealSpeaker:
    """A `Speaker` on the default output, which stays open so that a sound starts with the next buffer.

    Attributes
    ----------
    device_name
        The name of the output.
    latency
        The output's latency in seconds, as its driver states it.
    """

    def __init__(self, sounds: Mapping[str, Sound]) -> None:
        self._requested: NDArray[np.float32] = np.empty((0, 1), np.float32)  # the latest to be asked for
        self._playing = self._requested
        self._position = 0
        try:
            import sounddevice

            device = sounddevice.query_devices(kind="output")
            self._stream = sounddevice.OutputStream(
                channels=min(2, device["max_output_channels"]),
                dtype="float32",
                latency="low",
                callback=self._fill,
            )
            self._sounds = {name: self._converted(sound) for name, sound in sounds.items()}
            self._stream.start()
        except Exception as error:  # PortAudio may be missing, or have no device
            raise NeigError(
                f"This task has sounds, and no sound device can be opened ({error}). See docs/install.md."
            ) from None
        self.device_name = str(device["name"])
        self.latency = float(self._stream.latency)

    @property
    def is_silent(self) -> bool:
        """Whether the device has taken the whole of the latest sound."""
        return self._playing is self._requested and self._position >= len(self._playing)

    def play_sound(self, name: str) -> None:
        """Start the named sound in place of any that is playing, and return at once."""
        self._requested = self._sounds[name][:]  # a new view, so that the same sound can start again

    def close(self) -> None:
        """Close the output, cutting off any sound."""
        self._stream.close()

    def _fill(self, buffer: NDArray[np.float32], n_frames: int, *status: Any) -> None:
        """Fill the device's next buffer with sound, or silence. The device calls this from a thread of its own."""
        if (requested := self._requested) is not self._playing:
            self._position = 0
            self._playing = requested
        piece = self._playing[self._position : self._position + n_frames]
        buffer[: len(piece)] = piece
        buffer[len(piece) :] = 0
        self._position += len(piece)

    def _converted(self, sound: Sound) -> NDArray[np.float32]:
        """Return a sound's samples at the device's rate, with one channel or as many as the output has."""
        from scipy.signal import resample_poly

        samples = sound.samples
        if samples.shape[1] != self._stream.channels:
            samples = samples.mean(axis=1, keepdims=True)
        return np.asarray(resample_poly(samples, int(self._stream.samplerate), sound.rate), np.float32)
