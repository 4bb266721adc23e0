"""Turn a task's presentation settings into what is drawn, and refuse what could not be."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image
from PIL.ImageColor import getrgb

from experiment.devices.monitor import Monitor
from experiment.flow.pictures import outcome_picture, symbol_behind
from neig_common.errors import NeigError
from schedules.spec.presentation import SHAPES
from schedules.spec.task import Task
from stimuli.geometry import Layout
from stimuli.scenes import Look, Pattern, Rgb

_MAX_PIXELS = 50_000_000


def load_look(
    task: Task, folder: Path, monitor: Monitor | None, patterns: Mapping[str, str] | None = None
) -> Look:
    """Return the layout, colours and pictures of a session, or raise `NeigError` if they cannot be drawn.

    Parameters
    ----------
    task
        The task, whose `presentation` holds the settings.
    folder
        The task file's folder, from which the paths of images start.
    monitor
        The monitor, to convert sizes in degrees. With None, sizes are the default ones.
    patterns
        The session's drawn patterns, by the name of the picture.
    """
    settings = task.presentation

    def colour_of(name: str) -> Rgb:
        return getrgb(settings.colours.get(name, settings.foreground))[:3]

    images = {
        name: _checked_image(f"presentation.images.{name}", folder / file)
        for name, file in settings.images.items()
    }
    for key, outcome in settings.outcomes.items():
        if outcome.picture:
            path = _checked_image(f"presentation.outcomes.{key}.picture", folder / outcome.picture)
            images[outcome_picture(key)] = path
    shapes = [name for name in (*task.symbols, *task.cues) if name in SHAPES and name not in images]
    return Look(
        layout=_layout(task, monitor),
        background=getrgb(settings.background)[:3],
        foreground=getrgb(settings.foreground)[:3],
        shapes={name: colour_of(name) for name in shapes},
        images=images,
        patterns={
            name: Pattern(cells, colour_of(symbol_behind(name))) for name, cells in (patterns or {}).items()
        },
        fixation=settings.fixation,
        photodiode=settings.photodiode,
        symbols_stay=task.timing.symbols is None,
        pointer=task.mouse,
    )


def _layout(task: Task, monitor: Monitor | None) -> Layout:
    """Return the symbols' size and distance from the centre, checked against the monitor if there is one."""
    layout = Layout.default(len(task.places), bool(task.cues))
    settings = task.presentation
    if monitor is None:
        return layout
    size = settings.size_deg * monitor.degree if settings.size_deg else layout.size
    distance = settings.distance_deg * monitor.degree if settings.distance_deg else layout.distance
    layout = layout._replace(size=size, distance=distance)

    symbols = f"symbols of {size / monitor.degree:.1f}°, at {distance / monitor.degree:.1f}° from the centre,"
    if layout.overlaps:
        raise NeigError(
            f"presentation.size_deg: {symbols} would be crowded. Lower it, or raise distance_deg."
        )
    width, height = monitor.pixels
    if not layout.fits(width / height):
        raise NeigError(
            f"presentation.distance_deg: {symbols} would not fit on the monitor '{monitor.name}'."
        )
    return layout


def _checked_image(key: str, path: Path) -> Path:
    """Return `path` if it holds an image that can be loaded. `key` names the setting, for the error."""
    if not path.is_file():
        raise NeigError(f"{key}: there is no file {path}.")
    try:
        with Image.open(path) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
    except Image.DecompressionBombError:
        raise NeigError(
            f"{key}: {path} has over {_MAX_PIXELS // 10**6} million pixels. Scale it down."
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise NeigError(f"{key}: {path} is damaged, or no picture. Save it as PNG or JPEG.") from None
    return path
