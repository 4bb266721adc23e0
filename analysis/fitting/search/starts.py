"""Where the runs of one round begin."""

import numpy as np

from analysis.fitting.search.landscape import Landscape
from neig_common.arrays import Floats

# Each coordinate is Beta(a, a) within its box. The greater is a, the more starts lie near the middle.
_CENTRING_OF_COSTLY = 2.5
_CENTRING_OF_CHEAP = 1.5
_N_VARIANTS = 4
_LENDERS = 1 / 8  # the share of the starts whose cheap coordinates others borrow


def draw_starts(
    landscape: Landscape, low: Floats, high: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Random points in a box, with shape (start, coordinate), each with the best of a few random responses.

    A poor learner fits best with a response that ignores it, which leaves no slope to climb. So every other start
    borrows its response from one of the best.
    """
    centring = np.where(landscape.is_cheap, _CENTRING_OF_CHEAP, _CENTRING_OF_COSTLY)
    variants = low + (high - low) * rng.beta(centring, centring, (_N_VARIANTS, count, len(low)))
    variants = np.where(landscape.is_cheap, variants, variants[0])
    heights = landscape.heights(variants)
    starts: Floats = variants[heights.argmax(axis=0), np.arange(count)]
    lenders = np.argsort(-heights.max(axis=0), kind="stable")[: round(_LENDERS * count)]
    borrowed = starts[np.resize(lenders, count // 2)]
    starts[1::2] = np.where(landscape.is_cheap, borrowed, starts[1::2])
    return starts
