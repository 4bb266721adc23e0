"""Which parameters one person's choices leave open, and which trade off against each other."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from neig_common.arrays import Floats

_OPEN = 0.5  # of the SD that a parameter has when it is spread evenly over its range
_TRADING = 0.7  # a correlation


class Pinning(NamedTuple):
    left_open: list[str]
    trade_offs: list[tuple[str, str]]  # the strongest first


def assess_pinning(names: Sequence[str], information: Floats) -> Pinning:
    """From the posterior that a typical person's `information` would give with a flat prior, on the probit scale."""
    if not names:
        return Pinning([], [])
    precisions, axes = np.linalg.eigh(information)
    covariance = axes / (1 + np.maximum(precisions, 0)) @ axes.T
    sds = np.sqrt(np.diag(covariance))
    strengths = np.abs(covariance / np.outer(sds, sds))
    pairs = sorted(combinations(range(len(names)), 2), key=lambda pair: -strengths[pair])
    return Pinning(
        [name for name, sd in zip(names, sds, strict=True) if sd > _OPEN],
        [(names[j], names[k]) for j, k in pairs if strengths[j, k] > _TRADING],
    )
