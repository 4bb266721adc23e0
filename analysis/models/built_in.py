"""The built-in models, by name."""

from analysis.models import (
    baselines,
    hgf,
    hgf_continuous,
    kalman,
    neig,
    neig_forget,
    pearce_hall,
    range_adapted,
    reinforcement,
    rl_dual,
    rl_kernel,
    vkf,
)
from analysis.models.bimodal_rewards import BIMODAL, BIMODAL_MEMORY
from analysis.models.gaussian_rewards import FITTED_GAUSSIAN, GAUSSIAN
from analysis.models.hidden_state import models_of
from analysis.models.tabular_rewards import FREQUENCY, OMNISCIENT

_REWARD_MODELS = (OMNISCIENT, FREQUENCY, FITTED_GAUSSIAN, GAUSSIAN, BIMODAL, BIMODAL_MEMORY)
_MODELS = (
    *baselines.MODELS,
    *reinforcement.MODELS,
    *(rival.MODEL for rival in (rl_dual, rl_kernel, pearce_hall, range_adapted, kalman)),
    *vkf.MODELS,
    *neig.MODELS,
    neig_forget.MODEL,
    *(model for rewards in _REWARD_MODELS for model in models_of(rewards)),
    *hgf.MODELS,
    hgf_continuous.MODEL,
)
BUILT_IN = {model.name: model for model in _MODELS}
