"""The built-in models, by name."""

from analysis.models import baselines
from analysis.models.filters import hgf, hgf_continuous, kalman, vkf
from analysis.models.hidden_state.bimodal_rewards import BIMODAL, BIMODAL_MEMORY
from analysis.models.hidden_state.gaussian_rewards import FITTED_GAUSSIAN, GAUSSIAN
from analysis.models.hidden_state.inference import models_of
from analysis.models.hidden_state.tabular_rewards import FREQUENCY, OMNISCIENT
from analysis.models.neig import forgetting, ordinal
from analysis.models.reinforcement import choice_kernel, delta_rule, pearce_hall, range_adapted, two_rates

_REWARD_MODELS = (OMNISCIENT, FREQUENCY, FITTED_GAUSSIAN, GAUSSIAN, BIMODAL, BIMODAL_MEMORY)
_MODELS = (
    *baselines.MODELS,
    *delta_rule.MODELS,
    *two_rates.MODELS,
    choice_kernel.MODEL,
    pearce_hall.MODEL,
    range_adapted.MODEL,
    kalman.MODEL,
    *vkf.MODELS,
    *ordinal.MODELS,
    forgetting.MODEL,
    *(model for rewards in _REWARD_MODELS for model in models_of(rewards)),
    *hgf.MODELS,
    hgf_continuous.MODEL,
)
BUILT_IN = {model.name: model for model in _MODELS}
