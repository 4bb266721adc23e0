"""Draw the points from which the runs of one round of the search begin."""

import numpy as np

from analysis.fitting.search.landscape import Landscape
from neig_common.arrays import Floats

# A cheap coordinate's beta distribution has this concentration, and so leans toward the box's middle.
_CHEAP_CONCENTRATION = 1.5
_N_VARIANTS = 4  # random responses tried for each start. They share one pass of the learner.
_DONOR_SHARE = 1 / 8  # the best of the starts, whose cheap coordinates others copy


def draw_starts(
    landscape: Landscape,
    low: Floats,
    high: Floats,
    n_starts: int,
    concentration: float,
    rng: np.random.Generator,
) -> Floats:
    """Return random points in a box, with shape (start, coordinate), each with the best of a few random responses.

    The box runs from `low` to `high`, each of shape (coordinate,). Within it, each costly coordinate follows
    Beta(concentration, concentration), so that 1 spreads the starts evenly and more draws them to the middle.
    """
    shapes = np.where(landscape.is_cheap, _CHEAP_CONCENTRATION, concentration)
    variants = low + (high - low) * rng.beta(shapes, shapes, (_N_VARIANTS, n_starts, len(low)))
    variants = np.where(landscape.is_cheap, variants, variants[0])  # they differ in cheap coordinates only
    heights = landscape.heights(variants)
    starts: Floats = variants[heights.argmax(axis=0), np.arange(n_starts)]

    # A poor learner fits best with a response that ignores it, which leaves no slope to climb. So every other start
    # copies its response from one of the best.
    best_first = np.argsort(-heights.max(axis=0), kind="stable")
    donors = best_first[: round(_DONOR_SHARE * n_starts)]
    donated = starts[np.resize(donors, n_starts // 2)]
    starts[1::2] = np.where(landscape.is_cheap, donated, starts[1::2])
    return starts
