from . import hgf, steps
from .api import compare, curves, fit, load, plot, population, report, score, simulate, trialwise
from .errors import NeigError
from .modelling import Design, Model, Parameter, Response

__all__ = [
    "Design", "Model", "NeigError", "Parameter", "Response", "compare", "curves", "fit", "hgf", "load", "plot",
    "population", "report", "score", "simulate", "steps", "trialwise",
]  # fmt: skip
