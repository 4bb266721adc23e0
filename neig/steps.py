"""Ready-made pieces for a model of your own. See docs/own-model.md."""

from analysis.models.library.neig import start as start_neig
from analysis.models.library.neig import update as update_neig
from analysis.models.parameters import choice_rule, observation_noise, volatility
from analysis.models.toolkit import TIE, add_bell, grid_index, make_bell, normalise, volatility_step
from analysis.numerics import normal_density, sigmoid

__all__ = [
    "TIE",
    "add_bell",
    "choice_rule",
    "grid_index",
    "make_bell",
    "normal_density",
    "normalise",
    "observation_noise",
    "sigmoid",
    "start_neig",
    "update_neig",
    "volatility",
    "volatility_step",
]
