"""Ready-made pieces for a model of your own. See docs/own-model.md and docs/own-response.md."""

from analysis.engine.lanes import where
from analysis.engine.numerics import normal_cdf, normal_density, sigmoid
from analysis.engine.parameters import observation_noise, volatility
from analysis.engine.toolkit import (
    TIE,
    add_bell,
    grid_index,
    make_bell,
    normalise,
    reshape_bell,
    volatility_step,
)
from analysis.models.neig.ordinal import start as start_neig
from analysis.models.neig.ordinal import update as update_neig
from analysis.responses.utility import choice_rule

__all__ = [
    "TIE",
    "add_bell",
    "choice_rule",
    "grid_index",
    "make_bell",
    "normal_cdf",
    "normal_density",
    "normalise",
    "observation_noise",
    "reshape_bell",
    "sigmoid",
    "start_neig",
    "update_neig",
    "volatility",
    "volatility_step",
    "where",
]
