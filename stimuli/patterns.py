"""Abstract patterns to serve as symbols: of one piece, of equal area, and as unlike each other as can be found.

A pattern is a square of cells. As text, it is its rows from the top, with # for a filled cell and / between the rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from neig_common.arrays import Bools, Floats

SIDE = 7  # cells
AREA = 25  # filled cells
_SMOOTHING_SD = 0.6  # in cells; it favours limbs and hollows over speckle
_BLUR_SD = 0.7  # in cells; patterns are compared through this blur
_N_FIELDS = 30_000  # random fields, a third for each axis of symmetry


def draw_patterns(count: int, rng: np.random.Generator, seen: Sequence[str] = ()) -> list[str]:
    """Draw `count` patterns, as text, that are unlike each other and those `seen` already.

    Each is the candidate that is furthest from the nearest of those before it. They are compared through a blur, since
    the eye goes by the outline, and also flipped, since a mirror image would be taken for its original.
    """
    candidates = _draw_candidates(rng)
    blurred = _blurred(candidates)
    views = np.stack([blurred, blurred[:, ::-1], blurred[:, :, ::-1]])

    def distances_to(pattern: Bools) -> Floats:
        return np.asarray(((views - _blurred(pattern)) ** 2).sum(axis=(2, 3)).min(axis=0))

    distances = np.full(len(candidates), np.inf)
    for pattern in seen:
        distances = np.minimum(distances, distances_to(cells_of(pattern)))
    chosen = []
    for _ in range(count):
        furthest = candidates[distances.argmax()]
        distances = np.minimum(distances, distances_to(furthest))
        chosen.append(_as_text(furthest))
    return chosen


def cells_of(pattern: str) -> Bools:
    """Whether each cell of a pattern is filled, from its text, with shape (row, column)."""
    characters = np.array([list(row) for row in pattern.split("/")])
    return np.asarray(characters == "#")


def _as_text(cells: Bools) -> str:
    return "/".join("".join(row) for row in np.where(cells, "#", "."))


def _blurred(cells: Bools) -> Floats:
    return np.asarray(ndimage.gaussian_filter(cells.astype(float), _BLUR_SD, axes=(-2, -1), mode="constant"))


def _draw_candidates(rng: np.random.Generator) -> Bools:
    """Draw patterns that are of one piece, centred and of the right area, with shape (pattern, row, column).

    Each is the highest cells of a smooth random field. It has an axis of symmetry, which makes it easier to remember.
    """
    upright, lying, slanted = rng.normal(size=(3, _N_FIELDS // 3, SIDE, SIDE))
    noise = np.concatenate([upright + upright[:, :, ::-1], lying + lying[:, ::-1], slanted + slanted.mT])
    fields = ndimage.gaussian_filter(noise, _SMOOTHING_SD, axes=(1, 2), mode="constant")
    lowest_filled = np.sort(fields.reshape(_N_FIELDS, -1))[:, -AREA]
    filled: Bools = fields >= lowest_filled[:, None, None] - 1e-9

    neighbours = np.zeros((3, 3, 3), bool)  # within one pattern, and not across corners
    neighbours[1] = ndimage.generate_binary_structure(2, 1)
    pieces = ndimage.label(filled, neighbours)[0]
    first_piece = np.where(filled, pieces, pieces.max()).min(axis=(1, 2))
    is_one_piece = pieces.max(axis=(1, 2)) == first_piece
    # A pattern touches both of two opposite edges, or neither.
    is_centred = filled[:, 0].any(axis=1) == filled[:, -1].any(axis=1)
    is_centred &= filled[:, :, 0].any(axis=1) == filled[:, :, -1].any(axis=1)
    has_area = filled.sum(axis=(1, 2)) == AREA  # mirrored cells tie, and may fill one too many
    return np.asarray(filled[is_one_piece & is_centred & has_area])
