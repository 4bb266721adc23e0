"""A monitor from PsychoPy's Monitor Center, which turns degrees of visual angle into sizes."""

from typing import Any, NamedTuple

from neig_common.errors import NeigError
from stimuli.geometry import Layout


class Monitor(NamedTuple):
    """A monitor's calibration.

    Attributes
    ----------
    name
        Its name in the Monitor Center.
    width_cm, distance_cm
        Its width, and its distance from the eyes.
    pixels
        Its width and height in pixels.
    degree
        The size of one degree of visual angle, in units of the screen's height.
    """

    name: str
    width_cm: float
    distance_cm: float
    pixels: tuple[int, int]
    degree: float

    def describe(self, layout: Layout) -> dict[str, Any]:
        """Return the calibration, and the symbols' size and eccentricity in degrees, for the session's JSON file."""
        return {
            "monitor": {"name": self.name, "width_cm": self.width_cm, "distance_cm": self.distance_cm},
            "size_deg": round(layout.size / self.degree, 3),
            "distance_deg": round(layout.distance / self.degree, 3),
        }


def load_monitor(name: str) -> Monitor:
    """Read the named monitor from the Monitor Center. Raise `NeigError` if it is unknown or incomplete."""
    from psychopy import monitors
    from psychopy.tools.monitorunittools import deg2pix

    if name not in (known := monitors.getAllMonitors()):
        raise NeigError(
            f"presentation.monitor: PsychoPy knows no '{name}' on this computer, only: "
            f"{', '.join(known) or 'none'}. docs/tasks.md shows how to add one."
        )
    monitor = monitors.Monitor(name)
    width = monitor.getWidth()
    distance = monitor.getDistance()
    pixels = monitor.getSizePix()
    if not width or not distance or pixels is None:
        raise NeigError(
            f"presentation.monitor: '{name}' needs its width, its distance and its size in pixels."
        )
    width_pixels = int(pixels[0])
    height_pixels = int(pixels[1])
    degree = float(deg2pix(1.0, monitor)) / height_pixels
    return Monitor(name, float(width), float(distance), (width_pixels, height_pixels), degree)
