"""Where the runs of one round begin."""

import numpy as np

from analysis.fitting.search.landscape import Landscape
from neig_common.arrays import Floats

_CENTRING_OF_CHEAP = 1.5
_N_VARIANTS = 4
_LENDERS = 1 / 8  # the share of the starts whose cheap coordinates others borrow


def draw_starts(
    landscape: Landscape, low: Floats, high: Floats, count: int, centring: float, rng: np.random.Generator
) -> Floats:
    """Random points in a box, with shape (start, coordinate), each with the best of a few random responses.

    Each costly coordinate is Beta(centring, centring) within the box, so that 1 spreads them evenly.

    A poor learner fits best with a response that ignores it, which leaves no slope to climb. So every other start
    borrows its response from one of the best.
    """
    shape = np.where(landscape.is_cheap, _CENTRING_OF_CHEAP, centring)
    variants = low + (high - low) * rng.beta(shape, shape, (_N_VARIANTS, count, len(low)))
    variants = np.where(landscape.is_cheap, variants, variants[0])
    heights = landscape.heights(variants)
    starts: Floats = variants[heights.argmax(axis=0), np.arange(count)]
    lenders = np.argsort(-heights.max(axis=0), kind="stable")[: round(_LENDERS * count)]
    borrowed = starts[np.resize(lenders, count // 2)]
    starts[1::2] = np.where(landscape.is_cheap, borrowed, starts[1::2])
    return starts
