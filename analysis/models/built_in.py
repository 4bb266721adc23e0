"""`BUILT_IN`, which holds every built-in model by name, in the order in which they are listed and fitted."""

from analysis.models import baselines
from analysis.models.filters import hgf, hgf_continuous, kalman, vkf
from analysis.models.hidden_state.bimodal_memory import BIMODAL_MEMORY
from analysis.models.hidden_state.bimodal_rewards import BIMODAL
from analysis.models.hidden_state.gaussian_rewards import FITTED_GAUSSIAN, GAUSSIAN
from analysis.models.hidden_state.inference import make_models
from analysis.models.hidden_state.tabular_rewards import FREQUENCY, OMNISCIENT
from analysis.models.neig import forgetting, ordinal
from analysis.models.reinforcement import choice_kernel, delta_rule, pearce_hall, range_adapted, two_rates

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
    *make_models(OMNISCIENT),
    *make_models(FREQUENCY),
    *make_models(FITTED_GAUSSIAN),
    *make_models(GAUSSIAN),
    *make_models(BIMODAL),
    *make_models(BIMODAL_MEMORY),
    *hgf.MODELS,
    hgf_continuous.MODEL,
)
BUILT_IN = {model.name: model for model in _MODELS}
