"""Shapes and places, in units of the screen's height."""

import numpy as np
from numpy.typing import NDArray

AREA = 0.022
PLACES = {"left": (-0.27, 0.0), "middle": (0.0, 0.27), "right": (0.27, 0.0)}

_CROSS = [
    (1, 1),
    (1, 3),
    (-1, 3),
    (-1, 1),
    (-3, 1),
    (-3, -1),
    (-1, -1),
    (-1, -3),
    (1, -3),
    (1, -1),
    (3, -1),
    (3, 1),
]


def _polygon(n_corners: int, turn: float = 0.0) -> NDArray[np.float64]:
    angles = 2 * np.pi * (np.arange(n_corners) + turn) / n_corners
    return np.column_stack([np.sin(angles), np.cos(angles)])


_OUTLINES = {
    "circle": _polygon(96),
    "square": _polygon(4, turn=0.5),
    "triangle": _polygon(3),
    "diamond": _polygon(4) * [0.7, 1],
    "pentagon": _polygon(5),
    "hexagon": _polygon(6),
    "star": _polygon(10) * np.tile([1, 0.45], 5)[:, None],
    "cross": np.array(_CROSS, dtype=float),
}


def vertices(shape: str) -> NDArray[np.float64]:
    """Centred on its centroid, and scaled so that every shape has the same area."""
    outline = _OUTLINES[shape]
    x, y = outline.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    scaled: NDArray[np.float64] = outline * np.sqrt(AREA / area)
    return scaled
