"""The built-in responses, by name."""

from analysis.responses.diffusion import DIFFUSION
from analysis.responses.race import RACE
from analysis.responses.softmax import SOFTMAX

RESPONSES = {response.name: response for response in (SOFTMAX, DIFFUSION, RACE)}
