"""Summaries of Markov chains, and files of them, through ArviZ."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from neig_common.arrays import Floats

MAX_R_HAT = 1.05  # above it, the slice method's chains are reported as not having converged


class Summary(TypedDict):
    """The posterior of one quantity, with the diagnostics of its chains (Vehtari et al. 2021).

    Attributes
    ----------
    median, low, high
        The median, and the ends of the central 95% interval.
    r_hat
        The rank-normalised R-hat, which is near 1 if the chains agree.
    ess
        The effective sample size: the lesser of the bulk's, on which the median rests, and the tails', on which
        the interval does.
    """

    median: float
    low: float
    high: float
    r_hat: float
    ess: float


def summarise(chains: Mapping[str, Floats]) -> dict[str, Summary]:
    """Return a summary of each named quantity, from its draws of shape (chain, draw)."""
    arviz = _arviz()
    summaries = {}
    for name, draws in chains.items():
        low, median, high = np.quantile(draws, [0.025, 0.5, 0.975]).tolist()
        r_hat = float(arviz.rhat(draws))
        ess = float(min(arviz.ess(draws), arviz.ess(draws, method="tail")))
        summaries[name] = Summary(median=median, low=low, high=high, r_hat=r_hat, ess=ess)
    return summaries


def pareto_k(log_weights: Floats) -> float:
    """Return the Pareto shape k of the tail of importance weights, from their logarithms of shape (draw,).

    The higher k is, the more a few draws decide the estimate (Vehtari et al. 2024).
    """
    with np.errstate(over="ignore"):
        _, k = _arviz().psislw(log_weights)
    return float(k)


def to_netcdf(chains: Mapping[str, Floats]) -> bytes:
    """Return a netCDF file that ArviZ can open, from each named quantity's draws of shape (chain, draw)."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "posterior.nc"
        draws = _arviz().from_dict(posterior=dict(chains))
        del draws.posterior.attrs["created_at"]  # so that the same seed gives the same file
        draws.to_netcdf(str(path))
        return path.read_bytes()


@cache
def _arviz() -> Any:
    """Import ArviZ on first use, since that takes seconds and the default search has no use for it."""
    import matplotlib.font_manager  # noqa: F401  (so that its own cache stays where it belongs)

    # On import ArviZ writes a date into the user's cache, and fails where that is read-only.
    users_cache = os.environ.get("XDG_CACHE_HOME")
    with (
        tempfile.TemporaryDirectory() as scratch,
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        os.environ["XDG_CACHE_HOME"] = scratch
        try:
            import arviz
        finally:
            del os.environ["XDG_CACHE_HOME"]
            if users_cache is not None:
                os.environ["XDG_CACHE_HOME"] = users_cache
    return arviz
