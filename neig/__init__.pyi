from . import hgf, steps
from .api.evaluating import curves, score, trialwise
from .api.fitting import compare, fit, population, report
from .api.loading import load
from .api.optimising import optimise
from .api.plotting import plot
from .api.simulating import power, recover, simulate
from .errors import NeigError
from .modelling import Design, Model, Parameter, Response

__all__ = [
    "Design", "Model", "NeigError", "Parameter", "Response", "compare", "curves", "fit", "hgf", "load", "optimise",
    "plot", "population", "power", "recover", "report", "score", "simulate", "steps", "trialwise",
]  # fmt: skip
