"""Find the parameters that one person's choices do not pin down, and those that trade off against each other."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from neig_common.arrays import Floats

# On the probit scale, a parameter that is spread evenly over its range has an SD of 1.
_MAX_PINNED_SD = 0.5
_TRADE_OFF_CORRELATION = 0.7  # beyond it, two parameters share about half of their variance or more


class Identifiability(NamedTuple):
    """How well a typical person's choices determine a model's parameters.

    Attributes
    ----------
    unconstrained
        The parameters whose posterior keeps over half of the SD of a flat prior.
    trade_offs
        The pairs of parameters that are strongly correlated in the posterior, the strongest first.
    """

    unconstrained: list[str]
    trade_offs: list[tuple[str, str]]


def assess_identifiability(names: Sequence[str], information: Floats) -> Identifiability:
    """Judge the parameters in `names` by the posterior that a typical person's choices would give from a flat prior.

    `information` is the precision that those choices add on the probit scale, with shape (parameter, parameter).
    """
    if not names:
        return Identifiability([], [])
    # The prior adds a precision of 1 along every axis. The information is an estimate, so some of it may be negative.
    precisions, axes = np.linalg.eigh(information)
    covariance = (axes / (1 + np.maximum(precisions, 0))) @ axes.T
    sds = np.sqrt(np.diag(covariance))
    correlations = np.abs(covariance / np.outer(sds, sds))

    unconstrained = [name for name, sd in zip(names, sds, strict=True) if sd > _MAX_PINNED_SD]
    pairs = sorted(combinations(range(len(names)), 2), key=lambda pair: -correlations[pair])
    trade_offs = [(names[j], names[k]) for j, k in pairs if correlations[j, k] > _TRADE_OFF_CORRELATION]
    return Identifiability(unconstrained, trade_offs)
