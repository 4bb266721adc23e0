"""What it takes to define a model of your own. See docs/own-model.md."""

from analysis.data.design import Design
from analysis.engine.model import CustomResponse as Response
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter

__all__ = ["Design", "Model", "Parameter", "Response"]
