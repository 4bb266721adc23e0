"""Shapes and places, in units of the screen's height. The origin is the screen's centre, and y points up."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

AREA = 0.022  # of a shape, by default
# The default `Layout.distance`, by the number of places.
_ARC_DISTANCES = {2: 0.27, 3: 0.27, 4: 0.36, 5: 0.36, 6: 0.37}
_ROW_DISTANCES = {2: 0.2, 3: 0.32, 4: 0.45, 5: 0.48, 6: 0.5}
# As multiples of `Layout.size`:
_CUE_HEIGHT = 1.55  # above the screen's centre
_REACH = 0.88  # how far the widest shape goes from its own centre

_CROSS_ARM = np.array([(1.0, 1.0), (1.0, 3.0), (-1.0, 3.0)])
_QUARTER_TURN = np.array([(0, 1), (-1, 0)])


class Layout(NamedTuple):
    """Where a trial's symbols stand, and how large they are.

    Places lie on a half circle over the centre, from left to right. If a cue is above the centre, they lie in a row
    below it.

    Attributes
    ----------
    n_places
        The number of places, from 2 to 6.
    size
        The side of a square with a shape's area.
    distance
        The radius of the half circle, or half the length of the row.
    has_cue
        Whether the task shows cues.
    """

    n_places: int
    size: float
    distance: float
    has_cue: bool = False

    @classmethod
    def default(cls, n_places: int, has_cue: bool = False) -> Self:
        """The layout of a task that sets no sizes. Shapes have the area AREA, or less where places lie close."""
        distances = _ROW_DISTANCES if has_cue else _ARC_DISTANCES
        full_size = cls(n_places, AREA**0.5, distances[n_places], has_cue)
        return full_size._replace(size=min(full_size.size, full_size.spacing / 2))

    @property
    def positions(self) -> NDArray[np.float64]:
        """The x and y of each place, from left to right, with shape (place, 2)."""
        if self.has_cue:
            xs = np.linspace(-self.distance, self.distance, self.n_places)
            return np.column_stack([xs, np.full(self.n_places, -self.cue_height)])
        return self.distance * arc(self.n_places)

    @property
    def cue_height(self) -> float:
        """How far the cue is above the centre. The row of symbols is as far below it."""
        return _CUE_HEIGHT * self.size

    @property
    def spacing(self) -> float:
        """The distance between the centres of two neighbouring places."""
        return float(np.linalg.norm(self.positions[1] - self.positions[0]))

    @property
    def overlaps(self) -> bool:
        """Whether symbols could touch each other, or leave the reward no room."""
        room = self.spacing / 2 if self.has_cue else min(self.spacing / 2, self.distance / 1.5)
        return room < _REACH * self.size

    def fits(self, aspect: float) -> bool:
        """Whether every symbol lies wholly on a screen whose width is `aspect` times its height."""
        return bool((np.abs(self.positions) + _REACH * self.size <= [aspect / 2, 0.5]).all())


class Box(NamedTuple):
    """A rectangle on the screen, such as one that can be clicked, by its centre and its size."""

    x: float
    y: float
    width: float
    height: float

    def contains(self, x: float, y: float) -> bool:
        """Whether this point lies in the box or on its edge."""
        return abs(x - self.x) <= self.width / 2 and abs(y - self.y) <= self.height / 2


def symbol_boxes(layout: Layout) -> list[Box]:
    """A square round each place that holds the widest shape, from left to right."""
    side = 2 * _REACH * layout.size
    return [Box(x, y, side, side) for x, y in layout.positions.tolist()]


def rating_boxes(n_levels: int) -> list[Box]:
    """A box for each level of the confidence scale, in a centred row with the lowest on the left."""
    middle = (n_levels - 1) / 2
    return [Box(x=0.13 * (level - middle), y=-0.02, width=0.1, height=0.1) for level in range(n_levels)]


def answer_boxes(count: int) -> list[Box]:
    """A box for each answer to a question of the quiz, from the top down."""
    return [Box(x=0.0, y=0.09 - 0.125 * row, width=1.1, height=0.105) for row in range(count)]


def button_box(is_forward: bool) -> Box:
    """The box of the forward or the back button, at the foot of a page.

    Neither lies under an answer or a symbol, so a second click turns no page.
    """
    return Box(x=0.42 if is_forward else -0.42, y=-0.44, width=0.28, height=0.075)


def arc(count: int) -> NDArray[np.float64]:
    """Evenly spaced points on the upper half of the unit circle, from left to right, with shape (count, 2)."""
    angles = np.linspace(np.pi, 0, count)
    return np.column_stack([np.cos(angles), np.sin(angles)]).round(12)


def _polygon(n_corners: int, turn: float = 0.0) -> NDArray[np.float64]:
    """The corners of a regular polygon on the unit circle, clockwise from the top. `turn` rotates it, in corners."""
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
    "cross": np.vstack([_CROSS_ARM @ np.linalg.matrix_power(_QUARTER_TURN, turns) for turns in range(4)]),
}


def vertices(shape: str, size: float) -> NDArray[np.float64]:
    """The corners of a named shape, with shape (corner, 2).

    They are centred on its centroid, and scaled so that it has the area of a square whose side is `size`.
    """
    outline = _OUTLINES[shape]
    x, y = outline.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2  # the shoelace formula
    scaled: NDArray[np.float64] = outline * size / np.sqrt(area)
    return scaled
